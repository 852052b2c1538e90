//! Fits each level round the layers that can share it.

use std::collections::BTreeSet;
use std::sync::Arc;

use bevy::platform::collections::HashSet;
use tilenav::{MapError, Pos, Shape, Wrap};

use super::Role;
use super::layer::Layer;
use super::layers::{LayerId, Layers};
use crate::grid::{OwnTiles, Placement, area};
use crate::{NavGrid, NavLevel, NavPos};

/// The layers of one level.
#[derive(Default)]
pub(super) struct Stack {
    /// In the order in which they are let in, each with its rectangle.
    layers: Vec<((Role, u64, LayerId), Shape)>,
    pub tilemaps: usize,
}

impl Stack {
    pub fn add(&mut self, id: LayerId, layer: &Layer) {
        let rank = (layer.config.role, layer.age, id);
        self.layers.insert(self.layers.partition_point(|other| other.0 < rank), (rank, layer.shape));
        self.tilemaps += usize::from(layer.is_tilemap());
    }

    pub fn remove(&mut self, id: LayerId, layer: &Layer) {
        self.layers.retain(|entry| entry.0.2 != id);
        self.tilemaps -= usize::from(layer.is_tilemap());
    }

    pub fn ids(&self) -> impl Iterator<Item = LayerId> {
        self.layers.iter().map(|entry| entry.0.2)
    }

    /// The layers that cover some of an area, in the order in which they were added.
    pub fn over(&self, area: &Shape) -> BTreeSet<LayerId> {
        self.layers.iter().filter(|entry| entry.1.overlaps(area)).map(|entry| entry.0.2).collect()
    }
}

/// A level as far as its layers have been let in.
#[derive(Clone, Copy)]
struct Fit {
    bounds: Shape,
    placement: Placement,
    /// Layers that cover the very same tiles count once.
    loaded: u64,
}

impl Layers {
    pub fn settle_levels(&mut self, grid: &mut NavGrid) {
        for level in self.edits.levels.clone() {
            let ids: Vec<LayerId> = self.stacks.get(&level).into_iter().flat_map(Stack::ids).collect();
            if self.has_tilemap_on(level) {
                grid.tilemap_levels.insert(level);
            } else if grid.tilemap_levels.remove(&level)
                && let Some(made) = grid.made_levels.get_mut(&level)
            {
                // The game may edit it, now that it has it back.
                Arc::make_mut(&mut made.chunks)
                    .own_tiles
                    .values_mut()
                    .for_each(|tiles| *tiles = OwnTiles::default());
            }
            match self.fit(level, &ids, grid.room_on(level)) {
                Some(fit) => self.set_level(grid, fit, &ids),
                None if grid.made_levels.contains_key(&level) => {}
                None => grid.remove_level(level),
            }
            if ids.is_empty() {
                self.stacks.remove(&level);
            }
        }
        grid.refusal = self.refusals.values().next().cloned();
    }

    fn fit(&mut self, level: NavLevel, ids: &[LayerId], room: u64) -> Option<Fit> {
        let (mut fitted, mut covered) = (None, HashSet::with_capacity(ids.len()));
        self.refusals.remove(&level);
        for id in ids {
            let Some(layer) = self.all.get_mut(id) else { continue };
            let rectangle = (layer.shape.corner, layer.shape.width, layer.shape.height);
            let new_tiles = if covered.contains(&rectangle) { 0 } else { area(&layer.shape) };
            let joined = join(layer, fitted, new_tiles, room);
            let is_accepted = joined.is_ok() && layer.has_content();
            if std::mem::replace(&mut layer.is_accepted, is_accepted) != is_accepted {
                self.edits.add_area(layer.shape);
            }
            match joined {
                Ok(joined) if is_accepted => {
                    fitted = Some(joined);
                    covered.insert(rectangle);
                }
                Ok(_) => {}
                Err(cause) => {
                    layer.report(format_args!("{cause}; it is left out of the grid"));
                    self.refusals.entry(level).or_insert(cause);
                }
            }
        }
        fitted
    }

    fn set_level(&mut self, grid: &mut NavGrid, Fit { bounds, placement, loaded }: Fit, ids: &[LayerId]) {
        let bounds =
            bounds.stacked(ids.iter().any(|id| self.all[id].is_accepted && self.all[id].config.stacked));
        let wraps = |layer: &Layer| layer.is_accepted && layer.config.wrap != Wrap::None;
        let wrapper = ids.iter().find(|id| wraps(&self.all[id])).and_then(|id| self.all.get_mut(id));
        let wrap = wrapper.and_then(|layer| {
            let checked = bounds.wrap(layer.config.wrap).check();
            checked.map(|()| layer.config.wrap).map_err(|error| layer.report(error)).ok()
        });
        if let Err(error) = grid.set_level(bounds.wrap(wrap.unwrap_or_default()), placement, loaded) {
            self.all.entry(ids[0]).and_modify(|layer| layer.report(error));
        }
    }

    /// Whether a tile is loaded, and not in a gap between chunks or off the map.
    pub(crate) fn covers(&self, grid: &NavGrid, tile: NavPos) -> bool {
        let mut layers = self.stacks.get(&tile.level).into_iter().flat_map(|stack| &stack.layers);
        layers.any(|layer| layer.1.contains(tile.core()))
            || grid.made_chunks(tile.level).is_some_and(|chunks| chunks.holding(tile.core()).is_some())
    }

    pub fn has_tilemap_on(&self, level: NavLevel) -> bool {
        self.stacks.get(&level).is_some_and(|stack| stack.tilemaps > 0)
    }
}

/// The level with one more layer in it.
fn join(layer: &mut Layer, fitted: Option<Fit>, new_tiles: u64, room: u64) -> Result<Fit, String> {
    let shape @ Shape { corner, width, height, .. } = layer.shape;
    shape.check().map_err(|error| error.to_string())?;
    let own = layer.placement.ok_or_else(|| MapError::InvalidPlacement.to_string())?;
    let Fit { bounds, mut placement, loaded } =
        fitted.unwrap_or(Fit { bounds: shape, placement: own, loaded: 0 });
    if bounds.lattice != shape.lattice {
        return Err(format!(
            "its type, {:?}, does not line up with the other tilemaps of its level",
            layer.geometry.map_type
        ));
    }
    let (bounds, loaded) = (bounds.union(shape), loaded + new_tiles);
    if loaded.min(area(&bounds)) > room {
        return Err(MapError::TooLarge { width, height }.to_string());
    }
    let far_corner = Pos { x: corner.x + width as i32 - 1, y: corner.y + height as i32 - 1, ..corner };
    if ![corner, far_corner].into_iter().all(|pos| placement.lines_up_with(&own, pos)) {
        layer.report(
            "it does not line up with the other tilemaps of its level, so agents will walk where those are drawn; \
             give a chunk its `offset`, and a separate map its own `level`",
        );
    } else if placement.is_coarser_than(&own) {
        placement = own;
    }
    Ok(Fit { bounds, placement, loaded })
}
