//! A disc that cannot be pushed out of another's way, as in a corner or a dead end, walks out of it.

use super::batch::BATCH;
use super::detour::{Avoiding, Detour};
use super::disc::{Activity, Disc, Guide, RightOfWay};
use super::walls::Walls;
use super::want::Controller;
use super::{DiscId, Flock};
use crate::geometry::Vector;
use crate::{Direction, Map, Pos};

/// Seconds that a walker is held up before it asks one who rests to make way, and one who walks.
const ASKS_IDLE_AFTER: f32 = 0.8;
const ASKS_WALKER_AFTER: f32 = 2.5;
/// So many tiles of the walker's way are cleared, by a walk of at most so many.
const CLEARED: usize = 8;
const FURTHEST: f32 = 24.0;
/// Seconds that it stays aside, and that it tries to get to the next tile.
const STAYS: f32 = 1.0;
const TRIES_FOR: f32 = 2.0;
const BACKS_OFF_FOR: f32 = 0.7;
/// One that rests on top of another for so many seconds looks for a free tile within so many.
const WEDGED_AFTER: f32 = 1.5;
const LOOSE_WITHIN: f32 = 3.0;

/// A short walk that comes before whatever else a disc is doing.
#[derive(Clone, Debug)]
pub(super) struct Sidestep {
    /// The last comes first.
    tiles: Vec<Pos>,
    lasts: f32,
    pub solidity: Solidity,
}

/// Whom a disc passes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Solidity {
    Solid,
    /// Those whom it overlaps already, as they and the walls may leave it no other way out.
    Wedged,
    /// Everyone, on its way out of a heap.
    Ghost,
}

impl Sidestep {
    pub fn along(mut tiles: Vec<Pos>, solidity: Solidity) -> Self {
        tiles.reverse();
        Self { tiles, lasts: TRIES_FOR, solidity }
    }

    /// The next tile first.
    pub fn tiles(&self) -> impl Iterator<Item = Pos> + Clone {
        self.tiles.iter().rev().copied()
    }

    pub fn is_moving(&self) -> bool {
        !self.tiles.is_empty()
    }
}

impl Disc {
    /// Whether it has pressed for too long against another, which lies in a direction.
    pub(super) fn asks_way_of(&self, other: &Self, toward: Vector) -> bool {
        let patience = if other.is_idle() { ASKS_IDLE_AFTER } else { ASKS_WALKER_AFTER };
        // In the open, two walkers get past each other sooner by pressing on.
        let is_roomy = || !other.is_idle() && self.spot.walls.is_junction() && other.spot.walls.is_junction();
        self.stalled_for > patience
            && (self.stalled_for > 3.0 * patience || !is_roomy())
            && self.activity == Activity::Walking
            && self.guide == Guide::Path
            && (other.is_idle()
                || other.stalled_for > 0.5 * patience
                    && (self.left <= other.left || self.settings.priority > other.settings.priority))
            && self.asks_in <= 0.0
            && self.sidestep.is_none()
            && other.sidestep.is_none()
            && !self.touch.settled
            && self.wanted.unit().dot(toward) > 0.0
    }
}

impl Flock {
    pub(super) fn ask_for_way(&mut self, map: &Map, walker: DiscId, id: DiscId) {
        let Self { discs, neighbours, gatherings, quarries, events, batches, .. } = self;
        let Some((walker, disc)) = discs.pair_mut([walker, id]) else { return };
        let search_budget = &mut batches[id.index() / BATCH].search_budget;
        // In a throng there is nowhere to step to, and it is right of way that decides.
        if walker.asks_in > 0.0
            || disc.sidestep.is_some()
            || !disc.is_idle() && disc.touch.count.max(walker.touch.count) > 3
        {
            return;
        }
        let mut controller = Controller {
            map,
            id,
            disc,
            neighbours,
            gatherings,
            quarries,
            events,
            spare_work: 0,
            search_budget,
            departures: 0,
            seconds: 0.0,
        };
        let Some(tiles) = controller.way_out_of(walker) else { return };
        walker.asks_in = ASKS_IDLE_AFTER;
        walker.times_asked = walker.times_asked.wrapping_add(1);
        // The walker may be what pins the other down.
        if tiles.is_some() && walker.stalled_for > ASKS_WALKER_AFTER {
            walker.gives_way_to =
                RightOfWay { rank: -1.0, direction: -walker.wanted.unit(), lasts: BACKS_OFF_FOR };
        }
        controller.disc.sidestep = tiles.map(|tiles| Box::new(Sidestep::along(tiles, Solidity::Solid)));
    }
}

impl Controller<'_> {
    /// `None` if this frame has no work left for a search.
    #[expect(clippy::option_option, reason = "as every search of a controller")]
    fn way_out_of(&mut self, walker: &Disc) -> Option<Option<Vec<Pos>>> {
        let ahead =
            walker.route.iter().flat_map(|route| route.ahead.iter().take(route.walkable().min(CLEARED)));
        let line: Vec<_> = ahead
            .map(|next| (next.pos, next.offset))
            .chain([walker.here()])
            .map(|point| walker.centre_at(point))
            .collect();
        let separation = f64::from(self.disc.settings.radius + walker.settings.radius).max(0.75);
        let is_off_line = |disc: &Disc, pos: Pos, separation: f64| {
            let [x, y] = disc.centre_at((pos, Vector::ZERO));
            line.iter()
                .all(|point| (point[0] - x).powi(2) + (point[1] - y).powi(2) >= separation * separation)
        };
        let free = self.search(Avoiding::All, |detour, search_budget| {
            detour.to_nearest(|pos, _| is_off_line(detour.disc, pos, separation), FURTHEST, search_budget)
        })?;
        // Else it has to get out past the walker, to where there is room for both. Each try ends somewhere else.
        let separation = separation + f64::from(walker.times_asked % 3);
        self.search(Avoiding::Immovable, |detour, search_budget| {
            let is_roomy = |pos, cell| {
                is_off_line(detour.disc, pos, separation) && Walls::of(detour.rules, cell).is_junction()
            };
            free.or_else(|| detour.to_nearest(is_roomy, FURTHEST, search_budget))
        })
    }

    /// Sends a disc that contacts have long failed to part from another to the nearest free tile.
    #[cold]
    pub(super) fn work_loose(&mut self) {
        self.disc.overlapped_for += self.seconds;
        if self.disc.overlapped_for < WEDGED_AFTER * f32::from(1_u8 << self.disc.failed_partings.min(7)) {
            return;
        }
        let found = self.search(Avoiding::Strangers, |detour, search_budget| {
            let others = Detour { avoiding: Avoiding::All, ..*detour };
            let (rules, own) = (detour.rules, detour.disc.spot.cell?);
            // Its only way off may be over costlier ground.
            let beside = Direction::ALL.into_iter().filter_map(|way| rules.step(own, way));
            let ratio = beside.map(|cell| rules.cost(cell) / rules.cost(own).max(1.0)).fold(1.0, f32::max);
            let is_free = |pos, _| !others.is_taken((pos, Vector::ZERO));
            // A search keeps to the middles of tiles, and the disc may be able to slide past one who is there.
            let squeezing = Detour { avoiding: Avoiding::Nobody, ..*detour };
            let is_tight_fit = |pos, _| !detour.would_lie_on_another(pos);
            detour
                .to_nearest(is_free, ratio * LOOSE_WITHIN, search_budget)
                .or_else(|| squeezing.to_nearest(is_tight_fit, ratio * LOOSE_WITHIN, search_budget))
        });
        if let Some(tiles) = found {
            self.disc.overlapped_for = 0.0;
            self.disc.sidestep = tiles.map(|tiles| Box::new(Sidestep::along(tiles, Solidity::Wedged)));
        }
    }

    /// The velocity that it wants, unless it is done.
    #[cold]
    pub(super) fn step_aside(&mut self) -> Option<Vector> {
        self.disc.keep_to_ground(self.map);
        let Disc { sidestep, spot, settings, max_speed, activity, stalled_for, .. } = &mut *self.disc;
        let (walk, level) = (sidestep.as_mut()?, self.map.level(spot.pos.level));
        walk.lasts -= self.seconds * if walk.is_moving() { max_speed.min(1.0) } else { 1.0 };
        let (Some(level), true) = (level, walk.lasts > 0.0) else {
            if walk.is_moving() && *activity == Activity::Walking {
                *stalled_for += TRIES_FOR;
            }
            if let Some(walk) = sidestep.take().filter(|walk| walk.solidity != Solidity::Solid) {
                let failed = self.disc.failed_partings;
                self.disc.failed_partings = if walk.is_moving() { failed.saturating_add(1) } else { 0 };
                if self.disc.is_idle() {
                    self.settle();
                }
            }
            self.disc.lookahead.lasts = 0.0;
            self.disc.keep_to_ground(self.map);
            return None;
        };
        if let Some(own) = walk.tiles.iter().position(|&tile| tile == spot.pos).filter(|&own| own > 0) {
            walk.tiles.truncate(own);
            walk.lasts = TRIES_FOR;
        }
        let Some(&next) = walk.tiles.last() else { return Some(Vector::ZERO) };
        let way = spot.way_to(&level, next, Vector::ZERO);
        if way.length() < 0.1 {
            walk.tiles = Vec::new();
            walk.lasts = if walk.solidity == Solidity::Solid { STAYS } else { 0.0 };
        }
        let left = way.length() + walk.tiles.len().saturating_sub(1) as f32;
        Some(
            way.unit()
                * max_speed
                    .min(settings.speed_before(left, 0.0, self.seconds))
                    .min(left / self.seconds.max(1e-6)),
        )
    }
}
