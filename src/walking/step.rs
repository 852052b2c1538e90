//! Lays out the stride that takes a walker to the next tile of its path.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Cursor, Leg, Pos};

use super::stride::Straight;
use super::walker::{Going, Halt, Walker};
use super::{Phase, Stride};
use crate::follow::DUE;
use crate::order::OrderState;
use crate::{LegKind, NavPos, Path};

/// A diagonal stride may miss the corner between its tiles by so much of a tile, on the side of a wall.
const CORNER_SLACK: f32 = 0.03;

impl Walker<'_, '_, '_, '_> {
    /// Starts the step that leaves a tile.
    pub(super) fn set_out(&mut self, path: &Path, here: Place, cursor: Cursor, speed: f32) -> Going {
        if self.stops_on(path, cursor) {
            return Err(self.stop_here());
        }
        let Some(next) = path.core.after(cursor) else {
            self.agent.arrive(self.frame, cursor.pos());
            return Err(Halt::Resting);
        };
        if !self.may_step(path, cursor, next) {
            return Err(Halt::Blocked);
        }
        let (from, to) = (cursor.pos(), next.pos());
        if self.agent.wait_at_gate(self.frame, from, to) {
            self.measure(path, next, path.core.step_length(cursor, next), 0.0);
            return Err(Halt::Crossing);
        }
        match path.core.corners()[next.corner()].leg {
            leg @ (Leg::Link | Leg::LevelStep)
                if leg == Leg::LevelStep
                    || self.agent.follow.as_ref().is_some_and(|follow| follow.stops_at_links()) =>
            {
                self.measure(path, next, 0.0, 0.0);
                if !self.agent.enter_link(self.frame, from, to, self.agent.body.seconds) {
                    return Err(Halt::Crossing);
                }
                self.head_for(path, Place { pos: to, offset: [0.0; 2] }, next, speed)
            }
            leg @ (Leg::Jump | Leg::Fall) => {
                self.measure(path, next, path.core.step_length(cursor, next), 0.0);
                if !self.agent.take_off(self.frame, from, to, LegKind::of(leg, true), self.agent.body.seconds)
                {
                    return Err(Halt::Crossing);
                }
                if !self.agent.is_lost() {
                    self.enter(NavPos::of(to));
                }
                Err(Halt::Landed)
            }
            Leg::Wrap(_) if !self.agent.is_physics() => self.wrap(path, here, next, speed),
            Leg::Link | Leg::Wrap(_) => {
                self.agent.jump(self.frame.grid, to);
                self.head_for(path, Place { pos: to, offset: [0.0; 2] }, next, speed)
            }
            _ => {
                self.head_for(path, here, next, speed)?;
                self.aim.straight = self.straight_after(path, next);
                Ok(())
            }
        }
    }

    /// Heads across a joined edge, as if the agent were beyond the far one.
    pub(super) fn wrap(&mut self, path: &Path, here: Place, next: Cursor, speed: f32) -> Going {
        let Leg::Wrap(way) = path.core.corners()[next.corner()].leg else { return Err(Halt::Blocked) };
        let offset = Vec2::from(here.offset) - IVec2::from(way.offset()).as_vec2();
        self.head_for(path, Place { pos: next.pos(), offset: offset.into() }, next, speed)?;
        self.stride.phase = Phase::Wrapping;
        Ok(())
    }

    fn straight_after(&self, path: &Path, aim: Cursor) -> Option<Straight> {
        let agent = &self.agent;
        let is_steady = agent.order.state() == OrderState::Following
            && !(agent.is_slowed_by_cost()
                || agent.is_physics()
                || self.aim.corner.is_some()
                || agent.body.mover.0.has_gates());
        let (tiles, end) =
            (is_steady.then(|| path.core.run_after(aim))??, path.core.corners()[aim.corner()].pos);
        let end =
            agent.world_at(self.placement(NavPos::of(end).level).ok()?, Place { pos: end, offset: [0.0; 2] });
        Some(Straight { tiles, end: agent.pose.to_local(end), length: self.stride.left })
    }

    pub(super) fn may_step(&self, path: &Path, from: Cursor, to: Cursor) -> bool {
        let (map, mover) = (&self.frame.grid.map, &self.agent.body.mover.0);
        self.agent.order.state() == OrderState::Following
            || match path.core.corners()[to.corner()].leg {
                Leg::Link | Leg::LevelStep | Leg::Jump | Leg::Fall => {
                    map.can_step(mover, from.pos(), to.pos())
                }
                Leg::Escape if map.cost(mover, from.pos()).is_none() => true,
                _ => map.can_walk(mover, from.pos(), to.pos()),
            }
    }

    /// Heads for a tile, by way of the corner of a wall if a straight line would cut through that.
    #[inline]
    pub(super) fn head_for(&mut self, path: &Path, here: Place, aim: Cursor, speed: f32) -> Going {
        let corner = if here.offset == [0.0; 2] { None } else { self.corner_to_pass(path, here, aim) };
        self.head_straight_for(path, here, aim, corner, speed)
    }

    fn corner_to_pass(&self, path: &Path, here: Place, aim: Cursor) -> Option<Place> {
        let (map, to, lattice) = (&self.frame.grid.map, aim.pos(), path.core.corners()[aim.corner()].lattice);
        let step = IVec2::from(lattice.coordinates(to)) - IVec2::from(lattice.coordinates(here.pos));
        if step.abs() != IVec2::ONE || lattice.is_hex() {
            return None;
        }
        let (from, corner) = (Vec2::from(here.offset), step.as_vec2() / 2.0);
        let line = (step.as_vec2() + Vec2::from(path.core.offset(aim)) - from).normalize_or_zero();
        let miss = line.perp_dot(corner - from) * (step.x * step.y) as f32;
        let side = lattice.shifted(here.pos, if miss > 0.0 { [step.x, 0] } else { [0, step.y] });
        let is_clear = || {
            map.can_walk(&self.agent.body.mover.0, here.pos, side)
                && map.can_walk(&self.agent.body.mover.0, side, to)
        };
        (miss.abs() > CORNER_SLACK && !is_clear()).then_some(Place { pos: to, offset: (-corner).into() })
    }

    #[inline]
    pub(super) fn head_straight_for(
        &mut self,
        path: &Path,
        here: Place,
        aim: Cursor,
        corner: Option<Place>,
        speed: f32,
    ) -> Going {
        let placement = self.placement(NavPos::of(aim.pos()).level)?;
        let middle = if self.is_stopping() { [0.0; 2] } else { path.core.offset(aim) };
        let offset = corner.map_or(middle, |corner| corner.offset);
        let (way, left) = self.way(here, aim.pos(), offset)?;
        self.measure(
            path,
            aim,
            left,
            corner.map_or(0.0, |corner| Vec2::from(corner.offset).distance(middle.into())),
        );
        let per_tile = if left > 0.0 { placement.vector(way / left) } else { Vec2::ZERO };
        let pace = (speed / self.agent.motion.progress.stride_factor).clamp(1e-20, 1e20);
        let target =
            self.agent.pose.to_local(self.agent.world_at(placement, Place { pos: aim.pos(), offset }));
        if !target.is_finite() {
            return Err(Halt::Blocked);
        }
        let local_tile = self.agent.pose.to_local_vector(per_tile);
        *self.stride = Stride { phase: Phase::Cruising, target, per_tile: local_tile, left, pace };
        self.aim.tile = Some(aim);
        self.aim.corner = corner;
        self.aim.straight = None;
        // A step of next to no length has no direction worth showing.
        if left > DUE {
            self.agent.set_velocity(per_tile * pace);
        }
        Ok(())
    }

    /// The way to a point of a tile in lattice coordinates, and its length.
    #[inline]
    pub(super) fn way(&self, here: Place, tile: Pos, offset: [f32; 2]) -> Going<(Vec2, f32)> {
        let lattice = self.placement(NavPos::of(tile).level)?.lattice;
        let [from, to] = [here.pos, tile].map(|pos| IVec2::from(lattice.coordinates(pos)));
        let way = (to - from).as_vec2() + Vec2::from(offset) - Vec2::from(here.offset);
        Ok((way, lattice.length(way.into())))
    }

    #[inline]
    pub(super) fn measure(&mut self, path: &Path, next: Cursor, stride: f32, before_next: f32) {
        let slowed = self.agent.is_slowed_by_cost().then_some(&self.agent.body.mover.0);
        let progress = &mut self.agent.motion.progress;
        progress.measure(path, next, &self.frame.grid.map, slowed);
        progress.stride = stride;
        progress.before_next = before_next;
    }

    /// Where the stride puts the agent.
    pub(super) fn shown(&self, path: &Path) -> Vec2 {
        let near_side = || {
            let (last, aim) = self.agent.order.cursor(path).zip(self.aim.tile)?;
            let Leg::Wrap(way) = path.core.corners().get(aim.corner())?.leg else { return None };
            let placement = self.frame.grid.placement(*self.agent.level)?;
            let step = IVec2::from(way.offset()).as_vec2();
            let done = 1.0 - self.stride.left / placement.lattice.length(step.into());
            let place = Place { pos: last.pos(), offset: (step * done).into() };
            (done < 0.5).then(|| self.agent.pose.to_local(self.agent.world_at(placement, place)))
        };
        (self.stride.phase == Phase::Wrapping).then(near_side).flatten().unwrap_or(self.stride.position())
    }
}
