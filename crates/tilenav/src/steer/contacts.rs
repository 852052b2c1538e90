//! Turns the velocities that discs drive at into ones that keep them out of each other.
//!
//! Touching discs share out what is too much, the lighter giving more, as in position-based dynamics (Müller et al. 2007).
//! That need not converge, so a guard then stops those who would still come too near. Standing still is always safe.

use super::DiscId;
use super::body::{Body, Role};
use super::neighbours::Neighbours;
use super::walls::Walls;
use crate::geometry::Vector;

const ROUNDS: usize = 12;
/// Shares of the summed radii: the guard allows no less, and an overlap of less than the other is left alone.
const NEAREST: f32 = 0.93;
const SLOP: f32 = 0.02;
/// Overlapping discs part by this many times their overlap in a second, but no faster than so many tiles.
const PARTING: f32 = 10.0;
const FASTEST_PARTING: f32 = 3.0;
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
    /// The fastest that they may close, and the share of a correction that the first takes. `None` if neither gives.
    limit: f32,
    share: Option<f32>,
}

impl Contact {
    pub fn is_overlap(&self) -> bool {
        is_overlap(self.gap, self.radii)
    }
}

/// Whether two are nearer than any step would have brought them.
fn is_overlap(gap: f32, radii: f32) -> bool {
    gap < (NEAREST - 1.0 - SLOP) * radii
}

/// A body that is near a wall.
#[derive(Clone, Copy, Debug)]
pub(super) struct NearWall {
    pub body: usize,
    pub walls: Walls,
    pub offset: Vector,
    pub clearance: f32,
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

/// Lists the pairs that could touch in this frame.
pub(super) fn find(neighbours: &Neighbours, seconds: f32, contacts: &mut Vec<Contact>) {
    contacts.clear();
    for pair in &neighbours.pairs {
        let [first, second] = pair.ends.map(|end| end as usize);
        let (own, other) = (&neighbours.bodies[first], &neighbours.bodies[second]);
        let (way, reach) = (other.way_from(own.centre) + pair.lap, own.reach + other.reach);
        if way.dot(way) > reach * reach || own.reach * other.reach == 0.0 {
            continue;
        }
        let (distance, radii) = (way.length(), own.radius + other.radius);
        let normal = if distance > 1e-5 {
            way * distance.recip()
        } else {
            (scatter(other.id) - scatter(own.id)).unit()
        };
        let (gap, slop) = (distance - radii, SLOP * radii);
        if (own.is_wedged || other.is_wedged) && is_overlap(gap, radii) {
            continue;
        }
        let parting = || ((gap + 0.5 * slop) * PARTING.min(seconds.recip())).max(-FASTEST_PARTING);
        let limit = if gap < -slop { parting() } else { gap.max(0.0) / seconds };
        let mut weights =
            [mobility(own, other, normal) * other.radius, mobility(other, own, -normal) * own.radius];
        // Two who resist each other still have to part.
        if weights == [0.0; 2] && is_overlap(gap, radii) {
            weights = [own, other].map(|body| f32::from(u8::from(body.can_move)));
        }
        let share = (weights != [0.0; 2]).then(|| weights[0] / (weights[0] + weights[1]));
        contacts.push(Contact { ends: [first, second], normal, gap, radii, limit, share });
    }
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
    near_walls: &[NearWall],
    velocities: &mut [Vector],
    seconds: f32,
) {
    for _ in 0..ROUNDS {
        let mut worst = 0.0_f32;
        for &Contact { ends: [first, second], normal, limit, share, .. } in contacts {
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
                for (end, normal) in [(first, normal), (second, -normal)] {
                    if bodies[end].role != Role::Fixed {
                        velocities[end] -= normal * velocities[end].dot(normal).clamp(0.0, excess);
                    }
                }
            }
        }
        if worst * seconds < 1e-3 {
            return;
        }
        for &NearWall { body, walls, offset, clearance } in near_walls {
            let velocity = &mut velocities[body];
            walls.each_gap(offset, walls.allow(clearance), |toward, gap| {
                *velocity -= toward * (velocity.dot(toward) - gap.max(0.0) / seconds).max(0.0);
            });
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
        for &Contact { ends: [first, second], normal, gap, radii, .. } in contacts {
            let excess =
                (steps[first] - steps[second]).dot(normal) - (gap + (1.0 - NEAREST) * radii).max(0.0);
            if excess <= 1e-6 {
                continue;
            }
            is_safe = false;
            let closing = [steps[first].dot(normal).max(0.0), -steps[second].dot(normal).min(0.0)];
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
