//! Hands answers to their agents.

use bevy::prelude::*;
use tilenav::{PathError, Revision};

use super::agents::order_of;
use super::planner::{Answer, Cause, QueueEntry, SearchContext};
use crate::components::{Applied, Detours, FittedMover, Progress, RequestState, SearchState};
use crate::{ExtraCost, FollowPath, NavGrid, NavMotion, NoPath, Path, PathFailed, PathFound, PathRequest};

/// Gives an answer to its agent, unless other commands or observers have changed its order meanwhile.
pub(super) fn deliver(world: &mut World, Answer { context, result }: Answer, revision: Revision) {
    let QueueEntry { entity, number, cause, .. } = context.queue_entry;
    let Ok(agent) = world.get_entity(entity) else { return };
    let Some(request_state) =
        agent.get::<RequestState>().filter(|request_state| request_state.queue_entry == Some(number))
    else {
        return;
    };
    let stands = order_of(cause, request_state, agent.get_ref(), agent.get(), agent.get()).is_some();
    let is_outdated = cause == Cause::Request
        && request_state
            .last_request
            .as_ref()
            .is_some_and(|last_request| last_request.search == SearchState::Outdated);
    let mut detours = request_state.detours;
    let path = result.map(|found| choose(agent, world.resource(), &context, found, &mut detours));
    let Some(mut request_state) = world.get_mut::<RequestState>(entity) else { return };
    request_state.queue_entry = None;
    if !stands {
        return;
    }
    (request_state.tried_for, request_state.detours) = (Some(revision), detours);
    let path = match path {
        Ok(Some(path)) => Ok(path),
        Err(error) if !is_outdated && !matches!(cause, Cause::Complete(_) | Cause::Shortcut(_)) => Err(error),
        Ok(None) | Err(_) => return,
    };
    let is_from_request = cause == Cause::Request
        || request_state.last_request.as_ref().is_some_and(|last_request| last_request.progress.is_some());
    if let Some(last_request) =
        request_state.last_request.as_mut().filter(|_| is_from_request && !is_outdated)
    {
        last_request.note_answer(&context.order);
        last_request.search = SearchState::Queued;
    }
    (request_state.planned_for, request_state.planned_places) = (Some(revision), context.planned_places);
    match path {
        Ok(path) => {
            request_state.planned_path = Some(path.id);
            if !is_outdated {
                world.entity_mut(entity).remove::<(PathRequest, NoPath)>();
            }
            let member = path.order.goal.member_entity(path.goal_index());
            let is_stale =
                context.has_target_moved || member.is_some_and(|member| world.get_entity(member).is_err());
            if let Ok(mut agent) = world.get_entity_mut(entity) {
                agent.insert(path);
                if let Ok((mut request_state, path)) =
                    agent.get_components_mut::<(&mut RequestState, &Path)>()
                {
                    request_state.adopt(path);
                    request_state.is_goal_stale = is_stale;
                }
                measure_new_path(world, entity);
                world.trigger(PathFound { entity });
            }
        }
        Err(error) => {
            request_state.waits_for_meeting = false;
            fail(world, entity, cause, NoPath { error, order: context.order });
        }
    }
}

/// Lets an observer of `PathFound` read how long the way is.
fn measure_new_path(world: &mut World, entity: Entity) {
    let (agent, grid) = (world.get_entity(entity).ok(), world.resource::<NavGrid>());
    let progress = agent.and_then(|agent| {
        let (follow, mut progress) = (agent.get::<FollowPath>()?, Progress::default());
        let mover = follow
            .slows_on_dear_tiles
            .then(|| Applied::mover_of(agent.get(), FittedMover::or(agent.get(), agent.get()), grid));
        progress.measure_whole(agent.get()?, &grid.map, mover.as_ref().map(|mover| &mover.0), follow.speed());
        Some(progress)
    });
    if let Some((progress, mut motion)) = progress.zip(world.get_mut::<NavMotion>(entity)) {
        motion.progress = progress;
    }
}

/// The path that the agent is to get: the one that was found, or else the rest of the one that it has.
/// `None` if it is best left as it is.
fn choose(
    agent: EntityRef,
    grid: &NavGrid,
    context: &SearchContext,
    found: tilenav::Path,
    detours: &mut Detours,
) -> Option<Path> {
    let SearchContext { queue_entry, order, resolved, .. } = context;
    let mover = Applied::mover_of(agent.get(), FittedMover::or(agent.get(), agent.get()), grid);
    let (is_shortcut, has_extra_cost) =
        (matches!(queue_entry.cause, Cause::Shortcut(_)), agent.contains::<ExtraCost>());
    let old = agent.get::<Path>().filter(|old| {
        (is_shortcut || has_extra_cost || order.is_inexact_like(&old.order))
            && (is_shortcut
                || old.resolved.as_ref().map(|old| &old.goal) == resolved.as_ref().map(|new| &new.goal))
            && old.is_partial() == found.is_partial()
            && (!old.is_partial() || old.core.end() == found.end())
            && agent
                .get::<RequestState>()
                .is_some_and(|request_state| !request_state.is_goal_stale && request_state.cursor.is_some())
    });
    let old = old.filter(|old| old.is_partial() || old.has_goal_on(grid, &mover, old.end()));
    let rest = old.and_then(|old| old.rest_from(grid, &mover.0, found.start().pos()));
    let length = |path: &tilenav::Path| path.length_after(path.start());
    let is_affordable = |rest: &tilenav::Path| order.cost_limit().is_none_or(|most| rest.cost() <= most);
    let chosen = match rest.filter(is_affordable) {
        Some(rest) if is_shortcut && found.cost() >= rest.cost() * (1.0 - 1e-4) => return None,
        // Searches that are not exact may each find a way that leads back to where the other began.
        Some(rest) if order.is_inexact() && rest.cost() < found.cost() * (1.0 - 1e-4) => rest,
        Some(rest) if has_extra_cost && !detours.allow(length(&rest), length(&found)) => rest,
        _ => found,
    };
    Some(Path::planned(chosen, order.clone(), resolved.clone(), grid, &mover.0))
}

fn fail(world: &mut World, entity: Entity, cause: Cause, failure: NoPath) {
    let (error, is_news) = (failure.error.clone(), cause != Cause::Retry || !failure.is_waiting());
    if is_news || world.get(entity) != Some(&failure) {
        warn_of_bad_input(entity, &error);
        world.entity_mut(entity).remove::<(PathRequest, Path)>();
        let Ok(mut agent) = world.get_entity_mut(entity) else { return };
        agent.insert(failure);
        if is_news {
            world.trigger(PathFailed { entity, error });
        }
    }
}

/// A goal that cannot be reached is part of the game. These are mistakes in it.
fn warn_of_bad_input(entity: Entity, error: &PathError) {
    use PathError::{
        BigUnitOnHexes, Incompatible, InvalidAddedCost, InvalidCost, InvalidCostLimit, InvalidFacing,
        InvalidJump, InvalidRange, InvalidSize, InvalidStepRatio, InvalidTolerance, InvalidWeight,
        MemberTooWide, NoStart, TooManyGoals,
    };
    if let BigUnitOnHexes | InvalidCost(_) | InvalidCostLimit(_) | InvalidRange(_) | InvalidSize(_)
    | InvalidStepRatio(_) | InvalidTolerance(_) | InvalidWeight(_) | MemberTooWide | NoStart
    | TooManyGoals | Incompatible(..) | InvalidAddedCost(_) | InvalidFacing(_) | InvalidJump = error
    {
        warn!("no path for {entity}: {error}");
    }
}
