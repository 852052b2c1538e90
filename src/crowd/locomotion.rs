//! Tells the core's crowd of its agents, and passes on what happens to them.

use bevy::prelude::*;
use tilenav::crowd::{AgentId, Event, Place, Settings, way_between};
use tilenav::{Cursor, Pos, Shape};

use super::{Member, NavCrowd, Physics, leash};
use crate::follow::{Agents, FollowerItem, Frame, Locomotion, ON_TILE, Parts, Progress, QueuedEvent, Shift};
use crate::grid::Placements;
use crate::id::NavId;
use crate::{AvoidOthers, LegKind, NavGrid, NavPos, Path, Steering};

/// An agent that has gone round some tiles of its path is looked for on this many.
const TILES_AHEAD: usize = 8;

impl Locomotion for NavCrowd {
    type Filter = (With<AvoidOthers>, Without<Steering>);
    type Parts = &'static mut Member;

    fn join(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        member: &mut Parts<Self>,
        place: Place,
    ) -> usize {
        self.remove_gone();
        **member = Member { is_parked: agent.is_crossing(), ..default() };
        let id =
            self.crowd.add(&frame.grid.map, agent.body.mover.0.clone(), place, settings_of(agent, member));
        member.id = Some(id);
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
        member: &mut Parts<Self>,
        place: Place,
        shift: Shift,
    ) -> bool {
        let Some((id, known)) = member.id.and_then(|id| Some((id, self.crowd.place(id)?))) else {
            return false;
        };
        if shift == Shift::Landed {
            member.is_parked = false;
            let is_there = self.crowd.destination(id) == Some(place.pos);
            if is_there {
                self.crowd.finish_link(id);
            }
            return is_there;
        }
        // The game has called off its crossing.
        if self.crowd.is_in_link(id) {
            return false;
        }
        let is_open = |place: Place| frame.grid.map.cost(&agent.body.mover.0, place.pos).is_some();
        let is_astray = || {
            let gap = |level: Shape| level.lattice.length(way_between(&level, place, known));
            frame.grid.map.level(place.pos.level).is_none_or(|level| gap(level) > ON_TILE)
                || is_open(place) && !is_open(known)
        };
        // A body that was left behind can go straight to its place only if that is a legal step away.
        let has_no_step = || {
            ![Some(known.pos), self.crowd.destination(id)].contains(&Some(place.pos))
                && !frame.grid.map.can_walk(&agent.body.mover.0, place.pos, known.pos)
        };
        let is_cut_off = member
            .physics
            .is_some_and(|physics| physics.is_barred || (physics.is_apart || is_astray()) && has_no_step());
        // An agent that the crowd moves goes along with a map that moves.
        (shift == Shift::None && agent.follow.is_some() || is_near(frame, agent, place, known)) && !is_cut_off
    }

    fn configure(&mut self, frame: &mut Frame, agent: &mut FollowerItem, member: &mut Parts<Self>) {
        let Some(id) = member.id else { return };
        member.step = None;
        member.to_centre = agent.body.mover.to_centre();
        member.physics = agent.is_physics().then(|| {
            member.physics.unwrap_or_else(|| {
                let last = self.crowd.place(id).map(|place| (place.pos, self.crowd.jumps(id)));
                Physics { last, ..default() }
            })
        });
        agent.pose.is_interrupted |= agent.is_physics();
        self.crowd.set_mover(&frame.grid.map, id, agent.body.mover.0.clone());
        self.crowd.set_settings(id, settings_of(agent, member));
    }

    fn head_for(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        member: &mut Parts<Self>,
        path: Option<&Path>,
    ) {
        let (grid, Some(id)) = (frame.grid, member.id) else { return };
        if let Some(physics) = &mut member.physics {
            physics.arrival = None;
        }
        let Some(path) = path else { return self.crowd.halt(id) };
        let (start, stand, mover) = (path.core.start(), self.crowd.destination(id), &agent.body.mover);
        let on_path = path.core.onward(start).find(|tile| Some(tile.pos()) == stand);
        let is_stepping = self.crowd.place(id).is_some_and(|place| place.offset != [0.0; 2]);
        let last = on_path.unwrap_or(start);
        let next =
            if is_stepping && on_path.is_some() { last } else { path.core.after(last).unwrap_or(last) };
        let speed = agent.motion.progress.speed;
        agent.motion.progress =
            Progress { next: Some((path.id(), next)), stride_factor: 1.0, speed, ..default() };
        let mut order = tilenav::crowd::Order::default();
        // A way to one tile that the game has chosen has no goal, so that it replaces any other way there.
        order.goal = path.resolved(grid, mover).map(|resolved| resolved.into_owned().goal);
        order.goal.take_if(|goal| !agent.order.has_planned() && matches!(goal, tilenav::Goal::Tile(_)));
        if path.order.max_total_cost.is_some() {
            member.spent = agent.order.spent(path, grid, &mover.0, stand.map(NavPos::of));
            order.allowance = path.order.allowance(member.spent);
        }
        order.waits_for_room = path.waits_for_room();
        order.is_stop = path.has_next() && member.physics.is_none();
        order.keeps_to_path = path.is_picked;
        self.crowd.send_on(&grid.map, id, &path.core, order);
        agent.set_held_up(frame, self.crowd.is_stuck(id));
    }

    fn step_out(&mut self, frame: &mut Frame, member: &mut Parts<Self>, way_out: &tilenav::Path) {
        if let Some(id) = member.id.filter(|&id| self.crowd.distance_left(id) == 0.0) {
            self.crowd.send(&frame.grid.map, id, way_out);
        }
    }

    fn push(&mut self, frame: &Frame, member: &mut Parts<Self>, way: Vec2) -> bool {
        member.id.inspect(|&id| self.crowd.push(&frame.grid.map, id, way.into()));
        true
    }

    fn advance(&mut self, frame: &mut Frame, agents: &mut Agents<Self>) {
        self.remove_gone();
        if !self.is_empty() {
            self.is_paused = self.crowd.advance_until_stop(&frame.grid.map, frame.delta);
            self.report(frame, agents);
        }
    }

    fn resume(&mut self, frame: &mut Frame, agents: &mut Agents<Self>, _: &[NavId]) {
        if self.is_paused {
            self.remove_gone();
            self.is_paused = self.crowd.resume(&frame.grid.map);
            self.report(frame, agents);
        }
    }
}

fn settings_of(agent: &FollowerItem, member: &Member) -> Settings {
    let Some(follow) = &agent.follow else { return Settings::new(0.0) };
    let has_to_wait =
        member.is_parked || agent.is_at_gate() || member.physics.is_some_and(|physics| physics.is_lagging);
    let mut settings = Settings::new(if has_to_wait { 0.0 } else { agent.free_speed().unwrap_or(0.0) });
    settings.slowed_by_cost = follow.slowed_by_cost;
    settings.waits_at_links = follow.stops_at_links();
    settings.patience = follow.patience;
    settings.holds_ground = agent.holds_ground;
    settings.team = agent.team.map(|team| team.0);
    settings.expects_order = agent.order.expects_new_goal();
    settings
}

/// Whether the game has left an agent near enough to its place to keep that.
fn is_near(frame: &Frame, agent: &FollowerItem, place: Place, known: Place) -> bool {
    match &agent.follow {
        Some(follow) if follow.velocity_only => {
            frame.grid.range(NavPos::of(place.pos), NavPos::of(known.pos))
                <= leash(follow.speed(), frame.seconds).into()
        }
        Some(_) => place.pos == known.pos && Vec2::from(place.offset).distance(known.offset.into()) < 0.1,
        None => place.pos == known.pos,
    }
}

impl NavCrowd {
    fn report(&mut self, frame: &mut Frame, agents: &mut Agents<Self>) {
        frame.events.has_paused |= self.is_paused;
        let events: Vec<(AgentId, Event)> = self.crowd.events().collect();
        for (id, event) in events {
            let owner = self.roster.owner(id.index());
            if let Some((mut agent, mut member)) = owner.and_then(|owner| agents.get_mut(owner.entity).ok()) {
                self.hear(frame, &mut agent, &mut member, id, event);
                // The planner has to see where it stands. The others are shown once, at the end of the frame.
                if self.is_paused && matches!(event, Event::Arrived(_)) {
                    self.show(frame, &mut agent, &mut member);
                }
            }
        }
        if !self.is_paused {
            let (mut placements, mut busy) = (Placements::new(frame.grid), Vec::new());
            agents.iter_mut().for_each(|(mut agent, mut member)| {
                if !self.glide(&mut placements, &mut agent, member.bypass_change_detection()) {
                    busy.push(agent.id.entity);
                }
            });
            for entity in busy {
                if let Ok((mut agent, mut member)) = agents.get_mut(entity) {
                    self.show(frame, &mut agent, &mut member);
                }
            }
        }
    }

    fn hear(
        &self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        member: &mut Member,
        id: AgentId,
        event: Event,
    ) {
        if !matches!(event, Event::Entered(_)) {
            member.step = None;
        }
        match event {
            Event::Entered(pos) => {
                frame.events.push(*agent.id, QueuedEvent::Entered(NavPos::of(pos)));
                if agent.order.is_walking() {
                    pass(frame.grid, agent, pos);
                } else if let Some((home, known)) =
                    self.crowd.home(id).zip(agent.path().and_then(|path| path.rested_on))
                    && known.core() != home
                {
                    // An agent that has arrived may trade its home with a latecomer.
                    agent.rest_on(frame, home);
                }
            }
            Event::Arrived(pos) => match &mut member.physics {
                Some(physics) => physics.arrival = Some(pos),
                None => agent.arrive(frame, pos),
            },
            Event::GaveUp(pos) => agent.give_up(frame, pos),
            // Its body had yet to come to where it was to arrive.
            Event::Thrown(_) if agent.order.is_walking() => agent.lose_way(frame),
            Event::Thrown(pos) => agent.rest_on(frame, pos),
            Event::Stuck => agent.set_held_up(frame, true),
            Event::Unstuck => agent.set_held_up(frame, false),
            Event::Lost => agent.lose_way(frame),
            Event::AtLink { from, to } => {
                self.stand_on(frame, agent, member, from);
                agent.enter_link(frame, from, to, 0.0);
            }
            Event::AtGate { from, to } if !agent.is_crossing() => {
                self.stand_on(frame, agent, member, from);
                agent.wait_at_gate(frame, from, to);
            }
            Event::AtLeap { from, to } => {
                let rises =
                    frame.grid.map.flight(&agent.body.mover.0, from, to).is_some_and(|arc| arc.apex() > 0);
                let kind = if rises || from.x.abs_diff(to.x) > 1 { LegKind::Jump } else { LegKind::Fall };
                // A fall may begin anywhere in the air.
                if frame.grid.map.cost(&agent.body.mover.0, from).is_some() {
                    self.stand_on(frame, agent, member, from);
                }
                agent.take_off(frame, from, to, kind, 0.0);
            }
            _ => {}
        }
    }

    /// Ends the step that an agent has finished in the middle of the frame. A physics body is moved only if that was a link.
    fn stand_on(&self, frame: &Frame, agent: &mut FollowerItem, member: &mut Member, tile: Pos) {
        let jumps = member.id.map_or(0, |id| self.crowd.jumps(id));
        if member.physics.as_mut().is_none_or(|it| it.has_jumped(frame, tile, jumps))
            && agent.is_undisturbed()
        {
            agent.jump(frame.grid, tile);
        }
    }
}

/// Strikes off the tiles of the path that the agent has left behind by coming to a tile.
fn pass(grid: &NavGrid, agent: &mut FollowerItem, tile: Pos) {
    let Some((path, (id, next))) = agent.path().zip(agent.motion.progress.next.as_mut()) else { return };
    if *id != path.id() {
        return;
    }
    let ahead = path.core.onward(*next).take(TILES_AHEAD);
    if let Some(reached) = ahead.clone().find(|other| other.pos() == tile) {
        *next = path.core.after(reached).unwrap_or(reached);
        agent.order.bypass_change_detection().reach(reached);
    } else {
        let range = |other: Cursor| grid.range(NavPos::of(tile), NavPos::of(other.pos()));
        *next = ahead.min_by(|&a, &b| range(a).total_cmp(&range(b))).unwrap_or(*next);
    }
}
