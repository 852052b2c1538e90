use std::collections::BTreeMap;

use crate::{Pos, Terrain};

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
}

impl Link {
    /// A link that every mover can take.
    pub const fn new(from: Pos, to: Pos, cost: f32) -> Self {
        Self { from, to, cost, terrain: Terrain::GROUND }
    }
}

/// Links by both their ends. The ends need not be on the map.
#[derive(Clone, Debug, Default)]
pub(crate) struct Links {
    by_end: BTreeMap<Pos, Vec<Link>>,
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
        self.by_end.get(&pos).map_or(&[], Vec::as_slice)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Link> {
        self.by_end.iter().flat_map(|(&pos, links)| links.iter().filter(move |link| link.from == pos))
    }

    pub fn add(&mut self, link: Link) {
        // A fixed order makes paths independent of the order in which links were added.
        let key = |link: &Link| (link.from, link.to, link.cost.to_bits(), link.terrain);
        self.edit_ends(link, |links| {
            links.insert(links.partition_point(|other| key(other) < key(&link)), link);
        });
    }

    pub fn remove(&mut self, link: Link) {
        self.edit_ends(link, |links| {
            if let Some(index) = links.iter().position(|other| *other == link) {
                links.remove(index);
            }
        });
    }

    fn edit_ends(&mut self, link: Link, edit: impl Fn(&mut Vec<Link>)) {
        if link.from == link.to {
            return;
        }
        for end in [link.from, link.to] {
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
    let undoes =
        |back: &Link, link: &Link| (back.from, back.to, back.terrain) == (link.to, link.from, link.terrain);
    links.iter().filter(|link| !links.iter().any(|back| undoes(back, link))).count()
}
