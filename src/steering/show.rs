//! Moves each disc, and passes on what has happened to it.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::steer::{DiscId, Event};

use super::{Disc, Discs, Facing};
use crate::follow::{Agents, Company, FollowerItem, Frame, Parts, Pose, QueuedEvent};
use crate::grid::Placement;
use crate::order::NextStand;
use crate::{MotionState, NavGrid, NavMotion, NavPos};

/// A disc with a standing order sets out again when the game has moved it further than this from where it rests.
const LEASH: f32 = 1.5;

impl Discs {
    pub(super) fn apply(&mut self, frame: &mut Frame, agents: &mut Agents<Self>) {
        let mut busy = std::mem::take(&mut self.busy);
        // The game may have replaced their velocities, and those moves are reported in turn.
        busy.sort_unstable();
        for id in busy.drain(..) {
            if let Ok((mut agent, mut parts)) = agents.get_mut(id.entity) {
                self.show_step(frame, &mut agent, &mut parts);
            }
        }
        self.busy = busy;
        for (id, event) in self.flock.events().collect::<Vec<_>>() {
            let Some(owner) = self.roster.owner(id.index()) else { continue };
            if let Event::Entered(pos) = event {
                frame.events.push(owner, QueuedEvent::Entered(NavPos::of(pos)));
            } else if let Ok((mut agent, (mut disc, ..))) = agents.get_mut(owner.entity) {
                self.hear(frame, &mut agent, &mut disc, id, event);
            }
        }
    }

    fn show_step(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        (disc, facing, _, velocity): &mut Parts<Self>,
    ) {
        let (grid, flock, steered) = (frame.grid, &mut self.flock, velocity.steered);
        if agent.is_physics() {
            watch_body(frame, agent, steered);
        }
        let Some((id, step)) = disc.id.and_then(|id| Some((id, *flock.steps().get(id.index())?))) else {
            return;
        };
        let is_shown = agent.pose.is_carried && agent.is_undisturbed() && agent.follow.is_some();
        let (true, Some(level)) = (is_shown, grid.placement(agent.pose.level)) else {
            return agent.set_velocity(if agent.follow.is_none() { steered } else { Vec2::ZERO });
        };
        let is_replaced = steered != disc.given.steered;
        let instead = is_replaced
            .then(|| flock.move_instead(&grid.map, id, level.lattice_vector(steered).into(), frame.seconds));
        if let Some(place) =
            instead.flatten().or(step.moved_to).or_else(|| disc.has_jumped.then(|| flock.place(id))?)
        {
            show(grid, agent, disc, place);
        }
        if disc.has_front && facing.rotation != Some(agent.transform.rotation) {
            // The game has turned it.
            agent.pose.is_interrupted = true;
        }
        if steered != Vec2::ZERO || agent.motion.velocity != Vec2::ZERO {
            agent.motion.velocity = if steered.is_finite() { steered } else { Vec2::ZERO };
        }
        if disc.heading != step.heading || steered != Vec2::ZERO {
            turn(level, step.heading, (disc, facing), &agent.pose, &mut agent.transform, &mut agent.motion);
        }
        disc.is_plain = !agent.is_physics();
        self.measure(grid, agent, id);
    }

    fn measure(&self, grid: &NavGrid, agent: &mut FollowerItem, id: DiscId) {
        let (path, is_slowed) = (agent.path(), agent.is_slowed_by_cost());
        let order = agent.order.bypass_change_detection();
        // Its path has yet to hear that it is crowded out.
        let is_standing = !order.is_walking() && path.is_some_and(crate::Path::waits_for_room);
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
                    show(frame.grid, agent, disc, place);
                }
            }
            Event::Arrived(pos) => {
                if let Some(place) = self
                    .flock
                    .place(id)
                    .filter(|_| agent.follow.is_some() && !agent.is_physics() && agent.is_undisturbed())
                {
                    show(frame.grid, agent, disc, place);
                }
                if agent.order.is_walking() {
                    agent.arrive_knowing(frame, pos, Company::Whole, self.flock.is_in_goal(id));
                } else {
                    // It has stepped out of a wall.
                    agent.rest_on(frame, pos);
                }
                self.measure(frame.grid, agent, id);
            }
            Event::Settled(pos) if !agent.order.is_walking() => agent.rest_on(frame, pos),
            // It was moved on its way out of a wall.
            Event::Lost
                if !agent.order.is_walking() && !agent.path().is_some_and(crate::Path::is_standing) =>
            {
                self.flock.halt(id);
                agent.pose.is_interrupted = true;
            }
            Event::Lost if agent.path().is_some() => {
                // It may be just behind a thin wall from a tile of its path, and must not count as on that.
                let tile = self.flock.place(id).map(|place| NavPos::of(place.pos));
                let is_open = |tile: &NavPos| frame.grid.cost(&agent.body.mover, *tile).is_some();
                let stand = tile.filter(is_open).map(|tile| NextStand {
                    tile,
                    from: tile,
                    leash: LEASH,
                    // A physics body coasts on.
                    is_binding: !agent.is_physics(),
                });
                agent.order.set_next_stand(stand);
                agent.lose_way(frame);
            }
            Event::JoinedHorde | Event::LeftHorde if agent.path().is_some() => {
                agent.order.set_led(event == Event::JoinedHorde);
            }
            Event::SetOut => {
                agent.set_out_again(frame);
                self.measure(frame.grid, agent, id);
            }
            // Its way out of a wall has been cut, but it is out already.
            Event::Stuck
                if !agent.order.is_walking()
                    && agent
                        .footing(frame.grid)
                        .is_some_and(|it| frame.grid.map.cost(&agent.body.mover.0, it.pos).is_some()) =>
            {
                self.flock.halt(id);
            }
            Event::Stuck => agent.set_held_up(frame, true),
            Event::Unstuck => agent.set_held_up(frame, false),
            Event::AtGate { from, to } => _ = agent.wait_at_gate(frame, from, to),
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
        agent.watch_body(frame, velocity, pace, frame.seconds);
    }
}

fn show(grid: &NavGrid, agent: &mut FollowerItem, disc: &mut Disc, place: Place) {
    let level = NavPos::of(place.pos).level;
    let Some(placement) = grid.placement(level) else { return };
    let world = placement.world(place.pos, Vec2::from(place.offset) + disc.to_centre);
    agent.show_at(world.truncate(), level);
    disc.has_jumped = false;
}

#[inline(always)]
pub(super) fn turn(
    level: &Placement,
    heading: [f32; 2],
    (disc, facing): (&mut Disc, &mut Facing),
    pose: &Pose,
    transform: &mut Mut<Transform>,
    motion: &mut Mut<NavMotion>,
) {
    disc.heading = heading;
    let Some(heading) = level.vector(heading.into()).try_normalize().map(Dir2::new_unchecked) else { return };
    if motion.state() != MotionState::Arrived || !facing.shows_end {
        motion.heading = Some(heading);
    }
    if disc.has_front
        && let Some(front) = facing.steering.and_then(|steering| steering.front())
        && let Ok(local) = Dir2::new(pose.to_local_vector(*heading))
        && facing.rotation == Some(transform.rotation)
    {
        let rotation = pose.plane.turn(front, local);
        facing.rotation = Some(rotation);
        transform.reborrow().map_unchanged(|transform| &mut transform.rotation).set_if_neq(rotation);
    }
}
