//! Discs and formations keep to pass-only and move-ending tiles, and lanes pay for turns.

use fastrand::Rng;
use tilenav::crowd::Place;
use tilenav::formation::{Figure, March, Marcher, Order};
use tilenav::steer::{self, Event, Settings};
use tilenav::{Budget, CostLayer, Goal, Jump, Lattice, LayerRule, Map, Mover, Pos, Query, Shape, Tile};

use crate::field_of_play::FieldOfPlay;
use crate::{is_close, seeds};

const ALLIES: CostLayer = CostLayer(0);
const ZONES: CostLayer = CostLayer(1);
const SIDE: i32 = 14;

fn soldier() -> Mover {
    let mut mover = Mover::DEFAULT;
    mover.add_layer(ALLIES, LayerRule::PassOnly);
    mover.add_layer(ZONES, LayerRule::EndsMove);
    mover
}

fn scatter(map: &mut Map, layer: CostLayer, percent: u8, rng: &mut Rng) {
    let tiles = map.levels().next().unwrap().tiles().filter(|_| rng.u8(..100) < percent);
    map.set_layer_costs(layer, tiles.map(|pos| (pos, 1.0))).unwrap();
}

fn is_on(map: &Map, layer: CostLayer, pos: Pos) -> bool {
    map.layer_cost(layer, pos) != 0.0
}

/// Discs on their way among marked tiles, some of them to the same goal.
struct Skirmish {
    field: FieldOfPlay,
    starts: Vec<Pos>,
    /// Where the path of each ends, while it has one.
    ends: Vec<Option<Pos>>,
}

impl Skirmish {
    fn new(rng: &mut Rng, count: usize, [allies, zones]: [u8; 2]) -> Self {
        let mut field = FieldOfPlay::new(SIDE as u32, SIDE as u32, |_, _| rng.u8(..100) < 4);
        scatter(&mut field.map, ALLIES, allies, rng);
        scatter(&mut field.map, ZONES, zones, rng);
        let mut skirmish = Self { field, starts: Vec::new(), ends: Vec::new() };
        let mut goal = None;
        for _ in 0..20 * count {
            let [start, other] = [(); 2].map(|()| Pos::new(rng.i32(0..SIDE), rng.i32(0..SIDE)));
            let end = if rng.bool() { goal.unwrap_or(other) } else { other };
            let Self { field, starts, ends } = &mut skirmish;
            let Ok(path) = field.map.find_path(&Query::new(start, end).by(soldier())) else { continue };
            if starts.len() < count && !starts.contains(&start) {
                let number =
                    field.add([start.x as f32, start.y as f32], Settings::new(0.25 + 0.2 * rng.f32(), 4.0));
                let mut order = steer::Order::default();
                order.goal = (rng.u8(..4) == 0).then_some(Goal::Within { centre: end, range: 1.5 });
                field.flock.set_mover(&field.map, field.players[number].id, &soldier());
                field.flock.send(&field.map, field.players[number].id, &path, order);
                starts.push(start);
                ends.push(Some(end));
                goal = goal.or(Some(end));
            }
        }
        skirmish
    }

    fn tile_of(&self, number: usize) -> Pos {
        self.field.flock.place(self.field.players[number].id).unwrap().pos
    }

    fn halt(&mut self, number: usize) {
        self.field.flock.halt(self.field.players[number].id);
        if self.ends[number] != Some(self.tile_of(number)) {
            self.ends[number] = None;
        }
    }

    fn play(&mut self, frames: u32, seed: u64) {
        for _ in 0..frames {
            let before: Vec<Pos> = (0..self.starts.len()).map(|number| self.tile_of(number)).collect();
            self.field.step();
            let map = &self.field.map;
            for (number, from) in before.into_iter().enumerate() {
                let (to, end) = (self.tile_of(number), self.ends[number]);
                if to != from {
                    assert!(!is_on(map, ZONES, to) || end == Some(to), "seed {seed}: {number} enters {to}");
                    assert!(
                        !is_on(map, ZONES, from) || end != Some(from),
                        "seed {seed}: {number} leaves {from}"
                    );
                }
            }
            for event in self.field.events.drain(..) {
                if let Event::Arrived(pos) = event {
                    assert!(
                        !is_on(map, ALLIES, pos) || self.starts.contains(&pos),
                        "seed {seed}: arrived on {pos}"
                    );
                }
            }
        }
    }
}

#[test]
fn a_lone_disc_gets_through_every_gap_between_zones_that_its_path_does() {
    for seed in seeds(200) {
        let mut skirmish = Skirmish::new(&mut Rng::with_seed(seed), 1, [10, 40]);
        skirmish.field.frame = [1.0 / 20.0, 1.0 / 60.0][seed as usize % 2];
        skirmish.play(900, seed);
        for (number, &end) in skirmish.ends.iter().enumerate() {
            assert!(skirmish.field.players[number].arrived_at.is_some(), "seed {seed}");
            assert_eq!(Some(skirmish.tile_of(number)), end, "seed {seed}");
        }
    }
}

#[test]
fn discs_in_a_press_keep_out_of_zones_and_rest_on_no_ally() {
    let [mut arrivals, mut orders] = [0; 2];
    for seed in seeds(90) {
        let mut rng = Rng::with_seed(seed);
        let mut skirmish = Skirmish::new(&mut rng, 12, [[35, 0], [0, 15], [25, 10]][seed as usize % 3]);
        skirmish.field.frame = 1.0 / 30.0;
        for number in 0..3 {
            skirmish.play(rng.u32(5..20), seed);
            skirmish.halt(number);
        }
        skirmish.play(1200, seed);
        let Skirmish { field, starts, .. } = &skirmish;
        for (number, player) in field.players.iter().enumerate() {
            let (pos, is_idle) = (skirmish.tile_of(number), number < 3 || player.arrived_at.is_some());
            let is_astray = is_idle && is_on(&field.map, ALLIES, pos) && pos != starts[number];
            assert!(!is_astray, "seed {seed}: {number} rests on {pos}");
            arrivals += usize::from(is_idle);
            orders += 1;
        }
        assert!(field.nearest >= 0.9, "seed {seed}: {}", field.nearest);
    }
    assert!(100 * arrivals >= 97 * orders, "{arrivals} of {orders} arrived");
}

#[test]
fn a_new_order_takes_a_disc_on_from_the_zone_in_which_it_ended() {
    let mut field = FieldOfPlay::new(8, 1, |_, _| false);
    field.map.set_layer_costs(ZONES, [(Pos::new(3, 0), 1.0)]).unwrap();
    let number = field.add([0.0; 2], Settings::new(0.4, 4.0));
    let id = field.players[number].id;
    field.flock.set_mover(&field.map, id, &soldier());
    field.players[number].mover = soldier();
    for x in [3, 7] {
        field.send(number, [x as f32, 0.0]);
        assert!(field.comes_to_rest(5.0));
        // A knock-back stops at the rim of the zone, from within and from without.
        field.flock.move_instead(&field.map, id, [-40.0, 0.0], 0.1);
        assert_eq!(field.flock.place(id).unwrap().pos.x, if x == 3 { 3 } else { 4 });
    }
}

fn marchers(map: &Map, mover: &Mover, start: Pos, stands: &[Pos]) -> Vec<Marcher> {
    let marcher = |&pos: &Pos| {
        let [from, to] = [start, pos].map(|pos| Place { pos, offset: [0.0; 2] });
        let mut marcher = Marcher::new(tilenav::crowd::way_between(&map.level(pos.level).unwrap(), from, to));
        marcher.mover = mover.clone();
        marcher.radius = (start.x % 2 == 0).then_some(0.4);
        marcher
    };
    stands.iter().map(marcher).collect()
}

#[test]
fn slots_and_lanes_keep_to_zones_and_allies_and_pay_for_turns() {
    let [mut lanes, mut members, mut on_slots] = [0; 3];
    for seed in seeds(200) {
        let mut rng = Rng::with_seed(seed);
        let shape = Shape::new(36, 36).lattice([Lattice::Square, Lattice::HexRowOdd][rng.usize(..2)]);
        let mut map =
            Map::from_fn(shape, |_| if rng.u8(..100) < 4 { Tile::BLOCKED } else { Tile::OPEN }).unwrap();
        if seed % 4 > 0 {
            scatter(&mut map, ALLIES, 15, &mut rng);
            scatter(&mut map, ZONES, 10, &mut rng);
        }
        let mut order = Order::new([Figure::Block(3), Figure::Line, Figure::Wedge][rng.usize(..3)], 1.0);
        order.mover = soldier();
        let [start, end] = [(); 2].map(|()| Pos::new(rng.i32(0..36), rng.i32(0..36)));
        order.spread_over = (rng.u8(..3) == 0).then_some(Goal::Within { centre: end, range: 2.0 });
        let Ok(reach) = map.reach(&order.mover, start, 2.5) else { continue };
        let stands: Vec<Pos> = reach.iter().map(|tile| tile.0).take(8).collect();
        let mut turning = order.clone();
        turning.mover.set_turn_cost([0.0, 0.5, 5.0][rng.usize(..3)]);
        let mover = &turning.mover;
        let Ok(path) = map.find_path(&Query::new(start, end).by(mover.clone())) else { continue };
        let [march, unturning] = [&turning, &order]
            .map(|order| March::new(&map, &path, order, &marchers(&map, &order.mover, start, &stands)));
        for (member, &stand) in stands.iter().enumerate() {
            let slot = march.end_of(member).unwrap().pos;
            assert!(!is_on(&map, ALLIES, slot) || path.end() == start, "seed {seed}: a slot on {slot}");
            on_slots += usize::from(unturning.end_of(member).unwrap().pos == slot);
            members += 1;
            let Some(lane) = march.lane(&map, member, mover, stand, &mut Budget::unlimited()) else {
                continue;
            };
            let tiles: Vec<Pos> = lane.path.tiles().collect();
            assert_eq!((tiles[0], lane.path.end()), (stand, slot), "seed {seed}");
            assert!(tiles.iter().skip(1).all(|&pos| pos == slot || !is_on(&map, ZONES, pos)), "seed {seed}");
            let legs = lane.path.corners().iter().filter_map(|corner| corner.leg.heading());
            let circle: Vec<_> = tilenav::Direction::ALL
                .into_iter()
                .filter(|way| !shape.lattice.is_hex() || way.offset()[0] != way.offset()[1])
                .collect();
            let legs: Vec<usize> =
                legs.map(|way| circle.iter().position(|&other| other == way).unwrap()).collect();
            let eighths =
                legs.windows(2).map(|pair| pair[0].abs_diff(pair[1])).map(|by| by.min(circle.len() - by));
            let toll = f64::from(mover.turn_cost()) * eighths.sum::<usize>() as f64;
            let length = lane.path.length_after(lane.path.start());
            assert!(is_close(lane.path.cost().into(), length + toll), "seed {seed}");
            lanes += 1;
        }
    }
    assert_eq!(on_slots, members, "turn costs have moved slots");
    assert!(members > 800 && 100 * lanes > 95 * members, "{lanes} lanes for {members} members");
}

#[test]
fn a_group_that_ends_in_a_zone_takes_no_slot_behind_it() {
    let mut map = Map::from_fn(Shape::new(20, 9), |_| Tile::OPEN).unwrap();
    map.set_layer_costs(ZONES, (0..9).map(|y| (Pos::new(12, y), 1.0))).unwrap();
    let mut order = Order::new(Figure::Block(3), 1.0);
    order.mover = soldier();
    let (start, stands) = (Pos::new(3, 4), Shape::new(3, 3).at(Pos::new(2, 3)).tiles().collect::<Vec<_>>());
    let path = map.find_path(&Query::new(start, Pos::new(12, 4)).by(soldier())).unwrap();
    let march = March::new(&map, &path, &order, &marchers(&map, &order.mover, start, &stands));
    for (member, &stand) in stands.iter().enumerate() {
        assert!(
            march.lane(&map, member, &order.mover, stand, &mut Budget::unlimited()).is_some(),
            "{member}"
        );
    }
}

#[test]
fn platformers_get_floors_of_their_own_and_no_lanes() {
    for seed in seeds(40) {
        let mut rng = Rng::with_seed(seed);
        let heights: Vec<i32> = (0..10).map(|_| rng.i32(1..4)).collect();
        let ground = |x: i32| Pos::new(x, heights[x as usize / 4]);
        let tile = |pos: Pos| if pos.y < ground(pos.x).y { Tile::BLOCKED } else { Tile::OPEN };
        let map = Map::from_fn(Shape::new(40, 10), tile).unwrap();
        let mut order = Order::new([Figure::Block(2), Figure::Line, Figure::Wedge][rng.usize(..3)], 1.0);
        order.mover.set_jump(Jump::new(2, 2));
        let (start, end, stands) =
            (ground(3), ground(rng.i32(15..40)), (1..7).map(ground).collect::<Vec<_>>());
        let path = map.find_path(&Query::new(start, end).by(order.mover.clone())).unwrap();
        let march = March::new(&map, &path, &order, &marchers(&map, &order.mover, start, &stands));
        let mut slots = Vec::new();
        for (member, &stand) in stands.iter().enumerate() {
            let slot = march.end_of(member).unwrap().pos;
            assert!(
                slot == ground(slot.x) && (slot.x - end.x).abs() <= 7 && !slots.contains(&slot),
                "seed {seed}"
            );
            assert!(march.lane(&map, member, &order.mover, stand, &mut Budget::unlimited()).is_none());
            slots.push(slot);
        }
    }
}
