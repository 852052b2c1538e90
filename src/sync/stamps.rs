//! Puts obstacles, extra costs and links into the grid, and takes them out again.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::query::QueryData;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use tilenav::limits::{MAX_COST, MAX_FOOTPRINT, MIN_COST};
use tilenav::{Map, MapError, Pos, Shape};

use super::{ExtraCost, Footprint, NavLink, NavObstacle};
use crate::locator::Locator;
use crate::plan::Itinerary;
use crate::{FollowPath, NavGrid, NavPos, NoPath, Path, PathRequest};

/// What an entity has put into the grid.
#[derive(Component, Default)]
#[component(on_remove = lift)]
pub(crate) struct Stamp {
    marks: [Option<Mark>; 3],
    grid_identity: u64,
    has_complained: bool,
    /// The path at whose end the game has once put the entity.
    finished_path: Option<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Obstacle(Cover),
    Extra(Cover, f32),
    Link(NavLink),
}

#[derive(Clone, Copy, PartialEq)]
struct Cover {
    anchor: NavPos,
    footprint: Footprint,
    level: Shape,
}

/// The stamps of entities that are gone.
#[derive(Resource, Default)]
pub(super) struct Lifted(Vec<Stamp>);

fn lift(mut world: DeferredWorld, context: HookContext) {
    let stamp = world.get_mut::<Stamp>(context.entity).map(|mut stamp| std::mem::take(&mut *stamp));
    if let Some(mut lifted) = world.get_resource_mut::<Lifted>() {
        lifted.0.extend(stamp);
    }
}

impl Cover {
    fn tiles(self) -> Vec<Pos> {
        self.footprint.tiles(self.level, self.anchor.core()).collect()
    }
}

impl Mark {
    fn add(self, map: &mut Map) -> Result<(), MapError> {
        match self {
            Self::Obstacle(cover) => map.add_obstacle(&cover.tiles()),
            Self::Extra(cover, cost) => map.add_extra_cost(&cover.tiles(), cost)?,
            Self::Link(link) => link.directions().try_for_each(|link| map.add_link(link))?,
        }
        Ok(())
    }

    fn remove(self, map: &mut Map) {
        match self {
            Self::Obstacle(cover) => map.remove_obstacle(&cover.tiles()),
            Self::Extra(cover, cost) => map.remove_extra_cost(&cover.tiles(), cost),
            Self::Link(link) => link.directions().for_each(|link| map.remove_link(link)),
        }
    }
}

#[derive(QueryData)]
pub(crate) struct Stamper {
    entity: Entity,
    obstacle: Option<&'static NavObstacle>,
    extra: Option<&'static ExtraCost>,
    link: Option<&'static NavLink>,
    is_disabled: Has<Disabled>,
    has_request: Has<PathRequest>,
    follows: Has<FollowPath>,
    path: Option<(&'static Path, &'static Itinerary)>,
    failure: Option<&'static NoPath>,
}

impl StamperItem<'_, '_> {
    fn has_order(&self, stamp: &mut Stamp, grid: &NavGrid, locator: &Locator) -> bool {
        if let Some((path, _)) =
            self.path.filter(|(path, _)| !self.follows && locator.tile(grid, self.entity) == Some(path.end()))
        {
            stamp.finished_path = Some(path.id);
        }
        let is_under_way = |(path, itinerary): (&Path, &Itinerary)| match self.follows {
            _ if path.order.is_standing(path.is_partial()) => true,
            true => !itinerary.has_finished(path),
            false => stamp.finished_path != Some(path.id),
        };
        self.has_request
            || self.path.is_some_and(is_under_way)
            || self.failure.is_some_and(NoPath::is_waiting)
    }

    fn fault(&self) -> Option<String> {
        let mut footprints = self
            .obstacle
            .map(NavObstacle::footprint)
            .into_iter()
            .chain(self.extra.map(|extra| extra.footprint));
        if let Some(footprint) = footprints.find(|footprint| !footprint.is_valid()) {
            return Some(format!(
                "its footprint, {:?}, is not between 1 and {MAX_FOOTPRINT} tiles across",
                footprint.0
            ));
        }
        let link_costs = self.link.into_iter().flat_map(|link| link.directions()).map(|link| link.cost);
        let illegal = link_costs
            .chain(self.extra.map(|extra| extra.cost))
            .find(|cost| !(MIN_COST..=MAX_COST).contains(cost));
        illegal.map(|cost| MapError::InvalidCost(cost).to_string())
    }

    fn marks(&self, stamp: &mut Stamp, grid: &NavGrid, locator: &Locator) -> [Option<Mark>; 3] {
        let cover = |footprint: Footprint| {
            let anchor = locator.anchor(grid, self.entity, footprint.to_centre())?;
            Some(Cover { anchor, footprint, level: grid.map.level(anchor.level.core())? })
        };
        [
            self.obstacle
                .filter(|_| !self.has_order(stamp, grid, locator))
                .and_then(|obstacle| cover(obstacle.footprint()))
                .map(Mark::Obstacle),
            self.extra.and_then(|extra| Some(Mark::Extra(cover(extra.footprint)?, extra.cost))),
            self.link.copied().map(Mark::Link),
        ]
    }
}

pub(super) fn follow_stamps(
    mut grid: ResMut<NavGrid>,
    mut lifted: ResMut<Lifted>,
    mut stampers: Query<(Stamper, &mut Stamp)>,
    locator: Locator,
) {
    let identity = grid.identity;
    // Old marks come off last, so that a tile which stays covered is never open in between.
    let mut old: Vec<Mark> = lifted
        .0
        .drain(..)
        .filter(|stamp| stamp.grid_identity == identity)
        .flat_map(|stamp| stamp.marks)
        .flatten()
        .collect();
    for (stamper, mut stamp) in &mut stampers {
        if stamp.grid_identity != identity {
            *stamp = Stamp { grid_identity: identity, ..default() };
        }
        let fault = stamper.fault();
        if let Some(fault) = fault.as_ref().filter(|_| !stamp.has_complained) {
            error!("{} is left out of the grid: {fault}", stamper.entity);
        }
        stamp.has_complained = fault.is_some();
        let marks = if fault.is_some() || stamper.is_disabled {
            [None; 3]
        } else {
            stamper.marks(&mut stamp, &grid, &locator)
        };
        for (known, mark) in stamp.marks.iter_mut().zip(marks).filter(|(known, mark)| **known != *mark) {
            old.extend(std::mem::replace(known, mark.filter(|mark| mark.add(&mut grid.map).is_ok())));
        }
    }
    for mark in old {
        mark.remove(&mut grid.map);
    }
}

/// An order that came after the sync must not be planned against the agent's own obstacle.
pub(crate) fn lift_from_agents(
    mut grid: ResMut<NavGrid>,
    mut agents: Query<(Stamper, &mut Stamp), Or<(With<PathRequest>, Changed<Path>)>>,
    locator: Locator,
) {
    for (agent, mut stamp) in &mut agents {
        if stamp.grid_identity == grid.identity
            && agent.has_order(&mut stamp, &grid, &locator)
            && let Some(obstacle) = stamp.marks[0].take()
        {
            obstacle.remove(&mut grid.map);
        }
    }
}
