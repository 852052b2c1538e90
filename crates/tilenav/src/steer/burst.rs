//! Spreads out a heap of discs that were put on one tile.
//!
//! Contacts would take time in step with the square of their number, and push them apart only layer by layer. So each
//! walks to a free tile of its own, and passes through the others until it is there.

use std::f32::consts::PI;

use super::body::Body;
use super::disc::{Disc, Layers};
use super::make_way::{Sidestep, Solidity};
use super::{DiscId, Flock};
use crate::geometry::{Point, Vector};
use crate::queue::QueueOrder;
use crate::rules::Arrival;
use crate::search::{Edge, Forward, Node, RunOptions, Slot, Successors, ZeroEstimate};
use crate::steer::DiscRules;
use crate::store::FixedMap;
use crate::{Budget, Map, Pos, cost};

/// Discs on one tile are a heap if they would cover it so many times. Afterward they cover at most this share of each.
const HEAPED: f32 = 3.0;
const SPREAD: f32 = 0.6;
/// The work allowed for finding a place for each.
const WORK_EACH: u64 = 20_000;

/// The steps that a disc can take unbidden.
struct Strolls<'a>(&'a DiscRules<'a>);

impl Successors for Strolls<'_> {
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        Forward::all(self.0).expand(node, |edge| {
            if matches!(edge.arrival, Arrival::Step(_)) && !self.0.forbids(node.cell(), edge.to) {
                offer(edge);
            }
        })
    }
}

impl Disc {
    /// The share of each tile of its footprint that it covers.
    fn cover(&self) -> f32 {
        PI * (self.settings.radius / self.mover.size as f32).powi(2)
    }
}

impl Flock {
    pub(super) fn burst_heaps(&mut self, map: &Map) {
        let mut ids = std::mem::take(&mut self.newcomers);
        ids.sort_unstable_by_key(|id| id.0);
        ids.dedup();
        let is_in_the_way = |disc: &Disc| {
            let Layers { is_in, avoids } = disc.settings.layers;
            !disc.is_frozen() && disc.spot.cell.is_some() && is_in & avoids != 0
        };
        let mut newcomers: Vec<(DiscId, &Disc)> = ids
            .into_iter()
            .filter_map(|id| Some((id, self.disc(id).filter(|disc| is_in_the_way(disc))?)))
            .collect();
        newcomers.sort_by_key(|(_, disc)| disc.spot.pos);
        let is_heap =
            |heap: &&[(DiscId, &Disc)]| heap.iter().map(|(_, disc)| disc.cover()).sum::<f32>() > HEAPED;
        let (mut covered, mut walks) = (FixedMap::default(), Vec::new());
        for heap in newcomers.chunk_by(|a, b| a.1.spot.pos == b.1.spot.pos).filter(is_heap) {
            let mut left = heap.to_vec();
            while let Some(&(_, first)) = left.first() {
                let alike: Vec<_> = left
                    .extract_if(.., |(_, disc)| std::ptr::eq(*disc, first) || disc.mover == first.mover)
                    .collect();
                let ways = self.ways_to_room(map, &alike, &mut covered);
                // If there is too little room, all of it is shared.
                walks.extend(alike.into_iter().map(|(id, _)| id).zip(ways.into_iter().cycle()));
            }
        }
        for (id, way) in walks {
            if let Some(disc) = self.disc_mut(id) {
                disc.sidestep = Some(Box::new(Sidestep::along(way, Solidity::Ghost)));
            }
        }
    }

    /// The tiles to a place for each of some discs that share a tile and a mover, the nearest first.
    fn ways_to_room(
        &self,
        map: &Map,
        heap: &[(DiscId, &Disc)],
        covered: &mut FixedMap<Pos, f32>,
    ) -> Vec<Vec<Pos>> {
        let (id, first) = heap[0];
        let (rules, body) = (first.rules(map).for_search(false), Body::of(id, first));
        let (Some(start), mut ends) = (first.spot.cell, Vec::<Slot>::new()) else { return Vec::new() };
        let (level, far_corner) = (rules.layout().level_of(start), Point::splat(first.mover.size as i32 - 1));
        map.scratch_pool.with(|scratch| {
            let hand_out = |slot, node: Node| {
                let (pos, low) = (level.pos(node.cell()), level.point(node.cell()));
                let is_taken =
                    self.neighbours.overlaps(&body, first.centre_at((pos, Vector::ZERO)), |other| {
                        self.disc(other.id).is_some_and(|other| other.spot.pos != first.spot.pos)
                    });
                while let Some(cover) = heap.get(ends.len()).map(|(_, disc)| disc.cover())
                    && !is_taken
                    && first.may_rest_on(map, pos)
                    && level
                        .tiles_in(low, low + far_corner)
                        .all(|tile| covered.get(&tile).is_none_or(|sum| sum + cover <= SPREAD))
                {
                    level
                        .tiles_in(low, low + far_corner)
                        .for_each(|tile| *covered.entry(tile).or_default() += cover);
                    ends.push(slot);
                }
                ends.len() == heap.len()
            };
            let (tree, budget) = (&mut scratch.tree, &mut Budget::new(WORK_EACH * heap.len() as u64));
            tree.reset(rules.layout().len(), cost::STRAIGHT / 8, QueueOrder::Exact);
            tree.add_start(start, 0, 0);
            tree.run(&Strolls(&rules), &ZeroEstimate, hand_out, RunOptions::ONCE, budget);
            let way_to = |&end: &Slot| {
                let mut tiles: Vec<Pos> = tree.ancestors(end).map(|node| level.pos(node.cell())).collect();
                tiles.reverse();
                tiles
            };
            ends.iter().map(way_to).collect()
        })
    }
}
