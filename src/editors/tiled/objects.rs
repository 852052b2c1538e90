//! Objects as obstacles and links. Everything here is in the editor's pixels, y down.

use bevy::prelude::*;
use bevy_ecs_tiled::prelude::TiledMapStorage;
use bevy_ecs_tiled::prelude::tiled::{
    Map, ObjectData, ObjectShape, Orientation, PropertyValue, StaggerAxis, StaggerIndex,
};

use super::rules::{NavTiled, Subject, leaf_layers};
use crate::NavLink;
use crate::editors::EditorGrid;
use crate::editors::reading::Prop;

pub(super) fn read(
    rules: &NavTiled,
    map: &Map,
    cells: EditorGrid,
    bounds: IRect,
    storage: &TiledMapStorage,
) -> Result<Vec<(Option<Entity>, Prop)>, String> {
    let (mut props, leaves) = (Vec::new(), leaf_layers(map));
    let on_layers = leaves.iter().filter_map(|layers| Some((layers, layers.last()?.as_object_layer()?)));
    let objects: Vec<_> =
        on_layers.flat_map(|(layers, layer)| layer.objects().map(move |object| (layers, object))).collect();
    for (layers, object) in &objects {
        let tile = object.get_tile().map(|tile| (tile.get_tileset(), tile.id()));
        let (subject, owner) =
            (Subject { layers, tile, object: Some(object) }, storage.get_object_entity(object.id()));
        let outline = Outline::of(map, object);
        if rules.obstacles.iter().any(|matching| matching.matches(&subject)) {
            let covered = outline.cells(map, bounds);
            // Only on squares is a row of cells a straight footprint.
            let runs =
                covered.chunk_by(|a, b| *b == *a + IVec2::X && map.orientation != Orientation::Hexagonal);
            let runs = runs.flat_map(|run| run.chunks(tilenav::limits::MAX_FOOTPRINT as usize));
            props.extend(
                runs.map(|run| {
                    (owner, Prop::Obstacle(cells.to_nav(run[0]), UVec2::new(run.len() as u32, 1)))
                }),
            );
        }
        for (_, property) in rules.links.iter().filter(|rule| rule.0.matches(&subject)) {
            // An exit is often of the same class as its entrance, and refers to nothing.
            let Some(PropertyValue::ObjectValue(id @ 1..)) = subject.property(property) else { continue };
            let exit = objects.iter().find(|other| other.1.id() == id);
            let exit = exit.ok_or_else(|| {
                format!("the `{property}` of object {} is object {id}, which is gone", object.id())
            })?;
            let [from, to] = [outline.middle(), Outline::of(map, &exit.1).middle()]
                .map(|point| cells.to_nav(cell_at(map, point)));
            props.push((
                owner,
                Prop::Link(NavLink::one_way(from, to).cost(subject.cost(rules)?.unwrap_or(1.0))),
            ));
        }
    }
    Ok(props)
}

/// The way from one cell to the next along each axis. Isometric objects use the tile's height for both.
fn pitch(map: &Map) -> Vec2 {
    let (size, edge) =
        (UVec2::new(map.tile_width, map.tile_height).as_vec2(), map.hex_side_length.unwrap_or(0) as f32);
    match (map.orientation, map.stagger_axis) {
        (Orientation::Isometric, _) => Vec2::splat(size.y),
        (Orientation::Hexagonal, StaggerAxis::X) => size.with_x(f32::midpoint(size.x, edge)),
        (Orientation::Hexagonal, StaggerAxis::Y) => size.with_y(f32::midpoint(size.y, edge)),
        _ => size,
    }
}

fn centre(map: &Map, cell: IVec2) -> Vec2 {
    if map.orientation != Orientation::Hexagonal {
        return (cell.as_vec2() + 0.5) * pitch(map);
    }
    let half = UVec2::new(map.tile_width, map.tile_height).as_vec2() / 2.0;
    let (line, shift) =
        if map.stagger_axis == StaggerAxis::X { (cell.x, Vec2::Y) } else { (cell.y, Vec2::X) };
    let is_shifted = (line & 1 == 1) == (map.stagger_index == StaggerIndex::Odd);
    cell.as_vec2() * pitch(map) + half + if is_shifted { shift * half } else { Vec2::ZERO }
}

fn cell_at(map: &Map, point: Vec2) -> IVec2 {
    let guess = (point / pitch(map)).floor().clamp(Vec2::splat(-1e9), Vec2::splat(1e9)).as_ivec2();
    let around = (0..9).map(|index| guess - IVec2::new((index + 1) % 3 - 1, (index / 3 + 1) % 3 - 1));
    around
        .min_by(|&a, &b| centre(map, a).distance(point).total_cmp(&centre(map, b).distance(point)))
        .unwrap_or(guess)
}

struct Outline {
    corners: Vec<Vec2>,
    is_closed: bool,
}

impl Outline {
    fn of(map: &Map, object: &ObjectData) -> Self {
        let corners: Vec<Vec2> = match object.shape {
            // A tile object hangs from its bottom left, or on isometric maps from its bottom corner.
            ObjectShape::Rect { width, height } if object.tile_data().is_some() => match map.orientation {
                Orientation::Isometric => boxed(-pitch(map)),
                _ => boxed(Vec2::new(width, -height)),
            },
            ObjectShape::Rect { width, height }
            | ObjectShape::Capsule { width, height }
            | ObjectShape::Text { width, height, .. } => boxed(Vec2::new(width, height)),
            ObjectShape::Ellipse { width, height } => {
                let rim = (0..32).map(|step| Vec2::from_angle(step as f32 * std::f32::consts::TAU / 32.0));
                rim.map(|point| (point + 1.0) * Vec2::new(width, height) / 2.0).collect()
            }
            ObjectShape::Polygon { ref points } | ObjectShape::Polyline { ref points } => {
                points.iter().copied().map(Vec2::from).collect()
            }
            ObjectShape::Point(..) => vec![Vec2::ZERO],
        };
        let (origin, turn) = (Vec2::new(object.x, object.y), Vec2::from_angle(object.rotation.to_radians()));
        let is_closed = !matches!(object.shape, ObjectShape::Polyline { .. });
        Self { corners: corners.into_iter().map(|corner| origin + turn.rotate(corner)).collect(), is_closed }
    }

    fn bounds(&self) -> Rect {
        self.corners.iter().fold(Rect::EMPTY, |bounds, &corner| bounds.union_point(corner))
    }

    fn middle(&self) -> Vec2 {
        self.bounds().center()
    }

    /// A line covers what lies within half a cell of it.
    fn covers(&self, point: Vec2, cell_size: f32) -> bool {
        let edges = self.corners.iter().zip(self.corners.iter().cycle().skip(1));
        if self.is_closed {
            let crosses = |(a, b): &(&Vec2, &Vec2)| {
                (a.y > point.y) != (b.y > point.y)
                    && point.x < a.x + (point.y - a.y) / (b.y - a.y) * (b.x - a.x)
            };
            return edges.filter(crosses).count() % 2 == 1;
        }
        let mut segments =
            edges.take(self.corners.len().saturating_sub(1)).map(|(&a, &b)| Segment2d::new(a, b));
        segments.any(|segment| segment.closest_point(point).distance(point) <= cell_size / 2.0)
    }

    /// Row by row.
    fn cells(&self, map: &Map, bounds: IRect) -> Vec<IVec2> {
        let (low, high) = (cell_at(map, self.bounds().min) - 1, cell_at(map, self.bounds().max) + 1);
        let (low, high) = (low.max(bounds.min), high.min(bounds.max));
        let near = (low.y..=high.y).flat_map(|y| (low.x..=high.x).map(move |x| IVec2::new(x, y)));
        let covered: Vec<IVec2> =
            near.filter(|&cell| self.covers(centre(map, cell), pitch(map).min_element())).collect();
        if covered.is_empty() { vec![cell_at(map, self.middle())] } else { covered }
    }
}

fn boxed(size: Vec2) -> Vec<Vec2> {
    vec![Vec2::ZERO, size * Vec2::X, size, size * Vec2::Y]
}
