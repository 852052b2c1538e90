//! A platformer in a cave, beside the `pathfinding` crate's A* over the same moves.

use std::path::Path;

use fastrand::Rng;
use tilenav::{Jump, Map, Mover, Pos, Query, Shape, Tile};

use crate::Outcome;
use crate::table::{Table, timed};

const WIDTH: i16 = 1024;
const HEIGHT: i16 = 256;
const QUERIES: usize = 200;
const EDITS: usize = 200;
const RUNS: usize = 5;

type Node = (i16, i16);

struct Cave {
    is_rock: Vec<bool>,
    up: i16,
    across: i16,
}

fn index((x, y): Node) -> usize {
    y as usize * WIDTH as usize + x as usize
}

fn nodes() -> impl Iterator<Item = Node> {
    (0..HEIGHT).flat_map(|y| (0..WIDTH).map(move |x| (x, y)))
}

fn pos((x, y): Node) -> Pos {
    Pos::new(x.into(), y.into())
}

impl Cave {
    /// Noise with this share of rock, smoothed by the usual cellular automaton.
    fn new(rock: f32, up: i16, across: i16) -> Self {
        let mut rng = Rng::with_seed(1);
        let mut cave = Self { is_rock: nodes().map(|_| rng.f32() < rock).collect(), up, across };
        for _ in 0..4 {
            let rocks = |(x, y): Node| {
                (0..9).filter(|near| !cave.is_air((x + near % 3 - 1, y + near / 3 - 1))).count()
            };
            cave.is_rock = nodes().map(|node| rocks(node) >= 5).collect();
        }
        cave
    }

    #[inline]
    fn is_air(&self, (x, y): Node) -> bool {
        (0..WIDTH).contains(&x) && (0..HEIGHT).contains(&y) && !self.is_rock[index((x, y))]
    }

    fn stands(&self, (x, y): Node) -> bool {
        y > 0 && self.is_air((x, y)) && !self.is_air((x, y - 1))
    }

    /// Walks, falls and jumps: up by some rows, across, and down to the first floor.
    fn moves(&self, (x, y): Node, moves: &mut Vec<(Node, u32)>) {
        for rise in (0..=self.up).take_while(|rise| self.is_air((x, y + rise))) {
            for side in [-1, 1] {
                let most = if rise == 0 { 1 } else { self.across + 1 };
                for run in (1..=most).take_while(|run| self.is_air((x + side * run, y + rise))) {
                    let (column, mut row) = (x + side * run, y + rise);
                    while self.is_air((column, row - 1)) {
                        row -= 1;
                    }
                    if row > 0 {
                        moves.push(((column, row), (rise + run + y + rise - row) as u32));
                    }
                }
            }
        }
    }
}

fn astar<I: IntoIterator<Item = (Node, u32)>>(
    [start, goal]: [Node; 2],
    moves: impl FnMut(&Node) -> I,
) -> Option<u32> {
    let estimate = |&(x, y): &Node| u32::from(x.abs_diff(goal.0) + y.abs_diff(goal.1));
    pathfinding::prelude::astar(&start, moves, estimate, |&node| node == goal).map(|found| found.1)
}

/// The result, and the microseconds of the quickest of several runs.
fn quickest<T>(work: impl Fn() -> T) -> (T, f64) {
    (1..RUNS).map(|_| timed(&work)).fold(timed(&work), |best, run| if run.1 < best.1 { run } else { best })
}

pub fn caves(_: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Cave",
        "Mean cost",
        "`pathfinding`, µs",
        "With baked moves, µs",
        "Ours, µs",
        "Times faster",
        "Than baked",
        "One edit, µs",
    ]);
    for (rock, up, across) in [(0.45, 3, 3), (0.45, 5, 4), (0.47, 6, 5)] {
        let cave = Cave::new(rock, up, across);
        let figures = measure(&cave)?;
        table.row(&format!("{:.0}% rock, `Jump::new({up}, {across})`", 100.0 * rock), figures);
    }
    Ok(table)
}

fn measure(cave: &Cave) -> Outcome<[f64; 7]> {
    let tile = |pos: Pos| if cave.is_air((pos.x as i16, pos.y as i16)) { Tile::OPEN } else { Tile::BLOCKED };
    let (mut map, mut mover) = (Map::from_fn(Shape::new(WIDTH as u32, HEIGHT as u32), tile)?, Mover::DEFAULT);
    mover.set_jump(Jump::new(cave.up as u32, cave.across as u32));
    map.index_only([&mover]);
    map.settle();
    let fresh = |&node: &Node| {
        let mut moves = Vec::with_capacity(64);
        cave.moves(node, &mut moves);
        moves
    };
    let cheapest = |node| {
        let mut moves = if cave.stands(node) { fresh(&node) } else { Vec::new() };
        moves.sort_unstable();
        moves.dedup_by_key(|step| step.0);
        moves
    };
    let baked: Vec<Vec<(Node, u32)>> = nodes().map(cheapest).collect();

    // Only pairs with a way between them, because we answer the others without a search.
    let (floors, mut rng): (Vec<Node>, _) =
        (nodes().filter(|&node| cave.stands(node)).collect(), Rng::with_seed(2));
    let draws = std::iter::repeat_with(|| [(); 2].map(|()| floors[rng.usize(..floors.len())]));
    let pairs: Vec<[Node; 2]> =
        draws.filter(|&[a, b]| map.is_reachable(&mover, pos(a), pos(b))).take(QUERIES).collect();

    let (expected, theirs) = quickest(|| pairs.iter().map(|&pair| astar(pair, fresh)).collect::<Vec<_>>());
    let (_, with_baked) = quickest(|| {
        pairs.iter().map(|&pair| astar(pair, |&node| baked[index(node)].iter().copied())).collect::<Vec<_>>()
    });
    let solve = |&[a, b]: &[Node; 2]| {
        map.find_path(&Query::new(pos(a), pos(b)).by(mover.clone()))
            .ok()
            .map(|path| path.cost().round() as u32)
    };
    let (found, ours) = quickest(|| pairs.iter().map(solve).collect::<Vec<_>>());
    if found != expected {
        return Err("a platformer's path costs other than the peer's".into());
    }
    let mut dug = floors.iter().step_by(floors.len() / EDITS).take(EDITS);
    let (outcome, edits) = timed(|| dug.try_for_each(|&(x, y)| map.set_tile(pos((x, y - 1)), Tile::OPEN)));
    outcome?;
    let [cost, theirs, with_baked, ours] =
        [found.iter().flatten().sum::<u32>().into(), theirs, with_baked, ours]
            .map(|sum: f64| sum / QUERIES as f64);
    Ok([cost, theirs, with_baked, ours, theirs / ours, with_baked / ours, edits / EDITS as f64])
}
