//! The tiles before which an agent waits for the game, such as doors.

use super::StepRules;
use crate::Terrain;
use crate::store::Cell;

impl StepRules<'_> {
    /// Those of the obstacles on a tile, and then its own.
    pub fn terrains(&self, tile: Cell) -> impl Iterator<Item = Terrain> + use<> {
        self.overlay(tile).terrains().chain(self.store.tile(tile).layers().map(|layer| layer.terrain))
    }

    /// The first tile that the mover would newly cover on its way between two cells and has to wait before, with its terrain.
    pub fn gate(&self, from: Cell, to: Cell) -> Option<(Cell, Terrain)> {
        let options = self.mover.options.as_ref().filter(|options| !options.gates.is_empty())?;
        if to.is_outside() || options.admitted == Some(self.layout().pos(to)) {
            return None;
        }
        self.tiles_under(to).filter(|&tile| self.store.is_odd(tile)).find_map(|tile| {
            let terrain = self.terrains(tile).find(|terrain| options.gates.contains(terrain))?;
            self.tiles_under(from).all(|covered| covered != tile).then_some((tile, terrain))
        })
    }
}
