use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;

use crate::id::NavId;

/// Which entity each agent of a crowd or a flock is, by the number that it has there.
#[derive(Clone, Debug)]
pub(crate) struct Roster<Id> {
    seats: Vec<Option<(Id, NavId)>>,
    /// Those who have left, and have yet to be taken out.
    gone: Vec<(Id, NavId)>,
}

impl<Id> Default for Roster<Id> {
    fn default() -> Self {
        Self { seats: Vec::new(), gone: Vec::new() }
    }
}

impl<Id: Copy> Roster<Id> {
    pub fn seat(&mut self, number: usize, id: Id, owner: NavId) {
        self.seats.resize(self.seats.len().max(number + 1), None);
        self.seats[number] = Some((id, owner));
    }

    pub fn release(&mut self, number: usize) {
        self.gone.extend(self.seats.get_mut(number).and_then(Option::take));
    }

    /// Those who have left, in an order that does not depend on how the game went through them.
    pub fn take_gone(&mut self) -> impl Iterator<Item = Id> {
        self.gone.sort_unstable_by_key(|gone| gone.1);
        self.gone.drain(..).map(|gone| gone.0)
    }

    #[inline]
    pub fn owner(&self, number: usize) -> Option<NavId> {
        self.seats.get(number).copied().flatten().map(|seat| seat.1)
    }

    /// The seats by number, the empty ones too.
    pub fn seats(&self) -> &[Option<(Id, NavId)>] {
        &self.seats
    }
}

impl<Id> MapEntities for Roster<Id> {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        self.seats.iter_mut().flatten().for_each(|seat| seat.1.map_entities(mapper));
    }
}
