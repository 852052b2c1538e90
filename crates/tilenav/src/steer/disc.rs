//! One disc: what it is like, and what it is doing.

use std::sync::Arc;
use std::time::Duration;

use super::DiscRules;
use super::approach::Approach;
use super::make_way::{Sidestep, Solidity};
use super::quarry::Chase;
use super::route::Route;
use super::rules::Latitude;
use super::spot::Spot;
use super::vigil::{MovesUp, Vigil};
use super::want::Laps;
use crate::geometry::Vector;
use crate::limits::{MAX_DISC_RADIUS, MAX_DISC_SPEED, MIN_DISC_RADIUS};
use crate::{Feature, Map, Mover, Pos, Shape};

/// Who moves a disc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Control {
    /// The flock does.
    Steered,
    /// The game does, by the velocity that the flock gives it.
    Physics,
    /// The game does as it likes. Others avoid it, and never push it.
    Free,
}

/// Bit masks. A disc keeps clear only of those that are in a layer that it avoids.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "described above")]
pub struct Layers {
    pub is_in: u32,
    pub avoids: u32,
}

impl Layers {
    /// All discs that have these mind each other.
    pub const FIRST: Self = Self { is_in: 1, avoids: 1 };
}

impl Default for Layers {
    fn default() -> Self {
        Self::FIRST
    }
}

/// What a disc is like. Lengths are in tiles and times in seconds. A value out of range is held to the range.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Its mover's size must be at least twice this, or it comes nearer to walls.
    pub radius: f32,
    /// Its top speed. At 0 it stands still and cannot be pushed.
    pub speed: f32,
    /// The most by which it changes its own velocity in a second, in any direction.
    pub acceleration: f32,
    /// Radians a second.
    pub turn_rate: f32,
    /// Who moves it.
    pub control: Control,
    /// Whether it makes no room while idle.
    pub holds_ground: bool,
    /// Its side. While idle it makes no room for another.
    pub team: Option<u32>,
    /// It makes way for those who have more, and they do not swerve for it.
    pub priority: u8,
    /// Whom it keeps clear of.
    pub layers: Layers,
    /// Whether its speed is divided by the cost of the tile that it is on.
    pub slowed_by_cost: bool,
    /// Whether it stops at a link until it is [put](super::Flock::put) on the far side.
    pub waits_at_links: bool,
    /// How long it goes without progress before it reports being stuck.
    pub patience: Duration,
}

impl Settings {
    /// A disc that reaches its speed in a fifth of a second, and turns twice round in a second.
    pub const fn new(radius: f32, speed: f32) -> Self {
        Self {
            radius,
            speed,
            acceleration: 5.0 * speed,
            turn_rate: 2.0 * std::f32::consts::TAU,
            control: Control::Steered,
            holds_ground: false,
            team: None,
            priority: 0,
            layers: Layers::FIRST,
            slowed_by_cost: false,
            waits_at_links: false,
            patience: Duration::from_secs(3),
        }
    }

    pub(super) fn in_range(self) -> Self {
        let held = |value: f32, low: f32, high| if value > low { value.min(high) } else { low };
        Self {
            radius: held(self.radius, MIN_DISC_RADIUS, MAX_DISC_RADIUS),
            speed: held(self.speed, 0.0, MAX_DISC_SPEED),
            acceleration: held(self.acceleration, 1e-6, 1e6),
            turn_rate: held(self.turn_rate, 1e-6, 1e6),
            ..self
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Activity {
    Resting,
    Walking,
    /// It goes back to where it made room.
    Returning,
    /// It has an order that it cannot carry on with: it has lost its way, or the game has it at a link.
    Lost,
    AtLink,
}

/// What tells a disc its way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Guide {
    Path,
    /// The field of its horde.
    Field,
    /// The same, until the path comes that it has asked for.
    FieldForNow,
}

/// The point that a disc heads straight for, as its route was last read.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Lookahead {
    /// From the middle of the disc's tile.
    pub point: Vector,
    /// The tiles that are left after it, and the speed at which to get there.
    pub left: f32,
    pub speed: f32,
    pub kind: LookaheadKind,
    /// Seconds until the route is read again.
    pub lasts: f32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum LookaheadKind {
    #[default]
    OnTheWay,
    Link,
    Stop,
    End,
    /// The nearest point in range of its target, wherever that goes.
    Range,
}

/// What a disc has touched in the last frame.
#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "independent facts")]
pub(super) struct Touch {
    pub anyone: bool,
    pub count: u8,
    /// One that it lies on.
    pub overlap: bool,
    pub walker: bool,
    pub returner: bool,
    /// One that it cannot push.
    pub fixed: bool,
    /// One that has the same place to go to, and one that rests there.
    pub same_destination: bool,
    pub settled: bool,
    /// The best rank of those who are held up with it, going its way.
    pub rank: Option<f32>,
}

/// The claim of the disc that goes first where two meet head on. Those who give way pass it on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RightOfWay {
    /// The lowest goes first.
    pub rank: f32,
    pub direction: Vector,
    /// How long a disc goes on giving way to it.
    pub lasts: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Disc {
    pub spot: Spot,
    /// Where this frame's velocity takes it. Once it has taken that step, it is where it was before.
    pub next: Spot,
    pub settings: Settings,
    pub activity: Activity,
    pub lookahead: Lookahead,
    /// Its speed on this ground.
    pub max_speed: f32,
    pub wanted: Vector,
    /// What it adds to that to miss others, and the seconds until it looks at them again.
    pub dodge: Vector,
    pub dodge_lasts: f32,
    pub velocity: Vector,
    /// The unit vector that it faces; zero until it first moves.
    pub heading: Vector,
    pub touch: Touch,
    pub gives_way_to: RightOfWay,
    /// A whole queue claims the way with one rank, or parts of it would give way and others press on.
    pub queue_rank: f32,
    /// The tiles that it has left, the least that it has lately had left, and the seconds since that fell.
    pub left: f32,
    pub least_left: f32,
    pub laps: Laps,
    /// Whether `least_left` was measured toward another destination.
    pub is_redirected: bool,
    pub stalled_for: f32,
    /// The seconds that it has spent turning meanwhile, which do not count.
    pub turned_for: f32,
    pub is_stuck: bool,
    /// The stall at which it next searches for a way round.
    pub searches_at: f32,
    /// The point that it was last sent to.
    pub destination: Option<(Pos, Vector)>,
    /// Where it returns to when it has made room, and how often it has tried since it was last there.
    pub home: Option<(Pos, Vector)>,
    pub return_attempts: u8,
    pub displaced_for: f32,
    pub overlapped_for: f32,
    /// Its tries in a row to get off another. They come ever more rarely.
    pub failed_partings: u8,
    pub sidestep: Option<Box<Sidestep>>,
    /// Seconds until it may ask another to make way again, and how often it has.
    pub asks_in: f32,
    pub times_asked: u8,
    /// Clones of the flock share it until it is next read.
    pub route: Option<Arc<Route>>,
    pub mover: Mover,
    pub latitude: Latitude,
    /// Only while it rests outside a goal in which it waits for room.
    pub vigil: Option<Box<Vigil>>,
    /// Since it first had to rest so.
    pub moves_up: Option<MovesUp>,
    /// Only if its goal is a range.
    pub approach: Option<Box<Approach>>,
    pub chase: Option<Chase>,
    pub guide: Guide,
    /// Above 0 while one who cannot be pushed ploughs through its horde nearby. The nearer, the more.
    pub pressure: u8,
    /// Whether it has passed a tile of its path since its last step.
    pub has_passed: bool,
    /// The way that it turns to on the spot.
    pub facing: Option<Vector>,
    /// Where it began or last came to rest. It may rest there although the tile is pass-only.
    pub rest_tile: Pos,
}

impl Disc {
    pub fn new(spot: Spot, mover: Mover, settings: Settings) -> Self {
        Self {
            spot,
            next: spot,
            settings,
            activity: Activity::Resting,
            lookahead: Lookahead::default(),
            max_speed: settings.speed,
            wanted: Vector::ZERO,
            dodge: Vector::ZERO,
            dodge_lasts: 0.0,
            velocity: Vector::ZERO,
            heading: Vector::ZERO,
            touch: Touch::default(),
            gives_way_to: RightOfWay::default(),
            queue_rank: f32::MAX,
            left: 0.0,
            least_left: f32::MAX,
            laps: Laps::NONE,
            is_redirected: false,
            stalled_for: 0.0,
            turned_for: 0.0,
            is_stuck: false,
            searches_at: 0.0,
            destination: None,
            home: None,
            return_attempts: 0,
            displaced_for: 0.0,
            overlapped_for: 0.0,
            failed_partings: 0,
            sidestep: None,
            asks_in: 0.0,
            times_asked: 0,
            route: None,
            mover,
            latitude: Latitude::FULL,
            vigil: None,
            moves_up: None,
            approach: None,
            chase: None,
            guide: Guide::Path,
            pressure: 0,
            has_passed: false,
            facing: None,
            rest_tile: spot.pos,
        }
    }

    #[inline]
    pub fn rules<'a>(&'a self, map: &'a Map) -> DiscRules<'a> {
        DiscRules::new(map, &self.mover, self.latitude)
    }

    #[inline]
    pub fn may_rest_on(&self, map: &Map, pos: Pos) -> bool {
        !self.mover.has(Feature::PassOnlyTiles)
            || pos == self.rest_tile
            || map.store.layout.cell(pos).is_none_or(|cell| !self.rules(map).is_pass_only(cell))
    }

    /// Makes the point on which it stands its own.
    pub fn stay(&mut self) {
        self.home = Some(self.here());
        self.rest_tile = self.spot.pos;
    }

    /// The way from its spot to its centre, along each axis.
    #[inline]
    pub fn to_centre(&self) -> f32 {
        (self.mover.size - 1) as f32 / 2.0
    }

    /// The way from its centre to a point of a tile of its level.
    #[inline]
    pub fn way_from_centre(&self, level: &Shape, pos: Pos, offset: Vector) -> Vector {
        self.spot.way_to(level, pos, offset) - Vector::new(self.to_centre(), self.to_centre())
    }

    #[inline]
    pub fn distance_left(&self) -> f32 {
        if self.is_idle() { 0.0 } else { self.left }
    }

    /// How far its spot keeps from walls. It stays under half a tile, so that a corridor has some room.
    #[inline]
    pub fn clearance(&self) -> f32 {
        (self.settings.radius - self.to_centre()).clamp(MIN_DISC_RADIUS, 0.495)
    }

    #[inline]
    pub fn solidity(&self) -> Solidity {
        self.sidestep.as_ref().map_or(Solidity::Solid, |sidestep| sidestep.solidity)
    }

    /// Whether it stands wherever the game puts it.
    #[inline]
    pub fn is_frozen(&self) -> bool {
        self.settings.control == Control::Free
            || self.settings.speed == 0.0
            || self.activity == Activity::AtLink
    }

    #[inline]
    pub fn is_idle(&self) -> bool {
        matches!(self.activity, Activity::Resting | Activity::Returning)
    }

    /// Whether it is making for somewhere, and so presses on against others.
    #[inline]
    pub fn is_under_way(&self) -> bool {
        self.sidestep.as_ref().map_or(self.activity == Activity::Walking, |sidestep| sidestep.is_moving())
    }

    /// Whether it has a way to go back to its place, so that those who rest have to let it through.
    #[inline]
    pub fn is_far_from_home(&self) -> bool {
        self.activity == Activity::Returning && self.left > 0.4
    }

    /// Whether it rests where it means to stay.
    #[inline]
    pub fn is_at_home(&self) -> bool {
        self.activity == Activity::Resting
            && self
                .home
                .is_none_or(|home| home.0 == self.spot.pos && (home.1 - self.spot.offset).length() < 0.1)
    }

    pub fn begin(&mut self, route: Route, activity: Activity) {
        self.route = Some(Arc::new(route));
        self.activity = activity;
        self.lookahead = Lookahead::default();
    }

    pub fn route_mut(&mut self) -> Option<&mut Route> {
        self.route.as_mut().map(Arc::make_mut)
    }

    pub fn forget_progress(&mut self) {
        self.least_left = f32::MAX;
        self.laps = Laps::NONE;
        self.stalled_for = 0.0;
        self.turned_for = 0.0;
        self.searches_at = 0.0;
    }

    pub fn rest(&mut self, home: Option<(Pos, Vector)>) {
        self.route = None;
        self.activity = Activity::Resting;
        self.home = home;
        self.left = 0.0;
        self.dodge = Vector::ZERO;
        self.gives_way_to = RightOfWay::default();
        if let Some((pos, _)) = home {
            self.rest_tile = pos;
        }
        self.forget_progress();
    }

    #[inline]
    pub fn here(&self) -> (Pos, Vector) {
        (self.spot.pos, self.spot.offset)
    }
}
