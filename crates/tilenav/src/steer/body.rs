//! A disc as the others see it.

use super::DiscId;
use super::disc::{Activity, Control, Disc, RightOfWay};
use super::make_way::Solidity;
use crate::Level;
use crate::geometry::Vector;

/// What others need to know of a disc, small enough to stay in the cache.
#[derive(Clone, Copy, Debug)]
pub(super) struct Body {
    pub centre: [f64; 2],
    pub level: Level,
    pub role: Role,
    pub id: DiscId,
    pub radius: f32,
    /// The radius and the furthest that it can move in this frame.
    pub reach: f32,
    pub velocity: Vector,
    pub wanted: Vector,
    pub team: Option<u32>,
    pub can_move: bool,
    pub is_wedged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Walking,
    GivingWay,
    /// It rests, in its own place or away from it.
    Settled,
    Idle,
    Fixed,
}

impl Body {
    #[inline(always)]
    pub fn of(id: DiscId, disc: &Disc, reach: f32) -> Self {
        let (to_centre, RightOfWay { lasts, .. }) = (f64::from(disc.to_centre()), disc.gives_way_to);
        let role = match disc.activity {
            _ if disc.is_frozen() || disc.spot.cell.is_none() => Role::Fixed,
            Activity::Resting | Activity::Returning if disc.settings.holds_ground => Role::Fixed,
            _ if disc.is_under_way() && lasts > 0.0 => Role::GivingWay,
            _ if disc.is_under_way() || disc.is_far_from_home() => Role::Walking,
            _ if disc.is_at_home() => Role::Settled,
            _ => Role::Idle,
        };
        let velocity = if disc.is_frozen() && disc.settings.control != Control::Free {
            Vector::ZERO
        } else {
            disc.velocity
        };
        let (centre, level) = (disc.spot.absolute().map(|axis| axis + to_centre), disc.spot.pos.level);
        Self {
            centre,
            level,
            role,
            id,
            radius: disc.settings.radius,
            reach,
            velocity,
            wanted: disc.wanted,
            team: disc.settings.team,
            can_move: !disc.is_frozen() && disc.spot.cell.is_some(),
            is_wedged: disc.sidestep.as_ref().is_some_and(|sidestep| sidestep.solidity == Solidity::Wedged),
        }
    }

    #[inline]
    pub fn way_from(&self, [x, y]: [f64; 2]) -> Vector {
        Vector::new((self.centre[0] - x) as f32, (self.centre[1] - y) as f32)
    }

    /// Whether another cannot push it.
    #[inline]
    pub fn resists(&self, other: &Self) -> bool {
        self.role == Role::Fixed
            || matches!(self.role, Role::Settled | Role::Idle)
                && self.team.zip(other.team).is_some_and(|(own, theirs)| own != theirs)
    }
}
