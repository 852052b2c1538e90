//! Where a jump has to stop, on a map that is plain but for a few odd tiles.
//!
//! A tile is odd if it costs other than most do, is the end of a link, or has lost a step to a thin wall
//! or a one-way tile. Jumping is exact wherever no tile of the three by three round it is odd. So scans
//! stop at all other tiles, and the search takes plain steps there (the idea is from Carlson et al. 2023).

use super::JumpBits;
use crate::Budget;
use crate::geometry::Point;
use crate::rules::{Exits, StepRules};
use crate::store::Cell;

/// With a larger share of odd tiles than one in this many, jumps are too short to be worth their upkeep.
const RARITY: usize = 48;
/// So many odd tiles are few on a map of any size.
const FEW: usize = 8;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    /// There are too many odd tiles, or they have not all been counted.
    #[default]
    Off,
    /// The stops round the cells before this one are marked.
    Marking(usize),
    Ready,
}

#[derive(Clone, Debug)]
pub(crate) struct JumpStops {
    /// The cost that most open tiles had when the tables were filled, and by how many votes it led.
    usual_cost: f32,
    lead: usize,
    /// A tile may count twice: for its cost, and for its exits.
    odd: usize,
    /// By how much all tiles together are cheaper than usual, in 1,024ths, each rounded up.
    bargains: u64,
    state: State,
    /// By level; `None` until the level has a stop.
    levels: Vec<Option<JumpBits>>,
}

impl Default for JumpStops {
    fn default() -> Self {
        Self { usual_cost: 1.0, lead: 0, odd: 0, bargains: 0, state: State::Off, levels: Vec::new() }
    }
}

impl JumpStops {
    /// Finds the majority in one pass (Boyer and Moore 1991). All votes come before any tile is counted.
    #[inline]
    pub fn vote(&mut self, cost: f32) {
        if self.lead == 0 {
            self.usual_cost = cost;
        }
        self.lead = if cost == self.usual_cost { self.lead + 1 } else { self.lead - 1 };
    }

    pub fn usual_cost(&self) -> f32 {
        self.usual_cost
    }

    /// The most that the cheaper tiles can take off a way, for each unit of a step's length.
    pub fn bargains(&self) -> f64 {
        self.bargains as f64 / 1024.0
    }

    /// The stops of a level, if they are all marked. A level with none has no bits.
    #[expect(clippy::option_option, reason = "not being ready differs from having none")]
    pub fn of_level(&self, number: usize) -> Option<Option<&JumpBits>> {
        (self.state == State::Ready).then(|| self.levels.get(number).and_then(Option::as_ref))
    }

    fn has_odd_cost(&self, cost: f32) -> bool {
        cost > 0.0 && cost != self.usual_cost
    }

    /// Counts a cell's new cost in place of its old one, and tells whether that changed its oddness.
    #[inline]
    pub fn count_cost(&mut self, old: f32, new: f32) -> bool {
        let (was_odd, is_odd) = (self.has_odd_cost(old), self.has_odd_cost(new));
        if was_odd || is_odd {
            let bargain = |cost: f32| {
                if cost > 0.0 {
                    ((f64::from(self.usual_cost) - f64::from(cost)) * 1024.0).ceil() as u64
                } else {
                    0
                }
            };
            self.bargains = self.bargains + bargain(new) - bargain(old);
            self.odd = self.odd + usize::from(is_odd) - usize::from(was_odd);
        }
        was_odd != is_odd
    }

    /// The same for its exits.
    #[inline]
    pub fn count_exits(&mut self, old: Exits, new: Exits) -> bool {
        self.odd = self.odd + usize::from(new.is_irregular()) - usize::from(old.is_irregular());
        old.is_irregular() != new.is_irregular()
    }

    fn is_odd(&self, rules: &StepRules, cell: Cell) -> bool {
        self.has_odd_cost(rules.cost(cell)) || rules.exits(cell).is_irregular()
    }

    fn most_odd(open_tiles: usize) -> usize {
        FEW + open_tiles / RARITY
    }

    /// Catches up with cells that have become odd or plain. The tables must be up to date.
    pub fn refresh(&mut self, rules: &StepRules, changed: &[Cell], open_tiles: usize) {
        // It stops at twice the number at which it starts, so that a map on the border does not keep doing both.
        if self.odd > 2 * Self::most_odd(open_tiles) {
            (self.state, self.levels) = (State::Off, Vec::new());
        }
        if self.state != State::Off {
            for &cell in changed {
                self.mark_round(rules, cell);
            }
        }
    }

    fn mark_round(&mut self, rules: &StepRules, cell: Cell) {
        let (level, is_odd) = (rules.layout().block(cell), self.is_odd(rules, cell));
        let round =
            |cell| level.cells_in(level.point(cell) - Point::splat(1), level.point(cell) + Point::splat(1));
        self.levels.resize_with(rules.layout().blocks.len(), || None);
        if self.levels[level.number].is_none() {
            self.levels[level.number] = JumpBits::new(level);
        }
        for near in round(cell) {
            let is_stop = is_odd || round(near).any(|other| self.is_odd(rules, other));
            if let Some(bits) = &mut self.levels[level.number] {
                bits.set(level.point(near), is_stop);
            }
        }
    }

    pub fn is_settled(&self, open_tiles: usize) -> bool {
        match self.state {
            State::Off => self.odd > Self::most_odd(open_tiles),
            State::Marking(_) => false,
            State::Ready => true,
        }
    }

    /// Marks the stops, if there are few enough. The tables must be complete.
    pub fn work(&mut self, rules: &StepRules, open_tiles: usize, budget: &mut Budget) {
        const BATCH: usize = 1024;
        let cells = rules.layout().len();
        while !self.is_settled(open_tiles) {
            self.state = match self.state {
                State::Off if self.odd == 0 => State::Ready,
                State::Off | State::Ready => State::Marking(0),
                State::Marking(next) if next >= cells => State::Ready,
                State::Marking(_) if budget.is_spent() => return,
                State::Marking(next) => {
                    for cell in (next..cells.min(next + BATCH)).map(|index| Cell(index as u32)) {
                        if self.is_odd(rules, cell) {
                            self.mark_round(rules, cell);
                            budget.spend(150);
                        }
                    }
                    budget.spend(2 * BATCH as u64);
                    State::Marking(next + BATCH)
                }
            };
        }
    }

    pub fn bytes(&self) -> usize {
        self.levels.iter().flatten().map(JumpBits::bytes).sum()
    }
}
