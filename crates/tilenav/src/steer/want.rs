//! The step of a frame in which a disc reads its route, and finds the velocity that it wants.

use std::sync::Arc;

use super::body::Body;
use super::detour::{Avoiding, Detour};
use super::disc::{Activity, Aim, AimKind, Control, Disc};
use super::neighbours::Neighbours;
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
/// A disc that swerves by more than this share of its pace does not insist on its lane.
const JOSTLED: f32 = 0.1;
/// Seconds that it waits for the far end of a link to clear.
const WAITS_FOR_EXIT: f32 = 1.0;
/// A physics body answers late, so it is asked to take at least this many seconds over what is left.
const BODY_LAG: f32 = 0.1;

/// One disc, and what it needs of the flock.
pub(super) struct Pilot<'a> {
    pub map: &'a Map,
    pub id: DiscId,
    pub disc: &'a mut Disc,
    pub neighbours: &'a Neighbours,
    pub gatherings: &'a FixedMap<Pos, f32>,
    pub events: &'a mut Vec<(DiscId, Event)>,
    /// The work that searches may still do in this frame.
    pub credit: &'a mut i64,
    pub seconds: f32,
}

impl Pilot<'_> {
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
        if self.disc.activity == Activity::Resting {
            return self.mind_home();
        }
        if !matches!(self.disc.activity, Activity::Walking | Activity::Returning) {
            return Vector::ZERO;
        }
        self.disc.aim.lasts -= self.seconds;
        if self.disc.aim.lasts <= 0.0 && !self.read_route() {
            return Vector::ZERO;
        }
        if self.disc.aim.kind == AimKind::Link && self.is_at_link() && !self.take_link() {
            return Vector::ZERO;
        }
        let way = self.disc.aim.point - self.disc.spot.offset;
        let distance = way.length();
        self.note_progress(distance + self.disc.aim.left, way);
        if self.has_arrived(distance) {
            return Vector::ZERO;
        }
        let Disc { build, aim, pace, .. } = &*self.disc;
        let lag = if build.control == Control::Physics && aim.kind == AimKind::End { BODY_LAG } else { 0.0 };
        // A turn begins as the disc enters the tile that it aims at.
        let straight = if aim.kind == AimKind::OnTheWay { (distance - 0.5).max(0.0) } else { distance };
        let speed = pace.min(build.speed_before(straight, aim.speed, self.seconds));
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
        let (disc, rules) = (&*self.disc, self.disc.rules(self.map));
        let (map, neighbours, body) = (self.map, self.neighbours, Body::of(self.id, disc, 0.0));
        (*self.credit > 0)
            .then(|| search(&Detour { map, rules: &rules, neighbours, disc, body, avoiding }, self.credit))
    }

    /// Returns whether it has something to head for.
    pub fn read_route(&mut self) -> bool {
        let is_spent =
            self.disc.route.as_ref().is_some_and(|route| route.is_outdated && !route.is_on_detour());
        let has_aim = !is_spent && (self.take_aim() || self.find_way_back() && self.take_aim());
        if !has_aim && self.disc.activity == Activity::Returning {
            self.disc.rest(None);
        } else if !has_aim {
            self.disc.activity = Activity::Lost;
            self.report(Event::Lost);
        }
        has_aim
    }

    fn take_aim(&mut self) -> bool {
        let is_jostled = self.disc.touch.anyone || self.disc.dodge.length() > JOSTLED * self.disc.pace;
        let (clearance, Disc { route, spot, build, mover, aim, pace, path_end, .. }) =
            (self.disc.clearance(), &mut *self.disc);
        let rules = DiscRules::new(self.map, mover, *path_end);
        let Some((route, level)) =
            route.as_mut().map(Arc::make_mut).zip(rules.layout().level(spot.pos.level))
        else {
            return false;
        };
        route.is_jostled = is_jostled;
        let Some(sees_far) = route.take_aim(&rules, level.shape, spot, clearance) else { return false };
        let way_to = |next: &Waypoint| spot.way_to(level.shape, next.pos, next.offset);
        let (way, left) = (way_to(&route.ahead[route.aim]), route.ahead[route.aim].left);
        let kind = match route.is_aiming_at_end() {
            true if route.errand.is_stop => AimKind::Stop,
            true => AimKind::End,
            false if route.link_after_aim().is_some() => AimKind::Link,
            false => AimKind::OnTheWay,
        };
        let speed = match kind {
            AimKind::Link if build.waits_at_links => 0.0,
            AimKind::End => 0.0,
            AimKind::Stop | AimKind::Link => build.speed_in_turn(0.0),
            AimKind::OnTheWay => {
                let onward = way_to(&route.ahead[(route.aim + 2).min(route.walkable() - 1)]) - way;
                let in_turn = build.speed_in_turn(way.unit().dot(onward.unit()));
                in_turn.min(build.speed_before(0.8 * left, 0.0, 0.0))
            }
        };
        let cost = spot.cell.filter(|_| build.slows_on_dear_tiles).map_or(1.0, |cell| rules.cost(cell));
        *pace = build.speed / cost;
        let lasts = if sees_far || kind != AimKind::OnTheWay { IN_THE_OPEN } else { NEAR_CORNERS };
        let lasts = if kind == AimKind::OnTheWay { lasts.min(0.5 * way.length() / *pace) } else { lasts };
        *aim = Aim { point: spot.offset + way, left, speed, kind, lasts };
        true
    }

    fn find_way_back(&mut self) -> bool {
        let Some(route) = self.disc.route.as_ref().filter(|route| !route.ahead.is_empty()) else {
            return false;
        };
        let (index, here) = (route.aim.min(2).min(route.walkable() - 1), self.disc.spot.pos);
        let next = route.ahead[index].pos;
        let tiles =
            self.search(Avoiding::Immovable, |detour, credit| detour.to_tile(next, BACK_TO_PATH, credit));
        self.disc.route_mut().is_some_and(|route| match tiles.flatten() {
            Some(tiles) => {
                route.divert(&tiles[..tiles.len() - 1], index, false);
                true
            }
            None => route.restart(here),
        })
    }

    #[inline]
    fn note_progress(&mut self, left: f32, way: Vector) {
        let disc = &mut *self.disc;
        let enough = PROGRESS.min(PROGRESS_SECONDS * disc.pace.min(disc.build.acceleration));
        if std::mem::take(&mut disc.is_redirected) {
            disc.least_left = left;
        }
        // What it has lost by being pushed back does not have to be made up first.
        (disc.left, disc.least_left) = (left, disc.least_left.max(left - 2.0));
        if left < disc.least_left - enough {
            (disc.least_left, disc.stall, disc.searches_at) = (left, 0.0, SEARCHES_AFTER);
            if std::mem::take(&mut disc.is_stuck) {
                self.report(Event::Unstuck);
            }
            return;
        }
        let is_turning =
            !disc.touch.anyone && disc.dodge == Vector::ZERO && disc.heading.dot(way) < 0.9 * way.length();
        if is_turning && disc.build.control == Control::Steered {
            return;
        }
        (disc.stall, disc.asks_in) = (disc.stall + self.seconds, disc.asks_in - self.seconds);
        if disc.stall > SEARCHES_AFTER && disc.activity == Activity::Walking {
            self.mind_stall();
        }
    }

    #[cold]
    fn mind_stall(&mut self) {
        if !self.disc.is_stuck && self.disc.stall >= self.disc.build.patience.as_secs_f32() {
            self.disc.is_stuck = true;
            self.report(Event::Stuck);
        }
        let is_barred = self.disc.touch.fixed || self.disc.stall > SEARCHES_EVERY;
        if !is_barred || self.disc.stall < self.disc.searches_at || self.disc.touch.settled {
            return;
        }
        let is_hopeless =
            self.disc.stall > GOES_ROUND_ALL_AFTER && self.disc.touch.count <= 3 && !self.disc.touch.fixed;
        let found =
            self.search(if is_hopeless { Avoiding::All } else { Avoiding::Immovable }, |detour, credit| {
                let (disc, route) = (detour.disc, detour.disc.route.as_ref()?);
                // At first, only those who will not move are worth going round.
                let wide = Body { radius: detour.body.radius + 1.5, ..detour.body };
                detour
                    .neighbours
                    .overlaps(&wide, disc.centre_at(disc.here()), |other| is_hopeless || other.resists(&wide))
                    .then_some(())?;
                let is_free = |&index: &usize| !detour.is_taken((route.ahead[index].pos, Vector::ZERO));
                let index = (0..route.walkable()).rev().find(is_free)?;
                Some((detour.to_tile(route.ahead[index].pos, 1e4, credit)?, index))
            });
        let Some(found) = found else { return };
        self.disc.searches_at = self.disc.stall + SEARCHES_EVERY;
        if let Some(((tiles, index), route)) = found.zip(self.disc.route_mut()) {
            route.divert(&tiles[..tiles.len() - 1], index, false);
            (self.disc.aim.lasts, self.disc.dodge) = (0.0, Vector::ZERO);
        }
    }

    fn is_at_link(&self) -> bool {
        let Disc { spot, aim, build, route, stall, .. } = &*self.disc;
        let is_on_entrance = route.as_ref().is_some_and(|route| route.ahead[route.aim].pos == spot.pos);
        let near = if build.waits_at_links { 0.05 } else { 0.25 };
        is_on_entrance && ((aim.point - spot.offset).length() < near || *stall > 0.2)
    }

    /// Returns whether it has gone through, and has something to head for.
    #[cold]
    fn take_link(&mut self) -> bool {
        let Some(exit) = self.disc.route.as_ref().and_then(|route| route.link_after_aim()) else {
            return false;
        };
        let (from, to) = (self.disc.spot.pos, exit.pos);
        let rules = self.disc.rules(self.map);
        let cells = rules.open_cell(from).zip(rules.open_cell(to));
        if !cells.is_some_and(|(from, to)| rules.way(from, to).is_some() && !rules.forbids(from, to)) {
            self.disc.activity = Activity::Lost;
            self.report(Event::Lost);
            return false;
        }
        if self.disc.build.waits_at_links {
            self.disc.activity = Activity::AtLink;
            self.report(Event::AtLink { from, to });
            return false;
        }
        let landed = Disc {
            spot: Spot::new(&self.disc.rules(self.map), to, Vector::ZERO),
            route: None,
            sidestep: None,
            mover: self.disc.mover.clone(),
            ..*self.disc
        };
        let body = Body::of(self.id, &landed, 0.0);
        if self.disc.stall < WAITS_FOR_EXIT && self.neighbours.overlaps(&body, body.centre, |_| true) {
            self.disc.stall += self.seconds;
            return false;
        }
        (self.disc.spot, self.disc.next) = (landed.spot, landed.spot);
        self.disc.leave_link();
        self.report(Event::Jumped);
        self.report(Event::Entered(to));
        self.read_route()
    }
}

impl Disc {
    /// Strikes the entrance of a link off its route.
    pub(super) fn leave_link(&mut self) {
        if let Some(route) = self.route_mut().filter(|route| route.link_after_aim().is_some()) {
            route.pass(route.aim + 1);
            route.reached = route.ahead[0].cursor;
        }
        (self.aim, self.dodge, self.heading) = Default::default();
        self.forget_progress();
    }
}
