//! Discs that move freely along their paths, and keep clear of walls and of each other.
//!
//! A frame has three steps: [`Flock::want`] for each disc, [`Flock::avoid`] once, and [`Flock::apply`] for each.
//! Vectors are in lattice coordinates, and the place of a big unit is that of its bottom-left tile.
//!
//! ```
//! use tilenav::crowd::Place;
//! use tilenav::steer::{Settings, Order, Event, Flock};
//! use tilenav::{Map, Mover, Pos, Query, Shape, Tile};
//!
//! let (map, mut flock) = (Map::from_fn(Shape::new(8, 8), |_| Tile::OPEN)?, Flock::default());
//! let (start, goal) = (Pos::new(0, 0), Pos::new(7, 3));
//! let disc = flock.add(&map, Mover::DEFAULT, Place { pos: start, offset: [0.0; 2] }, Settings::new(0.4, 4.0));
//! flock.send(&map, disc, &map.find_path(&Query::new(start, goal))?, Order::default());
//! for _ in 0..60 {
//!     flock.want(&map, disc, 0.05);
//!     flock.avoid(&map, 0.05);
//!     flock.apply(&map, disc, None, 0.05);
//! }
//! assert_eq!(flock.events().last(), Some((disc, Event::Arrived(goal))));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod avoid;
mod body;
mod burst;
mod contacts;
mod detour;
mod disc;
mod dodge;
mod drive;
mod make_way;
mod neighbours;
mod orders;
mod rest;
mod route;
mod rules;
mod spot;
mod touch;
mod vigil;
mod walls;
mod want;

use disc::Disc;
pub use disc::{Control, Settings};
use neighbours::Neighbours;
pub use route::Order;
pub(crate) use rules::{DiscRules, Latitude};
use slab::Slab;
pub(crate) use spot::Spot;
use want::Controller;

use crate::crowd::Place;
use crate::geometry::Vector;
use crate::store::FixedMap;
use crate::{Cursor, Map, Pos, Revision};

/// The work that the discs' own searches may do in a frame, on average.
const SEARCH_BUDGET: i64 = 300_000;

/// A disc's number. It is given out again once the disc is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DiscId(u32);

impl DiscId {
    /// A small number, for tables of your own.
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
    /// It cannot get back to its path, or the room that it waited for has come free. It needs a new path.
    Lost,
    /// It [waits at a link](Settings::waits_at_links).
    #[expect(missing_docs, reason = "the ends of the link")]
    AtLink { from: Pos, to: Pos },
    /// It has made no progress for as long as its patience.
    Stuck,
    /// It makes progress again.
    Unstuck,
}

/// All discs that mind each other. A method does nothing for a disc that was removed.
#[derive(Clone, Debug, Default)]
pub struct Flock {
    discs: Slab<Disc>,
    /// Where they were in the last frame.
    neighbours: Neighbours,
    /// The summed squares of the radii of those who rest round each tile to which others are still coming.
    gatherings: FixedMap<Pos, f32>,
    scratch: avoid::Scratch,
    events: Vec<(DiscId, Event)>,
    search_budget: i64,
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
        for (_, disc) in &mut self.discs {
            disc.refresh_walls(map);
            if disc.route.is_none() || disc.settings.slowed_by_cost {
                disc.keep_to_ground(map);
            }
        }
        self.neighbours.follow_map(map);
    }

    /// Reads a disc's route, and returns the velocity that it wants for a frame of so many seconds.
    #[inline]
    pub fn want(&mut self, map: &Map, id: DiscId, seconds: f32) -> [f32; 2] {
        self.follow_map(map);
        let Self { discs, neighbours, gatherings, events, search_budget, departures, .. } = self;
        let (Some(disc), 0.0..) = (discs.get_mut(id.index()), seconds) else { return [0.0; 2] };
        disc.wanted = Controller {
            map,
            id,
            disc,
            neighbours,
            gatherings,
            events,
            search_budget,
            departures: *departures,
            seconds,
        }
        .want()
        .or_zero();
        disc.wanted.to_lattice(disc.spot.lattice)
    }

    /// Replaces the velocity that a disc wants in this frame.
    pub fn set_wanted(&mut self, id: DiscId, velocity: [f32; 2]) {
        if let Some(disc) = self.disc_mut(id) {
            disc.wanted = Vector::from_lattice(disc.spot.lattice, velocity).or_zero();
        }
    }

    /// Moves a disc by its velocity, or by `instead`, which only walls hold back. It returns the place of a disc
    /// that has moved. For a physics body that is only when it has [jumped](Event::Jumped).
    #[inline]
    pub fn apply(&mut self, map: &Map, id: DiscId, instead: Option<[f32; 2]>, seconds: f32) -> Option<Place> {
        self.follow_map(map);
        let Self { discs, events, .. } = self;
        let disc = discs.get_mut(id.index()).filter(|disc| disc.settings.control == Control::Steered)?;
        if instead.is_none() && disc.next.pos == disc.spot.pos {
            let has_moved = std::mem::replace(&mut disc.spot.offset, disc.next.offset) != disc.next.offset;
            return has_moved.then(|| disc.spot.place());
        }
        disc.cross(map, instead, seconds, |pos| events.push((id, Event::Entered(pos))))
    }

    /// Takes what has happened since the last call.
    pub fn events(&mut self) -> impl Iterator<Item = (DiscId, Event)> {
        // A disc may have been given a new way since it was lost.
        let is_lost = |id: DiscId| matches!(self.discs.get(id.index()), Some(disc) if disc.activity == disc::Activity::Lost);
        self.events.retain(|&(id, event)| event != Event::Lost || is_lost(id));
        self.events.drain(..)
    }

    /// Where a disc is.
    #[inline]
    pub fn place(&self, id: DiscId) -> Option<Place> {
        self.disc(id).map(|disc| disc.spot.place())
    }

    /// What [`avoid`](Self::avoid) has given a disc.
    #[inline]
    pub fn velocity(&self, id: DiscId) -> [f32; 2] {
        self.disc(id).map_or([0.0; 2], |disc| disc.velocity.to_lattice(disc.spot.lattice))
    }

    /// The way that a disc faces, which a push does not change. It is zero until it has moved.
    #[inline]
    pub fn heading(&self, id: DiscId) -> [f32; 2] {
        self.disc(id).map_or([0.0; 2], |disc| disc.heading.to_lattice(disc.spot.lattice))
    }

    /// Whether a disc has [reported](Event::Stuck) being stuck, and has made no progress since.
    pub fn is_stuck(&self, id: DiscId) -> bool {
        self.disc(id).is_some_and(|disc| disc.is_stuck)
    }

    /// The tiles that a disc has still to walk.
    #[inline]
    pub fn distance_left(&self, id: DiscId) -> f32 {
        self.disc(id).filter(|disc| !disc.is_idle()).map_or(0.0, |disc| disc.left)
    }

    /// The last tile of its path that a disc has passed, on it or beside it.
    #[inline]
    pub fn reached(&self, id: DiscId) -> Option<Cursor> {
        self.disc(id)?.route.as_ref().filter(|route| !route.is_outdated)?.reached
    }
}
