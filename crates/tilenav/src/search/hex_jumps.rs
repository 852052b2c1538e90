//! Jumps on hexes.
//!
//! A best path turns by at most 60° at a time, and can be reordered so that its steps go first
//! north-west or south-east, then north or south, and last east or west. So the first kind sweeps
//! with a scan to each side, and the second with a scan to one.

use super::Edge;
use super::jumps::{LONGEST_SWEEP, Origin};
use super::square_jumps::scan;
use crate::Direction::{self, East, North, NorthWest, South, SouthEast, West};
use crate::geometry::Directions;
use crate::rules::Arrival;
use crate::store::Cell;

/// Offers the edges from a node, and returns the steps swept.
#[inline]
pub(super) fn expand(origin: &Origin, arrival: Arrival, offer: &mut impl FnMut(Edge)) -> i32 {
    let swept = onward(origin, arrival).map(|heading| match heading {
        NorthWest => sweep::<3>(origin, offer),
        SouthEast => sweep::<7>(origin, offer),
        North => sweep::<2>(origin, offer),
        South => sweep::<6>(origin, offer),
        East => scan::<0>(origin, offer),
        _ => scan::<4>(origin, offer),
    });
    swept.sum()
}

/// Whether a turn toward `side` cannot have been made one tile sooner.
#[inline]
fn is_forced(origin: &Origin, at: Cell, heading: Direction, side: Direction) -> bool {
    origin.is_open_beside(at, side)
        & !origin.bits.is_open(origin.layout.shifted(at, side.delta() - heading.delta()))
}

#[inline]
fn onward(origin: &Origin, arrival: Arrival) -> Directions {
    let Arrival::Step(heading) = arrival else { return Directions::HEX };
    let (natural, others): (&[Direction], &[Direction]) = match heading {
        NorthWest => (&[North, West], &[]),
        SouthEast => (&[South, East], &[]),
        North => (&[East], &[NorthWest]),
        South => (&[West], &[SouthEast]),
        East => (&[], &[North, SouthEast]),
        _ => (&[], &[South, NorthWest]),
    };
    let forced = others.iter().filter(|&&side| is_forced(origin, origin.cell, heading, side));
    natural.iter().chain(forced).fold(Directions::only(heading), |all, &side| all.with(side))
}

/// Steps in one direction, scanning to the side after each step. Returns the steps taken.
#[inline]
fn sweep<const HEADING: u32>(origin: &Origin, offer: &mut impl FnMut(Edge)) -> i32 {
    let heading = Direction::from_index(HEADING);
    let (left, right) = (heading.turned(1), heading.turned(if heading.is_diagonal() { -1 } else { -2 }));
    let mut at = origin.start();
    loop {
        let sides = [right, if heading.is_diagonal() { left } else { heading }];
        at = origin.sweep(at, heading, sides, LONGEST_SWEEP - at.steps());
        let lane = origin.lane(at, right);
        if !lane.is_open(0) {
            return at.steps();
        }
        // A straight sweep does not scan to its left, and so ends where it has to turn that way.
        let must_turn = !heading.is_diagonal() && is_forced(origin, at.cell, heading, left);
        if at.steps() == LONGEST_SWEEP || !lane.is_plain() || at.cell == origin.goal || must_turn {
            offer(at.edge(heading));
            return at.steps();
        }
        origin.offer_scan(at, lane.scan(), right, offer);
        if heading.is_diagonal() {
            origin.offer_scan(at, origin.lane(at, left).scan(), left, offer);
        }
    }
}
