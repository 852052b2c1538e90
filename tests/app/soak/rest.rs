//! Once the game stops meddling, every agent must finish its order, or be unable to.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::acts::Deed;
use super::agents::{Agent, Drive, Task, Trait};
use super::orders::{Aim, Flag, Relation, Sighting, Target};
use super::outcomes::{Judgement, MOST_HELD_FRAMES, Verdict, require};
use super::watching::GRAZING;
use super::{FRAME_RATE, Soak};

/// The longest way over the slowest ground takes less than this for each tile of the map's side.
const MOST_FRAMES: u32 = 6 * FRAME_RATE;
/// An agent is judged when it has kept its tile for this long, which is longer than the slowest step.
const STILL_FRAMES: u32 = 4 * FRAME_RATE;

impl Soak {
    pub fn come_to_rest(&mut self) {
        for _ in 0..MOST_HELD_FRAMES {
            if self.agents.iter().any(|agent| agent.held_frames > 0) {
                self.play_frame();
            }
        }
        self.release_agents();
        let (start, mut last_stop) = (self.frame, self.frame);
        while self.frame < start + MOST_FRAMES * self.model.side as u32 {
            self.take_through_links(false);
            let before = self.states();
            self.play_frame();
            // Chases and patrols can go on for ever, and keep others from resting.
            if self.frame == start + STILL_FRAMES && self.stop_the_restless() {
                last_stop = self.frame;
            }
            let is_still = |agent: &Agent| {
                agent.last_move.max(last_stop) + STILL_FRAMES < self.frame
                    && !self.is_restless(agent)
                    && !matches!(
                        self.game.get(agent.entity).map(NavMotion::state),
                        Some(MotionState::Walking | MotionState::Waiting)
                    )
            };
            // A group hears of its members in the next frame.
            if self.agents.iter().all(is_still) && self.states() == before {
                break;
            }
        }
        for index in 0..self.agents.len() {
            let judgement = self.judge_rest(&self.agents[index]);
            self.record(index, judgement.map(Some));
        }
    }

    fn states(&self) -> Vec<Option<MotionState>> {
        self.agents.iter().map(|agent| self.game.get(agent.entity).map(NavMotion::state)).collect()
    }

    fn is_restless(&self, agent: &Agent) -> bool {
        let is_agent = |target: Entity| self.agents.iter().find(|other| other.entity == target);
        let follows = |task: &Task| task.order.has(Flag::Tracking) || task.order.repeat.is_some();
        agent.asked.iter().chain(&agent.answered).any(|task| {
            let flees =
                follows(task)
                    && task.order.aims.iter().any(|aim| {
                        aim.is_flight() && aim.entities().any(|target| is_agent(target).is_some())
                    });
            // Its obstacle is lifted with each repeat, so the map never settles.
            let blinks = agent.has(Trait::IsObstacle) && task.order.repeat.is_some();
            // A group and one who is in it, or after it, draw each other on.
            let is_drawn = |target| {
                is_agent(target)
                    .is_some_and(|it| it.has(Trait::Marches) || it.answered.as_ref().is_some_and(follows))
            };
            let circles = agent.has(Trait::Leads)
                && follows(task)
                && task.order.aims.iter().any(|aim| aim.entities().any(is_drawn));
            // No two places suit one who keeps its distance and one who wants to touch it.
            let wants_to_touch = |other: &Agent| {
                let is_after_it = |aim: &Aim| matches!(aim.0[..], [(Relation::At | Relation::Beside, Target::Entity(it))] if it == agent.entity);
                other.answered.as_ref().is_some_and(|task| follows(task) && task.order.aims.iter().any(is_after_it))
            };
            let backs_off = follows(task) && task.order.aims.iter().any(|aim| {
                matches!(aim.0[..], [(Relation::Between(..), Target::Entity(it))] if is_agent(it).is_some_and(wants_to_touch))
            });
            circles || flees || backs_off || blinks || task.order.has(Flag::Looping) && task.order.aims.len() > 1
        })
    }

    /// Tells whether there were any.
    fn stop_the_restless(&mut self) -> bool {
        let mut has_stopped = false;
        for index in 0..self.agents.len() {
            if self.is_restless(&self.agents[index]) {
                self.stop(index, Deed::StopNow);
                has_stopped = true;
            }
        }
        has_stopped
    }

    fn hangs_in_air(&self, agent: &Agent) -> bool {
        let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
        let would_fall = |tile| {
            costs.of(tile).is_none()
                && !costs.is_no_start(tile)
                && self.refusals_of_body(agent, tile).is_empty()
        };
        let is_left_alone =
            agent.minds_others() || agent.has(Trait::Marches) || agent.has(Trait::WaitsAtJumps);
        agent.kind.jump.is_some()
            && agent.drive == Drive::Follower
            && self.setting.plane == NavPlane::XY
            && !is_left_alone
            && self.tiles_of(agent).into_iter().all(would_fall)
    }

    fn stays_in_wall(&self, agent: &Agent) -> bool {
        let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
        let is_free = |tile| {
            !self
                .rivals(agent)
                .any(|other| self.model.distance(self.spot_of(other), self.model.lattice.middle(tile)) < 3.0)
        };
        let has_way_out = |tile| {
            let sides = NavDirection::ALL.into_iter().filter(|&way| self.model.is_side(way));
            self.model.is_on_map(tile)
                && costs.of_body(tile).is_none()
                && sides
                    .filter_map(|way| costs.passage(tile, way))
                    .any(|next| costs.may_end_on(next) && is_free(next))
        };
        agent.drive == Drive::Follower
            && self.game.get::<PathRequest>(agent.entity).is_none()
            && self.tiles_round(agent, if agent.has(Trait::Steers) { 0.01 } else { GRAZING }).into_iter().all(
                |tile| {
                    tile.is_some_and(|tile| {
                        has_way_out(tile) && self.refusals_of_body(agent, tile).is_empty()
                    })
                },
            )
    }

    /// Whether it says that it is stuck, or is kept on the move by others who are.
    fn is_jammed(&self, agent: &Agent) -> bool {
        let is_stuck =
            |other: &Agent| other.minds_others() && self.game.state(other.entity) == MotionState::Stuck;
        let follows = |task: &Task| task.order.tracks(task.leg) || task.order.repeat.is_some();
        let is_drawn_on = agent.minds_others()
            || agent.has(Trait::Leads)
            || agent.has(Trait::Marches)
            || agent.answered.as_ref().is_some_and(follows);
        is_stuck(agent)
            || agent.last_move + STILL_FRAMES >= self.frame && is_drawn_on && self.agents.iter().any(is_stuck)
    }

    fn judge_rest(&self, agent: &Agent) -> Judgement {
        let is_repeated = agent.answered.as_ref().is_some_and(|task| task.order.repeat.is_some());
        let has_request = self.game.get::<PathRequest>(agent.entity).is_some();
        require(agent.asked.is_none() && (is_repeated || !has_request), || {
            "its request is not answered".into()
        })?;
        let state = self.game.get::<NavMotion>(agent.entity).map(NavMotion::state);
        self.judge_parting(agent)?;
        if self.is_jammed(agent) {
            return Ok(Verdict::Jammed);
        }
        require(agent.last_move + STILL_FRAMES < self.frame, || "it does not come to rest".into())?;
        require(!self.hangs_in_air(agent), || "it has not fallen".into())?;
        require(!self.stays_in_wall(agent), || "it has not stepped out of the wall".into())?;
        if agent.has(Trait::Marches) {
            return self.judge_rest_of_member(agent);
        }
        let Some(task) = &agent.answered else {
            return require(self.game.get::<Path>(agent.entity).is_none(), || "it has not stopped".into())
                .map(|()| Verdict::AtRest);
        };
        let failure = self.game.get::<NoPath>(agent.entity);
        if agent.has(Trait::Leads) && !has_request && self.has_to_arrive(agent) {
            let is_held_up =
                self.agents.iter().any(|other| other.has(Trait::Marches) && self.is_jammed(other));
            require(is_held_up || state == Some(MotionState::Arrived), || format!("the group is {state:?}"))?;
        }
        if agent.has(Trait::Leads) || agent.drive == Drive::Nobody && failure.is_none() || has_request {
            return Ok(Verdict::AtRest);
        }
        // Each repeat sends a body that has drifted back toward the middle of its tile.
        let keeps_arriving =
            is_repeated && task.last_arrival.is_some_and(|frame| frame + FRAME_RATE > self.frame);
        require(failure.is_some() || keeps_arriving || state == Some(MotionState::Arrived), || {
            format!("it stands still, {state:?}")
        })?;
        let waits = failure.map_or(
            task.order.has(Flag::OrWait) && (task.is_partial || task.is_crowded_out),
            NoPath::is_waiting,
        );
        if (waits || failure.is_none() && task.order.tracks(task.leg)) && !task.order.is_limited() {
            self.judge_standing_order(agent, task)?;
        }
        Ok(Verdict::AtRest)
    }

    /// An agent whose order still stands must be in its goal, unless it has no way to a free place there.
    fn judge_standing_order(&self, agent: &Agent, task: &Task) -> Judgement<()> {
        let aim = &task.order.aims[task.leg];
        let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
        if task.may_have_set_out() && self.tiles_of(agent).into_iter().any(|tile| costs.is_in_zone(tile)) {
            return Ok(());
        }
        let is_live = task.order.tracks(task.leg) || task.order.repeat.is_some();
        let mut sightings = if is_live {
            task.seen.iter().filter(|seen| seen.0.0 == task.leg).map(|seen| seen.0.1.clone()).collect()
        } else {
            task.pinned.clone()
        };
        // A tour that has failed is not given again, so it waits for the places that were read last.
        if !task.order.tracks(task.leg) && task.order.aims.len() > 1 {
            sightings.extend(task.pinned.iter().cloned());
        }
        for sighting in &mut sightings {
            *sighting = self.without_the_gone(aim, sighting);
        }
        let is_content = |(start, sighting)| {
            agent.has(Trait::Steers) && self.meets(agent, aim, sighting, start)
                || self.free_places(agent, aim, sighting, start).first().is_none_or(|&tile| tile == start)
        };
        let mut cases = self
            .tiles_of(agent)
            .into_iter()
            .flat_map(|start| sightings.iter().map(move |sighting| (start, sighting)));
        require(cases.any(is_content), || "it rests outside its goal, though it has a way there".into())
    }

    pub fn rivals<'a>(&'a self, agent: &'a Agent) -> impl Iterator<Item = &'a Agent> {
        self.agents.iter().filter(|other| {
            other.entity != agent.entity
                && other.minds_others()
                && agent.minds_others()
                && self.minds(agent, other)
        })
    }

    /// The tiles of a goal that an agent can reach without pushing anyone, the cheapest first.
    fn free_places(&self, agent: &Agent, aim: &Aim, sighting: &Sighting, start: NavPos) -> Vec<NavPos> {
        let body = |other: &Agent| {
            self.tiles_of(other)
                .into_iter()
                .flat_map(|tile| self.model.square(tile, other.kind.size))
                .collect::<Vec<_>>()
        };
        let mut shunned = self.shunned(agent, aim, sighting, start);
        // One that it passes through would still be pushed away by it.
        let is_prey = |other: &&Agent| {
            [agent, other].iter().all(|it| it.has(Trait::Steers))
                && self.minds(other, agent)
                && aim.entities().any(|target| target == other.entity)
        };
        shunned.extend(self.rivals(agent).chain(self.agents.iter().filter(is_prey)).flat_map(body));
        let costs = self.model.for_agent(agent.entity, &agent.kind, &shunned);
        let reach = costs.reach(start, [None; 2], f32::INFINITY, |_| false).into_iter().map(|tile| tile.0);
        let is_big_disc = agent.has(Trait::Steers) && agent.kind.size > 1;
        let is_met = if is_big_disc { Aim::suits_big_disc } else { Aim::is_met };
        reach.filter(|&tile| is_met(aim, sighting, self.game.grid(), &costs, tile)).collect()
    }

    /// Whether a goal has more free places than those who are on their way can have reserved.
    pub fn has_room_to_spare(&self, agent: &Agent, task: &Task, pos: NavPos) -> bool {
        let is_on_its_way = |other: &&Agent| {
            other.last_move + FRAME_RATE > self.frame
                || other.answered.as_ref().is_some_and(|task| !task.has_arrived)
        };
        let reserved: i32 = self
            .rivals(agent)
            .filter(is_on_its_way)
            .map(|other| (other.kind.size + agent.kind.size - 1).pow(2))
            .sum();
        let places = task
            .pinned
            .iter()
            .map(|sighting| self.free_places(agent, &task.order.aims[task.leg], sighting, pos).len());
        let is_one_place = matches!(task.order.aims[task.leg].0[..], [(Relation::At, _)]);
        !task.order.is_limited()
            && !is_one_place
            && places.min().is_some_and(|places| places > reserved as usize)
    }
}
