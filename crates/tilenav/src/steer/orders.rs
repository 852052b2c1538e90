//! What a game tells the flock: who is in it, where they are, and where they are to go.

use std::sync::Arc;

use super::body::Body;
use super::disc::{Activity, Control, Disc, Lookahead, Settings};
use super::dodge::LOOKS_EVERY;
use super::neighbours::Neighbours;
use super::route::{Order, Route};
use super::spot::Spot;
use super::{DiscId, DiscRules, Event, Flock};
use crate::crowd::Place;
use crate::geometry::Vector;
use crate::limits::{MAX_DISC_STEP, MAX_UNIT_SIZE};
use crate::{Feature, Map, Mover, Path, Revision};

/// A disc that the game moves further than this many tiles, beyond what it walks in two frames, was teleported.
const TELEPORT_DISTANCE: f32 = 1.5;

impl Disc {
    pub(super) fn refresh_walls(&mut self, map: &Map) {
        let spot = Spot::new(&self.rules(map), self.spot.pos, self.spot.offset);
        if (spot.walls, spot.cell.is_some()) != (self.spot.walls, self.spot.cell.is_some()) {
            self.lookahead.lasts = 0.0;
        }
        self.spot = spot;
        self.next = spot;
    }

    /// Whether it rests as near to the end of a route as it would get by taking it.
    fn has_arrived_for(&self, route: &Route, id: DiscId, neighbours: &Neighbours) -> bool {
        let (is_on_end, body) = (self.spot.pos == route.end.0, Body::of(id, self, 0.0));
        let is_taken = || neighbours.overlaps(&body, self.centre_at(route.end), |_| true);
        let is_wide = route.order.has_wide_goal();
        self.is_idle()
            && self.destination.is_some()
            && if self.home == Some(route.end) || is_wide && is_on_end {
                is_on_end
            } else {
                let wide = Body { radius: body.radius + 0.3, ..body };
                self.destination == Some(route.end)
                    && is_taken()
                    && neighbours.overlaps(&wide, body.centre, |_| true)
            }
    }

    #[inline]
    pub(super) fn move_to(&mut self, map: &Map, spot: Spot) {
        if spot.pos != self.spot.pos {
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
    }
}

fn sized(mut mover: Mover) -> Mover {
    mover.size = mover.size.clamp(1, MAX_UNIT_SIZE);
    mover
}

impl Flock {
    /// Adds a disc. If it overlaps others or a wall, they part.
    pub fn add(&mut self, map: &Map, mover: Mover, place: Place, settings: Settings) -> DiscId {
        let id = DiscId(self.discs.vacant_key() as u32);
        let mover = sized(mover);
        let mut disc =
            Disc::new(Spot::at(&DiscRules::new(map, &mover, None), place), mover, settings.in_range());
        // Discs look round in turns, so that each frame has the same work.
        disc.dodge_lasts = LOOKS_EVERY * (id.0 % 12) as f32 / 12.0;
        self.discs.insert(disc);
        self.neighbours.forget();
        id
    }

    /// Removes a disc.
    pub fn remove(&mut self, id: DiscId) {
        if self.discs.try_remove(id.index()).is_some() {
            self.neighbours.remove(id.index());
            self.events.retain(|event| event.0 != id);
        }
    }

    /// Changes what a disc is like.
    pub fn set_settings(&mut self, id: DiscId, settings: Settings) {
        if let Some(disc) = self.disc_mut(id).filter(|disc| disc.settings != settings.in_range()) {
            disc.settings = settings.in_range();
            disc.max_speed = disc.settings.speed;
            disc.lookahead.lasts = 0.0;
        }
    }

    /// Changes what counts as a wall for a disc.
    pub fn set_mover(&mut self, map: &Map, id: DiscId, mover: &Mover) {
        if let Some(disc) = self.disc_mut(id).filter(|disc| disc.mover != *mover) {
            disc.mover = sized(mover.clone());
            disc.refresh_walls(map);
        }
    }

    /// Turns a disc at once.
    pub fn set_heading(&mut self, id: DiscId, direction: [f32; 2]) {
        if let Some(disc) = self.disc_mut(id) {
            disc.heading = Vector::from_lattice(disc.spot.lattice, direction).or_zero().unit();
        }
    }

    /// Tells where the game has moved a disc in the last so many seconds. Call it every frame for one that the flock
    /// does not move. It also ends the wait at a link, at whichever end.
    pub fn put(&mut self, map: &Map, id: DiscId, place: Place, seconds: f32) {
        self.follow_map(map);
        let Self { discs, events, .. } = self;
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
        disc.move_to(map, spot);
        if disc.activity == Activity::AtLink {
            disc.activity = Activity::Walking;
        }
        match way {
            _ if has_crossed => disc.leave_link(),
            Some(way) if disc.settings.control == Control::Free => {
                disc.velocity = (way * seconds.recip()).or_zero();
            }
            Some(_) if disc.settings.control == Control::Physics => {}
            // The game has meant it to be there.
            Some(_) if disc.activity == Activity::Resting => disc.stay(),
            Some(_) => {}
            None if disc.is_idle() => {
                disc.rest(None);
                disc.rest_tile = spot.pos;
                disc.velocity = Vector::ZERO;
                disc.destination = None;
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
    }

    /// Sends a disc along a path, which it takes up where it is. It keeps its velocity. The same order may be given
    /// in every frame: that neither ends a detour nor disturbs a disc that has arrived.
    pub fn send(&mut self, map: &Map, id: DiscId, path: &Path, order: Order) {
        self.follow_map(map);
        let Self { discs, neighbours, events, .. } = self;
        let Some(disc) = discs.get_mut(id.index()) else { return };
        // An arrival that nobody has heard of yet was for the old path.
        events.retain(|event| !matches!(*event, (other, Event::Arrived(_)) if other == id));
        let route = Route::new(
            &DiscRules::new(map, &disc.mover, Some(path.end())),
            path.clone(),
            order,
            disc.spot.pos,
            disc.clearance(),
        );
        if disc.has_arrived_for(&route, id, neighbours) && disc.may_rest_on(map, disc.spot.pos) {
            return events.push((id, Event::Arrived(disc.spot.pos)));
        }
        if let Some(old) = disc.route.as_mut().filter(|old| old.is_on_detour() && old.has_same_end_as(&route))
            && disc.activity == Activity::Walking
        {
            Arc::make_mut(old).is_outdated = true;
            return;
        }
        // An order that is given again and again must not hide that the disc gets nowhere.
        let is_elsewhere = disc.destination.is_none_or(|old| old.0 != route.end.0);
        // Nor must a target that moves, and a body that is held is held wherever it is sent.
        if !disc.is_idle() && (route.order.is_pursuit || disc.settings.control == Control::Physics) {
            disc.is_redirected |= is_elsewhere;
        } else if disc.is_idle() || is_elsewhere {
            disc.forget_progress();
            disc.times_asked = 0;
        }
        disc.path_end = Some(path.end());
        if disc.mover.has(Feature::MoveEndingTiles) {
            disc.refresh_walls(map);
        }
        disc.left = route.reached.map_or(0.0, |reached| path.length_after(reached) as f32);
        disc.destination = Some(route.end);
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
                disc.rest(None);
            }
            let here = disc.spot.pos;
            if disc.path_end.take_if(|end| *end != here).is_some() && disc.mover.has(Feature::MoveEndingTiles)
            {
                // It has one more wall, which takes the map to find.
                self.seen = Revision::default();
            }
            disc.destination = None;
            disc.is_stuck = false;
        }
    }
}
