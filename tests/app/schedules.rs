use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

use std::time::Duration;

use bevy::ecs::schedule::{LogLevel, ScheduleBuildSettings};
use bevy::state::app::StatesPlugin;

#[test]
fn no_two_systems_have_an_ambiguous_order() {
    let mut app = App::new();
    app.add_plugins((TileNavPlugin::default(), bevy_tilenav::diagnostics::NavDiagnosticsPlugin));
    app.edit_schedule(Update, |schedule| {
        schedule
            .set_build_settings(ScheduleBuildSettings { ambiguity_detection: LogLevel::Error, ..default() });
    });
    app.world_mut().schedule_scope(Update, |world, schedule| assert!(schedule.initialize(world).is_ok()));
}

#[test]
fn fixed_schedule_misses_no_removal_however_rarely_it_runs() {
    let mut game = Game::with_plugin(TileNavPlugin::in_schedule(FixedUpdate));
    game.insert_resource(Time::<Fixed>::from_duration(Duration::from_millis(500)));
    game.tilemap = game.spawn_tilemap("..... .###. S...G", NavTilemap::default());
    game.run(11);
    let (tile, agent) = (game.tile(at(2, 0)), game.walker_to('S', 'G'));
    game.edit(tile).despawn();
    assert_eq!(game.arrive(agent), 39);
    assert_eq!(game.answer(agent).unwrap().unwrap().cost(), 8.0);
}

#[derive(States, Clone, Debug, Default, PartialEq, Eq, Hash)]
enum Screen {
    #[default]
    Playing,
    Menu,
}

#[test]
fn what_happens_while_a_state_holds_the_systems_is_seen_afterwards() {
    let mut game = Game::new("..... .###. S...G");
    game.add_plugins(StatesPlugin).init_state::<Screen>();
    game.configure_sets(
        Update,
        (NavSystems::Sync, NavSystems::Plan, NavSystems::Move).run_if(in_state(Screen::Playing)),
    );
    let agent = game.walker_to('S', 'G');
    game.run(2);
    game.world_mut().resource_mut::<NextState<Screen>>().set(Screen::Menu);
    let tile = game.tile(at(2, 0));
    game.edit(tile).despawn();
    game.run(10);
    assert_near(game.position(agent).x, 0.4);
    game.world_mut().resource_mut::<NextState<Screen>>().set(Screen::Playing);
    game.arrive(agent);
    assert!(game.entered(agent).contains(&at(2, 2)));
}

#[test]
fn paused_clock_stops_agents_but_not_planning() {
    let mut game = Game::new("S.G T.H");
    game.world_mut().resource_mut::<Time<Virtual>>().pause();
    let agents = [game.walker_to('S', 'G'), game.walker('T', (AvoidOthers, PathRequest::to(at(2, 0))))];
    game.run(20);
    assert!(agents.iter().all(|&agent| game.heard(agent) == [Heard::Found] && game.position(agent).x == 0.0));
    game.world_mut().resource_mut::<Time<Virtual>>().unpause();
    game.run(10);
    assert!(agents.iter().all(|&agent| game.state(agent) == MotionState::Arrived));
}
