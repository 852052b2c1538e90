//! Finds where on its path an agent is, after a new path or after something else has moved it.

use tilenav::{Cursor, Leg, Map, Mover, Path, Pos};

/// An agent that is off its path steps onto one of this many tiles, if one is next to it.
const NEARBY: usize = 8;

pub(super) enum Joining {
    /// It is between its last tile and the one that it was heading for.
    AsBefore,
    /// It stands on this tile.
    On(Cursor),
    /// It stands on this tile, which it had passed.
    Back(Cursor),
    /// It stands next to this tile.
    Beside(Cursor),
    Off,
}

/// The cursors are the last tile that it reached and the one that it was heading for.
pub(super) fn join(
    map: &Map,
    mover: &Mover,
    path: &Path,
    (last, aim): (Cursor, Cursor),
    here: Pos,
) -> Joining {
    // A joined edge is crossed by a step too, but cannot be walked in a straight line.
    let is_beside = |cursor: &Cursor| {
        let is_near = map
            .level(here.level)
            .is_some_and(|level| level.wrap(tilenav::Wrap::None).range(here, cursor.pos()) < 1.5);
        is_near && cursor.pos().level == here.level && map.can_walk(mover, here, cursor.pos())
    };
    // A line can pass a tile's centre while the agent is still in the tile before.
    let is_on_line = || path.corners().get(aim.corner()).is_some_and(|corner| corner.leg == Leg::Line);
    if here == last.pos() || here == aim.pos() || is_on_line() && is_beside(&last) {
        return Joining::AsBefore;
    }
    let is_here = |cursor: &Cursor| cursor.pos() == here;
    if let Some(cursor) = path.onward(last).find(is_here) {
        return Joining::On(cursor);
    }
    if let Some(cursor) = path.onward(path.start()).find(is_here) {
        return Joining::Back(cursor);
    }

    path.onward(last).take(NEARBY).filter(is_beside).last().map_or(Joining::Off, Joining::Beside)
}
