//! What the map holds, the same for every mover.

mod edit_log;
mod layout;
mod link;
mod overlay;
mod shape_check;
mod stack;
mod tile;

pub(crate) use edit_log::EditLog;
pub use edit_log::Revision;
pub(crate) use layout::{Around, Cell, Layout, LevelLayout};
pub use link::Link;
use link::Links;
use overlay::Overlays;
pub use overlay::{Effect, Mark};
pub(crate) use overlay::{Overlay, OverlayBatch};
use stack::Stack;
pub(crate) use tile::Edges;
use tile::Packed;
pub use tile::{Terrain, Tile};

use crate::{Pos, Shape};

#[derive(Clone, Debug, Default)]
pub(crate) struct Store {
    pub layout: Layout,
    /// Bare numbers, because zeroed memory is all walls and costs nothing until it is touched.
    tiles: Vec<u32>,
    /// The first, second and further layers of stacked tiles, as far as any tile has them.
    layers: Vec<Vec<u32>>,
    /// Empty until a tile has a thin wall or is one-way.
    edges: Vec<Edges>,
    edged_tiles: usize,
    one_way_tiles: usize,
    pub overlays: Overlays,
    pub links: Links,
    /// The lowest cost that any tile has ever had.
    pub lowest_cost: Option<f32>,
}

impl Store {
    pub fn tile(&self, cell: Cell) -> Tile {
        let packed = Packed(self.tiles[cell.index()]);
        let mut tile = packed.unpack(self.edges(cell));
        if self.is_stacked(cell) {
            let layers = std::array::from_fn(|depth| {
                Packed(self.layers.get(depth).map_or(0, |all| all[cell.index()]))
            });
            tile.stack = Stack { shown: Packed::floor_of(tile), layers, is_overfull: false };
        }
        tile
    }

    #[inline]
    pub fn is_stacked(&self, cell: Cell) -> bool {
        self.layers.first().is_some_and(|first| first[cell.index()] != 0)
    }

    /// The cost and the terrain of a tile that is not stacked.
    #[inline]
    pub fn surface(&self, cell: Cell) -> (Option<f32>, Terrain) {
        let Tile { cost, terrain, .. } = Packed(self.tiles[cell.index()]).unpack(Edges::default());
        (cost, terrain)
    }

    /// Whether sight passes the bare tile.
    #[inline]
    pub fn is_transparent(&self, cell: Cell) -> bool {
        let tile = Packed(self.tiles[cell.index()]).unpack(Edges::default());
        tile.cost.is_some() || tile.see_through
    }

    #[inline]
    pub fn edges(&self, cell: Cell) -> Edges {
        self.edges.get(cell.index()).copied().unwrap_or_default()
    }

    pub fn has_edges(&self) -> bool {
        self.edged_tiles > 0
    }

    pub fn has_one_way_tiles(&self) -> bool {
        self.one_way_tiles > 0
    }

    /// Whether every step and link can be taken back.
    pub fn is_two_way(&self) -> bool {
        !self.has_one_way_tiles() && self.links.all_two_way()
    }

    /// Stores a checked tile, and tells whether that changed anything.
    pub fn set(&mut self, cell: Cell, tile: Tile) -> bool {
        let (packed, edges, old_edges) = (Packed::new(tile), Edges::new(tile), self.edges(cell));
        if let Some(cost) = packed.unpack(edges).cost {
            self.lowest_cost = Some(self.lowest_cost.map_or(cost, |lowest| lowest.min(cost)));
        }
        if edges != old_edges {
            self.edges.resize(self.tiles.len(), Edges::default());
            self.edges[cell.index()] = edges;
            self.edged_tiles += usize::from(edges != Edges::default());
            self.edged_tiles -= usize::from(old_edges != Edges::default());
            self.one_way_tiles += usize::from(edges.one_way.is_some());
            self.one_way_tiles -= usize::from(old_edges.one_way.is_some());
        }
        let mut has_changed = edges != old_edges;
        let layers = tile.valid_stack().layers;
        while layers.get(self.layers.len()).is_some_and(|layer| layer.0 != 0) {
            self.layers.push(vec![0; self.tiles.len()]);
        }
        for (all, layer) in self.layers.iter_mut().zip(layers).chain([(&mut self.tiles, packed)]) {
            has_changed |= std::mem::replace(&mut all[cell.index()], layer.0) != layer.0;
        }
        has_changed
    }

    #[inline]
    pub fn overlay(&self, cell: Cell) -> Overlay {
        if self.overlays.is_empty() {
            return Overlay::default();
        }
        self.overlays.at(self.layout.pos(cell))
    }

    /// Changes the levels. Tiles that stay on the map keep their state; new ones are blocked.
    pub fn reshape(&mut self, shapes: Vec<Shape>) {
        let layout = Layout::new(shapes);
        let mut tiles = vec![0; layout.len()];
        let mut layers: Vec<Vec<u32>> = self.layers.iter().map(|_| vec![0; layout.len()]).collect();
        let mut edges = vec![Edges::default(); if self.has_edges() { layout.len() } else { 0 }];
        for new in &layout.blocks {
            let Some(old) = self.layout.level(new.shape.level()) else { continue };
            let (a, b) = (old.shape, new.shape);
            let (left, bottom) = (a.corner.x.max(b.corner.x), a.corner.y.max(b.corner.y));
            let right = (a.corner.x + a.width as i32).min(b.corner.x + b.width as i32);
            let top = (a.corner.y + a.height as i32).min(b.corner.y + b.height as i32);
            for y in bottom..top {
                let start = Pos { x: left, y, ..b.corner };
                let (Some(from), Some(to)) = (old.cell(start), new.cell(start)) else { continue };
                let (from, to, count) = (from.index(), to.index(), (right - left) as usize);
                for (new, old) in layers.iter_mut().zip(&self.layers).chain([(&mut tiles, &self.tiles)]) {
                    new[to..][..count].copy_from_slice(&old[from..][..count]);
                }
                if !edges.is_empty() && a.lattice.is_hex() == b.lattice.is_hex() {
                    edges[to..][..count].copy_from_slice(&self.edges[from..][..count]);
                }
            }
        }
        self.edged_tiles = edges.iter().filter(|&&edges| edges != Edges::default()).count();
        self.one_way_tiles = edges.iter().filter(|edges| edges.one_way.is_some()).count();
        (self.layout, self.tiles, self.layers, self.edges) = (layout, tiles, layers, edges);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.tiles) * (1 + self.layers.len())
            + size_of_val(&*self.edges)
            + self.overlays.bytes()
    }
}
