//! Tells the flock where those are whom its discs track.

use bevy::ecs::entity::{EntityHashMap, MapEntities};
use bevy::prelude::*;
use tilenav::steer::{Flock, QuarryId};

use super::Discs;
use crate::NavGrid;
use crate::sources::{Locator, Round};

#[derive(Clone, Debug, Default)]
pub(super) struct Quarries {
    /// In the order in which they were first tracked.
    list: Vec<(Entity, QuarryId)>,
    ids: EntityHashMap<QuarryId>,
}

impl Quarries {
    pub fn id(&mut self, flock: &mut Flock, entity: Entity) -> QuarryId {
        *self.ids.entry(entity).or_insert_with(|| {
            let id = flock.add_quarry();
            self.list.push((entity, id));
            id
        })
    }
}

impl MapEntities for Quarries {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.list.iter_mut().for_each(|(entity, _)| entity.map_entities(mapper));
        self.ids = self.list.iter().copied().collect();
    }
}

pub(super) fn follow_quarries(
    (grid, time): (Res<NavGrid>, Res<Time>),
    locator: Locator,
    mut discs: ResMut<Discs>,
) {
    let Discs { flock, quarries: Quarries { list, ids }, .. } = &mut *discs;
    list.retain(|&(entity, id)| {
        if flock.release_quarry(id) {
            ids.remove(&entity);
            return false;
        }
        let target = locator.body(&grid, entity).map(|(anchor, footprint)| {
            let wrapped = grid
                .map
                .level(anchor.level.core())
                .map_or(anchor.core(), |level| level.wrapped(anchor.core()));
            Round::target(locator.round(&grid, entity, anchor), footprint.area(wrapped))
        });
        flock.move_quarry(&grid.map, id, target, time.delta_secs());
        true
    });
}
