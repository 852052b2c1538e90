//! A disc that has had to rest outside its goal looks out for room there.

use super::detour::Avoiding;
use super::disc::Activity;
use super::want::Controller;
use super::{Event, SEARCH_BUDGET};
use crate::geometry::Vector;
use crate::{Direction, Goal, Pos};

/// Seconds between two looks.
const LOOKS_EVERY: f32 = 0.5;
/// It takes a way to a free place that is at most so many tiles longer than that to where it was sent.
const ROUNDABOUT: f32 = 8.0;

#[derive(Clone, Debug)]
pub(super) struct Vigil {
    goal: Goal,
    /// The flock's count of departures when it last looked.
    departures: u64,
    looks_in: f32,
}

impl Controller<'_> {
    /// The disc has come to rest on a tile.
    pub(super) fn keep_vigil(&mut self, goal: Option<Goal>, tile: Pos) {
        let goal = goal.filter(|goal| !self.map.satisfies(&self.disc.mover, goal, tile));
        let looks_in = LOOKS_EVERY * (self.id.0 % 8) as f32 / 8.0;
        self.disc.vigil = goal.map(|goal| Box::new(Vigil { goal, departures: self.departures, looks_in }));
    }

    #[cold]
    pub(super) fn look_for_room(&mut self) {
        let Some(vigil) = self.disc.vigil.as_mut().filter(|vigil| vigil.departures != self.departures) else {
            return;
        };
        vigil.looks_in -= self.seconds;
        // Those who are still on their way need their searches more.
        if vigil.looks_in > 0.0 || *self.search_budget < SEARCH_BUDGET / 2 {
            return;
        }
        (vigil.looks_in, vigil.departures) = (LOOKS_EVERY, self.departures);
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
            let limit = disc.spot.way_to(&level, end.0, end.1).length() + ROUNDABOUT;
            beside.any(is_free) || detour.to_goal(&goal, limit, search_budget).is_some()
        });
        if has_room == Some(true) {
            self.disc.activity = Activity::Lost;
            self.report(Event::Lost);
        }
    }
}
