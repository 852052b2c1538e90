//! How the lengths of steps become the 16-bit numbers that landmarks add up.

use super::bearing::{self, Bearing};
use super::{COLUMNS, Distance, FAR};
use crate::Diagonals;
use crate::cost::{self, Cost};
use crate::index::CostStats;
use crate::rules::{End, StepRules};
use crate::store::Cell;

/// A straight step on the usual ground is at least so many units long.
const COARSEST: Cost = 5;

/// Every step is rounded down to whole units, so sums of them are exact and never too high.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Scale {
    pub unit: Cost,
    /// Whether half of each end's cost is taken out of a step.
    pub is_balanced: bool,
    /// By column.
    pub bearings: [Bearing; COLUMNS],
}

fn usual_step(stats: &CostStats) -> Cost {
    cost::step(cost::STRAIGHT as f32, stats.usual)
}

impl Scale {
    /// The scale for a map that is about as wide as it is high, and easy to cross.
    pub fn guess(rules: &StepRules, stats: &CostStats) -> Self {
        let tiles = (1.52 * (rules.layout().len() as f64).sqrt()).max(600.0);
        Self::reaching(tiles * usual_step(stats) as f64, rules, stats)
    }

    /// One that reaches so many times further; `None` if it cannot get any coarser.
    pub fn stretched(self, times: f64, rules: &StepRules, stats: &CostStats) -> Option<Self> {
        let range = times * self.unit as f64 * f64::from(FAR);
        Some(Self::reaching(range, rules, stats)).filter(|coarser| coarser.unit > self.unit)
    }

    /// Of the units that reach far enough, the one that loses least in rounding the map's steps.
    fn reaching(range: f64, rules: &StepRules, stats: &CostStats) -> Self {
        let is_square = rules.layout().levels().iter().any(|level| !level.lattice.is_hex());
        let has_diagonals = is_square && rules.mover.diagonals != Diagonals::Never && !rules.is_platformer();
        let lengths = [cost::STRAIGHT, if has_diagonals { rules.diagonal } else { cost::STRAIGHT }];
        let steps = |tile_cost| lengths.map(|length| cost::step(length as f32, tile_cost));
        let loss = |unit: Cost| -> f64 {
            let share = |step: Cost| (step % unit) as f64 / step as f64;
            // Ways keep to cheap ground, even where there is little of it, and go straight more than not.
            let weighted = |(cost, cells): (f32, u64)| {
                let [straight, diagonal] = steps(cost).map(share);
                (2.0 * straight + diagonal) * (cells as f64).sqrt() / f64::from(cost)
            };
            stats.costs().map(weighted).sum()
        };
        let finest = ((range / f64::from(FAR)) as Cost).clamp(1, usual_step(stats) / COARSEST);
        let dividing = |step: Cost| (step / finest / 2..=step / finest).map(move |parts| step / parts.max(1));
        let units = steps(stats.usual).into_iter().flat_map(dividing);
        let units = units.filter(|&unit| unit <= usual_step(stats) / COARSEST).map(|unit| (loss(unit), unit));
        let bearings = if rules.is_platformer() { bearing::UNDER_GRAVITY } else { Default::default() };
        let best = units.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        Self { unit: best.map_or(finest, |best| best.1), is_balanced: wants_balance(rules, stats), bearings }
    }

    pub fn suits(self, rules: &StepRules, stats: &CostStats) -> bool {
        // A map that has only just become varied is not worth new landmarks.
        if self.is_balanced {
            !rules.has_links()
        } else {
            !wants_balance(rules, stats) || stats.irregular < stats.open / 16
        }
    }

    #[inline]
    pub fn shrink(self, length: Cost) -> Distance {
        (length as i64 as f64 / self.unit as i64 as f64) as Distance
    }

    /// The part of a cell's cost that is left out of the distances.
    #[inline]
    pub fn half(self, tile_cost: f32) -> Cost {
        if self.is_balanced { cost::step((cost::STRAIGHT / 2) as f32, tile_cost) } else { 0 }
    }

    /// The most that the distances of two neighbours may differ by.
    #[inline]
    pub fn between(self, length: f32, a: f32, b: f32) -> Distance {
        let (low, high) = if a < b { (a, b) } else { (b, a) };
        self.shrink(cost::step(length, low) + self.half(high) - self.half(low))
    }

    /// Calls `visit` with each cell joined to `cell`, the most that their distances may differ by, and which way that holds.
    #[inline]
    pub fn joins(self, rules: &StepRules, cell: Cell, mut visit: impl FnMut(Cell, Distance, Bearing)) {
        if rules.is_platformer() {
            return self.arcs(rules, cell, &mut visit);
        }
        let level = rules.layout().level_of(cell);
        let (around, lengths, own) = (level.around(cell), rules.lengths(level), rules.cost(cell));
        for side in rules.joins(cell, &around) {
            let other = around.cell(side);
            visit(
                other,
                self.between(lengths[usize::from(side.is_diagonal())], own, rules.cost(other)),
                Bearing::Both,
            );
        }
        if rules.exits(cell).is_linked() {
            for end in [End::Entrance, End::Exit] {
                rules
                    .links_and_leaps(cell, end)
                    .for_each(|(far, cost)| visit(far, self.shrink(cost), Bearing::Both));
                if end == End::Entrance || !rules.is_two_way() {
                    for (far, length) in rules.level_steps(cell, end) {
                        visit(far, self.between(length as f32, own, rules.cost(far)), Bearing::Both);
                    }
                }
            }
        }
    }

    /// The same with each way out and each way in on its own.
    fn arcs(self, rules: &StepRules, cell: Cell, visit: &mut dyn FnMut(Cell, Distance, Bearing)) {
        let level = rules.layout().level_of(cell);
        let around = level.around(cell);
        for side in rules.exits(cell).steps {
            visit(
                around.cell(side),
                self.shrink(rules.step_cost(level, side, around.cell(side))),
                Bearing::Outward,
            );
        }
        for side in rules.entries(cell, &around) {
            visit(around.cell(side), self.shrink(rules.step_cost(level, side, cell)), Bearing::Inward);
        }
        for (end, bearing) in [(End::Entrance, Bearing::Outward), (End::Exit, Bearing::Inward)] {
            rules.links(cell, end).for_each(|(far, cost)| visit(far, self.shrink(cost), bearing));
        }
    }
}

/// A link's cost has no halves, and where few costs differ they are not worth looking up.
fn wants_balance(rules: &StepRules, stats: &CostStats) -> bool {
    stats.is_varied() && !rules.has_links() && rules.diagonal >= cost::STRAIGHT
}
