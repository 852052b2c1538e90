//! The components of a group and its members.

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::formation::{Figure, Lane, March, Marcher};
use tilenav::limits::MAX_SPACING;

use crate::components::fields::reflect_fields;
use crate::components::{FittedMover, RequestState, ResolvedGoal, Stride};
use crate::{NavLevel, NavMotion, NavPos};

/// Makes an entity a group, which takes one [`PathRequest`](crate::PathRequest) for all that are [`InFormation`] with it.
///
/// The group gets the [`Path`](crate::Path), and each member gets a path beside it that ends on its own slot. They keep
/// the pace of the slowest, narrow at a door, and form again behind it. If the goal is an entity, a range or a place
/// beside something, they spread round it at the end. The group has [`Arrived`](crate::Arrived) when all members have.
///
/// The group's `Transform` follows the middle of its members, and it plans as the biggest of them moves. It needs
/// no [`FollowPath`](crate::FollowPath), but one limits its pace and can pause it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn muster(mut commands: Commands, selected: Query<Entity, With<Steering>>) {
///     let group = commands.spawn((Formation::block(4, 1.2), PathRequest::to(NavPos::new(30, 12)))).id();
///     for unit in &selected {
///         commands.entity(unit).insert(InFormation(group));
///     }
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_remove = disband)]
#[require(Transform, NavLevel, NavMotion, Stride, RequestState, FittedMover, Group)]
#[type_path = "bevy_tilenav"]
pub struct Formation {
    pub(crate) figure: Figure,
    spacing: f32,
}

reflect_fields!(Formation, WholeFormation, [PartialEq], [], |it| {
    spacing: f32 = it.spacing,
});

impl Formation {
    /// Rows of `columns` members, with `spacing` tiles between their middles.
    ///
    /// The spacing is widened if the members would not fit. One outside the [`limits`](crate::limits), or no columns,
    /// logs an error and counts as the nearest that is legal.
    pub const fn block(columns: u32, spacing: f32) -> Self {
        Self { figure: Figure::Block(columns), spacing }
    }

    /// All abreast.
    pub const fn line(spacing: f32) -> Self {
        Self { figure: Figure::Line, spacing }
    }

    /// One in front, two behind it, then three, and so on.
    pub const fn wedge(spacing: f32) -> Self {
        Self { figure: Figure::Wedge, spacing }
    }

    /// The shape that the members stand in when they set out. It turns with the bends of the way.
    pub const fn as_they_stand() -> Self {
        Self { figure: Figure::AsTheyStand, spacing: 1.0 }
    }

    /// In tiles.
    pub const fn spacing(&self) -> f32 {
        self.spacing
    }

    pub(crate) fn fault(&self) -> Option<String> {
        if self.figure == Figure::Block(0) {
            return Some("it has no columns".into());
        }
        let is_legal = self.spacing > 0.0 && self.spacing <= MAX_SPACING;
        (!is_legal).then(|| format!("the spacing {} is not above 0 and at most {MAX_SPACING}", self.spacing))
    }
}

/// Makes an agent with a [`FollowPath`](crate::FollowPath) a member of the group that has a [`Formation`].
///
/// It may join or leave at any time, and the others close ranks. One that leaves stops. One that is given an order of
/// its own carries that out, and falls in again with the group's next order.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[relationship(relationship_target = FormationMembers)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_tilenav"]
pub struct InFormation(#[entities] pub Entity);

/// The entities that are [`InFormation`] with a group. Bevy keeps it up to date.
#[derive(Component, Debug, Default, PartialEq, Eq, Reflect)]
#[relationship_target(relationship = InFormation)]
#[reflect(Component, Debug, Default, PartialEq)]
#[type_path = "bevy_tilenav"]
pub struct FormationMembers(#[entities] Vec<Entity>);

/// What a group is doing. None of it is saved.
#[derive(Component, Default)]
pub(crate) struct Group {
    /// The members that can walk and have no order of their own, in a fixed order.
    pub ranks: Vec<Entity>,
    /// Each of them as it stands now, and the way from the middle of the group's tile to the middle of them all.
    pub marchers: Vec<Marcher>,
    pub offset: [f32; 2],
    /// Since the last path was looked at: whether there was a request, whether that was no mere repeat and so calls in
    /// all members, and whether they need new slots.
    pub was_asked: bool,
    pub is_ordered: bool,
    pub has_changed: bool,
    /// The formation as it was last seen.
    pub formation: Option<Formation>,
    /// The members that have arrived for the present orders. The game may have done what it likes with them since.
    pub done: EntityHashSet,
    /// The frames for which other groups have had all the budget.
    pub waited: u32,
    /// The last path that was looked at.
    pub path_id: Option<u64>,
    pub heading: [f32; 2],
    /// The tiles that its middle has still to walk.
    pub left: f32,
    pub orders: Option<Orders>,
}

/// The move that a group's members have been given.
pub(crate) struct Orders {
    pub march: March,
    pub path_id: u64,
    pub revision: tilenav::Revision,
    pub aim: Aim,
    pub posts: Vec<Post>,
}

/// Where a path leads, whichever way it takes.
#[derive(PartialEq)]
pub(crate) struct Aim {
    pub goal: Option<ResolvedGoal>,
    pub end_offset: [f32; 2],
    pub partial_end: Option<NavPos>,
}

pub(crate) struct Post {
    pub member: Entity,
    pub stance: [f32; 2],
    /// Whether it has been sent, and the path that it was given if that is a lane.
    pub is_sent: bool,
    pub lane: Option<(u64, Lane)>,
}

/// The group whose orders an agent has last carried out.
#[derive(Component)]
pub(crate) struct Duty(pub Entity);

impl Group {
    pub fn has_in_ranks(&self, member: Entity) -> bool {
        let place = self.ranks.binary_search_by_key(&member.index_u32(), |known| known.index_u32());
        place.is_ok_and(|place| self.ranks[place] == member)
    }

    pub fn unsent(&self) -> impl Iterator<Item = Entity> {
        self.orders
            .iter()
            .flat_map(|orders| &orders.posts)
            .filter(|post| !post.is_sent)
            .map(|post| post.member)
    }
}

fn disband(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut group) = world.get_mut::<Group>(context.entity) {
        *group = Group::default();
    }
    FittedMover::set(&mut world, context.entity, None);
    super::crowd::walk_alone_again(world, context);
}
