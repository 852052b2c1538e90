//! Plans again, unasked, for agents that have a reason: a cut path, a spoilt goal, a tour, a chase, a wait.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::planner::{Cause, Planner};
use crate::components::{Applied, FittedMover, ReplanCandidates, RequestState, Stride};
use crate::grid::Locator;
use crate::{FollowPath, Formation, Mover, NavGrid, NavPos, NoPath, Path, PathRequest, TourStopReached};

/// A tracked target may drift by this share of its distance, up to so many tiles, before a new plan.
const DRIFT_SHARE: f64 = 0.25;
const MOST_DRIFT: f64 = 4.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Agent {
    entity: Entity,
    request_state: &'static mut RequestState,
    stride: Option<&'static mut Stride>,
    path: Option<Ref<'static, Path>>,
    failure: Option<&'static NoPath>,
    request: Option<Ref<'static, PathRequest>>,
    applied: Option<&'static Applied>,
    follows: Has<FollowPath>,
    is_group: Has<Formation>,
}

struct Watcher<'a, 'w, 's> {
    grid: &'a NavGrid,
    locator: &'a Locator<'a, 'a>,
    agent: AgentItem<'w, 's>,
}

impl AgentItem<'_, '_> {
    fn note_new_mover(&mut self) {
        let request_state = &mut *self.request_state;
        (request_state.planned_for, request_state.tried_for, request_state.goal_checked_for) =
            (None, None, None);
        // A path that came with the mover is priced like any other that the game inserts.
        if self.path.as_ref().is_some_and(|path| !path.is_added() || request_state.cursor.is_some())
            && !request_state.is_finished
        {
            (request_state.needs_replan, request_state.is_doubted) = (true, true);
        }
        self.stride.iter_mut().for_each(|stride| stride.interrupt());
    }

    fn needs_watching(&self) -> bool {
        match &self.path {
            Some(path) if self.request_state.is_finished => path.order.is_standing(path.is_partial()),
            Some(path) => self.request_state.needs_replan || path.needs_watching(),
            None => self.failure.is_some_and(NoPath::is_waiting),
        }
    }
}

impl Watcher<'_, '_, '_> {
    fn tile(&self) -> Option<NavPos> {
        self.locator.tile(self.grid, self.agent.entity)
    }

    fn is_at_end(&self, path: &Path) -> bool {
        if self.agent.follows || self.agent.is_group {
            self.agent.request_state.has_finished(path)
        } else {
            self.tile() == Some(path.end())
        }
    }

    /// Each tracked entity that has moved or is gone, with where it was and is.
    fn moved_targets(&self) -> impl Iterator<Item = (Entity, Option<NavPos>, Option<NavPos>)> {
        let targets = self.agent.request_state.planned_places.targets.iter();
        let places = targets
            .map(|&(target, then)| (target, then, self.locator.body(self.grid, target).map(|body| body.0)));
        places.filter(|(_, then, now)| then != now)
    }

    /// Whether the agent is a platformer, and would fall from a tile. It keeps its path until a target there has landed.
    fn is_in_air(&self, tile: NavPos) -> bool {
        let mover = self.locator.mover(self.agent.entity);
        mover.jump().is_some() && self.grid.foothold(mover, tile).is_some_and(|floor| floor != tile)
    }

    fn has_target_drifted(&self, path: &Path) -> bool {
        let (chosen, is_at_end) = (path.order.goal.member_entity(path.goal_index()), self.is_at_end(path));
        let is_unplanned = self.agent.request_state.planned_path != Some(path.id) && path.order.is_tracking();
        is_unplanned
            || self.moved_targets().any(|(target, then, now)| match (then, now, self.tile()) {
                _ if is_at_end => chosen.is_none_or(|chosen| chosen == target),
                (Some(_), Some(now), _) if self.is_in_air(now) => false,
                (Some(then), Some(now), Some(own)) => {
                    self.grid.range(now, then) >= (self.grid.range(own, now) * DRIFT_SHARE).min(MOST_DRIFT)
                }
                _ => true,
            })
    }

    /// Whether an edit or a despawn has made the path's end no place of its goal.
    fn is_goal_spoilt(&mut self, path: &Path) -> bool {
        if !path.order.goal.can_spoil() || path.is_partial() {
            return false;
        }
        if path.order.goal.member_entity(path.goal_index()).is_some_and(|member| !self.locator.exists(member))
        {
            return true;
        }
        let (revision, request_state) = (Some(self.grid.map.revision()), &mut self.agent.request_state);
        if request_state.goal_checked_for == revision
            || request_state.planned_for == revision && request_state.planned_path == Some(path.id)
        {
            return false;
        }
        let mover = Applied::mover_of(self.agent.applied, self.locator.mover(self.agent.entity), self.grid);
        let is_spoilt =
            !path.has_goal_on(self.grid, &mover, request_state.resting_place.unwrap_or(path.end()));
        request_state.goal_checked_for = revision.filter(|_| !is_spoilt);
        is_spoilt
    }

    /// Whether the game has taken an agent with a standing order off the end of its path, or off a path
    /// that no follower minds.
    fn is_displaced(&mut self, path: &Path) -> bool {
        let Some(tile) = self.tile().filter(|_| path.order.is_standing(path.is_partial())) else {
            return false;
        };
        let request_state = &mut *self.agent.request_state;
        if self.agent.follows || self.agent.is_group {
            let is_off =
                request_state.next_stand.map_or(tile != path.end(), |next| !next.holds_for(self.grid, tile));
            return request_state.is_finished && is_off;
        }
        let last = request_state.planned_places.own.replace(tile).filter(|_| path.order.start.is_none());
        last.is_some_and(|last| {
            last != tile && (last == path.end() || !path.tiles().any(|other| other == tile))
        })
    }

    /// Looks at what has changed round an agent with a path, and tells whether it has to plan again.
    fn needs_replan(&mut self, path: &Path) -> bool {
        let chosen = path.order.goal.member_entity(path.goal_index());
        let is_spoilt = self.is_goal_spoilt(path);
        self.agent.request_state.is_goal_stale = is_spoilt
            || self.moved_targets().any(|(target, ..)| chosen.is_none_or(|chosen| chosen == target));
        if is_spoilt || self.is_displaced(path) {
            self.agent.request_state.needs_replan = true;
        }
        let request_state = &self.agent.request_state;
        request_state.needs_replan
            && (!request_state.is_finished || path.order.is_standing(path.is_partial()))
            || self.has_target_drifted(path)
    }

    /// Reports a stop of a tour, unless the follower has or a new order has ended the tour.
    fn report_stop(&mut self, path: &Path, commands: &mut Commands) {
        let AgentItem { request_state, request, entity, .. } = &self.agent;
        let is_same_order = request.as_ref().is_none_or(|request| request_state.is_repeat(request));
        if path.order.has_next() && !request_state.has_reported_stop && is_same_order && self.is_at_end(path)
        {
            commands.trigger(TourStopReached { entity: *entity, index: path.order.leg as usize });
            (self.agent.request_state.has_reported_stop, self.agent.request_state.queue_entry) = (true, None);
        }
    }

    fn cause(&mut self, commands: &mut Commands) -> Option<Cause> {
        let has_map_changed = self.agent.request_state.tried_for != Some(self.grid.map.revision());
        let Some(path) = self.agent.path.map(Ref::into_inner) else {
            let failure = self.agent.failure.filter(|failure| failure.is_waiting())?;
            let request_state = &self.agent.request_state;
            let has_moved = failure.order.start.is_none()
                && request_state.stand(self.grid, self.locator, self.agent.entity, None)
                    != request_state.planned_places.own;
            return (has_map_changed || has_moved || self.moved_targets().next().is_some())
                .then_some(Cause::Retry);
        };
        if self.agent.request_state.stops_on_next_tile {
            return None;
        }
        self.report_stop(path, commands);
        if self.agent.request_state.has_reported_stop || self.needs_replan(path) {
            Some(Cause::Replan(path.id))
        } else if has_map_changed && path.order.shortcuts && !self.is_at_end(path) {
            Some(Cause::Shortcut(path.id))
        } else {
            let waits = path.is_partial() && (path.order.or_wait || path.order.tracking);
            (waits && has_map_changed).then_some(Cause::Complete(path.id))
        }
    }
}

pub(super) fn watch(
    mut commands: Commands,
    grid: Res<NavGrid>,
    (mut replan_candidates, mut planner): (ResMut<ReplanCandidates>, ResMut<Planner>),
    (failed, changed_movers): (
        Query<Entity, Changed<NoPath>>,
        Query<Entity, (Or<(Changed<Mover>, Changed<FittedMover>)>, With<RequestState>)>,
    ),
    mut agents: Query<Agent>,
    locator: Locator,
) {
    replan_candidates.extend(&failed);
    for entity in &changed_movers {
        if let Ok(mut agent) = agents.get_mut(entity) {
            agent.note_new_mover();
            replan_candidates.extend((agent.path.is_some() || agent.failure.is_some()).then_some(entity));
        }
    }
    let has_map = grid.status() != Err(tilenav::PathError::NoMap);
    replan_candidates.retain(|&entity| {
        let Ok(mut agent) = agents.get_mut(entity) else { return false };
        if std::mem::take(&mut agent.request_state.has_lost_mover) {
            agent.note_new_mover();
        }
        if !has_map || !agent.needs_watching() {
            return agent.needs_watching();
        }
        let mut watcher = Watcher { grid: &grid, locator: &locator, agent };
        let (cause, mut agent) = (watcher.cause(&mut commands), watcher.agent);
        let order =
            agent.path.as_ref().map(|path| &path.order).or(agent.failure.map(|failure| &failure.order));
        if let Some((cause, order)) = cause.zip(order).filter(|_| agent.request_state.queue_entry.is_none()) {
            let cause = if agent.request.is_some() { Cause::Request } else { cause };
            planner.enqueue(entity, &mut agent.request_state, cause, order);
            agent
                .stride
                .iter_mut()
                .filter(|_| agent.request_state.is_held())
                .for_each(|stride| stride.interrupt());
        }
        true
    });
}
