//! The part of a path's cost that its tiles do not tell: turns, climbs and what a hook has added.

use std::sync::Arc;

use super::{Cursor, Leg, Path};
use crate::cost::{self, Cost};
use crate::index::Graph;
use crate::rules::Arrival;
use crate::store::Cell;
use crate::{Direction, Feature};

/// What a path was planned under, as far as that is needed to price it again.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default))]
#[non_exhaustive]
pub struct Terms {
    /// The way that the mover faces before the first step.
    pub start_facing: Option<Direction>,
    /// The way that it turns to after the last.
    pub end_facing: Option<Direction>,
    /// Whether it is a platformer's, whose steps up and down are climbs.
    pub has_gravity: bool,
    /// What a hook added to each step. Empty if there was none.
    pub hook_costs: Vec<f32>,
    /// Whether it ends early because the mover's move does, and not for want of a way on.
    pub is_cut_short: bool,
}

static PLAIN: Terms = Terms {
    start_facing: None,
    end_facing: None,
    has_gravity: false,
    hook_costs: Vec::new(),
    is_cut_short: false,
};

impl Path {
    /// What it was planned under.
    pub fn terms(&self) -> &Terms {
        self.terms.as_deref().unwrap_or(&PLAIN)
    }

    /// Gives a stored path its terms again.
    #[must_use]
    #[doc(hidden)]
    pub fn with_terms(self, terms: Terms) -> Self {
        Self { terms: (terms != PLAIN).then(|| Arc::new(terms)), ..self }
    }

    pub(crate) fn cut_short(self) -> Self {
        let terms = Terms { is_cut_short: true, ..self.terms().clone() };
        Self { is_partial: true, goal_index: None, ..self.with_terms(terms) }
    }

    /// The way that the mover faces when it has come to a tile of the path, if that is known.
    pub fn facing_at(&self, cursor: Cursor) -> Option<Direction> {
        match self.corners.get(cursor.corner())?.leg {
            Leg::Start => self.terms().start_facing,
            leg => leg.heading(),
        }
    }

    /// Completes a new path, whose cost so far is that of its tiles.
    #[inline]
    pub(crate) fn under(self, graph: &Graph, [start_facing, end_facing]: [Option<Direction>; 2]) -> Self {
        if !graph.needs_every_step() {
            return self;
        }
        let hooked = graph.has_hook().then(|| self.cell_pairs(graph)).into_iter().flatten();
        let hook_costs =
            hooked.map(|(_, cells)| cells.and_then(|[from, to]| graph.hook_cost(from, to)).unwrap_or(0.0));
        let terms = Terms {
            start_facing,
            end_facing,
            has_gravity: graph.is_platformer(),
            hook_costs: hook_costs.collect(),
            is_cut_short: false,
        };
        let mut path = self.with_terms(terms);
        path.cost += graph.mover.report(path.all_tolls(&graph.hooked(None)).unwrap_or(0));
        path
    }

    /// Each tile but the first, with the cells of the step onto it if the mover stands on both.
    fn cell_pairs(&self, graph: &Graph) -> impl Iterator<Item = (Cursor, Option<[Cell; 2]>)> {
        let mut last = None;
        let pairs = self.onward(self.start()).map(move |tile| {
            let cell = graph.open_cell(tile.pos);
            (tile, std::mem::replace(&mut last, cell).zip(cell).map(<[Cell; 2]>::from))
        });
        pairs.skip(1)
    }

    pub(crate) fn has_tolls(&self, graph: &Graph) -> bool {
        graph.has_tolls() || graph.mover.has(Feature::TurnCost) || !self.terms().hook_costs.is_empty()
    }

    /// What each step costs on top of its tile; `None` for one that goes on where the move has ended.
    pub(crate) fn tolls(&self, graph: &Graph) -> impl Iterator<Item = Option<Cost>> {
        let (mut last, mut has_set_out) = (self.start(), false);
        self.cell_pairs(graph).enumerate().map(move |(index, (tile, cells))| {
            let (before, leg) = (std::mem::replace(&mut last, tile), self.corners[tile.corner()].leg);
            // A way out of a wall or out of the air only leads to where the move begins.
            let Some([from, to]) = cells.filter(|_| leg != Leg::Escape) else { return Some(0) };
            if std::mem::replace(&mut has_set_out, true) && graph.ends_move(from) {
                return None;
            }
            let turn =
                graph.turn_cost(self.corners[tile.corner()].lattice, self.facing_at(before), leg.heading());
            let hooked = self.terms().hook_costs.get(index).map_or(0, |&cost| graph.mover.fixed(cost));
            let toll = graph.toll(from, to, leg.heading().map_or(Arrival::Link, Arrival::Step))?;
            Some((turn + hooked + toll).min(cost::OVERFLOW))
        })
    }

    /// What turning on the last tile costs.
    pub(crate) fn last_turn(&self, graph: &Graph) -> Cost {
        let end = Cursor { corner: self.corners.len() as u32 - 1, pos: self.end() };
        graph.turn_cost(self.corners[end.corner()].lattice, self.facing_at(end), self.terms().end_facing)
    }

    /// The sum of all that; `None` if the path goes on where it must not, or ends where it must not.
    pub(crate) fn all_tolls(&self, graph: &Graph) -> Option<Cost> {
        let has_moved = self.end() != self.start().pos;
        if has_moved
            && graph.mover.has(Feature::PassOnlyTiles)
            && graph.is_pass_only(graph.layout().cell(self.end())?)
        {
            return None;
        }
        if !self.has_tolls(graph) {
            return Some(0);
        }
        self.tolls(graph).try_fold(self.last_turn(graph), |sum, toll| Some((sum + toll?).min(cost::OVERFLOW)))
    }
}
