//! Who can see whom.

mod reader;
mod shadows;
mod viewshed;

use reader::Reader;
use viewshed::Viewshed;

use crate::geometry::{Line, Nudge, Point, RANGE_SLACK};
use crate::index::Graph;
use crate::store::{Cell, LevelLayout, Store};
use crate::{Area, Map, Mover, PathError, Pos};

/// The work of following a line through one tile.
const STEP_WORK: u64 = 25;
/// Lines alone are followed until they have taken this much work.
const LINES_ALONE: u64 = 200_000;
/// A target of more tiles than this is seen by the tiles on its rim.
const MOST_INNER_TILES: usize = 256;
/// A target's tiles times the tiles in range of one. Past this, evenly spaced tiles stand for it.
const MOST_PAIRS: f64 = (1 << 23) as f64;
const FEWEST_EYES: usize = 16;

/// The line between two tiles. Half way round a wrapping map two tie, and both ends must pick the same one.
fn line_between(level: LevelLayout, from: Pos, to: Pos) -> Point {
    if from <= to { level.shape.delta(from, to) } else { level.shape.delta(to, from) * -1 }
}

/// Whether a line is clear, if that can be read from the store's bits.
#[inline(always)]
fn read_line(store: &Store, level: LevelLayout, from: Pos, to: Pos) -> Option<bool> {
    let [from, to] = [from, to].map(|Pos { x, y, .. }| Point { x, y });
    let steps = Some((to - from).square_steps()).filter(|&steps| steps < 1 << 14)?;
    Some(Reader::round(store, level, from, steps)?.is_line_clear(from, to))
}

/// Tells whether a tile between two others stays under the line from an eye over one to an eye over the other.
fn over_heights<'a>(
    store: &'a Store,
    level: LevelLayout<'a>,
    start: Point,
    delta: Point,
) -> impl Fn(Point) -> bool + use<'a> {
    let height = move |point| level.cell_at(point).map_or(0, |cell| i128::from(store.height(cell)));
    let ends =
        store.eye_among_heights().map(|eye| [start, start + delta].map(|end| height(end) + i128::from(eye)));
    move |at| {
        ends.is_none_or(|[first, last]| {
            let [along, whole] =
                [at - start, delta].map(|way| i128::from(level.lattice().double_dot(way, delta)));
            height(at) * whole <= first * whole + (last - first) * along
        })
    }
}

/// Whether heights hide a tile that could be seen on flat ground.
fn is_behind_heights(graph: &Graph, level: LevelLayout, from: Pos, to: Pos) -> bool {
    if level.cell(to).is_some_and(|cell| graph.is_transparent(cell)) {
        return !is_clear(graph, level, from, to, &mut 0);
    }
    // The face of a wall may be seen although its middle is not.
    let (start, delta) = (level.lattice().point(from), line_between(level, from, to));
    let is_low = over_heights(graph.store, level, start, delta);
    Nudge::BOTH.into_iter().all(|nudge| {
        let mut at = start;
        !Line::new(level.lattice(), delta, nudge).all(|side| {
            at = at + side.delta();
            is_low(at)
        })
    })
}

fn is_clear(graph: &Graph, level: LevelLayout, from: Pos, to: Pos, work: &mut u64) -> bool {
    if graph.sees_as_stored()
        && let Some(answer) = read_line(graph.store, level, from, to)
    {
        *work += STEP_WORK + u64::from(from.x.abs_diff(to.x).min(from.y.abs_diff(to.y)));
        return answer;
    }
    let (start, delta) = (level.lattice().point(from), line_between(level, from, to));
    let is_low = over_heights(graph.store, level, start, delta);
    Nudge::BOTH.into_iter().any(|nudge| {
        let mut at = start;
        Line::new(level.lattice(), delta, nudge).all(|side| {
            let is_screened = graph.is_screened(level, at, side);
            at = at + side.delta();
            *work += STEP_WORK;
            !is_screened
                && (at == start + delta
                    || level.cell_at(at).is_some_and(|cell| graph.is_transparent(cell)) && is_low(at))
        })
    })
}

/// Tells, for tile after tile, whether it has one target in sight.
///
/// It follows a line for each, which is best for a few. Meanwhile it spends work in step with those
/// lines on everything that the target sees, and looks the rest up once that is complete.
#[derive(Clone, Debug, Default)]
pub(crate) struct SightTest {
    eyes: Option<Vec<Pos>>,
    viewshed: Option<Box<Viewshed>>,
    line_work: u64,
    unpaid: u64,
}

impl SightTest {
    /// The work done since the last call.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.unpaid)
    }

    /// `cell` must be on the target's level.
    pub fn sees(&mut self, graph: &Graph, target: Area, range: f32, cell: Cell) -> bool {
        let (level, range) = (graph.layout().level_of(cell), f64::from(range) * RANGE_SLACK);
        let pos = level.pos(cell);
        if target.range(level.shape, pos) == 0.0 {
            return true;
        }
        if let Some(answer) = self.viewshed.as_ref().and_then(|viewshed| viewshed.holds(cell))
            && (!answer || graph.store.eye_among_heights().is_none())
        {
            return answer;
        }
        let eyes = self.eyes.get_or_insert_with(|| eyes_of(level, target, range));
        let mut work = 2 * eyes.len() as u64;
        let is_seen = eyes
            .iter()
            .any(|&eye| level.shape.range(eye, pos) <= range && is_clear(graph, level, eye, pos, &mut work));
        self.line_work += work;
        if self.line_work > LINES_ALONE {
            let viewshed =
                self.viewshed.get_or_insert_with(|| Box::new(Viewshed::new(level, eyes.clone(), range)));
            work += viewshed.spread(graph, level, 4 * work);
        }
        self.unpaid += work;
        is_seen
    }
}

/// The tiles of a target to which sight counts.
fn eyes_of(level: LevelLayout, target: Area, range: f64) -> Vec<Pos> {
    let (lattice, origin) = (level.lattice(), target.origin(level.shape));
    let tile = |offset| level.pos_at(origin + offset);
    let most =
        FEWEST_EYES.max((MOST_PAIRS / (2.0 * range + 1.0).powi(2).min(level.shape.area() as f64)) as usize);
    if target.offsets(lattice).nth(MOST_INNER_TILES.min(most)).is_none() {
        return target.offsets(lattice).filter_map(tile).collect();
    }
    let rim: Vec<Pos> = target.rim(lattice).filter_map(tile).collect();
    // The rim is listed row by row, so an even step would keep to one side.
    let step = rim.len().div_ceil(most) | 1;
    rim.into_iter().step_by(step).collect()
}

impl Map {
    /// Whether the line between two tile centres is free of walls, obstacles and thin walls.
    ///
    /// The two tiles themselves may be blocked. A line may graze one corner, but not pass between
    /// two walls that meet. The answer is the same both ways.
    pub fn line_of_sight(&self, from: Pos, to: Pos) -> bool {
        let on_level = self.store.layout.level(from.level);
        let level = on_level.filter(|level| level.shape.contains(from) && level.shape.contains(to));
        level.is_some_and(|level| {
            read_line(&self.store, level, from, to).unwrap_or_else(|| self.follow_line(level, from, to))
        })
    }

    #[inline(never)]
    fn follow_line(&self, level: LevelLayout, from: Pos, to: Pos) -> bool {
        self.graph(&Mover::DEFAULT).is_ok_and(|graph| is_clear(&graph, level, from, to, &mut 0))
    }

    /// Every tile within `range` to which there is a [`line_of_sight`](Self::line_of_sight), and every wall there of
    /// whose face any part is seen, in order. `from` and the corners of a room are among them. The range may be infinite.
    ///
    /// # Errors
    /// If the range is negative or NaN, or the tile is off the map.
    pub fn field_of_view(&self, from: Pos, range: f32) -> Result<Vec<Pos>, PathError> {
        let graph = self.graph(&Mover::DEFAULT)?;
        (range >= 0.0).then_some(()).ok_or(PathError::InvalidRange(range))?;
        let level = graph.layout().level(from.level).filter(|level| level.shape.contains(from));
        let (level, range) = (level.ok_or(PathError::StartOutOfBounds)?, f64::from(range) * RANGE_SLACK);
        let (eye, within) = (
            level.lattice().point(from),
            range.min(f64::from(level.shape.width) + f64::from(level.shape.height)),
        );
        Ok(match Reader::round(&self.store, level, eye, (within + 1.0) as i32) {
            Some(reader) if within <= shadows::FURTHEST.into() => {
                shadows::list(&reader, level.shape, eye, within)
            }
            _ => {
                let mut tiles = Viewshed::list(&graph, level, from, range);
                if self.store.eye_among_heights().is_some() {
                    tiles.retain(|&tile| !is_behind_heights(&graph, level, from, tile));
                }
                tiles
            }
        })
    }
}
