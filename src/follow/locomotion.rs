//! What a way of moving has to do, and the systems that serve any of them.

use bevy::ecs::component::Mutable;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::{ArchetypeFilter, IterQueryData, QueryItem};
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use tilenav::crowd::Place;

use super::footing::Fall;
use super::knockback::{Knockback, Knocking, knock_back};
use super::{Follower, FollowerItem, Frame, FrameParams, Leader, Pose};
use crate::grid::Fit;
use crate::id::NavId;
use crate::order::{Invalidation, OrderState};
use crate::schedule::{Stage, Step};
use crate::sources::Applied;
use crate::{NavLevel, NavPos, Path};

/// In tiles. A loaded agent that is this near to the end of its path had arrived.
const AT_END: f32 = 0.02;

/// A way of moving. It is a resource, so that its agents can mind each other.
///
/// Whenever something about an agent has changed, [`copy_in`] calls `put` or `join`, then `configure`, and then `head_for`
/// if its path is new. `advance` follows in every frame.
pub(crate) trait Locomotion: Resource + Component<Mutability = Mutable> {
    /// Which agents move this way. Give each component that it names the hook [`change_way`](super::change_way).
    type Filter: ArchetypeFilter + 'static;
    /// The components that it needs beside those of a [`Follower`].
    type Parts: IterQueryData + 'static;

    /// Takes in an idle agent, and returns the number by which it will be told to let it go.
    fn join(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        parts: &mut Parts<Self>,
        place: Place,
    ) -> usize;

    /// Lets an agent go. It may have been despawned, and this may be called at any time.
    fn leave(&mut self, seat: usize);

    /// Hears where the agent's `Transform` is. If it returns `false`, the agent leaves and joins there afresh.
    fn put(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        parts: &mut Parts<Self>,
        place: Place,
        shift: Shift,
    ) -> bool;

    /// Takes on the agent's speed, rules and other settings.
    fn configure(&mut self, frame: &mut Frame, agent: &mut FollowerItem, parts: &mut Parts<Self>);

    /// Sends the agent along a path, or with `None` ends its walk.
    fn head_for(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        parts: &mut Parts<Self>,
        path: Option<&Path>,
    );

    /// Takes an agent that has nothing to walk out of the wall that it is in, along a path that is none of its order's.
    fn step_out(&mut self, frame: &mut Frame, parts: &mut Parts<Self>, way_out: &tilenav::Path);

    /// Hears that an agent has so far left to be pushed, in lattice coordinates. Tells whether it takes all of that on itself.
    fn push(&mut self, _frame: &Frame, _parts: &mut Parts<Self>, _way: Vec2) -> bool {
        false
    }

    /// Whether an agent that is told to stop on its next tile needs its path to get there. It then calls
    /// [`FollowerItem::stop`] itself.
    const STOPS_ALONG_PATH: bool = false;

    /// Moves all agents by one frame, and reports through their [`Follower`]s where they are and what has happened.
    fn advance(&mut self, frame: &mut Frame, agents: &mut Agents<Self>);

    /// Plays the rest of the frame for those who have got the next leg of their tour, if a stop would cost them time.
    fn resume(&mut self, _frame: &mut Frame, _agents: &mut Agents<Self>, _resumed: &[NavId]) {}
}

pub(crate) type Parts<'w, 's, L> = QueryItem<'w, 's, <L as Locomotion>::Parts>;
pub(super) type Own<L> = (<L as Locomotion>::Filter, Without<Leader>);
pub(crate) type Agents<'w, 's, L> = Query<'w, 's, (Follower, <L as Locomotion>::Parts), Own<L>>;
type Entrants<'w, 's, L> = Query<
    'w,
    's,
    (Follower, <L as Locomotion>::Parts, &'static Fit, Option<&'static Applied>, Has<Disabled>),
    Own<L>,
>;

/// How an agent has come to be where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shift {
    /// Its `Transform` is as it was left. The map may have moved under it.
    None,
    /// The game has moved it.
    Moved,
    /// It has come out of a link, or down from the air.
    Landed,
}

/// An agent's place in a way of moving.
#[derive(Clone, Copy)]
pub(super) struct Seat {
    number: usize,
    leave: fn(&mut DeferredWorld, usize),
}

impl Seat {
    fn of<L: Locomotion>(number: usize) -> Self {
        let leave = |world: &mut DeferredWorld, number| {
            if let Some(mut way) = world.get_resource_mut::<L>() {
                way.leave(number);
            }
        };
        Self { number, leave }
    }

    pub fn vacate(self, world: &mut DeferredWorld) {
        (self.leave)(world, self.number);
    }
}

/// Adds a way of moving. Its plugin adds [`copy_in`] beside this, as a rule to [`Step::CopyIn`] of [`Stage::Move`].
pub(crate) fn add_locomotion<L: Locomotion + Default>(app: &mut App) {
    app.init_resource::<L>()
        .add_systems(
            Stage::Want,
            knock_back::<L>.run_if(any_with_component::<Knockback>).in_set(Knocking).ambiguous_with(Knocking),
        )
        .add_systems(Stage::Move, advance::<L>.in_set(Step::Work))
        .add_systems(Stage::Resume, resume::<L>.in_set(Step::Work));
}

/// Tells a way of moving of new agents, and of whatever has changed about the others.
pub(crate) fn copy_in<L: Locomotion>(
    mut frame: FrameParams,
    mut way: ResMut<L>,
    mut agents: ParamSet<(Query<(&NavId, &Pose, &Transform, &NavLevel, Has<Disabled>), Own<L>>, Entrants<L>)>,
) {
    let mut changed = Vec::new();
    agents.p0().iter().for_each(|(&id, pose, transform, &level, is_disabled)| {
        if pose.is_interrupted || is_disabled || !pose.is_undisturbed(transform, level) {
            changed.push(id);
        }
    });
    changed.sort_unstable();
    let mut frame = frame.frame();
    let seconds = Some(frame.seconds);
    update_all(&mut *way, &mut frame, &mut agents.p1(), &changed, seconds);
}

fn advance<L: Locomotion>(mut frame: FrameParams, mut way: ResMut<L>, mut agents: Agents<L>) {
    let mut frame = frame.frame();
    if frame.grid.has_levels() {
        way.advance(&mut frame, &mut agents);
    }
}

fn resume<L: Locomotion>(
    mut frame: FrameParams,
    mut way: ResMut<L>,
    mut agents: ParamSet<(Entrants<L>, Agents<L>)>,
) {
    let mut frame = frame.frame();
    let resumed = frame.events.resumed.clone();
    update_all(&mut *way, &mut frame, &mut agents.p0(), &resumed, None);
    if frame.grid.has_levels() {
        way.resume(&mut frame, &mut agents.p1(), &resumed);
    }
}

/// Without `seconds`, each agent keeps what it has left of the frame.
fn update_all<L: Locomotion>(
    way: &mut L,
    frame: &mut Frame,
    agents: &mut Entrants<L>,
    ids: &[NavId],
    seconds: Option<f32>,
) {
    for id in ids {
        let Ok((mut agent, mut parts, fit, applied, is_disabled)) = agents.get_mut(id.entity) else {
            continue;
        };
        // It is looked at before the next search, as the game may take it out of its crossing.
        agent.follow.iter_mut().filter(|follow| follow.crossing.is_some()).for_each(Mut::set_changed);
        if is_disabled {
            agent.leave(way);
            agent.pose.is_interrupted = true;
            continue;
        }
        agent.order.bypass_change_detection().take_news();
        agent.pose.is_interrupted = false;
        agent.body.seconds = seconds.unwrap_or(agent.body.seconds);
        agent.take_mover(way, frame, applied);
        if agent.has_left_gate(frame) {
            // Its way of moving has laid out its route up to the gate.
            agent.leave(way);
            agent.take_mover(way, frame, applied);
        }
        // The planner will refuse it.
        agent.body.is_refused = fit.check(agent.order.mover()).is_err();
        if agent.body.is_refused && agent.order.is_walking() {
            agent.lose_way(frame);
        }
        agent.update(way, frame, &mut parts);
    }
}

impl FollowerItem<'_, '_> {
    fn leave(&mut self, way: &mut impl Locomotion) {
        if let Some(seat) = self.body.seat.take() {
            way.leave(seat.number);
            self.order.set_next_stand(None);
        }
        self.pose.is_carried = false;
    }

    fn take_mover(&mut self, way: &mut impl Locomotion, frame: &Frame, applied: Option<&Applied>) {
        let gates = self.gates(frame);
        self.body.is_obstacle = applied.is_some_and(|applied| applied.obstacle.is_some());
        let mut mover =
            Applied::mover_of(applied, std::borrow::Cow::Borrowed(self.order.mover()), frame.grid);
        if self.order.is_walking()
            && let Some(resolved) = self.given_path.and_then(|path| path.resolved.as_ref())
        {
            resolved.restrict(&mut mover);
        }
        if let Some((terrains, admitted)) = gates {
            mover.to_mut().0.set_gates(&terrains, admitted);
        }
        if self.body.mover != *mover {
            let old = std::mem::replace(&mut self.body.mover, mover.into_owned());
            self.body.airborne.iter_mut().for_each(|airborne| airborne.doubt());
            if old.0.size != self.body.mover.0.size {
                self.leave(way);
            }
        }
    }

    fn update<L: Locomotion>(&mut self, way: &mut L, frame: &mut Frame, parts: &mut Parts<L>) {
        let had_arrived = self.fresh_path().is_some_and(|path| self.had_arrived(frame, path));
        self.body.is_blocked = self.is_lost();
        self.note_speed();
        self.body.is_stepping_out = self.is_still_stepping_out(frame.grid);
        let fall = self.fall(frame);
        if fall.is_some() {
            self.leave(way);
        }
        if frame.grid.has_levels() && fall != Some(Fall::Endless) {
            self.take_place(way, frame, parts);
        }
        if self.body.seat.is_some() && frame.grid.has_levels() {
            way.configure(frame, self, parts);
            self.take_path(way, frame, parts, had_arrived);
            self.pose.is_interrupted |=
                self.has_request && !self.order.is_walking() && !self.has_footing(frame.grid);
            if let Some(way_out) = self.way_out(frame) {
                way.step_out(frame, parts, &way_out);
                self.body.is_stepping_out = true;
            }
            // It may have a step to finish first, and its exit may be built upon.
            self.pose.is_interrupted |= self.body.is_stepping_out;
        } else {
            self.body.is_blocked = true;
            self.pose.is_carried = false;
            self.pose.is_interrupted = true;
        }
        if !self.pose.is_carried && !self.is_flying() && fall != Some(Fall::Endless) {
            self.set_velocity(Vec2::ZERO);
        }
        self.pose.shown = self.pose.local(&self.transform);
        self.pose.level = *self.level;
        self.publish(frame);
    }

    fn note_speed(&mut self) {
        let Some(own) = self.follow.as_ref().map(|follow| follow.speed()) else { return };
        let speed = self.body.pace_limit.filter(|&limit| limit > 0.0 && limit < own).unwrap_or(own);
        if self.motion.progress.speed != speed {
            self.motion.progress.speed = speed;
        }
    }

    /// Plays any crossing, and tells the way of moving where the agent is after that.
    fn take_place<L: Locomotion>(&mut self, way: &mut L, frame: &mut Frame, parts: &mut Parts<L>) {
        let (was_moved, was_on) =
            (!self.is_undisturbed(), self.pose.shown_tile(frame.grid, &self.body.mover));
        let mut shift = self.cross(frame);
        if shift.is_some() && self.jump_to_start(frame) || shift == Some(Shift::Landed) && self.is_lost() {
            self.leave(way);
        }
        if shift == Some(Shift::None) && was_moved {
            shift = Some(Shift::Moved);
        }
        let place = match self.body.crossing {
            Some(crossing) if !crossing.is_gate() => {
                Some(Place { pos: crossing.to.core(), offset: [0.0; 2] })
            }
            _ => self.footing(frame.grid),
        };
        let Some(place) = place else {
            self.leave(way);
            return self.lose_way(frame);
        };
        if self.body.seat.is_some() && shift.is_some_and(|shift| !way.put(frame, self, parts, place, shift)) {
            self.leave(way);
        }
        // A standing order holds wherever the agent is put. A physics body is on a leash instead.
        // One that was moved together with the map is still on its tile.
        let has_left = was_on.is_some_and(|tile| tile != place.pos)
            && self.given_path.and_then(|path| path.rested_on) != Some(NavPos::of(place.pos))
            && (!self.is_physics() || self.body.seat.is_none());
        if was_moved && has_left && self.order.state() == OrderState::Arrived {
            self.order.invalidate(Invalidation::Moved);
        }
        if self.body.seat.is_none() {
            self.body.path = None;
            self.body.is_held_up = false;
            // Each way of moving measures in its own way.
            if self.order.is_walking() && !self.motion.progress.is_whole_path {
                self.motion.progress.next = None;
            }
            self.body.seat = Some(Seat::of::<L>(way.join(frame, self, parts, place)));
        }
        self.pose.is_carried = shift.is_some();
    }

    /// The path that the agent has yet to set foot on.
    fn fresh_path(&self) -> Option<&Path> {
        let is_fresh = |path: &&Path| self.order.is_on(path) && self.order.cursor(path).is_none();
        self.given_path.filter(|path| self.follow.is_some() && is_fresh(path))
    }

    /// Puts an agent that stands off its new path on the start that it was given.
    fn jump_to_start(&mut self, frame: &Frame) -> bool {
        let Some(path) = self.fresh_path().filter(|path| path.order.start.is_some() && !path.is_loaded)
        else {
            return false;
        };
        let body = self.footing(frame.grid).map(|place| NavPos::of(place.pos));
        let next =
            self.order.next_stand().filter(|next| body.is_some_and(|body| next.holds_for(frame.grid, body)));
        let stand = next.filter(|next| next.is_binding).map(|next| next.tile).or(body);
        let (start, is_off) = (path.core.start().pos(), path.tiles().all(|tile| Some(tile) != stand));
        if is_off {
            self.jump(frame.grid, start);
        }
        is_off
    }

    /// Whether a loaded agent stands on the end of its path. Early saves do not always tell that it had arrived.
    fn had_arrived(&self, frame: &Frame, path: &Path) -> bool {
        let is_at_end = |place: Place| {
            let ends = [Vec2::ZERO, path.end_offset().into()];
            place.pos == path.core.end() && ends.iter().any(|end| end.distance(place.offset.into()) < AT_END)
        };
        path.may_lack_rest
            && self.follow.as_ref().is_some_and(|follow| follow.crossing.is_none())
            && self.footing(frame.grid).is_some_and(is_at_end)
    }

    fn take_path<L: Locomotion>(
        &mut self,
        way: &mut L,
        frame: &mut Frame,
        parts: &mut Parts<L>,
        had_arrived: bool,
    ) {
        if self.order.state() == OrderState::Stopping && !L::STOPS_ALONG_PATH {
            self.stop(frame);
        }
        let is_fresh = self.fresh_path().is_some();
        let path = self.given_path.filter(|path| self.follow.is_some() && self.order.is_on(path));
        if self.body.path == path.map(Path::id) || self.is_lost() && self.body.path.is_none() {
            return;
        }
        self.body.path = path.map(Path::id);
        if is_fresh && let Some(path) = path {
            self.order.reach(path.core.start());
            if had_arrived && !path.has_departed && !path.is_stopping {
                self.order.resume_at_end();
            }
        }
        if let Some((path, crossing)) = path.zip(self.body.crossing) {
            // One that has arrived may be falling.
            let to = if self.order.is_walking() { crossing.to.core() } else { path.core.end() };
            let start = path.core.start();
            let next = path.core.onward(start).find(|tile| tile.pos() == to).unwrap_or(start);
            let slowed = self.is_slowed_by_cost().then_some(&self.body.mover.0);
            self.motion.progress.measure(path, next, &frame.grid.map, slowed);
        }
        let path = path.filter(|_| self.order.is_walking() && !self.is_lost());
        way.head_for(frame, self, parts, path);
    }
}
