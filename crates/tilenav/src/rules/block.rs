//! The costs and steps of 64 tiles at once. Any tile with rules of its own is left to [`StepRules::exits`].

use fearless_simd::{f32x8, prelude::*};

use super::{StepRules, StepTable};
use crate::geometry::{Directions, Extent, Mask, Point};
use crate::store::{Cell, Edges, LevelLayout, Square, Window};
use crate::{Diagonals, Direction, LayerRule};

/// The work of reading a window from a table, from the store and from a cost layer.
const TABLE_WORK: u64 = 100;
const STORE_WORK: u64 = 80;
const LAYER_WORK: u64 = 30;
/// That of one tile that is read by itself, and of surveying it for each tile of the mover.
const TILE_WORK: u64 = 10;
const SURVEY_WORK: u64 = 120;

/// A window as one mover finds it.
#[derive(Clone, Debug, Default)]
pub(crate) struct BlockSteps {
    /// 0 where the mover cannot stand.
    pub costs: Square<f32>,
    /// By direction: the tiles from which a step leads to another of the window.
    pub exits: [Mask; 8],
    /// The tiles that a link, a joined edge or a walker's step between levels may join to others.
    pub portals: Mask,
    pub open: Mask,
    /// For a flyer: the tiles whose steps between levels follow from more than which tiles are open.
    pub rough: Mask,
}

/// The costs of a window, and the tiles of which there is more to know.
struct Reading {
    costs: Square<f32>,
    near_edges: Mask,
    linked: Mask,
    work: u64,
}

impl<'a> StepRules<'a> {
    /// Returns the work. The mover must be no platformer.
    #[inline(always)]
    pub fn read_block<S: Simd>(
        &self,
        simd: S,
        level: LevelLayout,
        window: &Window,
        steps: &mut BlockSteps,
    ) -> u64 {
        let table = self.table_for(level, window);
        let Reading { mut costs, near_edges, mut linked, mut work } = match table {
            Some(table) => {
                // Every tile of a flyer is linked.
                let is_plain = self.flies() && !table.has_edges();
                let [near_edges, linked] = if is_plain { [Mask::NONE; 2] } else { table.oddities_in(window) };
                let mut costs = table.costs_in(window);
                let work = TABLE_WORK + self.add_layers(window, &mut costs);
                Reading { costs, near_edges, linked, work }
            }
            None if self.mover.size == 1 => self.read_tiles(level, window),
            None => self.read_footprints(level, window),
        };
        if table.is_none() && self.mover.needs_floor() {
            for (tile, cost) in costs.as_flattened_mut().iter_mut().enumerate() {
                *cost = if *cost > 0.0 && self.has_floor(window.cell(tile)) { *cost } else { 0.0 };
            }
            work += 64 * TILE_WORK;
        }
        let mut open = Mask::NONE;
        for (y, row) in costs.iter().enumerate() {
            open.0 |= f32x8::load_array_ref(simd, row).simd_gt(0.0).to_bitmask() << (8 * y);
        }
        if self.flies() {
            let may_be_linked = !self.store.links.is_empty() && self.store.links.count_on(window.level) > 0;
            linked = if may_be_linked {
                open.keep(|tile| self.is_link_end(window.cell(tile)))
            } else {
                Mask::NONE
            };
            steps.rough = (near_edges | self.paid_walls(window, open)).grown();
        } else if table.is_none() && self.has_level_steps() {
            linked = linked | open.keep(|tile| self.may_change_level_at(window.cell(tile)));
            work += u64::from(open.0.count_ones()) * TILE_WORK * if self.mover.needs_floor() { 8 } else { 1 };
        }
        if level.wraps() {
            linked = linked | open.keep(|tile| level.is_at_edge(window.cell(tile)));
        }
        steps.costs = costs;
        steps.open = open;
        steps.exits = self.plain_exits(level, open);
        steps.portals = linked & open;
        for tile in near_edges & open {
            let legal = self.exits(window.cell(tile)).steps;
            for way in Directions(!legal.0) {
                steps.exits[way as usize].0 &= !(1 << tile);
            }
            work += TILE_WORK
                + if self.table().is_some() { 0 } else { SURVEY_WORK * u64::from(self.mover.size.pow(2)) };
        }
        work
    }

    /// The steps between open tiles that the rule for diagonals allows. Other rules only take steps away.
    #[inline(always)]
    fn plain_exits(&self, level: LevelLayout, open: Mask) -> [Mask; 8] {
        let mut exits = [Mask::NONE; 8];
        for way in Direction::ALL {
            exits[way as usize] = open & open.shifted(way.opposite());
        }
        for way in [1, 3, 5, 7].map(Direction::from_index) {
            let (left, right) = (exits[way.turned(1) as usize], exits[way.turned(-1) as usize]);
            exits[way as usize] = exits[way as usize]
                & match self.mover.diagonals {
                    _ if level.lattice().is_hex() => {
                        Mask(if Directions::HEX.has(way) { u64::MAX } else { 0 })
                    }
                    Diagonals::Never => Mask::NONE,
                    Diagonals::Strict => left & right,
                    Diagonals::OneSide => left | right,
                    Diagonals::Always => Mask::ALL,
                };
        }
        exits
    }

    /// The table that is true of a window but for cost layers, if there is one.
    #[inline(always)]
    fn table_for(&self, level: LevelLayout, window: &Window) -> Option<&'a StepTable> {
        self.table().or_else(|| {
            let near = window.extent().grown(0, self.mover.size as i32 - 1);
            let may_add_layers = self.mover.size == 1 || !self.mover.pays_layers();
            self.base
                .filter(|_| may_add_layers && !self.exceptional_extents(level).any(|own| own.meets(near)))
        })
    }

    /// Boxes round the tiles that this mover alone finds blocked or open.
    fn exceptional_extents(&self, level: LevelLayout) -> impl Iterator<Item = Extent> {
        let supposed =
            self.supposed_walls.iter().filter(move |&&wall| level.holds(wall)).flat_map(move |&wall| {
                level.shape.images(level.pos(wall)).map(move |point| Extent::at(level.shape.level(), point))
            });
        self.mover.exceptions.iter().flat_map(move |own| own.extents(level)).chain(supposed)
    }

    /// Returns the work.
    #[inline(always)]
    fn add_layers(&self, window: &Window, costs: &mut Square<f32>) -> u64 {
        let mut work = 0;
        for layer in self.mover.layers_with(LayerRule::Cost) {
            let added = self.store.layer_costs(layer, window);
            for (cost, added) in costs.as_flattened_mut().iter_mut().zip(added.as_flattened()) {
                *cost = if (*cost > 0.0) & (*added < f32::INFINITY) { *cost + added } else { 0.0 };
            }
            work += LAYER_WORK;
        }
        work
    }

    /// Reads the store as a mover of one tile finds it.
    #[inline(always)]
    fn read_tiles(&self, level: LevelLayout, window: &Window) -> Reading {
        let (mut costs, mut odd) = self.store.own_costs(window);
        let mut work = STORE_WORK + self.add_layers(window, &mut costs);
        if !self.mover.has_plain_ground() {
            odd = Mask::ALL;
        } else if self.mover.has_exceptions() || !self.supposed_walls.is_empty() {
            odd = self.exceptional_extents(level).fold(odd, |odd, extent| odd | window.overlap(extent));
        }
        let (mut edged, mut linked) = (Mask::NONE, Mask::NONE);
        for tile in odd {
            let cell = window.cell(tile);
            let cost = self.tile_cost(cell);
            costs.as_flattened_mut()[tile] = cost.unwrap_or(0.0);
            edged.0 |= u64::from(
                self.store.edges(cell) != Edges::default() || cost.is_some() && self.is_paid_wall(cell),
            ) << tile;
            linked.0 |= u64::from(!self.store.links.is_empty() && self.is_link_end(cell)) << tile;
            work += TILE_WORK;
        }
        let near_edges = if self.climb_limits().is_some() { Mask::ALL } else { edged.grown() };
        Reading { costs, near_edges, linked, work }
    }

    fn is_paid_wall(&self, cell: Cell) -> bool {
        !self.mover.terrains().is_empty() && self.wall_price(cell).is_some()
    }

    fn paid_walls(&self, window: &Window, open: Mask) -> Mask {
        match self.mover.size {
            _ if self.mover.terrains().is_empty() => Mask::NONE,
            1 => (self.store.own_costs(window).1 & open).keep(|tile| self.is_paid_wall(window.cell(tile))),
            _ => open.keep(|tile| self.tiles_under(window.cell(tile)).any(|cell| self.is_paid_wall(cell))),
        }
    }

    /// A big unit pays for the costliest tile under it.
    #[inline(never)]
    fn read_footprints(&self, level: LevelLayout, window: &Window) -> Reading {
        let mut whole = self.read_tiles(level, window);
        for offset in Point::span(Point::default(), Point::splat(self.mover.size as i32 - 1)).skip(1) {
            let part =
                self.read_tiles(level, &Window::new(self.layout(), window.level, window.corner + offset));
            for (cost, other) in whole.costs.as_flattened_mut().iter_mut().zip(part.costs.as_flattened()) {
                *cost = if cost.min(*other) > 0.0 { cost.max(*other) } else { 0.0 };
            }
            whole.near_edges = whole.near_edges | part.near_edges;
            whole.work += part.work;
        }
        // A footprint may be split by a thin wall, or lie across a joined edge.
        if level.wraps() || level.lattice().is_hex() {
            whole.near_edges = Mask::ALL;
        }
        for tile in whole.near_edges {
            whole.costs.as_flattened_mut()[tile] = self.derive_cost(window.cell(tile));
        }
        whole
    }
}
