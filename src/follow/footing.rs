//! What an agent at rest does when it cannot stand where it is: it falls, or steps out of the wall.

use bevy::prelude::*;
use tilenav::{Feature, Pos};

use super::{Crossing, FollowerItem, Frame, Means};
use crate::{NavGrid, NavPlane, NavPos};

/// What has become of an agent in the air.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fall {
    /// It has set out for the floor below.
    ToFloor,
    /// There is none, so it has dropped for this frame.
    Endless,
}

impl FollowerItem<'_, '_> {
    /// The tile on which it stands, or will when its step is done.
    fn resting_tile(&self, grid: &NavGrid) -> Option<Pos> {
        let next = self.order.next_stand().filter(|next| next.is_binding);
        next.map(|next| next.tile.core()).or_else(|| Some(self.footing(grid)?.pos))
    }

    /// Whether it can stand there without grazing a wall, or is not ours to move.
    pub(super) fn has_footing(&self, grid: &NavGrid) -> bool {
        let next = self.order.next_stand().filter(|next| next.is_binding);
        let tile = next.map(|next| next.tile.core()).or_else(|| Some(self.place(grid)?.pos));
        self.follow.is_none() || tile.is_none_or(|tile| grid.map.cost(&self.body.mover.0, tile).is_some())
    }

    /// Lets a mover that needs a floor fall straight down, if it is in the air and not walking.
    pub(super) fn fall(&mut self, frame: &Frame) -> Option<Fall> {
        let (grid, speed) = (frame.grid, self.speed()?);
        let needs_floor = self.body.mover.0.has(Feature::Stepping)
            || self.body.mover.jump().is_some() && grid.plane() == NavPlane::XY;
        let may_fall = needs_floor
            && self.order.obeys_gravity()
            && self.state().is_at_rest()
            && !self.body.is_stepping_out;
        let from = may_fall.then(|| self.footing(grid))??.pos;
        if let Some(to) = grid.map.floor_below(&self.body.mover.0, from) {
            self.set_crossing(Some(Crossing::new(from, to, Means::Climb(0.0))));
            return Some(Fall::ToFloor);
        }
        if let Some(to) = grid.map.landing(&self.body.mover.0, from) {
            self.set_crossing(Some(Crossing::new(from, to, Means::Flight(0.0))));
            return Some(Fall::ToFloor);
        }
        grid.map.is_over_abyss(&self.body.mover.0, from).then_some(())?;
        let velocity = grid.placement(*self.level)?.vector(Vec2::NEG_Y) * speed;
        let step = self.pose.to_local_vector(velocity * self.body.seconds);
        self.show_local(self.pose.local(&self.transform) + step);
        self.set_velocity(velocity);
        Some(Fall::Endless)
    }

    /// Whether it has set out from a wall, and has neither stopped nor come to open ground.
    pub(super) fn is_still_stepping_out(&self, grid: &NavGrid) -> bool {
        self.body.is_stepping_out
            && self.state().is_at_rest()
            && self.motion.velocity != Vec2::ZERO
            && self.footing(grid).is_some_and(|place| grid.map.cost(&self.body.mover.0, place.pos).is_none())
    }

    /// The way out of the wall in which it rests. What is not loaded is no wall to step out of.
    pub(super) fn way_out(&self, frame: &Frame) -> Option<tilenav::Path> {
        let (map, mover) = (&frame.grid.map, &self.body.mover.0);
        // A request is answered from where it was given.
        let is_busy = self.order.is_walking() || self.has_request || self.is_crossing();
        if is_busy || self.body.is_refused || self.speed().is_none() || self.has_footing(frame.grid) {
            return None;
        }
        let tile = self.resting_tile(frame.grid)?;
        let is_in_air = map.landing(mover, tile).or_else(|| map.floor_below(mover, tile)).is_some()
            || map.is_over_abyss(mover, tile);
        (!is_in_air && frame.layers.covers(frame.grid, NavPos::of(tile))).then(|| map.way_out(mover, tile))?
    }
}
