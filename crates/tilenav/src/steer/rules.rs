//! The map as one disc finds it.

use std::ops::Deref;

use crate::index::Graph;
use crate::rules::StepRules;
use crate::store::Cell;
use crate::{Feature, Map, Mover, Pos};

/// Where a disc may go that is open to its mover, but that it has no business to stray onto.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Latitude {
    /// The one move-ending tile that it may enter, and then cannot leave.
    pub path_end: Option<Pos>,
    /// It enters no ground that costs more than this, unless it is on such ground already.
    pub costliest: f32,
    /// Whether it may take a step that cannot be taken back, such as down a cliff.
    pub may_drop: bool,
}

impl Latitude {
    pub const FULL: Self = Self { path_end: None, costliest: f32::INFINITY, may_drop: true };
}

/// A mover's graph, with barriers where a disc's latitude ends.
#[derive(Clone, Copy)]
pub(crate) struct DiscRules<'a> {
    graph: Graph<'a>,
    latitude: Latitude,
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
    pub fn new(map: &'a Map, mover: &'a Mover, latitude: Latitude) -> Self {
        let graph =
            map.graph(mover).unwrap_or_else(|_| Graph::bare(StepRules::new(&map.store, &Mover::DEFAULT)));
        Self { ends_moves: graph.mover.has(Feature::MoveEndingTiles), graph, latitude }
    }

    /// The rules for a search, which weighs costs itself.
    pub fn for_search(self, may_drop: bool) -> Self {
        Self { latitude: Latitude { costliest: f32::INFINITY, may_drop, ..self.latitude }, ..self }
    }

    fn is_path_end(&self, cell: Cell) -> bool {
        self.latitude.path_end == Some(self.layout().pos(cell))
    }

    /// Whether a step between open cells cannot be taken back. To leave a one-way or an exit-only tile does not count.
    pub fn is_drop(&self, from: Cell, to: Cell) -> bool {
        !self.is_two_way()
            && self.exits(from).is_near_edges()
            && !self.store.edges(from).is_directed()
            && self.way(to, from).is_none()
    }

    /// Whether the disc's centre is kept from going from one open cell to another.
    #[inline]
    pub fn forbids(&self, from: Cell, to: Cell) -> bool {
        self.ends_moves
            && (self.is_path_end(from) && self.ends_move(from) || self.ends_move(to) && !self.is_path_end(to))
            || self.cost(to) > self.latitude.costliest && self.cost(to) > self.cost(from)
            || !self.latitude.may_drop && self.is_drop(from, to)
            || self.mover.has_gates() && self.gate(from, to).is_some()
    }
}
