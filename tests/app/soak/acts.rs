//! All that the player does to the world, as plain data. Only a load writes to the world besides.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::Soak;
use crate::game::*;

macro_rules! parts {
    ($($name:ident),*) => {
        /// A component that the player sets.
        #[derive(Clone, Debug)]
        pub enum Part { $($name(Box<$name>)),* }

        $(impl From<$name> for Part {
            fn from(part: $name) -> Self {
                Self::$name(Box::new(part))
            }
        })*

        impl Part {
            fn insert(self, mut entity: EntityWorldMut) {
                match self { $(Self::$name(part) => _ = entity.insert(*part)),* }
            }
        }
    };
}
parts! {
    Transform, NavLevel, ChildOf, Disabled, Mover, FollowPath, PathRequest, AvoidOthers, Steering, HoldGround,
    NavTeam, Formation, InFormation, NavObstacle, ExtraCost, NavLink, NavTilemap, NavTileArray
}

#[derive(Clone, Debug)]
pub enum Act {
    Entity(Entity, Deed),
    Mark(CostLayer, NavPos, f32),
    /// A square of tiles that has no tilemap, row by row from its corner.
    InsertChunk(NavPos, TilemapType, Vec<NavTile>),
    RemoveChunk(NavPos),
}

#[derive(Clone, Debug)]
pub enum Deed {
    /// The entity is made, with nothing on it.
    Spawn,
    /// A tilemap takes its tiles with it.
    Despawn,
    Insert(Part),
    RemoveParent,
    RemoveAvoidance,
    RemoveSteering,
    LeaveGroup,
    Enable,
    StopNow,
    StopOnNextTile,
    Pause(bool),
    FinishLink,
    AbortLink,
    FinishJump,
    Push(Vec3),
    KnockBack(Vec2),
    Face(Dir2),
    FallIn,
    BecomeTilemap(u32, TilemapType),
    Paint(TilePos, Option<NavTile>),
}

impl Act {
    pub fn apply(self, game: &mut Game) {
        match self {
            Self::Entity(entity, deed) => deed.apply(game, entity),
            Self::Mark(layer, tile, cost) => game.grid_mut().set_layer_costs(layer, [(tile, cost)]).unwrap(),
            Self::InsertChunk(corner, map_type, tiles) => {
                let layout = GridLayout::new(Vec2::splat(TILE)).map_type(map_type).level(corner.level);
                let side = tiles.len().isqrt() as i32;
                let tile = |pos: NavPos| tiles[((pos.y - corner.y) * side + pos.x - corner.x) as usize];
                let offset = IVec2::new(corner.x, corner.y);
                game.grid_mut().insert_chunk(layout, offset, UVec2::splat(side as u32), tile).unwrap();
            }
            Self::RemoveChunk(corner) => assert!(game.grid_mut().remove_chunk(corner)),
        }
    }
}

impl Deed {
    fn apply(self, game: &mut Game, entity: Entity) {
        match self {
            Self::Spawn => {}
            Self::Despawn => {
                let storage = game.get::<TileStorage>(entity).cloned();
                let tiles = storage.iter().flat_map(TileStorage::iter).flatten();
                tiles.chain([&entity]).for_each(|&entity| game.edit(entity).despawn());
            }
            Self::Insert(part) => part.insert(game.edit(entity)),
            Self::RemoveParent => _ = game.edit(entity).remove::<ChildOf>(),
            Self::RemoveAvoidance => _ = game.edit(entity).remove::<AvoidOthers>(),
            Self::RemoveSteering => _ = game.edit(entity).remove::<Steering>(),
            Self::LeaveGroup => _ = game.edit(entity).remove::<InFormation>(),
            Self::Enable => _ = game.edit(entity).remove::<Disabled>(),
            Self::StopNow => _ = game.edit(entity).stop_now(),
            Self::StopOnNextTile => _ = game.edit(entity).stop_on_next_tile(),
            Self::Pause(is_paused) => game.follow(entity).set_paused(is_paused),
            Self::FinishLink => game.follow(entity).finish_link(),
            Self::AbortLink => game.follow(entity).abort_link(),
            Self::FinishJump => game.follow(entity).finish_jump(),
            Self::Push(way) => game.world_mut().get_mut::<Transform>(entity).unwrap().translation += way,
            Self::KnockBack(velocity) => _ = game.edit(entity).push(velocity),
            Self::Face(direction) => _ = game.edit(entity).face(direction),
            Self::FallIn => _ = game.edit(entity).fall_in(),
            Self::BecomeTilemap(side, map_type) => {
                game.edit(entity).insert(tilemap_parts(TilemapSize::new(side, side))).insert(map_type);
            }
            Self::Paint(pos, look) => paint(game, entity, pos, look),
        }
    }
}

fn paint(game: &mut Game, tilemap: Entity, pos: TilePos, look: Option<NavTile>) {
    if let Some(mut array) = game.world_mut().get_mut::<NavTileArray>(tilemap) {
        return array.set(pos.into(), look).unwrap();
    }
    let mut storage = game.world_mut().get_mut::<TileStorage>(tilemap).unwrap();
    match (storage.get(&pos), look) {
        (Some(tile), None) => {
            storage.remove(&pos);
            game.edit(tile).despawn();
        }
        (tile, Some(look)) => {
            let tile = tile.unwrap_or_else(|| game.spawn_tile(tilemap, pos));
            game.edit(tile).insert(look);
        }
        (None, None) => {}
    }
}

impl Soak {
    pub fn act(&mut self, act: Act) {
        if self.setting.is_traced {
            println!("{} does {act:?}", self.frame);
        }
        self.record_act(&act);
        act.apply(&mut self.game);
    }

    pub fn act_on(&mut self, entity: Entity, deed: Deed) {
        self.act(Act::Entity(entity, deed));
    }

    pub fn insert(&mut self, entity: Entity, part: impl Into<Part>) {
        self.act_on(entity, Deed::Insert(part.into()));
    }

    pub fn spawn(&mut self, parts: impl IntoIterator<Item = Part>) -> Entity {
        let entity = self.game.spawn(());
        self.act_on(entity, Deed::Spawn);
        parts.into_iter().for_each(|part| self.insert(entity, part));
        entity
    }
}
