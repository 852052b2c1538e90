//! Every agent gets a place of its own to rest on.

use super::agent::Role;
use super::occupancy::footprint;
use super::{AgentId, Crowd, leaps};
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::target;
use crate::queue::QueueOrder;
use crate::search::{Forward, Node, RunOptions, ZeroEstimate};
use crate::store::Cell;
use crate::{Budget, Map, cost};

/// Steps without progress after which an agent settles behind those of its group who hold their ground.
const SHUT_OUT: u64 = 6;

impl Crowd {
    /// Reserves the end of the route once it is near, or else another tile of the goal, or else the
    /// nearest place that is not taken.
    pub(super) fn seek_home(&mut self, map: &Map, graph: &Graph, id: AgentId) {
        let agent = &self.agents[id];
        if agent.is_held_by_zone() {
            if agent.is_resting() && agent.home != Some(agent.cell) {
                self.take_over(id);
            }
            return;
        }
        let is_taken = |home| home == agent.cell && !agent.is_placed;
        if agent.home.is_some_and(|home| !agent.may_rest_on(graph, home) || is_taken(home)) {
            self.give_up_home(id);
        }
        let agent = &self.agents[id];
        let ahead = agent.ahead(1).into_iter().flat_map(|cell| footprint(graph.layout(), cell, agent.size()));
        let mut fellows = ahead
            .filter_map(|cell| self.occupancy.holder(cell).filter(|&other| other != id))
            .map(|other| &self.agents[other])
            .filter(|other| other.home.is_some() && other.group == agent.group);
        let is_shut_out = agent.has_order
            && agent.stall(self.now) >= SHUT_OUT
            && fellows.clone().any(|other| other.is_immovable_for(agent));
        if !is_shut_out && (agent.home.is_some() || agent.settings.expects_order && agent.is_placed) {
            return;
        }
        if agent.route.len() > 2 + agent.size() as usize && fellows.next().is_none() {
            return;
        }
        let (here, goal) = (agent.cell, agent.route[0].cell);
        if !is_shut_out && self.is_vacant(graph, id, goal) {
            return self.reserve_home(id, goal);
        }
        let way = self.way_to_room(map, graph, id).or_else(|| {
            self.agents[id].missed.get_or_insert(graph.layout().pos(goal));
            let stays =
                (is_shut_out || self.is_next_to_occupant(id, goal)) && self.is_vacant(graph, id, here);
            if stays { Some(vec![here]) } else { self.way_to_overflow(map, graph, id) }
        });
        if let Some(way) = way {
            self.move_home(id, &way);
            self.reroute(map, id);
        } else if let agent = &self.agents[id]
            && !agent.has_order
            && agent.is_placed
            && !agent.is_evicted
            && agent.may_rest_on(graph, here)
            && graph.is_open(here)
        {
            // With no home it would be pushed about for ever.
            self.take_over(id);
        }
    }

    /// Sends an agent along cells, the last of which becomes its home.
    pub(super) fn move_home(&mut self, id: AgentId, way: &[Cell]) {
        self.agents[id].progress.shortest = way.len() + 1;
        self.give_up_home(id);
        self.set_route(id, way);
        self.reserve_home(id, way[way.len() - 1]);
    }

    /// Whether the agent's next step would take it onto the one who rests on its goal.
    fn is_next_to_occupant(&self, id: AgentId, goal: Cell) -> bool {
        let agent = &self.agents[id];
        let residents = |anchor| {
            footprint(&self.occupancy.layout, anchor, agent.size())
                .filter_map(|cell| self.occupancy.tables.homes.get(cell))
        };
        let is_step = agent.route.last().is_some_and(|stop| stop.way.is_some());
        is_step
            && agent.ahead(1).is_some_and(|next| {
                self.is_on_quarry(id, next)
                    || residents(next)
                        .any(|other| other != id && residents(goal).any(|at_goal| at_goal == other))
            })
    }

    fn is_on_quarry(&self, id: AgentId, anchor: Cell) -> bool {
        let (agent, layout) = (&self.agents[id], &self.occupancy.layout);
        agent.quarry.is_some_and(|tiles| {
            footprint(layout, anchor, agent.size())
                .any(|cell| tiles.range(layout.level_of(cell).shape, layout.pos(cell)) == 0.0)
        })
    }

    /// The route to the vacant place nearest to a goal that is taken.
    fn way_to_overflow(&mut self, map: &Map, graph: &Graph, id: AgentId) -> Option<Vec<Cell>> {
        let agent = &self.agents[id];
        let mut cells: Vec<Cell> = agent.route.cells().collect();
        // No way leads on through a zone.
        if cells.len() > 1 && graph.ends_move(cells[cells.len() - 1]) {
            cells.pop();
        }
        let (planned, goal) = (cells.len(), *cells.last()?);
        let onward = map.scratch_pool.with(|scratch| self.way_to_vacancy(graph, id, goal, scratch));
        if let Some(onward) = &onward {
            match cells.iter().position(|&cell| cell == onward[0]) {
                Some(index) => cells.truncate(index + 1),
                None => cells.extend(onward.iter().rev().skip(1)),
            }
        }
        if onward.is_none() || !self.can_afford(graph, id, cells.iter().copied()) {
            cells
                .truncate(cells.iter().take(planned).rposition(|&cell| self.is_vacant(graph, id, cell))? + 1);
        }
        Some(cells)
    }

    /// For an agent that cannot move: if it has no order, where it stands is its home. If it has
    /// one, it keeps no place from others that it may never come to.
    pub(super) fn reserve_home_in_place(&mut self, id: AgentId) {
        let agent = &self.agents[id];
        if !agent.is_resting() {
            self.give_up_home(id);
        } else if agent.home.is_none() && agent.is_placed {
            self.reserve_home(id, agent.cell);
        }
    }

    pub(super) fn is_vacant(&self, graph: &Graph, id: AgentId, anchor: Cell) -> bool {
        let agent = &self.agents[id];
        let is_others = |claim: Option<AgentId>| claim.is_some_and(|other| other != id);
        // One that is stuck on its way keeps no room from those who wait for it, nor from those who must get out from under it.
        let is_kept = |&other: &AgentId| {
            let other = &self.agents[other];
            !(agent.waits_for_room && other.progress.is_reported
                || agent.is_evicted && agent.is_placed && !other.is_placed)
        };

        // One that lies on another does not count on that one to leave.
        agent.may_rest_on(graph, anchor)
            && (anchor == agent.cell || !self.is_on_quarry(id, anchor))
            && footprint(&self.occupancy.layout, anchor, agent.size()).all(|cell| {
                !is_others(self.occupancy.tables.homes.get(cell).filter(is_kept))
                    && !self.is_planted_on(id, cell)
                    && (!agent.is_evicted || !self.occupancy.stacked.contains_key(&cell))
                    && (agent.is_placed
                        || !is_others(self.occupancy.holder(cell))
                        || !self.overlaps_own(id, cell))
            })
    }

    /// Whether the holder of a cell is one of those on whom an agent lies.
    fn overlaps_own(&self, id: AgentId, cell: Cell) -> bool {
        let agent = &self.agents[id];
        footprint(&self.occupancy.layout, agent.cell, agent.size())
            .any(|own| self.occupancy.holder(own) == self.occupancy.holder(cell))
    }

    /// The cells from the nearest vacant place back to `goal`. Ties go to the agent's side.
    fn way_to_vacancy(
        &mut self,
        graph: &Graph,
        id: AgentId,
        goal: Cell,
        Scratch { tree, .. }: &mut Scratch,
    ) -> Option<Vec<Cell>> {
        let (from, at) = (self.agents[id].motion.to, self.agents[id].cell);
        let tie = cost::step(cost::STRAIGHT as f32 / 2.0, graph.cheapest());
        let (mut nearest, mut best, mut budget) = (None, None::<(f64, u32)>, Budget::unlimited());
        let note = |slot, node: Node| {
            if nearest.is_some_and(|nearest| node.cost > nearest + tie) {
                return true;
            }
            // A zone is entered from the agent's route or not at all, and no ledge is left for good.
            let is_within_reach =
                |cell| cell == at || !graph.ends_move(cell) && leaps::can_return(graph, goal, cell);
            if self.is_vacant(graph, id, node.cell()) && is_within_reach(node.cell()) {
                let level = graph.layout().level_of(node.cell());
                let range = level.shape.range(level.pos(node.cell()), from);
                nearest = nearest.or(Some(node.cost));
                best = best.filter(|best| best.0 <= range).or(Some((range, slot)));
            }
            false
        };
        tree.reset(graph.layout().len(), tie / 4, QueueOrder::Exact);
        tree.add_start(goal, 0, 0);
        tree.run(&Forward::all(graph), &ZeroEstimate, note, RunOptions::ONCE, &mut budget);
        self.credit.routes -= budget.spent() as i64;
        best.map(|(_, slot)| tree.ancestors(slot).map(Node::cell).collect())
    }

    fn reserve_home(&mut self, id: AgentId, anchor: Cell) {
        let (layout, size) = (self.occupancy.layout.clone(), self.agents[id].size());
        for cell in footprint(&layout, anchor, size) {
            let owner = self.occupancy.tables.homes.get(cell);
            if let Some(owner) = owner
                .filter(|&owner| self.agents[owner].progress.is_reported || !self.agents[owner].is_placed)
            {
                self.give_up_home(owner);
            }
        }
        let (agent, occupancy) = (&mut self.agents[id], &mut self.occupancy);
        (agent.home, agent.is_evicted) = (Some(anchor), false);
        footprint(&occupancy.layout, anchor, agent.size())
            .for_each(|cell| occupancy.tables.homes.set(cell, id));
    }

    /// Gives up a home in a way that may leave room for those who rest further out.
    pub(super) fn depart(&mut self, id: AgentId) {
        self.departures += u64::from(self.agents[id].home.is_some());
        self.agents[id].missed = None;
        self.give_up_home(id);
    }

    pub(super) fn give_up_home(&mut self, id: AgentId) {
        let (agent, occupancy) = (&mut self.agents[id], &mut self.occupancy);
        if let Some(home) = agent.home.take() {
            footprint(&occupancy.layout, home, agent.size())
                .for_each(|cell| occupancy.tables.homes.release(cell, id));
        }
    }

    /// Rather than squeeze past one of its own group, an agent takes that one's home and hands on its own.
    pub(super) fn trade_homes(&mut self, graph: &Graph, id: AgentId) {
        let agent = &self.agents[id];
        let Some((next, home)) = agent.ahead(1).zip(agent.home) else {
            return;
        };
        let Some(other_id) = self.occupancy.holder(next).filter(|&other| other != id) else { return };
        let other = &self.agents[other_id];
        let is_at_home = other.is_resting()
            && other.home == Some(next)
            && !other.is_fixed_for(agent)
            && other.role == Role::Free
            && !other.is_in_chain;
        let is_fellow = agent.group.is_some()
            && other.group == agent.group
            && other.mover.has_same_rules(&agent.mover)
            && agent.limit().is_none();
        // One that has arrived in an area is not handed a place outside it.
        let keeps_its_goal = || {
            other
                .area
                .as_ref()
                .is_none_or(|area| target::is_met(graph, area, home) || !target::is_met(graph, area, next))
        };
        let may_stay = || agent.may_rest_on(graph, next) && other.may_rest_on(graph, home);
        if is_at_home && may_stay() && is_fellow && keeps_its_goal() {
            let (here, rank) = (agent.cell, agent.rank);
            let rest: Vec<Cell> = agent.route.iter().rev().skip(1).map(|stop| stop.cell).collect();
            for id in [id, other_id] {
                self.give_up_home(id);
            }
            self.set_route(id, &[here, next]);
            self.set_route(other_id, &rest);
            self.reserve_home(id, next);
            self.reserve_home(other_id, home);
            let other = &mut self.agents[other_id];
            other.rank = rank;
            other.progress.shortest = rest.len();
            other.progress.restart(self.now);
            self.wake_at(other_id, (self.now + 1).max(self.agents[other_id].motion.end));
        }
    }
}
