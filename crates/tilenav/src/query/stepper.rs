use super::resumable::Attempt;
use crate::rules::Arrival;
use crate::search::{Forward, Node, Successors};
use crate::{Budget, Map, Path, PathError, Pos, Query, Search};

/// A search that is run one tile at a time, to be watched. It starts again if an edit spoils it.
///
/// For a mover that pays for turns a tile may be closed once for each heading. Its scores are those of the cheapest.
#[derive(Debug)]
pub struct Stepper {
    search: Search,
    answer: Option<Result<Path, PathError>>,
}

/// What one step did.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expansion<P = Pos> {
    /// The tile that was taken from the open list and closed.
    pub closed: P,
    /// The tiles that joined the open list.
    pub opened: Vec<P>,
    /// The tiles that were known already and got a better parent.
    pub improved: Vec<P>,
}

/// What a search knows of a tile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TileState<P = Pos> {
    /// Not reached yet.
    Empty,
    /// The mover cannot stand there.
    Blocked,
    /// Reached, and waiting on the open list.
    Open(Scores<P>),
    /// Expanded.
    Closed(Scores<P>),
}

/// A reached tile's figures, in the mover's unit of cost.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Scores<P = Pos> {
    /// The cost of the best way here so far.
    pub g: f32,
    /// The estimate of the cost from here to the goal.
    pub h: f32,
    /// Their sum. The open tile with the lowest is expanded next.
    pub f: f32,
    /// The tile before this one on that way; `None` at the start.
    pub parent: Option<P>,
}

impl<P> Expansion<P> {
    /// The same with another type for tiles.
    pub fn map<Q>(self, convert: impl Fn(P) -> Q) -> Expansion<Q> {
        let [opened, improved] =
            [self.opened, self.improved].map(|tiles| tiles.into_iter().map(&convert).collect());
        Expansion { closed: convert(self.closed), opened, improved }
    }
}

impl<P> TileState<P> {
    /// The same with another type for tiles.
    pub fn map<Q>(self, convert: impl Fn(P) -> Q) -> TileState<Q> {
        let scores = |Scores { g, h, f, parent }: Scores<P>| Scores { g, h, f, parent: parent.map(&convert) };
        match self {
            Self::Empty => TileState::Empty,
            Self::Blocked => TileState::Blocked,
            Self::Open(known) => TileState::Open(scores(known)),
            Self::Closed(known) => TileState::Closed(scores(known)),
        }
    }
}

impl Stepper {
    /// A search with only its start on the open list.
    pub fn new(map: &Map, query: Query) -> Self {
        let mut search = Search::new(query);
        search.is_watched = true;
        let answer = search.run(map, &mut Budget::new(0));
        Self { search, answer }
    }

    /// Expands one tile. `None` once the search has its [`answer`](Self::answer), as when the open
    /// list runs dry.
    pub fn step(&mut self, map: &Map) -> Option<Expansion> {
        if self.answer.is_some() {
            return None;
        }
        // With no budget, the search only catches up with edits.
        self.answer = self.search.run(map, &mut Budget::new(0));
        let mut known = 0;
        while self.answer.is_none() {
            self.search.attempt.as_mut()?.last_expanded = None;
            known = self.search.scratch.as_ref()?.tree.nodes.len();
            self.answer = self.search.run(map, &mut Budget::new(1));
            if self.search.attempt?.last_expanded.is_some() {
                break;
            }
        }
        let (slot, tree) = (self.search.attempt?.last_expanded?, &self.search.scratch.as_ref()?.tree);
        let graph = map.graph(&self.search.query.mover).ok()?;
        let cell = tree.node(slot).cell();
        let mut step =
            Expansion { closed: graph.layout().pos(cell), opened: Vec::new(), improved: Vec::new() };
        Forward::all(&graph).expand(Node::root(cell), |edge| {
            let is_child =
                |node: Node| node.parent == slot && node.arrival() == edge.arrival && !node.is_closed();
            if tree.slots_of(edge.to).any(|child| is_child(tree.node(child))) {
                let is_new = tree.slots_of(edge.to).all(|child| child as usize >= known);
                let (tiles, pos) =
                    (if is_new { &mut step.opened } else { &mut step.improved }, graph.layout().pos(edge.to));
                // A step and a link may each give the tile a heading.
                if !tiles.contains(&pos) {
                    tiles.push(pos);
                }
            }
        });
        Some(step)
    }

    /// The path or the reason why there is none, once the search has ended.
    pub fn answer(&self) -> Option<&Result<Path, PathError>> {
        self.answer.as_ref()
    }

    /// How many tiles have been expanded.
    pub fn expanded(&self) -> u32 {
        self.search
            .scratch
            .as_ref()
            .filter(|_| self.search.attempt.is_some())
            .map_or(0, |scratch| scratch.tree.expanded)
    }

    /// What the search knows of a tile.
    pub fn tile(&self, map: &Map, pos: Pos) -> TileState {
        let mover = &self.search.query.mover;
        let Some((graph, cell)) =
            map.graph(mover).ok().and_then(|graph| Some((graph, graph.open_cell(pos)?)))
        else {
            return TileState::Blocked;
        };
        let is_valid = |attempt: &Attempt| {
            map.changes_since(attempt.revision).is_some() && self.search.visited.holds_in(graph.layout())
        };
        let attempt = self.search.attempt.filter(is_valid);
        let Some((attempt, scratch)) = attempt.zip(self.search.scratch.as_ref()) else {
            return TileState::Empty;
        };
        let Some(node) = scratch.tree.cheapest(cell).map(|slot| scratch.tree.node(slot)) else {
            return TileState::Empty;
        };
        let estimate = self.search.estimator(&attempt, &graph, &scratch.members)(cell);
        let scores = Scores {
            g: mover.report(node.cost),
            h: mover.report(estimate),
            f: mover.report(node.cost + estimate),
            parent: (node.arrival() != Arrival::Root)
                .then(|| graph.layout().pos(scratch.tree.node(node.parent).cell())),
        };
        if node.is_closed() { TileState::Closed(scores) } else { TileState::Open(scores) }
    }
}
