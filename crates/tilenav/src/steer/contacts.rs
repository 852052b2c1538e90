//! Turns the velocities that discs drive at into ones that keep them out of each other.
//!
//! Touching discs share out what is too much, the lighter giving more, as in position-based dynamics (Müller et al. 2007).
//! That need not converge, so a guard then stops those who would still come too near. Standing still is always safe.

use super::DiscId;
use super::body::{Body, Role};
use crate::geometry::Vector;

const ROUNDS: usize = 12;
/// Shares of the summed radii: the guard allows no less, and an overlap of less than the other is left alone.
pub(super) const NEAREST: f32 = 0.93;
pub(super) const SLOP: f32 = 0.02;
/// Overlapping discs part by this many times their overlap in a second, but no faster than so many tiles.
const PARTING: f32 = 10.0;
pub(super) const FASTEST_PARTING: f32 = 3.0;
/// How many times more easily one that makes room is pushed.
const LIGHTNESS: f32 = 8.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Contact {
    /// Numbers of bodies.
    pub ends: [usize; 2],
    /// From the first to the second.
    pub normal: Vector,
    pub gap: f32,
    pub radii: f32,
    /// Whether each keeps clear of the other.
    pub minds: [bool; 2],
    /// The fastest that they may close, and the share of a correction that the first takes. `None` if neither gives.
    limit: f32,
    share: Option<f32>,
}

/// Whether two are nearer than any step would have brought them.
fn is_overlap(gap: f32, radii: f32) -> bool {
    gap < (NEAREST - 1.0 - SLOP) * radii
}

/// Whether two overlap so far that one who is wedged may pass through the other.
pub(super) fn lets_through(gap: f32, radii: f32) -> bool {
    is_overlap(gap + SLOP * radii, radii)
}

/// A line that a body must not be pushed across: a wall, or the edge of its range.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fence {
    pub body: usize,
    pub toward: Vector,
    pub gap: f32,
}

/// `toward` leads from the body to the other.
fn mobility(body: &Body, other: &Body, toward: Vector) -> f32 {
    match (body.role, other.role) {
        _ if body.resists(other) => 0.0,
        // Those behind wait, or a queue would pack itself tight.
        (Role::Walking, Role::Walking) if body.wanted.dot(toward) > 0.0 && other.wanted.dot(toward) > 0.0 => {
            LIGHTNESS
        }
        (Role::Walking, _) => 1.0,
        _ => LIGHTNESS,
    }
}

impl Contact {
    /// For two that could touch in this frame; `None` if they pass through each other.
    pub fn between(own: &Body, other: &Body, way: Vector, seconds: f32) -> Option<Self> {
        let (distance, radii, minds) =
            (way.length(), own.radius + other.radius, [own.minds(other), other.minds(own)]);
        let (normal, gap) = (normal([own.id, other.id], way, distance), distance - radii);
        // A press round a quarry has no room to part in, and would shiver for ever.
        let is_press = own.is_idle && other.is_idle && own.quarry.is_some() && own.quarry == other.quarry;
        let slop = if is_press { 1.0 - NEAREST + SLOP } else { SLOP } * radii;
        if minds == [false; 2] || (own.is_wedged || other.is_wedged) && lets_through(gap, radii) {
            return None;
        }
        let parting = || ((gap + 0.5 * slop) * PARTING.min(seconds.recip())).max(-FASTEST_PARTING);
        let limit = if gap < -slop { parting() } else { gap.max(0.0) / seconds };
        let mut weights =
            [mobility(own, other, normal) * other.radius, mobility(other, own, -normal) * own.radius];
        // Two who resist each other still have to part.
        if weights == [0.0; 2] && is_overlap(gap, radii) {
            weights = [own.can_move && minds[0], other.can_move && minds[1]].map(f32::from);
        }
        let share = (weights != [0.0; 2]).then(|| weights[0] / (weights[0] + weights[1]));
        Some(Self { ends: [own.id.index(), other.id.index()], normal, gap, radii, minds, limit, share })
    }

    pub fn is_overlap(&self) -> bool {
        is_overlap(self.gap, self.radii)
    }
}

/// The direction from one body to another.
#[inline]
pub(super) fn normal([own, other]: [DiscId; 2], way: Vector, distance: f32) -> Vector {
    if distance > 1e-5 { way * distance.recip() } else { (scatter(other) - scatter(own)).unit() }
}

/// Discs on the very same point part as if each stood a hair's breadth off it in this direction. Normals that were picked
/// pair by pair would contradict each other.
fn scatter(id: DiscId) -> Vector {
    let [x, y] = [0xC13F_A9A9_u32, 0x91E1_0DA5].map(|step| (id.0.wrapping_mul(step) >> 8) as f32);
    Vector::new(x, y) * 1e-7
}

pub(super) fn relax(
    bodies: &[Body],
    contacts: &[Contact],
    fences: &[Fence],
    velocities: &mut [Vector],
    seconds: f32,
) {
    for _ in 0..ROUNDS {
        let mut worst = 0.0_f32;
        for &Contact { ends: [first, second], normal, limit, share, minds, .. } in contacts {
            let excess = (velocities[first] - velocities[second]).dot(normal) - limit;
            if excess <= 0.0 {
                continue;
            }
            if let Some(share) = share {
                velocities[first] -= normal * (excess * share);
                velocities[second] += normal * (excess * (1.0 - share));
                worst = worst.max(excess);
            } else {
                // Neither can be pushed by the other, but one that a third is pushing can be stopped.
                for (end, normal, minds) in [(first, normal, minds[0]), (second, -normal, minds[1])] {
                    if minds && bodies[end].role != Role::Fixed {
                        velocities[end] -= normal * velocities[end].dot(normal).clamp(0.0, excess);
                    }
                }
            }
        }
        if worst * seconds < 1e-3 {
            return;
        }
        for &Fence { body, toward, gap } in fences {
            let velocity = &mut velocities[body];
            *velocity -= toward * (velocity.dot(toward) - gap.max(0.0) / seconds).max(0.0);
        }
    }
}

/// Cuts this frame's steps until no two discs come too near. `retake` returns what the walls leave of a new step.
pub(super) fn guard(
    contacts: &[Contact],
    steps: &mut [Vector],
    mut retake: impl FnMut(usize, Vector) -> Vector,
) {
    for round in 0.. {
        let mut is_safe = true;
        for &Contact { ends: [first, second], normal, gap, radii, minds, .. } in contacts {
            // One that minds nobody is not held back, and the other cannot answer for its step.
            let closing = [steps[first].dot(normal), -steps[second].dot(normal)];
            let closing = [0, 1].map(|end| if minds[end] { closing[end] } else { closing[end].min(0.0) });
            let excess = closing[0] + closing[1] - (gap + (1.0 - NEAREST) * radii).max(0.0);
            if excess <= 1e-6 {
                continue;
            }
            is_safe = false;
            let closing = closing.map(|own| own.max(0.0));
            for (end, normal, own) in [(first, normal, closing[0]), (second, -normal, closing[1])] {
                if own > 0.0 {
                    let cut =
                        steps[end] - normal * (own * (1.2 * excess / (closing[0] + closing[1])).min(1.0));
                    steps[end] = retake(end, if round < ROUNDS { cut } else { Vector::ZERO });
                }
            }
        }
        if is_safe {
            return;
        }
    }
}
