//! Throws an agent back tile by tile, through free tiles only.

use super::choices::Choice;
use super::motion::{Motion, SECOND, Time};
use super::{AgentId, Crowd, Event};
use crate::geometry::Vector;
use crate::index::Graph;
use crate::limits::{MAX_CROWD_SPEED, PUSH_SECONDS};
use crate::rules::Arrival;
use crate::{Direction, Map};

/// A step has to lie about within 45° of the push, so that a slanting one slides along a wall.
const LEAST_COSINE: f32 = 0.65;

impl Crowd {
    /// Throws an agent about so far, in lattice coordinates. It stops early at a wall or another agent, and goes on with its
    /// order from there. An agent that is paused is thrown too.
    pub fn push(&mut self, map: &Map, id: AgentId, way: [f32; 2]) {
        self.follow_layout(map);
        let Some((agent, level)) =
            self.agent(id).and_then(|agent| Some((agent, map.level(agent.motion.to.level)?)))
        else {
            return;
        };
        let [way, step] =
            [way, agent.motion.delta].map(|way| Vector::from_lattice(level.lattice, way).or_zero());
        self.agents[id].push += way;
        if way.dot(step) < 0.0 && way.length() > 0.5 {
            self.turn_back(map, id, 1);
        }
        self.wake_soon(id);
    }

    /// Takes the next step of a push, or waits for it to be clear. Tells whether any is left.
    pub(super) fn yield_to_push(&mut self, graph: &Graph, id: AgentId) -> bool {
        let left = std::mem::take(&mut self.agents[id].push);
        let agent = &self.agents[id];
        if left == Vector::ZERO || !agent.is_placed || !graph.is_open(agent.cell) {
            return false;
        }
        let lattice = graph.layout().level_of(agent.cell).lattice();
        let step = |way: Direction| Vector::from_point(lattice, way.delta());
        let cosine = |way: Direction| step(way).unit().dot(left.unit());
        let choice = |way: Direction| {
            let cell = graph.step(agent.cell, way)?;
            let is_free =
                self.occupancy.is_free(id, cell, agent.size()) && !self.occupancy.stacked.contains_key(&cell);
            let is_legal =
                graph.toll(agent.cell, cell, Arrival::Step(way)).is_some() && agent.may_enter(graph, cell);
            (is_free && is_legal).then(|| (way, Choice::new(cell, Arrival::Step(way))))
        };
        let ways = lattice
            .directions()
            .filter(|&way| cosine(way) > LEAST_COSINE && (left - step(way)).length() < left.length());
        let Some((way, choice)) = ways.filter_map(choice).max_by(|a, b| cosine(a.0).total_cmp(&cosine(b.0)))
        else {
            return false;
        };
        let speed = ((left.length() - 0.5).max(0.5) / PUSH_SECONDS).min(MAX_CROWD_SPEED);
        let end = self.now + (SECOND as f32 * step(way).length() / speed) as Time;
        match self.fit(id, Motion { end, ..self.free_motion(graph, id, choice.cell, choice.way) }) {
            Ok(motion) => {
                self.leave_joint_move(id);
                self.agents[id].push = left - step(way);
                self.agents[id].zones.is_inside = graph.ends_move(choice.cell);
                self.commit(id, choice.cell, motion);
                self.follow_push(id);
            }
            Err(Time::MAX) => return false,
            Err(clear) => {
                self.agents[id].push = left;
                self.wake_at(id, clear.max(self.now + 1));
            }
        }
        true
    }

    fn follow_push(&mut self, id: AgentId) {
        let agent = &self.agents[id];
        let (cell, pos) = (agent.cell, agent.motion.to);
        if agent.has_order {
            self.step_route(id, cell);
            let agent = &mut self.agents[id];
            agent.progress.shortest = agent.route.len();
            agent.progress.restart(self.now);
            self.ask_for_route(id);
        } else {
            self.depart(id);
            self.stay_here(id);
            self.events.push((id, Event::Thrown(pos)));
        }
    }
}
