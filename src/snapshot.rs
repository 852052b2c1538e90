//! Saves all that decides what the plugin does next, and puts it back.

mod column;

use std::fmt;
use std::sync::Arc;

use bevy::ecs::change_detection::Tick;
use bevy::ecs::component::Mutable;
use bevy::ecs::entity::{EntityHashSet, MapEntities};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::SpawnDetails;
use bevy::prelude::*;
use column::{Column, Columns, Mapper, Restore};

use crate::crowd::{Member, SavedCrowd, StandIns};
use crate::follow::{Body, Knockback, Leader, Pose, SeenGrid};
use crate::formation::{Duty, Group};
use crate::grid::{Fit, Notices, SavedGrid};
use crate::id::NavId;
use crate::order::{Asleep, Order, Runs};
use crate::plan::{PathIndex, Planner};
use crate::schedule::Workload;
use crate::sources::{Announced, Applied, CopiedCosts, NextEdits, Unapplied};
use crate::steering::{Disc, Discs, Facing};
use crate::walking::{Aim, Stride};
use crate::{
    AvoidOthers, ExtraCost, FlowField, FollowPath, Formation, GoalSet, HoldGround, InFormation, InGoalSet,
    LayerCosts, Mover, NavCrowd, NavGrid, NavLevel, NavLink, NavMotion, NavObstacle, NavSettings, NavTeam,
    NavTilemap, NavVelocity, NoPath, Path, PathRequest, Steering,
};

/// All that decides what the plugin does next, for rollback. After a [`restore`](Self::restore), the same inputs in the same
/// frames give the same game again, bit for bit.
///
/// It holds the grid with its indexes, the searches under way, and every component of this crate but those of tiles and
/// tilemaps. Of agents, obstacles and links it also holds the `Transform`, the [`NavLevel`] and whether they are `Disabled`.
/// The game restores the rest: its own state, its clock, its tiles, and which entities there are.
///
/// Take and restore it outside the [`NavSystems`](crate::NavSystems). A clone is free. It is not a save file: it lives in
/// memory, and belongs to the `World` that it was taken from.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// let mut app = App::new();
/// app.add_plugins(TileNavPlugin::default()).insert_resource(NavGrid::from_text(GridLayout::default(), "....")?);
/// let agent = app.world_mut().spawn((Transform::default(), PathRequest::to(NavPos::new(3, 0)))).id();
///
/// let snapshot = NavSnapshot::take(app.world_mut());
/// app.update();
/// assert!(app.world().entity(agent).contains::<Path>());
///
/// snapshot.restore(app.world_mut());
/// assert!(app.world().entity(agent).contains::<PathRequest>() && !app.world().entity(agent).contains::<Path>());
/// # Ok::<(), BevyError>(())
/// ```
#[derive(Clone)]
pub struct NavSnapshot(Arc<Saved>);

struct Saved {
    /// Tells the entities that have been spawned since.
    tick: Tick,
    ids: Column<NavId, NotTilemap>,
    /// Those that games insert come before those that they require.
    components: Vec<Box<dyn Restore>>,
    /// Bevy's and the game's, which count only on entities that have an id.
    shared_components: Vec<Box<dyn Restore>>,
    resources: Vec<RestoreResource>,
}

type NotTilemap = Without<NavTilemap>;
type RestoreResource = Box<dyn Fn(&mut World, &mut Mapper) + Send + Sync>;

impl fmt::Debug for NavSnapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NavSnapshot")
            .field("entities", &self.0.ids.entities().count())
            .finish_non_exhaustive()
    }
}

impl NavSnapshot {
    /// Saves the plugin's state. The cost follows the number of agents and the edits since the last snapshot. Only the first
    /// one copies the whole grid.
    pub fn take(world: &mut World) -> Self {
        world.flush();
        Self(Arc::new(Saved {
            ids: Column::take(world, Clone::clone),
            components: take_components(world),
            shared_components: take_shared_components(world),
            resources: take_resources(world),
            tick: world.increment_change_tick(),
        }))
    }

    /// Puts the plugin's state back. It may be called many times, and triggers none of the plugin's events.
    ///
    /// It spawns and despawns nothing. An entity that is gone counts as just despawned, and one that has been spawned since
    /// counts as just spawned.
    pub fn restore(&self, world: &mut World) {
        self.0.restore(world, &mut Mapper(None));
    }

    /// Does the same after the game has brought entities back under other ids. `mapper` leads from the id that each had at
    /// the snapshot to the one that it has now. They need none of the plugin's components.
    pub fn restore_mapped(&self, world: &mut World, mapper: &mut impl EntityMapper) {
        self.0.restore(world, &mut Mapper(Some(mapper)));
    }
}

fn take_components(world: &mut World) -> Vec<Box<dyn Restore>> {
    let mut columns = Columns::<()>::of(world);
    // To lose its `FollowPath` may cost an agent its `Path`, so that comes back afterward.
    columns.copy::<FollowPath>().copy::<PathRequest>().copy_with(Path::twin).copy::<NoPath>().copy::<Mover>();
    columns.copy::<AvoidOthers>().copy::<Steering>().copy::<HoldGround>().compare::<NavTeam>();
    columns.copy::<Formation>().compare::<InFormation>();
    columns.copy::<GoalSet>().compare::<InGoalSet>();
    columns
        .copy::<NavObstacle>()
        .copy::<ExtraCost>()
        .copy::<NavLink>()
        .copy::<LayerCosts>()
        .copy::<FlowField>();
    columns
        .copy::<Stride>()
        .copy::<Aim>()
        .copy::<Member>()
        .copy::<Disc>()
        .copy::<Facing>()
        .copy::<NavVelocity>();
    columns.copy::<Group>().copy::<Duty>().copy::<Leader>().copy::<Knockback>();
    columns
        .copy::<NavMotion>()
        .copy_or_drop::<Body>(|body, world| body.vacate(&mut world.into()))
        .copy::<Pose>();
    columns.copy::<Order>().copy::<Fit>().copy::<Asleep>();
    columns.copy_or_drop::<Applied>(|applied, world| {
        world.get_resource_or_init::<Unapplied>().0.push((NavId::default(), applied.clone()));
    });
    columns.done()
}

fn take_shared_components(world: &mut World) -> Vec<Box<dyn Restore>> {
    let mut columns = Columns::<(With<NavId>, NotTilemap)>::of(world);
    columns.copy::<Transform>().copy::<NavLevel>().copy::<Disabled>();
    columns.done()
}

fn take_resources(world: &mut World) -> Vec<RestoreResource> {
    let resources = [
        saved(world, NavGrid::save, |grid, saved: &SavedGrid, _| grid.restore(saved)),
        saved(world, NavCrowd::save, |crowd, saved: &SavedCrowd, mapper| {
            crowd.restore(saved);
            mapper.map(crowd);
        }),
        saved(world, NextEdits::share, |edits, shared: &Arc<_>, _| edits.replay(shared)),
        cloned::<NavSettings>(world),
        cloned::<Workload>(world),
        cloned::<Runs>(world),
        cloned::<Announced>(world),
        cloned::<Unapplied>(world),
        cloned::<SeenGrid>(world),
        cloned::<StandIns>(world),
        mapped::<CopiedCosts>(world),
        mapped::<Planner>(world),
        mapped::<PathIndex>(world),
        mapped::<Discs>(world),
    ];
    resources.into_iter().flatten().collect()
}

/// `None` if the game has left out the plugin that adds the resource.
fn saved<R: Resource + Component<Mutability = Mutable> + Default, S: Send + Sync + 'static>(
    world: &mut World,
    save: fn(&mut R) -> S,
    restore: fn(&mut R, &S, &mut Mapper),
) -> Option<RestoreResource> {
    let saved = save(world.get_resource_mut::<R>()?.bypass_change_detection());
    Some(Box::new(move |world, mapper| restore(&mut world.get_resource_or_init::<R>(), &saved, mapper)))
}

fn cloned<R: Resource + Component<Mutability = Mutable> + Default + Clone>(
    world: &mut World,
) -> Option<RestoreResource> {
    saved(world, |resource: &mut R| resource.clone(), |resource, saved, _| resource.clone_from(saved))
}

fn mapped<R: Resource + Component<Mutability = Mutable> + Default + Clone + MapEntities>(
    world: &mut World,
) -> Option<RestoreResource> {
    saved(
        world,
        |resource: &mut R| resource.clone(),
        |resource, saved, mapper| {
            resource.clone_from(saved);
            mapper.map(resource);
        },
    )
}

impl Saved {
    fn columns(&self) -> impl Iterator<Item = &dyn Restore> {
        let ids: &dyn Restore = &self.ids;
        self.components
            .iter()
            .map(AsRef::as_ref)
            .chain([ids])
            .chain(self.shared_components.iter().map(AsRef::as_ref))
    }

    /// Hooks run as components come and go, and disturb the plugin's state. So that is written only after all have.
    fn restore(&self, world: &mut World, mapper: &mut Mapper) {
        world.flush();
        let newcomers = self.newcomers(world, mapper);
        for column in self.columns() {
            column.restore_presence(world, mapper, &newcomers);
        }
        for restore in &self.resources {
            restore(world, mapper);
        }
        for column in self.columns() {
            column.restore_values(world, mapper);
        }
        for &entity in &newcomers {
            start_afresh(&mut world.entity_mut(entity));
        }
        let placed: Vec<Entity> =
            world.query_filtered::<Entity, (With<Applied>, Allow<Disabled>)>().iter(world).collect();
        if let Some(mut notices) = world.get_resource_mut::<Notices>() {
            notices.recheck = placed;
            notices.has_lost_mover = true;
        }
    }

    /// The entities that have been spawned since, and stand for none of the snapshot's.
    fn newcomers(&self, world: &mut World, mapper: &mut Mapper) -> EntityHashSet {
        let now = world.change_tick();
        let mut ours =
            world.query_filtered::<(Entity, SpawnDetails), (With<NavId>, NotTilemap, Allow<Disabled>)>();
        let is_new = |spawn: SpawnDetails| spawn.spawn_tick().is_newer_than(self.tick, now);
        let mut newcomers: EntityHashSet =
            ours.iter(world).filter(|it| is_new(it.1)).map(|it| it.0).collect();
        if !newcomers.is_empty() {
            self.ids.entities().for_each(|entity| _ = newcomers.remove(&mapper.get(entity)));
        }
        newcomers
    }
}

/// The grid, the queue and the crowds know nothing of a newcomer any more.
fn start_afresh(entity: &mut EntityWorldMut) {
    if let Some(mut applied) = entity.get_mut::<Applied>() {
        *applied = Applied::default();
    }
    if let Ok((mut body, mut pose)) = entity.get_components_mut::<(&mut Body, &mut Pose)>() {
        body.forget_seat();
        *pose = Pose::default();
    }
    if let Some(mut path) = entity.get_mut::<Path>() {
        path.set_changed();
    }
    if entity.contains::<Order>() {
        entity.insert(Asleep);
    }
}
