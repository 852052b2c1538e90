//! A platformer's jumps and falls. To searches and indexes they are links that follow from the tiles.

use std::borrow::Cow;

use super::{End, StepRules};
use crate::cost::{self, Cost};
use crate::geometry::{Extent, Point};
use crate::store::Cell;
use crate::{Direction, Jump, Pos};

const SIDEWAYS: [Direction; 2] = [Direction::East, Direction::West];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum LeapKind {
    Fall,
    Jump,
}

/// The cheapest way through the air between two standing places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Leap {
    /// The far end.
    pub cell: Cell,
    pub cost: Cost,
    pub kind: LeapKind,
    /// The rows that it rises by.
    pub apex: u8,
    /// Whether a step and a narrower leap get there for no more, so that a search can skip it.
    pub is_needless: bool,
}

/// A place of the body, and what getting there has cost.
#[derive(Clone, Copy)]
struct Reached {
    cell: Cell,
    cost: Cost,
}

impl Reached {
    fn then(self, (cell, tile_cost): (Cell, f32)) -> Self {
        Self { cell, cost: (self.cost + cost::step(cost::STRAIGHT as f32, tile_cost)).min(cost::OVERFLOW) }
    }
}

impl<'a> StepRules<'a> {
    /// The leaps of which an open cell is the given end, in order of their far ends.
    #[inline]
    pub fn leaps(&self, cell: Cell, end: End) -> Cow<'a, [Leap]> {
        match (self.table(), end) {
            _ if !self.is_platformer() => Cow::Borrowed(&[]),
            (Some(table), _) => table.leaps.of(cell, end).into(),
            (None, End::Entrance) => self.derive_leaps(cell).into(),
            (None, End::Exit) => self.derive_leaps_onto(cell).into(),
        }
    }

    /// From a cell in the air, that is the fall straight down.
    pub fn leap_between(&self, from: Cell, to: Cell) -> Option<Leap> {
        let find = |leaps: &[Leap]| leaps.iter().copied().find(|leap| leap.cell == to);
        if self.is_open(from) {
            // A search has just read the short list.
            self.table()
                .and_then(|table| find(table.leaps.needed_from(from)))
                .or_else(|| find(&self.leaps(from, End::Entrance)))
        } else {
            self.fall_from(from).filter(|fall| fall.cell == to)
        }
    }

    /// The fall of a platformer that is in the air.
    pub fn fall_from(&self, cell: Cell) -> Option<Leap> {
        self.mover.jump().and_then(|_| self.body_cost(cell)).filter(|_| !self.is_supported(cell))?;
        let Reached { cell, cost } = self.land(Reached { cell, cost: 0 }, u32::MAX)?;
        Some(Leap { cell, cost, kind: LeapKind::Fall, apex: 0, is_needless: false })
    }

    pub fn fall_from_pos(&self, pos: Pos) -> Option<Leap> {
        self.fall_from(self.mover.jump().and_then(|_| self.layout().cell(pos))?)
    }

    fn moved(&self, from: Reached, side: Direction) -> Option<Reached> {
        self.shift(from.cell, side).map(|next| from.then(next))
    }

    /// The first standing place at or below a body, at most so many rows down.
    fn land(&self, mut at: Reached, mut rows: u32) -> Option<Reached> {
        while !self.is_supported(at.cell) {
            rows = rows.checked_sub(1)?;
            at = self.moved(at, Direction::South)?;
        }
        Some(at)
    }

    /// The leaps from a cell, worked out from the store. There are none unless the mover stands there.
    pub fn derive_leaps(&self, from: Cell) -> Vec<Leap> {
        let Some(jump) = self.mover.jump().filter(|_| self.standing_cost(from).is_some()) else {
            return Vec::new();
        };
        let (start, mut leaps) = (Reached { cell: from, cost: 0 }, Vec::new());
        let step = |side| self.step_under_gravity(from, side).map(|next| start.then(next));
        let steps = [Direction::East, Direction::West, Direction::North, Direction::South].map(step);
        self.add_falls(jump, start, &mut leaps);
        self.add_jumps(jump, start, [steps[0], steps[1]], &mut leaps);
        leaps.retain(|leap| leap.cell != from && !steps.iter().flatten().any(|step| step.cell == leap.cell));
        leaps.sort_unstable_by_key(|leap| (leap.cell, leap.cost, leap.kind, leap.apex == 0, *leap));
        leaps.dedup_by_key(|leap| leap.cell);
        for index in 0..leaps.len() {
            leaps[index].is_needless |= self.can_land_sooner(from, leaps[index], &leaps, &steps);
        }
        leaps
    }

    fn add_falls(&self, jump: Jump, start: Reached, leaps: &mut Vec<Leap>) {
        let most = jump.get_max_fall().unwrap_or(u32::MAX);
        let off_ledges = SIDEWAYS.map(|side| self.land(self.moved(start, side)?, most));
        let through_floor =
            self.moved(start, Direction::South).and_then(|at| self.land(at, most.checked_sub(1)?));
        let fall =
            |Reached { cell, cost }| Leap { cell, cost, kind: LeapKind::Fall, apex: 0, is_needless: false };
        leaps.extend(off_ledges.into_iter().chain([through_floor]).flatten().map(fall));
    }

    /// `beside` are the steps to the east and the west.
    fn add_jumps(&self, jump: Jump, start: Reached, mut beside: [Option<Reached>; 2], leaps: &mut Vec<Leap>) {
        let (mut risen, mut is_climbable) = (start, true);
        for apex in 0..=jump.up() {
            if apex > 0 {
                is_climbable &= self.is_on_ladder(risen.cell);
                let Some(higher) = self.moved(risen, Direction::North) else { return };
                (risen, beside) = (higher, beside.map(|at| self.moved(at?, Direction::North)));
            }
            // A flat jump pays as if it rose by a row and came down again, or it would beat every arc.
            let hopped = |at: Reached| match self.body_cost(at.cell).filter(|_| apex == 0) {
                Some(cost) => at.then((at.cell, 2.0 * cost)),
                None => at,
            };
            let (top, beside) = (hopped(risen), beside.map(|at| at.map(hopped)));
            let mut add = |Reached { cell, cost }, is_needless| {
                leaps.push(Leap { cell, cost, kind: LeapKind::Jump, apex: apex as u8, is_needless });
            };
            if !is_climbable && self.is_supported(top.cell) {
                add(top, false);
            }
            let rows = jump.get_max_fall().map_or(u32::MAX, |most| most.saturating_add(apex));
            for (side, later) in SIDEWAYS.into_iter().zip(beside) {
                let crossing = std::iter::successors(self.moved(top, side), |&at| self.moved(at, side));
                let mut can_take_off_later = None;
                for at in crossing.take(jump.span() as usize) {
                    let is_needless = *can_take_off_later
                        .get_or_insert_with(|| later.is_some_and(|later| later.cost <= at.cost));
                    self.land(at, rows).into_iter().for_each(|end| add(end, is_needless));
                }
            }
        }
    }

    /// Whether the mover can get to the tile before a leap's end, and walk on from there for no more.
    fn can_land_sooner(&self, from: Cell, leap: Leap, leaps: &[Leap], steps: &[Option<Reached>]) -> bool {
        let across = self.layout().point(leap.cell).x - self.layout().point(from).x;
        let Some(side) = Direction::toward(Point { x: across, y: 0 }) else { return false };
        let before = self.layout().shifted(leap.cell, side.opposite().delta());
        let ends = leaps.iter().map(|leap| Reached { cell: leap.cell, cost: leap.cost });
        let sooner = steps.iter().flatten().copied().chain(ends).find(|end| end.cell == before);
        sooner.and_then(|sooner| self.moved(sooner, side)).is_some_and(|walked| walked.cost <= leap.cost)
    }

    fn derive_leaps_onto(&self, cell: Cell) -> Vec<Leap> {
        let layout = self.layout();
        // Cost layers only take leaps away, so the table knows every place that one can come from.
        let mut take_offs: Vec<Cell> = if let Some(base) = self.base.filter(|_| !self.mover.has_exceptions())
        {
            base.leaps.of(cell, End::Exit).iter().map(|leap| leap.cell).collect()
        } else {
            let column = layout.extent_of(&[cell]).and_then(|tile| self.take_offs_through(tile));
            column.into_iter().flat_map(|near| layout.cells_in(near)).collect()
        };
        take_offs.sort_unstable();
        let onto = |from: Cell| self.derive_leaps(from).into_iter().find(|leap| leap.cell == cell);
        take_offs.into_iter().filter_map(|from| Some(Leap { cell: from, ..onto(from)? })).collect()
    }

    /// A box round every cell whose steps or leaps an edit can change; `None` unless the mover is a platformer.
    pub fn take_offs_near(&self, edit: Extent) -> Option<Extent> {
        self.take_offs_through(edit.widened(self.body(), Point::splat(1)))
    }

    /// A box round every cell from which a leap could bring the mover's position into this box.
    fn take_offs_through(&self, places: Extent) -> Option<Extent> {
        let (jump, level) = self.mover.jump().zip(self.layout().level(places.level))?;
        let is_in_air = |cell: &Cell| self.body_cost(*cell).is_some() && !self.is_supported(*cell);
        let shaft = |x: i32| {
            let first = level.stored_cell(Point { x, y: places.high.y + 1 });
            let above = |&cell: &Cell| Some(self.layout().shifted(cell, Direction::North.delta()));
            let most = jump.get_max_fall().map_or(usize::MAX, |most| most as usize);
            std::iter::successors(first, above).take_while(is_in_air).take(most).count() as i32
        };
        let tallest = (places.low.x..=places.high.x).map(shaft).max().unwrap_or(0);
        Some(
            places.widened(
                Point { x: jump.span(), y: jump.up() as i32 },
                Point { x: jump.span(), y: tallest + 1 },
            ),
        )
    }
}
