//! Puts each agent where the crowd has it, or steers its physics body there.

use bevy::prelude::*;
use tilenav::crowd::AgentId;
use tilenav::{Pos, Wrap};

use super::{Member, NavCrowd, Physics, leash};
use crate::follow::{FollowerItem, Frame, ON_TILE, PASSING};
use crate::grid::Placements;
use crate::order::NextStand;
use crate::{MotionState, NavPos};

/// A physics body closes this share of the gap to its place each second, as far as its speed allows.
const CATCHING_UP: f32 = 8.0;
/// The place waits for a body that is this many tiles behind, beyond one frame's walk.
const MOST_LAG: f32 = 0.5;
/// The way of a body that lags is looked along in pieces of so many tiles.
const PIECE: f32 = 0.02;

impl NavCrowd {
    /// Shows a plain walker, which is nearly everyone in any frame, and tells whether it was one.
    #[inline(always)]
    pub(super) fn glide(
        &self,
        placements: &mut Placements,
        agent: &mut FollowerItem,
        member: &mut Member,
    ) -> bool {
        let Some((id, known)) = member.id.zip(member.step) else { return false };
        let Some((place, to)) = self.crowd.place(id).zip(self.crowd.destination(id)) else { return false };
        let is_plain = agent.pose.is_carried
            && agent.is_undisturbed()
            && NavPos::of(place.pos).level == agent.pose.level
            && agent.motion.state() == MotionState::Walking;
        let (true, Some(placement)) = (is_plain, placements.of(agent.pose.level)) else { return false };
        if known != [place.pos, to] {
            member.step = Some([place.pos, to]);
            agent.order.bypass_change_detection().set_next_stand(Some(stand(place.pos, to, 0.0)));
        }
        agent.motion.progress.beyond = self.crowd.distance_left(id).into();
        let world = placement.world(place.pos, Vec2::from(place.offset) + member.to_centre);
        agent.show_local(agent.pose.to_local(world.truncate()));
        agent.set_velocity(placement.vector(self.crowd.velocity(id).into()));
        true
    }

    pub(super) fn show(&mut self, frame: &mut Frame, agent: &mut FollowerItem, member: &mut Member) {
        let (Some(speed), true) =
            (agent.follow.as_ref().map(|follow| follow.speed()), agent.body.is_seated())
        else {
            return;
        };
        let Some((id, place)) = member.id.and_then(|id| Some((id, self.crowd.place(id)?))) else { return };
        let leash = if member.physics.is_some() { leash(speed, frame.seconds) } else { 0.0 };
        let to = self.crowd.destination(id).unwrap_or(place.pos);
        agent.order.bypass_change_detection().set_next_stand(Some(stand(place.pos, to, leash)));
        let is_plain =
            member.physics.is_none() && !agent.is_slowed_by_cost() && self.crowd.paid(id).is_none();
        member.step = (is_plain && agent.order.is_walking()).then_some([place.pos, to]);
        self.measure(frame, agent, member, id);
        if !agent.pose.is_carried {
            return;
        }
        // An observer may have moved it since it was copied in.
        let (Some(placement), true) =
            (frame.grid.placement(NavPos::of(place.pos).level), agent.is_undisturbed())
        else {
            return agent.set_velocity(Vec2::ZERO);
        };
        let mut velocity = placement.vector(self.crowd.velocity(id).into());
        let Some(physics) = &mut member.physics else {
            agent.show(placement, place);
            return agent.set_velocity(velocity);
        };
        // The next step may turn, so the body must not be sent far past the end of this one.
        let off_centre = placement.lattice.length(place.offset);
        let left = if to == place.pos { off_centre } else { (1.0 - off_centre).max(0.5) };
        velocity *= ((left + PASSING) / (placement.tiles(velocity) * frame.seconds)).min(1.0);
        let mut gap = agent.world_at(placement, place) - agent.pose.to_world(agent.pose.shown);
        let has_jumped = physics.has_jumped(frame, place.pos, self.crowd.jumps(id));
        let is_in_reach = placement.tiles(gap) <= 2.5 + leash && NavPos::of(place.pos).level == *agent.level;
        if has_jumped || !is_in_reach {
            agent.show(placement, place);
            gap = Vec2::ZERO;
        }
        let most = (speed / agent.slowdown(frame, to)).max(placement.tiles(velocity));
        let capped = |wanted: Vec2| wanted * (most / placement.tiles(wanted)).min(1.0);
        let catching_up = gap * CATCHING_UP.min(frame.seconds.recip());
        // A body that lags does not cut the corner that its place has gone round, nor follow that behind a wall.
        let is_clear = |wanted: &Vec2| {
            let (map, mover, from) =
                (&frame.grid.map, &agent.body.mover, agent.pose.to_world(agent.pose.shown));
            let tile = |point, expected: &[Pos]| {
                let body = placement.locate(point, mover.to_centre())?;
                Some(frame.grid.footing(mover, body, expected.iter().copied()).pos)
            };
            let way = *wanted * frame.seconds;
            let pieces = (placement.tiles(way) / PIECE).ceil().clamp(1.0, 256.0);
            let mut tiles: Vec<_> = (0..=pieces as u16)
                .filter_map(|piece| tile(from + way * (f32::from(piece) / pieces), &[place.pos, to]))
                // By the next frame, its place may have left the tile that it grazes.
                .chain(tile(from + way, &[to]))
                .collect();
            tiles.dedup();
            tiles
                .array_windows()
                .all(|&[from, to]| map.cost(&mover.0, from).is_none() || map.can_walk(&mover.0, from, to))
        };
        let mut choices = [velocity + catching_up, catching_up].into_iter().map(capped);
        let wanted = choices.find(|wanted| placement.tiles(gap) < ON_TILE / 2.0 || is_clear(wanted));
        physics.is_barred = wanted.is_none();
        agent.set_velocity(wanted.unwrap_or(Vec2::ZERO));
        let rests_on = (self.crowd.distance_left(id) == 0.0).then_some(place.pos);
        physics.watch(frame, agent, rests_on, [gap, velocity].map(|way| placement.tiles(way)), speed);
    }

    #[inline]
    fn measure(&mut self, frame: &Frame, agent: &mut FollowerItem, member: &Member, id: AgentId) {
        if agent.path().is_none() || agent.motion.state() == MotionState::Arrived {
            return;
        }
        if let Some(paid) = self.crowd.paid(id) {
            agent.order.bypass_change_detection().set_spent(member.spent + f64::from(paid));
        }
        // One that has lost its route keeps its last figure until it has another.
        if !agent.is_lost() {
            let slowed =
                agent.is_slowed_by_cost().then(|| self.crowd.time_left(&frame.grid.map, id, 1.0)).flatten();
            agent.motion.progress.beyond = self.crowd.distance_left(id).into();
            agent.motion.progress.slowed_beyond = slowed.map(|time| time.as_secs_f64());
        }
    }
}

impl Physics {
    /// Whether the place has gone through a link or across a joined edge, so that the body has to be put there.
    pub(super) fn has_jumped(&mut self, frame: &Frame, pos: Pos, jumps: u32) -> bool {
        self.last.replace((pos, jumps)).zip(frame.grid.map.level(pos.level)).is_some_and(
            |((last, known), level)| {
                known != jumps || level.wrap(Wrap::None).range(last, pos) > level.range(last, pos)
            },
        )
    }

    /// `gap` is the way from the body to its place and `pace` the speed of that place, both in tiles.
    fn watch(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        rests_on: Option<Pos>,
        [gap, pace]: [f32; 2],
        speed: f32,
    ) {
        self.is_apart = gap > ON_TILE;
        self.is_lagging = gap > MOST_LAG + speed * frame.seconds;
        // Others may have moved its place on while the body was catching up.
        if self.arrival.take_if(|arrival| rests_on != Some(*arrival)).is_some() {
            return agent.lose_way(frame);
        } else if !self.is_apart
            && let Some(pos) = self.arrival.take()
        {
            return agent.arrive(frame, pos);
        }
        if matches!(agent.motion.state(), MotionState::Walking | MotionState::Stuck) {
            let velocity = agent.motion.velocity;
            agent.motion.progress.stride = if self.is_apart { gap } else { 0.0 };
            // While the body waits at its place, it is the crowd that tells whether the agent is stuck, unless the body was held before.
            match pace {
                _ if self.is_apart => agent.watch_body(frame, velocity, speed, frame.seconds),
                0.0 => agent.watch_body(
                    frame,
                    velocity,
                    speed,
                    if agent.is_body_held() { frame.seconds } else { 0.0 },
                ),
                _ => agent.watch_body(frame, velocity, pace, frame.seconds),
            }
        }
    }
}

#[inline]
const fn stand(from: Pos, to: Pos, leash: f32) -> NextStand {
    NextStand { tile: NavPos::of(to), from: NavPos::of(from), leash, is_binding: true }
}
