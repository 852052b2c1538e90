//! The world, written out plainly.

use bevy::prelude::*;
use bevy_tilenav::Support;
use bevy_tilenav::prelude::*;

use super::lattice::Lattice;
use crate::game::at;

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

#[derive(Clone)]
pub struct Model {
    pub lattice: Lattice,
    /// Of both levels.
    pub side: i32,
    /// Whether the first level is joined from east to west.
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
    pub fn new(lattice: Lattice, side: i32, is_round: bool) -> Self {
        let count = 2 * (side * side) as usize;
        let mut model = Self {
            lattice,
            side,
            is_round,
            layers: vec![[None; 2]; count],
            patches: vec![],
            links: vec![],
            marks: [(); 3].map(|()| vec![0.0; count]),
            reaches_lower: None,
            neighbours: vec![],
        };
        let neighbours = |pos| NavDirection::ALL.map(|way| model.shift(pos, way.offset()));
        model.neighbours = model.all_tiles().map(neighbours).collect();
        model
    }

    pub fn index(&self, pos: NavPos) -> usize {
        ((i32::from(pos.level.0) * self.side + pos.y) * self.side + pos.x) as usize
    }

    pub fn looks(&self, pos: NavPos) -> &[Option<Look>; 2] {
        &self.layers[self.index(pos)]
    }

    pub fn tiles_on(&self, level: NavLevel) -> impl Iterator<Item = NavPos> + use<> {
        let side = self.side;
        (0..side * side).map(move |index| at(index % side, index / side).on(level))
    }

    pub fn all_tiles(&self) -> impl Iterator<Item = NavPos> + use<> {
        self.tiles_on(NavLevel(0)).chain(self.tiles_on(NavLevel(1)))
    }

    pub fn wraps(&self, level: NavLevel) -> bool {
        self.is_round && level.0 == 0
    }

    pub fn is_on_map(&self, pos: NavPos) -> bool {
        pos.x.min(pos.y) >= 0 && pos.x.max(pos.y) < self.side
    }

    /// The tile of the map that has these lattice coordinates.
    pub fn tile(&self, coordinates: [i32; 2], level: NavLevel) -> Option<NavPos> {
        let mut pos = self.lattice.tile(coordinates).on(level);
        if self.wraps(level) {
            pos.x = pos.x.rem_euclid(self.side);
        }
        self.is_on_map(pos).then_some(pos)
    }

    pub fn shift(&self, pos: NavPos, offset: [i32; 2]) -> Option<NavPos> {
        let [x, y] = self.lattice.coordinates(pos);
        self.tile([x + offset[0], y + offset[1]], pos.level)
    }

    pub fn next(&self, pos: NavPos, way: NavDirection) -> Option<NavPos> {
        self.neighbours[self.index(pos)][way as usize]
    }

    /// The tiles that are at most so many steps away on both axes.
    pub fn around(&self, pos: NavPos, steps: i32) -> impl Iterator<Item = NavPos> {
        let side = 2 * steps + 1;
        (0..side * side).filter_map(move |tile| self.shift(pos, [tile % side - steps, tile / side - steps]))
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
        if from.level != to.level {
            return f32::INFINITY;
        }
        let (a, b) = (self.lattice.coordinates(from), self.lattice.coordinates(to));
        let range = |lap: i32| {
            let (x, y) = ((b[0] + lap - a[0]) as f32, (b[1] - a[1]) as f32);
            if self.lattice.is_hex() { x.abs().max(y.abs()).max((x + y).abs()) } else { x.hypot(y) }
        };
        if self.wraps(from.level) { range(0).min(range(self.side)).min(range(-self.side)) } else { range(0) }
    }

    pub fn is_side(&self, way: NavDirection) -> bool {
        let [x, y] = way.offset();
        x * y == 0 || self.lattice.is_hex() && x * y < 0
    }

    pub fn is_walled(&self, pos: NavPos, side: NavDirection) -> bool {
        let has = |pos, side| self.looks(pos)[0].is_some_and(|look| look.wall == side || look.fence == side);
        has(pos, Some(side)) || self.next(pos, side).is_some_and(|next| has(next, Some(side.opposite())))
    }
}
