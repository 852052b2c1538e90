//! Keeps the crowd's cells true while chunks come and go.

use std::sync::Arc;

use super::motion::{Motion, MotionKind};
use super::occupancy::{Occupancy, Tables, footprint};
use super::{AgentId, Crowd};
use crate::geometry::Point;
use crate::store::{Cell, ChunkId, Layout};
use crate::{Map, Pos};

impl Crowd {
    /// Takes off the map those agents who hold a cell that no longer stands for its tile, and puts them on again.
    /// All others keep their routes and homes.
    pub(super) fn follow_layout(&mut self, map: &Map) {
        if self.occupancy.is_for(map) {
            return;
        }
        let (layout, is_renumbered) = (&map.store.layout, self.occupancy.era != map.revision().era);
        let mut dropped = self.occupancy.layout.dropped_in(layout);
        if is_renumbered || !dropped.is_empty() {
            // Their cells are about to stand for other tiles.
            self.bypasses.start_over();
            self.cancel_search_in(&dropped);
        }
        dropped.retain(|&chunk| self.is_routed_through(chunk));
        let mut moved: Vec<AgentId> =
            self.ids().filter(|&id| is_renumbered || self.is_affected(id, layout, &dropped)).collect();
        moved.sort_by_key(|id| !self.agents[*id].is_placed);
        if is_renumbered {
            self.cancel_search();
            self.cancel_plans();
        }
        let routes: Vec<Vec<Pos>> = moved.iter().map(|&id| self.lift(id)).collect();
        if is_renumbered {
            self.occupancy = Occupancy { era: map.revision().era, ..Occupancy::default() };
        }
        self.occupancy.layout = Arc::clone(layout);
        self.occupancy.tables.lengthen(layout.len());
        moved.into_iter().zip(routes).for_each(|(id, route)| self.put_back(id, &route));
    }

    fn is_routed_through(&self, chunk: ChunkId) -> bool {
        let Tables { flows, goals, homes, .. } = &self.occupancy.tables;
        chunk
            .cells()
            .any(|cell| flows[cell.index()] != [0; 8] || goals.get(cell).or(homes.get(cell)).is_some())
    }

    fn is_affected(&self, id: AgentId, layout: &Layout, dropped: &[ChunkId]) -> bool {
        let (agent, old) = (&self.agents[id], &*self.occupancy.layout);
        let has_other_cells = |pos: Pos| {
            let cells = |layout| Self::cells_under(layout, pos, agent.size());
            !cells(old).eq(cells(layout))
        };
        let is_dropped = |cell: Cell| dropped.binary_search(&cell.chunk()).is_ok();
        let home = agent.home.into_iter().flat_map(|home| footprint(old, home, agent.size()));
        has_other_cells(agent.motion.to)
            || agent.size() > 1 && agent.home.is_some_and(|home| has_other_cells(old.pos(home)))
            || agent.motion.kind.holds_both_ends() && has_other_cells(agent.motion.from)
            || !dropped.is_empty() && agent.route.iter().map(|stop| stop.cell).chain(home).any(is_dropped)
    }

    fn cells_under(layout: &Layout, pos: Pos, size: i32) -> impl Iterator<Item = Cell> {
        footprint(layout, layout.cell(pos).unwrap_or(Cell::OUTSIDE), size)
    }

    /// Frees all that an agent holds, and returns its route in walking order.
    fn lift(&mut self, id: AgentId) -> Vec<Pos> {
        let stops = self.agents[id].route.iter().rev();
        let route = stops.map(|stop| self.occupancy.layout.pos(stop.cell)).collect();
        self.leave_joint_move(id);
        self.give_up_home(id);
        self.set_route(id, &[]);
        self.vacate(id);
        route
    }

    fn put_back(&mut self, id: AgentId, route: &[Pos]) {
        let (agent, layout) = (&mut self.agents[id], &self.occupancy.layout);
        let route: Option<Vec<Cell>> = route.iter().map(|&pos| layout.cell(pos)).collect();
        agent.cell = layout.cell(agent.motion.to).unwrap_or(Cell::OUTSIDE);
        let entrance = agent.motion.entrance(layout);
        let size = agent.size();
        self.occupy(id);
        if let Some(cell) = entrance {
            self.occupancy.claim(id, cell, size);
        }
        if let Some(route) = route.filter(|route| !route.is_empty()) {
            self.set_route(id, &route);
            self.wake_soon(id);
        } else {
            self.lose_route(id);
        }
    }

    /// Has an agent glide over the part of its way out of a wall that is not stored, and so has no cells to step through.
    pub(super) fn glide_past_void(&mut self, id: AgentId, way_out: &[Cell]) {
        let Some(last) = way_out.iter().rposition(|&cell| cell == Cell::OUTSIDE) else { return };
        let own = self.agents[id].cell;
        if own != Cell::OUTSIDE && !way_out[..last].contains(&own) {
            return;
        }
        let Some(&cell) = way_out.get(last + 1) else { return };
        self.leave_joint_move(id);
        self.set_route(id, &[]);
        self.vacate(id);
        let (agent, level) = (&mut self.agents[id], self.occupancy.layout.level_of(cell));
        let (place, to) = (agent.motion.place(self.now), level.pos(cell));
        let Point { x, y } = level.point(cell) - level.lattice().point(place.pos);
        let delta = [x as f32 - place.offset[0], y as f32 - place.offset[1]];
        let time = (agent.step_time() as f64 * f64::from(level.lattice().length(delta))) as u64;
        agent.motion = Motion {
            start: self.now,
            end: self.now + time + 1,
            delta,
            kind: MotionKind::Settle,
            ..Motion::resting(to)
        };
        agent.cell = cell;
        agent.step_length = level.lattice().length(delta);
        self.occupy(id);
    }
}
