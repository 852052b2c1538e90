//! Finds where a walker is, and which tile of its path it should head for.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Cursor, Leg};

use super::rejoin::{Joining, join};
use super::stride::Phase;
use super::walker::{ARRIVING, Going, Halt, Walker};
use crate::{NavPos, Path};

fn is_walked(path: &Path, tile: Cursor) -> bool {
    !matches!(
        path.core.corners()[tile.corner()].leg,
        Leg::Link | Leg::LevelStep | Leg::Wrap(_) | Leg::Jump | Leg::Fall
    )
}

impl Walker<'_, '_, '_, '_> {
    /// The last tile of its path that the agent has reached.
    fn last(&self, path: &Path) -> Cursor {
        self.agent.order.cursor(path).unwrap_or(path.core.start())
    }

    /// Where the agent is. On the edge of the tile that it has left or is heading for, that tile counts.
    pub(super) fn here(&self, path: &Path) -> Going<Place> {
        let place = self.agent.place(self.frame.grid).ok_or(Halt::Lost)?;
        let expected = path.core.onward(self.last(path)).take(1 + usize::from(self.aim.tile.is_some()));
        Ok(self.frame.grid.footing(&self.agent.body.mover, place, expected.map(Cursor::pos)))
    }

    pub(super) fn locate_on_path(&mut self, path: &Path, speed: f32) -> Going {
        self.bring_round();
        let (map, here, is_stopping) = (&self.frame.grid.map, self.here(path)?, self.is_stopping());
        let may_stay = is_stopping && !self.has_to_pass(path, here.pos);
        if may_stay && Vec2::from(here.offset).length() < ARRIVING && !self.is_about_to_arrive() {
            return Err(self.stop_here());
        }
        let (last, is_limited) = (self.last(path), path.order.max_total_cost.is_some());
        let aim = self.aim.tile.unwrap_or(last);
        // Edits behind an agent go unnoticed, and steps that it takes twice are paid for once.
        let may_go_back = self.agent.order.is_planned_on(map.revision()) && !is_limited;
        let is_gate = |from, to: Cursor| map.gate(&self.agent.body.mover.0, from, to.pos()).is_some();
        let cursor = match join(map, &self.agent.body.mover.0, &path.core, (last, aim), here.pos) {
            Joining::AsBefore if last != aim && is_walked(path, aim) && self.may_step(path, last, aim) => {
                return self.head_for(path, here, aim, speed);
            }
            Joining::AsBefore if here.pos == aim.pos() => aim,
            Joining::AsBefore => last,
            Joining::On(cursor) => cursor,
            Joining::Back(cursor) if may_go_back || is_stopping => cursor,
            _ if is_stopping => return Err(self.stop_here()),
            Joining::Beside(aim) if !is_limited && !is_gate(here.pos, aim) => {
                self.agent.order.reach(aim);
                self.head_for(path, here, aim, speed)?;
                // This step is no part of its path, so it would hear of no edit there.
                self.stride.phase = Phase::Locating;
                return Ok(());
            }
            _ => return Err(Halt::Lost),
        };
        self.aim.entered.get_or_insert(NavPos::of(here.pos));
        self.enter(NavPos::of(here.pos));
        self.agent.order.reach(cursor);
        self.aim.tile = Some(cursor);
        match path.core.after(cursor).filter(|&next| {
            (!may_stay || self.has_set_out(path, here, cursor, next))
                && self.may_step(path, cursor, next)
                && map.gate(&self.agent.body.mover.0, cursor.pos(), next.pos()).is_none()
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
    fn bring_round(&mut self) {
        let grid = self.frame.grid;
        if self.agent.is_physics()
            && let Some(place) = self.agent.place(grid)
            && let Some((level, placement)) =
                grid.map.level(place.pos.level).zip(grid.placement(*self.agent.level))
            && level.wrapped(place.pos) != place.pos
        {
            self.agent.show(placement, Place { pos: level.wrapped(place.pos), ..place });
        }
    }

    /// Whether the agent is on its way from the middle of a tile across a joined edge.
    fn is_wrapping(&self, path: &Path, here: Place, next: Cursor) -> bool {
        let Leg::Wrap(way) = path.core.corners()[next.corner()].leg else { return false };
        let (step, offset) = (IVec2::from(way.offset()).as_vec2(), Vec2::from(here.offset));
        !self.agent.is_physics() && step.dot(offset) > 0.0 && step.perp_dot(offset).abs() < ARRIVING
    }

    /// Whether the agent has not quite reached the middle of the tile that it is heading for.
    fn is_about_to_arrive(&self) -> bool {
        self.aim.tile.is_some() && self.stride.left < 2.0 * ARRIVING
    }

    /// Measures the way of an agent that stands still, unless its last stride on that path has.
    pub(super) fn measure_at_rest(&mut self, path: &Path) {
        if self.agent.motion.progress.is_on(path) {
            return;
        }
        let (start, here) = (path.core.start(), self.here(path).ok());
        let last = here.and_then(|here| path.core.onward(start).find(|tile| tile.pos() == here.pos));
        let next = path.core.after(last.unwrap_or(start)).unwrap_or(last.unwrap_or(start));
        let left = match here {
            Some(here) if last.is_some() && is_walked(path, next) => {
                self.way(here, next.pos(), path.core.offset(next)).ok()
            }
            _ => None,
        };
        let left = left.map_or_else(|| path.core.step_length(last.unwrap_or(start), next), |way| way.1);
        self.measure(path, next, left, 0.0);
    }
}
