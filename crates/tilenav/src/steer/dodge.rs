//! Bends a disc's course early, to miss those whom it would run into.
//!
//! Each collision to come asks for the sideways speed that would just avoid it, after Guy and Karamouzas 2015.

use super::body::{Body, Role};
use super::disc::Disc;
use super::neighbours::Neighbours;
use crate::Map;
use crate::geometry::Vector;

/// A disc looks ahead for this many seconds, but for no more than so many tiles.
const HORIZON: f32 = 1.2;
const SIGHT: f32 = 4.5;
/// Discs try to pass at this many times their summed radii.
const SEPARATION: f32 = 1.2;
/// Two that meet pass on the right, unless they would already miss on the left by this share of the berth.
const KEEP_RIGHT: f32 = 0.6;
/// Seconds between two looks, and after one that found nobody in the way.
pub(super) const LOOKS_EVERY: f32 = 0.1;
pub(super) const LOOKS_AT_EASE: f32 = 0.2;

/// What to add to the wanted velocity.
pub(super) fn dodge(map: &Map, neighbours: &Neighbours, own: &Body, disc: &Disc) -> Vector {
    let (speed, direction) = (disc.wanted.length(), disc.wanted.unit());
    let horizon = HORIZON.min(disc.left / speed);
    let sight = (2.0 * speed * horizon).min(SIGHT) + own.radius;
    let ahead = direction * (0.4 * sight);
    let middle = [own.centre[0] + f64::from(ahead.x), own.centre[1] + f64::from(ahead.y)];
    let (mut sum, mut weights) = (Vector::ZERO, 0.0);
    neighbours.near(own.level, middle, 0.6 * sight, |other, way| {
        let way = way + ahead;
        let closing = disc.wanted - other.velocity;
        let (approach, rate) = (way.dot(closing), closing.dot(closing));
        let separation = SEPARATION * (own.radius + other.radius);
        let aside = closing.left().dot(way);
        if (approach <= 0.0) | (aside * aside >= separation * separation * rate) | (way.dot(direction) <= 0.0)
        {
            return;
        }
        let closing_speed = rate.sqrt();
        let (aside, nearest_in) = (aside / closing_speed, approach / rate);
        let touches_in =
            (nearest_in - (separation * separation - aside * aside).max(0.0).sqrt() / closing_speed).max(0.0);
        let is_standing = other.velocity.dot(other.velocity) < 0.01 * speed * speed;
        // What stands beyond the end of its way is not in it.
        let is_beyond = is_standing && way.dot(direction) > disc.left + 0.5 * separation;
        if other.id == own.id
            || touches_in >= horizon
            || is_beyond
            || own.overrides(other)
            || own.throng != 0 && own.throng == other.throng
            || other.role != Role::Walking
                && (own.is_in_horde || !own.has_range)
                && disc.settles_by(own, other)
        {
            return;
        }
        let is_oncoming = other.velocity.dot(direction) < -0.2 * speed;
        let mut passes_right = aside > if is_oncoming { -KEEP_RIGHT * separation } else { -1e-3 };
        if is_standing && other.resists(own) {
            let (rules, to_right) = (disc.rules(map), direction.left() * -(own.radius + other.radius));
            let [right, left] =
                [way + to_right, way - to_right].map(|way| disc.spot.sees(&rules, way, 0.0, f32::MAX));
            passes_right = if right == left { passes_right } else { right };
        }
        let shift = if passes_right { aside - separation } else { aside + separation };
        let share =
            if other.role == Role::Walking && !is_standing && !other.overrides(own) { 0.7 } else { 1.2 };
        let needed =
            (closing.left() * (share * shift / (closing_speed * touches_in.max(0.15)))).at_most(2.0 * speed);
        let urgency = 1.0 - touches_in / horizon;
        sum += needed * urgency;
        weights += urgency;
    });
    let dodge = sum * f32::max(weights, 0.5).recip();
    // It never turns back, or it would not press on where it must.
    let along = dodge.dot(direction).max(-0.6 * speed);
    let aside = dodge.dot(direction.left()).clamp(-1.2 * speed, 1.2 * speed);
    direction * along + direction.left() * aside
}
