//! Judges how far each body has moved in a frame, and where it is when it arrives.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::agents::{Agent, Drive, Task, Trait};
use super::lattice::Spot;
use super::model::Link;
use super::moves::Costs;
use super::orders::{Relation, Target};
use super::outcomes::{Judgement, Verdict, require};
use super::watching::GRAZING;
use super::{FRAME_RATE, Soak};

/// In tiles. More than an `f32` loses on the way to a `Transform` and back.
pub const ROUNDING: f32 = 2e-3;
/// In tiles. One who is this near to the middle of a tile is there.
const THERE: f32 = 0.03;
/// In tiles. A crowd shows an agent up to 0.002 of a step to either side of a border, so that no two seem to share a tile.
const AT_BORDER: f32 = 0.004 * std::f32::consts::SQRT_2;
/// In tiles. A crowd undoes a nudge of up to this at once.
const TAKEN_BACK: f32 = 0.1;
/// The slowest step takes less than this.
const STEP_FRAMES: u32 = 4 * FRAME_RATE;

/// In tiles a second.
pub const HARDEST_PUSH: f32 = 9.0;

/// What is known of an agent's body.
#[derive(Clone, Debug, Default)]
pub struct Track {
    /// Where it was when the frame began, and whether that was in a jump.
    pub start: Option<Spot>,
    pub was_airborne: bool,
    /// Whether it is a platformer that has been in a wall, and has not come to a floor since.
    pub is_escaping: bool,
    /// The tiles that it has reported in this frame.
    pub entered: Vec<NavPos>,
    /// Those of the tiles under it that it has come to fairly. There are none once the game has moved it.
    pub tiles: Vec<NavPos>,
    /// For how many more frames a push may be carrying it.
    pub pushed_for: u32,
    /// Its last move, in tiles.
    last_move: f32,
    /// A crowd keeps to a step that has begun, so these are the steps that it could lately have begun.
    pub steps: Vec<Step>,
    /// The links of the frame before it last moved, and of this one, as it may be in one that has gone since.
    pub links: [Vec<Link>; 2],
    /// The others of the crowd that it has come clear of, since the game last put either anywhere.
    pub clear_of: Vec<Entity>,
}

#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub ends: [NavPos; 2],
    price: f32,
    frame: u32,
}

impl Soak {
    pub fn note_placed(&mut self, index: usize) {
        self.agents[index].track.tiles.clear();
        self.note_newcomer(index);
        self.lose_track_of(index);
    }

    /// Notes where the game has left each body, so that the rest is the plugin's doing.
    pub fn note_starts(&mut self) {
        for index in 0..self.agents.len() {
            let agent = &self.agents[index];
            let (start, is_airborne, steps) =
                (self.spot_of(agent), self.is_airborne(agent), self.steps_of(agent));
            let is_escaping = agent.kind.jump.is_some()
                && self.tile_of(agent).is_some_and(|tile| {
                    let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
                    costs.of_body(tile).is_none() || agent.track.is_escaping && costs.of(tile).is_none()
                });
            let is_passing = agent.has(Trait::Slowed)
                && agent.track.start == Some(start)
                && self.game.get(agent.entity).map(NavMotion::state) == Some(MotionState::Walking);
            let is_awake = !self.is_gone(agent.entity);
            let (links, frame, track) = (self.model.links.clone(), self.frame, &mut self.agents[index].track);
            if !is_passing {
                track.links[0] = std::mem::take(&mut track.links[1]);
            }
            track.links[1] = links;
            track.start = Some(start);
            track.pushed_for = track.pushed_for.saturating_sub(is_awake.into());
            (track.was_airborne, track.is_escaping) = (is_airborne, is_escaping);
            track.entered.clear();
            let is_new =
                |old: &Step| steps.iter().any(|step| step.ends == old.ends && step.price <= old.price);
            track.steps.retain(|old| old.frame + STEP_FRAMES > frame && !is_new(old));
            track.steps.extend(steps);
        }
    }

    fn steps_of(&self, agent: &Agent) -> Vec<Step> {
        if !agent.is_in_crowd() {
            return Vec::new();
        }
        let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
        let mut steps = Vec::new();
        for from in self.model.tiles_at(self.spot_of(agent), 0.0) {
            for to in NavDirection::ALL.into_iter().filter_map(|way| costs.passage(from, way)) {
                steps.push(Step {
                    ends: [from, to],
                    price: self.ground_under(agent, &costs, to),
                    frame: self.frame,
                });
            }
        }
        steps
    }

    pub fn is_airborne(&self, agent: &Agent) -> bool {
        let is_over_abyss = |tile| {
            let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
            costs.of_body(tile).is_some() && costs.is_no_start(tile)
        };
        self.game.get(agent.entity).is_some_and(FollowPath::is_airborne)
            || agent.kind.jump.is_some() && self.tiles_of(agent).into_iter().any(is_over_abyss)
    }

    /// A wall that the agent is on its way out of does not slow it.
    fn ground_under(&self, agent: &Agent, costs: &Costs, corner: NavPos) -> f32 {
        let tiles = self.model.rectangle(corner, agent.kind.body()).into_iter();
        let price =
            tiles.filter_map(|tile| self.model.price(&agent.kind, tile)).reduce(f32::max).unwrap_or(1.0);
        if costs.of_body(corner).is_some() { price } else { price.min(1.0) }
    }

    /// The most that an agent may move in a frame on ground of some price, in tiles.
    fn stride(&self, agent: &Agent, price: f32) -> f32 {
        let speed = self.game.get(agent.entity).map_or(0.0, FollowPath::speed) / FRAME_RATE as f32;
        if agent.has(Trait::Slowed) { speed / price } else { speed }
    }

    /// A step is as slow as the tile that it enters, which may still lie ahead.
    fn cheapest_ground(&self, agent: &Agent, from: Spot, to: Spot) -> f32 {
        let mut ways = vec![self.model.way(from, to)];
        ways.extend(
            agent.track.entered.last().map(|&tile| self.model.way(self.model.lattice.middle(tile), to)),
        );
        ways.extend(
            self.game
                .get(agent.entity)
                .map(|it: &NavMotion| self.to_lattice.transform_vector2(it.velocity())),
        );
        let ahead = ways.into_iter().filter(|&way| way != Vec2::ZERO).flat_map(|way| {
            [0.35, 0.7].map(|length| to.moved(way * length / self.model.lattice.flat(way).length()))
        });
        let mut tiles = agent.track.entered.clone();
        let walk = self.game.get::<NavMotion>(agent.entity).zip(self.game.get(agent.entity));
        tiles.extend(
            walk.filter(|_| !agent.minds_others()).and_then(|(motion, path)| motion.tiles_ahead(path).next()),
        );
        tiles.extend(ahead.chain([from, to]).flat_map(|spot| self.model.tiles_at(spot, GRAZING)));
        // One that turns back from a step keeps its pace.
        let is_ahead =
            |end| tiles.contains(&end) || self.model.distance(from, self.model.lattice.middle(end)) < 0.95;
        let begun = agent.track.steps.iter().filter(|step| is_ahead(step.ends[1])).map(|step| step.price);
        let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
        tiles
            .iter()
            .map(|&tile| self.ground_under(agent, &costs, tile))
            .chain(begun)
            .fold(f32::INFINITY, f32::min)
    }

    /// Whether a link has put it where it is, or the game has taken it through one.
    pub fn has_taken_link(&self, agent: &Agent) -> bool {
        let (from, to) = (agent.track.start.unwrap(), self.spot_of(agent));
        let is_near = |spot, tile| {
            self.model.distance(spot, self.model.lattice.middle(tile)) <= 0.75 + self.stride(agent, 0.5)
        };
        let links = || agent.track.links.iter().flatten();
        agent.crossing.is_some_and(|ends| ends.into_iter().any(|end| is_near(to, end)))
            || links().any(|link| is_near(from, link.from) && is_near(to, link.to))
            || links().any(|link| {
                (is_near(from, link.from) || agent.track.entered.contains(&link.from))
                    && agent.track.entered.contains(&link.to)
            })
    }

    pub fn judge_moves(&mut self) {
        for index in 0..self.agents.len() {
            let judgement = self.judge_move(index);
            self.record(index, judgement);
        }
    }

    fn judge_move(&mut self, index: usize) -> Judgement<Option<Verdict>> {
        let agent = &self.agents[index];
        let (mut from, mut to) = (agent.track.start.unwrap(), self.spot_of(agent));
        let is_still = self.model.distance(from, to) < ROUNDING;
        if agent.has(Trait::Leads) {
            return Ok(None);
        } else if self.is_gone(agent.entity) || agent.drive == Drive::Nobody {
            return require(is_still, || "it is moved, though it is disabled or has no follower".into())
                .map(|()| None);
        } else if !is_still && self.has_taken_link(agent) {
            self.agents[index].track.tiles.clear();
            return Ok(None);
        }
        if agent.drive != Drive::Follower {
            let is_by_seam = |spot| {
                self.model.tiles_at(spot, 0.5).iter().any(|tile| tile.x == 0 || tile.x == self.model.side - 1)
            };
            let is_at_seam = self.model.wraps(to.level) && is_by_seam(from) && is_by_seam(to);
            require(is_still || is_at_seam, || format!("its physics body is moved from {from:?} to {to:?}"))?;
            let velocity = self.game.get::<NavMotion>(agent.entity).unwrap().velocity();
            let way = if agent.is_held { Vec2::ZERO } else { self.to_lattice.transform_vector2(velocity) };
            from = to;
            to = from.moved(way / FRAME_RATE as f32);
            if !is_still {
                self.agents[index].track.tiles.clear();
            }
        }
        let (agent, length) = (&self.agents[index], self.model.distance(from, to));
        if length == 0.0 {
            self.agents[index].track.last_move = 0.0;
            return Ok(None);
        }
        let (speed, tiles) = (self.judge_speed(agent, from, to), self.judge_way(agent, from, to));
        let track = &mut self.agents[index].track;
        track.last_move = length;
        track.tiles = tiles.clone().unwrap_or_default();
        speed.and(tiles).map(|_| Some(Verdict::FairMove))
    }

    fn judge_speed(&self, agent: &Agent, from: Spot, to: Spot) -> Judgement<()> {
        let length = self.model.distance(from, to);
        if agent.track.pushed_for > 0 {
            // Pushes add up.
            let most = self.stride(agent, 0.5) + 3.0 * HARDEST_PUSH / FRAME_RATE as f32;
            return require(length <= most || self.is_airborne(agent), || {
                format!("it is thrown by {length}")
            });
        }
        // One who avoids others finishes its step.
        require(!self.is_paused(agent.entity) || agent.is_in_crowd() || length < ROUNDING, || {
            format!("it has moved by {length} while it is paused")
        })?;
        // An arc takes as long as its chord, and a short fall may begin and end within the frame.
        if agent.track.was_airborne
            || self.is_airborne(agent)
            || agent.kind.jump.is_some()
                && (to.point.y - from.point.y).abs() > 0.0
                && !agent.track.entered.is_empty()
        {
            return Ok(());
        }
        let price = if agent.has(Trait::Slowed) { self.cheapest_ground(agent, from, to) } else { 1.0 };
        let slack = match agent.is_in_crowd() {
            true if agent.track.tiles.is_empty() => AT_BORDER + TAKEN_BACK,
            true => AT_BORDER,
            false => 0.0,
        };
        let most = self.stride(agent, price) + slack;
        // A disc needs time to brake, as for slower ground.
        let is_braking = agent.has(Trait::Steers) && length < agent.track.last_move;
        require(length <= most + ROUNDING || is_braking, || {
            format!("it has moved by {length} where its speed allows {most}, from {from:?} to {to:?}")
        })
    }

    pub fn judge_body_at_arrival(
        &self,
        agent: &Agent,
        task: &Task,
        pos: NavPos,
        is_first: bool,
    ) -> Judgement<()> {
        let (start, end) = (agent.track.start.unwrap(), self.spot_of(agent));
        let middle = self.model.lattice.middle(pos);
        let [before, after] = [start, end].map(|spot| self.model.distance(spot, middle));
        // One that only grazes a wall counts as beside it.
        let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
        let slack = if self.tile_of(agent).is_some_and(|tile| costs.of_body(tile).is_none()) {
            GRAZING
        } else {
            THERE
        };
        let is_on_tile = [start, end].into_iter().any(|spot| self.model.tiles_at(spot, slack).contains(&pos));
        let is_there = if agent.track.pushed_for > 0 {
            // A push comes before the frame's own step.
            is_on_tile || agent.track.entered.contains(&pos)
        } else if agent.drive != Drive::Follower {
            is_on_tile
        } else if agent.has(Trait::Steers) {
            let has_one_point = matches!(
                task.order.aims[task.leg].0[..],
                [(Relation::At, Target::Tile(_) | Target::Point(_))]
            );
            let is_near = |other: &Agent| self.model.distance(self.spot_of(other), end) < 3.0;
            let is_alone = !self.rivals(agent).any(is_near);
            // One that was at rest already stays where others have left it.
            if has_one_point && agent.kind.size == 1 && is_alone && is_first && agent.track.last_move > 0.0 {
                after <= THERE
            } else {
                is_on_tile
            }
        } else {
            // It may be pushed on, or lose its floor, in what is left of the frame.
            let way = if agent.track.was_airborne { after } else { before + after };
            let has_passed = way <= self.stride(agent, 0.5) + THERE || self.has_taken_link(agent);
            after <= THERE || agent.is_in_crowd() && has_passed || self.is_airborne(agent)
        };
        require(is_there, || format!("its body is {after} from where it has arrived"))
    }
}
