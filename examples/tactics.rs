//! The rules of a tactics game: terrain, heights, facing, allies that can be passed, zones of control, a threat
//! map and sight, for units that each find the field different.

mod stage;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{Art, BLUE, GOLD, Look, Mouse, PINK, RED, Stage, Status, TILE};

/// `_` is a plateau, and `>` the stairs to it.
const MAP: &str = "
    ..TT.....~~.......TT....
    .TTT.....~~...#....TT...
    ..T.____.~~~..#.........
    ....____..~~..#...*.....
    ....__>...~~............
    ..TT.=====BB======..###.
    ...TT.=...~~.....=......
    ......=...~~~....=..TT..
    .#....=....~~~~....TTT..
    .#..mm=.....~~~~~...T...
    .#.mmmm..TT..~~~~~......
    ....mm..TTT....~~~~..#..
    .*.......T......~~~..#..
    .................~~.....";
const SIZE: UVec2 = UVec2::new(24, 14);
const FOREST: Terrain = Terrain(1);
const WATER: Terrain = Terrain(2);
const TUNNEL: Terrain = Terrain(3);
const ALLIES: CostLayer = CostLayer(0);
const ZONES: CostLayer = CostLayer(1);
const THREAT: CostLayer = CostLayer(2);
const WEAPON_RANGE: f32 = 4.0;

#[derive(Component)]
struct Unit {
    description: &'static str,
    movement: f32,
    facing: NavDirection,
}

#[derive(Component)]
struct Enemy;

#[derive(Resource)]
struct Selected(Entity);

fn main() {
    let help = "Click a unit to select it, then a marked tile to move. A move ends beside an enemy, and red dots are in its\n\
                sight. Red lines are the shots from the tile under the cursor. Click an enemy in sight to shoot.";
    App::new()
        .add_plugins((Stage { help }, TileNavPlugin::default()))
        .add_systems(Startup, spawn_map)
        .add_systems(
            Update,
            (
                (spawn_units.run_if(stage::map_appeared), select, fill_layers)
                    .chain()
                    .before(NavSystems::Sync),
                (draw_field, command.run_if(resource_exists::<Selected>)).after(NavSystems::Sync),
            ),
        )
        .add_observer(turn_on_arrival)
        .run();
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let rules = NavTilemap::default()
        .textures([Art::Wall as u32], NavTile::BLOCKED)
        .textures([Art::Water as u32], NavTile::BLOCKED.with_terrain(WATER).see_through())
        .textures([Art::Forest as u32], NavTile::cost(2.0).with_terrain(FOREST))
        .textures([Art::Mud as u32], NavTile::cost(3.0))
        .textures([Art::Road as u32, Art::Bridge as u32], NavTile::cost(0.5))
        .textures([Art::Stairs as u32], NavTile::OPEN.with_height(1))
        .textures([Art::Floor as u32], NavTile::OPEN.with_height(2));
    Look::SQUARES.spawn(&mut commands, &assets, MAP).insert(rules);
    for layer in [ALLIES, ZONES, THREAT] {
        commands.spawn(LayerCosts::new(layer, SIZE.x, vec![0.0; SIZE.element_product() as usize]));
    }
}

fn spawn_units(mut commands: Commands, assets: Res<AssetServer>, grid: Res<NavGrid>) {
    let soldier = Mover::default().pass_only(ALLIES).ends_move_on(ZONES);
    let on_foot = soldier.clone().diagonals(Diagonals::Never);
    let scout = on_foot.clone().terrain_cost(FOREST, 1.0).terrain_cost(WATER, 2.0).terrain_cost(TUNNEL, 1.0);
    let units = [
        (BLUE, [12, 5], "Boat: water only, and slow to turn", 6.0, soldier.only_on([WATER]).turn_cost(0.5)),
        (
            PINK,
            [8, 8],
            "Scout: swims, scales cliffs, takes the tunnel, and is wary",
            6.0,
            scout.climb_costs(1.0, 0.0).cost_layer(THREAT),
        ),
        (
            GOLD,
            [7, 7],
            "Knight: fast, but no forest and no cliffs",
            8.0,
            on_foot.ban(FOREST).climb(1, 1).turn_cost(0.25),
        ),
    ];
    for (color, [x, y], description, movement, mover) in units {
        let looks = (stage::figure(&assets, color), stage::above(&grid, NavPos::new(x, y)));
        let unit = Unit { description, movement, facing: NavDirection::East };
        let unit = commands.spawn((looks, unit, mover, FollowPath::new(6.0))).id();
        commands.insert_resource(Selected(unit));
    }
    for [x, y] in [[13, 9], [18, 7], [21, 9], [14, 1]] {
        let looks = (stage::figure(&assets, RED), stage::above(&grid, NavPos::new(x, y)));
        commands.spawn((looks, Enemy, NavObstacle::default()));
    }
    let ends = [NavPos::new(5, 11), NavPos::new(22, 12)];
    commands.spawn(NavLink::two_way(ends[0], ends[1]).cost(2.0).only_for(TUNNEL));
    for end in ends {
        let place = stage::above(&grid, end).translation.with_z(1.0);
        commands.spawn((Art::Portal.sprite(&assets), Transform::from_translation(place)));
    }
}

/// Layers are cheap to change, so they are simply filled anew in every frame.
fn fill_layers(
    nav: NavQuery,
    units: Query<(Entity, Has<Enemy>), Or<(With<Unit>, With<Enemy>)>>,
    mut layers: Query<&mut LayerCosts>,
) {
    for mut costs in &mut layers {
        costs.costs_mut().fill(0.0);
        for (tile, is_enemy) in units.iter().filter_map(|(unit, is_enemy)| Some((nav.tile(unit)?, is_enemy)))
        {
            let marked = match (costs.layer(), is_enemy) {
                (ALLIES, false) => vec![tile],
                (ZONES, true) => nav.grid().field_of_view(tile, 1.0).unwrap_or_default(),
                (THREAT, true) => nav.grid().field_of_view(tile, WEAPON_RANGE).unwrap_or_default(),
                _ => continue,
            };
            for tile in marked {
                costs.set(tile, 1.0);
            }
        }
    }
}

fn turn_on_arrival(arrived: On<Arrived>, mut units: Query<(&mut Unit, &Path)>) {
    if let Ok((mut unit, path)) = units.get_mut(arrived.entity) {
        unit.facing = path.end_facing().unwrap_or(unit.facing);
    }
}

fn select(mut commands: Commands, mouse: Mouse, units: Query<(Entity, &Transform), With<Unit>>) {
    let Some(point) = mouse.clicked(MouseButton::Left) else { return };
    if let Some((unit, _)) =
        units.iter().find(|unit| unit.1.translation.truncate().distance(point) < TILE / 2.0)
    {
        commands.insert_resource(Selected(unit));
    }
}

fn draw_field(mut gizmos: Gizmos, grid: Res<NavGrid>, units: Query<(&Unit, &Transform)>) {
    let tiles = (0..SIZE.y as i32).flat_map(|y| (0..SIZE.x as i32).map(move |x| NavPos::new(x, y)));
    for tile in tiles.filter(|&tile| grid.layer_cost(THREAT, tile) > 0.0) {
        let radius = if grid.layer_cost(ZONES, tile) > 0.0 { 7.0 } else { 2.0 };
        gizmos.circle_2d(stage::above(&grid, tile).translation.truncate(), radius, RED);
    }
    for (unit, transform) in &units {
        let (middle, way) =
            (transform.translation.truncate(), IVec2::from(unit.facing.offset()).as_vec2().normalize());
        gizmos
            .arrow_2d(middle + way * TILE * 0.3, middle + way * TILE * 0.7, Color::WHITE)
            .with_tip_length(5.0);
    }
}

fn command(
    mut commands: Commands,
    (nav, selected): (NavQuery, Res<Selected>),
    (mouse, mut gizmos): (Mouse, Gizmos),
    units: Query<(&Unit, &NavMotion, &Sprite)>,
    enemies: Query<Entity, With<Enemy>>,
    mut status: Single<&mut Text, With<Status>>,
) -> Result {
    let grid = nav.grid();
    let point_of = |pos: NavPos| stage::above(grid, pos).translation.truncate();
    let (unit, motion, sprite) = units.get(selected.0)?;
    let Some(here) = nav.tile(selected.0).filter(|_| motion.state() != MotionState::Walking) else {
        return Ok(());
    };

    let request = RangeRequest::new(here, unit.movement).start_facing(unit.facing);
    let Ok(range) = grid.solve_range(&nav.mover(selected.0), &request) else { return Ok(()) };
    for (pos, _) in range.iter() {
        gizmos.rect_2d(point_of(pos), Vec2::splat(TILE - 6.0), sprite.color.with_alpha(0.8));
    }
    let (hovered, is_clicked) =
        (mouse.point().and_then(|point| grid.tile_at(point)), mouse.buttons.just_pressed(MouseButton::Left));
    let path = hovered.and_then(|pos| range.path_to(pos));
    status.0 = format!(
        "{}   Move: {:.2} of {}",
        unit.description,
        path.as_ref().map_or(0.0, Path::cost),
        unit.movement
    );

    let stand = path.as_ref().map_or(here, Path::end);
    for (enemy, target) in enemies.iter().filter_map(|enemy| Some((enemy, nav.tile(enemy)?))) {
        if point_of(stand).distance(point_of(target)) <= WEAPON_RANGE * TILE
            && grid.line_of_sight(stand, target)
        {
            gizmos.line_2d(point_of(stand), point_of(target), RED);
            if is_clicked && hovered == Some(target) {
                commands.entity(enemy).despawn();
            }
        }
    }
    if let Some(path) = path {
        gizmos.linestrip_2d(path.waypoints().map(point_of), Color::WHITE);
        if is_clicked {
            commands.entity(selected.0).insert(path);
        }
    }
    Ok(())
}
