//! The two ways to end an order early.

use bevy::prelude::*;

use super::{NoPath, Order, Path, PathRequest};

pub(crate) fn stop_now(agent: &mut EntityWorldMut) {
    if let Some(mut order) = agent.get_mut::<Order>() {
        order.stop();
    }
    agent.remove::<(PathRequest, Path, NoPath)>();
}

pub(crate) fn stop_on_next_tile(agent: &mut EntityWorldMut) {
    if let Ok((mut order, mut path)) = agent.get_components_mut::<(&mut Order, &mut Path)>()
        && order.is_on(&path)
        && order.stop()
    {
        path.bypass_change_detection().is_stopping = true;
        agent.remove::<(PathRequest, NoPath)>();
    } else {
        stop_now(agent);
    }
}
