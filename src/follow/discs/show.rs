//! Moves each disc, and passes on what has happened to it.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::steer::{DiscId, Event, Flock};

use super::{Agent, AgentItem};
use crate::components::{Discs, NextStand};
use crate::follow::events::QueuedEvent;
use crate::follow::report::Frame;
use crate::grid::{Placement, Placements};
use crate::{MotionState, NavGrid, NavPos};

/// A disc with a standing order sets out again when the game has moved it further than this from where it rests.
const LEASH: f32 = 1.5;

pub(crate) fn apply(mut frame: Frame, mut discs: ResMut<Discs>, mut agents: Query<Agent>) {
    if discs.flock.is_empty() || !frame.grid.has_levels() {
        return;
    }
    let (Discs { flock, owners, .. }, mut placements) = (&mut *discs, Placements::new(&frame.grid));
    let (seconds, mut unmeasured) = (frame.time.delta_secs(), Vec::new());
    agents.iter_mut().for_each(|mut agent| {
        if let Some(id) = agent.disc.id
            && agent.step(&mut placements, flock, id, seconds)
        {
            unmeasured.push((agent.entity, id));
        }
    });
    for (entity, id) in unmeasured {
        agents.get_mut(entity).into_iter().for_each(|mut agent| agent.measure(&frame.grid, flock, id));
    }
    let mut events: Vec<(DiscId, Event)> = flock.events().collect();
    events.sort_by_key(|event| event.0.index());
    for (id, event) in events {
        let Some(&Some((_, entity))) = owners.get(id.index()) else { continue };
        if let Event::Entered(pos) = event {
            frame.event_queue.push(entity, QueuedEvent::Entered(NavPos::of(pos)));
        } else if let Ok(mut agent) = agents.get_mut(entity) {
            agent.hear(&mut frame, flock, id, event);
        }
    }
}

impl AgentItem<'_, '_> {
    /// Tells whether its way has to be measured again.
    #[inline(always)]
    fn step(&mut self, placements: &mut Placements, flock: &mut Flock, id: DiscId, seconds: f32) -> bool {
        let (grid, steered) = (placements.grid, self.velocity.steered);
        let is_shown =
            self.is_undisturbed() && self.follow.as_ref().is_some_and(|follow| follow.crossing.is_none());
        let Some(level) = placements.of(self.disc.level).filter(|_| is_shown) else {
            let is_free = self.follow.is_none();
            self.motion.set_velocity(if is_free { steered } else { Vec2::ZERO });
            return false;
        };
        let instead = (steered != self.disc.given.steered).then(|| level.lattice_vector(steered).into());
        let moved = flock.apply(&grid.map, id, instead, seconds);
        if let Some(place) = moved.or_else(|| flock.place(id).filter(|_| self.disc.has_jumped)) {
            self.show(placements, place);
        }
        if steered != Vec2::ZERO || self.motion.velocity != Vec2::ZERO || self.disc.given.wanted != Vec2::ZERO
        {
            self.motion.velocity = if steered.is_finite() { steered } else { Vec2::ZERO };
            self.turn(level, flock.heading(id));
        }
        self.motion.progress.stride = flock.distance_left(id) - self.motion.progress.beyond as f32;
        // Within a tile only the distance changes, which spares a look at the path.
        let has_left =
            self.disc.measured_on.is_none_or(|known| moved.is_some_and(|place| place.pos != known));
        if !has_left {
            return false;
        }
        let was_measured = self.disc.measured_on.is_some();
        self.disc.measured_on = flock.place(id).map(|place| place.pos);
        let reached = flock.reached(id);
        std::mem::replace(&mut self.disc.reached, reached) != reached || reached.is_none() || !was_measured
    }

    #[inline(always)]
    fn show(&mut self, placements: &mut Placements, place: Place) {
        let level = NavPos::of(place.pos).level;
        let Some(placement) = placements.of(level) else { return };
        let world = placement.world(place.pos, Vec2::from(place.offset) + self.disc.mover.to_centre());
        let local = self.motion.to_local(world.truncate());
        if local != self.disc.shown && local.is_finite() {
            self.motion.plane.put(&mut self.transform.translation, local);
        }
        self.level.set_if_neq(level);
        let disc = &mut *self.disc;
        (disc.shown, disc.level, disc.has_jumped) = (self.motion.local(&self.transform), level, false);
    }

    #[inline(always)]
    fn turn(&mut self, level: &Placement, heading: [f32; 2]) {
        let Some(heading) = level.vector(heading.into()).try_normalize().map(Dir2::new_unchecked) else {
            return;
        };
        self.motion.heading = Some(heading);
        if let Some(front) = self.steering.front()
            && let Ok(local) = Dir2::new(self.motion.to_local_vector(*heading))
            && self.disc.rotation == self.transform.rotation
        {
            self.disc.rotation = self.motion.plane.turn(front, local);
            self.transform
                .reborrow()
                .map_unchanged(|transform| &mut transform.rotation)
                .set_if_neq(self.disc.rotation);
        }
    }

    fn measure(&mut self, grid: &NavGrid, flock: &Flock, id: DiscId) {
        let Some(path) = self.path.as_deref().filter(|path| Some(path.id) == self.disc.path_id) else {
            self.request_state.next_stand = None;
            return;
        };
        let is_standing = self.request_state.is_finished && path.order.is_standing(path.is_partial());
        let tile = is_standing.then(|| flock.place(id)).flatten().map(|place| NavPos::of(place.pos));
        self.request_state.next_stand =
            tile.map(|tile| NextStand { tile, from: tile, leash: LEASH, is_binding: false });
        let progress = &mut self.motion.progress;
        let reached =
            flock.reached(id).filter(|_| !self.request_state.is_finished).or(self.request_state.cursor);
        let is_measured = progress.next.is_some_and(|next| next.0 == path.id) && !progress.is_whole_path;
        if let Some(reached) =
            reached.filter(|&reached| !is_measured || Some(reached) != self.request_state.cursor)
        {
            self.request_state.cursor = Some(reached);
            let slowed = self
                .follow
                .as_ref()
                .is_some_and(|follow| follow.slows_on_dear_tiles)
                .then_some(&self.disc.mover.0);
            progress.measure(path, path.core.after(reached).unwrap_or(reached), &grid.map, slowed);
        }
        (progress.stride, progress.before_next) = (flock.distance_left(id) - progress.beyond as f32, 0.0);
    }

    fn hear(&mut self, frame: &mut Frame, flock: &Flock, id: DiscId, event: Event) {
        let is_on_path = self.path.as_ref().is_some_and(|path| Some(path.id) == self.disc.path_id);
        match event {
            Event::Jumped if self.is_undisturbed() => {
                if let Some(place) = flock.place(id) {
                    self.show(&mut Placements::new(&frame.grid), place);
                }
            }
            Event::Arrived(pos) if is_on_path => {
                self.report().arrive(frame, pos);
                self.measure(&frame.grid, flock, id);
            }
            Event::Lost if is_on_path => self.report().plan_again(frame),
            Event::Stuck if is_on_path => self.report().set_stuck(frame, true),
            Event::Unstuck if self.motion.state == MotionState::Stuck => {
                self.report().set_stuck(frame, false);
            }
            Event::AtLink { from, to } if self.follow.is_some() => {
                let crossing = self.report().wait_at_link(frame, from, to);
                self.follow.iter_mut().for_each(|follow| follow.crossing = Some(crossing));
            }
            _ => {}
        }
    }
}
