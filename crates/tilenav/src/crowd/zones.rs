//! Where cost layers let an agent go and stay: tiles that it may only pass, and zones that end its move.

use super::agent::Agent;
use crate::index::Graph;
use crate::rules::tolerable_cost;
use crate::store::Cell;
use crate::{Feature, Map, Pos};

/// The tiles on which an agent is excused from those rules.
#[derive(Clone, Copy, Debug)]
pub(super) struct Zones {
    /// Where it was put or last came to rest. It may stay there, although others only pass.
    pub origin: Pos,
    /// The end of its path, which is the one zone that it may enter.
    pub path_end: Option<Pos>,
    /// Whether its cell is a zone. This is kept for those who ask about it and do not have its graph.
    pub is_inside: bool,
    /// Whether it has a path of which it has taken no step, and so may leave the zone that it is in.
    pub is_setting_out: bool,
}

impl Zones {
    pub fn new(origin: Pos) -> Self {
        Self { origin, path_end: None, is_inside: false, is_setting_out: false }
    }
}

impl Agent {
    fn has_zone_rules(&self) -> bool {
        self.mover.has(Feature::PassOnlyTiles) || self.mover.has(Feature::MoveEndingTiles)
    }

    pub fn note_zone(&mut self, map: &Map) {
        self.zones.is_inside = self.mover.has(Feature::MoveEndingTiles)
            && self.cell != Cell::OUTSIDE
            && map.graph(&self.mover).is_ok_and(|graph| graph.ends_move(self.cell));
    }

    /// Whether its move has ended in a zone. One that was put on top of another still has to part from it.
    pub fn is_held_by_zone(&self) -> bool {
        self.zones.is_inside
            && self.is_placed
            && !self.is_evicted
            && !(self.zones.is_setting_out && self.has_order)
    }

    /// Whether it may step from its cell onto another. A way out of a wall or the air only leads to where a move begins.
    pub fn may_enter(&self, graph: &Graph, cell: Cell) -> bool {
        !self.is_held_by_zone()
            && (!graph.ends_move(cell)
                || self.home == Some(cell) && self.may_rest_on(graph, cell)
                || !graph.is_open(self.cell))
    }

    /// The costliest ground onto which it leaves its route, for someone who has been held up for so many steps.
    pub fn tolerable_cost(&self, graph: &Graph, stall: u64) -> f32 {
        let own =
            (0..3).filter_map(|steps| self.ahead(steps)).map(|cell| graph.cost(cell)).fold(0.0, f32::max);
        if self.is_placed { tolerable_cost(own, stall as f32) } else { f32::INFINITY }
    }

    pub fn may_rest_on(&self, graph: &Graph, cell: Cell) -> bool {
        if !self.has_zone_rules() || cell == self.cell && self.is_held_by_zone() {
            return true;
        }
        let pos = graph.layout().pos(cell);
        (!graph.is_pass_only(cell) || pos == self.zones.origin)
            && (!graph.ends_move(cell) || cell == self.cell || self.zones.path_end == Some(pos))
    }
}
