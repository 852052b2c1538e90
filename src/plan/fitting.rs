//! Keeps the movers of discs true to their size.

use bevy::prelude::*;

use crate::components::FittedMover;
use crate::{Mover, Steering};

pub(super) fn fit_discs(
    mut discs: Query<
        (Entity, Ref<Steering>, Option<&Mover>, &mut FittedMover),
        Or<(Changed<Steering>, Changed<Mover>)>,
    >,
) {
    for (entity, steering, own, mut fitted) in &mut discs {
        if let Some(fault) = steering.fault().filter(|_| steering.is_changed()) {
            error!("the `Steering` of {entity} is illegal: {fault}");
        }
        fitted.set_if_neq(FittedMover(FittedMover::for_disc(own, &steering)));
    }
}
