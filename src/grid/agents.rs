//! What an agent's own state means on the grid: where it stands, and what its path is worth now.

use std::borrow::Cow;

use bevy::prelude::*;
use tilenav::{Cursor, Leg, Mark, Pos};

use crate::components::{Applied, NextStand, RequestOptions, RequestState, ResolvedGoal};
use crate::grid::{GoalContext, Locator};
use crate::{Mover, NavGrid, NavPos, Path};

impl Applied {
    /// The obstacle and the extra cost that an entity has in the grid.
    pub fn own_marks(applied: Option<&Self>, grid: &NavGrid) -> impl Iterator<Item = Mark> + Clone + use<> {
        let applied = applied.filter(|applied| applied.grid_identity == grid.identity);
        applied.map_or([None; 2], |applied| applied.marks).into_iter().flatten()
    }

    /// An entity's mover, for which those do not count.
    pub fn mover_of<'a>(applied: Option<&Self>, mover: &'a Mover, grid: &NavGrid) -> Cow<'a, Mover> {
        let (marks, mut mover) = (Self::own_marks(applied, grid), Cow::Borrowed(mover));
        if marks.clone().next().is_some() {
            mover.to_mut().0.ignore(marks);
        }
        mover
    }
}

impl NavGrid {
    /// The world direction in which an agent was asked to face at the end of its path.
    pub(crate) fn end_heading(&self, path: &Path) -> Option<Dir2> {
        let way = IVec2::from(path.wanted_facing()?.offset()).as_vec2();
        Dir2::new(self.placement(path.end().level)?.vector(way)).ok()
    }
}

impl NextStand {
    pub fn holds_for(self, grid: &NavGrid, body: NavPos) -> bool {
        body == self.from || body == self.tile || grid.range(body, self.from) <= self.leash.into()
    }
}

impl RequestState {
    /// The rules by which the planner has found an agent's path, so that a detour keeps to them too.
    pub fn rules<'a>(
        &self,
        grid: &NavGrid,
        own: &'a Mover,
        applied: Option<&Applied>,
        path: Option<&Path>,
    ) -> Cow<'a, Mover> {
        let (mut mover, path) =
            (Applied::mover_of(applied, own, grid), path.filter(|path| !self.has_finished(path)));
        if let Some((threat, berth)) = path.and_then(|path| path.resolved.as_ref()?.shunned) {
            mover.to_mut().0.shun(threat, berth);
        }
        mover
    }

    /// The tile from which a new path has to start.
    pub fn stand(
        &self,
        grid: &NavGrid,
        locator: &Locator,
        entity: Entity,
        path: Option<&Path>,
    ) -> Option<NavPos> {
        // A platformer whose landing place is gone comes down from where it is.
        let can_land = |&tile: &NavPos| {
            let mover = locator.mover(entity);
            mover.jump().is_none() || grid.cost(mover, tile).is_some()
        };
        locator.landing(entity).filter(can_land).or_else(|| {
            let step =
                path.zip(self.cursor).into_iter().flat_map(|(path, last)| path.core.onward(last).take(2));
            let body = locator.tile_among(grid, entity, step.map(Cursor::pos))?;
            // A physics body is not bound to follow its place into a new wall.
            let is_open = |tile: NavPos| grid.map.cost(&locator.mover(entity).0, tile.core()).is_some();
            let next = self.next_stand.filter(|next| {
                next.is_binding && next.holds_for(grid, body) && (next.leash == 0.0 || is_open(next.tile))
            });
            Some(next.map_or(body, |next| next.tile))
        })
    }
}

impl Path {
    pub(crate) fn planned(
        core: tilenav::Path,
        order: RequestOptions,
        resolved: Option<ResolvedGoal>,
        grid: &NavGrid,
        mover: &tilenav::Mover,
    ) -> Self {
        let costs = order.max_total_cost.map(|_| grid.map.costs_along(mover, &core).into());
        Self { resolved, costs, ..Self::new(core, order) }
    }

    /// The goal in tiles; `None` for a tracked one that the planner has not read yet.
    pub(crate) fn resolved(&self, grid: &NavGrid, mover: &Mover) -> Option<Cow<'_, ResolvedGoal>> {
        let afresh =
            || self.order.goal.resolve(&GoalContext { grid, locator: None, mover, start: self.start() });
        self.resolved.as_ref().map(Cow::Borrowed).or_else(|| afresh().ok().map(Cow::Owned))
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
        let is_escaping =
            self.core.after(cursor).is_some_and(|next| self.core.corners()[next.corner()].leg == Leg::Escape);
        grid.map
            .path_from(mover, &self.core, cursor)
            .filter(|_| !is_escaping || grid.map.cost(mover, tile).is_none())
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
