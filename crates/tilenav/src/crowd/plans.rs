//! Carries out a list of moves that several agents are to make.
//!
//! Only the order in which agents come onto each tile is kept, so they move at once wherever they can, each
//! at its own speed (Hönig et al. 2019).

use std::collections::{BTreeMap, VecDeque};

use super::agent::Role;
use super::choices::Choice;
use super::motion::Time;
use super::occupancy::footprint;
use super::{AgentId, Crowd};
use crate::Map;
use crate::index::Graph;
use crate::store::Cell;

/// A plan is given up when none of its agents has moved for this many steps.
const PATIENCE: Time = 6;

/// One step of one agent.
#[derive(Clone, Copy, Debug)]
pub(super) struct PlannedStep {
    pub id: AgentId,
    pub from: Cell,
    pub to: Cell,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Purpose {
    /// It serves all who are in it, so each of its steps counts as progress.
    JointSearch,
    Shove,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Plans {
    /// Who is yet to come onto each cell, in order.
    bookings: BTreeMap<Cell, VecDeque<AgentId>>,
    by_number: BTreeMap<u64, Plan>,
    count: u64,
}

#[derive(Clone, Debug)]
struct Plan {
    /// For those who are not done: the cells to step to, the next one last.
    steps: BTreeMap<AgentId, Vec<Cell>>,
    cells: Vec<Cell>,
    deadline: Time,
    purpose: Purpose,
}

impl Plans {
    #[inline]
    pub fn has_booked(&self, cell: Cell) -> bool {
        self.bookings.contains_key(&cell)
    }
}

impl Crowd {
    pub(super) fn adopt_plan(&mut self, steps: &[PlannedStep], purpose: Purpose) {
        let mut plan = Plan { steps: BTreeMap::new(), cells: Vec::new(), deadline: self.now, purpose };
        let mut bookings = BTreeMap::<Cell, VecDeque<AgentId>>::new();
        for &PlannedStep { id, from, to } in steps.iter().rev() {
            let [old, new] =
                [from, to].map(|cell| footprint(&self.occupancy.layout, cell, self.agents[id].size()));
            for cell in new.filter(|&cell| old.clone().all(|own| own != cell)) {
                bookings.entry(cell).or_default().push_front(id);
            }
            plan.steps.entry(id).or_default().push(to);
        }
        for (cell, queue) in bookings {
            // A shove may have come here while this plan was searched for.
            if let Some(&other) = self.plans.bookings.get(&cell).and_then(VecDeque::front) {
                self.leave_joint_move(other);
            }
            self.plans.bookings.insert(cell, queue);
            plan.cells.push(cell);
        }
        self.plans.count += 1;
        for &id in plan.steps.keys() {
            self.wake_soon(id);
            let agent = &mut self.agents[id];
            plan.deadline = plan
                .deadline
                .max(self.now.max(agent.motion.end).saturating_add(PATIENCE * agent.step_time()));
            agent.role = Role::InPlan(self.plans.count);
        }
        if !plan.steps.is_empty() {
            self.plans.by_number.insert(self.plans.count, plan);
        }
    }

    /// Takes the agent's next step of its plan, if its turn has come.
    pub(super) fn follow_plan(&mut self, map: &Map, graph: &Graph, id: AgentId, number: u64) {
        let agent = &self.agents[id];
        let plan = self.plans.by_number.get(&number).filter(|plan| self.now <= plan.deadline);
        let next = plan.and_then(|plan| plan.steps.get(&id)?.last().copied());
        let Some(choice) = next.and_then(|next| Choice::toward(graph, agent.cell, next)) else {
            return self.leave_joint_move(id);
        };
        let body = footprint(graph.layout(), choice.cell, agent.size());
        let entered: Vec<Cell> = body.filter(|&cell| self.occupancy.holder(cell) != Some(id)).collect();
        let is_next = |cell| self.plans.bookings.get(cell).is_some_and(|queue| queue.front() == Some(&id));
        let (left, is_gain) =
            (agent.cell, agent.is_resting() || plan.is_some_and(|plan| plan.purpose == Purpose::JointSearch));
        self.chain.retry = self.now + agent.step_time();
        if !(entered.iter().all(is_next) && self.force_step(map, graph, id, choice)) {
            return self.wake_at(id, self.chain.retry);
        }
        for cell in entered {
            if self
                .plans
                .bookings
                .get_mut(&cell)
                .is_some_and(|queue| queue.pop_front().is_some() && queue.is_empty())
            {
                self.plans.bookings.remove(&cell);
            }
        }
        for cell in footprint(graph.layout(), left, self.agents[id].size()) {
            if let Some(&follower) = self.plans.bookings.get(&cell).and_then(VecDeque::front) {
                self.wake_soon(follower);
            }
        }
        let agent = &self.agents[id];
        if is_gain || agent.route.len() < agent.progress.shortest {
            self.note_gain(id);
        }
        let (agent, Some(plan)) = (&self.agents[id], self.plans.by_number.get_mut(&number)) else {
            return;
        };
        // The game says when a link or a leap ends.
        let end = if agent.motion.end == Time::MAX {
            self.now + agent.step_length as Time * agent.step_time()
        } else {
            agent.motion.end
        };
        plan.deadline = plan.deadline.max(end + PATIENCE * agent.step_time());
        if plan.steps.get_mut(&id).is_some_and(|steps| steps.pop().is_some() && steps.is_empty()) {
            plan.steps.remove(&id);
            if plan.steps.is_empty() {
                self.plans.by_number.remove(&number);
            }
            self.release(id);
        }
    }

    /// Ends the search or the plan that an agent is part of, for all who are.
    pub(super) fn leave_joint_move(&mut self, id: AgentId) {
        match self.agents[id].role {
            Role::Free => {}
            Role::Held => self.cancel_search(),
            Role::InPlan(number) => self.cancel_plan(number),
        }
    }

    pub(super) fn cancel_plans(&mut self) {
        while let Some(&number) = self.plans.by_number.keys().next() {
            self.cancel_plan(number);
        }
    }

    fn cancel_plan(&mut self, number: u64) {
        let Some(plan) = self.plans.by_number.remove(&number) else { return };
        for cell in plan.cells {
            // A later plan may have booked a cell with which this one was done.
            let first = self.plans.bookings.get(&cell).and_then(VecDeque::front);
            if first.is_some_and(|id| plan.steps.contains_key(id)) {
                self.plans.bookings.remove(&cell);
            }
        }
        plan.steps.into_keys().for_each(|id| self.release(id));
    }

    /// Has an agent choose its own steps again.
    pub(super) fn release(&mut self, id: AgentId) {
        self.agents[id].role = Role::Free;
        self.ask_for_route(id);
        self.wake_soon(id);
    }
}
