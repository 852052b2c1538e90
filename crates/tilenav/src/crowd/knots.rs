//! Searches the joint moves of agents that single steps do not get past each other, one knot at a time.

use std::collections::VecDeque;

use super::agent::{Agent, RESTLESS, Role};
use super::arena::Arena;
use super::motion::Time;
use super::plans::{Purpose, Slide};
use super::puzzle::{Demand, Move, Solver};
use super::remedies::TIME_SHARE;
use super::{AgentId, Crowd};
use crate::random::Random;
use crate::search::Outcome;
use crate::store::{Cell, ChunkId};
use crate::{Budget, Map};

/// The work allowed for sorting in an agent's first search. It grows fourfold with each that follows, up to a limit.
const SORTING_WORK: u64 = 16_000_000;
const MOST_EFFORT: u32 = 3;

/// Steps without progress after which an agent asks for a search, and after which it does so even in a queue that moves.
const KNOTTED: u64 = 16;
const LONGEST_QUEUEING: u64 = 256;
/// Steps between two attempts to begin a search.
const RETRY: Time = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct Knots {
    /// Agents that have asked for a search.
    waiting: VecDeque<AgentId>,
    search: Option<Search>,
}

#[derive(Clone, Debug)]
struct Search {
    arena: Arena,
    solver: Solver,
    spent: u64,
}

/// Whether single steps have had their chance to get an agent on.
fn is_knotted(agent: &Agent, now: Time) -> bool {
    if agent.is_resting() || agent.tangle.next_search > now || agent.role != Role::Free || !agent.is_placed {
        return false;
    }
    let (stall, is_queueing) = (agent.stall(now), agent.progress.is_queueing(now, KNOTTED * agent.beat()));
    stall >= LONGEST_QUEUEING
        || !is_queueing && (stall >= KNOTTED || agent.progress.unrest >= RESTLESS && !agent.has_order)
}

impl Knots {
    pub fn has_work(&self) -> bool {
        self.search.is_some() || !self.waiting.is_empty()
    }
}

impl Crowd {
    pub(super) fn consider_search(&mut self, id: AgentId) {
        let agent = &mut self.agents[id];
        if is_knotted(agent, self.now) && !std::mem::replace(&mut agent.tangle.is_waiting, true) {
            self.knots.waiting.push_back(id);
        }
    }

    pub(super) fn untangle(&mut self, map: &Map, budget: &mut Budget) {
        if let Some(search) = self.knots.search.take() {
            self.search_on(search, budget);
        } else if let Some(id) = self.knots.waiting.pop_front() {
            self.begin_search(map, id, budget);
        }
    }

    /// Lets go of all who are held for the search.
    pub(super) fn cancel_search(&mut self) {
        if let Some(search) = self.knots.search.take() {
            search.arena.members.into_iter().for_each(|id| self.release(id));
        }
    }

    pub(super) fn cancel_search_in(&mut self, chunks: &[ChunkId]) {
        let is_inside = |cell: &Cell| chunks.binary_search(&cell.chunk()).is_ok();
        if self.knots.search.as_ref().is_some_and(|search| search.arena.cells.iter().any(is_inside)) {
            self.cancel_search();
        }
    }

    fn begin_search(&mut self, map: &Map, id: AgentId, budget: &mut Budget) {
        let Some(agent) = self.agents.get_mut(id.index()) else { return };
        agent.tangle.is_waiting = false;
        if !is_knotted(agent, self.now) {
            return;
        }
        // The place may be in use by another plan.
        agent.tangle.next_search = self.now + RETRY * agent.beat();
        let stops = agent.route.len();
        budget.spend(10 * stops as u64);
        // To get to the head of a queue that is barred would only upset it.
        if self.is_barred_within(id, stops) {
            return;
        }
        let agent = &self.agents[id];
        let effort = agent.tangle.searches.min(MOST_EFFORT);
        let Some((arena, puzzle)) = self.cut_out(map, id, effort, budget) else { return };
        let random = Random(self.random.below(u32::MAX).into());
        if puzzle.pieces[0].target == Some(puzzle.pieces[0].start) {
            return;
        }
        // One that has arrived must not drive another off its goal, or they would take turns for ever.
        let demand = if self.agents[id].has_order { Demand::FirstTarget } else { Demand::AllTargets };
        let solver = Solver::new(puzzle, demand, SORTING_WORK << (2 * effort), random, budget);
        for &id in &arena.members {
            let agent = &mut self.agents[id];
            (agent.role, agent.tangle.searches) = (Role::Held, agent.tangle.searches.saturating_add(1));
        }
        self.knots.search = Some(Search { arena, solver, spent: 0 });
    }

    fn search_on(&mut self, mut search: Search, budget: &mut Budget) {
        let outcome = search.solver.run(budget);
        search.spent += budget.spent();
        let leader = &self.agents[search.arena.members[0]];
        match outcome {
            Outcome::Found(moves) => {
                let Arena { cells, members, .. } = &search.arena;
                for &id in members {
                    self.release(id);
                }
                let slide = |step: &Move| Slide {
                    id: members[usize::from(step.piece)],
                    from: cells[usize::from(step.from)],
                    to: cells[usize::from(step.to)],
                };
                self.adopt_plan(&moves.iter().map(slide).collect::<Vec<_>>(), Purpose::Untangle);
            }
            Outcome::Paused => self.knots.search = Some(search),
            Outcome::Exhausted => {
                // They stood still during the search, so now they are left alone for as long.
                let respite: Time = search.spent * u64::from(TIME_SHARE);
                let failures = leader.tangle.searches.saturating_sub(MOST_EFFORT).min(6);
                for (index, &id) in search.arena.members.iter().enumerate() {
                    // Another leads the next search, as it may have better luck.
                    self.agents[id].tangle.next_search =
                        self.now + (respite << (failures + u32::from(index == 0)));
                    self.release(id);
                }
            }
        }
    }
}
