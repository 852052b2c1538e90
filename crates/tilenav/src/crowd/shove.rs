//! Clears a way for a big agent, or past one.
//!
//! A push moves each agent one step, and only at a moment when all stand still. That seldom makes room for a
//! big one. A shove plans several steps for each, and books the tiles so that nobody slips in meanwhile.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::agent::Agent;
use super::corridor::sides;
use super::occupancy::footprint;
use super::plans::{PlannedStep, Purpose};
use super::{AgentId, Crowd};
use crate::store::{Cell, FixedMap};
use crate::{Budget, Map};

/// The work allowed for one shove, and that of looking at one tile.
const SHOVE_WORK: u64 = 300_000;
const TILE_WORK: u64 = 30;
/// How many places an agent looks at to find a way aside, and how many such ways it tries.
const MOST_PLACES: usize = 160;
const MOST_TRIES: usize = 3;
/// The most agents in a row that each clear a way for themselves.
const DEEPEST: usize = 5;
/// A shove takes its leader this many steps further than its own length.
const LANE: usize = 3;
/// The fewest steps between two shoves by one agent.
const PAUSE: u64 = 2;
/// Steps without progress after which an agent also shoves those who go before it.
const LONGEST_YIELDING: u64 = 1000;
/// What a step aside counts, and a tile of a big agent in the way, if that of a small one counts 1.
const STEP: u32 = 2;
const BIG_TILE: u32 = 3;

struct Shove<'a> {
    crowd: &'a Crowd,
    map: &'a Map,
    leader: &'a Agent,
    steps: Vec<PlannedStep>,
    /// Where the steps have changed the crowd.
    holders: FixedMap<Cell, Option<AgentId>>,
    places: FixedMap<AgentId, Cell>,
    /// Those who wait for their ways to be cleared, and the tiles of those ways.
    waiting: Vec<AgentId>,
    wanted: Vec<Cell>,
    budget: Budget,
}

impl Crowd {
    pub(super) fn shove(&mut self, map: &Map, budget: &mut Budget) {
        let Some(id) = self.shovers.pop_front() else { return };
        let Some(leader) = self.agents.get_mut(id.index()) else { return };
        // Where shoves lead nowhere they grow rare, which leaves the place to a joint search.
        let is_in_vain = !leader.progress.is_queueing(self.now, 16 * leader.step_time());
        let pause = if is_in_vain { leader.stall(self.now).min(256) } else { 0 };
        leader.requests.next_shove = self.now + (PAUSE + pause) * leader.step_time();
        let leader = &self.agents[id];
        if !leader.is_placed || !leader.can_join(leader) {
            return;
        }
        let mut shove = Shove {
            crowd: self,
            map,
            leader,
            steps: Vec::new(),
            holders: FixedMap::default(),
            places: FixedMap::default(),
            waiting: Vec::new(),
            wanted: Vec::new(),
            budget: Budget::new(SHOVE_WORK),
        };
        let pairs = leader.route.iter().rev().zip(leader.route.iter().rev().skip(1));
        let lane: Vec<Cell> = pairs
            .map_while(|(stop, next)| stop.way.map(|_| next.cell))
            .take(leader.size() as usize + LANE)
            .take_while(|&cell| shove.extra_cost(id, cell).is_some())
            .collect();
        let is_clear =
            !lane.is_empty() && shove.walk(id, &lane) || lane.len() > 2 && shove.walk(id, &lane[..2]);
        budget.spend(1000 + shove.budget.spent());
        if is_clear {
            let steps = shove.steps;
            self.adopt_plan(&steps, Purpose::Shove);
        }
    }
}

impl<'a> Shove<'a> {
    fn agent(&self, id: AgentId) -> &'a Agent {
        &self.crowd.agents[id]
    }

    fn place(&self, id: AgentId) -> Cell {
        self.places.get(&id).copied().unwrap_or(self.agent(id).cell)
    }

    fn holder(&self, cell: Cell) -> Option<AgentId> {
        self.holders.get(&cell).copied().unwrap_or_else(|| self.crowd.occupancy.holder(cell))
    }

    fn body(&self, id: AgentId, anchor: Cell) -> impl Iterator<Item = Cell> + use<'a> {
        footprint(&self.crowd.occupancy.layout, anchor, self.agent(id).size())
    }

    /// How hard it is to clear a place for an agent; `None` if that cannot be done.
    fn extra_cost(&mut self, id: AgentId, anchor: Cell) -> Option<u32> {
        self.budget.spend(TILE_WORK * (1 + self.agent(id).size().pow(2)) as u64);
        let of_tile = |cell| {
            if self.crowd.plans.has_booked(cell) || self.crowd.occupancy.stacked.contains_key(&cell) {
                return None;
            }
            let Some(other) = self.holder(cell).filter(|&other| other != id) else { return Some(0) };
            let agent = self.agent(other);
            let is_senior =
                agent.goes_before(self.leader) && self.leader.stall(self.crowd.now) < LONGEST_YIELDING;
            let can_move = agent.can_join(self.leader) && !self.waiting.contains(&other) && !is_senior;
            can_move.then_some(if agent.size() > 1 { BIG_TILE } else { 1 })
        };
        self.body(id, anchor).map(of_tile).sum()
    }

    /// Has an agent go along cells, after all who are on them have left. Tells whether it could.
    fn walk(&mut self, id: AgentId, way: &[Cell]) -> bool {
        let (kept, already_wanted) = (self.steps.len(), self.wanted.len());
        for &anchor in way {
            self.wanted.extend(self.body(id, anchor));
        }
        self.waiting.push(id);
        let is_clear = (already_wanted..self.wanted.len()).all(|index| {
            let cell = self.wanted[index];
            self.holder(cell).is_none_or(|other| other == id || self.step_aside(other))
        });
        self.waiting.pop();
        self.wanted.truncate(already_wanted);
        let has_walked = is_clear && way.iter().all(|&to| self.slide(id, to));
        if !has_walked {
            self.undo(kept);
        }
        has_walked
    }

    /// Takes an agent off the wanted tiles by the way that disturbs others least.
    fn step_aside(&mut self, id: AgentId) -> bool {
        if self.waiting.len() >= DEEPEST {
            return false;
        }
        let Ok(graph) = self.map.graph(&self.agent(id).mover) else { return false };
        let costliest = self.agent(id).tolerable_cost(&graph, self.leader.stall(self.crowd.now));
        let (mut found, mut tries) = (vec![(self.place(id), 0)], 0);
        let mut open = BinaryHeap::from([Reverse((0, 0))]);
        while let Some(Reverse((cost, index))) = open.pop()
            && tries < MOST_TRIES
            && found.len() < MOST_PLACES
            && !self.budget.is_spent()
        {
            let anchor = found[index].0;
            if self.body(id, anchor).all(|cell| !self.wanted.contains(&cell)) {
                if self.walk(id, &line_to(&found, index)[1..]) {
                    return true;
                }
                tries += 1;
                continue;
            }
            for next in sides(&graph, anchor) {
                if found.iter().all(|entry| entry.0 != next)
                    && graph.cost(next) <= costliest
                    && let Some(extra) = self.extra_cost(id, next)
                {
                    open.push(Reverse((cost + STEP + extra, found.len())));
                    found.push((next, index));
                }
            }
            self.budget.spend(4 * TILE_WORK + (found.len() + self.wanted.len()) as u64);
        }
        false
    }

    /// Tells whether the agent's own rules allow the step.
    fn slide(&mut self, id: AgentId, to: Cell) -> bool {
        let from = self.place(id);
        let is_legal = self
            .map
            .graph(&self.agent(id).mover)
            .is_ok_and(|graph| graph.way(from, to).is_some() && !graph.ends_move(to));
        if is_legal {
            self.steps.push(PlannedStep { id, from, to });
            self.put(id, to);
        }
        is_legal
    }

    fn undo(&mut self, kept: usize) {
        for slide in self.steps.split_off(kept).into_iter().rev() {
            self.put(slide.id, slide.from);
        }
    }

    fn put(&mut self, id: AgentId, anchor: Cell) {
        self.budget.spend(TILE_WORK * (4 + 2 * self.agent(id).size().pow(2)) as u64);
        self.holders.extend(self.body(id, self.place(id)).map(|cell| (cell, None)));
        self.holders.extend(self.body(id, anchor).map(|cell| (cell, Some(id))));
        self.places.insert(id, anchor);
    }
}

/// The cells from the first that was found to another. Each entry has the index of the one before it.
fn line_to(found: &[(Cell, usize)], last: usize) -> Vec<Cell> {
    let indexes = std::iter::successors(Some(last), |&index| (index > 0).then(|| found[index].1));
    let mut line: Vec<Cell> = indexes.map(|index| found[index].0).collect();
    line.reverse();
    line
}
