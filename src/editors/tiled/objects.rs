//! Objects as obstacles and links.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::tiled::{Layer, Map, Object, ObjectAlignment, ObjectShape, Orientation};
use bevy_ecs_tiled::prelude::*;
use tilenav::Pos;

use super::check::referred_objects;
use super::files::Files;
use super::layout::{Layout, in_view, offset_of, own_picture_size, picture_offset};
use super::rules::{NavTiled, TiledMatch};
use super::samples::Coverage;
use super::shapes::{Backdrop, outline_of, turn_of};
use super::subject::{Subject, leaf_layers};
use crate::editors::names::Findings;
use crate::editors::outline::{Cover, Outline};
use crate::editors::reading::Meaning;
use crate::{NavLink, NavPos};

pub(super) struct Objects<'a> {
    pub rules: &'a NavTiled,
    pub asset: &'a TiledMapAsset,
    pub files: &'a Files,
    pub layout: &'a Layout,
    pub findings: &'a mut Findings,
    /// Where the entity of the object with this id was in the map's space, when that was first read.
    pub first_place: &'a dyn Fn(u32) -> Option<Vec2>,
}

/// An object, with its layer and the groups round that.
pub(super) type Placed<'a> = (&'a [Layer<'a>], Object<'a>);

pub(super) fn objects_of<'a>(leaves: &'a [Vec<Layer<'a>>]) -> impl Iterator<Item = Placed<'a>> {
    let on_layers = leaves.iter().filter_map(|layers| Some((layers, layers.last()?.as_object_layer()?)));
    on_layers.flat_map(|(layers, layer)| layer.objects().map(move |object| (&layers[..], object)))
}

/// Where an object's entity belongs in the map's space. That of a tile object is at the bottom left of its picture.
pub(super) fn place_of(map: &Map, layout: &Layout, placed @ (_, object): &Placed) -> Vec2 {
    layout.as_drawn(point_of(map, placed)) + to_corner(map, object)
}

/// In the editor's view.
fn point_of(map: &Map, (layers, object): &Placed) -> Vec2 {
    in_view(map, Vec2::new(object.x, object.y)) + offset_of(layers)
}

fn size_of_picture(object: &Object) -> Option<Vec2> {
    let (tile, &ObjectShape::Rect { width, height }) = (object.get_tile()?, &object.shape) else {
        return None;
    };
    // An old file gives no size.
    Some(if width * height == 0.0 {
        own_picture_size(tile.get_tileset(), tile.id())
    } else {
        Vec2::new(width, height)
    })
}

/// From a tile object's own point to the bottom left of its picture.
fn to_corner(map: &Map, object: &Object) -> Vec2 {
    use ObjectAlignment::{
        Bottom, BottomLeft, BottomRight, Center, Left, Right, Top, TopLeft, TopRight, Unspecified,
    };
    let Some((tile, size)) = object.get_tile().zip(size_of_picture(object)) else { return Vec2::ZERO };
    let share = match tile.get_tileset().object_alignment {
        Unspecified if map.orientation == Orientation::Isometric => [0.5, 0.0],
        Unspecified | BottomLeft => [0.0, 0.0],
        Bottom => [0.5, 0.0],
        BottomRight => [1.0, 0.0],
        Left => [0.0, 0.5],
        Center => [0.5, 0.5],
        Right => [1.0, 0.5],
        TopLeft => [0.0, 1.0],
        Top => [0.5, 1.0],
        TopRight => [1.0, 1.0],
    };
    turn_of(object).rotate(-Vec2::from(share) * size)
}

/// The picture of a tile object, in the editor's view.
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
    pub fn read(&mut self, entities: &BTreeMap<u32, Entity>) -> Vec<(Entity, Meaning)> {
        let (rules, files) = (self.rules, self.files);
        let leaves = leaf_layers(files.latest_map(&self.asset.map));
        let objects: Vec<Placed> = objects_of(&leaves).collect();
        let by_id: BTreeMap<u32, &Placed> = objects.iter().map(|placed| (placed.1.id(), placed)).collect();
        let (mut meanings, mut has_property) = (Vec::new(), BTreeMap::<&str, bool>::new());
        for placed @ (layers, object) in &objects {
            let tile = object.get_tile().map(|tile| (files.latest(tile.get_tileset()), tile.id()));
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
            meanings.extend(entities.get(&object.id()).map(|&owner| (owner, meaning)));
        }
        for (property, _) in has_property.into_iter().filter(|entry| !entry.1 && !rules.allows_missing_names)
        {
            self.findings.warn(format!(
                "a rule for links matches objects, but none of them has the property `{property}`"
            ));
        }
        meanings
    }

    fn middle(&self, placed: &Placed) -> Option<NavPos> {
        self.outline(placed).middle(&self.layout.authored.shape).map(NavPos::of)
    }

    fn add_cover(&self, placed: &Placed, matching: &TiledMatch, subject: &Subject, cover: &mut Cover) {
        let frame = &self.layout.authored;
        let Some((share, picture)) = matching.share().and_then(|share| Some((share, self.picture(placed)?)))
        else {
            let Cover { tiles, walls } = self.outline(placed).cover(&frame.shape);
            cover.tiles.extend(tiles);
            return cover.walls.extend(walls);
        };
        let shapes = matching.shapes(subject);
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

    fn outline(&self, placed @ (layers, object): &Placed) -> Outline {
        let (map, authored) = (&self.asset.map, &self.layout.authored);
        let Some(picture) = self.picture(placed) else {
            let on_lattice = |point| authored.lattice_point(point + offset_of(layers));
            return outline_of(object, |point| in_view(map, point), on_lattice);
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
        Outline::closed(shares.map(|share| authored.lattice_point(picture.point(share))))
    }

    fn picture(&self, placed @ (_, object): &Placed) -> Option<Picture> {
        let (tile, size) = object.get_tile().zip(size_of_picture(object))?;
        let (map, tileset, layout) = (&self.asset.map, tile.get_tileset(), self.layout);
        // The game may have moved it before the map was read.
        let moved =
            (self.first_place)(object.id()).map_or(Vec2::ZERO, |it| it - place_of(map, layout, placed));
        let moved = layout.authored.placement.vector(layout.drawn.placement.lattice_vector(moved));
        let unscaled = own_picture_size(tileset, tile.id());
        let flip = TileFlip { x: tile.flip_h, y: tile.flip_v, d: false };
        Some(Picture {
            pivot: point_of(map, placed) + to_corner(map, object) + moved,
            turn: turn_of(object),
            offset: picture_offset(tileset) * size / unscaled,
            size,
            backdrop: Backdrop { size: unscaled, diamond: self.files.diamond(tileset), flip },
        })
    }
}
