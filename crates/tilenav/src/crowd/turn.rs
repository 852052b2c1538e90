//! One agent's turn, and the chain of pushes that it starts.

use super::agent::{GivingUp, Priority, Rank, Role};
use super::choices::{Choice, LONGEST_PARTING};
use super::motion::{Motion, MotionKind, SECOND, Time};
use super::occupancy::footprint;
use super::{AgentId, Crowd, Event, leaps};
use crate::Map;
use crate::index::Graph;
use crate::query::target;
use crate::store::Cell;

/// The most agents that one push moves.
const LONGEST_CHAIN: usize = 200;

/// Steps between two looks for room, by an agent that rests outside its goal.
const ROOM_POLL: Time = 4;

/// The agents that are waiting to hear whether the next one makes way.
#[derive(Clone, Debug, Default)]
pub(super) struct Chain {
    links: Vec<(AgentId, Choice)>,
    pub wanted: Vec<Cell>,
    /// When those who cannot move should try again.
    pub retry: Time,
    /// Those who could not move.
    stayers: Vec<AgentId>,
    pub near: Vec<AgentId>,
}

impl Chain {
    pub fn first_pusher(&self) -> Option<AgentId> {
        self.links.first().map(|link| link.0)
    }
}

impl Crowd {
    pub(super) fn take_turn(&mut self, map: &Map, id: AgentId) {
        if !self.agents[id].is_placed {
            self.vacate(id);
            self.occupy(id);
        }
        let agent = &self.agents[id];
        let mover = agent.mover.clone();
        if agent.motion.end > self.now || agent.cell == Cell::OUTSIDE {
            // One that is pushed along its route never comes to take a step of its own.
            if agent.route.len() < agent.progress.shortest {
                self.note_gain(id);
            }
            return;
        }
        let Ok(graph) = map.graph(&mover) else {
            self.agents[id].push = crate::geometry::Vector::ZERO;
            return self.reserve_home_in_place(id);
        };
        if self.yield_to_push(&graph, id) {
            return;
        }
        let agent = &self.agents[id];
        if agent.is_frozen() {
            return self.reserve_home_in_place(id);
        }
        self.agents[id].zones.is_inside = graph.ends_move(agent.cell);
        self.yield_to_fixtures(id);
        if self.waits_at_gate(&graph, id) {
            return;
        }
        match self.agents[id].role {
            Role::Free => {}
            Role::Held if self.agents[id].is_resting() => return,
            // A long search is no progress.
            Role::Held => {
                self.note_progress(id);
                return self.wake_at(id, self.now + self.agents[id].step_time());
            }
            Role::InPlan(number) => return self.follow_plan(map, &graph, id, number),
        }
        let agent = &self.agents[id];
        if !agent.has_order && agent.is_placed && agent.requests.giving_up == Some(GivingUp::Due) {
            self.agents[id].requests.giving_up = Some(GivingUp::Unreported);
            return self.stay_here(id);
        }
        self.seek_home(map, &graph, id);
        self.settle_behind_fellows(map, &graph, id);
        self.note_progress(id);
        if self.agents[id].is_resting() && self.agents[id].is_placed && self.rest(map, &graph, id) {
            return;
        }
        let agent = &self.agents[id];
        if !agent.is_placed && self.has_failed_to_part(&graph, id) {
            // It has no room to part in, but the other may have.
            let (next_look, is_resting) = (self.now + ROOM_POLL * agent.step_time(), agent.is_resting());
            self.evict_holders(id);
            if is_resting {
                return self.wake_at(id, next_look);
            }
        }
        let agent = &self.agents[id];
        let (firm_until, rank) = (agent.firm_until, agent.priority(id));
        let may_move = firm_until <= self.now;
        if may_move {
            self.chain.retry = self.now + agent.step_time();
            self.make_move(map, id, rank);
            self.tell_stayers(id);
        } else {
            self.wake_at(id, firm_until);
        }
        self.escalate(id, may_move);
    }

    fn has_failed_to_part(&self, graph: &Graph, id: AgentId) -> bool {
        let agent = &self.agents[id];
        let is_big = |other: AgentId| self.agents[other].size() > 1;
        // In a wall it has only one way to go, and off a big one few.
        let longest = if !graph.is_open(agent.cell) {
            2
        } else if is_big(id) || self.occupancy.holder_under(agent, is_big).is_some() {
            LONGEST_PARTING / 4
        } else {
            2 * LONGEST_PARTING
        };
        agent.is_resting() && agent.home.is_none() || agent.stall(self.now) >= longest
    }

    /// Tells the game if an agent's route leads onto a gate next. It asks again unless it is told to stand still meanwhile.
    fn waits_at_gate(&mut self, graph: &Graph, id: AgentId) -> bool {
        let agent = &self.agents[id];
        let is_gate =
            |&next: &Cell| graph.gate(agent.cell, next).is_some() && graph.way(agent.cell, next).is_some();
        let (from, next) =
            (agent.motion.to, graph.mover.has_gates().then(|| agent.ahead(1).filter(is_gate)).flatten());
        self.agents[id].is_at_gate = next.is_some();
        let Some(next) = next else { return false };
        self.events.push((id, Event::AtGate { from, to: graph.layout().pos(next) }));
        self.leave_joint_move(id);
        self.wake_at(id, self.now + self.agents[id].step_time());
        true
    }

    /// Takes a step of a joint plan, and pushes aside any who are no part of it. Tells whether it could.
    pub(super) fn force_step(&mut self, map: &Map, graph: &Graph, id: AgentId, choice: Choice) -> bool {
        self.agents[id].is_in_chain = true;
        let has_moved = self.try_choice(map, graph, id, choice, (Rank::FIRST, id));
        self.agents[id].is_in_chain = false;
        self.tell_stayers(id);
        has_moved
    }

    /// Has those who could not move in an agent's turn wait until there is a point in trying again.
    fn tell_stayers(&mut self, id: AgentId) {
        while let Some(stayer) = self.chain.stayers.pop() {
            let agent = &mut self.agents[stayer];
            agent.firm_until = self.chain.retry;
            if stayer == id || !agent.is_resting() && agent.wake.is_none() {
                self.wake_at(stayer, self.chain.retry);
            }
        }
    }

    /// Ends the order of an agent at the end of its route, unless it finds room that is better than that.
    fn rest(&mut self, map: &Map, graph: &Graph, id: AgentId) -> bool {
        let agent = &mut self.agents[id];
        let next_look = self.now + ROOM_POLL * agent.step_time().max(SECOND / 16);
        if !agent.may_rest_on(graph, agent.cell) {
            // It has found nowhere better, so far.
            if std::mem::take(&mut agent.has_order) {
                self.events.push((id, Event::Lost));
            }
            self.wake_at(id, next_look);
            return true;
        }
        let is_outside = (agent.has_order || agent.waits_for_room)
            && agent.room_wanted().is_some_and(|area| !target::is_met(graph, &area, agent.cell));
        let way_in = if is_outside { self.way_to_room(map, graph, id) } else { None };
        match (self.agents[id].has_order, way_in) {
            (true, Some(way)) => {
                self.move_home(id, &way);
                return false;
            }
            (false, Some(_)) => self.events.push((id, Event::Lost)),
            (had_order, None) => {
                let agent = &mut self.agents[id];
                agent.zones.origin = agent.motion.to;
                if agent.requests.giving_up.take_if(|stage| *stage == GivingUp::Unreported).is_some()
                    && !had_order
                {
                    self.events.push((id, Event::GaveUp(agent.motion.to)));
                }
                if had_order {
                    agent.turn_and_pay(graph, agent.end_facing, || 0);
                    agent.has_order = false;
                    self.events.push((id, Event::Arrived(agent.motion.to)));
                    self.is_at_stop |= agent.is_stop;
                    agent.departures_seen = self.departures;
                }
                if is_outside && agent.waits_for_room {
                    self.wake_at(id, next_look);
                }
            }
        }
        true
    }

    /// Moves the agent to the best cell that it can get. Tells whether it moved.
    fn make_move(&mut self, map: &Map, id: AgentId, rank: Priority) -> bool {
        let mover = self.agents[id].mover.clone();
        let pusher = self.chain.links.last().map(|link| link.0);
        let has_moved = map.graph(&mover).is_ok_and(|graph| {
            if pusher.is_some() {
                self.agents[id].note_press(self.now);
            }
            self.agents[id].is_in_chain = true;
            let (choices, partner) = self.choices(map, &graph, id, pusher);
            let left = self.agents[id].cell;
            let taken = choices.iter().position(|&choice| self.try_choice(map, &graph, id, choice, rank));
            self.agents[id].is_in_chain = false;
            if let Some(partner) = partner.filter(|&partner| {
                taken.is_some_and(|index| index + 1 < choices.len()) && Some(partner) != pusher
            }) {
                self.pull(map, partner, left);
            }
            taken.is_some()
        });
        if !has_moved {
            let agent = &mut self.agents[id];
            agent.note_press(self.now);
            agent.firm_until = Time::MAX;
            agent.firm_rank = rank;
            self.chain.stayers.push(id);
        }
        has_moved
    }

    fn try_choice(&mut self, map: &Map, graph: &Graph, id: AgentId, choice: Choice, rank: Priority) -> bool {
        let (agent, layout) = (&self.agents[id], graph.layout());
        let (size, depth) = (agent.size(), self.chain.links.len());
        if !self.may_take(graph, id, choice) {
            return false;
        }
        let cells = footprint(layout, choice.cell, size);
        let is_stacked = |cell| self.occupancy.stacked.contains_key(&cell);
        let is_on_stack = self.occupancy.is_on_stack(agent);
        // One that stands in the way of a plan has to get out of it somehow.
        let keeps_off_plans = agent.role == Role::Free
            && !footprint(layout, agent.cell, size).any(|cell| self.plans.has_booked(cell));
        for cell in cells.clone().filter(|&cell| self.occupancy.holder(cell) != Some(id)) {
            if keeps_off_plans && self.plans.has_booked(cell) {
                return false;
            }
            let is_barred = if is_on_stack {
                self.is_under_stranger(id, cell)
            } else {
                is_stacked(cell) || self.chain.wanted.contains(&cell)
            };
            if is_barred {
                return false;
            }
            let Some(holder) = self.occupancy.holder(cell) else { continue };
            if depth >= 2 && self.chain.links[0].0 == holder {
                return self.rotate(map, id, choice);
            }
            let other = &self.agents[holder];
            if other.motion.end > self.now {
                self.chain.retry = self.chain.retry.min(other.motion.end);
                return false;
            }
            if depth == LONGEST_CHAIN || !self.gives_way(holder, id, rank) {
                return false;
            }
        }
        let already_wanted = self.chain.wanted.len();
        self.chain.wanted.extend(cells.clone());
        self.chain.links.push((id, choice));
        let is_vacated =
            cells.into_iter().all(|cell| match self.occupancy.holder(cell).filter(|&holder| holder != id) {
                Some(holder) => {
                    self.agents[holder].motion.end <= self.now
                        && self.gives_way(holder, id, rank)
                        && self.make_move(map, holder, rank)
                }
                None => true,
            });
        self.chain.links.pop();
        self.chain.wanted.truncate(already_wanted);
        let has_rotated = self.agents[id].motion.end > self.now;
        has_rotated
            || is_vacated && self.occupancy.is_free(id, choice.cell, size) && self.step(graph, id, choice)
    }

    /// For how many steps the agent that has started the chain of pushes has been held up.
    pub(super) fn stall_of_first_pusher(&self) -> u64 {
        self.chain.links.first().map_or(0, |link| self.agents[link.0].stall(self.now))
    }

    fn gives_way(&self, id: AgentId, pusher: AgentId, rank: Priority) -> bool {
        let (agent, pusher) = (&self.agents[id], &self.agents[pusher]);
        // A rival cannot have it moved by pushing a third agent at it.
        let first = self.chain.links.first().map_or(pusher, |link| &self.agents[link.0]);
        !agent.is_in_chain
            && agent.role == Role::Free
            && !agent.is_immovable_for(pusher)
            && (agent.size() == 1 || !agent.goes_before(first))
            && !agent.is_fixed_for(first)
            && (agent.firm_until <= self.now || rank < agent.firm_rank)
    }

    fn step(&mut self, graph: &Graph, id: AgentId, choice: Choice) -> bool {
        match self.fit(id, self.free_motion(graph, id, choice.cell, choice.way)) {
            Ok(motion) => {
                self.take(graph, id, choice, motion);
                true
            }
            Err(clear) => {
                self.chain.retry = self.chain.retry.min(clear.max(self.now + 1));
                false
            }
        }
    }

    fn take(&mut self, graph: &Graph, id: AgentId, choice: Choice, motion: Motion) {
        if motion.kind == MotionKind::Leap
            && let Some(&(pusher, _)) = self.chain.links.first()
        {
            self.agents[id].wait_on_landing = self.agents[pusher].step_time() + 1;
            self.agents[id].firm_rank = self.agents[pusher].priority(pusher);
        }
        let agent = &mut self.agents[id];
        let from = agent.cell;
        let fall = || graph.fall_from(from).map_or(crate::cost::STRAIGHT, |fall| fall.cost);
        agent.turn_and_pay(graph, choice.way, || graph.way(from, choice.cell).map_or_else(fall, |way| way.1));
        agent.zones.is_inside = graph.ends_move(choice.cell);
        agent.zones.is_setting_out = agent.zones.is_setting_out && !graph.is_open(from);
        self.commit(id, choice.cell, motion);
        self.follow_choice(id, choice);
        if self.agents[id].is_held_by_zone() {
            // It may have come by a short cut.
            self.set_route(id, &[choice.cell]);
        }
    }

    /// Has a partner follow into the cell that was just left.
    fn pull(&mut self, map: &Map, id: AgentId, cell: Cell) {
        let agent = &self.agents[id];
        let mover = agent.mover.clone();
        let is_able = agent.motion.end <= self.now
            && !agent.is_in_chain
            && agent.firm_until != Time::MAX
            && agent.role == Role::Free;
        let is_free = self.occupancy.holder(cell).is_none()
            && !self.plans.has_booked(cell)
            && !self.chain.wanted.contains(&cell)
            && !self.occupancy.stacked.contains_key(&cell);
        if is_able
            && is_free
            && let Ok(graph) = map.graph(&mover)
            && let Some(choice) = Choice::toward(&graph, agent.cell, cell)
            && self.may_take(&graph, id, choice)
            && leaps::can_return(&graph, agent.cell, cell)
        {
            self.step(&graph, id, choice);
        }
    }

    /// Moves a whole ring of agents at once, each into the next one's cell.
    fn rotate(&mut self, map: &Map, last: AgentId, choice: Choice) -> bool {
        let mut ring = Vec::new();
        for &(id, choice) in self.chain.links.iter().chain(&[(last, choice)]) {
            let agent = &self.agents[id];
            let is_simple = agent.size() == 1
                && agent.is_placed
                && choice.way.is_some()
                && !agent.is_fixed()
                && agent.role == Role::Free;
            let (true, Ok(graph)) = (is_simple, map.graph(&agent.mover)) else { return false };
            ring.push((id, choice, self.free_motion(&graph, id, choice.cell, choice.way), agent.motion));
        }
        let end = ring.iter().map(|member| member.2.end).max().unwrap_or(self.now);
        for (id, choice, motion, _) in &mut ring {
            motion.end = end;
            self.agents[*id].motion = *motion;
            self.occupancy.tables.holders.set(choice.cell, *id);
        }
        let is_clear = ring.iter().all(|(id, _, motion, _)| self.is_clear(*id, motion));
        for (id, choice, motion, before) in ring {
            let mover = self.agents[id].mover.clone();
            if is_clear && let Ok(graph) = map.graph(&mover) {
                self.take(&graph, id, choice, motion);
            } else {
                self.agents[id].motion = before;
                self.occupancy.tables.holders.set(self.agents[id].cell, id);
            }
        }
        is_clear
    }
}
