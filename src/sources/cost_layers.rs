//! Copies the values of cost layers into the grid.

use std::collections::BTreeMap;
use std::sync::Arc;

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use tilenav::{CostLayer, Shape};

use crate::id::{NavId, sorted};
use crate::{LayerCosts, NavGrid};

/// The rectangles that have been copied, and the grid that they were copied into.
#[derive(Resource, Clone, Default, MapEntities)]
pub(crate) struct CopiedCosts {
    #[entities]
    rectangles: BTreeMap<NavId, Copied>,
    grid_identity: u64,
}

/// A change to the component's values gives it another `Arc`.
#[derive(Clone, MapEntities)]
struct Copied(LayerCosts);

/// It has no rows unless the values fill whole ones.
fn area_of(costs: &LayerCosts) -> (CostLayer, Shape) {
    let (count, width) = (costs.costs().len(), costs.width() as usize);
    let rows = count.checked_div(width).filter(|rows| rows * width == count).unwrap_or(0);
    (costs.layer(), Shape::new(costs.width(), rows as u32).at(costs.corner().core()))
}

pub(super) fn follow_cost_layers(
    mut grid: ResMut<NavGrid>,
    mut copied: ResMut<CopiedCosts>,
    layers: Query<(&NavId, &LayerCosts)>,
) {
    if std::mem::replace(&mut copied.grid_identity, grid.identity) != grid.identity {
        copied.rectangles.clear();
    }
    let has_left = |id: &NavId, old: &mut Copied| {
        !layers.get(id.entity).is_ok_and(|(_, costs)| area_of(costs) == area_of(&old.0))
    };
    let left: Vec<_> = copied.rectangles.extract_if(.., has_left).map(|(_, old)| area_of(&old.0)).collect();
    for &(layer, area) in &left {
        // Zero is always legal.
        _ = grid.map.set_layer_costs(layer, area.tiles().map(|pos| (pos, 0.0)));
    }
    for (&id, costs) in sorted(layers.iter().map(|entry| entry.0)).iter().flat_map(|id| layers.get(id.entity))
    {
        let (entity, (layer, area)) = (id.entity, area_of(costs));
        let old = copied.rectangles.insert(id, Copied(costs.clone()));
        if old.is_none() && area.height == 0 && !costs.costs().is_empty() {
            error!(
                "the `LayerCosts` of {entity} are ignored: {} values make no whole rows of {}",
                costs.costs().len(),
                area.width
            );
        }
        let was_wiped = left.iter().any(|other| other.0 == layer && other.1.overlaps(&area));
        let has_changed = old.is_none_or(|old| !Arc::ptr_eq(&old.0.costs, &costs.costs));
        if (has_changed || was_wiped)
            && let Err(error) =
                grid.map.set_layer_costs(layer, area.tiles().zip(costs.costs().iter().copied()))
        {
            error_once!("a value of the `LayerCosts` of {entity} is skipped: {error}");
        }
    }
}
