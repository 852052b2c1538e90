//! The mover by which a disc or a group plans, where that is not the one that the game gave it.

use bevy::ecs::lifecycle::HookContext;
use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use tilenav::Diagonals;

use super::mover::note_change;
use crate::{Mover, Steering};

#[derive(Component, Default, PartialEq)]
pub(crate) struct FittedMover(pub Option<Mover>);

impl FittedMover {
    /// The mover that counts for an entity.
    #[inline]
    pub fn or<'a>(fitted: Option<&'a Self>, own: Option<&'a Mover>) -> &'a Mover {
        Mover::or_default(fitted.and_then(|fitted| fitted.0.as_ref()).or(own))
    }

    /// A disc needs room for its width, and cannot squeeze past the corner of a wall.
    pub fn for_disc(own: Option<&Mover>, steering: &Steering) -> Option<Mover> {
        let (own, width) = (Mover::or_default(own), (2.0 * steering.legal_radius()).ceil() as u32);
        let diagonals =
            if own.0.diagonals == Diagonals::Never { Diagonals::Never } else { Diagonals::Strict };
        // A size of 0 stays, for the planner to refuse.
        let size = if own.0.size == 0 { 0 } else { own.0.size.max(width) };
        ((size, diagonals) != (own.0.size, own.0.diagonals))
            .then(|| own.clone().size(size).diagonals(diagonals))
    }

    pub fn set(world: &mut DeferredWorld, entity: Entity, mover: Option<Mover>) {
        if world.get_mut::<Self>(entity).is_some_and(|mut fitted| fitted.set_if_neq(Self(mover))) {
            note_change(world, entity);
        }
    }
}

/// Makes a query in the frame of a spawn plan as the agent will.
pub(crate) fn fit_mover(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let mover =
        world.get::<Steering>(entity).and_then(|steering| FittedMover::for_disc(world.get(entity), steering));
    if let Some(mut fitted) = world.get_mut::<FittedMover>(entity) {
        fitted.set_if_neq(FittedMover(mover));
    }
}
