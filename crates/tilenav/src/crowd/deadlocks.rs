//! Searches the joint moves of agents that single steps do not get past each other, one deadlock at a time.

use std::collections::VecDeque;

use super::agent::Role;
use super::joint_search::{Demand, Move, Solver};
use super::motion::Time;
use super::plans::{PlannedStep, Purpose};
use super::remedies::TIME_SHARE;
use super::window::Window;
use super::{AgentId, Crowd};
use crate::random::Random;
use crate::search::Outcome;
use crate::store::{Cell, ChunkId};
use crate::{Budget, Map};

/// The work allowed for sorting in an agent's first search. It grows fourfold with each that follows, up to a limit.
const SORTING_WORK: u64 = 16_000_000;
const MOST_EFFORT: u32 = 3;

/// Steps between two attempts to begin a search.
const RETRY: Time = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct Deadlocks {
    /// Agents that have asked for a search.
    pub waiting: VecDeque<AgentId>,
    search: Option<Search>,
}

#[derive(Clone, Debug)]
struct Search {
    window: Window,
    solver: Solver,
    spent: u64,
}

impl Deadlocks {
    pub fn has_work(&self) -> bool {
        self.search.is_some() || !self.waiting.is_empty()
    }
}

impl Crowd {
    pub(super) fn resolve_deadlock(&mut self, map: &Map, budget: &mut Budget) {
        if let Some(search) = self.deadlocks.search.take() {
            self.search_on(search, budget);
        } else if let Some(id) = self.deadlocks.waiting.pop_front() {
            self.begin_search(map, id, budget);
        }
    }

    /// Lets go of all who are held for the search.
    pub(super) fn cancel_search(&mut self) {
        if let Some(search) = self.deadlocks.search.take() {
            search.window.members.into_iter().for_each(|id| self.release(id));
        }
    }

    pub(super) fn cancel_search_in(&mut self, chunks: &[ChunkId]) {
        let is_inside = |cell: &Cell| chunks.binary_search(&cell.chunk()).is_ok();
        if self.deadlocks.search.as_ref().is_some_and(|search| search.window.cells.iter().any(is_inside)) {
            self.cancel_search();
        }
    }

    fn begin_search(&mut self, map: &Map, id: AgentId, budget: &mut Budget) {
        let Some(agent) = self.agents.get_mut(id.index()) else { return };
        agent.requests.awaits_search = false;
        if !agent.is_deadlocked(self.now) {
            return;
        }
        // The place may be in use by another plan.
        agent.requests.next_search = self.now + RETRY * agent.step_time();
        let stops = agent.route.len();
        budget.spend(10 * stops as u64);
        // To get to the head of a queue that is barred would only upset it.
        if self.is_barred_within(id, stops) {
            return;
        }
        let agent = &self.agents[id];
        let effort = agent.requests.searches.min(MOST_EFFORT);
        let Some((window, problem)) = self.cut_out(map, id, effort, budget) else { return };
        let random = Random(self.random.below(u32::MAX).into());
        if problem.pieces[0].target == Some(problem.pieces[0].start) {
            return;
        }
        // One that has arrived must not drive another off its goal, or they would take turns for ever.
        let demand = if self.agents[id].has_order { Demand::FirstTarget } else { Demand::AllTargets };
        let solver = Solver::new(problem, demand, SORTING_WORK << (2 * effort), random, budget);
        for &id in &window.members {
            let agent = &mut self.agents[id];
            agent.role = Role::Held;
            agent.requests.searches = agent.requests.searches.saturating_add(1);
        }
        self.deadlocks.search = Some(Search { window, solver, spent: 0 });
    }

    fn search_on(&mut self, mut search: Search, budget: &mut Budget) {
        let outcome = search.solver.run(budget);
        search.spent += budget.spent();
        let leader = &self.agents[search.window.members[0]];
        match outcome {
            Outcome::Found(moves) => {
                let Window { cells, members, .. } = &search.window;
                for &id in members {
                    self.release(id);
                }
                let slide = |step: &Move| PlannedStep {
                    id: members[usize::from(step.piece)],
                    from: cells[usize::from(step.from)],
                    to: cells[usize::from(step.to)],
                };
                self.adopt_plan(&moves.iter().map(slide).collect::<Vec<_>>(), Purpose::JointSearch);
            }
            Outcome::Paused => self.deadlocks.search = Some(search),
            Outcome::Exhausted => {
                // They stood still during the search, so now they are left alone for as long.
                let respite: Time = search.spent * u64::from(TIME_SHARE);
                let failures = leader.requests.searches.saturating_sub(MOST_EFFORT).min(6);
                let is_hopeless = leader.requests.searches > MOST_EFFORT;
                for (index, &id) in search.window.members.iter().enumerate() {
                    self.agents[id].requests.is_hopeless |= is_hopeless;
                    // Another leads the next search, as it may have better luck.
                    self.agents[id].requests.next_search =
                        self.now + (respite << (failures + u32::from(index == 0)));
                    self.release(id);
                }
            }
        }
    }
}
