//! What both editors do with a map once they have read it.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use tilenav::limits::MAX_FOOTPRINT;
use tilenav::{MapError, Pos, Shape};

use super::live::{Cells, KnownTiles, LiveMap, ThinWalls, TileEntity};
use super::outline::Cover;
use super::progress::Progress;
use super::{EditorGrid, EditorNames};
use crate::grid::Ground;
use crate::grid::Placement;
use crate::sources::Locator;
use crate::sources::{Geometry, PartOfParent, side_between};
use crate::{Footprint, NavLevel, NavLink, NavObstacle, NavPlane, NavPos, NavTileArray, NavTilemap};

/// Where the cells of one Tiled map or LDtk level are, in the grid and in the space of its entity.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub geometry: Geometry,
    pub shape: Shape,
    pub placement: Placement,
}

impl Frame {
    pub fn new(geometry: Geometry, corner: NavPos) -> Result<Self, String> {
        let first_tile = Affine3A::from_translation(geometry.origin.extend(0.0));
        let placement = Placement::new(geometry.map_type, geometry.grid_size, corner, first_tile)
            .ok_or_else(|| MapError::InvalidPlacement.to_string())?;
        let shape = Shape::new(geometry.size.x, geometry.size.y).at(corner.core()).lattice(placement.lattice);
        shape.check().map_err(|error| error.to_string())?;
        Ok(Self { geometry, shape, placement })
    }

    /// A point of the entity's space, in lattice coordinates from the first tile.
    pub fn lattice_point(&self, point: Vec2) -> Vec2 {
        self.placement.lattice_vector(point - self.geometry.origin)
    }
}

pub(super) struct Reading {
    pub frame: Frame,
    pub editor_grid: EditorGrid,
    pub cells: Box<dyn Cells>,
    /// The loader's tilemaps, and any other entities that the cells ask about.
    pub wholes: Vec<Entity>,
    /// The entity of each object, or the map's if the loader spawns none, and what it stands for.
    pub objects: Vec<(Entity, Meaning)>,
}

#[derive(Default)]
pub(super) struct Meaning {
    pub cover: Cover,
    pub links: Vec<NavLink>,
}

/// The obstacles and links that were spawned for a map that has been read.
#[derive(Component)]
pub(super) struct Props(Vec<Entity>);

/// What an object was given when its map was first read, which new rules go by although it has moved since.
#[derive(Component, Clone, Copy)]
struct FirstRead {
    place: Affine3A,
    level: NavLevel,
}

type Imported = (NavTileArray, NavTilemap, EditorGrid, LiveMap, Props);

#[derive(SystemParam)]
pub(super) struct Importer<'w, 's> {
    pub commands: Commands<'w, 's>,
    pub progress: ResMut<'w, Progress>,
    pub locator: Locator<'w, 's>,
    children: Query<'w, 's, &'static Children, Allow<Disabled>>,
    ground: Res<'w, Ground>,
    known: ResMut<'w, KnownTiles>,
    props: Query<'w, 's, &'static Props>,
    parts: Query<'w, 's, (), (With<PartOfParent>, Allow<Disabled>)>,
    live: Query<'w, 's, &'static LiveMap>,
    tiles: Query<'w, 's, TileEntity>,
    objects: Query<'w, 's, (Option<&'static FirstRead>, Option<&'static NavLevel>), Allow<Disabled>>,
}

impl Importer<'_, '_> {
    pub fn is_in_grid(&self, entity: Entity) -> bool {
        self.props.contains(entity)
    }

    pub fn children_of(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.children.get(entity).into_iter().flatten().copied()
    }

    /// Where an object was in a map's space when that was first read; `None` if the game has despawned it.
    pub fn first_place(&self, object: Entity, map: Entity) -> Option<Affine3A> {
        let (first_read, _) = self.objects.get(object).ok()?;
        Some(first_read.map_or_else(|| self.locator.relative(object, map), |first| first.place))
    }

    /// Drops the failures of maps that are gone, and this one's own.
    pub fn start_over(&mut self, marked: Entity) {
        self.progress.failures.retain(|&map, _| map != marked && self.locator.exists(map));
    }

    pub fn publish_names(&mut self, marked: Entity, names: EditorNames) {
        self.progress.names.add_all(&names);
        self.commands.entity(marked).try_insert(names);
    }

    /// Puts a reading in place of the entity's last one. `marked` is the entity with the rules.
    pub fn import(&mut self, marked: Entity, entity: Entity, reading: Result<Reading, String>) {
        for &prop in self.props.get(entity).into_iter().flat_map(|props| &props.0) {
            self.commands.entity(prop).try_despawn();
        }
        let Reading { frame, editor_grid, cells, wholes, objects } = match reading {
            Ok(reading) => reading,
            Err(cause) => {
                self.commands.entity(entity).try_remove::<Imported>();
                return self.progress.fail(marked, cause);
            }
        };
        self.start_over(marked);
        if self.ground.plane.within(self.locator.affine(entity)) == NavPlane::XZ {
            let message = "its objects stand upright, but the plugin's plane is XZ; lay the map flat with `Transform::rotate_x(-FRAC_PI_2)`";
            self.progress.warn(marked, message.into());
        }
        let (mut props, mut walls) = (Vec::new(), Vec::new());
        for (owner, meaning) in objects {
            self.import_object(&frame, [entity, owner], meaning, &mut props, &mut walls);
        }
        let mut tiles: Vec<Entity> = wholes.iter().flat_map(|&whole| self.children_of(whole)).collect();
        // Tiles that the game has spawned need not be children of their tilemap.
        tiles.extend(self.live.get(entity).into_iter().flat_map(|live| &live.tiles));
        let mut live = LiveMap::new(cells, (frame.shape, frame.placement), wholes.into_iter(), walls);
        let were_valued = self.live.get(entity).into_iter().flat_map(|old| &old.valued);
        live.valued
            .extend(were_valued.filter(|&&tile| self.locator.exists(tile) || self.locator.is_disabled(tile)));
        for tile in tiles {
            live.update(tile, self.tiles.get(tile).ok().as_ref());
            if self.tiles.contains(tile) || self.locator.is_disabled(tile) {
                live.tiles.insert(tile);
                self.known.maps.insert(tile, entity);
            }
        }
        let (array, corner) =
            (NavTileArray::of(frame.geometry, live.finish_reading()), NavPos::of(frame.shape.corner));
        let config = NavTilemap::default().offset(IVec2::new(corner.x, corner.y)).level(corner.level);
        self.commands.entity(entity).try_insert((array, config, editor_grid, live, Props(props)));
    }

    fn import_object(
        &mut self,
        frame: &Frame,
        [map, owner]: [Entity; 2],
        Meaning { cover, links }: Meaning,
        props: &mut Vec<Entity>,
        walls: &mut Vec<ThinWalls>,
    ) {
        let Some((place, (first_read, own_level))) =
            self.first_place(owner, map).zip(self.objects.get(owner).ok())
        else {
            return;
        };
        let level = NavPos::of(frame.shape.corner).level;
        let given = first_read.map(|first| first.level).unwrap_or_default();
        if owner != map {
            // One that has outlived its level still has what that gave it.
            for &part in
                self.children.get(owner).into_iter().flatten().filter(|&&child| self.parts.contains(child))
            {
                self.commands.entity(part).try_despawn();
            }
            self.commands.entity(owner).try_insert(FirstRead { place, level });
            // One that the game has put on another level stays there.
            if level != given && own_level.copied().unwrap_or_default() == given {
                self.commands.entity(owner).try_insert(level);
            }
        }
        let part = || (PartOfParent, ChildOf(owner));
        props.extend(links.into_iter().map(|link| self.commands.spawn((link, part())).id()));
        for (anchor, footprint) in footprints(&frame.shape, &cover) {
            let centre = frame.placement.world(anchor, footprint.to_centre());
            let local = Transform::from_translation(place.inverse().transform_point3(centre));
            if local.is_finite() {
                props.push(self.commands.spawn((NavObstacle::new(footprint), local, level, part())).id());
            }
        }
        let both_ways = cover.walls.iter().flat_map(|&[a, b]| [[a, b], [b, a]]);
        let sides: Vec<_> = both_ways
            .filter_map(|beside| Some((beside[0], side_between(frame.shape.lattice, beside)?)))
            .collect();
        if !sides.is_empty() {
            walls.push(ThinWalls { owner, rest: place.translation.truncate(), sides, shift: None });
        }
    }
}

/// Few rectangles that make up the covered tiles, each by its bottom-left tile. On hexes a row is not straight.
fn footprints(map: &Shape, cover: &Cover) -> Vec<(Pos, Footprint)> {
    let longest = if map.lattice.is_hex() { 1 } else { MAX_FOOTPRINT as i32 };
    let (mut left, mut footprints) = (cover.tiles.clone(), Vec::new());
    while let Some(&anchor) = left.first() {
        let at = |x, y| Pos { x: anchor.x + x, y: anchor.y + y, ..anchor };
        let width = (0..longest).take_while(|&x| left.contains(&at(x, 0))).count() as i32;
        let height =
            (0..longest).take_while(|&y| (0..width).all(|x| left.contains(&at(x, y)))).count() as i32;
        for cell in 0..width * height {
            left.remove(&at(cell % width, cell / width));
        }
        footprints.push((anchor, Footprint::rect(width as u32, height as u32)));
    }
    footprints
}

/// Takes an entity and its children out of the grid, when its rules are removed.
pub(super) fn withdraw(mut entity: EntityWorldMut) {
    let (id, children) = (entity.id(), entity.get::<Children>().map(|children| children.to_vec()));
    entity.world_scope(|world| {
        for map in children.into_iter().flatten().chain([id]) {
            let Some(props) = world.get_entity_mut(map).ok().and_then(|mut map| map.take::<Props>()) else {
                continue;
            };
            world.entity_mut(map).remove::<Imported>();
            for prop in props.0 {
                world.try_despawn(prop).ok();
            }
        }
    });
}
