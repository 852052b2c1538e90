use std::collections::BTreeMap;

use super::link_kinds::{LinkKinds, Span};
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
}

/// Links by both their ends. The ends need not be on the map.
#[derive(Clone, Debug, Default)]
pub(crate) struct Links {
    by_end: BTreeMap<(Level, Pos), Vec<Link>>,
    kinds: BTreeMap<Level, LinkKinds>,
    /// Ends of links that have no like link back.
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
        self.kinds.get(&level).map_or(0, LinkKinds::count)
    }

    /// Each kind of link on a level: its terrain, its span and its lowest cost.
    pub fn kinds_on(&self, level: Level) -> impl Iterator<Item = (Terrain, Span, f32)> {
        self.kinds.get(&level).into_iter().flat_map(LinkKinds::iter)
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
        // A fixed order makes paths independent of the order in which links were added.
        let key = |link: &Link| (link.from, link.to, link.cost.to_bits(), link.terrain, link.is_restricted);
        self.edit_ends(link, LinkKinds::add, |links| {
            links.insert(links.partition_point(|other| key(other) < key(&link)), link);
        });
    }

    pub fn remove(&mut self, link: Link) {
        if self.at(link.from).contains(&link) {
            self.edit_ends(link, LinkKinds::remove, |links| {
                if let Some(index) = links.iter().position(|other| *other == link) {
                    links.remove(index);
                }
            });
        }
    }

    fn edit_ends(&mut self, link: Link, count: fn(&mut LinkKinds, &Link), edit: impl Fn(&mut Vec<Link>)) {
        if link.from == link.to {
            return;
        }
        count(self.kinds.entry(link.from.level).or_default(), &link);
        if link.to.level != link.from.level {
            count(self.kinds.entry(link.to.level).or_default(), &link);
        }
        for end in [link.from, link.to].map(|pos| (pos.level, pos)) {
            let links = self.by_end.entry(end).or_default();
            self.unpaired -= count_unpaired(links);
            edit(links);
            self.unpaired += count_unpaired(links);
            if links.is_empty() {
                self.by_end.remove(&end);
            }
        }
    }
}

fn count_unpaired(links: &[Link]) -> usize {
    let undoes = |back: &Link, link: &Link| {
        (back.from, back.to, back.terrain, back.is_restricted)
            == (link.to, link.from, link.terrain, link.is_restricted)
    };
    links.iter().filter(|link| !links.iter().any(|back| undoes(back, link))).count()
}
