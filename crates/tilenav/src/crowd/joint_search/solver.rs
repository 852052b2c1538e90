//! Tries the ways to solve a problem, the cheapest first, and can pause at any time.

use super::estimate::{Estimate, NO_WAY};
use super::greedy::Greedy;
use super::sorter::Sorter;
use super::{Move, Problem, shortcuts};
use crate::Budget;
use crate::random::Random;
use crate::search::Outcome;

/// The work of a greedy search before pairs are worked out, which most problems do not need, and after.
const QUICK_WORK: u64 = 500_000;
const GREEDY_WORK: u64 = 2_000_000;
/// More pieces than this are neither worked out in pairs nor sorted, as the plan would take too long.
pub(in crate::crowd) const MOST_SORTED: usize = 24;
const MOST_PASSES: usize = 12;

/// What a solution has to achieve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::crowd) enum Demand {
    AllTargets,
    /// As many as can be reached, but at least that of the first piece.
    FirstTarget,
}

#[derive(Clone, Debug)]
enum Stage {
    QuickGreedy(Greedy),
    Pairs,
    Greedy(Greedy),
    Sort(Sorter),
    /// A greedy search with no target but that of the first piece.
    Lone(Greedy),
    Shorten {
        moves: Vec<Move>,
        passes: usize,
    },
}

#[derive(Clone, Debug)]
pub(in crate::crowd) struct Solver {
    pub problem: Problem,
    estimate: Estimate,
    demand: Demand,
    stage: Stage,
    /// What is left for this stage, and what sorting is allowed.
    allowance: Budget,
    sorting_work: u64,
    random: Random,
}

impl Solver {
    pub fn new(
        problem: Problem,
        demand: Demand,
        sorting_work: u64,
        random: Random,
        budget: &mut Budget,
    ) -> Self {
        let (estimate, allowance) = (Estimate::new(&problem, budget), Budget::new(QUICK_WORK));
        let stage = Stage::QuickGreedy(Greedy::new(&problem, random.clone()));
        let mut solver = Self { problem, estimate, demand, stage, allowance, sorting_work, random };
        for piece in 0..solver.problem.pieces.len() {
            if solver.estimate.alone(piece, solver.problem.pieces[piece].start) == NO_WAY {
                solver.drop_target(piece);
            }
        }
        solver
    }

    pub fn run(&mut self, budget: &mut Budget) -> Outcome<Vec<Move>> {
        while !budget.is_spent() {
            if self.problem.pieces[0].target.is_none() {
                return Outcome::Exhausted;
            }
            let mut part = Budget::new(budget.left().min(self.allowance.left()));
            let outcome = self.work(&mut part);
            budget.spend(part.spent());
            self.allowance.spend(part.spent());
            match outcome {
                Outcome::Found(moves) if matches!(self.stage, Stage::Shorten { .. }) => {
                    return Outcome::Found(moves);
                }
                Outcome::Found(moves) => self.enter(Stage::Shorten { moves, passes: 0 }, u64::MAX),
                Outcome::Paused if !self.allowance.is_spent() => {}
                _ if self.move_on(budget) => {}
                _ => return Outcome::Exhausted,
            }
        }
        Outcome::Paused
    }

    fn work(&mut self, budget: &mut Budget) -> Outcome<Vec<Move>> {
        let Self { problem, estimate, .. } = self;
        match &mut self.stage {
            Stage::QuickGreedy(search) | Stage::Greedy(search) | Stage::Lone(search) => {
                search.run(problem, estimate, budget)
            }
            Stage::Pairs => {
                let Some(pair) = estimate.missing_pair(problem) else { return Outcome::Exhausted };
                if !estimate.add_pair(problem, pair, budget) {
                    let later = pair[usize::from(problem.pieces[pair[1]].target.is_some())];
                    self.drop_target(if self.demand == Demand::AllTargets && pair[0] == 0 {
                        0
                    } else {
                        later
                    });
                }
                Outcome::Paused
            }
            Stage::Sort(sorter) => {
                if !sorter.run(problem, estimate, budget) && budget.spent() < self.allowance.left() {
                    return Outcome::Paused;
                }
                let (moves, places) = sorter.finish(problem);
                let needed = if self.demand == Demand::AllTargets { places.len() } else { 1 };
                if problem.is_solved_by(&places[..needed]) {
                    Outcome::Found(moves)
                } else {
                    Outcome::Exhausted
                }
            }
            Stage::Shorten { moves, passes } => {
                let count = moves.len();
                shortcuts::take(problem, moves, budget);
                *passes += 1;
                let is_done = moves.len() == count || *passes == MOST_PASSES;
                if is_done { Outcome::Found(std::mem::take(moves)) } else { Outcome::Paused }
            }
        }
    }

    /// Tells whether there is anything left to try.
    fn move_on(&mut self, budget: &mut Budget) -> bool {
        let is_small = self.problem.pieces.len() <= MOST_SORTED;
        let greedy = || Greedy::new(&self.problem, self.random.clone());
        match self.stage {
            Stage::QuickGreedy(_) if is_small => self.enter(Stage::Pairs, u64::MAX),
            Stage::Pairs => self.enter(Stage::Greedy(greedy()), GREEDY_WORK),
            Stage::Greedy(_) => {
                self.problem.drop_one_way_moves();
                let sorter = Sorter::new(&self.problem, &mut self.random, budget);
                self.enter(Stage::Sort(sorter), self.sorting_work);
            }
            Stage::QuickGreedy(_) | Stage::Sort(_) if self.demand == Demand::FirstTarget => {
                self.enter(Stage::Lone(greedy()), GREEDY_WORK);
                (1..self.problem.pieces.len()).for_each(|piece| self.drop_target(piece));
            }
            _ => return false,
        }
        true
    }

    fn enter(&mut self, stage: Stage, work: u64) {
        self.stage = stage;
        self.allowance = Budget::new(work);
    }

    fn drop_target(&mut self, piece: usize) {
        self.problem.pieces[piece].target = None;
        self.estimate.set_target(&self.problem, piece);
    }
}
