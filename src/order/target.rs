//! Which entity an order leads to, and which members of goal sets are claimed.

use std::hash::BuildHasher;
use std::sync::Arc;

use bevy::ecs::entity::{EntityHashMap, MapEntities};
use bevy::platform::hash::FixedHasher;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::{Member, MemberId};

use super::{GoalContext, Invalidation, Order, OrderState, ResolvedGoal, stored};
use crate::id::NavId;
use crate::sources::Locator;
use crate::{NavGrid, Path, PathRequest};

/// What the planner has made of the entities that a goal names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, MapEntities, Serialize, Deserialize)]
pub(crate) enum Target {
    Entity(
        #[entities]
        #[serde(with = "stored::entity")]
        Entity,
    ),
    /// A set of which no member has been chosen.
    Set(
        #[entities]
        #[serde(with = "stored::entity")]
        Entity,
    ),
    Member {
        #[entities]
        #[serde(with = "stored::entity")]
        set: Entity,
        #[entities]
        #[serde(with = "stored::entity")]
        member: Entity,
    },
}

impl PathRequest {
    /// The set and its member that the path leads to.
    pub(crate) const fn set_member(&self) -> Option<(Entity, Entity)> {
        if let Some(Target::Member { set, member }) = self.target { Some((set, member)) } else { None }
    }

    pub(crate) const fn names_set(&self) -> bool {
        matches!(self.target, Some(Target::Set(_) | Target::Member { .. }))
    }

    /// Lets the member that a path leads to stand for its set. The error is that this member has left since the search began.
    pub(crate) fn narrow(
        &mut self,
        resolved: &mut ResolvedGoal,
        GoalContext { grid, locator, mover, .. }: &GoalContext,
        path: &tilenav::Path,
    ) -> Result<Option<Member>, MemberGone> {
        let chosen =
            self.names_set().then(|| grid.map.chosen_member(&mover.0, &resolved.goal, path)).flatten();
        let Some(((chosen, goal), locator)) = chosen.zip(*locator) else { return Ok(None) };
        let set = self.goal.entity().or(self.goal.member_entity(path.goal_index())).ok_or(MemberGone)?;
        let member =
            locator.sets().entity(chosen.id()).filter(|&member| locator.sets().member(set, member).is_some());
        let member = member.ok_or(MemberGone)?;
        (self.target, resolved.goal) = (Some(Target::Member { set, member }), goal);
        if self.goal.distances(None).is_some() {
            self.round_target = locator.round(grid, member, crate::NavPos::of(chosen.area().anchor()));
        }
        Ok(Some(chosen))
    }
}

pub(crate) struct MemberGone;

/// It follows from the agents' paths before each run of the planner, so neither a save nor a snapshot holds it.
#[derive(Resource, Clone, Default)]
pub(crate) struct Claims {
    /// By set, with a number that changes when they do.
    sets: EntityHashMap<(Arc<tilenav::Claims>, u64)>,
    /// By agent: its set and member.
    held: EntityHashMap<(Entity, MemberId)>,
}

impl Claims {
    /// Gives an agent a member in place of any other, unless that is taken.
    pub fn take(&mut self, agent: Entity, set: Entity, member: MemberId) -> bool {
        let is_taken = self.sets.get(&set).is_some_and(|claims| claims.0.contains(&member));
        if !is_taken {
            let old = self.held.insert(agent, (set, member));
            for (set, member) in old.into_iter().chain([(set, member)]) {
                let (claims, digest) = self.sets.entry(set).or_default();
                let claims = Arc::make_mut(claims);
                _ = claims.remove(&member) || claims.insert(member);
                *digest ^= FixedHasher.hash_one(member);
            }
        }
        !is_taken || self.held.get(&agent) == Some(&(set, member))
    }

    /// What is claimed of a set, and what of that is an agent's own.
    pub fn of(&self, set: Entity, agent: Entity) -> (Option<Arc<tilenav::Claims>>, Option<MemberId>) {
        let own = self.held.get(&agent).filter(|held| held.0 == set).map(|held| held.1);
        (self.sets.get(&set).map(|claims| claims.0.clone()), own)
    }

    /// Whether an agent's claiming order leads to a member that another holds.
    pub fn is_lost(&self, agent: Entity, terms: &PathRequest) -> bool {
        terms.claiming && terms.set_member().is_some() && !self.held.contains_key(&agent)
    }

    /// A number that changes when anything does that an order's sets offer it.
    pub fn stamp(&self, terms: &PathRequest, locator: &Locator) -> u64 {
        let stamp = |set| {
            let claims = self.sets.get(&set).filter(|_| terms.claiming).map_or(0, |claims| claims.1);
            locator
                .sets()
                .members(set)
                .map_or(u64::from(locator.is_set(set)), |members| members.digest() ^ claims)
        };
        if terms.names_set() { terms.goal.entities().map(stamp).fold(0, u64::wrapping_add) } else { 0 }
    }
}

pub(super) fn gather_claims(
    (grid, locator): (Res<NavGrid>, Locator),
    mut claims: ResMut<Claims>,
    mut agents: Query<(&NavId, &Path, &mut Order)>,
) {
    *claims = Claims::default();
    let sets = locator.sets();
    if !locator.has_sets() {
        return;
    }
    for (id, path, mut order) in agents.iter_mut().filter(|agent| agent.1.order.names_set()) {
        order.bypass_change_detection().note_end(path, || locator.tile(&grid, id.entity));
    }
    let claim = |(&id, path, order): (&NavId, &Path, &Order)| {
        let (set, member) = path.order.set_member().filter(|_| path.order.claiming)?;
        let is_open = order.is_on(path) && order.state() != OrderState::Stopping && !order.is_done_with(path);
        Some((
            !order.has_planned() || order.has_slept(),
            id,
            set,
            sets.member(set, member).filter(|_| is_open)?.id(),
        ))
    };
    // A path that the game has given, or that of an agent who has been disabled, may lead to a member that is taken.
    let mut wanted: Vec<_> = agents.iter().filter_map(claim).collect();
    wanted.sort_unstable_by_key(|claim| (claim.0, claim.1));
    for (_, id, set, member) in wanted {
        if !claims.take(id.entity, set, member)
            && let Ok((_, _, mut order)) = agents.get_mut(id.entity)
        {
            order.note_goal(None);
            order.invalidate(Invalidation::Void);
        }
    }
}
