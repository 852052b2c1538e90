//! What is still to do of an order, and from where.

use bevy::prelude::*;
use tilenav::{Cursor, Feature};

use super::repeats::Progress;
use super::{Cause, Drive, Order, OrderState};
use crate::order::{AskedItem, Kind, Spot};
use crate::sources::Locator;
use crate::{NavGrid, NavPos, Path, PathRequest};

impl Order {
    /// The tile from which a new path has to start.
    pub fn stand(
        &self,
        grid: &NavGrid,
        locator: &Locator,
        entity: Entity,
        path: Option<&Path>,
    ) -> Option<NavPos> {
        let is_open = |tile: NavPos| grid.map.cost(&locator.mover(entity).0, tile.core()).is_some();
        // A platformer whose landing place is gone comes down from where it is.
        if let Drive::Crossing(landing) = self.drive
            && (locator.mover(entity).jump().is_none() || is_open(landing))
        {
            return Some(landing);
        }
        let step = path.and_then(|path| Some(path.core.onward(self.cursor(path)?).take(2)));
        let body = locator.tile_among(grid, entity, step.into_iter().flatten().map(Cursor::pos))?;
        // A physics body is not bound to follow its place into a new wall.
        let next = self.next_stand.filter(|next| {
            let is_bound = next.leash == 0.0 && !matches!(self.drive, Drive::Crossing(_));
            // Nor can it follow from behind one.
            let can_follow = || {
                [next.from, next.tile].contains(&body)
                    || !next.leash.is_finite()
                    || locator.is_disc(entity)
                    || grid.map.can_walk(&locator.mover(entity).0, body.core(), next.from.core())
            };
            next.is_binding && next.holds_for(grid, body) && (is_bound || is_open(next.tile) && can_follow())
        });
        Some(next.map_or(body, |next| next.tile))
    }

    /// The path, if it was walked for the very order that is being planned.
    fn path_so_far<'a>(&self, cause: Cause, path: Option<&'a Path>) -> Option<&'a Path> {
        if cause != Cause::Request || self.requests.progress().is_some() { path } else { None }
    }

    /// The terms of the next search: the present leg of a tour, with what is left of a cost limit.
    pub fn remainder(
        &self,
        cause: Cause,
        asked: &AskedItem,
        grid: &NavGrid,
        mover: &tilenav::Mover,
        stand: Option<NavPos>,
    ) -> Option<PathRequest> {
        let mut terms = asked.terms()?.clone();
        if cause == Cause::Request
            && let Some(Progress { leg, limit, spent, has_set_out }) = self.requests.progress()
        {
            terms = PathRequest { max_total_cost: limit, spent, has_set_out, ..terms.at_leg(leg) };
        }
        let Some(path) = self.path_so_far(cause, asked.path) else { return Some(terms) };
        let is_on_path = || path.tiles().any(|tile| Some(tile) == stand);
        // A point that is ordered again stays on its level while the path leads through another.
        if matches!(terms.goal.0, Kind::At(Spot::Point(..)))
            && let Kind::At(Spot::Tile(pinned)) = path.order.goal.0
            && terms.leg == path.order.leg
            && stand.is_some_and(|stand| stand.level != pinned.level)
            && is_on_path()
        {
            terms.goal = path.order.goal.clone();
            terms.end_offset = path.order.end_offset;
        }
        // A given start holds until the agent has set foot on the path.
        let cursor = self.cursor(path);
        if terms.start.is_some()
            && stand.is_some()
            && (cursor.is_some() || cause != Cause::Request && is_on_path())
        {
            terms.start = None;
        }
        if mover.turn_cost() > 0.0
            && let Some(last) = cursor
        {
            let here = path.core.onward(last).find(|tile| Some(NavPos::of(tile.pos())) == stand);
            terms.start_facing = path.core.facing_at(here.unwrap_or(last));
        }
        if terms.max_total_cost.is_some() {
            terms.spent = self.spent(path, grid, mover, stand);
        }
        terms.has_set_out |= mover.has(Feature::MoveEndingTiles)
            && terms.start.is_none()
            && (stand.unwrap_or(path.end()) != path.start());
        if self.state == OrderState::Departing { terms.next() } else { Some(terms) }
    }

    /// What the agent has paid for its order, up to a tile of its path.
    pub fn spent(&self, path: &Path, grid: &NavGrid, mover: &tilenav::Mover, stand: Option<NavPos>) -> f64 {
        let on_path = || path.cost_up_to(grid, mover, self.cursor(path), stand);
        self.course.spent.unwrap_or_else(|| path.order.spent + f64::from(on_path()))
    }

    /// Whether the agent is crossing a tile on its way. One that is not being walked rests wherever a new order finds it.
    pub fn is_passing(&self, cause: Cause, path: Option<&Path>, tile: NavPos) -> bool {
        let is_walked = !matches!(self.drive, Drive::Game | Drive::Paused);
        let path = if is_walked { path } else { self.path_so_far(cause, path) };
        path.filter(|path| tile != path.end() && !self.has_finished(path)).is_some_and(|path| {
            if tile == path.start() {
                self.plan.places.was_passing
            } else {
                path.tiles().any(|other| other == tile)
            }
        })
    }

    /// The answer to a repeated request, if nothing that it depends on has changed.
    pub fn known_answer(
        &self,
        cause: Cause,
        path: Option<&Path>,
        grid: &NavGrid,
        query: &tilenav::Query,
    ) -> Option<tilenav::Path> {
        let path = self.path_so_far(cause, path).filter(|path| {
            cause == Cause::Request
                && !path.order.names_set()
                && self.is_planned_on(grid.map.revision())
                && path.resolved.as_ref().is_some_and(|resolved| resolved.goal == query.goal)
                && (!path.is_partial() || path.order.max_cost.is_none())
                // The tiles under a line need not lie on a cheapest way.
                && (!query.any_angle || path.core.corners().iter().any(|corner| corner.pos == query.start))
        })?;
        let rest = path.rest_from(grid, &query.mover, query.start)?;
        query.max_cost.is_none_or(|most| rest.cost() <= most).then_some(rest)
    }
}
