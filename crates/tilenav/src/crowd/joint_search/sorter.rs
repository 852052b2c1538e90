//! Solves a problem by rule, which takes more moves than a search but needs no luck.
//!
//! First the bulky pieces go to their targets, and the loose ones fill theirs in any order. Then those are
//! sorted by exchanges: two are brought to a junction and change places, and every move that led there is
//! played backward (Kornhauser et al. 1984, Luna and Bekris 2011).

use std::ops::Range;

use super::coarse::{Coarse, Context, Objective, Step, landmarks};
use super::estimate::Estimate;
use super::record::Record;
use super::rooms::Rooms;
use super::{Kind, Move, Problem, Spot};
use crate::Budget;
use crate::random::Random;
use crate::search::Outcome;

type Pair = [usize; 2];

#[derive(Clone, Debug)]
enum Task {
    /// Fill the targets of the loose pieces, as far as their rooms allow.
    Gather,
    /// Bring a loose piece to its target, and leave all others but the one that is there where they are.
    Place(usize),
    Search(Box<Coarse>, Focus),
    Step(Step, Focus),
    /// Exchange two that are in one room.
    Exchange(Pair),
    /// Exchange two that have met, and then retrace the moves since that count.
    ExchangeAndReturn(Pair, usize),
    /// The same for two that are at a junction.
    CrossAndReturn(Pair, usize),
    Retrace(Range<usize>),
}

/// The loose pieces that a search tells apart.
#[derive(Clone, Copy, Debug)]
enum Focus {
    Nobody,
    /// It knows their rooms.
    Tagged(Pair),
    /// It knows their places, and the bulky pieces stand still.
    Placed(Pair),
}

#[derive(Clone, Debug)]
pub(super) struct Sorter {
    /// The commonest kind of one tile. Its pieces are the loose ones, and all others count as bulky.
    floor: Kind,
    bulky: Vec<usize>,
    landmarks: Vec<Spot>,
    record: Record,
    /// The next one comes last.
    tasks: Vec<Task>,
    /// The count of moves when the present piece was taken up.
    checkpoint: usize,
}

impl Sorter {
    /// Every move of the problem must have a move back.
    pub fn new(problem: &Problem, random: &mut Random, budget: &mut Budget) -> Self {
        let is_small = |&kind: &usize| problem.kinds[kind].bodies.iter().all(|body| body.len() <= 1);
        let count = |&kind: &usize| problem.pieces.iter().filter(|piece| piece.kind == kind).count();
        let kind = (0..problem.kinds.len()).filter(is_small).max_by_key(count);
        let nowhere =
            || Kind { bodies: vec![Vec::new(); problem.spots], exits: vec![Vec::new(); problem.spots] };
        let (loose, bulky): (Vec<usize>, _) =
            (0..problem.pieces.len()).partition(|&piece| Some(problem.pieces[piece].kind) == kind);
        let floor = kind.map_or_else(nowhere, |kind| problem.kinds[kind].clone());
        let mut sorter = Self {
            landmarks: landmarks(&floor, random, budget),
            floor,
            bulky,
            record: Record::new(problem),
            tasks: loose.into_iter().rev().map(Task::Place).chain([Task::Gather]).collect(),
            checkpoint: 0,
        };
        sorter.begin_search(problem, Focus::Nobody);
        sorter
    }

    /// Tells whether it has done all that it can.
    pub fn run(&mut self, problem: &Problem, estimate: &Estimate, budget: &mut Budget) -> bool {
        while !budget.is_spent()
            && let Some(task) = self.tasks.pop()
        {
            let count = self.record.moves.len();
            if self.perform(problem, estimate, task, budget).is_none() {
                self.record.undo(self.checkpoint);
                while self.tasks.pop_if(|task| !matches!(task, Task::Place(_))).is_some() {}
            }
            budget.spend((30 * problem.spots + 200 * self.record.moves.len().abs_diff(count)) as u64);
        }
        self.tasks.is_empty()
    }

    /// The moves of the tasks that are done, and where they leave the pieces.
    pub fn finish(&mut self, problem: &Problem) -> (Vec<Move>, &[Spot]) {
        if !matches!(self.tasks.last(), None | Some(Task::Place(_))) {
            self.record.undo(self.checkpoint);
        }
        self.record.keep_pieces(problem.pieces.len());
        (std::mem::take(&mut self.record.moves), &self.record.places)
    }

    /// `None` if it cannot be done.
    fn perform(
        &mut self,
        problem: &Problem,
        estimate: &Estimate,
        task: Task,
        budget: &mut Budget,
    ) -> Option<()> {
        let count = self.record.moves.len();
        match task {
            Task::Gather => {
                let is_target = |spot| problem.pieces.iter().any(|piece| piece.target == Some(spot));
                let is_blocked = self.blocked(problem, Focus::Nobody);
                while self.record.shift(&self.floor, &is_blocked, |spot| !is_target(spot), is_target) {}
            }
            Task::Place(piece) => self.place(problem, piece),
            Task::Search(mut search, focus) => {
                match search.run(
                    Context { problem, floor: &self.floor, estimate, landmarks: &self.landmarks },
                    budget,
                ) {
                    Outcome::Found(steps) => {
                        self.tasks.extend(steps.into_iter().map(|step| Task::Step(step, focus)));
                    }
                    Outcome::Paused => self.tasks.push(Task::Search(search, focus)),
                    Outcome::Exhausted => return None,
                }
            }
            Task::Step(step, focus) => return self.step(problem, step, focus),
            Task::Exchange(pair) => {
                self.tasks.push(Task::CrossAndReturn(pair, count));
                self.begin_search(problem, Focus::Placed(pair));
            }
            Task::ExchangeAndReturn(pair, since) => {
                self.tasks.extend([Task::Retrace(since..count), Task::Exchange(pair)]);
            }
            Task::CrossAndReturn(pair, since) => return self.cross(problem, pair, since),
            Task::Retrace(moves) => self.record.retrace(moves),
        }
        Some(())
    }

    fn place(&mut self, problem: &Problem, piece: usize) {
        self.record.keep_pieces(problem.pieces.len());
        self.checkpoint = self.record.moves.len();
        let is_blocked = self.blocked(problem, Focus::Nobody);
        let is_open =
            |&target: &Spot| target != self.record.places[piece] && !is_blocked[usize::from(target)];
        let Some(target) = problem.pieces[piece].target.filter(is_open) else { return };
        // An empty target gets a piece that is only imagined, so that the way back is sure to be free.
        let other = self.record.piece_on(target).unwrap_or_else(|| {
            self.record.add_piece(target);
            problem.pieces.len()
        });
        self.tasks.push(Task::ExchangeAndReturn([piece, other], self.checkpoint));
        self.begin_search(problem, Focus::Tagged([piece, other]));
    }

    fn begin_search(&mut self, problem: &Problem, focus: Focus) {
        let (objective, placed, is_wall) = match focus {
            Focus::Nobody => (Objective::Targets, self.bulky.clone(), vec![false; problem.spots]),
            Focus::Tagged(_) => (Objective::Meeting, self.bulky.clone(), vec![false; problem.spots]),
            // An imagined piece has no kind, but moves as its partner does.
            Focus::Placed([a, b]) => {
                (Objective::Junction, vec![a.min(b); 2], self.blocked(problem, Focus::Nobody))
            }
        };
        let named = if let Focus::Placed(pair) = focus { pair.to_vec() } else { placed.clone() };
        let state =
            named.into_iter().chain(self.loose(focus)).map(|piece| self.record.places[piece]).collect();
        self.tasks
            .push(Task::Search(Box::new(Coarse::new(objective, placed, state, is_wall, &self.floor)), focus));
    }

    /// The pieces of which a search knows no place, with those that it tells apart first.
    fn loose(&self, focus: Focus) -> Vec<usize> {
        let (tagged, told_apart) = match &focus {
            Focus::Nobody => (&[][..], &[][..]),
            Focus::Tagged(pair) => (&pair[..], &pair[..]),
            Focus::Placed(pair) => (&[][..], &pair[..]),
        };
        let rest = (0..self.record.places.len())
            .filter(|piece| !self.bulky.contains(piece) && !told_apart.contains(piece));
        tagged.iter().copied().chain(rest).collect()
    }

    /// The tiles of all pieces but the loose ones of a search.
    fn blocked(&self, problem: &Problem, focus: Focus) -> Vec<bool> {
        let (mut is_blocked, places) = (vec![false; problem.spots], &self.record.places);
        let tiles = self.bulky.iter().flat_map(|&piece| problem.body(piece, places[piece]));
        tiles.for_each(|&tile| is_blocked[usize::from(tile)] = true);
        if let Focus::Placed(pair) = focus {
            for &piece in &pair {
                is_blocked[usize::from(places[piece])] = true;
            }
        }
        is_blocked
    }

    /// Puts the loose pieces into the rooms that a step asks for, and takes it.
    fn step(&mut self, problem: &Problem, step: Step, focus: Focus) -> Option<()> {
        let (is_blocked, loose, mut rooms) =
            (self.blocked(problem, focus), self.loose(focus), Rooms::default());
        let mut is_swept = is_blocked.clone();
        problem.body(step.piece, step.to).iter().for_each(|&tile| is_swept[usize::from(tile)] = true);
        rooms.survey(&self.floor, &is_swept);
        loop {
            let mut surplus = vec![0; problem.spots];
            let held = loose.iter().filter_map(|&piece| rooms.of(self.record.places[piece]));
            held.for_each(|room| surplus[usize::from(room)] += 1);
            step.rooms.iter().for_each(|&room| surplus[usize::from(room)] -= 1);
            let surplus = |tile| rooms.of(tile).map_or(1, |room| surplus[usize::from(room)]);
            if !self.record.shift(
                &self.floor,
                &is_blocked,
                |tile| surplus(tile) > 0,
                |tile| surplus(tile) < 0,
            ) {
                break;
            }
        }
        let room_of = |piece: usize| rooms.of(self.record.places[piece]);
        if let Focus::Tagged(pair) = focus
            && let Some(astray) = (0..2).find(|&tag| room_of(pair[tag]) != Some(step.rooms[tag]))
        {
            let is_settled =
                |piece| (0..2).any(|tag| pair[tag] == piece && room_of(piece) == Some(step.rooms[tag]));
            let other = *loose
                .iter()
                .find(|&&piece| room_of(piece) == Some(step.rooms[astray]) && !is_settled(piece))?;
            self.tasks.extend([Task::Step(step, focus), Task::Exchange([pair[astray], other])]);
        } else {
            self.record.slide(step.from, step.to);
        }
        Some(())
    }

    fn cross(&mut self, problem: &Problem, pair: Pair, since: usize) -> Option<()> {
        let (is_blocked, mut rooms) = (self.blocked(problem, Focus::Placed(pair)), Rooms::default());
        rooms.survey(&self.floor, &is_blocked);
        let [behind, junction] = pair.map(|piece| self.record.places[piece]);
        let loose: Vec<Spot> =
            self.loose(Focus::Placed(pair)).iter().map(|&piece| self.record.places[piece]).collect();
        let sidings @ [left, right] = rooms.sidings(&self.floor, junction, &loose)?;
        let is_siding = |tile| sidings.contains(&tile);
        while self.record.shift(&self.floor, &is_blocked, is_siding, |tile| !is_siding(tile)) {}
        let led_here = since..self.record.moves.len();
        for way in
            [&[junction, left][..], &[behind, junction, right], &[left, junction, behind], &[right, junction]]
        {
            way.windows(2).for_each(|ends| self.record.slide(ends[0], ends[1]));
        }
        self.record.retrace(led_here);
        Some(())
    }
}
