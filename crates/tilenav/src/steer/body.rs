//! A disc as the others see it.

use std::hash::BuildHasher;

use super::contacts::lets_through;
use super::disc::{Activity, Control, Disc, Guide, Layers};
use super::make_way::Solidity;
use super::touch::TOUCHING;
use super::{DiscId, QuarryId};
use crate::Level;
use crate::geometry::Vector;

/// What others need to know of a disc, small enough to stay in the cache.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(super) struct Body {
    pub centre: [f64; 2],
    pub level: Level,
    pub role: Role,
    pub id: DiscId,
    pub radius: f32,
    /// The radius and the furthest that it can move in this frame.
    pub reach: f32,
    pub velocity: Vector,
    /// The velocity that it wants. In a horde it is the direction of the field, also at rest.
    pub wanted: Vector,
    /// The way from its centre to where that would be at its destination, or else not a number.
    pub to_destination: Vector,
    pub quarry: Option<QuarryId>,
    /// The same for those who keep apart by the rule of a [throng](super::throng), and 0 for all others.
    pub throng: u32,
    pub layers: Layers,
    pub team: Option<u32>,
    pub priority: u8,
    pub pressure: u8,
    pub can_move: bool,
    pub is_idle: bool,
    pub is_wedged: bool,
    pub is_in_horde: bool,
    pub has_range: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Role {
    Walking,
    GivingWay,
    /// It rests, in its own place or away from it.
    Settled,
    Idle,
    #[default]
    Fixed,
}

/// A hash of what fellows share. If two throngs had the same, they would only queue together.
#[inline]
fn throng_of(disc: &Disc) -> u32 {
    let (Layers { is_in, avoids }, quarry) =
        (disc.settings.layers, disc.chase.map_or(0, |chase| chase.quarry.index()));
    let shared = (is_in, avoids, quarry as u32, disc.spot.pos.level.0, disc.settings.priority);
    if is_in & avoids == 0 { 0 } else { foldhash::fast::FixedState::default().hash_one(shared) as u32 | 1 }
}

impl Body {
    #[inline(always)]
    pub fn in_frame(id: DiscId, disc: &Disc, seconds: f32) -> Self {
        let reach = (1.0 + TOUCHING) * disc.settings.radius + disc.fastest(seconds) * seconds;
        Self { reach: if disc.solidity() == Solidity::Ghost { 0.0 } else { reach }, ..Self::of(id, disc) }
    }

    #[inline(always)]
    pub fn of(id: DiscId, disc: &Disc) -> Self {
        let (settings, is_frozen) = (&disc.settings, disc.is_frozen());
        let role = match disc.activity {
            _ if is_frozen || disc.spot.cell.is_none() => Role::Fixed,
            Activity::Resting | Activity::Returning if settings.holds_ground => Role::Fixed,
            _ if disc.is_under_way() && disc.gives_way_to.lasts > 0.0 => Role::GivingWay,
            _ if disc.is_under_way() || disc.is_far_from_home() => Role::Walking,
            _ if disc.is_at_home() => Role::Settled,
            _ => Role::Idle,
        };
        let (centre, level) = (disc.centre_at(disc.here()), disc.spot.pos.level);
        let to_destination = disc.destination.filter(|end| end.0.level == level).map_or(Vector::NAN, |end| {
            let [x, y] = disc.centre_at(end);
            Vector::new((x - centre[0]) as f32, (y - centre[1]) as f32)
        });
        let is_in_horde = disc.guide == Guide::Field && role != Role::Fixed && disc.sidestep.is_none();
        Self {
            centre,
            level,
            role,
            id,
            radius: settings.radius,
            reach: 0.0,
            velocity: if is_frozen && settings.control != Control::Free {
                Vector::ZERO
            } else {
                disc.velocity
            },
            wanted: if is_in_horde { (disc.lookahead.point - disc.spot.offset).unit() } else { disc.wanted },
            to_destination,
            quarry: disc.chase.map(|chase| chase.quarry),
            throng: if is_in_horde { throng_of(disc) } else { 0 },
            layers: settings.layers,
            team: settings.team,
            priority: settings.priority,
            pressure: disc.pressure,
            can_move: !is_frozen && disc.spot.cell.is_some(),
            is_idle: disc.is_idle(),
            is_wedged: disc.solidity() == Solidity::Wedged,
            is_in_horde,
            has_range: disc.approach.is_some(),
        }
    }

    #[inline]
    pub fn minds(&self, other: &Self) -> bool {
        self.layers.avoids & other.layers.is_in != 0
    }

    /// Whether another cannot push it.
    #[inline]
    pub fn resists(&self, other: &Self) -> bool {
        self.role == Role::Fixed
            || self.priority > other.priority
            || !self.minds(other)
            || matches!(self.role, Role::Settled | Role::Idle)
                && self.priority == other.priority
                && self.team.zip(other.team).is_some_and(|(own, theirs)| own != theirs)
    }

    /// Whether it goes on as if another were not there.
    #[inline]
    pub fn overrides(&self, other: &Self) -> bool {
        !self.minds(other) || self.priority > other.priority && !other.resists(self)
    }

    /// How far another would be from where this one was sent, after a shift.
    #[inline]
    pub fn distance_from_destination(&self, other: &Self, shift: Vector) -> f32 {
        (self.way_to(other) + shift - self.to_destination).length()
    }

    #[inline]
    fn way_to(&self, other: &Self) -> Vector {
        Vector::new((other.centre[0] - self.centre[0]) as f32, (other.centre[1] - self.centre[1]) as f32)
    }

    /// Whether it overlaps another so far that it may pass through, when it is wedged.
    pub fn lies_on(&self, other: &Self) -> bool {
        let radii = self.radius + other.radius;
        lets_through(self.way_to(other).length() - radii, radii)
    }

    /// Whether that leaves no room for this one there.
    #[inline]
    pub fn is_kept_out_by(&self, other: &Self, shift: Vector) -> bool {
        self.distance_from_destination(other, shift) < 0.95 * (self.radius + other.radius)
    }

    #[inline]
    pub fn shares_destination_with(&self, other: &Self) -> bool {
        self.quarry.is_some() && self.quarry == other.quarry && (self.is_in_horde || self.has_range)
            || self.is_kept_out_by(other, other.to_destination)
    }
}
