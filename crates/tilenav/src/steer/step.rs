//! One disc's step in a frame: what it would like, what the walls leave of that, and where it ends.

use super::DiscRules;
use super::body::Role;
use super::disc::{Activity, Control, Disc, LookaheadKind};
use crate::crowd::Place;
use crate::geometry::Vector;
use crate::limits::MAX_DISC_STEP;
use crate::{Map, Pos};

/// In tiles a second. One that stands is not moved by a weaker push, or a tight throng would creep for minutes.
const STICKS: f32 = 0.01;
/// Tiles a second by which a disc that overlaps a wall gets clear of it.
const DEPENETRATION: f32 = 2.0;
/// Within so many tiles of its end, a disc moves there whichever way it faces.
const CREEPS: f32 = 0.08;

/// What a disc has done in a frame. Vectors are in lattice coordinates.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Step {
    /// Where it is now, if the flock has moved it.
    pub moved_to: Option<Place>,
    /// Tiles a second. The game is to move a physics body by it.
    pub velocity: [f32; 2],
    /// The way that it faces, which a push does not change. It is zero until it has moved or been turned.
    pub heading: [f32; 2],
    /// The tiles that it has still to walk.
    pub left: f32,
    /// Whether the tile that it has [reached](super::Flock::reached) may be another, or it has been pushed onto another while idle.
    pub has_news: bool,
}

impl Disc {
    /// The fastest that it may be moved in this frame.
    #[inline]
    pub(super) fn fastest(&self, seconds: f32) -> f32 {
        let own = self.wanted.dot(self.wanted).max(self.velocity.dot(self.velocity));
        // One that is pushed onto slower ground would not brake by itself.
        let is_braked = self.is_idle() || self.settings.slowed_by_cost;
        let braking = if is_braked { 0.5 * self.settings.acceleration * seconds } else { 0.0 };
        let speed = if own > self.max_speed * self.max_speed {
            self.max_speed.max(self.wanted.length()).max(self.velocity.length() - braking)
        } else {
            self.max_speed
        };
        if speed * seconds > MAX_DISC_STEP { MAX_DISC_STEP / seconds } else { speed }
    }

    /// The velocity that it would take if it touched nobody.
    #[inline]
    pub(super) fn propose(&mut self, role: Role, seconds: f32) -> Vector {
        if self.is_frozen() {
            return if self.settings.control == Control::Free { self.velocity } else { Vector::ZERO };
        }
        self.gives_way_to.lasts -= seconds;
        let desired = match role {
            Role::GivingWay if self.gives_way_to.rank < 0.0 => {
                (self.wanted + self.wanted.left() * 0.5) * -0.6
            }
            // To step to the right sorts two throngs into lanes.
            Role::GivingWay => self.wanted.left() * -0.5,
            _ if self.dodge == Vector::ZERO => self.wanted,
            _ => (self.wanted + self.dodge).at_most(self.wanted.length()),
        };
        if desired == Vector::ZERO && self.facing.is_some() && self.is_idle() {
            self.turn_on_the_spot(seconds);
        }
        // One that is pushed has no swing of its own, and does not turn round to close up again.
        let is_closing_up =
            self.activity == Activity::Resting && self.sidestep.is_none() && self.stalled_for > 0.0;
        if is_closing_up || desired == Vector::ZERO && self.touch.anyone {
            return desired;
        }
        // It does not turn round for the last hair's breadth.
        if self.route.is_some()
            && self.lookahead.kind == LookaheadKind::End
            && (self.lookahead.point - self.spot.offset).length() < CREEPS
        {
            return self.velocity + (desired - self.velocity).at_most(self.settings.acceleration * seconds);
        }
        let is_approaching = self.route.is_some() && self.lookahead.kind != LookaheadKind::OnTheWay;
        self.drive(
            desired,
            if is_approaching { (self.lookahead.point - self.spot.offset).length() } else { 1e3 },
            seconds,
        )
    }

    /// Works out where a step ends, and returns what the walls leave of it. To get clear of a wall that it overlaps, it may
    /// go as far as `stride`.
    #[inline(always)]
    pub(super) fn try_step(&mut self, map: &Map, step: Vector, stride: f32, seconds: f32) -> Vector {
        self.next = self.spot;
        if self.spot.walls.is_empty() && self.spot.stays_on_tile(self.spot.offset + step) {
            self.next.offset += step;
            return step;
        }
        self.slide(map, step, stride, (0.5 * stride).min(DEPENETRATION * seconds))
    }

    #[inline(never)]
    fn slide(&mut self, map: &Map, step: Vector, stride: f32, depenetration: f32) -> Vector {
        let (rules, clearance) = (DiscRules::new(map, &self.mover, self.latitude), self.clearance());
        let Some(level) = rules.layout().level(self.spot.pos.level) else { return step };
        let is_clear = self.spot.cell.is_some()
            && self.spot.walls.clearance_at(self.spot.offset, clearance) >= clearance - 1e-3;
        let longest = if is_clear { step.length() } else { step.length().max(stride) };
        let (mut tried, mut walked) = (step, step);
        // To be pushed out round a corner can make a step longer.
        for attempt in 0..6 {
            self.next = self.spot;
            self.next.slide(&rules, tried, clearance, depenetration, |_| {});
            walked = self.spot.way_to(level.shape, self.next.pos, self.next.offset);
            if walked.length() <= longest + if is_clear { 1e-3 } else { 1e-4 } {
                break;
            }
            tried = tried * (longest / walked.length()) * if attempt < 2 { 1.0 } else { 0.7 };
        }
        walked
    }

    /// Goes to where its step ends, and tells of each tile that it enters.
    #[inline]
    pub(super) fn commit(&mut self, map: &Map, seconds: f32, enter: impl FnMut(Pos)) -> Step {
        let has_news =
            std::mem::take(&mut self.has_passed) || self.next.pos != self.spot.pos && self.is_idle();
        let moved_to = if self.settings.control != Control::Steered {
            None
        } else if self.next.pos == self.spot.pos {
            std::mem::swap(&mut self.spot.offset, &mut self.next.offset);
            (self.spot.offset != self.next.offset).then(|| self.spot.place())
        } else {
            self.cross(map, None, seconds, enter)
        };
        let [velocity, heading] = [self.velocity, self.heading].map(|way| way.to_lattice(self.spot.lattice));
        Step { moved_to, velocity, heading, left: self.distance_left(), has_news }
    }

    /// Takes a step that may leave its tile, and tells of each tile that it enters. Returns its place if it has moved.
    #[inline(never)]
    pub(super) fn cross(
        &mut self,
        map: &Map,
        instead: Option<[f32; 2]>,
        seconds: f32,
        mut enter: impl FnMut(Pos),
    ) -> Option<Place> {
        let mut next = self.next;
        let [[x, y], [next_x, next_y]] = [self.spot.pos, next.pos].map(|pos| next.lattice.coordinates(pos));
        if instead.is_some() || (x - next_x).abs() + (y - next_y).abs() > 1 {
            let velocity =
                instead.map_or(self.velocity, |velocity| Vector::from_lattice(next.lattice, velocity));
            let (step, mut walked) = ((velocity * seconds).or_zero().at_most(MAX_DISC_STEP), self.spot);
            let mut entered = Vec::new();
            walked.slide(&self.rules(map), step, self.clearance(), 0.0, |pos| entered.push(pos));
            next = if instead.is_some() { walked } else { next };
            entered.into_iter().take_while(|&pos| pos != next.pos).for_each(&mut enter);
        }
        if (next.pos, next.offset) == self.here() {
            return None;
        }
        if next.pos != self.spot.pos {
            enter(next.pos);
        }
        let before = self.spot;
        self.move_to(map, next);
        self.next = before;
        Some(next.place())
    }

    /// Puts a shorter step in the place of the one that it had, and returns what the walls leave of it.
    pub(super) fn retake_step(&mut self, map: &Map, step: Vector, seconds: f32) -> Vector {
        self.next = self.spot;
        let step = if step == Vector::ZERO { step } else { self.try_step(map, step, 0.0, seconds) };
        self.velocity = step * seconds.recip();
        step
    }

    /// Calls `visit` with the direction toward each line that it must not be pushed across, and how far off that is.
    #[inline]
    pub(super) fn each_fence(&self, mut visit: impl FnMut(Vector, f32)) {
        let walls = self.spot.walls;
        walls.each_gap(self.spot.offset, walls.allow(self.clearance()), &mut visit);
        if let Some((toward, gap)) = self.approach.as_ref().and_then(|approach| approach.fence) {
            visit(toward, gap);
        }
    }

    /// Returns the step that the walls leave of a velocity.
    #[inline]
    pub(super) fn take_step(&mut self, map: &Map, velocity: Vector, seconds: f32) -> Vector {
        if self.is_frozen() {
            self.next = self.spot;
            self.velocity = if self.settings.control == Control::Free { self.velocity } else { Vector::ZERO };
            return Vector::ZERO;
        }
        let sticks = self.wanted == Vector::ZERO && velocity.dot(velocity) < STICKS * STICKS;
        let velocity = if sticks { Vector::ZERO } else { velocity };
        let step = self.try_step(
            map,
            (velocity * seconds).at_most(MAX_DISC_STEP),
            self.max_speed * seconds,
            seconds,
        );
        self.velocity = step * seconds.recip();
        step
    }
}
