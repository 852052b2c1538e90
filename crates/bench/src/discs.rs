//! Agents that steer, through the plugin, as a game sees them.

use std::f32::consts::TAU;
use std::path::Path;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::orca::Orca;
use crate::table::{Table, timed};
use crate::{Outcome, game};

const SPEED: f32 = 4.0;
const RADIUS: f32 = 0.4;
const FRAME: f32 = 1.0 / game::FRAME_RATE as f32;

type Way = [Vec2; 2];

fn play(size: UVec2, is_wall: impl Fn(NavPos) -> bool, ways: &[Way]) -> Outcome<(App, Vec<Entity>)> {
    let tile = |pos| if is_wall(pos) { NavTile::BLOCKED } else { NavTile::OPEN };
    let mut app = game::new(NavGrid::from_fn(GridLayout::new(Vec2::ONE), size, tile)?);
    game::settle(&mut app);
    let agent = |&[from, to]: &Way| {
        (
            Transform::from_translation(from.extend(0.0)),
            FollowPath::new(SPEED),
            Steering::new(RADIUS),
            PathRequest::to(to),
        )
    };
    let agents = app.world_mut().spawn_batch(ways.iter().map(agent)).collect();
    Ok((app, agents))
}

fn places(app: &App, agents: &[Entity]) -> Vec<Vec2> {
    agents
        .iter()
        .filter_map(|&agent| app.world().get::<Transform>(agent))
        .map(|it| it.translation.truncate())
        .collect()
}

fn least_distance(mut places: Vec<Vec2>) -> f32 {
    places.sort_by(|a, b| a.x.total_cmp(&b.x));
    let nearest = |(index, a): (usize, &Vec2)| {
        places[index + 1..].iter().take_while(|b| b.x < a.x + 1.0).map(|b| a.distance(*b)).fold(1.0, f32::min)
    };
    places.iter().enumerate().map(nearest).fold(1.0, f32::min)
}

/// Plays until nobody has moved at all for three seconds.
fn meeting(size: UVec2, is_wall: fn(NavPos) -> bool, ways: &[Way]) -> Outcome<[f64; 5]> {
    let (mut app, agents) = play(size, is_wall, ways)?;
    let (mut arrivals, mut last) = (vec![None; ways.len()], places(&app, &agents));
    let (mut least, mut from_wall, mut moved_at, mut time) = (f32::MAX, 1.0_f32, 0.0, 0.0);
    while time < moved_at + 3.0 && time < 300.0 {
        app.update();
        time += FRAME;
        let now = places(&app, &agents);
        for (arrival, &agent) in arrivals.iter_mut().zip(&agents) {
            let has_arrived =
                app.world().get::<NavMotion>(agent).is_some_and(|it| it.state() == MotionState::Arrived);
            *arrival = arrival.or(has_arrived.then_some(time));
        }
        for (place, at) in now.iter().flat_map(|place| (0..9).map(move |at| (place, at))) {
            let tile = place.round() + IVec2::new(at % 3 - 1, at / 3 - 1).as_vec2();
            if is_wall(NavPos::new(tile.x as i32, tile.y as i32)) {
                from_wall = from_wall.min(place.distance(place.clamp(tile - 0.5, tile + 0.5)));
            }
        }
        least = least.min(least_distance(now.clone()));
        moved_at = if std::mem::replace(&mut last, now) == last { moved_at } else { time };
    }
    let arrivals: Vec<f32> = arrivals.into_iter().collect::<Option<_>>().ok_or("a disc has not arrived")?;
    let straight = ways.iter().map(|[from, to]| from.distance(*to) / SPEED).sum::<f32>();
    let miss = last.iter().zip(ways).map(|(place, way)| place.distance(way[1])).fold(0.0, f32::max);
    Ok([
        arrivals.iter().sum::<f32>() / straight,
        moved_at,
        least / (2.0 * RADIUS),
        (from_wall / RADIUS).min(1.0),
        miss,
    ]
    .map(f64::from))
}

pub fn meetings(_: &Path) -> Outcome {
    let mut table = Table::new(&[
        "Scene",
        "Time to arrive over the straight walk",
        "Seconds until all are still",
        "Least distance over summed radii",
        "Least distance from a wall over the radius, up to 1",
        "Furthest from its goal, tiles",
    ]);
    let across =
        |number| [32.0, -32.0].map(|radius| Vec2::from_angle(TAU * number as f32 / 200.0) * radius + 34.5);
    table.row(
        "200 swap sides of a circle",
        meeting(UVec2::splat(70), |_| false, &(0..200).map(across).collect::<Vec<_>>())?,
    );
    let both_ways = |number| {
        let west = Vec2::new(5.0 + 1.5 * (number % 10) as f32, 8.0 + 1.5 * (number / 10) as f32);
        [[west, west + Vec2::X * 36.5], [west + Vec2::X * 36.5, west]]
    };
    let (door, ways) =
        (|pos: NavPos| pos.x == 30 && !(14..=16).contains(&pos.y), (0..100).flat_map(both_ways));
    table.row(
        "Two hundreds cross through a door three wide",
        meeting(UVec2::new(61, 31), door, &ways.collect::<Vec<_>>())?,
    );
    Ok(table)
}

#[derive(Resource)]
struct Peer(Orca);

/// Both sides are whole frames of an app that moves `Transform`s. There is one disc for every 16 tiles of an open field.
pub fn frame_cost(_: &Path) -> Outcome {
    const FRAMES: u32 = 300;
    let mut table = Table::new(&[
        "Agents",
        "Ours, µs",
        "`dodgy_2d`, µs",
        "Times faster",
        "Ours, ns an agent",
        "Least distance over summed radii: ours",
        "`dodgy_2d`",
    ]);
    for columns in [50_u32, 100, 200] {
        let (side, mut rng) = (4 * columns, fastrand::Rng::with_seed(5));
        let start = |number: u32| {
            UVec2::new(number % columns, number / columns).as_vec2() * 4.0
                + Vec2::new(rng.f32(), rng.f32()) * 3.0
        };
        let starts: Vec<Vec2> = (0..columns * columns).map(start).collect();
        let mut goals = starts.clone();
        rng.shuffle(&mut goals);
        let ways: Vec<Way> = starts.into_iter().zip(goals).map(Way::from).collect();
        let (mut ours, agents) = play(UVec2::splat(side), |_| false, &ways)?;
        ours.world_mut().resource_mut::<NavSettings>().plan_budget = std::time::Duration::from_secs(1);
        game::answer_all(&mut ours, |_| {});
        let mut theirs = App::new();
        let orca = Orca::new(ways.iter().map(|way| way.map(Into::into)), RADIUS, SPEED, side as f32);
        theirs
            .add_plugins((MinimalPlugins, TransformPlugin))
            .insert_resource(Peer(orca))
            .add_systems(Update, step_peer);
        let others: Vec<Entity> =
            theirs.world_mut().spawn_batch(vec![Transform::default(); ways.len()]).collect();
        let (mut times, mut least) = ([0.0; 2], [f32::MAX; 2]);
        // They take turns, so that the machine's moods fall on both. The first turn is a warm-up.
        for turn in 0..=10 {
            for (side, (app, agents)) in
                [(&mut ours, &agents), (&mut theirs, &others)].into_iter().enumerate()
            {
                let time = timed(|| (0..FRAMES / 10).for_each(|_| app.update())).1;
                times[side] += if turn > 0 { time / f64::from(FRAMES) } else { 0.0 };
                least[side] = least[side].min(least_distance(places(app, agents)));
            }
        }
        let [own, peer] = least.map(|least| f64::from(least / (2.0 * RADIUS)));
        table.row(
            &ways.len().to_string(),
            [times[0], times[1], times[1] / times[0], 1e3 * times[0] / ways.len() as f64, own, peer],
        );
    }
    Ok(table)
}

/// It is exclusive as ours is, so that the main thread works too.
fn step_peer(world: &mut World, transforms: &mut QueryState<&mut Transform>) {
    world.resource_scope(|world, mut peer: Mut<Peer>| {
        peer.0.step(FRAME);
        for (mut transform, agent) in transforms.iter_mut(world).zip(&peer.0.agents) {
            transform.translation = Vec3::new(agent.position.x, agent.position.y, 0.0);
        }
    });
}
