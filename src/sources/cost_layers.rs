//! Copies the values of cost layers into the grid.

use std::collections::BTreeMap;

use bevy::prelude::*;
use tilenav::{CostLayer, Shape};

use crate::schedule::in_fixed_order;
use crate::{LayerCosts, NavGrid};

/// The rectangles that have been copied, and the grid that they were copied into.
#[derive(Default)]
pub(super) struct Copied {
    areas: BTreeMap<Entity, (CostLayer, Shape)>,
    grid_identity: u64,
}

/// It has no rows unless the values fill whole ones.
fn area_of(costs: &LayerCosts) -> (CostLayer, Shape) {
    let (count, width) = (costs.costs().len(), costs.width() as usize);
    let rows = count.checked_div(width).filter(|rows| rows * width == count).unwrap_or(0);
    (costs.layer(), Shape::new(costs.width(), rows as u32).at(costs.corner().core()))
}

pub(super) fn follow_cost_layers(
    mut grid: ResMut<NavGrid>,
    mut copied: Local<Copied>,
    layers: Query<(Entity, Ref<LayerCosts>)>,
) {
    if std::mem::replace(&mut copied.grid_identity, grid.identity) != grid.identity {
        copied.areas.clear();
    }
    let has_left =
        |entity: &Entity, area: &mut _| !layers.get(*entity).is_ok_and(|(_, costs)| area_of(&costs) == *area);
    let left: Vec<(CostLayer, Shape)> = copied.areas.extract_if(.., has_left).map(|entry| entry.1).collect();
    for &(layer, area) in &left {
        // Zero is always legal.
        _ = grid.map.set_layer_costs(layer, area.tiles().map(|pos| (pos, 0.0)));
    }
    for (entity, costs) in
        in_fixed_order(layers.iter().map(|entry| entry.0)).into_iter().flat_map(|entity| layers.get(entity))
    {
        let (layer, area) = area_of(&costs);
        let is_new = copied.areas.insert(entity, (layer, area)).is_none();
        if is_new && area.height == 0 && !costs.costs().is_empty() {
            error!(
                "the `LayerCosts` of {entity} are ignored: {} values make no whole rows of {}",
                costs.costs().len(),
                area.width
            );
        }
        let was_wiped = left.iter().any(|other| other.0 == layer && other.1.overlaps(&area));
        if (is_new || was_wiped || costs.is_changed())
            && let Err(error) =
                grid.map.set_layer_costs(layer, area.tiles().zip(costs.costs().iter().copied()))
        {
            error_once!("a value of the `LayerCosts` of {entity} is skipped: {error}");
        }
    }
}
