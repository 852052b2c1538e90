//! How a disc gets into range of its target, and stays there.
//!
//! It follows its path until it can walk straight in. Those who are in range let themselves be pushed about in it, but
//! not out of it, so latecomers press in until the range is full.

use super::Event;
use super::detour::{Avoiding, Detour};
use super::disc::{Activity, Lookahead, LookaheadKind};
use super::range::{Bearing, Range};
use super::rest::SETTLES_AFTER;
use super::want::Controller;
use crate::geometry::Vector;
use crate::{Goal, Pos};

/// From so many tiles, a disc leaves its path for the straight way.
const STRAIGHT_IN: f32 = 3.0;
/// Seconds between two looks along that way.
const LOOKS_EVERY: f32 = 0.1;
/// One that keeps up with its target makes up this many times what it lacks in a second.
const PULL: f32 = 4.0;
/// How often a disc goes round the others to a place that looked free.
const MOST_TRIES: u8 = 4;
/// It is not pushed nearer than this to the edge of its range.
const FENCE: f32 = 0.05;

#[derive(Clone, Debug)]
pub(super) struct Approach {
    pub range: Range,
    /// Whether it has arrived in range.
    pub is_met: bool,
    /// Whether it is to say so when that changes.
    is_standing: bool,
    /// Whether it has come to the end of its path.
    is_past_end: bool,
    tries: u8,
    /// Whether it may end on a tile, as far as sight and rules go, as it last found.
    allowed: Option<(Pos, Pos, bool)>,
    /// The direction and the distance of the edge of its range, while others press in.
    pub fence: Option<(Vector, f32)>,
}

impl Approach {
    pub const fn new(range: Range, is_standing: bool) -> Self {
        Self { range, is_met: false, is_standing, is_past_end: false, tries: 0, allowed: None, fence: None }
    }

    pub const fn forget_map(&mut self) {
        self.allowed = None;
    }
}

impl Controller<'_> {
    /// Its range round where its target is now, and how it stands to that.
    #[inline]
    pub(super) fn bearing(&mut self) -> Option<(Range, Bearing)> {
        let target = self.quarry().and_then(|quarry| quarry.target);
        let range = &mut self.disc.approach.as_mut()?.range;
        range.target = target.unwrap_or(range.target);
        let range = *range;
        Some((range, range.bearing(self.map, self.disc, self.disc.here())?))
    }

    fn is_allowed_here(&mut self, range: &Range) -> bool {
        let (own, theirs) = (self.disc.spot.pos, range.target.area.anchor());
        let known =
            self.disc.approach.as_ref().and_then(|it| it.allowed).filter(|it| (it.0, it.1) == (own, theirs));
        let is_allowed = known.map_or_else(|| range.allows(self.map, self.disc, own), |known| known.2);
        self.disc.approach.iter_mut().for_each(|it| it.allowed = Some((own, theirs, is_allowed)));
        is_allowed && self.disc.spot.cell.is_some()
    }

    /// How fast its target makes off in a direction.
    fn receding(&self, direction: Vector) -> f32 {
        self.quarry().map_or(0.0, |quarry| quarry.velocity.dot(direction))
    }

    /// Heads straight for the range if it can, and tells whether it does.
    pub(super) fn look_at_range(&mut self) -> bool {
        let Some((range, bearing)) = self.bearing() else { return false };
        let way = range.inward(bearing) * (range.margin() - range.depth(bearing.distance)).max(0.0);
        let disc = &mut *self.disc;
        let Some((route, approach)) = disc.route.as_ref().zip(disc.approach.as_mut()) else { return false };
        approach.is_past_end |= disc.spot.pos == route.end.0;
        let (is_past_end, is_free) =
            (approach.is_past_end, !route.order.keeps_to_path && !route.is_on_detour());
        let is_clear = || {
            let rules = disc.rules(self.map);
            let ground = disc.spot.cell.map_or(0.0, |cell| rules.cost(cell));
            way.length() < STRAIGHT_IN && disc.spot.sees(&rules, way, disc.clearance(), ground)
        };
        let is_direct = (is_past_end || is_free && is_clear()) && self.is_allowed_here(&range);
        if is_direct {
            let point = self.disc.spot.offset + way;
            self.disc.lookahead =
                Lookahead { point, left: 0.0, speed: 0.0, kind: LookaheadKind::Range, lasts: LOOKS_EVERY };
        }
        is_direct
    }

    /// The velocity of one that walks, unless its path is to decide that.
    pub(super) fn approach(&mut self) -> Option<Vector> {
        let (range, bearing) = self.bearing()?;
        let (depth, inward) = (range.depth(bearing.distance), range.inward(bearing));
        let is_direct = self.disc.lookahead.kind == LookaheadKind::Range;
        let is_stop = self.disc.route.as_ref().is_some_and(|route| route.order.is_stop);
        let is_deep_enough =
            depth >= 0.5 * range.margin() || depth >= 0.0 && (is_stop || self.disc.stalled_for > 0.2);
        let is_in = is_deep_enough && self.is_allowed_here(&range);
        if is_in && !range.is_on_brink(self.map, self.disc) {
            self.end_approach(true, 0.0);
            return Some(self.keep_in_range());
        }
        if self.disc.stalled_for > SETTLES_AFTER && self.is_crowded_out(&range, -depth) {
            self.end_approach(false, -depth);
            return Some(Vector::ZERO);
        }
        if is_in {
            let to_middle = -self.disc.spot.offset;
            self.note_progress(to_middle.length(), to_middle);
            return Some((to_middle * PULL).at_most(self.disc.max_speed));
        }
        if !is_direct {
            return None;
        }
        let (length, receding) = ((range.margin() - depth).max(0.0), self.receding(inward).max(0.0));
        self.disc.lookahead.point = self.disc.spot.offset + inward * length;
        // To keep up with a target that runs is progress.
        self.disc.least_left += receding * self.seconds;
        self.note_progress(length, inward);
        let braking =
            self.disc.settings.speed_before(length, 0.0, self.seconds).min(length / self.seconds.max(1e-6));
        Some(
            inward
                * if is_stop { self.disc.max_speed } else { (braking + receding).min(self.disc.max_speed) },
        )
    }

    fn end_approach(&mut self, is_met: bool, short_by: f32) {
        let route = self.disc.route.as_ref().filter(|route| route.order.waits_for_room && !is_met);
        let awaited = route.and_then(|route| route.order.goal.clone());
        self.disc.approach.iter_mut().for_each(|approach| approach.is_met = is_met);
        self.keep_vigil(awaited, short_by);
        self.arrive(self.disc.here(), self.disc.spot.pos);
    }

    /// Whether one that is held up so far from its range has to rest. If it sees a free place there, it goes round.
    #[cold]
    fn is_crowded_out(&mut self, range: &Range, short_by: f32) -> bool {
        let disc = &mut *self.disc;
        // Whatever else holds it up on its way, it is stuck and has not arrived.
        if !disc.touch.anyone && disc.approach.as_ref().is_some_and(|approach| !approach.is_past_end) {
            return false;
        }
        let is_in_front = short_by < 2.0 * disc.settings.radius + 0.7;
        if !is_in_front {
            return disc.touch.settled;
        }
        let goal = disc.route.as_ref().and_then(|route| route.order.goal.as_ref());
        if disc.touch.anyone && matches!(goal, Some(Goal::CheapestOf(_))) {
            // Another member may have room, and those are known by their tiles.
            disc.approach = None;
            disc.lookahead = Lookahead::default();
            return false;
        }
        if disc.approach.as_ref().is_none_or(|approach| approach.tries >= MOST_TRIES) {
            return true;
        }
        let found = self.search(Avoiding::AllWhoRest, |detour, search_budget| {
            let is_in_range = |pos, _| {
                let bearing = range.bearing(detour.map, detour.disc, (pos, Vector::ZERO));
                bearing.is_some_and(|it| range.depth(it.distance) >= 0.0)
                    && range.allows(detour.map, detour.disc, pos)
            };
            let half_way_round = 4.0 + 3.2 * (range.max + 1.0).min(9.0);
            let limit = detour.limit_in_gathering(half_way_round);
            Detour { is_for_goal: true, ..*detour }.to_nearest(is_in_range, limit, search_budget)
        });
        let Some(Some(tiles)) = found else { return found.is_some() };
        let disc = &mut *self.disc;
        disc.end_with(self.map, &tiles);
        disc.forget_progress();
        if let Some(approach) = &mut disc.approach {
            approach.tries += 1;
            approach.is_past_end = false;
        }
        false
    }

    /// The velocity of one that has arrived.
    pub(super) fn keep_in_range(&mut self) -> Vector {
        let (bearing, disc) = (self.bearing(), &mut *self.disc);
        let Some(approach) = &mut disc.approach else { return Vector::ZERO };
        approach.fence = None;
        let (is_met, is_standing) = (approach.is_met, approach.is_standing);
        let Some((range, bearing)) = bearing else { return self.hold_position() };
        let (depth, inward) = (range.depth(bearing.distance), range.inward(bearing));
        let is_followed = self.quarry().is_some_and(|quarry| quarry.velocity != Vector::ZERO);
        // One that has made way for another walks back by itself.
        let has_changed = if is_met {
            (is_followed || self.disc.is_at_home())
                && (depth < 0.0 || is_standing && !self.is_allowed_here(&range))
        } else {
            depth > 0.0 && self.is_allowed_here(&range) && !range.is_on_brink(self.map, self.disc)
        };
        if is_standing && has_changed {
            self.disc.activity = Activity::Lost;
            self.report(Event::Lost);
            return self.disc.velocity;
        }
        if !is_met || depth < 0.0 || !self.is_allowed_here(&range) {
            return self.hold_position();
        }
        let (speed, disc) = (self.receding(inward) + PULL * (range.margin() - depth), &mut *self.disc);
        if depth > FENCE || is_followed {
            disc.stay();
        }
        if disc.touch.same_destination || disc.touch.anyone && !disc.touch.walker {
            disc.approach.iter_mut().for_each(|approach| approach.fence = Some((-inward, depth - FENCE)));
        }
        // Its place lies a little way in, so that it does not creep out.
        let speed = if is_followed { speed } else { PULL * (FENCE.min(range.margin()) / 2.0 - depth) };
        // While others press in, it goes on as they have pushed it. To stop after each push would take all their speed.
        let makes_room = disc.touch.same_destination
            && disc.destination.is_some_and(|end| self.gatherings.contains_key(&end.0));
        if makes_room && !is_followed {
            disc.stalled_for = self.seconds;
            let outward = (-disc.velocity.dot(inward) - (depth - FENCE) / self.seconds.max(1e-6)).max(0.0);
            return (disc.velocity + inward * outward).at_most(disc.max_speed);
        }
        disc.stalled_for = 0.0;
        let is_hemmed_in = disc.touch.anyone && !is_followed;
        if speed > 1e-2 && !is_hemmed_in { inward * speed.min(disc.max_speed) } else { Vector::ZERO }
    }
}
