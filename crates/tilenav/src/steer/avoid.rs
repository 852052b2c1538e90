//! The step of a frame in which discs mind each other.

use super::body::{Body, Role};
use super::contacts::{self, Contact, NearWall};
use super::disc::{Activity, Control, Disc, LookaheadKind};
use super::dodge::{LOOKS_AT_EASE, LOOKS_EVERY, dodge};
use super::touch::TOUCHING;
use super::{DiscId, DiscRules, Flock, SEARCH_BUDGET};
use crate::crowd::Place;
use crate::geometry::Vector;
use crate::limits::MAX_DISC_STEP;
use crate::{Map, Pos};

/// Tiles a second by which a disc that overlaps a wall gets clear of it.
const DEPENETRATION: f32 = 2.0;
/// The lists of neighbours have room for so many seconds of walking, but for no more than so many tiles.
const LISTED_FOR: f32 = 0.14;
const MOST_SPARE: f32 = 1.0;
/// Within so many tiles of its end, a disc moves there whichever way it faces.
const CREEPS: f32 = 0.08;

/// Buffers that are kept from frame to frame.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    contacts: Vec<Contact>,
    near_walls: Vec<NearWall>,
    in_the_way: Vec<[DiscId; 2]>,
    /// The numbers of the discs that have a contact, and by number whether a disc has and its velocity.
    crowded: Vec<usize>,
    is_crowded: Vec<bool>,
    velocities: Vec<Vector>,
}

/// Nothing in them lasts from one frame to the next.
impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Disc {
    /// The fastest that it may be moved in this frame.
    #[inline]
    fn fastest(&self, seconds: f32) -> f32 {
        let own = self.wanted.dot(self.wanted).max(self.velocity.dot(self.velocity)).sqrt();
        own.max(self.max_speed).min(MAX_DISC_STEP * seconds.recip())
    }

    /// The velocity that it would take if it touched nobody.
    #[inline]
    fn propose(&mut self, role: Role, seconds: f32) -> Vector {
        if self.is_frozen() {
            return if self.settings.control == Control::Free { self.velocity } else { Vector::ZERO };
        }
        self.gives_way_to.lasts -= seconds;
        let desired = match role {
            Role::GivingWay if self.gives_way_to.rank < 0.0 => {
                (self.wanted + self.wanted.left() * 0.5) * -0.6
            }
            // To step to the right sorts two throngs into lanes.
            Role::GivingWay => self.wanted.left() * -0.5,
            _ if self.dodge == Vector::ZERO => self.wanted,
            _ => (self.wanted + self.dodge).at_most(self.wanted.length()),
        };
        // One that is pushed has no swing of its own, and does not turn round to close up again.
        let is_closing_up =
            self.activity == Activity::Resting && self.sidestep.is_none() && self.stalled_for > 0.0;
        if is_closing_up || desired == Vector::ZERO && self.touch.anyone {
            return desired;
        }
        // It does not turn round for the last hair's breadth.
        if self.route.is_some()
            && self.lookahead.kind == LookaheadKind::End
            && (self.lookahead.point - self.spot.offset).length() < CREEPS
        {
            return self.velocity + (desired - self.velocity).at_most(self.settings.acceleration * seconds);
        }
        let is_approaching = self.route.is_some() && self.lookahead.kind != LookaheadKind::OnTheWay;
        self.drive(
            desired,
            if is_approaching { (self.lookahead.point - self.spot.offset).length() } else { 1e3 },
            seconds,
        )
    }

    /// Works out where a step ends, and returns what the walls leave of it. To get clear of a wall that it overlaps, it may
    /// go as far as `stride`.
    #[inline(always)]
    fn try_step(&mut self, map: &Map, step: Vector, stride: f32, seconds: f32) -> Vector {
        self.next = self.spot;
        if self.spot.walls.is_empty() && self.spot.stays_on_tile(self.spot.offset + step) {
            self.next.offset += step;
            return step;
        }
        self.slide(map, step, stride, (0.5 * stride).min(DEPENETRATION * seconds))
    }

    #[inline(never)]
    fn slide(&mut self, map: &Map, step: Vector, stride: f32, depenetration: f32) -> Vector {
        let (rules, clearance) = (DiscRules::new(map, &self.mover, self.latitude), self.clearance());
        let Some(level) = rules.layout().level(self.spot.pos.level) else { return step };
        let is_clear = self.spot.cell.is_some()
            && self.spot.walls.clearance_at(self.spot.offset, clearance) >= clearance - 1e-3;
        let longest = if is_clear { step.length() } else { step.length().max(stride) };
        let (mut tried, mut walked) = (step, step);
        // To be pushed out round a corner can make a step longer.
        for attempt in 0..6 {
            self.next = self.spot;
            self.next.slide(&rules, tried, clearance, depenetration, |_| {});
            walked = self.spot.way_to(level.shape, self.next.pos, self.next.offset);
            if walked.length() <= longest + if is_clear { 1e-3 } else { 1e-4 } {
                break;
            }
            tried = tried * (longest / walked.length()) * if attempt < 2 { 1.0 } else { 0.7 };
        }
        walked
    }

    /// Takes a step that may leave its tile, and tells of each tile that it enters. Returns its place if it has moved.
    #[inline(never)]
    pub(super) fn cross(
        &mut self,
        map: &Map,
        instead: Option<[f32; 2]>,
        seconds: f32,
        mut enter: impl FnMut(Pos),
    ) -> Option<Place> {
        let mut next = self.next;
        let [[x, y], [next_x, next_y]] = [self.spot.pos, next.pos].map(|pos| next.lattice.coordinates(pos));
        if instead.is_some() || (x - next_x).abs() + (y - next_y).abs() > 1 {
            let velocity =
                instead.map_or(self.velocity, |velocity| Vector::from_lattice(next.lattice, velocity));
            let (step, mut walked) = ((velocity * seconds).or_zero().at_most(MAX_DISC_STEP), self.spot);
            let mut entered = Vec::new();
            walked.slide(&self.rules(map), step, self.clearance(), 0.0, |pos| entered.push(pos));
            next = if instead.is_some() { walked } else { next };
            entered.into_iter().take_while(|&pos| pos != next.pos).for_each(&mut enter);
        }
        if (next.pos, next.offset) == self.here() {
            return None;
        }
        if next.pos != self.spot.pos {
            enter(next.pos);
        }
        self.move_to(map, next);
        Some(next.place())
    }

    /// Returns the step that the walls leave of a velocity.
    #[inline]
    fn take_step(&mut self, map: &Map, velocity: Vector, seconds: f32) -> Vector {
        if self.is_frozen() {
            self.next = self.spot;
            self.velocity = if self.settings.control == Control::Free { self.velocity } else { Vector::ZERO };
            return Vector::ZERO;
        }
        let step = self.try_step(
            map,
            (velocity * seconds).at_most(MAX_DISC_STEP),
            self.max_speed * seconds,
            seconds,
        );
        self.velocity = step * seconds.recip();
        step
    }
}

impl Flock {
    /// Gives each disc a [velocity](Self::velocity) that is near the one it wants, within its acceleration and turn rate,
    /// and keeps it off walls and other discs.
    pub fn avoid(&mut self, map: &Map, seconds: f32) {
        self.follow_map(map);
        if !(seconds > 1e-6 && seconds.is_finite()) {
            return self.discs.iter_mut().for_each(|(_, disc)| disc.next = disc.spot);
        }
        self.search_budget = (self.search_budget + SEARCH_BUDGET).min(SEARCH_BUDGET);
        self.burst_heaps(map);
        self.find_neighbours(map, seconds);
        let mut scratch = std::mem::take(&mut self.scratch);
        contacts::find(&self.neighbours, seconds, &mut scratch.contacts);
        self.propose_all(map, seconds, &mut scratch);
        let Scratch { contacts, near_walls, velocities, in_the_way, crowded, .. } = &mut scratch;
        self.note_touches(contacts, in_the_way);
        self.count_gatherings(crowded);
        contacts::relax(&self.neighbours.bodies, contacts, near_walls, velocities, seconds);
        for &number in &*crowded {
            if let Some(disc) = self.discs.get_mut(number) {
                velocities[number] =
                    disc.take_step(map, velocities[number].at_most(disc.fastest(seconds)), seconds);
            }
        }
        contacts::guard(contacts, velocities, |number, step| {
            let Some(disc) = self.discs.get_mut(number) else { return Vector::ZERO };
            disc.next = disc.spot;
            let step = if step == Vector::ZERO { step } else { disc.try_step(map, step, 0.0, seconds) };
            disc.velocity = step * seconds.recip();
            step
        });
        in_the_way.drain(..).for_each(|[walker, other]| self.ask_for_way(map, walker, other));
        self.scratch = scratch;
    }

    fn find_neighbours(&mut self, map: &Map, seconds: f32) {
        for (number, disc) in &self.discs {
            let reach = (1.0 + TOUCHING) * disc.settings.radius + disc.fastest(seconds) * seconds;
            self.neighbours.update(Body::of(
                DiscId(number as u32),
                disc,
                if disc.is_ghost() { 0.0 } else { reach },
            ));
        }
        let step = |body: &Body| body.reach - (1.0 + TOUCHING) * body.radius;
        self.neighbours.refresh(map, |body| (step(body) * LISTED_FOR / seconds + 0.01).min(MOST_SPARE));
    }

    /// A disc that can touch nobody takes its step at once, while it is in the cache.
    fn propose_all(&mut self, map: &Map, seconds: f32, scratch: &mut Scratch) {
        let Scratch { contacts, near_walls, velocities, crowded, is_crowded, .. } = scratch;
        near_walls.clear();
        crowded.clear();
        velocities.resize(self.neighbours.bodies.len(), Vector::ZERO);
        is_crowded.resize(self.neighbours.bodies.len(), false);
        contacts.iter().flat_map(|contact| contact.ends).for_each(|end| is_crowded[end] = true);
        for (number, body) in self.neighbours.bodies.iter().enumerate() {
            let Some(disc) = self.discs.get(number) else { continue };
            let is_due = disc.dodge_lasts <= 0.0;
            let settles_by =
                |other: &Body| self.disc(other.id).is_some_and(|it| disc.settles_by(it, other.resists(body)));
            let looks = is_due
                && disc.route.is_some()
                && disc.sidestep.is_none()
                && disc.wanted.dot(disc.wanted) > 1e-8;
            let dodge = looks.then(|| dodge(map, &self.neighbours, body, disc, settles_by));
            let Some(disc) = self.discs.get_mut(number) else { continue };
            if is_due {
                // Half of the old one stays, so that it does not waver between two sides.
                disc.dodge = dodge.map_or(Vector::ZERO, |dodge| (disc.dodge + dodge) * 0.5);
                disc.dodge = if disc.dodge.length() < 1e-2 { Vector::ZERO } else { disc.dodge };
                let pause = if looks && disc.dodge == Vector::ZERO { LOOKS_AT_EASE } else { LOOKS_EVERY };
                disc.dodge_lasts = (disc.dodge_lasts + pause).max(0.0);
            }
            disc.dodge_lasts -= seconds;
            let velocity = disc.propose(body.role, seconds);
            disc.queue_rank = std::mem::take(&mut disc.touch).rank.unwrap_or(f32::MAX);
            if !std::mem::take(&mut is_crowded[number]) {
                disc.take_step(map, velocity, seconds);
                continue;
            }
            velocities[number] = velocity;
            crowded.push(number);
            if !disc.spot.walls.is_empty() && body.role != Role::Fixed {
                let (walls, offset) = (disc.spot.walls, disc.spot.offset);
                near_walls.push(NearWall { body: number, walls, offset, clearance: disc.clearance() });
            }
        }
    }

    fn count_gatherings(&mut self, crowded: &[usize]) {
        self.gatherings.clear();
        let sharing_destination = crowded
            .iter()
            .filter_map(|&number| self.discs.get(number))
            .filter(|disc| disc.touch.same_destination);
        let coming =
            sharing_destination.filter(|disc| disc.activity == Activity::Walking && disc.touch.settled);
        self.gatherings.extend(coming.filter_map(|disc| Some((disc.destination?.0, 0.0))));
        if self.gatherings.is_empty() {
            return;
        }
        for (_, disc) in self.discs.iter().filter(|(_, disc)| disc.is_idle()) {
            if let Some(covered) = disc.destination.and_then(|end| self.gatherings.get_mut(&end.0)) {
                *covered += disc.settings.radius * disc.settings.radius;
            }
        }
    }
}
