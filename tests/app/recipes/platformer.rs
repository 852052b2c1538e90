//! Every enemy that has a way to the player gets there, and none hangs in the air or stays in a wall.

use super::*;

const LEVEL: &str = "
    ....................
    ....................
    ....................
    ..####......#####...
    ....................
    #.....####.........#
    ....................
    ...##......###..##..
    ....................
    #####..######...####
    ####################";
const SIZE: UVec2 = UVec2::new(20, 11);

fn spawn_enemy(app: &mut App, player: Entity) -> Entity {
    recipe! { "platformer":
        let enemy = (Mover::platformer(Jump::new(2, 3)), FollowPath::new(5.0), Transform::from_xyz(1.0, 1.0, 0.0));
        let enemy = app.world_mut().spawn((enemy, PathRequest::to(player).tracking())).id();
    }
    app.world_mut().entity_mut(enemy).insert(on(at(1, 2)));
    enemy
}

#[test]
fn every_enemy_reaches_the_player() {
    let mover = Mover::platformer(Jump::new(2, 3));
    for mut rng in players() {
        let mut game = game_on(NavGrid::from_text(GridLayout::default(), LEVEL).unwrap());
        let (mut player, mut catches) = (game.spawn(on(at(18, 2))), 0);
        for round in 0..14 {
            if is_open(game.grid(), &mover, at(1, 2)) {
                spawn_enemy(&mut game, player);
            }
            // The player runs, digs and builds, at times on an enemy or under it.
            for _ in 0..6 {
                let enemies = game.all::<FollowPath>();
                let near = rng.choice(enemies).map_or(at(9, 5), |enemy| game.tile_under(enemy));
                let tile = at((near.x + rng.i32(-1..2)).clamp(3, 19), (near.y + rng.i32(-1..1)).clamp(1, 7));
                game.grid_mut()
                    .set_tile(tile, if rng.bool() { NavTile::OPEN } else { NavTile::BLOCKED })
                    .unwrap();
                let floors =
                    [(); 4].map(|()| game.grid().nearest_open(&mover, any_tile(&mut rng, SIZE)).unwrap());
                let floor = floors
                    .into_iter()
                    .max_by_key(|&it| {
                        game.grid().is_reachable(&mover, it, at(1, 2))
                            && game.grid().is_reachable(&mover, at(1, 2), it)
                    })
                    .unwrap();
                game.edit(player).insert(on(floor));
                game.run(rng.u32(1..SECOND));
            }
            if round % 4 == 2 {
                player = game.reload_into(game_on(game.saved_grid(SIZE)))[&player];
            }
            game.run(12 * SECOND);
            let (goal, enemies) = (game.tile_under(player), game.all::<FollowPath>());
            for &enemy in &enemies {
                let tile = game.tile_under(enemy);
                assert!(is_open(game.grid(), &mover, tile), "round {round}: {}", game.describe(enemy));
                assert!(
                    tile == goal || !game.grid().is_reachable(&mover, tile, goal),
                    "round {round}: {tile} to {goal}"
                );
                catches += u32::from(tile == goal);
            }
            if enemies.len() > 3 {
                game.edit(enemies[0]).despawn();
            }
        }
        assert!(catches > 15, "{catches}");
    }
}
