//! Pairs members with places so that their straight ways do not meet.

use crate::geometry::Vector;

/// The most pairs that are looked at, so that a big group takes a few milliseconds.
const MOST_LOOKS: usize = 1 << 21;

/// Swaps the places of any two while that lowers the sum of their squared distances. Two who walk straight to places
/// that no swap improves, and arrive together, never meet.
pub(super) fn uncross<T>(starts: &[Vector], places: &mut [T], point: impl Fn(&T) -> Vector) {
    let count = starts.len().min(places.len());
    for _ in 0..MOST_LOOKS / (count * count / 2 + 1) {
        let mut is_done = true;
        for (a, b) in (0..count).flat_map(|a| (0..a).map(move |b| (a, b))) {
            if (starts[a] - starts[b]).dot(point(&places[a]) - point(&places[b])) < -1e-3 {
                places.swap(a, b);
                is_done = false;
            }
        }
        if is_done {
            return;
        }
    }
}
