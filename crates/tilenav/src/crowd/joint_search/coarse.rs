//! A search in which only a few pieces have places. Of the loose ones, it keeps how many are in each room.
//!
//! That loses nothing, since pieces of one tile that need not be told apart can take any places in a room.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::estimate::{Estimate, NO_WAY, distances};
use super::rooms::Rooms;
use super::{Fingerprints, Kind, Problem, Spot, fingerprint};
use crate::Budget;
use crate::random::Random;
use crate::search::Outcome;
use crate::store::FixedMap;

/// A step counts as this many more for each time that one like it has been tried.
const REPEAT_PENALTY: u32 = 4;
const FEWEST_LANDMARKS: usize = 10;
/// The most ways to share out the loose pieces that are tried for one step.
const MOST_SHARES: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Objective {
    /// The placed pieces are on their targets.
    Targets,
    /// The first two loose pieces, which are told apart from the rest, are in one room that has a junction.
    Meeting,
    /// The second of two placed pieces is on a junction with two sidings, and the first is next to it.
    Junction,
}

/// A move of a placed piece.
#[derive(Clone, Debug)]
pub(super) struct Step {
    /// A piece of the kind that moves.
    pub piece: usize,
    pub from: Spot,
    pub to: Spot,
    /// For each loose piece, its room while the piece covers both its old tiles and its new ones.
    pub rooms: Vec<Spot>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: u32,
    depth: u32,
    /// Which of the placed pieces moved last.
    moved: u16,
}

/// A step that is yet to be tried. The newer of two equal ones comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct OpenStep {
    key: Reverse<u32>,
    node: u32,
    moved: u16,
    to: Spot,
}

#[derive(Clone, Debug)]
pub(super) struct Coarse {
    objective: Objective,
    placed: Vec<usize>,
    /// The tiles of pieces that do not move in this search.
    is_wall: Vec<bool>,
    nodes: Vec<Node>,
    /// For each node, the spots of the placed pieces, and then a tile in the room of each loose one.
    states: Vec<Spot>,
    width: usize,
    open: BinaryHeap<OpenStep>,
    seen: Fingerprints,
    repeats: FixedMap<u64, u32>,
    /// By tile: the moves to it, once they have been asked for, and the moves from it to a junction.
    distances: Vec<Vec<u16>>,
    to_junction: Vec<u16>,
}

/// What a search reads.
#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub problem: &'a Problem,
    /// How the loose pieces move.
    pub floor: &'a Kind,
    pub estimate: &'a Estimate,
    pub landmarks: &'a [Spot],
}

impl Coarse {
    pub fn new(
        objective: Objective,
        placed: Vec<usize>,
        state: Vec<Spot>,
        is_wall: Vec<bool>,
        floor: &Kind,
    ) -> Self {
        let junctions = (0..is_wall.len() as Spot).filter(|&tile| is_junction(floor, &is_wall, tile));
        Self {
            objective,
            placed,
            nodes: Vec::new(),
            width: state.len(),
            states: state,
            open: BinaryHeap::new(),
            seen: Fingerprints::default(),
            repeats: FixedMap::default(),
            distances: vec![Vec::new(); is_wall.len()],
            to_junction: distances(&floor.exits, junctions, |tile| !is_wall[usize::from(tile)]),
            is_wall,
        }
    }

    pub fn run(&mut self, context: Context, budget: &mut Budget) -> Outcome<Vec<Step>> {
        let mut rooms = Rooms::default();
        if self.nodes.is_empty() {
            let (state, root) = (std::mem::take(&mut self.states), Node { parent: 0, depth: 0, moved: 0 });
            rooms.survey(context.floor, &self.blocked(context.problem, &state));
            if self.visit(context, root, &state, |tile| rooms.of(tile).unwrap_or(tile), budget) {
                return Outcome::Found(Vec::new());
            }
        }
        while !budget.is_spent() {
            let Some(open_step) = self.open.pop() else { return Outcome::Exhausted };
            if self.follow(context, open_step, &mut rooms, budget) {
                return Outcome::Found(self.steps_to_last());
            }
        }
        Outcome::Paused
    }

    fn state(&self, node: u32) -> &[Spot] {
        &self.states[node as usize * self.width..][..self.width]
    }

    fn tagged(&self) -> usize {
        if self.objective == Objective::Meeting { 2 } else { 0 }
    }

    fn blocked(&self, problem: &Problem, state: &[Spot]) -> Vec<bool> {
        let mut is_blocked = self.is_wall.clone();
        let tiles = self.placed.iter().zip(state).flat_map(|(&piece, &spot)| problem.body(piece, spot));
        tiles.for_each(|&tile| is_blocked[usize::from(tile)] = true);
        is_blocked
    }

    /// Visits every state to which a step can lead, and tells whether the last one meets the objective.
    fn follow(
        &mut self,
        context: Context,
        open_step: OpenStep,
        rooms: &mut Rooms,
        budget: &mut Budget,
    ) -> bool {
        let (Context { problem, floor, .. }, moved) = (context, usize::from(open_step.moved));
        let mut state = self.state(open_step.node).to_vec();
        let mut is_blocked = self.blocked(problem, &state);
        let [old, new] = [state[moved], open_step.to].map(|spot| problem.body(self.placed[moved], spot));
        let [entered, left] = [[new, old], [old, new]].map(|[these, those]| {
            these.iter().copied().filter(|tile| !those.contains(tile)).collect::<Vec<_>>()
        });
        for &tile in &entered {
            is_blocked[usize::from(tile)] = true;
        }
        rooms.survey(floor, &is_blocked);
        budget.spend(500 + 8 * problem.spots as u64);
        let (before, after) = (rooms.with_free(floor, &entered), rooms.with_free(floor, &left));
        let (placed, tagged) = (self.placed.len(), self.tagged());
        let mut origins: Vec<Spot> = state[placed..].iter().map(|&tile| before(tile)).collect();
        origins[tagged..].sort_unstable();
        let parts: Vec<Part> = rooms
            .names
            .iter()
            .map(|&name| Part { name, origin: before(name), size: rooms.size(name) })
            .collect();
        let mut sharing =
            Sharing { parts, origins, tagged, chosen: Vec::new(), shares: Vec::new(), tries: 0 };
        sharing.go_on(0);
        budget.spend(20 * sharing.tries as u64);
        state[moved] = open_step.to;
        let node = Node {
            parent: open_step.node,
            depth: self.nodes[open_step.node as usize].depth + 1,
            moved: open_step.moved,
        };
        sharing.shares.iter().any(|share| {
            state[placed..].copy_from_slice(share);
            self.visit(context, node, &state, &after, budget)
        })
    }

    /// Adds a state unless it is known, and tells whether it meets the objective.
    fn visit(
        &mut self,
        context: Context,
        node: Node,
        state: &[Spot],
        room_of: impl Fn(Spot) -> Spot,
        budget: &mut Budget,
    ) -> bool {
        let (placed, mut plain) = (self.placed.len(), state.to_vec());
        plain[placed..].iter_mut().for_each(|tile| *tile = room_of(*tile));
        plain[placed + self.tagged()..].sort_unstable();
        budget.spend(100 + 10 * state.len() as u64);
        if !self.seen.insert(fingerprint(plain.iter().copied())) {
            return false;
        }
        self.nodes.push(node);
        self.states.extend(state);
        if self.is_met(context, &plain, budget) {
            return true;
        }
        let (is_blocked, mut spots) = (self.blocked(context.problem, state), state[..placed].to_vec());
        let novelty_key = self.novelty_key(context, &plain, &is_blocked, room_of);
        budget.spend(100 * placed as u64);
        for moved in 0..placed {
            let (piece, from) = (self.placed[moved], state[moved]);
            for &to in context.problem.exits(piece, from) {
                let own = context.problem.body(piece, from);
                let is_free = |tile: &Spot| !is_blocked[usize::from(*tile)] || own.contains(tile);
                if !context.problem.body(piece, to).iter().all(is_free) {
                    continue;
                }
                spots[moved] = to;
                let remaining = self.remaining(context, &spots, budget);
                let repeats =
                    self.repeats.entry(novelty_key ^ fingerprint([moved as Spot, from, to])).or_default();
                let key = Reverse((node.depth / 4 + 2 * remaining).saturating_add(*repeats));
                *repeats = repeats.saturating_add(REPEAT_PENALTY);
                self.open.push(OpenStep { key, node: self.nodes.len() as u32 - 1, moved: moved as u16, to });
                budget.spend(100 + 3 * placed.pow(2) as u64);
            }
            spots[moved] = from;
        }
        false
    }

    /// Stands for how the pieces that are told apart lie among each other and the landmarks. When that changes, each
    /// step is worth trying anew. To count the nameless ones too would make nearly every state new.
    fn novelty_key(
        &self,
        Context { problem, floor, landmarks, .. }: Context,
        state: &[Spot],
        is_blocked: &[bool],
        room_of: impl Fn(Spot) -> Spot,
    ) -> u64 {
        let (spots, loose) = state.split_at(self.placed.len());
        // By room or covered tile, a bit for each placed piece that is on it or beside it.
        let mut borders = vec![0_u16; problem.spots];
        for (index, (&piece, &spot)) in self.placed.iter().zip(spots).enumerate() {
            for &next in problem.body(piece, spot).iter().flat_map(|&tile| &floor.exits[usize::from(tile)]) {
                let name = if is_blocked[usize::from(next)] { next } else { room_of(next) };
                borders[usize::from(name)] |= 1 << (index % 16);
            }
        }
        let mut neighbours = [0; 16];
        for &bits in borders.iter().filter(|bits| bits.count_ones() > 1) {
            (0..16).filter(|index| bits >> index & 1 == 1).for_each(|index| neighbours[index] |= bits);
        }
        let landmarks =
            landmarks.iter().map(|&tile| if is_blocked[usize::from(tile)] { tile } else { room_of(tile) });
        let marks =
            landmarks.chain(loose[..self.tagged()].iter().copied()).map(|name| borders[usize::from(name)]);
        fingerprint(neighbours.into_iter().chain(marks))
    }

    fn remaining(&mut self, context: Context, spots: &[Spot], budget: &mut Budget) -> u32 {
        match self.objective {
            Objective::Targets => context.estimate.of_some(&self.placed, spots),
            Objective::Meeting => 0,
            Objective::Junction => {
                let row = &mut self.distances[usize::from(spots[1])];
                if row.is_empty() {
                    *row =
                        distances(&context.floor.exits, [spots[1]], |tile| !self.is_wall[usize::from(tile)]);
                    budget.spend(12 * row.len() as u64);
                }
                let moves = [row[usize::from(spots[0])], self.to_junction[usize::from(spots[1])]];
                moves.map(u32::from).iter().sum()
            }
        }
    }

    fn is_met(&self, Context { problem, floor, .. }: Context, state: &[Spot], budget: &mut Budget) -> bool {
        let (spots, loose) = state.split_at(self.placed.len());
        let mut survey = || {
            let (mut rooms, is_blocked) = (Rooms::default(), self.blocked(problem, state));
            rooms.survey(floor, &is_blocked);
            budget.spend(200 + 12 * problem.spots as u64);
            (rooms, is_blocked)
        };
        match self.objective {
            Objective::Targets => (self.placed.iter().zip(spots))
                .all(|(&piece, &spot)| problem.pieces[piece].target.is_none_or(|target| target == spot)),
            Objective::Meeting if loose[0] == loose[1] => {
                let (rooms, is_blocked) = survey();
                let mut tiles = (0..problem.spots as Spot).filter(|&tile| rooms.of(tile) == Some(loose[0]));
                rooms.holes(loose[0], loose) >= 2 && tiles.any(|tile| is_junction(floor, &is_blocked, tile))
            }
            Objective::Meeting => false,
            Objective::Junction => {
                let junction = usize::from(spots[1]);
                self.to_junction[junction] == 0
                    && floor.exits[junction].contains(&spots[0])
                    && survey().0.sidings(floor, spots[1], loose).is_some()
            }
        }
    }

    /// The last step comes first.
    fn steps_to_last(&self) -> Vec<Step> {
        let last = self.nodes.len() as u32 - 1;
        let line = std::iter::successors(Some(last), |&node| Some(self.nodes[node as usize].parent));
        let step = |node: u32| {
            let (moved, state) = (usize::from(self.nodes[node as usize].moved), self.state(node));
            let from = self.state(self.nodes[node as usize].parent)[moved];
            Step {
                piece: self.placed[moved],
                from,
                to: state[moved],
                rooms: state[self.placed.len()..].to_vec(),
            }
        };
        line.take_while(|&node| node > 0).map(step).collect()
    }
}

/// Tiles that are far from each other, and so tell the branches of a maze apart. Chance has a part, so that a search
/// that is tried again takes another course.
pub(super) fn landmarks(floor: &Kind, random: &mut Random, budget: &mut Budget) -> Vec<Spot> {
    let (spots, count) =
        (floor.exits.len(), FEWEST_LANDMARKS + random.below(FEWEST_LANDMARKS as u32) as usize);
    let mut tiles = vec![random.below(spots as u32) as Spot];
    while tiles.len() < count {
        let moves = distances(&floor.exits, tiles.iter().copied(), |_| true);
        let is_reached = |&tile: &Spot| moves[usize::from(tile)] != NO_WAY;
        tiles.push(
            (0..spots as Spot).filter(is_reached).max_by_key(|&tile| moves[usize::from(tile)]).unwrap_or(0),
        );
    }
    budget.spend((15 * count * spots) as u64);
    tiles
}

fn is_junction(floor: &Kind, is_blocked: &[bool], tile: Spot) -> bool {
    let ways = floor.exits[usize::from(tile)].iter().filter(|&&next| !is_blocked[usize::from(next)]);
    !is_blocked[usize::from(tile)] && ways.count() > 2
}

/// A room while a step is under way, and the room of which it was a part before.
struct Part {
    name: Spot,
    origin: Spot,
    size: usize,
}

/// Lists the ways in which the loose pieces can go into the parts of their rooms.
struct Sharing {
    parts: Vec<Part>,
    origins: Vec<Spot>,
    tagged: usize,
    chosen: Vec<Spot>,
    shares: Vec<Vec<Spot>>,
    tries: usize,
}

impl Sharing {
    fn go_on(&mut self, last_part: usize) {
        let piece = self.chosen.len();
        let Some(&origin) = self.origins.get(piece) else { return self.shares.push(self.chosen.clone()) };
        self.tries += 1;
        // Those that are not told apart take the parts in order.
        let first = if piece > self.tagged && self.origins[piece - 1] == origin { last_part } else { 0 };
        for index in first..self.parts.len() {
            let part = &self.parts[index];
            if part.origin == origin && part.size > 0 && self.tries < MOST_SHARES * self.origins.len() {
                self.chosen.push(part.name);
                self.parts[index].size -= 1;
                self.go_on(index);
                self.parts[index].size += 1;
                self.chosen.pop();
            }
        }
    }
}
