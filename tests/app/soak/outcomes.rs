//! Hears what happens to agents in a frame, and holds it against the model.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::Soak;
use super::agents::{Agent, Drive, Task, Trait};
use super::orders::{COST_LIMIT, Flag};
use crate::game::Log;

/// The default patience, and time for a place in a crowd to get ahead of its body.
pub const MOST_HELD_FRAMES: u32 = 5 * super::FRAME_RATE;

/// A diagonal step, from just beyond the far corner of its first tile.
const LONGEST_STRIDE: f32 = 1.5 * std::f32::consts::SQRT_2 + super::watching::GRAZING;

/// What an outcome was found to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Cheapest,
    /// A path that is legal and reaches its goal, where no more is promised.
    Legal,
    Closest,
    NoWay,
    Refused,
    InGoal,
    OutsideGoal,
    AtRest,
    Jammed,
    /// A frame of one agent's move, or of two who are close.
    FairMove,
    Apart,
    /// These count what the player has done.
    Loaded,
    Replayed,
    ChangedWhileDisabled,
}

/// Fine, or else what is wrong.
pub type Judgement<T = Verdict> = Result<T, String>;

#[derive(Debug)]
enum Outcome {
    Found { path: Box<Path>, is_outdated: bool },
    Failed(PathError),
    Stop(usize, NavPos),
    Arrived { pos: NavPos, is_partial: bool },
    Entered(NavPos),
    AtLink([NavPos; 2]),
}

#[derive(Resource, Default)]
pub struct Outcomes(Vec<(Entity, Outcome)>);

pub fn listen(app: &mut App) {
    type Paths<'w, 's> = Query<'w, 's, (&'static Path, Has<PathRequest>)>;
    macro_rules! hear {
        ($($type:ty: |$event:ident, $paths:pat_param| $outcome:expr),*) => {$(
            app.add_observer(|$event: On<$type>, $paths: Paths, mut heard: ResMut<Outcomes>| heard.0.push(($event.entity, $outcome)));
        )*};
    }
    hear!(
        PathFound: |event, paths| {
            let (path, is_outdated) = paths.get(event.entity).unwrap();
            Outcome::Found { path: Box::new(path.clone()), is_outdated }
        },
        PathFailed: |event, _| Outcome::Failed(event.error.clone()),
        TourStopReached: |event, paths| Outcome::Stop(event.index, paths.get(event.entity).unwrap().0.end()),
        Arrived: |event, _| Outcome::Arrived { pos: event.pos, is_partial: event.is_partial },
        TileEntered: |event, _| Outcome::Entered(event.pos),
        LinkReached: |event, _| Outcome::AtLink([event.from, event.to]),
        JumpReached: |event, _| Outcome::AtLink([event.from, event.to])
    );
    app.init_resource::<Outcomes>();
}

pub fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Judgement<()> {
    if holds { Ok(()) } else { Err(otherwise()) }
}

impl Soak {
    pub fn judge_frame(&mut self) {
        self.game.world_mut().resource_mut::<Log>().0.clear();
        for (entity, outcome) in std::mem::take(&mut self.game.world_mut().resource_mut::<Outcomes>().0) {
            let index = self.agents.iter().position(|agent| agent.entity == entity).unwrap();
            let describe = || match &outcome {
                Outcome::Found { path, .. } => format!(
                    "{:?} for {}, partial: {}",
                    path.waypoints().collect::<Vec<_>>(),
                    path.cost(),
                    path.is_partial()
                ),
                other => format!("{other:?}"),
            };
            if self.setting.is_traced {
                println!("{} {entity} hears {}", self.frame, describe());
            }
            let judgement = self.judge(index, &outcome).map_err(|fault| format!("{fault}\n{}", describe()));
            self.record(index, judgement);
        }
        self.judge_spacing();
        self.judge_moves();
        self.move_bodies();
        for index in 0..self.agents.len() {
            let judgement = self.judge_state(index).map(|()| None);
            self.record(index, judgement);
        }
    }

    pub fn count(&mut self, verdict: Verdict) {
        *self.verdicts.entry(verdict).or_default() += 1;
    }

    pub fn record(&mut self, index: usize, judgement: Judgement<Option<Verdict>>) {
        match judgement {
            Ok(Some(verdict)) => self.count(verdict),
            Ok(None) => {}
            Err(fault) => {
                let (drawing, everyone) = (self.drawing(index), self.roll_call());
                let all = self
                    .agents
                    .iter()
                    .map(|agent| format!("Also {agent:?}\n"))
                    .filter(|_| self.setting.is_traced);
                panic!(
                    "frame {}: {fault}\n{:?}\n{drawing}\n{everyone}{}",
                    self.frame,
                    self.agents[index],
                    all.collect::<String>()
                )
            }
        }
    }

    fn judge(&mut self, index: usize, outcome: &Outcome) -> Judgement<Option<Verdict>> {
        let (frame, agent) = (self.frame, &mut self.agents[index]);
        if let Outcome::Entered(pos) = *outcome {
            agent.track.entered.push(pos);
        }
        match *outcome {
            Outcome::Found { is_outdated: true, .. } => agent.answered = None,
            Outcome::Found { .. } | Outcome::Failed(_) if agent.asked.is_some() => {
                agent.answered = agent.asked.take();
            }
            Outcome::Entered(pos) | Outcome::Stop(_, pos) => agent.stands.push((pos, frame)),
            Outcome::AtLink(ends) => agent.crossing = Some(ends),
            _ => {}
        }
        if matches!(outcome, Outcome::Arrived { .. }) && agent.has(Trait::Marches) {
            let groups = self.agents.iter_mut().filter(|other| other.has(Trait::Leads));
            groups.flat_map(|group| &mut group.answered).for_each(|task| task.has_member_arrived = true);
        }
        // A point is on the level where its leg begins, and links can take an agent there and away again within a frame.
        if matches!(outcome, Outcome::Stop(..)) {
            self.agents[index].held_frames = 0;
            self.note_sightings(index);
        }
        let agent = &mut self.agents[index];
        let Some(mut task) = agent.answered.take() else {
            let is_expected = agent.asked.is_some()
                || agent.has(Trait::Marches)
                || matches!(outcome, Outcome::Entered(_) | Outcome::AtLink(_));
            return require(is_expected, || "it has no order".into()).map(|()| None);
        };
        let is_over = task.has_arrived
            && !task.is_standing()
            && task.order.repeat.is_none()
            && !agent.has(Trait::Leads);
        let has_given_up = is_over && agent.is_in_crowd() && !task.is_partial;
        let judgement = match *outcome {
            Outcome::Arrived { is_partial: true, .. } if has_given_up => Ok(Some(Verdict::OutsideGoal)),
            Outcome::Found { .. } | Outcome::Failed(_) | Outcome::Arrived { .. } if is_over => {
                Err("it has taken up an order that had ended".into())
            }
            Outcome::Found { ref path, .. } => self.judge_path(index, &mut task, path).map(Some),
            Outcome::Failed(ref error) => self.judge_failure(index, &mut task, error).map(Some),
            Outcome::Arrived { pos, is_partial } => {
                self.judge_arrival(index, &mut task, pos, is_partial).map(Some)
            }
            Outcome::Stop(stop, _) => task.pass_stop(stop).map(|()| None),
            Outcome::Entered(pos) => {
                task.rescue.take_if(|floor| *floor == pos);
                self.charge_step(index, &mut task, pos).map(|()| None)
            }
            Outcome::AtLink(_) => Ok(None),
        };
        self.agents[index].answered = Some(task);
        judgement
    }

    fn judge_arrival(&self, index: usize, task: &mut Task, pos: NavPos, is_partial: bool) -> Judgement {
        let agent = &self.agents[index];
        let is_first = task.last_arrival.replace(self.frame).is_none();
        task.has_arrived = true;
        task.is_crowded_out = is_partial && !task.is_partial;
        require(task.order.leg_after(task.leg).is_none() || task.may_be_cut, || {
            "it has arrived in the middle of a tour".into()
        })?;
        // Others may push it on within the frame.
        let is_there = agent.stands.iter().any(|stand| stand.0 == pos && stand.1 == self.frame);
        let is_held_elsewhere =
            agent.is_held && matches!(agent.drive, Drive::Body(_)) && !self.tiles_of(agent).contains(&pos);
        if agent.has(Trait::Leads) {
            self.judge_arrival_of_group(agent, task, is_partial)?;
        } else {
            require(is_there && !is_held_elsewhere, || "it is not where it has arrived".into())?;
            self.judge_body_at_arrival(agent, task, pos, is_first)?;
        }
        if is_partial && agent.has(Trait::Leads) {
            let is_in_goal = |member: &Agent| {
                let costs = self.model.for_agent(member.entity, &member.kind, &[]);
                let is_met = |tile| {
                    task.pinned
                        .iter()
                        .all(|seen| task.order.aims[task.leg].is_met(seen, self.game.grid(), &costs, tile))
                };
                // One that is pushed into the goal for a moment does not rest there.
                let slot = self.game.get(member.entity).map(Path::end).filter(|_| member.minds_others());
                // One that is being thrown will rest on the tile that it has claimed.
                let crowd = self.game.world().resource::<NavCrowd>();
                let near = self.tile_of(member).into_iter().flat_map(|tile| self.model.around(tile, 1));
                let landing = near.filter(|&tile| {
                    member.track.pushed_for > 0 && crowd.entering(tile) == Some(member.entity)
                });
                self.tiles_of(member)
                    .into_iter()
                    .chain(slot)
                    .chain(landing)
                    .all(|tile| costs.of(tile).is_some() && is_met(tile))
            };
            let has_cause = task.is_partial
                || self.has_stragglers(agent)
                || !self.members(agent).all(is_in_goal)
                || self.members(agent).count() == 0;
            return require(has_cause, || "it is partial, with every member in the goal".into())
                .map(|()| Verdict::OutsideGoal);
        } else if is_partial {
            require(task.is_partial || agent.minds_others(), || "a lone agent has stopped short".into())?;
            require(task.is_partial || !self.has_room_to_spare(agent, task, pos), || {
                "it has stopped short of a free tile of its goal".into()
            })?;
            return Ok(Verdict::OutsideGoal);
        }
        let aim = &task.order.aims[task.leg];
        let now = task
            .seen
            .iter()
            .filter(|((leg, _), frame)| *leg == task.leg && *frame == self.frame)
            .map(|seen| &seen.0.1);
        let sightings: Vec<_> =
            if task.order.tracks(task.leg) { now.collect() } else { task.pinned.iter().collect() };
        let is_in_goal = sightings
            .into_iter()
            .any(|sighting| self.meets(agent, aim, &self.without_the_gone(aim, sighting), pos));
        require(is_in_goal, || "it has arrived outside its goal".into()).map(|()| Verdict::InGoal)
    }

    /// Adds up the least that an agent with a total limit can have paid. Costs may have been other than now.
    fn charge_step(&self, index: usize, task: &mut Task, pos: NavPos) -> Judgement<()> {
        let agent = &self.agents[index];
        if !task.order.has(Flag::MaxTotalCost)
            || task.has_arrived
            || agent.track.pushed_for > 0
            || agent.drive != Drive::Follower
            || self.game.get::<Path>(agent.entity).is_none()
        {
            task.walked = None;
            return Ok(());
        }
        let is_cheap = |tile| {
            self.model.for_agent(agent.entity, &agent.kind, &[]).of(tile).is_none_or(|cost| cost < 1.0)
        };
        // A disc enters a tile on the side of each diagonal step too.
        let least = if agent.has(Trait::Steers) { 0.7 } else { 1.0 };
        let is_among_discs = || {
            let is_near = |other: &Agent| self.model.distance(self.spot_of(other), self.spot_of(agent)) < 3.0;
            agent.has(Trait::Steers) && self.rivals(agent).any(is_near)
        };
        // Its swerves are not charged.
        let is_swerve = |last| {
            let mut tiles = self.game.get::<Path>(agent.entity).into_iter().flat_map(Path::tiles);
            is_among_discs() && !(tiles.any(|tile| tile == last) && tiles.any(|tile| tile == pos))
        };
        let paid = task.walked.map_or(0.0, |(last, paid)| {
            // Nor is a step that it takes again, after others have pushed it back.
            let is_taken_again = task.steps.contains(&[last, pos]) && is_among_discs();
            task.steps.push([last, pos]);
            if is_swerve(last) || is_taken_again {
                return paid;
            }
            paid + self.model.range(last, pos).min(least) * if is_cheap(pos) { 0.5 } else { 1.0 }
        });
        task.walked = Some((pos, paid));
        require(paid <= COST_LIMIT + 0.5, || format!("it has walked for {paid}, past its limit"))
    }

    fn judge_state(&mut self, index: usize) -> Judgement<()> {
        let (agent, game) = (&self.agents[index], &self.game);
        let (entity, tile) = (agent.entity, self.tile_of(agent));
        if self.is_gone(entity) {
            return Ok(());
        }
        let (has_path, has_failed) =
            (game.get::<Path>(entity).is_some(), game.get::<NoPath>(entity).is_some());
        let has_request = game.get::<PathRequest>(entity).is_some();
        require(!(has_path && has_failed), || "it has both a path and none".into())?;
        require(has_request || agent.asked.is_none(), || "its request went without an answer".into())?;
        require(has_request || has_path || has_failed || agent.answered.is_none(), || {
            "its answer is lost".into()
        })?;
        if agent.drive != Drive::Nobody {
            self.judge_motion(index)?;
            if self.game.state(entity) != MotionState::AtLink {
                self.agents[index].crossing = None;
            }
        }
        let agent = &mut self.notes.agents[index];
        let is_straining = agent.is_held
            && matches!(agent.drive, Drive::Body(_))
            && self.game.state(entity) == MotionState::Walking;
        agent.held_frames = if is_straining && agent.stood.is_some() { agent.held_frames + 1 } else { 0 };
        require(agent.held_frames < MOST_HELD_FRAMES, || "its body is held, and it is not stuck".into())?;
        if std::mem::replace(&mut agent.stood, tile) != tile {
            agent.last_move = self.notes.frame;
        }
        Ok(())
    }

    fn judge_motion(&self, index: usize) -> Judgement<()> {
        let agent = &self.agents[index];
        let motion = self.game.get::<NavMotion>(agent.entity).unwrap();
        let is_touring = agent.asked.is_none()
            && agent
                .answered
                .as_ref()
                .is_some_and(|task| task.order.leg_after(task.leg).is_some() && !task.may_be_cut);
        require(!is_touring || motion.state() != MotionState::Arrived, || {
            "it shows an arrival in mid-tour".into()
        })?;
        self.judge_progress(index, motion)
    }

    fn judge_progress(&self, index: usize, motion: &NavMotion) -> Judgement<()> {
        let (agent, left) = (&self.agents[index], motion.remaining_distance());
        let Some(path) = self.game.get::<Path>(agent.entity) else {
            let has_order = self.game.get::<PathRequest>(agent.entity).is_some()
                || self.game.get::<NoPath>(agent.entity).is_some();
            let expected = if has_order { f32::INFINITY } else { 0.0 };
            return require(left == expected && motion.eta().is_none(), || {
                format!("it has {left} left, and no path")
            });
        };
        let ahead: Vec<_> = motion.tiles_ahead(path).collect();
        require(motion.state() != MotionState::Arrived || left == 0.0 && ahead.is_empty(), || {
            "it has arrived with a way left".into()
        })?;
        let steps = ahead.windows(2).map(|pair| self.model.range(pair[0], pair[1]));
        let is_plain = steps.clone().all(|step| step < 1.5)
            && self.model.links.is_empty()
            && path.waypoints().len() <= 2 + ahead.len();
        let is_any_angle = agent.answered.as_ref().is_none_or(|task| task.order.has(Flag::AnyAngle));
        let is_measurable =
            is_plain && !is_any_angle && motion.state() == MotionState::Walking && !agent.minds_others();
        let beyond: f32 = steps.sum();
        let longest_step =
            if agent.kind.jump.is_some() { self.model.side as f32 + 1.0 } else { LONGEST_STRIDE };
        require(!is_measurable || (beyond - 1e-3..beyond + longest_step).contains(&left), || {
            format!("it has {beyond} and a step left, not {left}")
        })
    }
}

impl Task {
    /// Whether an arrival does not end it.
    pub fn is_standing(&self) -> bool {
        self.order.tracks(self.leg)
            || self.order.has(Flag::OrWait) && (self.is_partial || self.is_crowded_out)
    }

    fn pass_stop(&mut self, stop: usize) -> Judgement<()> {
        let next = self.order.leg_after(self.leg).filter(|_| stop == self.leg);
        self.leg = next.ok_or("it has reported another stop than the one that it was going to")?;
        self.pinned.clear();
        Ok(())
    }
}
