mod every_feature;
pub mod files;
mod hills;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use files::{load, named, new_game, save};

use crate::game::*;

const MAP: &str = "A......... B...#..... C...+..... D...#..... E...#..... F...#..... G.........";
const FIXTURE: &str = include_str!("../fixtures/v1/mid_walk.scn.ron");

/// Every kind of saved component, in the middle of a game.
fn mid_walk() -> Game {
    let mut game = new_game();
    game.spawn_tilemap(MAP, NavTilemap::default());
    let chest = game.spawn((Name::new("chest"), NavObstacle::default(), centre(at(9, 2))));
    game.spawn((Name::new("fire"), ExtraCost::new(5.0, Footprint::radius(1.0)), centre(at(7, 6))));
    game.spawn((
        Name::new("portal"),
        NavLink::one_way(at(1, 1), at(6, 1)).cost(0.5),
        FlowField::new(four_way(), Goal::beside(chest)),
    ));
    let rules = NavTilemap::default()
        .textures([2], NavTile::cost(3.0))
        .offset(IVec2::new(-4, 2))
        .level(NavLevel(2))
        .wrap(Wrap::Y)
        .overriding();
    game.spawn((
        Name::new("rules"),
        rules,
        NavTile::BLOCKED
            .with_terrain(DOOR)
            .see_through()
            .with_wall(NavDirection::North)
            .one_way(NavDirection::East),
    ));
    game.spawn((Name::new("editors"), editor_rules()));
    game.walker('A', (Name::new("walker"), Mover::default(), PathRequest::to(at(9, 5)).any_angle()));
    game.walker(
        'B',
        (Name::new("patrol"), AvoidOthers, HoldGround, PathRequest::through([at(3, 5), at(0, 5)]).looping()),
    );
    game.walker(
        'C',
        (
            Name::new("chaser"),
            four_way().terrain_cost(DOOR, 1.0),
            PathRequest::to(Goal::beside(chest)).tracking(),
        ),
    );
    game.walker('D', (Name::new("waiter"), PathRequest::to(at(9, 2)).or_wait()));
    game.walker('E', (Name::new("arrived"), PathRequest::to(at(1, 2))));
    game.walker(
        'F',
        (Name::new("climber"), FollowPath::new(4.0).waiting_at_links(), PathRequest::to(at(7, 1))),
    );
    game.run(7);
    game.walker(
        'G',
        (
            Name::new("pending"),
            PathRequest::to(Goal::any_of([at(9, 0), at(5, 0)]))
                .heuristic(Heuristic::MANHATTAN.weight(2.0))
                .urgent(),
        ),
    );
    game
}

fn editor_rules() -> (NavTiled, NavLdtk) {
    let walls = TiledMatch::layer("Walls")
        .and(TiledMatch::ids([1, 2]))
        .and(TiledMatch::tileset("town"))
        .and(TiledMatch::property("solid", true));
    let ladders = LdtkMatch::layer("Ground")
        .and(LdtkMatch::value(2))
        .and(LdtkMatch::value_name("ladder"))
        .and(LdtkMatch::tag("Wood"));
    (
        NavTiled::default()
            .tiles(walls, NavTile::BLOCKED)
            .cost_property("cost")
            .obstacles(TiledMatch::class("Crate"))
            .links(TiledMatch::class("Portal"), "exit"),
        NavLdtk::default().tiles(ladders, NavTile::cost(2.0)).obstacles("Chest").links("Portal", "exit"),
    )
}

fn assert_goes_on(text: &str) {
    let mut game = new_game();
    // Loaded entities get other numbers than they had, and the tilemap comes later.
    game.spawn_tilemap("....", ());
    load(&mut game, text);
    game.run(3);
    game.spawn_tilemap(MAP, NavTilemap::default());
    let [chest, portal, editors, walker, patrol, chaser, waiter, arrived, climber, pending] = [
        "chest", "portal", "editors", "walker", "patrol", "chaser", "waiter", "arrived", "climber", "pending",
    ]
    .map(|name| named(&mut game, name));
    game.run(60);
    assert_eq!(game.heard(walker), [Heard::Arrived(at(9, 5))]);
    assert!(game.heard(patrol).contains(&Heard::Waypoint(1)) && game.get::<HoldGround>(patrol).is_some());
    assert_eq!(game.position(chaser).distance(Vec2::new(9.0, 2.0)), 1.0);
    assert_eq!(game.get(chaser), Some(&four_way().terrain_cost(DOOR, 1.0)));
    assert_eq!(
        (game.heard(waiter), game.heard(arrived), game.state(arrived)),
        (vec![], vec![], MotionState::Arrived)
    );
    assert_eq!(game.heard(climber), [Heard::Link(at(1, 1), at(6, 1))]);
    assert_eq!(game.heard(pending), [Heard::Found, Heard::Arrived(at(5, 0))]);
    assert_eq!(game.grid().cost(&four_way(), at(7, 5)), Some(6.0));
    assert_eq!(game.get::<FlowField>(portal).unwrap().cost(at(1, 1)), Some(3.5));
    assert_eq!((game.get(editors), game.get(editors)), (Some(&editor_rules().0), Some(&editor_rules().1)));
    game.follow(climber).finish_link();
    game.edit(chest).insert(centre(at(9, 6)));
    game.run_until(|game| {
        game.state(waiter) == MotionState::AtLink || game.position(waiter) == Vec2::new(9.0, 2.0)
    });
    assert!(
        game.position(climber) == Vec2::new(7.0, 1.0)
            && game.position(chaser).distance(Vec2::new(9.0, 6.0)) == 1.0
    );
}

#[test]
fn game_saved_in_mid_walk_goes_on() {
    assert_goes_on(&save(&mut mid_walk()));
}

#[test]
fn save_of_format_version_1_goes_on() {
    assert_goes_on(FIXTURE);
}

#[test]
fn tile_and_tilemap_settings_of_format_version_1_load_whole() {
    let (mut fresh, mut loaded) = (mid_walk(), new_game());
    load(&mut loaded, FIXTURE);
    let [a, b] = [&mut fresh, &mut loaded].map(|game| named(game, "rules"));
    assert_eq!((fresh.get::<NavTilemap>(a), fresh.get::<NavTile>(a)), (loaded.get(b), loaded.get(b)));
}

/// The same game on the same map, saved and loaded.
fn reloaded(game: &mut Game) -> Game {
    let mut loaded = new_game();
    loaded.spawn_tilemap(MAP, NavTilemap::default());
    load(&mut loaded, &save(game));
    loaded
}

#[test]
fn a_resting_crowd_and_an_agent_that_was_told_to_stop_stay_so_when_loaded() {
    let mut game = new_game();
    game.spawn_tilemap(MAP, NavTilemap::default());
    for name in ["A", "B", "C", "D", "E"] {
        game.walker(name.chars().next().unwrap(), (Name::new(name), AvoidOthers, PathRequest::to(at(2, 3))));
    }
    game.run(100);
    let stopper = game.walker('G', (Name::new("G"), PathRequest::to(at(9, 0))));
    game.run(2);
    game.edit(stopper).stop_on_next_tile();
    let mut loaded = reloaded(&mut game);
    loaded.run(60);
    let entered = ["A", "B", "C", "D", "E", "G"].map(|name| {
        let agent = named(&mut loaded, name);
        loaded.entered(agent).len()
    });
    assert_eq!(entered, [0, 0, 0, 0, 0, 1]);
}

#[test]
fn a_tour_that_is_ordered_every_frame_stays_on_its_leg_when_loaded() {
    let (mut game, tour) = (new_game(), PathRequest::through([at(2, 0), at(9, 0)]));
    game.spawn_tilemap(MAP, NavTilemap::default());
    game.walker('G', (Name::new("G"), tour.clone()));
    game.run(25);
    let mut loaded = reloaded(&mut game);
    let agent = named(&mut loaded, "G");
    for _ in 0..22 {
        loaded.edit(agent).insert(tour.clone());
        loaded.update();
    }
    assert_near(loaded.position(agent).x, 9.0);
}

#[test]
fn an_exit_only_tile_is_saved() {
    let mut game = new_game();
    game.spawn((Name::new("pond"), NavTile::OPEN.exit_only()));
    let mut loaded = reloaded(&mut game);
    let pond = named(&mut loaded, "pond");
    assert!(loaded.get::<NavTile>(pond).unwrap().is_exit_only());
}

#[test]
fn options_for_speed_are_saved() {
    let (request, config) = (PathRequest::to(at(1, 1)).tolerance(0.05), NavTilemap::default().still());
    let field = FlowField::new(four_way(), at(1, 1)).max_cost(9.0).at_once();
    let (mut game, mut loaded) = (new_game(), new_game());
    game.spawn((Name::new("all"), request.clone(), config.clone(), field));
    load(&mut loaded, &save(&mut game));
    let all = named(&mut loaded, "all");
    assert_eq!((loaded.get(all), loaded.get(all)), (Some(&request), Some(&config)));
    let field = loaded.get::<FlowField>(all).unwrap();
    assert_eq!((field.get_max_cost(), field.is_at_once()), (Some(9.0), true));
}

#[test]
fn a_group_of_discs_that_is_saved_on_its_way_ends_in_its_slots() {
    let field = || {
        let mut game = new_game();
        game.spawn_tilemap(&[".............................."; 7].join(" "), NavTilemap::default());
        game
    };
    let (mut game, names) = (field(), ["left", "right"]);
    let goal = PathRequest::to(Vec2::new(25.3, 3.0) * TILE);
    let group = game.spawn((Name::new("group"), Formation::line(1.5), goal));
    for (name, y) in names.into_iter().zip([4.0, 2.0]) {
        let steering = Steering::new(0.3).turn_rate(9.0).facing(Dir2::X);
        game.spawn((Name::new(name), placed(2.0, y), FollowPath::new(4.0), steering, InFormation(group)));
    }
    for (frames, arrivals) in [(40, 1), (100, 0)] {
        game.run(frames);
        let mut loaded = field();
        load(&mut loaded, &save(&mut game));
        loaded.run(200);
        for (name, y) in names.into_iter().zip([3.75, 2.25]) {
            let member = named(&mut loaded, name);
            assert!(
                loaded.position(member).distance(Vec2::new(25.3, y)) < 0.02,
                "{}",
                loaded.position(member)
            );
            assert_eq!(loaded.get::<Steering>(member).unwrap().front(), Some(Dir2::X));
        }
        let group = named(&mut loaded, "group");
        assert_eq!(loaded.state(group), MotionState::Arrived);
        assert_eq!(loaded.arrivals(group).len(), arrivals);
    }
}

#[test]
fn a_loaded_member_keeps_an_order_of_its_own() {
    let field = || {
        let mut game = new_game();
        game.spawn_tilemap(&[".............................."; 7].join(" "), NavTilemap::default());
        game
    };
    let (mut game, mut loaded) = (field(), field());
    let group = game.spawn((Name::new("group"), Formation::line(2.0), PathRequest::to(at(28, 2))));
    let [_, scout] = [("guard", 1), ("scout", 3)].map(|(name, y)| {
        game.spawn((Name::new(name), centre(at(2, y)), FollowPath::new(4.0), InFormation(group)))
    });
    game.run(5);
    game.edit(scout).insert(PathRequest::through([at(4, 6), at(0, 6)]));
    game.run(2);
    load(&mut loaded, &save(&mut game));
    loaded.run(200);
    let scout = named(&mut loaded, "scout");
    assert_eq!(loaded.position(scout), Vec2::new(0.0, 6.0));
}

#[test]
fn a_platformer_that_is_saved_in_the_air_lands_and_arrives() {
    const GAP: &str = "...... S....G #....#";
    let mut game = new_game();
    game.spawn_tilemap(GAP, NavTilemap::default());
    let jumper = Mover::platformer(Jump::new(1, 4).max_fall(3));
    let agent = game.walker('S', (Name::new("jumper"), jumper.clone(), PathRequest::to(at(5, 1))));
    game.run(9);
    assert!(game.follow(agent).is_airborne());
    let mut loaded = new_game();
    loaded.spawn_tilemap(GAP, NavTilemap::default());
    load(&mut loaded, &save(&mut game));
    let twin = named(&mut loaded, "jumper");
    assert_eq!(loaded.get::<Mover>(twin), Some(&jumper));
    assert_eq!(game.arrive(agent), loaded.arrive(twin));
    assert_eq!(loaded.heard(twin), [Heard::Arrived(at(5, 1))]);
}

#[test]
fn the_rules_of_a_tactics_game_are_saved() {
    let (layer, mut game) = (CostLayer(4), new_game());
    game.spawn_tilemap(MAP, NavTilemap::default());
    let mover = four_way()
        .climb(1, 2)
        .climb_costs(0.5, 0.25)
        .turn_cost(2.0)
        .cost_layer(layer)
        .pass_only(CostLayer(5));
    let request = PathRequest::to(at(2, 3)).start_facing(NavDirection::West).end_facing(NavDirection::North);
    let agent = game.walker('A', (Name::new("knight"), mover.clone(), request));
    let (tile, link) = (NavTile::LADDER.with_height(-3), NavLink::one_way(at(0, 0), at(9, 0)).only_for(DOOR));
    game.spawn((
        Name::new("things"),
        tile,
        link,
        LayerCosts::new(layer, 2, [0.0, f32::INFINITY]).at(at(7, 2)),
    ));
    game.run(3);
    let mut loaded = new_game();
    loaded.spawn_tilemap(MAP, NavTilemap::default());
    load(&mut loaded, &save(&mut game));
    let [twin, things] = ["knight", "things"].map(|name| named(&mut loaded, name));
    loaded.arrive(twin);
    assert_eq!(
        (loaded.get(twin), loaded.get(things), loaded.get(things)),
        (Some(&mover), Some(&tile), Some(&link))
    );
    assert_eq!(loaded.grid().layer_cost(layer, at(8, 2)), f32::INFINITY);
    assert_eq!(loaded.get::<Path>(twin), game.get::<Path>(agent));
    assert_eq!(loaded.heard(twin), [Heard::Arrived(at(2, 3))], "its turns are priced as before");
}

#[test]
fn an_agent_that_is_saved_high_on_a_link_of_a_3d_world_comes_down_to_its_clearance() {
    let on_ground = || {
        let mut game = Game::with_plugin(TileNavPlugin::default().plane(NavPlane::XZ));
        game.register_type::<Name>().register_type::<Transform>();
        game.insert_resource(NavGrid::from_text(GridLayout::default(), "..#..").unwrap());
        game.spawn(NavLink::two_way(at(1, 0), at(3, 0)));
        game
    };
    let (mut game, mut loaded) = (on_ground(), on_ground());
    let follower = (Transform::from_xyz(0.0, 0.5, 0.0), FollowPath::new(4.0).waiting_at_links());
    let agent = game.spawn((Name::new("flier"), follower, PathRequest::to(at(4, 0))));
    game.run_until(|game| game.state(agent) == MotionState::AtLink);
    game.edit(agent).insert(Transform::from_xyz(2.0, 3.0, 0.0));
    load(&mut loaded, &save(&mut game));
    let agent = named(&mut loaded, "flier");
    loaded.update();
    loaded.follow(agent).finish_link();
    loaded.arrive(agent);
    assert_eq!(loaded.get::<Transform>(agent).unwrap().translation, Vec3::new(4.0, 0.5, 0.0));
}
