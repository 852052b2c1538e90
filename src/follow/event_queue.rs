//! Holds a frame's events back until all agents have moved.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use crate::id::NavId;
use crate::order::{Invalidation, Order, PathId};
use crate::schedule::flush;
use crate::sources::Applied;
use crate::{
    Arrived, GateReached, InGoalSet, JumpReached, LegKind, LinkReached, MotionState, NavGrid, NavMotion,
    NavPos, Path, Stuck, Terrain, TileEntered, Unstuck,
};

#[derive(Clone, Copy)]
pub(crate) enum QueuedEvent {
    Entered(NavPos),
    /// Where it rests, if it does. The path keeps that for a save.
    Rested(PathId, Option<Rest>),
    Arrived {
        path: PathId,
        pos: NavPos,
        is_partial: bool,
    },
    /// It has stopped on the next tile.
    Stopped(PathId),
    AtLink(NavPos, NavPos),
    AtGate {
        ends: [NavPos; 2],
        terrain: Terrain,
    },
    AtJump {
        ends: [NavPos; 2],
        kind: LegKind,
        apex: u8,
    },
    Stuck,
    Unstuck,
}

#[derive(Clone, Copy)]
pub(crate) struct Rest {
    pub(super) pos: NavPos,
    /// The member of its goal that it has reached.
    pub(super) member: Option<usize>,
    pub(super) is_crowded_out: bool,
}

/// It is empty between frames.
#[derive(Resource, Default)]
pub(crate) struct EventQueue {
    events: Vec<(NavId, QueuedEvent)>,
    /// The agents that have reached a stop of their tour, and those of them that have just been dealt with.
    pub(super) stops: Vec<NavId>,
    pub(super) resumed: Vec<NavId>,
    /// Whether a way of moving has part of the frame still to play, once those have their next paths.
    pub has_paused: bool,
}

impl EventQueue {
    #[inline]
    pub fn push(&mut self, id: NavId, event: QueuedEvent) {
        self.events.push((id, event));
    }

    pub fn arrivals(&self) -> impl Iterator<Item = NavId> {
        self.events.iter().filter(|event| matches!(event.1, QueuedEvent::Arrived { .. })).map(|event| event.0)
    }
}

pub(super) fn trigger_all(world: &mut World) {
    let mut events = std::mem::take(&mut world.resource_mut::<EventQueue>().events);
    trigger(world, &mut events);
    world.resource_mut::<EventQueue>().events = events;
}

/// The agents must be sorted.
pub(super) fn trigger_for(world: &mut World, agents: &[NavId]) {
    let is_theirs = |event: &mut (NavId, _)| agents.binary_search(&event.0).is_ok();
    let mut events = world.resource_mut::<EventQueue>().events.extract_if(.., is_theirs).collect();
    trigger(world, &mut events);
}

fn trigger(world: &mut World, events: &mut Vec<(NavId, QueuedEvent)>) {
    let observers = world.event_key::<TileEntered>().and_then(|key| world.observers().try_get_observers(key));
    if observers.is_none() {
        events.retain(|(_, event)| !matches!(event, QueuedEvent::Entered(_)));
    }
    // Each agent's own events keep their order.
    events.sort_by_key(|event| event.0);
    for (NavId { entity, .. }, event) in events.drain(..) {
        // An earlier observer may have despawned the agent.
        let Ok(mut agent) = world.get_entity_mut(entity) else { continue };
        match event {
            QueuedEvent::Entered(pos) => world.trigger(TileEntered { entity, pos }),
            QueuedEvent::Rested(id, rest) => {
                if let Some(mut path) = agent.get_mut::<Path>().filter(|path| path.id() == id) {
                    // That makes it no new path.
                    let path = path.bypass_change_detection();
                    path.forget_rest();
                    if let Some(Rest { pos, member, is_crowded_out }) = rest {
                        (path.rested_on, path.goal_index, path.is_crowded_out) =
                            (Some(pos), member, is_crowded_out);
                    }
                }
            }
            QueuedEvent::Arrived { path, pos, is_partial } => {
                if !take_back_arrival(world, entity, path) {
                    world.trigger(Arrived { entity, pos, is_partial });
                }
            }
            QueuedEvent::Stopped(id) => {
                if agent.get::<Path>().is_some_and(|path| path.id() == id) {
                    agent.remove::<Path>();
                }
            }
            QueuedEvent::AtJump { ends: [from, to], kind, apex } => {
                world.trigger(JumpReached { entity, from, to, kind, apex: apex.into() });
            }
            QueuedEvent::AtGate { ends: [from, gate], terrain } => {
                let mut obstacles = world.query::<(&NavId, &Applied)>();
                let obstacle = obstacles
                    .iter(world)
                    .filter(|it| it.1.blocks_as(gate, terrain))
                    .map(|it| it.0)
                    .min()
                    .map(|id| id.entity);
                world.trigger(GateReached { entity, from, gate, terrain, obstacle });
            }
            QueuedEvent::Stuck => world.trigger(Stuck { entity }),
            QueuedEvent::Unstuck => world.trigger(Unstuck { entity }),
            QueuedEvent::AtLink(from, to) => {
                let link = link_taken(world, entity, from, to);
                world.trigger(LinkReached { entity, link, from, to });
            }
        }
        flush(world);
    }
}

/// The entity that an agent has reached may be gone, even by an observer of this frame. Tells whether it is.
fn take_back_arrival(world: &mut World, entity: Entity, id: PathId) -> bool {
    let path = world.get::<Path>(entity).filter(|path| path.id() == id);
    let target = path
        .and_then(|path| path.chosen_member().or(path.order.goal.entity().filter(|_| path.order.tracking)));
    let has_left = |(set, member)| world.get(member) != Some(&InGoalSet(set));
    let is_gone = path.and_then(|path| path.order.set_member()).is_some_and(has_left)
        || target.is_some_and(|target| !world.get_entity(target).is_ok_and(|it| !it.contains::<Disabled>()));
    if is_gone
        && let Ok((mut order, mut motion, mut path)) =
            world.entity_mut(entity).get_components_mut::<(&mut Order, &mut NavMotion, &mut Path)>()
    {
        order.note_goal(None);
        order.invalidate(Invalidation::Void);
        motion.state = MotionState::Waiting;
        path.bypass_change_detection().forget_rest();
    }
    is_gone
}

/// The cheapest for the agent of the links between two tiles, as that is the one that its path has paid for.
fn link_taken(world: &mut World, agent: Entity, from: NavPos, to: NavPos) -> Option<Entity> {
    let mut links = world.query::<(&NavId, &Applied)>();
    let (map, mover) = (&world.resource::<NavGrid>().map, world.get::<Order>(agent)?.mover());
    let priced = links.iter(world).filter_map(|(id, applied)| {
        let way = applied.link?.directions().find(|way| (way.from, way.to) == (from.core(), to.core()))?;
        Some((map.length_of_link(&mover.0, &way)?, id))
    });
    priced.min_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(b.1))).map(|(_, id)| id.entity)
}
