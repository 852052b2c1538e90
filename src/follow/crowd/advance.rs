//! Lets the crowd move, and shows where everyone is.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use tilenav::crowd::Event;

use super::{AvoidOthers, Member, NavCrowd};
use crate::follow::events::{News, Outbox};
use crate::follow::follow_path::Crossing;
use crate::follow::{FollowPath, MotionState, NavMotion};
use crate::plan::{Itinerary, Watched};
use crate::{NavGrid, NavLevel, NavPos, Path};

/// A physics body closes this share of the gap to its place each second, on top of its pace.
const CATCHING_UP: f32 = 8.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Agent {
    member: &'static mut Member,
    transform: &'static mut Transform,
    level: &'static mut NavLevel,
    motion: &'static mut NavMotion,
    itinerary: &'static mut Itinerary,
    follow: &'static mut FollowPath,
    path: Option<&'static Path>,
}

pub(crate) fn advance(
    (grid, time): (Res<NavGrid>, Res<Time>),
    (mut outbox, mut watched): (ResMut<Outbox>, ResMut<Watched>),
    mut crowd: ResMut<NavCrowd>,
    mut agents: Query<Agent, With<AvoidOthers>>,
) {
    if crowd.is_unused() || !grid.has_levels() {
        return;
    }
    let NavCrowd { crowd, entities, .. } = &mut *crowd;
    crowd.advance(&grid.map, time.delta());
    for (id, event) in crowd.events() {
        let entity = entities[id.index()];
        let Ok(mut agent) = agents.get_mut(entity) else { continue };
        outbox.extend(agent.hear(event).map(|news| (entity, news)));
        watched.extend(agent.itinerary.needs_replan.then_some(entity));
    }
    for mut agent in &mut agents {
        let Some((id, place)) = agent.member.id.and_then(|id| Some((id, crowd.place(id)?))) else { continue };
        let level = NavPos::of(place.pos).level;
        agent.itinerary.next_stand = crowd.destination(id).map(NavPos::of);
        let Some(placement) = grid.placement(level).filter(|_| agent.motion.state != MotionState::AtLink)
        else {
            agent.motion.set_velocity(Vec2::ZERO);
            continue;
        };
        let world =
            placement.world(place.pos, Vec2::from(place.offset) + agent.member.mover.to_centre()).truncate();
        let (mut velocity, local) =
            (placement.vector(crowd.velocity(id).into()), agent.motion.to_local(world));
        let mut is_shown = !agent.member.is_steered;
        if agent.member.is_steered {
            let gap = world - agent.motion.to_world(agent.transform.translation.truncate());
            // Only a link or a joined edge takes its place this far in one frame.
            is_shown = *agent.level != level
                || gap.length()
                    > placement.vector(Vec2::X).length().max(placement.vector(Vec2::Y).length()) * 2.5;
            velocity += if is_shown { Vec2::ZERO } else { gap * CATCHING_UP.min(time.delta_secs().recip()) };
        }
        agent.motion.set_velocity(velocity);
        if is_shown && local != agent.transform.translation.truncate() && local.is_finite() {
            agent.transform.translation = local.extend(agent.transform.translation.z);
        }
        (agent.member.shown, agent.member.level) = (agent.transform.translation.truncate(), level);
        agent.level.set_if_neq(level);
    }
}

impl AgentItem<'_, '_> {
    fn hear(&mut self, event: Event) -> Option<News> {
        let (state, news) = match event {
            Event::Entered(pos) => return Some(News::Entered(NavPos::of(pos))),
            Event::Arrived(pos) => {
                self.itinerary.is_finished = true;
                let is_last = self.path.is_some_and(|path| !path.order.has_next());
                (MotionState::Arrived, is_last.then_some(News::Arrived(NavPos::of(pos))))
            }
            Event::Stuck => (MotionState::Stuck, Some(News::Stuck)),
            Event::Unstuck if self.motion.state == MotionState::Stuck => {
                (MotionState::Walking, Some(News::Unstuck))
            }
            Event::Lost => {
                self.itinerary.needs_replan = true;
                (MotionState::Waiting, None)
            }
            Event::AtLink { from, to } => {
                let (from, to) = (NavPos::of(from), NavPos::of(to));
                self.follow.crossing = Some(Crossing { from, to, finished: false });
                (MotionState::AtLink, Some(News::AtLink(from, to)))
            }
            _ => return None,
        };
        self.motion.state = state;
        news
    }
}
