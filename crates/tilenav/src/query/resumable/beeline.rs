//! Answers with no search if the way that the estimate stands for is there: two straight runs over the cheapest ground.

use super::Search;
use crate::geometry::{Point, RANGE_SLACK};
use crate::index::Graph;
use crate::limits::MAX_MEMBER_RANGE;
use crate::path::PathBuilder;
use crate::query::target;
use crate::search::{Jumps, has_canonical_order};
use crate::store::LevelLayout;
use crate::{Area, Diagonals, Direction, Feature, Goal, Pos, Relation, cost};

/// Longer runs are seldom clear.
const MOST_STEPS: i32 = 48;

impl Search {
    /// Leaves such a way in `trace`; `None` if there is none.
    pub(super) fn find_beeline(&self, graph: &Graph, trace: &mut PathBuilder) -> Option<()> {
        let query = &self.query;
        let level = graph.layout().level(query.start.level).filter(|level| !level.wraps())?;
        let (lattice, diagonals) = (level.lattice(), graph.mover.diagonals);
        let is_shortest = lattice.is_hex() || diagonals == Diagonals::Never || has_canonical_order(graph);
        if query.heuristic.is_some()
            || self.is_watched
            || !is_shortest
            || graph.has_links()
            || graph.mover.has(Feature::TurnCost)
        {
            return None;
        }
        let (start, diagonal) =
            (lattice.point(query.start), if lattice.is_hex() { cost::STRAIGHT } else { graph.diagonal });
        let runs_to = |end: Point| {
            let sweep = Jumps::sweep_of(lattice, diagonals, end - start);
            [sweep, end - start - sweep]
        };
        let length = |end: Point| {
            let each = |run: Point| if run.x != 0 && run.y != 0 { diagonal } else { cost::STRAIGHT };
            runs_to(end).into_iter().map(|run| run.square_steps() as u64 * each(run)).sum::<u64>()
        };
        let end = nearest_end(graph, level, &query.goal, start, length)
            .filter(|&end| (end - start).square_steps() <= MOST_STEPS)?;
        // With no table, each step of a big unit takes longer to test than a block does to search.
        if graph.mover.size > 1 && graph.table().is_none() {
            return None;
        }
        let is_affordable =
            self.limit().is_ok_and(|limit| cost::step(length(end) as f32, graph.cheapest()) < limit);
        let from = graph.start(query.start).ok().filter(|_| is_affordable)?;
        let [first, second] =
            runs_to(end).map(|run| Direction::toward(run).map(|way| (way, run.square_steps())));
        let other_order = first.and(second).map(|_| [second, first]);
        let cell = [[first, second]]
            .into_iter()
            .chain(other_order)
            .find_map(|runs| trace.read_runs(graph, from, runs))?;
        let is_met = || matches!(query.goal, Goal::Tile(_)) || target::is_met(graph, &query.goal, cell);
        (graph.may_end_on(cell) && is_met()).then_some(())
    }
}

/// The place of a goal that would be nearest if there were no walls; `None` if that takes more than a little working out.
fn nearest_end(
    graph: &Graph,
    level: LevelLayout,
    goal: &Goal,
    start: Point,
    length: impl Fn(Point) -> u64,
) -> Option<Point> {
    let point = |pos: Pos| (pos.level == level.shape.level()).then(|| level.lattice().point(pos));
    match (goal, goal.around()) {
        (&Goal::Tile(pos), _) => point(pos),
        (&Goal::Beside { corner, width: 1, height: 1 }, _) if graph.mover.size == 1 => {
            let centre = point(corner)?;
            level.lattice().sides().map(|side| centre + side.delta()).min_by_key(|&end| length(end))
        }
        (_, Some((area, Relation::Within(range) | Relation::InSight(range))))
            if area == area.anchor().into() && range <= MAX_MEMBER_RANGE =>
        {
            let (centre, disc) =
                (point(area.anchor())?, Area::disc(area.anchor(), (f64::from(range) * RANGE_SLACK) as f32));
            disc.nearest_in_rows(level.lattice(), start - centre)
                .map(|offset| centre + offset)
                .min_by_key(|&end| length(end))
        }
        _ => None,
    }
}
