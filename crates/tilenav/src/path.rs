//! A way through the map, stored by its corners.

mod any_angle;
mod measure;
mod plain_ground;
pub(crate) mod price;
mod run;
mod straighten;
mod terms;
mod trace;

use std::sync::Arc;

pub use run::Run;
pub use terms::Terms;
pub(crate) use trace::{Finish, PathBuilder, append};

use crate::geometry::{Line, Nudge};
use crate::{Direction, Lattice, Pos};

/// How a corner is reached from the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Leg {
    /// The path begins here.
    Start,
    /// By steps in one direction.
    Walk(Direction),
    /// By one step across a joined edge.
    Wrap(Direction),
    /// Through a link.
    Link,
    /// In a straight line at any angle.
    Line,
    /// Through the wall in which the path begins.
    Escape,
    /// By a platformer's jump. The tiles that it flies through are no part of the path.
    Jump,
    /// By a platformer's fall: off a ledge, through a platform, or from where the path begins in the air.
    Fall,
    /// By one step to another level of a stack.
    LevelStep,
}

impl Leg {
    /// Whether it is a jump or a fall.
    pub const fn is_airborne(self) -> bool {
        matches!(self, Self::Jump | Self::Fall)
    }

    /// Whether it is a link or a step to another level, so that no line on one level joins its ends.
    pub const fn leaves_plane(self) -> bool {
        matches!(self, Self::Link | Self::LevelStep)
    }

    /// The direction of its steps, if it is made of steps.
    pub const fn heading(self) -> Option<Direction> {
        if let Self::Walk(way) | Self::Wrap(way) = self { Some(way) } else { None }
    }
}

/// An end or a turn of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Corner {
    /// The tile.
    pub pos: Pos,
    /// The lattice of its level.
    pub lattice: Lattice,
    /// How it is reached.
    pub leg: Leg,
}

impl Corner {
    /// A corner, for [`Path::from_corners`].
    pub const fn new(pos: Pos, lattice: Lattice, leg: Leg) -> Self {
        Self { pos, lattice, leg }
    }
}

/// A tile of a path, from which a walk along it can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// The corner that ends the leg on which the tile lies.
    pub(crate) corner: u32,
    pub(crate) pos: Pos,
}

impl Cursor {
    /// The tile.
    pub const fn pos(self) -> Pos {
        self.pos
    }

    /// The index of the first corner at or after the tile.
    pub const fn corner(self) -> usize {
        self.corner as usize
    }
}

/// A way from a start to a goal. It holds both ends, so it is never empty.
#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub(crate) corners: Arc<[Corner]>,
    pub(crate) cost: f32,
    pub(crate) expanded: u32,
    pub(crate) is_partial: bool,
    pub(crate) goal_index: Option<u32>,
    /// `None` for the default ones.
    terms: Option<Arc<Terms>>,
}

impl Path {
    pub(crate) fn new(corners: &[Corner], cost: f32) -> Self {
        Self { corners: corners.into(), cost, expanded: 0, is_partial: false, goal_index: None, terms: None }
    }

    /// Puts a stored path together again; `None` if its legs do not join up.
    pub fn from_corners(
        corners: &[Corner],
        cost: f32,
        is_partial: bool,
        goal_index: Option<u32>,
    ) -> Option<Self> {
        let joins = |pair: &[Corner]| {
            let (from, to) = (pair[0], pair[1]);
            let delta = to.lattice.point(to.pos) - to.lattice.point(from.pos);
            let is_near = delta.x.abs().max(delta.y.abs()).unsigned_abs() <= 2 * crate::limits::MAX_SIDE;
            let is_flat =
                is_near && from.pos != to.pos && (from.pos.level, from.lattice) == (to.pos.level, to.lattice);
            match to.leg {
                Leg::Start => false,
                Leg::Link => from.pos != to.pos,
                Leg::LevelStep => is_near && from.pos.level != to.pos.level,
                Leg::Walk(direction) => {
                    is_flat && to.lattice.run(delta).is_some_and(|run| run.0 == direction)
                }
                Leg::Wrap(_) | Leg::Line | Leg::Escape | Leg::Jump | Leg::Fall => is_flat,
            }
        };
        let is_placed = |corner: &Corner| {
            corner.pos.x.unsigned_abs().max(corner.pos.y.unsigned_abs()) <= 2 * crate::limits::MAX_OFFSET
        };
        let is_whole = corners.first()?.leg == Leg::Start
            && corners.iter().all(is_placed)
            && corners.windows(2).all(joins);
        is_whole.then(|| Self { is_partial, goal_index, ..Self::new(corners, cost) })
    }

    /// What the path cost when it was planned.
    pub const fn cost(&self) -> f32 {
        self.cost
    }

    /// How many nodes the search expanded, the goal included. With a named heuristic a node is a tile.
    pub const fn expanded(&self) -> u32 {
        self.expanded
    }

    /// Whether the path ends at the closest tile to a goal that could not be reached, or has been cut short.
    pub const fn is_partial(&self) -> bool {
        self.is_partial
    }

    /// Which member of a [`Goal::AnyOf`](crate::Goal::AnyOf) or
    /// [`Goal::CheapestOf`](crate::Goal::CheapestOf) the path reaches.
    pub fn goal_index(&self) -> Option<usize> {
        self.goal_index.map(|index| index as usize)
    }

    /// The ends and turns.
    pub fn corners(&self) -> &[Corner] {
        &self.corners
    }

    /// The first tile.
    pub fn start(&self) -> Cursor {
        Cursor { corner: 0, pos: self.corners[0].pos }
    }

    /// The last tile.
    pub fn end(&self) -> Pos {
        self.corners[self.corners.len() - 1].pos
    }

    /// Every tile, both ends included.
    pub fn tiles(&self) -> impl Iterator<Item = Pos> + Clone {
        self.onward(self.start()).map(Cursor::pos)
    }

    /// The tiles from `cursor` to the end, both included.
    pub fn onward(&self, cursor: Cursor) -> impl Iterator<Item = Cursor> + Clone {
        let mut run: Option<Run> = None;
        std::iter::successors(Some(cursor), move |&cursor| {
            run.as_mut().and_then(Run::next).or_else(|| {
                let next = self.after(cursor)?;
                run = self.run_after(next);
                Some(next)
            })
        })
    }

    /// The next tile. The cursor must come from this path, or the answer means nothing.
    #[inline]
    pub fn after(&self, cursor: Cursor) -> Option<Cursor> {
        let corner = cursor.corner + u32::from(self.corners.get(cursor.corner())?.pos == cursor.pos);
        let (end, begin) =
            (self.corners.get(corner as usize)?, self.corners.get(corner.checked_sub(1)? as usize)?);
        let (lattice, at) = (end.lattice, end.lattice.point(cursor.pos));
        let direction = match end.leg {
            Leg::Start | Leg::Wrap(_) | Leg::Link | Leg::LevelStep | Leg::Jump | Leg::Fall => {
                return Some(Cursor { corner, pos: end.pos });
            }
            Leg::Walk(direction) => {
                lattice.run(lattice.point(end.pos) - at).filter(|run| run.0 == direction)?.0
            }
            Leg::Line | Leg::Escape => {
                let origin = lattice.point(begin.pos);
                Line::new(lattice, lattice.point(end.pos) - origin, Nudge::Left)
                    .resumed_at(at - origin)?
                    .next()?
            }
        };
        Some(Cursor { corner, pos: lattice.pos(at + direction.delta(), end.pos.level) })
    }

    /// Where the path passes a tile, from its centre, in lattice coordinates. Only lines miss centres.
    #[inline]
    pub fn offset(&self, cursor: Cursor) -> [f32; 2] {
        let leg = self.corners.get(cursor.corner().saturating_sub(1)..=cursor.corner());
        let Some(&[begin, end @ Corner { leg: Leg::Line, lattice, .. }]) = leg else { return [0.0; 2] };
        let origin = lattice.point(begin.pos);
        let (whole, part) = (lattice.point(end.pos) - origin, lattice.point(cursor.pos) - origin);
        let along = lattice.double_dot(part, whole) as f64 / lattice.double_dot(whole, whole) as f64;
        [(whole.x, part.x), (whole.y, part.y)]
            .map(|(whole, part)| (f64::from(whole) * along - f64::from(part)) as f32)
    }
}
