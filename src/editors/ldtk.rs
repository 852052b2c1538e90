//! Follows the projects of `bevy_ecs_ldtk`, and the levels that it spawns.

mod level;
mod rules;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::system::SystemParam;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use bevy_ecs_ldtk::assets::LdtkProjectData;
use bevy_ecs_ldtk::ldtk::Level;
use bevy_ecs_ldtk::prelude::*;
pub use rules::{LdtkMatch, NavLdtk};

use super::EditorGrid;
use super::reading::{Importer, withdraw};
use crate::NavPos;

#[derive(SystemParam)]
pub(super) struct Loader<'w, 's> {
    server: Option<Res<'w, AssetServer>>,
    projects: Option<Res<'w, Assets<LdtkProject>>>,
    externals: Option<Res<'w, Assets<LdtkExternalLevel>>>,
    settings: Option<Res<'w, LdtkSettings>>,
    levels: Query<'w, 's, (Entity, &'static LevelIid, Option<&'static Children>), Without<Respawn>>,
    entities: Query<'w, 's, (Entity, &'static EntityIid)>,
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
}

pub(super) fn read_projects(
    loader: Loader,
    marked: Query<(Entity, Ref<NavLdtk>, &LdtkProjectHandle, Option<&Children>)>,
    mut importer: Importer,
    // A level that the loader fills again gets new layers, so its first child tells whether it is as read.
    mut first_children: Local<EntityHashMap<Option<Entity>>>,
) {
    let (Some(server), Some(projects), Some(settings)) = (&loader.server, &loader.projects, &loader.settings)
    else {
        return;
    };
    let is_laid_out = matches!(settings.level_spawn_behavior, LevelSpawnBehavior::UseWorldTranslation { .. });
    first_children.retain(|&level, _| loader.levels.contains(level));
    for (root, rules, handle, children) in &marked {
        if rules.is_added() {
            importer.start_over(root);
        }
        let project =
            importer.progress.is_loaded(server, root, handle.id()).then(|| projects.get(handle)).flatten();
        let mut has_content = false;
        for (entity, iid, layers) in
            children.into_iter().flatten().filter_map(|&child| loader.levels.get(child).ok())
        {
            has_content |= importer.is_in_grid(entity);
            let Some((project, level)) =
                project.and_then(|project| Some((project, loader.level(project, iid.get())?)))
            else {
                continue;
            };
            let first_child = layers.and_then(|layers| layers.first().copied());
            if first_children.insert(entity, first_child) == Some(first_child) && !rules.is_changed() {
                continue;
            }
            let definitions = &project.json_data().defs;
            let reading = rules.cell_size(project.json_data()).and_then(|cell_size| {
                let reader = level::Reader { rules: &rules, definitions, cell_size, is_laid_out };
                let owner = |iid: &str| {
                    loader.entities.iter().find(|entry| entry.1.as_str() == iid).map(|entry| entry.0)
                };
                reader.read(level, |iid| loader.level(project, iid), owner)
            });
            if let Ok(reading) = &reading {
                let whole = if is_laid_out {
                    EditorGrid { origin: NavPos::new(0, -1).on(rules.level) }
                } else {
                    reading.cells
                };
                importer.commands.entity(root).try_insert(whole);
                has_content = true;
            }
            importer.import(root, entity, reading);
        }
        if !has_content {
            importer.progress.wait_for(root);
        }
    }
}

fn unmark(mut world: DeferredWorld, context: HookContext) {
    world.commands().entity(context.entity).queue_silenced(withdraw);
}
