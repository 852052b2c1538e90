//! Tells the crowd of new agents, and of whatever the game has changed about the others.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use tilenav::Feature;
use tilenav::crowd::{AgentId, Conduct, Place};

use super::{InCrowd, leash};
use crate::components::{Applied, Body, Demands, Member, Phase, ReplanCandidates, RequestState, Stride};
use crate::follow::events::{EventQueue, QueuedEvent};
use crate::follow::tours::Stop;
use crate::schedule::in_fixed_order;
use crate::{
    FollowPath, HoldGround, MotionState, Mover, NavCrowd, NavGrid, NavLevel, NavMotion, NavTeam, Path,
    PathRequest,
};

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Agent {
    pub(super) entity: Entity,
    pub(super) member: &'static mut Member,
    stride: &'static mut Stride,
    pub(super) motion: &'static mut NavMotion,
    pub(super) request_state: &'static mut RequestState,
    transform: &'static Transform,
    pub(super) follow: Option<&'static mut FollowPath>,
    level: Option<&'static NavLevel>,
    pub(super) path: Option<&'static Path>,
    mover: Option<&'static Mover>,
    applied: Option<&'static Applied>,
    request: Option<Ref<'static, PathRequest>>,
    team: Option<&'static NavTeam>,
    holds_ground: Has<HoldGround>,
    is_disabled: Has<Disabled>,
}

#[derive(SystemParam)]
pub(crate) struct Frame<'w> {
    grid: Res<'w, NavGrid>,
    time: Res<'w, Time>,
    crowd: ResMut<'w, NavCrowd>,
    replan_candidates: ResMut<'w, ReplanCandidates>,
    event_queue: ResMut<'w, EventQueue>,
}

pub(crate) fn enlist(mut frame: Frame, mut agents: Query<Agent, InCrowd>) {
    if !frame.grid.has_levels() {
        return;
    }
    let moves = (frame.grid.identity, frame.grid.moves);
    let has_map_moved = std::mem::replace(&mut frame.crowd.grid_moves, moves) != moves;
    let mut changed = Vec::new();
    // Unlike `filter`, this lets the compiler leave out the parts of an agent that are not read.
    agents.iter_mut().for_each(|agent| {
        if has_map_moved || agent.has_changed(&frame.grid) {
            changed.push(agent.entity);
        }
    });
    for entity in in_fixed_order(changed) {
        if let Ok(mut agent) = agents.get_mut(entity) {
            agent.enlist(&mut frame);
        }
    }
}

/// Gives their next orders to those who have reached a stop of their tour.
pub(crate) fn enlist_again(In(stops): In<Vec<Stop>>, mut frame: Frame, mut agents: Query<Agent, InCrowd>) {
    for stop in stops {
        if let Ok(mut agent) = agents.get_mut(stop.entity) {
            agent.enlist(&mut frame);
        }
    }
}

impl AgentItem<'_, '_> {
    #[inline(always)]
    fn has_changed(&self, grid: &NavGrid) -> bool {
        // The planner interrupts one that it holds, so the state of a plain walker's request need not be read.
        let is_plain = self.member.demands == Demands::DRIVEN
            && self.follow.is_some()
            && self.request.is_none()
            && self.member.step.is_some();
        self.stride.phase == Phase::Interrupted
            || !is_plain && self.member.demands != self.demands()
            || self.member.shown != self.motion.local(self.transform)
            || self.member.id.is_none()
            || self.is_disabled
            || self.member.body.is_some_and(|body| body.is_apart)
            || self.member.mover.0.has_exceptions()
            || self.applied.is_some() && Applied::own_marks(self.applied, grid).next().is_some()
    }

    #[inline(always)]
    fn demands(&self) -> Demands {
        Demands {
            is_driven: self.follow.is_some(),
            expects_order: self
                .request
                .as_ref()
                .is_some_and(|request| self.request_state.is_new_order(request)),
            has_to_wait: self.request_state.is_held() || self.member.body.is_some_and(|body| body.is_lagging),
        }
    }

    fn enlist(&mut self, frame: &mut Frame) {
        if self.is_disabled {
            if let Some(id) = self.member.id.take() {
                frame.crowd.crowd.remove(id);
                self.request_state.next_stand = None;
            }
            return;
        }
        (self.stride.phase, self.member.step) = (Phase::Resting, None);
        // It was told to stop while it walked alone.
        if let Some(path) = self.path.take_if(|_| self.request_state.stops_on_next_tile) {
            frame.event_queue.push(self.entity, QueuedEvent::Stopped(path.id));
        }
        // The planner will refuse it.
        if self.is_unfit() && self.path.is_some_and(|path| !self.request_state.is_done_with(path)) {
            self.plan_again(frame);
            self.path = None;
        }
        let is_steered = self.follow.as_ref().is_some_and(|follow| follow.velocity_only);
        self.member.body = is_steered.then(|| self.member.body.unwrap_or_default());
        let Some(id) = self.take_place(frame) else { return };
        self.member.demands = self.demands();
        let conduct = self.conduct();
        frame.crowd.crowd.set_conduct(id, conduct);
        self.take_order(&frame.grid, &mut frame.crowd.crowd, id);
        self.leave_link(frame, id);
        self.motion.tell_state(self.path, self.follow.as_deref(), &self.request_state);
    }

    fn is_unfit(&self) -> bool {
        self.mover.is_some_and(|mover| mover.0.check_with(Feature::AvoidOthers).is_err())
    }

    pub(super) fn conduct(&mut self) -> Conduct {
        let demands = self.demands();
        let Some(follow) = self.follow.as_ref().filter(|_| !self.is_unfit()) else {
            return Conduct::new(0.0);
        };
        let speed = follow.usable_speed(self.entity, &mut self.motion).filter(|_| !demands.has_to_wait);
        let mut conduct = Conduct::new(speed.unwrap_or(0.0));
        (conduct.slows_on_dear_tiles, conduct.waits_at_links) =
            (follow.slows_on_dear_tiles, follow.waits_at_links);
        (conduct.holds_ground, conduct.expects_order, conduct.patience) =
            (self.holds_ground, demands.expects_order, follow.patience);
        conduct.team = self.team.map(|team| team.0);
        conduct
    }

    /// Puts the agent where it stands, unless the crowd has it there already.
    fn take_place(&mut self, frame: &mut Frame) -> Option<AgentId> {
        let (level, own) = (self.level.copied().unwrap_or_default(), Mover::or_default(self.mover));
        let mover = self.request_state.rules(&frame.grid, own, self.applied, self.path);
        let local = self.motion.local(self.transform);
        let was_shown = std::mem::replace(&mut self.member.shown, local) == local;
        let place = frame
            .grid
            .placement(level)
            .and_then(|level| level.locate(self.motion.to_world(local), mover.to_centre()));
        let crossing = self.follow.as_ref().and_then(|follow| follow.crossing);
        if let Some(id) = self.member.id {
            let known = frame.crowd.crowd.place(id)?;
            // An agent that the crowd moves goes along with a map that moves.
            let has_stayed = self.member.level == level
                && (was_shown && self.follow.is_some()
                    || place.is_some_and(|place| self.is_near(frame, place, known)));
            // A body that was left behind can go straight to its place only if that is a legal step away.
            let is_cut_off = self.member.body.is_some_and(|body| body.is_apart)
                && place.is_some_and(|place| {
                    place.pos != known.pos && !frame.grid.map.can_step(&mover.0, place.pos, known.pos)
                });
            if crossing.is_some() || has_stayed && !is_cut_off && self.member.mover.0.size == mover.0.size {
                if self.member.mover != *mover {
                    frame.crowd.crowd.set_mover(id, mover.0.clone());
                    self.member.mover = mover.into_owned();
                }
                return Some(id);
            }
            frame.crowd.crowd.remove(id);
            // A standing order holds wherever the agent is put.
            if self.path.is_some_and(|path| {
                self.request_state.has_finished(path) && path.order.is_standing(path.is_partial())
            }) {
                self.plan_again(frame);
            }
        }
        let mut place = place.map(|place| frame.grid.footing(&mover, place, std::iter::empty()));
        // Saved in the middle of a link, it starts that link again.
        if let Some((crossing, follow)) = crossing.zip(self.follow.as_mut()) {
            let tile = if crossing.finished { crossing.landing() } else { crossing.from };
            (place, follow.crossing) = (Some(Place { pos: tile.core(), offset: [0.0; 2] }), None);
        }
        (self.member.id, self.member.path_id, self.request_state.next_stand) = (None, None, None);
        (self.member.level, self.member.mover) = (level, mover.into_owned());
        self.member.body = self.member.body.map(|_| Body::default());
        let (conduct, crowd) = (self.conduct(), &mut *frame.crowd);
        let id = crowd.crowd.add(&frame.grid.map, self.member.mover.0.clone(), place?, conduct);
        self.member.id = Some(id);
        crowd.entities.resize(crowd.entities.len().max(id.index() + 1), Entity::PLACEHOLDER);
        crowd.entities[id.index()] = self.entity;
        Some(id)
    }

    fn is_near(&self, frame: &Frame, place: Place, known: Place) -> bool {
        match (&self.follow, frame.grid.map.level(place.pos.level)) {
            (Some(follow), Some(level)) if follow.velocity_only => {
                level.range(place.pos, known.pos) <= leash(follow.speed(), frame.time.delta_secs()).into()
            }
            (Some(_), _) => {
                place.pos == known.pos && Vec2::from(place.offset).distance(known.offset.into()) < 0.1
            }
            (None, _) => place.pos == known.pos,
        }
    }

    fn leave_link(&mut self, frame: &mut Frame, id: AgentId) {
        let Some(follow) = self.follow.as_mut().map(DetectChangesMut::bypass_change_detection) else {
            return;
        };
        match follow.crossing.take_if(|crossing| crossing.finished) {
            Some(crossing) if crossing.aborted => {
                frame.crowd.crowd.abort_link(id);
                self.member.body.iter_mut().for_each(|body| body.last = Some((crossing.to.core(), u32::MAX)));
                self.plan_again(frame);
            }
            _ if follow.crossing.is_none() => frame.crowd.crowd.finish_link(id),
            _ => {}
        }
    }

    fn plan_again(&mut self, frame: &mut Frame) {
        (self.request_state.needs_replan, self.motion.state) = (self.path.is_some(), MotionState::Waiting);
        frame.replan_candidates.insert(self.entity);
    }
}
