//! Splits one chunk into patches, within each of which a way leads from every cell to every other.

use crate::Diagonals;
use crate::geometry::{Directions, Point, Vertical};
use crate::rules::{End, StepRules};
use crate::store::{CHUNK_AREA, Cell, ChunkId, LevelLayout};

const BLOCKED: u16 = u16::MAX;

/// Which ways a step or a link can be taken, seen from its near end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Way {
    Both,
    Out,
    In,
}

impl Way {
    fn of(leads_out: bool, leads_in: bool) -> Self {
        match (leads_out, leads_in) {
            (true, true) => Self::Both,
            (true, false) => Self::Out,
            (false, _) => Self::In,
        }
    }
}

/// A step or a link between a patch and a cell that may belong to another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Border {
    pub patch: u16,
    pub beyond: Cell,
    pub way: Way,
}

#[derive(Clone, Debug)]
pub(super) struct Patches {
    pub count: u16,
    /// By place in the chunk; `None` if there is only one patch.
    labels: Option<Box<[u16; CHUNK_AREA]>>,
}

impl Patches {
    /// Also lists the ways between the patches and what lies round them, and returns the number of open cells.
    pub fn find(rules: &StepRules, chunk: ChunkId, borders: &mut Vec<Border>) -> (Self, u64) {
        let (mut labels, mut flood, mut count, mut open) = ([BLOCKED; CHUNK_AREA], Vec::new(), 0, 0);
        let level = rules.layout().level_of(chunk.cell(Point::default()));
        let (is_simple, wanted) = (!level.wraps(), joining_steps(rules, level));
        for seed in chunk.cells() {
            if labels[seed.place()] != BLOCKED || !rules.is_open(seed) {
                continue;
            }
            labels[seed.place()] = count;
            flood.push(seed);
            while let Some(cell) = flood.pop() {
                open += 1;
                let exits = rules.exits(cell);
                if is_simple && !(cell.is_on_rim() || exits.is_near_edges() || exits.is_linked()) {
                    for side in Directions(exits.steps.0 & wanted.0) {
                        if std::mem::replace(&mut labels[cell.beside(side).place()], count) == BLOCKED {
                            flood.push(cell.beside(side));
                        }
                    }
                    continue;
                }
                for_each_join(rules, cell, |beyond, way| {
                    if beyond.chunk() != chunk || way != Way::Both {
                        borders.push(Border { patch: count, beyond, way });
                    } else if std::mem::replace(&mut labels[beyond.place()], count) == BLOCKED {
                        flood.push(beyond);
                    }
                });
            }
            count += 1;
        }
        (Self { count, labels: (count > 1).then(|| Box::new(labels)) }, open)
    }

    /// The patch of an open cell.
    #[inline]
    pub fn of(&self, cell: Cell) -> u16 {
        self.labels.as_ref().map_or(0, |labels| labels[cell.place()])
    }

    /// Puts a cell that has opened into a patch.
    pub fn add(&mut self, cell: Cell, patch: u16) {
        self.labels.iter_mut().for_each(|labels| labels[cell.place()] = patch);
    }

    /// Whether cells that shared a patch in an earlier labelling may lie in different ones now.
    pub fn may_split(&self, earlier: &Self) -> bool {
        let Some(labels) = &self.labels else { return false };
        let Some(old_labels) = &earlier.labels else { return earlier.count > 0 };
        let mut heirs = vec![None; earlier.count.into()];
        let mut pairs = old_labels.iter().zip(labels.iter()).filter(|pair| *pair.0.max(pair.1) != BLOCKED);
        pairs.any(|(&old, &new)| *heirs[usize::from(old)].get_or_insert(new) != new)
    }

    pub fn bytes(&self) -> usize {
        self.labels.as_deref().map_or(0, size_of_val)
    }
}

/// A strict diagonal joins nothing that straight steps do not.
fn joining_steps(rules: &StepRules, level: LevelLayout) -> Directions {
    if rules.mover.diagonals == Diagonals::Strict { level.lattice().sides() } else { Directions::ALL }
}

#[inline]
fn for_each_join(rules: &StepRules, cell: Cell, mut visit: impl FnMut(Cell, Way)) {
    let (level, exits) = (rules.layout().level_of(cell), rules.exits(cell));
    let around = level.around(cell);
    let (out, back) = (exits.steps, rules.entries(cell, &around));
    let wanted = if exits.is_near_edges() { Directions::ALL } else { joining_steps(rules, level) };
    for side in Directions((out.0 | back.0) & wanted.0) {
        visit(around.cell(side), Way::of(out.has(side), back.has(side)));
    }
    if rules.flies_plainly() && !rules.store.is_odd(cell) {
        let ends = Vertical::BOTH.map(|way| rules.layout().beyond(cell, way));
        ends.into_iter().filter(|&far| rules.is_open(far)).for_each(|far| visit(far, Way::Both));
    } else if exits.is_linked() {
        let [out, back] = [End::Entrance, End::Exit].map(|end| {
            let links = rules.links_and_leaps(cell, end).chain(rules.joining_level_steps(cell, end));
            let mut ends: Vec<Cell> = links.map(|link| link.0).collect();
            ends.sort_unstable();
            ends
        });
        for far in out.iter().chain(&back) {
            visit(*far, Way::of(out.binary_search(far).is_ok(), back.binary_search(far).is_ok()));
        }
    }
}
