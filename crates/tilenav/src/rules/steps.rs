//! The map as one mover finds it: where it can stand and which steps it can take.

use super::{Arrival, CheckedHook, Exits, StepTable};
use crate::cost::{self, Cost};
use crate::geometry::{Directions, Extent, Point};
use crate::store::{Access, Around, Cell, Edges, Layout, LevelLayout, Overlay, Store};
use crate::{Diagonals, Direction, LayerRule, Link, Mover, Passage, PathError, Pos, Terrain};

/// Which end of its links a cell is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Entrance,
    Exit,
}

/// Reads a mover's table if it has one, and else works everything out from the store.
#[derive(Clone, Copy)]
pub(crate) struct StepRules<'a> {
    pub store: &'a Store,
    /// The store's, which saves a load in every step.
    layout: &'a Layout,
    pub mover: &'a Mover,
    table: Option<&'a StepTable>,
    /// For a mover with exceptions or cost layers: the table that would be true of it without them.
    pub(super) base: Option<&'a StepTable>,
    /// With such a table: whether the mover's layers block any tile.
    pub has_blocking_layers: bool,
    /// Whether a tile that is not odd costs the mover just its own cost.
    pays_own_costs: bool,
    /// Sorted tiles that count as blocked although they are not.
    pub(super) supposed_walls: &'a [Cell],
    pub(super) hook: Option<&'a CheckedHook<'a>>,
    /// The fixed-point length of a diagonal step.
    pub diagonal: Cost,
}

impl<'a> StepRules<'a> {
    pub fn new(store: &'a Store, mover: &'a Mover) -> Self {
        Self {
            store,
            layout: &store.layout,
            mover,
            table: None,
            base: None,
            has_blocking_layers: false,
            pays_own_costs: mover.pays_own_costs(),
            supposed_walls: &[],
            hook: None,
            diagonal: mover.diagonal_length(),
        }
    }

    #[inline]
    pub fn reading(self, table: &'a StepTable) -> Self {
        Self { table: Some(table), ..self }
    }

    #[inline]
    pub fn table(&self) -> Option<&'a StepTable> {
        self.table
    }

    pub fn supposing(self, walls: &'a [Cell]) -> Self {
        Self { supposed_walls: walls, table: None, base: self.table_or_base(), pays_own_costs: false, ..self }
    }

    /// The rules for a mover that has exceptions to these.
    pub fn patched_for(self, mover: &'a Mover) -> Self {
        let has_blocking_layers =
            mover.layers_with(LayerRule::Cost).any(|layer| self.store.cost_layers.blocks_any(layer));
        Self { base: self.table, has_blocking_layers, ..Self::new(self.store, mover) }
    }

    /// The table in which the landmarks' costs are found.
    #[inline]
    pub fn table_or_base(&self) -> Option<&'a StepTable> {
        self.table.or(self.base)
    }

    /// The table that holds for a cell but for cost layers, if the mover has no exception near it.
    #[inline]
    fn base_at(&self, cell: Cell) -> Option<&'a StepTable> {
        let base = self.base.filter(|_| !self.is_platformer() && self.supposed_walls.is_empty())?;
        let exceptions = self.mover.exceptions.as_deref();
        let level = self.layout().level_of(cell);
        let near = || Extent::at(level.shape.level(), level.point(cell)).grown(1, self.mover.size as i32);
        exceptions.is_none_or(|own| !own.reach_into(level, near())).then_some(base)
    }

    /// Whether every step, link and leap can be taken back.
    #[inline]
    pub fn is_two_way(&self) -> bool {
        let has_cliffs = self.store.has_heights() && self.mover.climb().is_some_and(|[up, down]| up != down);
        self.store.is_two_way() && !has_cliffs && !self.is_platformer() && !self.has_one_way_ledges()
    }

    /// Whether a way may lead to other cells than neighbours.
    #[inline]
    pub fn has_links(&self) -> bool {
        match self.table_or_base() {
            Some(table) if !self.mover.has_exceptions() && !self.is_platformer() => table.linked > 0,
            _ => self.may_leave_level() || self.is_platformer(),
        }
    }

    /// Whether there is any link, or any step between levels.
    pub fn may_leave_level(&self) -> bool {
        !self.store.links.is_empty() || self.has_level_steps()
    }

    /// Whether a link that the mover may take starts or ends on a cell.
    #[inline]
    pub(super) fn is_link_end(&self, cell: Cell) -> bool {
        let links = || self.store.links.at(self.layout().pos(cell));
        self.store.is_odd(cell) && links().iter().any(|link| self.cost_of_link(link).is_some())
    }

    #[inline]
    pub fn layout(&self) -> &'a Layout {
        self.layout
    }

    /// What it costs to enter the cell; 0 if the mover cannot stand there.
    #[inline]
    pub fn cost(&self, cell: Cell) -> f32 {
        self.table.map_or_else(|| self.derive_cost(cell), |table| table.cost(cell))
    }

    #[inline]
    pub fn is_open(&self, cell: Cell) -> bool {
        self.cost(cell) > 0.0
    }

    #[inline]
    pub fn prefetch(&self, index: usize) {
        if let Some(table) = self.table {
            table.prefetch(index);
        }
    }

    pub fn open_cell(&self, pos: Pos) -> Option<Cell> {
        self.layout().cell(pos).filter(|&cell| self.is_open(cell))
    }

    /// The cell on which a search may start.
    pub fn start(&self, pos: Pos) -> Result<Cell, PathError> {
        let level = self.layout().level(pos.level).filter(|level| level.shape.contains(pos));
        let level = level.ok_or(PathError::StartOutOfBounds)?;
        self.check_level(level)?;
        if level.lattice().is_hex() && self.mover.size > 1 {
            return Err(PathError::BigUnitOnHexes);
        }
        self.open_cell(pos).ok_or(PathError::StartBlocked)
    }

    /// The cheapest step or link from an open cell straight to another.
    pub fn way(&self, from: Cell, to: Cell) -> Option<(Arrival, Cost)> {
        let (level, exits) = (self.layout().level_of(from), self.exits(from));
        let around = level.around(from);
        let step = { exits.steps }.find(|&direction| around.cell(direction) == to);
        let step = step.map(|direction| (Arrival::Step(direction), self.step_cost(level, direction, to)));
        let link = exits.is_linked().then(|| self.link_between(from, to)).flatten();
        let ways = step.into_iter().chain(link.map(|cost| (Arrival::Link, cost)));
        ways.filter_map(|(how, cost)| Some((how, cost + self.toll(from, to, how)?))).min_by_key(|way| way.1)
    }

    #[inline]
    pub fn exits(&self, cell: Cell) -> Exits {
        self.table.map_or_else(|| self.derive_exits(cell), |table| table.exits(cell))
    }

    /// The directions of the neighbours that can step onto the cell.
    #[inline]
    pub fn entries(&self, cell: Cell, around: &Around) -> Directions {
        let exits = self.exits(cell);
        if !exits.is_near_edges() || self.is_two_way() {
            return exits.steps;
        }
        Directions::ALL.keep(|side| self.exits(around.cell(side)).steps.has(side.opposite()))
    }

    /// The directions of the neighbours that are joined to the cell either way.
    #[inline]
    pub fn joins(&self, cell: Cell, around: &Around) -> Directions {
        Directions(self.exits(cell).steps.0 | self.entries(cell, around).0)
    }

    /// The fixed-point lengths of a straight and a diagonal step, indexed by `is_diagonal`.
    #[inline]
    pub fn lengths(&self, level: LevelLayout) -> [f32; 2] {
        [cost::STRAIGHT as f32, if level.lattice().is_hex() { cost::STRAIGHT } else { self.diagonal } as f32]
    }

    #[inline]
    pub fn step_cost(&self, level: LevelLayout, direction: Direction, onto: Cell) -> Cost {
        cost::step(self.lengths(level)[usize::from(direction.is_diagonal())], self.cost(onto))
    }

    /// Where a legal step leads.
    pub fn step(&self, cell: Cell, direction: Direction) -> Option<Cell> {
        self.exits(cell)
            .steps
            .has(direction)
            .then(|| self.layout().level_of(cell).around(cell).cell(direction))
    }

    /// The far ends and the costs of the usable links, leaps and steps between levels of which an open cell is the given end.
    pub fn links(&self, cell: Cell, end: End) -> impl Iterator<Item = (Cell, Cost)> {
        let priced = move |(far, length): (Cell, Cost)| {
            (far, cost::step(length as f32, self.cost(if end == End::Entrance { far } else { cell })))
        };
        self.links_and_leaps(cell, end).chain(self.level_steps(cell, end).into_iter().map(priced))
    }

    pub fn links_and_leaps(&self, cell: Cell, end: End) -> impl Iterator<Item = (Cell, Cost)> {
        let leaps = self.leaps(cell, end);
        self.stored_links(cell, end)
            .chain((0..leaps.len()).map(move |index| (leaps[index].cell, leaps[index].cost)))
    }

    /// The same with links alone.
    pub fn stored_links(&self, cell: Cell, end: End) -> impl Iterator<Item = (Cell, Cost)> {
        let pos = self.layout().pos(cell);
        self.store.links.at(pos).iter().filter_map(move |link| {
            let (near, far) = if end == End::Entrance { (link.from, link.to) } else { (link.to, link.from) };
            (near == pos).then(|| self.open_cell(far).zip(self.cost_of_link(link)))?
        })
    }

    /// `None` if the mover may not take it.
    pub fn cost_of_link(&self, link: &Link) -> Option<Cost> {
        self.link_cost(link.access(), link.cost)
    }

    /// The cost of the cheapest usable link between two cells, in straight steps.
    pub fn link_length(&self, from: Cell, to: Cell) -> Option<f32> {
        self.stored_link_between(from, to).map(|cost| cost as f32 / cost::STRAIGHT as f32)
    }

    /// The cost of the cheapest usable link, leap or step between levels between two cells.
    pub fn link_between(&self, from: Cell, to: Cell) -> Option<Cost> {
        let usable = self.links(from, End::Entrance).filter(|link| link.0 == to && self.is_open(from));
        usable.map(|link| link.1).min()
    }

    pub fn stored_link_between(&self, from: Cell, to: Cell) -> Option<Cost> {
        let usable = self.stored_links(from, End::Entrance).filter(|link| link.0 == to && self.is_open(from));
        usable.map(|link| link.1).min()
    }

    pub fn link_cost(&self, Access { terrain, is_restricted }: Access, cost: f32) -> Option<Cost> {
        let factor = match terrain {
            _ if is_restricted && self.mover.passage(terrain).is_none_or(|rule| rule == Passage::Banned) => {
                return None;
            }
            Terrain::GROUND => 1.0,
            terrain => self.mover.cost_of(Some(1.0), terrain)?,
        };
        Some(cost::step(cost::STRAIGHT as f32, cost * factor).min(cost::OVERFLOW))
    }

    /// Calls `visit` with each cell whose cost, steps or links an edit in a box can change.
    pub fn near_edit(&self, edit: Extent, mut visit: impl FnMut(Cell)) {
        self.on_levels_near(edit).for_each(|edit| self.near_edit_on_level(edit, &mut visit));
    }

    fn near_edit_on_level(&self, edit: Extent, mut visit: impl FnMut(Cell)) {
        let Some(level) = self.layout().level(edit.level) else { return };
        let Extent { low, high, .. } =
            self.take_offs_near(edit).unwrap_or_else(|| edit.grown(self.mover.size as i32, 1));
        level.cells_in(low, high).for_each(&mut visit);
        if self.store.links.count_on(edit.level) > 0 {
            let ends = level
                .tiles_in(low, high)
                .flat_map(|pos| self.store.links.at(pos))
                .flat_map(|link| [link.from, link.to]);
            ends.filter_map(|end| self.layout().cell(end)).for_each(visit);
        }
    }

    /// What stands on the cell, or is supposed to, less what the mover ignores.
    #[inline]
    pub(super) fn overlay(&self, cell: Cell) -> Overlay {
        let mut overlay = self.store.overlay(cell);
        if let Some(exceptions) = &self.mover.exceptions {
            overlay = exceptions.applied_to(overlay, self.layout().level_of(cell), cell);
        }
        if self.supposed_walls.binary_search(&cell).is_ok() {
            overlay.plus(crate::Effect::Obstacle)
        } else {
            overlay
        }
    }

    /// Whether sight passes a cell.
    #[inline]
    pub fn is_transparent(&self, cell: Cell) -> bool {
        if self.sees_as_stored() {
            self.store.is_clear(cell)
        } else {
            self.store.is_transparent(cell) && !self.overlay(cell).blocks_sight()
        }
    }

    /// Whether the same tiles stop its sight as anyone's.
    #[inline]
    pub fn sees_as_stored(&self) -> bool {
        self.supposed_walls.is_empty()
            && self.mover.exceptions.as_ref().is_none_or(|own| own.ignored.is_empty())
    }

    pub(super) fn tile_cost(&self, cell: Cell) -> Option<f32> {
        let cost = self.bare_cost(cell)?;
        let overlay = self.overlay(cell);
        let cost = overlay
            .terrains()
            .try_fold(cost, |cost, terrain| Some(cost.max(self.mover.cost_of(None, terrain)?)))?;
        let cost = (!overlay.blocks_way()).then(|| cost + overlay.extra_cost())?;
        if self.mover.layers().is_empty() { Some(cost) } else { self.with_layers(cost, cell) }
    }

    /// Adds what the mover's cost layers ask for an open tile; `None` if one blocks it.
    #[inline]
    fn with_layers(&self, cost: f32, cell: Cell) -> Option<f32> {
        let layers = self.mover.layers_with(LayerRule::Cost);
        let sum =
            layers.fold(cost, |sum, layer| sum + self.store.cost_layers.get(layer, self.layout().pos(cell)));
        sum.is_finite().then_some(sum)
    }

    #[inline]
    pub fn derive_cost(&self, cell: Cell) -> f32 {
        if self.pays_own_costs && !self.store.is_odd(cell) {
            self.store.own_cost(cell)
        } else {
            self.derive_odd_cost(cell)
        }
    }

    #[inline(never)]
    fn derive_odd_cost(&self, cell: Cell) -> f32 {
        if cell.is_outside() {
            return 0.0;
        }
        match self.base_at(cell).map(|base| base.cost(cell)) {
            Some(cost) if cost == 0.0 || !self.mover.pays_layers() => Some(cost),
            Some(cost) if self.mover.size == 1 => self.with_layers(cost, cell),
            _ if self.is_platformer() => self.standing_cost(cell),
            _ if !self.has_floor(cell) => None,
            _ => self.room_cost(cell),
        }
        .unwrap_or(0.0)
    }

    /// What a place costs the mover if it fits there, whether or not it could stand.
    pub(super) fn room_cost(&self, cell: Cell) -> Option<f32> {
        if self.mover.size == 1 {
            self.tile_cost(cell)
        } else {
            Some(cell).filter(|cell| !cell.is_outside()).and_then(|cell| self.footprint_cost(cell))
        }
    }

    /// The costliest tile under a big unit, if all are open and no thin wall runs between them.
    fn footprint_cost(&self, anchor: Cell) -> Option<f32> {
        let level = Some(self.layout().level_of(anchor)).filter(|level| !level.lattice().is_hex())?;
        // From a cell past a joined edge the footprint would fold back onto the level.
        let level = Some(level).filter(|level| !level.wraps() || level.shape.contains(level.pos(anchor)))?;
        let (low, last) = (level.point(anchor), self.mover.size as i32 - 1);
        let may_be_split = self.store.may_have_edges_near(anchor);
        Point::span(Point::default(), Point::splat(last)).try_fold(0.0, |costliest: f32, offset| {
            let is_split = may_be_split
                && (offset.x < last && self.is_walled(level, low + offset, Direction::East)
                    || offset.y < last && self.is_walled(level, low + offset, Direction::North));
            let cell = if level.wraps() {
                level.cell_at(low + offset)?
            } else {
                self.layout().shifted(anchor, offset)
            };
            self.tile_cost(cell).filter(|_| !is_split).map(|cost| cost.max(costliest))
        })
    }

    #[inline(never)]
    fn derive_exits(&self, cell: Cell) -> Exits {
        match self
            .base
            .filter(|_| !cell.is_outside() && !self.has_blocking_layers)
            .and_then(|_| self.base_at(cell))
        {
            Some(base) if self.mover.pays_layers() => base.exits(cell).mixed(),
            Some(base) => base.exits(cell),
            None => self.survey(cell).0,
        }
    }

    /// Works out a cell's exits from the costs round it, and tells which neighbours are open.
    #[inline]
    pub fn survey(&self, cell: Cell) -> (Exits, Directions) {
        let own_cost = self.cost(cell);
        if own_cost == 0.0 {
            return Default::default();
        } else if self.is_platformer() {
            let steps = self.steps_under_gravity(cell);
            return (Exits { steps, flags: Exits::NEAR_EDGES | Exits::LINKED }, steps);
        }
        let level = self.layout().level_of(cell);
        let around = level.around(cell);
        let (mut open, mut alike) = (0, 0);
        for direction in (0..8).map(Direction::from_index) {
            let cost = self.cost(around.cell(direction));
            open |= u8::from(cost > 0.0) << direction as u8;
            alike |= u8::from(cost == own_cost) << direction as u8;
        }
        let is_near_edges = self.store.may_have_edges_near(cell) && self.has_edges_round(level, around.point);
        let enterable =
            if is_near_edges { self.enterable(level, around.point, Directions(open)).0 } else { open };
        let (left, right) = (enterable.rotate_left(1), enterable.rotate_right(1));
        let mut steps = Directions(
            enterable
                & match self.mover.diagonals {
                    _ if level.lattice().is_hex() => Directions::HEX.0,
                    Diagonals::Never => Directions::STRAIGHT.0,
                    Diagonals::Strict => Directions::STRAIGHT.0 | left & right,
                    Diagonals::OneSide => Directions::STRAIGHT.0 | left | right,
                    Diagonals::Always => Directions::ALL.0,
                },
        );
        let unpaid = if level.lattice().is_hex() {
            None
        } else {
            self.unpaid_corners(cell, &around, Directions(open))
        };
        let mut flags = if is_near_edges || unpaid.is_some() || self.has_cliff_round(level, around.point) {
            let sides =
                |way: Direction| Directions(enterable & !unpaid.map_or(0, |walls| walls[way as usize].0));
            steps = steps.keep(|way| self.edges_allow(level, around.point, way, sides(way)));
            Exits::NEAR_EDGES
        } else if alike != open {
            Exits::MIXED
        } else if steps == Directions::ALL {
            Exits::EVEN | Exits::SMOOTH
        } else if self.mover.diagonals == Diagonals::Strict {
            Exits::SMOOTH
        } else {
            0
        };
        if self.is_link_end(cell) || self.may_change_level_at(cell) {
            flags |= Exits::LINKED;
        }
        (Exits { steps, flags }, Directions(open))
    }

    /// The open neighbours that are no walls to a mover on this tile. Exit-only ones are, unless it is on one.
    fn enterable(&self, level: LevelLayout, anchor: Point, open: Directions) -> Directions {
        let covers_exit_only = |anchor: Point| {
            let mut cells = level.cells_in(anchor, anchor + Point::splat(self.mover.size as i32 - 1));
            cells.any(|cell| self.store.edges(cell).exit_only)
        };
        if covers_exit_only(anchor) {
            open
        } else {
            open.keep(|side| !covers_exit_only(anchor + side.delta()))
        }
    }

    /// Whether a tile under or beside the mover has a thin wall, or is one-way or exit-only.
    fn has_edges_round(&self, level: LevelLayout, anchor: Point) -> bool {
        let mut cells =
            level.cells_in(anchor - Point::splat(1), anchor + Point::splat(self.mover.size as i32));
        cells.any(|cell| self.store.edges(cell) != Edges::default())
    }

    /// Whether a thin wall or a fence stands on one side of a tile, put there by either neighbour.
    pub fn is_walled(&self, level: LevelLayout, point: Point, side: Direction) -> bool {
        self.store.has_edges()
            && self.has_on_side(level, point, side, |edges| Directions(edges.walls.0 | edges.fences.0))
    }

    /// Whether a thin wall stops sight through one side of a tile.
    pub fn is_screened(&self, level: LevelLayout, point: Point, side: Direction) -> bool {
        self.store.has_edges() && self.has_on_side(level, point, side, |edges| edges.walls)
    }

    fn has_on_side(
        &self,
        level: LevelLayout,
        point: Point,
        side: Direction,
        sides: fn(Edges) -> Directions,
    ) -> bool {
        let has =
            |point, side| level.cell_at(point).is_some_and(|cell| sides(self.store.edges(cell)).has(side));
        has(point, side) || has(point + side.delta(), side.opposite())
    }

    fn edges_allow(&self, level: LevelLayout, anchor: Point, direction: Direction, open: Directions) -> bool {
        let mut footprint = Point::span(anchor, anchor + Point::splat(self.mover.size as i32 - 1));
        let is_clear =
            |shift: Point, side| footprint.clone().all(|point| !self.is_walled(level, point + shift, side));
        let climbs = |shift: Point, way| self.may_climb(level, anchor + shift, way);
        let passes_walls = if level.lattice().sides().has(direction) {
            is_clear(Point::default(), direction)
        } else {
            let (left, right) = (direction.turned(1), direction.turned(-1));
            let goes_round = |first: Direction, second| {
                (self.mover.diagonals == Diagonals::Always
                    || open.has(first) && climbs(Point::default(), first) && climbs(first.delta(), second))
                    && is_clear(Point::default(), first)
                    && is_clear(first.delta(), second)
            };
            match self.mover.diagonals {
                Diagonals::Strict => goes_round(left, right) && goes_round(right, left),
                _ => goes_round(left, right) || goes_round(right, left),
            }
        };
        let heads_right = |point| {
            let one_way = level.cell_at(point).and_then(|cell| self.store.edges(cell).one_way);
            one_way.is_none_or(|heading| heading == direction)
        };
        passes_walls
            && climbs(Point::default(), direction)
            && footprint.all(|point| heads_right(point) && heads_right(point + direction.delta()))
    }
}
