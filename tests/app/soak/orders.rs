//! Orders, drawn at random, and which tiles satisfy them.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use fastrand::Rng;

use super::lattice::Spot;
use super::model::Model;
use super::moves::Costs;
use crate::game::at;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Tile(NavPos),
    /// The middle of a tile, on whichever level the agent is.
    Point(NavPos),
    Entity(Entity),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Relation {
    At,
    Within(f32),
    InSight(f32),
    Between(f32, f32),
    Beside,
    Away(f32),
    Retreat(f32, f32),
}

/// A goal is met if any of its members is.
#[derive(Clone, Debug, PartialEq)]
pub struct Aim(pub Vec<(Relation, Target)>);

/// Where a target is.
#[derive(Clone, Debug, PartialEq)]
pub struct Body {
    pub tiles: Vec<NavPos>,
    pub middle: NavPos,
    /// For a round one.
    pub radius: Option<f32>,
}

/// The body of each member of a goal, unless it is gone.
pub type Sighting = Vec<Option<Body>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flag {
    Tracking,
    Looping,
    AnyAngle,
    OrClosest,
    OrWait,
    LeavingWalls,
    Urgent,
    Dijkstra,
    Shortcuts,
    MaxCost,
    MaxTotalCost,
    Tolerance,
    StartFacing,
    EndFacing,
}

pub const COST_LIMIT: f32 = 9.5;
pub const TOLERANCE: f32 = 0.25;
pub const FACINGS: [NavDirection; 2] = [NavDirection::North, NavDirection::West];

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    /// More than one make a tour.
    pub aims: Vec<Aim>,
    pub flags: Vec<Flag>,
    /// The game gives it again after so many frames.
    pub repeat: Option<u32>,
}

pub fn pick<T: Clone>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())].clone()
}

/// What an order may name.
pub struct Choices {
    pub props: Vec<Entity>,
    pub agents: Vec<Entity>,
    pub popular: NavPos,
    pub side: i32,
}

/// Most of the game is on the first level, and on a large map round the corner of four chunks, so that agents meet.
pub fn any_tile(rng: &mut Rng, side: i32) -> NavPos {
    let span = if side > 37 && rng.u8(..5) > 0 { 27..37 } else { 0..side };
    at(rng.i32(span.clone()), rng.i32(span)).on(NavLevel(u16::from(rng.u8(..5) == 0)))
}

impl Aim {
    fn draw(rng: &mut Rng, &Choices { ref props, ref agents, popular, side }: &Choices) -> Self {
        use Relation::{At, Away, Beside, Between, InSight, Retreat, Within};
        let target = |rng: &mut Rng, entities: &[Entity]| match rng.u8(..8) {
            0..4 if !entities.is_empty() => Target::Entity(pick(rng, entities)),
            4 => Target::Point(any_tile(rng, side)),
            5 => Target::Tile(popular),
            _ => Target::Tile(any_tile(rng, side)),
        };
        let relations =
            [At, At, Within(2.0), InSight(4.0), Beside, Between(1.5, 3.0), Away(5.0), Retreat(5.0, 2.0)];
        let entities = if rng.bool() { props } else { agents };
        Self(match rng.u8(..8) {
            0 => (0..3).map(|_| (At, Target::Tile(any_tile(rng, side)))).collect(),
            1 | 2 => (0..2).map(|_| (pick(rng, &relations[..6]), target(rng, props))).collect(),
            _ => vec![(pick(rng, &relations), target(rng, entities))],
        })
    }

    fn goal(&self, grid: &NavGrid) -> Goal {
        let mut goals = self.0.iter().map(|&(relation, target)| match target {
            Target::Tile(pos) => relation.to(pos),
            Target::Point(pos) => relation.to(grid.plane().project(grid.to_world(pos).unwrap())),
            Target::Entity(entity) => relation.to(entity),
        });
        let tile = |member: &(Relation, Target)| {
            if let (Relation::At, Target::Tile(pos)) = *member { Some(pos) } else { None }
        };
        match self.0.iter().map(tile).collect::<Option<Vec<_>>>() {
            _ if self.0.len() == 1 => goals.next().unwrap(),
            Some(tiles) => Goal::any_of(tiles),
            None => Goal::cheapest_of(goals),
        }
    }

    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.0
            .iter()
            .filter_map(|member| if let Target::Entity(entity) = member.1 { Some(entity) } else { None })
    }

    pub fn is_flight(&self) -> bool {
        matches!(self.0[0].0, Relation::Away(_) | Relation::Retreat(..))
    }

    pub fn is_met(&self, sighting: &Sighting, grid: &NavGrid, costs: &Costs, pos: NavPos) -> bool {
        let mut members = self.0.iter().zip(sighting);
        members.any(|(&member, body)| match (member, body) {
            (_, None) => false,
            ((Relation::At, Target::Tile(_) | Target::Point(_)), Some(body)) => body.tiles == [pos],
            ((relation, _), Some(body)) => relation.holds(body, grid, costs, pos),
        })
    }

    /// The same for a disc that is on a tile and has its centre on a spot. To a disc, a range is the true distance.
    pub fn is_met_by_disc(
        &self,
        sighting: &Sighting,
        grid: &NavGrid,
        costs: &Costs,
        pos: NavPos,
        centre: Spot,
    ) -> bool {
        let mut members = self.0.iter().zip(sighting);
        members.any(|(&(relation, target), body)| {
            let (min, max) = match relation {
                Relation::Within(max) | Relation::InSight(max) => (0.0, max),
                Relation::Between(min, max) => (min, max),
                _ => return Self(vec![(relation, target)]).is_met(&vec![body.clone()], grid, costs, pos),
            };
            let Some(body) = body.as_ref().filter(|body| body.middle.level == pos.level) else {
                return false;
            };
            // The model knows an entity only by its tiles, and a disc may stick out of those.
            let slack = if matches!(target, Target::Entity(_)) { 1.25 } else { 0.02 };
            let distances =
                body.tiles.iter().map(|&tile| costs.model.distance(centre, costs.model.lattice.middle(tile)));
            let is_seen = || body.tiles.iter().any(|&tile| grid.line_of_sight(pos, tile));
            (min - slack..=max + slack).contains(&distances.fold(f32::INFINITY, f32::min))
                && (!matches!(relation, Relation::InSight(_)) || is_seen())
        })
    }

    /// Whether a place is sure to do for a big disc, whose ranges count from its centre and not from its nearest tile.
    pub fn suits_big_disc(&self, sighting: &Sighting, grid: &NavGrid, costs: &Costs, pos: NavPos) -> bool {
        let (model, centre) = (costs.model, costs.model.lattice.middle(pos).moved(Vec2::splat(0.5)));
        self.0.iter().zip(sighting).any(|(&(relation, target), body)| {
            // They count to the rim of an entity.
            let rim = if matches!(target, Target::Entity(_)) { std::f32::consts::FRAC_1_SQRT_2 } else { 0.0 };
            let range = match relation {
                Relation::Within(max) | Relation::InSight(max) => 0.0..=max + 1e-3,
                Relation::Between(min, max) => min + rim..=max + 1e-3,
                _ => 0.0..=f32::INFINITY,
            };
            let tiles = body.iter().flat_map(|body| &body.tiles);
            let distances = tiles.map(|&tile| model.distance(centre, model.lattice.middle(tile)));
            Self(vec![(relation, target)]).is_met(&vec![body.clone()], grid, costs, pos)
                && range.contains(&distances.fold(f32::INFINITY, f32::min))
        })
    }

    /// The tiles that a retreat from `start` keeps off.
    pub fn shunned(&self, sighting: &Sighting, model: &Model, start: NavPos, own: [i32; 2]) -> Vec<NavPos> {
        let (Relation::Retreat(_, berth), Some(body)) = (self.0[0].0, &sighting[0]) else {
            return Vec::new();
        };
        let berth =
            model.rectangle(start, own).into_iter().map(|tile| body.range(model, tile)).fold(berth, f32::min);
        model.around(body.middle, 4).filter(|&tile| body.range(model, tile) < berth - 1e-4).collect()
    }
}

impl Body {
    pub fn range(&self, model: &Model, pos: NavPos) -> f32 {
        self.tiles.iter().map(|&tile| model.range(pos, tile)).fold(f32::INFINITY, f32::min)
    }
}

impl Relation {
    fn to(self, target: impl Into<Goal> + Into<bevy_tilenav::GoalTarget>) -> Goal {
        match self {
            Self::At => target.into(),
            Self::Within(range) => Goal::within(target, range),
            Self::InSight(range) => Goal::in_sight(target, range),
            Self::Between(min, max) => Goal::between(target, min, max),
            Self::Beside => Goal::beside(target),
            Self::Away(range) => Goal::away_from(target, range),
            Self::Retreat(range, berth) => Goal::retreat_from(target, range, berth),
        }
    }

    fn holds(self, body: &Body, grid: &NavGrid, costs: &Costs, pos: NavPos) -> bool {
        let model = costs.model;
        let own = model.square(pos, costs.kind.size);
        let overlaps = own.iter().any(|tile| body.tiles.contains(tile));
        let touches = |&tile: &NavPos| {
            let mut sides = NavDirection::ALL
                .into_iter()
                .filter(|&side| model.is_side(side) && !model.is_walled(tile, side));
            sides.any(|side| model.next(tile, side).is_some_and(|next| body.tiles.contains(&next)))
        };
        match (self, body.radius) {
            (Self::At, _) => own.contains(&body.middle),
            (Self::Within(range), _) => body.range(model, pos) <= range,
            (Self::Between(min, max), _) => (min..=max).contains(&body.range(model, pos)),
            (Self::InSight(range), _) => body
                .tiles
                .iter()
                .any(|&tile| model.range(pos, tile) <= range && grid.line_of_sight(pos, tile)),
            (Self::Beside, Some(radius)) => model.range(pos, body.middle) <= radius + 1.0,
            (Self::Beside, None) => !overlaps && own.iter().any(touches),
            (Self::Away(range) | Self::Retreat(range, _), _) => body.range(model, pos) >= range,
        }
    }
}

impl Order {
    /// Every part is drawn by itself, so that all pairs of them occur.
    pub fn draw(rng: &mut Rng, choices: &Choices) -> Self {
        use Flag::*;
        let chances = [
            (Tracking, 2),
            (Looping, 3),
            (AnyAngle, 5),
            (OrClosest, 3),
            (OrWait, 3),
            (LeavingWalls, 2),
            (Urgent, 5),
            (Dijkstra, 8),
            (Shortcuts, 5),
            (MaxCost, 8),
            (MaxTotalCost, 8),
            (Tolerance, 5),
            (StartFacing, 3),
            (EndFacing, 3),
        ];
        Self {
            aims: (0..pick(rng, &[1, 1, 1, 1, 3])).map(|_| Aim::draw(rng, choices)).collect(),
            flags: chances
                .into_iter()
                .filter(|chance| rng.u8(..chance.1) == 0)
                .map(|chance| chance.0)
                .collect(),
            repeat: pick(rng, &[None, None, None, None, Some(1), Some(7)]),
        }
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    pub fn tracks(&self, leg: usize) -> bool {
        self.has(Flag::Tracking) && self.aims[leg].entities().next().is_some()
    }

    pub fn is_limited(&self) -> bool {
        self.has(Flag::MaxCost) || self.has(Flag::MaxTotalCost)
    }

    pub fn leg_after(&self, leg: usize) -> Option<usize> {
        let count = self.aims.len();
        (leg + 1 < count || self.has(Flag::Looping) && count > 1).then_some((leg + 1) % count)
    }

    pub fn request(&self, grid: &NavGrid) -> PathRequest {
        let plain = match &self.aims[..] {
            [aim] => PathRequest::to(aim.goal(grid)),
            aims => PathRequest::through(aims.iter().map(|aim| aim.goal(grid))),
        };
        self.flags.iter().fold(plain, |request, flag| match flag {
            Flag::Tracking => request.tracking(),
            Flag::Looping => request.looping(),
            Flag::AnyAngle => request.any_angle(),
            Flag::OrClosest => request.or_closest(),
            Flag::OrWait => request.or_wait(),
            Flag::LeavingWalls => request.leaving_walls(),
            Flag::Urgent => request.urgent(),
            Flag::Dijkstra => request.heuristic(Heuristic::NONE),
            Flag::Shortcuts => request.taking_shortcuts(),
            Flag::Tolerance => request.tolerance(TOLERANCE),
            Flag::StartFacing => request.start_facing(FACINGS[0]),
            Flag::EndFacing => request.end_facing(FACINGS[1]),
            Flag::MaxCost => request.max_cost(COST_LIMIT),
            Flag::MaxTotalCost => request.max_total_cost(COST_LIMIT),
        })
    }
}
