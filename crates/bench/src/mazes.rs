//! Ten agents in a maze of 11×11 tiles, beside a check of whether they can all get to their goals.

use std::collections::BTreeSet;
use std::path::Path;

use fastrand::Rng;
use tilenav::{Diagonals, Map, Mover, Pos, Shape, Tile};

use crate::Outcome;
use crate::solvable::is_hopeless;
use crate::table::{Table, percentile};
use crate::throng::{SPEED, Throng, overlap};

const SIDE: i32 = 11;
const MOST_SECONDS: f64 = 300.0;
const SIDES: [[i32; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];

/// A label, the width of the outer wall and of the passages, and how many of the ten are 2×2.
pub type Kind = (&'static str, i32, i32, usize);
/// Each with its number of seeds. One with big agents takes most of a second.
const KINDS: [(Kind, u64); 3] = [
    (("Passages one wide, 71 tiles", 0, 1, 0), 10_000),
    (("The same inside a wall, 49 tiles", 1, 1, 0), 10_000),
    (("Passages two wide, three agents 2×2", 0, 2, 3), 300),
];

pub fn mazes(_: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Maze",
        "Seeds",
        "Solvable",
        "Of those, one never arrives",
        "One ends off its goal",
        "Median time, s",
        "99th percentile, s",
    ]);
    for (kind, seeds) in KINDS {
        let (mut times, mut stuck, mut displaced) = (Vec::new(), 0, 0);
        for maze in (0..seeds).map(|seed| Maze::draw(kind, seed)).filter(Maze::is_solvable) {
            let mut throng = maze.throng()?;
            let time = throng.come_to_rest(MOST_SECONDS, |_| {});
            if throng.count(|unit| !throng.is_on_goal(unit)) > 0.0 && maze.is_hopeless() {
                continue;
            }
            times.push(time.min(MOST_SECONDS));
            stuck += u32::from(throng.count(|unit| unit.arrived_at.is_none()) > 0.0);
            displaced += u32::from(throng.count(|unit| !throng.is_on_goal(unit)) > 0.0);
        }
        let [median, slow] = [0.5, 0.99].map(|share| percentile(&times, share));
        table.row(kind.0, [seeds as f64, times.len() as f64, stuck.into(), displaced.into(), median, slow]);
    }
    Ok(table)
}

pub struct Maze {
    open: BTreeSet<[i32; 2]>,
    sizes: [u32; 10],
    /// The starts and the goals.
    ends: [Vec<Pos>; 2],
}

impl Maze {
    /// It is dug depth first, so it has long passages, few junctions and no loops.
    pub fn draw((_, wall, width, big): Kind, seed: u64) -> Self {
        let (mut rng, mut open) = (Rng::with_seed(seed), BTreeSet::new());
        let mut trail = vec![[wall; 2]];
        while let Some(&[x, y]) = trail.last() {
            let is_new =
                |room: &[i32; 2]| room.iter().all(|axis| (0..SIDE).contains(axis)) && !open.contains(room);
            let rooms = SIDES.map(|[dx, dy]| [x + dx * (width + 1), y + dy * (width + 1)]);
            let Some(next) = rng.choice(rooms.into_iter().filter(is_new).collect::<Vec<_>>()) else {
                trail.pop();
                continue;
            };
            let span = |a: i32, b: i32| a.min(b)..a.max(b) + width;
            open.extend(span(x, next[0]).flat_map(|x| span(y, next[1]).map(move |y| [x, y])));
            trail.push(next);
        }
        let sizes = std::array::from_fn(|index| 1 + u32::from(index < big));
        let mut maze = Self { open, sizes, ends: Default::default() };
        for end in 0..2 {
            while maze.ends[end].len() < sizes.len() {
                let pos = Pos::new(rng.i32(0..SIDE), rng.i32(0..SIDE));
                if maze.has_room(&maze.ends[end], maze.ends[end].len(), pos) {
                    maze.ends[end].push(pos);
                }
            }
        }
        maze
    }

    pub fn throng(&self) -> Outcome<Throng> {
        let tile = |pos: Pos| if self.open.contains(&[pos.x, pos.y]) { Tile::OPEN } else { Tile::BLOCKED };
        let mut movers = [Mover::DEFAULT; 2];
        for (mover, size) in movers.iter_mut().zip(1..) {
            (mover.diagonals, mover.size) = (Diagonals::Never, size);
        }
        let map = Map::from_fn(Shape::new(SIDE as u32, SIDE as u32), tile)?;
        let mut throng = Throng::new(map, &movers[..self.sizes[0] as usize]);
        for (agent, size) in self.sizes.into_iter().enumerate() {
            throng.send(&movers[size as usize - 1], [self.ends[0][agent], self.ends[1][agent]], SPEED)?;
        }
        Ok(throng)
    }

    fn has_room(&self, places: &[Pos], agent: usize, pos: Pos) -> bool {
        let size = self.sizes[agent];
        let is_clear =
            |other: usize| other == agent || !overlap((pos, size), (places[other], self.sizes[other]));
        let side = size as i32;
        (0..side * side).all(|tile| self.open.contains(&[pos.x + tile % side, pos.y + tile / side]))
            && (0..places.len()).all(is_clear)
    }

    /// Exact for passages one wide. With big agents it may pass a maze that has no solution, but fails none that has.
    pub fn is_solvable(&self) -> bool {
        match self.sizes.iter().filter(|&&size| size > 1).count() {
            0 => (0..self.sizes.len()).all(|agent| self.can_arrive_among_nameless(agent)),
            big => self.can_arrive_alone(big),
        }
    }

    /// A stricter and far slower check, for the mazes that the crowd has failed.
    pub fn is_hopeless(&self) -> bool {
        let big = self.sizes.iter().filter(|&&size| size > 1).count();
        big > 0 && is_hopeless(self.open.iter().map(|&[x, y]| Pos::new(x, y)), &self.ends, big)
    }

    /// Tries every joint position of the first so many agents.
    fn can_arrive_alone(&self, count: usize) -> bool {
        let [start, goal] = self.ends.clone().map(|ends| ends[..count].to_vec());
        let (mut seen, mut open) = (std::collections::HashSet::from([start.clone()]), vec![start]);
        while let Some(places) = open.pop().filter(|_| !seen.contains(&goal)) {
            for (agent, [dx, dy]) in (0..count).flat_map(|agent| SIDES.map(|side| (agent, side))) {
                let mut next = places.clone();
                next[agent] = Pos::new(places[agent].x + dx, places[agent].y + dy);
                if self.has_room(&places, agent, next[agent]) && seen.insert(next.clone()) {
                    open.push(next);
                }
            }
        }
        seen.contains(&goal)
    }

    /// On a tree all can arrive if each can while the others fill the other goals in any order (Auletta et al.
    /// 1999). Then all that matters is the agent's tile, and how many others are in the branch on each side of it.
    fn can_arrive_among_nameless(&self, agent: usize) -> bool {
        let [start, goal] = self.ends.each_ref().map(|ends| {
            let tile = [ends[agent].x, ends[agent].y];
            let count =
                |branch: Vec<[i32; 2]>| ends.iter().filter(|pos| branch.contains(&[pos.x, pos.y])).count();
            (tile, [0, 1, 2, 3].map(|side| count(self.branch(tile, side))))
        });
        let (mut seen, mut open) = (BTreeSet::from([start]), vec![start]);
        while let Some((tile, counts)) = open.pop().filter(|_| !seen.contains(&goal)) {
            for side in (0..4).filter(|&side| counts[side] < self.branch(tile, side).len()) {
                let (next, back) = ([tile[0] + SIDES[side][0], tile[1] + SIDES[side][1]], (side + 2) % 4);
                let mut shares = vec![[0; 4]];
                for onward in (0..4).filter(|&onward| onward != back) {
                    let most = self.branch(next, onward).len().min(counts[side]);
                    let with = |mut share: [usize; 4], count| {
                        share[onward] = count;
                        share
                    };
                    shares = shares
                        .iter()
                        .flat_map(|&share| (0..=most).map(move |count| with(share, count)))
                        .collect();
                }
                for mut share in
                    shares.into_iter().filter(|share| share.iter().sum::<usize>() == counts[side])
                {
                    share[back] = self.sizes.len() - 1 - counts[side];
                    open.extend(seen.insert((next, share)).then_some((next, share)));
                }
            }
        }
        seen.contains(&goal)
    }

    /// The tiles that are reached through one side of a tile.
    fn branch(&self, from: [i32; 2], side: usize) -> Vec<[i32; 2]> {
        let (mut tiles, mut open) = (Vec::new(), vec![(from, side)]);
        while let Some(([x, y], side)) = open.pop() {
            let tile = [x + SIDES[side][0], y + SIDES[side][1]];
            if self.open.contains(&tile) {
                tiles.push(tile);
                open.extend([3, 0, 1].map(|turn| (tile, (side + turn) % 4)));
            }
        }
        tiles
    }
}
