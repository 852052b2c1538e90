//! The way of one member, from where it stands to its place.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::line::{Location, MOST_COST_RATIO, Station};
use super::{March, Standing, to_corner};
use crate::geometry::Vector;
use crate::store::FixedMap;
use crate::{Budget, Map, Mover, Path, Pos, Query, Search};

/// The work of laying one tile of a lane, and the most that the searches round obstacles may take for one lane.
const TILE_WORK: u64 = 300;
const MOST_SEARCHING: u64 = 1_000_000;
/// A member takes at least so many tiles to get into its lane, and so many for each tile that it is off it.
const MERGING: f32 = 1.5;
/// The most steps that it adds to get round those who will not make room.
const ROUND_OTHERS: f32 = 32.0;
/// A member takes its own way if its lane is so many times as long, and so many tiles more.
const ROUNDABOUT: f64 = 1.5;
const SLACK: f64 = 4.0;

/// The way of one member of a group.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lane {
    /// Its tiles.
    pub path: Path,
    /// For each of them, the point over which a disc should pass, from the middle and in lattice coordinates.
    pub offsets: Arc<[[f32; 2]]>,
    /// For each tile, the tiles of walking that are left after it.
    standings: Arc<[(f32, Standing)]>,
}

impl Lane {
    /// In tiles.
    pub fn length(&self) -> f32 {
        self.standings[0].0
    }

    /// How far a member has come that has so many tiles left to walk.
    pub fn standing(&self, left: f32) -> Standing {
        let next = self.standings.partition_point(|tile| tile.0 > left).min(self.standings.len() - 1);
        let ((before, from), (after, to)) = (self.standings[next.saturating_sub(1)], self.standings[next]);
        let behind = if before > after { (to.progress - from.progress) / (before - after) } else { 1.0 };
        Standing { progress: to.progress - behind * (left - after).max(0.0), ..to }
    }
}

/// A lane that is being laid.
struct LaneBuilder<'a> {
    map: &'a Map,
    mover: &'a Mover,
    held: &'a BTreeSet<Pos>,
    tiles: Vec<(Location, Standing)>,
    numbers: FixedMap<Pos, usize>,
    searching: Budget,
}

impl March {
    /// The lane of a member that stands on a tile. `None` if it has none, has a far shorter way, or finding it
    /// takes too long: send the member to [its end](Self::end_of) by a search of its own then. A platformer never has one.
    ///
    /// The cost of its path holds its turns, but not one before the first step.
    pub fn lane(
        &self,
        map: &Map,
        member: usize,
        mover: &Mover,
        from: Pos,
        budget: &mut Budget,
    ) -> Option<Lane> {
        if mover.jump().is_some() {
            return None;
        }
        let (tiles, numbers) = Default::default();
        let mut builder = LaneBuilder {
            map,
            mover,
            held: &self.held,
            tiles,
            numbers,
            searching: Budget::new(MOST_SEARCHING),
        };
        let outcome = self.lay(&mut builder, member, Location::middle(map, from));
        let lane = outcome.and_then(|()| builder.lane()).filter(|lane| !builder.is_roundabout(lane));
        budget.spend(
            TILE_WORK * (self.line.stations.len() + builder.tiles.len()) as u64 + builder.searching.spent(),
        );
        lane
    }

    /// How far to the left of a station a slot passes it. The formation moves over if it can, and closes up if it must.
    fn aside(&self, station: &Station, slot: f32) -> f32 {
        let ([right, left], [low, high]) = (station.room, self.flanks);
        if right + left >= high - low {
            slot + (-right - low).max(0.0).min(left - high)
        } else {
            (slot - low) / (high - low) * (right + left) - right
        }
    }

    fn lay(&self, builder: &mut LaneBuilder, member: usize, from: Location) -> Option<()> {
        let (map, &slot, &end) = (builder.map, self.slots.get(member)?, self.ends.get(member)?);
        let (level, to_corner, stations) =
            (map.level(from.pos.level)?, to_corner(self.size, builder.mover), &self.line.stations);
        let near =
            stations.iter().enumerate().take_while(|station| station.1.along <= 2.0 * self.spread + 4.0);
        let ways = near.filter(|station| station.1.point.pos.level == from.pos.level);
        let ways = ways.map(|(index, station)| (index, station.point.way_to(&level, &from) - to_corner));
        let (nearest, way) = ways.min_by(|a, b| a.1.length().total_cmp(&b.1.length())).unwrap_or_default();
        let way = way.seen_along(stations[nearest].heading);
        let here = stations[nearest].along + way.x;
        let first = here + MERGING * (way.y - self.aside(&stations[nearest], slot.y)).abs().max(1.0);
        let last = self.last_on_lane(map, slot, &end, to_corner);
        builder.push(
            from,
            Standing { progress: here - slot.x, is_narrow: stations[nearest].is_narrow, claims_tiles: false },
        );
        for station in
            stations[nearest..].iter().filter(|it| it.is_at_link || (first..=last).contains(&it.along))
        {
            let level = map.level(station.point.pos.level)?;
            let point = if station.is_at_link {
                station.point
            } else {
                station.point.moved(&level, station.heading.left() * self.aside(station, slot.y) + to_corner)
            };
            // On the inside of a bend, a lane would run backward.
            let is_ahead = builder.last().0.way_to(&level, &point).dot(station.heading) > 0.2;
            if (station.is_at_link || is_ahead) && builder.may_pass(point.pos) {
                let standing = Standing {
                    progress: station.along - slot.x,
                    is_narrow: station.is_narrow,
                    claims_tiles: false,
                };
                // No search ends on a pass-only tile, so the next one has to get round it.
                if builder.extend(point, standing).is_none() && map.may_stay_on(builder.mover, point.pos) {
                    return None;
                }
            }
        }
        builder.extend(end, Standing { progress: self.length(), ..builder.last().1 })
    }

    /// How far along the line a member leaves its lane, to make straight for its end.
    fn last_on_lane(&self, map: &Map, slot: Vector, end: &Location, to_corner: Vector) -> f32 {
        let last = &self.line.stations[self.line.stations.len() - 1];
        let way =
            map.level(last.point.pos.level).map_or(Vector::ZERO, |level| last.point.way_to(&level, end));
        let way = (way - to_corner).seen_along(last.heading);
        self.length() + way.x.min(0.0) - MERGING * (way.y - self.aside(last, slot.y)).abs().max(1.0)
    }
}

impl LaneBuilder<'_> {
    fn last(&self) -> (Location, Standing) {
        self.tiles[self.tiles.len() - 1]
    }

    fn may_pass(&self, pos: Pos) -> bool {
        self.map.cost(self.mover, pos).is_some()
            && !self.map.is_move_ending(self.mover, pos)
            && !self.held.contains(&pos)
    }

    /// Adds a tile that is one step from the last, and cuts out any loop or needless corner that this makes.
    fn push(&mut self, point: Location, standing: Standing) {
        let known = self.numbers.get(&point.pos).copied();
        let is_corner = |before: usize| self.map.can_step(self.mover, self.tiles[before].0.pos, point.pos);
        let kept = known.or_else(|| {
            self.tiles.len().checked_sub(2).filter(|&before| is_corner(before)).map(|before| before + 1)
        });
        for (cut, _) in self.tiles.drain(kept.unwrap_or(self.tiles.len())..) {
            self.numbers.remove(&cut.pos);
        }
        self.numbers.insert(point.pos, self.tiles.len());
        self.tiles.push((point, standing));
    }

    fn extend(&mut self, to: Location, standing: Standing) -> Option<()> {
        let (from, before) = self.last();
        if from.pos != to.pos && !self.map.can_step(self.mover, from.pos, to.pos) {
            let between =
                self.straight_between(from, to).or_else(|| self.search_between(from.pos, to.pos))?;
            let rise = (standing.progress - before.progress) / (between.len() + 1) as f32;
            for (point, number) in between.into_iter().zip(1_u32..) {
                self.push(point, Standing { progress: before.progress + rise * number as f32, ..standing });
            }
        }
        self.push(to, standing);
        Some(())
    }

    fn straight_between(&self, from: Location, to: Location) -> Option<Vec<Location>> {
        if from.pos.level != to.pos.level {
            return None;
        }
        let level = self.map.level(from.pos.level)?;
        let (way, cost) = (from.way_to(&level, &to), |point: &Location| self.map.cost(self.mover, point.pos));
        let (pieces, costliest) =
            ((1.2 * way.length()) as u32 + 1, MOST_COST_RATIO * cost(&from)?.max(cost(&to)?));
        let may_step = |from: &Location, onto: &Location| {
            self.map.can_step(self.mover, from.pos, onto.pos)
                && cost(onto).is_some_and(|cost| cost <= costliest)
                && (onto.pos == to.pos || self.may_pass(onto.pos))
        };
        let (mut points, mut last) = (Vec::new(), from);
        for piece in 1..=pieces {
            let next =
                if piece == pieces { to } else { from.moved(&level, way * (piece as f32 / pieces as f32)) };
            if next.pos != last.pos && !may_step(&last, &next) {
                let step = level.delta(last.pos, next.pos);
                let sides = [[step.x, 0], [0, step.y]]
                    .map(|by| Location::middle(self.map, level.wrapped(last.lattice.shifted(last.pos, by))));
                points.push(sides.into_iter().find(|side| may_step(&last, side) && may_step(side, &next))?);
            }
            if next.pos != last.pos && next.pos != to.pos {
                points.push(next);
            }
            last = next;
        }
        Some(points)
    }

    fn search(&mut self, from: Pos, to: Pos) -> Option<Path> {
        Search::new(Query::new(from, to).by(self.mover.clone())).run(self.map, &mut self.searching)?.ok()
    }

    fn search_between(&mut self, from: Pos, to: Pos) -> Option<Vec<Location>> {
        let mut path = self.search(from, to)?;
        if path.tiles().any(|pos| self.held.contains(&pos)) {
            let mut query = Query::new(from, to).by(self.mover.clone());
            query.max_cost = Some(path.cost() + ROUND_OTHERS * self.mover.straight);
            let keeps_clear = |_, onto| (!self.held.contains(&onto)).then_some(0.0);
            path = self.map.find_path_with(&query, &keeps_clear).unwrap_or(path);
            self.searching.spend(TILE_WORK * u64::from(path.expanded()));
        }
        Some(
            path.tiles()
                .skip(1)
                .filter(|&pos| pos != to)
                .map(|pos| Location::middle(self.map, pos))
                .collect(),
        )
    }

    /// Whether the member has a far shorter way of its own, as when it is past a wall that the others have to go round.
    fn is_roundabout(&mut self, lane: &Lane) -> bool {
        let (from, to) = (lane.path.start().pos(), lane.path.end());
        let is_far_shorter = |length: f64| ROUNDABOUT * length + SLACK < f64::from(lane.length());
        let level = self.map.level(from.level).filter(|_| from.level == to.level);
        is_far_shorter(level.map_or(0.0, |level| level.range(from, to)))
            && self.search(from, to).is_some_and(|own| is_far_shorter(own.length_after(own.start())))
    }

    fn lane(&self) -> Option<Lane> {
        let path = self.map.path_along(self.mover, self.tiles.iter().map(|tile| tile.0.pos)).ok()?;
        let steps = std::iter::once(0.0).chain(path.steps_after(path.start()).map(|step| f64::from(step.1)));
        let lefts = steps.scan(path.length_after(path.start()), |left, step| {
            *left -= step;
            Some(left.max(0.0) as f32)
        });
        let standings = lefts.zip(self.tiles.iter().map(|tile| tile.1)).collect();
        Some(Lane { offsets: self.tiles.iter().map(|tile| tile.0.place().offset).collect(), path, standings })
    }
}
