use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_ecs_tiled::prelude::*;
#[expect(unused_imports, reason = "the Tiled prelude repeats it")]
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

macro_rules! paths_of {
    ($($name:ident)*) => { [$(std::any::type_name::<$name>()),*] };
}

/// A name that two of these preludes share would not compile.
#[test]
fn no_name_collides_with_another_prelude() {
    let ours = paths_of!(
        Arrived AvoidOthers Diagonals EditorGrid ExtraCost FlowField FollowPath Footprint Goal GridLayout
        Heuristic HoldGround LdtkMatch LinkReached MotionState MovementRange Mover NavCrowd NavDebug
        NavDebugPlugin NavDirection NavGrid NavLdtk NavLevel NavLink NavMapFailed NavMotion NavObstacle
        NavPos NavQuery NavTilesChanged NavSettings NavSystems NavTeam NavTile NavTiled NavTilemap NoPath Path PathError PathFailed PathFound
        NavPlane EditorNames NavMapWarning NavTileArray Formation FormationMembers InFormation NavMoveSystems NavVelocity Steering
        GateReached GoalSet InGoalSet TakeTurn CostLayer Jump JumpReached LayerCosts LegKind RangeRequest
        PathRequest Stuck Terrain TileEntered TileNavPlugin TiledMatch TourStopReached Unstuck Wrap
    );
    assert!(ours.iter().all(|path| path.contains("tilenav::")));
    assert!(paths_of!(App LdtkPlugin TiledMap TilemapId).iter().all(|path| !path.contains("tilenav::")));
}
