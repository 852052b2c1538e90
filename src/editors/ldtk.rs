//! Follows the projects of `bevy_ecs_ldtk`, and the levels that it spawns.

mod cells;
mod level;
mod matching;
mod project;
mod rules;

use std::collections::BTreeMap;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::system::SystemParam;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use bevy_ecs_ldtk::assets::LdtkProjectData;
use bevy_ecs_ldtk::ldtk::Level;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tilemap::map::TilemapSize;
use level::{Reader, Spawned};
use project::Project;
pub use rules::{LdtkMatch, NavLdtk};

use super::EditorGrid;
use super::names::Findings;
use super::reading::{Importer, withdraw};
use crate::NavPos;

#[derive(SystemParam)]
pub(super) struct Loader<'w, 's> {
    server: Option<Res<'w, AssetServer>>,
    projects: Option<Res<'w, Assets<LdtkProject>>>,
    externals: Option<Res<'w, Assets<LdtkExternalLevel>>>,
    settings: Option<Res<'w, LdtkSettings>>,
    levels: Query<'w, 's, &'static LevelIid, Without<Respawn>>,
    layers: Query<'w, 's, (&'static LayerMetadata, Has<TilemapSize>), Allow<Disabled>>,
    entities: Query<'w, 's, (Entity, &'static EntityIid), Allow<Disabled>>,
}

pub(super) fn read_projects(
    loader: Loader,
    marked: Query<(Entity, Ref<NavLdtk>, &LdtkProjectHandle)>,
    mut importer: Importer,
    // A level that the loader fills again gets new layers, so any one of them tells whether it is as read.
    mut known_layers: Local<EntityHashMap<Vec<Entity>>>,
) {
    let (Some(server), Some(projects), Some(settings)) = (&loader.server, &loader.projects, &loader.settings)
    else {
        return;
    };
    known_layers.retain(|&level, _| loader.levels.contains(level) || importer.locator.is_disabled(level));
    for (root, rules, handle) in &marked {
        if rules.is_added() {
            importer.start_over(root);
        }
        let project =
            importer.progress.is_loaded(server, root, handle.id()).then(|| projects.get(handle)).flatten();
        let mut levels: Vec<Entity> =
            importer.children_of(root).filter(|&child| loader.levels.contains(child)).collect();
        let has_content = levels.iter().any(|&level| importer.is_in_grid(level));
        if rules.is_changed() {
            for level in &levels {
                known_layers.remove(level);
            }
        }
        levels.retain(|&level| {
            let layers = || importer.children_of(level).filter(|&child| loader.layers.contains(child));
            let is_read = known_layers
                .get(&level)
                .is_some_and(|known| layers().next().is_none_or(|first| known.contains(&first)));
            let is_due = !is_read && project.is_some();
            known_layers.extend(is_due.then(|| (level, layers().collect())));
            is_due
        });
        match project {
            Some(project) if !levels.is_empty() => {
                loader.read(root, (&rules, project, settings), &levels, &mut importer);
            }
            _ if has_content => {}
            _ => importer.progress.wait_for(root),
        }
    }
}

impl Loader<'_, '_> {
    /// A level with its layers, which may be in a file of its own.
    fn level<'a>(&'a self, project: &'a LdtkProject, iid: &String) -> Option<&'a Level> {
        let loaded = match project.data() {
            LdtkProjectData::Standalone(project) => project.get_loaded_level_by_iid(iid),
            LdtkProjectData::Parent(project) => {
                project.get_external_level_by_iid(self.externals.as_ref()?, iid)
            }
        };
        loaded.map(|level| level.raw())
    }

    fn read(
        &self,
        root: Entity,
        (rules, asset, settings): (&NavLdtk, &LdtkProject, &LdtkSettings),
        levels: &[Entity],
        importer: &mut Importer,
    ) {
        let project = Project {
            rules,
            json: asset.json_data(),
            levels: asset.iter_raw_levels().filter_map(|level| self.level(asset, &level.iid)).collect(),
            is_laid_out: matches!(
                settings.level_spawn_behavior,
                LevelSpawnBehavior::UseWorldTranslation { .. }
            ),
        };
        let (names, mut findings) = (project.names(), Findings::default());
        if !rules.allows_missing_names {
            names.check(&project.wanted_names(), &importer.progress.names, &mut findings);
        }
        project.check_use(&names, &mut findings);
        let spawned =
            importer.children_of(root).filter_map(|it| self.level(asset, self.levels.get(it).ok()?.get()));
        let unplaced = spawned.filter(|it| (it.world_x, it.world_y) == (-1, -1)).count();
        if project.is_laid_out && unplaced > 1 {
            findings.errors.push(
                "the levels of a horizontal or vertical layout have no place, so the loader puts them on top of each \
                 other; give the world a free or GridVania layout"
                    .into(),
            );
        }
        importer.publish_names(root, names);
        let cell_size = importer.progress.report(root, findings).and_then(|()| project.cell_size());
        // A project that is spawned twice has each entity twice, and its own come last.
        let mut entities: Vec<_> = self.entities.iter().map(|(entity, iid)| (iid.as_str(), entity)).collect();
        entities.sort_by_cached_key(|entry| importer.locator.is_below(entry.1, root));
        let entities: BTreeMap<&str, Entity> = entities.into_iter().collect();
        for &entity in levels {
            let Some(level) = self.levels.get(entity).ok().and_then(|iid| self.level(asset, iid.get()))
            else {
                continue;
            };
            let tilemaps = importer.children_of(entity).filter_map(|child| {
                self.layers
                    .get(child)
                    .ok()
                    .filter(|layer| layer.1)
                    .map(|layer| (child, layer.0.layer_def_uid))
            });
            let excluded = &settings.exclusions.layer_identifiers;
            let spawned =
                Spawned { level: entity, tilemaps: tilemaps.collect(), entities: &entities, excluded };
            let mut findings = Findings::default();
            let reading = cell_size.clone().and_then(|cell_size| {
                Reader { project: &project, cell_size, level, spawned }.read(&mut findings)
            });
            let reading = importer.progress.report(root, findings).and(reading);
            if let Ok(reading) = &reading {
                let whole = EditorGrid { origin: NavPos::new(0, -1).on(rules.level) };
                importer.commands.entity(root).try_insert(if project.is_laid_out {
                    whole
                } else {
                    reading.editor_grid
                });
            }
            importer.import(root, entity, reading);
        }
    }
}

fn unmark(mut world: DeferredWorld, context: HookContext) {
    world.commands().entity(context.entity).queue_silenced(withdraw);
}
