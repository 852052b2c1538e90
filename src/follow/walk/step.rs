//! Lays out the stride that takes a walker to the next tile of its path.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Cursor, Leg, Pos};

use super::{AgentItem, Going, Walker};
use crate::components::{Crossing, DUE, Phase, Straight, Stride};
use crate::{MotionState, NavPos, Path};

/// A diagonal stride may miss the corner between its tiles by so much of a tile, on the side of a wall.
const CORNER_SLACK: f32 = 0.03;

impl Walker<'_, '_, '_> {
    /// Starts the step that leaves a tile.
    pub(super) fn set_out(&mut self, path: &Path, here: Place, cursor: Cursor, speed: f32) -> Going {
        if self.agent.request_state.stops_on_next_tile {
            return Err(self.stop_here(path));
        }
        let Some(next) = path.core.after(cursor) else { return Err(self.finish(path)) };
        if !self.may_step(path, cursor, next) {
            return Err(MotionState::Waiting);
        }
        let (from, to) = (NavPos::of(cursor.pos()), NavPos::of(next.pos()));
        match path.core.corners()[next.corner()].leg {
            Leg::Link if self.agent.follow.waits_at_links => {
                self.agent.follow.crossing = Some(Crossing::new(from, to));
                self.measure(path, next, 0.0, 0.0);
                self.cross_link()
            }
            Leg::Jump | Leg::Fall => self.take_off(path, cursor, next),
            Leg::Wrap(_) if !self.agent.follow.velocity_only => self.wrap(path, here, next, speed),
            Leg::Link | Leg::Wrap(_) => {
                self.jump(to)?;
                self.head_for(path, Place { pos: next.pos(), offset: [0.0; 2] }, next, speed)
            }
            _ => {
                self.head_for(path, here, next, speed)?;
                self.agent.motion.straight = self.straight_after(path, next);
                Ok(())
            }
        }
    }

    /// Heads across a joined edge, as if the agent were beyond the far one.
    pub(super) fn wrap(&mut self, path: &Path, here: Place, next: Cursor, speed: f32) -> Going {
        let Leg::Wrap(way) = path.core.corners()[next.corner()].leg else { return Err(MotionState::Waiting) };
        let offset = Vec2::from(here.offset) - IVec2::from(way.offset()).as_vec2();
        self.head_for(path, Place { pos: next.pos(), offset: offset.into() }, next, speed)?;
        self.agent.stride.phase = Phase::Wrapping;
        Ok(())
    }

    fn straight_after(&self, path: &Path, aim: Cursor) -> Option<Straight> {
        let AgentItem { follow, request_state, motion, stride, .. } = &self.agent;
        let is_steady = !(follow.slows_on_dear_tiles
            || follow.velocity_only
            || request_state.is_doubted
            || motion.corner.is_some());
        let (tiles, end) =
            (path.core.run_after(aim).filter(|_| is_steady)?, path.core.corners()[aim.corner()].pos);
        let end = self.placement(NavPos::of(end).level).ok()?.world(end, self.mover.to_centre());
        Some(Straight { tiles, end: motion.to_local(end.truncate()), length: stride.left })
    }

    pub(super) fn may_step(&self, path: &Path, from: Cursor, to: Cursor) -> bool {
        !self.agent.request_state.is_doubted
            || self.grid.map.can_step(&self.mover.0, from.pos(), to.pos())
            || path.core.corners()[to.corner()].leg == Leg::Escape
                && self.grid.map.cost(&self.mover.0, from.pos()).is_none()
    }

    /// Heads for a tile, by way of the corner of a wall if a straight line would cut through that.
    #[inline]
    pub(super) fn head_for(&mut self, path: &Path, here: Place, aim: Cursor, speed: f32) -> Going {
        let corner = if here.offset == [0.0; 2] { None } else { self.corner_to_pass(path, here, aim) };
        self.head_straight_for(path, here, aim, corner, speed)
    }

    fn corner_to_pass(&self, path: &Path, here: Place, aim: Cursor) -> Option<Place> {
        let (map, to, lattice) = (&self.grid.map, aim.pos(), path.core.corners()[aim.corner()].lattice);
        let step = IVec2::from(lattice.coordinates(to)) - IVec2::from(lattice.coordinates(here.pos));
        if step.abs() != IVec2::ONE || lattice.is_hex() {
            return None;
        }
        let (from, corner) = (Vec2::from(here.offset), step.as_vec2() / 2.0);
        let line = (step.as_vec2() + Vec2::from(path.core.offset(aim)) - from).normalize_or_zero();
        let miss = line.perp_dot(corner - from) * (step.x * step.y) as f32;
        let side = lattice.shifted(here.pos, if miss > 0.0 { [step.x, 0] } else { [0, step.y] });
        let is_clear =
            || map.can_step(&self.mover.0, here.pos, side) && map.can_step(&self.mover.0, side, to);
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
        let middle =
            if self.agent.request_state.stops_on_next_tile { [0.0; 2] } else { path.core.offset(aim) };
        let offset = corner.map_or(middle, |corner| corner.offset);
        let (way, left) = self.way(here, aim.pos(), offset)?;
        self.measure(
            path,
            aim,
            left,
            corner.map_or(0.0, |corner| Vec2::from(corner.offset).distance(middle.into())),
        );
        let per_tile = if left > 0.0 { placement.vector(way / left) } else { Vec2::ZERO };
        let motion = &mut *self.agent.motion;
        let pace = (speed / motion.progress.stride_factor).clamp(1e-20, 1e20);
        let target = motion
            .to_local(placement.world(aim.pos(), Vec2::from(offset) + self.mover.to_centre()).truncate());
        if !target.is_finite() {
            return Err(MotionState::Waiting);
        }
        *self.agent.stride =
            Stride { phase: Phase::Cruising, target, per_tile: motion.to_local_vector(per_tile), left, pace };
        (motion.aim, motion.corner, motion.straight) = (Some(aim), corner, None);
        // A step of next to no length has no direction worth showing.
        motion.set_velocity(if left > DUE { per_tile * pace } else { motion.velocity });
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
        let slowed = self.agent.follow.slows_on_dear_tiles.then_some(&self.mover.0);
        let progress = &mut self.agent.motion.progress;
        progress.measure(path, next, &self.grid.map, slowed);
        (progress.stride, progress.before_next) = (stride, before_next);
    }

    /// Where the stride puts the agent.
    pub(super) fn shown(&self, path: &Path) -> Vec2 {
        let (stride, motion) = (&*self.agent.stride, &*self.agent.motion);
        let near_side = || {
            let (last, aim) = self
                .agent
                .request_state
                .cursor
                .zip(motion.aim)
                .filter(|_| stride.phase == Phase::Wrapping)?;
            let Leg::Wrap(way) = path.core.corners().get(aim.corner())?.leg else { return None };
            let placement = self.grid.placement(*self.agent.level)?;
            let step = IVec2::from(way.offset()).as_vec2();
            let done = 1.0 - stride.left / placement.lattice.length(step.into());
            (done < 0.5).then(|| {
                motion.to_local(placement.world(last.pos(), step * done + self.mover.to_centre()).truncate())
            })
        };
        near_side().unwrap_or_else(|| stride.position())
    }
}
