//! One of the agents may be a group, which others join and leave.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::Soak;
use super::acts::Deed;
use super::agents::{Agent, Drive, Task, Trait};
use super::outcomes::{Judgement, Verdict, require};

impl Soak {
    pub fn group(&self) -> Option<&Agent> {
        self.agents.iter().find(|agent| agent.has(Trait::Leads))
    }

    pub fn members(&self, group: &Agent) -> impl Iterator<Item = &Agent> {
        let membership = InFormation(group.entity);
        self.agents.iter().filter(move |agent| {
            self.game.get(agent.entity) == Some(&membership) && !self.is_gone(agent.entity)
        })
    }

    pub fn join_or_leave(&mut self, index: usize) {
        let (group, agent) = (self.group().map(|group| group.entity), &self.agents[index]);
        let entity = agent.entity;
        if agent.has(Trait::Marches) {
            self.agents[index].toggle(Trait::Marches);
            self.act_on(entity, Deed::LeaveGroup);
            self.stop(index, Deed::StopNow);
        } else if let Some(group) = group
            .filter(|_| agent.drive != Drive::Nobody && agent.kind.size == 1 && !agent.has(Trait::IsObstacle))
        {
            self.agents[index].toggle(Trait::Marches);
            self.stop(index, Deed::StopNow);
            self.insert(entity, InFormation(group));
        }
    }

    /// A group may set out from its middle or from a member, or from a tile beside one if that is a wall to it.
    pub fn stands_of_group(&self, group: &Agent) -> Vec<NavPos> {
        let tiles = self.members(group).chain([group]).flat_map(|agent| self.tiles_of(agent));
        tiles.flat_map(|tile| self.model.around(tile, 1)).collect()
    }

    pub fn judge_arrival_of_group(&self, group: &Agent, task: &Task, is_partial: bool) -> Judgement<()> {
        // One that has arrived may lose its floor in what is left of the frame, and one with no path only falls.
        let is_under_way = |member: &Agent| {
            self.game.state(member.entity) == MotionState::Walking
                && (member.track.was_airborne || !self.is_airborne(member))
                && self.game.get::<Path>(member.entity).is_some()
        };
        require(self.members(group).count() > 0 || task.has_member_arrived, || {
            "it has arrived with no members".into()
        })?;
        require(is_partial || !self.has_stragglers(group), || {
            "it has arrived in full without a member".into()
        })?;
        require(!self.members(group).any(is_under_way), || "it has arrived before a member".into())
    }

    pub fn has_stragglers(&self, group: &Agent) -> bool {
        self.members(group).any(|member| {
            self.game.get::<NoPath>(member.entity).is_some()
                || self.game.get(member.entity).is_some_and(Path::is_partial)
        })
    }

    /// Whether a group has a way and members to walk it.
    pub fn has_to_arrive(&self, group: &Agent) -> bool {
        self.game.get::<Path>(group.entity).is_some()
            && self.members(group).any(|member| self.game.get::<Path>(member.entity).is_some())
    }

    pub fn judge_rest_of_member(&self, agent: &Agent) -> Judgement {
        let state = self.game.state(agent.entity);
        let has_orders = self
            .game
            .get::<InFormation>(agent.entity)
            .is_some_and(|it| self.game.get::<Path>(it.0).is_some());
        let is_done = state == MotionState::Idle || has_orders && state == MotionState::Arrived;
        require(is_done, || format!("it stands still in its group, {state:?}")).map(|()| Verdict::AtRest)
    }
}
