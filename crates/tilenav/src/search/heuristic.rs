use super::Estimate;
use crate::PathError;
use crate::cost::{self, Cost};
use crate::geometry::{Extent, Point};
use crate::index::Graph;
use crate::store::{Cell, LevelLayout};

/// An estimate for textbook A\*, counted in straight steps.
///
/// Paths stay optimal while the estimate never overshoots. With a weight of at most 1, no tile
/// cheaper than 1, no links, and a diagonal step no cheaper than a straight one, that holds for:
///
/// | Heuristic | Optimal when |
/// |---|---|
/// | `NONE` | always, on any map |
/// | `OCTILE`, `CHEBYSHEV` | always |
/// | `EUCLIDEAN` | there are no diagonals, or they cost at least √2 straight steps |
/// | `MANHATTAN`, `HAMMING` | there are no diagonals, or they cost at least 2 straight steps |
///
/// On hexes, octile, Manhattan and Chebyshev all count hex steps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Heuristic {
    metric: Metric,
    weight: f32,
    reopens: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
enum Metric {
    Octile,
    Manhattan,
    Euclidean,
    Chebyshev,
    Hamming,
    Zero,
}

impl Heuristic {
    /// Diagonal steps at the mover's price for them, then straight ones.
    pub const OCTILE: Self = Self::of(Metric::Octile);
    /// Columns plus rows.
    pub const MANHATTAN: Self = Self::of(Metric::Manhattan);
    /// The straight line.
    pub const EUCLIDEAN: Self = Self::of(Metric::Euclidean);
    /// The greater of columns and rows.
    pub const CHEBYSHEV: Self = Self::of(Metric::Chebyshev);
    /// How many of the two coordinates differ.
    pub const HAMMING: Self = Self::of(Metric::Hamming);
    /// No estimate: Dijkstra's search.
    pub const NONE: Self = Self::of(Metric::Zero);

    const fn of(metric: Metric) -> Self {
        Self { metric, weight: 1.0, reopens: false }
    }

    /// Multiplies the estimate. Above 1, fewer tiles are expanded and paths may be longer.
    #[must_use]
    pub const fn weight(self, weight: f32) -> Self {
        Self { weight, ..self }
    }

    /// Lets a cheaper way reopen a closed tile.
    #[must_use]
    pub const fn reopening(self) -> Self {
        Self { reopens: true, ..self }
    }

    pub(crate) const fn reopens(self) -> bool {
        self.reopens
    }

    pub(crate) fn check(self) -> Result<(), PathError> {
        if self.weight.is_finite() && self.weight >= 0.0 {
            Ok(())
        } else {
            Err(PathError::InvalidWeight(self.weight))
        }
    }
}

/// Above this many goals, the estimate aims at the box round them.
const MEASURED_GOALS: usize = 64;

pub(crate) struct NamedEstimate<'a> {
    pub heuristic: Heuristic,
    pub graph: &'a Graph<'a>,
    pub extent: Option<Extent>,
    pub goals: &'a [Cell],
}

impl NamedEstimate<'_> {
    fn measure(&self, level: LevelLayout, delta: Point) -> Cost {
        let (lattice, x, y) = (level.lattice(), f64::from(delta.x.abs()), f64::from(delta.y.abs()));
        let straight = cost::STRAIGHT as f64;
        let length = match self.heuristic.metric {
            Metric::Zero => 0.0,
            Metric::Hamming => straight * (x.min(1.0) + y.min(1.0)),
            Metric::Euclidean => straight * lattice.euclidean(delta),
            _ if lattice.is_hex() => straight * f64::from(delta.hex_steps()),
            Metric::Manhattan => straight * (x + y),
            Metric::Chebyshev => straight * x.max(y),
            Metric::Octile => {
                straight * (x - y).abs() + (self.graph.diagonal as f64).min(2.0 * straight) * x.min(y)
            }
        };
        ((length * f64::from(self.heuristic.weight)) as Cost).min(cost::OVERFLOW)
    }
}

impl Estimate for NamedEstimate<'_> {
    const WORK: u64 = 26;

    fn remaining(&self, cell: Cell) -> Cost {
        let level = self.graph.layout().level_of(cell);
        if (1..=MEASURED_GOALS).contains(&self.goals.len()) {
            let pos = level.pos(cell);
            let here = self.goals.iter().filter(|&&goal| level.holds(goal));
            return here
                .map(|&goal| self.measure(level, level.shape.delta(pos, level.pos(goal))))
                .min()
                .unwrap_or(0);
        }
        // On hexes and across joined edges, the nearest point of a box is not the clamped one.
        let is_flat = !level.lattice().is_hex() && level.shape.wrap == crate::Wrap::None;
        let extent = self.extent.filter(|extent| is_flat && extent.level == level.shape.level());
        extent.map_or(0, |extent| self.measure(level, extent.gap(level.point(cell))))
    }
}
