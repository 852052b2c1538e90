//! The components of a group and its members.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use bevy::ecs::entity::MapEntities;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::formation::{Figure, Lane, March, Marcher};
use tilenav::limits::MAX_SPACING;

use super::members::Call;
use crate::fields::reflect_fields;
use crate::follow::Leader;
use crate::grid::Fit;
use crate::id::NavId;
use crate::order::{Drive, Order, PathId, ResolvedGoal};
use crate::{FollowPath, NavMotion, NavPos};

/// Makes an entity a group, which takes one [`PathRequest`](crate::PathRequest) for all that are [`InFormation`] with it.
///
/// The group gets the [`Path`](crate::Path), and each member gets a path beside it that ends on its own slot. They keep
/// the pace of the slowest, narrow at a door, and form again behind it. If the goal is an entity, a range or a place
/// beside something, they spread round it at the end. The group has [`Arrived`](crate::Arrived) when all members have.
/// A member that cannot get there gets a [`NoPath`](crate::NoPath) of its own, and the rest go without it.
///
/// The group's `Transform` follows the middle of its members, and it plans as the biggest of them moves. It needs
/// no [`FollowPath`], but one limits its pace and can pause it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn send_selected(mut commands: Commands, selected: Query<Entity, With<Steering>>) {
///     let group = commands.spawn((Formation::block(4, 1.2), PathRequest::to(NavPos::new(30, 12)))).id();
///     for unit in &selected {
///         commands.entity(unit).insert(InFormation(group));
///     }
/// }
/// ```
///
/// # Cases
///
/// | Case | What happens |
/// |---|---|
/// | Members differ in speed | They keep the pace of the slowest. One that falls behind may go half as fast again, if it can. A `FollowPath` on the group limits the pace, or pauses it |
/// | Members differ in size or `Mover` | The group plans as the biggest moves, or by a `Mover` of its own. A member that cannot follow finds its own way to its slot |
/// | A member cannot get there, because it is shut in, in a wall or off the map | It gets a `NoPath` that says why, and the rest go without it |
/// | A member has a far shorter way to its slot, or is paused | It takes its own way, and the rest do not wait for it |
/// | The way is narrow | The formation moves over if that is enough, and otherwise closes up. It forms again behind the door |
/// | A slot lies in a wall or behind one, on a tile that its member may only pass, or among others who will not make room | Its member takes the nearest free tile |
/// | Members are platformers | Each finds its own way to a slot on a floor |
/// | The goal is an entity, a range, or beside something | Members take the rim of the goal from the near side round, then its inside. The rest wait close by |
/// | A member joins, leaves or is despawned, or the `Formation` changes | The group plans again from where it is, and closes ranks. One that leaves stops. A group that has arrived forms anew only for a newcomer or a new `Formation` |
/// | A member gets an order of its own | It carries that out, also if the group gets an order in the same frame. It marches with the others again when you call `fall_in` on it, or the group gets a different order than it has |
/// | The same order comes again | Nothing changes |
/// | The group is on a tour | It forms up at each stop, and then goes on |
/// | The group is stopped, has no way or is despawned | Its members stop |
/// | An edit cuts the way | The group plans again, and so does each member whose own path is cut |
#[derive(Component, Clone, Copy, Debug, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_add = take_lead, on_remove = disband)]
#[require(NavMotion, Leader, Group)]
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
    /// That is for the smallest members. Bigger ones leave as much room between them, and none overlap. A spacing outside the [`limits`](crate::limits), or no columns,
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

    /// Unlike `==`, this holds for a spacing that is not a number.
    pub(super) fn is_same_as(self, other: Self) -> bool {
        (self.figure, self.spacing.to_bits()) == (other.figure, other.spacing.to_bits())
    }

    pub(super) fn fault(&self) -> Option<String> {
        if self.figure == Figure::Block(0) {
            return Some("it has no columns".into());
        }
        let is_legal = self.spacing > 0.0 && self.spacing <= MAX_SPACING;
        (!is_legal).then(|| format!("the spacing {} is not above 0 and at most {MAX_SPACING}", self.spacing))
    }
}

/// Makes an agent with a [`FollowPath`] a member of the group that has a [`Formation`].
///
/// It may join or leave at any time, and the others close ranks. One that leaves stops. One that is given an order of
/// its own carries that out, and falls in again when it is [told to](crate::NavCommands::fall_in) or the group gets a
/// different order.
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

/// What a group is doing. None of it is saved with a scene.
#[derive(Component, Clone, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Group {
    #[entities]
    pub(super) roll: BTreeMap<NavId, Call>,
    /// The members that can walk and have no order of their own, sorted.
    #[entities]
    pub(super) ranks: Vec<NavId>,
    /// Those of them who cannot go with the rest, sorted, and the map on which that was found.
    #[entities]
    pub(super) stragglers: Vec<NavId>,
    pub(super) mustered_on: Option<tilenav::Revision>,
    /// Each of the rest as it stands now, and the way from the middle of the group's tile to the middle of them all.
    pub(super) marchers: Vec<Marcher>,
    pub(super) offset: [f32; 2],
    /// The run of the planner in which it last got a different order.
    pub(super) ordered_in: u64,
    /// Since the last path was looked at: whether there was a request, and whether the members need new slots.
    pub(super) was_asked: bool,
    pub(super) has_changed: bool,
    /// The formation as it was last seen.
    pub(super) formation: Option<Formation>,
    /// The members that have arrived for the present march. The game may have done what it likes with them since.
    #[entities]
    pub(super) done: BTreeSet<NavId>,
    /// The frames for which other groups have had all the budget.
    pub(super) waited: u32,
    /// The last path that was looked at.
    pub(super) path: Option<PathId>,
    pub(super) heading: [f32; 2],
    /// The tiles that its middle has still to walk.
    pub(super) left: f32,
    #[entities]
    pub(super) assignment: Option<Assignment>,
}

/// The march that a group's members have been given.
#[derive(Clone, MapEntities)]
pub(super) struct Assignment {
    pub march: Arc<March>,
    pub path: PathId,
    pub cost: f32,
    pub revision: tilenav::Revision,
    pub destination: Destination,
    /// The goal that each member has to be in, if it is more than one place.
    pub wide_goal: Option<tilenav::Goal>,
    #[entities]
    pub posts: Vec<Post>,
}

/// Where a path leads, whichever way it takes.
#[derive(Clone, PartialEq)]
pub(super) struct Destination {
    pub goal: Option<ResolvedGoal>,
    pub end_offset: [f32; 2],
    pub partial_end: Option<NavPos>,
    pub facing: Option<tilenav::Direction>,
}

#[derive(Clone, MapEntities)]
pub(super) struct Post {
    #[entities]
    pub member: NavId,
    pub stance: [f32; 2],
    /// Where it is to end.
    pub slot: NavPos,
    /// Whether it has been sent, and the path that it was given if that is a lane.
    pub is_sent: bool,
    pub lane: Option<(PathId, Arc<Lane>)>,
}

/// The group whose orders an agent has last carried out.
#[derive(Component, Clone)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Duty(#[entities] pub(super) Entity);

impl Group {
    /// The ranks without the stragglers.
    pub(super) fn main_body(&self) -> impl Iterator<Item = NavId> + Clone {
        self.ranks.iter().copied().filter(|member| self.stragglers.binary_search(member).is_err())
    }

    /// Calls on a member again if it has broken off, and tells whether it had.
    pub(crate) fn recall(&mut self, member: NavId) -> bool {
        let has_broken_off = self.roll.get(&member) == Some(&Call::Excused);
        if has_broken_off {
            self.roll.remove(&member);
        }
        has_broken_off
    }

    pub(super) fn has_in_ranks(&self, member: NavId) -> bool {
        self.ranks.binary_search(&member).is_ok()
    }
}

fn take_lead(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut order) = world.get_mut::<Order>(context.entity) {
        order.set_drive(Drive::Plugin);
    }
}

fn disband(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Ok((mut group, mut order, has_follower)) =
        world.entity_mut(entity).get_components_mut::<(&mut Group, &mut Order, Has<FollowPath>)>()
    {
        *group = Group::default();
        order.set_drive(if has_follower { Drive::Plugin } else { Drive::Game });
    }
    Fit::AsGiven.put_on(&mut world, entity);
    world.commands().entity(entity).try_remove::<Leader>();
}
