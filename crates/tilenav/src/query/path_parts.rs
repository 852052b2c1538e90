//! Paths that come from no search: from a list of tiles, or from a part of another path.

use crate::limits::MAX_PATH_TILES;
use crate::path::{Corner, Cursor, Leg, Path, PathBuilder, append, price};
use crate::rules::Arrival;
use crate::{Map, Mover, PathError, Pos, Terms};

impl Map {
    /// The path through these tiles, each one step or link from the one before. A tile that is given
    /// twice in a row counts once.
    ///
    /// # Errors
    /// If there are no tiles or too many, the mover is invalid or cannot stand on the first, or a step is not legal.
    /// A last tile that is pass-only is a blocked goal.
    pub fn path_along(&self, mover: &Mover, tiles: impl IntoIterator<Item = Pos>) -> Result<Path, PathError> {
        let (graph, mut tiles) = (self.graph(mover)?, tiles.into_iter().enumerate());
        let mut at = graph.start(tiles.next().ok_or(PathError::EmptyGoal)?.1)?;
        let mut corners = vec![PathBuilder::corner(&graph, at, at, Arrival::Root)];
        for (index, pos) in tiles {
            if index >= MAX_PATH_TILES {
                return Err(PathError::TooManyTiles);
            }
            let next = graph.open_cell(pos).ok_or(PathError::IllegalStep(index))?;
            if next != at {
                let way = graph.way(at, next).filter(|_| corners.len() == 1 || !graph.ends_move(at));
                let (arrival, _) = way.ok_or(PathError::IllegalStep(index))?;
                append(
                    &mut corners,
                    PathBuilder::corner(&graph, std::mem::replace(&mut at, next), next, arrival),
                );
            }
        }
        if graph.is_pass_only(at) && graph.layout().pos(at) != corners[0].pos {
            return Err(PathError::GoalBlocked);
        }
        let cost = price::trusted(&graph, &corners, graph.uniform_cost()) * f64::from(mover.straight);
        Ok(Path::new(&corners, cost as f32).under(&graph, [None; 2]))
    }

    /// As much of a path as the mover can walk now for at most `max_cost`. If that is not all of it,
    /// the result [is partial](Path::is_partial).
    ///
    /// # Errors
    /// If the mover or the limit is invalid, or the mover cannot stand on the start.
    pub fn path_up_to(&self, mover: &Mover, path: &Path, max_cost: f32) -> Result<Path, PathError> {
        self.graph(mover)?;
        let limit = mover.report(mover.limit(max_cost)?);
        // The last cost includes the last turn, which is left out if that is too much.
        let count = self.costs_until(mover, path, limit).len();
        let tiles: Vec<Cursor> = path.onward(path.start()).take(count + 1).collect();
        let within_limit = |corners: &[Corner], end_facing| {
            let terms = Terms { end_facing, ..path.terms().clone() };
            self.priced(mover, corners, terms).filter(|cut| cut.cost <= limit)
        };
        let is_whole = tiles.last().is_some_and(|&last| path.after(last).is_none());
        if let Some(whole) = is_whole.then(|| within_limit(&path.corners, path.terms().end_facing)).flatten()
        {
            let mut same = path.clone();
            same.cost = whole.cost;
            return Ok(same);
        }
        // A line that ends early is another line, which may touch a wall or be a little longer.
        let cut = tiles.into_iter().rev().find_map(|tile| {
            let mut corners = path.corners[..=tile.corner()].to_vec();
            corners[tile.corner()].pos = tile.pos;
            within_limit(&corners, None)
        });
        cut.map(Path::cut_short).ok_or(PathError::StartBlocked)
    }

    /// The path from one of its tiles on, at what that costs the mover now; `None` if it is cut.
    pub fn path_from(&self, mover: &Mover, path: &Path, cursor: Cursor) -> Option<Path> {
        let end = *path.corners.get(cursor.corner())?;
        let rest = &path.corners[cursor.corner() + usize::from(end.pos == cursor.pos)..];
        let corners = [&[Corner { pos: cursor.pos, leg: Leg::Start, ..end }], rest].concat();
        let mut terms = path.terms().clone();
        terms.start_facing = path.facing_at(cursor).filter(|_| mover.turn_cost() > 0.0);
        let passed =
            path.onward(path.start()).take(terms.hook_costs.len()).take_while(|&tile| tile != cursor);
        terms.hook_costs.drain(..passed.count());
        let mut rest = self.priced(mover, &corners, terms)?;
        (rest.is_partial, rest.goal_index) = (path.is_partial, path.goal_index);
        Some(rest)
    }

    fn priced(&self, mover: &Mover, corners: &[Corner], terms: Terms) -> Option<Path> {
        let mut path = Path::new(corners, 0.0).with_terms(terms);
        path.cost = self.price(mover, &path)?;
        Some(path)
    }
}
