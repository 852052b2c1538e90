//! Saves and loads a game through Bevy's world serialization.

use bevy::asset::{AssetPath, LoadFromPath, UntypedHandle};
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy::world_serialization::serde::WorldDeserializer;
use bevy::world_serialization::{DynamicWorld, DynamicWorldBuilder};
use bevy_tilenav::prelude::*;
use serde::de::DeserializeSeed;

use crate::game::*;

struct NoAssets;

impl LoadFromPath for NoAssets {
    fn load_from_path_erased(&mut self, _: std::any::TypeId, path: AssetPath<'static>) -> UntypedHandle {
        panic!("the save names the asset {path}")
    }
}

pub fn new_game() -> Game {
    new_game_with(TileNavPlugin::default())
}

/// Two games on the same map: one to save, and one to load into.
pub fn twin_games(drawing: &str) -> [Game; 2] {
    [(); 2].map(|()| {
        let mut game = new_game();
        game.spawn_tilemap(drawing, NavTilemap::default());
        game
    })
}

pub fn new_game_with(plugin: TileNavPlugin) -> Game {
    let mut game = Game::with_plugin(plugin);
    game.register_type::<Name>();
    game.register_type::<ChildOf>().register_type::<Children>();
    game
}

/// Saves all that have a name.
pub fn save(game: &mut Game) -> String {
    let named: Vec<Entity> =
        game.world_mut().query_filtered::<Entity, With<Name>>().iter(game.world()).collect();
    save_entities(game, &named)
}

pub fn save_entities(game: &Game, entities: &[Entity]) -> String {
    let registry = game.world().resource::<AppTypeRegistry>().read();
    let builder =
        DynamicWorldBuilder::from_world(game.world(), &registry).deny_component::<GlobalTransform>();
    builder
        .deny_component::<TransformTreeChanged>()
        .extract_entities(entities.iter().copied())
        .build()
        .serialize(&registry)
        .unwrap()
}

/// Returns the entity that each saved one has become.
pub fn load(game: &mut Game, text: &str) -> EntityHashMap<Entity> {
    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let reader = WorldDeserializer { type_registry: &registry.read(), load_from_path: &mut NoAssets };
    let scene: DynamicWorld = reader.deserialize(&mut ron::Deserializer::from_str(text).unwrap()).unwrap();
    let mut twins = EntityHashMap::default();
    scene.write_to_world_with(game.world_mut(), &mut twins, &registry.read()).unwrap();
    twins
}

#[track_caller]
pub fn named(game: &mut Game, name: &str) -> Entity {
    let mut names = game.world_mut().query::<(Entity, &Name)>();
    let found = names.iter(game.world()).find(|entry| entry.1.as_str() == name);
    found.unwrap_or_else(|| panic!("nothing is named {name}")).0
}

/// Checks that each named entity has the same settings in both games.
pub fn assert_same_settings(fresh: &mut Game, loaded: &mut Game) {
    let mut names = fresh.world_mut().query::<(Entity, &Name)>();
    for (entity, name) in names.iter(fresh.world()) {
        let twin = named(loaded, name);
        macro_rules! compare {
            ($($type:ty),*) => {$(assert_eq!(loaded.get::<$type>(twin), fresh.get(entity), "{name}");)*};
        }
        compare!(Mover, Steering, Formation, AvoidOthers, HoldGround, NavTeam, NavLevel, PathRequest);
        compare!(NavTile, NavTilemap, NavLink, NavObstacle, ExtraCost, LayerCosts, NavTiled, NavLdtk);
        assert_eq!(description(loaded, twin), description(fresh, entity), "{name}");
    }
}

/// The settings of those components that also hold state, or name entities.
fn description(game: &Game, entity: Entity) -> String {
    let follow = game.get::<FollowPath>(entity).map(|it| {
        let waits = [it.waits_at_links(), it.waits_at_jumps()];
        (it.speed(), it.patience(), it.is_paused(), it.is_slowed_by_cost(), it.is_velocity_only(), waits)
    });
    let field =
        game.get::<FlowField>(entity).map(|it| (it.mover(), it.goal(), it.get_max_cost(), it.is_at_once()));
    let failure = game.get::<NoPath>(entity).map(|it| (it.error(), it.is_waiting()));
    let group = game.get::<InFormation>(entity).map(|it| game.get::<Name>(it.0));
    let members = game.get::<FormationMembers>(entity).map(RelationshipTarget::len);
    format!("{follow:?} {field:?} {failure:?} {group:?} {members:?}")
}
