//! What a game tells the flock: who is in it, where they are, and where they are to go.

use std::sync::Arc;

use super::approach::Approach;
use super::batch::{BATCH, Batch};
use super::body::Body;
use super::disc::{Activity, Control, Disc, Guide, Lookahead, Settings};
use super::dodge::LOOKS_EVERY;
use super::neighbours::Neighbours;
use super::route::{Order, Route};
use super::rules::Latitude;
use super::spot::Spot;
use super::{DiscId, DiscRules, Event, Flock, Range};
use crate::crowd::Place;
use crate::geometry::Vector;
use crate::limits::{MAX_DISC_STEP, MAX_UNIT_SIZE};
use crate::rules::tolerable_cost;
use crate::{Feature, Leg, Map, Mover, Path, Pos, Revision};

/// A disc that the game moves further than this many tiles, beyond what it walks in two frames, was teleported.
const TELEPORT_DISTANCE: f32 = 1.5;

/// So many tiles of its way decide what ground it may enter.
const NEXT_STEPS: usize = 4;

impl Disc {
    pub(super) fn refresh_walls(&mut self, map: &Map) {
        let mut spot = Spot::new(&self.rules(map), self.spot.pos, self.spot.offset);
        // It counted as beside a wall that its centre was in, and that may have gone.
        if !spot.stays_on_tile(spot.offset) {
            spot = spot.under_centre(&self.rules(map)).filter(|under| under.cell.is_some()).unwrap_or(spot);
        }
        if (spot.walls, spot.cell.is_some()) != (self.spot.walls, self.spot.cell.is_some()) {
            self.lookahead.lasts = 0.0;
        }
        self.spot = spot;
        self.next = spot;
    }

    /// Takes on the speed that its ground allows, and as much latitude as its next steps need.
    pub(super) fn keep_to_ground(&mut self, map: &Map) {
        if self.guide != Guide::Path && self.sidestep.is_none() {
            self.lookahead.lasts = 0.0;
            return;
        }
        let (route, sidestep) =
            (self.route.as_ref().filter(|_| self.sidestep.is_none()), self.sidestep.as_ref());
        let on_route = route.into_iter().flat_map(|route| route.next_tiles());
        let ground = self.ground(map, on_route.chain(sidestep.into_iter().flat_map(|walk| walk.tiles())));
        self.take_ground(map, ground);
    }

    /// The same for other tiles than those of its route.
    pub(super) fn keep_to(&mut self, map: &Map, ahead: impl Iterator<Item = Pos> + Clone) {
        self.take_ground(map, self.ground(map, ahead));
    }

    fn take_ground(&mut self, map: &Map, (speed, latitude): (f32, Latitude)) {
        self.max_speed = speed;
        if std::mem::replace(&mut self.latitude, latitude) != latitude {
            self.refresh_walls(map);
        }
    }

    fn ground(&self, map: &Map, ahead: impl Iterator<Item = Pos> + Clone) -> (f32, Latitude) {
        let rules = self.rules(map);
        let slowdown =
            self.spot.cell.filter(|_| self.settings.slowed_by_cost).map_or(1.0, |cell| rules.slowdown(cell));
        let mut latitude = Latitude { path_end: self.latitude.path_end, ..Latitude::FULL };
        if rules.uniform_cost().is_none() || !rules.is_two_way() {
            let cells = ahead.take(NEXT_STEPS).filter_map(|tile| rules.open_cell(tile));
            let own = cells.clone().chain(self.spot.cell).map(|cell| rules.cost(cell)).fold(0.0, f32::max);
            let stall = if self.is_idle() { 0.0 } else { (self.stalled_for * self.max_speed).floor() };
            latitude.costliest = tolerable_cost(own, stall);
            latitude.may_drop = cells.clone().zip(cells.skip(1)).any(|(from, to)| rules.is_drop(from, to));
        }
        (self.settings.speed / slowdown, latitude)
    }

    fn is_in(&self, map: &Map, range: &Range) -> bool {
        range.bearing(map, self, self.here()).is_some_and(|bearing| range.depth(bearing.distance) >= 0.0)
            && self.spot.cell.is_some()
            && range.allows(map, self, self.spot.pos)
            && (self.approach.as_ref().is_none_or(|it| it.is_met) || !range.is_on_brink(map, self))
    }

    /// Whether it rests as near to the end of a route as it would get by taking it.
    fn has_arrived_for(&self, map: &Map, route: &Route, id: DiscId, neighbours: &Neighbours) -> bool {
        if self.guide == Guide::Field {
            return self.is_idle();
        }
        let (is_on_end, mut body) = (self.spot.pos == route.end.0, Body::of(id, self));
        // It stops at the one whom it is after, also if it would pass through.
        if route.order.is_pursuit && route.order.range.is_none() {
            body.layers.avoids = u32::MAX;
        }
        let is_hemmed_in =
            || neighbours.overlaps(&Body { radius: body.radius + 0.3, ..body }, body.centre, |_| true);
        if let Some(range) = route.order.range {
            let is_crowded_out =
                |old: &Approach| !old.is_met && old.range == range && (is_on_end || is_hemmed_in());
            return self.is_idle()
                && (self.destination.is_some() || self.velocity == Vector::ZERO && !self.is_frozen())
                && (self.is_in(map, &range) || self.approach.as_deref().is_some_and(is_crowded_out));
        }
        let is_taken = || neighbours.overlaps(&body, self.centre_at(route.end), |_| true);
        let is_wide = route.order.has_wide_goal();
        self.is_idle()
            && self.destination.is_some()
            && if self.home == Some(route.end) || is_wide && is_on_end {
                is_on_end
            } else {
                // One that has been pushed out of its goal has yet to look for room there.
                let was_in_goal = || {
                    self.home.zip(route.order.goal.as_ref()).is_some_and(|(home, goal)| {
                        home.0 != self.spot.pos && map.satisfies(&self.mover, goal, home.0)
                    })
                };
                let has_looked =
                    self.vigil.is_some() || !is_wide || !route.order.waits_for_room && !was_in_goal();
                // Where it may not rest, it has had to step back from the others.
                let is_near = || is_hemmed_in() || self.mover.has(Feature::PassOnlyTiles);
                self.destination == Some(route.end) && has_looked && is_taken() && is_near()
            }
    }

    #[inline]
    pub(super) fn move_to(&mut self, map: &Map, spot: Spot) {
        let is_on_new_tile = spot.pos != self.spot.pos;
        if is_on_new_tile {
            if let Some(level) = map.level(spot.pos.level) {
                self.lookahead.point -=
                    Vector::from_point(spot.lattice, level.delta(self.spot.pos, spot.pos));
            }
            // With its look-ahead point far off on even ground, a new tile changes nothing.
            if self.lookahead.point.length() < 4.0 || !spot.walls.is_empty() || self.settings.slowed_by_cost {
                self.lookahead.lasts = 0.0;
            }
        }
        self.spot = spot;
        self.next = spot;
        if is_on_new_tile && (self.settings.slowed_by_cost || self.route.is_none()) {
            self.keep_to_ground(map);
        }
    }
}

fn sized(mut mover: Mover) -> Mover {
    mover.size = mover.size.clamp(1, MAX_UNIT_SIZE);
    mover
}

impl Flock {
    /// Adds a disc. If it overlaps others or a wall, they part.
    pub fn add(&mut self, map: &Map, mover: Mover, place: Place, settings: Settings) -> DiscId {
        let mover = sized(mover);
        let mut disc = Disc::new(
            Spot::at(&DiscRules::new(map, &mover, Latitude::FULL), place),
            mover,
            settings.in_range(),
        );
        disc.keep_to_ground(map);
        // Discs look round in turns, so that each frame has the same work.
        let id =
            self.discs.insert(|id| Disc { dodge_lasts: LOOKS_EVERY * (id.0 % 12) as f32 / 12.0, ..disc });
        self.batches.resize_with(self.batches.len().max(id.index() / BATCH + 1), Batch::default);
        self.newcomers.push(id);
        id
    }

    /// Removes a disc.
    pub fn remove(&mut self, id: DiscId) {
        self.untouch(id);
        if let Some(mut disc) = self.discs.remove(id) {
            disc.set_chase(&mut self.quarries, None, None);
            self.bodies.get_mut(id.index()).into_iter().for_each(|body| body.reach = 0.0);
            self.batches[id.index() / BATCH].events.retain(|event| event.0 != id);
            self.departures += 1;
            self.neighbours.remove(id.index());
            self.events.retain(|event| event.0 != id);
        }
    }

    /// Changes what a disc is like.
    pub fn set_settings(&mut self, map: &Map, id: DiscId, settings: Settings) {
        self.follow_map(map);
        if let Some(disc) = self.disc_mut(id).filter(|disc| disc.settings != settings.in_range()) {
            disc.settings = settings.in_range();
            disc.keep_to_ground(map);
            disc.lookahead.lasts = 0.0;
        }
    }

    /// Changes what counts as a wall for a disc.
    pub fn set_mover(&mut self, map: &Map, id: DiscId, mover: &Mover) {
        if let Some(disc) = self.disc_mut(id).filter(|disc| disc.mover != *mover) {
            disc.mover = sized(mover.clone());
            disc.refresh_walls(map);
            disc.keep_to_ground(map);
        }
    }

    /// Turns a disc at once.
    pub fn set_heading(&mut self, id: DiscId, direction: [f32; 2]) {
        if let Some(disc) = self.disc_mut(id) {
            disc.heading = Vector::from_lattice(disc.spot.lattice, direction).or_zero().unit();
            disc.facing = None;
        }
    }

    /// Has a disc turn on the spot at its turn rate, as soon as it rests.
    pub fn face(&mut self, id: DiscId, direction: [f32; 2]) {
        if let Some(disc) = self.disc_mut(id) {
            let facing = Vector::from_lattice(disc.spot.lattice, direction).or_zero().unit();
            disc.facing = (facing != Vector::ZERO).then_some(facing);
        }
    }

    /// Has a disc that rests forget its place, as when it is being knocked back.
    pub fn unsettle(&mut self, id: DiscId) {
        if let Some(disc) = self.disc_mut(id).filter(|disc| disc.is_idle()) {
            disc.rest(None);
            disc.sidestep = None;
        }
    }

    /// Tells where the game has moved a disc in the last so many seconds. Call it every frame for one that the flock
    /// does not move. It also ends the wait at a link, at whichever end.
    pub fn put(&mut self, map: &Map, id: DiscId, place: Place, seconds: f32) {
        self.follow_map(map);
        let Self { discs, events, newcomers, departures, .. } = self;
        let Some(disc) = discs.get_mut(id.index()) else { return };
        let spot = Spot::at(&disc.rules(map), place);
        let level = disc.spot.level_shared_with(map, spot.pos);
        let way = level.map(|level| disc.spot.way_to(&level, spot.pos, spot.offset));
        let walk = if disc.settings.control == Control::Free {
            MAX_DISC_STEP
        } else {
            2.0 * disc.max_speed * seconds
        };
        let way = way.filter(|way| way.length() <= TELEPORT_DISTANCE + walk);
        let exit = disc.route.as_ref().and_then(|route| route.link_after_lookahead()).map(|exit| exit.pos);
        let has_crossed = disc.activity == Activity::AtLink && exit == Some(spot.pos);
        if spot.pos != disc.spot.pos
            && (disc.activity == Activity::AtLink || way.is_some() && disc.settings.control != Control::Free)
        {
            events.push((id, Event::Entered(spot.pos)));
        }
        disc.has_passed |= spot.pos != disc.spot.pos;
        disc.move_to(map, spot);
        if disc.activity == Activity::AtLink {
            disc.activity = Activity::Walking;
        }
        if way.is_none() && !has_crossed {
            newcomers.push(id);
            *departures += 1;
            disc.sidestep = None;
        }
        let is_gone = way.is_none_or(|way| way.length() > TELEPORT_DISTANCE);
        match way {
            _ if has_crossed => disc.leave_link(),
            Some(way) if disc.settings.control == Control::Free => {
                disc.velocity = (way * seconds.recip()).or_zero();
            }
            Some(_) if disc.settings.control == Control::Physics => {}
            // The game has meant it to be there.
            Some(_) if disc.activity == Activity::Resting => disc.stay(),
            Some(_) => {}
            None if disc.guide != Guide::Path => {
                disc.velocity = Vector::ZERO;
                disc.lookahead = Lookahead::default();
                disc.vigil = None;
                disc.forget_progress();
            }
            None if disc.is_idle() => {
                disc.rest(None);
                disc.rest_tile = spot.pos;
                disc.velocity = Vector::ZERO;
                disc.destination = None;
                // An arrival that nobody has heard of yet is no longer true.
                if let Some(news) =
                    events.iter_mut().find(|news| matches!(news, (own, Event::Arrived(_)) if *own == id))
                {
                    (news.1, disc.activity) = (Event::Lost, Activity::Lost);
                }
            }
            None => {
                disc.velocity = Vector::ZERO;
                disc.lookahead = Lookahead::default();
                disc.forget_progress();
                let is_on_path = disc.route_mut().is_some_and(|route| route.restart(spot.pos));
                disc.activity = if is_on_path { Activity::Walking } else { Activity::Lost };
                if !is_on_path {
                    events.push((id, Event::Lost));
                }
            }
        }
        if is_gone {
            self.untouch(id);
        }
    }

    /// Sends a disc along a path, which it takes up where it is. It keeps its velocity. The same order may be given
    /// in every frame: that neither ends a detour nor disturbs a disc that has arrived.
    pub fn send(&mut self, map: &Map, id: DiscId, path: &Path, mut order: Order) {
        self.follow_map(map);
        order.facing.inspect(|&facing| self.face(id, facing));
        let Self { discs, neighbours, events, departures, quarries, .. } = self;
        let Some(disc) = discs.get_mut(id.index()) else { return };
        if let Some(range) = &mut order.range {
            range.target =
                order.quarry.and_then(|id| quarries.get(id.index())?.target).unwrap_or(range.target);
        }
        let is_walked =
            path.corners().iter().all(|corner| matches!(corner.leg, Leg::Start | Leg::Walk(_) | Leg::Line));
        let may_join = is_walked && !order.keeps_to_path && !order.is_stop && !disc.mover.has_gates();
        disc.set_chase(quarries, order.quarry, order.goal.as_ref().filter(|_| may_join));
        match disc.guide {
            Guide::Field => events.push((id, Event::JoinedHorde)),
            Guide::FieldForNow | Guide::Path => disc.guide = Guide::Path,
        }
        // An arrival that nobody has heard of yet was for the old path.
        events.retain(|event| !matches!(*event, (other, Event::Arrived(_)) if other == id));
        let route = Route::new(
            &DiscRules::new(map, &disc.mover, Latitude { path_end: Some(path.end()), ..Latitude::FULL }),
            path.clone(),
            order,
            disc.spot.pos,
            disc.clearance(),
        );
        let mut approach =
            route.order.range.map(|range| Box::new(Approach::new(range, route.order.waits_for_room)));
        let destination =
            route.order.range.map_or(route.end, |range| (range.target.area.anchor(), Vector::ZERO));
        if disc.has_arrived_for(map, &route, id, neighbours) && disc.may_rest_on(map, disc.spot.pos) {
            if let Some(approach) = &mut approach {
                approach.is_met = disc.is_in(map, &approach.range);
                disc.vigil.take_if(|_| approach.is_met);
                disc.destination = Some(destination);
            }
            // It may have left the place that it had for another goal.
            if approach.is_none()
                && disc.spot.pos == route.end.0
                && disc.home.is_some_and(|home| home.0 != route.end.0)
            {
                disc.destination = Some(destination);
                disc.rest(Some(disc.here()));
            }
            disc.approach = approach;
            return events.push((id, Event::Arrived(disc.spot.pos)));
        }
        if let Some(old) = disc.route.as_mut().filter(|old| old.is_on_detour() && old.has_same_end_as(&route))
            && matches!(disc.activity, Activity::Walking | Activity::AtLink)
        {
            Arc::make_mut(old).is_outdated = true;
            return;
        }
        // An order that is given again and again must not hide that the disc gets nowhere.
        let is_elsewhere = disc.destination.is_none_or(|old| old.0 != destination.0);
        disc.approach = approach;
        if is_elsewhere {
            disc.moves_up = None;
        }
        if route.order.facing.is_none() {
            disc.facing = None;
        }
        // Nor must a target that moves, and a body that is held is held wherever it is sent.
        if !disc.is_idle() && (route.order.is_pursuit || disc.settings.control == Control::Physics) {
            disc.is_redirected |= is_elsewhere;
        } else if disc.is_idle() || is_elsewhere {
            disc.forget_progress();
            disc.times_asked = 0;
        }
        *departures += u64::from(disc.vigil.take().is_none() && disc.is_idle() && is_elsewhere);
        disc.latitude.path_end = Some(path.end());
        if disc.mover.has(Feature::MoveEndingTiles) {
            disc.refresh_walls(map);
        }
        disc.left = route.reached.map_or(0.0, |reached| path.length_after(reached) as f32);
        disc.destination = Some(destination);
        disc.return_attempts = 0;
        disc.displaced_for = 0.0;
        disc.begin(
            route,
            if disc.activity == Activity::AtLink { Activity::AtLink } else { Activity::Walking },
        );
    }

    /// Ends a disc's order. It brakes, and rests where it comes to a stop, or on the nearest tile that is not pass-only.
    pub fn halt(&mut self, id: DiscId) {
        if let Some(disc) = self.discs.get_mut(id.index()) {
            if !disc.is_idle() {
                disc.facing = None;
                disc.rest(None);
            }
            let here = disc.spot.pos;
            if disc.latitude.path_end.take_if(|end| *end != here).is_some()
                && disc.mover.has(Feature::MoveEndingTiles)
            {
                // It has one more wall, which takes the map to find.
                self.seen = Revision::default();
            }
            disc.set_chase(&mut self.quarries, None, None);
            disc.approach = None;
            disc.destination = None;
            disc.vigil = None;
            disc.is_stuck = false;
        }
    }
}
