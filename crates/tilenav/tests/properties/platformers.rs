//! Platformers against their rules written out plainly.

use std::cmp::Reverse;
use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use fastrand::Rng;
use tilenav::{
    Budget, CostLayer, Direction, Effect, Feature, Field, Goal, Jump, Lattice, LayerRule, Leg, Level, Link,
    Map, Mover, Passage, Path, PathError, Pos, Query, Search, Shape, Support, Terrain, Tile, Wrap, text,
};

use crate::model::Model;
use crate::scene::mark;
use crate::{is_close, seeds};

const LAVA: Terrain = Terrain(1);
const GAS: CostLayer = CostLayer(0);

fn platformer(jump: Jump) -> Mover {
    let mut mover = Mover::DEFAULT;
    mover.set_jump(jump);
    mover
}

fn with_support(support: Support) -> Tile {
    let mut tile = Tile::OPEN;
    tile.support = Some(support);
    tile
}

fn drawn(drawing: &str) -> Map {
    let legend = |symbol| match symbol {
        '-' => Some(with_support(Support::Platform)),
        'H' => Some(with_support(Support::Ladder)),
        _ => text::standard_legend(symbol),
    };
    text::drawing(drawing, legend).unwrap()
}

struct Cave {
    map: Map,
    model: Model,
    mover: Mover,
    jump: Jump,
    rng: Rng,
    /// Whether it has more than rock, air, platforms and ladders.
    is_odd: bool,
}

impl Cave {
    fn new(seed: u64, [width, height]: [u32; 2]) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut jump = Jump::new(rng.u32(0..5), rng.u32(0..5)).body_height([1, 1, 2, 3][rng.usize(..4)]);
        if rng.u8(0..4) == 0 {
            jump = jump.max_fall(rng.u32(0..7));
        }
        let (mut mover, is_odd) = (platformer(jump), rng.bool());
        mover.size = 1 + u32::from(rng.u8(0..5) == 0);
        mover.set_terrain(LAVA, Passage::Banned);
        if is_odd && rng.u8(0..3) == 0 {
            mover.add_layer(GAS, LayerRule::Cost);
        }
        let shape = Shape::new(width, height).at(Pos::new(rng.i32(-40..40), rng.i32(-40..40)));
        let mut model = Model { shapes: vec![shape], ..Model::default() };
        model.tiles.extend(shape.tiles().map(|pos| (pos, Tile::OPEN)));
        let mut cave =
            Self { map: Map::from_fn(shape, |_| Tile::OPEN).unwrap(), model, mover, jump, rng, is_odd };
        (0..width * height / 22).for_each(|_| cave.edit());
        if cave.rng.u8(0..6) > 0 {
            cave.map.index_only([&cave.mover, &Mover::DEFAULT]);
        }
        cave
    }

    fn pos(&mut self) -> Pos {
        let Shape { corner, width, height, .. } = self.model.shapes[0];
        Pos::new(corner.x + self.rng.i32(0..width as i32), corner.y + self.rng.i32(0..height as i32))
    }

    /// Mostly a tile on which the mover stands.
    fn place(&mut self) -> Pos {
        let tries = [(); 20].map(|()| self.pos());
        tries.into_iter().find(|&pos| self.stands(pos)).unwrap_or(tries[0])
    }

    fn fill(&mut self, part: Shape, tile: Tile) {
        let tiles: Vec<_> =
            part.tiles().filter(|pos| self.model.tiles.contains_key(pos)).map(|pos| (pos, tile)).collect();
        self.model.tiles.extend(tiles.iter().copied());
        self.map.set_tiles(tiles).unwrap();
    }

    fn edit(&mut self) {
        let (pos, length) = (self.pos(), self.rng.u32(1..8));
        let [row, column, one] =
            [(length, 1), (1, length), (1, 1)].map(|(width, height)| Shape::new(width, height).at(pos));
        match self.rng.u8(0..if self.is_odd { 18 } else { 10 }) {
            0..5 => self.fill(row, Tile::BLOCKED),
            5 => self.fill(Shape::new(1, length / 2 + 1).at(pos), Tile::BLOCKED),
            6 => self.fill(row, with_support(Support::Platform)),
            7 => self.fill(column, with_support(Support::Ladder)),
            8 | 9 => self.fill(Shape::new(2, 2).at(pos), Tile::OPEN),
            10 => self.fill(Shape::new(length, 3).at(pos), Tile::cost([0.5, 3.0][length as usize % 2])),
            11 => {
                let mut lava = [Tile::OPEN, Tile::BLOCKED][length as usize % 2];
                lava.terrain = LAVA;
                self.fill(one, lava);
            }
            12 => self.fill(one, Tile::OPEN.with_wall(Direction::ALL[length as usize % 4 * 2])),
            13 => {
                self.model.obstacles.push(pos);
                self.map.update_marks(&[], &[mark(pos, Effect::Obstacle)]).unwrap();
            }
            14 => self
                .model
                .obstacles
                .pop()
                .into_iter()
                .for_each(|pos| self.map.update_marks(&[mark(pos, Effect::Obstacle)], &[]).unwrap()),
            15 if self.model.links.len() < 4 => {
                let link = Link::new(self.place(), self.place(), 2.0);
                self.map.add_link(link).unwrap();
                self.model.links.extend((link.from != link.to).then_some(link));
            }
            _ => {
                let cost = [0.0, 2.0, f32::INFINITY][length as usize % 3];
                self.model.layers.insert((GAS, pos), cost);
                self.map.set_layer_costs(GAS, [(pos, cost)]).unwrap();
            }
        }
    }

    /// Moves the bounds, or walls off a whole chunk.
    fn stream(&mut self) {
        let (old, pos) = (self.model.shapes[0], self.pos());
        if self.rng.bool() {
            return self.fill(Shape::new(32, 32).at(Pos::new(pos.x & !31, pos.y & !31)), Tile::BLOCKED);
        }
        let new = old.at(Pos::new(old.corner.x, old.corner.y + self.rng.i32(-3..4)));
        self.map.set_bounds(new).unwrap();
        self.model.tiles = new
            .tiles()
            .map(|pos| (pos, self.model.tiles.get(&pos).copied().unwrap_or(Tile::BLOCKED)))
            .collect();
        self.model.shapes[0] = new;
    }

    fn churn(&mut self) {
        (0..self.rng.u8(1..6)).for_each(|_| self.edit());
        match self.rng.u8(0..12) {
            0 => self.stream(),
            1..5 => self.map.settle(),
            5..9 => self.map.maintain(&mut Budget::new(1 << self.rng.u32(12..23)), u64::MAX),
            _ => {}
        }
    }

    fn body(&self, at: Pos) -> impl Iterator<Item = Pos> + use<> {
        Shape::new(self.mover.size, self.jump.get_body_height().max(self.mover.size)).at(at).tiles()
    }

    fn fit(&self, at: Pos) -> Option<f64> {
        self.body(at).try_fold(0.0, |costliest: f64, tile| {
            let is_inner =
                |side: &Direction| self.body(at).any(|other| other == self.model.shift(tile, side.offset()));
            let mut inner = [Direction::East, Direction::North].into_iter().filter(is_inner);
            (!inner.any(|side| self.model.is_walled(tile, side)))
                .then_some(costliest.max(self.model.tile_cost(&self.mover, tile)?))
        })
    }

    fn is_on_ladder(&self, at: Pos) -> bool {
        self.body(at).any(|tile| tile.y == at.y && self.model.tiles[&tile].support == Some(Support::Ladder))
    }

    fn stands(&self, at: Pos) -> bool {
        let has_floor = |foot: Pos| {
            let below = Pos::new(foot.x, foot.y - 1);
            let is_floor = |tile: &Tile| {
                tile.cost.is_none() && tile.terrain != LAVA
                    || tile.support.is_some()
                    || self.model.obstacles.contains(&below)
            };
            self.model.tiles.get(&below).is_some_and(is_floor) || self.model.is_walled(foot, Direction::South)
        };
        self.fit(at).is_some()
            && (self.is_on_ladder(at) || self.body(at).any(|tile| tile.y == at.y && has_floor(tile)))
    }

    fn go(&self, (at, cost): (Pos, f64), side: Direction, tiles: u32) -> Option<(Pos, f64)> {
        (0..tiles).try_fold((at, cost), |(at, cost), _| {
            let next = self.model.shift(at, side.offset());
            self.body(at)
                .all(|tile| !self.model.is_walled(tile, side))
                .then_some((next, cost + self.fit(next)?))
        })
    }

    fn come_down(&self, mut at: (Pos, f64)) -> Option<(Pos, f64)> {
        while !self.stands(at.0) {
            at = self.go(at, Direction::South, 1)?;
        }
        Some(at)
    }

    fn moves(&self, from: Pos) -> Vec<(Pos, f64, Leg)> {
        use Direction::{East, North, South, West};
        let (start, mut moves) = ((from, 0.0), Vec::new());
        if !self.stands(from) {
            let fall = self.fit(from).and_then(|_| self.come_down(start));
            return fall.map(|(to, cost)| (to, cost, Leg::Fall)).into_iter().collect();
        }
        let land = |at| {
            self.come_down(at)
                .filter(|end| self.jump.get_max_fall().is_none_or(|most| from.y - end.0.y <= most as i32))
        };
        for (side, next) in
            [East, West, North, South].into_iter().filter_map(|side| Some((side, self.go(start, side, 1)?)))
        {
            let is_step = match side {
                North => self.is_on_ladder(from),
                South => self.is_on_ladder(next.0),
                _ => self.stands(next.0),
            };
            let end = if is_step { Some(next) } else { land(next).filter(|_| side != North) };
            moves.extend(end.map(|(to, cost)| (to, cost, if is_step { Leg::Walk(side) } else { Leg::Fall })));
        }
        for rise in 0..=self.jump.up() {
            let hop = if rise == 0 { 2.0 * self.fit(from).unwrap() } else { 0.0 };
            for (side, across) in
                (0..=self.jump.across() + 1).flat_map(|across| [(East, across), (West, across)])
            {
                let end = self.go(start, North, rise).and_then(|top| land(self.go(top, side, across)?));
                moves.extend(end.map(|(to, cost)| (to, cost + hop, Leg::Jump)));
            }
        }
        let links = self.model.links.iter().filter(|link| link.from == from && self.stands(link.to));
        moves.extend(links.map(|link| (link.to, link.cost.into(), Leg::Link)));
        moves
    }

    fn distances(&self, start: Pos) -> BTreeMap<Pos, f64> {
        let (mut best, mut open) = (BTreeMap::new(), BinaryHeap::from([Reverse((0, start))]));
        while let Some(Reverse((bits, pos))) = open.pop() {
            if let Entry::Vacant(entry) = best.entry(pos) {
                entry.insert(f64::from_bits(bits));
                open.extend(
                    self.moves(pos)
                        .into_iter()
                        .map(|(to, cost, _)| Reverse(((f64::from_bits(bits) + cost).to_bits(), to))),
                );
            }
        }
        best.retain(|&pos, _| self.stands(pos));
        best
    }

    /// Also holds each leg to its kind, and each flight to the open air.
    #[track_caller]
    fn assert_costs(&self, path: Option<&Path>, best: Option<f64>, seed: u64) {
        assert_eq!(path.is_some(), best.is_some(), "seed {seed}: {path:?}");
        let Some((path, best)) = path.zip(best) else { return };
        let (tiles, mut sum): (Vec<_>, _) = (path.onward(path.start()).collect(), 0.0);
        for pair in tiles.windows(2) {
            let (from, to, leg) = (pair[0].pos(), pair[1].pos(), path.corners()[pair[1].corner()].leg);
            let costs =
                self.moves(from).into_iter().filter(|way| (way.0, way.2) == (to, leg)).map(|way| way.1);
            sum += costs
                .reduce(f64::min)
                .unwrap_or_else(|| panic!("seed {seed}: no {leg:?} from {from} to {to}"));
            if leg.is_airborne() {
                let flight = self.map.flight(&self.mover, from, to).unwrap();
                let tile = |share| flight.offset_at(share).map(|axis| axis.round() as i32);
                let tiles: Vec<Pos> =
                    (0..=60).map(|step| self.model.shift(from, tile(step as f32 / 60.0))).collect();
                assert!(tiles.iter().all(|&tile| self.fit(tile).is_some()), "seed {seed}: {flight:?}");
                assert!(
                    [tiles[0], tiles[60]] == [from, to] && self.map.can_finish(&self.mover, &flight, 0.0),
                    "seed {seed}"
                );
            }
        }
        let prices = [sum, path.cost().into(), self.map.price(&self.mover, path).unwrap().into()];
        assert!(prices.into_iter().all(|price| is_close(price, best)), "seed {seed}: {prices:?} for {best}");
    }

    /// Returns the paths from one start.
    fn check_paths(&mut self, count: usize, seed: u64) -> Vec<Path> {
        let start = if self.rng.u8(0..5) == 0 { self.pos() } else { self.place() };
        let distances = self.distances(start);
        let mut check = |index: usize| {
            let near = distances.keys().nth(self.rng.usize(..=distances.len())).copied();
            let goal = near.filter(|_| !index.is_multiple_of(4)).unwrap_or_else(|| self.place());
            let path = self.map.find_path(&Query::new(start, goal).by(self.mover.clone())).ok();
            self.assert_costs(path.as_ref(), distances.get(&goal).copied(), seed);
            assert_eq!(
                self.map.is_reachable(&self.mover, start, goal),
                path.is_some() && self.stands(start),
                "seed {seed}"
            );
            path
        };
        (0..count).filter_map(&mut check).collect()
    }
}

#[test]
fn paths_are_the_cheapest_under_edits() {
    let mut legs = Vec::new();
    for seed in seeds(150) {
        let mut cave = Cave::new(seed, [20 + seed as u32 % 25, 12 + seed as u32 % 31]);
        for _ in 0..4 {
            cave.churn();
            legs.extend(cave.check_paths(5, seed).iter().flat_map(Path::corners).map(|corner| corner.leg));
        }
    }
    for kind in [Leg::Jump, Leg::Fall, Leg::Link, Leg::Walk(Direction::North), Leg::Walk(Direction::South)] {
        assert!(legs.iter().filter(|&&leg| leg == kind).count() > 10, "too few of {kind:?}");
    }
}

#[test]
fn stronger_jump_or_laxer_mover_never_reaches_less() {
    let mut gains = 0;
    for seed in seeds(200) {
        let mut cave = Cave::new(seed, [24, 16]);
        cave.churn();
        let (start, mut abler, jump) = (cave.place(), cave.mover.clone(), cave.jump);
        let [up, across, fall] = [(); 3].map(|()| cave.rng.u32(0..3));
        let stronger = Jump::new(jump.up() + up, jump.across() + across).body_height(jump.get_body_height());
        abler.set_jump(jump.get_max_fall().map_or(stronger, |rows| stronger.max_fall(rows + fall)));
        let doors: Vec<Pos> = (0..40).map(|_| cave.pos()).collect();
        for pos in doors.into_iter().filter(|pos| cave.model.tiles[pos] == Tile::BLOCKED) {
            cave.map
                .set_tile(pos, {
                    let mut door = Tile::BLOCKED;
                    door.terrain = Terrain(2);
                    door
                })
                .unwrap();
        }
        if seed % 2 == 0 {
            abler.set_terrain(Terrain(2), Passage::Cost(4.0));
        }
        let Ok(weak) = cave.map.reach(&cave.mover, start, f32::INFINITY) else { continue };
        let strong = cave.map.reach(&abler, start, f32::INFINITY).unwrap();
        for (pos, cost) in weak.iter() {
            assert!(strong.cost(pos).is_some_and(|own| own <= cost * 1.0001), "seed {seed}: {pos}");
        }
        gains += u32::from(strong.iter().len() > weak.iter().len());
    }
    assert!(gains > 40, "only {gains} reached more");
}

#[test]
fn landmarks_guide_the_search_and_stay_true_under_edits() {
    let [mut guided, mut unguided] = [0; 2];
    for seed in seeds(3) {
        let mut cave = Cave::new(seed, [480, 170]);
        (cave.jump, cave.is_odd) = (Jump::new(4, 3), seed % 3 == 2);
        // Long walls make detours, which only landmarks can foresee.
        for _ in 0..90 {
            let corner = cave.pos();
            cave.fill(Shape::new(1, 40).at(corner), Tile::BLOCKED);
        }
        cave.mover = platformer(cave.jump);
        cave.mover.set_terrain(LAVA, Passage::Banned);
        cave.map.index_only([&cave.mover, &Mover::DEFAULT]);
        cave.map.settle();
        let mut unindexed = cave.mover.clone();
        unindexed.set_terrain(Terrain(200), Passage::Banned);
        for upkeep in [0, 100_000_000, 5_000_000, 0] {
            for path in cave.check_paths(100, seed).into_iter().step_by(8) {
                guided += path.expanded();
                unguided += cave
                    .map
                    .find_path(&Query::new(path.start().pos(), path.end()).by(unindexed.clone()))
                    .unwrap()
                    .expanded();
            }
            (0..3).for_each(|_| cave.edit());
            cave.map.maintain(&mut Budget::new(upkeep), u64::MAX);
        }
    }
    assert!(4 * guided < 3 * unguided, "{guided} nodes against {unguided}");
}

#[test]
fn fields_ranges_and_paused_searches_follow_edits() {
    for seed in seeds(100) {
        let mut cave = Cave::new(seed, [36, 24]);
        let goal = Goal::Within { centre: cave.place(), range: 3.0 };
        let mut field = Field::new(goal.clone(), cave.mover.clone());
        for _ in 0..3 {
            let start = cave.place();
            let mut search = Search::new(Query::new(start, goal.clone()).by(cave.mover.clone()));
            let answer = loop {
                cave.churn();
                if let Some(answer) = search.run(&cave.map, &mut Budget::new(3000)) {
                    break answer.ok();
                }
            };
            let distances = cave.distances(start);
            let on_goal =
                distances.iter().filter(|end| cave.model.satisfies(&cave.mover, &goal, *end.0, |_, _| true));
            let best = on_goal.map(|end| *end.1).reduce(f64::min);
            cave.assert_costs(answer.as_ref(), best, seed);
            if let Ok(reach) = cave.map.reach(&cave.mover, start, 12.2) {
                assert!(
                    reach
                        .iter()
                        .map(|tile| tile.0)
                        .eq(distances.iter().filter(|end| *end.1 < 12.2).map(|end| *end.0)),
                    "seed {seed}"
                );
                _ = field.update(&cave.map, &mut Budget::unlimited());
                cave.assert_costs(
                    field.path(&cave.map, start, false, &mut Budget::unlimited()).as_ref(),
                    best,
                    seed,
                );
                assert_eq!(
                    cave.map.would_cut(&cave.mover, &[], &[start], &goal),
                    best.is_none(),
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn walks_and_climbs_pay_for_turns_and_a_leap_lands_facing_any_way() {
    const TURN: f64 = 0.4;
    for seed in seeds(60) {
        let mut cave = Cave::new(seed, [30, 20]);
        cave.mover.set_turn_cost(TURN as f32);
        cave.churn();
        let start = if seed % 5 == 0 { cave.pos() } else { cave.place() };
        let (mut best, mut seen) = (BTreeMap::new(), BTreeSet::new());
        let mut open = BinaryHeap::from([Reverse((0, start, None::<usize>))]);
        while let Some(Reverse((bits, pos, heading))) = open.pop() {
            if seen.insert((pos, heading)) {
                best.entry(pos).or_insert(f64::from_bits(bits));
                for (to, cost, leg) in cave.moves(pos) {
                    let way = leg.heading().map(|way| way as usize);
                    let turn = heading.zip(way).map_or(0, |(a, b)| a.abs_diff(b).min(8 - a.abs_diff(b)));
                    open.push(Reverse((
                        (f64::from_bits(bits) + cost + TURN * turn as f64).to_bits(),
                        to,
                        way,
                    )));
                }
            }
        }
        for (&goal, &cost) in best.iter().filter(|end| cave.stands(*end.0)).step_by(5) {
            let path = cave.map.find_path(&Query::new(start, goal).by(cave.mover.clone())).unwrap();
            let mut field = Field::new(goal.into(), cave.mover.clone());
            field.update(&cave.map, &mut Budget::unlimited()).unwrap();
            assert_eq!(field.cost(start).is_some(), cave.stands(start), "seed {seed}");
            let prices = [path.cost(), cave.map.price(&cave.mover, &path).unwrap()];
            let mut prices = prices.into_iter().chain(field.cost(start));
            assert!(prices.all(|price| is_close(price.into(), cost)), "seed {seed}: {path:?} for {cost}");
        }
    }
}

#[test]
fn a_jump_clears_just_its_height_and_its_gap() {
    let crosses = |drawing: &str, jump, [x, y]: [i32; 2]| {
        drawn(drawing).find_path(&Query::new(Pos::new(0, 1), Pos::new(x, y)).by(platformer(jump))).is_ok()
    };
    let (gap, ledge, tunnel) = (".....\n.....\n#...#", "..\n.#\n.#\n##", "#####\n.....\n#...#");
    assert!(crosses(gap, Jump::new(1, 3), [4, 1]) && !crosses(gap, Jump::new(1, 2), [4, 1]));
    assert!(crosses(ledge, Jump::new(2, 0), [1, 3]) && !crosses(ledge, Jump::new(1, 9), [1, 3]));
    assert!(
        crosses(tunnel, Jump::new(1, 3), [4, 1]) && !crosses(tunnel, Jump::new(1, 3).body_height(2), [4, 1])
    );
    assert!(!crosses(gap, Jump::new(1, 3), [2, 0]), "there is no floor off the map");
    assert!(crosses(".\n-\n.\n#", Jump::new(2, 0), [0, 3]) && crosses(".\nH\nH\n#", Jump::new(0, 0), [0, 3]));
}

#[test]
fn what_gravity_does_not_suit_is_refused_by_name() {
    let solve = |shape: Shape, edit: fn(&mut Query)| {
        let mut query = Query::new(Pos::new(0, 1), Pos::new(2, 1)).by(platformer(Jump::new(1, 1)));
        edit(&mut query);
        Map::from_fn(shape, |pos| if pos.y == 0 { Tile::BLOCKED } else { Tile::OPEN })
            .unwrap()
            .find_cost(&query)
    };
    let (flat, refused) =
        (Shape::new(4, 4), |other| Err(PathError::Incompatible(Feature::Platformer, other)));
    assert_eq!(solve(flat, |_| {}), Ok(2.0));
    assert_eq!(solve(flat.lattice(Lattice::Hex), |_| {}), refused(Feature::Hexes));
    assert_eq!(solve(flat.wrap(Wrap::X), |_| {}), refused(Feature::Wrap));
    assert_eq!(solve(flat, |query| query.any_angle = true), Ok(2.0));
    assert_eq!(solve(flat, |query| query.mover.set_climb(1, 1)), refused(Feature::ClimbLimits));
    assert_eq!(
        solve(flat, |query| query.mover.set_jump(Jump::new(u32::MAX, 1))),
        Err(PathError::InvalidJump)
    );
}

#[test]
fn every_kind_of_goal_on_a_level_that_gravity_does_not_suit_is_refused_by_name() {
    let ground = |pos: Pos| if pos.y == 0 { Tile::BLOCKED } else { Tile::OPEN };
    let (mut map, end) = (Map::from_fn(Shape::new(4, 4), ground).unwrap(), Pos::new(2, 1).on(Level(1)));
    let round = Shape::new(4, 4).at(Pos::new(0, 0).on(Level(1))).wrap(Wrap::X);
    map.set_level(round).unwrap();
    round.tiles().for_each(|pos| map.set_tile(pos, ground(pos)).unwrap());
    let near = Goal::Within { centre: end, range: 1.0 };
    for goal in
        [end.into(), Goal::AnyOf([end].into()), near.clone(), Goal::CheapestOf([end.into(), near].into())]
    {
        let query = Query::new(Pos::new(0, 1), goal).by(platformer(Jump::new(1, 1)));
        assert_eq!(
            map.find_cost(&query),
            Err(PathError::Incompatible(Feature::Platformer, Feature::Wrap)),
            "{query:?}"
        );
    }
}
