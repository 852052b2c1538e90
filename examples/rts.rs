//! Two armies march in formation, narrow at a bridge and form again. Each group takes one request.

mod stage;

use bevy::input::common_conditions::input_just_pressed;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use stage::{Art, BLUE, Look, Mouse, RED, Stage, TILE};

const MAP: &str = "
    TTT...........~~...........TTT
    TT.....*......~~.......*....TT
    T.............~~.............T
    ..............~~..............
    ...........*..~~....##........
    .............####...##........
    ..*..........####..........*..
    ..........==========..........
    ..........==========..........
    ..........==========..........
    .............####.....*.......
    ........##...####.............
    ..*.....##....~~..............
    ..............~~..*...........
    T.............~~.............T
    TT....*.......~~........*...TT
    TTT...........~~...........TTT";
const CAMPS: [NavPos; 2] = [NavPos::new(4, 8), NavPos::new(25, 8)];
const FORMATIONS: [(KeyCode, Formation); 4] = [
    (KeyCode::Digit1, Formation::block(5, 1.1)),
    (KeyCode::Digit2, Formation::line(1.0)),
    (KeyCode::Digit3, Formation::wedge(1.1)),
    (KeyCode::Digit4, Formation::as_they_stand()),
];
const SOLDIER: Steering = Steering::new(0.36);

#[derive(Component)]
struct Soldier;

#[derive(Component)]
struct Selected;

/// The formation for the next order.
#[derive(Resource)]
struct Chosen(Formation);

fn main() {
    let help = "Drag: select   Right click: send, or surround a soldier   1-4: block, line, wedge, as they stand\n\
                H: hold ground or not   T: steer or keep to tiles   Space: the armies change sides";
    App::new()
        .add_plugins((Stage { help }, TileNavPlugin::default()))
        .insert_resource(Chosen(FORMATIONS[0].1))
        .add_systems(Startup, spawn_map)
        .add_systems(
            Update,
            ((muster, change_sides).chain().run_if(stage::map_appeared), select, send, choose, disband, mark),
        )
        .add_systems(
            Update,
            (
                change_sides.run_if(input_just_pressed(KeyCode::Space)),
                hold.run_if(input_just_pressed(KeyCode::KeyH)),
                steer.run_if(input_just_pressed(KeyCode::KeyT)),
            ),
        )
        .run();
}

fn spawn_map(mut commands: Commands, assets: Res<AssetServer>) {
    let blocked = [Art::Wall, Art::Water, Art::Forest].map(|art| art as u32);
    Look::SQUARES
        .spawn(&mut commands, &assets, MAP)
        .insert(NavTilemap::default().textures(blocked, NavTile::BLOCKED));
}

fn muster(mut commands: Commands, assets: Res<AssetServer>, grid: Res<NavGrid>) {
    for (side, color) in [BLUE, RED].into_iter().enumerate() {
        for index in 0..15 {
            let pos = NavPos::new(CAMPS[side].x + index % 3 - 1, CAMPS[side].y + index / 3 - 2);
            let sprite = Sprite { custom_size: Some(Vec2::splat(26.0)), ..stage::figure(&assets, color) };
            // `Steering` goes before `AvoidOthers`, which takes over when it is removed.
            let movement = (FollowPath::new(3.5), SOLDIER, AvoidOthers, NavTeam(side as u32));
            commands.spawn((Soldier, sprite, stage::above(&grid, pos), movement));
        }
    }
}

/// This is all that it takes to move a group.
fn order(
    commands: &mut Commands,
    members: impl Iterator<Item = Entity>,
    formation: Formation,
    request: PathRequest,
) {
    let group = commands.spawn((formation, request.or_closest().urgent())).id();
    members.for_each(|member| _ = commands.entity(member).insert(InFormation(group)));
}

fn change_sides(mut commands: Commands, soldiers: Query<(Entity, &NavTeam, &Transform)>) {
    for (side, formation) in [0, 2].into_iter().map(|key| FORMATIONS[key].1).enumerate() {
        let army = || soldiers.iter().filter(|soldier| soldier.1.0 == side as u32);
        let is_in_the_west = army().map(|soldier| soldier.2.translation.x).sum::<f32>() < 0.0;
        order(
            &mut commands,
            army().map(|soldier| soldier.0),
            formation,
            PathRequest::to(CAMPS[usize::from(is_in_the_west)]),
        );
    }
}

fn select(
    mut commands: Commands,
    (mouse, mut gizmos): (Mouse, Gizmos),
    soldiers: Query<(Entity, &Transform), With<Soldier>>,
    mut anchor: Local<Option<Vec2>>,
) {
    *anchor = mouse.clicked(MouseButton::Left).or(*anchor);
    let Some(area) = anchor.zip(mouse.point()).map(|(from, to)| Rect::from_corners(from, to)) else { return };
    gizmos.rect_2d(area.center(), area.size(), Color::WHITE);
    if !mouse.buttons.pressed(MouseButton::Left) {
        *anchor = None;
        for (entity, transform) in &soldiers {
            let is_inside = area.inflate(TILE / 3.0).contains(transform.translation.truncate());
            commands.entity(entity).remove::<Selected>().insert_if(Selected, || is_inside);
        }
    }
}

fn send(
    mut commands: Commands,
    (mouse, chosen): (Mouse, Res<Chosen>),
    selected: Query<Entity, With<Selected>>,
    others: Query<(Entity, &Transform), (With<Soldier>, Without<Selected>)>,
) {
    let Some(point) = mouse.clicked(MouseButton::Right) else { return };
    let request =
        match others.iter().find(|other| other.1.translation.truncate().distance(point) < TILE / 2.0) {
            Some((target, _)) => PathRequest::to(Goal::within(target, 2.5)).tracking(),
            None => PathRequest::to(point),
        };
    order(&mut commands, selected.iter(), chosen.0, request);
}

/// A group that is given another formation takes it up at once.
fn choose(
    (keys, mut chosen): (Res<ButtonInput<KeyCode>>, ResMut<Chosen>),
    selected: Query<&InFormation, With<Selected>>,
    mut groups: Query<&mut Formation>,
) {
    for (_, formation) in FORMATIONS.into_iter().filter(|choice| keys.just_pressed(choice.0)) {
        chosen.0 = formation;
        selected
            .iter()
            .for_each(|member| _ = groups.get_mut(member.0).map(|mut group| group.set_if_neq(formation)));
    }
}

fn disband(mut commands: Commands, empty: Query<Entity, (With<Formation>, Without<FormationMembers>)>) {
    empty.iter().for_each(|group| commands.entity(group).despawn());
}

fn hold(mut commands: Commands, selected: Query<(Entity, Has<HoldGround>), With<Selected>>) {
    for (entity, holds) in &selected {
        commands.entity(entity).remove::<HoldGround>().insert_if(HoldGround, || !holds);
    }
}

fn steer(mut commands: Commands, selected: Query<(Entity, Has<Steering>), With<Selected>>) {
    for (entity, steers) in &selected {
        commands.entity(entity).remove::<Steering>().insert_if(SOLDIER, || !steers);
    }
}

fn mark(mut gizmos: Gizmos, soldiers: Query<(&Transform, Has<Selected>, Has<HoldGround>), With<Soldier>>) {
    for (transform, is_selected, holds) in &soldiers {
        if is_selected {
            gizmos.circle_2d(transform.translation.truncate(), 14.0, Color::WHITE);
        }
        if holds {
            gizmos.rect_2d(transform.translation.truncate(), Vec2::splat(TILE - 2.0), Color::BLACK);
        }
    }
}
