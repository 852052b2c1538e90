//! Discs that move freely along their paths, and keep clear of walls and of each other.
//!
//! A frame has two steps, [`Flock::want`] and [`Flock::avoid`]. Both go through the discs in fixed batches that read only
//! what the others have published, so they give the same bits on any number of [threads](Threads).
//! Vectors are in lattice coordinates, and the place of a big unit is that of its bottom-left tile.
//!
//! ```
//! use tilenav::crowd::Place;
//! use tilenav::steer::{Event, Flock, ONE_THREAD, Order, Settings};
//! use tilenav::{Map, Mover, Pos, Query, Shape, Tile};
//!
//! let (map, mut flock) = (Map::from_fn(Shape::new(8, 8), |_| Tile::OPEN)?, Flock::default());
//! let (start, goal) = (Pos::new(0, 0), Pos::new(7, 3));
//! let disc = flock.add(&map, Mover::DEFAULT, Place { pos: start, offset: [0.0; 2] }, Settings::new(0.4, 4.0));
//! flock.send(&map, disc, &map.find_path(&Query::new(start, goal))?, Order::default());
//! for _ in 0..60 {
//!     flock.want(&map, 0.05, ONE_THREAD);
//!     flock.avoid(&map, 0.05, ONE_THREAD);
//! }
//! assert_eq!(flock.events().last(), Some((disc, Event::Arrived(goal))));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod approach;
mod avoid;
mod batch;
mod body;
mod burst;
mod contacts;
mod detour;
mod disc;
mod dodge;
mod drive;
mod horde;
mod make_way;
mod neighbours;
mod orders;
mod quarry;
mod range;
mod rest;
mod roster;
mod route;
mod rules;
mod spot;
mod step;
mod throng;
mod touch;
mod vigil;
mod walls;
mod want;

use batch::{BATCH, Batch};
pub use batch::{ONE_THREAD, Threads};
use body::Body;
use disc::Disc;
pub use disc::{Control, Layers, Settings};
use neighbours::Neighbours;
use quarry::Quarry;
pub use quarry::QuarryId;
pub use range::{Range, Target};
use roster::Roster;
pub use route::Order;
pub(crate) use rules::{DiscRules, Latitude};
use slab::Slab;
pub(crate) use spot::Spot;
pub use step::Step;
use want::Controller;

use crate::crowd::Place;
use crate::geometry::Vector;
use crate::store::FixedMap;
use crate::{Cursor, Map, Pos, Revision};

/// The work that the discs' own searches may do in a frame, on average.
const SEARCH_BUDGET: i64 = 300_000;

/// A disc's number. It is given out again once the disc is removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct DiscId(u32);

impl DiscId {
    /// A small number, for tables of your own.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// What has happened to a disc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// Its centre has crossed into a tile.
    Entered(Pos),
    /// It has gone through a link or across a joined edge, so a physics body has to be put on its place.
    Jumped,
    /// It has ended its walk on this tile.
    Arrived(Pos),
    /// It was thrown or crowded off the tile where it rested, and rests on this one now.
    Settled(Pos),
    /// It cannot get back to its path, or the room that it waited for has come free. It needs a new path.
    Lost,
    /// It waits before one of its mover's [gates](crate::Mover::set_gates). Add it afresh once that admits it.
    #[expect(missing_docs, reason = "the ends of the step")]
    AtGate { from: Pos, to: Pos },
    /// It [waits at a link](Settings::waits_at_links), or at a step between levels.
    #[expect(missing_docs, reason = "the ends of the link")]
    AtLink { from: Pos, to: Pos },
    /// It has made no progress for as long as its patience.
    Stuck,
    /// It makes progress again.
    Unstuck,
    /// It follows the field of a horde, and needs no new path however its quarry moves.
    JoinedHorde,
    /// It needs a new path again, and goes on by the field until it has one.
    LeftHorde,
    /// It had arrived at the back of its horde, and goes on.
    SetOut,
}

/// All discs that mind each other. A method does nothing for a disc that was removed.
#[derive(Clone, Debug, Default)]
pub struct Flock {
    discs: Roster,
    batches: Vec<Batch>,
    /// Where they were when they last avoided each other.
    neighbours: Neighbours,
    /// By number: each as the others will see it in this frame, the velocity that it wants, and the step that it has taken.
    bodies: Vec<Body>,
    wanted: Vec<[f32; 2]>,
    steps: Vec<Step>,
    quarries: Slab<Quarry>,
    /// The summed squares of the radii of those who rest round each tile to which others are still coming.
    gatherings: FixedMap<Pos, f32>,
    scratch: avoid::Scratch,
    events: Vec<(DiscId, Event)>,
    seen: Revision,
    /// Those that have been added or teleported since the last frame.
    newcomers: Vec<DiscId>,
    /// Counts the discs that have left a place for good.
    departures: u64,
}

impl Flock {
    #[inline]
    fn disc(&self, id: DiscId) -> Option<&Disc> {
        self.discs.get(id.index())
    }

    #[inline]
    fn disc_mut(&mut self, id: DiscId) -> Option<&mut Disc> {
        self.discs.get_mut(id.index())
    }

    /// Whether it has no discs.
    pub fn is_empty(&self) -> bool {
        self.discs.is_empty()
    }

    #[inline]
    fn follow_map(&mut self, map: &Map) {
        if self.seen != map.revision() {
            self.catch_up(map);
        }
    }

    #[cold]
    fn catch_up(&mut self, map: &Map) {
        self.seen = map.revision();
        for disc in self.discs.iter_mut() {
            disc.refresh_walls(map);
            disc.approach.iter_mut().for_each(|approach| approach.forget_map());
            disc.vigil.iter_mut().for_each(|vigil| vigil.expect_room());
            if disc.route.as_ref().is_some_and(|route| route.is_goal_full) {
                disc.route_mut().into_iter().for_each(|route| route.is_goal_full = false);
            }
            if disc.route.is_none() || disc.settings.slowed_by_cost {
                disc.keep_to_ground(map);
            }
        }
        self.neighbours.follow_map(map);
    }

    /// Has each disc read its way, and find the velocity that it [wants](Self::wanted) for a frame of so many seconds.
    pub fn want(&mut self, map: &Map, seconds: f32, threads: Threads) {
        self.follow_map(map);
        self.burst_heaps(map);
        self.lead_hordes(map, seconds);
        let Self { discs, batches, neighbours, bodies, wanted, gatherings, quarries, departures, .. } = self;
        let (slots, departures, seconds) = (discs.slots_mut(), *departures, seconds.max(0.0));
        bodies.resize(slots.len(), Body::default());
        wanted.resize(slots.len(), [0.0; 2]);
        let share = SEARCH_BUDGET / batches.len().max(1) as i64;
        let outputs = bodies.chunks_mut(BATCH).zip(wanted.chunks_mut(BATCH));
        let (neighbours, gatherings, quarries) = (&*neighbours, &*gatherings, &*quarries);
        batch::run(
            threads,
            batch::deal(batches, slots).zip(outputs),
            |((batch, discs), (bodies, wanted))| {
                let Batch { events, search_budget, .. } = batch;
                *search_budget = (*search_budget + share).min(share);
                for ((id, slot), (body, wanted)) in discs.zip(bodies.iter_mut().zip(wanted)) {
                    let Some(disc) = slot else {
                        body.reach = 0.0;
                        continue;
                    };
                    let spare_work = share / 2;
                    let mut controller = Controller {
                        map,
                        id,
                        disc,
                        neighbours,
                        gatherings,
                        quarries,
                        events,
                        search_budget,
                        spare_work,
                        departures,
                        seconds,
                    };
                    disc.wanted = controller.want().or_zero();
                    *wanted = disc.wanted.to_lattice(disc.spot.lattice);
                    *body = Body::in_frame(id, disc, seconds);
                }
            },
        );
        self.batches.iter_mut().for_each(|batch| self.events.append(&mut batch.events));
    }

    /// The velocity that each disc wants, by its [number](DiscId::index).
    #[inline]
    pub fn wanted(&self) -> &[[f32; 2]] {
        &self.wanted
    }

    /// Replaces the velocity that a disc wants in this frame.
    pub fn set_wanted(&mut self, id: DiscId, velocity: [f32; 2], seconds: f32) {
        if let Some((disc, body)) = self.discs.get_mut(id.index()).zip(self.bodies.get_mut(id.index())) {
            disc.wanted = Vector::from_lattice(disc.spot.lattice, velocity).or_zero();
            *body = Body::in_frame(id, disc, seconds);
        }
    }

    /// Calls `visit` with each disc whose rim is within a range of a point, and how far from the point that is.
    pub fn near(&self, map: &Map, centre: Place, range: f32, mut visit: impl FnMut(DiscId, f32)) {
        let Some(level) = map.level(centre.pos.level) else { return };
        let offset = Vector::from_lattice(level.lattice, centre.offset);
        let (level_id, point) = (centre.pos.level, spot::absolute(level.lattice, centre.pos, offset));
        self.neighbours.near(level_id, point, range, |body, _| {
            // It has taken a step since it was listed.
            let Some(disc) = self.disc(body.id).filter(|disc| disc.spot.pos.level == level_id) else {
                return;
            };
            let gap =
                (disc.way_from_centre(&level, centre.pos, offset).length() - disc.settings.radius).max(0.0);
            if gap <= range {
                visit(body.id, gap);
            }
        });
    }

    /// Takes what has happened since the last call.
    pub fn events(&mut self) -> impl Iterator<Item = (DiscId, Event)> {
        // A disc may have been given a new way since it was lost.
        let is_lost = |id: DiscId| matches!(self.discs.get(id.index()), Some(disc) if disc.activity == disc::Activity::Lost);
        self.events.retain(|&(id, event)| event != Event::Lost || is_lost(id));
        self.batches.iter_mut().for_each(|batch| self.events.append(&mut batch.events));
        self.events.drain(..)
    }

    /// Where a disc is.
    #[inline]
    pub fn place(&self, id: DiscId) -> Option<Place> {
        self.disc(id).map(|disc| disc.spot.place())
    }

    /// What [`avoid`](Self::avoid) has done with each disc, by its [number](DiscId::index).
    #[inline]
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// Whether a disc that has arrived is in its goal; `None` if its tile tells that.
    pub fn is_in_goal(&self, id: DiscId) -> Option<bool> {
        let disc = self.disc(id)?;
        if disc.guide == disc::Guide::Path { disc.approach.as_ref().map(|it| it.is_met) } else { Some(false) }
    }

    /// Whether a disc has [reported](Event::Stuck) being stuck, and has made no progress since.
    pub fn is_stuck(&self, id: DiscId) -> bool {
        self.disc(id).is_some_and(|disc| disc.is_stuck)
    }

    /// The tiles that a disc has still to walk.
    #[inline]
    pub fn distance_left(&self, id: DiscId) -> f32 {
        self.disc(id).map_or(0.0, Disc::distance_left)
    }

    /// The last tile of its path that a disc has passed, on it or beside it.
    #[inline]
    pub fn reached(&self, id: DiscId) -> Option<Cursor> {
        self.disc(id)?.route.as_ref().filter(|route| !route.is_outdated)?.reached
    }
}
