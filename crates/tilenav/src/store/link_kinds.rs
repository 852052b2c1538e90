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

/// What decides who may take a link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Access {
    pub terrain: Terrain,
    pub is_restricted: bool,
}

/// The links of one level that have the same [`Access`].
#[derive(Clone, Debug, Default)]
pub(crate) struct LinkGroup {
    pub count: usize,
    /// How many of each span have each cost. Positive floats are in the order of their bits.
    spans: BTreeMap<Span, BTreeMap<u32, u32>>,
}

impl LinkGroup {
    /// Each span with its lowest cost.
    pub fn spans(&self) -> impl ExactSizeIterator<Item = (Span, f32)> {
        let lowest = |costs: &BTreeMap<u32, u32>| f32::from_bits(costs.keys().next().copied().unwrap_or(0));
        self.spans.iter().map(move |(&span, costs)| (span, lowest(costs)))
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct LinkKinds {
    pub lattice: Lattice,
    pub groups: BTreeMap<Access, LinkGroup>,
}

impl LinkKinds {
    pub fn new(lattice: Lattice) -> Self {
        Self { lattice, ..Self::default() }
    }

    pub fn add(&mut self, link: &Link) {
        let group = self.groups.entry(link.access()).or_default();
        let costs = group.spans.entry(Span::of(link, self.lattice)).or_default();
        *costs.entry(link.cost.to_bits()).or_default() += 1;
        group.count += 1;
    }

    /// The link must have been added.
    pub fn remove(&mut self, link: &Link) {
        let (span, cost) = (Span::of(link, self.lattice), link.cost.to_bits());
        let group = self.groups.entry(link.access()).or_default();
        let costs = group.spans.entry(span).or_default();
        match costs.get_mut(&cost) {
            Some(count) if *count > 1 => *count -= 1,
            _ => drop(costs.remove(&cost)),
        }
        if costs.is_empty() {
            group.spans.remove(&span);
        }
        group.count -= 1;
        if group.count == 0 {
            self.groups.remove(&link.access());
        }
    }
}
