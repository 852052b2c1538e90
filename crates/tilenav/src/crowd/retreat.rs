//! Turns back an agent whose next tile is walled off while it steps.

use super::motion::{MotionKind, Time};
use super::occupancy::footprint;
use super::{AgentId, Crowd};
use crate::Map;
use crate::index::Graph;

/// The most agents in a row that turn back together.
const LONGEST_RETREAT: u32 = 200;

impl Crowd {
    /// Catches up with the map's edits, and tells whether that has turned anyone round.
    ///
    /// [`Crowd::advance`] does this too. Call it sooner to plan from where agents are really going.
    pub fn follow_map(&mut self, map: &Map) -> bool {
        self.follow_layout(map);
        let changes = map.changes_since(std::mem::replace(&mut self.revision, map.revision()));
        let heading_in: Vec<AgentId> =
            match changes.filter(|changes| changes.size() <= 64 + 8 * self.agents.len() as u64) {
                // A step through walls is cut short when the tile behind opens, so neighbours count too.
                Some(changes) => {
                    let layout = &self.occupancy.layout;
                    let cells = changes.extents(layout).flat_map(|edit| layout.cells_in(edit.grown(1, 1)));
                    cells.filter_map(|cell| self.occupancy.holder(cell)).collect()
                }
                None => self.ids().collect(),
            };
        heading_in.into_iter().fold(false, |has_turned, id| has_turned | self.heed_walls(map, id))
    }

    /// Turns an agent back if its step is walled off, and tells whether it has.
    pub(super) fn heed_walls(&mut self, map: &Map, id: AgentId) -> bool {
        let agent = &mut self.agents[id];
        agent.note_zone(map);
        let (from, to) = (agent.motion.from, agent.motion.to);
        // Once the game has an agent in a link, that is for the game to end.
        let is_before_link =
            agent.motion.kind == MotionKind::Link && (self.now + 1..Time::MAX).contains(&agent.motion.end);
        let has_way =
            |graph: Graph| graph.open_cell(from).is_none_or(|cell| graph.way(cell, agent.cell).is_some());
        if is_before_link && !map.graph(&agent.mover).is_ok_and(has_way) {
            self.leave_link(id);
            self.lose_route(id);
            return true;
        }
        let is_walled_off =
            from != to && map.cost(&agent.mover, from).is_some() && !map.can_walk(&agent.mover, from, to);
        is_walled_off && self.turn_back(map, id, LONGEST_RETREAT)
    }

    /// Undoes a step that is less than half done, after those of the agents that follow.
    pub(super) fn turn_back(&mut self, map: &Map, id: AgentId, depth: u32) -> bool {
        let agent = &self.agents[id];
        let (motion, size) = (agent.motion, agent.size());
        let may_turn = motion.kind == MotionKind::Step
            && self.now < motion.crossing()
            && depth > 0
            && !agent.is_in_chain;
        if !may_turn {
            return false;
        }
        let Some(back) = self.occupancy.layout.cell(motion.from) else { return false };
        for cell in footprint(&map.store.layout, back, size) {
            // One that did not walk there was put on top of this agent, and they part later.
            let has_walked = |other: &AgentId| {
                !matches!(self.agents[*other].motion.kind, MotionKind::Rest | MotionKind::Settle)
            };
            let follower = self.occupancy.holder(cell).filter(|&other| other != id).filter(has_walked);
            if follower.is_some_and(|other| !self.turn_back(map, other, depth - 1)) {
                return false;
            }
        }
        let reversed = motion.reversed(self.now);
        // Those who counted on its being gone, to cut the corner, turn back too.
        let (mut near, level) = (Vec::new(), map.store.layout.level_of(back));
        self.movers_near(id, &reversed, &mut near);
        self.agents[id].is_in_chain = true;
        for other in near {
            if self.clash(level, id, &reversed, other) {
                self.turn_back(map, other, depth - 1);
            }
        }
        self.agents[id].is_in_chain = false;
        let is_clear = self.is_clear(id, &reversed);
        if is_clear {
            self.leave_joint_move(id);
            self.vacate(id);
            let agent = &mut self.agents[id];
            agent.cell = back;
            agent.motion = reversed;
            agent.firm_until = 0;
            self.occupy(id);
            self.wake_at(id, reversed.end);
            self.push_stop(id, back);
        }
        is_clear
    }
}
