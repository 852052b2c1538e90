//! Where entities are now. `GlobalTransform` is a frame late, and unset in the frame of a spawn.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock};

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::steer::Target;
use tilenav::{Area, PathError, Pos};

use super::{GoalSet, GoalSets};
use crate::grid::Fit;
use crate::{Footprint, Mover, NavGrid, NavLevel, NavObstacle, NavPos};

/// Deeper hierarchies are cut off, so that a cycle of parents cannot hang.
const DEEPEST: usize = 256;

/// A disc, or a point if it has no radius, as the target of a range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Round {
    /// From the middle of the tile on which it counts as standing, in lattice coordinates.
    pub offset: [f32; 2],
    pub radius: f32,
}

impl Round {
    /// A target that is not round is the whole of its tiles.
    pub fn target(round: Option<Self>, area: Area) -> Target {
        round.map_or_else(|| Target::solid(area), |round| Target::round(area, round.offset, round.radius))
    }
}

#[derive(SystemParam)]
pub(crate) struct Locator<'w, 's> {
    nodes: Query<'w, 's, (Option<&'static Transform>, Option<&'static ChildOf>)>,
    /// What is under a disabled parent is still where that puts it.
    ancestors: Query<'w, 's, (Option<&'static Transform>, Option<&'static ChildOf>), Allow<Disabled>>,
    bodies: Query<'w, 's, (Option<&'static NavLevel>, Option<&'static NavObstacle>)>,
    movers: Query<'w, 's, AnyOf<(&'static Fit, &'static Mover)>>,
    set_entities: Query<'w, 's, (), With<GoalSet>>,
    sets: Option<Res<'w, GoalSets>>,
}

impl Locator<'_, '_> {
    pub fn exists(&self, entity: Entity) -> bool {
        self.nodes.contains(entity)
    }

    pub fn sets(&self) -> &GoalSets {
        static NONE: LazyLock<GoalSets> = LazyLock::new(GoalSets::default);
        self.sets.as_deref().unwrap_or(&NONE)
    }

    pub fn has_sets(&self) -> bool {
        !self.set_entities.is_empty()
    }

    pub fn is_set(&self, entity: Entity) -> bool {
        self.set_entities.contains(entity)
    }

    /// The members of an entity that is a goal set.
    pub fn set(&self, entity: Entity) -> Option<Arc<tilenav::GoalSet>> {
        self.is_set(entity).then(|| self.sets().members(entity).cloned().unwrap_or_default())
    }

    pub fn is_disabled(&self, entity: Entity) -> bool {
        !self.exists(entity) && self.ancestors.contains(entity)
    }

    /// From the entity's space to the world's. A missing `Transform` changes nothing.
    pub fn affine(&self, entity: Entity) -> Affine3A {
        let parent_of =
            |node: &(Option<&Transform>, Option<&ChildOf>)| self.ancestors.get(node.1?.parent()).ok();
        let lineage = std::iter::successors(self.ancestors.get(entity).ok(), parent_of).take(DEEPEST);
        let affines = lineage.filter_map(|node| node.0).map(Transform::compute_affine);
        affines.reduce(|child, parent| parent * child).unwrap_or(Affine3A::IDENTITY)
    }

    /// From the entity's space to that of another, which need not be above it.
    #[cfg(any(feature = "tiled", feature = "ldtk"))]
    pub fn relative(&self, entity: Entity, other: Entity) -> Affine3A {
        self.affine(other).inverse() * self.affine(entity)
    }

    pub fn is_below(&self, entity: Entity, ancestor: Entity) -> bool {
        let parent_of = |&child: &Entity| Some(self.ancestors.get(child).ok()?.1?.parent());
        std::iter::successors(parent_of(&entity), parent_of).take(DEEPEST).any(|parent| parent == ancestor)
    }

    /// In its parent's space.
    pub fn translation(&self, entity: Entity) -> Option<Vec3> {
        Some(self.nodes.get(entity).ok()?.0?.translation)
    }

    pub fn position(&self, entity: Entity) -> Option<Vec3> {
        let (transform, parent) = self.nodes.get(entity).ok()?;
        let local = transform?.translation;
        Some(parent.map_or(local, |parent| self.affine(parent.parent()).transform_point3(local)))
    }

    pub fn level(&self, entity: Entity) -> NavLevel {
        self.bodies.get(entity).ok().and_then(|body| body.0).copied().unwrap_or_default()
    }

    pub fn mover(&self, entity: Entity) -> Cow<'_, Mover> {
        let (fit, own) = self.movers.get(entity).unwrap_or_default();
        Fit::mover(fit, own)
    }

    pub fn is_disc(&self, entity: Entity) -> bool {
        matches!(self.movers.get(entity), Ok((Some(Fit::Disc(_)), _)))
    }

    /// Checks that an entity's mover works with its way of moving.
    pub fn check_fit(&self, grid: &NavGrid, entity: Entity) -> Result<(), PathError> {
        let (fit, own) = self.movers.get(entity).unwrap_or_default();
        let mover = Fit::mover(fit, own);
        grid.plane().check(&mover.0)?;
        fit.map_or(Ok(()), |fit| fit.check(&mover))
    }

    /// The anchor of a footprint centred on the entity. It may be off the map.
    pub fn anchor(&self, grid: &NavGrid, entity: Entity, to_centre: Vec2) -> Option<NavPos> {
        let place = grid
            .placement(self.level(entity))?
            .locate(grid.plane().project(self.position(entity)?), to_centre)?;
        Some(NavPos::of(place.pos))
    }

    /// A footprint as it lies on the map, if it turns with the entity.
    pub fn turned(&self, grid: &NavGrid, entity: Entity, footprint: Footprint) -> Footprint {
        let is_turned = || {
            let axis = grid.plane().project(self.affine(entity).transform_vector3(Vec3::X));
            grid.placement(self.level(entity)).is_some_and(|placement| placement.is_across(axis))
        };
        if footprint.turned() != footprint && is_turned() { footprint.turned() } else { footprint }
    }

    /// The tile on which an agent stands.
    pub fn tile(&self, grid: &NavGrid, entity: Entity) -> Option<NavPos> {
        self.tile_among(grid, entity, std::iter::empty())
    }

    /// The same for an agent that should be on one of some tiles, and is if it only just misses one.
    pub fn tile_among(
        &self,
        grid: &NavGrid,
        entity: Entity,
        expected: impl Iterator<Item = Pos> + Clone,
    ) -> Option<NavPos> {
        let mover = self.mover(entity);
        let place = grid
            .placement(self.level(entity))?
            .locate(grid.plane().project(self.position(entity)?), mover.to_centre())?;
        // A disc cuts no corners, and the tile that it misses may lie beyond a thin wall or a cliff.
        let is_disc = self.is_disc(entity);
        Some(NavPos::of(grid.footing(&mover, place, expected.filter(move |_| !is_disc)).pos))
    }

    /// An entity as the target of a range, unless it fills its tiles. `anchor` is that of its [body](Self::body).
    pub fn round(&self, grid: &NavGrid, entity: Entity, anchor: NavPos) -> Option<Round> {
        let (mover, radius) =
            (self.mover(entity), self.movers.get(entity).ok().and_then(|it| it.0?.radius()));
        let is_point = self.bodies.get(entity).ok()?.1.is_none() && mover.0.size <= 1;
        let (radius, placement) = (radius.or(is_point.then_some(0.0))?, grid.placement(anchor.level)?);
        let way = grid.plane().project(self.position(entity)?)
            - placement.world(anchor.core(), Vec2::ZERO).truncate();
        // Past a joined edge, its tile is on the far side.
        let offset = placement.lattice_vector(way).clamp_length_max(mover.0.size as f32 + 1.0);
        Some(Round { offset: offset.into(), radius })
    }

    /// The tiles that an entity covers, as an obstacle or else as an agent.
    pub fn body(&self, grid: &NavGrid, entity: Entity) -> Option<(NavPos, Footprint)> {
        let (_, obstacle) = self.bodies.get(entity).ok()?;
        let size = self.mover(entity).0.size.clamp(1, tilenav::limits::MAX_UNIT_SIZE);
        let footprint = obstacle.map(NavObstacle::footprint).filter(|footprint| footprint.is_valid());
        let own = Footprint::rect(size, size);
        let footprint = footprint.map_or(own, |footprint| self.turned(grid, entity, footprint));
        // An agent that cuts a corner is not in the wall that it touches.
        let is_agent = self.movers.get(entity).is_ok_and(|(fit, _)| fit.is_some() || obstacle.is_none());
        if footprint == own && is_agent {
            return Some((self.tile(grid, entity)?, own));
        }
        Some((self.anchor(grid, entity, footprint.to_centre())?, footprint))
    }
}
