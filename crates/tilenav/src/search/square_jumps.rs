//! Jumps on squares. Diagonal steps sweep, or vertical ones where there are no diagonals.

use super::Edge;
use super::jumps::{LONGEST_SWEEP, Origin};
use crate::geometry::Directions;
use crate::rules::Arrival;
use crate::{Diagonals, Direction};

fn cuts_corners(diagonals: Diagonals) -> bool {
    matches!(diagonals, Diagonals::OneSide | Diagonals::Always)
}

/// Offers the edges from a node, and returns the steps swept.
#[inline]
pub(super) fn expand(
    origin: &Origin,
    diagonals: Diagonals,
    arrival: Arrival,
    offer: &mut impl FnMut(Edge),
) -> i32 {
    let four_way = diagonals == Diagonals::Never;
    let mut swept = 0;
    for heading in onward(origin, diagonals, arrival) {
        swept += match heading {
            Direction::East => scan::<0>(origin, offer),
            Direction::NorthEast => sweep::<1>(origin, diagonals, offer),
            Direction::North if four_way => sweep::<2>(origin, diagonals, offer),
            Direction::North => scan::<2>(origin, offer),
            Direction::NorthWest => sweep::<3>(origin, diagonals, offer),
            Direction::West => scan::<4>(origin, offer),
            Direction::SouthWest => sweep::<5>(origin, diagonals, offer),
            Direction::South if four_way => sweep::<6>(origin, diagonals, offer),
            Direction::South => scan::<6>(origin, offer),
            Direction::SouthEast => sweep::<7>(origin, diagonals, offer),
        };
    }
    swept
}

/// The directions in which a best path may go on.
#[inline]
fn onward(origin: &Origin, diagonals: Diagonals, arrival: Arrival) -> Directions {
    let (four_way, cuts) = (diagonals == Diagonals::Never, cuts_corners(diagonals));
    let Arrival::Step(heading) = arrival else {
        return if four_way { Directions::STRAIGHT } else { Directions::ALL };
    };
    let is_open = |eighths| origin.is_open_beside(origin.cell, heading.turned(eighths));
    let mut onward = Directions::only(heading);
    for side in [1, -1] {
        let mut add = |eighths: i32, wanted: bool| {
            onward.0 |= u8::from(wanted) << heading.turned(side * eighths) as u8;
        };
        if four_way {
            add(2, heading.delta().x == 0 || is_open(2 * side) & !is_open(3 * side));
        } else if heading.is_diagonal() {
            add(1, true);
            add(2, cuts && !is_open(3 * side));
        } else if cuts {
            add(1, !is_open(2 * side));
        } else {
            let is_forced = is_open(2 * side) & !is_open(3 * side);
            add(1, is_forced);
            add(2, is_forced);
        }
    }
    onward
}

/// The heading is a constant here and in the sweep, which takes most arithmetic out of their loops.
#[inline(always)]
pub(super) fn scan<const HEADING: u32>(origin: &Origin, offer: &mut impl FnMut(Edge)) -> i32 {
    let (heading, start) = (Direction::from_index(HEADING), origin.start());
    origin.offer_scan(start, origin.lane(start, heading).scan(), heading, offer);
    0
}

/// Steps in one direction, scanning to both sides after each step. Returns the steps taken.
#[inline]
fn sweep<const HEADING: u32>(origin: &Origin, diagonals: Diagonals, offer: &mut impl FnMut(Edge)) -> i32 {
    let heading = Direction::from_index(HEADING);
    let sides = if heading.is_diagonal() {
        [heading.turned(1), heading.turned(-1)]
    } else {
        [Direction::East, Direction::West]
    };
    let needed_beside = match diagonals {
        Diagonals::Strict => 2,
        Diagonals::OneSide => 1,
        Diagonals::Always | Diagonals::Never => 0,
    };
    let mut at = origin.start();
    let (mut left, mut right) = (origin.lane(at, sides[0]).scan(), origin.lane(at, sides[1]).scan());
    loop {
        let open_beside =
            if heading.is_diagonal() { u8::from(left.has_left()) + u8::from(right.has_left()) } else { 2 };
        if open_beside < needed_beside {
            return at.steps();
        }
        at = origin.sweep(at, heading, sides, if open_beside < 2 { 1 } else { LONGEST_SWEEP - at.steps() });
        let lane = origin.lane(at, sides[0]);
        if (open_beside < 2) | !lane.is_plain() | (at.steps() == LONGEST_SWEEP) | (at.cell == origin.goal) {
            if lane.is_open(0) {
                offer(at.edge(heading));
            }
            return at.steps();
        }
        (left, right) = (lane.scan(), origin.lane(at, sides[1]).scan());
        origin.offer_scan(at, left, sides[0], offer);
        origin.offer_scan(at, right, sides[1], offer);
    }
}
