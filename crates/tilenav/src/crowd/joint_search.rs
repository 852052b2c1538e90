//! The joint search: a few agents in a small part of the map, as a pebble motion problem in which one piece moves at a time.

mod board;
mod coarse;
mod estimate;
mod greedy;
mod record;
mod rooms;
mod shortcuts;
mod solver;
mod sorter;

pub(super) use solver::{Demand, MOST_SORTED, Solver};

/// A tile of the problem, by number. A piece is on the spot of its anchor.
pub(super) type Spot = u16;

/// How the pieces of one kind move. Each list has an entry for every spot.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Kind {
    /// The tiles that it covers; none where it cannot stand.
    pub bodies: Vec<Vec<Spot>>,
    pub exits: Vec<Vec<Spot>>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    pub kind: usize,
    pub start: Spot,
    /// `None` if it may end anywhere.
    pub target: Option<Spot>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Move {
    pub piece: u16,
    pub from: Spot,
    pub to: Spot,
}

#[derive(Clone, Debug)]
pub(super) struct Problem {
    pub spots: usize,
    pub kinds: Vec<Kind>,
    /// The first must reach its target. Of two others that cannot both reach theirs, the earlier does.
    pub pieces: Vec<Piece>,
}

impl Problem {
    #[inline]
    pub fn body(&self, piece: usize, spot: Spot) -> &[Spot] {
        &self.kinds[self.pieces[piece].kind].bodies[usize::from(spot)]
    }

    /// Whether as many pieces as there are places given are on their targets.
    fn is_solved_by(&self, places: &[Spot]) -> bool {
        self.pieces.iter().zip(places).all(|(piece, &spot)| piece.target.is_none_or(|target| target == spot))
    }

    fn drop_one_way_moves(&mut self) {
        for kind in &mut self.kinds {
            let all = kind.exits.clone();
            for (exits, from) in kind.exits.iter_mut().zip(0..) {
                exits.retain(|&to| all[usize::from(to)].contains(&from));
            }
        }
    }

    #[inline]
    fn exits(&self, piece: usize, spot: Spot) -> &[Spot] {
        &self.kinds[self.pieces[piece].kind].exits[usize::from(spot)]
    }
}

type Fingerprints = std::collections::HashSet<u64, foldhash::fast::FixedState>;

/// Two positions that share one are so rare that the second may go unvisited.
fn fingerprint(spots: impl IntoIterator<Item = Spot>) -> u64 {
    spots.into_iter().fold(1, |hash: u64, spot| {
        (hash.rotate_left(23) ^ u64::from(spot)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    })
}
