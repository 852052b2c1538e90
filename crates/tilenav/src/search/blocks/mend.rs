//! Keeps a block search true under edits.
//!
//! The blocks that an edit touches are read and expanded again, which spreads the ways that have got cheaper. Before that, each tile
//! to which no step fits any more loses its distance, and then so may its neighbours.

use super::unit::FAR;
use super::{BlockSearch, Distance, Place, STRIDE, Site};
use crate::geometry::{Extent, Mask, Point};
use crate::index::Graph;
use crate::rules::BlockSteps;
use crate::search::{Forward, Node, Successors};
use crate::store::{Changes, Window};
use crate::{Budget, Direction};

/// The work of looking for a tile's way, and of cutting it.
const CHECK_WORK: u64 = 25;
const CUT_WORK: u64 = 60;
/// Cutting so many tiles takes as long as searching a block anew.
const CUTS_A_BLOCK: usize = 3;

impl BlockSearch {
    /// Takes note of edits, which must have left the seeds and the ends as they were.
    pub fn note_edits(&mut self, graph: &Graph, changes: Changes, budget: &mut Budget) {
        if self.seed_costs.is_empty() {
            self.seed_costs.extend(self.seeds.iter().copied().filter(|seed| seed.1 > 0));
        }
        for edit in changes.extents(graph.layout()).flat_map(|edit| graph.on_levels_near(edit)) {
            let near = edit.grown(graph.mover.size as i32, 1);
            let Some(level) = graph.layout().level(edit.level) else {
                budget.spend(self.doubt(graph, near));
                continue;
            };
            let corner = level.lattice().pos(near.low, near.level);
            for image in level.shape.images(corner) {
                budget.spend(
                    self.doubt(graph, Extent { low: image, high: near.high + (image - near.low), ..near }),
                );
            }
            if graph.store.links.count_on(edit.level) > 0 {
                budget.spend(10 * near.area());
                for link in level.tiles_in(near.low, near.high).flat_map(|pos| graph.store.links.at(pos)) {
                    for end in [link.from, link.to].map(|pos| graph.layout().cell(pos)).into_iter().flatten()
                    {
                        let Site { level, point } = Site::of(graph.layout(), end);
                        budget.spend(self.doubt(graph, Extent::at(level, point)));
                    }
                }
            }
        }
        if self.best.is_some() && !self.unkeyed.is_empty() {
            self.plant(graph.layout());
        }
    }

    /// Says that keys in the open list may be too high for the estimate as it is now.
    pub fn doubt_keys(&mut self, graph: &Graph) {
        // Once an end is known, edges that cannot beat it are not even handed on.
        if self.best.is_some() {
            return self.plant(graph.layout());
        }
        let blocks = &self.blocks;
        self.unkeyed.extend(
            self.open.iter().map(|entry| !(entry.0 as u32)).filter(|&id| blocks[id as usize].key < FAR),
        );
    }

    /// Has the blocks in a box read again, and returns the work.
    fn doubt(&mut self, graph: &Graph, extent: Extent) -> u64 {
        let (first, last) = (self.home_corner(extent.low - Point::splat(1)), self.home_corner(extent.high));
        let (span, mut work) = (last - first, 0u64);
        for shift in Point::span(Point::default(), Point { x: span.x / STRIDE, y: span.y / STRIDE }) {
            work += 10;
            let Some(&id) = self.ids.get(&Site { level: extent.level, point: first + shift * STRIDE }) else {
                continue;
            };
            let block = &mut self.blocks[id as usize];
            block.window = Window::new(graph.layout(), extent.level, block.window.corner);
            block.is_read = false;
            block.steps = BlockSteps::default();
            let tiles = block.window.overlap(extent);
            for tile in tiles.keep(|tile| block.distances.as_flattened()[tile] < FAR) {
                self.suspects.push(Place { block: id, tile: tile as u8 });
                if !self.passages.is_empty() {
                    self.passages.remove(&Site { level: extent.level, point: block.window.point(tile) });
                }
            }
            self.unkeyed.push(id);
        }
        // The look-ups for a tile that lies far off are lost in the work of resuming at all.
        work.saturating_sub(40)
    }

    /// Tells whether it has come to an end. Every block that has ever been expanded must be read.
    #[inline(never)]
    pub(super) fn cut_lost_ways(&mut self, graph: &Graph, budget: &mut Budget) -> bool {
        while let Some(suspect) = self.suspects.pop_if(|_| !budget.is_spent()) {
            let (block, tile) = (&mut self.blocks[suspect.block as usize], usize::from(suspect.tile));
            // All that lies round a tile which has been closed is under suspicion already.
            if block.is_read && block.steps.costs.as_flattened()[tile] == 0.0 {
                block.distances.as_flattened_mut()[tile] = FAR;
                budget.spend(3);
                continue;
            }
            budget.spend(CHECK_WORK);
            let distance = self.distance(suspect);
            let is_seed = || {
                let site = self.site(suspect);
                self.places(site).any(|place| self.distance(place) == 0)
                    || self.seed_distance(site) <= distance
            };
            if distance == FAR || self.parent(suspect, Direction::East).is_some() || is_seed() {
                continue;
            }
            self.cut += 1;
            if self.cut > 64 + CUTS_A_BLOCK * self.blocks.len() {
                self.plant(graph.layout());
                break;
            }
            budget.spend(CUT_WORK);
            self.cut_way(graph, self.site(suspect));
        }
        if self.suspects.is_empty() {
            self.cut = 0;
        }
        self.suspects.is_empty()
    }

    /// What a tile is reached for with no step, unless that is nothing.
    fn seed_distance(&self, site: Site) -> Distance {
        self.seed_costs.get(&site).map_or(FAR, |&cost| self.unit.of(cost))
    }

    fn cut_way(&mut self, graph: &Graph, site: Site) {
        let own = self.seed_distance(site);
        let mut places = [None; 4];
        self.places(site).zip(&mut places).for_each(|(place, slot)| *slot = Some(place));
        let mut portal = None;
        for Place { block: id, tile } in places.into_iter().flatten() {
            let (block, tile) = (&mut self.blocks[id as usize], usize::from(tile));
            let distances = block.distances.as_flattened_mut();
            let lost = std::mem::replace(&mut distances[tile], own);
            let children = Mask::only(tile).grown().keep(|other| (lost..FAR).contains(&distances[other]));
            self.suspects.extend(children.map(|other| Place { block: id, tile: other as u8 }));
            self.unkeyed.extend((self.unkeyed.last() != Some(&id)).then_some(id));
            let cell = block.window.cell(tile);
            portal = portal
                .or((block.steps.portals.has(tile) || !block.is_read || self.flight.is_some())
                    .then_some(cell));
        }
        // The far end of a link may have come by this tile, and may have another way to offer it.
        let Some(cell) = portal.filter(|&cell| graph.is_open(cell)) else { return };
        for is_reversed in [false, true] {
            Forward::all(graph).reversed_if(is_reversed).expand(Node::root(cell), |edge| {
                for place in self.places(Site::of(graph.layout(), edge.to)).collect::<Vec<_>>() {
                    self.suspects.push(place);
                    self.unkeyed.push(place.block);
                }
            });
        }
    }
}
