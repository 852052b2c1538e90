use std::sync::atomic::{AtomicU32, Ordering};

use super::rewind::{Table, rewind_fields};
use super::{CostLayer, EditBatch, Layout};
use crate::geometry::{Extent, Point};
use crate::{Area, Lattice, Pos};

/// A moment in a map's history of edits. No other history has it, unless a snapshot has brought it there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Revision {
    /// Changes whenever cells are renumbered.
    pub(crate) era: u32,
    /// Changes with the first edit after a restore, which tells the new future from the abandoned one.
    branch: u32,
    /// How many entries of each kind have been logged. The first count may wrap round.
    large_edits: u32,
    tiles: u64,
}

/// An edit that is not listed tile by tile.
#[derive(Clone, Copy, Debug)]
pub(crate) enum LargeEdit {
    /// Tiles in this part of one chunk have changed.
    Tiles(Extent, Lattice),
    /// The costs of a layer have changed there.
    Layer(CostLayer, Extent, Lattice),
    /// A level has come, gone or changed its bounds. Open tiles that went with that are logged apart.
    Bounds,
}

/// Where a map has changed since some [`Revision`].
#[derive(Clone, Copy, Debug)]
pub struct Changes<'a> {
    tiles: &'a [Pos],
    large_edits: &'a [LargeEdit],
    /// The cost layers that count, by their [`bit`].
    layers: u64,
}

fn area_of(Extent { level, low, high }: Extent, lattice: Lattice) -> Area {
    let Point { x, y } = high - low + Point::splat(1);
    Area::rect(lattice.pos(low, level), x as u32, y as u32)
}

/// Layers that share a bit are mistaken for each other, which only costs a second look.
const fn bit(layer: CostLayer) -> u64 {
    1 << (layer.0 % 64)
}

impl<'a> Changes<'a> {
    /// The tiles of small edits, with repeats.
    pub fn tiles(self) -> &'a [Pos] {
        self.tiles
    }

    /// Boxes that hold the tiles of large edits, such as a chunk that has come or gone, each with
    /// its level's lattice. Within one, the lattice coordinates divided by 32 and rounded down are all the same.
    pub fn areas(self) -> impl Iterator<Item = (Area, Lattice)> + use<'a> {
        Self { layers: 0, ..self }
            .large_extents()
            .map(|(extent, lattice)| (area_of(extent, lattice), lattice))
    }

    /// Such boxes round the changes to cost layers, which are not among the others.
    #[doc(hidden)]
    pub fn layer_areas(self) -> impl Iterator<Item = (CostLayer, Area, Lattice)> + use<'a> {
        self.large_edits.iter().filter_map(|edit| match *edit {
            LargeEdit::Layer(layer, extent, lattice) => Some((layer, area_of(extent, lattice), lattice)),
            LargeEdit::Tiles(..) | LargeEdit::Bounds => None,
        })
    }

    /// Whether a level has come, gone or changed its bounds, which can take away a platformer's floor.
    #[doc(hidden)]
    pub fn has_new_bounds(self) -> bool {
        self.large_edits.iter().any(|edit| matches!(edit, LargeEdit::Bounds))
    }

    /// Without the changes to other cost layers than these.
    pub(crate) fn on_layers(self, layers: impl Iterator<Item = CostLayer>) -> Self {
        Self { layers: layers.map(bit).fold(0, |all, bit| all | bit), ..self }
    }

    fn large_extents(self) -> impl Iterator<Item = (Extent, Lattice)> + use<'a> {
        self.large_edits.iter().filter_map(move |edit| match *edit {
            LargeEdit::Tiles(extent, lattice) => Some((extent, lattice)),
            LargeEdit::Layer(layer, extent, lattice) => {
                (self.layers & bit(layer) != 0).then_some((extent, lattice))
            }
            LargeEdit::Bounds => None,
        })
    }

    /// The tiles, if they say all but for cost layers.
    pub(crate) fn only_tiles(self) -> Option<&'a [Pos]> {
        self.large_edits.iter().all(|edit| matches!(edit, LargeEdit::Layer(..))).then_some(self.tiles)
    }

    /// Boxes that hold all the changes.
    pub(crate) fn extents(self, layout: &Layout) -> impl Iterator<Item = Extent> {
        let mut batch = EditBatch::listing(usize::MAX);
        for &pos in self.tiles {
            layout.level(pos.level).inspect(|level| batch.add(pos, level.lattice()));
        }
        batch.extents().into_iter().chain(self.large_extents().map(|large| large.0))
    }

    /// At most so many tiles have changed.
    pub(crate) fn size(self) -> u64 {
        self.tiles.len() as u64 + self.large_extents().map(|large| large.0.area()).sum::<u64>()
    }
}

/// A number for an era or a branch that has not been used. No result may depend on its value.
fn fresh_number() -> u32 {
    static NEXT: AtomicU32 = AtomicU32::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Revision {
    /// Whether it has no entry that another of the same history lacks.
    fn is_no_later_than(self, other: Self) -> bool {
        self.tiles <= other.tiles && other.large_edits.wrapping_sub(self.large_edits) < 1 << 31
    }
}

/// The latest edits, so that searches, fields and paths can catch up.
#[derive(Clone, Debug)]
pub(crate) struct EditLog {
    /// The counts before the first entry of each list, with the present era and branch.
    oldest: Revision,
    tiles: Table<Pos, 256>,
    large_edits: Table<LargeEdit, 64>,
    /// Where this history has left each of its earlier branches, in order.
    forks: Table<Revision, 64>,
    /// Whether the next entry begins a branch.
    is_forking: bool,
}

rewind_fields!(EditLog { tiles, large_edits, forks; oldest, is_forking });

impl EditLog {
    /// A reader that falls further behind than so many entries starts over.
    pub const KEPT_TILES: usize = 1 << 14;
    const KEPT_LARGE_EDITS: usize = 1 << 11;

    /// A log that no earlier revision can be compared with.
    pub fn new() -> Self {
        Self {
            oldest: Revision { era: fresh_number(), ..Revision::default() },
            tiles: Table::default(),
            large_edits: Table::default(),
            forks: Table::default(),
            is_forking: false,
        }
    }

    #[inline]
    pub fn revision(&self) -> Revision {
        Revision {
            large_edits: self.oldest.large_edits.wrapping_add(self.large_edits.len() as u32),
            tiles: self.oldest.tiles + self.tiles.len() as u64,
            ..self.oldest
        }
    }

    /// Says that other entries may already have followed the present revision.
    pub fn fork(&mut self) {
        self.is_forking = true;
    }

    fn begin_entry(&mut self) {
        if std::mem::take(&mut self.is_forking) {
            self.forks.push(self.revision());
            self.oldest.branch = fresh_number();
        }
    }

    pub fn record(&mut self, pos: Pos) {
        self.begin_entry();
        if self.tiles.len() == 2 * Self::KEPT_TILES {
            self.tiles.all_mut().drain(..Self::KEPT_TILES);
            self.oldest.tiles += Self::KEPT_TILES as u64;
            self.forget_forks();
        }
        self.tiles.push(pos);
    }

    pub fn record_large(&mut self, edit: LargeEdit) {
        self.begin_entry();
        if self.large_edits.len() == 2 * Self::KEPT_LARGE_EDITS {
            self.large_edits.all_mut().drain(..Self::KEPT_LARGE_EDITS);
            self.oldest.large_edits = self.oldest.large_edits.wrapping_add(Self::KEPT_LARGE_EDITS as u32);
            self.forget_forks();
        }
        self.large_edits.push(edit);
    }

    /// Only those that are too old to read from go, so that no answer depends on how often the map was restored.
    fn forget_forks(&mut self) {
        self.forks.all_mut().retain(|&fork| self.oldest.is_no_later_than(fork));
    }

    /// Whether this history has passed through a revision.
    fn has_passed(&self, revision: Revision) -> bool {
        let fork = || self.forks.binary_search_by_key(&revision.branch, |fork| fork.branch);
        revision.era == self.oldest.era
            && (revision.branch == self.oldest.branch
                || fork().is_ok_and(|place| revision.is_no_later_than(self.forks[place])))
    }

    pub fn since(&self, revision: Revision) -> Option<Changes<'_>> {
        if !self.has_passed(revision) {
            return None;
        }
        let first_tile = revision.tiles.checked_sub(self.oldest.tiles)?;
        let first_large = revision.large_edits.wrapping_sub(self.oldest.large_edits);
        Some(Changes {
            tiles: self.tiles.get(usize::try_from(first_tile).ok()?..)?,
            large_edits: self.large_edits.get(first_large as usize..)?,
            layers: u64::MAX,
        })
    }
}
