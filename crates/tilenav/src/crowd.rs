//! Agents that share a map and never overlap.
//!
//! Whenever an agent finishes a step it claims its next tile, and pushes or pulls others by
//! priority inheritance with backtracking and its swap rule (Okumura et al. 2022, Okumura 2023).
//! Routes are bent round head-on traffic (Chen et al. 2024). There is no common tick: each step
//! is a straight motion with its own start and end, fitted between those already promised.
//!
//! An agent that single steps do not get on asks for a remedy, as `remedies` decides: a new route, a shove past
//! big agents, a bypass round those who will not move, or a search of the joint moves of all who are near.

mod agent;
mod bypass;
mod choices;
mod chunks;
mod corridor;
mod deadlocks;
mod homes;
mod joint_search;
mod knockback;
mod latecomers;
mod leaps;
mod motion;
mod occupancy;
mod one_step;
mod orders;
mod overtaking;
mod plans;
mod progress;
mod remedies;
mod retreat;
mod room;
mod route;
mod shove;
mod snapshot;
mod timing;
mod traffic;
mod turn;
mod weighing;
mod window;
mod zones;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::time::Duration;

use agent::Agent;
pub use agent::Settings;
use motion::{Motion, Time};
pub use motion::{Place, way_between};
use occupancy::Occupancy;
pub use one_step::Piece;
use orders::Group;
pub use orders::Order;
use slab::Slab;
pub use snapshot::CrowdSnapshot;

use crate::random::Random;
use crate::store::Cell;
use crate::{Map, Mover, Pos};

/// The most time that one call of [`Crowd::advance`] covers.
const LONGEST_ADVANCE: Duration = Duration::from_mins(1);

/// An agent of a [`Crowd`]. The numbers are small, and are used again after removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AgentId(u32);

impl AgentId {
    /// The number, for indexing a table of your own.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Something that happened to an agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// It reached the centre of a tile.
    Entered(Pos),
    /// It came to rest at its goal, or as near as there was room.
    Arrived(Pos),
    /// Others have kept it from going back to where it rested, so it rests here now.
    GaveUp(Pos),
    /// It had no order and is being [pushed](Crowd::push) onto this tile, where it will rest.
    Thrown(Pos),
    /// It has made no progress for as long as its patience lasts. It keeps trying.
    Stuck,
    /// It makes progress again after being stuck.
    Unstuck,
    /// The map has cut its route, or the room that it waited for has come free. It waits for a new path.
    Lost,
    /// It waits before one of its mover's [gates](Mover::set_gates), until that admits it.
    #[expect(missing_docs, reason = "the step's ends")]
    AtGate { from: Pos, to: Pos },
    /// It holds both ends of a link or of a step between levels, until [`Crowd::finish_link`].
    #[expect(missing_docs, reason = "the link's ends")]
    AtLink { from: Pos, to: Pos },
    /// It holds both ends of a platformer's jump or fall, until [`Crowd::finish_link`]. Meanwhile its
    /// [place](Crowd::place) is the take-off, and the arc is yours to play: see [`Map::flight`].
    #[expect(missing_docs, reason = "the leap's ends")]
    AtLeap { from: Pos, to: Pos },
}

/// A set of agents that avoid each other. Calls that name a removed agent do nothing.
#[derive(Clone, Debug)]
pub struct Crowd {
    agents: Slab<Agent>,
    occupancy: Occupancy,
    now: Time,
    /// The end of the time that is being played, and whether an arrival has paused it.
    until: Time,
    is_at_stop: bool,
    /// An entry counts only while it matches its agent's `wake`.
    wakes: BinaryHeap<Reverse<(Time, AgentId)>>,
    unrouted: VecDeque<AgentId>,
    credit: remedies::Credit,
    revision: crate::Revision,
    /// Counts the agents that have left a home for good.
    departures: u64,
    chain: turn::Chain,
    deadlocks: deadlocks::Deadlocks,
    plans: plans::Plans,
    /// Agents that wait for a way to be cleared.
    shovers: VecDeque<AgentId>,
    bypasses: bypass::Bypasses,
    random: Random,
    events: Vec<(AgentId, Event)>,
}

impl Default for Crowd {
    fn default() -> Self {
        Self {
            agents: Slab::new(),
            occupancy: Occupancy::default(),
            // A retreat is a step that began in the past, so there has to be one.
            now: 1 << 58,
            until: 1 << 58,
            is_at_stop: false,
            wakes: BinaryHeap::new(),
            unrouted: VecDeque::new(),
            credit: remedies::Credit::default(),
            revision: crate::Revision::default(),
            departures: 0,
            chain: turn::Chain::default(),
            deadlocks: deadlocks::Deadlocks::default(),
            plans: plans::Plans::default(),
            shovers: VecDeque::new(),
            bypasses: bypass::Bypasses::default(),
            random: Random::default(),
            events: Vec::new(),
        }
    }
}

impl Crowd {
    /// Adds an idle agent. If others are in the way, they part as soon as there is room.
    pub fn add(&mut self, map: &Map, mover: Mover, place: Place, settings: Settings) -> AgentId {
        self.follow_layout(map);
        let mut agent = Agent::new(mover, place.pos, settings, self.now);
        agent.cell = self.occupancy.layout.cell(place.pos).unwrap_or(Cell::OUTSIDE);
        agent.note_zone(map);
        let slowdown =
            if settings.slowed_by_cost { map.slowdown(&agent.mover, place.pos).min(1e4) } else { 1.0 };
        let length = map.level(place.pos.level).map_or(0.0, |level| level.lattice.length(place.offset));
        let step_time = (agent.step_time() as f64 * f64::from(slowdown)) as Time;
        agent.motion = Motion::settling(place, length, self.now, step_time);
        agent.step_length = length.min(1.0);
        let id = AgentId(self.agents.insert(agent) as u32);
        self.occupy(id);
        self.stay_here(id);
        if settings.speed == 0.0 {
            let tiles =
                occupancy::footprint(&self.occupancy.layout, self.agents[id].cell, self.agents[id].size());
            let holders: Vec<AgentId> = tiles.filter_map(|cell| self.occupancy.holder(cell)).collect();
            for holder in holders {
                self.wake_soon(holder);
            }
        }
        id
    }

    /// Takes an agent out, and frees its tiles.
    pub fn remove(&mut self, id: AgentId) {
        if self.has(id) {
            self.leave_joint_move(id);
            self.set_route(id, &[]);
            self.depart(id);
            self.vacate(id);
            self.agents.remove(id.index());
        }
    }

    /// Changes how an agent behaves, from its next step on.
    pub fn set_settings(&mut self, id: AgentId, settings: Settings) {
        if self.has(id) && self.agents[id].settings != settings {
            let agent = &mut self.agents[id];
            if agent.is_frozen() {
                agent.progress.restart(self.now);
            }
            agent.settings = settings;
            if agent.is_planted() {
                self.leave_joint_move(id);
            }
            if settings.expects_order {
                self.depart(id);
            }
            self.wake_soon(id);
        }
    }

    /// Changes the rules by which an agent moves, but not its size.
    pub fn set_mover(&mut self, map: &Map, id: AgentId, mut mover: Mover) {
        if self.has(id) {
            mover.size = self.agents[id].mover.size;
            let old = &self.agents[id].mover;
            let has_new_ways = mover.layers() != old.layers() || (old.has_gates() && mover != *old);
            let has_new_rules = !old.has_same_rules(&mover);
            self.agents[id].mover = mover;
            if has_new_rules {
                self.follow_layout(map);
                self.heed_walls(map, id);
            }
            if has_new_ways {
                self.wake_soon(id);
            }
        }
    }

    /// Tells an agent which tiles the body covers that it is after, if the crowd cannot see that one. It then rests beside it.
    #[inline]
    pub fn set_quarry(&mut self, id: AgentId, tiles: Option<crate::Area>) {
        if let Some(agent) = self.agents.get_mut(id.index()) {
            agent.quarry = tiles;
        }
    }

    /// Ends an agent's order. It finishes its step and is idle there, or on the nearest tile where it may stay.
    pub fn halt(&mut self, id: AgentId) {
        if self.has(id) {
            self.stay_here(id);
        }
    }

    /// Whether an agent waits at a link or a leap.
    pub fn is_in_link(&self, id: AgentId) -> bool {
        self.agent(id).is_some_and(|agent| agent.motion.end == Time::MAX)
    }

    /// Brings an agent out of the link or the leap at which it waits.
    pub fn finish_link(&mut self, id: AgentId) {
        if self.is_in_link(id) {
            let agent = &mut self.agents[id];
            agent.motion.end = self.now;
            // However long it took, it counts as one step without progress.
            let excess = self.now.saturating_sub(agent.motion.start + agent.step_time());
            agent.progress.since = (agent.progress.since + excess).min(self.now);
            self.wake_soon(id);
        }
    }

    /// Takes an agent out of the link or the leap at which it waits, back onto the entrance. Its order ends.
    pub fn abort_link(&mut self, id: AgentId) {
        if self.is_in_link(id) {
            self.leave_link(id);
            self.stay_here(id);
        }
    }

    fn leave_link(&mut self, id: AgentId) {
        self.vacate(id);
        let agent = &mut self.agents[id];
        agent.motion = Motion::resting(agent.motion.from);
        agent.is_link_due = false;
        agent.cell = self.occupancy.layout.cell(agent.motion.to).unwrap_or(Cell::OUTSIDE);
        self.occupy(id);
    }

    /// Lets time pass, a minute at most.
    pub fn advance(&mut self, map: &Map, elapsed: Duration) {
        let mut is_paused = self.advance_until_stop(map, elapsed);
        while is_paused {
            is_paused = self.resume(map);
        }
    }

    /// Lets time pass as [`advance`](Self::advance) does, but pauses as soon as an agent arrives at a
    /// [stop](Order::is_stop), and then returns `true`. Give it its next order, and [`resume`](Self::resume).
    pub fn advance_until_stop(&mut self, map: &Map, elapsed: Duration) -> bool {
        self.follow_map(map);
        self.until += elapsed.min(LONGEST_ADVANCE).as_nanos() as Time;
        self.earn_credit(elapsed);
        !elapsed.is_zero() && self.resume(map)
    }

    /// Goes on after a pause, and tells whether it has paused again.
    pub fn resume(&mut self, map: &Map) -> bool {
        self.follow_map(map);
        let (until, mut batch) = (self.until, Vec::new());
        while !std::mem::take(&mut self.is_at_stop) {
            self.remedy_some(map);
            self.reroute_some(map);
            let Some(&Reverse((time, _))) = self.wakes.peek().filter(|next| next.0.0 <= until) else {
                self.now = until;
                return false;
            };
            self.now = time;
            while let Some(&Reverse((_, id))) = self.wakes.peek().filter(|next| next.0.0 == time) {
                self.wakes.pop();
                if self
                    .agents
                    .get_mut(id.index())
                    .and_then(|agent| agent.wake.take_if(|wake| *wake == time))
                    .is_some()
                {
                    self.finish_step(id);
                    batch.push(id);
                }
            }
            // One that has come to its home arrives before it can be pushed off again.
            let is_home =
                |agent: &Agent| agent.has_order && agent.is_resting() && agent.home == Some(agent.cell);
            batch.sort_unstable_by_key(|&id| (!is_home(&self.agents[id]), self.agents[id].priority(id)));
            batch.drain(..).for_each(|id| self.take_turn(map, id));
        }
        true
    }

    /// Takes what has happened since the last call, in order.
    pub fn events(&mut self) -> impl Iterator<Item = (AgentId, Event)> {
        self.events.drain(..)
    }

    /// Where an agent is now.
    #[inline]
    pub fn place(&self, id: AgentId) -> Option<Place> {
        self.agent(id).map(|agent| agent.motion.place(self.now))
    }

    /// An agent's velocity, in lattice coordinates a second.
    #[inline]
    pub fn velocity(&self, id: AgentId) -> [f32; 2] {
        self.agent(id).map_or([0.0; 2], |agent| agent.motion.velocity(self.now))
    }

    /// How many links an agent has come through. Leaps do not count.
    #[inline]
    pub fn jumps(&self, id: AgentId) -> u32 {
        self.agent(id).map_or(0, |agent| agent.jumps)
    }

    /// The tile on which an agent's present step ends.
    #[inline]
    pub fn destination(&self, id: AgentId) -> Option<Pos> {
        self.agent(id).map(|agent| agent.motion.to)
    }

    /// The tile that is reserved for an agent to rest on, once it is near the end of its route.
    pub fn home(&self, id: AgentId) -> Option<Pos> {
        self.agent(id)?.home.map(|cell| self.occupancy.layout.level_of(cell).pos(cell))
    }

    /// The agent that stands on a tile or is on its way onto it.
    pub fn holder(&self, pos: Pos) -> Option<AgentId> {
        self.occupancy.holder(self.occupancy.layout.cell(pos)?)
    }

    /// The agent whose body is on a tile now.
    pub fn occupant(&self, pos: Pos) -> Option<AgentId> {
        let level = self.occupancy.layout.level(pos.level)?;
        let point = level.lattice().point(level.pos(level.cell(pos)?));
        let reach = crate::geometry::Point::splat(1);
        level.cells_in(point - reach, point + reach).filter_map(|cell| self.occupancy.holder(cell)).find(
            |&id| {
                let agent = &self.agents[id];
                let anchor = agent.motion.place(self.now).pos;
                let offset = level.shape.delta(anchor, pos);
                anchor.level == pos.level
                    && [offset.x, offset.y].iter().all(|axis| (0..agent.size()).contains(axis))
            },
        )
    }

    /// Calls `visit` once with each agent whose centre is within a range of a point, and how far from it that is.
    pub fn near(&self, centre: Place, range: f32, mut visit: impl FnMut(AgentId, f32)) {
        let Some(level) = self.occupancy.layout.level(centre.pos.level) else { return };
        // One holds the tile that it is heading for, and hexes lie closer along one axis.
        let reach = (1.2 * range.min(1e4)) as i32 + 2;
        let mut ids: Vec<AgentId> = if self.occupancy.stacked.is_empty()
            && (reach * reach) < self.agents.len() as i32
        {
            let (point, reach) = (level.lattice().point(centre.pos), crate::geometry::Point::splat(reach));
            level
                .cells_in(point - reach, point + reach)
                .filter_map(|cell| self.occupancy.holder(cell))
                .collect()
        } else {
            self.ids().collect()
        };
        ids.sort_unstable();
        ids.dedup();
        for id in ids {
            let (place, to_centre) =
                (self.agents[id].motion.place(self.now), (self.agents[id].size() - 1) as f32 / 2.0);
            let way = way_between(level.shape, centre, place).map(|axis| axis + to_centre);
            let distance = level.lattice().length(way);
            if place.pos.level == centre.pos.level && distance <= range {
                visit(id, distance);
            }
        }
    }

    #[inline]
    fn agent(&self, id: AgentId) -> Option<&Agent> {
        self.agents.get(id.index())
    }

    fn ids(&self) -> impl Iterator<Item = AgentId> {
        self.agents.iter().map(|(index, _)| AgentId(index as u32))
    }

    fn has(&self, id: AgentId) -> bool {
        self.agent(id).is_some()
    }

    fn lose_route(&mut self, id: AgentId) {
        if self.agents[id].has_order {
            self.events.push((id, Event::Lost));
        } else {
            self.agents[id].requests.giving_up = Some(agent::GivingUp::Unreported);
        }
        self.stay_here(id);
    }

    fn stay_here(&mut self, id: AgentId) {
        self.leave_joint_move(id);
        let agent = &mut self.agents[id];
        let cell = agent.cell;
        agent.group = (!agent.is_placed).then(|| Group::of(&agent.motion.to.into(), false));
        agent.has_order = false;
        agent.area = None;
        agent.missed = None;
        agent.zones.path_end = None;
        self.give_up_home(id);
        self.set_route(id, Some(cell).filter(|&cell| cell != Cell::OUTSIDE).as_slice());
        self.wake_soon(id);
    }

    fn wake_at(&mut self, id: AgentId, time: Time) {
        if self.agents[id].wake.replace(time) != Some(time) && time != Time::MAX {
            self.wakes.push(Reverse((time, id)));
        }
    }

    fn wake_soon(&mut self, id: AgentId) {
        self.agents[id].firm_until = 0;
        self.wake_at(id, self.now.max(self.agents[id].motion.end));
    }
}
