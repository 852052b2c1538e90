//! Steps between stacked levels. To searches and indexes they are links that follow from the tiles.

use super::{End, Exits, StepRules};
use crate::cost::{self, Cost};
use crate::geometry::{Extent, Point, Vertical};
use crate::store::{Cell, LevelLayout};
use crate::{Diagonals, Direction, Gait, Lattice, Support};

/// The far end of a step, and its length.
type LevelStep = (Cell, Cost);

/// The corners of a step that goes sideways and to the next level at once.
#[derive(Clone, Copy)]
struct Slant {
    from: Cell,
    beside: Cell,
    beyond: Cell,
    to: Cell,
    way: Direction,
}

impl<'a> StepRules<'a> {
    /// Whether the mover may have any on this map.
    #[inline]
    pub fn has_level_steps(&self) -> bool {
        self.layout().has_stacks()
            && (self.mover.gait() != Gait::Walking || self.store.has_stairs() && !self.is_platformer())
    }

    #[inline]
    pub fn flies(&self) -> bool {
        self.layout().has_stacks() && self.mover.gait() == Gait::Flying
    }

    /// Whether the steps straight up and down are all that join levels, and can be taken back.
    #[inline]
    pub fn flies_plainly(&self) -> bool {
        self.flies() && self.is_two_way() && self.mover.diagonals != Diagonals::Always && self.mover.size == 1
    }

    pub(super) fn has_one_way_ledges(&self) -> bool {
        self.layout().has_stacks() && matches!(self.mover.gait(), Gait::Stepping { up, down } if up != down)
    }

    /// The lengths of a step to the next level: straight, also through a side, and also across a corner.
    pub fn level_lengths(&self, lattice: Lattice) -> [Cost; 3] {
        let [slant, corner] = match self.diagonal {
            _ if self.mover.diagonals == Diagonals::Never => [2 * cost::STRAIGHT, 3 * cost::STRAIGHT],
            diagonal if diagonal == cost::ROOT_TWO || lattice.is_hex() => [cost::ROOT_TWO, cost::ROOT_THREE],
            diagonal => {
                // Each further axis adds as much to the square of a length as the second does.
                let corner = (2 * diagonal.pow(2)).saturating_sub(cost::STRAIGHT.pow(2)).isqrt();
                [diagonal, corner.max(diagonal)]
            }
        };
        [cost::STRAIGHT, slant, corner]
    }

    /// No step of the mover is longer than this.
    pub fn longest_step(&self, lattice: Lattice) -> Cost {
        let rise = (self.mover.level_reach() - 1) as Cost * cost::STRAIGHT;
        let level_step = if self.has_level_steps() { self.level_lengths(lattice)[2] + rise } else { 0 };
        level_step.max(self.diagonal).max(cost::STRAIGHT)
    }

    /// An edit, and the same box on each level where it can change what the mover does.
    pub fn on_levels_near(&self, edit: Extent) -> impl Iterator<Item = Extent> + Clone + use<> {
        // The edit may be that its level has gone.
        let is_stacked = self.layout().level(edit.level).is_none_or(|level| level.shape.is_stacked);
        let reach = if is_stacked && self.layout().was_stacked() { self.mover.level_reach() } else { 0 };
        (-reach..=reach).filter_map(move |rise| Some(Extent { level: edit.level.raised(rise)?, ..edit }))
    }

    /// The cells that the mover covers.
    pub(super) fn tiles_under(&self, anchor: Cell) -> impl Iterator<Item = Cell> + use<'a> {
        let others = (self.mover.size > 1 && !anchor.is_outside()).then(|| {
            let (level, low) = (self.layout().level_of(anchor), self.layout().point(anchor));
            level.cells_in(low, low + Point::splat(self.mover.size as i32 - 1)).skip(1)
        });
        std::iter::once(anchor).chain(others.into_iter().flatten())
    }

    fn is_on(&self, anchor: Cell, support: Support) -> bool {
        self.tiles_under(anchor).any(|tile| self.store.support(tile) == Some(support))
    }

    fn is_on_solid(&self, anchor: Cell) -> bool {
        self.tiles_under(anchor)
            .any(|tile| self.store.own_cost(self.layout().beyond(tile, Vertical::Down)) == 0.0)
    }

    /// Whether something holds the mover up, if it needs that. Only tiles do, and not what stands on them.
    pub(super) fn has_floor(&self, anchor: Cell) -> bool {
        let is_held = |tile| {
            self.store.support(tile).is_some_and(Support::joins_levels)
                || self
                    .store
                    .support(self.layout().beyond(tile, Vertical::Down))
                    .is_some_and(Support::is_floor)
        };
        !self.mover.needs_floor() || self.is_on_solid(anchor) || self.tiles_under(anchor).any(is_held)
    }

    /// Where a mover that is in the air comes down.
    pub fn floor_below(&self, cell: Cell) -> Option<Cell> {
        let below =
            |&cell: &Cell| (!self.has_floor(cell)).then(|| self.layout().beyond(cell, Vertical::Down));
        let shaft =
            std::iter::successors(Some(cell), below).take_while(|&cell| self.room_cost(cell).is_some());
        shaft.skip(1).last().filter(|&cell| self.is_open(cell))
    }

    /// Whether a step between levels may start or end on an open cell. Nothing that stands on the tiles changes the answer.
    #[inline]
    pub(super) fn may_change_level_at(&self, cell: Cell) -> bool {
        self.has_level_steps() && self.layout().level_of(cell).shape.is_stacked && self.has_level_join(cell)
    }

    fn has_level_join(&self, cell: Cell) -> bool {
        match self.mover.gait() {
            Gait::Flying => true,
            Gait::Stepping { .. } if self.mover.size > 1 => true,
            Gait::Walking if !self.may_have_stairs_near(cell) => false,
            _ => {
                let mut has_any = false;
                let fits = |cell| self.mover.size > 1 || self.bare_cost(cell).is_some();
                self.for_each_walk(cell, fits, |_, _, _| has_any = true);
                has_any
            }
        }
    }

    pub(super) fn may_have_stairs_near(&self, cell: Cell) -> bool {
        let chunks = [cell, self.layout().beyond(cell, Vertical::Down)].map(Cell::chunk);
        cell.is_on_rim()
            || self.mover.size > 1
            || self.layout().level_of(cell).wraps()
            || chunks.into_iter().any(|chunk| self.store.may_have_stairs_in(chunk))
    }

    /// The steps between levels of which an open cell is the given end.
    pub fn level_steps(&self, cell: Cell, end: End) -> Vec<LevelStep> {
        self.level_steps_with(self.mover.diagonals, cell, end)
    }

    /// The same without a flyer's slanting steps, where those join nothing that others do not.
    pub fn joining_level_steps(&self, cell: Cell, end: End) -> Vec<LevelStep> {
        let is_lax = self.mover.diagonals == Diagonals::Always;
        self.level_steps_with(if is_lax { Diagonals::Always } else { Diagonals::Never }, cell, end)
    }

    fn level_steps_with(&self, diagonals: Diagonals, cell: Cell, end: End) -> Vec<LevelStep> {
        let mut steps = Vec::new();
        if self.flies() {
            steps.reserve(if diagonals == Diagonals::Never { 2 } else { 18 });
            for way in Vertical::BOTH {
                self.add_flights(diagonals, cell, way, end, &mut steps);
            }
        } else if self.has_level_steps() {
            self.for_each_walk(
                cell,
                |cell| self.room_cost(cell).is_some(),
                |far, length, [leads_out, leads_in]| {
                    let is_legal = match end {
                        End::Entrance => leads_out && self.edges_let_pass(cell, far),
                        End::Exit => leads_in && self.edges_let_pass(far, cell),
                    };
                    steps.extend((is_legal && self.is_open(far)).then_some((far, length)));
                },
            );
        }
        steps
    }

    /// The length of the step from an open cell to one on another level, unless a link leads there for less.
    pub fn level_step_between(&self, from: Cell, to: Cell) -> Option<Cost> {
        let (_, length) = self
            .level_steps(from, End::Entrance)
            .into_iter()
            .find(|step| step.0 == to && self.is_open(from))?;
        let is_cheapest = |link| cost::step(length as f32, self.cost(to)) <= link;
        self.stored_link_between(from, to).is_none_or(is_cheapest).then_some(length)
    }

    /// A one-way tile has no way up or down.
    fn edges_let_pass(&self, from: Cell, to: Cell) -> bool {
        let edges = |anchor| self.tiles_under(anchor).map(|tile| self.store.edges(tile));
        let is_exit_only = |anchor| edges(anchor).any(|edges| edges.exit_only);
        self.store.is_two_way()
            || edges(from).chain(edges(to)).all(|edges| edges.one_way.is_none())
                && (is_exit_only(from) || !is_exit_only(to))
    }

    fn add_flights(
        &self,
        diagonals: Diagonals,
        cell: Cell,
        rise: Vertical,
        end: End,
        steps: &mut Vec<LevelStep>,
    ) {
        let (level, beyond) = (self.layout().level_of(cell), self.layout().beyond(cell, rise));
        let [from, to] = if end == End::Entrance { [cell, beyond] } else { [beyond, cell] };
        if self.is_open(beyond) && self.edges_let_pass(from, to) {
            steps.push((beyond, cost::STRAIGHT));
        }
        let Some(other_level) = (diagonals != Diagonals::Never).then(|| level.beyond(rise)).flatten() else {
            return;
        };
        let (around, lengths) = (level.around(cell), self.level_lengths(level.lattice()));
        let (far_around, exits) =
            (other_level.around_point(around.point, beyond), [self.exits(cell), self.exits(beyond)]);
        let is_outward = end == End::Entrance || self.is_two_way();
        for way in level.lattice().directions().filter(|&way| self.is_open(far_around.cell(way))) {
            let (beside, to) = (around.cell(way), far_around.cell(way));
            let is_legal = if is_outward {
                self.may_slant(Slant { from: cell, beside, beyond, to, way }, exits)
            } else {
                let back = Slant { from: to, beside: beyond, beyond: beside, to: cell, way: way.opposite() };
                self.may_slant(back, [self.exits(to), self.exits(beside)])
            };
            steps
                .extend(is_legal.then_some((to, lengths[2 - usize::from(level.lattice().sides().has(way))])));
        }
    }

    /// A slant is judged by the two ways round it, as a diagonal is. `exits` are those of its `from` and its `beyond`.
    #[inline]
    fn may_slant(&self, Slant { from, beside, beyond, to, way }: Slant, exits: [Exits; 2]) -> bool {
        let is_paid = |corner| self.mover.terrains().is_empty() || !self.skips_price(corner, [from, to]);
        let sideways_first = || exits[0].steps.has(way) && self.edges_let_pass(beside, to) && is_paid(beside);
        let sideways_last =
            || exits[1].steps.has(way) && self.edges_let_pass(from, beyond) && is_paid(beyond);
        match self.mover.diagonals {
            Diagonals::Strict => sideways_first() && sideways_last(),
            Diagonals::Always if !exits[0].is_near_edges() && !self.exits(to).is_near_edges() => true,
            _ => sideways_first() || sideways_last(),
        }
    }

    /// Whether a step between two floor tiles would cut the corner of a wall that costs more than either.
    fn skips_price(&self, corner: Cell, ends: [Cell; 2]) -> bool {
        let wall = |cell| self.most_under(cell, |tile| self.wall_price(tile));
        wall(corner).is_some_and(|price| {
            ends.iter().all(|&end| wall(end).is_none()) && ends.iter().any(|&end| price > self.slowdown(end))
        })
    }

    /// Visits each cell that stairs, a ladder, a ramp or a ledge join to one, with the length and whether the way leads out and in.
    fn for_each_walk(
        &self,
        cell: Cell,
        fits: impl Fn(Cell) -> bool,
        mut visit: impl FnMut(Cell, Cost, [bool; 2]),
    ) {
        let (layout, level) = (self.layout(), self.layout().level_of(cell));
        for rise in Vertical::BOTH {
            let far = layout.beyond(cell, rise);
            let [low, high] = if rise == Vertical::Up { [cell, far] } else { [far, cell] };
            if self.is_on(low, Support::Ladder)
                || self.is_on(low, Support::Stairs) && self.is_on(high, Support::Stairs)
            {
                visit(far, cost::STRAIGHT, [true; 2]);
            }
        }
        let (up, down) = match self.mover.gait() {
            Gait::Stepping { up, down } => (usize::from(up), usize::from(down)),
            Gait::Walking | Gait::Flying => (0, 0),
        };
        let (point, most) = (level.point(cell), up.max(down).max(1));
        let length =
            |levels: usize| self.level_lengths(level.lattice())[1] + (levels as Cost - 1) * cost::STRAIGHT;
        // Rock that the mover may dig is no air, because a step only pays for the tile on which it ends.
        let is_dug = |cell| self.tiles_under(cell).all(|tile| self.store.own_cost(tile) != 0.0);
        let is_air =
            |cell: Cell| !self.mover.needs_floor() || fits(cell) && !self.has_floor(cell) && is_dug(cell);
        // Whether the way leads up and down. A ramp has to lean on something.
        let ways = |[low, high]: [Cell; 2], levels: usize| {
            let is_ramp = levels == 1 && self.is_on(low, Support::Ramp) && self.is_on_solid(high);
            [is_ramp || levels <= up, is_ramp || levels <= down]
        };
        let is_ledge = |level: LevelLayout, side| {
            let mut footprint = Point::span(point, point + Point::splat(self.mover.size as i32 - 1));
            !self.store.has_edges() || footprint.all(|point| !self.is_walled(level, point, side))
        };
        let may_rise = self.mover.needs_floor() || self.is_on(cell, Support::Ramp);
        let mut shaft = cell;
        for (above, levels) in level.onward(Vertical::Up).zip(1..=most).take_while(|_| may_rise) {
            shaft = layout.beyond(shaft, Vertical::Up);
            if !is_air(shaft) {
                break;
            }
            let around = above.around_point(point, shaft);
            for side in level.lattice().sides() {
                let high = around.cell(side);
                let ways = ways([cell, high], levels);
                if ways != [false; 2] && fits(high) && self.has_floor(high) && is_ledge(above, side) {
                    visit(high, length(levels), ways);
                }
            }
        }
        let (Some(below), around) = (level.beyond(Vertical::Down), level.around(cell)) else { return };
        let under = below.around_point(point, layout.beyond(cell, Vertical::Down));
        for side in level.lattice().sides().filter(|&side| is_air(around.cell(side)) && is_ledge(level, side))
        {
            let column = std::iter::successors(Some(under.cell(side)), |&cell| {
                Some(layout.beyond(cell, Vertical::Down))
            });
            let floor =
                column.zip(1..=most).take_while(|entry| fits(entry.0)).find(|entry| self.has_floor(entry.0));
            if let Some((low, levels)) = floor
                && let [leads_up, leads_down] = ways([low, cell], levels)
                && (leads_up || leads_down)
            {
                visit(low, length(levels), [leads_down, leads_up]);
            }
        }
    }
}
