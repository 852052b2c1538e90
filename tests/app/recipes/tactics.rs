//! Each move is one that the unit can pay for, and the enemies find the hero.

use super::*;

recipe! { "tactics":
    const ALLIES: CostLayer = CostLayer(0);
    const ZONES: CostLayer = CostLayer(1);

    fn move_unit(In((unit, clicked)): In<(Entity, NavPos)>, mut commands: Commands, nav: NavQuery) -> bool {
        let range = nav.movement_range(unit, 5.0).ok();
        let Some(path) = range.and_then(|range| range.path_to(clicked)) else { return false };
        commands.entity(unit).insert(path);
        true
    }
}

const SIZE: UVec2 = UVec2::splat(16);

fn mark(game: &mut Game, layer: CostLayer, tiles: &[NavPos]) {
    let all = (0..16 * 16).map(|index| at(index % 16, index / 16));
    game.grid_mut().set_layer_costs(layer, all.map(|tile| (tile, f32::from(tiles.contains(&tile))))).unwrap();
}

/// Sets the layers for one unit's move, and returns the tiles that end it.
fn begin_move(game: &mut Game, unit: Entity, [own, others]: [&[Entity]; 2]) -> Vec<NavPos> {
    let tiles =
        |side: &[Entity]| side.iter().filter(|&&it| it != unit).map(|&it| game.tile_under(it)).collect();
    let [allies, enemies]: [Vec<NavPos>; 2] = [own, others].map(tiles);
    let beside = |tile: &NavPos| [[1, 0], [0, 1], [-1, 0], [0, -1]].map(|[x, y]| at(tile.x + x, tile.y + y));
    let zones: Vec<_> = enemies.iter().flat_map(beside).collect();
    mark(game, ALLIES, &[allies, enemies].concat());
    mark(game, ZONES, &zones);
    zones
}

fn finish_move(game: &mut Game, unit: Entity, zones: &[NavPos]) {
    game.world_mut().resource_mut::<Log>().0.clear();
    game.arrive(unit);
    let (steps, end) = (game.entered(unit), game.tile_under(unit));
    assert!(steps.len() <= 5 && steps.iter().rev().skip(1).all(|tile| !zones.contains(tile)), "{steps:?}");
    assert_eq!(game.all::<FollowPath>().into_iter().filter(|&it| game.tile_under(it) == end).count(), 1);
}

#[test]
fn enemies_close_in_and_nobody_overdraws() {
    recipe! { "tactics":
        let soldier = Mover::default().climb(1, 2).pass_only(ALLIES).ends_move_on(ZONES);
    }
    for mut rng in players() {
        // Three walls, each of which is open at one end.
        let is_wall = |pos: NavPos| pos.x % 4 == 3 && pos.x < 12 && (pos.y + pos.x / 4 % 2 * 13) % 16 < 13;
        let tile = |pos| if is_wall(pos) { NavTile::BLOCKED } else { NavTile::OPEN };
        let mut game = game_on(NavGrid::from_fn(GridLayout::default(), SIZE, tile).unwrap());
        let [mut heroes, mut enemies] = [0, 14].map(|x| {
            [1, 5, 9].map(|y| game.spawn((soldier.clone(), FollowPath::new(6.0), on(at(x, y))))).to_vec()
        });
        let mut moves = 0;
        for turn in 0..30 {
            for &unit in heroes.iter().filter(|_| turn < 15) {
                let (zones, here) = (begin_move(&mut game, unit, [&heroes, &enemies]), game.tile_under(unit));
                let clicked = at(here.x + rng.i32(-3..4), here.y + rng.i32(-3..4));
                if game.world_mut().run_system_cached_with(move_unit, (unit, clicked)).unwrap() {
                    finish_move(&mut game, unit, &zones);
                    assert_eq!(game.tile_under(unit), clicked);
                    moves += 1;
                }
            }
            for &unit in &enemies {
                let (zones, hero) = (begin_move(&mut game, unit, [&enemies, &heroes]), heroes[0]);
                game.edit(unit)
                    .insert(PathRequest::to(Goal::in_sight(hero, 4.0)).max_total_cost(5.0).or_closest());
                finish_move(&mut game, unit, &zones);
            }
            match turn % 10 {
                2 => game.grid_mut().set_tile(at(7, rng.i32(0..16)), NavTile::OPEN).unwrap(),
                4 if heroes.len() > 1 => game.edit(heroes.swap_remove(0)).despawn(),
                6 => {
                    let twins = game.reload_into(game_on(game.saved_grid(SIZE)));
                    heroes.iter_mut().chain(&mut enemies).for_each(|unit| *unit = twins[unit]);
                }
                _ => {}
            }
        }
        let hero = game.tile_under(heroes[0]);
        for tile in enemies.iter().map(|&enemy| game.tile_under(enemy)) {
            assert!(range(tile, hero) <= 4.0 && game.grid().line_of_sight(tile, hero), "{tile}, {hero}");
        }
        assert!(moves > 5);
    }
}
