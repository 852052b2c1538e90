//! A summary of one level's links, from which a search learns how much they can save without visiting each.

use std::collections::BTreeMap;

use super::Link;
use crate::geometry::Point;
use crate::{Lattice, Terrain};

/// How far a link leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Span {
    /// The tiles along the longer and the shorter axis. On hexes all steps count as the first.
    Tiles([u32; 2]),
    BetweenLevels,
}

impl Span {
    pub fn of(link: &Link, lattice: Lattice) -> Self {
        let delta @ Point { x, y } = lattice.point(link.to) - lattice.point(link.from);
        let (x, y) = (x.unsigned_abs(), y.unsigned_abs());
        match lattice.is_hex() {
            _ if link.from.level != link.to.level => Self::BetweenLevels,
            true => Self::Tiles([delta.hex_steps() as u32, 0]),
            false => Self::Tiles([x.max(y), x.min(y)]),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct LinkKinds {
    pub lattice: Lattice,
    count: usize,
    /// How many of each kind have each cost. Positive floats are in the order of their bits.
    kinds: BTreeMap<(Terrain, Span), BTreeMap<u32, u32>>,
}

impl LinkKinds {
    pub fn new(lattice: Lattice) -> Self {
        Self { lattice, ..Self::default() }
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn iter(&self) -> impl Iterator<Item = (Terrain, Span, f32)> {
        let lowest = |costs: &BTreeMap<u32, u32>| costs.keys().next().copied().map(f32::from_bits);
        self.kinds.iter().filter_map(move |(&(terrain, span), costs)| Some((terrain, span, lowest(costs)?)))
    }

    pub fn add(&mut self, link: &Link) {
        let costs = self.kinds.entry((link.terrain, Span::of(link, self.lattice))).or_default();
        *costs.entry(link.cost.to_bits()).or_default() += 1;
        self.count += 1;
    }

    /// The link must have been added.
    pub fn remove(&mut self, link: &Link) {
        let (kind, cost) = ((link.terrain, Span::of(link, self.lattice)), link.cost.to_bits());
        let costs = self.kinds.entry(kind).or_default();
        match costs.get_mut(&cost) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(costs.remove(&cost)),
        }
        if costs.is_empty() {
            self.kinds.remove(&kind);
        }
        self.count -= 1;
    }
}
