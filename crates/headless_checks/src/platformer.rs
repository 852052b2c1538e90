//! Has a platformer cross LDtk's own sample, with all its levels laid out as one world.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_tilenav::prelude::*;

use crate::loading::{Rules, load};

const FILE: &str = "ldtk/deepnight/Typical_2D_platformer_example.ldtk";
/// In the editor's cells: where the player starts, and the chests of three levels.
const PLAYER: IVec2 = IVec2::new(11, 12);
const CHESTS: [IVec2; 3] = [IVec2::new(31, 17), IVec2::new(26, -13), IVec2::new(62, 4)];

pub fn check(folder: &std::path::Path) -> Result {
    let rules = NavLdtk::default()
        .tiles(LdtkMatch::layer("Collisions"), NavTile::BLOCKED)
        .tiles(LdtkMatch::value_name("ladder"), NavTile::LADDER);
    let (grid, cells) = load(folder, FILE, Rules::Ldtk(None, rules))?;
    let start = grid.to_world(cells.to_nav(PLAYER)).ok_or("the player is off the map")?;
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TileNavPlugin::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20)))
        .insert_resource(grid);
    let player =
        (Transform::from_translation(start), Mover::platformer(Jump::new(4, 4)), FollowPath::new(8.0));
    let player = app.world_mut().spawn(player).id();
    for goal in CHESTS.into_iter().chain([PLAYER]) {
        let path = walk(&mut app, player, cells.to_nav(goal))
            .map_err(|fault| format!("{FILE}, to {goal}: {fault}"))?;
        let count = |kind| path.legs().filter(|leg| leg.kind == kind).count();
        let [jumps, falls, climbs] = [LegKind::Jump, LegKind::Fall, LegKind::Climb].map(count);
        println!("{FILE}: to {goal} with {jumps} jumps, {falls} falls and {climbs} climbs");
    }
    Ok(())
}

fn walk(app: &mut App, player: Entity, goal: NavPos) -> Result<Path> {
    app.world_mut().entity_mut(player).insert(PathRequest::to(goal));
    for _ in 0..5000 {
        app.update();
        let (player, grid) = (app.world().entity(player), app.world().resource::<NavGrid>());
        let tile =
            player.get::<Transform>().and_then(|transform| grid.tile_at(transform.translation.truncate()));
        if let Some(failure) = player.get::<NoPath>() {
            return Err(failure.error().clone().into());
        } else if tile.and_then(|tile| grid.cost(&Mover::default(), tile)).is_none() {
            return Err(format!("the player is in the wall at {tile:?}").into());
        } else if tile == Some(goal)
            && player.get::<NavMotion>().map(NavMotion::state) == Some(MotionState::Arrived)
        {
            return Ok(player.get::<Path>().ok_or("the player has no path")?.clone());
        }
    }
    Err("the player does not arrive".into())
}
