//! Goal sets and claims.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::RunSystemOnce;

use super::*;
use crate::saving::files::{load, new_game, save_entities};

impl Game {
    fn set_of<const N: usize>(&mut self, tiles: [NavPos; N]) -> (Entity, [Entity; N]) {
        let set = self.spawn(GoalSet);
        (set, tiles.map(|tile| self.spawn((InGoalSet(set), centre(tile)))))
    }

    fn target(&self, agent: Entity) -> Option<Entity> {
        self.answer(agent)?.ok()?.target()
    }
}

#[test]
fn a_set_leads_to_its_cheapest_member_as_they_come_go_and_move() {
    for manners in MANNERS {
        let mut game = walled(30, 9, |x, y| x == 3 && y < 8);
        let (set, [behind_wall, near, far]) = game.set_of([at(1, 0), at(12, 0), at(20, 0)]);
        let worker = game.unit(manners, at(5, 0), PathRequest::to(Goal::beside(set)));
        game.run(2);
        assert_eq!(game.target(worker), Some(near));
        game.edit(near).remove::<InGoalSet>();
        game.run(2);
        assert_eq!(game.target(worker), Some(far));
        game.edit(far).insert(Disabled);
        game.run(2);
        assert_eq!(game.target(worker), Some(behind_wall));
        game.edit(behind_wall).insert(centre(at(9, 6)));
        game.arrive(worker);
        assert!(game.position(worker).distance(Vec2::new(9.0, 6.0)) < 1.3, "{manners:?}");

        game.edit(behind_wall).despawn();
        game.edit(worker).insert(PathRequest::to(Goal::beside(set)).or_wait());
        game.run(2);
        assert_eq!(game.answer(worker), Some(Err(PathError::EmptyGoal)));
        game.edit(far).remove::<Disabled>();
        game.run(2);
        assert_eq!(game.target(worker), Some(far));
        game.edit(set).despawn();
        game.run(2);
        assert_eq!(game.answer(worker), Some(Err(PathError::TargetMissing)));
    }
}

#[test]
fn a_claim_ends_with_its_order() {
    let endings: [fn(&mut Game, Entity); 5] = [
        |game, agent| game.edit(agent).despawn(),
        |game, agent| _ = game.edit(agent).stop_now(),
        |game, agent| _ = game.edit(agent).insert(PathRequest::to(at(0, 4))),
        |game, agent| _ = game.edit(agent).insert(centre(at(-9, 0))),
        |game, agent| _ = game.arrive(agent),
    ];
    for end in endings {
        let mut game = open(20, 5);
        let (set, [job]) = game.set_of([at(15, 0)]);
        let order = PathRequest::to(set).claiming();
        let [first, second] =
            [order.clone(), order.or_wait()].map(|order| game.unit(Manners::Alone, at(0, 0), order));
        game.run(10);
        assert_eq!(game.target(first), Some(job));
        assert_eq!(game.heard(second), [Heard::Failed(PathError::AllClaimed)]);
        end(&mut game, first);
        game.run(4);
        assert_eq!(game.target(second), Some(job));
    }
}

#[test]
fn no_two_orders_ever_hold_one_member() {
    for seed in 0..6 {
        let (mut rng, mut game) =
            (fastrand::Rng::with_seed(seed), walled(40, 40, |x, y| x % 5 == 2 && y % 7 > 1));
        game.world_mut().resource_mut::<NavSettings>().plan_budget =
            std::time::Duration::from_micros([15, 2000][seed as usize % 2]);
        game.add_observer(|arrived: On<Arrived>, mut commands: Commands, paths: Query<&Path>| {
            commands.entity(paths.get(arrived.entity).unwrap().target().unwrap()).despawn();
        });
        game.set_frame_rate(10);
        let set = game.spawn(GoalSet);
        let order = PathRequest::to(Goal::within(set, 1.0)).claiming().or_wait();
        let workers: Vec<_> = (0..12).map(|y| game.unit(MANNERS[y as usize % 3], at(0, 2 * y), ())).collect();
        for frame in 0..900 {
            let tile = at(5 * rng.i32(0..8), rng.i32(0..40));
            let jobs: Vec<_> =
                game.world_mut().query_filtered::<Entity, With<InGoalSet>>().iter(game.world()).collect();
            match rng.u8(..15) {
                _ if frame > 300 => {}
                0..3 => _ = game.spawn((InGoalSet(set), centre(tile))),
                3 if let Some(job) = rng.choice(&jobs) => _ = game.edit(*job).insert(centre(tile)),
                4 if let Some(job) = rng.choice(&jobs) => game.edit(*job).despawn(),
                _ => {}
            }
            // Half of them repeat their order in every frame.
            for (number, &worker) in workers.iter().enumerate() {
                if number % 2 == 0 && game.state(worker) != MotionState::Arrived
                    || frame % 16 == 0 && game.get::<PathRequest>(worker).is_none()
                {
                    game.edit(worker).insert(order.clone());
                }
            }
            game.update();
            let walking = workers.iter().filter(|&&worker| game.state(worker) != MotionState::Arrived);
            let mut held = EntityHashSet::new();
            assert!(
                walking.filter_map(|&worker| game.get::<Path>(worker)?.target()).all(|job| held.insert(job)),
                "seed {seed}"
            );
        }
        assert_eq!(game.world_mut().query::<&InGoalSet>().iter(game.world()).count(), 0, "seed {seed}");
    }
}

#[test]
fn claims_come_back_from_a_save_and_a_snapshot() {
    let grid = || {
        NavGrid::from_fn(GridLayout::new(Vec2::splat(TILE)), UVec2::new(30, 3), |_| NavTile::OPEN).unwrap()
    };
    let mut game = new_game();
    game.insert_resource(grid());
    let (set, [near, far]) = game.set_of([at(10, 0), at(25, 0)]);
    let first = game.unit(Manners::Alone, at(0, 0), PathRequest::to(set).claiming());
    let second = game.unit(Manners::Alone, at(9, 0), ());
    game.run(3);
    let (snapshot, saved) =
        (NavSnapshot::take(game.world_mut()), save_entities(&game, &[set, near, far, first, second]));
    game.edit(near).remove::<InGoalSet>();
    game.run(3);
    assert_eq!(game.target(first), Some(far));

    snapshot.restore(game.world_mut());
    game.edit(second).insert(PathRequest::to(set).claiming());
    game.run(3);
    assert_eq!([first, second].map(|worker| game.target(worker)), [Some(near), Some(far)]);

    let mut game = new_game();
    game.insert_resource(grid());
    let twins = load(&mut game, &saved);
    game.edit(twins[&second]).insert(PathRequest::to(twins[&set]).claiming());
    game.run(3);
    assert_eq!(
        [first, second].map(|worker| game.target(twins[&worker])),
        [Some(twins[&near]), Some(twins[&far])]
    );
}

#[test]
fn a_retreat_counts_every_member() {
    let mut game = open(30, 1);
    let (wolves, [_, east]) = game.set_of([at(8, 0), at(15, 0)]);
    let sheep = game.unit(
        Manners::Alone,
        at(16, 0),
        PathRequest::to(Goal::retreat_from(wolves, 5.0, 2.0)).tracking(),
    );
    game.arrive(sheep);
    assert_eq!((game.tile_of(sheep), game.target(sheep)), (at(20, 0), None));
    game.edit(east).insert(centre(at(18, 0)));
    game.play(2);
    assert_eq!(game.tile_of(sheep), at(23, 0));
}

#[test]
fn queries_and_fields_take_sets() {
    let mut game = open(30, 1);
    let (set, [a, b, c, _]) = game.set_of([at(3, 0), at(7, 0), at(12, 0), at(29, 0)]);
    let (asker, field) = (game.spawn(centre(at(6, 0))), game.spawn(FlowField::new(four_way(), set)));
    game.update();
    let ask = move |nav: NavQuery| {
        assert_eq!(nav.find_path(asker, set).unwrap().target(), Some(b));
        assert_eq!(nav.find_path(asker, c).unwrap().target(), Some(c));
        assert_eq!(nav.find_path(asker, Goal::cheapest_of([c, set])).unwrap().target(), Some(b));
        let nearest = nav.nearest_members(asker, Goal::beside(set), 2, |member| member != b).unwrap();
        assert_eq!(
            nearest.iter().map(|path| (path.target(), path.cost())).collect::<Vec<_>>(),
            [(Some(a), 2.0), (Some(c), 5.0)]
        );
        assert_eq!(nav.nearest_members(asker, c, 1, |_| true), Err(PathError::TargetMissing));
        assert_eq!(nav.find_path(asker, Goal::within(set, 17.0)), Err(PathError::MemberTooWide));
        assert_eq!(nav.route(asker, set, 4.0).unwrap().len(), 1);
        let tiles = nav.grid().nearest_tiles(&four_way(), at(6, 0), 2, |tile| tile.x % 10 == 0).unwrap();
        assert_eq!(tiles.iter().map(Path::end).collect::<Vec<_>>(), [at(10, 0), at(0, 0)]);
    };
    game.world_mut().run_system_once(ask).unwrap();
    assert_eq!(game.get::<FlowField>(field).unwrap().cost(at(14, 0)), Some(2.0));
    game.edit(c).despawn();
    game.update();
    assert_eq!(game.get::<FlowField>(field).unwrap().cost(at(14, 0)), Some(7.0));
}

#[test]
fn a_group_goes_to_a_member() {
    let mut game = open(30, 9);
    let (set, [near, _]) = game.set_of([at(14, 4), at(28, 4)]);
    let group = game.spawn((Formation::block(2, 1.2), PathRequest::to(Goal::within(set, 2.0)).claiming()));
    let members = [3, 4, 5].map(|y| game.unit(Manners::Steering, at(1, y), InFormation(group)));
    game.arrive(group);
    assert_eq!(game.target(group), Some(near));
    assert!(members.iter().all(|&member| game.position(member).distance(Vec2::new(14.0, 4.0)) < 3.0));
}

#[test]
fn a_member_does_not_count_for_itself() {
    for (goal, end) in [(Goal::beside as fn(Entity) -> Goal, 7), (|set| Goal::retreat_from(set, 6.0, 2.0), 2)]
    {
        let mut game = open(12, 1);
        let (set, _) = game.set_of([at(8, 0)]);
        let agent = game.unit(
            Manners::Alone,
            at(4, 0),
            (InGoalSet(set), PathRequest::to(goal(set)).tracking().claiming()),
        );
        game.play(3);
        assert_eq!((game.state(agent), game.tile_of(agent)), (MotionState::Arrived, at(end, 0)));
    }
}

#[test]
fn the_order_of_one_whom_the_game_moves_ends_on_its_last_tile() {
    let mut game = open(20, 1);
    let (set, [job]) = game.set_of([at(5, 0)]);
    let [first, second] =
        [(); 2].map(|()| game.spawn((centre(at(0, 0)), PathRequest::to(set).claiming().or_wait())));
    game.run(5);
    assert_eq!([first, second].map(|agent| game.target(agent)), [Some(job), None]);
    game.edit(first).insert(centre(at(5, 0)));
    game.run(2);
    assert_eq!(game.target(second), Some(job));
    game.edit(job).insert(centre(at(9, 0)));
    game.run(2);
    assert_eq!(game.heard(first), [Heard::Found]);
}

#[test]
fn one_who_is_enabled_again_leaves_its_job_to_whoever_has_taken_it() {
    let mut game = open(20, 1);
    let (set, [job]) = game.set_of([at(9, 0)]);
    let [first, second] =
        [0, 5].map(|x| game.unit(Manners::Alone, at(x, 0), PathRequest::to(set).claiming().tracking()));
    game.run(5);
    game.edit(first).insert(Disabled);
    game.arrive(second);
    game.edit(first).remove::<Disabled>();
    game.play(4);
    assert_eq!((game.answer(first), game.target(second)), (Some(Err(PathError::AllClaimed)), Some(job)));
}

#[test]
fn a_member_that_loses_its_obstacle_shrinks() {
    let mut game = open(20, 9);
    let (set, [house]) = game.set_of([at(12, 4)]);
    game.edit(house).insert(NavObstacle::new(Footprint::rect(3, 3)));
    let worker = game.unit(Manners::Alone, at(0, 4), PathRequest::to(Goal::beside(set)));
    game.run(5);
    game.edit(house).remove::<NavObstacle>();
    game.arrive(worker);
    assert_eq!(game.tile_of(worker), at(11, 4));
}

#[test]
fn turns_keep_to_claims_and_see_members_that_have_just_moved() {
    let mut game = open(20, 1);
    let (set, [_, east]) = game.set_of([at(4, 0), at(15, 0)]);
    let agents = [6, 7].map(|x| game.spawn(centre(at(x, 0))));
    let turn = TakeTurn::new(agents.map(|agent| (agent, PathRequest::to(set).claiming())));
    turn.clone().apply(game.world_mut());
    assert_eq!(agents.map(|agent| game.tile_of(agent).x), [5, 8]);
    game.edit(east).insert(centre(at(7, 0)));
    turn.apply(game.world_mut());
    assert_eq!(agents.map(|agent| game.tile_of(agent).x), [4, 7]);
}
