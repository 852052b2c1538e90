//! Takes one walker through a frame in which it has more to do than to go straight on.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Cursor, Pos};

use super::{Aim, Phase, Stride};
use crate::follow::{DUE, FollowerItem, Frame};
use crate::grid::Placement;
use crate::order::OrderState;
use crate::{NavLevel, NavPos, Path};

/// In tiles. An agent that is this near to the middle of a tile is there.
pub(super) const ARRIVING: f32 = 0.02;

/// Why a walk ends before the frame does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Halt {
    /// It has nothing to do for now.
    Resting,
    /// It cannot take its next step.
    Blocked,
    /// It is off its path.
    Lost,
    /// It has been through the air, and goes on from where it has come down.
    Landed,
    /// It is in a link or in the air.
    Crossing,
}

pub(super) type Going<T = ()> = Result<T, Halt>;

pub(super) struct Walker<'a, 'f, 'w, 's> {
    pub frame: &'a mut Frame<'f>,
    pub agent: FollowerItem<'w, 's>,
    pub stride: &'a mut Stride,
    pub aim: &'a mut Aim,
}

impl<'a, 'f, 'w, 's> Walker<'a, 'f, 'w, 's> {
    pub fn new(
        frame: &'a mut Frame<'f>,
        agent: FollowerItem<'w, 's>,
        stride: &'a mut Stride,
        aim: &'a mut Aim,
    ) -> Self {
        Self { frame, agent, stride, aim }
    }

    pub fn run(mut self) {
        if !self.agent.pose.is_carried {
            return;
        }
        let halt = loop {
            match self.walk() {
                Ok(()) => return self.agent.set_blocked(self.frame, false),
                Err(Halt::Landed) => self.stride.phase = Phase::Locating,
                Err(Halt::Crossing) => return,
                Err(halt) => break halt,
            }
        };
        if let Some(path) = self.agent.path() {
            self.measure_at_rest(path);
        }
        if self.step_out().is_some() {
            self.stride.phase = Phase::Locating;
            return;
        }
        self.stride.phase = if halt == Halt::Blocked { Phase::Locating } else { Phase::Resting };
        self.agent.set_velocity(Vec2::ZERO);
        match halt {
            Halt::Blocked => self.agent.set_blocked(self.frame, true),
            Halt::Lost => self.agent.lose_way(self.frame),
            _ => {}
        }
    }

    /// Goes on toward the tile beside the wall that it was in; `None` if it is not on such a way.
    fn step_out(&mut self) -> Option<()> {
        let (grid, exit, speed) = (self.frame.grid, self.aim.way_out.take()?, self.agent.speed()?);
        let (here, placement) = (self.agent.place(grid)?, grid.placement(*self.agent.level)?);
        let (way, left) = self.way(here, exit, [0.0; 2]).ok()?;
        let is_near = here.pos == exit || grid.map.cost(&self.agent.body.mover.0, here.pos).is_none();
        if left < ARRIVING || !is_near || self.agent.order.is_walking() || here.pos.level != exit.level {
            return None;
        }
        let speed = speed / self.agent.slowdown(self.frame, exit).max(1.0);
        let share = (speed * self.frame.seconds / left).min(1.0);
        self.agent.set_velocity(placement.vector(way * speed / left.max(speed * self.frame.seconds)));
        if !self.agent.is_physics() {
            self.agent.show(placement, Place { pos: exit, offset: (way * (share - 1.0)).into() });
        }
        self.aim.way_out = Some(exit);
        Some(())
    }

    fn walk(&mut self) -> Going {
        let (Some(path), Some(speed)) = (self.agent.path(), self.agent.free_speed()) else {
            return Err(Halt::Resting);
        };
        if !self.agent.order.is_walking() || self.agent.is_lost() {
            return Err(Halt::Resting);
        }
        if matches!(self.stride.phase, Phase::Interrupted | Phase::Locating) {
            self.locate_on_path(path, speed)?;
        }
        if self.agent.is_physics() { self.steer(path, speed) } else { self.stride_on(path, speed) }
    }

    fn stride_on(&mut self, path: &Path, speed: f32) -> Going {
        loop {
            let (stride, seconds) = (&mut *self.stride, &mut self.agent.body.seconds);
            if stride.left > stride.pace * *seconds + DUE {
                stride.left -= stride.pace * *seconds;
                self.agent.motion.progress.stride = stride.left;
                self.agent.show_local(self.shown(path));
                return Ok(());
            }
            *seconds = (*seconds - stride.left / stride.pace).max(0.0);
            self.agent.show_local(stride.target);
            if let Some((corner, aim)) = self.aim.corner.zip(self.aim.tile) {
                self.head_for(path, corner, aim, speed)?;
            } else {
                let aim = self.reach_aim()?;
                self.set_out(path, Place { pos: aim.pos(), offset: path.core.offset(aim) }, aim, speed)?;
            }
        }
    }

    pub fn reach_aim(&mut self) -> Going<Cursor> {
        let aim = self.aim.tile.ok_or(Halt::Blocked)?;
        self.agent.order.bypass_change_detection().reach(aim);
        self.agent.motion.progress.stride = 0.0;
        self.agent.motion.progress.link = 0.0;
        self.enter(NavPos::of(aim.pos()));
        Ok(aim)
    }

    pub fn is_stopping(&self) -> bool {
        self.agent.order.state() == OrderState::Stopping
    }

    /// Whether it has been told to stop, and can on a tile. It does not rest where it may only pass, if it can go on.
    pub fn stops_on(&self, path: &Path, tile: Cursor) -> bool {
        self.is_stopping()
            && (!self.has_to_pass(path, tile.pos())
                || path.core.after(tile).is_none_or(|next| !self.may_step(path, tile, next)))
    }

    pub fn has_to_pass(&self, path: &Path, tile: Pos) -> bool {
        (tile != path.core.start().pos() || self.agent.order.places().was_passing)
            && self.frame.grid.map.is_pass_only(&self.agent.body.mover.0, tile)
    }

    /// Ends the walk because the game has asked for it.
    pub fn stop_here(&mut self) -> Halt {
        self.agent.stop(self.frame);
        Halt::Resting
    }

    pub fn enter(&mut self, pos: NavPos) {
        self.aim.enter(self.frame, *self.agent.id, pos);
    }

    #[inline]
    pub fn placement(&self, level: NavLevel) -> Going<&'f Placement> {
        self.frame.grid.placement(level).ok_or(Halt::Blocked)
    }
}
