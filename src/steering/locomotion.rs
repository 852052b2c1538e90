//! Tells the core's flock of its discs.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::steer::{Control, Layers, Settings};

use super::{Disc, Discs, Facing};
use crate::follow::{Agents, FollowerItem, Frame, Locomotion, Parts, Shift};
use crate::{NavGrid, NavVelocity, Path, Steering};

impl Locomotion for Discs {
    type Filter = With<Steering>;
    type Parts = (&'static mut Disc, &'static mut Facing, &'static Steering, &'static NavVelocity);

    fn join(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        (disc, facing, steering, _): &mut Parts<Self>,
        place: Place,
    ) -> usize {
        self.remove_gone();
        let id =
            self.flock.add(&frame.grid.map, agent.body.mover.0.clone(), place, settings_of(agent, steering));
        let has_jumped = is_past_edge(frame.grid, agent);
        **disc = Disc { id: Some(id), has_jumped, ..default() };
        **facing = Facing { steering: facing.steering, turns_to: facing.turns_to, ..default() };
        self.roster.seat(id.index(), id, *agent.id);
        id.index()
    }

    fn leave(&mut self, seat: usize) {
        self.roster.release(seat);
    }

    fn put(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        (disc, ..): &mut Parts<Self>,
        place: Place,
        shift: Shift,
    ) -> bool {
        let Some(id) = disc.id else { return false };
        // The walls push out one whose centre is only just in them, once it counts as beside them.
        let is_open = |place: Place| frame.grid.map.cost(&agent.body.mover.0, place.pos).is_some();
        let is_grazing = || self.flock.place(id).is_some_and(|known| !is_open(known)) && is_open(place);
        if shift == Shift::None && (control_of(agent) == Control::Steered || disc.has_jumped) && !is_grazing()
        {
            // It goes along with a map that moves.
            disc.has_jumped = true;
        } else {
            disc.has_jumped |= is_past_edge(frame.grid, agent);
            self.flock.put(
                &frame.grid.map,
                id,
                place,
                if shift == Shift::Landed { 0.0 } else { frame.seconds },
            );
        }
        true
    }

    fn configure(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        (disc, facing, steering, _): &mut Parts<Self>,
    ) {
        let Some(id) = disc.id else { return };
        disc.is_plain = false;
        disc.has_front = steering.front().is_some();
        disc.to_centre = agent.body.mover.to_centre().x;
        agent.pose.is_interrupted |= control_of(agent) != Control::Steered;
        self.flock.set_mover(&frame.grid.map, id, &agent.body.mover.0);
        self.flock.set_settings(&frame.grid.map, id, settings_of(agent, steering));
        let (rotation, pose) = (agent.transform.rotation, &agent.pose);
        if facing.rotation.replace(rotation) != Some(rotation)
            && let Some((front, level)) = steering.front().zip(frame.grid.placement(*agent.level))
        {
            let local = pose.plane.project(rotation * pose.plane.lift(*front, 0.0));
            let world = pose.to_world(local) - pose.to_world(Vec2::ZERO);
            self.flock.set_heading(id, level.lattice_vector(world).into());
        }
        if let Some((direction, level)) = facing.turns_to.take().zip(frame.grid.placement(*agent.level)) {
            facing.shows_end = false;
            self.flock.face(id, level.lattice_vector(*direction).into());
        }
    }

    fn head_for(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        (disc, facing, ..): &mut Parts<Self>,
        path: Option<&Path>,
    ) {
        facing.shows_end = path.is_some_and(|path| path.wanted_facing().is_some());
        let Some(id) = disc.id else { return };
        let Some(path) = path else { return self.flock.halt(id) };
        let mut order = tilenav::steer::Order::default();
        order.end = path.end_offset();
        order.offsets.clone_from(&path.lane);
        let goal = path.resolved(frame.grid, &agent.body.mover).map(|goal| goal.into_owned().goal);
        if path.is_partial() {
            order.missed_goal = goal;
        } else {
            order.goal = goal;
        }
        order.range = order.goal.as_ref().and_then(|goal| path.range(goal));
        let quarry = path
            .order
            .goal
            .quarry(path.core.goal_index())
            .filter(|_| path.order.tracking && !path.order.names_set());
        order.quarry = quarry.map(|entity| self.quarries.id(&mut self.flock, entity));
        order.facing = path.wanted_facing().map(|way| way.offset().map(|axis| axis as f32));
        order.is_stop = path.has_next();
        order.waits_for_room = path.waits_for_room();
        let is_to_disc =
            path.order.goal.is_entity() && path.order.round_target.is_some_and(|it| it.radius > 0.0);
        order.is_pursuit = path.order.goal.pursues() || is_to_disc;
        order.keeps_to_path = path.is_picked && path.lane.is_none() || path.order.max_total_cost.is_some();
        self.flock.send(&frame.grid.map, id, &path.core, order);
        agent.set_held_up(frame, self.flock.is_stuck(id));
    }

    fn step_out(&mut self, frame: &mut Frame, (disc, ..): &mut Parts<Self>, way_out: &tilenav::Path) {
        if let Some(id) = disc.id {
            self.flock.send(&frame.grid.map, id, way_out, default());
        }
    }

    fn push(&mut self, _: &Frame, (disc, ..): &mut Parts<Self>, _: Vec2) -> bool {
        disc.id.inspect(|&id| self.flock.unsettle(id));
        false
    }

    fn advance(&mut self, frame: &mut Frame, agents: &mut Agents<Self>) {
        if !self.flock.is_empty() {
            self.apply(frame, agents);
        }
    }
}

fn control_of(agent: &FollowerItem) -> Control {
    match &agent.follow {
        Some(follow) if follow.velocity_only => Control::Physics,
        Some(_) => Control::Steered,
        None => Control::Free,
    }
}

fn settings_of(agent: &FollowerItem, steering: &Steering) -> Settings {
    let mut settings =
        Settings::new(steering.legal_radius(), agent.follow.as_ref().map_or(0.0, |follow| follow.speed()));
    settings.control = control_of(agent);
    // Its obstacle would follow each push, and wall in those round it.
    settings.holds_ground = agent.holds_ground || agent.body.is_obstacle;
    settings.priority = steering.get_priority();
    let (is_in, avoids) = steering.get_layers();
    settings.layers = Layers { is_in, avoids };
    settings.team = agent.team.map(|team| team.0);
    let Some(follow) = &agent.follow else { return settings };
    settings.speed =
        if agent.is_crossing() || agent.is_refused() { 0.0 } else { agent.free_speed().unwrap_or(0.0) };
    settings.acceleration =
        steering.get_acceleration().filter(|&value| value > 0.0).unwrap_or(settings.acceleration);
    settings.turn_rate = steering.get_turn_rate().filter(|&value| value > 0.0).unwrap_or(settings.turn_rate);
    settings.slowed_by_cost = follow.slowed_by_cost;
    settings.waits_at_links = follow.stops_at_links();
    settings.patience = follow.patience;
    settings
}

/// One that has been moved past a joined edge is to be shown on the far side.
fn is_past_edge(grid: &NavGrid, agent: &FollowerItem) -> bool {
    agent.place(grid).is_some_and(|Place { pos, .. }| {
        grid.map.level(pos.level).is_some_and(|level| level.wrapped(pos) != pos)
    })
}
