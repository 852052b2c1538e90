//! What a path is worth on the grid as it is now.

use std::borrow::Cow;

use bevy::prelude::*;
use tilenav::steer::Range;
use tilenav::{Cursor, Pos};

use super::{Distances, GoalContext, ResolvedGoal, Spot};
use crate::sources::Round;
use crate::{Mover, NavGrid, NavPos, Path, PathRequest};

impl NavGrid {
    /// The world direction in which an agent was asked to face at the end of its path.
    pub(crate) fn end_heading(&self, path: &Path) -> Option<Dir2> {
        let way = IVec2::from(path.wanted_facing()?.offset()).as_vec2();
        Dir2::new(self.placement(path.end().level)?.vector(way)).ok()
    }
}

impl Path {
    pub(crate) fn planned(
        core: tilenav::Path,
        order: PathRequest,
        resolved: Option<ResolvedGoal>,
        grid: &NavGrid,
        mover: &tilenav::Mover,
    ) -> Self {
        let costs = order.max_total_cost.map(|_| grid.map.costs_along(mover, &core).into());
        let mut path = Self::new(core, order);
        path.resolved = resolved.map(Into::into);
        path.costs = costs;
        path
    }

    /// The goal in tiles; `None` for a tracked one that the planner has not read yet.
    pub(crate) fn resolved(&self, grid: &NavGrid, mover: &Mover) -> Option<Cow<'_, ResolvedGoal>> {
        let afresh = || self.order.goal.resolve(&GoalContext::new(grid, None, mover, self.start()));
        self.resolved.as_deref().map(Cow::Borrowed).or_else(|| afresh().ok().map(Cow::Owned))
    }

    /// Its goal as a disc sees it, if that is a range. The goal in tiles is given.
    pub(crate) fn range(&self, goal: &tilenav::Goal) -> Option<Range> {
        let index = self.core.goal_index();
        let Distances { min, max, needs_sight } = self.order.goal.distances(index)?;
        let goal = if let tilenav::Goal::CheapestOf(goals) = goal { goals.get(index?)? } else { goal };
        let &tilenav::Goal::Around { area, .. } = goal else { return None };
        let is_tile = area == area.anchor().into()
            && !matches!(self.order.goal.spot(), Some(Spot::Entity(_) | Spot::Body(..)));
        let round = self.order.round_target.or(is_tile.then(Round::default));
        Some(Range { target: Round::target(round, area), min, max, needs_sight })
    }

    /// Whether a tile is still a place of the goal, or of the member that the path was meant to reach.
    pub(crate) fn has_goal_on(&self, grid: &NavGrid, mover: &Mover, tile: NavPos) -> bool {
        self.resolved(grid, mover).is_none_or(|resolved| {
            let member = match &resolved.goal {
                tilenav::Goal::CheapestOf(goals) => self.goal_index().and_then(|index| goals.get(index)),
                _ => None,
            };
            grid.map.satisfies(&mover.0, member.unwrap_or(&resolved.goal), tile.core())
        })
    }

    /// The path from one of its tiles on, if that is still legal.
    pub(crate) fn rest_from(
        &self,
        grid: &NavGrid,
        mover: &tilenav::Mover,
        tile: Pos,
    ) -> Option<tilenav::Path> {
        let cursor = self.core.onward(self.core.start()).find(|cursor| cursor.pos() == tile)?;
        grid.map.path_from(mover, &self.core, cursor)
    }

    /// What an agent has paid that has reached `cursor`, and now stands on a tile that may be further on.
    pub(crate) fn cost_up_to(
        &self,
        grid: &NavGrid,
        mover: &tilenav::Mover,
        cursor: Option<Cursor>,
        tile: Option<NavPos>,
    ) -> f32 {
        let reached = self.core.onward(self.core.start()).position(|at| Some(at) == cursor).unwrap_or(0);
        let steps = reached + self.tiles().skip(reached).position(|at| Some(at) == tile).unwrap_or(0);
        let costs = self.costs.clone().unwrap_or_else(|| grid.map.costs_along(mover, &self.core).into());
        // A path that was saved and then cut has lost its prices, and pays by its share of steps.
        costs
            .get(steps)
            .copied()
            .unwrap_or_else(|| self.cost() * steps as f32 / (self.tiles().count() - 1).max(1) as f32)
    }
}
