//! Judges the planner's answers by the model's Dijkstra.

use bevy_tilenav::prelude::*;

use super::Soak;
use super::agents::{Agent, Task, Trait};
use super::moves::{Costs, Facing};
use super::orders::{Aim, COST_LIMIT, FACINGS, Flag, Relation, Sighting, TOLERANCE};
use super::outcomes::{Judgement, Verdict, require};

/// One search, as the model does it.
pub struct Trial<'a> {
    pub costs: Costs<'a>,
    /// The tiles that it can reach, the cheapest first. With `or_closest` a limit only cuts the way short, so none holds here.
    pub reach: Vec<(NavPos, f32)>,
    pub best: Option<f32>,
}

/// How a search begins and ends, apart from its tiles.
#[derive(Clone, Copy)]
struct Bearing {
    facings: [Facing; 2],
    is_passing_start: bool,
}

fn is_close(a: f32, b: f32) -> bool {
    (a - b).abs() <= 1e-3 * a.max(b)
}

impl Task {
    /// Where the targets can have been for the search that has just ended.
    fn candidates(&self) -> Vec<Sighting> {
        let is_read_again =
            self.pinned.is_empty() || self.order.tracks(self.leg) || self.order.repeat.is_some();
        let seen =
            self.seen.iter().rev().filter(|seen| is_read_again && seen.0.0 == self.leg).map(|seen| &seen.0.1);
        let pinned = self.pinned.iter().filter(|_| !self.order.tracks(self.leg));
        let mut candidates: Vec<Sighting> = seen.chain(pinned).cloned().collect();
        // A member that is gone is left out, even if its place was read before.
        for ((leg, now), _) in self.seen.iter().filter(|seen| seen.0.1.len() > 1) {
            let left = |then: &Sighting| {
                then.iter().zip(now).map(|(then, now)| now.as_ref().and(then.clone())).collect()
            };
            candidates.extend(self.pinned.iter().filter(|_| *leg == self.leg).map(left));
        }
        candidates.into_iter().fold(Vec::new(), |mut unique, sighting| {
            unique.extend((!unique.contains(&sighting)).then_some(sighting));
            unique
        })
    }

    /// The facings that a search can have started and ended with. One that plans again faces the way that it last stepped.
    fn facings(&self, agent: &Agent) -> Vec<[Facing; 2]> {
        let given = self.order.has(Flag::StartFacing).then_some(FACINGS[0]);
        let last = (self.order.has(Flag::EndFacing) && self.order.leg_after(self.leg).is_none())
            .then_some(FACINGS[1]);
        let may_have_turned = agent.kind.turn_cost > 0.0 && self.may_have_set_out();
        let others = NavDirection::ALL.map(Some).into_iter().chain([None]).filter(|_| may_have_turned);
        others.chain([given]).map(|first| [first, last]).collect()
    }

    /// The model does not follow old paths, so it cannot tell whether an agent rests on its start or crosses it.
    fn bearings(&self, agent: &Agent) -> Vec<Bearing> {
        let passing = if agent.kind.passes_allies { &[false, true][..] } else { &[false] };
        let with =
            |facings| passing.iter().map(move |&is_passing_start| Bearing { facings, is_passing_start });
        self.facings(agent).into_iter().flat_map(with).collect()
    }

    pub fn may_have_set_out(&self) -> bool {
        self.answers > 0 || self.order.repeat.is_some() || self.is_given_again
    }

    /// Whether the model knows the limit, which it does not once part of a total may have been spent.
    pub fn knows_limit(&self) -> bool {
        !self.order.has(Flag::MaxTotalCost) || self.answers == 0 && !self.is_given_again
    }
}

impl Soak {
    /// The tiles through which an agent has to fall count as its own.
    pub fn shunned(&self, agent: &Agent, aim: &Aim, sighting: &Sighting, start: NavPos) -> Vec<NavPos> {
        let (costs, [width, height]) =
            (self.model.for_agent(agent.entity, &agent.kind, &[]), agent.kind.body());
        let is_in_air = agent.kind.jump.is_some() && costs.of(start).is_none() && !costs.is_no_start(start);
        let falls = is_in_air.then(|| costs.moves(start)).into_iter().flatten().map(|way| way.0);
        let floor = falls.min_by_key(|tile| tile.y).unwrap_or(start);
        aim.shunned(sighting, &self.model, floor, [width, height + start.y - floor.y])
    }

    fn costs<'a>(&'a self, agent: &'a Agent, task: &Task, sighting: &Sighting, start: NavPos) -> Costs<'a> {
        let shunned = self.shunned(agent, &task.order.aims[task.leg], sighting, start);
        self.model.for_agent(agent.entity, &agent.kind, &shunned)
    }

    /// It stops at the goal, unless the whole reach is needed.
    fn trial<'a>(
        &'a self,
        agent: &'a Agent,
        task: &Task,
        sighting: &Sighting,
        start: NavPos,
        Bearing { facings, is_passing_start }: Bearing,
        is_whole: bool,
    ) -> Trial<'a> {
        let (aim, costs) = (&task.order.aims[task.leg], self.costs(agent, task, sighting, start));
        let limit = if task.order.is_limited() && !task.order.has(Flag::OrClosest) {
            COST_LIMIT
        } else {
            f32::INFINITY
        };
        let may_end = |tile| !is_passing_start || costs.may_end_on(tile);
        let is_enough =
            |tile| !is_whole && aim.is_met(sighting, self.game.grid(), &costs, tile) && may_end(tile);
        let within_limit = |facings| {
            let mut reach = costs.reach(start, facings, limit, is_enough);
            reach.retain(|tile| may_end(tile.0));
            reach
        };
        // A path that stops short of its goal makes no last turn.
        let reach = within_limit([facings[0], None]);
        let turned = (agent.kind.turn_cost > 0.0 && facings[1].is_some()).then(|| within_limit(facings));
        let best = turned
            .as_ref()
            .unwrap_or(&reach)
            .iter()
            .find(|tile| aim.is_met(sighting, self.game.grid(), &costs, tile.0))
            .map(|tile| tile.1);
        Trial { costs, reach, best }
    }

    pub fn judge_path(&self, index: usize, task: &mut Task, path: &Path) -> Judgement {
        let agent = &self.agents[index];
        require(agent.stands.iter().any(|stand| stand.0 == path.start()), || {
            "its path starts elsewhere".into()
        })?;
        // A slow search may have begun before the agent took on its manners.
        let refusals = self.refusals(agent, &task.order, path.start());
        require(self.setting.memory > 0 || refusals.is_empty(), || {
            format!("it is not refused for {refusals:?}")
        })?;
        let (mut judgement, mut pinned) = (Err("no other target fits".to_owned()), Vec::new());
        for sighting in task.candidates().into_iter().filter(|sighting| sighting.iter().any(Option::is_some))
        {
            let mut verdict = Err("no bearing fits".to_owned());
            for bearing in task.bearings(agent) {
                verdict = verdict.or_else(|_| self.judge_path_for(agent, task, &sighting, path, bearing));
            }
            pinned.extend(verdict.is_ok().then_some(sighting));
            judgement = judgement.or_else(|faults| verdict.map_err(|fault| format!("{fault}; {faults}")));
        }
        let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
        let is_rescue = agent.kind.jump.is_some() && costs.is_no_start(path.start());
        task.may_be_cut = path.is_partial() && (task.order.is_limited() || costs.is_in_zone(path.start()));
        task.start = Some(path.start());
        let under_way = task.rescue.filter(|&floor| floor == path.start());
        task.rescue = if is_rescue { path.waypoints().nth(1) } else { under_way };
        (task.pinned, task.is_partial, task.has_arrived, task.answers) =
            (pinned, path.is_partial(), false, task.answers + 1);
        judgement
    }

    fn judge_path_for(
        &self,
        agent: &Agent,
        task: &Task,
        sighting: &Sighting,
        path: &Path,
        bearing @ Bearing { facings, .. }: Bearing,
    ) -> Judgement {
        let (order, Trial { costs, reach, best }) =
            (&task.order, self.trial(agent, task, sighting, path.start(), bearing, path.is_partial()));
        let (aim, tiles) = (&order.aims[task.leg], path.tiles().collect::<Vec<_>>());
        let cannot_afford_turn = path.is_partial()
            && order.is_limited()
            && agent.kind.turn_cost > 0.0
            && facings[1].is_some()
            && (!task.knows_limit() || best.is_none_or(|best| best > COST_LIMIT));
        require(
            cannot_afford_turn
                || path.is_partial() != aim.is_met(sighting, self.game.grid(), &costs, path.end()),
            || "its path ends outside its goal, or is partial within it".into(),
        )?;
        require(!path.is_partial() || order.has(Flag::OrClosest), || "its path is partial, unasked".into())?;
        require(!order.is_limited() || path.cost() <= COST_LIMIT + 1e-3, || "its path is too costly".into())?;
        if costs.is_no_start(path.start()) {
            return require(order.has(Flag::LeavingWalls), || "its path starts in a wall".into())
                .map(|()| Verdict::Legal);
        }
        if costs.is_in_zone(path.start()) && costs.of(path.start()).is_some() && task.may_have_set_out() {
            if tiles.len() == 1 {
                return Ok(Verdict::Legal);
            }
            let has_come_there =
                task.start.is_some_and(|start| start != path.start()) && order.repeat.is_none();
            require(!has_come_there, || "it walks on from a tile that has ended its move".into())?;
        }
        // One that falls into a zone has no choice of where it ends.
        if costs.of(path.start()).is_none() && costs.is_in_zone(path.end()) && !costs.may_end_on(path.end()) {
            return require(tiles.len() == 2 && costs.can_move(path.start(), path.end()), || {
                "its path ends on an ally".into()
            })
            .map(|()| Verdict::Legal);
        }
        require(path.end() == path.start() || costs.may_end_on(path.end()), || {
            "its path ends on an ally".into()
        })?;
        let steps = costs.of_way(&tiles, [facings[0], facings[1].filter(|_| !path.is_partial())]);
        let steps = steps.ok_or("its path has an illegal step")?;
        require(order.has(Flag::AnyAngle) || is_close(steps, path.cost()), || {
            format!("its path costs {steps}")
        })?;
        // One that carries an extra cost may keep to its way, so that two cannot turn each other round for ever.
        if self.members(agent).chain([agent]).any(|it| it.has(Trait::HasAura))
            && (task.answers > 0 || order.repeat.is_some())
        {
            return Ok(Verdict::Legal);
        }
        let to_end = reach.iter().find(|tile| tile.0 == path.end()).map(|tile| tile.1);
        let least = if path.is_partial() { to_end } else { best }.ok_or("the model finds no way there")?;
        let most = 1.001 + if order.has(Flag::Tolerance) { TOLERANCE } else { 0.0 };
        // What is left of a way may begin with a turn, which a way that ends there need not mind.
        let is_cut = path.is_partial() && order.is_limited();
        require(is_cut || path.cost() <= least * most, || format!("a way costs {least}"))?;
        if !path.is_partial() {
            return Ok(Verdict::Cheapest);
        }
        let is_too_far = |cost: f32| order.is_limited() && (cost > COST_LIMIT - 1e-3 || !task.knows_limit());
        require(best.is_none_or(is_too_far), || "its path is partial, though there is a way".into())?;
        let ends: Vec<_> = match (&aim.0[..], &sighting[..], costs.kind.size) {
            _ if is_cut && order.has(Flag::AnyAngle) => return Ok(Verdict::Legal),
            _ if best.is_some() => {
                let ends = reach.iter().filter(|tile| aim.is_met(sighting, self.game.grid(), &costs, tile.0));
                ends.map(|tile| (tile.0, best.unwrap())).collect()
            }
            ([(Relation::At | Relation::Within(_) | Relation::InSight(_), _)], [Some(body)], 1) => {
                let range = |tile: &(NavPos, f32)| body.range(&self.model, tile.0);
                let nearest = reach.iter().map(range).fold(f32::INFINITY, f32::min);
                reach.iter().copied().filter(|tile| range(tile) <= nearest + 1e-3).collect()
            }
            _ => return Ok(Verdict::Legal),
        };
        if ends.iter().any(|end| end.0 == path.end()) {
            return Ok(Verdict::Closest);
        }
        require(is_cut, || format!("{ends:?} are closer"))?;
        // The path is the part of a best way that it can pay for.
        let leads_on = |&(next, _, step): &(NavPos, Facing, f32)| {
            let turn = 4.0 * costs.kind.turn_cost;
            let onward = costs.reach(next, [None; 2], f32::INFINITY, |_| false);
            let is_best = |&(tile, rest): &(NavPos, f32)| {
                ends.iter().any(|end| end.0 == tile && path.cost() + step + rest <= end.1 * most)
            };
            (is_too_far(path.cost() + step + turn) || !costs.may_end_on(next)) && onward.iter().any(is_best)
        };
        require(costs.moves(path.end()).iter().any(leads_on), || {
            format!("it is not as much as it can pay for of the way to {ends:?}")
        })
        .map(|()| Verdict::Closest)
    }

    pub fn judge_failure(&self, index: usize, task: &mut Task, error: &PathError) -> Judgement {
        let (agent, mut pinned) = (&self.agents[index], task.candidates());
        pinned.retain(|sighting| {
            let is_true_from = |start| {
                task.bearings(agent)
                    .into_iter()
                    .any(|bearing| self.is_true(error, agent, task, sighting, start, bearing))
            };
            agent.stands.iter().rev().any(|stand| is_true_from(stand.0))
        });
        require(!pinned.is_empty(), || "the failure is not true".into())?;
        (task.pinned, task.has_arrived, task.start, task.answers) = (pinned, false, None, task.answers + 1);
        Ok(if matches!(error, PathError::Incompatible(..)) { Verdict::Refused } else { Verdict::NoWay })
    }

    fn is_true(
        &self,
        error: &PathError,
        agent: &Agent,
        task: &Task,
        sighting: &Sighting,
        start: NavPos,
        bearing: Bearing,
    ) -> bool {
        let (aim, has_target) = (&task.order.aims[task.leg], sighting.iter().any(Option::is_some));
        let costs = self.costs(agent, task, sighting, start);
        let has_no_way = || self.trial(agent, task, sighting, start, bearing, false).best.is_none();
        let is_walled_in = costs.is_no_start(start);
        let is_goal_open = || {
            let mut tiles = self.model.all_tiles();
            tiles.any(|tile| aim.is_met(sighting, self.game.grid(), &costs, tile) && costs.may_end_on(tile))
        };
        // No tile is closer than another to a goal on another level.
        let is_on_level = sighting.iter().flatten().any(|body| body.tiles[0].level == start.level);
        let may_fail = !task.order.has(Flag::OrClosest) || !is_on_level && !aim.is_flight() || is_walled_in;
        match error {
            PathError::TargetMissing | PathError::EmptyGoal => !has_target,
            PathError::StartBlocked => is_walled_in,
            PathError::StartOutOfBounds => self.tile_of(agent).is_none(),
            PathError::GoalOutOfBounds => {
                let mut targets =
                    self.agents.iter().filter(|it| aim.entities().any(|target| target == it.entity));
                targets.any(|target| self.tile_of(target).is_none())
            }
            PathError::GoalBlocked => may_fail && !is_goal_open(),
            PathError::Unreachable => {
                may_fail && (has_no_way() || costs.is_in_zone(start) && task.may_have_set_out())
            }
            PathError::OverCostLimit => {
                // It has nowhere to stop if it cannot pay for its fall, or to get off an ally.
                let cannot_stay = !costs.may_end_on(start) && task.order.has(Flag::OrClosest);
                let best = || self.trial(agent, task, sighting, start, bearing, false).best;
                let is_too_far = || !task.knows_limit() || best().is_none_or(|best| best > COST_LIMIT);
                task.order.is_limited() && (cannot_stay || may_fail) && is_too_far()
            }
            // The goal's level can be the cause, as well as the start's.
            _ => (sighting.iter().flatten().map(|body| body.middle).chain([start]))
                .any(|place| self.refusals(agent, &task.order, place).contains(error)),
        }
    }
}
