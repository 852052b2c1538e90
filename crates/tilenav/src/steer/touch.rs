//! What discs learn by touching: that their place is taken, or that they have to give way.

use super::contacts::Contact;
use super::disc::{Disc, RightOfWay};
use super::spot::absolute;
use super::{DiscId, Flock};
use crate::Pos;
use crate::geometry::Vector;

/// Discs touch when their gap is less than this share of their summed radii.
pub(super) const TOUCHING: f32 = 0.08;
/// Seconds that a disc is held up before it claims the way, and that another gives way after it was last pressed.
const CLAIMS_AFTER: f32 = 0.3;
const GIVES_WAY_FOR: f32 = 0.4;

impl Disc {
    /// The centre of the disc at a point of a tile of its level.
    pub(super) fn centre_at(&self, (pos, offset): (Pos, Vector)) -> [f64; 2] {
        absolute(self.spot.lattice, pos, offset).map(|axis| axis + f64::from(self.to_centre()))
    }

    /// Whether another, at a point, leaves no room for this one where it was sent.
    fn is_kept_out_by(&self, other: &Self, point: (Pos, Vector)) -> bool {
        self.destination.filter(|own| own.0.level == point.0.level).is_some_and(|own| {
            let ([x, y], [other_x, other_y]) = (self.centre_at(own), other.centre_at(point));
            Vector::new((x - other_x) as f32, (y - other_y) as f32).length()
                < 0.95 * (self.settings.radius + other.settings.radius)
        })
    }

    fn shares_destination_with(&self, other: &Self) -> bool {
        other.destination.is_some_and(|theirs| self.is_kept_out_by(other, theirs))
    }

    /// Whether another is there to stay at this one's destination, or in the crowd round it.
    pub(super) fn settles_by(&self, other: &Self, resists: bool) -> bool {
        let is_pursuit = || self.route.as_ref().is_some_and(|route| route.order.is_pursuit);
        other.is_idle() && self.shares_destination_with(other)
            || (resists && other.velocity == Vector::ZERO
                || other.is_idle() && self.times_asked >= 3
                || is_pursuit())
                && self.is_kept_out_by(other, other.here())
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
    fn touch(&mut self, other: &Self, toward: Vector, resists: bool) {
        let is_walker = other.is_under_way() || other.velocity != Vector::ZERO && other.is_frozen();
        self.touch.anyone = true;
        self.touch.count = self.touch.count.saturating_add(1);
        self.touch.walker |= is_walker;
        self.touch.returner |= other.is_far_from_home();
        self.touch.fixed |= resists;
        self.touch.same_destination |= self.shares_destination_with(other);
        if !self.is_under_way() {
            return;
        }
        // One that is still in a wall has to push on.
        self.touch.settled |= self.spot.cell.is_some() && self.settles_by(other, resists);
        if !other.is_under_way() || other.is_frozen() {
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
        if is_pressing && is_in_the_way && is_outranked && claim.rank <= own.rank + 0.5 {
            self.gives_way_to = claim;
        }
    }
}

impl Flock {
    /// Lists each walker that has pressed against another for too long, with that other.
    pub(super) fn note_touches(&mut self, contacts: &[Contact], in_the_way: &mut Vec<[DiscId; 2]>) {
        for contact in contacts.iter().filter(|contact| contact.gap < TOUCHING * contact.radii) {
            let [a, b] = contact.ends.map(|end| &self.neighbours.bodies[end]);
            if let Ok([first, second]) = self.discs.get_disjoint_mut([a.id.index(), b.id.index()]) {
                first.touch.overlap |= contact.is_overlap();
                second.touch.overlap |= contact.is_overlap();
                first.touch(second, contact.normal, b.resists(a));
                second.touch(first, -contact.normal, a.resists(b));
                if first.asks_way_of(second, contact.normal) && !b.resists(a) {
                    in_the_way.push([a.id, b.id]);
                } else if second.asks_way_of(first, -contact.normal) && !a.resists(b) {
                    in_the_way.push([b.id, a.id]);
                }
            }
        }
    }
}
