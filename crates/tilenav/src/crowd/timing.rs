//! Fits a step in time between the motions that others have promised.

use super::motion::{Motion, MotionKind, Time};
use super::{AgentId, Crowd, Event, leaps};
use crate::Direction;
use crate::geometry::Point;
use crate::index::Graph;
use crate::store::{Cell, LevelLayout};

/// Just under the √½ at which a follower passes a leader that turns a right angle.
const CLEARANCE: f32 = 0.706;
/// A step that would end more than this many of its own lengths from now is not taken yet.
const MOST_DELAY: Time = 4;
/// A link takes this share of a step, so that a ring of links cannot hold up a frame.
const LINK_LENGTH: f32 = 0.125;

impl Crowd {
    /// The motion onto a cell if nobody were near. Without a direction it is a link or a leap.
    pub(super) fn free_motion(&self, graph: &Graph, id: AgentId, to: Cell, way: Option<Direction>) -> Motion {
        let (agent, level) = (&self.agents[id], self.occupancy.layout.level_of(to));
        let delta = way.map_or([0.0; 2], |way| way.offset().map(|axis| axis as f32));
        let slowdown = if agent.settings.slowed_by_cost && graph.is_open(to) {
            graph.slowdown(to).min(1e4)
        } else {
            1.0
        };
        let (kind, length) = match way {
            Some(_) => (MotionKind::Step, level.lattice().length(delta) * slowdown),
            None if leaps::leap(graph, agent.cell, to).is_some() => (MotionKind::Leap, LINK_LENGTH),
            None => (MotionKind::Link, LINK_LENGTH),
        };
        let time = (agent.step_time() as f64 * f64::from(length)) as Time;
        Motion {
            start: self.now,
            end: self.now + time.max(1000),
            from: agent.motion.to,
            to: level.pos(to),
            delta,
            kind,
            is_level_step: kind == MotionKind::Link && graph.level_step_between(agent.cell, to).is_some(),
        }
    }

    /// The others that are still moving near the motion.
    pub(super) fn movers_near(&self, id: AgentId, motion: &Motion, near: &mut Vec<AgentId>) {
        let size = self.agents[id].size();
        near.clear();
        let Some(level) = self.occupancy.layout.level(motion.to.level) else { return };
        let (low, high) = swept(motion, level.lattice().point(motion.to), size);
        level.for_each_cell(low - Point::splat(1), high + Point::splat(1), |cell| {
            let other = self.occupancy.holder(cell).filter(|&other| other != id && !near.contains(&other));
            near.extend(other.filter(|other| self.agents[*other].motion.end > self.now));
        });
    }

    /// The earliest way to make the motion that keeps clear of everyone, or else when to try again.
    pub(super) fn fit(&mut self, id: AgentId, free: Motion) -> Result<Motion, Time> {
        let mut near = std::mem::take(&mut self.chain.near);
        self.movers_near(id, &free, &mut near);
        let level = self.occupancy.layout.level(free.to.level).ok_or(Time::MAX)?;
        let last_clash = |motion: &Motion| {
            let clashes = near.iter().filter(|&&other| self.clash(level, id, motion, other));
            clashes.map(|other| self.agents[*other].motion.end).max()
        };
        let fitted = match last_clash(&free) {
            None => Ok(free),
            Some(clear) if free.kind == MotionKind::Leap || clear == Time::MAX => Err(clear),
            // If it did not claim the far end now, another would have taken that by then.
            Some(clear) if free.kind == MotionKind::Link => {
                Ok(Motion { start: clear, end: clear + (free.end - free.start), ..free })
            }
            Some(clear) => {
                let (length, wait) = (free.end - free.start, clear - self.now);
                // Easing in behind a leader looks better than stopping, so starts come before ends.
                let tries =
                    (0..=4).flat_map(|late| [0, late].map(|early| (early, late))).map(|(early, late)| {
                        Motion {
                            start: self.now + wait * early / 4,
                            end: clear.max(free.end + wait * late / 4),
                            ..free
                        }
                    });
                let mut tries = tries.take_while(|motion| motion.end - self.now <= MOST_DELAY * length);
                tries.find(|motion| last_clash(motion).is_none()).ok_or(clear)
            }
        };
        self.chain.near = near;
        fitted
    }

    pub(super) fn is_clear(&mut self, id: AgentId, motion: &Motion) -> bool {
        let mut near = std::mem::take(&mut self.chain.near);
        self.movers_near(id, motion, &mut near);
        let level = self.occupancy.layout.level(motion.to.level);
        let is_clear =
            level.is_some_and(|level| near.iter().all(|&other| !self.clash(level, id, motion, other)));
        self.chain.near = near;
        is_clear
    }

    pub(super) fn clash(&self, level: LevelLayout, id: AgentId, own: &Motion, other: AgentId) -> bool {
        let (sizes, theirs) = ([id, other].map(|id| self.agents[id].size()), &self.agents[other].motion);
        // One in a link or a leap stands still on cells that it holds.
        if theirs.kind.holds_both_ends() || theirs.end <= own.start {
            return false;
        }
        let apart = level.shape.delta(own.to, theirs.to);
        if sizes != [1, 1] || own.kind.holds_both_ends() {
            let ((low, high), (their_low, their_high)) =
                (swept(own, Point::default(), sizes[0]), swept(theirs, apart, sizes[1]));
            let may_touch = low.max(their_low).min(high.min(their_high)) == low.max(their_low);
            let is_step = |motion: &Motion| matches!(motion.kind, MotionKind::Step | MotionKind::Retreat);
            if !may_touch || !is_step(own) || !is_step(theirs) {
                return may_touch;
            }
        }
        // The ways from a tile of one to a tile of the other, of those that a step of each can close.
        let span = |apart: i32| (apart + 1 - sizes[0]).max(-2)..=(apart + sizes[1] - 1).min(2);
        if sizes == [1, 1] {
            return self.tiles_clash(level, own, theirs, apart);
        }
        span(apart.x).any(|x| span(apart.y).any(|y| self.tiles_clash(level, own, theirs, Point { x, y })))
    }

    /// Whether two tiles that move so, and end that far apart, come too close.
    fn tiles_clash(&self, level: LevelLayout, own: &Motion, theirs: &Motion, apart: Point) -> bool {
        let follows = [apart.x as f32, apart.y as f32] == theirs.delta || theirs.from == own.to;
        if theirs.kind == MotionKind::Step
            && own.kind == MotionKind::Step
            && follows
            && own.crossing() < theirs.crossing()
        {
            return true;
        }
        let gap = |time: Time| {
            let (own_left, their_left) = (1.0 - own.share(time), 1.0 - theirs.share(time));
            [(apart.x, 0), (apart.y, 1)].map(|(ends, axis)| {
                ends as f32 - theirs.delta[axis] * their_left + own.delta[axis] * own_left
            })
        };
        let square = |vector| level.lattice().length(vector).powi(2);
        let mut times = [own.start, own.end, theirs.start, theirs.end].map(|time| time.max(self.now));
        times.sort_unstable();
        // Agents that overlap already may do anything but come closer.
        let least = (CLEARANCE * CLEARANCE).min(square(gap(self.now)) - 1e-5);
        times.windows(2).any(|span| {
            let (a, b) = (gap(span[0]), gap(span[1]));
            let length = square([b[0] - a[0], b[1] - a[1]]);
            let along = ((square(a) + length - square(b)) / (2.0 * length).max(1e-12)).clamp(0.0, 1.0);
            square([0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * along)) < least
        })
    }

    /// Promises a motion, whose end must be free.
    pub(super) fn commit(&mut self, id: AgentId, to: Cell, mut motion: Motion) {
        self.vacate(id);
        let agent = &mut self.agents[id];
        agent.progress.has_stepped = true;
        let (Motion { from, to: end, .. }, level) = (motion, self.occupancy.layout.level_of(to));
        agent.step_length = level.lattice().length(motion.delta);
        if motion.kind == MotionKind::Leap {
            agent.step_length = level.shape.range(from, end) as f32;
            motion.end = Time::MAX;
            self.events.push((id, Event::AtLeap { from, to: end }));
        } else if motion.kind == MotionKind::Link && (agent.settings.waits_at_links || motion.is_level_step) {
            agent.is_link_due = true;
            motion.end = motion.start.max(self.now + 1);
        }
        // One that was put on another must not take the entrance from under it.
        if motion.kind.holds_both_ends() && agent.is_placed {
            self.occupancy.claim(id, agent.cell, agent.size());
        }
        agent.cell = to;
        agent.motion = motion;
        agent.is_placed = true;
        agent.firm_until = 0;
        self.occupancy.claim(id, to, agent.size());
        self.wake_at(id, motion.end);
    }

    pub(super) fn finish_step(&mut self, id: AgentId) {
        let agent = &mut self.agents[id];
        let (motion, size) = (agent.motion, agent.size());
        if std::mem::take(&mut agent.is_link_due) && motion.kind == MotionKind::Link {
            agent.motion.end = Time::MAX;
            return self.events.push((id, Event::AtLink { from: motion.from, to: motion.to }));
        }
        agent.motion = Motion::resting(motion.to);
        if agent.wait_on_landing > 0 {
            agent.firm_until = self.now + std::mem::take(&mut agent.wait_on_landing);
        }
        agent.jumps = agent.jumps.wrapping_add((motion.kind == MotionKind::Link).into());
        if let Some(entrance) = motion.entrance(&self.occupancy.layout) {
            self.occupancy.release(id, entrance, size);
            self.occupancy.claim(id, agent.cell, size);
        }
        if motion.kind == MotionKind::Step || motion.kind.holds_both_ends() {
            self.events.push((id, Event::Entered(motion.to)));
        }
    }
}

/// The lattice box that a unit covers on a motion that ends at `end`.
fn swept(motion: &Motion, end: Point, size: i32) -> (Point, Point) {
    let [x, y] = motion.delta.map(|axis| i32::from(axis > 0.0) - i32::from(axis < 0.0));
    let start = end - Point { x, y };
    (start.min(end), start.max(end) + Point::splat(size - 1))
}
