use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::CostLayer;

use crate::NavPos;
use crate::fields::reflect_fields;
use crate::id::NavId;

/// The values of a [`CostLayer`] on a rectangle of tiles: a threat map, the tiles of allies, a zone of control.
///
/// They count only for movers that name the layer, with [`cost_layer`](crate::Mover::cost_layer),
/// [`pass_only`](crate::Mover::pass_only) or [`ends_move_on`](crate::Mover::ends_move_on). You may change them every frame:
/// no index is rebuilt, and only those movers' paths are looked at. A value is 0 or more, and may be infinite. Any other
/// logs an error and is skipped. Two rectangles of one layer should not overlap.
///
/// ```
/// # use bevy_tilenav::prelude::*;
/// const THREAT: CostLayer = CostLayer(0);
/// let mut threat = LayerCosts::new(THREAT, 64, vec![0.0; 64 * 48]);
/// threat.set(NavPos::new(10, 12), 5.0);
/// let wary = Mover::default().cost_layer(THREAT);
/// ```
#[derive(Component, Clone, Debug, PartialEq, TypePath, Serialize, Deserialize)]
#[require(NavId)]
#[type_path = "bevy_tilenav"]
pub struct LayerCosts {
    layer: CostLayer,
    corner: NavPos,
    width: u32,
    /// Shared with the copy that the grid was filled from, and with snapshots.
    #[serde(with = "crate::grid::shared")]
    pub(super) costs: Arc<[f32]>,
}

reflect_fields!(LayerCosts, WholeLayerCosts, [PartialEq], [], |it| {
    corner: NavPos = it.corner,
});

impl LayerCosts {
    /// From an array that holds rows of `width` values one after another, the bottom one first.
    pub fn new(layer: CostLayer, width: u32, costs: impl Into<Vec<f32>>) -> Self {
        Self { layer, corner: NavPos::default(), width, costs: costs.into().into() }
    }

    /// Puts its first value on this tile, and the others on that tile's level. The default is (0, 0) on level 0.
    #[must_use]
    pub fn at(self, corner: impl Into<NavPos>) -> Self {
        Self { corner: corner.into(), ..self }
    }

    /// The layer that it fills.
    pub const fn layer(&self) -> CostLayer {
        self.layer
    }

    /// The tile of its first value.
    pub const fn corner(&self) -> NavPos {
        self.corner
    }

    /// The values in a row.
    pub const fn width(&self) -> u32 {
        self.width
    }

    /// All its values, row by row.
    pub fn costs(&self) -> &[f32] {
        &self.costs
    }

    /// The same, to fill or to copy into.
    pub fn costs_mut(&mut self) -> &mut [f32] {
        Arc::make_mut(&mut self.costs)
    }

    /// The value on a tile; `None` outside the rectangle.
    pub fn get(&self, pos: impl Into<NavPos>) -> Option<f32> {
        self.index_of(pos.into()).map(|index| self.costs[index])
    }

    /// Sets the value on a tile, and returns the one that it had. Outside the rectangle it does nothing.
    pub fn set(&mut self, pos: impl Into<NavPos>, cost: f32) -> Option<f32> {
        self.index_of(pos.into()).map(|index| std::mem::replace(&mut self.costs_mut()[index], cost))
    }

    fn index_of(&self, pos: NavPos) -> Option<usize> {
        let offset = |own: i32, corner: i32| u64::try_from(i64::from(own) - i64::from(corner)).ok();
        let (x, y, width) =
            (offset(pos.x, self.corner.x)?, offset(pos.y, self.corner.y)?, u64::from(self.width));
        usize::try_from(y * width + x)
            .ok()
            .filter(|&index| pos.level == self.corner.level && x < width && index < self.costs.len())
    }
}
