//! Crowds of movers with options: tiles that they only pass, zones of control, turn costs and jumps.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use tilenav::crowd::{AgentId, Crowd, Event, Order, Place, Settings};
use tilenav::text::{drawing, standard_legend};
use tilenav::{
    CostLayer, Diagonals, Direction, Feature, Jump, LayerRule, Leg, Map, Mover, Path, Pos, Query, Shape, Tile,
};

use crate::seeds;

const LAYER: CostLayer = CostLayer(0);
const FRAME: Duration = Duration::from_millis(50);
const FRAMES_A_TILE: f32 = 5.0;

struct Unit {
    id: AgentId,
    /// Its start, and every tile that it has entered.
    trail: Vec<Pos>,
    /// All other events.
    heard: Vec<Event>,
    has_order: bool,
    /// The frames until it lands.
    airtime: Option<u32>,
}

struct Game {
    map: Map,
    mover: Mover,
    crowd: Crowd,
    units: Vec<Unit>,
}

impl Game {
    fn new(mut map: Map, mover: Mover) -> Self {
        map.index_only([&mover, &Mover::DEFAULT]);
        map.settle();
        Self { map, mover, crowd: Crowd::default(), units: Vec::new() }
    }

    fn drawn(rows: &str, mover: Mover) -> Self {
        Self::new(drawing(&rows.replace(' ', "\n"), standard_legend).unwrap(), mover)
    }

    /// 12×9 tiles with a few walls, and its open tiles in any order.
    fn field(mut mover: Mover, rng: &mut Rng) -> (Self, Vec<Pos>) {
        mover.diagonals = [Diagonals::Never, Diagonals::Strict][rng.usize(..2)];
        let tile = |_| if rng.u8(0..8) == 0 { Tile::BLOCKED } else { Tile::OPEN };
        let game = Self::new(Map::from_fn(Shape::new(12, 9), tile).unwrap(), mover);
        let tiles = game.open_tiles(rng);
        (game, tiles)
    }

    fn open_tiles(&self, rng: &mut Rng) -> Vec<Pos> {
        let tiles = self.map.levels().flat_map(|level| level.tiles());
        let mut open: Vec<Pos> = tiles.filter(|&pos| self.map.cost(&self.mover, pos).is_some()).collect();
        rng.shuffle(&mut open);
        open
    }

    fn mark(&mut self, tiles: &[Pos]) {
        self.map.set_layer_costs(LAYER, tiles.iter().map(|&pos| (pos, 1.0))).unwrap();
    }

    fn is_marked(&self, pos: Pos) -> bool {
        self.map.layer_cost(LAYER, pos) != 0.0
    }

    fn add(&mut self, pos: Pos) -> usize {
        let id = self.crowd.add(
            &self.map,
            self.mover.clone(),
            Place { pos, offset: [0.0; 2] },
            Settings::new(4.0),
        );
        self.units.push(Unit { id, trail: vec![pos], heard: Vec::new(), has_order: false, airtime: None });
        id.index()
    }

    fn at(&self, unit: usize) -> Pos {
        self.crowd.destination(self.units[unit].id).unwrap()
    }

    fn query(&self, unit: usize, goal: Pos) -> Query {
        Query::new(self.at(unit), goal).by(self.mover.clone())
    }

    fn send(&mut self, unit: usize, goal: Pos) -> Option<Path> {
        let path = self.map.find_path(&self.query(unit, goal)).ok()?;
        self.send_on(unit, &path, None);
        Some(path)
    }

    fn send_on(&mut self, unit: usize, path: &Path, allowance: Option<f32>) {
        let mut order = Order::default();
        order.allowance = allowance;
        self.crowd.send_on(&self.map, self.units[unit].id, path, order);
        self.units[unit].has_order = true;
    }

    fn halt(&mut self, unit: usize) {
        self.crowd.halt(self.units[unit].id);
        self.units[unit].has_order = false;
    }

    /// Plays each leap in the time that its straight line would take to walk.
    fn run(&mut self, frames: u32) {
        for _ in 0..frames {
            self.crowd.advance(&self.map, FRAME);
            for (id, event) in self.crowd.events().collect::<Vec<_>>() {
                let unit = &mut self.units[id.index()];
                match event {
                    Event::Entered(pos) => unit.trail.push(pos),
                    Event::AtLeap { from, to } => {
                        assert!(self.map.flight(&self.mover, from, to).is_some(), "{from} to {to}");
                        assert_eq!([from, to].map(|end| self.crowd.holder(end)), [Some(id); 2]);
                        let length = ((to.x - from.x) as f32).hypot((to.y - from.y) as f32);
                        unit.airtime = Some((length * FRAMES_A_TILE) as u32);
                    }
                    Event::Arrived(_) | Event::Lost => unit.has_order = false,
                    _ => {}
                }
                if !matches!(event, Event::Entered(_)) {
                    unit.heard.push(event);
                }
            }
            for unit in &mut self.units {
                if unit.airtime == Some(0) {
                    self.crowd.finish_link(unit.id);
                }
                unit.airtime = unit.airtime.and_then(|frames| frames.checked_sub(1));
            }
            let tiles: BTreeSet<Pos> =
                self.units.iter().map(|unit| self.crowd.place(unit.id).unwrap().pos).collect();
            assert_eq!(tiles.len(), self.units.len(), "a tile is shared");
        }
    }

    fn is_at_rest(&self, unit: &Unit) -> bool {
        !unit.has_order && unit.airtime.is_none() && self.crowd.distance_left(unit.id) == 0.0
    }

    fn is_stuck(unit: &Unit) -> bool {
        unit.heard.iter().rfind(|event| matches!(event, Event::Stuck | Event::Unstuck)) == Some(&Event::Stuck)
    }

    /// Tells whether all have come to rest within a minute.
    fn settle(&mut self) -> bool {
        (0..120).any(|_| {
            self.run(10);
            self.units.iter().all(|unit| self.is_at_rest(unit))
        })
    }
}

fn heeding(rule: LayerRule) -> Mover {
    let mut mover = Mover::DEFAULT;
    mover.add_layer(LAYER, rule);
    mover
}

fn tank() -> Mover {
    let mut mover = Mover::DEFAULT;
    mover.set_turn_cost(0.75);
    mover
}

fn jumper(up: u32, across: u32) -> Mover {
    let mut mover = Mover::DEFAULT;
    mover.set_jump(Jump::new(up, across));
    mover
}

fn on_row<const N: usize>(y: i32, columns: [i32; N]) -> [Pos; N] {
    columns.map(|x| Pos::new(x, y))
}

#[test]
fn no_option_is_refused() {
    for mover in [heeding(LayerRule::PassOnly), heeding(LayerRule::EndsMove), tank(), jumper(1, 1)] {
        assert_eq!(mover.check_with(Feature::AvoidOthers), Ok(()));
    }
}

#[test]
fn nobody_rests_on_a_tile_that_it_may_only_pass() {
    for seed in seeds(40) {
        let mut rng = Rng::with_seed(seed);
        let (mut game, tiles) = Game::field(heeding(LayerRule::PassOnly), &mut rng);
        game.mark(&tiles[12..40]);
        for &pos in &tiles[..16] {
            game.add(pos);
        }
        for round in 0..3 {
            let starts: Vec<Pos> = (0..16).map(|unit| game.at(unit)).collect();
            for unit in 0..13 {
                game.send(unit, tiles[if round == 1 { 40 } else { rng.usize(40..tiles.len()) }]);
            }
            game.run(rng.u32(1..30));
            (0..4).for_each(|_| game.halt(rng.usize(..16)));
            // In a pocket of the map there may be no way past.
            if !game.settle() {
                assert!(game.units.iter().any(Game::is_stuck), "seed {seed}");
                break;
            }
            game.run(40);
            for (unit, start) in starts.into_iter().enumerate() {
                let is_allowed = |pos| !game.is_marked(pos) || pos == start;
                assert!(is_allowed(game.at(unit)), "seed {seed}");
                for event in std::mem::take(&mut game.units[unit].heard) {
                    let is_wrong =
                        matches!(event, Event::Arrived(pos) if game.is_marked(pos) && pos != start);
                    assert!(!is_wrong, "seed {seed}");
                }
            }
        }
    }
}

#[test]
fn one_that_is_halted_on_an_ally_goes_on_and_one_that_has_arrived_may_stay() {
    let mut game = Game::drawn("..........", heeding(LayerRule::PassOnly));
    let [start, ally, goal] = on_row(0, [0, 2, 9]);
    game.mark(&[ally]);
    let unit = game.add(start);
    game.send(unit, goal);
    game.run(7);
    assert_eq!(game.at(unit), ally);
    game.halt(unit);
    game.run(20);
    let rest = game.at(unit);
    assert!(on_row(0, [1, 3]).contains(&rest));
    game.mark(&[rest]);
    game.halt(unit);
    game.run(20);
    assert_eq!(game.at(unit), rest);
}

#[test]
fn a_zone_is_entered_only_at_the_end_of_a_path_and_left_only_at_the_start_of_one() {
    for seed in seeds(60) {
        let mut rng = Rng::with_seed(seed);
        let (mut game, tiles) = Game::field(heeding(LayerRule::EndsMove), &mut rng);
        game.mark(&tiles[16..32]);
        for &pos in &tiles[..20] {
            game.add(pos);
        }
        for round in 0..3 {
            let mut ends = [None; 20];
            for (unit, end) in ends.iter_mut().enumerate() {
                game.units[unit].trail = vec![game.at(unit)];
                if rng.u8(0..4) > 0 {
                    let goal = tiles[if round == 1 { 20 } else { rng.usize(16..50) }];
                    *end = game.send(unit, goal).map(|path| path.end());
                }
                if end.is_none() {
                    game.halt(unit);
                }
            }
            game.settle();
            for (unit, end) in game.units.iter().zip(ends) {
                let trail = &unit.trail;
                let may_enter = |index: usize| index + 1 == trail.len() && Some(trail[index]) == end;
                assert!(
                    (1..trail.len()).all(|index| !game.is_marked(trail[index]) || may_enter(index)),
                    "seed {seed}"
                );
                assert!(!game.is_marked(trail[0]) || end.is_some() || trail.len() == 1, "seed {seed}");
                assert!(!unit.heard.contains(&Event::Lost), "seed {seed}");
            }
            (0..20).for_each(|unit| game.halt(unit));
            game.run(40);
        }
    }
}

#[test]
fn a_zone_that_comes_later_holds_one_that_is_idle_and_cuts_a_route() {
    let mut game = Game::drawn("###.### .......", heeding(LayerRule::EndsMove));
    let [start, middle, goal] = on_row(0, [0, 3, 6]);
    let [walker, idle] = [start, middle].map(|pos| game.add(pos));
    game.send(walker, goal);
    game.run(2);
    game.mark(&[middle]);
    game.run(60);
    assert_eq!(game.units[idle].trail, [middle]);
    assert_eq!(game.units[walker].heard, [Event::Lost]);
    game.send(idle, goal);
    game.send(walker, middle);
    assert!(game.settle());
    assert_eq!([game.at(walker), game.at(idle)], [middle, goal]);
}

#[test]
fn a_group_that_is_sent_into_a_zone_gathers_round_it() {
    let mut game =
        Game::drawn("......... ......... ......... ......... .........", heeding(LayerRule::EndsMove));
    let zone = Pos::new(6, 2);
    game.mark(&[zone]);
    for y in 0..5 {
        let unit = game.add(Pos::new(0, y));
        game.send(unit, zone);
    }
    assert!(game.settle());
    assert!(game.crowd.holder(zone).is_some());
    assert!(
        game.units
            .iter()
            .all(|unit| matches!(unit.heard[..], [Event::Arrived(pos)] if (pos.x - zone.x).abs() <= 2))
    );
}

fn path_with_facings(game: &Game, unit: usize, goal: Pos) -> Option<Path> {
    let mut query = game.query(unit, goal);
    query.start_facing = Some(Direction::North);
    query.end_facing = Some(Direction::West);
    game.map.find_path(&query).ok()
}

#[test]
fn one_that_pays_for_turns_walks_its_path_and_pays_what_that_costs() {
    for seed in seeds(40) {
        let (mut game, tiles) = Game::field(tank(), &mut Rng::with_seed(seed));
        let unit = game.add(tiles[0]);
        let Some(path) = path_with_facings(&game, unit, tiles[1]) else { continue };
        game.send_on(unit, &path, (seed % 2 == 0).then_some(100.0));
        assert!(game.settle());
        assert!(path.tiles().eq(game.units[unit].trail.iter().copied()), "seed {seed}");
        let paid = game.crowd.paid(game.units[unit].id);
        assert!(paid.is_none_or(|paid| (paid - path.cost()).abs() < 0.01), "seed {seed}");
    }
}

#[test]
fn a_detour_is_taken_only_if_its_turns_can_be_paid_for() {
    // The way round takes two steps more, and three right angles.
    for (spare, arrives) in [(6.0, false), (6.5, true)] {
        let mut mover = tank();
        mover.diagonals = Diagonals::Never;
        let mut game = Game::drawn("....... .......", mover);
        let [start, middle, goal] = on_row(0, [0, 3, 6]);
        let [unit, guard] = [start, middle].map(|pos| game.add(pos));
        game.crowd.set_settings(game.units[guard].id, Settings::new(0.0));
        let mut query = game.query(unit, goal);
        query.start_facing = Some(Direction::East);
        game.send_on(unit, &game.map.find_path(&query).unwrap(), Some(6.0 + spare));
        game.run(200);
        assert_eq!(game.at(unit) == goal, arrives);
    }
}

const OPEN_FLOOR: &str = "............ ............ ............ ############";

#[test]
fn platformers_jump_over_each_other() {
    for is_idle in [false, true] {
        let mut game = Game::drawn(OPEN_FLOOR, jumper(2, 2));
        let [west, middle, east] = on_row(1, [0, 5, 11]);
        let [first, second] = [west, if is_idle { middle } else { east }].map(|pos| game.add(pos));
        game.send(first, east);
        if !is_idle {
            game.send(second, west);
        }
        game.run(120);
        assert_eq!([game.at(first), game.at(second)], [east, if is_idle { middle } else { west }]);
        assert!(game.units.iter().all(|unit| game.is_at_rest(unit)));
    }
}

#[test]
fn platformers_that_cannot_pass_are_stuck() {
    for (level, mover) in
        [("############ ............ ############", jumper(2, 2)), (OPEN_FLOOR, jumper(0, 3))]
    {
        let mut game = Game::drawn(level, mover);
        let ends = on_row(1, [0, 11]);
        for (start, goal) in ends.into_iter().zip(ends.into_iter().rev()) {
            let unit = game.add(start);
            game.send(unit, goal);
        }
        game.run(600);
        assert!(game.at(0).x < game.at(1).x && game.units.iter().all(Game::is_stuck));
    }
}

#[test]
fn a_path_that_starts_in_the_air_falls_once_the_floor_is_free() {
    let mut game = Game::drawn(OPEN_FLOOR, jumper(2, 2));
    let (air, [floor, goal]) = (Pos::new(3, 3), on_row(1, [3, 8]));
    let [unit, idle] = [air, floor].map(|pos| game.add(pos));
    assert_eq!(game.send(unit, goal).unwrap().corners()[1].leg, Leg::Fall);
    assert!(game.settle());
    assert_eq!(game.units[unit].heard[0], Event::AtLeap { from: air, to: floor });
    assert_eq!([game.at(unit), game.at(idle)], [goal, floor]);
}

#[test]
fn one_that_is_pushed_into_a_leap_leaves_its_take_off_to_the_pusher() {
    for speed in [1.0, 3.0, 4.0] {
        let mut game = Game::drawn("............... ............... ##.#.##########", jumper(1, 1));
        let [start, pillar, goal] = on_row(1, [0, 3, 14]);
        let [walker, idle] = [start, pillar].map(|pos| game.add(pos));
        game.crowd.set_settings(game.units[walker].id, Settings::new(speed));
        game.send(walker, goal);
        assert!(game.settle());
        assert_eq!([game.at(walker), game.at(idle)], [goal, pillar]);
        assert!(!game.units[walker].heard.contains(&Event::Stuck));
    }
}

#[test]
fn a_leap_that_is_aborted_frees_its_far_end() {
    let mut game = Game::drawn("..... ..... ##.##", jumper(1, 2));
    let [from, to] = on_row(1, [1, 3]);
    let unit = game.add(from);
    game.send(unit, to);
    game.run(2);
    assert_eq!(game.units[unit].heard, [Event::AtLeap { from, to }]);
    assert_eq!(game.crowd.distance_left(game.units[unit].id), 2.0);
    game.crowd.abort_link(game.units[unit].id);
    assert_eq!((game.at(unit), game.crowd.holder(to)), (from, None));
}

#[test]
fn platformers_arrive_or_are_stuck_and_idle_ones_can_always_get_back() {
    let (mut orders, mut arrivals) = (0, 0);
    for seed in seeds(40) {
        let mut rng = Rng::with_seed(seed);
        let mut ledges = BTreeSet::new();
        for _ in 0..9 {
            let (x, y) = (rng.i32(0..16), rng.i32(1..9));
            ledges.extend((x..x + rng.i32(1..6)).map(|x| Pos::new(x, y)));
        }
        let tile = |pos: Pos| if pos.y == 0 || ledges.contains(&pos) { Tile::BLOCKED } else { Tile::OPEN };
        let map = Map::from_fn(Shape::new(16, 11), tile).unwrap();
        let mut game = Game::new(map, jumper(rng.u32(1..3), rng.u32(1..4)));
        if seed % 16 == 12 {
            game.map.index_only([&Mover::DEFAULT]);
        }
        let tiles = game.open_tiles(&mut rng);
        for &pos in &tiles[..10] {
            game.add(pos);
        }
        let sent: Vec<bool> = (0..10)
            .map(|unit| unit < 7 && game.send(unit, tiles[rng.usize(..tiles.len())]).is_some())
            .collect();
        game.settle();
        for (index, unit) in game.units.iter().enumerate() {
            assert!(!unit.has_order || unit.heard.contains(&Event::Stuck), "seed {seed}");
            assert!(!unit.heard.contains(&Event::Lost), "seed {seed}");
            let can_get_back = game.map.find_path(&game.query(index, unit.trail[0])).is_ok();
            assert!(sent[index] || can_get_back, "seed {seed}");
            orders += u32::from(sent[index]);
            arrivals += u32::from(sent[index] && !unit.has_order);
        }
    }
    assert!(arrivals * 100 >= orders * 97, "{arrivals} of {orders}");
}
