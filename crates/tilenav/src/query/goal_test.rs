//! What has been learnt of one goal on one map, while tile after tile is tested against it.

use super::goal_set::SQUARE_BITS;
use super::on_foot::OnFoot;
use super::sight::SightTest;
use super::target::is_beyond;
use crate::geometry::{Extent, Mask, Point};
use crate::index::Graph;
use crate::store::{Cell, FixedMap};
use crate::{Approach, Area, Member, Relation, SetGoal};

/// The work of finding the members near a square, of judging a tile by them, and of a tile that is measured on foot.
const SQUARE_WORK: u64 = 150;
const MEMBERS_WORK: u64 = 200;
const FOOT_WORK: u64 = 30;

#[derive(Clone, Debug, Default)]
pub(crate) struct GoalTest {
    sight: SightTest,
    on_foot: Option<Box<OnFoot>>,
    /// By the first cell of a square: the tiles that lie near a member of a set.
    near_members: FixedMap<Cell, Mask>,
    unpaid: u64,
}

impl GoalTest {
    /// The work done since the last call.
    pub fn take_work(&mut self) -> u64 {
        self.sight.take_work() + std::mem::take(&mut self.unpaid)
    }

    pub fn sees(&mut self, graph: &Graph, target: Area, range: f32, cell: Cell) -> bool {
        self.sight.sees(graph, target, range, cell)
    }

    pub fn is_between_on_foot(
        &mut self,
        graph: &Graph,
        targets: impl IntoIterator<Item = Area>,
        [min, max]: [f32; 2],
        cell: Cell,
    ) -> bool {
        let on_foot = self.on_foot.get_or_insert_with(|| {
            let on_foot = OnFoot::new(graph, targets, if max.is_finite() { max } else { min });
            self.unpaid += FOOT_WORK * on_foot.tiles().len() as u64;
            on_foot.into()
        });
        on_foot.is_between(graph.layout().pos(cell), min, max)
    }

    pub fn meets_set(&mut self, graph: &Graph, goal: &SetGoal, cell: Cell) -> bool {
        match (goal.approach, goal.margin(graph.mover.size)) {
            (Approach::Related(Relation::OnFoot { min, max: f32::INFINITY }), _) => {
                self.is_between_on_foot(graph, goal.others().map(Member::area), [min, f32::INFINITY], cell)
            }
            (Approach::Related(Relation::Away(range)), Some(margin)) => {
                let (level, mut is_safe) = (graph.layout().level_of(cell), true);
                let near = Extent::at(level.shape.level(), level.point(cell)).grown(margin, margin);
                goal.set.visit_near(level, near, |member, _| {
                    is_safe &= Some(member.id()) == goal.asker
                        || is_beyond(level, level.pos(cell), member.area(), range);
                });
                self.unpaid += MEMBERS_WORK;
                is_safe
            }
            (_, Some(margin)) if !self.is_near_member(graph, goal, margin, cell) => false,
            _ => {
                self.unpaid += MEMBERS_WORK;
                !goal.met_on(graph, cell).is_empty()
            }
        }
    }

    #[inline]
    fn is_near_member(&mut self, graph: &Graph, goal: &SetGoal, margin: i32, cell: Cell) -> bool {
        const LAST: i32 = (1 << SQUARE_BITS) - 1;
        let Point { x, y } = cell.local();
        let first = cell.chunk().cell(Point { x: x & !LAST, y: y & !LAST });
        let tiles = self.near_members.entry(first).or_insert_with(|| {
            let (level, mut tiles) = (graph.layout().level_of(cell), Mask::NONE);
            let near = Extent::at(level.shape.level(), level.point(first)).grown(margin, margin + LAST);
            goal.set.visit_near(level, near, |member, near| {
                if goal.is_free(member) {
                    let (Extent { low, high, .. }, corner) =
                        (member.extent().grown(margin, margin), near.low + Point::splat(margin));
                    tiles = tiles | Mask::of_box(low - corner, high - corner);
                }
            });
            self.unpaid += SQUARE_WORK;
            tiles
        });
        tiles.has((8 * (y & LAST) + (x & LAST)) as usize)
    }
}
