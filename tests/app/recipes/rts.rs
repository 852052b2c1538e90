//! Every march ends where the player clicked, with nobody left behind, in a building or on top of another.

use super::*;

recipe! { "rts":
    #[derive(Component)]
    struct Selected;

    fn march(In(point): In<Vec2>, mut commands: Commands, selected: Query<Entity, With<Selected>>) {
        let group = commands.spawn((Formation::block(3, 1.2), PathRequest::to(point).or_closest())).id();
        for unit in &selected {
            commands.entity(unit).insert(InFormation(group));
        }
    }
}

const SIZE: UVec2 = UVec2::splat(40);

fn battlefield() -> Game {
    game_on(NavGrid::from_fn(GridLayout::default(), SIZE, |_| NavTile::OPEN).unwrap())
}

fn train(game: &mut Game) {
    recipe! { "rts":
        let unit = (FollowPath::new(4.0), Steering::new(0.4).facing(Dir2::Y), NavTeam(1));
    }
    game.spawn((unit, on(at(2, 2))));
}

fn play(game: &mut Game, frames: u32) {
    for _ in 0..frames {
        let before: Vec<_> = game.all::<Steering>().into_iter().map(|it| (it, game.place(it))).collect();
        game.update();
        for (unit, place) in before {
            let speed = game.place(unit).distance(place) * SECOND as f32;
            assert!(speed < 4.1, "{}, at a speed of {speed}", game.describe(unit));
        }
    }
}

#[test]
fn every_march_gets_there() {
    for mut rng in players() {
        let mut game = battlefield();
        (0..14).for_each(|_| train(&mut game));
        for round in 0..9 {
            let mut units = game.all::<Steering>();
            rng.shuffle(&mut units);
            let selected = units.split_off(rng.usize(..8));
            for &it in &units {
                game.edit(it).remove::<Selected>();
            }
            for &it in &selected {
                game.edit(it).insert(Selected);
            }
            // The player changes its mind, and builds while they march.
            let clicks = [(); 2].map(|()| Vec2::new(rng.f32(), rng.f32()) * 39.0);
            for click in clicks {
                game.world_mut().run_system_cached_with(march, click).unwrap();
                play(&mut game, rng.u32(..2 * SECOND));
                let near = game.place(selected[0]).xy().lerp(click, rng.f32().powi(2));
                let plot = ((near / 6.0).round() * 6.0).clamp(Vec2::splat(6.0), Vec2::splat(36.0));
                game.spawn((
                    NavObstacle::new(Footprint::rect(3, 3)),
                    Transform::from_translation(plot.extend(0.0)),
                ));
            }
            game.edit(selected[0]).despawn();
            let mut marchers = selected[1..].to_vec();
            if round % 3 == 1 {
                let twins = game.reload_into(battlefield());
                for unit in &mut marchers {
                    *unit = twins[unit];
                }
            }
            let group = game.get::<InFormation>(marchers[0]).unwrap().0;
            for second in 0.. {
                play(&mut game, SECOND);
                if game.state(group) == MotionState::Arrived {
                    break;
                }
                assert!(second < 30, "round {round}: the group is {:?}", game.state(group));
            }
            play(&mut game, SECOND);
            let units = game.all::<Steering>();
            for &unit in &units {
                let place = game.place(unit);
                assert!(
                    !marchers.contains(&unit) || place.xy().distance(clicks[1]) < 7.0,
                    "{place} is left behind"
                );
                assert!(
                    is_open(game.grid(), &Mover::default(), game.tile_under(unit)),
                    "indoors, {}",
                    game.describe(unit)
                );
                assert!(
                    units.iter().all(|&it| it == unit || game.place(it).distance(place) > 0.7),
                    "{place}"
                );
            }
            train(&mut game);
        }
    }
}
