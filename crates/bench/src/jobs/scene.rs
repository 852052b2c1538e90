//! A map with trips of one length, and the race between two ways of doing a job on it.

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::*;

use crate::field::{Field, Pair};
use crate::table::{percentile, timed};
use crate::{Outcome, game};

const ROUNDS: usize = 5;
pub const THREAT: CostLayer = CostLayer(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    /// Any trip on 32².
    Small,
    /// Up to ten tiles, on 512².
    Short,
    /// Any trip on 512².
    Long,
}

pub struct Scene {
    pub field: Field,
    /// The same with a cost layer added.
    pub layered: Field,
    pub cheapest: u8,
    pub app: App,
    pub size: Size,
    /// Those of each round, and of the warm-up.
    pub trips: Vec<Vec<Pair>>,
}

/// How the two sides' answers must agree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answers {
    Equal,
    /// Their rules differ a little.
    Unchecked,
}

impl Scene {
    pub fn new(size: Size, is_varied: bool) -> Outcome<Self> {
        let mut rng = fastrand::Rng::with_seed(3);
        let mut field = Field::town(if size == Size::Small { 32 } else { 512 });
        for tile in &mut field.halves {
            *tile *= u8::from(size != Size::Small || rng.u8(..10) > 0);
        }
        if is_varied {
            field = field.with_costs();
        }
        let (mut grid, mut layered) = (field.grid(TilemapType::Square)?, field.clone());
        let tiles = (0..field.size.element_product())
            .map(|index| NavPos::new(index % field.size.x, index / field.size.x));
        let threatened: Vec<NavPos> = tiles.filter(|pos| (pos.x / 6 + 2 * (pos.y / 6)) % 5 == 0).collect();
        for &pos in threatened.iter().filter(|pos| field.half(pos.x, pos.y) > 0) {
            layered.set(pos, field.half(pos.x, pos.y) + 6);
        }
        grid.set_layer_costs(THREAT, threatened.into_iter().map(|pos| (pos, 3.0)))?;
        let mut app = game::new(grid);
        game::settle(&mut app);
        let grid = app.world().resource::<NavGrid>();
        let draw = || {
            let [from, to] = [(); 2].map(|()| field.random_tile(&mut rng));
            [
                from,
                if size == Size::Short {
                    NavPos::new(from.x + rng.i32(-10..=10), from.y + rng.i32(-10..=10))
                } else {
                    to
                },
            ]
        };
        let mut trips = std::iter::repeat_with(draw)
            .filter(|&[from, to]| from != to && grid.is_reachable(&Mover::default(), from, to));
        let trips = (0..=ROUNDS)
            .map(|_| trips.by_ref().take(if size == Size::Long { 5 } else { 200 }).collect())
            .collect();
        Ok(Self { cheapest: field.cheapest(), field, layered, app, size, trips })
    }

    pub fn grid(&self) -> &NavGrid {
        self.app.world().resource()
    }

    /// How many times as fast ours is. `prepare` makes what both are given for a trip, and is not timed.
    pub fn race_with<T>(
        &self,
        answers: Answers,
        mut prepare: impl FnMut(Pair) -> T,
        mut ours: impl FnMut(&T) -> Option<f32>,
        mut plain: impl FnMut(&T) -> Option<f64>,
    ) -> Outcome<f64> {
        let mut ratios = Vec::new();
        for trips in &self.trips {
            let inputs: Vec<T> = trips.iter().map(|&trip| prepare(trip)).collect();
            let (found, our_time) = timed(|| inputs.iter().map(&mut ours).collect::<Vec<_>>());
            let (expected, plain_time) = timed(|| inputs.iter().map(&mut plain).collect::<Vec<_>>());
            if answers == Answers::Equal {
                (0..trips.len()).try_for_each(|index| {
                    crate::queries::check(found[index], expected[index], trips[index])
                })?;
            }
            ratios.push(plain_time / our_time);
        }
        Ok(percentile(&ratios[1..], 0.5))
    }

    pub fn race(
        &self,
        answers: Answers,
        mut ours: impl FnMut(Pair) -> Option<f32>,
        mut plain: impl FnMut(Pair) -> Option<f64>,
    ) -> Outcome<f64> {
        self.race_with(answers, |trip| trip, |&trip| ours(trip), |&trip| plain(trip))
    }
}
