//! Where one agent can stand and go in the model, and for what.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::agents::{ALLIES, THREAT, ZONES};
use super::model::{Kind, Link, Look, Model, Patch, Rule, SIDE, TILES, all_tiles, index};

/// `None` at a start that names none, and after a link.
pub type Facing = Option<NavDirection>;

impl Model {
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
        for (cost, threat) in
            costs.iter_mut().zip(&self.marks[usize::from(THREAT.0)]).filter(|_| kind.fears_threat)
        {
            *cost = cost.map(|cost| cost + threat).filter(|cost| cost.is_finite());
        }
        for &tile in shunned {
            costs[index(tile)] = None;
        }
        let body @ [width, height] = kind.body();
        let under_body = |corner| {
            let tiles =
                Some(self.rectangle(corner, body)).filter(|tiles| tiles.len() as i32 == width * height)?;
            let is_split =
                |part, side| self.rectangle(corner, part).into_iter().any(|tile| self.is_walled(tile, side));
            let dearest =
                tiles.iter().try_fold(0.0, |dearest: f32, &tile| Some(dearest.max(costs[index(tile)]?)));
            dearest.filter(|_| {
                !is_split([width - 1, height], NavDirection::East)
                    && !is_split([width, height - 1], NavDirection::North)
            })
        };
        if body != [1, 1] {
            costs = all_tiles().map(under_body).collect();
        }
        Costs { model: self, agent, kind: kind.clone(), by_tile: costs }
    }
}

pub struct Costs<'a> {
    pub model: &'a Model,
    pub agent: Entity,
    pub kind: Kind,
    by_tile: Vec<Option<f32>>,
}

impl Costs<'_> {
    /// What a place costs if the body fits there, though it may be in the air.
    pub fn of_body(&self, pos: NavPos) -> Option<f32> {
        // A disc that is walled in at speed can coast past the edge.
        let is_on_map = [pos.x, pos.y].iter().all(|axis| (0..SIDE).contains(axis));
        let may_be_there = self.kind.jump.is_none() || self.model.has_gravity_on(pos.level);
        (is_on_map && may_be_there).then(|| self.by_tile[index(pos)])?
    }

    pub fn of(&self, pos: NavPos) -> Option<f32> {
        self.of_body(pos).filter(|_| self.kind.jump.is_none() || self.is_held_up(pos))
    }

    fn is_marked(&self, layer: CostLayer, corner: NavPos) -> bool {
        let marks = &self.model.marks[usize::from(layer.0)];
        self.model.square(corner, self.kind.size).into_iter().any(|tile| marks[index(tile)] != 0.0)
    }

    pub fn may_end_on(&self, pos: NavPos) -> bool {
        self.of(pos).is_some() && !(self.kind.passes_allies && self.is_marked(ALLIES, pos))
    }

    pub fn is_in_zone(&self, pos: NavPos) -> bool {
        self.kind.is_held_by_zones && self.is_marked(ZONES, pos)
    }

    pub fn step(&self, from: NavPos, way: NavDirection) -> Option<(NavPos, f32)> {
        let (model, body) = (self.model, self.kind.body());
        let to = model.next(from, way)?;
        let all_under = |corner, test: &dyn Fn(NavPos) -> bool| {
            if body == [1, 1] { test(corner) } else { model.rectangle(corner, body).into_iter().all(test) }
        };
        let floor = |tile| model.layers[index(tile)][0];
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
            let is_free = self.kind.diagonals == Diagonals::Always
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
    fn moves(&self, from: NavPos) -> Vec<(NavPos, Facing, f32)> {
        let links = self.model.links.iter().filter(|link| link.from == from);
        let mut moves: Vec<_> = links.filter_map(|&link| Some((link.to, None, self.take(link)?))).collect();
        if let Some(jump) = self.kind.jump {
            moves.extend(self.moves_under_gravity(from, jump).into_iter().map(|(to, cost)| (to, None, cost)));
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

    /// Plain Dijkstra: each tile that the agent can end on and its cost, the cheapest first.
    pub fn reach(&self, start: NavPos, [first, last]: [Facing; 2]) -> Vec<(NavPos, f32)> {
        let number = |facing: Facing| facing.map_or(8, |way| way as usize);
        let (mut ends, mut known) = ([f32::INFINITY; TILES], [[f32::INFINITY; 9]; TILES]);
        // A tile is visited once for each facing, so its moves and the turns are worked out only once.
        let mut moves = vec![None; TILES];
        let facings: [Facing; 9] = std::array::from_fn(|number| NavDirection::ALL.get(number).copied());
        let turns = facings.map(|from| facings.map(|to| self.turn(from, to)));
        let mut open = BinaryHeap::new();
        if self.of_body(start).is_some() {
            known[index(start)][number(first)] = 0.0;
            open.push(Reverse((0, index(start), number(first), start)));
        }
        while let Some(Reverse((bits, tile, facing, pos))) = open.pop() {
            let cost = f32::from_bits(bits);
            if cost > known[tile][facing] {
                continue;
            }
            if self.may_end_on(pos) || pos == start && self.of(pos).is_some() {
                ends[tile] = ends[tile].min(cost + turns[facing][number(last)]);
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
        let mut reached: Vec<_> = all_tiles().zip(ends).filter(|end| end.1.is_finite()).collect();
        reached.sort_by(|a, b| a.1.total_cmp(&b.1));
        reached
    }
}
