//! Answers that end where the mover's move does: at its cost limit, or in a zone.

use super::{Answer, Search};
use crate::index::Graph;
use crate::query::target;
use crate::{Budget, Corner, Feature, Leg, Map, Path, PathError, Query};

/// The work of pricing one tile of a path.
const PRICING: u64 = 40;

impl Search {
    /// As much of the best way as the mover can pay for.
    pub(super) fn cut_short(&self, map: &Map, path: Path, budget: &mut Budget) -> Answer {
        let Query { ref mover, or_closest: true, max_cost: Some(most), .. } = self.query else {
            return Ok(path);
        };
        if path.cost <= most {
            return Ok(path);
        }
        let mut cut = map.path_up_to(mover, &path, most).map_err(|_| PathError::OverCostLimit)?;
        budget.spend(PRICING * cut.tiles().count() as u64);
        cut.expanded = path.expanded;
        let is_stranded = self.query.is_passing_start && map.is_pass_only(mover, cut.end());
        if is_stranded { Err(PathError::OverCostLimit) } else { Ok(cut) }
    }

    /// The answer for a mover whose move has ended where it stands, or will where it lands.
    pub(super) fn held_by_zone(&self, graph: &Graph) -> Option<Answer> {
        let Query { start, ref goal, ref mover, has_set_out, or_closest, max_cost, .. } = self.query;
        let fall = mover.has(Feature::MoveEndingTiles).then(|| graph.fall_from_pos(start))?;
        let cell = fall.map(|fall| fall.cell).or_else(|| graph.open_cell(start).filter(|_| has_set_out));
        let cell = cell.filter(|&cell| graph.ends_move(cell))?;
        let (end, lattice) = (graph.layout().pos(cell), graph.layout().level_of(cell).lattice());
        let corners = [Corner::new(start, lattice, Leg::Start), Corner::new(end, lattice, Leg::Fall)];
        let cost = fall.map_or(0.0, |fall| mover.report(fall.cost));
        let mut path = Path::new(&corners[..=usize::from(fall.is_some())], cost).under(graph, [None; 2]);
        Some(goal.check().and_then(|()| {
            if max_cost.is_some_and(|most| cost > most) {
                Err(PathError::OverCostLimit)
            } else if target::is_met(graph, goal, cell) {
                path.goal_index = target::index_of(graph, goal, end);
                Ok(path)
            } else if or_closest {
                Ok(path.cut_short())
            } else {
                Err(PathError::Unreachable)
            }
        }))
    }
}
