//! What the map holds, the same for every mover.

mod chunk;
mod cost_layers;
mod edit_batch;
mod edit_log;
mod layout;
mod level_layout;
mod link;
mod link_kinds;
mod overlay;
mod planes;
pub(crate) mod rewind;
mod shape_check;
mod stack;
mod tile;
mod window;

use std::sync::Arc;

pub(crate) use chunk::{
    CHUNK_AREA, CHUNK_SIDE, Cell, ChunkId, ChunkKey, FixedMap, FixedSet, Sparse, lengthen,
};
pub use cost_layers::CostLayer;
use cost_layers::CostLayers;
pub(crate) use edit_batch::EditBatch;
pub use edit_log::{Changes, Revision};
pub(crate) use edit_log::{EditLog, LargeEdit};
pub(crate) use layout::Layout;
pub(crate) use level_layout::{Around, LevelLayout};
pub use link::Link;
use link::Links;
pub(crate) use link_kinds::{Access, Span};
use overlay::Overlays;
pub use overlay::{Effect, Mark};
pub(crate) use overlay::{Overlay, OverlayBatch};
pub(crate) use planes::Plane;
use planes::Planes;
use stack::Stack;
pub(crate) use tile::Edges;
use tile::{Packed, Relief};
pub use tile::{Support, Terrain, Tile};
pub(crate) use window::{Square, Window};

use crate::geometry::Point;
use crate::{Level, MapError, Pos, Shape};
use rewind::{Table, rewind_fields};

/// Tiles are stored in chunks. One that holds nothing but plain walls is not stored at all.
#[derive(Clone, Debug)]
pub(crate) struct Store {
    pub layout: Arc<Layout>,
    /// By cell. Zero is a plain wall.
    tiles: Table<Packed, CHUNK_AREA>,
    /// By chunk.
    planes: Table<Planes, 1>,
    /// The first, second and further layers of stacked tiles, as far as any tile has them.
    layers: Vec<Sparse<Packed>>,
    edges: Sparse<Edges>,
    edged_tiles: usize,
    directed_tiles: usize,
    relief: Sparse<Relief>,
    /// Those whose height is not 0.
    raised_tiles: usize,
    /// Stairs, ladders and ramps.
    stair_tiles: usize,
    /// How far above its tile an eye is, if heights hide what is behind them.
    pub eye_height: Option<u16>,
    pub cost_layers: Arc<CostLayers>,
    pub overlays: Arc<Overlays>,
    pub links: Arc<Links>,
    /// The lowest cost that any tile has ever had.
    pub lowest_cost: Option<f32>,
}

rewind_fields!(Store {
    tiles, planes, layers, edges, relief;
    layout, edged_tiles, directed_tiles, raised_tiles, stair_tiles, eye_height, cost_layers, overlays, links, lowest_cost
});

impl Default for Store {
    fn default() -> Self {
        Self {
            layout: Arc::default(),
            tiles: vec![Packed::default(); CHUNK_AREA].into(),
            planes: vec![Planes::default()].into(),
            layers: Vec::new(),
            edges: Sparse::default(),
            edged_tiles: 0,
            directed_tiles: 0,
            relief: Sparse::default(),
            raised_tiles: 0,
            stair_tiles: 0,
            eye_height: None,
            cost_layers: Arc::default(),
            overlays: Arc::default(),
            links: Arc::default(),
            lowest_cost: None,
        }
    }
}

impl Store {
    pub fn tile(&self, cell: Cell) -> Tile {
        let packed = self.tiles[cell.index()];
        let mut tile = packed.unpack(self.edges(cell));
        Relief { height: tile.height, support: tile.support, opaque: tile.opaque } = self.relief.get(cell);
        if self.is_stacked(cell) {
            let layers =
                std::array::from_fn(|depth| self.layers.get(depth).map_or(Packed(0), |all| all.get(cell)));
            tile.stack = Stack { shown: Packed::floor_of(tile), layers, is_overfull: false };
        }
        tile
    }

    #[inline]
    pub fn is_stacked(&self, cell: Cell) -> bool {
        self.layers.first().is_some_and(|first| first.get(cell) != Packed(0))
    }

    /// The cost and the terrain of a tile that is not stacked.
    #[inline]
    pub fn surface(&self, cell: Cell) -> (Option<f32>, Terrain) {
        let Tile { cost, terrain, .. } = self.tiles[cell.index()].unpack(Edges::default());
        (cost, terrain)
    }

    /// The same cost, or 0 if the tile is blocked.
    #[inline]
    pub fn own_cost(&self, cell: Cell) -> f32 {
        self.tiles[cell.index()].cost_or_zero()
    }

    /// Whether sight passes the bare tile.
    #[inline]
    pub fn is_transparent(&self, cell: Cell) -> bool {
        let tile = self.tiles[cell.index()].unpack(Edges::default());
        (tile.cost.is_some() || tile.see_through) && !self.relief.get(cell).opaque
    }

    #[inline]
    pub fn edges(&self, cell: Cell) -> Edges {
        self.edges.get(cell)
    }

    #[inline]
    pub fn height(&self, cell: Cell) -> i32 {
        self.relief.get(cell).height.into()
    }

    #[inline]
    pub fn support(&self, cell: Cell) -> Option<Support> {
        self.relief.get(cell).support
    }

    pub fn has_heights(&self) -> bool {
        self.raised_tiles > 0
    }

    pub fn has_stairs(&self) -> bool {
        self.stair_tiles > 0
    }

    /// Whether stairs, a ladder or a ramp may lie in a chunk.
    pub fn may_have_stairs_in(&self, chunk: ChunkId) -> bool {
        self.relief.has_any_in(chunk)
    }

    /// The height of an eye, if any height can hide anything.
    pub fn eye_among_heights(&self) -> Option<u16> {
        self.eye_height.filter(|_| self.has_heights())
    }

    /// Whether it is blocked for every mover.
    #[inline]
    pub fn is_plain_wall(&self, cell: Cell) -> bool {
        self.surface(cell) == (None, Terrain::GROUND)
    }

    pub fn has_edges(&self) -> bool {
        self.edged_tiles > 0
    }

    /// Whether a tile of this cell's chunk or of the eight round it has a thin wall or is one-way.
    #[inline]
    pub fn may_have_edges_near(&self, cell: Cell) -> bool {
        self.has_edges()
            && (self.layout.level_of(cell).wraps()
                || self.layout.neighbours(cell.chunk()).iter().any(|&chunk| self.edges.has_any_in(chunk)))
    }

    /// Whether every step and link can be taken back.
    pub fn is_two_way(&self) -> bool {
        self.directed_tiles == 0 && self.links.all_two_way()
    }

    /// Checks and stores a tile, and adds it to the batch if that changed anything.
    #[inline]
    pub fn set(&mut self, pos: Pos, tile: Tile, batch: &mut EditBatch) -> Result<(), MapError> {
        let level = self.layout.level(pos.level).filter(|level| level.shape.contains(pos));
        let level = level.ok_or(MapError::OutOfBounds { x: pos.x, y: pos.y })?;
        let (lattice, point) = (level.lattice(), level.lattice().point(pos));
        tile.check(lattice)?;
        let cell = match level.stored_cell(point) {
            Some(cell) => cell,
            None if tile == Tile::BLOCKED => return Ok(()),
            None => self.add_chunk(ChunkKey::holding(pos.level, point))?.cell(point),
        };
        if self.write(cell, tile) {
            batch.add(pos, lattice);
        }
        Ok(())
    }

    fn add_chunk(&mut self, key: ChunkKey) -> Result<ChunkId, MapError> {
        let chunk = Arc::make_mut(&mut self.layout).add_chunk(key).ok_or(MapError::TooManyChunks)?;
        self.tiles.grow(self.layout.len(), Packed::default());
        self.planes.grow(self.layout.chunk_count(), Planes::default());
        Ok(chunk)
    }

    /// Tells whether that changed anything.
    #[inline]
    fn write(&mut self, cell: Cell, tile: Tile) -> bool {
        let (packed, edges) = (Packed::new(tile), Edges::new(tile));
        if let Some(cost) = packed.unpack(edges).cost {
            self.lowest_cost = Some(self.lowest_cost.map_or(cost, |lowest| lowest.min(cost)));
        }
        let old_edges = self.edges.set(cell, edges);
        if edges != old_edges {
            self.edged_tiles += usize::from(edges != Edges::default());
            self.edged_tiles -= usize::from(old_edges != Edges::default());
            self.directed_tiles += usize::from(edges.is_directed());
            self.directed_tiles -= usize::from(old_edges.is_directed());
        }
        let (relief, old_relief) = (Relief::new(tile), self.relief.set(cell, Relief::new(tile)));
        self.raised_tiles =
            self.raised_tiles + usize::from(relief.height != 0) - usize::from(old_relief.height != 0);
        self.stair_tiles =
            self.stair_tiles + usize::from(relief.joins_levels()) - usize::from(old_relief.joins_levels());
        let mut has_changed = edges != old_edges || relief != old_relief;
        let layers = tile.valid_stack().layers;
        while layers.get(self.layers.len()).is_some_and(|layer| layer.0 != 0) {
            self.layers.push(Sparse::default());
        }
        for (all, layer) in self.layers.iter_mut().zip(layers) {
            has_changed |= all.set(cell, layer) != layer;
        }
        if self.tiles[cell.index()] != packed {
            *self.tiles.at_mut(cell.index()) = packed;
            has_changed = true;
        }
        if has_changed {
            self.refresh(cell);
        }
        has_changed
    }

    /// Stops storing a chunk if it holds only plain walls, and returns the id that it had.
    pub fn drop_if_blank(&mut self, key: ChunkKey) -> Option<ChunkId> {
        let chunk = self.layout.chunk(key).filter(|&chunk| {
            self.tiles[chunk.range()].iter().all(|tile| tile.0 == 0)
                && !self.edges.has_any_in(chunk)
                && !self.relief.has_any_in(chunk)
        })?;
        Arc::make_mut(&mut self.layout).remove_chunk(chunk);
        Some(chunk)
    }

    /// Walls off the tiles of a level that do not lie in a rectangle.
    pub fn clear_outside(&mut self, level: Level, kept: Option<Shape>, batch: &mut EditBatch) {
        let Some(level) = self.layout.level(level) else { return };
        let lattice = level.lattice();
        let is_kept = |pos| kept.is_some_and(|kept| kept.contains(pos));
        let reaches_out = |&chunk: &ChunkId| {
            let corners =
                [0, CHUNK_SIDE - 1].map(|y| [0, CHUNK_SIDE - 1].map(|x| chunk.cell(Point { x, y })));
            !corners.into_iter().flatten().all(|cell| is_kept(level.pos(cell)))
        };
        let chunks: Vec<ChunkId> = level.chunks_outside(kept).into_iter().filter(reaches_out).collect();
        for chunk in chunks {
            let mut has_changed = false;
            for cell in chunk.cells() {
                let is_wall = self.tiles[cell.index()].0 == 0
                    && self.edges(cell) == Edges::default()
                    && self.relief.get(cell) == Relief::default();
                has_changed |= !is_wall && !is_kept(self.layout.pos(cell)) && self.write(cell, Tile::BLOCKED);
            }
            if has_changed {
                batch.add_chunk(self.layout.key(chunk), lattice);
            }
        }
    }

    /// Adds a level, or changes the bounds of one that has no tiles outside the new ones.
    pub fn set_level(&mut self, shape: Shape) {
        Arc::make_mut(&mut self.layout).set_level(shape);
        if self.links.lattice_of(shape.level()) != shape.lattice {
            Arc::make_mut(&mut self.links).set_lattice(shape.level(), shape.lattice);
        }
    }

    /// Removes a level that has no chunks left.
    pub fn remove_level(&mut self, level: Level) {
        Arc::make_mut(&mut self.layout).remove_level(level);
    }

    /// Stores every tile anew in the fewest chunks, with one level given another shape.
    pub fn renumber(&mut self, changed: Option<Shape>) {
        let (overlays, links) = (std::mem::take(&mut self.overlays), std::mem::take(&mut self.links));
        let cost_layers = std::mem::take(&mut self.cost_layers);
        let old = std::mem::replace(
            self,
            Self { eye_height: self.eye_height, cost_layers, overlays, links, ..Self::default() },
        );
        old.layout.levels().iter().copied().chain(changed).for_each(|shape| self.set_level(shape));
        let mut unread = EditBatch::listing(0);
        for cell in old.layout.chunks().flat_map(ChunkId::cells) {
            let (level, mut tile) = (old.layout.level_of(cell), old.tile(cell));
            let is_hex = |shape: &Shape| shape.lattice.is_hex();
            if changed
                .is_some_and(|new| new.level() == level.shape.level() && is_hex(&new) != is_hex(level.shape))
            {
                tile = tile.without_edges();
            }
            // Only tiles that the new shape leaves out are refused.
            _ = self.set(level.pos(cell), tile, &mut unread);
        }
    }

    pub fn bytes(&self) -> usize {
        self.tiles.bytes()
            + self.planes.bytes()
            + self.layout.bytes()
            + self.layers.iter().map(Sparse::bytes).sum::<usize>()
            + self.edges.bytes()
            + self.relief.bytes()
            + self.cost_layers.bytes()
            + self.overlays.bytes()
    }
}
