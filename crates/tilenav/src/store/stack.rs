//! The layers of a tile on which several terrains lie, so that each mover can price every one.

use super::tile::{Edges, Packed};
use crate::limits::MAX_STACKED_TERRAINS;
use crate::{Terrain, Tile};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stack {
    /// The cost and terrain that the tile showed for these layers. If a user sets others, those count.
    pub shown: Packed,
    /// The costliest layer of each terrain, in order of terrain. Unused places are zero, which no layer
    /// is: a blocked tile of plain ground needs no stack.
    pub layers: [Packed; MAX_STACKED_TERRAINS],
    pub is_overfull: bool,
}

impl Stack {
    pub const EMPTY: Self = Self { shown: Packed(0), layers: [Packed(0); _], is_overfull: false };

    pub fn layers(&self) -> impl Iterator<Item = Tile> + Clone + use<> {
        self.layers.into_iter().take_while(|layer| layer.0 != 0).map(|layer| layer.unpack(Edges::default()))
    }

    /// Adds a layer of a legal cost.
    pub fn add(&mut self, layer: Tile) {
        let terrain = |packed: Packed| {
            Some(packed).filter(|packed| packed.0 != 0).map(|packed| Terrain(packed.0 as u8))
        };
        let new = Packed::floor_of(layer);
        match self.layers.iter().position(|&old| terrain(old).is_none_or(|old| old >= layer.terrain)) {
            Some(index) if terrain(self.layers[index]) == Some(layer.terrain) => {
                let price = |packed: Packed| packed.unpack(Edges::default()).cost.unwrap_or(f32::INFINITY);
                if price(new) > price(self.layers[index]) {
                    self.layers[index] = new;
                }
            }
            Some(index) if self.layers[MAX_STACKED_TERRAINS - 1].0 == 0 => {
                self.layers[index..].rotate_right(1);
                self.layers[index] = new;
            }
            _ => self.is_overfull = true,
        }
    }
}
