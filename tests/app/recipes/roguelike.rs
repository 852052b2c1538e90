//! Monsters that see the player close in or flee without sharing a tile, and the view has no holes.

use std::collections::BTreeSet;

use bevy::ecs::system::RunSystemOnce;

use super::*;

recipe! { "roguelike":
    #[derive(Component)]
    struct Player;

    #[derive(Component)]
    struct Health(u32);

    fn monsters_move(mut commands: Commands, nav: NavQuery, player: Single<Entity, With<Player>>, monsters: Query<(Entity, &Health)>) {
        let sees = |monster| nav.tile(monster).zip(nav.tile(*player)).is_some_and(|(a, b)| nav.grid().line_of_sight(a, b));
        let goal = |health| if health > 2 { Goal::within(*player, 1.5) } else { Goal::away_from(*player, 9.0).on_foot() };
        let orders = monsters.iter().filter(|it| sees(it.0)).map(|(it, health)| (it, PathRequest::to(goal(health.0))));
        commands.queue(TakeTurn::new(orders));
    }
}

const SIZE: UVec2 = UVec2::splat(24);

/// No seen floor in a straight line from the player ends in the dark.
fn check_view(grid: &NavGrid, player: NavPos) {
    let seen = grid.field_of_view(player, 8.0).unwrap();
    for way in [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y] {
        let line = (0..7).map(|steps| IVec2::new(player.x, player.y) + way * steps);
        for floor in line.take_while(|tile| is_open(grid, &Mover::default(), at(tile.x, tile.y))) {
            let sides = [way, way.perp(), -way.perp()].map(|side| at(floor.x + side.x, floor.y + side.y));
            let mut walls = sides.iter().filter(|&&tile| grid.tile(tile) == Some(NavTile::BLOCKED));
            assert!(walls.all(|wall| seen.contains(wall)), "{floor} from {player}");
        }
    }
}

#[test]
fn monsters_in_view_close_in_or_flee() -> Result {
    for mut rng in players() {
        let (mut game, mover) = (game_on(scattered(&mut rng, SIZE, 4)), Mover::default());
        let mut here = game.grid().nearest_open(&mover, at(12, 12)).unwrap();
        let player = game.spawn((Player, AvoidOthers, on(here)));
        let (mut kills, mut flights) = (0, 0);
        for _ in 0..600 {
            let (tile, beside) =
                (any_tile(&mut rng, SIZE), at(here.x + rng.i32(-1..2), here.y + rng.i32(-1..2)));
            let before: Vec<_> =
                game.all::<Health>().into_iter().map(|it| (it, game.tile_under(it))).collect();
            let is_free = |tile| {
                is_open(game.grid(), &mover, tile) && tile != here && before.iter().all(|it| it.1 != tile)
            };
            match rng.u8(..10) {
                0 | 1 if is_free(tile) => _ = game.spawn((Health(rng.u32(1..9)), AvoidOthers, on(tile))),
                2 if game.grid().tile(beside).is_some() => game.grid_mut().set_tile(beside, NavTile::OPEN)?,
                3 if is_free(tile) => game.grid_mut().set_tile(tile, NavTile::BLOCKED)?,
                4 => *game.grid_mut() = game.saved_grid(SIZE),
                _ if is_free(beside) => here = beside,
                _ => {}
            }
            game.edit(player).insert(on(here));
            game.update();
            game.world_mut().run_system_once(monsters_move).unwrap();
            check_view(game.grid(), here);
            let mut taken = BTreeSet::from([here]);
            for (monster, from) in before {
                let (to, is_bold) = (game.tile_under(monster), game.get::<Health>(monster).unwrap().0 > 2);
                let is_step = game.grid().line_of_sight(from, here)
                    && game.grid().neighbours(&mover, from).any(|it| it.0 == to);
                assert!(taken.insert(to) && (to == from || is_step), "{from} to {to}");
                flights += u32::from(!is_bold && range(to, here) > range(from, here));
                if is_bold && range(to, here) < 1.5 {
                    game.edit(monster).despawn();
                    kills += 1;
                }
            }
        }
        assert!(kills > 10 && flights > 3, "{kills} kills and {flights} flights");
    }
    Ok(())
}
