//! Ways that take several turns.

use super::{GoalTest, Reach, target};
use crate::store::FixedSet;
use crate::{Goal, Map, Mover, Path, PathError, Pos};

impl Map {
    /// The way to a goal in the fewest turns, of those the one that spends least in the last, as a path for each turn.
    ///
    /// A turn may cost `per_turn`, and what is left of that is lost. It ends early on a tile that
    /// [ends a move](crate::LayerRule::EndsMove), and never on one that is [pass-only](crate::LayerRule::PassOnly).
    ///
    /// # Errors
    /// The reason why there is none. It is [`PathError::Unreachable`] too if a step costs more than a turn allows.
    pub fn route(
        &self,
        mover: &Mover,
        start: Pos,
        goal: &Goal,
        per_turn: f32,
    ) -> Result<Vec<Path>, PathError> {
        let (graph, limit) = (self.graph(mover)?, mover.limit(per_turn)?);
        let (first, mut members) = (graph.start(start)?, Vec::new());
        let graph = &graph.standing_on(first);
        goal.check()?;
        target::resolve(graph, goal, &mut members)?;
        let (mut starts, mut seen) = (vec![(first, 0)], FixedSet::from_iter([first]));
        let (mut turns, mut end_test) = (Vec::new(), GoalTest::default());
        let mut end = loop {
            let reach =
                self.scratch_pool.with(|scratch| Reach::from_starts(graph, scratch, &starts, None, limit));
            let tiles = reach.iter().filter_map(|(pos, cost)| Some((graph.layout().cell(pos)?, pos, cost)));
            let mut best: Option<(Pos, f32)> = None;
            starts.clear();
            for (cell, pos, cost) in tiles {
                starts.extend(seen.insert(cell).then_some((cell, 0)));
                if best.is_none_or(|best| cost < best.1)
                    && target::accepts(graph, goal, &members, &mut end_test, cell)
                {
                    best = Some((pos, cost));
                }
            }
            turns.push(reach);
            match best {
                Some((end, _)) => break end,
                None if starts.is_empty() => return Err(PathError::Unreachable),
                None => {}
            }
        };
        let mut paths = Vec::new();
        for reach in turns.iter().rev() {
            let path = reach.path_to(end).ok_or(PathError::Unreachable)?;
            end = path.start().pos();
            paths.push(if paths.is_empty() { path } else { path.cut_short() });
        }
        paths[0].goal_index = target::index_of(graph, goal, paths[0].end());
        paths.reverse();
        Ok(paths)
    }
}
