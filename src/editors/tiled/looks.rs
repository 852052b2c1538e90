//! What the rules make of one kind of tile on one layer.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{Layer, Map, ObjectData, Tileset};
use bevy_ecs_tilemap::tiles::TileFlip;
use tilenav::{Direction, Lattice, Pos, Shape};

use super::layout::{Layout, first_picture, offset_of, own_picture_size, picture_size};
use super::rules::NavTiled;
use super::samples::Samples;
use super::shapes::collision_outline;
use super::subject::Subject;
use crate::NavTile;
use crate::editors::outline::whole_tiles;
use crate::editors::sides::{flipped_tile, side_between};

/// Lines of a tile count for this many cells round it.
const FURTHEST: i32 = 64;

/// What a tile means for one cell.
pub(super) struct Claim {
    /// From the tile's own cell, on the lattice.
    pub offset: IVec2,
    pub effect: Effect,
}

pub(super) enum Effect {
    /// The tile is there. It has the last rule that it matches, as flipped, and its cost.
    Tile { layer: usize, rule: Option<(usize, NavTile)>, cost: Option<f32> },
    /// The collision shapes that match a rule cover so much.
    Shapes { rule: usize, tile: NavTile, covered: Samples },
    /// One of them is a thin wall.
    Wall { rule: usize, side: Direction },
}

pub(super) struct Look<'a> {
    pub rules: &'a NavTiled,
    pub map: &'a Map,
    pub layout: &'a Layout,
    /// The layer with its groups, and its number from the bottom.
    pub layers: (&'a [Layer<'a>], usize),
    /// As the loader draws it, and as it was last saved.
    pub tilesets: [&'a Tileset; 2],
    pub id: u32,
    pub flip: TileFlip,
}

impl Look<'_> {
    fn offset(&self) -> Vec2 {
        if self.rules.ignores_layer_offsets { self.layout.ground_offset } else { offset_of(self.layers.0) }
    }

    /// The first claim is that of the tile itself.
    pub fn claims(&self, faults: &mut Vec<String>) -> Vec<Claim> {
        let (frame, subject) =
            (&self.layout.drawn, Subject::of_tile(self.layers.0, self.tilesets[1], self.id));
        let (mut shapes, mut last) = (Vec::new(), None);
        for (rule, (matching, tile)) in self.rules.tiles.iter().enumerate() {
            let tile = if matching.is_by_layer_alone() {
                *tile
            } else {
                flipped_tile(*tile, self.flip, &frame.placement)
            };
            if matching.share().is_some() {
                self.claim_shapes(&matching.shapes(&subject), rule, tile, &mut shapes);
            } else if matching.matches(&subject) {
                last = Some((rule, tile));
            }
        }
        let cost = subject.cost(self.rules).map_err(|fault| faults.push(fault)).ok().flatten();
        let way = frame.placement.lattice_vector(self.offset() - self.layout.ground_offset);
        let effect = Effect::Tile { layer: self.layers.1, rule: last, cost };
        [Claim { offset: whole_tiles(&frame.shape, way), effect }].into_iter().chain(shapes).collect()
    }

    fn claim_shapes(&self, shapes: &[ObjectData], rule: usize, tile: NavTile, claims: &mut Vec<Claim>) {
        let (frame, tileset) = (&self.layout.drawn, self.tilesets[0]);
        let size = own_picture_size(tileset, self.id);
        // A smaller picture of a collection stands in the bottom left of the largest.
        let middle = first_picture(self.map, frame.geometry.size, tileset, self.layout.anchor)
            + self.offset()
            + (size - picture_size(tileset)) / 2.0;
        let axial = if frame.shape.lattice.is_hex() { Lattice::Hex } else { Lattice::Square };
        let across = 2 * FURTHEST as u32;
        let near = Shape::new(across, across).at(Pos::new(-FURTHEST, -FURTHEST)).lattice(axial);
        let mut cells = BTreeMap::new();
        for shape in shapes {
            let mut outline =
                collision_outline(shape, size, self.flip, |share| frame.lattice_point(middle + share * size));
            if outline.is_closed {
                Samples::add(&mut cells, &outline, axial);
                continue;
            }
            outline.corners.iter_mut().for_each(|corner| *corner += FURTHEST as f32);
            let cover = outline.cover(&near);
            cells.extend(cover.tiles.iter().map(|pos| ([pos.x, pos.y], Samples::ALL)));
            let walls = cover
                .walls
                .iter()
                .flat_map(|&[a, b]| [[a, b], [b, a]])
                .filter(|_| tile.entry_cost().is_none());
            claims.extend(walls.filter_map(|beside @ [pos, _]| {
                let effect = Effect::Wall { rule, side: side_between(axial, beside)? };
                Some(Claim { offset: IVec2::new(pos.x, pos.y), effect })
            }));
        }
        let claim = |(offset, covered): ([i32; 2], _)| Claim {
            offset: offset.into(),
            effect: Effect::Shapes { rule, tile, covered },
        };
        claims.extend(cells.into_iter().map(claim));
    }
}

/// What all the tiles that bear on a cell come to.
pub(super) fn verdict<'a>(rules: &NavTiled, effects: impl Iterator<Item = &'a Effect> + Clone) -> NavTile {
    // The last rule, from the topmost layer that matches it; and the topmost cost.
    let (mut has_tile, mut last, mut top_cost) =
        (false, None::<((usize, usize), NavTile)>, None::<(usize, f32)>);
    for effect in effects.clone() {
        let decided = match *effect {
            Effect::Tile { layer, rule, cost } => {
                has_tile = true;
                top_cost =
                    top_cost.filter(|top| top.0 > layer).or(cost.map(|cost| (layer, cost))).or(top_cost);
                rule.map(|(rule, tile)| ((rule, layer), tile))
            }
            Effect::Shapes { rule, tile, .. } => {
                let covered = effects.clone().fold(Samples::default(), |all, other| match *other {
                    Effect::Shapes { rule: other, covered, .. } if other == rule => all.union(covered),
                    _ => all,
                });
                (Some(covered.share()) >= rules.tiles[rule].0.share()).then_some(((rule, 0), tile))
            }
            Effect::Wall { .. } => None,
        };
        last = last.into_iter().chain(decided).max_by_key(|decided| decided.0);
    }
    let unruled = rules.everywhere.unwrap_or(if has_tile { NavTile::OPEN } else { NavTile::BLOCKED });
    let mut tile = last.map_or(unruled, |last| last.1);
    tile.0.cost = tile.0.cost.map(|own| top_cost.map_or(own, |top| top.1));
    effects.fold(tile, |tile, effect| match *effect {
        Effect::Wall { rule, side } if rules.tiles[rule].1.is_see_through() => tile.with_fence(side),
        Effect::Wall { side, .. } => tile.with_wall(side),
        _ => tile,
    })
}
