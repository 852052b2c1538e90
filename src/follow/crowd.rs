//! Agents that avoid each other. The core's crowd decides; this copies in and out.

mod advance;
mod arrival;
mod enlist;
mod errand;
mod show;

pub(super) use advance::{advance, resume};
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
pub(super) use enlist::{enlist, enlist_again};
use tilenav::Pos;
use tilenav::crowd::{AgentId, Crowd};

use super::{NavMotion, Stride};
use crate::plan::{Itinerary, watch_entity};
use crate::{NavGrid, NavPos};

/// This agent shares no tile with another that has it, and their centres stay 0.7 of a tile apart.
///
/// It walks from tile to tile, and may leave its [`Path`](crate::Path) to get round others. While
/// idle it steps aside and returns. If another rests where its path ends, it takes another tile of its
/// goal, and if there is none, the nearest free one.
///
/// Without a [`FollowPath`](crate::FollowPath) it stays where the game puts it, and others go round.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[component(on_remove = leave)]
#[require(Transform, Member, NavMotion, Stride, Itinerary)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tilenav"]
pub struct AvoidOthers;

/// An idle agent with [`AvoidOthers`] does not step aside, so others route round it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[component(on_add = note_change, on_remove = note_change)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tilenav"]
pub struct HoldGround;

/// Tells who is where, among agents with [`AvoidOthers`].
#[derive(Resource, Debug, Default)]
pub struct NavCrowd {
    crowd: Crowd,
    /// By agent number.
    entities: Vec<Entity>,
    grid_moves: (u64, u64),
    /// Whether part of the frame is still to be played, after an agent has reached a stop of its tour.
    is_paused: bool,
}

impl NavCrowd {
    pub(crate) fn is_unused(&self) -> bool {
        self.entities.is_empty()
    }

    pub(super) const fn is_paused(&self) -> bool {
        self.is_paused
    }

    /// The agent that covers a tile now.
    pub fn standing_on(&self, pos: impl Into<NavPos>) -> Option<Entity> {
        self.crowd.occupant(pos.into().core()).map(|id| self.entities[id.index()])
    }

    /// The agent that has claimed a tile and is about to enter it.
    pub fn entering(&self, pos: impl Into<NavPos>) -> Option<Entity> {
        let pos = pos.into();
        self.crowd
            .holder(pos.core())
            .map(|id| self.entities[id.index()])
            .filter(|&entity| self.standing_on(pos) != Some(entity))
    }
}

/// What the crowd has been told of an entity.
#[derive(Component, Default)]
pub(super) struct Member {
    id: Option<AgentId>,
    /// The translation as last seen or written. Any other means that the game has moved it.
    shown: Vec2,
    level: crate::NavLevel,
    mover: crate::Mover,
    path_id: Option<u64>,
    demands: Demands,
    body: Option<Body>,
}

/// What an agent's conduct depends on, beyond its settings.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Demands {
    is_driven: bool,
    expects_order: bool,
    has_to_wait: bool,
}

/// A physics body, which follows the agent's place in the crowd as well as it can.
#[derive(Clone, Copy, Default)]
struct Body {
    /// The place's tile and its count of links when it was last shown, to tell when it has jumped.
    last: Option<(Pos, u32)>,
    /// Whether it is so far from its place that the place has to wait for it.
    is_lagging: bool,
    /// Where its place has come to rest. The agent arrives when the body is there too.
    arrival: Option<Pos>,
}

/// A physics body that is this many tiles from its place has been carried off.
fn leash(speed: f32, seconds: f32) -> f32 {
    1.5 + (2.0 * speed * seconds).max(0.0)
}

/// Agents that an edit turns round have to be planned for from where they now go.
pub(super) fn follow_map(
    grid: Res<NavGrid>,
    mut crowd: ResMut<NavCrowd>,
    mut agents: Query<(&Member, &mut Itinerary)>,
) {
    if grid.has_levels() && crowd.crowd.follow_map(&grid.map) {
        for (id, mut itinerary) in
            agents.iter_mut().filter_map(|(member, itinerary)| Some((member.id?, itinerary)))
        {
            if let Some((next, tile)) = itinerary.next_stand.as_mut().zip(crowd.crowd.destination(id)) {
                next.tile = NavPos::of(tile);
            }
        }
    }
}

fn leave(mut world: DeferredWorld, context: HookContext) {
    let member = world.get_mut::<Member>(context.entity).map(|mut member| std::mem::take(&mut *member));
    if let Some((id, mut crowd)) =
        member.and_then(|member| member.id).zip(world.get_resource_mut::<NavCrowd>())
    {
        crowd.crowd.remove(id);
    }
    if let Some(mut motion) = world.get_mut::<NavMotion>(context.entity) {
        motion.progress.next = None;
    }
    if let Some(mut itinerary) = world.get_mut::<Itinerary>(context.entity) {
        (itinerary.next_stand, itinerary.cursor) = (None, None);
        // Only the crowd knew what the agent has spent.
        itinerary.needs_replan |= itinerary.allowance.is_some();
        watch_entity(&mut world, context.entity);
    }
    note_change(world, context);
}

fn note_change(mut world: DeferredWorld, context: HookContext) {
    super::interrupt(&mut world, context.entity);
}
