//! Tells the flock of new discs, and of whatever the game has changed about the others.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use tilenav::Feature;
use tilenav::crowd::Place;
use tilenav::steer::{Build, Control, DiscId, Flock};

use super::{Agent, AgentItem};
use crate::components::{Applied, Demands, Discs, FittedMover, Phase, Stride};
use crate::follow::events::QueuedEvent;
use crate::follow::report::Frame;
use crate::follow::tours::Stop;
use crate::schedule::in_fixed_order;
use crate::{HoldGround, Mover, NavGrid, NavTeam};

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Recruit {
    agent: Agent,
    stride: &'static mut Stride,
    movers: (Option<&'static FittedMover>, Option<&'static Mover>),
    applied: Option<&'static Applied>,
    team: Option<&'static NavTeam>,
    holds_ground: Has<HoldGround>,
    is_disabled: Has<Disabled>,
}

pub(crate) fn enlist(mut frame: Frame, mut discs: ResMut<Discs>, mut recruits: Query<Recruit>) {
    if !frame.grid.has_levels() {
        return;
    }
    let moves = (frame.grid.identity, frame.grid.moves);
    let has_map_moved = std::mem::replace(&mut discs.grid_moves, moves) != moves;
    let mut changed = Vec::new();
    // Unlike `filter`, this lets the compiler leave out the parts of a recruit that are not read.
    recruits.iter_mut().for_each(|recruit| {
        if has_map_moved || recruit.has_changed(&frame.grid) {
            changed.push(recruit.agent.entity);
        }
    });
    for entity in in_fixed_order(changed) {
        if let Ok(mut recruit) = recruits.get_mut(entity) {
            recruit.enlist(&mut frame, &mut discs);
        }
    }
}

/// Gives their next orders to those who have reached a stop of their tour.
pub(crate) fn enlist_again(
    In(stops): In<Vec<Stop>>,
    mut frame: Frame,
    mut discs: ResMut<Discs>,
    mut agents: Query<Agent>,
) -> Vec<Stop> {
    for stop in &stops {
        if let Ok(mut agent) = agents.get_mut(stop.entity)
            && let Some(id) = agent.disc.id
        {
            agent.take_order(&mut frame, &mut discs.flock, id);
        }
    }
    stops
}

impl RecruitItem<'_, '_> {
    #[inline(always)]
    fn has_changed(&self, grid: &NavGrid) -> bool {
        let AgentItem { disc, transform, steering, motion, .. } = &self.agent;
        self.stride.phase == Phase::Interrupted
            || disc.demands.is_driven != self.agent.follow.is_some()
            // The planner interrupts one that it holds, but may let it go unannounced.
            || disc.demands.has_to_wait
            || disc.shown != motion.local(transform)
            || disc.id.is_none()
            || self.is_disabled
            || steering.is_changed()
            || disc.is_moved_by_game
            || disc.rotation != transform.rotation && steering.front().is_some()
            || self.applied.is_some()
                && (disc.mover.0.has_exceptions() || Applied::own_marks(self.applied, grid).next().is_some())
    }

    #[inline]
    fn demands(&self) -> Demands {
        let (is_driven, has_to_wait) = (self.agent.follow.is_some(), self.agent.request_state.is_held());
        Demands { is_driven, expects_order: false, has_to_wait }
    }

    #[inline]
    fn control(&self) -> Control {
        match &self.agent.follow {
            Some(follow) if follow.velocity_only => Control::Physics,
            Some(_) => Control::Steered,
            None => Control::Free,
        }
    }

    fn build(&mut self) -> Build {
        let (control, AgentItem { entity, follow, motion, steering, request_state, .. }) =
            (self.control(), &mut self.agent);
        let mut build =
            Build::new(steering.legal_radius(), follow.as_ref().map_or(0.0, |follow| follow.speed()));
        (build.control, build.holds_ground, build.team) =
            (control, self.holds_ground, self.team.map(|team| team.0));
        let Some(follow) = follow else { return build };
        let is_free = !request_state.is_held() && follow.crossing.is_none();
        build.speed = follow.usable_speed(*entity, motion).filter(|_| is_free).unwrap_or(0.0);
        build.acceleration =
            steering.get_acceleration().filter(|&value| value > 0.0).unwrap_or(build.acceleration);
        build.turn_rate = steering.get_turn_rate().filter(|&value| value > 0.0).unwrap_or(build.turn_rate);
        (build.slows_on_dear_tiles, build.waits_at_links, build.patience) =
            (follow.slows_on_dear_tiles, follow.waits_at_links, follow.patience);
        build
    }

    fn enlist(&mut self, frame: &mut Frame, discs: &mut Discs) {
        if self.is_disabled {
            self.agent.disc.id.take().into_iter().for_each(|id| discs.remove(id));
            self.agent.request_state.next_stand = None;
            return;
        }
        (self.stride.phase, self.agent.disc.demands) = (Phase::Resting, self.demands());
        self.agent.disc.is_moved_by_game = self.control() != Control::Steered;
        // It was told to stop while it walked alone.
        if let Some(path) = self.agent.path.take_if(|_| self.agent.request_state.stops_on_next_tile) {
            frame.event_queue.push(self.agent.entity, QueuedEvent::Stopped(path.id));
        }
        // The planner will refuse it.
        let is_unfit = self.movers.1.is_some_and(|mover| mover.0.check_with(Feature::Steering).is_err());
        if self.agent.path.take_if(|path| is_unfit && !self.agent.request_state.is_done_with(path)).is_some()
        {
            self.agent.request_state.needs_replan = true;
            frame.replan_candidates.insert(self.agent.entity);
        }
        let (own, AgentItem { request_state, path, .. }) =
            (FittedMover::or(self.movers.0, self.movers.1), &self.agent);
        let mover = request_state.rules(&frame.grid, own, self.applied, path.as_deref());
        if self.agent.disc.mover.0.size != mover.0.size {
            self.agent.disc.id.take().into_iter().for_each(|id| discs.remove(id));
        }
        if self.agent.disc.mover != *mover {
            self.agent.disc.id.inspect(|&id| discs.flock.set_mover(&frame.grid.map, id, &mover.0));
            self.agent.disc.mover = mover.into_owned();
        }
        let (known, build) = (self.agent.disc.id, self.build());
        let Some(id) = known.or_else(|| self.agent.join(&frame.grid, discs, build)) else { return };
        discs.flock.set_build(id, build);
        if self.agent.leave_link(frame, &mut discs.flock, id) {
            discs.flock.set_build(id, self.build());
        } else if known.is_some() {
            self.agent.take_place(frame, &mut discs.flock, id, build.control);
        }
        self.agent.take_heading(&frame.grid, &mut discs.flock, id, known.is_none());
        self.agent.take_order(frame, &mut discs.flock, id);
    }
}

impl AgentItem<'_, '_> {
    /// Where its `Transform` is. One that has been moved past a joined edge is to be shown on the far side.
    fn locate(&mut self, grid: &NavGrid) -> Option<Place> {
        let disc = &mut *self.disc;
        (disc.shown, disc.level) = (self.motion.local(&self.transform), *self.level);
        let place =
            grid.placement(disc.level)?.locate(self.motion.to_world(disc.shown), disc.mover.to_centre())?;
        disc.has_jumped |=
            grid.map.level(place.pos.level).is_some_and(|level| level.wrapped(place.pos) != place.pos);
        Some(grid.footing(&disc.mover, place, std::iter::empty()))
    }

    fn join(&mut self, grid: &NavGrid, discs: &mut Discs, build: Build) -> Option<DiscId> {
        let place = self.locate(grid)?;
        // Saved in the middle of a link, it starts that link again.
        let follow = self.follow.as_mut().map(DetectChangesMut::bypass_change_detection);
        if let Some(crossing) =
            follow.and_then(|follow| follow.crossing.as_mut()).filter(|crossing| !crossing.finished)
        {
            (crossing.finished, crossing.aborted) = (true, true);
        }
        let id = discs.flock.add(&grid.map, self.disc.mover.0.clone(), place, build);
        discs.owners.resize(discs.owners.len().max(id.index() + 1), None);
        discs.owners[id.index()] = Some((id, self.entity));
        (self.disc.id, self.disc.path_id, self.request_state.next_stand) = (Some(id), None, None);
        Some(id)
    }

    /// Tells whether the game has just ended a crossing.
    fn leave_link(&mut self, frame: &mut Frame, flock: &mut Flock, id: DiscId) -> bool {
        let follow = self.follow.as_mut().map(DetectChangesMut::bypass_change_detection);
        let Some(crossing) = follow.and_then(|follow| follow.crossing.take_if(|crossing| crossing.finished))
        else {
            return false;
        };
        self.jump(&frame.grid, flock, id, crossing.landing().core());
        if crossing.aborted {
            flock.halt(id);
            self.report().plan_again(frame);
        }
        true
    }

    pub(super) fn jump(&mut self, grid: &NavGrid, flock: &mut Flock, id: DiscId, pos: tilenav::Pos) {
        flock.put(&grid.map, id, Place { pos, offset: [0.0; 2] }, 0.0);
        let disc = &mut *self.disc;
        (disc.shown, disc.level, disc.has_jumped) = (self.motion.local(&self.transform), *self.level, true);
    }

    fn take_place(&mut self, frame: &mut Frame, flock: &mut Flock, id: DiscId, control: Control) {
        if self.follow.as_ref().is_some_and(|follow| follow.crossing.is_some()) {
            return;
        }
        if self.is_undisturbed() && (control == Control::Steered || self.disc.has_jumped) {
            // It goes along with a map that moves.
            self.disc.has_jumped = true;
            return;
        }
        let known = flock.place(id).map(|place| place.pos);
        let Some(place) = self.locate(&frame.grid) else { return };
        flock.put(&frame.grid.map, id, place, frame.time.delta_secs());
        // A standing order holds wherever the agent is put.
        if control == Control::Steered && known != Some(place.pos) && self.request_state.is_finished {
            self.report().plan_again(frame);
        }
    }

    fn take_heading(&mut self, grid: &NavGrid, flock: &mut Flock, id: DiscId, is_new: bool) {
        let rotation = self.transform.rotation;
        let is_turned = std::mem::replace(&mut self.disc.rotation, rotation) != rotation;
        let front = self.steering.front().filter(|_| is_new || is_turned);
        if let Some((front, level)) = front.zip(grid.placement(self.disc.level)) {
            let local = self.motion.plane.project(rotation * self.motion.plane.lift(*front, 0.0));
            let world = self.motion.to_world(local) - self.motion.to_world(Vec2::ZERO);
            flock.set_heading(id, level.lattice_vector(world).into());
        }
    }
}
