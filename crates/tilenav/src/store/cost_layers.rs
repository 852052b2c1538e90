//! Costs that count for some movers only.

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
    pages: FixedMap<PageKey, Box<Page>>,
    /// How many tiles of each layer are infinitely dear.
    blocked: FixedMap<CostLayer, usize>,
}

impl CostLayers {
    #[inline]
    pub fn get(&self, layer: CostLayer, pos: Pos) -> f32 {
        let (key, place) = locate(layer, pos);
        self.pages.get(&key).map_or(0.0, |page| page.costs[place])
    }

    pub fn blocks_any(&self, layer: CostLayer) -> bool {
        self.blocked.get(&layer).is_some_and(|&count| count > 0)
    }

    /// Tells whether that changed anything.
    #[inline]
    pub fn set(&mut self, layer: CostLayer, pos: Pos, cost: f32) -> bool {
        let old = self.get(layer, pos);
        if old == cost {
            return false;
        }
        let (key, place) = locate(layer, pos);
        let page = self.pages.entry(key).or_insert_with(|| Box::new(Page { costs: [0.0; _], used: 0 }));
        page.costs[place] = cost;
        page.used = page.used + usize::from(cost != 0.0) - usize::from(old != 0.0);
        if page.used == 0 {
            self.pages.remove(&key);
        }
        if old.is_infinite() != cost.is_infinite() {
            let count = self.blocked.entry(layer).or_default();
            *count = *count + usize::from(cost.is_infinite()) - usize::from(old.is_infinite());
        }
        true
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
