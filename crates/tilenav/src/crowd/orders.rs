//! Gives agents their orders, and tells how far they have got.

use std::hash::{DefaultHasher, Hasher};
use std::time::Duration;

use super::agent::{Agent, Circle, Rank};
use super::{AgentId, Crowd, Event};
use crate::cost::{self, Cost};
use crate::index::Graph;
use crate::query::target;
use crate::rules::Arrival;
use crate::store::Cell;
use crate::{Direction, Feature, Goal, Leg, Map, Path, Pos};

/// What an agent is to do, beyond walking its path.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Order {
    /// The goal of the path. If the path's end is taken, the agent rests on another tile of it.
    pub goal: Option<Goal>,
    /// The most that the agent's steps and turns may cost in all. It then takes no detour that it cannot
    /// afford, and makes way for nobody until it has arrived.
    pub allowance: Option<f32>,
    /// Whether an agent that has had to rest outside its goal reports [`Event::Lost`] once there is room.
    pub waits_for_room: bool,
    /// Whether its arrival pauses [`Crowd::advance_until_stop`], so that its next order loses no time.
    pub is_stop: bool,
    /// Whether it leaves its path only when it is held up, and not for a way that is shorter or less busy.
    /// One that pays for turns always does.
    pub keeps_to_path: bool,
}

/// Stands for a goal. Agents with the same one may trade homes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Group(u64);

impl Group {
    pub fn of(goal: &Goal, is_partial: bool) -> Self {
        let mut hasher = DefaultHasher::new();
        goal.hash_into(&mut hasher);
        hasher.write_u8(is_partial.into());
        Self(hasher.finish())
    }
}

impl Crowd {
    /// Sends an agent along a path. It may leave the path to get round others.
    pub fn send(&mut self, map: &Map, id: AgentId, path: &Path) {
        self.send_on(map, id, path, Order::default());
    }

    /// Sends an agent along a path, on an order. One that has that goal already keeps its place among the others.
    pub fn send_on(&mut self, map: &Map, id: AgentId, path: &Path, order: Order) {
        self.follow_layout(map);
        if !self.has(id) {
            return;
        }
        let tiles = path.tiles().map(|pos| self.occupancy.layout.cell(pos).unwrap_or(Cell::OUTSIDE));
        let mut cells: Vec<Cell> = tiles.collect();
        let may_escape = path.corners().get(1).is_some_and(|corner| corner.leg == Leg::Escape);
        if may_escape {
            let length = path.onward(path.start()).take_while(|tile| tile.corner() <= 1).count();
            self.glide_past_void(id, &cells[..length]);
        }
        let agent = &mut self.agents[id];
        match cells.iter().position(|&cell| cell == agent.cell) {
            Some(index) => {
                cells.drain(..index);
                agent.facing = path.onward(path.start()).nth(index).and_then(|tile| path.facing_at(tile));
            }
            None => cells.insert(0, agent.cell),
        }
        if cells.contains(&Cell::OUTSIDE) {
            self.events.push((id, Event::Lost));
            return self.halt(id);
        }
        // Only a list of tiles from the game has no goal, and it may differ from another with the same end.
        let may_repeat = order.goal.is_some() && agent.end_facing == path.terms().end_facing;
        let goal = order.goal.filter(|goal| goal.check().is_ok()).unwrap_or(Goal::Tile(path.end()));
        let group = Some(Group::of(&goal, path.is_partial()));
        let (is_same_goal, had_order) = (agent.group == group, agent.has_order);
        // Several tiles may be closest to a goal that is shut off. One that has missed the first does not try the others.
        let missed = agent.zones.path_end.filter(|&end| {
            is_same_goal
                && !had_order
                && path.is_partial()
                && !map.is_closer(&agent.mover, &goal, [path.end(), end])
        });
        // Only one that has arrived has seen who was there.
        if had_order {
            agent.departures_seen = self.departures;
        }
        let is_same_map = std::mem::replace(&mut agent.sent_at, map.revision()) == map.revision();
        agent.area = Some(goal).filter(|goal| !path.is_partial() && !matches!(goal, Goal::Tile(_)));
        agent.allowance = order.allowance.map(|allowance| agent.mover.limit(allowance).unwrap_or(0));
        agent.granted = agent.allowance.unwrap_or(0);
        agent.waits_for_room = order.waits_for_room;
        agent.is_stop = order.is_stop;
        agent.keeps_to_path = order.keeps_to_path || agent.mover.has(Feature::TurnCost);
        agent.end_facing = path.terms().end_facing;
        agent.zones.path_end = Some(path.end());
        agent.zones.is_setting_out = cells.len() > 1;
        // The planner has let it stay, even where others may only pass.
        if path.corners().len() == 1 && cells.len() == 1 {
            agent.zones.origin = path.end();
        }
        agent.has_order = true;
        agent.group = group;
        // A new path to the same goal is no new order, and keeps its seniority.
        if !(had_order && is_same_goal) {
            agent.rank = Rank::new(self.now, cells.len(), agent.step_time());
            // One that is held up at its next step stays so, wherever it is bound.
            if !(had_order && agent.ahead(1).is_some() && agent.ahead(1) == cells.get(1).copied()) {
                agent.progress.restart(self.now);
            }
            agent.progress.shortest = agent.route.len();
            agent.progress.nearest = cells.len();
            agent.progress.displacements = 0;
            if !had_order {
                agent.progress.circle = Circle::default();
                agent.progress.is_reported = false;
            }
            (agent.requests.searches, agent.requests.is_hopeless, agent.requests.giving_up) =
                (0, false, None);
        }
        if !is_same_goal || agent.allowance.is_some() {
            self.leave_joint_move(id);
        }
        let agent = &self.agents[id];
        let is_unchanged = had_order && is_same_map && agent.home.is_none();
        if may_repeat && is_same_goal && self.keeps_route_for(map, id, &cells, missed, is_unchanged) {
            if !had_order {
                self.agents[id].zones.path_end = missed.or(Some(path.end()));
                self.wake_soon(id);
            }
            return;
        }
        let agent = &mut self.agents[id];
        agent.may_escape = may_escape;
        agent.progress.shortest = (agent.progress.shortest + cells.len()).saturating_sub(agent.route.len());
        self.depart(id);
        self.set_route(id, &cells);
        self.ask_for_better_route(id);
        self.wake_soon(id);
    }

    /// Whether the route that an agent is on is as good as a new path to the same goal.
    fn keeps_route_for(
        &mut self,
        map: &Map,
        id: AgentId,
        path: &[Cell],
        missed: Option<Pos>,
        is_unchanged: bool,
    ) -> bool {
        let (agent, end) = (&self.agents[id], path[path.len() - 1]);
        let mover = agent.mover.clone();
        let Ok(graph) = map.graph(&mover) else { return false };
        if agent
            .price(&graph, agent.route.cells())
            .is_none_or(|price| agent.allowance.is_some_and(|most| price > most))
        {
            return false;
        }
        let Some(home) = agent.home else { return is_unchanged };
        if home == end || agent.area.as_ref().is_some_and(|area| target::is_met(&graph, area, home)) {
            return true;
        }
        // A resting group may have gaps. They are no reason to move, unless someone has left since.
        let nearer = if agent.is_resting() && agent.departures_seen != self.departures {
            &path[1..]
        } else {
            &[missed.and_then(|tile| graph.layout().cell(tile)).unwrap_or(end)]
        };
        nearer.iter().all(|&cell| !self.is_vacant(&graph, id, cell))
            && self.way_to_room(map, &graph, id).is_none()
    }

    /// Whether an agent may take a route, which it can unless its allowance is too small.
    pub(super) fn can_afford(&self, graph: &Graph, id: AgentId, route: impl Iterator<Item = Cell>) -> bool {
        let agent = &self.agents[id];
        agent.limit().is_none_or(|most| agent.price(graph, route).is_some_and(|price| price <= most))
    }

    /// What an agent has paid of its [allowance](Order::allowance) once its present step is done.
    pub fn paid(&self, id: AgentId) -> Option<f32> {
        self.agent(id).and_then(|agent| Some(agent.mover.report(agent.granted - agent.allowance?)))
    }

    /// Whether an agent has [reported](Event::Stuck) being stuck, and has made no progress since.
    pub fn is_stuck(&self, id: AgentId) -> bool {
        self.agent(id).is_some_and(|agent| agent.progress.is_reported)
    }

    /// The tiles that an agent has still to walk on its present route.
    #[inline]
    pub fn distance_left(&self, id: AgentId) -> f32 {
        self.agent(id).map_or(0.0, |agent| {
            agent.route_length + agent.step_length * (1.0 - agent.motion.share(self.now))
        })
    }

    /// The time that an agent's present route would take it alone, at a speed in tiles a second.
    #[inline]
    pub fn time_left(&mut self, map: &Map, id: AgentId, speed: f32) -> Option<Duration> {
        let mut length = self.distance_left(id);
        let agent = self.agents.get_mut(id.index())?;
        if agent.settings.slowed_by_cost {
            if !self.occupancy.is_for(map) {
                return None;
            }
            let graph = map.graph(&agent.mover).ok()?;
            let (plain, factor) = (agent.route.last()?.distance, |cell| graph.slowdown(cell).min(1e4));
            let steps = agent.route.array_windows().map(|[to, from]| match from.distance - to.distance {
                0.0 => graph.link_length(from.cell, to.cell).unwrap_or(0.0),
                length => length * factor(to.cell),
            });
            length = *agent.slowed_length.get_or_insert_with(|| steps.sum())
                + (length - plain) * factor(agent.cell);
        }
        Duration::try_from_secs_f32(length / speed).ok()
    }
}

impl Agent {
    /// What a route from its cell costs it, with the turn at the end; `None` if a step is not legal.
    pub fn price(&self, graph: &Graph, mut cells: impl Iterator<Item = Cell>) -> Option<Cost> {
        let mut at = cells.next().filter(|&cell| graph.is_open(cell))?;
        let (mut facing, mut sum) = (self.facing, 0);
        for next in cells {
            if at != self.cell && graph.ends_move(at) {
                return None;
            }
            let (arrival, cost) = graph.way(at, next)?;
            let way = if let Arrival::Step(way) = arrival { Some(way) } else { None };
            sum = (sum + cost + turn_cost(graph, at, facing, way)).min(cost::OVERFLOW);
            facing = way;
            at = next;
        }
        Some(sum + turn_cost(graph, at, facing, self.end_facing))
    }

    /// Turns on its cell, and takes that and the cost of a step off its allowance.
    pub fn turn_and_pay(&mut self, graph: &Graph, way: Option<Direction>, cost: impl FnOnce() -> Cost) {
        if let Some(limit) = self.limit() {
            self.allowance =
                Some(limit.saturating_sub(cost() + turn_cost(graph, self.cell, self.facing, way)));
        }
        self.facing = way;
    }
}

fn turn_cost(graph: &Graph, cell: Cell, from: Option<Direction>, to: Option<Direction>) -> Cost {
    if !graph.mover.has(Feature::TurnCost) {
        return 0;
    }
    graph.turn_cost(graph.layout().level_of(cell).lattice(), from, to)
}
