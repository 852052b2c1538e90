//! Where a platformer's body fits, where it stands, and where it walks and climbs.
//!
//! It is all read from the store, so it is true even while the mover's table is behind.

use super::StepRules;
use crate::geometry::{Directions, Extent, Point};
use crate::store::{Cell, LevelLayout};
use crate::{Direction, Feature, Lattice, PathError, Support, Wrap};

impl StepRules<'_> {
    #[inline]
    pub fn is_platformer(&self) -> bool {
        self.mover.jump().is_some()
    }

    /// What keeps platformers off a level.
    #[inline]
    fn obstacle_to_gravity(level: LevelLayout) -> Option<Feature> {
        match (level.lattice(), level.shape.wrap) {
            (Lattice::Square, Wrap::None) => None,
            (Lattice::Square, _) => Some(Feature::Wrap),
            (Lattice::Sheared, _) => Some(Feature::StaggeredTiles),
            _ => Some(Feature::Hexes),
        }
    }

    #[inline]
    pub fn check_level(&self, level: LevelLayout) -> Result<(), PathError> {
        Self::obstacle_to_gravity(level).map_or(Ok(()), |feature| self.mover.check_with(feature))
    }

    /// The columns and rows that the mover covers.
    #[inline]
    pub fn body(&self) -> Point {
        let size = self.mover.size;
        Point {
            x: size as i32,
            y: self.mover.jump().map_or(size, |jump| jump.get_body_height().max(size)) as i32,
        }
    }

    fn body_offsets(&self) -> impl Iterator<Item = Point> + use<> {
        Point::span(Point::default(), self.body() - Point::splat(1))
    }

    /// The costliest tile that the body covers, if it fits there. It need not stand.
    pub fn body_cost(&self, anchor: Cell) -> Option<f32> {
        let (layout, body) = (self.layout(), self.body());
        if anchor.is_outside() || self.store.is_plain_wall(anchor) {
            return None;
        }
        let (level, has_edges) = (layout.level_of(anchor), self.store.has_edges());
        Self::obstacle_to_gravity(level).is_none().then_some(())?;
        self.body_offsets().try_fold(0.0, |costliest: f32, offset| {
            let is_walled = |side| self.is_walled(level, level.point(anchor) + offset, side);
            let is_split = has_edges
                && (offset.x + 1 < body.x && is_walled(Direction::East)
                    || offset.y + 1 < body.y && is_walled(Direction::North));
            let cell = Some(layout.shifted(anchor, offset)).filter(|cell| !cell.is_outside() && !is_split)?;
            Some(costliest.max(self.tile_cost(cell)?))
        })
    }

    pub(super) fn standing_cost(&self, anchor: Cell) -> Option<f32> {
        self.body_cost(anchor).filter(|_| self.is_supported(anchor))
    }

    /// Whether something holds up a body that fits here.
    pub(super) fn is_supported(&self, anchor: Cell) -> bool {
        let (level, point) = (self.layout().level_of(anchor), self.layout().point(anchor));
        let has_floor = |x: i32| {
            point.y > level.shape.corner.y && self.is_floor(self.layout().shifted(anchor, Point { x, y: -1 }))
                || self.store.has_edges()
                    && self.is_walled(level, point + Point { x, y: 0 }, Direction::South)
        };
        (0..self.body().x).any(has_floor) || self.is_on_ladder(anchor)
    }

    pub(super) fn is_on_ladder(&self, anchor: Cell) -> bool {
        let mut feet = (0..self.body().x).map(|x| self.layout().shifted(anchor, Point { x, y: 0 }));
        feet.any(|cell| self.store.support(cell) == Some(Support::Ladder))
    }

    /// Whether a tile of the map can be stood on. One that the mover only keeps out of cannot.
    fn is_floor(&self, cell: Cell) -> bool {
        if self.store.is_plain_wall(cell) || self.store.support(cell).is_some_and(Support::is_floor) {
            return true;
        }
        let is_solid = |(cost, terrain): (Option<f32>, _)| {
            cost.is_none() && self.mover.passage(terrain) != Some(crate::Passage::Banned)
        };
        let is_solid = if self.store.is_stacked(cell) {
            self.store.tile(cell).layers().any(|layer| is_solid((layer.cost, layer.terrain)))
        } else {
            is_solid(self.store.surface(cell))
        };
        let overlay = self.store.overlay(cell);
        let own = self.mover.exceptions.as_ref();
        let overlay = own.map_or(overlay, |own| own.without_ignored(overlay, self.layout().pos(cell)));
        is_solid
            || overlay.blocks_way()
            || overlay.terrains().any(|terrain| self.mover.passage(terrain) != Some(crate::Passage::Banned))
            || self.supposed_walls.binary_search(&cell).is_ok()
    }

    /// Where a body that fits here gets by moving one tile through a side, and what that tile costs.
    pub fn shift(&self, anchor: Cell, side: Direction) -> Option<(Cell, f32)> {
        let next = self.layout().shifted(anchor, side.delta());
        let cost = self.body_cost(next)?;
        (!self.store.has_edges() || self.edges_let_body_pass(anchor, side)).then_some((next, cost))
    }

    fn edges_let_body_pass(&self, anchor: Cell, side: Direction) -> bool {
        let (level, point) = (self.layout().level_of(anchor), self.layout().point(anchor));
        let edges = |shift: Point| {
            self.body_offsets()
                .map(move |offset| self.store.edges(self.layout().shifted(anchor, offset + shift)))
        };
        let covers_exit_only = |shift| edges(shift).any(|edges| edges.exit_only);
        self.body_offsets().all(|offset| !self.is_walled(level, point + offset, side))
            && edges(Point::default())
                .chain(edges(side.delta()))
                .all(|edges| edges.one_way.is_none_or(|way| way == side))
            && (covers_exit_only(Point::default()) || !covers_exit_only(side.delta()))
    }

    /// Where a step from a standing place leads: along a floor, or up or down a ladder.
    pub(super) fn step_under_gravity(&self, anchor: Cell, side: Direction) -> Option<(Cell, f32)> {
        self.shift(anchor, side).filter(|&(next, _)| match side {
            Direction::North => self.is_on_ladder(anchor),
            Direction::South => self.is_on_ladder(next),
            _ => self.is_supported(next),
        })
    }

    pub(super) fn steps_under_gravity(&self, anchor: Cell) -> Directions {
        Directions::STRAIGHT.keep(|side| self.step_under_gravity(anchor, side).is_some())
    }

    /// The tiles whose edit must be read as if these were edited too, because a body is tall and has a floor.
    pub fn with_bodies_touching(&self, edit: Extent) -> Extent {
        if self.is_platformer() {
            edit.widened(Point { x: 0, y: self.body().y }, Point { x: 0, y: 1 })
        } else {
            edit
        }
    }
}
