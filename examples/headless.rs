//! Pathfinding with no window: walks an agent over a tilemap and prints its way.
//!
//! With `-- FILE.map FILE.scen` it solves every problem of a Moving AI scenario instead, and fails
//! if a length is not the published one.

use std::process::ExitCode;
use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use indicatif::ProgressBar;
use tilenav::text::moving_ai;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

const MAP: [&str; 7] = [
    "..........#...........~~~.......",
    "...####...#...#####...~~~...#...",
    "......#...#.......#...~~~...#...",
    "......#...#####...#...~~~...#...",
    "......#...........#...~~~...#...",
    "......#...........#...~~~...#...",
    "......#...........#.........#...",
];

fn main() -> ExitCode {
    let outcome = match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => walk(),
        [map, scenario] => solve(map, scenario),
        _ => Err("give no arguments, or FILE.map FILE.scen".into()),
    };
    outcome.inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

/// An app with one tilemap, whose tiles are one world unit across.
fn new_game(size: TilemapSize, look: impl Fn(TilePos) -> NavTile) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, TileNavPlugin::default()))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(50)));
    let tilemap = app.world_mut().spawn((size, TilemapGridSize::new(1.0, 1.0), NavTilemap::default())).id();
    let places = (0..size.y).flat_map(|y| (0..size.x).map(move |x| TilePos::new(x, y)));
    app.world_mut().spawn_batch(places.map(|pos| (pos, TilemapId(tilemap), look(pos))));
    app
}

fn walk() -> Outcome {
    let size = TilemapSize::new(MAP[0].len() as u32, MAP.len() as u32);
    let symbol = |pos: TilePos| char::from(MAP[(size.y - 1 - pos.y) as usize].as_bytes()[pos.x as usize]);
    let mut app = new_game(size, |pos| match symbol(pos) {
        '#' => NavTile::BLOCKED,
        '~' => NavTile::cost(6.0),
        _ => NavTile::OPEN,
    });
    let order =
        (Transform::from_xyz(1.0, 1.0, 0.0), FollowPath::new(4.0), PathRequest::to(TilePos::new(30, 1)));
    let agent = app.world_mut().spawn(order).id();
    while app.world().get::<NavMotion>(agent).is_none_or(|motion| motion.state() != MotionState::Arrived) {
        app.update();
        if let Some(failure) = app.world().get::<NoPath>(agent) {
            return Err(failure.error().clone().into());
        }
    }

    let path = app.world().get::<Path>(agent).ok_or("the agent has no path")?;
    let drawn = |pos: TilePos| match NavPos::from(pos) {
        tile if tile == path.start() => 'S',
        tile if tile == path.end() => 'G',
        tile if path.tiles().any(|step| step == tile) => 'o',
        _ => symbol(pos),
    };
    for y in (0..size.y).rev() {
        println!("{}", (0..size.x).map(|x| drawn(TilePos::new(x, y))).collect::<String>());
    }
    let seconds = app.world().resource::<Time>().elapsed_secs();
    println!(
        "\n# is a wall and ~ costs 6. The path costs {:.2}, and took {seconds:.1} s to walk.",
        path.cost()
    );
    Ok(())
}

fn read<T>(file: &str, parse: impl Fn(&str) -> Result<T, bevy_tilenav::MapError>) -> Outcome<T> {
    let text = std::fs::read_to_string(file).map_err(|error| format!("{file}: {error}"))?;
    Ok(parse(&text).map_err(|error| format!("{file}: {error}"))?)
}

fn solve(map_file: &str, scenario_file: &str) -> Outcome {
    let map = read(map_file, moving_ai::map)?;
    let shape = map.levels().next().ok_or("the map is empty")?;
    let problems = read(scenario_file, |text| moving_ai::scenario(text, shape))?;
    let mut app = new_game(TilemapSize::new(shape.width, shape.height), |pos| {
        let tile = map.tile(tilenav::Pos::new(pos.x as i32, pos.y as i32)).unwrap_or(tilenav::Tile::BLOCKED);
        let floor = tile.cost.map_or(NavTile::BLOCKED, NavTile::cost);
        if tile.exit_only { floor.exit_only() } else { floor }
    });
    app.world_mut().resource_mut::<NavSettings>().plan_budget = Duration::from_millis(50);

    let nav = |pos: tilenav::Pos| NavPos::new(pos.x, pos.y);
    let requests =
        problems.iter().map(|problem| PathRequest::to(nav(problem.goal)).starting_at(nav(problem.start)));
    let agents: Vec<Entity> = app.world_mut().spawn_batch(requests).collect();
    let (bar, mut wrong) = (ProgressBar::new(problems.len() as u64), 0);
    for (problem, agent) in bar.wrap_iter(problems.iter().zip(agents)) {
        while app.world().get::<PathRequest>(agent).is_some() {
            app.update();
        }
        let cost = app.world().get::<Path>(agent).map(Path::cost);
        if !problem.accepts(cost) {
            bar.suspend(|| {
                eprintln!("{} to {}: {cost:?}, not {:?}", problem.start, problem.goal, problem.length);
            });
            wrong += 1;
        }
    }
    bar.finish_and_clear();
    println!("{} of {} lengths are right", problems.len() - wrong, problems.len());
    if wrong == 0 { Ok(()) } else { Err(format!("{wrong} lengths differ from the published ones").into()) }
}
