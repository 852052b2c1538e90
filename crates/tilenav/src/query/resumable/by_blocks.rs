//! Runs an attempt that searches by blocks.

use super::{Aim, Attempt, End, Search};
use crate::cost::Cost;
use crate::index::Graph;
use crate::map::Scratch;
use crate::search::{CombinedEstimate, Course, Ends, Guide, Outcome, Plan};
use crate::store::Cell;
use crate::{Budget, Revision};

impl Search {
    pub(super) fn start_blocks(
        attempt: &Attempt,
        graph: &Graph,
        Scratch { blocks, seeds, members, .. }: &mut Scratch,
        cost_of_seed: impl Fn(Cell) -> Cost,
        limit: Cost,
    ) {
        // The box round a range may lie partly past a joined edge.
        let is_true = |extent: &crate::geometry::Extent| {
            !members.is_empty() || graph.layout().level(extent.level).is_some_and(|level| !level.wraps())
        };
        let plan = Plan {
            course: if attempt.is_reversed { Course::Backward } else { Course::Forward },
            ends: attempt.extent.filter(is_true).map_or(Ends::Anywhere, Ends::Within),
            limit: (limit < Cost::MAX).then_some(limit),
        };
        blocks.start(graph, plan, seeds.iter().map(|&seed| (seed, cost_of_seed(seed))));
    }

    pub(super) fn run_blocks(
        &mut self,
        attempt: &mut Attempt,
        graph: &Graph,
        Scratch { blocks, members, .. }: &mut Scratch,
        budget: &mut Budget,
    ) -> Outcome<End> {
        let guide = (!matches!(attempt.aim, Aim::Flood(_))).then(|| Guide {
            estimate: CombinedEstimate::reversed_if(attempt.is_reversed, graph, attempt.extent, members),
            tolerance: self.tolerance(),
        });
        guide.as_ref().inspect(|guide| attempt.keys.add(guide.estimate.stamp()));
        let outcome = blocks.run(graph, guide.as_ref(), &mut self.goal_test(attempt, graph, members), budget);
        if outcome.is_none() {
            attempt.revision = Revision::default();
            self.needs_tree = true;
        }
        outcome.map_or(Outcome::Paused, |outcome| outcome.map(End::Place))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::search::{BlockSearch, Tolerance};
    use crate::{Map, Mover, Pos, Shape, Tile};

    #[test]
    fn every_instruction_set_gives_the_same_bits() {
        let best = fearless_simd::Level::new();
        let mut sets = vec![best, fearless_simd::Level::baseline()];
        #[cfg(target_arch = "x86_64")]
        {
            sets.extend(best.as_sse2().map(fearless_simd::Level::Sse2));
            sets.extend(best.as_sse4_2().map(fearless_simd::Level::Sse4_2));
            sets.extend(best.as_avx2().map(fearless_simd::Level::Avx2));
        }
        for seed in 0..6 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let tile = |pos: Pos| {
                if pos.x > 0 && pos.y < 99 && rng.u8(..8) == 0 {
                    Tile::BLOCKED
                } else {
                    Tile::cost(0.3 + 4.0 * rng.f32())
                }
            };
            let mut map = Map::from_fn(Shape::new(100, 100), tile).unwrap();
            map.settle();
            let graph = &map.graph(&Mover::DEFAULT).unwrap();
            let [start, goal] = [Pos::new(0, 0), Pos::new(99, 99)].map(|pos| graph.open_cell(pos).unwrap());
            let (extent, course) =
                (graph.layout().extent_of(&[goal]), [Course::Forward, Course::Backward][seed as usize % 2]);
            let estimate = CombinedEstimate::reversed_if(course == Course::Backward, graph, extent, &[goal]);
            let guide = Guide { estimate, tolerance: Tolerance::new(seed as f32 / 50.0) };
            let run = |&set| {
                let (mut search, mut budget) = (BlockSearch::default(), Budget::unlimited());
                search.start(
                    graph,
                    Plan { course, ends: Ends::Within(extent.unwrap()), limit: None },
                    [(start, 0)].into_iter(),
                );
                let outcome =
                    search.run_with(set, graph, Some(&guide), &mut |cell| cell == goal, &mut budget);
                let Some(Outcome::Found(end)) = outcome else { panic!("seed {seed}: {outcome:?}") };
                (
                    search.hops(end).map(|hop| (hop.pos, hop.so_far)).collect::<Vec<_>>(),
                    search.expanded,
                    budget,
                )
            };
            assert!(sets.iter().all(|set| run(set) == run(&best)), "seed {seed}");
        }
    }
}
