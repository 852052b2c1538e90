use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;

use super::tours::Stop;
use crate::{NavLink, NavPos, Path};

/// The agent has come to rest at the end of its path.
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arrived {
    /// The agent.
    pub entity: Entity,
    /// Where it stands. In a crowd that may be a free tile near the goal.
    pub pos: NavPos,
    /// Whether that is outside its goal, because its path [is partial](Path::is_partial) or others had
    /// taken all the room.
    pub is_partial: bool,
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
/// call [`FollowPath::finish_link`](crate::FollowPath::finish_link) or
/// [`FollowPath::abort_link`](crate::FollowPath::abort_link).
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

/// The agent has made no progress [for a while](crate::FollowPath::stuck_after), because other agents
/// are in its way or something holds its [physics body](crate::FollowPath::velocity_only). It keeps trying.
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
    Arrived {
        pos: NavPos,
        is_partial: bool,
    },
    /// It has stopped on the next tile of the path with this id.
    Stopped(u64),
    AtLink(NavPos, NavPos),
    Stuck,
    Unstuck,
}

#[derive(Resource, Default)]
pub(super) struct Outbox {
    /// This frame's events, in order.
    pub news: Vec<(Entity, News)>,
    pub stops: Vec<Stop>,
}

impl Outbox {
    #[inline]
    pub fn tell(&mut self, entity: Entity, news: News) {
        self.news.push((entity, news));
    }
}

pub(super) fn trigger_all(world: &mut World) {
    let mut news = std::mem::take(&mut world.resource_mut::<Outbox>().news);
    trigger(world, &mut news);
    world.resource_mut::<Outbox>().news = news;
}

pub(super) fn trigger_for(world: &mut World, agents: &EntityHashSet) {
    let mut news =
        world.resource_mut::<Outbox>().news.extract_if(.., |news| agents.contains(&news.0)).collect();
    trigger(world, &mut news);
}

fn trigger(world: &mut World, news: &mut Vec<(Entity, News)>) {
    let observers = world.event_key::<TileEntered>().and_then(|key| world.observers().try_get_observers(key));
    if observers.is_none() {
        news.retain(|(_, news)| !matches!(news, News::Entered(_)));
    }
    for (entity, news) in news.drain(..) {
        // An earlier observer may have despawned the agent.
        if world.get_entity(entity).is_err() {
            continue;
        }
        match news {
            News::Entered(pos) => world.trigger(TileEntered { entity, pos }),
            News::Arrived { pos, is_partial } => world.trigger(Arrived { entity, pos, is_partial }),
            News::Stopped(id) => {
                if world.get::<Path>(entity).is_some_and(|path| path.id == id) {
                    world.entity_mut(entity).remove::<Path>();
                }
            }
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
}
