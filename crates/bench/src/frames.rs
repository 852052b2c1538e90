//! What whole frames cost.

use std::path::Path;
use std::time::Duration;

use bevy::ecs::schedule::ScheduleLabel;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::{Path as NavPath, *};

use crate::field::Field;
use crate::table::{Table, percentile, timed};
use crate::{Outcome, game};

pub fn horde(maps: &Path) -> Outcome {
    let mut table = Table::new(&[
        "10,000 requests in one frame",
        "Frames",
        "Median frame, ms",
        "99th percentile, ms",
        "Ratio",
    ]);
    let field = Field::single(maps, "Berlin_0_1024")?;
    for (label, is_settled, edits) in [
        ("Indexes built", true, false),
        ("A tile changes every frame", true, true),
        ("In the map's first frame", false, false),
    ] {
        let (mut app, mut rng) = (game::new(field.grid(TilemapType::Square)?), fastrand::Rng::with_seed(1));
        if is_settled {
            game::settle(&mut app);
        }
        let mut pair = || [(); 2].map(|()| field.random_tile(&mut rng));
        let agents: Vec<_> = (0..10_000)
            .map(|_| pair())
            .map(|[from, to]| (game::standing_on(from), FollowPath::new(4.0), PathRequest::to(to)))
            .collect();
        app.world_mut().spawn_batch(agents);
        let frames = game::answer_all(&mut app, |app| {
            let (pos, mut grid) =
                (NavPos::new(rng.i32(0..1024), rng.i32(0..1024)), app.world_mut().resource_mut::<NavGrid>());
            let flipped =
                if grid.tile(pos) == Some(NavTile::OPEN) { NavTile::BLOCKED } else { NavTile::OPEN };
            edits.then(|| grid.set_tile(pos, flipped));
        });
        if game::count::<NavPath>(&mut app) + game::count::<NoPath>(&mut app) != 10_000 {
            return Err("a request went without an answer".into());
        }
        let (median, slow) = (percentile(&frames, 0.5), percentile(&frames, 0.99));
        table.row(label, [frames.len() as f64, median / 1e3, slow / 1e3, slow / median]);
    }
    Ok(table)
}

type FieldOption = fn(FlowField) -> FlowField;

/// The goal is an entity that moves to another open tile every ten frames.
pub fn fields(maps: &Path) -> Outcome {
    const FRAMES: usize = 300;
    let mut table = Table::new(&[
        "A field whose goal moves",
        "Frames until it answers",
        "Median frame, ms",
        "Slowest frame, ms",
    ]);
    let field = Field::single(maps, "Berlin_0_1024")?;
    let options: [(_, FieldOption); 3] = [
        ("Over the whole map", |flow| flow),
        ("With a `max_cost` of 60", |flow| flow.max_cost(60.0)),
        ("Over the whole map, `at_once`", FlowField::at_once),
    ];
    for (label, option) in options {
        let (mut app, mut places) =
            (game::new(field.grid(TilemapType::Square)?), field.pairs(40, 0).into_iter().rev());
        game::settle(&mut app);
        let target = app.world_mut().spawn_empty().id();
        let flow = app.world_mut().spawn(option(FlowField::new(Mover::default(), target))).id();
        let (mut frames, mut silent, mut near) = (Vec::new(), 0, NavPos::default());
        for frame in 0..FRAMES {
            if let Some([_, place]) = (frame % 10 == 0).then(|| places.next()).flatten() {
                app.world_mut().entity_mut(target).insert(game::standing_on(place));
                near = place;
            }
            frames.push(timed(|| app.update()).1 / 1e3);
            silent += usize::from(
                silent == frame
                    && app.world().get::<FlowField>(flow).is_some_and(|flow| flow.cost(near).is_none()),
            );
        }
        table.row(label, [silent as f64 + 1.0, percentile(&frames, 0.5), percentile(&frames, 1.0)]);
    }
    Ok(table)
}

pub fn overheads(maps: &Path) -> Outcome {
    let mut table = Table::new(&["Work", "Ours, µs", "Yardstick, µs", "Ratio"]);
    let field = Field::single(maps, "Berlin_0_1024")?;
    let rows = [
        ("Moving 10,000 agents, against adding to their `Transform`s", moving(&field)?),
        (
            "An idle frame on a million tiles, against one `Changed<TilePos>` query",
            idle(NavTilemap::default()),
        ),
        (
            "The same if they are `still`, against a grid of one tile",
            [idle(NavTilemap::default().still())[0], empty()?],
        ),
        ("5,000 requests for one goal, against one Dijkstra", one_goal(&field)?),
        ("The same with varied costs", one_goal(&field.clone().with_costs())?),
        ("What-if for a 2×2 building, against one Dijkstra", what_if(&field)?),
    ];
    for (label, [ours, yardstick]) in rows {
        table.row(label, [ours, yardstick, ours / yardstick]);
    }
    Ok(table)
}

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Yardstick;

/// The mean microseconds of the plugin's whole schedule, and of the yardstick's.
fn time_schedules(app: &mut App) -> [f64; 2] {
    [Update.intern(), Yardstick.intern()].map(|label| {
        let mut run = || timed(|| (0..60).for_each(|_| app.world_mut().run_schedule(label))).1 / 60.0;
        percentile(&[(); 7].map(|()| run()), 0.5)
    })
}

fn moving(field: &Field) -> Outcome<[f64; 2]> {
    let mut app = game::new(field.grid(TilemapType::Square)?);
    game::settle(&mut app);
    let pairs =
        field.pairs(20_000, 0).into_iter().filter(|pair| pair[0].x.abs_diff(pair[1].x) > 100).take(10_000);
    app.world_mut().spawn_batch(
        pairs.map(|[from, to]| (game::standing_on(from), FollowPath::new(4.0), PathRequest::to(to))),
    );
    game::answer_all(&mut app, |_| {});
    app.add_systems(Yardstick, |time: Res<Time>, mut agents: Query<&mut Transform, With<FollowPath>>| {
        for mut transform in &mut agents {
            transform.translation += Vec3::X * 4.0 * time.delta_secs();
        }
    });
    Ok(time_schedules(&mut app))
}

fn idle(config: NavTilemap) -> [f64; 2] {
    let mut app = game::new(NavGrid::default());
    let tilemap =
        app.world_mut().spawn((TilemapSize::new(1000, 1000), config.textures([1], NavTile::BLOCKED))).id();
    let tile = |index: u32| TileBundle {
        position: TilePos::new(index % 1000, index / 1000),
        tilemap_id: TilemapId(tilemap),
        ..default()
    };
    app.world_mut().spawn_batch((0..1_000_000).map(|index| (tile(index), NavTile::OPEN)));
    game::settle(&mut app);
    app.add_systems(Yardstick, |changed: Query<&TilePos, Changed<TilePos>>| {
        std::hint::black_box(changed.iter().count());
    });
    time_schedules(&mut app)
}

/// What Bevy takes to run the plugin's systems at all.
fn empty() -> Outcome<f64> {
    let mut app = game::new(NavGrid::from_text(GridLayout::default(), ".")?);
    app.add_systems(Yardstick, || {});
    Ok(time_schedules(&mut app)[0])
}

fn one_dijkstra(grid: &NavGrid, goal: NavPos) -> f64 {
    percentile(&[(); 3].map(|()| timed(|| grid.flow_field(&Mover::default(), goal)).1), 0.5)
}

/// The time is that of 5,000 requests, less that of as many again once the shared work is done.
fn one_goal(field: &Field) -> Outcome<[f64; 2]> {
    let (mut app, mut rng) = (game::new(field.grid(TilemapType::Square)?), fastrand::Rng::with_seed(2));
    game::settle(&mut app);
    app.world_mut().resource_mut::<NavSettings>().plan_budget = Duration::from_millis(8);
    let goal = field.pairs(2, 0)[1][1];
    let requests: Vec<_> =
        (0..5000).map(|_| PathRequest::to(goal).starting_at(field.random_tile(&mut rng))).collect();
    let [first, again] = [(); 2].map(|()| {
        app.world_mut().spawn_batch(requests.clone());
        game::answer_all(&mut app, |_| {}).iter().sum::<f64>()
    });
    let is_shared = app.world_mut().query::<&NavPath>().iter(app.world()).any(|path| path.expanded() == 0);
    Ok([if is_shared { first - again } else { first }, one_dijkstra(app.world().resource(), goal)])
}

fn what_if(field: &Field) -> Outcome<[f64; 2]> {
    let (mut grid, mut rng) = (field.grid(TilemapType::Square)?, fastrand::Rng::with_seed(3));
    grid.settle();
    let [start, goal] = field.pairs(2, 0)[1];
    let ask = |corner: NavPos| {
        let building = (0..4).map(|index| NavPos::new(corner.x + index % 2, corner.y + index / 2));
        grid.would_cut_off(&Mover::default(), building, [start], goal)
    };
    let (_, time) = timed(|| (0..200).filter(|_| ask(field.random_tile(&mut rng))).count());
    Ok([time / 200.0, one_dijkstra(&grid, goal)])
}
