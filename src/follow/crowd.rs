//! Agents that avoid each other. The core's crowd decides; this copies in and out.

mod advance;
mod enlist;

pub(super) use advance::advance;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
pub(super) use enlist::enlist;
use tilenav::crowd::{AgentId, Crowd};

use super::{NavMotion, Stride};
use crate::plan::Itinerary;
use crate::{NavGrid, NavPos};

/// This agent shares no tile with another that has it, and their centres stay 0.7 of a tile apart.
///
/// It walks from tile to tile, and may leave its [`Path`](crate::Path) to get round others. While
/// idle it steps aside and returns. Sent to a tile where another rests, it takes the nearest free one.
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
}

impl NavCrowd {
    pub(crate) fn is_unused(&self) -> bool {
        self.entities.is_empty()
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
    had_request: bool,
    is_driven: bool,
    is_steered: bool,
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
            itinerary.next_stand = crowd.crowd.destination(id).map(NavPos::of);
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
    if let Some(mut itinerary) = world.get_mut::<Itinerary>(context.entity) {
        (itinerary.next_stand, itinerary.cursor) = (None, None);
    }
    note_change(world, context);
}

fn note_change(mut world: DeferredWorld, context: HookContext) {
    super::interrupt(&mut world, context.entity);
}
