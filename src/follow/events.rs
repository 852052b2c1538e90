use bevy::prelude::*;

use crate::{NavLink, NavPos};

/// The agent has come to rest at the end of its path.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arrived {
    /// The agent.
    pub entity: Entity,
    /// Where it stands. In a crowd that may be a free tile near the goal.
    pub pos: NavPos,
}

/// The agent has reached the middle of another tile. None is skipped, however fast it moves.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TileEntered {
    /// The agent.
    pub entity: Entity,
    /// The tile.
    pub pos: NavPos,
}

/// The agent [waits at a link](crate::FollowPath::waiting_at_links). Animate it as you like, then
/// call [`FollowPath::finish_link`](crate::FollowPath::finish_link).
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkReached {
    /// The agent.
    pub entity: Entity,
    /// The entity with the [`NavLink`], unless it is gone.
    pub link: Option<Entity>,
    /// Where the agent stands.
    pub from: NavPos,
    /// Where it will come out.
    pub to: NavPos,
}

/// Other agents have kept this one from making progress [for a while](crate::FollowPath::stuck_after).
/// It keeps trying.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stuck {
    /// The agent.
    pub entity: Entity,
}

/// An agent that was [`Stuck`] makes progress again.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Unstuck {
    /// The agent.
    pub entity: Entity,
}

#[derive(Clone, Copy)]
pub(super) enum News {
    Entered(NavPos),
    Arrived(NavPos),
    AtLink(NavPos, NavPos),
    Stuck,
    Unstuck,
}

/// This frame's events, in order.
#[derive(Resource, Default, Deref, DerefMut)]
pub(super) struct Outbox(Vec<(Entity, News)>);

pub(super) fn send(mut commands: Commands, outbox: Res<Outbox>) {
    if !outbox.is_empty() {
        commands.queue(trigger_all);
    }
}

fn trigger_all(world: &mut World) {
    let mut outbox = std::mem::take(&mut world.resource_mut::<Outbox>().0);
    let observers = world.event_key::<TileEntered>().and_then(|key| world.observers().try_get_observers(key));
    if observers.is_none() {
        outbox.retain(|(_, news)| !matches!(news, News::Entered(_)));
    }
    for (entity, news) in outbox.drain(..) {
        // An earlier observer may have despawned the agent.
        if world.get_entity(entity).is_err() {
            continue;
        }
        match news {
            News::Entered(pos) => world.trigger(TileEntered { entity, pos }),
            News::Arrived(pos) => world.trigger(Arrived { entity, pos }),
            News::Stuck => world.trigger(Stuck { entity }),
            News::Unstuck => world.trigger(Unstuck { entity }),
            News::AtLink(from, to) => {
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
    world.resource_mut::<Outbox>().0 = outbox;
}
