//! Two sprints that run toward each other (Ikeda et al. 1994).
//!
//! Each takes half the difference of the two estimates as its own. So it also learns how far the other estimate
//! falls short on the ground that it has covered, and together they expand about a fifth less than one alone.

use super::sprint::Lookout;
use super::{Estimate, Forward, Outcome, Sprint, Tolerance};
use crate::Budget;
use crate::cost::Cost;
use crate::index::Graph;
use crate::store::Cell;

/// The work that one end does before the other has its turn.
const TURN: u64 = 1500;
/// Added to every estimate, so that none is negative.
const OFFSET: Cost = 1 << 62;

struct Difference<'a, E> {
    ahead: &'a E,
    behind: &'a E,
}

impl<E: Estimate> Estimate for Difference<'_, E> {
    const WORK: u64 = 2 * E::WORK;

    #[inline(always)]
    fn remaining(&self, cell: Cell) -> Cost {
        (OFFSET + self.ahead.remaining(cell) - self.behind.remaining(cell)) / 2
    }

    #[inline]
    fn prefetch(&self, index: usize) {
        self.ahead.prefetch(index);
    }
}

/// The first of each pair sets out from the start, and the second from the goal.
#[derive(Debug, Default)]
pub(crate) struct TwoWay {
    pub sprints: [Sprint; 2],
    /// The cheapest way so far, by its cost and a cell that both have reached.
    best: Option<(Cost, Cell)>,
}

#[derive(Debug)]
pub(crate) struct PackedTwoWay {
    sprints: Vec<Sprint>,
    best: Option<(Cost, Cell)>,
}

impl TwoWay {
    /// Copies the first so many sprints without their tables.
    pub fn pack(&self, count: usize) -> PackedTwoWay {
        PackedTwoWay { sprints: self.sprints[..count].iter().map(Sprint::pack).collect(), best: self.best }
    }

    pub fn unpack(&mut self, packed: &PackedTwoWay) {
        for (sprint, packed) in self.sprints.iter_mut().zip(&packed.sprints) {
            sprint.unpack(packed);
        }
        self.best = packed.best;
    }

    /// Each estimate heads for the other end. Neither may fall by more than a step costs.
    pub fn start(&mut self, graph: &Graph, ends: [Cell; 2], estimates: &[impl Estimate; 2]) {
        self.best = None;
        for (side, sprint) in self.sprints.iter_mut().enumerate() {
            let estimate = Difference { ahead: &estimates[side], behind: &estimates[1 - side] };
            sprint.start(graph, &[ends[side]], Tolerance::NONE, |cell| estimate.remaining(cell));
        }
    }

    /// What it finds is the cell at which the two meet. It is as [`Sprint::run`] otherwise.
    pub fn run(
        &mut self,
        graph: &Graph,
        estimates: &[impl Estimate; 2],
        budget: &mut Budget,
    ) -> Option<Outcome<Cell>> {
        while !budget.is_spent() {
            let [forward, backward] = &mut self.sprints;
            // A cheaper way would have an open cell at each end, whose two keys add up to less than this.
            let bound =
                self.best.map(|(cost, _)| (cost + OFFSET).saturating_sub(backward.lowest_keys().start));
            if let Some(bound) = bound.filter(|&bound| bound <= forward.lowest_keys().end) {
                forward.close_at(bound);
            }
            let side = usize::from(!forward.is_closing() && backward.expanded < forward.expanded);
            let (own, other) = if side == 0 { (forward, &*backward) } else { (backward, &*forward) };
            let steps = Forward::canonical(graph).reversed_if(side == 1);
            let estimate = Difference { ahead: &estimates[side], behind: &estimates[1 - side] };
            let mut lookout = Meeting { other, best: &mut self.best };
            let turn = |turn: &mut Budget| own.run(&steps, &estimate, &mut lookout, Tolerance::NONE, turn);
            if budget.lend(TURN, turn)? != Outcome::Paused {
                return Some(self.best.map_or(Outcome::Exhausted, |(_, cell)| Outcome::Found(cell)));
            }
        }
        Some(Outcome::Paused)
    }
}

struct Meeting<'a> {
    other: &'a Sprint,
    best: &'a mut Option<(Cost, Cell)>,
}

impl Lookout for Meeting<'_> {
    #[inline]
    fn goal(&self) -> Cell {
        Cell::OUTSIDE
    }

    #[inline]
    fn prefetch(&self, index: usize) {
        self.other.prefetch(index);
    }

    #[inline]
    fn note(&mut self, cell: Cell, cost: Cost) {
        if let Some(rest) = self.other.cost_to(cell)
            && self.best.is_none_or(|best| cost + rest < best.0)
        {
            *self.best = Some((cost + rest, cell));
        }
    }
}
