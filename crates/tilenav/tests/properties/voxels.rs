//! Stacked levels under edits, against a plain Dijkstra over steps that are written out here.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use fastrand::Rng;
use tilenav::{
    Budget, Diagonals, Field, Gait, Goal, Lattice, Level, Map, Mover, Pos, Query, Search, Shape, Support,
    Tile, Wrap,
};

use crate::{is_close, seeds};

const SIDES: [[i32; 2]; 4] = [[1, 0], [-1, 0], [0, 1], [0, -1]];

struct World {
    map: Map,
    mover: Mover,
    rng: Rng,
    shapes: Vec<Shape>,
    rock: f32,
    has_costs: bool,
    /// Whether its steps are those of [`World::plain_steps`].
    is_plain: bool,
}

fn moved(pos: Pos, [x, y]: [i32; 2], rise: i32) -> Pos {
    Pos { x: pos.x + x, y: pos.y + y, level: pos.level.raised(rise).unwrap() }
}

impl World {
    fn new(seed: u64) -> Self {
        let (mut rng, mut mover, is_plain) = (Rng::with_seed(seed), Mover::DEFAULT, seed.is_multiple_of(2));
        let rules = [Diagonals::Never, Diagonals::Strict, Diagonals::OneSide, Diagonals::Always];
        mover.diagonals = rules[rng.usize(..if is_plain { 2 } else { 4 })];
        let stepping = Gait::Stepping { up: rng.u16(..3), down: rng.u16(..4) };
        mover.set_gait([Gait::Flying, Gait::Flying, Gait::Walking, stepping][rng.usize(..4)]);
        let mut shape = Shape::new(2 * rng.u32(4..20), 2 * rng.u32(4..10)).stacked(true);
        match rng.u8(..6) {
            _ if is_plain => {}
            0 => shape = shape.lattice(Lattice::HexRowOdd),
            1 => shape = shape.wrap(Wrap::Both),
            2 => mover.size = 2,
            3 => (mover.straight, mover.diagonal) = (10.0, 14.0),
            _ => {}
        }
        if seed % 10 < 2 {
            // Enough for landmarks.
            (shape.width, shape.height) = (48, 44);
        }
        let corner = Pos::new(rng.i32(-20..20), 2 * rng.i32(-10..10));
        let shapes =
            (-2..rng.i16(0..5)).map(|floor| shape.at(corner.on(Level(floor.cast_unsigned())))).collect();
        let (rock, has_costs) = (rng.f32() * 0.55 / mover.size.pow(2) as f32, rng.bool());
        let mut world = Self { map: Map::default(), mover, rng, shapes, rock, has_costs, is_plain };
        for shape in world.shapes.clone() {
            world.map.set_level(shape).unwrap();
            let tiles: Vec<_> = shape.tiles().map(|pos| (pos, world.any_tile())).collect();
            world.map.set_tiles(tiles).unwrap();
        }
        if world.rng.u8(..6) > 0 {
            world.map.index_only([&world.mover]);
        }
        world
    }

    fn any_tile(&mut self) -> Tile {
        let mut tile =
            Tile::cost(if self.has_costs { [0.5, 1.0, 1.0, 3.0][self.rng.usize(..4)] } else { 1.0 });
        tile.support = [Support::Stairs, Support::Stairs, Support::Ladder, Support::Ramp]
            .get(self.rng.usize(..30))
            .copied();
        if self.rng.f32() < self.rock { Tile::BLOCKED } else { tile }
    }

    fn pos(&mut self) -> Pos {
        let shape = self.shapes[self.rng.usize(..self.shapes.len())];
        moved(shape.corner, [self.rng.i32(0..shape.width as i32), self.rng.i32(0..shape.height as i32)], 0)
    }

    fn place(&mut self) -> Pos {
        let tries = [(); 12].map(|()| self.pos());
        tries.into_iter().find(|&pos| self.map.cost(&self.mover, pos).is_some()).unwrap_or(tries[0])
    }

    fn dig_and_build(&mut self) {
        for _ in 0..self.rng.u8(..6) {
            let (pos, tile) = (self.pos(), self.any_tile());
            self.map.set_tile(pos, tile).unwrap();
        }
        match self.rng.u8(..3) {
            0 => self.map.settle(),
            1 => self.map.maintain(&mut Budget::new(1 << self.rng.u32(10..22)), u64::MAX),
            _ => {}
        }
    }

    fn room(&self, pos: Pos) -> Option<f32> {
        self.map.tile(pos)?.cost
    }

    fn is(&self, pos: Pos, support: Support) -> bool {
        self.map.tile(pos).is_some_and(|tile| tile.support == Some(support))
    }

    /// What lies off the map is as solid as rock.
    fn is_on_rock(&self, pos: Pos) -> bool {
        self.room(moved(pos, [0, 0], -1)).is_none()
    }

    fn needs_floor(&self) -> bool {
        matches!(self.mover.gait(), Gait::Stepping { .. })
    }

    fn can_stand(&self, pos: Pos) -> bool {
        let is_held = self.is_on_rock(pos)
            || self.is(moved(pos, [0, 0], -1), Support::Ladder)
            || self.map.tile(pos).is_some_and(|tile| tile.support.is_some());
        self.room(pos).is_some() && (is_held || !self.needs_floor())
    }

    /// Whether stairs, a ladder, a ramp or a ledge of at most so many levels lead from one tile to a higher one.
    fn rises(&self, low: Pos, side: [i32; 2], levels: i32, most: i32) -> bool {
        let high = moved(low, side, levels);
        if side == [0, 0] {
            return levels == 1
                && (self.is(low, Support::Ladder)
                    || self.is(low, Support::Stairs) && self.is(high, Support::Stairs));
        }
        let is_air = |pos| !self.needs_floor() || self.room(pos).is_some() && !self.can_stand(pos);
        let is_ramp = levels == 1 && self.is(low, Support::Ramp) && self.is_on_rock(high);
        (is_ramp || levels <= most) && (1..=levels).all(|rise| is_air(moved(low, [0, 0], rise)))
    }

    fn plain_steps(&self, from: Pos) -> Vec<(Pos, f64)> {
        let (flies, is_strict) =
            (self.mover.gait() == Gait::Flying, self.mover.diagonals == Diagonals::Strict);
        let mut steps = Vec::new();
        for [x, y, z] in (0..27).map(|index| [index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1]) {
            let axes: i32 = x * x + y * y + z * z;
            let mut crossed =
                (1..8).map(|mask| moved(from, [x * (mask & 1), y * (mask >> 1 & 1)], z * (mask >> 2)));
            if (z == 0 || flies)
                && (axes == 1 || axes > 1 && is_strict)
                && crossed.all(|pos| self.can_stand(pos))
            {
                steps.push((moved(from, [x, y], z), f64::from(axes).sqrt()));
            }
        }
        let (up, down) = if let Gait::Stepping { up, down } = self.mover.gait() {
            (up.into(), down.into())
        } else {
            (0, 0)
        };
        for (side @ [x, y], levels) in
            SIDES.into_iter().chain([[0, 0]]).flat_map(|side| (1..5).map(move |levels| (side, levels)))
        {
            let across = if side == [0, 0] {
                1.0
            } else if is_strict {
                2f64.sqrt()
            } else {
                2.0
            };
            let (above, below) = (moved(from, side, levels), moved(from, side, -levels));
            let ends = [
                (above, self.rises(from, side, levels, up)),
                (below, self.rises(below, [-x, -y], levels, down)),
            ];
            let legal = ends.into_iter().filter(|&(to, is_joined)| !flies && is_joined && self.can_stand(to));
            steps.extend(legal.map(|(to, _)| (to, across + f64::from(levels - 1))));
        }
        steps.into_iter().map(|(to, length)| (to, length * f64::from(self.room(to).unwrap()))).collect()
    }

    fn steps(&self, from: Pos) -> Vec<(Pos, f64)> {
        if self.is_plain {
            self.plain_steps(from)
        } else {
            self.map.neighbours(&self.mover, from).into_iter().map(|(to, cost)| (to, cost.into())).collect()
        }
    }

    fn distances(&self, start: Pos) -> BTreeMap<Pos, f64> {
        let mut best = BTreeMap::new();
        let mut open: BinaryHeap<_> =
            self.map.cost(&self.mover, start).map(|_| Reverse((0, start))).into_iter().collect();
        while let Some(Reverse((bits, pos))) = open.pop() {
            if let std::collections::btree_map::Entry::Vacant(entry) = best.entry(pos) {
                let cost = *entry.insert(f64::from_bits(bits));
                open.extend(
                    self.steps(pos).into_iter().map(|(to, step)| Reverse(((cost + step).to_bits(), to))),
                );
            }
        }
        best
    }

    #[track_caller]
    fn check(&self, found: Option<tilenav::Path>, best: Option<f64>, seed: u64) {
        let cost = found.as_ref().map(|path| f64::from(path.cost()));
        assert!(
            cost.zip(best).map_or(cost == best, |(cost, best)| is_close(cost, best)),
            "seed {seed}: {cost:?}, not {best:?}"
        );
        let Some((path, best)) = found.zip(best) else { return };
        let step = |(from, to)| self.steps(from).into_iter().find(|step| step.0 == to).map(|step| step.1);
        let walked: Option<f64> = path.tiles().zip(path.tiles().skip(1)).map(step).sum();
        assert!(
            walked.is_some_and(|walked| is_close(walked, best)),
            "seed {seed}: walked {walked:?} of {best}"
        );
    }
}

#[test]
fn paths_ranges_and_regions_are_exact_under_edits() {
    let mut climbs = 0;
    for seed in seeds(120) {
        let mut world = World::new(seed);
        for _ in 0..3 {
            world.dig_and_build();
            let start = world.place();
            let distances = world.distances(start);
            for _ in 0..6 {
                let goal = world.place();
                let found = world.map.find_path(&Query::new(start, goal).by(world.mover.clone())).ok();
                climbs += u32::from(found.is_some() && goal.level != start.level);
                assert_eq!(
                    world.map.is_reachable(&world.mover, start, goal),
                    distances.contains_key(&goal),
                    "seed {seed}"
                );
                world.check(found, distances.get(&goal).copied(), seed);
            }
            let limit = 7.3 * world.mover.straight;
            let reached = world
                .map
                .solve_reach(&world.mover, &tilenav::ReachQuery::new(start, limit))
                .map_or(0, |reach| reach.iter().len());
            let count =
                |slack: f64| distances.values().filter(|&&cost| cost <= f64::from(limit) * slack).count();
            assert!((count(0.9999)..=count(1.0001)).contains(&reached), "seed {seed}");
        }
    }
    assert!(climbs > 300, "only {climbs} paths changed level");
}

#[test]
fn fields_and_paused_searches_follow_edits() {
    for seed in seeds(80) {
        let mut world = World::new(seed);
        let goal = world.place();
        let mut field = Field::new(Goal::Tile(goal), world.mover.clone());
        for _ in 0..4 {
            let start = world.place();
            let mut search = Search::new(Query::new(start, goal).by(world.mover.clone()));
            let early = (0..3).find_map(|_| {
                world.dig_and_build();
                search.run(&world.map, &mut Budget::new(4000))
            });
            let found = early.or_else(|| search.run(&world.map, &mut Budget::unlimited())).unwrap();
            let best = world.distances(start).get(&goal).copied();
            world.check(found.ok(), best, seed);
            let is_built = field.update(&world.map, &mut Budget::unlimited()).is_ok();
            world.check(
                is_built.then(|| field.path(&world.map, start, false, &mut Budget::unlimited())).flatten(),
                best,
                seed,
            );
        }
    }
}

#[test]
fn an_edit_that_changes_the_price_of_a_path_affects_it() {
    let mut changed = 0;
    for seed in seeds(200) {
        let mut world = World::new(seed);
        for _ in 0..20 {
            let query = Query::new(world.place(), world.place()).by(world.mover.clone());
            let Ok(path) = world.map.find_path(&query) else { continue };
            let on_path = world.rng.choice(path.tiles().collect::<Vec<_>>()).unwrap();
            let near = moved(on_path, [world.rng.i32(-1..2), world.rng.i32(-1..2)], world.rng.i32(-2..3));
            let tile = if world.room(near).is_some() { Tile::BLOCKED } else { Tile::OPEN };
            if world.map.set_tile(near, tile).is_ok() && path.tiles().count() > 1 && near != query.start {
                let is_same = world
                    .map
                    .price(&world.mover, &path)
                    .is_some_and(|price| is_close(price.into(), path.cost().into()));
                changed += u32::from(!is_same);
                assert!(
                    is_same || world.map.affects(&world.mover, &path, path.start(), &[near]),
                    "seed {seed}"
                );
            }
        }
    }
    assert!(changed > 50, "only {changed} edits changed a path");
}

#[test]
fn regions_stay_true_through_many_edits() {
    for seed in seeds(40).filter(|seed| seed % 10 >= 2) {
        let mut world = World::new(seed);
        world.rock = 0.68 / world.mover.size.pow(2) as f32;
        for _ in 0..12 {
            for _ in 0..150 {
                let (pos, tile) = (world.pos(), world.any_tile());
                world.map.set_tile(pos, tile).unwrap();
                world.map.settle();
            }
            let start = world.place();
            let distances = world.distances(start);
            for goal in [(); 40].map(|()| world.place()) {
                assert_eq!(
                    world.map.is_reachable(&world.mover, start, goal),
                    distances.contains_key(&goal),
                    "seed {seed}"
                );
            }
        }
    }
}
