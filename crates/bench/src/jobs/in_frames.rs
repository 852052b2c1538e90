//! The jobs that need entities or frames.

use bevy::ecs::system::SystemState;
use bevy::prelude::*;
use bevy_tilenav::prelude::{NavQuery, PathRequest};
use tilenav::{Budget, Pos, Query as CoreQuery, Search};

use super::scene::Answers::Equal;
use super::scene::Scene;
use crate::edits::UPKEEP;
use crate::field::{Field, Pair};
use crate::plain::{self, Node, node, toward};
use crate::queries::check;
use crate::table::{percentile, timed};
use crate::{Outcome, game};

pub fn through_nav_query(scene: &mut Scene) -> Outcome<f64> {
    let trips = scene.trips.concat();
    let agents: Vec<Entity> =
        scene.app.world_mut().spawn_batch(trips.iter().map(|trip| game::standing_on(trip[0]))).collect();
    let mut state = SystemState::<NavQuery>::new(scene.app.world_mut());
    let (nav, mut next) = (state.get(scene.app.world())?, agents.iter());
    let ours = |&(agent, trip): &(Option<&Entity>, Pair)| Some(nav.find_path(*agent?, trip[1]).ok()?.cost());
    let ratio = scene.race_with(Equal, |trip| (next.next(), trip), ours, |&(_, trip)| scene.plain(trip));
    agents.into_iter().for_each(|agent| _ = scene.app.world_mut().despawn(agent));
    ratio
}

#[derive(Component)]
struct Wish(Pair);

#[derive(Component)]
struct Way(#[expect(dead_code, reason = "a game would walk it")] Vec<Node>);

/// Whole frames until all of a round's requests are answered, less as many idle ones. The plain game has a system that
/// answers each request on one thread, and puts the path in its place.
pub fn through_components(scene: &mut Scene) -> Outcome<f64> {
    let (field, cheapest, mut plain) = (scene.field.clone(), scene.cheapest, App::new());
    plain.add_plugins((MinimalPlugins, TransformPlugin)).add_systems(
        Update,
        move |mut commands: Commands, wishes: Query<(Entity, &Wish)>| {
            for (agent, &Wish([from, to])) in wishes {
                let path = plain::path(field.halves(), from, toward(to, 0, cheapest), |&at| at == node(to));
                commands.entity(agent).remove::<Wish>().insert(Way(path.unwrap_or_default().0));
            }
        },
    );
    let count = scene.trips[0].len();
    let spawn =
        |app: &mut App| app.world_mut().spawn_batch(vec![Transform::default(); count]).collect::<Vec<_>>();
    let (our_agents, plain_agents, mut ratios) = (spawn(&mut scene.app), spawn(&mut plain), Vec::new());
    let (our_idle, plain_idle) = (game::frame_time(&mut scene.app, 20), game::frame_time(&mut plain, 20));
    for trips in &scene.trips {
        let requests = trips.iter().map(|&[from, to]| PathRequest::to(to).starting_at(from));
        let ((), asking) =
            timed(|| scene.app.world_mut().insert_batch(our_agents.iter().copied().zip(requests)));
        let ours = asking
            + game::answer_all(&mut scene.app, |_| {}).iter().map(|frame| frame - our_idle).sum::<f64>();
        let ((), theirs) = timed(|| {
            plain.world_mut().insert_batch(plain_agents.iter().copied().zip(trips.iter().copied().map(Wish)));
            plain.update();
        });
        ratios.push((theirs - plain_idle) / ours);
    }
    our_agents.into_iter().for_each(|agent| _ = scene.app.world_mut().despawn(agent));
    Ok(percentile(&ratios[1..], 0.5))
}

/// In the core. Each frame changes one tile, does its upkeep, and answers five queries.
pub fn under_edits(scene: &mut Scene) -> Outcome<f64> {
    let (mut field, mut rng) = (scene.field.clone(), fastrand::Rng::with_seed(8));
    let (mut map, mut ours, mut theirs, mut searched) = (field.core_map()?, 0.0, 0.0, 0);
    map.settle();
    let trips = scene.trips.concat();
    for (frame, asked) in trips.chunks(5).enumerate() {
        let (mut pos, other) = (field.random_tile(&mut rng), field.random_tile(&mut rng));
        pos.x = (pos.x..field.size.x).find(|&x| frame % 3 > 0 || field.half(x, pos.y) == 0).unwrap_or(pos.x);
        let halves = if frame % 3 == 1 && !trips.as_flattened().contains(&pos) {
            0
        } else {
            field.half(other.x, other.y)
        };
        field.set(pos, halves);
        let (costs, time) = timed(|| {
            map.set_tile(Pos::new(pos.x, pos.y), Field::core_tile(halves))?;
            map.maintain(&mut Budget::new(UPKEEP), searched);
            let mut budget = Budget::unlimited();
            let search = |trip: &Pair| {
                let [from, to] = trip.map(|pos| Pos::new(pos.x, pos.y));
                Some(Search::new(CoreQuery::new(from, to)).run(&map, &mut budget)?.ok()?.cost())
            };
            let costs: Vec<Option<f32>> = asked.iter().map(search).collect();
            searched = budget.spent();
            Outcome::Ok(costs)
        });
        ours += time;
        let search = |&[from, to]: &Pair| {
            super::cost(plain::path(field.halves(), from, toward(to, 0, scene.cheapest), |&at| {
                at == node(to)
            }))
        };
        let (expected, time) = timed(|| asked.iter().map(search).collect::<Vec<_>>());
        theirs += time;
        costs?
            .into_iter()
            .zip(expected)
            .zip(asked)
            .try_for_each(|((found, expected), &trip)| check(found, expected, trip))?;
    }
    Ok(theirs / ours)
}
