//! Objects as obstacles and links.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{Layer, Object, ObjectAlignment, ObjectShape, Orientation};
use bevy_ecs_tiled::prelude::*;
use tilenav::Pos;

use super::check::referred_objects;
use super::layout::{DISPLACED, Layout, in_view, offset_of, own_picture_size};
use super::rules::{NavTiled, TiledMatch};
use super::samples::Coverage;
use super::shapes::{Backdrop, outline_of, turn_of};
use super::subject::{Subject, leaf_layers};
use super::tilesets::Tilesets;
use crate::editors::names::Findings;
use crate::editors::outline::{Cover, Outline};
use crate::editors::reading::{Frame, Meaning};
use crate::{NavLink, NavPos};

pub(super) struct Objects<'a> {
    pub rules: &'a NavTiled,
    pub asset: &'a TiledMapAsset,
    pub tilesets: &'a Tilesets,
    pub layout: &'a Layout,
    pub findings: &'a mut Findings,
    /// Where the entity of the object with this id was in the map's space, when that was first read.
    pub place_of: &'a dyn Fn(u32) -> Option<Vec2>,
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
    backdrop: Backdrop,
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
        let (mut meanings, mut has_property) = (Vec::new(), BTreeMap::<&str, bool>::new());
        for placed @ (layers, object) in &objects {
            let tile = object.get_tile().map(|tile| (tilesets.latest(tile.get_tileset()), tile.id()));
            let (subject, mut meaning) =
                (Subject { layers, tile, object: Some(object), shape: None }, Meaning::default());
            for matching in rules.obstacles.iter().filter(|matching| matching.picks(&subject)) {
                self.add_cover(placed, matching, &subject, &mut meaning.cover);
            }
            for (_, property) in rules.links.iter().filter(|rule| rule.0.picks(&subject)) {
                // An exit is often of the same class as its entrance, and refers to nothing.
                *has_property.entry(property).or_default() |= subject.property(property).is_some();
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
        for (property, _) in has_property.into_iter().filter(|entry| !entry.1 && !rules.allows_missing_names)
        {
            self.findings.warn(format!(
                "a rule for links matches objects, but none of them has the property `{property}`"
            ));
        }
        meanings
    }

    fn middle(&mut self, placed: &Placed) -> Option<NavPos> {
        let (outline, frame) = self.outline(placed);
        outline.middle(&frame.shape).map(NavPos::of)
    }

    fn add_cover(&mut self, placed: &Placed, matching: &TiledMatch, subject: &Subject, cover: &mut Cover) {
        let Some((share, picture)) = matching.share().and_then(|share| Some((share, self.picture(placed)?)))
        else {
            let (outline, frame) = self.outline(placed);
            let Cover { tiles, walls } = outline.cover(&frame.shape);
            cover.tiles.extend(tiles);
            return cover.walls.extend(walls);
        };
        let (frame, shapes) = (&self.layout.drawn, matching.shapes(subject));
        let own = frame.lattice_point(picture.point(Vec2::ZERO)).round();
        let on_lattice = |share| frame.lattice_point(picture.point(share)) - own;
        let outlines = shapes.iter().map(|shape| picture.backdrop.outline_of(shape, on_lattice));
        let Coverage { cells, walls, .. } = Coverage::of(outlines, frame.shape.lattice);
        let tile = |pos: Pos| {
            frame
                .shape
                .lattice
                .shifted(frame.shape.corner, own.as_ivec2().saturating_add(IVec2::new(pos.x, pos.y)).into())
        };
        let most = cells.iter().max_by_key(|cell| cell.1.count()).filter(|_| walls.is_empty());
        let covered = cells.iter().filter(|cell| cell.1.reaches(share)).chain(most);
        cover.tiles.extend(covered.map(|cell| tile(*cell.0)));
        cover.walls.extend(walls.into_iter().map(|beside| beside.map(tile)));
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
        let loaded = self.asset.object_relative_position(object, &layout.anchor) + offset_of(layers);
        let unscaled = own_picture_size(tileset, tile.id());
        // An old file gives no size.
        let size = if width * height == 0.0 { unscaled } else { Vec2::new(width, height) };
        let to_foot = if is_isometric { Vec2::X * width / 2.0 } else { Vec2::ZERO };
        let drawn = (self.place_of)(object.id()).map_or(loaded, |pivot| pivot + to_foot);
        let authored = in_view(map, Vec2::new(object.x, object.y)) + offset_of(layers);
        let way = layout.drawn.lattice_point(drawn) - layout.authored.lattice_point(authored);
        if layout.drawn.shape.lattice.length(way.into()) > DISPLACED {
            let back = -layout.drawn.placement.vector(way).round();
            self.findings.warn(match map.orientation {
                Orientation::Hexagonal => "the loader draws tile objects away from their cells, as it does when a hex's side is not half \
                     of it, and they block where they are drawn; move their entities onto their cells".into(),
                _ => format!(
                    "the loader draws tile objects away from the cells that they are on in Tiled, and they block where they are \
                     drawn; move their entities by {back} in the game"
                ),
            });
        }
        let usual = if is_isometric { ObjectAlignment::Bottom } else { ObjectAlignment::BottomLeft };
        if ![usual, ObjectAlignment::Unspecified].contains(&tileset.object_alignment) {
            self.findings.warn(format!(
                "the loader ignores the object alignment of the tileset `{}`, and its objects block where they are drawn; \
                 set the alignment to Unspecified",
                tileset.name
            ));
        }
        let flip = TileFlip { x: tile.flip_h, y: tile.flip_v, d: false };
        Some(Picture {
            pivot: drawn - if is_isometric { Vec2::X * size.x / 2.0 } else { Vec2::ZERO },
            turn: turn_of(object),
            offset: IVec2::new(tileset.offset_x, -tileset.offset_y).as_vec2() * size / unscaled,
            size,
            backdrop: Backdrop { size: unscaled, diamond: self.tilesets.diamond(tileset), flip },
        })
    }
}
