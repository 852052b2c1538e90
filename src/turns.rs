//! Moves agents by one step each, for games that have turns and no clock.

use bevy::prelude::*;
use tilenav::crowd::Piece;
use tilenav::{PathError, Query as Search};

use crate::id::{NavId, sorted};
use crate::order::{Claims, GoalContext};
use crate::sources::{HasMoved, Locator, follow_members};
use crate::{
    Arrived, AvoidOthers, Goal, HoldGround, NavGrid, NavLevel, NavPlane, NavPos, NavQuery, NavTeam,
    PathFailed, PathRequest, TileEntered,
};

/// A command that moves each of some agents by one step toward its goal, at once. They need only a `Transform`.
///
/// None steps onto another, or onto an entity with [`AvoidOthers`]. They queue in a corridor and go round each other in a room.
/// Two that meet head-on swap places unless they are on different [teams](NavTeam), and so does one with an idle member of its own
/// team that does not [hold its ground](HoldGround). Those that are listed first choose first, also when they claim.
///
/// Each that moves gets a [`TileEntered`]. Each that is in its goal afterward gets an [`Arrived`], and each that has no way there a
/// [`PathFailed`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// # #[derive(Component)] struct Monster;
/// # #[derive(Component)] struct Player;
/// fn monsters_move(mut commands: Commands, player: Single<Entity, With<Player>>, monsters: Query<Entity, With<Monster>>) {
///     commands.queue(TakeTurn::toward(Goal::beside(*player), monsters));
/// }
/// ```
#[derive(Clone, Debug)]
pub struct TakeTurn(Vec<(Entity, PathRequest)>);

impl TakeTurn {
    /// Each agent with its own request. Of an agent that is listed twice, the first counts.
    pub fn new(orders: impl IntoIterator<Item = (Entity, PathRequest)>) -> Self {
        let mut listed = bevy::ecs::entity::EntityHashSet::new();
        Self(orders.into_iter().filter(|order| listed.insert(order.0)).collect())
    }

    /// The same goal for all.
    pub fn toward(goal: impl Into<Goal>, agents: impl IntoIterator<Item = Entity>) -> Self {
        let request = PathRequest::to(goal);
        Self::new(agents.into_iter().map(|agent| (agent, request.clone())))
    }
}

/// What a turn does to one agent.
struct Outcome {
    entity: Entity,
    /// Its new tile, and its translation there.
    step: Option<(NavPos, Vec3)>,
    arrival: Result<Option<NavPos>, PathError>,
}

impl Command for TakeTurn {
    type Out = ();

    fn apply(self, world: &mut World) {
        // Members of goal sets may have had a turn since the last sync.
        let synced = world.run_system_cached(follow_members::<HasMoved>);
        let (Ok(()), Ok(outcomes)) = (synced, world.run_system_cached_with(decide, self)) else { return };
        for outcome in &outcomes {
            if let (Some((pos, translation)), Ok(mut agent)) =
                (outcome.step, world.get_entity_mut(outcome.entity))
            {
                agent
                    .get_mut::<Transform>()
                    .into_iter()
                    .for_each(|mut transform| transform.translation = translation);
                if agent.get::<NavLevel>().copied().unwrap_or_default() != pos.level {
                    agent.insert(pos.level);
                }
            }
        }
        for Outcome { entity, step, arrival } in outcomes {
            // An observer may despawn any of them.
            if let Some((pos, _)) = step.filter(|_| world.get_entity(entity).is_ok()) {
                world.trigger(TileEntered { entity, pos });
                world.flush();
            }
            match arrival {
                _ if world.get_entity(entity).is_err() => {}
                Ok(None) => {}
                Ok(Some(pos)) => world.trigger(Arrived { entity, pos, is_partial: false }),
                Err(error) => world.trigger(PathFailed { entity, error }),
            }
            world.flush();
        }
    }
}

fn decide(
    In(TakeTurn(orders)): In<TakeTurn>,
    (nav, locator, claims): (NavQuery, Locator, Res<Claims>),
    avoiders: Query<&NavId, With<AvoidOthers>>,
    agents: Query<(Option<&NavTeam>, Has<HoldGround>, Option<&ChildOf>)>,
) -> Vec<Outcome> {
    let (grid, chosen) =
        (nav.grid(), orders.iter().map(|order| order.0).collect::<bevy::ecs::entity::EntityHashSet>());
    let idle =
        sorted(avoiders).into_iter().filter(|id| !chosen.contains(&id.entity)).map(|id| (id.entity, None));
    let (mut outcomes, mut pieces, mut unplaced) = (Vec::new(), Vec::new(), Vec::new());
    let mut claims = claims.clone();
    for (entity, request) in orders.iter().map(|(entity, request)| (*entity, Some(request))).chain(idle) {
        let Ok((team, holds_ground, _)) = agents.get(entity) else { continue };
        let search = |request| {
            nav.with_context(entity, request, |request, context| {
                search_for(entity, request, context, &mut claims)
            })
        };
        let query: Result<Option<Search>, _> = request.map(search).transpose();
        let outcome =
            Outcome { entity, step: None, arrival: query.as_ref().map(|_| None).map_err(Clone::clone) };
        let Some(tile) = nav.tile(entity) else {
            unplaced.push(outcome);
            continue;
        };
        let mut piece = Piece::new(tile.core(), nav.mover(entity).0);
        piece.query = query.ok().flatten().map(|mut query| {
            query.start = tile.core();
            query
        });
        (piece.team, piece.makes_way) = (team.map(|team| team.0), request.is_none() && !holds_ground);
        pieces.push(piece);
        outcomes.push(outcome);
    }
    for ((outcome, piece), pos) in outcomes.iter_mut().zip(&pieces).zip(grid.map.take_turn(&pieces)) {
        let parent = agents.get(outcome.entity).ok().and_then(|agent| agent.2).map(ChildOf::parent);
        let translation =
            || translation_on(grid, &locator, (outcome.entity, parent), [piece.pos, pos].map(NavPos::of));
        outcome.step =
            (pos != piece.pos).then(translation).flatten().map(|translation| (NavPos::of(pos), translation));
        match &piece.query {
            Some(query) if grid.map.satisfies(&query.mover, &query.goal, pos) => {
                outcome.arrival = Ok(Some(NavPos::of(pos)));
            }
            Some(query) if pos == piece.pos => outcome.arrival = grid.map.find_cost(query).map(|_| None),
            _ => {}
        }
    }
    outcomes.into_iter().chain(unplaced).collect()
}

/// A claim lasts for this turn.
fn search_for(
    agent: Entity,
    mut request: PathRequest,
    context: &GoalContext,
    claims: &mut Claims,
) -> Result<Search, PathError> {
    let with_claims = context.for_request(&request, claims, agent);
    let (mut query, mut resolved) = request.query(&with_claims)?;
    if request.claiming
        && let Ok(Some(member)) = request.narrow(&mut resolved, context, &context.grid.map.find_path(&query)?)
        && let Some((set, _)) = request.set_member()
    {
        claims.take(agent, set, member.id());
        query.goal = resolved.goal;
    }
    Ok(query)
}

/// Where an agent is in its parent's space after a step. It keeps its z in 2D, and its height above the ground in 3D.
fn translation_on(
    grid: &NavGrid,
    locator: &Locator,
    (entity, parent): (Entity, Option<Entity>),
    [from, to]: [NavPos; 2],
) -> Option<Vec3> {
    let centre = grid.placement(to.level)?.world(to.core(), locator.mover(entity).to_centre()).truncate();
    let rise = if grid.plane() == NavPlane::XZ { grid.to_world(to)?.y - grid.to_world(from)?.y } else { 0.0 };
    let world = grid.plane().lift(centre, grid.plane().above(locator.position(entity)?) + rise);
    Some(parent.map_or(world, |parent| locator.affine(parent).inverse().transform_point3(world)))
        .filter(|local| local.is_finite())
}
