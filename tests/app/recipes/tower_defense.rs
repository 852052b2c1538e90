//! No creep is sealed in or walks through a tower.

use super::*;

recipe! { "tower_defense":
    const GATE: NavPos = NavPos::new(0, 0);
    const BASE: NavPos = NavPos::new(7, 0);

    fn build(In(tile): In<NavPos>, mut commands: Commands, nav: NavQuery, creeps: Query<Entity, With<FollowPath>>) -> bool {
        let starts = creeps.iter().filter_map(|creep| nav.tile(creep)).chain([GATE]);
        let seals = nav.grid().would_cut_off(&Mover::default(), [tile], starts, BASE);
        let Some(place) = nav.grid().to_world(tile).filter(|_| !seals) else { return false };
        commands.spawn((NavObstacle::default(), Transform::from_translation(place)));
        true
    }
}

const SIZE: UVec2 = UVec2::new(12, 8);

fn field() -> Game {
    let mut game = game_on(NavGrid::from_fn(GridLayout::default(), SIZE, |_| NavTile::OPEN).unwrap());
    game.add_observer(|arrived: On<Arrived>, mut commands: Commands| {
        assert_eq!((arrived.pos, arrived.is_partial), (BASE, false));
        commands.entity(arrived.entity).despawn();
    });
    game.add_observer(|failed: On<PathFailed>| panic!("a creep is sealed in: {}", failed.error));
    game
}

#[test]
fn every_creep_reaches_the_base() {
    for mut rng in players() {
        let (mut game, mut refused) = (field(), 0);
        for frame in 0..180 * SECOND {
            if frame % SECOND == 0 {
                game.spawn((FollowPath::new(2.0), PathRequest::to(BASE).taking_shortcuts()));
            }
            let (creeps, towers) = (game.all::<FollowPath>(), game.all::<NavObstacle>());
            match rng.u8(..100) {
                0..3 => {
                    for tile in [(); 2].map(|()| any_tile(&mut rng, SIZE)) {
                        refused += u32::from(!game.world_mut().run_system_cached_with(build, tile).unwrap());
                    }
                }
                3..5 if !towers.is_empty() => game.edit(towers[rng.usize(..towers.len())]).despawn(),
                5 | 6 => {
                    let left = |creep: &Entity| game.get::<NavMotion>(*creep).unwrap().remaining_distance();
                    if let Some(leader) = creeps.into_iter().min_by(|a, b| left(a).total_cmp(&left(b))) {
                        game.edit(leader).despawn();
                    }
                }
                _ if frame % (50 * SECOND) == 7 => _ = game.reload_into(field()),
                _ => {}
            }
            game.update();
            for creep in game.all::<FollowPath>() {
                let tile = game.tile_under(creep);
                assert!(is_open(game.grid(), &Mover::default(), tile), "a creep is in the tower on {tile}");
            }
        }
        game.run(40 * SECOND);
        assert_eq!(game.all::<FollowPath>(), []);
        assert!(refused > 10 && game.all::<NavObstacle>().len() > 20);
    }
}
