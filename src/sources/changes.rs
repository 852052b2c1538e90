use bevy::prelude::*;

/// Calls `visit` with each entity whose `T` has changed. It compares whole runs of change ticks at
/// once, which makes an idle frame far cheaper than with a `Changed` filter.
pub(crate) fn for_each_changed<T: Component, F: bevy::ecs::query::ArchetypeFilter>(
    query: &Query<(Entity, Ref<T>), F>,
    mut visit: impl FnMut(Entity),
) {
    const RUN: usize = 256;
    // A game's own way of disabling entities can keep the query from going table by table.
    let Ok(tables) = query.contiguous_iter() else {
        return query.iter().filter(|(_, value)| value.is_changed()).for_each(|(entity, _)| visit(entity));
    };
    for (entities, values) in tables {
        let (last_run, this_run) = (values.last_run_tick(), values.this_run_tick());
        let since = this_run.get().wrapping_sub(last_run.get());
        for (entities, ticks) in entities.chunks(RUN).zip(values.changed_ticks_slice().chunks(RUN)) {
            if ticks.iter().fold(false, |any, tick| any | (this_run.get().wrapping_sub(tick.get()) < since)) {
                let changed =
                    entities.iter().zip(ticks).filter(|(_, tick)| tick.is_newer_than(last_run, this_run));
                changed.for_each(|(&entity, _)| visit(entity));
            }
        }
    }
}
