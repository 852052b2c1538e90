//! Moves each disc, and passes on what has happened to it.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::steer::{DiscId, Event};

use super::{Disc, Discs};
use crate::follow::{Agents, DUE, FollowerItem, Frame, Parts, QueuedEvent};
use crate::grid::{Placement, Placements};
use crate::order::NextStand;
use crate::{NavGrid, NavPos, Steering};

/// A disc with a standing order sets out again when the game has moved it further than this from where it rests.
const LEASH: f32 = 1.5;

impl Discs {
    pub(super) fn apply(&mut self, frame: &mut Frame, agents: &mut Agents<Self>) {
        let (mut placements, mut unmeasured) = (Placements::new(frame.grid), Vec::new());
        agents.iter_mut().for_each(|(mut agent, mut parts)| {
            if agent.is_physics() {
                watch_body(frame, &mut agent, parts.2.steered);
            }
            if let Some(id) = parts.0.id
                && self.step(&mut placements, &mut agent, &mut parts, id, frame.seconds)
            {
                unmeasured.push((agent.id.entity, id));
            }
        });
        for (entity, id) in unmeasured {
            if let Ok((mut agent, _)) = agents.get_mut(entity) {
                self.measure(frame.grid, &mut agent, id);
            }
        }
        for (id, event) in self.flock.events().collect::<Vec<_>>() {
            let Some(owner) = self.roster.owner(id.index()) else { continue };
            if let Event::Entered(pos) = event {
                frame.events.push(owner, QueuedEvent::Entered(NavPos::of(pos)));
            } else if let Ok((mut agent, (mut disc, ..))) = agents.get_mut(owner.entity) {
                self.hear(frame, &mut agent, &mut disc, id, event);
            }
        }
    }

    /// Tells whether its way has to be measured again.
    #[inline(always)]
    fn step(
        &mut self,
        placements: &mut Placements,
        agent: &mut FollowerItem,
        (disc, steering, velocity): &mut Parts<Self>,
        id: DiscId,
        seconds: f32,
    ) -> bool {
        let (grid, flock, steered) = (placements.grid, &mut self.flock, velocity.steered);
        let is_shown = agent.pose.is_carried && agent.is_undisturbed() && agent.follow.is_some();
        let (true, Some(level)) = (is_shown, placements.of(agent.pose.level)) else {
            agent.set_velocity(if agent.follow.is_none() { steered } else { Vec2::ZERO });
            return false;
        };
        let instead = (steered != disc.given.steered).then(|| level.lattice_vector(steered).into());
        let moved = flock.apply(&grid.map, id, instead, seconds);
        if let Some(place) = moved.or_else(|| disc.has_jumped.then(|| flock.place(id))?) {
            show(placements, agent, disc, place);
        }
        if steering.front().is_some() && disc.rotation != Some(agent.transform.rotation) {
            // The game has turned it.
            agent.pose.is_interrupted = true;
        }
        if steered != Vec2::ZERO || agent.motion.velocity != Vec2::ZERO || disc.given.wanted != Vec2::ZERO {
            agent.motion.velocity = if steered.is_finite() { steered } else { Vec2::ZERO };
            turn(level, agent, disc, steering, flock.heading(id));
        }
        let stride = flock.distance_left(id) - agent.motion.progress.beyond as f32;
        if stride != agent.motion.progress.stride {
            agent.motion.progress.stride = stride;
        }
        // Within a tile only the distance changes, which spares a look at the path.
        if disc.measured_on.is_some_and(|known| moved.is_none_or(|place| place.pos == known)) {
            return false;
        }
        let was_measured = disc.measured_on.is_some();
        disc.measured_on = flock.place(id).map(|place| place.pos);
        let reached = flock.reached(id);
        std::mem::replace(&mut disc.reached, reached) != reached || reached.is_none() || !was_measured
    }

    fn measure(&self, grid: &NavGrid, agent: &mut FollowerItem, id: DiscId) {
        let (path, is_slowed) = (agent.path(), agent.is_slowed_by_cost());
        let order = agent.order.bypass_change_detection();
        let is_standing = !order.is_walking() && path.is_some_and(crate::Path::is_standing);
        let tile = is_standing.then(|| self.flock.place(id)).flatten().map(|place| NavPos::of(place.pos));
        order.set_next_stand(tile.map(|tile| NextStand {
            tile,
            from: tile,
            leash: LEASH,
            is_binding: false,
        }));
        let Some(path) = path else { return };
        let (progress, known) = (&mut agent.motion.progress, order.cursor(path));
        let reached = order.is_walking().then(|| self.flock.reached(id)).flatten().or(known);
        if let Some(reached) = reached.filter(|&reached| !progress.is_on(path) || Some(reached) != known) {
            order.reach(reached);
            let next = path.core.after(reached).unwrap_or(reached);
            progress.measure(path, next, &grid.map, is_slowed.then_some(&agent.body.mover.0));
        }
        progress.stride = self.flock.distance_left(id) - progress.beyond as f32;
        progress.before_next = 0.0;
    }

    /// A disc that misses the end of its path only by rounding is shown on the very point.
    fn round_to_end(&self, frame: &Frame, agent: &mut FollowerItem, disc: &mut Disc, id: DiscId) {
        let Some((path, place)) = agent.path().zip(self.flock.place(id)) else { return };
        let end = Place { pos: path.core.end(), offset: path.end_offset() };
        let is_there = place.pos == end.pos && Vec2::from(place.offset).distance(end.offset.into()) < DUE;
        if is_there && !agent.is_physics() && agent.is_undisturbed() {
            show(&mut Placements::new(frame.grid), agent, disc, end);
        }
    }

    fn hear(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        disc: &mut Disc,
        id: DiscId,
        event: Event,
    ) {
        match event {
            Event::Jumped if agent.is_undisturbed() => {
                if let Some(place) = self.flock.place(id) {
                    show(&mut Placements::new(frame.grid), agent, disc, place);
                }
            }
            Event::Arrived(pos) => {
                self.round_to_end(frame, agent, disc, id);
                agent.arrive(frame, pos);
                self.measure(frame.grid, agent, id);
            }
            Event::Lost if agent.path().is_some() => {
                // It may be just behind a thin wall from a tile of its path, and must not count as on that.
                let tile = self.flock.place(id).map(|place| NavPos::of(place.pos));
                let is_open = |tile: &NavPos| frame.grid.cost(&agent.body.mover, *tile).is_some();
                let stand = tile.filter(is_open).map(|tile| NextStand {
                    tile,
                    from: tile,
                    leash: 1.5,
                    is_binding: true,
                });
                agent.order.set_next_stand(stand);
                agent.lose_way(frame);
            }
            // It has no way out of its wall for now.
            Event::Stuck if !agent.order.is_walking() => self.flock.halt(id),
            Event::Stuck => agent.set_held_up(frame, true),
            Event::Unstuck => agent.set_held_up(frame, false),
            Event::AtLink { from, to } if agent.follow.is_some() => {
                _ = agent.enter_link(frame, from, to, 0.0);
            }
            _ => {}
        }
    }
}

/// The flock tells too when a body is held, but forgets it when the agent changes its way of moving.
#[cold]
fn watch_body(frame: &mut Frame, agent: &mut FollowerItem, velocity: Vec2) {
    let pace = frame.grid.placement(*agent.level).map_or(0.0, |level| level.tiles(velocity));
    if pace > 0.0 && agent.order.is_walking() {
        agent.watch_body(frame, agent.pose.to_local_vector(velocity / pace), pace, frame.seconds);
    }
}

#[inline(always)]
fn show(placements: &mut Placements, agent: &mut FollowerItem, disc: &mut Disc, place: Place) {
    let level = NavPos::of(place.pos).level;
    let Some(placement) = placements.of(level) else { return };
    let world = placement.world(place.pos, Vec2::from(place.offset) + disc.to_centre);
    agent.show_at(world.truncate(), level);
    disc.has_jumped = false;
}

#[inline(always)]
fn turn(
    level: &Placement,
    agent: &mut FollowerItem,
    disc: &mut Disc,
    steering: &Steering,
    heading: [f32; 2],
) {
    let Some(heading) = level.vector(heading.into()).try_normalize().map(Dir2::new_unchecked) else { return };
    agent.motion.heading = Some(heading);
    if let Some(front) = steering.front()
        && let Ok(local) = Dir2::new(agent.pose.to_local_vector(*heading))
        && disc.rotation == Some(agent.transform.rotation)
    {
        let rotation = agent.pose.plane.turn(front, local);
        disc.rotation = Some(rotation);
        agent.transform.reborrow().map_unchanged(|transform| &mut transform.rotation).set_if_neq(rotation);
    }
}
