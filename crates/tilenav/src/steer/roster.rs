//! The discs by their numbers. Unlike a slab, it can be cut into batches.

use super::DiscId;
use super::disc::Disc;

#[derive(Clone, Debug, Default)]
pub(super) struct Roster {
    slots: Vec<Option<Disc>>,
    vacant: Vec<DiscId>,
}

impl Roster {
    pub fn is_empty(&self) -> bool {
        self.slots.len() == self.vacant.len()
    }

    pub fn insert(&mut self, disc: impl FnOnce(DiscId) -> Disc) -> DiscId {
        let id = self.vacant.pop().unwrap_or(DiscId(self.slots.len() as u32));
        self.slots.resize_with(self.slots.len().max(id.index() + 1), || None);
        self.slots[id.index()] = Some(disc(id));
        id
    }

    pub fn remove(&mut self, id: DiscId) -> Option<Disc> {
        self.slots.get_mut(id.index())?.take().inspect(|_| self.vacant.push(id))
    }

    #[inline]
    pub fn get(&self, number: usize) -> Option<&Disc> {
        self.slots.get(number)?.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, number: usize) -> Option<&mut Disc> {
        self.slots.get_mut(number)?.as_mut()
    }

    #[inline]
    pub fn pair_mut(&mut self, ids: [DiscId; 2]) -> Option<(&mut Disc, &mut Disc)> {
        let [first, second] = self.slots.get_disjoint_mut(ids.map(DiscId::index)).ok()?;
        first.as_mut().zip(second.as_mut())
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Disc> {
        self.slots.iter_mut().flatten()
    }

    pub fn slots_mut(&mut self) -> &mut [Option<Disc>] {
        &mut self.slots
    }
}
