//! Whether a building would cut anyone off. The quickest test that can tell is tried first.

use super::target;
use crate::index::{Graph, Regions};
use crate::map::Scratch;
use crate::search::{
    Backward, BlockSearch, CombinedEstimate, Course, Ends, Forward, Guide, Node, Outcome, Plan, RunOptions,
    SearchTree, Tolerance, ZeroEstimate,
};
use crate::store::{CHUNK_AREA, Cell};
use crate::{Budget, Goal, Map, Mover, Pos};

/// The work for which a way round the building is looked for, beside a little for each tile next to it.
const DETOUR_WORK: u64 = 1500;

impl Map {
    /// Whether any of the starts would have no way to the goal if `walls` were blocked. Nothing changes.
    pub fn would_cut(&self, mover: &Mover, walls: &[Pos], starts: &[Pos], goal: &Goal) -> bool {
        let Ok(real) = self.graph(mover) else { return !starts.is_empty() };
        let mut cells: Vec<Cell> = walls.iter().filter_map(|&pos| real.layout().cell(pos)).collect();
        cells.sort_unstable();
        let supposed = &real.supposing(&cells);
        self.scratch_pool.with(|Scratch { tree, blocks, members, seeds, .. }| {
            seeds.clear();
            seeds.extend(starts.iter().filter_map(|&pos| supposed.open_cell(pos)));
            if seeds.is_empty()
                || seeds.len() < starts.len()
                || target::list_all(supposed, goal, members).is_err()
            {
                return !starts.is_empty();
            }
            seeds.sort_unstable();
            seeds.dedup();
            if supposed.is_platformer() {
                return seeds.iter().any(|&start| !finds_any(supposed, tree, start, members));
            }
            let regions =
                real.indexes.filter(|_| real.is_two_way() && !real.has_tolls()).map(|it| &it.regions);
            if let Some(regions) =
                regions.filter(|regions| regions.is_ready() && has_way_round(supposed, blocks, &cells))
            {
                return are_apart(regions, seeds, members);
            }
            let budget = &mut regions
                .map_or(Budget::unlimited(), |it| Budget::new(it.work_left() + 19 * CHUNK_AREA as u64));
            let are_joined = match seeds[..] {
                [_] => meets(supposed, blocks, Course::Forward, seeds, members, 1, budget),
                _ => meets(supposed, blocks, Course::Backward, members, seeds, seeds.len(), budget),
            };
            match (are_joined, regions) {
                (Some(are_joined), _) => !are_joined,
                (None, Some(regions)) => {
                    are_apart(&relabelled(regions.clone(), supposed, &cells), seeds, members)
                }
                (None, None) => !all_lead_to(supposed, tree, seeds, members),
            }
        })
    }
}

/// Whether all that lies next to the walls is still joined close by, so that they part nothing.
fn has_way_round(supposed: &Graph, blocks: &mut BlockSearch, walls: &[Cell]) -> bool {
    let mut rim = Vec::with_capacity(9 * walls.len());
    for wall in walls.iter().filter_map(|&cell| supposed.layout().extent_of(&[cell])) {
        supposed.near_edit(wall, |cell| rim.push(cell));
    }
    rim.sort_unstable();
    rim.dedup();
    rim.retain(|&cell| supposed.is_open(cell));
    let budget = &mut Budget::new(DETOUR_WORK + 50 * rim.len() as u64);
    rim.is_empty()
        || meets(supposed, blocks, Course::Forward, &rim[..1], &rim, rim.len(), budget) == Some(true)
}

/// Whether a search from some cells comes to so many of some sorted others. `None` if blocks cannot tell within the budget.
fn meets(
    graph: &Graph,
    blocks: &mut BlockSearch,
    course: Course,
    seeds: &[Cell],
    ends: &[Cell],
    mut wanted: usize,
    budget: &mut Budget,
) -> Option<bool> {
    if !BlockSearch::fits(graph) {
        return None;
    }
    let extent = graph.layout().extent_of(ends);
    let plan = Plan { course, ends: extent.map_or(Ends::Anywhere, Ends::Within), limit: None };
    blocks.start(graph, plan, seeds.iter().map(|&seed| (seed, 0)));
    let estimate = CombinedEstimate::reversed_if(course == Course::Backward, graph, extent, ends);
    let guide = Guide { estimate, tolerance: Tolerance::new(f32::INFINITY) };
    let mut is_met = vec![false; ends.len()];
    let mut is_last = |cell| {
        let is_new =
            ends.binary_search(&cell).is_ok_and(|index| !std::mem::replace(&mut is_met[index], true));
        wanted = wanted.saturating_sub(is_new.into());
        wanted == 0
    };
    let outcome = blocks.run(graph, Some(&guide), &mut is_last, budget);
    (wanted == 0 || outcome == Some(Outcome::Exhausted)).then_some(wanted == 0)
}

/// Whether some start lies in a region that has no member.
fn are_apart(regions: &Regions, starts: &[Cell], members: &[Cell]) -> bool {
    let mut last_joined = None;
    starts.iter().map(|&start| regions.of(start)).any(|region| {
        last_joined.replace(region) != Some(region)
            && members.iter().all(|&member| regions.of(member) != region)
    })
}

fn all_lead_to(graph: &Graph, tree: &mut SearchTree, starts: &[Cell], members: &[Cell]) -> bool {
    tree.reset_for_flood(graph);
    for &cell in members {
        tree.add_start(cell, 0, 0);
    }
    starts.iter().all(|&start| {
        let mut outcome = Outcome::Paused;
        while tree.slot(start).is_none() && outcome != Outcome::Exhausted {
            outcome = tree.run(
                &Backward(graph),
                &ZeroEstimate,
                |_, _| false,
                RunOptions::ONCE,
                &mut Budget::new(20_000),
            );
        }
        tree.slot(start).is_some()
    })
}

/// Whether a way leads to one of some sorted cells. Without a table, leaps are far quicker to find forward.
fn finds_any(graph: &Graph, tree: &mut SearchTree, start: Cell, members: &[Cell]) -> bool {
    tree.reset_for_flood(graph);
    tree.add_start(start, 0, 0);
    let is_member = |_, node: Node| members.binary_search(&node.cell()).is_ok();
    tree.run(&Forward::all(graph), &ZeroEstimate, is_member, RunOptions::ONCE, &mut Budget::unlimited())
        != Outcome::Exhausted
}

fn relabelled(mut regions: Regions, supposed: &Graph, walls: &[Cell]) -> Regions {
    for wall in walls.iter().filter_map(|&cell| supposed.layout().extent_of(&[cell])) {
        supposed.near_edit(wall, |cell| regions.touch(cell));
    }
    regions.doubt_joins();
    regions.work(supposed, &mut Budget::unlimited());
    regions
}
