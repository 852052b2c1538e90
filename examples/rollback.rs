//! Rollback with `bevy_ggrs`, and no window.
//!
//! A sync test session plays every frame, goes back seven, and plays them again. Two scripted players send their units
//! about, build walls, and replace units that fall. It fails if a unit is ever elsewhere the second time.

use std::hash::Hasher;
use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ggrs::prelude::*;
use bevy_ggrs::{
    GgrsSnapshots, LoadWorld, LoadWorldSystems, LocalInputs, LocalPlayers, RollbackEntityMap,
    RollbackFrameCount, RollbackOrdered, SaveWorld, SaveWorldSystems, checksum_hasher,
};
use bevy_tilenav::prelude::*;

const SIDE: i32 = 48;
const FRAMES: u32 = 240;

/// A player's input: what to do, and the column and row.
type Config = GgrsConfig<[u8; 3]>;
type Snapshots = GgrsSnapshots<NavSnapshot>;

#[derive(Component, Clone, Copy, PartialEq)]
struct Owner(u32);

fn main() -> Result {
    let mut session = SessionBuilder::<Config>::new().with_num_players(2)?.with_check_distance(7);
    for player in 0..2 {
        session = session.add_player(PlayerType::Local, player)?;
    }
    let pillars =
        |pos: NavPos| if pos.x % 6 == 3 && pos.y % 5 < 2 { NavTile::BLOCKED } else { NavTile::OPEN };
    let mut app = App::new();
    app.add_plugins((
        MinimalPlugins,
        GgrsPlugin::<Config>::default(),
        TileNavPlugin::in_schedule(GgrsSchedule),
    ))
    .insert_resource(NavGrid::from_fn(GridLayout::default(), UVec2::splat(SIDE as u32), pillars)?)
    .insert_resource(Session::SyncTest(session.start_synctest_session()?))
    .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / 60))
    .add_systems(Startup, spawn_armies)
    .add_systems(ReadInputs, script_players)
    .add_systems(GgrsSchedule, obey.before(NavSystems::Sync))
    // The game rolls back its own components, and one snapshot does all of the plugin's.
    .rollback_component_with_copy::<Owner>()
    .init_resource::<Snapshots>()
    .add_systems(
        SaveWorld,
        (Snapshots::sync_depth, Snapshots::discard_old_snapshots, save)
            .chain()
            .in_set(SaveWorldSystems::Snapshot),
    )
    .add_systems(LoadWorld, load.after(LoadWorldSystems::Mapping))
    .checksum_component::<Transform>(hash_place)
    .add_observer(|mismatch: On<SyncTestMismatch>| panic!("the replay differs: {:?}", mismatch.event()));
    (0..FRAMES).for_each(|_| app.update());

    let frames = app.world().resource::<RollbackFrameCount>().0;
    let mut motions = app.world_mut().query::<&NavMotion>();
    let walking = motions.iter(app.world()).filter(|motion| motion.state() == MotionState::Walking).count();
    println!(
        "{frames} frames were each played again and again to the same end, and {walking} units are on their way"
    );
    if frames > 200 && walking > 0 { Ok(()) } else { Err("the game has not been played".into()) }
}

fn save(world: &mut World) {
    let (frame, snapshot) = (world.resource::<RollbackFrameCount>().0, NavSnapshot::take(world));
    world.resource_mut::<Snapshots>().push(frame, snapshot);
}

fn load(world: &mut World) {
    let frame = world.resource::<RollbackFrameCount>().0;
    let snapshot = world.resource_mut::<Snapshots>().rollback(frame).get().clone();
    world.resource_scope(|world, map: Mut<RollbackEntityMap>| snapshot.restore_mapped(world, &mut &*map));
}

fn hash_place(transform: &Transform) -> u64 {
    let mut hasher = checksum_hasher();
    transform.translation.to_array().into_iter().for_each(|axis| hasher.write_u32(axis.to_bits()));
    hasher.finish()
}

/// The first player's units keep to tiles, and the second one's are discs.
fn spawn_unit(commands: &mut Commands, owner: Owner, row: i32) {
    let place = Transform::from_xyz((1 + owner.0 as i32 * (SIDE - 3)) as f32, row as f32, 0.0);
    let mut unit = commands.spawn((Rollback, owner, place, FollowPath::new(6.0)));
    match owner.0 {
        0 => unit.insert(AvoidOthers),
        _ => unit.insert(Steering::new(0.4)),
    };
}

fn spawn_armies(mut commands: Commands) {
    for (owner, row) in (0..2).flat_map(|player| (16..32).map(move |row| (Owner(player), row))) {
        spawn_unit(&mut commands, owner, row);
    }
}

fn script_players(mut commands: Commands, players: Res<LocalPlayers>, mut seed: Local<u64>) {
    *seed += 1;
    let mut rng = fastrand::Rng::with_seed(*seed);
    let input = |&player| (player, [rng.u8(..30), rng.u8(..SIDE as u8), rng.u8(..SIDE as u8)]);
    commands.insert_resource(LocalInputs::<Config>(players.0.iter().map(input).collect()));
}

fn obey(
    mut commands: Commands,
    mut grid: ResMut<NavGrid>,
    (inputs, ages): (Res<PlayerInputs<Config>>, Res<RollbackOrdered>),
    units: Query<(Entity, &Owner, &RollbackId)>,
) -> Result {
    for (&([action, x, y], _), player) in inputs.iter().zip(0..) {
        let (tile, owner) = (NavPos::new(x.into(), y.into()), Owner(player));
        let own = units.iter().filter(|unit| *unit.1 == owner);
        match action {
            0 => own.for_each(|unit| {
                _ = commands.entity(unit.0).insert(PathRequest::to(tile).or_closest().leaving_walls());
            }),
            1..6 => grid.set_tile(tile, NavTile::BLOCKED)?,
            6 => {
                // The order of a query is not the same after a rollback, so the game must not pick by it.
                own.min_by_key(|unit| ages.order(*unit.2))
                    .inspect(|oldest| commands.entity(oldest.0).despawn());
                spawn_unit(&mut commands, owner, tile.y);
            }
            _ => {}
        }
    }
    Ok(())
}
