//! A crowd of the core alone, played at 60 frames a second.

use std::time::Duration;

use tilenav::crowd::{AgentId, Crowd, Event, Place, Settings};
use tilenav::{Map, Mover, Pos, Query};

use crate::Outcome;

pub const SPEED: f32 = 4.0;
const FRAME_RATE: u32 = 60;

pub struct Unit {
    pub id: AgentId,

    pub goal: Pos,
    /// What its path costs.
    pub alone: f32,
    pub arrived_at: Option<f64>,
    pub last_stepped_at: f64,
    pub was_stuck: bool,
}

pub struct Throng {
    pub map: Map,
    pub crowd: Crowd,
    /// In the order of their ids.
    pub units: Vec<Unit>,
    frames: u32,
}

impl Throng {
    pub fn new(mut map: Map, movers: &[Mover]) -> Self {
        map.index_only(movers);
        map.settle();
        Self { map, crowd: Crowd::default(), units: Vec::new(), frames: 0 }
    }

    pub fn add(&mut self, mover: &Mover, pos: Pos, settings: Settings) -> AgentId {
        let id = self.crowd.add(&self.map, mover.clone(), Place { pos, offset: [0.0; 2] }, settings);
        let arrived_at = Some(0.0);
        self.units.push(Unit {
            id,
            goal: pos,
            alone: 0.0,
            arrived_at,
            last_stepped_at: 0.0,
            was_stuck: false,
        });
        id
    }

    pub fn send(&mut self, mover: &Mover, [start, goal]: [Pos; 2], speed: f32) -> Outcome<()> {
        let path = self.map.find_path(&Query::new(start, goal).by(mover.clone()))?;
        let id = self.add(mover, start, Settings::new(speed));
        let unit = &mut self.units[id.index()];
        (unit.goal, unit.alone, unit.arrived_at) = (goal, path.cost(), None);
        self.crowd.send(&self.map, id, &path);
        Ok(())
    }

    pub fn seconds(&self) -> f64 {
        f64::from(self.frames) / f64::from(FRAME_RATE)
    }

    pub fn frame(&mut self) {
        self.crowd.advance(&self.map, Duration::from_secs(1) / FRAME_RATE);
        self.frames += 1;
        let now = self.seconds();
        for (id, event) in self.crowd.events() {
            let unit = &mut self.units[id.index()];
            match event {
                Event::Entered(_) => unit.last_stepped_at = now,
                Event::Arrived(_) => unit.arrived_at = Some(now),
                Event::Stuck => unit.was_stuck = true,
                _ => {}
            }
        }
    }

    /// The second at which all have arrived and rest for good, or NaN if that is after the limit.
    pub fn come_to_rest(&mut self, limit: f64, mut watch: impl FnMut(&Self)) -> f64 {
        while self.seconds() < limit {
            self.frame();
            watch(self);
            let is_home = |unit: &Unit| unit.arrived_at.is_some() && self.crowd.distance_left(unit.id) == 0.0;
            if self.units.iter().all(is_home) {
                return self.seconds();
            }
        }
        f64::NAN
    }

    pub fn count(&self, test: impl Fn(&Unit) -> bool) -> f64 {
        self.units.iter().filter(|unit| test(unit)).count() as f64
    }

    pub fn is_on_goal(&self, unit: &Unit) -> bool {
        self.crowd.destination(unit.id) == Some(unit.goal)
    }
}

/// Whether two squares, each given by its lowest tile and its side, share a tile.
pub fn overlap((a, a_size): (Pos, u32), (b, b_size): (Pos, u32)) -> bool {
    [a.x - b.x, a.y - b.y].iter().all(|gap| (1 - a_size as i32..b_size as i32).contains(gap))
}
