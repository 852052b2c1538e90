//! Hands answers to their agents.

use bevy::prelude::*;
use tilenav::{PathError, Revision};

use super::frontier::keep_to_lead;
use super::planner::{Answer, SearchContext};
use crate::grid::Fit;
use crate::order::{Asked, Cause, Detours, Order, PathDelivered};
use crate::sources::Applied;
use crate::{ExtraCost, Mover, NavGrid, NoPath, Path, PathFailed, PathFound, PathRequest};

/// Gives an answer to its agent, unless other commands or observers have changed its order meanwhile.
pub(super) fn deliver(world: &mut World, Answer { context, result }: Answer, revision: Revision) {
    let entity = context.entry.entity;
    let Ok(mut agent) = world.get_entity_mut(entity) else { return };
    let Ok((mut order, asked)) = agent.get_components_mut::<(&mut Order, Asked)>() else { return };
    let Some(cause) = order.claim(context.entry.ticket, &asked) else { return };
    let (is_superseded, mut detours) = (order.is_superseded(), order.detours());
    let mut lead = None;
    let result = result.map(|found| {
        let (agent, grid) = (world.entity(entity), world.resource());
        let mut mover = Applied::mover_of(agent.get(), Fit::mover(agent.get(), agent.get()), grid);
        context.resolved.iter().for_each(|resolved| resolved.restrict(&mut mover));
        let Some([way, part]) = keep_to_lead(world, &context, cause, &mover.0, &found) else {
            return choose(world, &mover, &context, cause, found, &mut detours);
        };
        lead = Some(way);
        let is_known =
            cause == Cause::Complete && agent.get::<Path>().is_some_and(|old| old.core.end() == part.end());
        (!is_known)
            .then(|| Path::planned(part, context.terms.clone(), context.resolved.clone(), grid, &mover.0))
    });
    tell(world, entity, |order| {
        order.set_detours(detours);
        order.set_lead(lead);
    });
    match result {
        Ok(Some(path)) => succeed(world, context, path, revision),
        Err(error) if !is_superseded && !matches!(cause, Cause::Complete | Cause::Shortcut) => {
            fail(world, context, cause, error, revision);
        }
        Ok(None) | Err(_) => tell(world, entity, |order| order.keep_answer(revision)),
    }
}

/// Observers of the components that come and go may despawn the agent at any time.
fn tell(world: &mut World, entity: Entity, news: impl FnOnce(&mut Order)) {
    if let Some(mut order) = world.get_mut::<Order>(entity) {
        news(&mut order);
    }
}

fn succeed(world: &mut World, context: SearchContext, path: Path, revision: Revision) {
    let entity = context.entry.entity;
    let is_stale = context.has_target_moved
        || path.chosen_member().is_some_and(|member| world.get_entity(member).is_err());
    if !world.get::<Order>(entity).is_some_and(Order::is_superseded) {
        world.entity_mut(entity).remove::<(PathRequest, NoPath)>();
    }
    tell(world, entity, |order| {
        order.answer(Some(&path), &context.terms, revision, context.places);
        if is_stale {
            order.note_goal(None);
        }
    });
    let Ok(mut agent) = world.get_entity_mut(entity) else { return };
    agent.insert(path);
    world.trigger(PathDelivered { entity });
    world.trigger(PathFound { entity });
}

fn fail(world: &mut World, context: SearchContext, cause: Cause, error: PathError, revision: Revision) {
    let (entity, failure) = (context.entry.entity, NoPath { error: error.clone(), order: context.terms });
    let is_news = cause != Cause::Retry || !failure.is_waiting();
    let is_known = !is_news && world.get(entity) == Some(&failure);
    if !is_known {
        warn_of_bad_input(entity, &error);
        world.entity_mut(entity).remove::<(PathRequest, Path)>();
    }
    tell(world, entity, |order| order.answer(None, &failure.order, revision, context.places));
    if !is_known && let Ok(mut agent) = world.get_entity_mut(entity) {
        agent.insert(failure);
        if is_news {
            world.trigger(PathFailed { entity, error });
        }
    }
}

/// The path that the agent is to get: the one that was found, or else the rest of the one that it has.
/// `None` if it is best left as it is.
fn choose(
    world: &World,
    mover: &Mover,
    context: &SearchContext,
    cause: Cause,
    found: tilenav::Path,
    detours: &mut Detours,
) -> Option<Path> {
    let SearchContext { terms, resolved, .. } = context;
    let (agent, grid) = (world.entity(context.entry.entity), world.resource::<NavGrid>());
    let has_extra_cost =
        agent.contains::<ExtraCost>() || agent.get::<Order>().is_some_and(Order::leads_extra_costs);
    let is_shortcut = cause == Cause::Shortcut;
    let old = agent.get::<Path>().filter(|old| {
        (is_shortcut || has_extra_cost || terms.is_inexact_like(&old.order))
            && (is_shortcut
                || old.resolved.as_ref().map(|old| &old.goal) == resolved.as_ref().map(|new| &new.goal))
            && old.order.set_member() == terms.set_member()
            && old.is_partial() == found.is_partial()
            && (!old.is_partial() || old.core.end() == found.end())
            && agent.get::<Order>().is_some_and(|order| !order.is_goal_stale() && order.cursor(old).is_some())
    });
    // A mover that has come to pay for turns has a last one to make.
    let old = old.filter(|old| old.core.terms().end_facing == found.terms().end_facing);
    let old = old.filter(|old| old.is_partial() || old.has_goal_on(grid, mover, old.end()));
    let rest = old.and_then(|old| old.rest_from(grid, &mover.0, found.start().pos()));
    let length = |path: &tilenav::Path| path.length_after(path.start());
    let is_affordable = |rest: &tilenav::Path| terms.cost_limit().is_none_or(|most| rest.cost() <= most);
    let chosen = match rest.filter(is_affordable) {
        Some(rest) if is_shortcut && found.cost() >= rest.cost() * (1.0 - 1e-4) => return None,
        // Searches that are not exact may each find a way that leads back to where the other began.
        Some(rest) if terms.is_inexact() && rest.cost() < found.cost() * (1.0 - 1e-4) => rest,
        Some(rest) if has_extra_cost && !detours.allow(length(&rest), length(&found)) => rest,
        _ => found,
    };
    Some(Path::planned(chosen, terms.clone(), resolved.clone(), grid, &mover.0))
}

/// A goal that cannot be reached is part of the game. These are mistakes in it.
fn warn_of_bad_input(entity: Entity, error: &PathError) {
    use PathError::{
        BigUnitOnHexes, Incompatible, InvalidAddedCost, InvalidCost, InvalidCostLimit, InvalidFacing,
        InvalidJump, InvalidLevelStep, InvalidRange, InvalidSize, InvalidStepRatio, InvalidTolerance,
        InvalidWeight, MemberTooWide, NoStart, RangeTooLong, TooManyGoals,
    };
    if let BigUnitOnHexes | InvalidCost(_) | InvalidCostLimit(_) | InvalidRange(_) | InvalidSize(_)
    | InvalidStepRatio(_) | InvalidTolerance(_) | InvalidWeight(_) | MemberTooWide | NoStart
    | TooManyGoals | Incompatible(..) | InvalidAddedCost(_) | InvalidFacing(_) | InvalidJump
    | InvalidLevelStep | RangeTooLong(_) = error
    {
        warn!("no path for {entity}: {error}");
    }
}
