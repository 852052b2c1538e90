//! The step of a frame in which discs mind each other, and move.

use super::batch::{self, BATCH, Batch};
use super::body::{Body, Role};
use super::contacts::{self, Contact, Fence};
use super::disc::{Activity, Control, Disc};
use super::dodge::{LOOKS_AT_EASE, LOOKS_EVERY, dodge};
use super::neighbours::Neighbours;
use super::throng::Throng;
use super::{DiscId, Event, Flock, Step, Threads};
use crate::Map;
use crate::crowd::Place;
use crate::geometry::Vector;

/// Buffers that are kept from frame to frame.
#[derive(Debug, Default)]
pub(super) struct Scratch {
    contacts: Vec<Contact>,
    fences: Vec<Fence>,
    in_the_way: Vec<[DiscId; 2]>,
    /// The discs that have a contact, and their velocities by number.
    crowded: Vec<DiscId>,
    velocities: Vec<Vector>,
}

/// Nothing in them lasts from one frame to the next.
impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// Lists the contacts of a disc with those of higher numbers, and its fellows. Tells whether it has any contact.
#[inline(always)]
fn look_round(
    neighbours: &Neighbours,
    own: &Body,
    seconds: f32,
    contacts: &mut Vec<Contact>,
    throng: &mut Throng,
) -> bool {
    let mut has_contact = false;
    throng.clear();
    if own.reach > 0.0 {
        neighbours.listed_near(
            own.level,
            own.centre,
            own.reach,
            #[inline(always)]
            |listing, way, image| {
                if listing.id == own.id {
                    return;
                }
                if own.throng != 0 && own.throng == listing.throng {
                    return throng.add(own, listing, way);
                }
                let Some((other, way)) = neighbours.body_of(listing, own.level, image) else { return };
                let contact = Contact::between(own, other, way, seconds);
                has_contact |= contact.is_some();
                contacts.extend(contact.filter(|_| own.id.0 < other.id.0));
            },
        );
    }
    has_contact
}

impl Disc {
    #[inline(always)]
    fn look_out(&mut self, map: &Map, neighbours: &Neighbours, own: &Body, seconds: f32) {
        if self.dodge_lasts <= 0.0 {
            let is_on_its_way = self.activity != Activity::Resting && self.sidestep.is_none();
            let looks = is_on_its_way && self.wanted.dot(self.wanted) > 1e-8;
            // Half of the old one stays, so that it does not waver between two sides.
            self.dodge =
                if looks { (self.dodge + dodge(map, neighbours, own, self)) * 0.5 } else { Vector::ZERO };
            self.dodge = if self.dodge.length() < 1e-2 { Vector::ZERO } else { self.dodge };
            let pause = if looks && self.dodge == Vector::ZERO { LOOKS_AT_EASE } else { LOOKS_EVERY };
            self.dodge_lasts = (self.dodge_lasts + pause).max(0.0);
        }
        self.dodge_lasts -= seconds;
    }
}

impl Flock {
    /// Gives each disc a velocity that is near the one it wants, within its acceleration and turn rate, and that keeps it
    /// off walls and other discs. Those that the flock moves take their [steps](Self::steps).
    pub fn avoid(&mut self, map: &Map, seconds: f32, threads: Threads) {
        self.follow_map(map);
        self.neighbours.refresh(&mut self.bodies);
        let Self { discs, batches, neighbours, steps, .. } = self;
        let (slots, neighbours) = (discs.slots_mut(), &*neighbours);
        steps.resize(slots.len(), Step::default());
        if !(seconds > 1e-6 && seconds.is_finite()) {
            for (disc, step) in
                slots.iter_mut().zip(steps).filter_map(|(slot, step)| Some((slot.as_mut()?, step)))
            {
                disc.next = disc.spot;
                *step = disc.commit(map, 0.0, drop);
            }
            return;
        }
        let outputs = neighbours.bodies.chunks(BATCH).zip(steps.chunks_mut(BATCH));
        batch::run(threads, batch::deal(batches, slots).zip(outputs), |((batch, discs), (bodies, steps))| {
            let (Batch { events, crowded, contacts, .. }, mut throng) = (batch, Throng::default());
            for ((id, slot), (body, step)) in discs.zip(bodies.iter().zip(steps)) {
                let Some(disc) = slot else { continue };
                let has_contact = look_round(neighbours, body, seconds, contacts, &mut throng);
                if throng.is_empty() {
                    disc.look_out(map, neighbours, body, seconds);
                } else {
                    throng.spread(disc, body, seconds);
                }
                let mut velocity = disc.propose(body.role, seconds);
                disc.queue_rank = std::mem::take(&mut disc.touch).rank.unwrap_or(f32::MAX);
                disc.pressure = 0;
                if !throng.is_empty() {
                    velocity = throng.queue(disc, velocity, seconds);
                }
                // One that can touch nobody else takes its step at once, while it is in the cache.
                if has_contact {
                    crowded.push((id, velocity));
                } else {
                    let walked = disc.take_step(map, velocity, seconds);
                    throng.hold_back(map, disc, walked, seconds);
                    *step = disc.commit(map, seconds, |pos| events.push((id, Event::Entered(pos))));
                }
            }
        });
        let mut scratch = std::mem::take(&mut self.scratch);
        self.gather_contacts(&mut scratch);
        self.resolve_contacts(map, seconds, &mut scratch);
        self.scratch = scratch;
    }

    fn gather_contacts(&mut self, Scratch { contacts, fences, crowded, velocities, .. }: &mut Scratch) {
        contacts.clear();
        fences.clear();
        crowded.clear();
        velocities.resize(self.steps.len(), Vector::ZERO);
        for batch in &mut self.batches {
            contacts.append(&mut batch.contacts);
            for (id, velocity) in batch.crowded.drain(..) {
                crowded.push(id);
                velocities[id.index()] = velocity;
                if let Some(disc) = self.discs.get(id.index())
                    && self.neighbours.bodies[id.index()].role != Role::Fixed
                {
                    disc.each_fence(|toward, gap| fences.push(Fence { body: id.index(), toward, gap }));
                }
            }
        }
    }

    fn resolve_contacts(&mut self, map: &Map, seconds: f32, scratch: &mut Scratch) {
        let Scratch { contacts, fences, velocities, in_the_way, crowded } = scratch;
        self.note_touches(contacts, in_the_way);
        self.count_gatherings(crowded);
        let Self { discs, neighbours, batches, steps, .. } = self;
        contacts::relax(&neighbours.bodies, contacts, fences, velocities, seconds);
        let mut throng = Throng::default();
        let mut among_fellows = |disc: &mut Disc, number: usize, walked| {
            throng.gather(neighbours, &neighbours.bodies[number]);
            throng.hold_back(map, disc, walked, seconds)
        };
        for number in crowded.iter().map(|id| id.index()) {
            if let Some(disc) = discs.get_mut(number) {
                let walked = disc.take_step(map, velocities[number].at_most(disc.fastest(seconds)), seconds);
                velocities[number] = among_fellows(disc, number, walked);
            }
        }
        contacts::guard(contacts, velocities, |number, step| {
            let Some(disc) = discs.get_mut(number) else { return Vector::ZERO };
            let walked = disc.retake_step(map, step, seconds);
            among_fellows(disc, number, walked)
        });
        for &id in &*crowded {
            if let Some(disc) = discs.get_mut(id.index()) {
                let events = &mut batches[id.index() / BATCH].events;
                steps[id.index()] = disc.commit(map, seconds, |pos| events.push((id, Event::Entered(pos))));
            }
        }
        in_the_way.drain(..).for_each(|[walker, other]| self.ask_for_way(map, walker, other));
    }

    /// Takes back the step that a disc has just taken, and moves it by a velocity that only walls hold back.
    pub fn move_instead(&mut self, map: &Map, id: DiscId, velocity: [f32; 2], seconds: f32) -> Option<Place> {
        self.follow_map(map);
        let disc = self.discs.get_mut(id.index()).filter(|disc| disc.settings.control == Control::Steered)?;
        let events = &mut self.batches[id.index() / BATCH].events;
        if disc.next.pos != disc.spot.pos {
            events.retain(|event| event.0 != id);
        }
        disc.move_to(map, disc.next);
        disc.cross(map, Some(velocity), seconds, |pos| events.push((id, Event::Entered(pos))));
        Some(disc.spot.place())
    }

    fn count_gatherings(&mut self, crowded: &[DiscId]) {
        self.gatherings.clear();
        let crowded = crowded.iter().filter_map(|id| self.discs.get(id.index()));
        let coming = crowded.filter(|disc| {
            disc.touch.same_destination && disc.activity == Activity::Walking && disc.touch.settled
        });
        self.gatherings.extend(coming.filter_map(|disc| Some((disc.destination?.0, 0.0))));
        if self.gatherings.is_empty() {
            return;
        }
        for body in self.neighbours.bodies.iter().filter(|body| body.is_idle && !body.is_in_horde) {
            let destination = self.discs.get(body.id.index()).and_then(|disc| disc.destination);
            if let Some(covered) = destination.and_then(|end| self.gatherings.get_mut(&end.0)) {
                *covered += body.radius * body.radius;
            }
        }
    }
}
