//! Which of a platformer's jumps and falls it may take among others.

use super::{AgentId, Crowd};
use crate::geometry::Point;
use crate::index::Graph;
use crate::rules::{Arrival, Leap, LeapKind};
use crate::store::Cell;
use crate::{Jump, Lattice, Pos};

/// The leap from one cell to another, unless a link leads there for less.
pub(super) fn leap(graph: &Graph, from: Cell, to: Cell) -> Option<Leap> {
    if !graph.is_platformer() {
        return None;
    }
    let link = graph.stored_link_between(from, to);
    graph.leap_between(from, to).filter(|leap| link.is_none_or(|link| leap.cost <= link))
}

/// The straight line between two tiles, or 0 if they are too far apart for a leap, so that a link must join them.
pub(super) fn length(jump: Jump, from: Pos, to: Pos) -> f32 {
    let [across, up] = [to.x - from.x, to.y - from.y].map(|axis| axis as f32);
    let is_in_range =
        from.level == to.level && across.abs() <= jump.across() as f32 + 1.0 && up <= jump.up() as f32;
    if is_in_range { Lattice::Square.length([across, up]) } else { 0.0 }
}

/// Whether an agent that goes from one cell to another is sure to have a way back.
pub(super) fn can_return(graph: &Graph, from: Cell, to: Cell) -> bool {
    graph.is_two_way() || graph.way(to, from).is_some() || graph.leads(to, from) == Some(true)
}

/// Whether the feet of a jumper pass a cell of which something is true. A fall passes none on which one can stand.
pub(super) fn flies_through(graph: &Graph, from: Cell, to: Cell, test: impl Fn(Cell) -> bool) -> bool {
    let Some(Leap { kind: LeapKind::Jump, apex, .. }) = leap(graph, from, to) else { return false };
    let level = graph.layout().level_of(from);
    let (start, end) = (level.point(from), level.point(to));
    let [rise, descent] = [start, end].map(|point| Point { y: start.y + i32::from(apex), ..point });
    let sides = [(start, rise), (rise.min(descent), rise.max(descent)), (end, descent)];
    let mut cells = sides.into_iter().flat_map(|(low, high)| level.cells_in(low, high));
    cells.any(|cell| cell != from && cell != to && test(cell))
}

impl Crowd {
    /// Whether a way from one cell to another is a jump that would take an agent through the feet of another.
    #[inline]
    pub(super) fn jumps_through_other(
        &self,
        graph: &Graph,
        id: AgentId,
        [from, to]: [Cell; 2],
        arrival: Arrival,
    ) -> bool {
        let has_feet = |cell| {
            self.occupancy.holder(cell).is_some_and(|other| other != id && self.agents[other].cell == cell)
        };
        arrival == Arrival::Link && flies_through(graph, from, to, has_feet)
    }
}
