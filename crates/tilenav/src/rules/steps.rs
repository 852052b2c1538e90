//! The map as one mover finds it: where it can stand and which steps it can take.

use super::Arrival;
use crate::cost::{self, Cost};
use crate::geometry::{Directions, Point};
use crate::prefetch::prefetch;
use crate::store::{Around, Cell, Edges, Layout, LevelLayout, Overlay, Store};
use crate::{Diagonals, Direction, Link, Mover, PathError, Pos, Terrain};

/// The steps that leave a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Exits {
    pub steps: Directions,
    flags: u8,
}

impl Exits {
    const EVEN: u8 = 1;
    const LINKED: u8 = 2;
    const SMOOTH: u8 = 4;
    const BARRED: u8 = 8;

    /// Whether all neighbours are open and cost what the cell does.
    pub const fn is_even(self) -> bool {
        self.flags & Self::EVEN != 0
    }

    /// Whether the cell is even, or would be but for walls whose corners cannot be cut.
    pub const fn is_smooth(self) -> bool {
        self.flags & Self::SMOOTH != 0
    }

    /// Whether its ways out are other than the open tiles round it suggest.
    pub const fn is_irregular(self) -> bool {
        self.flags & (Self::LINKED | Self::BARRED) != 0
    }

    /// Whether a link starts or ends here.
    pub const fn is_linked(self) -> bool {
        self.flags & Self::LINKED != 0
    }
}

/// Which end of its links a cell is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    Entrance,
    Exit,
}

/// Reads a mover's tables as far as they are filled, and works the rest out from the store.
#[derive(Clone, Copy)]
pub(crate) struct StepRules<'a> {
    pub store: &'a Store,
    pub mover: &'a Mover,
    costs: &'a [f32],
    exits: &'a [Exits],
    /// For a mover with exceptions: the costs and exits that are true of it away from them.
    base: Option<(&'a [f32], &'a [Exits])>,
    /// Sorted tiles that count as blocked although they are not.
    supposed_walls: &'a [Cell],
    /// The fixed-point length of a diagonal step.
    pub diagonal: Cost,
}

impl<'a> StepRules<'a> {
    pub fn new(store: &'a Store, mover: &'a Mover, costs: &'a [f32], exits: &'a [Exits]) -> Self {
        Self {
            store,
            mover,
            costs,
            exits,
            base: None,
            supposed_walls: &[],
            diagonal: mover.diagonal_length(),
        }
    }

    pub fn supposing(self, walls: &'a [Cell]) -> Self {
        Self { supposed_walls: walls, costs: &[], exits: &[], base: None, ..self }
    }

    /// The rules for a mover that has exceptions to these, whose tables must be complete.
    pub fn patched_for(self, mover: &'a Mover) -> Self {
        Self { base: Some((self.costs, self.exits)), ..Self::new(self.store, mover, &[], &[]) }
    }

    /// The tables that hold for a cell, if the mover has exceptions and none is near.
    fn base_at(&self, cell: Cell) -> Option<(&'a [f32], &'a [Exits])> {
        let (base, exceptions) =
            self.base.zip(self.mover.exceptions.as_deref()).filter(|_| cell != Cell::OUTSIDE)?;
        (!exceptions.are_near(self.layout().block(cell), cell, self.mover.size as i32)).then_some(base)
    }

    #[inline]
    pub fn layout(&self) -> &'a Layout {
        &self.store.layout
    }

    /// What it costs to enter the cell; 0 if the mover cannot stand there.
    #[inline]
    pub fn cost(&self, cell: Cell) -> f32 {
        self.costs.get(cell.index()).copied().unwrap_or_else(|| self.derive_cost(cell))
    }

    #[inline]
    pub fn is_open(&self, cell: Cell) -> bool {
        self.cost(cell) > 0.0
    }

    #[inline]
    pub fn prefetch(&self, index: usize) {
        prefetch(self.costs, index);
        prefetch(self.exits, index);
    }

    pub fn open_cell(&self, pos: Pos) -> Option<Cell> {
        self.layout().cell(pos).filter(|&cell| self.is_open(cell))
    }

    /// The cell on which a search may start.
    pub fn start(&self, pos: Pos) -> Result<Cell, PathError> {
        let cell = self.layout().cell(pos).ok_or(PathError::StartOutOfBounds)?;
        if self.mover.size > 1 && self.layout().block(cell).lattice().is_hex() {
            return Err(PathError::BigUnitOnHexes);
        }
        if self.is_open(cell) { Ok(cell) } else { Err(PathError::StartBlocked) }
    }

    /// The cheapest step or link from an open cell straight to another.
    pub fn way(&self, from: Cell, to: Cell) -> Option<(Arrival, Cost)> {
        let (block, exits) = (self.layout().block(from), self.exits(from));
        let around = block.around(from);
        let step = { exits.steps }.find(|&direction| around.cell(direction) == to);
        let step = step.map(|direction| (Arrival::Step(direction), self.step_cost(block, direction, to)));
        let link = exits.is_linked().then(|| self.link_between(from, to)).flatten();
        step.into_iter().chain(link.map(|cost| (Arrival::Link, cost))).min_by_key(|way| way.1)
    }

    #[inline]
    pub fn exits(&self, cell: Cell) -> Exits {
        self.exits.get(cell.index()).copied().unwrap_or_else(|| self.derive_exits(cell))
    }

    /// The directions of the neighbours that can step onto the cell.
    #[inline]
    pub fn entries(&self, cell: Cell, around: &Around) -> Directions {
        if !self.store.has_one_way_tiles() {
            return self.exits(cell).steps;
        }
        Directions::ALL.keep(|side| {
            let other = around.cell(side);
            other != Cell::OUTSIDE && self.exits(other).steps.has(side.opposite())
        })
    }

    /// The directions of the neighbours that are joined to the cell either way.
    #[inline]
    pub fn joins(&self, cell: Cell, around: &Around) -> Directions {
        Directions(self.exits(cell).steps.0 | self.entries(cell, around).0)
    }

    /// The fixed-point lengths of a straight and a diagonal step, indexed by `is_diagonal`.
    #[inline]
    pub fn lengths(&self, block: &LevelLayout) -> [f32; 2] {
        [cost::STRAIGHT as f32, if block.lattice().is_hex() { cost::STRAIGHT } else { self.diagonal } as f32]
    }

    #[inline]
    pub fn step_cost(&self, block: &LevelLayout, direction: Direction, onto: Cell) -> Cost {
        cost::step(self.lengths(block)[usize::from(direction.is_diagonal())], self.cost(onto))
    }

    /// Where a legal step leads.
    pub fn step(&self, cell: Cell, direction: Direction) -> Option<Cell> {
        self.exits(cell).steps.has(direction).then(|| self.layout().block(cell).around(cell).cell(direction))
    }

    /// The far ends and the costs of the usable links of which an open cell is the given end.
    pub fn links(&self, cell: Cell, end: End) -> impl Iterator<Item = (Cell, Cost)> {
        let pos = self.layout().pos(cell);
        self.store.links.at(pos).iter().filter_map(move |link| {
            let (near, far) = if end == End::Entrance { (link.from, link.to) } else { (link.to, link.from) };
            (near == pos).then(|| self.open_cell(far).zip(self.link_cost(link)))?
        })
    }

    pub fn links_either_way(&self, cell: Cell) -> impl Iterator<Item = (Cell, Cost)> {
        self.links(cell, End::Entrance).chain(self.links(cell, End::Exit))
    }

    /// The cost of the cheapest usable link between two cells.
    pub fn link_between(&self, from: Cell, to: Cell) -> Option<Cost> {
        let usable = self.links(from, End::Entrance).filter(|link| link.0 == to && self.is_open(from));
        usable.map(|link| link.1).min()
    }

    pub fn link_cost(&self, link: &Link) -> Option<Cost> {
        let factor = match link.terrain {
            Terrain::GROUND => 1.0,
            terrain => self.mover.cost_of(Some(1.0), terrain)?,
        };
        Some(cost::step(cost::STRAIGHT as f32, link.cost * factor).min(cost::OVERFLOW))
    }

    /// Calls `visit` with each cell whose cost, steps or links an edit at `pos` can change.
    pub fn near_edit(&self, pos: Pos, mut visit: impl FnMut(Cell)) {
        let Some(block) = self.layout().level(pos.level) else { return };
        let point = block.lattice().point(pos);
        for cell in block.cells_in(point - Point::splat(self.mover.size as i32), point + Point::splat(1)) {
            visit(cell);
            for link in self.store.links.at(block.pos(cell)) {
                [link.from, link.to]
                    .into_iter()
                    .filter_map(|end| self.layout().cell(end))
                    .for_each(&mut visit);
            }
        }
    }

    /// What stands on the cell, or is supposed to, less what the mover ignores.
    #[inline]
    fn overlay(&self, cell: Cell) -> Overlay {
        let mut overlay = self.store.overlay(cell);
        if let Some(exceptions) = &self.mover.exceptions {
            overlay = exceptions.applied_to(overlay, self.layout().block(cell), cell);
        }
        if self.supposed_walls.binary_search(&cell).is_ok() {
            overlay.plus(crate::Effect::Obstacle.into())
        } else {
            overlay
        }
    }

    /// Whether sight passes a cell.
    pub fn is_transparent(&self, cell: Cell) -> bool {
        self.store.is_transparent(cell) && !self.overlay(cell).blocks_sight()
    }

    fn tile_cost(&self, cell: Cell) -> Option<f32> {
        let cost = if self.store.is_stacked(cell) {
            self.mover.cost_of_layers(self.store.tile(cell).layers())?
        } else {
            let (cost, terrain) = self.store.surface(cell);
            self.mover.cost_of(cost, terrain)?
        };
        let overlay = self.overlay(cell);
        (!overlay.blocks_way()).then(|| cost + overlay.extra_cost())
    }

    #[inline(never)]
    pub fn derive_cost(&self, cell: Cell) -> f32 {
        if let Some((costs, _)) = self.base_at(cell) {
            return costs[cell.index()];
        }
        match (cell, self.mover.size) {
            (Cell::OUTSIDE, _) => None,
            (_, 1) => self.tile_cost(cell),
            _ => self.footprint_cost(cell),
        }
        .unwrap_or(0.0)
    }

    /// The dearest tile under a big unit, if all are open and no thin wall runs between them.
    fn footprint_cost(&self, anchor: Cell) -> Option<f32> {
        let block = Some(self.layout().block(anchor)).filter(|block| !block.lattice().is_hex())?;
        let low = block.point(anchor);
        let high = low + Point::splat(self.mover.size as i32 - 1);
        Point::span(low, high).try_fold(0.0, |dearest: f32, point| {
            let is_split = self.store.has_edges()
                && (point.x < high.x && self.is_walled(block, point, Direction::East)
                    || point.y < high.y && self.is_walled(block, point, Direction::North));
            self.tile_cost(block.cell_at(point)?).filter(|_| !is_split).map(|cost| cost.max(dearest))
        })
    }

    #[inline(never)]
    pub fn derive_exits(&self, cell: Cell) -> Exits {
        if let Some((_, exits)) = self.base_at(cell) {
            return exits[cell.index()];
        }
        let own_cost = self.cost(cell);
        if own_cost == 0.0 {
            return Exits::default();
        }
        let block = self.layout().block(cell);
        let around = block.around(cell);
        let (mut open, mut alike) = (0, 0);
        for direction in Direction::ALL {
            let cost = self.cost(around.cell(direction));
            open |= u8::from(cost > 0.0) << direction as u8;
            alike |= u8::from(cost == own_cost) << direction as u8;
        }
        let (left, right) = (open.rotate_left(1), open.rotate_right(1));
        let mut steps = Directions(
            open & match self.mover.diagonals {
                _ if block.lattice().is_hex() => Directions::HEX.0,
                Diagonals::Never => Directions::STRAIGHT.0,
                Diagonals::Strict => Directions::STRAIGHT.0 | left & right,
                Diagonals::OneSide => Directions::STRAIGHT.0 | left | right,
                Diagonals::Always => Directions::ALL.0,
            },
        );
        let mut flags = 0;
        if self.store.has_edges() {
            let allowed =
                steps.keep(|direction| self.edges_allow(block, around.point, direction, Directions(open)));
            flags |= if std::mem::replace(&mut steps, allowed) == allowed { 0 } else { Exits::BARRED };
        } else if steps == Directions::ALL && alike == Directions::ALL.0 {
            flags |= Exits::EVEN | Exits::SMOOTH;
        } else if alike == open && self.mover.diagonals == Diagonals::Strict {
            flags |= Exits::SMOOTH;
        }
        if !self.store.links.is_empty() && !self.store.links.at(block.pos(cell)).is_empty() {
            flags |= Exits::LINKED;
        }
        Exits { steps, flags }
    }

    /// Whether a thin wall or a fence stands on one side of a tile, put there by either neighbour.
    pub fn is_walled(&self, block: &LevelLayout, point: Point, side: Direction) -> bool {
        self.has_on_side(block, point, side, |edges| Directions(edges.walls.0 | edges.fences.0))
    }

    /// Whether a thin wall stops sight through one side of a tile.
    pub fn is_screened(&self, block: &LevelLayout, point: Point, side: Direction) -> bool {
        self.store.has_edges() && self.has_on_side(block, point, side, |edges| edges.walls)
    }

    fn has_on_side(
        &self,
        block: &LevelLayout,
        point: Point,
        side: Direction,
        sides: fn(Edges) -> Directions,
    ) -> bool {
        let has =
            |point, side| block.cell_at(point).is_some_and(|cell| sides(self.store.edges(cell)).has(side));
        has(point, side) || has(point + side.delta(), side.opposite())
    }

    fn edges_allow(
        &self,
        block: &LevelLayout,
        anchor: Point,
        direction: Direction,
        open: Directions,
    ) -> bool {
        let mut footprint = Point::span(anchor, anchor + Point::splat(self.mover.size as i32 - 1));
        let is_clear =
            |shift: Point, side| footprint.clone().all(|point| !self.is_walled(block, point + shift, side));
        let passes_walls = if block.lattice().sides().has(direction) {
            is_clear(Point::default(), direction)
        } else {
            let (left, right) = (direction.turned(1), direction.turned(-1));
            let goes_round = |first: Direction, second| {
                (open.has(first) || self.mover.diagonals == Diagonals::Always)
                    && is_clear(Point::default(), first)
                    && is_clear(first.delta(), second)
            };
            match self.mover.diagonals {
                Diagonals::Strict => goes_round(left, right) && goes_round(right, left),
                _ => goes_round(left, right) || goes_round(right, left),
            }
        };
        let heads_right = |point| {
            let one_way = block.cell_at(point).and_then(|cell| self.store.edges(cell).one_way);
            one_way.is_none_or(|heading| heading == direction)
        };
        passes_walls && footprint.all(|point| heads_right(point) && heads_right(point + direction.delta()))
    }
}
