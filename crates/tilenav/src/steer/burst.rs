//! Spreads out a heap of discs that were put on one tile.
//!
//! Contacts would take time in step with the square of their number, and push them apart only layer by layer. So each
//! walks to a free tile of its own, and passes through the others until it is there.

use std::f32::consts::PI;

use super::body::Body;
use super::disc::Disc;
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
        let mut newcomers = std::mem::take(&mut self.newcomers);
        newcomers
            .retain(|&id| self.disc(id).is_some_and(|disc| !disc.is_frozen() && disc.spot.cell.is_some()));
        let tile = |id: DiscId| self.discs[id.index()].spot.pos;
        newcomers.sort_unstable_by_key(|&id| (tile(id), id.0));
        newcomers.dedup();
        let is_heap =
            |heap: &&[DiscId]| heap.iter().map(|id| self.discs[id.index()].cover()).sum::<f32>() > HEAPED;
        let heaps: Vec<_> = newcomers.chunk_by(|&a, &b| tile(a) == tile(b)).filter(is_heap).collect();
        let mut covered = FixedMap::default();
        for heap in heaps {
            let mut left = heap.to_vec();
            while let Some(mover) = left.first().map(|id| self.discs[id.index()].mover.clone()) {
                let alike: Vec<_> = left.extract_if(.., |id| self.discs[id.index()].mover == mover).collect();
                let ways = self.ways_to_room(map, &alike, &mut covered);
                // If there is too little room, all of it is shared.
                for (id, way) in alike.into_iter().zip(ways.into_iter().cycle()) {
                    self.discs[id.index()].sidestep = Some(Box::new(Sidestep::along(way, Solidity::Ghost)));
                }
            }
        }
    }

    /// The tiles to a place for each of some discs that share a tile and a mover, the nearest first.
    fn ways_to_room(&self, map: &Map, ids: &[DiscId], covered: &mut FixedMap<Pos, f32>) -> Vec<Vec<Pos>> {
        let first = &self.discs[ids[0].index()];
        let (rules, body) = (first.rules(map).for_search(false), Body::of(ids[0], first, 0.0));
        let (Some(start), mut ends) = (first.spot.cell, Vec::<Slot>::new()) else { return Vec::new() };
        let (level, far_corner) = (rules.layout().level_of(start), Point::splat(first.mover.size as i32 - 1));
        map.scratch_pool.with(|scratch| {
            let hand_out = |slot, node: Node| {
                let (pos, low) = (level.pos(node.cell()), level.point(node.cell()));
                let is_taken =
                    self.neighbours.overlaps(&body, first.centre_at((pos, Vector::ZERO)), |other| {
                        self.disc(other.id).is_some_and(|other| other.spot.pos != first.spot.pos)
                    });
                while let Some(cover) = ids.get(ends.len()).map(|id| self.discs[id.index()].cover())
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
                ends.len() == ids.len()
            };
            let (tree, budget) = (&mut scratch.tree, &mut Budget::new(WORK_EACH * ids.len() as u64));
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
