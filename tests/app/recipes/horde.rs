//! The horde catches a player who flees, builds, blasts and kills, and never gets into a wall.

use super::*;

recipe! { "horde":
    #[derive(Component)]
    struct Enemy;

    fn spawn_enemy(In((place, player)): In<(Vec2, Entity)>, mut commands: Commands) {
        let body = (Transform::from_translation(place.extend(0.0)), FollowPath::new(3.0), Steering::new(0.35));
        commands.spawn((Enemy, body, PathRequest::to(Goal::within(player, 0.6)).tracking()));
    }

    fn blast(In(centre): In<Vec2>, mut commands: Commands, near: NavNeighbors, enemies: Query<&Transform, With<Enemy>>) {
        for (enemy, tiles) in near.within(centre, 4.0) {
            if let Ok(place) = enemies.get(enemy) {
                let away = (place.translation.xy() - centre).normalize_or_zero();
                commands.entity(enemy).push(away * 4.0 * (4.0 - tiles));
            }
        }
    }
}

const SIZE: UVec2 = UVec2::splat(40);

fn town() -> Game {
    let tile = |pos: NavPos| if pos.x % 10 > 6 && pos.y % 10 > 6 { NavTile::BLOCKED } else { NavTile::OPEN };
    game_on(NavGrid::from_fn(GridLayout::default(), SIZE, tile).unwrap())
}

fn biters(game: &mut Game, player: Entity) -> usize {
    let enemies = game.all::<Enemy>();
    enemies.into_iter().filter(|&enemy| game.place(enemy).distance(game.place(player)) <= 1.0).count()
}

#[test]
fn the_horde_closes_in_again_and_again() {
    for mut rng in players() {
        let mut game = town();
        let mut player = game.spawn((Steering::new(0.4), on(at(23, 23))));
        for number in 0..120 {
            let place = Vec2::new((number % 40) as f32, (number / 40) as f32);
            game.world_mut().run_system_cached_with(spawn_enemy, (place, player)).unwrap();
        }
        for round in 0..3 {
            game.run(16 * SECOND);
            assert!(biters(&mut game, player) >= 3, "round {round}");
            for enemy in game.all::<Enemy>() {
                assert!(game.place(enemy).distance(game.place(player)) < 11.0, "{}", game.describe(enemy));
                assert!(is_open(game.grid(), &Mover::default(), game.tile_under(enemy)));
            }
            let centre = game.place(player).xy();
            game.world_mut().run_system_cached_with(blast, centre).unwrap();
            game.run(SECOND / 4);
            assert_eq!(biters(&mut game, player), 0, "round {round}");

            let victim = game.all::<Enemy>()[rng.usize(..100)];
            game.edit(victim).despawn();
            game.edit(player).insert(on(at(13 + 10 * rng.i32(0..2), 13 + 10 * rng.i32(0..2))));
            if round == 1 {
                player = game.reload_into(town())[&player];
                // The recipe's own marker is not one that scenes hold.
                game.all::<FollowPath>().into_iter().for_each(|enemy| _ = game.edit(enemy).insert(Enemy));
            }
        }
    }
}
