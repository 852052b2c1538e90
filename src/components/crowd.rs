//! The components of agents that avoid each other, and the crowd that they are in.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use tilenav::Pos;
use tilenav::crowd::{AgentId, Crowd};

use crate::components::{RequestState, Stride, consider_replan, interrupt};
use crate::{NavMotion, NavPos};

/// This agent shares no tile with another that has it, and their centres stay 0.7 of a tile apart.
///
/// It walks from tile to tile, and may leave its [`Path`](crate::Path) to get round others. While
/// idle it steps aside and returns. If another rests where its path ends, it takes another tile of its
/// goal, and if there is none, the nearest free one.
///
/// Without a [`FollowPath`](crate::FollowPath) it stays where the game puts it, and others go round.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[component(on_remove = leave)]
#[require(Transform, Member, NavMotion, Stride, RequestState)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tilenav"]
pub struct AvoidOthers;

/// An idle agent with [`AvoidOthers`] or [`Steering`](crate::Steering) does not step aside, so others route round it.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[component(on_add = note_change, on_remove = note_change)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tilenav"]
pub struct HoldGround;

/// The side that an agent is on. An idle agent makes room for its own side, and holds its ground against others.
///
/// An agent without one is nobody's rival: it makes room for everybody, and everybody makes room for it.
/// To change sides, insert another.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[component(immutable, on_insert = note_change, on_remove = note_change)]
#[reflect(Component, Clone, Debug, Default, PartialEq, Hash)]
#[type_path = "bevy_tilenav"]
pub struct NavTeam(pub u32);

/// Tells who is where, among agents with [`AvoidOthers`].
#[derive(Resource, Debug, Default)]
pub struct NavCrowd {
    pub(crate) crowd: Crowd,
    /// By agent number.
    pub(crate) entities: Vec<Entity>,
    pub(crate) grid_moves: (u64, u64),
    /// Whether part of the frame is still to be played, after an agent has reached a stop of its tour.
    pub(crate) is_paused: bool,
}

impl NavCrowd {
    pub(crate) fn is_unused(&self) -> bool {
        self.entities.is_empty()
    }

    pub(crate) const fn is_paused(&self) -> bool {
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
pub(crate) struct Member {
    pub(crate) id: Option<AgentId>,
    /// The translation as last seen or written. Any other means that the game has moved it.
    pub(crate) shown: Vec2,
    pub(crate) level: crate::NavLevel,
    /// Its tile and the end of its step when it was last shown, if it only has to be moved on until they change.
    pub(crate) step: Option<[Pos; 2]>,
    pub(crate) mover: crate::Mover,
    pub(crate) path_id: Option<u64>,
    pub(crate) demands: Demands,
    pub(crate) body: Option<Body>,
}

/// What an agent's conduct depends on, beyond its settings.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Demands {
    pub(crate) is_driven: bool,
    pub(crate) expects_order: bool,
    pub(crate) has_to_wait: bool,
}

impl Demands {
    pub(crate) const DRIVEN: Self = Self { is_driven: true, expects_order: false, has_to_wait: false };
}

/// A physics body, which follows the agent's place in the crowd as well as it can.
#[derive(Clone, Copy, Default)]
pub(crate) struct Body {
    /// The place's tile and its count of links when it was last shown, to tell when it has jumped.
    pub(crate) last: Option<(Pos, u32)>,
    /// Whether it is not on its place, and whether it is so far off that the place has to wait for it.
    pub(crate) is_apart: bool,
    pub(crate) is_lagging: bool,
    /// Where its place has come to rest. The agent arrives when the body is there too.
    pub(crate) arrival: Option<Pos>,
}

pub(super) fn leave(mut world: DeferredWorld, context: HookContext) {
    let member = world.get_mut::<Member>(context.entity).map(|mut member| std::mem::take(&mut *member));
    if let Some((id, mut crowd)) =
        member.and_then(|member| member.id).zip(world.get_resource_mut::<NavCrowd>())
    {
        crowd.crowd.remove(id);
    }
    walk_alone_again(world, context);
}

/// Forgets what only a crowd or a flock knew of an agent's walk.
pub(super) fn walk_alone_again(mut world: DeferredWorld, context: HookContext) {
    // Off its path, it would be taken for one that has yet to be put on its given start.
    if world.get::<RequestState>(context.entity).is_some_and(|request_state| request_state.cursor.is_some())
        && let Some(mut path) = world.get_mut::<crate::Path>(context.entity)
    {
        path.bypass_change_detection().order.start = None;
    }
    if let Some(mut motion) = world.get_mut::<NavMotion>(context.entity) {
        motion.progress.next = None;
    }
    if let Some(mut request_state) = world.get_mut::<RequestState>(context.entity) {
        (request_state.next_stand, request_state.cursor) = (None, None);
        // Only the crowd knew what the agent has spent.
        request_state.needs_replan |= request_state.allowance.is_some();
        consider_replan(&mut world, context.entity);
    }
    note_change(world, context);
}

fn note_change(mut world: DeferredWorld, context: HookContext) {
    interrupt(&mut world, context.entity);
}
