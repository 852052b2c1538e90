//! How far tiles are from a goal, for finding the closest one that can be reached.

use std::ops::Range;

use super::on_foot::OnFoot;
use crate::geometry::Point;
use crate::index::Graph;
use crate::store::{Cell, LevelLayout};
use crate::{Area, Goal, Lattice, Level, Member, Relation};

/// One place of the goal, and a node of a k-d tree over all the places of its level.
#[derive(Clone, Copy, Debug)]
struct Place {
    area: Area,
    /// The side of the body from which the range is measured.
    body: i32,
    level: Level,
    origin: Point,
    /// The lattice box round the places of its subtree.
    low: Point,
    high: Point,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Remoteness {
    /// In order of level. The middle of each run is the root of that run.
    places: Vec<Place>,
    is_flight: bool,
    /// For a flight that is measured so.
    on_foot: Option<Box<OnFoot>>,
    measured: u64,
}

impl Remoteness {
    pub fn new(graph: &Graph, goal: &Goal) -> Self {
        let mut places = Vec::new();
        gather(graph, goal, &mut places);
        places.sort_by_key(|place| place.level);
        places.chunk_by_mut(|a, b| a.level == b.level).for_each(build);
        let pattern = if let Goal::Set(set) = goal { &set.for_tile() } else { goal };
        let on_foot = match pattern.around() {
            Some((_, Relation::OnFoot { min, .. })) if goal.is_flight() => {
                Some(OnFoot::new(graph, places.iter().map(|place| place.area), min).into())
            }
            _ => None,
        };
        Self { places, is_flight: goal.is_flight(), on_foot, measured: 0 }
    }

    /// The work of the calls of [`measure`](Self::measure) since the last time.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.measured) * (20 + 10 * u64::from(self.places.len().max(1).ilog2()))
    }

    /// [`below`](Self::below), with its work counted.
    pub fn measure(&mut self, graph: &Graph, cell: Cell, bound: f64) -> f64 {
        self.measured += 1;
        self.below(graph, cell, bound)
    }

    /// How far a cell is from the goal, where lower is closer, or `bound` if it is no closer than that.
    pub fn below(&self, graph: &Graph, cell: Cell, bound: f64) -> f64 {
        let level = graph.layout().level_of(cell);
        self.of_tile(level, level.pos(cell), bound)
    }

    /// The same for a tile that need not be stored.
    pub fn of_tile(&self, level: LevelLayout, pos: crate::Pos, bound: f64) -> f64 {
        if let Some(on_foot) = &self.on_foot {
            return bound.min((-on_foot.distance(pos)).into());
        }
        let run = self.places.partition_point(|place| place.level < level.shape.level())
            ..self.places.partition_point(|place| place.level <= level.shape.level());
        let mut best = if self.is_flight { f64::INFINITY } else { bound };
        for image in level.shape.images(pos) {
            self.descend(run.clone(), level.lattice(), image, &mut best);
        }
        if self.is_flight { bound.min(-best) } else { best }
    }

    fn descend(&self, run: Range<usize>, lattice: Lattice, point: Point, best: &mut f64) {
        let middle = run.start.midpoint(run.end);
        let Some(place) = self.places.get(middle).filter(|_| !run.is_empty()) else { return };
        if lattice.range_to_box(point, place.low, place.high) >= *best {
            return;
        }
        *best = best.min(place.area.gap(lattice, point - place.origin, place.body));
        let axis = longer_axis(place.low, place.high);
        let halves = [run.start..middle, middle + 1..run.end];
        let near = usize::from(axis(point) > axis(place.origin));
        for half in [near, 1 - near] {
            self.descend(halves[half].clone(), lattice, point, best);
        }
    }
}

/// The side of the body from which the closest tile to a goal is measured.
pub(super) fn measured_body(graph: &Graph, goal: &Goal) -> i32 {
    if matches!(goal.around(), Some((_, Relation::At))) { graph.mover.size as i32 } else { 1 }
}

fn gather(graph: &Graph, goal: &Goal, places: &mut Vec<Place>) {
    let body = measured_body(graph, goal);
    let place = |area: Area| {
        let level = graph.layout().level(area.anchor().level)?;
        let (origin, (low, high)) = (area.origin(level.shape), area.bounds());
        let (low, high) = (origin + low - Point::splat(body - 1), origin + high);
        Some(Place { area, body, level: level.shape.level(), origin, low, high })
    };
    match goal {
        Goal::AnyOf(tiles) => places.extend(tiles.iter().filter_map(|&pos| place(pos.into()))),
        Goal::CheapestOf(goals) => goals.iter().for_each(|goal| gather(graph, goal, places)),
        Goal::Set(set) => {
            let counts = |member: &&Member| goal.is_flight() || set.is_free(member);
            places.extend(set.others().filter(counts).filter_map(|member| place(member.area())));
        }
        _ => places.extend(goal.area().and_then(place)),
    }
}

fn longer_axis(low: Point, high: Point) -> fn(Point) -> i32 {
    if high.x - low.x >= high.y - low.y { |point| point.x } else { |point| point.y }
}

fn build(places: &mut [Place]) {
    let boxes = places.iter().map(|place| (place.low, place.high));
    let Some((low, high)) = boxes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) else { return };
    let axis = longer_axis(low, high);
    let (before, root, after) =
        places.select_nth_unstable_by_key(places.len() / 2, |place| axis(place.origin));
    (root.low, root.high) = (low, high);
    build(before);
    build(after);
}
