//! Agents that walk their paths without minding each other.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::{Cursor, Leg};

use super::cruise::{Alone, Cruiser, cruise};
use super::events::{News, Outbox};
use super::follow_path::Crossing;
use super::join::{Joining, join};
use super::stride::{DUE, Phase, Straight, Stride};
use super::{FollowPath, MotionState, NavMotion};
use crate::grid::Placement;
use crate::plan::{Itinerary, Watched};
use crate::{Mover, NavGrid, NavLevel, NavPos, Path};

/// How near, in tiles, a physics body must come to a tile on the way, and to the last one.
const PASSING: f32 = 0.15;
const ARRIVING: f32 = 0.02;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Agent {
    entity: Entity,
    follow: &'static mut FollowPath,
    transform: &'static mut Transform,
    level: &'static mut NavLevel,
    stride: &'static mut Stride,
    motion: &'static mut NavMotion,
    itinerary: &'static mut Itinerary,
    path: Option<&'static Path>,
    mover: Option<&'static Mover>,
}

pub(super) fn walk(
    (grid, time): (Res<NavGrid>, Res<Time>),
    (mut outbox, mut watched): (ResMut<Outbox>, ResMut<Watched>),
    mut agents: ParamSet<(Query<Cruiser, Alone>, Query<Agent, Alone>)>,
    (mut due, mut busy): (Local<Vec<usize>>, Local<Vec<Entity>>),
) {
    let seconds = time.delta_secs();
    cruise(agents.p0(), seconds, &mut outbox, &mut due, &mut busy);
    let mut agents = agents.p1();
    for entity in busy.drain(..) {
        let Ok(agent) = agents.get_mut(entity) else { continue };
        let mut walker = Walker {
            grid: &grid,
            outbox: &mut outbox,
            mover: Mover::or_default(agent.mover),
            agent,
            seconds,
        };
        if let Err(state) = walker.walk() {
            let agent = &mut walker.agent;
            agent.motion.stop(state);
            agent.stride.phase =
                if state == MotionState::Waiting { Phase::Interrupted } else { Phase::Resting };
            watched.extend(agent.itinerary.needs_replan.then_some(entity));
        }
    }
}

/// Goes on walking, or says why not.
type Going<T = ()> = Result<T, MotionState>;

struct Walker<'a, 'w, 's> {
    grid: &'a NavGrid,
    outbox: &'a mut Outbox,
    agent: AgentItem<'w, 's>,
    mover: &'w Mover,
    /// What is left of the frame.
    seconds: f32,
}

impl<'a> Walker<'a, '_, '_> {
    fn walk(&mut self) -> Going {
        self.cross_link()?;
        let speed = self.agent.follow.usable_speed(self.agent.entity, &mut self.agent.motion);
        let Some(path) = self.agent.path else {
            self.agent.motion.entered = None;
            return Err(MotionState::Idle);
        };
        self.agent.itinerary.adopt(path);
        if self.agent.itinerary.is_finished {
            return Err(MotionState::Arrived);
        }
        let speed = speed.ok_or(MotionState::Paused)?;
        let is_undisturbed = self.agent.transform.translation.truncate() == self.shown(path);
        if self.agent.stride.phase == Phase::Interrupted || !is_undisturbed {
            self.find_feet(path, speed)?;
        }
        self.agent.motion.state = MotionState::Walking;
        if self.agent.follow.velocity_only { self.steer(path, speed) } else { self.stride_on(path, speed) }
    }

    fn stride_on(&mut self, path: &Path, speed: f32) -> Going {
        loop {
            let stride = &mut *self.agent.stride;
            if stride.left > stride.pace * self.seconds + DUE {
                stride.left -= stride.pace * self.seconds;
                self.show(self.shown(path));
                return Ok(());
            }
            self.seconds = (self.seconds - stride.left / stride.pace).max(0.0);
            let target = stride.target;
            self.show(target);
            let aim = self.reach_aim()?;
            self.set_out(path, Place { pos: aim.pos(), offset: path.core.offset(aim) }, aim, speed)?;
        }
    }

    /// Leaves the moving to the game, so the agent has to find its feet every frame.
    fn steer(&mut self, path: &Path, speed: f32) -> Going {
        loop {
            let Stride { left, pace, .. } = *self.agent.stride;
            let is_last = self.agent.motion.aim.is_some_and(|aim| aim.pos() == path.core.end());
            if left > if is_last { ARRIVING } else { PASSING } {
                let velocity = self.agent.motion.velocity * (left / (pace * self.seconds)).min(1.0);
                self.agent.motion.velocity = velocity;
                self.agent.stride.interrupt();
                return Ok(());
            }
            let aim = self.reach_aim()?;
            self.set_out(path, self.here()?, aim, speed)?;
        }
    }

    fn cross_link(&mut self) -> Going {
        let crossing = self.agent.follow.crossing;
        self.agent.itinerary.next_stand =
            crossing.filter(|crossing| !crossing.finished).map(|crossing| crossing.to);
        let Some(Crossing { from, to, finished }) = crossing else { return Ok(()) };
        if !finished {
            if self.agent.motion.state != MotionState::AtLink {
                self.outbox.push((self.agent.entity, News::AtLink(from, to)));
            }
            return Err(MotionState::AtLink);
        }
        self.agent.follow.crossing = None;
        self.jump(to)?;
        self.enter(to);
        Ok(())
    }

    fn find_feet(&mut self, path: &Path, speed: f32) -> Going {
        if !self.grid.has_levels() {
            return Err(MotionState::Waiting);
        }
        let progress = self.agent.itinerary.cursor.zip(self.agent.motion.aim);
        let mut here = self.here();
        let joining = here
            .map_or(Joining::Off, |here| join(&self.grid.map, &self.mover.0, &path.core, progress, here.pos));
        let is_walked =
            |next: &Cursor| !matches!(path.core.corners()[next.corner()].leg, Leg::Link | Leg::Wrap(_));
        let cursor = match (joining, progress) {
            (Joining::AsBefore, Some((last, aim)))
                if last != aim && is_walked(&aim) && self.may_step(path, last, aim) =>
            {
                return self.head_for(path, here?, aim, speed);
            }
            (Joining::AsBefore, Some((last, aim))) => {
                if here?.pos == aim.pos() {
                    aim
                } else {
                    last
                }
            }
            (Joining::On(cursor), _) => cursor,
            // Edits behind an agent go unnoticed.
            (Joining::Back(cursor), _)
                if self.agent.itinerary.planned_for == Some(self.grid.map.revision()) =>
            {
                cursor
            }
            (Joining::Beside(_) | Joining::Off, None) if path.order.start.is_some() && !path.is_loaded => {
                self.jump(path.start())?;
                self.agent.motion.entered = None;
                here = self.here();
                path.core.start()
            }
            (Joining::Beside(aim), _) => {
                self.agent.itinerary.cursor = Some(aim);
                return self.head_for(path, here?, aim, speed);
            }
            _ => {
                self.agent.itinerary.needs_replan = true;
                return Err(MotionState::Waiting);
            }
        };
        let here = here?;
        if path.is_loaded
            && progress.is_none()
            && cursor.pos() == path.core.end()
            && Vec2::from(here.offset).length() < ARRIVING
        {
            // It had arrived before it was saved.
            self.agent.itinerary.is_finished = true;
            return Err(MotionState::Arrived);
        }
        self.agent.motion.entered.get_or_insert(NavPos::of(here.pos));
        self.enter(NavPos::of(here.pos));
        (self.agent.itinerary.cursor, self.agent.motion.aim) = (Some(cursor), Some(cursor));
        // From anywhere in a tile, the way to the middle of the next is clear.
        let next =
            path.core.after(cursor).filter(is_walked).filter(|&next| self.may_step(path, cursor, next));
        self.head_for(path, here, next.unwrap_or(cursor), speed)
    }

    fn reach_aim(&mut self) -> Going<Cursor> {
        let aim = self.agent.motion.aim.ok_or(MotionState::Waiting)?;
        self.agent.itinerary.cursor = Some(aim);
        self.enter(NavPos::of(aim.pos()));
        Ok(aim)
    }

    /// Starts the step that leaves a tile.
    fn set_out(&mut self, path: &Path, here: Place, cursor: Cursor, speed: f32) -> Going {
        let Some(next) = path.core.after(cursor) else {
            self.agent.itinerary.is_finished = true;
            self.outbox
                .extend((!path.order.has_next()).then_some((self.agent.entity, News::Arrived(path.end()))));
            return Err(MotionState::Arrived);
        };
        if !self.may_step(path, cursor, next) {
            return Err(MotionState::Waiting);
        }
        let (from, to) = (NavPos::of(cursor.pos()), NavPos::of(next.pos()));
        match path.core.corners()[next.corner()].leg {
            Leg::Link if self.agent.follow.waits_at_links => {
                self.agent.follow.crossing = Some(Crossing { from, to, finished: false });
                self.cross_link()
            }
            Leg::Wrap(way) if !self.agent.follow.velocity_only => {
                self.head_for(
                    path,
                    Place { pos: next.pos(), offset: way.offset().map(|axis| -axis as f32) },
                    next,
                    speed,
                )?;
                self.agent.stride.phase = Phase::Wrapping;
                Ok(())
            }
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

    fn straight_after(&self, path: &Path, aim: Cursor) -> Option<Straight> {
        let AgentItem { follow, itinerary, motion, stride, .. } = &self.agent;
        let is_steady = !(follow.slows_on_dear_tiles || follow.velocity_only || itinerary.is_doubted);
        let (tiles, end) =
            (path.core.run_after(aim).filter(|_| is_steady)?, path.core.corners()[aim.corner()].pos);
        let end = self.placement(NavPos::of(end).level).ok()?.world(end, self.mover.to_centre());
        Some(Straight { tiles, end: motion.to_local(end.truncate()), length: stride.left })
    }

    fn may_step(&self, path: &Path, from: Cursor, to: Cursor) -> bool {
        !self.agent.itinerary.is_doubted
            || self.grid.map.can_step(&self.mover.0, from.pos(), to.pos())
            || path.core.corners()[to.corner()].leg == Leg::Escape
                && self.grid.map.cost(&self.mover.0, from.pos()).is_none()
    }

    #[inline]
    fn head_for(&mut self, path: &Path, here: Place, aim: Cursor, speed: f32) -> Going {
        let (placement, offset) =
            (self.placement(NavPos::of(aim.pos()).level)?, Vec2::from(path.core.offset(aim)));
        let [from, to] = [here.pos, aim.pos()].map(|pos| IVec2::from(placement.lattice.coordinates(pos)));
        let way = (to - from).as_vec2() + offset - Vec2::from(here.offset);
        let left = placement.lattice.length(way.into());
        let per_tile = if left > 0.0 { placement.vector(way / left) } else { Vec2::ZERO };
        let toil =
            self.agent.follow.slows_on_dear_tiles.then(|| self.grid.map.cost(&self.mover.0, aim.pos()));
        let (motion, pace) =
            (&mut *self.agent.motion, (speed / toil.flatten().unwrap_or(1.0)).clamp(1e-20, 1e20));
        let target = motion.to_local(placement.world(aim.pos(), offset + self.mover.to_centre()).truncate());
        if !target.is_finite() {
            return Err(MotionState::Waiting);
        }
        *self.agent.stride =
            Stride { phase: Phase::Cruising, target, per_tile: motion.to_local_vector(per_tile), left, pace };
        (motion.aim, motion.straight) = (Some(aim), None);
        // A step of next to no length has no direction worth showing.
        motion.set_velocity(if left > DUE { per_tile * pace } else { motion.velocity });
        Ok(())
    }

    /// Where the stride puts the agent.
    fn shown(&self, path: &Path) -> Vec2 {
        let (stride, motion) = (&*self.agent.stride, &*self.agent.motion);
        let near_side = || {
            let (last, aim) =
                self.agent.itinerary.cursor.zip(motion.aim).filter(|_| stride.phase == Phase::Wrapping)?;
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

    fn show(&mut self, local: Vec2) {
        if self.agent.transform.translation.truncate() != local {
            self.agent.transform.translation = local.extend(self.agent.transform.translation.z);
        }
    }

    fn jump(&mut self, to: NavPos) -> Going {
        let world = self.placement(to.level)?.world(to.core(), self.mover.to_centre());
        self.show(
            Some(self.agent.motion.to_local(world.truncate()))
                .filter(|local| local.is_finite())
                .ok_or(MotionState::Waiting)?,
        );
        self.agent.level.set_if_neq(to.level);
        self.agent.stride.interrupt();
        Ok(())
    }

    fn enter(&mut self, pos: NavPos) {
        if self.agent.motion.entered.replace(pos) != Some(pos) {
            self.outbox.push((self.agent.entity, News::Entered(pos)));
        }
    }

    fn here(&self) -> Going<Place> {
        let world = self.agent.motion.to_world(self.agent.transform.translation.truncate());
        self.placement(*self.agent.level)?.locate(world, self.mover.to_centre()).ok_or(MotionState::Waiting)
    }

    #[inline]
    fn placement(&self, level: NavLevel) -> Going<&'a Placement> {
        self.grid.placement(level).ok_or(MotionState::Waiting)
    }
}
