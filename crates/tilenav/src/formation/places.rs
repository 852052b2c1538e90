//! Where each member ends: on its slot, on the nearest free ground, or round a target.

use std::collections::BTreeSet;

use super::line::Location;
use super::pairing::uncross;
use super::{Marcher, Order, size_of, to_corner};
use crate::geometry::Vector;
use crate::limits::MAX_FORMATION_WIDTH;
use crate::store::FixedMap;
use crate::{Direction, Goal, Map, Pos, Reach, Shape};

/// A slot is out of reach if the way there is this many times the straight line, and so many tiles more.
const ROUNDABOUT: f32 = 1.5;
const SLACK: f32 = 3.0;
/// A place is shut in if others who will not make room stand within so many tiles on all its sides.
const AMONG: usize = 4;

/// A tile near the end of the group's path.
#[derive(Clone, Copy)]
struct Candidate {
    point: Location,
    /// From the end, in a straight line and in tiles of walking.
    way: Vector,
    walk: f32,
}

/// The ground round the end of the group's path, and who has taken which part.
struct Surroundings<'a> {
    map: &'a Map,
    level: Shape,
    /// The size of the group's mover, by whose bottom-left tile the candidates count.
    size: u32,
    /// The nearest first.
    candidates: Vec<Candidate>,
    taken: BTreeSet<Pos>,
    held: &'a BTreeSet<Pos>,
}

/// `ideals` are the ways from the end of the group's line to the slots. Candidates are those that a walk from `origin` leads to.
pub(super) fn choose(
    map: &Map,
    order: &Order,
    end: Location,
    origin: Pos,
    marchers: &[Marcher],
    ideals: &[Vector],
) -> Vec<Location> {
    let Some(level) = map.level(end.pos.level) else { return vec![end; marchers.len()] };
    let extent = ideals.iter().map(|ideal| ideal.length()).fold(0.0, f32::max);
    let size = size_of(&order.mover);
    let candidates = find_candidates(
        map,
        order,
        &level,
        end,
        origin,
        ROUNDABOUT * extent + SLACK,
        6 * marchers.len() * (size * size) as usize + 2 * order.held.len(),
    );
    let mut surroundings =
        Surroundings { map, level, size, candidates, taken: BTreeSet::new(), held: &order.held };
    let places = match &order.spread_over {
        Some(goal) => surroundings.spread_over(goal, marchers, ideals),
        None => surroundings.form_up(end, marchers, ideals),
    };
    // Those for whom there is no room at all crowd round the end.
    let fallback = |marcher: &Marcher| {
        let end = Location { offset: Vector::ZERO, ..end };
        let mut points =
            std::iter::once(end).chain(surroundings.candidates.iter().map(|candidate| candidate.point));
        points.find(|point| map.may_stay_on(&marcher.mover, point.pos)).unwrap_or(end)
    };
    places
        .into_iter()
        .zip(marchers)
        .map(|(place, marcher)| place.unwrap_or_else(|| fallback(marcher)))
        .collect()
}

/// The candidates within a walk of some tiles, or of more if that gives fewer than are `needed`.
fn find_candidates(
    map: &Map,
    order: &Order,
    level: &Shape,
    end: Location,
    origin: Pos,
    mut walk: f32,
    needed: usize,
) -> Vec<Candidate> {
    let step = map.cost(&order.mover, end.pos).unwrap_or(1.0) * order.mover.straight;
    // Turns would make near tiles seem far.
    let mut mover = order.mover.clone();
    mover.set_turn_cost(0.0);
    loop {
        let reach = map.reach(&mover, origin, step * walk.min(MAX_FORMATION_WIDTH));
        let tiles = reach.iter().flat_map(Reach::iter).filter(|tile| tile.0.level == end.pos.level);
        let candidate = |(pos, cost): (Pos, f32)| {
            let (point, own) = (
                Location::middle(map, pos),
                map.cost(&order.mover, pos).unwrap_or(1.0) * order.mover.straight,
            );
            Candidate { point, way: end.way_to(level, &point), walk: cost / step.max(own) }
        };
        let mut candidates: Vec<Candidate> = tiles.map(candidate).collect();
        if candidates.len() >= needed || walk >= MAX_FORMATION_WIDTH {
            candidates.sort_by(|a, b| a.walk.total_cmp(&b.walk));
            return candidates;
        }
        walk *= 2.0;
    }
}

impl Surroundings<'_> {
    /// Where a member stands whose centre is that of the group's mover on a point.
    fn place_at(&self, marcher: &Marcher, point: Location) -> Location {
        let place = point.moved(&self.level, to_corner(self.size, &marcher.mover));
        Location { offset: if marcher.radius.is_some() { place.offset } else { Vector::ZERO }, ..place }
    }

    /// The tiles whose middles a member on a place leaves no room for another of one tile.
    fn covered(&self, marcher: &Marcher, place: Location) -> impl Iterator<Item = Pos> + use<> {
        let (size, level) = (size_of(&marcher.mover) as i32, self.level);
        let lean = place
            .offset
            .to_lattice(place.lattice)
            .map(|axis| (f32::abs(axis) > 0.2).then(|| axis.signum() as i32));
        let [columns, rows] = lean.map(|lean| lean.unwrap_or(0)).map(|lean| lean.min(0)..size + lean.max(0));
        rows.flat_map(move |y| {
            columns.clone().map(move |x| level.wrapped(place.lattice.shifted(place.pos, [x, y])))
        })
    }

    fn is_free(&self, marcher: &Marcher, place: Location) -> bool {
        self.covered(marcher, place).all(|pos| !self.taken.contains(&pos)) && self.is_open(marcher, place)
    }

    /// Whether a member could rest on a place, but for the other members.
    fn is_open(&self, marcher: &Marcher, place: Location) -> bool {
        let is_held_toward = |side: Direction| {
            let next = |&pos: &Pos| Some(self.level.wrapped(place.lattice.shifted(pos, side.offset())));
            std::iter::successors(next(&place.pos), next).take(AMONG).any(|pos| self.held.contains(&pos))
        };
        let is_among_others = || {
            self.covered(marcher, place).any(|pos| self.held.contains(&pos))
                || place.lattice.sides().all(is_held_toward)
        };
        self.map.may_stay_on(&marcher.mover, place.pos) && (self.held.is_empty() || !is_among_others())
    }

    fn take(&mut self, marcher: &Marcher, place: Location) -> Location {
        self.taken.extend(self.covered(marcher, place));
        place
    }

    fn form_up(&mut self, end: Location, marchers: &[Marcher], ideals: &[Vector]) -> Vec<Option<Location>> {
        let walks: FixedMap<Pos, f32> =
            self.candidates.iter().map(|candidate| (candidate.point.pos, candidate.walk)).collect();
        let on_slot = |(marcher, &ideal): (&Marcher, &Vector)| {
            let point = end.moved(&self.level, ideal);
            let place = self.place_at(marcher, point);
            let is_in_reach =
                walks.get(&point.pos).is_some_and(|&walk| walk <= ROUNDABOUT * ideal.length() + SLACK);
            // Slots leave room for discs, but others are rounded to tiles.
            let has_room = if marcher.radius.is_some() {
                self.is_open(marcher, place)
            } else {
                self.is_free(marcher, place)
            };
            (is_in_reach && has_room).then(|| self.take(marcher, place))
        };
        let mut places: Vec<Option<Location>> = marchers.iter().zip(ideals).map(on_slot).collect();
        for ((place, marcher), &ideal) in
            places.iter_mut().zip(marchers).zip(ideals).filter(|entry| entry.0.0.is_none())
        {
            let mut best = (f32::MAX, None);
            for candidate in &self.candidates {
                // No later candidate can miss by less.
                if 0.3 * candidate.walk > best.0 {
                    break;
                }
                let miss = (candidate.way - ideal).length() + candidate.walk - 0.7 * candidate.way.length();
                // Between tiles, a small member would take as many as the widest.
                let place = Location { offset: Vector::ZERO, ..self.place_at(marcher, candidate.point) };
                if miss < best.0 && self.is_free(marcher, place) {
                    best = (miss, Some(place));
                }
            }
            *place = best.1.map(|place| self.take(marcher, place));
        }
        self.uncross(end, marchers, ideals, &mut places);
        places
    }

    /// Fills the rim of a goal first, then its inside, and then the ground nearest to it.
    fn spread_over(&mut self, goal: &Goal, marchers: &[Marcher], ideals: &[Vector]) -> Vec<Option<Location>> {
        let mut places = vec![None; marchers.len()];
        let mut members: Vec<usize> = (0..marchers.len()).collect();
        members.sort_by(|&a, &b| ideals[a].length().total_cmp(&ideals[b].length()));
        members.sort_by_key(|&member| size_of(&marchers[member].mover));
        for alike in members.chunk_by(|&a, &b| size_of(&marchers[a].mover) == size_of(&marchers[b].mover)) {
            let mut choices = self.choices(goal, &marchers[alike[0]]).into_iter();
            for &member in alike {
                let place = choices.find(|&place| self.is_free(&marchers[member], place));
                places[member] = place.map(|place| self.take(&marchers[member], place));
            }
        }
        if let Some(end) = self.candidates.first().map(|candidate| candidate.point) {
            self.uncross(end, marchers, ideals, &mut places);
        }
        places
    }

    /// The places of a goal and round it for members like this one, the best first.
    fn choices(&self, goal: &Goal, marcher: &Marcher) -> Vec<Location> {
        let spare = self.size as i32 - size_of(&marcher.mover) as i32;
        let mut seen = FixedMap::<Pos, bool>::default();
        let mut candidates = Vec::new();
        // A small member fits into every corner of the group's footprint.
        for (candidate, [x, y]) in self
            .candidates
            .iter()
            .flat_map(|candidate| [[0, 0], [spare, 0], [0, spare], [spare, spare]].map(|by| (candidate, by)))
        {
            let way = Vector::new(x as f32, y as f32);
            let point = candidate.point.moved(&self.level, way);
            seen.entry(point.pos).or_insert_with(|| {
                candidates.push(Candidate { point, way: candidate.way + way, ..*candidate });
                self.map.satisfies(&marcher.mover, goal, point.pos)
            });
        }
        let inside = candidates.iter().filter(|candidate| seen[&candidate.point.pos]);
        let middle = inside.clone().fold(Vector::ZERO, |sum, candidate| sum + candidate.way)
            * (inside.count().max(1) as f32).recip();
        let rank = |candidate: &Candidate| {
            let beside = |way| seen.get(&candidate.point.moved(&self.level, way).pos) == Some(&false);
            let is_on_rim = [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]]
                .into_iter()
                .any(|by| beside(Vector::from_lattice(candidate.point.lattice, by)));
            let distance = (candidate.way - middle).length();
            if seen[&candidate.point.pos] {
                return (u8::from(!is_on_rim), candidate.walk);
            }
            // In the middle of a ring of places stands the target itself.
            (if distance < 0.9 { 3 } else { 2 }, distance + 0.3 * candidate.walk)
        };
        let mut ranked: Vec<((u8, f32), Location)> =
            candidates.iter().map(|candidate| (rank(candidate), candidate.point)).collect();
        ranked.sort_by(|(a, _), (b, _)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        ranked.into_iter().map(|entry| entry.1).collect()
    }

    /// Members that are alike trade places, so that none has to pass through the others.
    fn uncross(
        &self,
        end: Location,
        marchers: &[Marcher],
        ideals: &[Vector],
        places: &mut [Option<Location>],
    ) {
        let mut left: Vec<usize> = (0..marchers.len()).filter(|&member| places[member].is_some()).collect();
        while let Some((number, first)) = left.first().map(|&member| (member, &marchers[member])) {
            let is_alike = |&mut member: &mut usize| {
                member == number
                    || marchers[member].mover == first.mover
                        && marchers[member].radius.is_some() == first.radius.is_some()
                        && marchers[member].width() == first.width()
            };
            let alike: Vec<usize> = left.extract_if(.., is_alike).collect();
            let starts: Vec<Vector> = alike.iter().map(|&member| ideals[member]).collect();
            let ends = alike.iter().filter_map(|&member| places[member]);
            let mut ends: Vec<(Vector, Location)> =
                ends.map(|place| (end.way_to(&self.level, &place), place)).collect();
            uncross(&starts, &mut ends, |end| end.0);
            alike.into_iter().zip(ends).for_each(|(member, end)| places[member] = Some(end.1));
        }
    }
}
