//! How fast a disc can speed up, brake and turn.

use super::disc::{Disc, Settings};
use crate::geometry::Vector;

/// A turn may carry a disc this many tiles off its line.
const SWING: f32 = 0.4;
/// Braking is planned with this share of the acceleration, which leaves some for turning.
const BRAKING: f32 = 0.85;

impl Settings {
    /// The fastest that it may go now, to be no faster than `end_speed` after a distance.
    #[inline]
    pub(super) fn speed_before(&self, distance: f32, end_speed: f32, seconds: f32) -> f32 {
        let braking = BRAKING * self.acceleration;
        let half_step = 0.5 * braking * seconds;
        ((half_step * half_step + 2.0 * braking * distance + end_speed * end_speed).sqrt() - half_step)
            .max(end_speed)
    }

    #[inline]
    fn speed_on_circle(&self, radius: f32) -> f32 {
        (self.turn_rate * radius).min((self.acceleration * radius).sqrt())
    }

    /// The fastest at which it can turn by an angle with this cosine.
    #[inline]
    pub(super) fn speed_in_turn(&self, cosine: f32) -> f32 {
        self.speed_on_circle(SWING / (1.0 - cosine).max(1e-6))
    }
}

/// A unit vector, turned toward another by up to an angle.
#[inline]
fn turned(heading: Vector, direction: Vector, angle: f32) -> Vector {
    // A rotation by way of the tangent of its half needs no trigonometry, which differs between platforms.
    let half = 0.5 * angle.min(1e3);
    let (cosine, sine) = ((1.0 - half * half) / (1.0 + half * half), 2.0 * half / (1.0 + half * half));
    let (ahead, aside) = (heading.dot(direction), heading.left().dot(direction));
    if ahead > 0.0 && aside.abs() <= sine || cosine <= ahead && half > 0.5 {
        direction
    } else {
        (heading * cosine + heading.left() * sine.copysign(aside)).unit()
    }
}

impl Disc {
    /// The velocity nearest to `desired` that it can reach in this frame. `reach` is how far off the point is that
    /// it must not circle round.
    #[inline]
    pub(super) fn drive(&mut self, desired: Vector, reach: f32, seconds: f32) -> Vector {
        let (change, along) = (desired - self.velocity, self.heading.dot(desired));
        let slight = seconds * self.settings.acceleration.min(0.5 * self.settings.turn_rate * along);
        if along > 0.0
            && change.dot(change) < slight * slight
            && self.heading.left().dot(desired).abs() < slight
        {
            self.heading = desired.unit();
            return desired;
        }
        self.turn_or_brake(desired, reach, seconds)
    }

    #[cold]
    pub(super) fn turn_on_the_spot(&mut self, seconds: f32) {
        let Some(facing) = self.facing else { return };
        let angle = if self.heading == Vector::ZERO { f32::MAX } else { self.settings.turn_rate * seconds };
        self.heading = turned(self.heading, facing, angle);
        self.facing = Some(facing).filter(|&facing| facing != self.heading);
    }

    fn turn_or_brake(&mut self, desired: Vector, reach: f32, seconds: f32) -> Vector {
        let (settings, speed, mut goal_speed) = (&self.settings, self.velocity.length(), desired.length());
        let most_change = settings.acceleration * seconds;
        // Nothing bounds it in a wall, so it must not swing or coast there, perhaps off the map.
        if self.spot.cell.is_none() {
            if goal_speed > 1e-9 {
                self.heading = desired.unit();
            }
            return desired.at_most(speed + most_change);
        }
        if goal_speed < 1e-9 {
            return self.velocity - self.velocity.at_most(most_change);
        }
        let direction = desired * goal_speed.recip();
        if self.heading == Vector::ZERO {
            self.heading = direction;
        }
        let is_rolling_true = self.velocity.dot(self.heading) >= 0.999_99 * speed;
        self.heading = turned(
            self.heading,
            direction,
            (settings.turn_rate * seconds).min(most_change / speed.max(1e-9)),
        );
        if self.heading != direction {
            let (ahead, aside) = (self.heading.dot(direction), self.heading.left().dot(direction).abs());
            let circle = 0.4 * reach / if ahead > 0.0 { aside.max(1e-6) } else { 1.0 };
            goal_speed = goal_speed.min(settings.speed_in_turn(ahead)).min(settings.speed_on_circle(circle));
        }
        let change = self.heading * goal_speed - self.velocity;
        let velocity = self.velocity + change.at_most(most_change);
        // Else the velocity would lag, and then turn faster than the disc may.
        if is_rolling_true
            && change.dot(change) > most_change * most_change
            && velocity.dot(self.heading) > 0.0
        {
            self.heading = velocity.unit();
        }
        velocity
    }
}
