//! A disc that has had to rest outside its goal looks out for room there, or nearer to it.

use super::Event;
use super::body::Body;
use super::detour::Avoiding;
use super::disc::Activity;
use super::want::Controller;
use crate::geometry::Vector;
use crate::{Direction, Goal, Pos};

/// Seconds between two looks.
const LOOKS_EVERY: f32 = 0.5;
/// In a gathering, it takes a way to a free place that is at most so many tiles longer than that to where it was sent.
const ROUNDABOUT: f32 = 8.0;
/// It has moved up if it rests so many tiles nearer than before.
const MOVING_UP: f32 = 0.2;
const MOST_FRUITLESS: u8 = 3;
/// Those at the back of a horde set out when their quarry has gone so many tiles.
const GONE: f64 = 1.5;

#[derive(Clone, Debug)]
pub(super) struct Vigil {
    goal: Goal,
    /// The flock's count of departures when it last searched, and when it came to rest.
    departures: u64,
    rested_at: u64,
    /// Whether its moves have lately brought it nearer. If not, it tries again only when someone has left.
    is_hopeful: bool,
    looks_in: f32,
    /// How many it touched in the last frame. One who was only passing leaves room, and is no departure.
    touches: u8,
}

impl Vigil {
    /// There may be room although nobody has departed.
    pub fn expect_room(&mut self) {
        if self.is_hopeful {
            self.departures = u64::MAX;
        }
    }
}

/// How near a disc has come to a goal that has no room, and how often it has since moved for nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct MovesUp {
    least_left: f32,
    fruitless: u8,
}

impl Controller<'_> {
    /// The disc is coming to rest so many tiles short of a goal, if it waits for room there.
    pub(super) fn keep_vigil(&mut self, goal: Option<Goal>, short_by: f32) {
        let first = MovesUp { least_left: short_by, fruitless: 0 };
        let moves = self.disc.moves_up.filter(|moves| short_by > moves.least_left - MOVING_UP);
        let moves =
            moves.map_or(first, |moves| MovesUp { fruitless: moves.fruitless.saturating_add(1), ..moves });
        self.disc.moves_up = goal.is_some().then_some(moves);
        let (departures, looks_in) = (self.departures, LOOKS_EVERY * (self.id.0 % 8) as f32 / 8.0);
        let (is_hopeful, touches) = (moves.fruitless < MOST_FRUITLESS, self.disc.touch.count);
        self.disc.vigil = goal.map(|goal| {
            Box::new(Vigil { goal, departures, rested_at: departures, is_hopeful, looks_in, touches })
        });
    }

    /// Whether one that waits could get on in about a direction.
    pub(super) fn has_room_ahead(&self, way: Vector) -> bool {
        let (disc, Some(vigil)) = (&*self.disc, &self.disc.vigil) else { return true };
        let anchors = vigil
            .goal
            .area()
            .zip(self.quarry().and_then(|quarry| quarry.target))
            .map(|(then, now)| (then.anchor(), now.area.anchor()));
        if anchors.is_some_and(|(then, now)| {
            self.map.level(now.level).is_none_or(|level| level.range(then, now) > GONE)
        }) {
            return true;
        }
        if !vigil.is_hopeful && vigil.rested_at == self.departures {
            return false;
        }
        let (body, stride) = (Body::of(self.id, disc), way.unit() * disc.settings.radius);
        let ways = [stride, stride * 0.6 + stride.left() * 0.8, stride * 0.6 - stride.left() * 0.8];
        let mut are_free = [true; 3];
        self.neighbours.near(body.level, body.centre, 2.0 * body.radius, |other, to_other| {
            for (is_free, &way) in
                are_free.iter_mut().zip(&ways).filter(|_| other.id != body.id && body.minds(other))
            {
                *is_free &= (to_other - way).length() >= body.radius + other.radius;
            }
        });
        let is_clear = |way: Vector| {
            disc.spot.sees(&disc.rules(self.map), way + way.unit() * disc.clearance(), 0.0, f32::MAX)
        };
        ways.into_iter().zip(are_free).any(|(way, is_free)| is_free && is_clear(way))
    }

    #[cold]
    pub(super) fn look_for_room(&mut self) {
        let Some(vigil) = &mut self.disc.vigil else { return };
        let touches = self.disc.touch.count;
        if std::mem::replace(&mut vigil.touches, touches) > touches {
            vigil.expect_room();
        }
        vigil.looks_in -= self.seconds;
        if vigil.looks_in > 0.0 {
            return;
        }
        vigil.looks_in = LOOKS_EVERY;
        let inward = self.bearing().map(|(range, bearing)| range.inward(bearing));
        if inward.is_some_and(|way| self.has_room_ahead(way)) || self.has_way_to_room() {
            self.disc.activity = Activity::Lost;
            self.report(Event::Lost);
        }
    }

    fn has_way_to_room(&mut self) -> bool {
        let Some(vigil) = self.disc.vigil.as_mut().filter(|vigil| vigil.departures != self.departures) else {
            return false;
        };
        // Those who are still on their way need their searches more.
        if *self.search_budget < self.spare_work {
            vigil.looks_in = 0.1 * LOOKS_EVERY;
            return false;
        }
        vigil.departures = self.departures;
        let goal = vigil.goal.clone();
        let has_room = self.search(Avoiding::AllWhoRest, |detour, search_budget| {
            let (disc, map) = (detour.disc, detour.map);
            let Some((level, end)) =
                disc.destination.and_then(|end| Some((disc.spot.level_shared_with(map, end.0)?, end)))
            else {
                return false;
            };
            // A search keeps to the middles of tiles, and would find no way into the gap that one disc has left.
            let mut beside = Direction::ALL
                .map(|way| level.wrapped(level.lattice.shifted(disc.spot.pos, way.offset())))
                .into_iter();
            let is_free = |tile: Pos| {
                map.can_walk(&disc.mover, disc.spot.pos, tile)
                    && map.satisfies(&disc.mover, &goal, tile)
                    && detour.neighbours.is_vacant(&detour.body, disc.centre_at((tile, Vector::ZERO)))
            };
            let limit =
                detour.limit_in_gathering(disc.spot.way_to(&level, end.0, end.1).length() + ROUNDABOUT);
            beside.any(is_free) || detour.to_goal(&goal, limit, search_budget).is_some()
        });
        has_room == Some(true)
    }
}
