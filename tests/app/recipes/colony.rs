//! Every tree is felled, by a worker who stands beside it.

use super::*;

recipe! { "colony":
    #[derive(Component)]
    struct Tree;

    #[derive(Component)]
    struct Chopping(Vec<Entity>);

    type IsIdle = (With<FollowPath>, Without<Chopping>);

    fn take_jobs(mut commands: Commands, idle: Query<Entity, IsIdle>, trees: Query<Entity, With<Tree>>) {
        for worker in idle.iter().filter(|_| !trees.is_empty()) {
            let jobs: Vec<Entity> = trees.iter().collect();
            let nearest = Goal::cheapest_of(jobs.iter().map(|&tree| Goal::beside(tree)));
            commands.entity(worker).insert((PathRequest::to(nearest).leaving_walls(), Chopping(jobs)));
        }
    }

    fn chop(arrived: On<Arrived>, mut commands: Commands, workers: Query<(&Path, &Chopping)>) -> Result {
        let (path, jobs) = workers.get(arrived.entity)?;
        if let Some(index) = path.goal_index() {
            commands.entity(jobs.0[index]).try_despawn();
        }
        commands.entity(arrived.entity).remove::<Chopping>();
        Ok(())
    }

    fn give_up(failed: On<PathFailed>, mut commands: Commands) {
        commands.entity(failed.entity).remove::<Chopping>();
    }
}

const SIZE: UVec2 = UVec2::splat(24);

fn colony(grid: NavGrid) -> Game {
    let mut game = game_on(grid);
    game.add_systems(Update, take_jobs.before(NavSystems::Plan)).add_observer(chop).add_observer(give_up);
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
        for frame in 0..150 * SECOND {
            let (tile, workers) = (any_tile(&mut rng, SIZE), game.all::<FollowPath>());
            let is_floor = is_open(game.grid(), &Mover::default(), tile);
            match rng.u8(..100) {
                0..10 if workers.len() < 6 && is_floor => {
                    game.spawn((FollowPath::new(3.0), AvoidOthers, on(tile)));
                }
                // There are spells without work.
                10..20 if is_floor && (frame / (25 * SECOND)).is_multiple_of(2) => {
                    game.spawn((Tree, NavObstacle::default(), on(tile)));
                }
                20 if is_floor => game.grid_mut().set_tile(tile, NavTile::BLOCKED).unwrap(),
                21..25 => game.grid_mut().set_tile(tile, NavTile::OPEN).unwrap(),
                25 if rng.u8(..4) == 0 && !workers.is_empty() => game.edit(workers[0]).despawn(),
                _ => {}
            }
            if frame % (40 * SECOND) == 10 * SECOND {
                let trees = game.all::<Tree>();
                let twins = game.reload_into(colony(game.saved_grid(SIZE)));
                for tree in &trees {
                    game.edit(twins[tree]).insert(Tree);
                }
            }
            play_frame(&mut game);
        }
        // The player digs out what is shut in, and everybody is there for the last tree.
        for tile in (0..24 * 24).map(|index| at(index % 24, index / 24)) {
            game.grid_mut().set_tile(tile, NavTile::OPEN).unwrap();
        }
        (0..40 * SECOND).for_each(|_| play_frame(&mut game));
        assert_eq!(game.all::<Tree>(), []);
        assert_eq!(game.all::<Chopping>(), []);
    }
}
