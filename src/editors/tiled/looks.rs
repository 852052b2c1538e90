//! What the rules make of one kind of tile on one layer.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{Layer, ObjectData, Tileset};
use bevy_ecs_tilemap::tiles::TileFlip;
use tilenav::{Direction, Pos};

use super::files::Files;
use super::layout::{Layout, offset_of, own_picture_size};
use super::rules::NavTiled;
use super::samples::{Coverage, Samples};
use super::shapes::Backdrop;
use super::subject::Subject;
use crate::NavTile;
use crate::editors::names::Findings;
use crate::editors::outline::whole_tiles;
use crate::sources::{flipped_tile, side_between};

/// What a tile means for one cell.
pub(super) struct Claim {
    /// From the tile's own cell, on the lattice.
    pub offset: IVec2,
    pub effect: Effect,
}

impl Claim {
    pub const fn is_ruled(&self) -> bool {
        matches!(self.effect, Effect::Tile { rule: Some(_), .. })
    }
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
    pub layout: &'a Layout,
    /// The layer with its groups, and its number from the bottom.
    pub layers: (&'a [Layer<'a>], usize),
    pub files: &'a Files,
    /// As the loader has it.
    pub tileset: &'a Tileset,
    pub id: u32,
    pub flip: TileFlip,
}

impl Look<'_> {
    fn offset(&self) -> Vec2 {
        if self.rules.ignores_layer_offsets { self.layout.ground_offset } else { offset_of(self.layers.0) }
    }

    /// The first claim is that of the tile itself.
    pub fn claims(&self, findings: &mut Findings) -> Vec<Claim> {
        let (frame, subject) =
            (&self.layout.drawn, Subject::of_tile(self.layers.0, self.files.latest(self.tileset), self.id));
        let (mut shapes, mut last) = (Vec::new(), None);
        for (rule, (matching, tile)) in self.rules.tiles.iter().enumerate() {
            let tile = if matching.is_by_layer_alone() {
                *tile
            } else {
                flipped_tile(*tile, self.flip, &frame.placement)
            };
            if matching.share().is_some() {
                shapes.extend(self.claim_shapes(&matching.shapes(&subject), (rule, tile)));
            } else if matching.matches(&subject) {
                last = Some((rule, tile));
            }
        }
        let cost = subject.cost(self.rules).map_err(|fault| findings.errors.push(fault)).ok().flatten();
        let way = frame.placement.lattice_vector(self.offset() - self.layout.ground_offset);
        let effect = Effect::Tile { layer: self.layers.1, rule: last, cost };
        [Claim { offset: whole_tiles(&frame.shape, way), effect }].into_iter().chain(shapes).collect()
    }

    fn claim_shapes(&self, shapes: &[ObjectData], (rule, tile): (usize, NavTile)) -> Vec<Claim> {
        if shapes.is_empty() {
            return Vec::new();
        }
        let (frame, size) = (&self.layout.drawn, own_picture_size(self.tileset, self.id));
        let middle = self.offset() + self.layout.first_picture(self.tileset, size);
        let backdrop = Backdrop { size, diamond: self.files.diamond(self.tileset), flip: self.flip };
        let outlines = shapes
            .iter()
            .map(|shape| backdrop.outline_of(shape, |share| frame.lattice_point(middle + share * size)));
        let Coverage { lattice, cells, walls } = Coverage::of(outlines, frame.shape.lattice);
        let claim = |pos: Pos, effect| Claim { offset: IVec2::new(pos.x, pos.y), effect };
        let walls =
            walls.into_iter().flat_map(|[a, b]| [[a, b], [b, a]]).filter(|_| tile.entry_cost().is_none());
        let walls = walls.filter_map(|beside| {
            Some(claim(beside[0], Effect::Wall { rule, side: side_between(lattice, beside)? }))
        });
        cells
            .into_iter()
            .map(|(pos, covered)| claim(pos, Effect::Shapes { rule, tile, covered }))
            .chain(walls)
            .collect()
    }
}

/// What all the tiles that bear on a cell come to.
pub(super) fn verdict<'a>(
    rules: &NavTiled,
    effects: impl Iterator<Item = &'a Effect> + Clone,
) -> Option<NavTile> {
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
                covered.reaches(rules.tiles[rule].0.share().unwrap_or(1.0)).then_some(((rule, 0), tile))
            }
            Effect::Wall { .. } => None,
        };
        last = last.into_iter().chain(decided).max_by_key(|decided| decided.0);
    }
    let unruled = rules.everywhere.or(has_tile.then_some(NavTile::OPEN));
    let mut tile = last.map(|last| last.1).or(unruled)?;
    tile.0.cost = tile.0.cost.map(|own| top_cost.map_or(own, |top| top.1));
    Some(effects.fold(tile, |tile, effect| match *effect {
        Effect::Wall { rule, side } if rules.tiles[rule].1.is_see_through() => tile.with_fence(side),
        Effect::Wall { side, .. } => tile.with_wall(side),
        _ => tile,
    }))
}
