//! The step of a frame in which a disc reads its route, and finds the velocity that it wants.

use std::sync::Arc;

use slab::Slab;

use super::body::Body;
use super::detour::{ANY_LENGTH, Avoiding, Detour};
use super::disc::{Activity, Control, Disc, Guide, Lookahead, LookaheadKind};
use super::neighbours::Neighbours;
use super::quarry::Quarry;
use super::route::Waypoint;
use super::spot::Spot;
use super::{DiscId, DiscRules, Event};
use crate::geometry::Vector;
use crate::store::FixedMap;
use crate::{Map, Pos};

/// Seconds between two readings of the route, while it sees far and while it does not.
const IN_THE_OPEN: f32 = 0.5;
const NEAR_CORNERS: f32 = 0.08;
/// Progress is this many tiles, or what the disc walks in so many seconds if that is less.
const PROGRESS: f32 = 0.25;
const PROGRESS_SECONDS: f32 = 0.1;
/// A disc that has lost sight of its path walks at most this far to get back, and plans again otherwise.
const BACK_TO_PATH: f32 = 8.0;
/// Seconds of being held up before it searches for a way round, and between two searches.
const SEARCHES_AFTER: f32 = 0.4;
const SEARCHES_EVERY: f32 = 1.5;
const GOES_ROUND_ALL_AFTER: f32 = 5.0;
/// The most tiles that it walks to get round others who could move.
const ROUND_ALL: f32 = 64.0;
/// A disc that swerves by more than this share of its pace does not insist on its lane.
const JOSTLED: f32 = 0.1;
/// Seconds that it waits for the far end of a link to clear.
const WAITS_FOR_EXIT: f32 = 1.0;
/// A physics body answers late, so it is asked to take at least this many seconds over what is left.
const BODY_LAG: f32 = 0.1;

/// One disc, and what it needs of the flock.
pub(super) struct Controller<'a> {
    pub map: &'a Map,
    pub id: DiscId,
    pub disc: &'a mut Disc,
    pub neighbours: &'a Neighbours,
    pub gatherings: &'a FixedMap<Pos, f32>,
    pub quarries: &'a Slab<Quarry>,
    pub events: &'a mut Vec<(DiscId, Event)>,
    /// The work that searches may still do in this frame.
    pub search_budget: &'a mut i64,
    /// Only with more than this do those at rest search.
    pub spare_work: i64,
    pub departures: u64,
    pub seconds: f32,
}

/// How often a disc has been set back and has come on again, without getting any nearer than before.
#[derive(Clone, Copy, Debug)]
pub(super) struct Laps {
    count: u8,
    is_set_back: bool,
    least_left: f32,
}

const MOST_LAPS: u8 = 3;

impl Laps {
    pub const NONE: Self = Self { count: 0, is_set_back: false, least_left: f32::MAX };

    #[inline]
    fn note_gain(&mut self, left: f32) {
        self.count += u8::from(std::mem::take(&mut self.is_set_back));
        if left < self.least_left - 1.0 {
            *self = Self { least_left: left, ..Self::NONE };
        }
    }
}

impl Controller<'_> {
    #[inline]
    pub fn want(&mut self) -> Vector {
        if self.disc.is_frozen() {
            return Vector::ZERO;
        }
        if self.disc.sidestep.is_some()
            && let Some(velocity) = self.step_aside()
        {
            return velocity;
        }
        if self.disc.guide != Guide::Path {
            return self.run_with_horde();
        }
        if self.disc.touch.overlap && (self.disc.is_idle() || self.disc.stalled_for > 0.0) {
            self.work_loose();
        } else {
            self.disc.overlapped_for = 0.0;
        }
        if self.disc.activity == Activity::Resting && self.disc.vigil.is_some() {
            self.look_for_room();
        }
        if self.disc.activity == Activity::Resting {
            return if self.disc.approach.is_some() { self.keep_in_range() } else { self.hold_position() };
        }
        if !matches!(self.disc.activity, Activity::Walking | Activity::Returning) {
            return Vector::ZERO;
        }
        self.disc.lookahead.lasts -= self.seconds;
        if self.disc.lookahead.lasts <= 0.0 && !self.read_route() {
            return Vector::ZERO;
        }
        if self.disc.lookahead.kind == LookaheadKind::Link && self.is_at_link() && !self.take_link() {
            return Vector::ZERO;
        }
        if self.disc.guide != Guide::Path {
            return self.run_with_horde();
        }
        if self.disc.approach.is_some()
            && self.disc.activity == Activity::Walking
            && let Some(velocity) = self.approach()
        {
            return velocity;
        }
        let way = self.disc.lookahead.point - self.disc.spot.offset;
        let distance = way.length();
        self.note_progress(distance + self.disc.lookahead.left, way);
        // One that is shut in a wall by another waits for that one to leave.
        let is_shut_in = self.disc.is_stuck && self.disc.spot.cell.is_none() && self.disc.touch.anyone;
        if self.has_arrived(distance) || is_shut_in {
            return Vector::ZERO;
        }
        let Disc { settings, lookahead, max_speed, .. } = &*self.disc;
        let lag = if settings.control == Control::Physics && lookahead.kind == LookaheadKind::End {
            BODY_LAG
        } else {
            0.0
        };
        // A turn begins as the disc enters the tile that it heads for.
        let straight =
            if lookahead.kind == LookaheadKind::OnTheWay { (distance - 0.5).max(0.0) } else { distance };
        let speed = max_speed.min(settings.speed_before(straight, lookahead.speed, self.seconds));
        way * (speed / distance.max(1e-9)).min(self.seconds.max(lag).max(1e-6).recip())
    }

    pub fn report(&mut self, event: Event) {
        self.events.push((self.id, event));
    }

    /// Runs a search, unless this frame has no work left for one.
    pub fn search<T>(
        &mut self,
        avoiding: Avoiding,
        search: impl FnOnce(&Detour, &mut i64) -> T,
    ) -> Option<T> {
        let (disc, rules) = (&*self.disc, self.disc.rules(self.map).for_search(true));
        let (map, neighbours, body) = (self.map, self.neighbours, Body::of(self.id, disc));
        (*self.search_budget > 0).then(|| {
            search(
                &Detour { map, rules: &rules, neighbours, disc, body, avoiding, is_for_goal: false },
                self.search_budget,
            )
        })
    }

    /// Returns whether it has something to head for.
    pub fn read_route(&mut self) -> bool {
        self.disc.has_passed = true;
        if self.join_horde() || self.disc.activity == Activity::Walking && self.look_at_range() {
            return true;
        }
        let is_spent =
            self.disc.route.as_ref().is_some_and(|route| route.is_outdated && !route.is_on_detour());
        let has_lookahead = !is_spent && (self.look_ahead() || self.find_way_back() && self.look_ahead());
        if !has_lookahead && self.disc.activity == Activity::Returning {
            self.disc.rest(None);
        } else if !has_lookahead {
            self.disc.activity = Activity::Lost;
            self.report(Event::Lost);
        }
        has_lookahead
    }

    fn look_ahead(&mut self) -> bool {
        self.disc.keep_to_ground(self.map);
        let mut is_jostled =
            self.disc.touch.anyone || self.disc.dodge.length() > JOSTLED * self.disc.max_speed;
        if is_jostled && self.disc.route.as_ref().is_some_and(|route| route.order.offsets.is_some()) {
            // Its lane may lead round those who will not make room.
            let body = Body::of(self.id, self.disc);
            let wide = Body { radius: body.radius + 1.5, ..body };
            is_jostled = !self.neighbours.overlaps(&wide, body.centre, |other| other.resists(&body));
        }
        let (clearance, Disc { route, spot, settings, mover, lookahead, max_speed, latitude, approach, .. }) =
            (self.disc.clearance(), &mut *self.disc);
        let rules = DiscRules::new(self.map, mover, *latitude);
        let Some((route, level)) =
            route.as_mut().map(Arc::make_mut).zip(rules.layout().level(spot.pos.level))
        else {
            return false;
        };
        route.is_jostled = is_jostled;
        let Some(sees_far) = route.look_ahead(&rules, level.shape, spot, clearance) else { return false };
        let way_to = |next: &Waypoint| spot.way_to(level.shape, next.pos, next.offset);
        let (way, left) = (way_to(&route.ahead[route.lookahead]), route.ahead[route.lookahead].left);
        let kind = match route.is_heading_for_end() {
            true if route.order.is_stop => LookaheadKind::Stop,
            true => LookaheadKind::End,
            false if route.link_after_lookahead().is_some() => LookaheadKind::Link,
            false => LookaheadKind::OnTheWay,
        };
        let speed = match kind {
            LookaheadKind::Link if settings.waits_at_links || rules.mover.has_gates() => 0.0,
            LookaheadKind::End | LookaheadKind::Range => 0.0,
            LookaheadKind::Stop | LookaheadKind::Link => settings.speed_in_turn(0.0),
            LookaheadKind::OnTheWay => {
                let onward = way_to(&route.ahead[(route.lookahead + 2).min(route.walkable() - 1)]) - way;
                let in_turn = settings.speed_in_turn(way.unit().dot(onward.unit()));
                in_turn.min(settings.speed_before(0.8 * left, 0.0, 0.0))
            }
        };
        let lasts = if sees_far || kind != LookaheadKind::OnTheWay { IN_THE_OPEN } else { NEAR_CORNERS };
        let lasts =
            if kind == LookaheadKind::OnTheWay { lasts.min(0.5 * way.length() / *max_speed) } else { lasts };
        // It has to notice in time that it can walk straight into its range.
        let lasts = if approach.is_some() && left < 2.0 { lasts.min(2.0 * NEAR_CORNERS) } else { lasts };
        *lookahead = Lookahead { point: spot.offset + way, left, speed, kind, lasts };
        true
    }

    fn find_way_back(&mut self) -> bool {
        let Some(route) = self.disc.route.as_ref().filter(|route| !route.ahead.is_empty()) else {
            return false;
        };
        let (index, here) = (route.lookahead.min(2).min(route.walkable() - 1), self.disc.spot.pos);
        let next = route.ahead[index].pos;
        let tiles = self.search(Avoiding::Immovable, |detour, search_budget| {
            detour.to_tile(next, BACK_TO_PATH, search_budget)
        });
        self.disc.route_mut().is_some_and(|route| match tiles.flatten() {
            Some(tiles) => {
                route.divert(&tiles[..tiles.len() - 1], index, false);
                true
            }
            None => route.restart(here),
        })
    }

    #[inline]
    pub fn note_progress(&mut self, left: f32, way: Vector) {
        let disc = &mut *self.disc;
        let enough = PROGRESS.min(PROGRESS_SECONDS * disc.max_speed.min(disc.settings.acceleration));
        if std::mem::take(&mut disc.is_redirected) {
            (disc.least_left, disc.laps) = (left, Laps::NONE);
        }
        disc.left = left;
        // What it has lost by being pushed back does not have to be made up first, unless it goes in circles.
        if left - 2.0 > disc.least_left && disc.laps.count < MOST_LAPS {
            (disc.least_left, disc.laps.is_set_back) = (left - 2.0, true);
        }
        if left < disc.least_left - enough {
            disc.laps.note_gain(left);
            disc.least_left = left;
            disc.stalled_for = 0.0;
            disc.turned_for = 0.0;
            disc.searches_at = SEARCHES_AFTER;
            if disc.laps.count < MOST_LAPS && std::mem::take(&mut disc.is_stuck) {
                self.report(Event::Unstuck);
            }
            return;
        }
        let is_turning =
            !disc.touch.anyone && disc.dodge == Vector::ZERO && disc.heading.dot(way) < 0.9 * way.length();
        // A wall may keep it from ever facing its way.
        let longest_turn = std::f32::consts::TAU / disc.settings.turn_rate
            + 2.0 * disc.max_speed / disc.settings.acceleration;
        if is_turning && disc.settings.control == Control::Steered && disc.turned_for < longest_turn {
            disc.turned_for += self.seconds;
            return;
        }
        disc.stalled_for += self.seconds;
        disc.asks_in -= self.seconds;
        if disc.stalled_for > SEARCHES_AFTER && disc.activity == Activity::Walking {
            self.handle_stall();
        }
    }

    #[cold]
    fn handle_stall(&mut self) {
        if !self.disc.is_stuck && self.disc.stalled_for >= self.disc.settings.patience.as_secs_f32() {
            self.disc.is_stuck = true;
            self.report(Event::Stuck);
        }
        if self.disc.guide != Guide::Path {
            // The field knows nothing of those who will not move.
            if self.disc.touch.fixed && self.disc.stalled_for > SEARCHES_EVERY {
                self.leave_horde();
            }
            return;
        }
        let is_barred = self.disc.touch.fixed || self.disc.stalled_for > SEARCHES_EVERY;
        if !is_barred || self.disc.stalled_for < self.disc.searches_at || self.disc.touch.settled {
            return;
        }
        let avoids_all = self.disc.stalled_for > GOES_ROUND_ALL_AFTER
            && self.disc.touch.count <= 3
            && !self.disc.touch.fixed;
        let longest = if avoids_all { ROUND_ALL } else { ANY_LENGTH };
        let found = self.search(
            if avoids_all { Avoiding::All } else { Avoiding::Immovable },
            |detour, search_budget| {
                let (disc, route) = (detour.disc, detour.disc.route.as_ref()?);
                // At first, only those who will not move are worth going round.
                let wide = Body { radius: detour.body.radius + 1.5, ..detour.body };
                let is_obstacle = |other: &Body| avoids_all || other.resists(&wide);
                if !detour.neighbours.overlaps(&wide, disc.centre_at(disc.here()), is_obstacle) {
                    return None;
                }
                let is_free = |&index: &usize| !detour.is_taken((route.ahead[index].pos, Vector::ZERO));
                let index = (0..route.walkable()).rev().find(is_free)?;
                Some((detour.to_tile(route.ahead[index].pos, longest, search_budget)?, index))
            },
        );
        let Some(found) = found else { return };
        self.disc.searches_at = self.disc.stalled_for + SEARCHES_EVERY;
        if let Some(((tiles, index), route)) = found.zip(self.disc.route_mut()) {
            route.divert(&tiles[..tiles.len() - 1], index, false);
            self.disc.lookahead.lasts = 0.0;
            self.disc.dodge = Vector::ZERO;
        }
    }

    fn is_at_link(&self) -> bool {
        let Disc { spot, lookahead, settings, route, stalled_for, .. } = &*self.disc;
        let is_on_entrance = route.as_ref().is_some_and(|route| route.ahead[route.lookahead].pos == spot.pos);
        let near = if settings.waits_at_links { 0.05 } else { 0.25 };
        is_on_entrance && ((lookahead.point - spot.offset).length() < near || *stalled_for > 0.2)
    }

    /// Returns whether it has gone through, and has something to head for.
    #[cold]
    fn take_link(&mut self) -> bool {
        let Some(exit) = self.disc.route.as_ref().and_then(|route| route.link_after_lookahead()) else {
            return false;
        };
        let (from, to) = (self.disc.spot.pos, exit.pos);
        let rules = self.disc.rules(self.map).for_search(true);
        let cells = rules.open_cell(from).zip(rules.open_cell(to));
        if cells.is_some_and(|(from, to)| rules.way(from, to).is_some() && rules.gate(from, to).is_some()) {
            self.disc.activity = Activity::AtLink;
            self.report(Event::AtGate { from, to });
            return false;
        }
        // A gate may have opened before the disc has come to it.
        let is_link = |(from, to)| rules.link_between(from, to).is_some() && !rules.forbids(from, to);
        if !cells.is_some_and(is_link) {
            self.disc.activity = Activity::Lost;
            self.report(Event::Lost);
            return false;
        }
        if self.disc.settings.waits_at_links
            || cells.is_some_and(|(from, to)| rules.level_step_between(from, to).is_some())
        {
            self.disc.activity = Activity::AtLink;
            self.report(Event::AtLink { from, to });
            return false;
        }
        let landed = Disc {
            spot: Spot::new(&self.disc.rules(self.map), to, Vector::ZERO),
            route: None,
            sidestep: None,
            vigil: None,
            approach: None,
            mover: self.disc.mover.clone(),
            ..*self.disc
        };
        let body = Body::of(self.id, &landed);
        if self.disc.stalled_for < WAITS_FOR_EXIT && self.neighbours.overlaps(&body, body.centre, |_| true) {
            self.disc.stalled_for += self.seconds;
            return false;
        }
        self.disc.spot = landed.spot;
        self.disc.next = landed.spot;
        self.disc.leave_link();
        self.report(Event::Jumped);
        self.report(Event::Entered(to));
        self.read_route()
    }
}

impl Disc {
    /// Strikes the entrance of a link off its route.
    pub(super) fn leave_link(&mut self) {
        if let Some(route) = self.route_mut().filter(|route| route.link_after_lookahead().is_some()) {
            route.pass(route.lookahead + 1);
            route.reached = route.ahead[0].cursor;
        }
        self.lookahead = Lookahead::default();
        self.dodge = Vector::ZERO;
        self.heading = Vector::ZERO;
        // A link may be part of a circle that it goes in.
        if self.laps.count < MOST_LAPS {
            (self.stalled_for, self.turned_for) = (0.0, 0.0);
        }
    }
}
