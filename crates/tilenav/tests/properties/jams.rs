//! Crowds in which single steps are not enough.

use std::time::Duration;

use fastrand::Rng;
use tilenav::crowd::{AgentId, Crowd, Event, Place, Settings};
use tilenav::{Diagonals, Map, Mover, Pos, Query, Shape, Tile};

use crate::seeds;

const SPEED: f32 = 4.0;
const FRAME: Duration = Duration::from_millis(50);
const SIDES: [[i32; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

/// A unit's lowest tile, and its side.
type Body = (Pos, u32);

struct Game {
    map: Map,
    crowd: Crowd,
    diagonals: Diagonals,
    units: Vec<(AgentId, u32)>,
    on_their_way: Vec<AgentId>,
    stuck_reports: usize,
}

impl Game {
    fn new(shape: Shape, diagonals: Diagonals, is_open: impl Fn(Pos) -> bool) -> Self {
        let mut map =
            Map::from_fn(shape, |pos| if is_open(pos) { Tile::OPEN } else { Tile::BLOCKED }).unwrap();
        map.index_only([1, 2, 3].map(|size| mover(diagonals, size)).iter().chain([&Mover::DEFAULT]));
        map.settle();
        Self {
            map,
            crowd: Crowd::default(),
            diagonals,
            units: Vec::new(),
            on_their_way: Vec::new(),
            stuck_reports: 0,
        }
    }

    fn add(&mut self, (pos, size): Body, settings: Settings) -> AgentId {
        let id =
            self.crowd.add(&self.map, mover(self.diagonals, size), Place { pos, offset: [0.0; 2] }, settings);
        self.units.push((id, size));
        id
    }

    fn send(&mut self, body: Body, goal: Pos, speed: f32) -> AgentId {
        let id = self.add(body, Settings::new(speed));
        let path = self.map.find_path(&Query::new(body.0, goal).by(mover(self.diagonals, body.1))).unwrap();
        self.crowd.send(&self.map, id, &path);
        self.on_their_way.push(id);
        id
    }

    fn frame(&mut self) {
        self.crowd.advance(&self.map, FRAME);
        for (id, event) in self.crowd.events() {
            self.on_their_way.retain(|&other| other != id || !matches!(event, Event::Arrived(_)));
            self.stuck_reports += usize::from(event == Event::Stuck);
        }
        let bodies = self.bodies();
        assert!((0..bodies.len()).all(|index| self.has_room(&bodies[..index], bodies[index])), "{bodies:?}");
    }

    /// The seconds until it is so, or infinity if that is more than the limit.
    fn time_until(&mut self, limit: f32, mut is_done: impl FnMut(&Self) -> bool) -> f32 {
        let mut times = (1..).map(|frame| (FRAME * frame).as_secs_f32()).take_while(|&time| time <= limit);
        let found = times.find(|_| {
            self.frame();
            is_done(self)
        });
        found.unwrap_or(f32::INFINITY)
    }

    fn is_at_rest(&self) -> bool {
        self.on_their_way.is_empty() && self.units.iter().all(|unit| self.crowd.distance_left(unit.0) == 0.0)
    }

    fn bodies(&self) -> Vec<Body> {
        self.units.iter().map(|&(id, size)| (self.crowd.place(id).unwrap().pos, size)).collect()
    }

    fn has_room(&self, others: &[Body], (pos, size): Body) -> bool {
        let overlaps = |&(other, side): &Body| {
            [pos.x - other.x, pos.y - other.y].iter().all(|gap| (1 - size as i32..side as i32).contains(gap))
        };
        self.map.cost(&mover(self.diagonals, size), pos).is_some() && !others.iter().any(overlaps)
    }

    /// So many units with a side of one, two and three tiles, in a square.
    fn scatter(&self, counts: [usize; 3], corner: Pos, side: i32, rng: &mut Rng) -> Vec<Body> {
        let mut bodies = Vec::new();
        for size in [3, 2, 1] {
            let count = bodies.len() + counts[size as usize - 1];
            while bodies.len() < count {
                let [x, y] = [corner.x, corner.y].map(|low| low + rng.i32(0..=side - size as i32));
                let body = (Pos::new(x, y), size);
                bodies.extend(self.has_room(&bodies, body).then_some(body));
            }
        }
        bodies
    }
}

fn mover(diagonals: Diagonals, size: u32) -> Mover {
    let mut mover = Mover::DEFAULT;
    mover.diagonals = diagonals;
    mover.size = size;
    mover
}

/// A maze with no loops, and an order for each unit to where random moves have taken it. So there is a solution.
fn maze(side: i32, width: i32, counts: [usize; 3], rng: &mut Rng) -> (Game, Vec<Body>) {
    let (mut open, mut trail) = (Vec::new(), vec![[0; 2]]);
    while let Some(&[x, y]) = trail.last() {
        let rooms = SIDES.map(|[dx, dy]| [x + dx * (width + 1), y + dy * (width + 1)]);
        let is_new =
            |room: &[i32; 2]| room.iter().all(|axis| (0..side).contains(axis)) && !open.contains(room);
        let Some(next) = rng.choice(rooms.into_iter().filter(is_new).collect::<Vec<_>>()) else {
            trail.pop();
            continue;
        };
        let span = |a: i32, b: i32| a.min(b)..a.max(b) + width;
        open.extend(span(x, next[0]).flat_map(|x| span(y, next[1]).map(move |y| [x, y])));
        trail.push(next);
    }
    let shape = Shape::new(side as u32, side as u32);
    let mut game = Game::new(shape, Diagonals::Never, |pos| open.contains(&[pos.x, pos.y]));
    let starts = game.scatter(counts, Pos::new(0, 0), side, rng);
    let mut goals = starts.clone();
    for _ in 0..100_000 {
        let (index, [dx, dy]) = (rng.usize(..goals.len()), SIDES[rng.usize(..4)]);
        let (pos, breadth) = goals.remove(index);
        let next = (Pos::new(pos.x + dx, pos.y + dy), breadth);
        goals.insert(index, if game.has_room(&goals, next) { next } else { (pos, breadth) });
    }
    for (&start, goal) in starts.iter().zip(&goals) {
        game.send(start, goal.0, SPEED);
    }
    (game, goals)
}

#[test]
fn all_reach_their_goals_in_a_maze_that_has_a_solution() {
    for seed in seeds(24) {
        let (side, width, counts) = if seed % 3 == 0 { (8, 2, [4, 2, 0]) } else { (9, 1, [10, 0, 0]) };
        let (mut game, goals) = maze(side, width, counts, &mut Rng::with_seed(seed));
        assert!(game.time_until(300.0, Game::is_at_rest).is_finite(), "seed {seed}");
        assert_eq!(game.bodies(), goals, "seed {seed}");
    }
}

#[test]
fn joint_plans_outlive_agents_that_leave_pause_or_halt() {
    for seed in seeds(12) {
        let mut rng = Rng::with_seed(seed);
        let (mut game, _) = maze(9, 1, [12, 0, 0], &mut rng);
        for round in 0..6 {
            game.time_until(5.0 + 3.0 * rng.f32(), |_| false);
            let (index, mut settings) = (rng.usize(..game.units.len()), Settings::new(0.0));
            let id = game.units[index].0;
            if round % 3 == 0 {
                game.crowd.set_settings(id, settings);
                game.time_until(2.0, |_| false);
                settings.speed = 2.5;
                game.crowd.set_settings(id, settings);
                continue;
            }
            game.crowd.halt(id);
            game.time_until(1.0, |_| false);
            game.crowd.remove(game.units.remove(index).0);
            game.on_their_way.retain(|&other| other != id);
        }
        assert!(game.time_until(300.0, Game::is_at_rest).is_finite(), "seed {seed}");
    }
}

fn guarded_door() -> Game {
    let is_open = |pos: Pos| pos.x != 256 || [10, 400].contains(&pos.y);
    let (mut game, mut guard) =
        (Game::new(Shape::new(512, 512), Diagonals::Strict, is_open), Settings::new(SPEED));
    guard.holds_ground = true;
    game.add((Pos::new(256, 10), 1), guard);
    for y in 8..13 {
        game.send((Pos::new(250, y), 1), Pos::new(262, 10), SPEED);
    }
    game
}

#[test]
fn a_group_takes_a_far_way_round_a_guard() {
    let mut game = guarded_door();
    assert!(game.time_until(1.1 * 790.0 / SPEED, Game::is_at_rest).is_finite());
    assert_eq!(game.bodies()[0].0, Pos::new(256, 10));
}

#[test]
fn a_fast_agent_overtakes_a_slow_one() {
    for seed in seeds(24) {
        let mut rng = Rng::with_seed(seed);
        let diagonals = if rng.bool() { Diagonals::Strict } else { Diagonals::Never };
        let mut game = Game::new(Shape::new(70, 11), diagonals, |_| true);
        game.send(
            (Pos::new(rng.i32(3..8), 4), rng.u32(1..=2)),
            Pos::new(66, 4),
            SPEED / (1.5 + 7.0 * rng.f32()),
        );
        let fast = game.send((Pos::new(0, 4), rng.u32(1..=2)), Pos::new(60, 4), SPEED);
        let time = game.time_until(200.0, |game| !game.on_their_way.contains(&fast));
        assert!(time < 1.2 * 60.0 / SPEED, "seed {seed}: {time}");
    }
}

#[test]
fn an_army_of_mixed_sizes_comes_to_rest_round_one_tile() {
    for seed in seeds(4) {
        let mut game = Game::new(Shape::new(50, 32), Diagonals::Strict, |_| true);
        for body in game.scatter([48, 10, 3], Pos::new(0, 8), 16, &mut Rng::with_seed(seed)) {
            game.send(body, Pos::new(34, 16), SPEED);
        }
        assert!(game.time_until(30.0, Game::is_at_rest).is_finite(), "seed {seed}");
        let rest = game.bodies();
        assert!(rest.iter().all(|(pos, _)| (pos.x - 34).abs().max((pos.y - 16).abs()) <= 12), "seed {seed}");
        assert!(game.time_until(5.0, |game| game.bodies() != rest).is_infinite(), "seed {seed}");
    }
}

#[test]
fn armies_of_mixed_sizes_swap_sides_through_a_gap() {
    for seed in seeds(2) {
        let mut game =
            Game::new(Shape::new(50, 26), Diagonals::Strict, |pos| pos.x != 25 || (10..16).contains(&pos.y));
        let mut rng = Rng::with_seed(seed);
        for (camp, goal) in [(2, 42), (34, 8)] {
            for body in game.scatter([30, 8, 3], Pos::new(camp, 6), 14, &mut rng) {
                game.send(body, Pos::new(goal, 13), SPEED);
            }
        }
        assert!(game.time_until(120.0, Game::is_at_rest).is_finite(), "seed {seed}");
        let bodies = game.bodies();
        let (east, west) = bodies.split_at(41);
        assert!(
            east.iter().all(|body| body.0.x > 25) && west.iter().all(|body| body.0.x < 25),
            "seed {seed}"
        );
    }
}

#[test]
fn a_block_keeps_its_rows() {
    for seed in seeds(3) {
        let mut game = Game::new(Shape::new(70, 20), Diagonals::Strict, |_| true);
        let mut places: Vec<Pos> = (0..60).map(|index| Pos::new(index % 10, 7 + index / 10)).collect();
        Rng::with_seed(seed).shuffle(&mut places);
        for &pos in &places {
            game.send((pos, 1), Pos::new(pos.x + 60, pos.y), SPEED);
        }
        let time = game.time_until(20.0, |game| {
            assert!(
                game.bodies().iter().zip(&places).all(|(body, start)| body.0.y == start.y),
                "seed {seed}"
            );
            game.is_at_rest()
        });
        assert!(time < 60.5 / SPEED && game.stuck_reports == 0, "seed {seed}: {time}");
    }
}

#[test]
fn a_queue_is_stuck_only_once_its_door_is_barred() {
    let mut game = Game::new(Shape::new(40, 15), Diagonals::Strict, |pos| pos.x != 15 || pos.y == 7);
    for body in game.scatter([110, 0, 0], Pos::new(0, 0), 14, &mut Rng::with_seed(1)) {
        game.send(body, Pos::new(32, 7), SPEED);
    }
    game.time_until(20.0, |_| false);
    assert_eq!(game.stuck_reports, 0);
    game.crowd.set_settings(game.crowd.holder(Pos::new(15, 7)).unwrap(), Settings::new(0.0));
    game.time_until(10.0, |_| false);
    let behind = game.bodies().iter().filter(|body| body.0.x < 15).count();
    assert!(behind > 10 && game.stuck_reports >= behind, "{} of {behind}", game.stuck_reports);
}

#[test]
fn few_are_stuck_in_the_moving_queues_of_a_warehouse() {
    let is_open = |pos: Pos| !(25..135).contains(&pos.x) || pos.x % 11 == 2 || pos.y % 3 == 0;
    let (mut game, mut rng) = (Game::new(Shape::new(160, 61), Diagonals::Never, is_open), Rng::with_seed(1));
    let mut tiles: Vec<Pos> = Shape::new(160, 61).tiles().filter(|&pos| is_open(pos)).collect();
    rng.shuffle(&mut tiles);
    for ends in tiles.chunks(2).take(400) {
        game.send((ends[0], 1), ends[1], SPEED);
    }
    game.time_until(200.0, |game| game.on_their_way.is_empty());
    assert!(game.on_their_way.is_empty() && game.stuck_reports < 12, "{}", game.stuck_reports);
}

#[test]
fn remedies_under_way_are_rolled_back() {
    for seed in seeds(4) {
        let mut rng = Rng::with_seed(seed);
        let (mut game, _) = maze(8, 2, [4, 2, 0], &mut rng);
        if seed % 2 == 0 {
            game = guarded_door();
        }
        let play = |game: &mut Game, frames| {
            let frame = |_| {
                game.frame();
                game.units.iter().map(|unit| game.crowd.place(unit.0)).collect::<Vec<_>>()
            };
            (0..frames).map(frame).collect::<Vec<_>>()
        };
        for _ in 0..40 {
            let (snapshot, frames) = (game.crowd.snapshot(), rng.usize(1..20));
            let first = play(&mut game, 2 * frames);
            game.crowd.restore(&snapshot);
            assert_eq!(play(&mut game, frames), first[..frames], "seed {seed}");
        }
    }
}
