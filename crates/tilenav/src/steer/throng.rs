//! How the discs of a horde keep apart: each by itself, from what its fellows published before the frame.
//!
//! Contacts pass a push on from disc to disc, which in a press of thousands takes many rounds and never settles. Fellows
//! queue instead. Of any two, the one behind may use up the gap between them, and the one ahead may come a little nearer
//! than touching, from which the one behind backs off. So no pressure builds up, and whatever each does they stay apart.

use std::hint::select_unpredictable as select;

use super::body::Body;
use super::contacts::{FASTEST_PARTING, NEAREST, SLOP, normal};
use super::disc::Disc;
use super::neighbours::{Listing, Neighbours};
use super::touch::TOUCHING;
use crate::Map;
use crate::geometry::Vector;

/// The share of a gap that one behind closes in a frame. All of it would have it stop and start.
const CLOSING: f32 = 0.6;
/// Between two who are abreast to within this much, their numbers decide.
const ABREAST: f32 = 0.1;
/// Fellows within this share of their summed radii edge a disc aside, by up to this share of its speed. So a queue widens
/// until it fills its street, and flows round those who have stopped.
const ELBOW_ROOM: f32 = 0.25;
const SPREADING: f32 = 1.2;
/// Seconds over which that is smoothed.
const SMOOTHING: f32 = 0.15;
/// One that rests is not moved by fewer tiles than this.
const LEAST_STEP: f32 = 1e-3;
const ROUNDS: usize = 2;
/// For so many discs' depth, those whom a stronger one pushes go before their fellows.
pub(super) const FULL_PRESSURE: u8 = 8;

#[derive(Clone, Copy)]
struct Fellow {
    toward: Vector,
    /// The tiles that a disc means to come nearer at the most, and those that it may.
    aim: f32,
    limit: f32,
}

/// The fellows that one disc could touch in this frame.
#[derive(Default)]
pub(super) struct Throng {
    fellows: Vec<Fellow>,
    /// Away from them all. It counts 1 for each that touches.
    squeeze: Vector,
    pressure: u8,
    touches: bool,
    is_behind_one_at_rest: bool,
}

impl Throng {
    #[inline]
    pub fn clear(&mut self) {
        self.fellows.clear();
        self.squeeze = Vector::ZERO;
        self.pressure = 0;
        self.touches = false;
        self.is_behind_one_at_rest = false;
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.fellows.is_empty()
    }

    pub fn gather(&mut self, neighbours: &Neighbours, own: &Body) {
        self.clear();
        if own.throng != 0 {
            neighbours.listed_near(own.level, own.centre, own.reach, |other, way, _| {
                if other.id != own.id && own.throng == other.throng {
                    self.add(own, other, way);
                }
            });
        }
    }

    /// Nothing in here can be predicted, so it selects and does not branch.
    #[inline(always)]
    pub fn add(&mut self, own: &Body, other: &Listing, way: Vector) {
        let (distance, radii) = (way.length(), own.radius + other.radius);
        let (toward, gap) = (normal([own.id, other.id], way, distance), distance - radii);
        // The other gets the same figure with the opposite sign, bit for bit.
        let seniority = (other.id.0.wrapping_sub(own.id.0) as i32).signum() as f32;
        let lead = (own.wanted + other.course).dot(toward)
            + (4.0 * (f32::from(other.pressure) - f32::from(own.pressure)) - ABREAST * seniority);
        let overlap = select(gap < 0.0, gap, 0.0);
        let limit = select(lead > 0.0, gap, (1.0 - NEAREST) * radii + overlap);
        let limit = select(limit > 0.0, limit, 0.0);
        // Two who rest put up with any gap that steps can have left.
        let slop = select(own.is_idle & other.is_idle, 1.0 - NEAREST + SLOP, SLOP) * radii;
        let backing = select(other.pressure > own.pressure, gap, CLOSING * (gap + slop));
        let aim = select(lead > 0.0, select(backing < 0.0, backing, CLOSING * limit), limit);
        self.fellows.push(Fellow { toward, aim, limit });
        let (touches, nearness) = (gap < TOUCHING * radii, 1.0 - (gap - overlap) / (ELBOW_ROOM * radii));
        self.squeeze -= toward * select(nearness > 0.0, nearness, 0.0);
        self.touches |= touches;
        self.is_behind_one_at_rest |= touches & (lead > 0.0) & other.is_idle;
        self.pressure = self.pressure.max(other.pressure.saturating_sub(1) * u8::from(touches));
    }

    /// Bends the course of a disc toward the side on which it has more room.
    #[inline]
    pub fn spread(&self, disc: &mut Disc, own: &Body, seconds: f32) {
        let left = own.wanted.left();
        let aside = if own.is_idle { 0.0 } else { SPREADING * self.squeeze.dot(left).clamp(-1.0, 1.0) };
        disc.dodge += (left * (aside * disc.max_speed) - disc.dodge) * (seconds / SMOOTHING).min(1.0);
    }

    /// The velocity near the one that a disc would like, with which it keeps its place.
    #[inline]
    pub fn queue(&self, disc: &mut Disc, velocity: Vector, seconds: f32) -> Vector {
        disc.touch.anyone |= self.touches;
        disc.touch.settled |= self.is_behind_one_at_rest;
        disc.pressure = self.pressure;
        let mut step = velocity * seconds;
        for _ in 0..ROUNDS {
            let mut keep_within = |toward: Vector, most: f32| {
                let excess = step.dot(toward) - most;
                step -= toward * select(excess > 0.0, excess, 0.0);
            };
            self.fellows.iter().for_each(|fellow| keep_within(fellow.toward, fellow.aim));
            disc.each_fence(|toward, gap| keep_within(toward, gap.max(0.0)));
        }
        let step = step.at_most(disc.fastest(seconds).min(FASTEST_PARTING.max(velocity.length())) * seconds);
        let step = step * self.share_allowed(step);
        if disc.is_idle() && step.length() < LEAST_STEP { Vector::ZERO } else { step * seconds.recip() }
    }

    /// How much of a step keeps within all limits.
    #[inline]
    fn share_allowed(&self, step: Vector) -> f32 {
        self.fellows.iter().fold(1.0, |share, fellow| {
            let closing = step.dot(fellow.toward);
            let allowed = select(closing > fellow.limit + 1e-5, fellow.limit / closing, 1.0);
            select(allowed < share, allowed, share)
        })
    }

    /// Shortens the step that a disc is about to take if it must, as when a wall has turned it. Returns what is left.
    #[inline]
    pub fn hold_back(&self, map: &Map, disc: &mut Disc, step: Vector, seconds: f32) -> Vector {
        let share = self.share_allowed(step);
        if share == 1.0 {
            return step;
        }
        let shorter = disc.retake_step(map, step * (0.9 * share), seconds);
        if self.share_allowed(shorter) == 1.0 {
            shorter
        } else {
            disc.retake_step(map, Vector::ZERO, seconds)
        }
    }
}
