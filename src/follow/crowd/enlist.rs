//! Tells the crowd of new agents, new orders and whatever else the game has changed.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use tilenav::crowd::{AgentId, Conduct};

use super::{AvoidOthers, HoldGround, Member, NavCrowd};
use crate::follow::stride::{Phase, Stride};
use crate::follow::{FollowPath, MotionState, NavMotion};
use crate::plan::Itinerary;
use crate::{Mover, NavGrid, NavLevel, NavPos, Path, PathRequest};

/// A physics body that is this many tiles from its place has been carried off.
const LEASH: f32 = 1.5;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Agent {
    entity: Entity,
    member: &'static mut Member,
    stride: &'static mut Stride,
    motion: &'static mut NavMotion,
    itinerary: &'static mut Itinerary,
    transform: &'static Transform,
    follow: Option<&'static mut FollowPath>,
    level: Option<&'static NavLevel>,
    path: Option<&'static Path>,
    mover: Option<&'static Mover>,
    holds_ground: Has<HoldGround>,
    has_request: Has<PathRequest>,
    is_disabled: Has<Disabled>,
}

pub(crate) fn enlist(
    grid: Res<NavGrid>,
    mut crowd: ResMut<NavCrowd>,
    mut agents: Query<Agent, With<AvoidOthers>>,
) {
    if !grid.has_levels() {
        return;
    }
    let has_map_moved =
        std::mem::replace(&mut crowd.grid_moves, (grid.identity, grid.moves)) != (grid.identity, grid.moves);
    for mut agent in &mut agents {
        if agent.is_disabled {
            if let Some(id) = agent.member.id.take() {
                crowd.crowd.remove(id);
                agent.itinerary.next_stand = None;
            }
            continue;
        }
        let member = &*agent.member;
        let is_unchanged = agent.stride.phase != Phase::Interrupted
            && (member.had_request, member.is_driven) == (agent.has_request, agent.follow.is_some())
            && member.shown == agent.transform.translation.truncate()
            && member.id.is_some();
        if is_unchanged && !has_map_moved {
            continue;
        }
        agent.stride.phase = Phase::Resting;
        (agent.member.had_request, agent.member.is_driven) = (agent.has_request, agent.follow.is_some());
        agent.member.is_steered = agent.follow.as_ref().is_some_and(|follow| follow.velocity_only);
        let conduct = agent.conduct();
        let Some(id) = agent.take_place(&grid, &mut crowd, conduct) else { continue };
        crowd.crowd.set_conduct(id, conduct);
        if let Some(follow) =
            agent.follow.as_mut().filter(|follow| follow.crossing.is_none_or(|crossing| crossing.finished))
        {
            follow.bypass_change_detection().crossing = None;
            crowd.crowd.finish_link(id);
        }
        agent.take_order(&grid, &mut crowd, id);
    }
}

impl AgentItem<'_, '_> {
    fn conduct(&mut self) -> Conduct {
        let Some(follow) = &self.follow else { return Conduct::new(0.0) };
        let mut conduct = Conduct::new(follow.usable_speed(self.entity, &mut self.motion).unwrap_or(0.0));
        (conduct.slows_on_dear_tiles, conduct.waits_at_links) =
            (follow.slows_on_dear_tiles, follow.waits_at_links);
        (conduct.holds_ground, conduct.expects_order, conduct.patience) =
            (self.holds_ground, self.has_request, follow.patience);
        conduct
    }

    /// Puts the agent where it stands, unless the crowd has it there already.
    fn take_place(&mut self, grid: &NavGrid, crowd: &mut NavCrowd, conduct: Conduct) -> Option<AgentId> {
        let (level, mover) = (self.level.copied().unwrap_or_default(), Mover::or_default(self.mover));
        let local = self.transform.translation.truncate();
        let was_shown = std::mem::replace(&mut self.member.shown, local) == local;
        let mut place = grid
            .placement(level)
            .and_then(|placement| placement.locate(self.motion.to_world(local), mover.to_centre()));
        let crossing = self.follow.as_ref().and_then(|follow| follow.crossing);
        if let Some(id) = self.member.id {
            let known = crowd.crowd.place(id)?;
            let is_near = |place: tilenav::crowd::Place| match grid.map.level(place.pos.level) {
                Some(shape) if self.member.is_steered => shape.range(place.pos, known.pos) <= LEASH.into(),
                _ => {
                    place.pos == known.pos
                        && (!self.member.is_driven
                            || Vec2::from(place.offset).distance(known.offset.into()) < 0.1)
                }
            };
            // An agent that the crowd moves goes along with a map that moves.
            let has_stayed = self.member.level == level
                && (was_shown && self.member.is_driven || place.is_some_and(is_near));
            if crossing.is_some() || has_stayed && self.member.mover.0.size == mover.0.size {
                if self.member.mover != *mover {
                    self.member.mover = mover.clone();
                    crowd.crowd.set_mover(id, mover.0.clone());
                }
                return Some(id);
            }
            crowd.crowd.remove(id);
        }
        // Saved in the middle of a link, it starts that link again.
        if let Some((crossing, follow)) = crossing.zip(self.follow.as_mut()) {
            place = Some(tilenav::crowd::Place {
                pos: if crossing.finished { crossing.to } else { crossing.from }.core(),
                offset: [0.0; 2],
            });
            follow.crossing = None;
        }
        (self.member.id, self.member.path_id, self.itinerary.next_stand) = (None, None, None);
        let id = crowd.crowd.add(&grid.map, mover.0.clone(), place?, conduct);
        (self.member.id, self.member.level, self.member.mover) = (Some(id), level, mover.clone());
        crowd.entities.resize(crowd.entities.len().max(id.index() + 1), Entity::PLACEHOLDER);
        crowd.entities[id.index()] = self.entity;
        Some(id)
    }

    fn take_order(&mut self, grid: &NavGrid, crowd: &mut NavCrowd, id: AgentId) {
        let path = self.path.filter(|_| self.member.is_driven);
        if let Some(path) = path {
            self.itinerary.adopt(path);
        }
        let is_new = path.is_some() && self.itinerary.cursor.is_none();
        if std::mem::replace(&mut self.member.path_id, path.map(|path| path.id)) != self.member.path_id
            || is_new
        {
            match path.filter(|_| !self.itinerary.is_finished) {
                Some(path) => self.set_out(grid, crowd, id, path),
                None => crowd.crowd.halt(id),
            }
        }
        self.motion.state = match (path, &self.follow) {
            (_, Some(follow)) if follow.crossing.is_some() => MotionState::AtLink,
            (None, _) => MotionState::Idle,
            _ if self.itinerary.is_finished => MotionState::Arrived,
            (_, Some(follow)) if follow.is_paused() || self.motion.has_complained => MotionState::Paused,
            _ if self.motion.state == MotionState::Stuck => MotionState::Stuck,
            _ => MotionState::Walking,
        };
    }

    fn set_out(&mut self, grid: &NavGrid, crowd: &mut NavCrowd, id: AgentId, path: &Path) {
        let is_first_time = self.itinerary.cursor.replace(path.core.start()).is_none();
        let stand = crowd.crowd.destination(id).map(NavPos::of);
        if is_first_time
            && path.is_loaded
            && stand == Some(path.end())
            && crowd.crowd.velocity(id) == [0.0; 2]
        {
            self.itinerary.is_finished = true;
            return;
        }
        let is_elsewhere = || !path.tiles().any(|tile| Some(tile) == stand);
        let mut id = id;
        if is_first_time && path.order.start.is_some() && !path.is_loaded && is_elsewhere() {
            let start = tilenav::crowd::Place { pos: path.start().core(), offset: [0.0; 2] };
            let conduct = self.conduct();
            crowd.crowd.remove(id);
            // The number that was just freed is the next one given out.
            id = crowd.crowd.add(&grid.map, self.member.mover.0.clone(), start, conduct);
        }
        crowd.crowd.send(&grid.map, id, &path.core);
    }
}
