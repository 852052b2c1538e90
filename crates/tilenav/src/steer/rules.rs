//! The map as one disc finds it.

use std::ops::Deref;

use crate::index::Graph;
use crate::rules::StepRules;
use crate::store::Cell;
use crate::{Feature, Map, Mover, Pos};

/// A mover's graph, in which a move-ending tile can be entered only as the end of the disc's path.
#[derive(Clone, Copy)]
pub(crate) struct DiscRules<'a> {
    graph: Graph<'a>,
    path_end: Option<Pos>,
    pub ends_moves: bool,
}

impl<'a> Deref for DiscRules<'a> {
    type Target = Graph<'a>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.graph
    }
}

impl<'a> DiscRules<'a> {
    /// A mover that is invalid moves as the default one does.
    #[inline]
    pub fn new(map: &'a Map, mover: &'a Mover, path_end: Option<Pos>) -> Self {
        let graph =
            map.graph(mover).unwrap_or_else(|_| Graph::bare(StepRules::new(&map.store, &Mover::DEFAULT)));
        Self { ends_moves: graph.mover.has(Feature::MoveEndingTiles), graph, path_end }
    }

    fn is_path_end(&self, cell: Cell) -> bool {
        self.path_end == Some(self.layout().pos(cell))
    }

    /// Whether move-ending tiles keep the disc's centre from going from one open cell to another.
    #[inline]
    pub fn forbids(&self, from: Cell, to: Cell) -> bool {
        self.ends_moves
            && (self.is_path_end(from) && self.ends_move(from) || self.ends_move(to) && !self.is_path_end(to))
    }
}
