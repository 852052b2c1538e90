use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;

use super::tours::Stop;
use crate::{Arrived, JumpReached, LegKind, LinkReached, NavLink, NavPos, Path, Stuck, TileEntered, Unstuck};

#[derive(Clone, Copy)]
pub(super) enum QueuedEvent {
    Entered(NavPos),
    Arrived {
        pos: NavPos,
        is_partial: bool,
    },
    /// It has stopped on the next tile of the path with this id.
    Stopped(u64),
    AtLink(NavPos, NavPos),
    AtJump {
        ends: [NavPos; 2],
        kind: LegKind,
        apex: u8,
    },
    Stuck,
    Unstuck,
}

#[derive(Resource, Default)]
pub(super) struct EventQueue {
    /// This frame's events, in order.
    pub events: Vec<(Entity, QueuedEvent)>,
    pub stops: Vec<Stop>,
}

impl EventQueue {
    #[inline]
    pub fn push(&mut self, entity: Entity, events: QueuedEvent) {
        self.events.push((entity, events));
    }

    /// Keeps the order of each agent's own events. See [`in_fixed_order`](crate::schedule::in_fixed_order).
    pub fn put_in_fixed_order(&mut self) {
        self.events.sort_by_key(|event| event.0.index_u32());
        self.stops.sort_by_key(|stop| stop.entity.index_u32());
    }
}

pub(super) fn trigger_all(world: &mut World) {
    let mut events = std::mem::take(&mut world.resource_mut::<EventQueue>().events);
    trigger(world, &mut events);
    world.resource_mut::<EventQueue>().events = events;
}

pub(super) fn trigger_for(world: &mut World, agents: &EntityHashSet) {
    let mut events = world
        .resource_mut::<EventQueue>()
        .events
        .extract_if(.., |events| agents.contains(&events.0))
        .collect();
    trigger(world, &mut events);
}

fn trigger(world: &mut World, events: &mut Vec<(Entity, QueuedEvent)>) {
    let observers = world.event_key::<TileEntered>().and_then(|key| world.observers().try_get_observers(key));
    if observers.is_none() {
        events.retain(|(_, events)| !matches!(events, QueuedEvent::Entered(_)));
    }
    for (entity, events) in events.drain(..) {
        // An earlier observer may have despawned the agent.
        if world.get_entity(entity).is_err() {
            continue;
        }
        match events {
            QueuedEvent::Entered(pos) => world.trigger(TileEntered { entity, pos }),
            QueuedEvent::Arrived { pos, is_partial } => world.trigger(Arrived { entity, pos, is_partial }),
            QueuedEvent::Stopped(id) => {
                if world.get::<Path>(entity).is_some_and(|path| path.id == id) {
                    world.entity_mut(entity).remove::<Path>();
                }
            }
            QueuedEvent::AtJump { ends: [from, to], kind, apex } => {
                world.trigger(JumpReached { entity, from, to, kind, apex: apex.into() });
            }
            QueuedEvent::Stuck => world.trigger(Stuck { entity }),
            QueuedEvent::Unstuck => world.trigger(Unstuck { entity }),
            QueuedEvent::AtLink(from, to) => {
                let joins = |link: &NavLink| {
                    link.directions().any(|way| (way.from, way.to) == (from.core(), to.core()))
                };
                let link = world
                    .query::<(Entity, &NavLink)>()
                    .iter(world)
                    .find(|entry| joins(entry.1))
                    .map(|entry| entry.0);
                world.trigger(LinkReached { entity, link, from, to });
            }
        }
        world.flush();
    }
}
