//! Where the members of a group stand, and from where it sets out.

use bevy::prelude::*;
use tilenav::crowd::Place;
use tilenav::crowd::way_between;

use crate::id::NavId;
use crate::sources::Locator;
use crate::{Mover, NavGrid, NavLevel};

pub(super) struct Spread {
    /// If they are on several levels, that of the middle one. Only those on it count.
    pub level: NavLevel,
    /// In the world: their middle, and the member who is nearest to it.
    pub middle: Vec2,
    nearest: Vec2,
    /// The way from the middle to each member, in lattice coordinates.
    pub stances: Vec<Vec2>,
}

impl Spread {
    /// The level that is `kept` stays theirs while any is on it.
    pub fn of(members: &[NavId], kept: Option<NavLevel>, grid: &NavGrid, locator: &Locator) -> Option<Self> {
        let mut levels: Vec<NavLevel> = members.iter().map(|member| locator.level(member.entity)).collect();
        levels.sort_unstable();
        let level = kept.filter(|level| levels.contains(level)).or(levels.get(levels.len() / 2).copied())?;
        let (placement, shape) = (grid.placement(level)?, grid.map.level(level.core())?);
        let place = |&NavId { entity, .. }: &NavId| {
            let position = (locator.level(entity) == level).then(|| locator.position(entity))??;
            placement.locate(grid.plane().project(position), Vec2::ZERO)
        };
        let places: Vec<Option<Place>> = members.iter().map(place).collect();
        let first = *places.iter().flatten().next()?;
        // Across a joined edge, the way between two members is not the one on the screen.
        let way_to = |place: &Place| Vec2::from(way_between(&shape, first, *place));
        let ways = places.iter().flatten().map(way_to);
        let to_middle = ways.clone().sum::<Vec2>() / ways.count() as f32;
        let stance = |place: &Place| way_to(place) - to_middle;
        let nearest =
            *places.iter().flatten().min_by(|a, b| stance(a).length().total_cmp(&stance(b).length()))?;
        let middle = placement.world(first.pos, Vec2::from(first.offset) + to_middle).truncate();
        let middle =
            placement.locate(middle, Vec2::ZERO).filter(|middle| shape.contains(shape.wrapped(middle.pos)));
        let world = |place: Place| placement.world(shape.wrapped(place.pos), place.offset.into()).truncate();
        let stances = places.iter().map(|place| place.as_ref().map_or(Vec2::ZERO, stance)).collect();
        Some(Self { level, middle: world(middle.unwrap_or(nearest)), nearest: world(nearest), stances })
    }

    /// The middle, unless that lies in a wall or behind one. Then it is the member nearest to it.
    pub fn start(&self, grid: &NavGrid, mover: &Mover) -> Option<Place> {
        let (map, placement, shape) =
            (&grid.map, grid.placement(self.level)?, grid.map.level(self.level.core())?);
        let place = |point| {
            let place = placement.locate(point, mover.to_centre())?;
            Some(Place { pos: shape.wrapped(place.pos), ..place })
        };
        let (middle, mut nearest) = (place(self.middle)?, place(self.nearest)?);
        // A small member may stand where the group's mover does not fit.
        let is_beside = |&open: &_| {
            open != nearest.pos && shape.range(open, nearest.pos) <= f64::from(mover.0.size) + 0.5
        };
        if let Some(pos) = map.nearest_open(&mover.0, nearest.pos).filter(is_beside) {
            nearest = Place { pos, offset: [0.0; 2] };
        }
        let is_clear =
            map.line_of_sight(middle.pos, nearest.pos) && map.is_reachable(&mover.0, middle.pos, nearest.pos);
        Some(if is_clear { middle } else { nearest })
    }
}
