//! Agents that are after other entities.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;
use crate::saving::files::{load, save_entities, twin_games};

fn unit(game: &mut Game, start: Transform, parts: impl Bundle) -> Entity {
    game.spawn((start, FollowPath::new(4.0), parts))
}

fn assert_come_to_rest(game: &mut Game, agents: [Entity; 2], case: impl std::fmt::Debug) {
    game.run(80);
    let before = agents.map(|agent| game.position(agent));
    for _ in 0..40 {
        game.update();
        assert_eq!(agents.map(|agent| game.position(agent)), before, "{case:?}");
    }
}

#[test]
fn a_disc_that_is_sent_to_another_stops_before_it() {
    let mut game = Game::walled(14, 7, |_, _| false);
    let target = unit(&mut game, centre(at(8, 3)), Steering::new(0.4));
    let agent = unit(&mut game, centre(at(1, 3)), (Steering::new(0.4), PathRequest::to(target)));
    game.arrive(agent);
    game.run(60);
    assert!(game.position(target).distance(Vec2::new(8.0, 3.0)) < 0.1, "{}", game.position(target));
    assert!(game.position(agent).x < 7.5, "{}", game.position(agent));
}

#[test]
fn one_that_tracks_a_disc_does_not_push_it_about() {
    for (manners, radius) in
        [Manners::Avoiding, Manners::Steering].into_iter().flat_map(|it| [(it, 0.15), (it, 0.9)])
    {
        for shift in [0.0, 0.3, 0.45] {
            let mut game = Game::walled(40, 9, |_, _| false);
            let target = unit(&mut game, placed(8.0 - shift, 4.0 + shift), Steering::new(radius));
            let agent = unit(&mut game, centre(at(1, 4)), PathRequest::to(target).tracking());
            game.set_manners(agent, manners);
            assert_come_to_rest(&mut game, [agent, target], (manners, radius, shift));
            assert!(
                game.position(target).x < 9.0,
                "{manners:?}, {radius}, {shift}: {}",
                game.position(target)
            );
        }
    }
}

#[test]
fn a_load_does_not_renew_the_limit_of_a_request_that_comes_in_every_frame() {
    let [mut game, mut loaded] = twin_games("............");
    let play = |game: &mut Game, agent, target: Entity, frames| {
        for _ in 0..frames {
            game.edit(agent).insert(PathRequest::to(target).or_closest().max_total_cost(4.0));
            game.update();
        }
    };
    let (target, agent) = (game.spawn(centre(at(11, 0))), unit(&mut game, centre(at(0, 0)), ()));
    play(&mut game, agent, target, 12);
    assert!(game.position(agent).x > 1.0);
    let twins = load(&mut loaded, &save_entities(&game, &[agent, target]));
    play(&mut loaded, twins[&agent], twins[&target], 100);
    assert_near(loaded.position(twins[&agent]).x, 4.0);
}

#[test]
fn a_platformer_goes_to_a_floor_that_is_built_below_its_target() {
    let mut game = Game::new("..... ...T. ..... S.... #####");
    let target = game.spawn(centre(game.mark('T')));
    let agent =
        game.walker('S', (Mover::default().platformer(Jump::new(3, 2)), PathRequest::to(target).tracking()));
    game.run(100);
    assert_eq!(game.position(agent), Vec2::new(3.0, 1.0));
    game.paint(at(3, 2), NavTile::PLATFORM);
    game.run(100);
    assert_eq!(game.position(agent), Vec2::new(3.0, 3.0));
}
