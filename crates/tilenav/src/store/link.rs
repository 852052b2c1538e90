use std::collections::BTreeMap;

use super::link_kinds::{Access, LinkGroup, LinkKinds};
use crate::{Lattice, Level, Pos, Terrain};

/// A one-way jump between two tiles, on any levels. Two of them make a two-way link.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// Where it is entered.
    pub from: Pos,
    /// Where it comes out.
    pub to: Pos,
    /// What it costs in all, in straight steps.
    pub cost: f32,
    /// A mover's rule for this terrain bans the link or multiplies its cost.
    pub terrain: Terrain,
    /// Whether only movers with a rule that allows or prices its terrain may take it.
    pub is_restricted: bool,
}

impl Link {
    /// A link that every mover can take.
    pub const fn new(from: Pos, to: Pos, cost: f32) -> Self {
        Self { from, to, cost, terrain: Terrain::GROUND, is_restricted: false }
    }

    pub(crate) const fn access(&self) -> Access {
        Access { terrain: self.terrain, is_restricted: self.is_restricted }
    }

    /// Links at one tile are kept in this order, so that paths do not depend on the order in which they were added.
    fn key(&self) -> (Pos, Pos, Access, u32) {
        (self.from, self.to, self.access(), self.cost.to_bits())
    }
}

/// Links by both their ends. The ends need not be on the map.
#[derive(Clone, Debug, Default)]
pub(crate) struct Links {
    by_end: BTreeMap<(Level, Pos), Vec<Link>>,
    kinds: BTreeMap<Level, LinkKinds>,
    /// Pairs of tiles with a link one way, and no like link back.
    unpaired: usize,
}

impl Links {
    pub fn is_empty(&self) -> bool {
        self.by_end.is_empty()
    }

    pub fn all_two_way(&self) -> bool {
        self.unpaired == 0
    }

    /// The links that start or end at `pos`.
    pub fn at(&self, pos: Pos) -> &[Link] {
        self.by_end.get(&(pos.level, pos)).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Link> {
        self.by_end.iter().flat_map(|(&(_, pos), links)| links.iter().filter(move |link| link.from == pos))
    }

    /// The links that start or end on a level, each once.
    pub fn on(&self, level: Level) -> impl Iterator<Item = &Link> {
        let ends = self.by_end.range((level, Pos::new(i32::MIN, i32::MIN))..);
        ends.take_while(move |(end, _)| end.0 == level).flat_map(move |(&(_, pos), links)| {
            links.iter().filter(move |link| link.from == pos || link.from.level != level)
        })
    }

    pub fn count_on(&self, level: Level) -> usize {
        self.groups_on(level).map(|(_, group)| group.count).sum()
    }

    pub fn groups_on(&self, level: Level) -> impl Iterator<Item = (Access, &LinkGroup)> + Clone {
        self.kinds
            .get(&level)
            .into_iter()
            .flat_map(|kinds| &kinds.groups)
            .map(|(&access, group)| (access, group))
    }

    /// The one by which the spans of a level's links are measured.
    pub fn lattice_of(&self, level: Level) -> Lattice {
        self.kinds.get(&level).map(|kinds| kinds.lattice).unwrap_or_default()
    }

    pub fn set_lattice(&mut self, level: Level, lattice: Lattice) {
        let mut kinds = LinkKinds::new(lattice);
        self.on(level).for_each(|link| kinds.add(link));
        self.kinds.insert(level, kinds);
    }

    pub fn add(&mut self, link: Link) {
        self.edit_ends(link, LinkKinds::add, |links, place| links.insert(place, link));
    }

    pub fn remove(&mut self, link: Link) {
        if self.at(link.from).binary_search_by_key(&link.key(), Link::key).is_ok() {
            self.edit_ends(link, LinkKinds::remove, |links, place| _ = links.remove(place));
        }
    }

    /// Whether a like link leads between the two ends of this one in just one direction.
    fn is_unpaired(&self, link: &Link) -> bool {
        let has = |from: Pos, to: Pos| {
            let route = |other: &Link| (other.from, other.to, other.access());
            self.at(from).binary_search_by_key(&(from, to, link.access()), route).is_ok()
        };
        has(link.from, link.to) != has(link.to, link.from)
    }

    fn edit_ends(
        &mut self,
        link: Link,
        count: fn(&mut LinkKinds, &Link),
        edit: impl Fn(&mut Vec<Link>, usize),
    ) {
        if link.from == link.to {
            return;
        }
        count(self.kinds.entry(link.from.level).or_default(), &link);
        if link.to.level != link.from.level {
            count(self.kinds.entry(link.to.level).or_default(), &link);
        }
        self.unpaired -= usize::from(self.is_unpaired(&link));
        for end in [link.from, link.to].map(|pos| (pos.level, pos)) {
            let links = self.by_end.entry(end).or_default();
            edit(links, links.partition_point(|other| other.key() < link.key()));
            if links.is_empty() {
                self.by_end.remove(&end);
            }
        }
        self.unpaired += usize::from(self.is_unpaired(&link));
    }
}
