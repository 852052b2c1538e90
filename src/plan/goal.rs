use std::sync::Arc;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use bevy_ecs_tilemap::tiles::TilePos;
use serde::{Deserialize, Serialize};
use tilenav::limits::MAX_GOALS;
use tilenav::{PathError, Pos};

use crate::locator::Locator;
use crate::sync::Outline;
use crate::{Footprint, Mover, NavGrid, NavPos, stored};

/// Where a path may end. Members that are blocked or out of reach are skipped.
///
/// A [`NavPos`], a [`TilePos`], a world `Vec2` and an `Entity` each convert to the goal of that one
/// place. Ranges are inclusive and run between tile centres: a straight line on squares, a count of
/// steps on hexes. A big unit's range is measured from its bottom-left tile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Goal(Kind);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Kind {
    At(Spot),
    AnyOf(#[serde(with = "stored::shared")] Arc<[NavPos]>),
    Within(Spot, f32),
    InSight(Spot, f32),
    Beside(Spot),
    Away(Spot, f32),
    CheapestOf(#[serde(with = "stored::shared")] Arc<[Goal]>),
}

/// The place that a [`Goal`] is about: a [`NavPos`], a [`TilePos`], a world `Vec2` on the agent's
/// level, or an `Entity`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GoalTarget(Spot);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum Spot {
    Tile(NavPos),
    Point(f32, f32),
    Entity(#[serde(with = "stored::entity")] Entity),
    /// What an entity covered when it was read.
    Body(NavPos, Footprint),
}

/// What a goal needs to become tiles.
pub(crate) struct Surroundings<'a> {
    pub grid: &'a NavGrid,
    pub locator: Option<&'a Locator<'a, 'a>>,
    pub mover: &'a Mover,
    pub start: NavPos,
}

impl Goal {
    /// The cheapest of these tiles to reach. [`Path::goal_index`](crate::Path::goal_index) tells which it was.
    pub fn any_of(tiles: impl IntoIterator<Item = NavPos>) -> Self {
        Self(Kind::AnyOf(tiles.into_iter().take(MAX_GOALS + 1).collect()))
    }

    /// The cheapest of these goals to reach, such as `trees.map(Goal::beside)`.
    /// [`Path::goal_index`](crate::Path::goal_index) tells which it was.
    ///
    /// Entities' places are read once, and those that are gone are skipped. The members may cover
    /// 65,536 tiles in all. None may be a flight, a range over 16 tiles or another `cheapest_of`.
    #[doc(alias = "nearest")]
    pub fn cheapest_of(goals: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self(Kind::CheapestOf(goals.into_iter().take(MAX_GOALS + 1).map(Into::into).collect()))
    }

    /// Any tile within range of the target, through walls too. The target may be blocked.
    pub fn within(target: impl Into<GoalTarget>, tiles: f32) -> Self {
        Self(Kind::Within(target.into().0, tiles))
    }

    /// Any tile within range of the target from which it can be [seen](NavGrid::line_of_sight).
    pub fn in_sight(target: impl Into<GoalTarget>, tiles: f32) -> Self {
        Self(Kind::InSight(target.into().0, tiles))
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

    fn spot(&self) -> Option<Spot> {
        self.clone().spot_mut().copied()
    }

    fn spot_mut(&mut self) -> Option<&mut Spot> {
        match &mut self.0 {
            Kind::At(spot)
            | Kind::Beside(spot)
            | Kind::Within(spot, _)
            | Kind::InSight(spot, _)
            | Kind::Away(spot, _) => Some(spot),
            Kind::AnyOf(_) | Kind::CheapestOf(_) => None,
        }
    }

    pub(crate) fn entity(&self) -> Option<Entity> {
        if let Some(Spot::Entity(entity)) = self.spot() { Some(entity) } else { None }
    }

    /// The tiles to show for the goal.
    #[cfg(feature = "debug")]
    pub(crate) fn landmarks(&self) -> Vec<NavPos> {
        match (&self.0, self.spot()) {
            (Kind::AnyOf(tiles), _) => tiles.to_vec(),
            (Kind::CheapestOf(goals), _) => goals.iter().flat_map(Self::landmarks).collect(),
            (_, Some(Spot::Tile(pos) | Spot::Body(pos, _))) => vec![pos],
            _ => Vec::new(),
        }
    }

    /// Replaces a point or an entity with the tiles where it is now.
    pub(crate) fn pin(&mut self, around: &Surroundings) -> Result<(), PathError> {
        if let Kind::CheapestOf(goals) = &mut self.0 {
            for goal in Arc::make_mut(goals) {
                if matches!(goal.0, Kind::CheapestOf(_)) {
                    return Err(PathError::MemberTooWide);
                }
                // An empty member keeps the numbers of those after it.
                if goal.pin(around).is_err() {
                    *goal = Self::any_of([]);
                }
            }
        }
        let to_centre = if matches!(self.0, Kind::At(_)) { around.mover.to_centre() } else { Vec2::ZERO };
        let Some(spot) = self.spot_mut() else { return Ok(()) };
        match *spot {
            Spot::Point(x, y) => {
                let placement =
                    around.grid.placement(around.start.level).ok_or(PathError::StartOutOfBounds)?;
                let place = placement.locate(Vec2::new(x, y), to_centre).ok_or(PathError::GoalOutOfBounds)?;
                *spot = Spot::Tile(NavPos::of(place.pos));
            }
            Spot::Entity(entity) => {
                let locator = around.locator.filter(|locator| locator.position(entity).is_some());
                let body = locator.ok_or(PathError::TargetMissing)?.body(around.grid, entity);
                *spot = body
                    .map(|(anchor, footprint)| Spot::Body(anchor, footprint))
                    .ok_or(PathError::GoalOutOfBounds)?;
            }
            Spot::Tile(_) | Spot::Body(..) => {}
        }
        Ok(())
    }

    pub(crate) fn resolve(&self, around: &Surroundings) -> Result<tilenav::Goal, PathError> {
        use tilenav::Goal as Core;
        let mut pinned = self.clone();
        pinned.pin(around)?;
        let (anchor, outline) = match (&pinned.0, pinned.spot()) {
            (Kind::AnyOf(tiles), _) => return Ok(Core::AnyOf(tiles.iter().map(|pos| pos.core()).collect())),
            (Kind::CheapestOf(goals), _) => {
                let resolve = |goal: &Self| goal.resolve(around).unwrap_or(Core::AnyOf(Arc::default()));
                return Ok(Core::CheapestOf(goals.iter().map(resolve).collect()));
            }
            (Kind::At(_), Some(Spot::Tile(pos))) => return Ok(Core::Tile(pos.core())),
            (_, Some(Spot::Tile(pos))) => (pos.core(), Footprint::TILE.0),
            (_, Some(Spot::Body(pos, footprint))) if footprint.is_valid() => (pos.core(), footprint.0),
            _ => return Err(PathError::TargetMissing),
        };
        let level = around.grid.map.level(anchor.level).ok_or(PathError::GoalOutOfBounds)?;
        let shifted = |offset: IVec2| level.wrapped(level.lattice.shifted(anchor, offset.into()));
        let last = if let Outline::Rect(width, height) = outline {
            UVec2::new(width, height).as_ivec2() - 1
        } else {
            IVec2::ZERO
        };
        // Ranges count from the body's tile that is nearest to the agent.
        let [from, to] = [anchor, around.start.core()].map(|pos| IVec2::from(level.lattice.coordinates(pos)));
        let centre = shifted((to - from).clamp(IVec2::ZERO, last));
        Ok(match (pinned.0, outline) {
            (Kind::Within(_, range), _) => Core::Within { centre, range },
            (Kind::InSight(_, range), _) => Core::InSight { centre, range },
            (Kind::Away(_, range), _) => Core::Away { centre, range },
            (Kind::Beside(_), Outline::Rect(width, height)) => Core::Beside { corner: anchor, width, height },
            (Kind::Beside(_), Outline::Radius(radius)) => Core::Within { centre, range: radius + 1.0 },
            _ => covering(shifted, last / 2, around.mover),
        })
    }
}

/// Every place from which the mover covers one tile of a body.
fn covering(shifted: impl Fn(IVec2) -> Pos, tile: IVec2, mover: &Mover) -> tilenav::Goal {
    match (2.0 * mover.to_centre().x) as i32 + 1 {
        1 => tilenav::Goal::Tile(shifted(tile)),
        size => tilenav::Goal::AnyOf(
            (0..size * size).map(|index| shifted(tile - IVec2::new(index % size, index / size))).collect(),
        ),
    }
}

impl MapEntities for Goal {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        if let Some(Spot::Entity(entity)) = self.spot_mut() {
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
