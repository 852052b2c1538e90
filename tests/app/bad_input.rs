use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

use std::sync::{Arc, Mutex};

use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::log::{tracing, tracing_subscriber};
use bevy_tilenav::{MapError, SearchStepper, limits};

const BAD_NUMBERS: [f32; 5] = [-1.0, 0.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];

#[derive(Clone, Default)]
struct Sink(Arc<Mutex<Vec<u8>>>);

impl std::io::Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Runs some frames, which must log exactly one line, with this in it.
#[track_caller]
fn assert_logs_once(game: &mut Game, cause: &str) {
    game.edit_schedule(Update, |schedule| {
        schedule.set_executor(SingleThreadedExecutor::new());
    });
    let (sink, logger) = (Sink::default(), tracing_subscriber::fmt().with_max_level(tracing::Level::WARN));
    let writer = sink.clone();
    tracing::subscriber::with_default(logger.with_writer(move || writer.clone()).finish(), || {
        // Other tests have run these lines with no logger, and that is cached.
        tracing::callsite::rebuild_interest_cache();
        game.run(4);
    });
    let log = String::from_utf8(sink.0.lock().unwrap().clone()).unwrap();
    assert!(log.lines().count() == 1 && log.contains(cause), "expected one line with {cause:?}, got {log:?}");
}

#[test]
fn illegal_tile_cost_is_logged_and_blocks() {
    for cost in BAD_NUMBERS.into_iter().chain([f32::MAX]) {
        let mut game = Game::new("..... .###. S...G");
        game.paint(at(2, 0), NavTile::cost(cost));
        game.paint(at(3, 0), NavTile::cost(cost));
        assert_logs_once(&mut game, &format!("the cost {cost} is not between"));
        assert_eq!(game.cost(), Some(8.0));
    }
}

#[test]
fn illegal_speed_is_logged_and_can_be_mended() {
    for (speed, avoids) in BAD_NUMBERS.into_iter().zip([true, false].into_iter().cycle()) {
        let mut game = Game::new("S.G");
        let agent = game.walker('S', (FollowPath::new(speed), PathRequest::to(at(2, 0))));
        avoids.then(|| game.edit(agent).insert(AvoidOthers).id());
        assert_logs_once(&mut game, &format!("speed {speed}"));
        game.follow(agent).set_speed(4.0);
        assert_eq!(game.arrive(agent), 10);
    }
}

#[test]
fn faults_of_a_tilemap_are_logged_and_the_rest_goes_on() {
    let faults: [(fn(&mut EntityWorldMut), &str); 7] = [
        (|map| _ = map.insert(TilemapSize::new(0, 4)), "0×4 tiles is empty"),
        (|map| _ = map.insert(TilemapSize::new(u32::MAX, u32::MAX)), "too large"),
        (|map| _ = map.insert(TilemapSize::new(1, 1)), "lies outside its 1×1 tiles"),
        (|map| _ = map.insert(TilemapGridSize::new(0.0, f32::NAN)), "tile size must be positive"),
        (|map| _ = map.insert(TilemapType::Hexagon(HexCoordSystem::Row)), "does not line up"),
        (|map| _ = map.insert(centre(at(3, 0))), "does not line up"),
        (|map| _ = map.insert(NavTilemap::default().offset(IVec2::splat(20_000_000))), "from the origin"),
    ];
    for (spoil, cause) in faults {
        let mut game = Game::new("S.G");
        game.update();
        let second = game.spawn_tilemap("...", NavTilemap::default());
        spoil(&mut game.edit(second));
        assert_logs_once(&mut game, cause);
        assert_eq!(game.cost(), Some(2.0));
    }
}

#[test]
fn requests_fail_with_the_cause_when_the_only_map_is_refused() {
    let mut game = Game::empty();
    game.spawn_tilemap("S.G", NavTilemap::default().offset(IVec2::new(i32::MAX, i32::MIN)));
    assert!(
        matches!(game.solve(four_way()), Err(PathError::MapFailed(cause)) if cause.contains("from the origin"))
    );
}

#[test]
fn faults_of_obstacles_and_links_are_logged() {
    let faults: [(fn(&mut Game) -> Entity, &str); 4] = [
        (|game| game.spawn(NavObstacle::new(Footprint::rect(0, 1))), "footprint"),
        (|game| game.spawn(NavObstacle::new(Footprint::radius(1e9))), "footprint"),
        (|game| game.spawn(ExtraCost::new(-2.0, Footprint::TILE)), "the cost -2"),
        (|game| game.spawn(NavLink::one_way(at(0, 0), at(2, 0)).cost(f32::NAN)), "the cost NaN"),
    ];
    for (spawn, cause) in faults {
        let mut game = Game::new("S.G");
        spawn(&mut game);
        assert_logs_once(&mut game, cause);
        assert_eq!(game.cost(), Some(2.0));
    }
}

#[test]
fn faults_of_a_request_are_its_failure() {
    let mut game = Game::new("S.G");
    let (to, request) = (|goal| PathRequest::to(goal).starting_at(at(0, 0)), game.request());
    let cases = [
        (four_way().size(0), request.clone(), PathError::InvalidSize(0)),
        (four_way().size(u32::MAX), request.clone(), PathError::InvalidSize(u32::MAX)),
        (four_way().step_costs(-1.0, 1.0), request.clone(), PathError::InvalidCost(-1.0)),
        (four_way().step_costs(1.0, 100.0), request.clone(), PathError::InvalidStepRatio(100.0)),
        (
            four_way().terrain_cost(WATER, f32::INFINITY),
            request.clone(),
            PathError::InvalidCost(f32::INFINITY),
        ),
        (four_way(), request.clone().max_cost(-1.0), PathError::InvalidCostLimit(-1.0)),
        (
            four_way(),
            request.clone().heuristic(Heuristic::OCTILE.weight(-1.0)),
            PathError::InvalidWeight(-1.0),
        ),
        (four_way(), to(Goal::within(at(2, 0), -1.0)), PathError::InvalidRange(-1.0)),
        (four_way(), to(Goal::any_of(std::iter::repeat(at(2, 0)))), PathError::TooManyGoals),
        (
            four_way(),
            PathRequest::through(std::iter::repeat(at(2, 0))).starting_at(at(0, 0)),
            PathError::TooManyGoals,
        ),
        (four_way(), to(Vec2::NAN.into()), PathError::GoalOutOfBounds),
        (four_way(), PathRequest::to(at(2, 0)), PathError::NoStart),
    ];
    for (mover, request, error) in cases {
        assert_eq!(game.ask(mover, request), Err(error));
    }
    let tilemap = game.tilemap;
    game.edit(tilemap).insert(TilemapType::Hexagon(HexCoordSystem::Row));
    assert_eq!(game.solve(four_way().size(2)), Err(PathError::BigUnitOnHexes));
}

#[test]
fn grids_past_a_limit_are_refused_before_any_tile_is_made() {
    let refuse =
        |layout, size| NavGrid::from_fn(layout, size, |_| unreachable!("no tile is asked for")).unwrap_err();
    assert!(matches!(refuse(GridLayout::default(), UVec2::ZERO), MapError::ZeroSize { .. }));
    for size in [UVec2::MAX, UVec2::new(limits::MAX_SIDE + 1, 1), UVec2::splat(limits::MAX_SIDE)] {
        assert!(matches!(refuse(GridLayout::default(), size), MapError::TooLarge { .. }));
    }
    assert_eq!(refuse(GridLayout::new(Vec2::ZERO), UVec2::ONE), MapError::InvalidPlacement);
    assert!(matches!(refuse(GridLayout::default().wrap(Wrap::X), UVec2::ONE), MapError::CannotWrap { .. }));
}

#[test]
fn costs_too_large_to_add_up_are_an_error() {
    let mut game = Game::from_fn(UVec2::new(40, 1), |_| NavTile::OPEN);
    for x in 0..39 {
        game.grid_mut().set_tile(at(x, 0), NavTile::OPEN.with_wall(NavDirection::East)).unwrap();
        game.spawn(NavLink::one_way(at(x, 0), at(x + 1, 0)).cost(limits::MAX_COST).with_terrain(DOOR));
    }
    let mover = four_way().terrain_cost(DOOR, limits::MAX_COST);
    assert_eq!(
        game.ask(mover, PathRequest::to(at(39, 0)).starting_at(at(0, 0))),
        Err(PathError::CostOverflow)
    );
}

#[test]
fn no_argument_makes_anything_panic() {
    let mut answers = 0;
    for (seed, map_type) in (0..36).zip(crate::geometry::map_types().collect::<Vec<_>>().into_iter().cycle())
    {
        let rng = std::cell::RefCell::new(fastrand::Rng::with_seed(seed));
        let pick = |count: usize| rng.borrow_mut().usize(..count);
        let number = || {
            [f32::NAN, f32::INFINITY, -f32::MAX, f32::MAX, 1e-30, 0.0, 1e6, 1.0, 1.0, 2.5, 2.5, 20.0]
                [pick(12)]
        };
        let whole = || [i32::MIN, i32::MAX, -1, 1 << 27, 0, 0, 1, 1, 2, 2, 3, 3][pick(12)];
        let pos = || at(whole(), whole()).on(NavLevel([0, 0, 0, 0, u16::MAX][pick(5)]));
        let place = || Transform::from_xyz(number(), number(), number());
        let mover = || {
            [
                Mover::default(),
                Mover::default(),
                four_way().size(whole() as u32),
                Mover::default().step_costs(number(), number()),
            ][pick(4)]
            .clone()
        };
        let footprint =
            || [Footprint::rect(whole() as u32, whole() as u32), Footprint::radius(number())][pick(2)];
        let mut game = Game::empty();
        let wrap = [Wrap::None, Wrap::Both][pick(2)];
        game.spawn_tilemap(".... .#.. ..3. ....", (NavTilemap::default().wrap(wrap), map_type));
        let mut target = game.spawn(place());
        for _ in 0..40 {
            let goals = [
                pos().into(),
                target.into(),
                Vec2::new(number(), number()).into(),
                Goal::any_of([pos(), pos()]),
                Goal::beside(target),
            ];
            let ranged = [
                Goal::within(pos(), number()),
                Goal::in_sight(pos(), number()),
                Goal::away_from(target, number()),
                Goal::beside(pos()),
            ];
            let goal = goals.into_iter().chain(ranged).nth(pick(9)).unwrap();
            let request = PathRequest::to(goal.clone());
            let options = [
                request.clone().or_closest().leaving_walls(),
                request.clone().any_angle().tracking(),
                request.clone().max_cost(number()),
            ];
            let request = options
                .into_iter()
                .chain([request.heuristic(Heuristic::EUCLIDEAN.weight(number()))])
                .nth(pick(4))
                .unwrap();
            let agent =
                game.spawn((place(), mover(), FollowPath::new(number()).slowed_by_cost(), request.clone()));
            (pick(2) == 0).then(|| game.edit(agent).insert(AvoidOthers).id());
            let prop = game.spawn((
                place(),
                ExtraCost::new(number(), footprint()),
                NavLink::two_way(pos(), pos()).cost(number()),
            ));
            target = [
                agent,
                prop,
                game.spawn((Transform::from_xyz(number(), -99.0, 0.0), NavObstacle::new(footprint()))),
            ][pick(3)];
            game.update();
            let (grid, request) = (game.grid(), request.starting_at(pos()));
            answers += usize::from(grid.solve(&mover(), &request).is_ok());
            let _ = SearchStepper::new(grid, &mover(), &request)
                .map(|mut search| (search.step(grid), search.tile(grid, pos())));
            let _ = (
                grid.to_world(pos()),
                grid.tile_at(Vec2::new(number(), number())),
                grid.line_of_sight(pos(), pos()),
            );
            let _ = (
                grid.movement_range(&mover(), pos(), number()),
                grid.is_reachable(&mover(), pos(), pos()),
                grid.nearest_open(&mover(), pos()),
            );
            let _ = (
                grid.random_reachable(&mover(), pos(), number(), seed),
                grid.would_cut_off(&mover(), [pos()], [pos()], goal.clone()),
            );
            let _ = (
                grid.flow_field(&mover(), goal).map(|field| field.next(pos())),
                game.world().resource::<NavCrowd>().entering(pos()),
            );
        }
    }
    assert!(answers > 20, "some arguments must get past the checks: {answers}");
}

/// A field whose upper half is a checkerboard of sealed tiles, for a mover that takes no diagonals.
fn field_with_sealed_tiles(side: u32) -> NavGrid {
    let is_wall =
        |pos: NavPos| pos.y == side as i32 / 2 - 1 || pos.y >= side as i32 / 2 && (pos.x + pos.y) % 2 == 1;
    NavGrid::from_fn(GridLayout::default(), UVec2::splat(side), |pos| {
        if is_wall(pos) { NavTile::BLOCKED } else { NavTile::OPEN }
    })
    .unwrap()
}

#[test]
fn the_closest_tile_to_the_longest_list_of_sealed_ones_is_found() {
    let sealed = (256..512).flat_map(|y| (0..256).map(move |x| at(2 * x + y % 2, y)));
    let request = PathRequest::to(Goal::any_of(sealed)).or_closest().starting_at(at(8, 0));
    assert_eq!(
        field_with_sealed_tiles(512).solve(&four_way(), &request).map(|path| path.end()),
        Ok(at(8, 254))
    );
}

#[test]
fn a_sealed_tile_is_in_sight_from_nowhere_at_any_range() {
    let is_wall = |pos: NavPos| (pos.x - 500).abs().max((pos.y - 500).abs()) == 1;
    let grid = NavGrid::from_fn(GridLayout::default(), UVec2::splat(1024), |pos| {
        if is_wall(pos) { NavTile::BLOCKED } else { NavTile::OPEN }
    });
    assert_eq!(
        grid.unwrap().find_path(at(0, 0), Goal::in_sight(at(500, 500), f32::INFINITY)),
        Err(PathError::Unreachable)
    );
}

#[test]
fn the_largest_obstacle_can_move_every_frame() {
    let mut game = Game::from_fn(UVec2::splat(1100), |_| NavTile::OPEN);
    let obstacle = game.spawn(NavObstacle::new(Footprint::rect(1024, 1024)));
    for x in 520..530 {
        game.edit(obstacle).insert(centre(at(x, 520)));
        game.update();
        let is_open = |x| game.grid().cost(&Mover::default(), at(x, 520)).is_some();
        assert_eq!([x - 512, x - 511, x + 512, x + 513].map(is_open), [true, false, false, true]);
    }
}
