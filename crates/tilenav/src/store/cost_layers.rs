//! Costs that count for some movers only.

use std::sync::Arc;

use super::chunk::{CHUNK_AREA, CHUNK_SIDE, FixedMap};
use crate::{Level, Pos};

/// Names a layer of costs, such as one team's threat map, that counts only for the movers that ask for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct CostLayer(pub u8);

type PageKey = (CostLayer, Level, [i32; 2]);

#[derive(Clone, Debug)]
struct Page {
    costs: [f32; CHUNK_AREA],
    /// How many of them are not 0.
    used: usize,
}

#[inline]
fn locate(layer: CostLayer, Pos { x, y, level }: Pos) -> (PageKey, usize) {
    let place = y.rem_euclid(CHUNK_SIDE) * CHUNK_SIDE + x.rem_euclid(CHUNK_SIDE);
    ((layer, level, [x & -CHUNK_SIDE, y & -CHUNK_SIDE]), place as usize)
}

/// Kept by position, so that they outlast the tiles beneath them.
#[derive(Clone, Debug, Default)]
pub(crate) struct CostLayers {
    pages: FixedMap<PageKey, Arc<Page>>,
    /// How many tiles of each layer are infinitely costly.
    blocked: FixedMap<CostLayer, usize>,
}

impl CostLayers {
    #[inline]
    pub fn get(&self, layer: CostLayer, pos: Pos) -> f32 {
        self.page(layer, pos)[locate(layer, pos).1]
    }

    /// The square of costs that holds a tile's.
    #[inline]
    pub(super) fn page(&self, layer: CostLayer, pos: Pos) -> &[f32; CHUNK_AREA] {
        self.pages.get(&locate(layer, pos).0).map_or(&[0.0; _], |page| &page.costs)
    }

    pub fn blocks_any(&self, layer: CostLayer) -> bool {
        self.blocked.get(&layer).is_some_and(|&count| count > 0)
    }

    /// Tells of each tile whose cost that changes.
    pub fn set(
        &mut self,
        layer: CostLayer,
        costs: impl Iterator<Item = (Pos, f32)>,
        mut changed: impl FnMut(Pos),
    ) {
        let mut costs = costs.peekable();
        while let Some(&(first, cost)) = costs.peek() {
            // A page that a snapshot shares is copied only if it changes.
            if self.get(layer, first) == cost {
                costs.next();
                continue;
            }
            let key = locate(layer, first).0;
            let page = self.pages.entry(key).or_insert_with(|| Arc::new(Page { costs: [0.0; _], used: 0 }));
            let (page, blocked) = (Arc::make_mut(page), self.blocked.entry(layer).or_default());
            while let Some((pos, cost)) = costs.next_if(|next| locate(layer, next.0).0 == key) {
                let old = &mut page.costs[locate(layer, pos).1];
                if *old != cost {
                    page.used = page.used + usize::from(cost != 0.0) - usize::from(*old != 0.0);
                    *blocked = *blocked + usize::from(cost.is_infinite()) - usize::from(old.is_infinite());
                    *old = cost;
                    changed(pos);
                }
            }
            if page.used == 0 {
                self.pages.remove(&key);
            }
        }
    }

    /// The tiles of a layer whose cost is not 0, in a fixed order.
    pub fn tiles(&self, layer: CostLayer) -> Vec<Pos> {
        let mut pages: Vec<_> = self.pages.iter().filter(|(key, _)| key.0 == layer).collect();
        pages.sort_unstable_by_key(|(key, _)| **key);
        let tiles = pages.into_iter().flat_map(|(&(_, level, [x, y]), page)| {
            let used = page.costs.iter().zip(0..).filter(|(cost, _)| **cost != 0.0);
            used.map(move |(_, place)| Pos { x: x + place % CHUNK_SIDE, y: y + place / CHUNK_SIDE, level })
        });
        tiles.collect()
    }

    pub fn bytes(&self) -> usize {
        self.pages.len() * size_of::<(PageKey, Page)>()
    }
}
