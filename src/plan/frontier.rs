//! Keeps an agent in a streamed world on a way that it has seen, while part of that way is not loaded.
//!
//! A dead end looks like the closest tile again as soon as the chunk with its far wall is dropped. An agent that went by
//! what is loaded would pace in and out of it for ever.

use bevy::prelude::*;
use tilenav::{Cursor, Pos, Query};

use super::planner::SearchContext;
use crate::order::{Cause, Order};
use crate::sources::Layers;
use crate::{NavGrid, NavPos, Path};

/// The way that is to be remembered, and the path to where that leaves the loaded tiles. `None` if the path that was found
/// ends no further from the goal.
pub(super) fn keep_to_lead(
    world: &World,
    context: &SearchContext,
    cause: Cause,
    mover: &tilenav::Mover,
    found: &tilenav::Path,
) -> Option<[tilenav::Path; 2]> {
    let SearchContext { entry, terms, resolved, .. } = context;
    let resolved =
        resolved.as_ref().filter(|_| terms.or_wait && found.is_partial() && terms.cost_limit().is_none())?;
    let (order, old) = world.entity(entry.entity).get_components::<(&Order, &Path)>().ok()?;
    if old.resolved.as_deref() != Some(resolved)
        || cause == Cause::Request && order.repeated_request().is_none()
    {
        return None;
    }
    let (grid, lead, start) =
        (world.resource::<NavGrid>(), order.lead().unwrap_or(&old.core), found.start().pos());
    grid.map.is_closer(mover, &resolved.goal, [lead.end(), found.end()]).then_some(())?;
    let range = |tile: Pos| grid.range(NavPos::of(tile), NavPos::of(start));
    let nearest = lead.onward(lead.start()).min_by(|a, b| range(a.pos()).total_cmp(&range(b.pos())))?;
    let is_loaded = |&tile: &Pos| world.resource::<Layers>().covers(grid, NavPos::of(tile));
    let frontier = lead.onward(nearest).map(Cursor::pos).take_while(is_loaded).last()?;
    let mut query = Query::new(start, frontier).by(mover.clone());
    (query.any_angle, query.start_facing, query.has_set_out) =
        (terms.any_angle, terms.start_facing, terms.has_set_out);
    let way = (frontier != lead.end()).then(|| grid.map.find_path(&query))?.ok()?;
    let partial = tilenav::Path::from_corners(way.corners(), way.cost(), true, None)?;
    Some([lead.clone(), partial.with_terms(way.terms().clone())])
}
