//! Finds where a walker is, and which tile of its path it should head for.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Cursor, Leg, Wrap};

use super::leap::LeapStage;
use super::{ARRIVING, Going, Walker};
use crate::follow::join::{Joining, join};
use crate::{MotionState, NavPos, Path};

fn is_walked(path: &Path, tile: Cursor) -> bool {
    !matches!(path.core.corners()[tile.corner()].leg, Leg::Link | Leg::Wrap(_) | Leg::Jump | Leg::Fall)
}

impl Walker<'_, '_, '_> {
    pub(super) fn place(&self) -> Option<Place> {
        let world = self.agent.motion.to_world(self.agent.motion.local(&self.agent.transform));
        self.grid.placement(*self.agent.level)?.locate(world, self.mover.to_centre())
    }

    /// Where the agent is. On the edge of the tile that it has left or is heading for, that tile counts.
    pub(super) fn here(&self, path: &Path) -> Going<Place> {
        let place = self.place().ok_or(MotionState::Waiting)?;
        let last = self.agent.request_state.cursor;
        let expected =
            path.core.onward(last.unwrap_or(path.core.start())).take(1 + usize::from(last.is_some()));
        Ok(self.grid.footing(&self.mover, place, expected.map(Cursor::pos)))
    }

    pub(super) fn locate_on_path(&mut self, path: &Path, speed: f32) -> Going {
        if !self.grid.has_levels() {
            return Err(MotionState::Waiting);
        }
        self.bring_round()?;
        let (mut here, is_stopping) = (self.here(path), self.agent.request_state.stops_on_next_tile);
        let is_centred = here.is_ok_and(|here| Vec2::from(here.offset).length() < ARRIVING);
        if is_stopping && is_centred && !self.is_about_to_arrive() {
            return Err(self.stop_here(path));
        }
        let step = self.agent.request_state.cursor.zip(self.agent.motion.aim);
        let joining =
            here.map_or(Joining::Off, |here| join(&self.grid.map, &self.mover.0, &path.core, step, here.pos));
        // Edits behind an agent go unnoticed, and steps that it takes twice are paid for once.
        let may_go_back = self.agent.request_state.planned_for == Some(self.grid.map.revision())
            && path.order.max_total_cost.is_none();
        let cursor = match (joining, step) {
            (Joining::AsBefore, Some((last, aim)))
                if last != aim && is_walked(path, aim) && self.may_step(path, last, aim) =>
            {
                return self.head_for(path, here?, aim, speed);
            }
            (Joining::AsBefore, Some((_, aim))) if here?.pos == aim.pos() => aim,
            (Joining::AsBefore, Some((cursor, _))) | (Joining::On(cursor), _) => cursor,
            (Joining::Back(cursor), _) if may_go_back || is_stopping => cursor,
            (Joining::Beside(_) | Joining::Off, _) if is_stopping => return Err(self.stop_here(path)),
            (Joining::Beside(_) | Joining::Off, None) if path.order.start.is_some() && !path.is_loaded => {
                self.jump(path.start())?;
                self.agent.motion.entered = None;
                here = self.here(path);
                path.core.start()
            }
            (Joining::Beside(aim), _) if path.order.max_total_cost.is_none() => {
                self.agent.request_state.cursor = Some(aim);
                return self.head_for(path, here?, aim, speed);
            }
            _ => {
                self.agent.request_state.needs_replan = true;
                return Err(MotionState::Waiting);
            }
        };
        let here = here?;
        if path.is_loaded
            && step.is_none()
            && cursor.pos() == path.core.end()
            && is_centred
            && self.leap == LeapStage::Grounded
        {
            // It had arrived before it was saved.
            self.agent.request_state.is_finished = true;
            return Err(MotionState::at_end_of(path));
        }
        self.agent.motion.entered.get_or_insert(NavPos::of(here.pos));
        self.enter(NavPos::of(here.pos));
        (self.agent.request_state.cursor, self.agent.motion.aim) = (Some(cursor), Some(cursor));
        match path.core.after(cursor).filter(|&next| {
            (!is_stopping || self.has_set_out(path, here, cursor, next)) && self.may_step(path, cursor, next)
        }) {
            // From anywhere in a tile, the way to the middle of the next is clear.
            Some(next) if is_walked(path, next) => self.head_for(path, here, next, speed),
            Some(next) if self.is_wrapping(path, here, next) => self.wrap(path, here, next, speed),
            _ => self.head_for(path, here, cursor, speed),
        }
    }

    /// Whether the agent is nearer to the next tile than the middle of its own is.
    fn has_set_out(&self, path: &Path, here: Place, own: Cursor, next: Cursor) -> bool {
        let left = self.way(here, next.pos(), path.core.offset(next)).map(|way| way.1);
        is_walked(path, next)
            && left.is_ok_and(|left| left < path.core.step_length(own, next) - 2.0 * ARRIVING)
    }

    /// Puts a body that has been pushed past a joined edge on the far side.
    fn bring_round(&mut self) -> Going {
        let level = self.grid.map.level(self.agent.level.core()).filter(|level| level.wrap != Wrap::None);
        let Some(level) = level.filter(|_| self.agent.follow.velocity_only) else { return Ok(()) };
        let (placement, to_centre) = (self.placement(*self.agent.level)?, self.mover.to_centre());
        let world = self.agent.motion.to_world(self.agent.motion.local(&self.agent.transform));
        if let Some(place) =
            placement.locate(world, to_centre).filter(|place| level.wrapped(place.pos) != place.pos)
        {
            let world = placement.world(level.wrapped(place.pos), Vec2::from(place.offset) + to_centre);
            self.show(self.agent.motion.to_local(world.truncate()));
        }
        Ok(())
    }

    /// Whether the agent is on its way from the middle of a tile across a joined edge.
    fn is_wrapping(&self, path: &Path, here: Place, next: Cursor) -> bool {
        let Leg::Wrap(way) = path.core.corners()[next.corner()].leg else { return false };
        let (step, offset) = (IVec2::from(way.offset()).as_vec2(), Vec2::from(here.offset));
        !self.agent.follow.velocity_only && step.dot(offset) > 0.0 && step.perp_dot(offset).abs() < ARRIVING
    }

    /// Whether the agent has not quite reached the middle of the tile that it is heading for.
    fn is_about_to_arrive(&self) -> bool {
        self.agent.request_state.cursor.is_some() && self.agent.stride.left < 2.0 * ARRIVING
    }

    /// Measures the way of an agent that stands still, unless its last stride on that path has.
    pub(super) fn measure_at_rest(&mut self, path: &Path) {
        let progress = &self.agent.motion.progress;
        if progress.next.is_some_and(|(id, _)| id == path.id) && !progress.is_whole_path {
            return;
        }
        let (start, here) = (path.core.start(), self.here(path).ok());
        let last = here.and_then(|here| path.core.onward(start).find(|tile| tile.pos() == here.pos));
        let next = path.core.after(last.unwrap_or(start)).unwrap_or(last.unwrap_or(start));
        let left = here
            .filter(|_| last.is_some() && is_walked(path, next))
            .and_then(|here| Some(self.way(here, next.pos(), path.core.offset(next)).ok()?.1));
        let left = left.unwrap_or_else(|| path.core.step_length(last.unwrap_or(start), next));
        self.measure(path, next, left, 0.0);
    }
}
