use tilenav::{Corner, Direction, Leg};

use crate::{NavPos, Path};

/// The part of a [`Path`] between two of its [waypoints](Path::waypoints).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PathLeg {
    /// Where it begins.
    pub from: NavPos,
    /// Where it ends.
    pub to: NavPos,
    /// How it is covered.
    pub kind: LegKind,
}

/// How a [`PathLeg`] is covered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum LegKind {
    /// In a straight line, which may cross a joined edge or lead out of a wall.
    Walk,
    /// Through a [`NavLink`](crate::NavLink).
    Link,
    /// By a [platformer's](crate::Mover::platformer) jump.
    Jump,
    /// By its fall: off a ledge, through a platform, or from where the path begins in the air.
    Fall,
    /// Up or down a platformer's ladder, or by one step between [stacked](crate::GridLayout::stacked) levels.
    Climb,
}

impl LegKind {
    pub(crate) const fn of(leg: Leg, has_gravity: bool) -> Self {
        match leg {
            Leg::Walk(Direction::North | Direction::South) if has_gravity => Self::Climb,
            Leg::LevelStep => Self::Climb,
            Leg::Link => Self::Link,
            Leg::Jump => Self::Jump,
            Leg::Fall => Self::Fall,
            _ => Self::Walk,
        }
    }
}

impl Path {
    /// The legs in order. The tiles that a jump or a fall flies through are not among the path's [`tiles`](Self::tiles).
    pub fn legs(&self) -> impl ExactSizeIterator<Item = PathLeg> + DoubleEndedIterator + Clone {
        let has_gravity = self.core.terms().has_gravity;
        self.core.corners().array_windows().map(move |[from, to]: &[Corner; 2]| PathLeg {
            from: NavPos::of(from.pos),
            to: NavPos::of(to.pos),
            kind: LegKind::of(to.leg, has_gravity),
        })
    }

    /// The way that an agent faces at the end: the one that was [asked for](crate::PathRequest::end_facing), or else that of
    /// the last step. `None` if the path does not end in a step.
    pub fn end_facing(&self) -> Option<Direction> {
        let last_step = || self.core.corners().last()?.leg.heading();
        let unturned = if self.legs().len() == 0 { self.order.start_facing } else { None };
        self.wanted_facing().or_else(last_step).or(unturned)
    }

    pub(crate) fn wanted_facing(&self) -> Option<Direction> {
        if self.is_partial() || self.order.has_next() { None } else { self.order.end_facing }
    }
}
