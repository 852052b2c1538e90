//! What the map holds, the same for every mover.

mod journal;
mod layout;
mod link;
mod tile;

use std::collections::BTreeMap;

pub(crate) use journal::Journal;
pub use journal::Revision;
pub(crate) use layout::{Around, Block, Cell, Layout};
pub use link::Link;
use link::Links;
pub(crate) use tile::Edges;
use tile::Packed;
pub use tile::{Terrain, Tile};

use crate::{Pos, Shape};

/// What stands on a tile for a while. Whole numbers, so that lifting undoes adding exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Overlay {
    pub obstacles: u32,
    pub extra_millionths: u64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Grid {
    pub layout: Layout,
    /// Bare numbers, because zeroed memory is all walls and costs nothing until it is touched.
    tiles: Vec<u32>,
    /// Empty until a tile has a thin wall or is one-way.
    edges: Vec<Edges>,
    edged_tiles: usize,
    one_way_tiles: usize,
    /// By position, so that overlays outlast the tiles beneath them.
    overlays: BTreeMap<Pos, Overlay>,
    pub links: Links,
    /// The lowest cost that any tile has ever had.
    pub lowest_cost: Option<f32>,
}

impl Grid {
    #[inline]
    pub fn tile(&self, cell: Cell) -> Tile {
        Packed(self.tiles[cell.index()]).unpack(self.edges(cell))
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
        std::mem::replace(&mut self.tiles[cell.index()], packed.0) != packed.0 || edges != old_edges
    }

    #[inline]
    pub fn overlay(&self, cell: Cell) -> Overlay {
        if self.overlays.is_empty() {
            return Overlay::default();
        }
        self.overlays.get(&self.layout.pos(cell)).copied().unwrap_or_default()
    }

    pub fn edit_overlay(&mut self, pos: Pos, edit: impl FnOnce(&mut Overlay)) {
        let overlay = self.overlays.entry(pos).or_default();
        edit(overlay);
        if *overlay == Overlay::default() {
            self.overlays.remove(&pos);
        }
    }

    /// Changes the levels. Tiles that stay on the map keep their state; new ones are blocked.
    pub fn reshape(&mut self, shapes: Vec<Shape>) {
        let layout = Layout::new(shapes);
        let mut tiles = vec![0; layout.len()];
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
                tiles[to..][..count].copy_from_slice(&self.tiles[from..][..count]);
                if !edges.is_empty() && a.lattice.is_hex() == b.lattice.is_hex() {
                    edges[to..][..count].copy_from_slice(&self.edges[from..][..count]);
                }
            }
        }
        self.edged_tiles = edges.iter().filter(|&&edges| edges != Edges::default()).count();
        self.one_way_tiles = edges.iter().filter(|edges| edges.one_way.is_some()).count();
        (self.layout, self.tiles, self.edges) = (layout, tiles, edges);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.tiles)
            + size_of_val(&*self.edges)
            + self.overlays.len() * size_of::<(Pos, Overlay)>()
    }
}
