//! The tiles from which a field spreads, and what each is worth.

use std::sync::Arc;

use super::{Field, Ways};
use crate::cost::{self, Cost};
use crate::index::Graph;
use crate::limits::MAX_COST;
use crate::query::target;
use crate::store::Cell;
use crate::{Budget, Goal, Mover, PathError, Pos};

/// The work of listing a seed and planting it.
const SEED_WORK: u64 = 20;

#[derive(Clone, Debug)]
pub(super) enum Source {
    /// Each tile of the goal is worth 0.
    Goal,
    Seeds(Arc<[(Pos, f32)]>),
    /// Each tile is worth its cost in another field, times a negative number (Walker 2010).
    Fleeing {
        toward: Box<Field>,
        boldness: f32,
    },
}

impl Field {
    /// An empty field in which a tile costs the least, over the seeds, of the seed's value plus the way there. Seeds that are
    /// blocked or off the map are skipped.
    pub fn from_seeds(seeds: Arc<[(Pos, f32)]>, mover: Mover) -> Self {
        Self { source: Source::Seeds(seeds), ..Self::new(Goal::AnyOf(Arc::default()), mover) }
    }

    /// An empty field that leads away from a goal. Each step further from that is worth `boldness` steps of running, so above 1
    /// a way past the threat to a far exit beats a near corner. A [`max_cost`](Self::max_cost) counts from the threat.
    pub fn fleeing(threat: Goal, mover: Mover, boldness: f32) -> Self {
        let toward = Box::new(Self::new(threat.clone(), mover.clone()));
        Self { source: Source::Fleeing { toward, boldness }, ..Self::new(threat, mover) }
    }

    /// The open seeds in order, each with its value above the lowest, and that lowest value.
    pub(super) fn list_roots(
        &self,
        graph: &Graph,
        budget: &mut Budget,
    ) -> Result<(Vec<(Cell, Cost)>, f64), PathError> {
        let mut seeds: Vec<(Cell, f64)> = match &self.source {
            Source::Goal => {
                let mut cells = Vec::new();
                target::list_all(graph, &self.goal, &mut cells)?;
                budget.spend(target::listing_work(&self.goal) + SEED_WORK * cells.len() as u64);
                return Ok((cells.into_iter().map(|cell| (cell, 0)).collect(), 0.0));
            }
            Source::Seeds(seeds) => open_seeds(graph, seeds)?,
            &Source::Fleeing { boldness, .. } if !(0.0..=MAX_COST).contains(&boldness) => {
                return Err(PathError::InvalidWeight(boldness));
            }
            Source::Fleeing { toward, boldness } => {
                let mut seeds = Vec::new();
                toward.for_each_cost(|cell, cost| {
                    seeds.push((cell, -f64::from(*boldness) * f64::from(toward.report(cost))));
                });
                seeds
            }
        };
        budget.spend(3 * SEED_WORK * seeds.len() as u64);
        seeds.retain(|seed| {
            graph.may_end_on(seed.0) && self.max_cost.is_none_or(|most| seed.1 <= most.into())
        });
        let lowest = seeds.iter().map(|seed| seed.1).reduce(f64::min).unwrap_or(0.0);
        let scale = cost::STRAIGHT as f64 / f64::from(self.mover.straight);
        let fixed = |(cell, value): (Cell, f64)| {
            (cell, (((value - lowest) * scale).round() as Cost).min(cost::OVERFLOW))
        };
        let mut roots: Vec<(Cell, Cost)> = seeds.into_iter().map(fixed).collect();
        roots.sort_unstable();
        roots.dedup_by_key(|root| root.0);
        Ok((roots, lowest))
    }

    /// The field must be complete. A tile may come several times.
    fn for_each_cost(&self, mut visit: impl FnMut(Cell, Cost)) {
        match &*self.ways {
            Ways::Blocks(blocks) => blocks.for_each_reached(|place, _, cost| visit(blocks.cell(place), cost)),
            Ways::Tree(field) => {
                let cells = field.tree.nodes.iter().filter(|node| !node.is_cut()).map(|node| node.cell());
                for cell in cells {
                    self.way_from(self.layout.pos(cell), None).inspect(|way| visit(cell, way.1));
                }
            }
        }
    }
}

fn open_seeds(graph: &Graph, seeds: &[(Pos, f32)]) -> Result<Vec<(Cell, f64)>, PathError> {
    if let Some(&(_, value)) = seeds.iter().find(|seed| !(-MAX_COST..=MAX_COST).contains(&seed.1)) {
        return Err(PathError::InvalidSeed(value));
    }
    let open: Vec<_> =
        seeds.iter().filter_map(|&(pos, value)| Some((graph.open_cell(pos)?, value.into()))).collect();
    match (open.is_empty(), seeds.is_empty()) {
        (false, _) => Ok(open),
        (true, true) => Err(PathError::EmptyGoal),
        _ if seeds.iter().any(|seed| graph.layout().contains(seed.0)) => Err(PathError::GoalBlocked),
        _ => Err(PathError::GoalOutOfBounds),
    }
}
