//! What both editors do with a map once they have read it.

use std::collections::{BTreeMap, BTreeSet};

use bevy::asset::{RecursiveDependencyLoadState, UntypedAssetId};
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;

use super::{EditorGrid, NavMapFailed};
use crate::grid::Locator;
use crate::grid::Placement;
use crate::sources::DenseTiles;
use crate::{Footprint, NavGrid, NavLink, NavObstacle, NavPos, NavTilemap};

/// One Tiled map or LDtk level.
pub(super) struct Reading {
    pub dense_tiles: DenseTiles,
    pub corner: NavPos,
    pub cells: EditorGrid,
    /// Each goes under the entity that the loader made for its object.
    pub props: Vec<(Option<Entity>, Prop)>,
}

pub(super) enum Prop {
    /// By its bottom-left tile.
    Obstacle(NavPos, UVec2),
    Link(NavLink),
}

/// The props that were spawned for a map that has been read.
#[derive(Component)]
pub(super) struct Props(Vec<Entity>);

#[derive(Resource, Default)]
pub(super) struct Progress {
    /// Whether any marked map was still loading in this run.
    pub is_loading: bool,
    /// A failure outlives its entity, until a map is marked or read.
    failures: BTreeMap<Entity, String>,
    unannounced: Vec<NavMapFailed>,
}

impl Progress {
    pub fn fail(&mut self, map: Entity, cause: String) {
        if self.failures.insert(map, cause.clone()).as_ref() != Some(&cause) {
            error!("the map {map} is not navigable: {cause}");
            self.unannounced.push(NavMapFailed { map, cause });
        }
    }

    /// Whether an asset and all that it needs are there. A failure is recorded.
    pub fn is_loaded(&mut self, server: &AssetServer, map: Entity, asset: impl Into<UntypedAssetId>) -> bool {
        match server.get_recursive_dependency_load_state(asset) {
            Some(RecursiveDependencyLoadState::Failed(error)) => {
                self.fail(map, error.to_string());
                false
            }
            state => state.is_none_or(|state| state.is_loaded()),
        }
    }

    /// Makes requests wait for a map that has nothing in the grid yet.
    pub fn wait_for(&mut self, map: Entity) {
        self.is_loading |= !self.failures.contains_key(&map);
    }
}

pub(super) fn publish(mut commands: Commands, mut grid: ResMut<NavGrid>, mut progress: ResMut<Progress>) {
    let (is_loading, failure) = (std::mem::take(&mut progress.is_loading), progress.failures.values().next());
    if (grid.is_loading, grid.load_failure.as_ref()) != (is_loading, failure) {
        (grid.is_loading, grid.load_failure) = (is_loading, failure.cloned());
    }
    progress.unannounced.drain(..).for_each(|failure| commands.trigger(failure));
}

#[derive(SystemParam)]
pub(super) struct Importer<'w, 's> {
    pub commands: Commands<'w, 's>,
    pub progress: ResMut<'w, Progress>,
    locator: Locator<'w, 's>,
    props: Query<'w, 's, &'static Props>,
    all_dense_tiles: Query<'w, 's, (), With<DenseTiles>>,
}

impl Importer<'_, '_> {
    pub fn is_in_grid(&self, entity: Entity) -> bool {
        self.all_dense_tiles.contains(entity)
    }

    /// Drops the failures of maps that are gone, and this one's own.
    pub fn start_over(&mut self, marked: Entity) {
        self.progress.failures.retain(|&map, _| map != marked && self.locator.exists(map));
    }

    /// Puts a reading in place of the entity's last one. `marked` is the entity with the rules.
    pub fn import(&mut self, marked: Entity, entity: Entity, reading: Result<Reading, String>) {
        for &prop in self.props.get(entity).into_iter().flat_map(|props| &props.0) {
            self.commands.entity(prop).try_despawn();
        }
        let Reading { dense_tiles, corner, cells, props } = match reading {
            Ok(reading) => reading,
            Err(cause) => {
                self.commands.entity(entity).try_remove::<(DenseTiles, NavTilemap, EditorGrid, Props)>();
                return self.progress.fail(marked, cause);
            }
        };
        self.start_over(marked);
        let geometry = dense_tiles.geometry;
        let frame = self.locator.affine(entity) * Affine3A::from_translation(geometry.origin.extend(0.0));
        let placement = Placement::new(geometry.map_type, geometry.grid_size, corner, frame);
        let spawn = |(owner, prop): (Option<Entity>, Prop)| {
            let owner = owner.filter(|&owner| self.locator.exists(owner)).unwrap_or(entity);
            Some(match prop {
                Prop::Link(link) => self.commands.spawn((link, ChildOf(owner))).id(),
                Prop::Obstacle(anchor, size) => {
                    let (footprint, space) = (Footprint::rect(size.x, size.y), self.locator.affine(owner));
                    let centre = placement?.world(anchor.core(), footprint.to_centre());
                    let local = (space.matrix3.determinant() != 0.0)
                        .then(|| space.inverse().transform_point3(centre))?;
                    let parts = (
                        NavObstacle::new(footprint),
                        Transform::from_translation(local),
                        anchor.level,
                        ChildOf(owner),
                    );
                    self.commands.spawn(parts).id()
                }
            })
        };
        let props = Props(props.into_iter().filter_map(spawn).collect());
        let config = NavTilemap::default().offset(IVec2::new(corner.x, corner.y)).level(corner.level);
        self.commands.entity(entity).try_insert((dense_tiles, config, cells, props));
    }
}

/// Takes an entity and its children out of the grid, when its rules are removed.
pub(super) fn withdraw(mut entity: EntityWorldMut) {
    let (id, children) = (entity.id(), entity.get::<Children>().map(|children| children.to_vec()));
    entity.world_scope(|world| {
        for map in children.into_iter().flatten().chain([id]) {
            let Some(props) = world.get_entity_mut(map).ok().and_then(|mut map| map.take::<Props>()) else {
                continue;
            };
            world.entity_mut(map).remove::<(DenseTiles, NavTilemap, EditorGrid)>();
            for prop in props.0 {
                world.try_despawn(prop).ok();
            }
        }
    });
}

/// Checks that a file has something that a rule names.
pub(super) fn require(kind: &str, name: &str, known: &BTreeSet<String>) -> Result<(), String> {
    if known.contains(name) {
        return Ok(());
    }
    let list: Vec<String> = known.iter().map(|name| format!("`{name}`")).collect();
    Err(format!(
        "a rule names the {kind} `{name}`, but the file has {}",
        if list.is_empty() { "none".into() } else { list.join(", ") }
    ))
}
