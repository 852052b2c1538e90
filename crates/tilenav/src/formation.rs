//! Turns one path into a way for each member of a group, so that they march in formation.
//!
//! A [`March`] pulls the path taut, measures the room on both sides, and gives each member a slot. The member's
//! [`Lane`] runs beside the path at its slot's distance, moves over or closes up where the room is short, and ends on
//! the slot. A lane is an ordinary path, which a crowd, a flock or a lone walker can follow.
//!
//! ```
//! use tilenav::formation::{Figure, March, Marcher, Order};
//! use tilenav::{Budget, Map, Mover, Pos, Query, Shape, Tile};
//!
//! let map = Map::from_fn(Shape::new(32, 9), |_| Tile::OPEN)?;
//! let path = map.find_path(&Query::new(Pos::new(2, 4), Pos::new(28, 4)))?;
//! let marchers = [-1.0, 0.0, 1.0].map(|y| Marcher::new([0.0, y]));
//! let march = March::new(&map, &path, &Order::new(Figure::Line, 2.0), &marchers);
//! let lane = march.lane(&map, 2, &Mover::DEFAULT, Pos::new(2, 5), &mut Budget::unlimited());
//! assert_eq!(lane.map(|lane| lane.path.end()), Some(Pos::new(28, 6)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod figure;
mod lane;
mod line;
mod pace;
mod pairing;
mod places;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use figure::Figure;
pub use lane::Lane;
use line::{Centreline, Location};
pub use pace::{Standing, pace_shares};

use crate::crowd::Place;
use crate::geometry::Vector;
use crate::limits::{MAX_GROUP, MAX_SPACING, MAX_UNIT_SIZE};
use crate::{Cursor, Goal, Map, Mover, Path, Pos};

/// A move of fewer tiles than this does not turn the formation.
const SHORT_MOVE: f32 = 1.5;

/// What a group is to do besides following its path. Vectors are in lattice coordinates.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Order {
    /// The shape to take.
    pub figure: Figure,
    /// Tiles between the slots of two of the smallest members. Bigger ones leave as much room between them.
    pub spacing: f32,
    /// The one for which the path was found. No member may be bigger.
    pub mover: Mover,
    /// Where the middle of the group starts and ends, from the middles of the path's first and last tiles.
    pub ends: [[f32; 2]; 2],
    /// The way that it faces now, or zero.
    pub heading: [f32; 2],
    /// The way that it is to face at the end. With zero it faces the way that it has come.
    pub facing: [f32; 2],
    /// A goal over which the members spread, in place of ending in formation.
    pub spread_over: Option<Goal>,
    /// The tiles of others who will not make room, which lanes and slots keep off.
    pub held: BTreeSet<Pos>,
}

impl Order {
    /// For members that cover one tile each.
    pub const fn new(figure: Figure, spacing: f32) -> Self {
        Self {
            figure,
            spacing,
            mover: Mover::DEFAULT,
            ends: [[0.0; 2]; 2],
            heading: [0.0; 2],
            facing: [0.0; 2],
            spread_over: None,
            held: BTreeSet::new(),
        }
    }
}

/// A member of a group.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Marcher {
    /// The way from the middle of the group to its own, in lattice coordinates.
    pub stance: [f32; 2],
    /// How it moves.
    pub mover: Mover,
    /// Its radius if it is a disc, which can stand anywhere. Others stand on the middles of tiles.
    pub radius: Option<f32>,
}

impl Marcher {
    /// One that covers one tile.
    pub const fn new(stance: [f32; 2]) -> Self {
        Self { stance, mover: Mover::DEFAULT, radius: None }
    }

    /// Discs of nearly the same size count as alike, so that they can trade slots.
    fn width(&self) -> f32 {
        let of_disc = |radius: f32| ((21.0 * radius).ceil() / 10.0).clamp(0.1, MAX_UNIT_SIZE as f32);
        self.radius.map_or(size_of(&self.mover) as f32, of_disc)
    }
}

fn size_of(mover: &Mover) -> u32 {
    mover.size.clamp(1, MAX_UNIT_SIZE)
}

/// The way from the bottom-left tile of a unit of some size to that of a mover with the same centre.
fn to_corner(size: u32, mover: &Mover) -> Vector {
    let half = (size as f32 - size_of(mover) as f32) / 2.0;
    Vector::new(half, half)
}

/// The end of a path, or the tile before it if the move ends there. Members cannot go on from that to their slots.
fn last_free_tile(map: &Map, mover: &Mover, path: &Path) -> Pos {
    if !map.is_move_ending(mover, path.end()) {
        return path.end();
    }
    let before = path.tiles().take_while(|&pos| pos != path.end()).last();
    before.filter(|before| before.level == path.end().level).unwrap_or(path.end())
}

/// The plan of one move of a group.
#[derive(Clone, Debug)]
pub struct March {
    line: Arc<Centreline>,
    /// For each member: its slot, as tiles ahead of the middle and to the left of it, and where it ends.
    slots: Arc<[Vector]>,
    ends: Arc<[Location]>,
    /// The rightmost and the leftmost slot.
    flanks: [f32; 2],
    /// How far the furthest member stood from the middle.
    spread: f32,
    size: u32,
    heading: Vector,
    held: Arc<BTreeSet<Pos>>,
}

impl March {
    /// Plans for the first [`MAX_GROUP`] marchers, which are known by their places in the list from then on.
    pub fn new(map: &Map, path: &Path, order: &Order, marchers: &[Marcher]) -> Self {
        let (marchers, lattice) = (&marchers[..marchers.len().min(MAX_GROUP)], path.corners()[0].lattice);
        let mut line = Centreline::new(map, &order.mover, path, order.ends);
        let known = Vector::from_lattice(lattice, order.heading).or_zero().unit();
        // A bend that is small beside the group does not decide which way it faces.
        let turns = line.length() >= SHORT_MOVE || known == Vector::ZERO;
        let own = if turns { line.headings(3 + 2 * marchers.len().isqrt()) } else { None };
        let [first, last] =
            own.unwrap_or([if known == Vector::ZERO { Vector::new(1.0, 0.0) } else { known }; 2]);
        let stance =
            |marcher: &Marcher| Vector::from_lattice(lattice, marcher.stance).or_zero().seen_along(first);
        let stances: Vec<Vector> = marchers.iter().map(stance).collect();
        let widths: Vec<f32> = marchers.iter().map(Marcher::width).collect();
        let slots = order.figure.slots(&stances, &widths, order.spacing.min(MAX_SPACING));
        let facing = Vector::from_lattice(line.end().lattice, order.facing).or_zero().unit();
        let extent = |of: fn(&Vector) -> f32| {
            slots.iter().map(of).fold([0.0; 2], |[low, high], at| [at.min(low), at.max(high)])
        };
        let (flanks, [rear, front]) = (extent(|slot| slot.y), extent(|slot| slot.x));
        line.measure_room(map, &order.mover, flanks[1] - flanks[0], front - rear);
        let keeps_to_tiles =
            order.figure != Figure::AsTheyStand && marchers.iter().any(|it| it.radius.is_none());
        let last = if facing == Vector::ZERO { last } else { facing };
        let heading = if keeps_to_tiles { figure::along_lattice(line.end().lattice, last) } else { last };
        let ideals: Vec<Vector> =
            slots.iter().map(|slot| heading * slot.x + heading.left() * slot.y).collect();
        let ends = places::choose(
            map,
            order,
            line.end(),
            last_free_tile(map, &order.mover, path),
            marchers,
            &ideals,
        );
        let spread = stances.iter().map(|stance| stance.length()).fold(0.0, f32::max);
        Self {
            line: line.into(),
            slots: slots.into(),
            ends: ends.into(),
            flanks,
            spread,
            size: size_of(&order.mover),
            heading,
            held: order.held.clone().into(),
        }
    }

    /// Where a member is to end.
    pub fn end_of(&self, member: usize) -> Option<Place> {
        self.ends.get(member).map(Location::place)
    }

    /// The way that the formation faces at the end, in lattice coordinates.
    pub fn heading(&self) -> [f32; 2] {
        self.heading.to_lattice(self.line.end().lattice)
    }

    /// The tiles that the middle of the formation walks.
    pub fn length(&self) -> f32 {
        self.line.length()
    }

    /// The last tile of the group's path that it has passed when it has come so far.
    pub fn reached(&self, progress: f32) -> Cursor {
        let passed = self.line.stations.partition_point(|station| station.along <= progress);
        self.line.stations[passed.saturating_sub(1)].reached
    }
}
