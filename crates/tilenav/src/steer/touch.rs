//! What discs learn by touching: that their place is taken, or that they have to give way.

use super::body::Body;
use super::contacts::Contact;
use super::disc::{Disc, RightOfWay};
use super::spot::absolute;
use super::throng::FULL_PRESSURE;
use super::{DiscId, Flock};
use crate::Pos;
use crate::geometry::Vector;

/// Discs touch when their gap is less than this share of their summed radii.
pub(super) const TOUCHING: f32 = 0.08;
/// No point of a tile is further from its middle.
const ON_TILE: f32 = std::f32::consts::FRAC_1_SQRT_2;
/// Seconds that a disc is held up before it claims the way, and that another gives way after it was last pressed.
const CLAIMS_AFTER: f32 = 0.3;
const GIVES_WAY_FOR: f32 = 0.4;

impl Disc {
    /// The centre of the disc at a point of a tile of its level.
    #[inline]
    pub(super) fn centre_at(&self, (pos, offset): (Pos, Vector)) -> [f64; 2] {
        absolute(self.spot.lattice, pos, offset).map(|axis| axis + f64::from(self.to_centre()))
    }

    /// Whether another is there to stay at this one's destination, or in the crowd round it.
    pub(super) fn settles_by(&self, own: &Body, other: &Body) -> bool {
        other.is_idle && own.shares_destination_with(other)
            || self.has_caught(own, other)
            || own.is_kept_out_by(other, Vector::ZERO)
                && !own.is_in_horde
                && (other.resists(own) && other.velocity == Vector::ZERO
                    || other.is_idle && self.times_asked >= 3)
    }

    pub(super) fn is_pursuing(&self) -> bool {
        self.route.as_ref().is_some_and(|route| route.order.is_pursuit)
    }

    /// Whether it is after someone, and another stands where it was sent. To go on would push that one away.
    fn has_caught(&self, own: &Body, other: &Body) -> bool {
        self.is_pursuing()
            && !own.is_in_horde
            && (own.is_kept_out_by(other, Vector::ZERO)
                || own.distance_from_destination(other, Vector::ZERO) < ON_TILE)
    }

    fn rank(&self) -> f32 {
        if self.sidestep.is_some() { -1.0 } else { self.left.min(self.queue_rank) }
    }

    /// One that gives way passes the claim on to those behind it, round corners too.
    fn claim(&self) -> RightOfWay {
        let own = RightOfWay { rank: self.rank(), direction: self.wanted.unit(), lasts: GIVES_WAY_FOR };
        if self.gives_way_to.lasts > 0.0 {
            RightOfWay { direction: -own.direction, ..self.gives_way_to }
        } else {
            own
        }
    }

    /// Notes that it touches another, which lies in a direction.
    fn touch(&mut self, other: &Self, [body, their_body]: [&Body; 2], toward: Vector) {
        let resists = their_body.resists(body);
        if resists && their_body.velocity.dot(toward) < 0.0 {
            self.pressure = FULL_PRESSURE;
        }
        // One that is after this one will not pass.
        let is_after_it = || their_body.quarry.is_some() && their_body.is_kept_out_by(body, Vector::ZERO);
        let is_walker =
            other.is_under_way() && !is_after_it() || other.velocity != Vector::ZERO && other.is_frozen();
        self.touch.anyone = true;
        self.touch.count = self.touch.count.saturating_add(1);
        self.touch.walker |= is_walker;
        self.touch.returner |= other.is_far_from_home();
        self.touch.fixed |= resists;
        self.touch.same_destination |= body.shares_destination_with(their_body);
        if !self.is_under_way() {
            return;
        }
        // One that is still in a wall has to push on.
        self.touch.settled |= self.spot.cell.is_some() && self.settles_by(body, their_body);
        if !other.is_under_way() || other.is_frozen() || body.overrides(their_body) {
            return;
        }
        if self.stalled_for > 0.1
            && other.stalled_for > 0.1
            && other.sidestep.is_none()
            && self.wanted.unit().dot(other.wanted.unit()) > 0.5
        {
            // The rank rises from disc to disc, so that it fades when the one who had it has gone.
            let rank = other.rank() + 0.02;
            self.touch.rank = Some(self.touch.rank.map_or(rank, |known| known.min(rank)));
        }
        let (claim, own) = (other.claim(), self.claim());
        let is_pressing = other.stalled_for > CLAIMS_AFTER
            || other.sidestep.is_some()
            || other.gives_way_to.lasts > 0.0
            || self.gives_way_to.lasts > 0.0;
        let is_in_the_way =
            toward.dot(claim.direction) < -0.3 && self.wanted.unit().dot(claim.direction) < -0.3;
        // Of two that are equal, the first to be asked gives way.
        let is_outranked =
            claim.rank < self.rank() || claim.rank == self.rank() && other.gives_way_to.lasts <= 0.0;
        let has_to = their_body.overrides(body) || is_outranked && claim.rank <= own.rank + 0.5;
        if is_pressing && is_in_the_way && has_to {
            self.gives_way_to = claim;
        }
    }
}

impl Flock {
    /// Keeps those who have touched a disc from resting by it, now that it is gone.
    pub(super) fn untouch(&mut self, id: DiscId) {
        let Self { discs, neighbours, .. } = self;
        if let Some(body) = neighbours.bodies.get(id.index()).filter(|body| body.reach > 0.0) {
            neighbours.near(body.level, body.centre, body.reach, |other, _| {
                discs.get_mut(other.id.index()).into_iter().for_each(|disc| disc.touch.settled = false);
            });
        }
    }

    /// Lists each walker that has pressed against another for too long, with that other.
    pub(super) fn note_touches(&mut self, contacts: &[Contact], in_the_way: &mut Vec<[DiscId; 2]>) {
        for contact in contacts.iter().filter(|contact| contact.gap < TOUCHING * contact.radii) {
            let [a, b] = contact.ends.map(|end| &self.neighbours.bodies[end]);
            if let Some((first, second)) = self.discs.pair_mut([a.id, b.id]) {
                if contact.minds[0] {
                    first.touch.overlap |= contact.is_overlap();
                    first.touch(second, [a, b], contact.normal);
                }
                if contact.minds[1] {
                    second.touch.overlap |= contact.is_overlap();
                    second.touch(first, [b, a], -contact.normal);
                }
                // One that passes through others still pushes those who mind it.
                first.touch.settled |= !contact.minds[0] && first.has_caught(a, b);
                second.touch.settled |= !contact.minds[1] && second.has_caught(b, a);
                if first.asks_way_of(second, contact.normal) && !b.resists(a) && contact.minds[0] {
                    in_the_way.push([a.id, b.id]);
                } else if second.asks_way_of(first, -contact.normal) && !a.resists(b) && contact.minds[1] {
                    in_the_way.push([b.id, a.id]);
                }
            }
        }
    }
}
