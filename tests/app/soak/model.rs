//! The world, written out plainly. Only the lattices are the library's.

use bevy::prelude::*;
use bevy_tilenav::Support;
use bevy_tilenav::prelude::*;
use tilenav::{Lattice, Pos};

use crate::game::at;

/// Of both levels. The first is joined from east to west, if the world is round.
pub const SIDE: i32 = 10;
pub const TILES: usize = 2 * (SIDE * SIDE) as usize;

pub fn index(pos: NavPos) -> usize {
    (i32::from(pos.level.0) * SIDE * SIDE + pos.y * SIDE + pos.x) as usize
}

pub fn all_tiles() -> impl Iterator<Item = NavPos> + Clone {
    (0..TILES as i32)
        .map(|index| at(index % SIDE, index / SIDE % SIDE).on(NavLevel((index / SIDE / SIDE) as u16)))
}

/// One layer of a tile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    pub cost: Option<f32>,
    pub terrain: Terrain,
    pub wall: Option<NavDirection>,
    pub fence: Option<NavDirection>,
    pub one_way: Option<NavDirection>,
    pub is_exit_only: bool,
    pub height: i16,
    pub support: Option<Support>,
}

/// What a terrain means to a mover.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    Price(f32),
    Ban,
    Allow,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Kind {
    pub diagonals: Diagonals,
    pub size: i32,
    pub rules: Vec<(Terrain, Rule)>,
    /// How far a step may rise and drop.
    pub climb: Option<(u16, u16)>,
    pub fears_threat: bool,
    pub passes_allies: bool,
    pub is_held_by_zones: bool,
    pub turn_cost: f32,
    pub jump: Option<Jump>,
}

impl Kind {
    pub fn rule(&self, terrain: Terrain) -> Option<Rule> {
        self.rules.iter().find(|rule| rule.0 == terrain).map(|rule| rule.1)
    }

    /// The columns and rows that it covers.
    pub fn body(&self) -> [i32; 2] {
        [self.size, self.jump.map_or(1, |jump| jump.get_body_height() as i32).max(self.size)]
    }

    pub fn price(&self, look: Look) -> Option<f32> {
        let keeps_to_listed = self.rules.iter().any(|rule| rule.1 == Rule::Allow);
        match self.rule(look.terrain) {
            Some(Rule::Ban) => None,
            Some(_) if look.terrain == Terrain::GROUND => look.cost,
            Some(Rule::Price(price)) => Some(price),
            Some(Rule::Allow) => look.cost.or(Some(1.0)),
            None => look.cost.filter(|_| !keeps_to_listed),
        }
    }
}

/// The tiles under an obstacle, which has no extra cost, or under a patch that has one.
#[derive(Clone, Debug)]
pub struct Patch {
    pub owner: Entity,
    pub tiles: Vec<NavPos>,
    pub extra: Option<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub from: NavPos,
    pub to: NavPos,
    pub only_for: Option<Terrain>,
}

pub struct Model {
    pub lattice: Lattice,
    pub is_round: bool,
    /// The floor and what lies on it. There is no tile where both are missing.
    pub layers: Vec<[Option<Look>; 2]>,
    pub patches: Vec<Patch>,
    pub links: Vec<Link>,
    /// The values of each cost layer.
    pub marks: [Vec<f32>; 3],
    /// The level that has a far chunk to the south. The gap between is solid, and so a floor.
    pub reaches_lower: Option<NavLevel>,
    neighbours: Vec<[Option<NavPos>; 8]>,
}

impl Model {
    pub fn new(lattice: Lattice, is_round: bool) -> Self {
        let layers = vec![[None; 2]; TILES];
        let mut model = Self {
            lattice,
            is_round,
            layers,
            patches: vec![],
            links: vec![],
            marks: [(); 3].map(|()| vec![0.0; TILES]),
            reaches_lower: None,
            neighbours: vec![],
        };
        model.neighbours =
            all_tiles().map(|pos| NavDirection::ALL.map(|way| model.shift(pos, way.offset()))).collect();
        model
    }

    pub fn shift(&self, pos: NavPos, offset: [i32; 2]) -> Option<NavPos> {
        let Pos { x, y, .. } = self.lattice.shifted(Pos::new(pos.x, pos.y), offset);
        let x = if self.is_round && pos.level.0 == 0 { x.rem_euclid(SIDE) } else { x };
        ((0..SIDE).contains(&x) && (0..SIDE).contains(&y)).then(|| at(x, y).on(pos.level))
    }

    pub fn next(&self, pos: NavPos, way: NavDirection) -> Option<NavPos> {
        self.neighbours[index(pos)][way as usize]
    }

    /// The tiles of a square that are on the map.
    pub fn square(&self, corner: NavPos, size: i32) -> Vec<NavPos> {
        self.rectangle(corner, [size; 2])
    }

    pub fn rectangle(&self, corner: NavPos, [width, height]: [i32; 2]) -> Vec<NavPos> {
        if width * height == 1 {
            return vec![corner];
        }
        (0..width * height).filter_map(|tile| self.shift(corner, [tile % width, tile / width])).collect()
    }

    pub fn range(&self, from: NavPos, to: NavPos) -> f32 {
        let laps = if self.is_round && from.level.0 == 0 { -1..=1 } else { 0..=0 };
        let ranges = laps.filter(|_| from.level == to.level).map(|lap| {
            let [a, b] = [(from.x, from.y), (to.x + lap * SIDE, to.y)]
                .map(|(x, y)| self.lattice.coordinates(Pos::new(x, y)));
            let (x, y) = ((b[0] - a[0]) as f32, (b[1] - a[1]) as f32);
            if self.lattice.is_hex() { x.abs().max(y.abs()).max((x + y).abs()) } else { x.hypot(y) }
        });
        ranges.fold(f32::INFINITY, f32::min)
    }

    pub fn is_side(&self, way: NavDirection) -> bool {
        let [x, y] = way.offset();
        x * y == 0 || self.lattice.is_hex() && x * y < 0
    }

    pub fn is_walled(&self, pos: NavPos, side: NavDirection) -> bool {
        let has = |pos, side| {
            self.layers[index(pos)][0].is_some_and(|look| look.wall == side || look.fence == side)
        };
        has(pos, Some(side)) || self.next(pos, side).is_some_and(|next| has(next, Some(side.opposite())))
    }
}
