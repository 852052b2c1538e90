//! The world and the rules of movement, written out plainly. Only the lattices are the library's.

use bevy::prelude::*;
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
}

impl Kind {
    fn price(&self, look: Look) -> Option<f32> {
        let keeps_to_listed = self.rules.iter().any(|rule| rule.1 == Rule::Allow);
        match self.rules.iter().find(|rule| rule.0 == look.terrain).map(|rule| rule.1) {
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

pub struct Model {
    pub lattice: Lattice,
    pub is_round: bool,
    /// The floor and what lies on it. There is no tile where both are missing.
    pub layers: Vec<[Option<Look>; 2]>,
    pub patches: Vec<Patch>,
    pub links: Vec<(NavPos, NavPos, f32)>,
    /// The values of the cost layer.
    pub threat: Vec<f32>,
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
            threat: vec![0.0; TILES],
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
        if size == 1 {
            return vec![corner];
        }
        (0..size * size).filter_map(|tile| self.shift(corner, [tile % size, tile / size])).collect()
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

    /// The world as one agent finds it, which is without its own patches, and with some tiles `shunned`.
    pub fn for_agent(&self, agent: Entity, kind: &Kind, shunned: &[NavPos]) -> Costs<'_> {
        let price = |layers: &[Option<Look>; 2]| {
            let prices = layers.iter().flatten().map(|&look| kind.price(look));
            prices.reduce(|a, b| Some(a?.max(b?))).flatten()
        };
        let mut costs: Vec<Option<f32>> = self.layers.iter().map(price).collect();
        for Patch { tiles, extra, .. } in self.patches.iter().filter(|patch| patch.owner != agent) {
            for &tile in tiles {
                costs[index(tile)] = costs[index(tile)].zip(*extra).map(|(cost, extra)| cost + extra);
            }
        }
        for (cost, threat) in costs.iter_mut().zip(&self.threat).filter(|_| kind.fears_threat) {
            *cost = cost.map(|cost| cost + threat).filter(|cost| cost.is_finite());
        }
        for &tile in shunned {
            costs[index(tile)] = None;
        }
        let under_big_unit = |corner| {
            let tiles = self.square(corner, 2);
            let &[_, east, north, _] = &tiles[..] else { return None };
            let inner = [
                (corner, NavDirection::East),
                (north, NavDirection::East),
                (corner, NavDirection::North),
                (east, NavDirection::North),
            ];
            let dearest =
                tiles.iter().try_fold(0.0, |dearest: f32, &tile| Some(dearest.max(costs[index(tile)]?)));
            dearest.filter(|_| !inner.iter().any(|&(tile, side)| self.is_walled(tile, side)))
        };
        if kind.size == 2 {
            costs = all_tiles().map(under_big_unit).collect();
        }
        Costs { model: self, diagonals: kind.diagonals, climb: kind.climb, size: kind.size, by_tile: costs }
    }
}

pub struct Costs<'a> {
    pub model: &'a Model,
    diagonals: Diagonals,
    climb: Option<(u16, u16)>,
    pub size: i32,
    by_tile: Vec<Option<f32>>,
}

impl Costs<'_> {
    pub fn of(&self, pos: NavPos) -> Option<f32> {
        // A disc that is walled in at speed can coast past the edge.
        self.by_tile
            [index(Some(pos).filter(|pos| [pos.x, pos.y].iter().all(|axis| (0..SIDE).contains(axis)))?)]
    }

    fn step(&self, from: NavPos, way: NavDirection) -> Option<(NavPos, f32)> {
        let model = self.model;
        let to = model.next(from, way)?;
        let all_under = |corner, test: &dyn Fn(NavPos) -> bool| {
            if self.size == 1 { test(corner) } else { model.square(corner, self.size).into_iter().all(test) }
        };
        let floor = |tile| model.layers[index(tile)][0];
        let is_dry = |corner| all_under(corner, &|tile| !floor(tile).is_some_and(|look| look.is_exit_only));
        let entry_cost = |corner| self.of(corner).filter(|_| is_dry(corner) || !is_dry(from));
        let cost = entry_cost(to)?;
        let height = |tile| floor(tile).map_or(0, |look| look.height);
        let climbs = |corner, way| {
            self.climb.is_none_or(|(up, down)| {
                let rise = |tile| model.next(tile, way).map_or(0, height) - height(tile);
                all_under(corner, &|tile| (-(down as i16)..=up as i16).contains(&rise(tile)))
            })
        };
        let allows = |tile| {
            model.layers[index(tile)][0].and_then(|look| look.one_way).is_none_or(|heading| heading == way)
        };
        let crosses = |corner, side| all_under(corner, &|tile| !model.is_walled(tile, side));
        if !all_under(from, &allows) || !all_under(to, &allows) || !climbs(from, way) {
            return None;
        }
        if model.is_side(way) {
            return crosses(from, way).then_some((to, cost));
        }
        let [left, right] = [1, 7].map(|turn| NavDirection::ALL[(way as usize + turn) % 8]);
        let round = |first, second| {
            let beside = model.next(from, first);
            let is_free = self.diagonals == Diagonals::Always
                || beside.is_some_and(|beside| {
                    entry_cost(beside).is_some() && climbs(from, first) && climbs(beside, second)
                });
            is_free
                && crosses(from, first)
                && beside.map_or_else(
                    || crosses(to, NavDirection::opposite(second)),
                    |beside| crosses(beside, second),
                )
        };
        let is_allowed = match self.diagonals {
            _ if model.lattice.is_hex() => false,
            Diagonals::Never => false,
            Diagonals::Strict => round(left, right) && round(right, left),
            Diagonals::OneSide | Diagonals::Always => round(left, right) || round(right, left),
        };
        is_allowed.then_some((to, cost * std::f32::consts::SQRT_2))
    }

    fn moves(&self, from: NavPos) -> impl Iterator<Item = (NavPos, f32)> {
        let links = self.model.links.iter().filter(move |link| link.0 == from && self.of(link.1).is_some());
        NavDirection::ALL
            .into_iter()
            .filter_map(move |way| self.step(from, way))
            .chain(links.map(|link| (link.1, link.2)))
    }

    /// What it costs to go straight from one tile to another, if the agent can.
    pub fn of_move(&self, from: NavPos, to: NavPos) -> Option<f32> {
        self.moves(from).filter(|way| way.0 == to).map(|way| way.1).reduce(f32::min)
    }

    /// Plain Dijkstra: each tile that can be reached and its cost, the cheapest first.
    pub fn reach(&self, start: NavPos) -> Vec<(NavPos, f32)> {
        let (mut reached, mut is_closed) = (Vec::new(), [false; TILES]);
        let mut open: std::collections::BTreeSet<_> =
            self.of(start).map(|_| (0, start)).into_iter().collect();
        while let Some((bits, pos)) = open.pop_first() {
            if !std::mem::replace(&mut is_closed[index(pos)], true) {
                let cost = f32::from_bits(bits);
                reached.push((pos, cost));
                let onward = self.moves(pos).filter(|way| !is_closed[index(way.0)]);
                open.extend(onward.map(|(next, step)| ((cost + step).to_bits(), next)));
            }
        }
        reached
    }
}
