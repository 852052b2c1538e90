//! Puts obstacles, extra costs and links into the grid, and takes them out again.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::query::QueryData;
use bevy::ecs::system::SystemParam;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use tilenav::limits::{MAX_COST, MAX_FOOTPRINT, MIN_COST};
use tilenav::{Effect, MapError, Mark};

use super::suspects::Suspects;
use super::{Applied, Locator, PartOfParent, Unapplied};
use crate::grid::{Fit, recheck};
use crate::id::{NavId, sorted};
use crate::{ExtraCost, Footprint, NavGrid, NavLink, NavObstacle};

/// What is to come off the grid and go onto it, all at once.
#[derive(Default)]
struct Changes {
    marks: [Vec<Mark>; 2],
    links: [Vec<NavLink>; 2],
}

impl Changes {
    fn apply(self, grid: &mut ResMut<NavGrid>) {
        let Self { marks: [old_marks, new_marks], links: [old_links, new_links] } = self;
        let mut outcome = Ok(());
        if !(old_marks.is_empty() && new_marks.is_empty()) {
            outcome = grid.map.update_marks(&old_marks, &new_marks);
        }
        for link in new_links.into_iter().flat_map(NavLink::directions) {
            outcome = outcome.and(grid.map.add_link(link));
        }
        old_links.into_iter().flat_map(NavLink::directions).for_each(|link| grid.map.remove_link(link));
        if let Err(error) = outcome {
            error!("{error}");
        }
    }
}

fn note_change<T: PartialEq + Copy>([old, new]: &mut [Vec<T>; 2], known: &mut Option<T>, now: Option<T>) {
    if *known != now {
        old.extend(std::mem::replace(known, now));
        new.extend(now);
    }
}

#[derive(QueryData)]
pub(super) struct Source {
    entity: Entity,
    obstacle: Option<&'static NavObstacle>,
    extra: Option<&'static ExtraCost>,
    link: Option<&'static NavLink>,
    is_disabled: Has<Disabled>,
    whole: Option<(&'static PartOfParent, &'static ChildOf)>,
}

impl SourceItem<'_, '_> {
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

    fn mark(&self, footprint: Footprint, effect: Effect, grid: &NavGrid, locator: &Locator) -> Option<Mark> {
        // The parts of an editor's object are laid out along the map already.
        let footprint =
            if self.whole.is_some() { footprint } else { locator.turned(grid, self.entity, footprint) };
        let anchor = locator.anchor(grid, self.entity, footprint.to_centre())?.core();
        Some(Mark::new(footprint.area(anchor), grid.frame_for_marks(locator.level(self.entity))?, effect))
    }
}

/// The entities that have gained or lost an obstacle, an extra cost or a link since the world was last flushed.
#[derive(Resource, Default)]
pub(super) struct Unmarked(Vec<Entity>);

/// Has the grid follow at once, so that the game's next query sees what it has just built.
pub(super) fn mark_soon(mut world: DeferredWorld, context: HookContext) {
    recheck(world.reborrow(), context);
    let Some(mut unmarked) = world.get_resource_mut::<Unmarked>() else { return };
    unmarked.0.push(context.entity);
    if unmarked.0.len() == 1 {
        world.commands().queue(|world: &mut World| {
            let entities = std::mem::take(&mut world.resource_mut::<Unmarked>().0);
            // While the game has the grid out of the world, they are left to the next sync.
            _ = world.run_system_cached_with(apply_listed, entities);
        });
    }
}

fn apply_listed(In(entities): In<Vec<Entity>>, mut marker: Marker, ids: Query<&NavId, Allow<Disabled>>) {
    marker.apply(sorted(entities.into_iter().filter_map(|entity| ids.get(entity).ok())));
}

pub(super) fn apply_entities(mut marker: Marker, mut suspects: Suspects) {
    let suspects = suspects.list(&marker.grid, &marker.locator);
    for id in &suspects {
        let Ok((source, mut applied)) = marker.sources.get_mut(id.entity) else { continue };
        let fault = source.fault();
        if !std::mem::replace(&mut applied.bypass_change_detection().has_complained, fault.is_some())
            && let Some(fault) = fault
        {
            error!("{} is left out of the grid: {fault}", source.entity);
        }
    }
    marker.apply(suspects);
}

#[derive(SystemParam)]
pub(super) struct Marker<'w, 's> {
    grid: ResMut<'w, NavGrid>,
    unapplied: ResMut<'w, Unapplied>,
    sources: Query<'w, 's, (Source, &'static mut Applied)>,
    locator: Locator<'w, 's>,
}

impl Marker<'_, '_> {
    fn apply(&mut self, suspects: Vec<NavId>) {
        let Self { grid, unapplied, sources, locator } = self;
        let (identity, mut changes) = (grid.identity, Changes::default());
        unapplied.0.sort_unstable_by_key(|gone| gone.0);
        for (_, applied) in unapplied.0.drain(..).filter(|gone| gone.1.grid_identity == identity) {
            changes.marks[0].extend(applied.obstacle.into_iter().chain(applied.extra_cost));
            changes.links[0].extend(applied.link);
        }
        for id in suspects {
            let Ok((source, mut applied)) = sources.get_mut(id.entity) else { continue };
            if applied.grid_identity != identity {
                *applied = Applied {
                    grid_identity: identity,
                    obstacle: None,
                    extra_cost: None,
                    link: None,
                    ..*applied
                };
            }
            let is_part_of_disabled = source.whole.is_some_and(|whole| locator.is_disabled(whole.1.parent()));
            let (mut obstacle, mut extra_cost, mut link) = (None, None, None);
            if source.fault().is_none() && !source.is_disabled && !is_part_of_disabled {
                let mark = |footprint, effect| source.mark(footprint, effect, grid, locator);
                if !applied.is_lifted {
                    obstacle =
                        source.obstacle.and_then(|obstacle| mark(obstacle.footprint(), obstacle.effect()));
                }
                extra_cost =
                    source.extra.and_then(|extra| mark(extra.footprint, Effect::ExtraCost(extra.cost)));
                link = source.link.copied();
            }
            if (applied.obstacle, applied.extra_cost, applied.link) != (obstacle, extra_cost, link) {
                note_change(&mut changes.marks, &mut applied.obstacle, obstacle);
                note_change(&mut changes.marks, &mut applied.extra_cost, extra_cost);
                note_change(&mut changes.links, &mut applied.link, link);
            }
        }
        changes.apply(grid);
    }
}

/// An order that came after the sync must not be planned against the agent's own obstacle.
pub(super) fn take_up_lifted(
    mut grid: ResMut<NavGrid>,
    mut agents: Query<(&NavId, &mut Applied), With<Fit>>,
) {
    let is_in_the_way = |applied: &Applied| {
        applied.is_lifted && applied.obstacle.is_some() && applied.grid_identity == grid.identity
    };
    let mut changes = Changes::default();
    for id in sorted(agents.iter().filter(|agent| is_in_the_way(agent.1)).map(|agent| agent.0)) {
        changes.marks[0].extend(agents.get_mut(id.entity).ok().and_then(|mut agent| agent.1.obstacle.take()));
    }
    changes.apply(&mut grid);
}
