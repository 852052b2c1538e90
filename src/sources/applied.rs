//! Puts obstacles, extra costs and links into the grid, and takes them out again.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use tilenav::limits::{MAX_COST, MAX_FOOTPRINT, MIN_COST};
use tilenav::{Effect, MapError, Mark};

use super::suspects::Suspects;
use crate::components::{Applied, PartOfParent, RequestState, Unapplied};
use crate::grid::Locator;
use crate::{
    ExtraCost, FollowPath, Footprint, Formation, InFormation, NavGrid, NavLink, NavObstacle, NoPath, Path,
    PathRequest,
};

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
pub(crate) struct Source {
    entity: Entity,
    obstacle: Option<&'static NavObstacle>,
    extra: Option<&'static ExtraCost>,
    link: Option<&'static NavLink>,
    is_disabled: Has<Disabled>,
    whole: Option<(&'static PartOfParent, &'static ChildOf)>,
    has_request: Has<PathRequest>,
    follows: Has<FollowPath>,
    path: Option<(&'static Path, &'static RequestState)>,
    failure: Option<&'static NoPath>,
    membership: Option<&'static InFormation>,
}

type Groups<'w, 's> = Query<'w, 's, Source, With<Formation>>;

impl SourceItem<'_, '_> {
    /// An order to its group counts too, or the group would have to plan round its own members.
    fn has_order(&self, applied: &mut Applied, grid: &NavGrid, locator: &Locator, groups: &Groups) -> bool {
        if let Some((path, _)) =
            self.path.filter(|(path, _)| !self.follows && locator.tile(grid, self.entity) == Some(path.end()))
        {
            applied.finished_path = Some(path.id);
        }
        let group = self.membership.and_then(|membership| groups.get(membership.0).ok());
        self.is_busy(|path, state| {
            if self.follows { state.has_finished(path) } else { applied.finished_path == Some(path.id) }
        }) || group.is_some_and(|group| group.is_busy(|path, state| state.has_finished(path)))
    }

    fn is_busy(&self, has_finished: impl Fn(&Path, &RequestState) -> bool) -> bool {
        self.has_request
            || self.path.is_some_and(|(path, state)| {
                path.order.is_standing(path.is_partial()) || !has_finished(path, state)
            })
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

    fn marks(
        &self,
        applied: &mut Applied,
        grid: &NavGrid,
        locator: &Locator,
        groups: &Groups,
    ) -> [Option<Mark>; 2] {
        let mark = |footprint: Footprint, effect| {
            let anchor = locator.anchor(grid, self.entity, footprint.to_centre())?.core();
            Some(Mark::new(footprint.area(anchor), grid.frame_for_marks(locator.level(self.entity))?, effect))
        };
        [
            self.obstacle
                .filter(|_| !self.has_order(applied, grid, locator, groups))
                .and_then(|obstacle| mark(obstacle.footprint(), obstacle.effect())),
            self.extra.and_then(|extra| mark(extra.footprint, Effect::ExtraCost(extra.cost))),
        ]
    }
}

pub(super) fn apply_entities(
    mut grid: ResMut<NavGrid>,
    mut unapplied: ResMut<Unapplied>,
    mut sources: Query<(Source, &mut Applied)>,
    mut suspects: Suspects,
    (locator, groups): (Locator, Groups),
) {
    let (identity, mut changes) = (grid.identity, Changes::default());
    for applied in unapplied.0.drain(..).filter(|applied| applied.grid_identity == identity) {
        changes.marks[0].extend(applied.marks.into_iter().flatten());
        changes.links[0].extend(applied.link);
    }
    for entity in suspects.list(&grid, &locator) {
        let Ok((source, mut applied)) = sources.get_mut(entity) else { continue };
        if applied.grid_identity != identity {
            *applied = Applied { grid_identity: identity, ..default() };
        }
        let fault = source.fault();
        if let Some(fault) = fault.as_ref().filter(|_| !applied.has_complained) {
            error!("{} is left out of the grid: {fault}", source.entity);
        }
        applied.has_complained = fault.is_some();
        let is_part_of_disabled = source.whole.is_some_and(|whole| locator.is_disabled(whole.1.parent()));
        let counts = fault.is_none() && !source.is_disabled && !is_part_of_disabled;
        let marks = if counts { source.marks(&mut applied, &grid, &locator, &groups) } else { [None; 2] };
        applied
            .marks
            .iter_mut()
            .zip(marks)
            .for_each(|(known, now)| note_change(&mut changes.marks, known, now));
        note_change(&mut changes.links, &mut applied.link, source.link.copied().filter(|_| counts));
    }
    changes.apply(&mut grid);
}

/// An order that came after the sync must not be planned against the agent's own obstacle.
pub(crate) fn lift_from_agents(
    mut grid: ResMut<NavGrid>,
    mut agents: Query<(Source, &mut Applied), Or<(With<PathRequest>, Changed<Path>, With<InFormation>)>>,
    (locator, groups): (Locator, Groups),
) {
    let mut changes = Changes::default();
    for (agent, mut applied) in &mut agents {
        if applied.grid_identity == grid.identity && agent.has_order(&mut applied, &grid, &locator, &groups) {
            note_change(&mut changes.marks, &mut applied.marks[0], None);
        }
    }
    changes.apply(&mut grid);
}
