use tilenav::{CostLayer, MapError};

use crate::{NavGrid, NavPos};

/// Cost layers, for a game that wants a change to count at once. Unlike [`LayerCosts`](crate::LayerCosts), which
/// `Sync` copies here, these values are not saved with a scene.
impl NavGrid {
    /// Sets values of a layer, which are 0 until then. The tiles need not be on the map yet.
    ///
    /// # Errors
    /// The first value that is negative, NaN, or finite and over the [`limits`](crate::limits). Such values are skipped, and
    /// the rest are set.
    pub fn set_layer_costs(
        &mut self,
        layer: CostLayer,
        costs: impl IntoIterator<Item = (NavPos, f32)>,
    ) -> Result<(), MapError> {
        self.map.set_layer_costs(layer, costs.into_iter().map(|(pos, cost)| (pos.core(), cost)))
    }

    /// Sets all values of a layer back to 0.
    pub fn clear_layer(&mut self, layer: CostLayer) {
        self.map.clear_layer(layer);
    }

    /// A layer's value on a tile.
    pub fn layer_cost(&self, layer: CostLayer, pos: impl Into<NavPos>) -> f32 {
        self.map.layer_cost(layer, pos.into().core())
    }
}
