use crate::map::Scratch;
use crate::path::PathBuilder;
use crate::queue::QueueOrder;
use crate::search::{Forward, RunOptions, ZeroEstimate};
use crate::{Budget, Corner, Leg, Map, Mover, Path, PathError, Pos, cost};

/// The tiles that a mover can reach for a given cost, as the map was when it was asked.
#[derive(Clone, Debug)]
pub struct Reach {
    entries: Vec<Entry>,
    /// Indexes into `entries`, in order of position.
    by_pos: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    corner: Corner,
    cost: f32,
    parent: u32,
}

impl Reach {
    /// Each tile with its cost, the start included, in order of position.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Pos, f32)> {
        self.by_pos
            .iter()
            .map(|&index| self.entries[index as usize])
            .map(|entry| (entry.corner.pos, entry.cost))
    }

    /// What it costs to reach a tile; `None` if it is out of range.
    pub fn cost(&self, pos: Pos) -> Option<f32> {
        self.entry(pos).map(|entry| entry.cost)
    }

    /// The cheapest path to a tile; `None` if it is out of range.
    pub fn path_to(&self, pos: Pos) -> Option<Path> {
        let (end, mut trace) = (self.entry(pos)?, PathBuilder::default());
        let parent =
            |entry: &Entry| (entry.corner.leg != Leg::Start).then(|| self.entries[entry.parent as usize]);
        std::iter::successors(Some(end), parent).for_each(|entry| trace.prepend(entry.corner));
        trace.corners.reverse();
        Some(Path::new(&trace.corners, end.cost))
    }

    fn entry(&self, pos: Pos) -> Option<Entry> {
        let place =
            self.by_pos.binary_search_by_key(&pos, |&index| self.entries[index as usize].corner.pos).ok()?;
        Some(self.entries[self.by_pos[place] as usize])
    }
}

impl Map {
    /// Every tile that the mover can reach from `start` for at most `max_cost`.
    ///
    /// # Errors
    /// If the mover or the limit is invalid, or the start is blocked or off the map.
    pub fn reach(&self, mover: &Mover, start: Pos, max_cost: f32) -> Result<Reach, PathError> {
        let (graph, limit) = (self.graph(mover)?, mover.limit(max_cost)?);
        let start = graph.start(start)?;
        let entries: Vec<Entry> = self.scratch_pool.with(|Scratch { tree, .. }| {
            tree.reset(graph.layout().len(), cost::STRAIGHT / 8, QueueOrder::Exact);
            tree.add_start(start, 0, 0);
            let rules = RunOptions { limit, ..RunOptions::ONCE };
            tree.run(&Forward::all(&graph), &ZeroEstimate, |_, _| false, rules, &mut Budget::unlimited());
            let entries = tree.nodes.iter().map(|node| Entry {
                corner: PathBuilder::corner(
                    &graph,
                    tree.node(node.parent).cell(),
                    node.cell(),
                    node.arrival(),
                ),
                cost: mover.report(node.cost),
                parent: node.parent,
            });
            entries.collect()
        });
        let mut by_pos: Vec<u32> = (0..entries.len() as u32).collect();
        by_pos.sort_unstable_by_key(|&index| entries[index as usize].corner.pos);
        Ok(Reach { entries, by_pos })
    }
}
