//! Moves agents by one step each, with no clock and nothing kept between turns.
//!
//! Whoever is in an agent's way moves first, as in priority inheritance. Those who stay then count as costly ground, so an
//! agent goes round them if that is short, and else queues behind them.

use crate::store::FixedMap;
use crate::{Map, Mover, Path, Pos, Query};

/// An agent goes so many steps further to get round one who stays, and to spare an idle ally a swap.
const DETOUR: f32 = 8.0;
const SWAP: f32 = 1.0;
/// No more agents than this wait for each other to move.
const LONGEST_CHAIN: usize = 64;

/// An agent in a turn of [`Map::take_turn`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Piece {
    /// Where it stands.
    pub pos: Pos,
    /// How it moves.
    pub mover: Mover,
    /// Where it is going from there, if it moves in this turn.
    pub query: Option<Query>,
    /// Its side. Two that meet head-on swap places unless they are on different ones.
    pub team: Option<u32>,
    /// Whether it does not move in this turn, but swaps places with one of its own team that wants its tile.
    pub makes_way: bool,
}

impl Piece {
    /// One that stays where it is.
    pub const fn new(pos: Pos, mover: Mover) -> Self {
        Self { pos, mover, query: None, team: None, makes_way: false }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Due,
    /// It waits for those in its way, and would like this tile.
    Wanting(Pos),
    Moved,
    Staying,
}

struct Turn<'a> {
    map: &'a Map,
    pieces: &'a [Piece],
    places: Vec<Pos>,
    stages: Vec<Stage>,
    holders: FixedMap<Pos, Vec<usize>>,
}

impl Map {
    /// Where each piece stands after one step. No step leads onto a tile that another covers. Earlier pieces choose first.
    pub fn take_turn(&self, pieces: &[Piece]) -> Vec<Pos> {
        let is_due = |piece: &Piece| {
            piece.query.as_ref().is_some_and(|query| !self.satisfies(&query.mover, &query.goal, piece.pos))
        };
        let stages = pieces.iter().map(|piece| if is_due(piece) { Stage::Due } else { Stage::Staying });
        let places = pieces.iter().map(|piece| piece.pos).collect();
        let mut turn =
            Turn { map: self, pieces, places, stages: stages.collect(), holders: FixedMap::default() };
        (0..pieces.len()).for_each(|piece| turn.hold(piece));
        (0..pieces.len()).for_each(|piece| turn.act(piece, 0));
        turn.places
    }
}

impl<'a> Turn<'a> {
    fn footprint(&self, piece: usize, anchor: Pos) -> impl Iterator<Item = Pos> + use<> {
        let size = self.pieces[piece].mover.size.clamp(1, crate::limits::MAX_UNIT_SIZE) as i32;
        let level = (size > 1).then(|| self.map.level(anchor.level)).flatten();
        (0..size * size).map(move |tile| {
            level.map_or(anchor, |level| {
                level.wrapped(level.lattice.shifted(anchor, [tile % size, tile / size]))
            })
        })
    }

    fn hold(&mut self, piece: usize) {
        for tile in self.footprint(piece, self.places[piece]) {
            self.holders.entry(tile).or_default().push(piece);
        }
    }

    fn put(&mut self, piece: usize, place: Pos) {
        for tile in self.footprint(piece, self.places[piece]) {
            self.holders.entry(tile).or_default().retain(|&holder| holder != piece);
        }
        self.places[piece] = place;
        self.stages[piece] = Stage::Moved;
        self.hold(piece);
    }

    /// The others that a piece would overlap on a place. One may come several times.
    fn others_on(&self, piece: usize, place: Pos) -> impl Iterator<Item = usize> + use<'_, 'a> {
        let holders = self.footprint(piece, place).filter_map(|tile| self.holders.get(&tile)).flatten();
        holders.copied().filter(move |&holder| holder != piece)
    }

    fn act(&mut self, piece: usize, depth: usize) {
        let (Stage::Due, Some(query)) = (self.stages[piece], &self.pieces[piece].query) else { return };
        let query = Query { any_angle: false, ..query.clone() };
        self.stages[piece] = Stage::Staying;
        let Ok(path) = self.map.find_path(&query) else { return };
        let Some(wanted) = path.tiles().nth(1) else { return };
        self.stages[piece] = Stage::Wanting(wanted);
        if depth < LONGEST_CHAIN {
            let in_way: Vec<usize> =
                path.tiles().skip(1).flat_map(|tile| self.others_on(piece, tile)).collect();
            for other in in_way {
                self.act(other, depth + 1);
            }
        }
        if self.stages[piece] == Stage::Moved {
            return;
        }
        self.stages[piece] = Stage::Staying;
        let Some(next) = self.next_among_others(piece, query, &path) else { return };
        match self.others_on(piece, next).collect::<Vec<_>>()[..] {
            [] => self.put(piece, next),
            [other] if self.may_swap(piece, other) => {
                self.put(other, self.places[piece]);
                self.put(piece, next);
            }
            _ => {}
        }
    }

    /// The first tile of the best way, now that those in the way have had their turn.
    fn next_among_others(&self, piece: usize, query: Query, path: &Path) -> Option<Pos> {
        // There is no way round the one that it is after.
        let target = query.goal.is_one_place().then(|| path.end());
        let added = |from: Pos, to: Pos| {
            let each = |other: usize| match self.stages[other] {
                _ if Some(to) == target => 0.0,
                Stage::Wanting(_) if from == query.start && self.may_swap(piece, other) => 0.0,
                _ if self.is_idle_ally(piece, other) => SWAP,
                Stage::Staying => DETOUR,
                _ if from == query.start => DETOUR,
                _ => 0.0,
            };
            Some(self.others_on(piece, to).map(each).fold(0.0, f32::max) * query.mover.straight)
        };
        if path.tiles().zip(path.tiles().skip(1)).all(|(from, to)| added(from, to) == Some(0.0)) {
            return path.tiles().nth(1);
        }
        // The plain way has kept to any limit, of which the added costs are no part.
        self.map.find_path_with(&Query { max_cost: None, ..query.clone() }, &added).ok()?.tiles().nth(1)
    }

    fn is_idle_ally(&self, piece: usize, other: usize) -> bool {
        let (own, theirs) = (&self.pieces[piece], &self.pieces[other]);
        theirs.makes_way
            && own.team.is_some()
            && own.team == theirs.team
            && self.stages[other] == Stage::Staying
    }

    fn may_swap(&self, piece: usize, other: usize) -> bool {
        let (own, theirs, here) = (&self.pieces[piece], &self.pieces[other], self.places[piece]);
        let are_rivals = own.team.zip(theirs.team).is_some_and(|(own, theirs)| own != theirs);
        let is_willing = if let Stage::Wanting(tile) = self.stages[other] {
            tile == here && !are_rivals
        } else {
            self.is_idle_ally(piece, other) && self.map.can_step(&theirs.mover, self.places[other], here)
        };
        is_willing
            && own.mover.size.max(theirs.mover.size) == 1
            && self.others_on(piece, here).next().is_none()
    }
}
