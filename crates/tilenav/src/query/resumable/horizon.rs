//! Leaves out the members of a large goal that lie too far away to be the cheapest.
//!
//! The search is first given those that are about as near as the nearest. Its answer stands if no way past that
//! horizon could be as cheap. Otherwise the horizon is widened.

use super::{Answer, Search};
use crate::geometry::Extent;
use crate::index::Graph;
use crate::query::target;
use crate::{Budget, Goal, Lattice, PathError, Pos, Query, cost};

/// So many members are listed sooner than they are sifted.
const FEW: usize = 12;
/// The work of checking a member and measuring how far away it is.
const MEMBER_WORK: u64 = 5;

#[derive(Clone, Debug)]
pub(super) struct Horizon {
    pub asked: Query,
    /// For each member, the fewest steps that could lead to it.
    steps: Vec<u32>,
    /// Members that are further away than this are left out.
    radius: u32,
    /// The numbers of the others.
    kept: Vec<u32>,
}

impl Horizon {
    fn keeps_all_within(&self, steps: f32) -> bool {
        let wider = steps as u32;
        wider <= self.radius || self.steps.iter().filter(|&&own| own <= wider).count() == self.kept.len()
    }
}

/// The least that a step costs; `None` if some way could be cheaper than its length says.
fn cheapest_step(graph: &Graph, start: Pos) -> Option<f32> {
    let level = graph.layout().level_of(graph.open_cell(start)?);
    let length = cost::STRAIGHT.min(graph.diagonal) as f32 / cost::STRAIGHT as f32;
    (!graph.has_links() && !level.wraps()).then(|| graph.cheapest() * length * graph.mover.straight)
}

impl Search {
    pub(super) fn draw_horizon(&mut self, graph: &Graph, budget: &mut Budget) {
        let query = &self.query;
        let count = match &query.goal {
            Goal::AnyOf(tiles) => tiles.len(),
            Goal::CheapestOf(goals) => goals.len(),
            _ => 0,
        };
        let may_narrow = count > FEW && query.heuristic.is_none() && !self.is_watched;
        let level = || cheapest_step(graph, query.start).and(graph.layout().level(query.start.level));
        let Some(level) = may_narrow.then(level).flatten() else { return };
        budget.spend(MEMBER_WORK * count as u64);
        let (lattice, start) = (level.lattice(), level.lattice().point(query.start));
        let steps_to = |extent: Extent| {
            if extent.level == query.start.level { extent.gap(start).square_steps() as u32 } else { u32::MAX }
        };
        let to_tile = |pos: Pos| match lattice {
            Lattice::Square if pos.level == query.start.level => {
                pos.x.abs_diff(start.x).max(pos.y.abs_diff(start.y))
            }
            _ => steps_to(Extent::at(pos.level, lattice.point(pos))),
        };
        let to_member = |goal: &Goal| match *goal {
            Goal::Tile(pos) => to_tile(pos),
            Goal::Beside { corner, width: 1, height: 1 } => to_tile(corner).saturating_sub(graph.mover.size),
            _ => target::bounds(goal, lattice, graph.mover.size).map_or(0, steps_to),
        };
        let steps: Vec<u32> = match &query.goal {
            Goal::AnyOf(tiles) => tiles.iter().map(|&pos| to_tile(pos)).collect(),
            Goal::CheapestOf(goals) => goals.iter().map(to_member).collect(),
            _ => Vec::new(),
        };
        let nearest = steps.iter().copied().min().unwrap_or(0);
        let detour = 1.5 * graph.usual_cost() / graph.cheapest();
        self.horizon = Some(Box::new(Horizon { asked: query.clone(), steps, radius: 0, kept: Vec::new() }));
        self.widen_horizon(((nearest as f32 + 0.7) * detour.min(4.0)) as u32);
    }

    /// Begins again with the members that lie within a radius, or with the whole query if that leaves few out.
    fn widen_horizon(&mut self, radius: u32) {
        let Some(mut horizon) = self.horizon.take() else { return };
        horizon.radius = radius;
        horizon.kept.clear();
        horizon.kept.extend(
            horizon.steps.iter().zip(0..).filter(|(steps, _)| **steps <= radius).map(|entry| entry.1),
        );
        self.attempt = None;
        self.query = horizon.asked.clone();
        if horizon.kept.len() + FEW < horizon.steps.len() && radius < u32::MAX {
            let kept = horizon.kept.iter().map(|&index| index as usize);
            self.query.goal = match &horizon.asked.goal {
                Goal::AnyOf(tiles) => Goal::AnyOf(kept.map(|index| tiles[index]).collect()),
                Goal::CheapestOf(goals) => Goal::CheapestOf(kept.map(|index| goals[index].clone()).collect()),
                whole => whole.clone(),
            };
            // Such a limit only cuts the answer short, but it still rules out a tolerance.
            if self.query.max_cost.take_if(|_| self.query.or_closest).is_some() {
                self.query.tolerance = 0.0;
            }
            self.query.or_closest = false;
            self.horizon = Some(horizon);
        }
    }

    /// The answer to what was asked; `None` if the search has to go on with more members.
    pub(super) fn check_horizon(
        &mut self,
        graph: &Graph,
        answer: Answer,
        budget: &mut Budget,
    ) -> Option<Answer> {
        let Some(horizon) = &self.horizon else { return Some(answer) };
        let radius = match (answer, cheapest_step(graph, self.query.start)) {
            (Ok(mut path), Some(step)) if horizon.keeps_all_within(path.cost / step * 1.0001) => {
                path.goal_index = path.goal_index.map(|index| horizon.kept[index as usize]);
                self.query = horizon.asked.clone();
                self.horizon = None;
                return Some(Ok(path));
            }
            (Ok(path), Some(step)) => {
                ((path.cost / step * 1.001) as u32).max(horizon.radius).saturating_add(1)
            }
            (Err(PathError::OverCostLimit), _) | (_, None) => u32::MAX,
            (Err(_), _) => horizon.radius.saturating_add(1).saturating_mul(4),
        };
        budget.spend(horizon.steps.len() as u64);
        self.widen_horizon(radius);
        None
    }
}
