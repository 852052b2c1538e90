//! The model's rules for platformers.

use bevy_tilenav::Support;
use bevy_tilenav::prelude::*;

use super::lattice::Lattice;
use super::model::{Model, Rule};
use super::moves::Costs;

use NavDirection::{East, North, South, West};

/// A place of the body, and what getting there has cost.
type Reached = (NavPos, f32);

impl Model {
    pub fn has_gravity_on(&self, level: NavLevel) -> bool {
        self.lattice == Lattice::Square && !self.wraps(level)
    }
}

impl Costs<'_> {
    fn support(&self, tile: NavPos) -> Option<Support> {
        self.model.looks(tile)[0].and_then(|look| look.support)
    }

    fn is_floor(&self, tile: NavPos) -> bool {
        let layers = *self.model.looks(tile);
        let mut obstacles =
            self.model.patches.iter().filter(|patch| patch.extra.is_none() && patch.owner != self.agent);
        layers == [None; 2]
            || layers
                .iter()
                .flatten()
                .any(|look| look.cost.is_none() && self.kind.rule(look.terrain) != Some(Rule::Ban))
            || self.support(tile).is_some()
            || obstacles.any(|patch| patch.tiles.contains(&tile))
    }

    fn feet(&self, corner: NavPos) -> Vec<NavPos> {
        self.model.rectangle(corner, [self.kind.size, 1])
    }

    fn is_on_ladder(&self, corner: NavPos) -> bool {
        self.feet(corner).into_iter().any(|foot| self.support(foot) == Some(Support::Ladder))
    }

    pub fn is_held_up(&self, corner: NavPos) -> bool {
        let has_floor = |foot: NavPos| {
            let below = self.model.next(foot, South);
            below.map_or(self.model.reaches_lower == Some(foot.level), |below| self.is_floor(below))
                || self.model.is_walled(foot, South)
        };
        self.is_on_ladder(corner) || self.feet(corner).into_iter().any(has_floor)
    }

    /// The direction of a walk or a climb. A leap has none.
    pub fn way_of_step(&self, from: NavPos, to: NavPos) -> Option<NavDirection> {
        let way = [East, West, North, South]
            .into_iter()
            .find(|&way| self.step(from, way).is_some_and(|step| step.0 == to))?;
        let is_climb = match way {
            North => self.is_on_ladder(from),
            South => self.is_on_ladder(to),
            _ => true,
        };
        (is_climb && self.is_held_up(from)).then_some(way)
    }

    fn go(&self, from: Reached, side: NavDirection, tiles: u32) -> Option<Reached> {
        (0..tiles).try_fold(from, |(at, paid), _| self.step(at, side).map(|(next, cost)| (next, paid + cost)))
    }

    fn come_down(&self, mut at: Reached) -> Option<Reached> {
        while !self.is_held_up(at.0) {
            at = self.go(at, South, 1)?;
        }
        Some(at)
    }

    /// Whether a place is in a wall, or for a platformer over a bottomless pit.
    pub fn is_no_start(&self, pos: NavPos) -> bool {
        self.of_body(pos).is_none() || self.kind.jump.is_some() && self.come_down((pos, 0.0)).is_none()
    }

    /// The walks, climbs, falls and jumps from a place where the body fits.
    pub fn moves_under_gravity(&self, from: NavPos, jump: Jump) -> Vec<Reached> {
        let start = (from, 0.0);
        if !self.is_held_up(from) {
            return self.come_down(start).into_iter().collect();
        }
        let falls = [East, West, South].map(|side| self.come_down(self.go(start, side, 1)?));
        let spans =
            (0..=jump.up()).flat_map(|rise| (0..=jump.across() + 1).map(move |across| (rise, across)));
        let jumps = spans.flat_map(|(rise, across)| {
            // A flat jump pays as if it rose by a row and came down again.
            let top = if rise == 0 {
                self.of_body(from).map(|cost| (from, 2.0 * cost))
            } else {
                self.go(start, North, rise)
            };
            [East, West].map(|side| self.come_down(self.go(top?, side, across)?))
        });
        falls.into_iter().chain(jumps).flatten().collect()
    }
}
