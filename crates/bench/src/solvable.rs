//! Proves that a maze with big agents has no solution. It shares no code with the crowd's own search.

use std::collections::HashSet;

use tilenav::Pos;

/// A set of tiles of a map that is at most 11×11.
type Tiles = u128;

const SIDE: i32 = 11;
/// A search that has seen this many positions proves nothing.
const MOST_POSITIONS: usize = 30_000;

/// The big agents cut the floor into rooms. Small ones are taken to pass each other freely within a room, so
/// they stand on its lowest tiles.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Position {
    big: Vec<Tiles>,
    small: Tiles,
    /// The room of the one small agent that is told apart.
    tagged: Tiles,
}

/// The first `big` agents are 2×2.
pub fn is_hopeless(open: impl Iterator<Item = Pos>, ends: &[Vec<Pos>; 2], big: usize) -> bool {
    let floor = open.map(tile).sum();
    (big..ends[0].len()).any(|tagged| {
        let [start, goal] = ends.each_ref().map(|ends| {
            let bodies = ends[..big].iter().map(|&pos| tile(pos) * (3 | 3 << SIDE)).collect();
            Position::new(floor, bodies, ends[big..].iter().copied().map(tile).sum(), tile(ends[tagged]))
        });
        // The smaller side of a dead end is soon exhausted, and every move can be taken back.
        is_cut_off(floor, &start, &goal) || is_cut_off(floor, &goal, &start)
    })
}

fn is_cut_off(floor: Tiles, start: &Position, goal: &Position) -> bool {
    let (mut seen, mut open) = (HashSet::from([start.clone()]), vec![start.clone()]);
    while let Some(position) = open.pop() {
        if seen.len() > MOST_POSITIONS || seen.contains(goal) {
            return false;
        }
        open.extend(position.next(floor).into_iter().filter(|next| seen.insert(next.clone())));
    }
    true
}

impl Position {
    fn new(floor: Tiles, big: Vec<Tiles>, small: Tiles, tagged: Tiles) -> Self {
        let rooms = rooms(floor - big.iter().sum::<Tiles>());
        let small = rooms.iter().map(|&room| lowest(room, (room & small).count_ones())).sum();
        Self { big, small, tagged: rooms.into_iter().filter(|room| room & tagged != 0).sum() }
    }

    fn next(&self, floor: Tiles) -> Vec<Self> {
        let (free, mut found) = (floor - self.big.iter().sum::<Tiles>(), Vec::new());
        for (agent, &body) in self.big.iter().enumerate() {
            for moved in shifts(body).into_iter().filter(|moved| (moved & (free | body)).count_ones() == 4) {
                let (mut big, parts) = (self.big.clone(), rooms(free & !moved));
                big[agent] = moved;
                for small in self.shares(free, &parts) {
                    let tags = parts.iter().filter(|&part| part & self.tagged & small != 0);
                    found.extend(tags.map(|&tagged| Self::new(floor, big.clone(), small, tagged)));
                }
            }
        }
        found
    }

    /// Every way for the small agents to go into the parts of their rooms.
    fn shares(&self, free: Tiles, parts: &[Tiles]) -> Vec<Tiles> {
        let mut shares = vec![0];
        for room in rooms(free) {
            let count = (room & self.small).count_ones();
            for &part in parts.iter().filter(|&part| part & room != 0) {
                let counts = 0..=count.min(part.count_ones());
                let with = |share: Tiles| counts.clone().map(move |count| share | lowest(part, count));
                shares = shares.into_iter().flat_map(with).collect();
            }
            shares.retain(|share| (share & room).count_ones() == count);
        }
        shares
    }
}

fn tile(pos: Pos) -> Tiles {
    1 << (pos.y * SIDE + pos.x)
}

fn shifts(tiles: Tiles) -> [Tiles; 4] {
    const FIRST_COLUMN: Tiles = ((1 << (SIDE * SIDE)) - 1) / ((1 << SIDE) - 1);
    [(tiles << 1) & !FIRST_COLUMN, (tiles & !FIRST_COLUMN) >> 1, tiles << SIDE, tiles >> SIDE]
}

fn lowest(tiles: Tiles, count: u32) -> Tiles {
    tiles - (0..count).fold(tiles, |rest, _| rest & (rest - 1))
}

fn rooms(mut free: Tiles) -> Vec<Tiles> {
    let mut rooms = Vec::new();
    while free != 0 {
        let (mut room, mut before) = (lowest(free, 1), 0);
        while room != before {
            (before, room) = (room, shifts(room).into_iter().fold(room, |all, tiles| all | tiles) & free);
        }
        rooms.push(room);
        free -= room;
    }
    rooms
}
