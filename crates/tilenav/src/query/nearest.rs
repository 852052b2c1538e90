//! The cheapest few tiles or members that pass a test.

use super::GoalTest;
use crate::index::Graph;
use crate::map::Scratch;
use crate::path::Finish;
use crate::queue::QueueOrder;
use crate::search::{Forward, Node, RunOptions, Turning, ZeroEstimate};
use crate::store::{Cell, FixedSet};
use crate::{Budget, Feature, Goal, Map, Member, Mover, Path, PathError, Pos, SetGoal, cost};

impl Map {
    /// The paths to the `count` tiles that are cheapest to reach and pass a test, the cheapest first. There may be fewer.
    /// The test is asked once about each tile on which the mover may stop, in that order.
    ///
    /// # Errors
    /// If the mover is invalid, or the start is blocked or off the map.
    pub fn nearest_tiles(
        &self,
        mover: &Mover,
        start: Pos,
        count: usize,
        mut test: impl FnMut(Pos) -> bool,
    ) -> Result<Vec<Path>, PathError> {
        self.nearest(mover, start, count, |graph, cell| test(graph.layout().pos(cell)).into())
    }

    /// The same for the members of a set.
    ///
    /// # Errors
    /// As for [`nearest_tiles`](Self::nearest_tiles), and if the goal is a flight or its range is invalid.
    pub fn nearest_members(
        &self,
        mover: &Mover,
        start: Pos,
        goal: &SetGoal,
        count: usize,
        mut test: impl FnMut(&Member) -> bool,
    ) -> Result<Vec<(Member, Path)>, PathError> {
        Goal::breadth(&goal.for_tile())?;
        let (mut end_test, mut asked, mut found) = (GoalTest::default(), FixedSet::default(), Vec::new());
        let paths = self.nearest(mover, start, count.min(goal.free()), |graph, cell| {
            let before = found.len();
            if end_test.meets_set(graph, goal, cell) {
                let new = goal.met_on(graph, cell).into_iter().filter(|member| asked.insert(member.id()));
                found.extend(new.filter(&mut test));
            }
            found.len() - before
        })?;
        Ok(found.into_iter().zip(paths).collect())
    }

    /// `finds` tells how many of those that are wanted lie on a cell.
    fn nearest(
        &self,
        mover: &Mover,
        start: Pos,
        count: usize,
        mut finds: impl FnMut(&Graph, Cell) -> usize,
    ) -> Result<Vec<Path>, PathError> {
        let graph = self.graph(mover)?;
        let start = graph.start(start)?;
        let (graph, has_turns) = (&graph.standing_on(start), mover.has(Feature::TurnCost));
        self.scratch_pool.with(|Scratch { tree, trace, .. }| {
            let (mut ends, mut asked) = (Vec::new(), FixedSet::default());
            let is_last = |slot, node: Node| {
                let is_new = !has_turns || asked.insert(node.cell());
                if ends.len() < count && is_new && graph.may_end_on(node.cell()) {
                    ends.extend(std::iter::repeat_n(slot, finds(graph, node.cell())));
                }
                ends.len() >= count
            };
            tree.reset(
                graph.layout().len(),
                cost::step(cost::STRAIGHT as f32, graph.cheapest()) / 8,
                QueueOrder::Exact,
            );
            tree.add_start(start, 0, 0);
            let budget = &mut Budget::unlimited();
            if has_turns {
                tree.run(&Turning::new(graph, None), &ZeroEstimate, is_last, RunOptions::ONCE, budget);
            } else {
                tree.run(&Forward::all(graph), &ZeroEstimate, is_last, RunOptions::ONCE, budget);
            }
            let paths = ends.into_iter().take(count).map(|slot| {
                trace.read_forward(graph, tree, slot, false, false);
                trace.finish(graph, Finish::Straightened).under(graph, [None; 2])
            });
            Ok(paths.collect())
        })
    }
}
