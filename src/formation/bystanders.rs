//! Finds the tiles of those who will not make room for a group, so that no slot lies among them.

use std::collections::BTreeSet;

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use tilenav::Pos;

use super::InFormation;
use crate::follow::Leader;
use crate::sources::Locator;
use crate::{
    AvoidOthers, FollowPath, HoldGround, MotionState, NavGrid, NavMotion, NavPos, NavTeam, Steering,
};

/// A tile is held if its middle is this near to the rim of a disc.
const BERTH: f32 = 0.35;

#[derive(QueryData)]
pub(super) struct Solid {
    entity: Entity,
    motion: &'static NavMotion,
    follow: Option<&'static FollowPath>,
    disc: Option<&'static Steering>,
    team: Option<&'static NavTeam>,
    holds_ground: Has<HoldGround>,
    membership: Option<&'static InFormation>,
}

pub(super) type Solids<'w, 's> =
    Query<'w, 's, Solid, (Or<(With<AvoidOthers>, With<Steering>)>, Without<Leader>)>;

/// Those within a range of where the group is to end. `members` are the group's own.
pub(super) fn held_tiles(
    (grid, locator, solids): (&NavGrid, &Locator, &Solids),
    group: Entity,
    mut members: impl Iterator<Item = Entity>,
    (end, range): (NavPos, f64),
) -> BTreeSet<Pos> {
    let mut held = BTreeSet::new();
    let Some(((own, placement), level)) = members
        .find_map(|member| solids.get(member).ok())
        .zip(grid.placement(end.level))
        .zip(grid.map.level(end.level.core()))
    else {
        return held;
    };
    let is_immovable = |other: &SolidItem| {
        let is_rival = other.team.zip(own.team).is_some_and(|(theirs, ours)| theirs != ours);
        let rests = matches!(other.motion.state(), MotionState::Idle | MotionState::Arrived);
        other.membership.is_none_or(|membership| membership.0 != group)
            && (other.follow.is_none_or(FollowPath::is_paused) || rests && (other.holds_ground || is_rival))
    };
    for other in solids.iter().filter(is_immovable).filter(|other| locator.level(other.entity) == end.level) {
        let place = locator
            .position(other.entity)
            .and_then(|at| placement.locate(grid.plane().project(at), Vec2::ZERO));
        let Some(place) = place.filter(|place| grid.range(NavPos::of(place.pos), end) <= range) else {
            continue;
        };
        let half_side = locator.mover(other.entity).to_centre().x + 0.5;
        let covers = |way: Vec2| match other.disc {
            Some(disc) => level.lattice.length(way.into()) < disc.legal_radius() + BERTH,
            None => way.abs().max_element() < half_side,
        };
        let reach = half_side as i32 + 1;
        let steps = (-reach..=reach).flat_map(|y| (-reach..=reach).map(move |x| IVec2::new(x, y)));
        let steps = steps.filter(|step| covers(step.as_vec2() - Vec2::from(place.offset)));
        held.extend(steps.map(|step| level.wrapped(level.lattice.shifted(place.pos, step.into()))));
    }
    held
}
