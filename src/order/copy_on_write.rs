use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use bevy::ecs::entity::{EntityMapper, MapEntities};

/// A large value that seldom changes, which a snapshot can share.
#[derive(Clone, Debug, Default)]
pub(crate) struct CopyOnWrite<T>(Arc<T>);

impl<T> From<T> for CopyOnWrite<T> {
    fn from(value: T) -> Self {
        Self(Arc::new(value))
    }
}

impl<T> Deref for CopyOnWrite<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T: Clone> DerefMut for CopyOnWrite<T> {
    fn deref_mut(&mut self) -> &mut T {
        Arc::make_mut(&mut self.0)
    }
}

impl<T: Clone + MapEntities> MapEntities for CopyOnWrite<T> {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        T::map_entities(self, mapper);
    }
}
