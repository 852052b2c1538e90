//! Where a disc comes to rest, alone or among others, and how it gets back there after making room.

use std::sync::Arc;

use super::Event;
use super::body::Body;
use super::detour::{ANY_LENGTH, Avoiding, Detour};
use super::disc::{Activity, Control, Disc, LookaheadKind};
use super::route::Route;
use super::spot::Spot;
use super::want::Controller;
use crate::geometry::Vector;
use crate::{Feature, Map, Pos};

/// In tiles. A disc that is this near to a point is there, and a physics body if it is this near.
const THERE: f32 = 0.004;
const BODY_THERE: f32 = 0.03;
/// One that is this near to its end, and gets no nearer for so many seconds, has arrived.
const NEAR_ENOUGH: f32 = 0.45;
pub(super) const SETTLES_AFTER: f32 = 1.0;
/// The share of the ground that discs cover when they gather.
const PACKING: f32 = 0.7;
/// It goes back when it is this many tiles from its place, and has been left alone for so many seconds.
const DISPLACED: f32 = 0.05;
const BODY_DISPLACED: f32 = 0.5;
const LEFT_ALONE: f32 = 0.8;
/// Until then it is drawn back from so many tiles, by so many times the distance in a second.
const DRAWN_FROM: f32 = 2.0;
const PULL: f32 = 8.0;
/// Seconds of jostling with others who rest, after which it stays where it is.
const LONGEST_DISPLACEMENT: f32 = 8.0;
/// A try that fails counts for four, unless a walker has cut it short.
const MOST_RETURN_ATTEMPTS: u8 = 12;
/// It looks for its place within this many tiles.
const SEARCH_RANGE: f32 = 32.0;

impl Controller<'_> {
    #[inline]
    pub(super) fn has_arrived(&mut self, distance: f32) -> bool {
        let disc = &*self.disc;
        let is_near_end =
            matches!(disc.lookahead.kind, LookaheadKind::End | LookaheadKind::Stop) && distance < 1.0;
        ((is_near_end || disc.touch.settled) && disc.approach.is_none()
            || disc.activity == Activity::Returning)
            && self.try_to_rest(distance)
    }

    fn try_to_rest(&mut self, distance: f32) -> bool {
        let Disc { lookahead, settings, stalled_for, touch, spot, velocity, .. } = *self.disc;
        let Some(end) = self.disc.route.as_ref().map(|route| route.end) else { return false };
        let is_there = match lookahead.kind {
            LookaheadKind::Stop => spot.pos == end.0 && (distance < 0.35 || stalled_for > 0.2),
            LookaheadKind::End if settings.control == Control::Physics => distance < BODY_THERE,
            LookaheadKind::End => {
                distance < THERE && velocity.length() <= 2.0 * settings.acceleration * self.seconds
            }
            _ => false,
        };
        if self.disc.activity == Activity::Returning {
            let gives_up = stalled_for > SETTLES_AFTER || touch.walker;
            if is_there || gives_up {
                self.disc.return_attempts =
                    self.disc.return_attempts.saturating_add(if is_there || touch.walker { 0 } else { 3 });
                self.disc.rest(Some(end));
                self.disc.keep_to_ground(self.map);
            }
            return is_there || gives_up;
        }
        let patience =
            if touch.same_destination || settings.control == Control::Physics { 0.3 } else { SETTLES_AFTER };
        // One that was thrown back counts as stalled until it is nearer than it has been.
        let is_closing_in = settings.control == Control::Steered
            && velocity.dot(lookahead.point - spot.offset) > 0.02 * self.disc.max_speed * distance;
        let is_near_enough = lookahead.kind == LookaheadKind::End
            && !is_closing_in
            && distance < NEAR_ENOUGH
            && spot.pos == end.0
            && stalled_for > patience;
        if !(is_there || is_near_enough) {
            if !(touch.settled && self.joins_gathering()) {
                return false;
            }
            if !self.disc.may_rest_on(self.map, spot.pos) {
                if let Some(tiles) = self.way_to_rest() {
                    self.disc.end_with(self.map, &tiles);
                }
                return false;
            }
        }
        let tile = if is_there { end.0 } else { spot.pos };
        if is_there
            && lookahead.kind == LookaheadKind::End
            && settings.control == Control::Steered
            && spot.pos == end.0
        {
            // The last hair's breadth would otherwise stay for good.
            self.disc.spot.offset = end.1;
        }
        let awaited = self.disc.route.as_ref().filter(|route| route.order.waits_for_room);
        let goal = awaited.and_then(|route| route.order.goal.clone());
        self.keep_vigil(goal.filter(|goal| !self.map.satisfies(&self.disc.mover, goal, tile)), distance);
        let is_own_place = is_there || !(touch.same_destination || touch.settled);
        let is_pursuit = self.disc.is_pursuing();
        self.arrive(if is_own_place { end } else { self.disc.here() }, tile);
        // It may have bumped the one whom it is after, who is to have its place back.
        self.disc.home.take_if(|_| is_pursuit && !is_own_place);
        if lookahead.kind != LookaheadKind::Stop {
            self.disc.velocity = Vector::ZERO;
        }
        true
    }

    pub(super) fn arrive(&mut self, home: (Pos, Vector), tile: Pos) {
        if std::mem::take(&mut self.disc.is_stuck) {
            self.report(Event::Unstuck);
        }
        // It only passes a stop, so a next leg that ends here has still to be walked.
        if self.disc.route.as_ref().is_some_and(|route| route.order.is_stop) {
            self.disc.destination = None;
        }
        self.disc.rest(Some(home));
        self.disc.keep_to_ground(self.map);
        self.report(Event::Arrived(tile));
    }

    /// Whether it stops by those who rest where it was sent. If its goal has a free place, it heads for that.
    fn joins_gathering(&mut self) -> bool {
        let disc = &*self.disc;
        let Some((route, level)) = disc.route.as_ref().zip(self.map.level(disc.spot.pos.level)) else {
            return false;
        };
        if route.order.has_wide_goal()
            && !route.is_goal_full
            && let Some(goal) = route.order.goal.clone()
        {
            if self.map.satisfies(&disc.mover, &goal, disc.spot.pos) {
                return true;
            }
            match self.search(Avoiding::AllWhoRest, |detour, search_budget| {
                detour.to_goal(&goal, ANY_LENGTH, search_budget)
            }) {
                Some(Some(tiles)) => self.disc.redirect(self.map, &tiles),
                Some(None) => {
                    if let Some(route) = self.disc.route_mut() {
                        route.is_goal_full = true;
                    }
                }
                None => {}
            }
            return false;
        }
        let covered = self.gatherings.get(&route.end.0).copied().unwrap_or(0.0);
        let rim = (covered / PACKING).sqrt() + disc.settings.radius;
        let distance = disc.spot.way_to(&level, route.end.0, route.end.1).length();
        // Through a wall, the gathering is further off than it seems.
        let is_gap_ahead = || {
            let body = Body::of(self.id, disc);
            route.order.waits_for_room
                && distance < 1.5
                && self.neighbours.is_vacant(&body, disc.centre_at(route.end))
        };
        let is_at_rim = distance <= rim && disc.left <= 1.5 * rim + 1.0 && !is_gap_ahead();
        is_at_rim
            || disc.stalled_for > SETTLES_AFTER
            || disc.touch.fixed
            || route.order.is_pursuit && covered == 0.0
    }

    /// Draws a disc that has made room back to its place. If that fails, it walks there or takes a new one.
    #[inline]
    pub(super) fn hold_position(&mut self) -> Vector {
        let (has_horde, disc) = (self.field().is_some(), &mut *self.disc);
        let Some(home) = disc.home else {
            if disc.velocity == Vector::ZERO {
                self.take_new_home();
            }
            return Vector::ZERO;
        };
        let allowed = match disc.settings.control {
            Control::Physics => BODY_DISPLACED,
            _ if disc.stalled_for > 0.0 && !disc.touch.anyone => THERE,
            _ => DISPLACED,
        };
        if home.0 == disc.spot.pos && (home.1 - disc.spot.offset).length() <= allowed {
            disc.stalled_for = 0.0;
            disc.return_attempts = 0;
            disc.displaced_for = (disc.displaced_for - 0.1 * self.seconds).max(0.0);
            return Vector::ZERO;
        }
        if disc.touch.walker {
            disc.displaced_for = 0.0;
        } else {
            disc.displaced_for += self.seconds;
        }
        // A gathering closes up round its middle as it grows. In a horde, to press back would never end.
        let is_gathering = disc.touch.same_destination
            && disc.destination.is_some_and(|end| self.gatherings.contains_key(&end.0))
            || disc.touch.anyone && has_horde;
        if (is_gathering || disc.displaced_for > LONGEST_DISPLACEMENT)
            && disc.may_rest_on(self.map, disc.spot.pos)
        {
            if is_gathering {
                disc.stay();
            } else {
                self.settle();
            }
            return Vector::ZERO;
        }
        disc.stalled_for =
            self.seconds + if disc.touch.walker || disc.touch.returner { 0.0 } else { disc.stalled_for };
        if disc.stalled_for > LEFT_ALONE {
            self.go_home(home);
            return Vector::ZERO;
        }
        let level = disc.spot.level_shared_with(self.map, home.0);
        let way = level.map_or(Vector::ZERO, |level| disc.spot.way_to(&level, home.0, home.1));
        if way.length() > DRAWN_FROM {
            Vector::ZERO
        } else {
            (way * PULL.min(self.seconds.recip())).at_most(disc.max_speed)
        }
    }

    #[cold]
    fn go_home(&mut self, home: (Pos, Vector)) {
        let found = self.search(Avoiding::Settled, |detour, search_budget| {
            let disc = detour.disc;
            let level = disc.spot.level_shared_with(detour.map, home.0)?;
            if disc.return_attempts >= MOST_RETURN_ATTEMPTS || detour.is_taken(home) {
                return None;
            }
            let way = disc.spot.way_to(&level, home.0, home.1);
            let is_in_sight = way.length() < SEARCH_RANGE && disc.spot.sees(detour.rules, way, 0.0, f32::MAX);
            let detour = Detour { avoiding: Avoiding::Immovable, ..*detour };
            if is_in_sight { Some(vec![home.0]) } else { detour.to_tile(home.0, SEARCH_RANGE, search_budget) }
        });
        match found {
            Some(Some(tiles)) => self.walk_home(home, &tiles),
            Some(None) => self.take_new_home(),
            None => {}
        }
    }

    fn walk_home(&mut self, (pos, offset): (Pos, Vector), tiles: &[Pos]) {
        let walls = Spot::new(&self.disc.rules(self.map), pos, offset).walls;
        let mut route = Route::back_to((pos, walls.push_out(offset, self.disc.clearance())));
        route.divert(tiles, 0, true);
        self.disc.begin(route, Activity::Returning);
        self.disc.forget_progress();
        self.disc.return_attempts = self.disc.return_attempts.saturating_add(1);
    }

    /// Gives up its place for the one where it is.
    pub(super) fn settle(&mut self) {
        if self.disc.rest_tile != self.disc.spot.pos && self.disc.approach.is_none() {
            self.report(Event::Settled(self.disc.spot.pos));
        }
        self.disc.stay();
    }

    /// Stays where it is, or else walks off the pass-only tile.
    #[cold]
    fn take_new_home(&mut self) {
        if self.disc.may_rest_on(self.map, self.disc.spot.pos) {
            self.settle();
            self.disc.keep_to_ground(self.map);
        } else if let Some(tiles) = self.way_to_rest() {
            self.walk_home((tiles[tiles.len() - 1], Vector::ZERO), &tiles);
        } else {
            // It looks again once it has waited as long as one that was pushed from its place.
            self.disc.home = Some((self.disc.rest_tile, Vector::ZERO));
            self.disc.stalled_for = 0.0;
        }
    }

    /// The way to the nearest tile on which it may rest, and nobody does. If all are taken, it squeezes onto one.
    fn way_to_rest(&mut self) -> Option<Vec<Pos>> {
        self.search(Avoiding::Immovable, |detour, search_budget| {
            let others = Detour { avoiding: Avoiding::AllWhoRest, ..*detour };
            detour
                .to_nearest(|pos, _| !others.is_taken((pos, Vector::ZERO)), SEARCH_RANGE, search_budget)
                .or_else(|| detour.to_nearest(|_, _| true, SEARCH_RANGE, search_budget))
        })?
    }
}

impl Disc {
    /// Sends it along some tiles, whose end is its destination from now on.
    pub(super) fn redirect(&mut self, map: &Map, tiles: &[Pos]) {
        if let Some(&last) = tiles.last().filter(|_| self.route.is_some()) {
            self.destination = Some((last, Vector::ZERO));
        }
        self.end_with(map, tiles);
    }

    /// Sends it along some tiles to another end than its path's. It still counts among those with its destination.
    pub(super) fn end_with(&mut self, map: &Map, tiles: &[Pos]) {
        if let Some((route, &last)) = self.route.as_mut().map(Arc::make_mut).zip(tiles.last()) {
            route.end = (last, Vector::ZERO);
            route.divert(tiles, 0, true);
            for (next, &from) in route.ahead.iter_mut().skip(1).zip(tiles) {
                next.is_beyond_link = !map.can_walk(&self.mover, from, next.pos);
            }
            self.lookahead.lasts = 0.0;
            self.lookahead.kind = LookaheadKind::OnTheWay;
            // If it strayed onto the old end now, it could not get to the new one.
            if self.latitude.path_end.take_if(|end| *end != last).is_some()
                && self.mover.has(Feature::MoveEndingTiles)
            {
                self.refresh_walls(map);
            }
        }
    }
}
