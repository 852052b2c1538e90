//! Keeps each goal set true to its members.

use std::sync::Arc;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use tilenav::{Member, MemberId};

use super::Locator;
use crate::grid::Fit;
use crate::id::NavId;
use crate::{Mover, NavGrid, NavLevel, NavObstacle};

/// Makes an entity stand for all that are [`InGoalSet`] with it, wherever a [`Goal`](crate::Goal) takes an entity.
///
/// A path leads to the member that is cheapest to reach, which [`Path::target`](crate::Path::target) names. If that one moves
/// or leaves, the agent plans again. An agent that is a member does not count for itself. A flight or a retreat counts every member. A range toward a set may be at most 16 tiles.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn fell_a_tree(mut commands: Commands, worker: Single<Entity, With<FollowPath>>) {
///     let trees = commands.spawn(GoalSet).id();
///     for x in [3.0, 8.0] {
///         commands.spawn((InGoalSet(trees), NavObstacle::default(), Transform::from_xyz(x, 0.0, 0.0)));
///     }
///     commands.entity(*worker).insert(PathRequest::to(Goal::beside(trees)).claiming());
/// }
/// ```
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[require(NavId)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tilenav"]
pub struct GoalSet;

/// Makes an entity a member of a [`GoalSet`]. It counts where its `Transform` puts it, unless it is disabled.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, Reflect)]
#[relationship(relationship_target = GoalSetMembers)]
#[component(on_remove = leave)]
#[require(NavId)]
#[reflect(Component, Clone, Debug, PartialEq)]
#[type_path = "bevy_tilenav"]
pub struct InGoalSet(#[entities] pub Entity);

/// The entities that are [`InGoalSet`] with a set, in no order. Bevy keeps it up to date.
#[derive(Component, Debug, Default)]
#[relationship_target(relationship = InGoalSet)]
pub struct GoalSetMembers(bevy::ecs::entity::EntityHashSet);

/// It follows from the world at each sync, so neither a save nor a snapshot holds it.
#[derive(Resource, Default)]
pub(crate) struct GoalSets {
    sets: EntityHashMap<Arc<tilenav::GoalSet>>,
    /// Each member's set, and what it is there.
    listed: EntityHashMap<(Entity, Member)>,
    entities: HashMap<MemberId, Entity>,
}

impl GoalSets {
    pub fn members(&self, set: Entity) -> Option<&Arc<tilenav::GoalSet>> {
        self.sets.get(&set)
    }

    pub fn entity(&self, member: MemberId) -> Option<Entity> {
        self.entities.get(&member).copied()
    }

    /// What an entity is in a set, if it is in that one.
    pub fn member(&self, set: Entity, entity: Entity) -> Option<Member> {
        self.listed.get(&entity).filter(|listed| listed.0 == set).map(|listed| listed.1)
    }

    fn list(&mut self, entity: Entity, new: Option<(Entity, Member)>) {
        if self.listed.get(&entity) == new.as_ref() {
            return;
        }
        if let Some((set, old)) = self.listed.remove(&entity) {
            self.entities.remove(&old.id());
            self.sets.entry(set).and_modify(|members| Arc::make_mut(members).remove(&old));
            if self.sets.get(&set).is_some_and(|members| members.is_empty()) {
                self.sets.remove(&set);
            }
        }
        if let Some((set, member)) = new {
            self.listed.insert(entity, (set, member));
            self.entities.insert(member.id(), entity);
            Arc::make_mut(self.sets.entry(set).or_default()).insert(member);
        }
    }
}

fn leave(mut world: DeferredWorld, context: HookContext) {
    if let Some(mut sets) = world.get_resource_mut::<GoalSets>() {
        sets.list(context.entity, None);
    }
}

/// What may put a member on other tiles.
pub(crate) type HasMoved = Or<(
    Changed<InGoalSet>,
    Changed<Transform>,
    Changed<NavLevel>,
    Changed<NavObstacle>,
    Changed<Mover>,
    Changed<Fit>,
    With<ChildOf>,
)>;

/// Lists the members that pass a filter where they are now.
pub(crate) fn follow_members<F: bevy::ecs::query::QueryFilter>(
    grid: Res<NavGrid>,
    mut world: ParamSet<(Locator, ResMut<GoalSets>)>,
    members: Query<(Entity, &NavId, &InGoalSet)>,
    changed: Query<Entity, (With<InGoalSet>, F)>,
    disabled: Query<Entity, (With<InGoalSet>, With<Disabled>)>,
    mut removed: (
        RemovedComponents<NavObstacle>,
        RemovedComponents<NavLevel>,
        RemovedComponents<Mover>,
        RemovedComponents<ChildOf>,
    ),
    (mut seen_grid, mut were_disabled): (Local<[u64; 3]>, Local<Vec<Entity>>),
) {
    let mut due = std::mem::replace(&mut *were_disabled, disabled.iter().collect());
    due.extend(&*were_disabled);
    let reshaped = removed.0.read().chain(removed.1.read()).chain(removed.2.read()).chain(removed.3.read());
    due.extend(reshaped.filter(|&entity| members.contains(entity)));
    if std::mem::replace(&mut *seen_grid, [grid.identity, grid.moves, grid.level_changes]) == *seen_grid {
        changed.iter().for_each(|entity| due.push(entity));
    } else {
        due.extend(members.iter().map(|member| member.0));
    }
    let locator = world.p0();
    let locate = |entity| {
        let ((_, id, set), (anchor, footprint)) = (members.get(entity).ok()?, locator.body(&grid, entity)?);
        let level = grid.map.level(anchor.level.core())?;
        Some((
            set.0,
            Member::new(MemberId(id.serial()), footprint.area(level.wrapped(anchor.core())), level.lattice),
        ))
    };
    let places: Vec<_> = due.into_iter().map(|entity| (entity, locate(entity))).collect();
    let mut sets = world.p1();
    for (entity, place) in places {
        sets.list(entity, place);
    }
}
