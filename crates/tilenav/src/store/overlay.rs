//! What stands on tiles for a while: obstacles and extra costs.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::limits::MAX_OBSTACLE_TERRAINS;
use crate::{Area, Level, Pos, Shape, Terrain};

/// What a [`Mark`] does to the tiles under it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Effect {
    /// Blocks the way and the sight.
    Obstacle,
    /// Blocks the way, but not the sight.
    SeeThroughObstacle,
    /// Blocks the way as a blocked tile of this terrain would, so that a mover that prices the terrain can pass.
    #[expect(missing_docs, reason = "named as a tile's are")]
    TerrainObstacle { terrain: Terrain, see_through: bool },
    /// Adds to what the tiles cost.
    ExtraCost(f32),
}

/// An obstacle or an extra cost on an area, for [`Map::update_marks`](crate::Map::update_marks).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mark {
    /// Where it lies.
    pub area: Area,
    /// Its level as it was when the mark was made, so that it comes off the same tiles.
    pub level: Shape,
    /// What it does.
    pub effect: Effect,
}

impl Mark {
    /// A mark on an area of a level.
    pub const fn new(area: Area, level: Shape, effect: Effect) -> Self {
        Self { area, level, effect }
    }

    /// Whether it lies on a tile.
    pub fn covers(&self, pos: Pos) -> bool {
        self.level.contains(pos) && self.area.range(&self.level, pos) == 0.0
    }

    /// Each tile of the level that it covers, once.
    pub(crate) fn tiles(self) -> impl Iterator<Item = Pos> {
        let Self { area, level, .. } = self;
        let (origin, (low, high)) = (area.origin(&level), area.bounds());
        let across = (high.x - low.x + high.y - low.y) as u32;
        let may_overlap = level.wrap != crate::Wrap::None && across >= level.width.min(level.height);
        let offsets = (!may_overlap).then(|| area.offsets(level.lattice)).into_iter().flatten();
        let tiles =
            offsets.map(move |offset| level.wrapped(level.lattice.pos(origin + offset, level.level())));
        let sifted =
            may_overlap.then(|| level.tiles()).into_iter().flatten().filter(move |&pos| self.covers(pos));
        tiles.filter(move |&pos| level.contains(pos)).chain(sifted)
    }
}

/// The sum of the marks on one tile. Whole numbers, so that lifting undoes adding exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Overlay {
    /// Those that stop every mover.
    obstacles: u32,
    /// How many of all obstacles stop sight.
    opaque: u32,
    extra_millionths: u64,
    /// The other obstacles, counted by terrain. A place whose count is 0 is free.
    terrains: [(u16, Terrain); MAX_OBSTACLE_TERRAINS],
}

impl Overlay {
    #[must_use]
    pub fn plus(self, effect: Effect) -> Self {
        self.counting(effect, 1)
    }

    #[must_use]
    pub fn minus(self, effect: Effect) -> Self {
        self.counting(effect, -1)
    }

    fn counting(mut self, effect: Effect, change: i8) -> Self {
        let (terrain, see_through) = match effect {
            Effect::Obstacle => (Terrain::GROUND, false),
            Effect::SeeThroughObstacle => (Terrain::GROUND, true),
            Effect::TerrainObstacle { terrain, see_through } => (terrain, see_through),
            Effect::ExtraCost(cost) => {
                let millionths = (f64::from(cost) * 1e6).round() as i64 * i64::from(change);
                return Self {
                    extra_millionths: self.extra_millionths.saturating_add_signed(millionths),
                    ..self
                };
            }
        };
        if !see_through {
            self.opaque = self.opaque.saturating_add_signed(change.into());
        }
        // The places are in order with the free ones first, so the last that fits is the terrain's own, if it has one.
        let place = self.terrains.iter_mut().rfind(|place| place.0 == 0 || place.1 == terrain);
        match place.and_then(|place| Some((place.0.checked_add_signed(change.into())?, place))) {
            Some((count, place)) if terrain != Terrain::GROUND => {
                *place = (count, if count == 0 { Terrain::GROUND } else { terrain });
                self.terrains.sort_unstable_by_key(|place| place.1);
            }
            _ => self.obstacles = self.obstacles.saturating_add_signed(change.into()),
        }
        self
    }

    /// Whether it stops every mover.
    pub fn blocks_way(self) -> bool {
        self.obstacles > 0
    }

    /// The terrains of the obstacles that some movers can pass.
    pub fn terrains(self) -> impl Iterator<Item = Terrain> {
        self.terrains.into_iter().filter(|place| place.0 > 0).map(|place| place.1)
    }

    pub fn blocks_sight(self) -> bool {
        self.opaque > 0
    }

    pub fn extra_cost(self) -> f32 {
        self.extra_millionths as f32 / 1e6
    }

    /// A second obstacle matters too, to the mover that ignores the first.
    fn acts_like(self, other: Self) -> bool {
        let effects = |overlay: Self| {
            let terrains = overlay.terrains.map(|(count, terrain)| (count.min(2), terrain));
            (overlay.obstacles.min(2), overlay.opaque.min(2), overlay.extra_millionths, terrains)
        };
        effects(self) == effects(other)
    }
}

/// Overlays are stored in squares of this many tiles a side.
const SIDE: i32 = 8;
type Square = [Overlay; (SIDE * SIDE) as usize];
type SquareKey = (Level, i32, i32);

fn locate(pos: Pos) -> (SquareKey, usize) {
    let key = (pos.level, pos.y.div_euclid(SIDE), pos.x.div_euclid(SIDE));
    (key, (pos.y.rem_euclid(SIDE) * SIDE + pos.x.rem_euclid(SIDE)) as usize)
}

/// Kept by position, so that overlays outlast the tiles beneath them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Overlays(BTreeMap<SquareKey, Arc<Square>>);

/// Changes to overlays that count as one, so that a tile which ends as it began was never edited.
#[derive(Default)]
pub(crate) struct OverlayBatch(BTreeMap<SquareKey, Box<Square>>);

impl OverlayBatch {
    pub fn edit(
        &mut self,
        old: &Overlays,
        tiles: impl Iterator<Item = Pos>,
        edit: impl Fn(Overlay) -> Overlay,
    ) {
        let mut places = tiles.map(locate).peekable();
        while let Some(&(key, _)) = places.peek() {
            let copy = || Box::new(old.0.get(&key).map_or([Overlay::default(); _], |square| **square));
            let square = self.0.entry(key).or_insert_with(copy);
            while let Some((_, index)) = places.next_if(|place| place.0 == key) {
                square[index] = edit(square[index]);
            }
        }
    }
}

impl Overlays {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn at(&self, pos: Pos) -> Overlay {
        let (key, index) = locate(pos);
        self.0.get(&key).map_or_else(Overlay::default, |square| square[index])
    }

    /// Returns the tiles on which the batch makes a difference.
    pub fn apply(&mut self, batch: OverlayBatch) -> Vec<Pos> {
        let mut changed = Vec::new();
        for (key @ (level, row, column), new) in batch.0 {
            let old = self.0.remove(&key);
            for (overlay, index) in new.iter().zip(0..) {
                if !overlay.acts_like(old.as_ref().map_or_else(Overlay::default, |old| old[index as usize])) {
                    changed.push(Pos {
                        x: column * SIDE + index % SIDE,
                        y: row * SIDE + index / SIDE,
                        level,
                    });
                }
            }
            if new.iter().any(|&overlay| overlay != Overlay::default()) {
                self.0.insert(key, new.into());
            }
        }
        changed
    }

    pub fn bytes(&self) -> usize {
        self.0.len() * size_of::<(SquareKey, Square)>()
    }
}
