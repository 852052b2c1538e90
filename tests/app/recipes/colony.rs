//! Every tree is felled, by a worker who stands beside it.

use super::*;

recipe! { "colony":
    const DOOR: Terrain = Terrain(1);

    fn worker(trees: Entity) -> impl Bundle {
        let work = PathRequest::to(Goal::beside(trees)).claiming().tracking().leaving_walls();
        (FollowPath::new(3.0).waiting_before([DOOR]), Mover::default().terrain_cost(DOOR, 3.0), AvoidOthers, work)
    }

    fn chop(arrived: On<Arrived>, mut commands: Commands, paths: Query<&Path>) {
        if let (Ok(Some(tree)), false) = (paths.get(arrived.entity).map(Path::target), arrived.is_partial) {
            commands.entity(tree).despawn();
        }
    }

    fn open(reached: On<GateReached>, mut workers: Query<&mut FollowPath>) {
        workers.get_mut(reached.entity).into_iter().for_each(|mut worker| worker.pass_gate());
    }
}

type Tree = InGoalSet;

const SIZE: UVec2 = UVec2::splat(24);

fn colony(grid: NavGrid) -> Game {
    let mut game = game_on(grid);
    game.add_observer(chop).add_observer(open);
    game
}

fn play_frame(game: &mut Game) {
    let trees: Vec<_> = game.all::<Tree>().into_iter().map(|tree| (tree, game.place(tree))).collect();
    game.update();
    let workers = game.all::<FollowPath>();
    for (_, place) in trees.iter().filter(|tree| game.get::<Tree>(tree.0).is_none()) {
        assert!(workers.iter().any(|&it| game.place(it).distance(*place) < 1.3), "{place} fell by itself");
    }
}

#[test]
fn every_tree_is_felled() {
    for mut rng in players() {
        let mut game = colony(scattered(&mut rng, SIZE, 6));
        let mut trees = game.spawn((GoalSet, Transform::default()));
        for frame in 0..150 * SECOND {
            let (tile, workers) = (any_tile(&mut rng, SIZE), game.all::<FollowPath>());
            let is_floor = is_open(game.grid(), &Mover::default(), tile);
            match rng.u8(..100) {
                0..10 if workers.len() < 6 && is_floor => {
                    game.spawn((worker(trees), on(tile)));
                }
                // There are spells without work.
                10..20 if is_floor && (frame / (25 * SECOND)).is_multiple_of(2) => {
                    game.spawn((InGoalSet(trees), NavObstacle::default(), on(tile)));
                }
                20 if is_floor => game.grid_mut().set_tile(tile, NavTile::BLOCKED).unwrap(),
                21..25 => game.grid_mut().set_tile(tile, NavTile::OPEN).unwrap(),
                25 if rng.u8(..4) == 0 && !workers.is_empty() => game.edit(workers[0]).despawn(),
                26 if is_floor => {
                    game.grid_mut().set_tile(tile, NavTile::BLOCKED.with_terrain(DOOR)).unwrap();
                }
                _ => {}
            }
            if frame % (40 * SECOND) == 10 * SECOND {
                trees = game.reload_into(colony(game.saved_grid(SIZE)))[&trees];
            }
            play_frame(&mut game);
        }
        // The player digs out what is shut in, and everybody is there for the last tree.
        for tile in (0..24 * 24).map(|index| at(index % 24, index / 24)) {
            game.grid_mut().set_tile(tile, NavTile::OPEN).unwrap();
        }
        (0..40 * SECOND).for_each(|_| play_frame(&mut game));
        assert_eq!(game.all::<Tree>(), []);
    }
}
