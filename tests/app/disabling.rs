use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

#[test]
fn request_of_a_pooled_agent_is_answered_when_it_is_enabled() {
    let mut game = Game::new("S...G");
    let agent = game.walker('S', (PathRequest::to(at(4, 0)), Disabled));
    game.run(3);
    game.edit(agent).remove::<Disabled>();
    game.arrive(agent);
    assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(at(4, 0))]);
}

#[test]
fn enabled_agent_goes_on_where_it_was_and_minds_what_was_built() {
    for avoids in [false, true] {
        let mut game = Game::new("....... .##.##. S.....G");
        let agent = game.walker('S', PathRequest::through([at(6, 0), at(6, 2)]));
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        game.run(5);
        game.edit(agent).insert(Disabled);
        let position = game.position(agent);
        game.paint(at(4, 0), NavTile::BLOCKED);
        game.run(40);
        assert!((0..7).all(|x| game.world().resource::<NavCrowd>().standing_on(at(x, 0)).is_none()));
        game.edit(agent).remove::<Disabled>();
        game.update();
        assert!(game.position(agent).distance(position) < 0.3);
        game.run_until(|game| game.heard(agent).contains(&Heard::Arrived(at(6, 2))));
        assert!(game.entered(agent).contains(&at(6, 0)) && !game.entered(agent).contains(&at(4, 0)));
    }
}

#[test]
fn disabled_tiles_and_obstacles_count_as_gone() {
    let mut game = Game::new("S.x.G");
    let (tile, barrel) = (game.tile(at(1, 0)), game.spawn((NavObstacle::default(), centre(at(2, 0)))));
    let open = |game: &mut Game| {
        game.update();
        [1, 2].map(|x| game.grid().cost(&Mover::default(), at(x, 0)).is_some())
    };
    assert_eq!(open(&mut game), [true, false]);
    for entity in [tile, barrel] {
        game.edit(entity).insert(Disabled);
    }
    assert_eq!(open(&mut game), [false, true]);
    for entity in [tile, barrel] {
        game.edit(entity).remove::<Disabled>();
    }
    assert_eq!(open(&mut game), [true, false]);
}

#[test]
fn game_may_disable_entities_by_a_sparse_component() {
    #[derive(Component)]
    #[component(storage = "SparseSet")]
    struct Asleep;

    let mut app = App::new();
    app.world_mut().register_disabling_component::<Asleep>();
    let mut game = Game::in_app(app, TileNavPlugin::default());
    game.spawn_tilemap("S...G", NavTilemap::default());
    let agent = game.walker_to('S', 'G');
    game.arrive(agent);
    game.run(2);
    assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(at(4, 0))]);
}

#[test]
fn a_request_that_is_queued_when_the_game_disables_its_agent_in_its_own_way_is_answered_later() {
    #[derive(Component)]
    struct Asleep;

    let mut app = App::new();
    app.world_mut().register_disabling_component::<Asleep>();
    let mut game = Game::in_app(app, TileNavPlugin::default());
    let agent = game.spawn((centre(at(0, 0)), FollowPath::new(4.0), PathRequest::to(at(4, 0))));
    game.update();
    game.edit(agent).insert(Asleep);
    game.spawn_tilemap("S...G", NavTilemap::default());
    game.run(3);
    game.edit(agent).remove::<Asleep>();
    game.run(60);
    assert_eq!(game.heard(agent), [Heard::Found, Heard::Arrived(at(4, 0))]);
}
