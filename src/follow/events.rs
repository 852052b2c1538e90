use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;

use super::tours::Stop;
use crate::{Arrived, LinkReached, NavLink, NavPos, Path, Stuck, TileEntered, Unstuck};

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
