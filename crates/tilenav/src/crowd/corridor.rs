//! Where pushing cannot get two agents past each other, one backs out and pulls the other along.

use super::{AgentId, Crowd, leaps};
use crate::Diagonals;
use crate::index::Graph;
use crate::rules::End;
use crate::store::Cell;

/// Corridors are followed for this many tiles.
const LONGEST: usize = 512;

enum Onward {
    DeadEnd,
    Corridor(Cell),
    Junction,
}

impl Crowd {
    /// The agent with which this one must change places before it moves to `best`.
    pub(super) fn partner(&self, graph: &Graph, id: AgentId, best: Cell) -> Option<AgentId> {
        let at = self.agents[id].cell;
        // A platformer that backed out by a leap would hold the tile that its partner is to take.
        if self.agents[id].size() > 1
            || graph.is_platformer()
            || matches!(self.onward(graph, id, at, best), Onward::Junction)
        {
            return None;
        }
        let is_able = |other: &AgentId| {
            let other = &self.agents[*other];
            other.size() == 1 && !other.is_fixed_for(&self.agents[id]) && other.cell != at
        };
        let is_ready =
            |other: &AgentId| self.agents[*other].motion.end <= self.now && !self.agents[*other].is_in_chain;
        let ahead = self.occupancy.holder(best).filter(is_able).filter(is_ready);
        let ahead = ahead.filter(|&other| self.must_pass(graph, id, other, at, best));
        // One that would settle in a corridor first lets in a neighbour who is going deeper.
        let behind = || {
            let mut others = ways_out(graph, at)
                .filter(|&cell| cell != best)
                .filter_map(|cell| self.occupancy.holder(cell))
                .filter(is_able);
            others.find(|&other| self.must_pass(graph, other, id, at, best))
        };
        let partner = ahead.or_else(behind)?;
        self.can_back_out(graph, id, best, at).then_some(partner)
    }

    /// Whether pushing `other` along from `into` would leave it on the wrong side of `pusher`.
    fn must_pass(&self, graph: &Graph, id: AgentId, other: AgentId, mut back: Cell, into: Cell) -> bool {
        let (pusher, other) = (&self.agents[id], &self.agents[other]);
        let Some(first) = (1..=2).find(|&steps| pusher.ahead(steps) == Some(into)) else { return false };
        let mut here = into;
        for steps in first..LONGEST {
            match self.onward(graph, id, back, here) {
                Onward::Junction => return false,
                Onward::DeadEnd => return other.route[0].cell != here,
                Onward::Corridor(next) if pusher.ahead(steps + 1) == Some(next) => {
                    back = here;
                    here = next;
                }
                Onward::Corridor(next) => {
                    return (1..steps + 4).all(|ahead| other.ahead(ahead) != Some(next));
                }
            }
        }
        false
    }

    fn can_back_out(&self, graph: &Graph, id: AgentId, mut back: Cell, mut here: Cell) -> bool {
        for _ in 0..LONGEST {
            match self.onward(graph, id, back, here) {
                Onward::Junction => return true,
                Onward::DeadEnd => return false,
                Onward::Corridor(next) => {
                    back = here;
                    here = next;
                }
            }
        }
        false
    }

    fn onward(&self, graph: &Graph, id: AgentId, back: Cell, here: Cell) -> Onward {
        let is_filled = |cell| {
            let holder = self.occupancy.holder(cell).map(|id| &self.agents[id]);
            holder.is_some_and(|holder| {
                holder.is_fixed_for(&self.agents[id])
                    || holder.is_resting() && ways_out(graph, cell).count() == 1
            })
        };
        let mut ways = ways_out(graph, here).filter(|&cell| cell != back && !is_filled(cell));
        match (ways.next(), ways.next()) {
            (None, _) => Onward::DeadEnd,
            (Some(next), None) => Onward::Corridor(next),
            _ => Onward::Junction,
        }
    }
}

/// The neighbours that count as separate ways out of a cell. Nobody makes way into a zone, or off a cliff.
pub(super) fn sides(graph: &Graph, cell: Cell) -> impl Iterator<Item = Cell> {
    let (level, mut steps) = (graph.layout().level_of(cell), graph.exits(cell).steps);
    if graph.mover.diagonals == Diagonals::Strict {
        steps.0 &= level.lattice().sides().0;
    }
    let around = level.around(cell);
    steps
        .map(move |way| around.cell(way))
        .filter(move |&next| !graph.ends_move(next) && leaps::can_return(graph, cell, next))
}

/// The same, and the far ends of its links, and of those leaps that can be undone and pass nobody.
pub(super) fn ways_out(graph: &Graph, cell: Cell) -> impl Iterator<Item = Cell> {
    let is_safe = move |&end: &Cell| {
        !graph.ends_move(end)
            && leaps::can_return(graph, cell, end)
            && !leaps::flies_through(graph, cell, end, |cell| graph.is_open(cell))
    };
    sides(graph, cell).chain(graph.links(cell, End::Entrance).map(|link| link.0).filter(is_safe))
}
