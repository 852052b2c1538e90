//! The cells that an agent has still to walk, and the edits to them, which keep the counts of traffic true.

use std::ops::Deref;
use std::sync::Arc;

use super::agent::Agent;
use super::{AgentId, Crowd, leaps};
use crate::Direction;
use crate::store::Cell;

/// A cell of a route, and the step that leaves it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stop {
    pub cell: Cell,
    pub way: Option<Direction>,
    /// Tiles of walking from here to the end of the route.
    pub distance: f32,
}

/// A stack: the goal first, and the agent's own cell last.
///
/// Clones share their stops, and walking on writes none, so a snapshot costs no more for long routes than for short.
#[derive(Clone, Debug, Default)]
pub(super) struct Route {
    /// Those past `len` mean nothing.
    stops: Arc<[Stop]>,
    len: usize,
}

impl Deref for Route {
    type Target = [Stop];

    #[inline]
    fn deref(&self) -> &[Stop] {
        &self.stops[..self.len]
    }
}

impl Route {
    pub fn push(&mut self, stop: Stop) {
        if self.len == self.stops.len() {
            let spare = std::iter::repeat_n(stop, self.len / 2 + 8);
            self.stops = self.stops.iter().copied().chain(spare).collect();
        } else if self.stops[self.len] != stop {
            Arc::make_mut(&mut self.stops)[self.len] = stop;
        }
        self.len += 1;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The cells in walking order.
    pub fn cells(&self) -> impl Iterator<Item = Cell> + Clone {
        self.iter().rev().map(|stop| stop.cell)
    }

    /// For how many stops from the goal the two are the same.
    pub fn shared_with(&self, other: &Self) -> usize {
        if Arc::ptr_eq(&self.stops, &other.stops) {
            return self.len.min(other.len);
        }
        self.iter().zip(other.iter()).take_while(|(own, theirs)| own == theirs).count()
    }
}

impl Crowd {
    /// Replaces the route with cells in walking order.
    pub(super) fn set_route(&mut self, id: AgentId, cells: &[Cell]) {
        if let Some(goal) = self.agents[id].route.first() {
            self.occupancy.tables.goals.release(goal.cell, id);
        }
        self.truncate_route(id, 0);
        cells.iter().rev().for_each(|&cell| self.push_stop(id, cell));
        if let Some(&goal) = cells.last() {
            self.occupancy.tables.goals.set(goal, id);
        }
    }

    pub(super) fn truncate_route(&mut self, id: AgentId, kept: usize) {
        let Agent { route, route_length, slowed_length, .. } = &mut self.agents[id];
        *slowed_length = None;
        route.iter().skip(kept).for_each(|&stop| self.occupancy.tables.count_flow(stop, -1));
        route.truncate(kept);
        *route_length = route.last().map_or(0.0, |stop| stop.distance);
    }

    /// Makes the route begin one cell earlier.
    pub(super) fn push_stop(&mut self, id: AgentId, cell: Cell) {
        let Agent { route, route_length, slowed_length, mover, .. } = &mut self.agents[id];
        let way = route.last().and_then(|next| self.occupancy.way(cell, next.cell));
        let layout = &self.occupancy.layout;
        let length = match (way, route.last().zip(mover.jump())) {
            (Some(way), _) if layout.level_of(cell).lattice().sides().has(way) => 1.0,
            (Some(_), _) => std::f32::consts::SQRT_2,
            (None, Some((next, jump))) => leaps::length(jump, layout.pos(cell), layout.pos(next.cell)),
            (None, None) => route.last().map_or(0.0, |next| level_step_length(layout, [cell, next.cell])),
        };
        let stop = Stop { cell, way, distance: route.last().map_or(0.0, |next| next.distance + length) };
        *route_length = stop.distance;
        *slowed_length = None;
        route.push(stop);
        self.occupancy.tables.count_flow(stop, 1);
    }

    /// Makes the route begin on a cell next to its present start: further along it, or else one step before.
    pub(super) fn step_route(&mut self, id: AgentId, cell: Cell) {
        match self.agents[id].route.iter().rposition(|stop| stop.cell == cell) {
            Some(index) => self.truncate_route(id, index + 1),
            None => self.push_stop(id, cell),
        }
    }
}

/// The length of a way between two cells that looks like a step to another level of a stack. That of any other is 0.
fn level_step_length(layout: &crate::store::Layout, cells: [Cell; 2]) -> f32 {
    let ([level, other], [from, to]) =
        (cells.map(|cell| layout.level_of(cell)), cells.map(|cell| layout.pos(cell)));
    let is_step = from.level != to.level
        && level.shape.stacks_with(other.shape)
        && level.shape.delta(from, to).square_steps() <= 1;
    if is_step { level.lattice().level_step_length(from, to) } else { 0.0 }
}
