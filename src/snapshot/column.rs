//! The values that one type of component has on all entities.

use std::marker::PhantomData;

use bevy::ecs::component::Mutable;
use bevy::ecs::entity::{EntityHashSet, MapEntities};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::QueryFilter;
use bevy::prelude::*;

/// Leads from the snapshot's entities to the world's. Without one, they are the same.
pub(super) struct Mapper<'a>(pub Option<&'a mut dyn EntityMapper>);

impl Mapper<'_> {
    #[inline]
    pub fn get(&mut self, entity: Entity) -> Entity {
        self.0.as_mut().map_or(entity, |mapper| mapper.get_mapped(entity))
    }

    pub fn map(&mut self, value: &mut impl MapEntities) {
        if let Some(mapper) = &mut self.0 {
            value.map_entities(mapper);
        }
    }
}

pub(super) trait Restore: Send + Sync {
    /// Inserts and removes the component, so that the same entities have it. Newcomers are left as they are.
    fn restore_presence(&self, world: &mut World, mapper: &mut Mapper, newcomers: &EntityHashSet);

    /// Overwrites its values, which runs no hook.
    fn restore_values(&self, world: &mut World, mapper: &mut Mapper);
}

/// Of the entities that pass `F`.
pub(super) struct Column<C, F, K = fn(&C) -> C> {
    /// Apart from the values, which are large and not needed to tell who has one.
    entities: Vec<Entity>,
    values: Vec<C>,
    /// Its type is a parameter, so that a value is copied straight into its place.
    copy: K,
    /// What its removal hook would have done, for an entity that is gone.
    on_lost: Option<fn(&C, &mut World)>,
    filter: PhantomData<fn() -> F>,
}

impl<C: Component, F: QueryFilter, K: Fn(&C) -> C> Column<C, F, K> {
    pub fn take(world: &mut World, copy: K) -> Self {
        let mut query = world.query_filtered::<(Entity, &C), (F, Allow<Disabled>)>();
        let count = query.iter(world).size_hint().1.unwrap_or(0);
        let (mut entities, mut values) = (Vec::with_capacity(count), Vec::with_capacity(count));
        query.iter(world).for_each(|(entity, value)| {
            entities.push(entity);
            values.push(copy(value));
        });
        Self { entities, values, copy, on_lost: None, filter: PhantomData }
    }

    fn rows(&self) -> impl Iterator<Item = (Entity, &C)> {
        self.entities().zip(&self.values)
    }

    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.entities.iter().copied()
    }

    #[inline]
    fn mapped(&self, value: &C, mapper: &mut Mapper) -> C {
        let mut value = (self.copy)(value);
        if let Some(mapper) = &mut mapper.0 {
            C::map_entities(&mut value, mapper);
        }
        value
    }

    /// `holds` tells whether a value that an entity has now may stay.
    fn insert_and_remove(
        &self,
        world: &mut World,
        mapper: &mut Mapper,
        newcomers: &EntityHashSet,
        holds: impl Fn(&C, &C, &mut Mapper) -> bool,
    ) {
        let mut query = world.query_filtered::<(Entity, &C), (F, Allow<Disabled>)>();
        let (mut present, mut missing) = (0, Vec::new());
        for (entity, saved) in self.rows() {
            let entity = mapper.get(entity);
            match query.get_manual(world, entity) {
                Ok((_, value)) if holds(value, saved, mapper) => present += 1,
                _ => missing.push((entity, saved)),
            }
        }
        if query.iter(world).count() > present {
            let own: EntityHashSet = self.entities().map(|entity| mapper.get(entity)).collect();
            let all = query.iter(world).map(|row| row.0);
            for entity in all.filter(|it| !own.contains(it) && !newcomers.contains(it)).collect::<Vec<_>>() {
                world.get_entity_mut(entity).into_iter().for_each(|mut entity| _ = entity.remove::<C>());
            }
        }
        for (entity, saved) in missing {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert(self.mapped(saved, mapper));
            }
        }
    }
}

impl<C: Component<Mutability = Mutable>, F: QueryFilter, K: Fn(&C) -> C + Send + Sync> Restore
    for Column<C, F, K>
{
    fn restore_presence(&self, world: &mut World, mapper: &mut Mapper, newcomers: &EntityHashSet) {
        self.insert_and_remove(world, mapper, newcomers, |_, _, _| true);
    }

    fn restore_values(&self, world: &mut World, mapper: &mut Mapper) {
        if self.values.is_empty() {
            return;
        }
        let (mut query, mut lost) = (world.query_filtered::<&mut C, Allow<Disabled>>(), Vec::new());
        let mut values = query.query_mut(&mut *world);
        for (entity, saved) in self.rows() {
            match values.get_mut(mapper.get(entity)) {
                Ok(mut value) => *value = self.mapped(saved, mapper),
                Err(_) => lost.extend(self.on_lost.map(|on_lost| (on_lost, saved))),
            }
        }
        for (on_lost, saved) in lost {
            on_lost(saved, world);
        }
    }
}

/// A column of a component that cannot be changed in place, and is inserted again where it differs.
struct Immutable<C, F>(Column<C, F>);

impl<C: Component + PartialEq, F: QueryFilter> Restore for Immutable<C, F> {
    fn restore_presence(&self, world: &mut World, mapper: &mut Mapper, newcomers: &EntityHashSet) {
        self.0.insert_and_remove(world, mapper, newcomers, |value, saved, mapper| {
            *value == self.0.mapped(saved, mapper)
        });
    }

    fn restore_values(&self, _: &mut World, _: &mut Mapper) {}
}

/// Takes columns one after another.
pub(super) struct Columns<'w, F> {
    world: &'w mut World,
    taken: Vec<Box<dyn Restore>>,
    filter: PhantomData<F>,
}

impl<'w, F: QueryFilter + 'static> Columns<'w, F> {
    pub fn of(world: &'w mut World) -> Self {
        Self { world, taken: Vec::new(), filter: PhantomData }
    }

    pub fn copy<C: Component<Mutability = Mutable> + Clone>(&mut self) -> &mut Self {
        self.copy_with(C::clone)
    }

    pub fn copy_with<C: Component<Mutability = Mutable>>(
        &mut self,
        copy: impl Fn(&C) -> C + Send + Sync + 'static,
    ) -> &mut Self {
        self.taken.push(Box::new(Column::<C, F, _>::take(self.world, copy)));
        self
    }

    pub fn copy_or_drop<C: Component<Mutability = Mutable> + Clone>(
        &mut self,
        on_lost: fn(&C, &mut World),
    ) -> &mut Self {
        self.taken.push(Box::new(Column {
            on_lost: Some(on_lost),
            ..Column::<C, F, _>::take(self.world, C::clone)
        }));
        self
    }

    pub fn compare<C: Component + Clone + PartialEq>(&mut self) -> &mut Self {
        self.taken.push(Box::new(Immutable(Column::<C, F>::take(self.world, C::clone))));
        self
    }

    pub fn done(self) -> Vec<Box<dyn Restore>> {
        self.taken
    }
}
