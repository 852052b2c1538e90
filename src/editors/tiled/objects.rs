//! Objects as obstacles and links.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{Layer, Object, ObjectAlignment, ObjectShape, Orientation};
use bevy_ecs_tiled::prelude::*;

use super::check::referred_objects;
use super::layout::{Layout, in_view, offset_of, own_picture_size};
use super::rules::{NavTiled, TiledMatch};
use super::samples::Samples;
use super::shapes::{collision_outline, outline_of, turn_of};
use super::subject::{Subject, leaf_layers};
use super::tilesets::Tilesets;
use crate::editors::names::Findings;
use crate::editors::outline::{Cover, Outline};
use crate::editors::reading::{Frame, Meaning};
use crate::{NavLink, NavPos};

/// A picture that is drawn further than this many cells from where it was put is worth a warning.
const DISPLACED: f32 = 0.3;

pub(super) struct Objects<'a> {
    pub rules: &'a NavTiled,
    pub asset: &'a TiledMapAsset,
    pub tilesets: &'a Tilesets,
    pub layout: &'a Layout,
    pub findings: &'a mut Findings,
}

/// An object, with its layer and the groups round that.
type Placed<'a> = (&'a [Layer<'a>], Object<'a>);

/// The picture of a tile object, as the loader draws it in the map's space.
struct Picture {
    /// Its bottom-left corner before the tileset's offset, round which it is turned.
    pivot: Vec2,
    turn: Vec2,
    offset: Vec2,
    size: Vec2,
    /// Its size in the tileset.
    unscaled: Vec2,
    flip: TileFlip,
}

impl Picture {
    /// A point by its shares of the size, from the middle.
    fn point(&self, share: Vec2) -> Vec2 {
        self.pivot + self.turn.rotate(self.offset + (share + 0.5) * self.size)
    }
}

impl Objects<'_> {
    pub fn read(&mut self, storage: &TiledMapStorage) -> Vec<(Entity, Meaning)> {
        let (rules, tilesets, leaves) = (self.rules, self.tilesets, leaf_layers(&self.asset.map));
        let on_layers = leaves.iter().filter_map(|layers| Some((layers, layers.last()?.as_object_layer()?)));
        let objects: Vec<Placed> = on_layers
            .flat_map(|(layers, layer)| layer.objects().map(move |object| (&layers[..], object)))
            .collect();
        let by_id: BTreeMap<u32, &Placed> = objects.iter().map(|placed| (placed.1.id(), placed)).collect();
        let mut meanings = Vec::new();
        for placed @ (layers, object) in &objects {
            let tile = object.get_tile().map(|tile| (tilesets.latest(tile.get_tileset()), tile.id()));
            let (subject, mut meaning) =
                (Subject { layers, tile, object: Some(object), shape: None }, Meaning::default());
            for matching in rules.obstacles.iter().filter(|matching| matching.picks(&subject)) {
                self.add_cover(placed, matching, &subject, &mut meaning.cover);
            }
            for (_, property) in rules.links.iter().filter(|rule| rule.0.picks(&subject)) {
                // An exit is often of the same class as its entrance, and refers to nothing.
                let Some(value) = subject.property(property) else { continue };
                let Some(exits) = referred_objects(&value) else {
                    self.findings.warn(format!(
                        "the property `{property}` makes no link, because its type is not `object`"
                    ));
                    continue;
                };
                let cost =
                    subject.cost(rules).map_err(|fault| self.findings.errors.push(fault)).ok().flatten();
                for id in exits {
                    match by_id.get(&id).and_then(|exit| self.middle(placed).zip(self.middle(exit))) {
                        Some((from, to)) => meaning.links.push(NavLink::one_way(from, to).cost(cost.unwrap_or(1.0))),
                        None => self.findings.warn(format!(
                            "the `{property}` of object {} is object {id}, which is gone, so it makes no link",
                            object.id()
                        )),
                    }
                }
            }
            meanings.extend(storage.get_object_entity(object.id()).map(|owner| (owner, meaning)));
        }
        meanings
    }

    fn middle(&mut self, placed: &Placed) -> Option<NavPos> {
        let (outline, frame) = self.outline(placed);
        outline.middle(&frame.shape).map(NavPos::of)
    }

    fn add_cover(&mut self, placed: &Placed, matching: &TiledMatch, subject: &Subject, cover: &mut Cover) {
        let mut add = |Cover { tiles, walls }| (cover.tiles.extend(tiles), cover.walls.extend(walls));
        let Some((share, picture)) = matching.share().and_then(|share| Some((share, self.picture(placed)?)))
        else {
            let (outline, frame) = self.outline(placed);
            add(outline.cover(&frame.shape));
            return;
        };
        let (frame, mut cells) = (&self.layout.drawn, BTreeMap::new());
        let own = frame.lattice_point(picture.point(Vec2::ZERO)).round();
        for shape in matching.shapes(subject) {
            let on_lattice = |share| frame.lattice_point(picture.point(share));
            let mut outline = collision_outline(&shape, picture.unscaled, picture.flip, on_lattice);
            if outline.is_closed {
                outline.corners.iter_mut().for_each(|corner| *corner -= own);
                Samples::add(&mut cells, &outline, frame.shape.lattice);
            } else {
                add(outline.cover(&frame.shape));
            }
        }
        let covered = cells.into_iter().filter(|cell| cell.1.share() >= share);
        let tile = |offset| {
            frame
                .shape
                .lattice
                .shifted(frame.shape.corner, (own + IVec2::from(offset).as_vec2()).as_ivec2().into())
        };
        cover.tiles.extend(covered.map(|cell| tile(cell.0)));
    }

    /// An object's outline, and the frame on whose lattice that lies.
    fn outline(&mut self, placed @ (layers, object): &Placed) -> (Outline, Frame) {
        let (map, Layout { drawn, authored, .. }) = (&self.asset.map, *self.layout);
        let Some(picture) = self.picture(placed) else {
            let on_lattice = |point| authored.lattice_point(point + offset_of(layers));
            return (outline_of(object, |point| in_view(map, point), on_lattice), authored);
        };
        let shares = if map.orientation == Orientation::Isometric {
            // It stands on a diamond that is as wide as it is. The rest of its picture is height.
            let depth =
                picture.size.x * map.tile_height as f32 / map.tile_width as f32 / picture.size.y.max(1.0);
            [(0.0, 0.0), (0.5, 0.5), (0.0, 1.0), (-0.5, 0.5)].map(|(x, y)| Vec2::new(x, y * depth - 0.5))
        } else {
            Outline::corners_of(Rect::from_center_size(Vec2::ZERO, Vec2::ONE))
        };
        // On an isometric map the tileset's offset puts the foot of the picture on the object.
        let picture = Picture {
            offset: if map.orientation == Orientation::Isometric { Vec2::ZERO } else { picture.offset },
            ..picture
        };
        (Outline::closed(shares.map(|share| drawn.lattice_point(picture.point(share)))), drawn)
    }

    fn picture(&mut self, (layers, object): &Placed) -> Option<Picture> {
        let (Some(tile), &ObjectShape::Rect { width, height }) = (object.get_tile(), &object.shape) else {
            return None;
        };
        let (map, tileset, layout) = (&self.asset.map, tile.get_tileset(), self.layout);
        let is_isometric = map.orientation == Orientation::Isometric;
        let drawn = self.asset.object_relative_position(object, &layout.anchor) + offset_of(layers);
        let authored = in_view(map, Vec2::new(object.x, object.y)) + offset_of(layers);
        let way = layout.drawn.lattice_point(drawn) - layout.authored.lattice_point(authored);
        if layout.drawn.shape.lattice.length(way.into()) > DISPLACED {
            self.findings.warn(
                "the loader draws tile objects away from the cells that they are on in Tiled, and they block where they are \
                 drawn; for a map with tiles of several sizes, `TilemapAnchor::Center` prevents that"
                    .into(),
            );
        }
        let usual = if is_isometric { ObjectAlignment::Bottom } else { ObjectAlignment::BottomLeft };
        if ![usual, ObjectAlignment::Unspecified].contains(&tileset.object_alignment) {
            self.findings.warn(format!(
                "the loader ignores the object alignment of the tileset `{}`, and its objects block where they are drawn; \
                 set the alignment to Unspecified",
                tileset.name
            ));
        }
        let (size, unscaled) = (Vec2::new(width, height), own_picture_size(tileset, tile.id()));
        Some(Picture {
            pivot: drawn - if is_isometric { Vec2::X * width / 2.0 } else { Vec2::ZERO },
            turn: turn_of(object),
            offset: IVec2::new(tileset.offset_x, -tileset.offset_y).as_vec2() * size / unscaled,
            size,
            unscaled,
            flip: TileFlip { x: tile.flip_h, y: tile.flip_v, d: false },
        })
    }
}
