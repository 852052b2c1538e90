//! Catches up with agents that were [`Disabled`], and so missed edits and their turn in the queue.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use crate::components::{Itinerary, Stride, Watched};
use crate::{Path, PathRequest};

#[derive(Component)]
pub(super) struct WasDisabled;

pub(super) fn wake_enabled(
    mut commands: Commands,
    mut watched: ResMut<Watched>,
    disabled: Query<Entity, (With<Disabled>, With<Itinerary>, Without<WasDisabled>)>,
    mut enabled: Query<
        (Entity, &mut Itinerary, Option<&mut PathRequest>, Option<&mut Path>, Option<&mut Stride>),
        With<WasDisabled>,
    >,
) {
    for agent in &disabled {
        commands.entity(agent).try_insert(WasDisabled);
    }
    for (agent, mut itinerary, mut request, mut path, stride) in &mut enabled {
        commands.entity(agent).try_remove::<WasDisabled>();
        (itinerary.ticket, itinerary.planned_for, itinerary.filing) = (None, None, None);
        (itinerary.tried_for, itinerary.waits_for_meeting) = (None, false);
        request.iter_mut().for_each(DetectChangesMut::set_changed);
        path.iter_mut().for_each(DetectChangesMut::set_changed);
        if let Some(mut stride) = stride {
            stride.interrupt();
        }
        watched.insert(agent);
    }
}
