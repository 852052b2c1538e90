//! The chunks of a level that the game has made, kept so that none of their uses looks at them all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use tilenav::{Pos, Shape};

use crate::NavTile;

pub(crate) fn area(shape: &Shape) -> u64 {
    u64::from(shape.width) * u64::from(shape.height)
}

/// A chunk is filed by its corner, in a grid whose squares are at least as large as it is. This is the logarithm of their side.
fn class(shape: &Shape) -> u32 {
    shape.width.max(shape.height).next_power_of_two().ilog2()
}

/// The first column and row of a chunk, and those after its last.
fn edges(shape: &Shape) -> [i32; 4] {
    let Pos { x, y, .. } = shape.corner;
    [x, y, x.saturating_add_unsigned(shape.width), y.saturating_add_unsigned(shape.height)]
}

/// What a chunk was before tilemaps were stacked on it, once they have been. Snapshots share it, since the grid that they
/// bring back holds only the stacked tiles.
pub(crate) type OwnTiles = Arc<OnceLock<Vec<Option<NavTile>>>>;

/// Each chunk has a number that no other has had.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChunkIndex {
    pub by_number: BTreeMap<u64, Shape>,
    pub own_tiles: BTreeMap<u64, OwnTiles>,
    /// By class: the row and the column of each chunk's square, and its number.
    squares: BTreeMap<u32, BTreeSet<(i32, i32, u64)>>,
    edges: [BTreeSet<(i32, u64)>; 4],
    /// The tiles of all of them.
    pub area: u64,
}

impl ChunkIndex {
    pub fn insert(&mut self, number: u64, shape: Shape) {
        let class = class(&shape);
        self.by_number.insert(number, shape);
        self.own_tiles.insert(number, OwnTiles::default());
        self.squares.entry(class).or_default().insert((
            shape.corner.y >> class,
            shape.corner.x >> class,
            number,
        ));
        for (all, edge) in self.edges.iter_mut().zip(edges(&shape)) {
            all.insert((edge, number));
        }
        self.area += area(&shape);
    }

    pub fn remove(&mut self, number: u64) {
        let Some(shape) = self.by_number.remove(&number) else { return };
        self.own_tiles.remove(&number);
        let class = class(&shape);
        self.squares.entry(class).or_default().remove(&(
            shape.corner.y >> class,
            shape.corner.x >> class,
            number,
        ));
        self.squares.retain(|_, squares| !squares.is_empty());
        for (all, edge) in self.edges.iter_mut().zip(edges(&shape)) {
            all.remove(&(edge, number));
        }
        self.area -= area(&shape);
    }

    /// The chunks that have a tile in a rectangle.
    pub fn overlapping(&self, shape: Shape) -> impl Iterator<Item = (u64, Shape)> {
        let [left, bottom, right, top] = edges(&shape);
        let near = self.squares.iter().flat_map(move |(&class, squares)| {
            let first = move |edge: i32| (edge >> class).saturating_sub(1);
            (first(bottom)..=top >> class)
                .flat_map(move |row| squares.range((row, first(left), 0)..=(row, right >> class, u64::MAX)))
        });
        near.map(|&(.., number)| (number, self.by_number[&number]))
            .filter(move |(_, chunk)| chunk.overlaps(&shape))
    }

    /// The chunk that holds a tile.
    pub fn holding(&self, pos: Pos) -> Option<(u64, Shape)> {
        self.overlapping(Shape::new(1, 1).at(pos)).next()
    }

    /// The rectangle round all chunks but one; `None` if there are no others.
    pub fn bounds_without(&self, left_out: Option<u64>) -> Option<Shape> {
        let is_kept = |edge: &&(i32, u64)| Some(edge.1) != left_out;
        let [left, bottom, right, top] = &self.edges;
        let outermost = [
            left.iter().find(is_kept),
            bottom.iter().find(is_kept),
            right.iter().rfind(is_kept),
            top.iter().rfind(is_kept),
        ];
        outermost.into_iter().flatten().map(|(_, number)| self.by_number[number]).reduce(Shape::union)
    }
}
