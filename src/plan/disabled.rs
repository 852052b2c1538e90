//! Catches up with agents that were [`Disabled`], and so missed edits and their turn in the queue.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use crate::components::{Group, ReplanCandidates, RequestState, Stride};
use crate::{Path, PathRequest};

#[derive(Component)]
pub(super) struct WasDisabled;

pub(super) fn wake_enabled(
    mut commands: Commands,
    mut replan_candidates: ResMut<ReplanCandidates>,
    disabled: Query<Entity, (With<Disabled>, With<RequestState>, Without<WasDisabled>)>,
    mut enabled: Query<
        (Entity, &mut RequestState, Option<&mut PathRequest>, Option<&mut Path>, Option<&mut Stride>),
        With<WasDisabled>,
    >,
    mut groups: Query<&mut Group>,
) {
    for agent in &disabled {
        commands.entity(agent).try_insert(WasDisabled);
    }
    for (agent, mut request_state, mut request, mut path, stride) in &mut enabled {
        commands.entity(agent).try_remove::<WasDisabled>();
        (request_state.queue_entry, request_state.planned_for, request_state.filing) = (None, None, None);
        (request_state.tried_for, request_state.waits_for_meeting) = (None, false);
        request.iter_mut().for_each(DetectChangesMut::set_changed);
        path.iter_mut().for_each(DetectChangesMut::set_changed);
        if let Some(mut stride) = stride {
            stride.interrupt();
        }
        // Its members have stopped meanwhile.
        if let Some(mut group) = groups.get_mut(agent).ok().filter(|_| !request_state.is_finished) {
            (group.has_changed, request_state.needs_replan) = (true, true);
        }
        replan_candidates.insert(agent);
    }
}
