//! Edits to cost layers. No index reads those, so they are only logged.

use std::sync::Arc;

use super::Map;
use crate::store::{EditBatch, Store};
use crate::{CostLayer, MapError, Pos, cost};

impl Map {
    /// Sets values of a layer, which are 0 until then. The tiles need not be on the map yet. No index is rebuilt.
    ///
    /// # Errors
    /// The first value that is negative, NaN, or finite and over the [`limits`](crate::limits). Such values are
    /// skipped and the rest are set.
    pub fn set_layer_costs(
        &mut self,
        layer: CostLayer,
        costs: impl IntoIterator<Item = (Pos, f32)>,
    ) -> Result<(), MapError> {
        let (mut batch, mut outcome) = (EditBatch::listing(0), Ok(()));
        let legal = costs.into_iter().filter(|&(_, cost)| {
            let is_legal = cost::may_be_added(cost) || cost == f32::INFINITY;
            if !is_legal && outcome.is_ok() {
                outcome = Err(MapError::InvalidLayerCost(cost));
            }
            is_legal
        });
        let Store { cost_layers, layout, .. } = &mut self.store;
        Arc::make_mut(cost_layers).set(layer, legal, |pos| {
            if let Some(level) = layout.level(pos.level).filter(|level| level.shape.contains(pos)) {
                batch.add(pos, level.lattice());
            }
        });
        batch.record_for_layer(layer, &mut self.edit_log);
        outcome
    }

    /// Sets all values of a layer back to 0.
    pub fn clear_layer(&mut self, layer: CostLayer) {
        let tiles = self.store.cost_layers.tiles(layer);
        // Zero is always legal.
        _ = self.set_layer_costs(layer, tiles.into_iter().map(|pos| (pos, 0.0)));
    }

    /// A layer's value on a tile.
    pub fn layer_cost(&self, layer: CostLayer, pos: Pos) -> f32 {
        self.store.cost_layers.get(layer, pos)
    }
}
