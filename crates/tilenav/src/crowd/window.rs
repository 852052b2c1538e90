//! Cuts the window of a joint search out of the map, round an agent that is stuck.

use super::agent::Role;
use super::corridor::ways_out;
use super::joint_search::{Kind, MOST_SORTED, Piece, Problem, Spot};
use super::occupancy::footprint;
use super::{AgentId, Crowd};
use crate::index::Graph;
use crate::store::{Cell, FixedMap};
use crate::{Budget, Map};

/// The tiles of a window at the least effort, and at the most.
const FEWEST_TILES: usize = 128;
const MOST_TILES: usize = 512;
/// The most that its tiles times its agents may come to. Tables for all pairs grow with the square of that.
const MOST_BULK: usize = 3072;
const FEWEST_MEMBERS: usize = 12;
/// The window spreads from so many stops of the leader's route.
const LEAD: usize = 4;

/// The cell of each spot of a problem, and the agent of each piece.
#[derive(Clone, Debug, Default)]
pub(super) struct Window {
    pub cells: Vec<Cell>,
    pub members: Vec<AgentId>,
    spots: FixedMap<Cell, Spot>,
}

impl Window {
    fn add(&mut self, cell: Cell) {
        self.spots.entry(cell).or_insert_with(|| {
            self.cells.push(cell);
            self.cells.len() as Spot - 1
        });
    }

    fn kind(&self, graph: &Graph, size: i32) -> Kind {
        let body = |&cell: &Cell| {
            if !graph.is_open(cell) {
                return Vec::new();
            }
            let tiles = footprint(graph.layout(), cell, size).map(|tile| self.spots.get(&tile).copied());
            tiles.collect::<Option<_>>().unwrap_or_default()
        };
        let bodies: Vec<Vec<Spot>> = self.cells.iter().map(body).collect();
        let fits = |spot: &Spot| !bodies[usize::from(*spot)].is_empty();
        let exits = self.cells.iter().zip(0..).map(|(&cell, spot)| {
            if !fits(&spot) {
                return Vec::new();
            }
            ways_out(graph, cell)
                .filter_map(|to| self.spots.get(&to).copied())
                .filter(|to| *to != spot && fits(to))
                .collect()
        });
        Kind { exits: exits.collect(), bodies }
    }
}

impl Crowd {
    /// `None` if there is nobody to make way, or the place is in use by another plan.
    pub(super) fn cut_out(
        &self,
        map: &Map,
        leader: AgentId,
        effort: u32,
        budget: &mut Budget,
    ) -> Option<(Window, Problem)> {
        let flooded = self.flood(map, leader, effort, budget)?;
        let is_inside = |id: AgentId| {
            let agent = &self.agents[id];
            footprint(&self.occupancy.layout, agent.cell, agent.size())
                .all(|cell| flooded.spots.contains_key(&cell))
        };
        let agents = || flooded.members.iter().map(|&id| &self.agents[id]);
        // A guard is not moved while a rival could slip past.
        let is_guard =
            |id: AgentId| agents().any(|other| !other.is_resting() && self.agents[id].is_fixed_for(other));
        let mut window = Window::default();
        window.members.extend(flooded.members.iter().filter(|&&id| is_inside(id) && !is_guard(id)));
        if window.members.len() < 2 || window.members[0] != leader {
            return None;
        }
        window.members[1..].sort_by_key(|&id| (!self.agents[id].has_order, self.agents[id].priority(id)));
        for &cell in &flooded.cells {
            let holder = self.occupancy.holder(cell).filter(|holder| flooded.members.contains(holder));
            if holder.is_none_or(|holder| window.members.contains(&holder)) {
                window.add(cell);
            }
        }
        let mut problem = Problem { spots: window.cells.len(), kinds: Vec::new(), pieces: Vec::new() };
        for &id in &window.members {
            let agent = &self.agents[id];
            let mut earlier = window.members.iter().zip(&problem.pieces);
            let twin = earlier.find(|&(&other, _)| self.agents[other].mover == agent.mover);
            let kind = if let Some((_, twin)) = twin {
                twin.kind
            } else {
                let graph = map.graph(&agent.mover).ok()?;
                let kind = window.kind(&graph, agent.size());
                budget.spend(
                    problem.spots as u64 * (150 + 20 * agent.size().pow(2) as u64 + graph.surcharge()),
                );
                // Movers that differ elsewhere may be alike here.
                problem.kinds.iter().position(|other| *other == kind).unwrap_or_else(|| {
                    problem.kinds.push(kind);
                    problem.kinds.len() - 1
                })
            };
            problem.pieces.push(Piece { kind, start: *window.spots.get(&agent.cell)?, target: None });
        }
        self.set_targets(&window, &mut problem);
        Some((window, problem))
    }

    /// The nearest tiles that are not held for good, and who is on them.
    fn flood(&self, map: &Map, leader: AgentId, effort: u32, budget: &mut Budget) -> Option<Window> {
        let agent = &self.agents[leader];
        let mut mover = agent.mover.clone();
        mover.size = 1;
        let (graph, mut reached, mut window) =
            (map.graph(&mover).ok()?, Window::default(), Window::default());
        let route = (0..LEAD).filter_map(|steps| agent.ahead(steps));
        route
            .filter(|&stop| stop == agent.cell || !graph.ends_move(stop))
            .flat_map(|stop| footprint(graph.layout(), stop, agent.size()))
            .for_each(|cell| reached.add(cell));
        let costliest = agent.tolerable_cost(&graph, agent.stall(self.now));
        let (most_tiles, mut done) = ((FEWEST_TILES << effort).min(MOST_TILES), 0);
        // A few agents are the easiest to sort, but in a dense crowd they may have no room.
        let most_members = match agent.requests.searches {
            0 => FEWEST_MEMBERS,
            searches if searches % 3 == 2 => usize::MAX,
            _ => MOST_SORTED,
        };
        while let Some(&cell) = reached.cells.get(done)
            && window.cells.len() < most_tiles
            && window.cells.len() * window.members.len() < MOST_BULK
            && window.members.len() < most_members
        {
            done += 1;
            budget.spend(150 + graph.surcharge());
            if self.plans.has_booked(cell) || self.occupancy.stacked.contains_key(&cell) {
                return None;
            }
            let holder = self.occupancy.holder(cell).map(|id| (id, &self.agents[id]));
            if holder.is_some_and(|(_, other)| other.role != Role::Free) {
                return None;
            }
            let is_shunned = holder.is_none() && graph.cost(cell) > costliest;
            if !graph.is_open(cell) || is_shunned || holder.is_some_and(|(_, other)| !other.can_join(agent)) {
                continue;
            }
            // Only a first search, which is short, holds up a passer-by. A later plan pushes it aside if it has to.
            let holder = holder.filter(|(_, other)| {
                effort == 0 || other.requests.searches > 0 || !other.is_getting_on(self.now)
            });
            let newcomer = holder.map(|holder| holder.0).filter(|id| !window.members.contains(id));
            window.members.extend(newcomer);
            window.add(cell);
            ways_out(&graph, cell).for_each(|next| reached.add(next));
        }
        Some(window)
    }

    /// Each is to get as far along its route as the window reaches. Those that end there come first, and then
    /// those with the least way to go, so that none has to overtake another.
    fn set_targets(&self, window: &Window, problem: &mut Problem) {
        let way_of = |piece: usize| {
            let route = &self.agents[window.members[piece]].route;
            let spots = route.iter().rev().map_while(|stop| window.spots.get(&stop.cell).copied());
            let way: Vec<Spot> = spots.take_while(|&spot| !problem.body(piece, spot).is_empty()).collect();
            (way.len() < route.len(), way, piece)
        };
        let mut ways: Vec<_> = (0..window.members.len()).map(way_of).collect();
        ways.sort_by_key(|(leaves, way, piece)| (*leaves, way.len(), *piece));
        let mut is_taken = vec![false; problem.spots];
        let leaders = ways.iter().position(|way| way.2 == 0).unwrap_or(0);
        ways[..=leaders].rotate_right(1);
        for (_, way, piece) in ways {
            let is_free =
                |&spot: &Spot| problem.body(piece, spot).iter().all(|&tile| !is_taken[usize::from(tile)]);
            let target = way.into_iter().rfind(is_free);
            for &tile in target.map_or(&[][..], |spot| problem.body(piece, spot)) {
                is_taken[usize::from(tile)] = true;
            }
            problem.pieces[piece].target = target;
        }
    }
}
