//! Watches the orders that can go stale with no edit on their path: a tour, a chase, a wait, a goal that can spoil.

use std::cell::Cell;
use std::collections::BTreeSet;

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::legs::report_stop;
use crate::id::NavId;
use crate::order::{Asked, Claims, GoalContext, Invalidation, Order, OrderState};
use crate::sources::{Applied, Locator};
use crate::{Mover, NavGrid, NavPos, NoPath, Path, PathRequest};

/// A tracked target may drift by this share of its distance, up to so many tiles, before a new plan.
const DRIFT_SHARE: f64 = 0.25;
const MOST_DRIFT: f64 = 4.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Watched {
    id: &'static NavId,
    order: &'static mut Order,
    asked: Asked,
    applied: Option<&'static Applied>,
}

struct Watcher<'a, 'w, 's> {
    grid: &'a NavGrid,
    locator: &'a Locator<'a, 'a>,
    claims: &'a Claims,
    /// Where the last target that was looked for is. Many agents have the same one.
    last_target: &'a Cell<Option<(Entity, Option<NavPos>)>>,
    agent: WatchedItem<'w, 's>,
}

impl WatchedItem<'_, '_> {
    fn needs_watching(&self) -> bool {
        match self.asked.path {
            _ if self.order.is_led() => self.order.needs_path(),
            Some(path) if path.order.names_set() && self.order.is_done_with(path) => false,
            Some(path) if self.order.is_walking() => self.order.needs_path() || path.needs_watching(),
            Some(path) => path.is_standing() || self.order.needs_path(),
            None => self.asked.failure.is_some_and(NoPath::is_waiting),
        }
    }
}

impl Watcher<'_, '_, '_> {
    fn tile(&self) -> Option<NavPos> {
        self.locator.tile(self.grid, self.agent.id.entity)
    }

    fn is_at_end(&self, path: &Path) -> bool {
        let order = &self.agent.order;
        if order.is_driven() { order.has_finished(path) } else { self.tile() == Some(path.end()) }
    }

    /// Each tracked entity that has moved or is gone, with where it was and is.
    fn moved_targets(&self) -> impl Iterator<Item = (Entity, Option<NavPos>, Option<NavPos>)> {
        let places = self.agent.order.places().targets.iter().map(|&(target, then)| {
            let known = self.last_target.get().filter(|known| known.0 == target);
            let now = known
                .map_or_else(|| self.locator.body(self.grid, target).map(|body| body.0), |known| known.1);
            self.last_target.set(Some((target, now)));
            (target, then, now)
        });
        places.filter(|(_, then, now)| then != now)
    }

    /// Whether the agent is a platformer, and would fall from a tile. It keeps its path until a target there has landed.
    fn is_in_air(&self, tile: NavPos) -> bool {
        let mover = self.agent.order.mover();
        mover.jump().is_some() && self.grid.foothold(mover, tile).is_some_and(|floor| floor != tile)
    }

    fn has_target_drifted(&self, path: &Path, is_at_end: bool) -> bool {
        let own = || self.agent.order.cursor(path).map(|tile| NavPos::of(tile.pos())).or_else(|| self.tile());
        !self.agent.order.has_planned()
            && (path.order.has_tracked()
                || path.order.names_set()
                || path.is_crowded_out && path.waits_for_room())
            || self.moved_targets().any(|(target, then, now)| match (then, now, own()) {
                _ if is_at_end => path.chosen_member().is_none_or(|chosen| chosen == target),
                (Some(_), Some(now), _) if self.is_in_air(now) => false,
                (Some(then), Some(now), Some(own)) => {
                    self.grid.range(now, then) >= (self.grid.range(own, now) * DRIFT_SHARE).min(MOST_DRIFT)
                }
                _ => true,
            })
    }

    fn has_floor_moved(&self, path: &Path, mover: &Mover) -> bool {
        let context = GoalContext::new(self.grid, Some(self.locator), mover, path.start());
        path.resolved.as_ref().is_some_and(|then| path.order.has_floor_moved(then, &context))
            || self.grid.cost(mover, path.end()).is_none()
    }

    /// Whether an edit or a despawn has made the path's end no place of its goal.
    fn is_goal_spoilt(&self, path: &Path) -> bool {
        let WatchedItem { id, order, applied, .. } = &self.agent;
        let has_left =
            |(set, member)| !self.locator.is_set(set) || self.locator.sets().member(set, member).is_none();
        if path.order.set_member().is_some_and(has_left) || self.claims.is_lost(id.entity, &path.order) {
            return true;
        }
        let mover = || Applied::mover_of(*applied, self.locator.mover(id.entity), self.grid);
        let is_checked = order.is_goal_checked(self.grid.map.revision());
        if order.mover().jump().is_some()
            && path.order.has_tracked()
            && !is_checked
            && self.has_floor_moved(path, &mover())
        {
            return true;
        }
        if !path.order.goal.can_spoil() || path.is_partial() {
            return false;
        }
        if path.chosen_member().is_some_and(|member| !self.locator.exists(member)) {
            return true;
        }
        !is_checked && !path.has_goal_on(self.grid, &mover(), order.resting_place().unwrap_or(path.end()))
    }

    /// Whether the game has taken an agent with a standing order off the end of its path, or off a path
    /// that no follower minds.
    fn is_displaced(&mut self, path: &Path) -> bool {
        if self.agent.order.is_driven() && self.agent.order.is_walking() || !path.is_standing() {
            return false;
        }
        let Some(tile) = self.tile() else { return false };
        let order = &mut self.agent.order;
        if order.is_driven() {
            let is_off =
                order.next_stand().map_or(tile != path.end(), |next| !next.holds_for(self.grid, tile));
            return order.has_finished(path) && is_off;
        }
        order.note_place(tile).is_some_and(|last| {
            path.order.start.is_none()
                && last != tile
                && (last == path.end() || !path.tiles().any(|other| other == tile))
        })
    }

    fn have_sets_changed(&self, terms: &PathRequest) -> bool {
        self.claims.stamp(terms, self.locator) != self.agent.order.places().sets
    }

    /// Whether a standing order may do better with its sets as they are now. A claim is kept, so that no two agents keep trading jobs.
    fn has_new_offer(&self, path: &Path, is_at_end: bool) -> bool {
        let is_settled = path.order.set_member().is_some() && (is_at_end || path.order.claiming);
        (path.order.tracking || path.order.or_wait && path.is_partial())
            && !is_settled
            && self.have_sets_changed(&path.order)
    }

    fn look_at_path(&mut self, path: &Path, is_at_end: bool) {
        let is_spoilt = self.is_goal_spoilt(path);
        let is_chosen = |target| path.chosen_member().is_none_or(|chosen| chosen == target);
        let has_new_offer = self.has_new_offer(path, is_at_end);
        // Nothing tells where the target of a loaded path was.
        let is_stale = is_spoilt
            || !self.agent.order.has_planned() && path.order.has_tracked()
            || has_new_offer && path.order.goal.is_flight()
            || self.moved_targets().any(|(target, ..)| is_chosen(target));
        self.agent.order.bypass_change_detection().note_goal((!is_stale).then_some(self.grid.map.revision()));
        if is_spoilt || has_new_offer || self.is_displaced(path) || self.has_target_drifted(path, is_at_end) {
            self.agent.order.invalidate(Invalidation::Moved);
        }
    }

    fn look_at_failure(&mut self, failure: &NoPath) {
        let WatchedItem { id, order, .. } = &self.agent;
        let has_moved = failure.order.start.is_none()
            && order.stand(self.grid, self.locator, id.entity, None) != order.places().own;
        if has_moved || self.moved_targets().next().is_some() || self.have_sets_changed(&failure.order) {
            self.agent.order.invalidate(Invalidation::Moved);
        }
    }

    fn look(mut self, commands: &mut Commands) {
        let asked = self.agent.asked;
        let is_at_end = asked.path.is_some_and(|path| self.is_at_end(path));
        // A follower reports its own stops, unless it has passed too many in one frame.
        if is_at_end && let Some(index) = asked.stop_to_report(&self.agent.order) {
            let entity = self.agent.id.entity;
            commands.queue(move |world: &mut World| report_stop(world, entity, index));
            self.agent.order.depart();
        }
        match (asked.path, asked.failure) {
            _ if matches!(self.agent.order.state(), OrderState::Stopping | OrderState::Departing) => {}
            _ if self.agent.order.is_led() => {}
            (Some(path), _) => self.look_at_path(path, is_at_end),
            (None, Some(failure)) => self.look_at_failure(failure),
            (None, None) => {}
        }
        self.agent.order.bypass_change_detection().decide(&asked, self.grid.map.revision(), is_at_end);
        if self.agent.order.has_news() {
            self.agent.order.set_changed();
        }
    }
}

pub(super) fn watch(
    mut commands: Commands,
    grid: Res<NavGrid>,
    (locator, claims): (Locator, Res<Claims>),
    mut agents: ParamSet<(Query<Watched>, Query<Watched, Or<(Changed<Order>, Changed<NoPath>)>>)>,
    mut watched: Local<BTreeSet<NavId>>,
) {
    watched.extend(agents.p1().iter_mut().filter(WatchedItem::needs_watching).map(|agent| *agent.id));
    let (mut agents, has_map) = (agents.p0(), grid.status() != Err(tilenav::PathError::NoMap));
    let last_target = Cell::default();
    watched.retain(|id| match agents.get_mut(id.entity) {
        Ok(agent) if agent.id == id && agent.needs_watching() => {
            if has_map {
                Watcher { grid: &grid, locator: &locator, claims: &claims, last_target: &last_target, agent }
                    .look(&mut commands);
            }
            true
        }
        _ => false,
    });
}
