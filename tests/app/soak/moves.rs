//! Where one agent can stand and go in the model, and for what.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::agents::{ALLIES, THREAT, ZONES};
use super::model::{Kind, Link, Model, Rule};

/// `None` at a start that names none, and after a link.
pub type Facing = Option<NavDirection>;

impl Model {
    /// The world as one agent finds it, which is without its own patches, and with some tiles `shunned`.
    pub fn for_agent<'a>(&'a self, agent: Entity, kind: &'a Kind, shunned: &[NavPos]) -> Costs<'a> {
        let known = RefCell::new(vec![0.0; self.layers.len()]);
        Costs { model: self, agent, kind, shunned: shunned.to_vec(), known }
    }

    /// What the ground costs, without what lies on it.
    pub fn price(&self, kind: &Kind, tile: NavPos) -> Option<f32> {
        match *self.looks(tile) {
            [Some(floor), Some(upper)] => Some(kind.price(floor)?.max(kind.price(upper)?)),
            [floor, upper] => kind.price(floor.or(upper)?),
        }
    }
}

pub struct Costs<'a> {
    pub model: &'a Model,
    pub agent: Entity,
    pub kind: &'a Kind,
    shunned: Vec<NavPos>,
    /// By place: 0 until it is asked for, and infinite where the body does not fit.
    known: RefCell<Vec<f32>>,
}

impl Costs<'_> {
    fn of_tile(&self, tile: NavPos) -> f32 {
        let price = self.model.price(self.kind, tile).filter(|_| !self.shunned.contains(&tile));
        let mut cost = price.unwrap_or(f32::INFINITY);
        for patch in &self.model.patches {
            if patch.owner != self.agent && patch.tiles.contains(&tile) {
                cost += patch.extra.unwrap_or(f32::INFINITY);
            }
        }
        if self.kind.fears_threat {
            cost += self.model.marks[usize::from(THREAT.0)][self.model.index(tile)];
        }
        cost
    }

    fn under_body(&self, corner: NavPos) -> f32 {
        let (model, body @ [width, height]) = (self.model, self.kind.body());
        if body == [1, 1] {
            return self.of_tile(corner);
        }
        let tiles = model.rectangle(corner, body);
        let is_split =
            |part, side| model.rectangle(corner, part).into_iter().any(|tile| model.is_walled(tile, side));
        if tiles.len() as i32 != width * height
            || is_split([width - 1, height], NavDirection::East)
            || is_split([width, height - 1], NavDirection::North)
        {
            return f32::INFINITY;
        }
        tiles.into_iter().map(|tile| self.of_tile(tile)).fold(0.0, f32::max)
    }

    /// What a place costs if the body fits there, though it may be in the air.
    pub fn of_body(&self, pos: NavPos) -> Option<f32> {
        let may_be_there = self.kind.jump.is_none() || self.model.has_gravity_on(pos.level);
        // A disc that is walled in at speed can coast past the edge.
        if !(may_be_there && self.model.is_on_map(pos)) {
            return None;
        }
        let cost = &mut self.known.borrow_mut()[self.model.index(pos)];
        if *cost == 0.0 {
            *cost = self.under_body(pos);
        }
        cost.is_finite().then_some(*cost)
    }

    pub fn of(&self, pos: NavPos) -> Option<f32> {
        self.of_body(pos).filter(|_| self.kind.jump.is_none() || self.is_held_up(pos))
    }

    fn is_marked(&self, layer: CostLayer, corner: NavPos) -> bool {
        let marks = &self.model.marks[usize::from(layer.0)];
        self.model.square(corner, self.kind.size).into_iter().any(|tile| marks[self.model.index(tile)] != 0.0)
    }

    pub fn may_end_on(&self, pos: NavPos) -> bool {
        self.of(pos).is_some() && !(self.kind.passes_allies && self.is_marked(ALLIES, pos))
    }

    pub fn is_in_zone(&self, pos: NavPos) -> bool {
        self.kind.is_held_by_zones && self.is_marked(ZONES, pos)
    }

    /// Whether a diagonal step between two floor tiles would skip a wall beside it that costs more than one of them.
    fn skips_wall(&self, ends: [NavPos; 2], beside: NavPos) -> bool {
        let under = |corner| self.model.rectangle(corner, self.kind.body()).into_iter();
        let wall_price = |corner| {
            let looks = under(corner).flat_map(|tile| *self.model.looks(tile)).flatten();
            looks.filter(|look| look.cost.is_none()).filter_map(|look| self.kind.price(look)).reduce(f32::max)
        };
        let is_cheaper = |end, wall| under(end).all(|tile| self.model.price(self.kind, tile) < Some(wall));
        wall_price(beside).is_some_and(|wall| {
            ends.into_iter().all(|end| wall_price(end).is_none())
                && ends.into_iter().any(|end| is_cheaper(end, wall))
        })
    }

    pub fn step(&self, from: NavPos, way: NavDirection) -> Option<(NavPos, f32)> {
        let (model, body) = (self.model, self.kind.body());
        let to = model.next(from, way)?;
        let all_under = |corner, test: &dyn Fn(NavPos) -> bool| {
            if body == [1, 1] { test(corner) } else { model.rectangle(corner, body).into_iter().all(test) }
        };
        let floor = |tile| model.looks(tile)[0];
        let is_dry = |corner| all_under(corner, &|tile| !floor(tile).is_some_and(|look| look.is_exit_only));
        let entry_cost = |corner| self.of_body(corner).filter(|_| is_dry(corner) || !is_dry(from));
        let cost = entry_cost(to)?;
        let height = |tile| floor(tile).map_or(0, |look| look.height);
        let climbs = |corner, way| {
            self.kind.climb.is_none_or(|(up, down)| {
                let rise = |tile| model.next(tile, way).map_or(0, height) - height(tile);
                all_under(corner, &|tile| (-(down as i16)..=up as i16).contains(&rise(tile)))
            })
        };
        let allows =
            |tile| model.looks(tile)[0].and_then(|look| look.one_way).is_none_or(|heading| heading == way);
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
            let is_free = self.kind.diagonals == Diagonals::Always
                || beside.is_some_and(|beside| {
                    entry_cost(beside).is_some()
                        && climbs(from, first)
                        && climbs(beside, second)
                        && (self.kind.rules.is_empty() || !self.skips_wall([from, to], beside))
                });
            is_free
                && crosses(from, first)
                && beside.map_or_else(
                    || crosses(to, NavDirection::opposite(second)),
                    |beside| crosses(beside, second),
                )
        };
        let is_allowed = match self.kind.diagonals {
            _ if model.lattice.is_hex() => false,
            Diagonals::Never => false,
            Diagonals::Strict => round(left, right) && round(right, left),
            Diagonals::OneSide | Diagonals::Always => round(left, right) || round(right, left),
        };
        is_allowed.then_some((to, cost * std::f32::consts::SQRT_2))
    }

    fn turn(&self, from: Facing, to: Facing) -> f32 {
        if self.kind.turn_cost == 0.0 {
            return 0.0;
        }
        let is_on_ring = |&way: &NavDirection| !self.model.lattice.is_hex() || self.model.is_side(way);
        let ring: Vec<_> = NavDirection::ALL.into_iter().filter(is_on_ring).collect();
        let [from, to] = [from, to].map(|facing| ring.iter().position(|&way| Some(way) == facing));
        let apart = from.zip(to).map_or(0, |(from, to)| from.abs_diff(to));
        apart.min(ring.len() - apart) as f32 * self.kind.turn_cost
    }

    fn take(&self, link: Link) -> Option<f32> {
        self.of(link.from).and(self.of(link.to))?;
        match link.only_for.map(|terrain| self.kind.rule(terrain)) {
            None | Some(Some(Rule::Allow)) => Some(1.0),
            Some(Some(Rule::Price(price))) => Some(price),
            Some(None | Some(Rule::Ban)) => None,
        }
    }

    /// Each move from a place, with the facing after it if that matters, and its cost without the turn.
    pub fn moves(&self, from: NavPos) -> Vec<(NavPos, Facing, f32)> {
        let links = self.model.links.iter().filter(|link| link.from == from);
        let mut moves: Vec<_> = links.filter_map(|&link| Some((link.to, None, self.take(link)?))).collect();
        if let Some(jump) = self.kind.jump {
            let facing = |to| self.way_of_step(from, to).filter(|_| self.kind.turn_cost > 0.0);
            moves.extend(
                self.moves_under_gravity(from, jump).into_iter().map(|(to, cost)| (to, facing(to), cost)),
            );
        } else {
            moves.extend(NavDirection::ALL.into_iter().filter_map(|way| {
                let (to, cost) = self.step(from, way)?;
                Some((to, (self.kind.turn_cost > 0.0).then_some(way), cost))
            }));
        }
        moves
    }

    pub fn can_move(&self, from: NavPos, to: NavPos) -> bool {
        self.moves(from).iter().any(|way| way.0 == to)
    }

    /// What it costs to go along some tiles, if the agent may.
    pub fn of_way(&self, tiles: &[NavPos], [first, last]: [Facing; 2]) -> Option<f32> {
        // A link and a step between the same two tiles leave it facing in different ways.
        let mut ways = vec![(first, 0.0)];
        for (number, pair) in tiles.windows(2).enumerate() {
            (number == 0 || !self.is_in_zone(pair[0])).then_some(())?;
            let onward = |&(facing, paid): &(Facing, f32)| {
                let moves = self.moves(pair[0]).into_iter().filter(|way| way.0 == pair[1]);
                moves.map(move |(_, onward, cost)| (onward, paid + (cost + self.turn(facing, onward))))
            };
            ways = ways.iter().flat_map(onward).collect();
            ways.sort_by(|a, b| {
                a.0.map(|way| way as u8).cmp(&b.0.map(|way| way as u8)).then(a.1.total_cmp(&b.1))
            });
            ways.dedup_by_key(|way| way.0);
        }
        ways.into_iter().map(|(facing, paid)| paid + self.turn(facing, last)).reduce(f32::min)
    }

    /// Plain Dijkstra: each tile that the agent can end on and its cost, the cheapest first. It goes no further than a
    /// limit, nor than the cost of the first tile that `is_enough`.
    pub fn reach(
        &self,
        start: NavPos,
        [first, last]: [Facing; 2],
        mut limit: f32,
        is_enough: impl Fn(NavPos) -> bool,
    ) -> Vec<(NavPos, f32)> {
        let number = |facing: Facing| facing.map_or(8, |way| way as usize);
        let (index, count) = (|pos| self.model.index(pos), self.model.layers.len());
        let (mut ends, mut known) = (vec![f32::INFINITY; count], vec![[f32::INFINITY; 9]; count]);
        // A tile is visited once for each facing, so its moves and the turns are worked out only once.
        let (mut moves, mut reached) = (vec![None; count], Vec::new());
        let facings: [Facing; 9] = std::array::from_fn(|number| NavDirection::ALL.get(number).copied());
        let turns = facings.map(|from| facings.map(|to| self.turn(from, to)));
        let mut open = BinaryHeap::new();
        if self.of_body(start).is_some() {
            known[index(start)][number(first)] = 0.0;
            open.push(Reverse((0, index(start), number(first), start)));
        }
        while let Some(Reverse((bits, tile, facing, pos))) = open.pop() {
            let cost = f32::from_bits(bits);
            if cost > limit {
                break;
            }
            if cost > known[tile][facing] {
                continue;
            }
            if self.may_end_on(pos) || pos == start && self.of(pos).is_some() {
                if ends[tile].is_infinite() {
                    reached.push(pos);
                }
                ends[tile] = ends[tile].min(cost + turns[facing][number(last)]);
                if is_enough(pos) {
                    limit = limit.min(ends[tile]);
                }
            }
            if bits != 0 && self.is_in_zone(pos) {
                continue;
            }
            for &(next, onward, step) in &*moves[tile].get_or_insert_with(|| self.moves(pos)) {
                let (tile, onward) = (index(next), number(onward));
                let total = cost + (step + turns[facing][onward]);
                if total < known[tile][onward] {
                    known[tile][onward] = total;
                    open.push(Reverse((total.to_bits(), tile, onward, next)));
                }
            }
        }
        let mut reached: Vec<_> =
            reached.into_iter().map(|pos| (pos, ends[index(pos)])).filter(|end| end.1 <= limit).collect();
        reached.sort_by(|a, b| a.1.total_cmp(&b.1));
        reached
    }
}
