use std::borrow::Cow;

use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;
use tilenav::{Diagonals, Feature, PathError};

use super::recount_movers;
use crate::Mover;

/// How an agent's way of moving changes the [`Mover`] that the game gave it.
#[derive(Component, Clone, Default, PartialEq)]
#[component(on_remove = recount_movers, clone_behavior = Ignore)]
pub(crate) enum Fit {
    #[default]
    AsGiven,
    /// A disc needs room for its radius, and cannot squeeze past the corner of a wall.
    Disc(f32),
    /// A group moves as its biggest member does.
    Group(Mover),
}

impl Fit {
    /// The mover that counts for an entity.
    #[inline]
    pub fn mover<'a>(fit: Option<&'a Self>, own: Option<&'a Mover>) -> Cow<'a, Mover> {
        let own = Mover::or_default(own);
        match fit {
            Some(Self::Group(mover)) => Cow::Borrowed(mover),
            Some(&Self::Disc(radius)) => {
                let diagonals =
                    if own.0.diagonals == Diagonals::Never { Diagonals::Never } else { Diagonals::Strict };
                // A size of 0 stays, for the planner to refuse.
                let size = if own.0.size == 0 { 0 } else { own.0.size.max((2.0 * radius).ceil() as u32) };
                if (size, diagonals) == (own.0.size, own.0.diagonals) {
                    Cow::Borrowed(own)
                } else {
                    Cow::Owned(own.clone().size(size).diagonals(diagonals))
                }
            }
            Some(Self::AsGiven) | None => Cow::Borrowed(own),
        }
    }

    pub const fn radius(&self) -> Option<f32> {
        if let Self::Disc(radius) = *self { Some(radius) } else { None }
    }

    /// Checks that a mover works with this way of moving.
    pub fn check(&self, mover: &Mover) -> Result<(), PathError> {
        match self {
            Self::AsGiven | Self::Group(_) => Ok(()),
            Self::Disc(_) => mover.0.check_with(Feature::Steering),
        }
    }

    pub fn put_on(self, world: &mut DeferredWorld, entity: Entity) {
        if let Some(mut fit) = world.get_mut::<Self>(entity) {
            fit.set_if_neq(self);
        }
    }
}
