use std::borrow::Cow;
use std::sync::Arc;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;
use serde::{Deserialize, Serialize};
use tilenav::limits::MAX_GOALS;

use super::stored;
use crate::grid::shared;
use crate::{Footprint, Mover, NavPos};

/// Where a path may end. Members that are blocked or out of reach are skipped.
///
/// A [`NavPos`], a [`TilePos`], a world `Vec2` and an `Entity` each convert to the goal of that one
/// place. Ranges are inclusive and run between tile centres: a straight line on squares, a count of
/// steps on hexes. They count to any tile that the target covers, and from the bottom-left tile of a
/// big unit that walks.
///
/// For an agent with [`Steering`](crate::Steering), [`within`](Self::within), [`in_sight`](Self::in_sight) and
/// [`between`](Self::between) are the true distance from its centre to the nearest point of the target. That is the rim of a
/// disc, the outline of an obstacle or a big unit, the middle of a tile, and for anything else the very point.
#[derive(Clone, Debug, PartialEq, Reflect, Serialize, Deserialize)]
#[reflect(opaque, Clone, Debug, PartialEq, Serialize, Deserialize)]
#[type_path = "bevy_tilenav"]
#[serde(transparent)]
pub struct Goal(pub(crate) Kind);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Kind {
    At(Spot),
    AnyOf(#[serde(with = "shared")] Arc<[NavPos]>),
    Within(Spot, f32),
    InSight(Spot, f32),
    Beside(Spot),
    Away(Spot, f32),
    CheapestOf(#[serde(with = "shared")] Arc<[Goal]>),
    /// The range to reach, and the berth to keep on the way.
    Retreat(Spot, f32, f32),
    Between(Spot, Distances),
    /// The least and the most that the way from the target may be.
    OnFoot(Spot, f32, f32),
    RetreatOnFoot(Spot, f32, f32),
}

/// A range with both its ends.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Distances {
    pub min: f32,
    pub max: f32,
    pub needs_sight: bool,
}

/// The place that a [`Goal`] is about: a [`NavPos`], a [`TilePos`], a world `Vec2` on the agent's
/// level, or an `Entity`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GoalTarget(Spot);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Spot {
    Tile(NavPos),
    Point(f32, f32),
    Entity(#[serde(with = "stored::entity")] Entity),
    /// What an entity covered when it was read.
    Body(NavPos, Footprint),
    /// The same for one of several, which counts only as long as the entity exists.
    Member(#[serde(with = "stored::entity")] Entity, NavPos, Footprint),
}

impl Goal {
    /// The cheapest of these tiles to reach. [`Path::goal_index`](crate::Path::goal_index) tells which it was.
    pub fn any_of(tiles: impl IntoIterator<Item = NavPos>) -> Self {
        Self(Kind::AnyOf(tiles.into_iter().take(MAX_GOALS + 1).collect()))
    }

    /// The cheapest of these goals to reach, such as `trees.map(Goal::beside)`.
    /// [`Path::goal_index`](crate::Path::goal_index) tells which it was.
    ///
    /// Entities' places are read once, unless they are [tracked](crate::PathRequest::tracking). Those that
    /// are gone are skipped, also if they go while the agent is on its way. The members may cover
    /// 65,536 tiles in all. None may be a flight, a range over 16 tiles or another `cheapest_of`.
    #[doc(alias = "nearest")]
    pub fn cheapest_of(goals: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self(Kind::CheapestOf(goals.into_iter().take(MAX_GOALS + 1).map(Into::into).collect()))
    }

    /// Any tile within range of the target, through walls too. The target may be blocked.
    pub fn within(target: impl Into<GoalTarget>, tiles: f32) -> Self {
        Self(Kind::Within(target.into().0, tiles))
    }

    /// Any tile within range of the target from which it can be [seen](crate::NavGrid::line_of_sight).
    pub fn in_sight(target: impl Into<GoalTarget>, tiles: f32) -> Self {
        Self(Kind::InSight(target.into().0, tiles))
    }

    /// Any tile from `min` to `max` tiles from the target. One that is nearer backs off, so it suits archers.
    #[doc(alias = "minimum_range")]
    pub fn between(target: impl Into<GoalTarget>, min: f32, max: f32) -> Self {
        Self(Kind::Between(target.into().0, Distances { min, max, needs_sight: false }))
    }

    /// Any such tile from which the target can be seen.
    pub fn in_sight_between(target: impl Into<GoalTarget>, min: f32, max: f32) -> Self {
        Self(Kind::Between(target.into().0, Distances { min, max, needs_sight: true }))
    }

    /// Any place that shares a side with the target, with no thin wall between them. For an entity,
    /// that means with its whole footprint; a round one counts as a range of its radius plus one.
    pub fn beside(target: impl Into<GoalTarget>) -> Self {
        Self(Kind::Beside(target.into().0))
    }

    /// Any tile at least this far from the target, or on another level.
    #[doc(alias = "flee")]
    pub fn away_from(target: impl Into<GoalTarget>, tiles: f32) -> Self {
        Self(Kind::Away(target.into().0, tiles))
    }

    /// A flight that does not run past the threat: any tile at least `tiles` from it, by a way that
    /// stays `berth` from it. An agent that is nearer than that already only comes no nearer.
    ///
    /// A cornered agent has no path, unless it may go to the [farthest tile](crate::PathRequest::or_closest).
    /// A [`FlowField`](crate::FlowField) has no start to measure from, and keeps no berth.
    #[doc(alias = "flee")]
    pub fn retreat_from(threat: impl Into<GoalTarget>, tiles: f32, berth: f32) -> Self {
        Self(Kind::Retreat(threat.into().0, tiles, berth))
    }

    /// Measures the range of a [`within`](Self::within), a [`between`](Self::between), a [flight](Self::away_from) or a
    /// [retreat](Self::retreat_from) along the cheapest way from the target, in place of through walls.
    ///
    /// That way keeps to the agent's own rules, and the range may be at most 128 straight steps. A berth is still a straight
    /// line. Other goals stay as they are.
    #[doc(alias = "walking_distance")]
    #[must_use]
    pub fn on_foot(self) -> Self {
        // An infinite range would be taken for a flight, and not be refused.
        let finite = |range: f32| if range == f32::INFINITY { f32::MAX } else { range };
        Self(match self.0 {
            Kind::Within(spot, max) => Kind::OnFoot(spot, 0.0, finite(max)),
            Kind::Between(spot, Distances { min, max, needs_sight: false }) => {
                Kind::OnFoot(spot, min, finite(max))
            }
            Kind::Away(spot, range) => Kind::RetreatOnFoot(spot, range, 0.0),
            Kind::Retreat(spot, range, berth) => Kind::RetreatOnFoot(spot, range, berth),
            other => other,
        })
    }

    pub(crate) const fn is_flight(&self) -> bool {
        matches!(self.0, Kind::Away(..) | Kind::Retreat(..) | Kind::RetreatOnFoot(..))
    }

    #[inline]
    pub(crate) const fn spot(&self) -> Option<Spot> {
        match self.0 {
            Kind::At(spot)
            | Kind::Beside(spot)
            | Kind::Within(spot, _)
            | Kind::InSight(spot, _)
            | Kind::Away(spot, _)
            | Kind::Between(spot, _)
            | Kind::Retreat(spot, ..)
            | Kind::OnFoot(spot, ..)
            | Kind::RetreatOnFoot(spot, ..) => Some(spot),
            Kind::AnyOf(_) | Kind::CheapestOf(_) => None,
        }
    }

    /// About the work of reading it and its members, and of handing them on with a path.
    pub(crate) fn work(&self) -> u64 {
        match &self.0 {
            Kind::AnyOf(tiles) => 2 * tiles.len() as u64,
            Kind::CheapestOf(goals) => goals
                .iter()
                .map(|goal| if matches!(goal.spot(), Some(Spot::Tile(_))) { 10 } else { 100 + goal.work() })
                .sum(),
            _ => 0,
        }
    }

    pub(crate) fn spot_mut(&mut self) -> Option<&mut Spot> {
        match &mut self.0 {
            Kind::At(spot)
            | Kind::Beside(spot)
            | Kind::Within(spot, _)
            | Kind::InSight(spot, _)
            | Kind::Away(spot, _)
            | Kind::Between(spot, _)
            | Kind::Retreat(spot, ..)
            | Kind::OnFoot(spot, ..)
            | Kind::RetreatOnFoot(spot, ..) => Some(spot),
            Kind::AnyOf(_) | Kind::CheapestOf(_) => None,
        }
    }

    /// The members of a `cheapest_of`, or else the goal itself.
    fn members(&self) -> &[Self] {
        if let Kind::CheapestOf(goals) = &self.0 { goals } else { std::slice::from_ref(self) }
    }

    /// The range of the goal, or of one member of a `cheapest_of`.
    pub(crate) fn distances(&self, member: Option<usize>) -> Option<Distances> {
        match self.0 {
            Kind::Within(_, max) => Some(Distances { min: 0.0, max, needs_sight: false }),
            Kind::InSight(_, max) => Some(Distances { min: 0.0, max, needs_sight: true }),
            Kind::Between(_, distances) => Some(distances),
            Kind::CheapestOf(ref goals) => goals.get(member?)?.distances(None),
            _ => None,
        }
    }

    /// Whether it is the place of an entity, read or not.
    pub(crate) const fn is_entity(&self) -> bool {
        matches!(self.0, Kind::At(Spot::Entity(_) | Spot::Body(..)))
    }

    /// The entity that it names, if that has not been read yet.
    pub(crate) fn entity(&self) -> Option<Entity> {
        if let Some(Spot::Entity(entity)) = self.spot() { Some(entity) } else { None }
    }

    /// The same for all its members.
    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.members().iter().filter_map(Self::entity)
    }

    /// The entity of one member of a `cheapest_of`.
    pub(crate) fn member_entity(&self, index: Option<usize>) -> Option<Entity> {
        let Kind::CheapestOf(goals) = &self.0 else { return None };
        match goals.get(index?)?.spot()? {
            Spot::Entity(entity) | Spot::Member(entity, ..) => Some(entity),
            _ => None,
        }
    }

    /// Whether it leads toward an entity.
    pub(crate) fn pursues(&self) -> bool {
        !self.is_flight() && self.entities().next().is_some()
    }

    /// The entity toward which a path to one of its members leads.
    pub(crate) fn quarry(&self, index: Option<usize>) -> Option<Entity> {
        self.entity().filter(|_| self.pursues()).or_else(|| self.member_entity(index))
    }

    /// Whether a tile can stop being a place of the goal, though that tile does not change.
    pub(crate) fn can_spoil(&self) -> bool {
        matches!(self.0, Kind::Beside(_) | Kind::CheapestOf(_) | Kind::OnFoot(..) | Kind::RetreatOnFoot(..))
            || self.distances(None).is_some_and(|it| it.needs_sight)
    }

    /// The tiles to show for the goal.
    #[cfg(feature = "debug")]
    pub(crate) fn landmarks(&self) -> Vec<NavPos> {
        match (&self.0, self.spot()) {
            (Kind::AnyOf(tiles), _) => tiles.to_vec(),
            (Kind::CheapestOf(goals), _) => goals.iter().flat_map(Self::landmarks).collect(),
            (_, Some(Spot::Tile(pos) | Spot::Body(pos, _) | Spot::Member(_, pos, _))) => vec![pos],
            _ => Vec::new(),
        }
    }
}

impl MapEntities for Goal {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Some(Spot::Entity(entity) | Spot::Member(entity, ..)) = self.spot_mut() {
            *entity = mapper.get_mapped(*entity);
        }
        if let Kind::CheapestOf(goals) = &mut self.0 {
            for goal in Arc::make_mut(goals) {
                goal.map_entities(mapper);
            }
        }
    }
}

macro_rules! targets {
    ($($name:ident: $source:ty => $spot:expr),*) => {$(
        impl From<$source> for GoalTarget {
            fn from($name: $source) -> Self {
                Self($spot)
            }
        }

        impl From<$source> for Goal {
            fn from(target: $source) -> Self {
                Self(Kind::At(GoalTarget::from(target).0))
            }
        }
    )*};
}

targets!(
    pos: NavPos => Spot::Tile(pos),
    pos: TilePos => Spot::Tile(pos.into()),
    point: Vec2 => Spot::Point(point.x, point.y),
    entity: Entity => Spot::Entity(entity)
);

/// A goal in the core's terms.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ResolvedGoal {
    pub goal: tilenav::Goal,
    /// Threats and refused gates, each with how near to it the way may come.
    pub shunned: Vec<(tilenav::Area, f32)>,
}

impl ResolvedGoal {
    /// Has a mover keep off what is shunned.
    pub fn restrict(&self, mover: &mut Cow<Mover>) {
        for &(area, berth) in &self.shunned {
            mover.to_mut().0.shun(area, berth);
        }
    }
}
