use crate::geometry::{Line, Nudge};
use crate::view::Ground;
use crate::{Map, Mover, Pos};

pub(super) fn is_clear(ground: &Ground, from: Pos, to: Pos) -> bool {
    let on_level = ground.layout().level(from.level);
    let Some(block) = on_level.filter(|block| block.shape.contains(from) && block.shape.contains(to)) else {
        return false;
    };
    // Half way round a wrapping map two lines tie, and both ends must pick the same one.
    let (from, to) = (from.min(to), from.max(to));
    let (start, delta) = (block.lattice().point(from), block.shape.delta(from, to));
    let is_transparent = |point| {
        block.cell_at(point).is_some_and(|cell| {
            let tile = ground.grid.tile(cell);
            (tile.cost.is_some() || tile.see_through) && !ground.is_built_on(cell)
        })
    };
    Nudge::BOTH.into_iter().any(|nudge| {
        let mut at = start;
        Line::new(block.lattice(), delta, nudge).all(|side| {
            let is_walled = ground.grid.has_edges() && ground.is_walled(block, at, side);
            at = at + side.delta();
            !is_walled && (at == start + delta || is_transparent(at))
        })
    })
}

impl Map {
    /// Whether the line between two tile centres is free of walls, obstacles and thin walls.
    ///
    /// The two tiles themselves may be blocked. A line may graze one corner, but not pass between
    /// two walls that meet. The answer is the same both ways.
    pub fn line_of_sight(&self, from: Pos, to: Pos) -> bool {
        self.ground(&Mover::DEFAULT).is_ok_and(|ground| is_clear(&ground, from, to))
    }
}
