//! What a game can tell an agent beside giving it an order.

use bevy::prelude::*;

use crate::follow::Knockback;
use crate::formation::Group;
use crate::id::NavId;
use crate::steering::turn_to;
use crate::{FollowPath, FormationMembers, InFormation, order};

/// Stops, pushes or turns an agent: `commands.entity(agent).stop_now()`.
///
/// Both stops end its order, also one that tours, tracks or waits, and neither brings an
/// [`Arrived`](crate::Arrived). An agent that the game is taking through a link stays there until
/// [`finish_link`](crate::FollowPath::finish_link) or [`abort_link`](crate::FollowPath::abort_link). Given to a
/// [group](crate::Formation), either lets each member stop on its next tile.
pub trait NavCommands: sealed::Sealed {
    /// Stops it where it is, which may be between two tiles. An agent that
    /// [avoids others](crate::AvoidOthers) finishes its step first, and one with [`Steering`](crate::Steering) brakes.
    fn stop_now(&mut self) -> &mut Self;

    /// Lets it walk to the middle of the tile that it is heading for, and removes its [`Path`](crate::Path) there. If it may
    /// [only pass](crate::Mover::pass_only) that tile, it goes on to the next on which it may stay.
    /// An agent with [`Steering`](crate::Steering) keeps to no tiles, and only brakes.
    fn stop_on_next_tile(&mut self) -> &mut Self;

    /// Knocks it back. The velocity has its direction in the world and its length in tiles a second. It is added to the
    /// agent's own and fades, so that it carries the agent as far as a quarter of a second of it would.
    ///
    /// Walls hold it back, and its order goes on from where it ends. It works on a paused agent too, and on each member of
    /// a group. One that [avoids others](crate::AvoidOthers) is thrown by whole tiles, and stops at one that is taken.
    /// A platformer stays on its floor, and one that is in a link or in the air is not moved. A velocity that is not
    /// finite logs an error and is ignored.
    #[doc(alias = "knockback")]
    fn push(&mut self, velocity: Vec2) -> &mut Self;

    /// Turns it on the spot, to a direction in the world. A disc turns at its turn rate, as soon as it rests. Of any other
    /// agent only the [`heading`](crate::NavMotion::heading) changes.
    fn face(&mut self, direction: Dir2) -> &mut Self;

    /// Has a member that has broken off from its [group](crate::Formation) drop its own order, and march with the others
    /// again. It does nothing to any other agent, so you may call it in every frame.
    #[doc(alias = "rejoin")]
    fn fall_in(&mut self) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy::prelude::EntityWorldMut<'_> {}
    impl Sealed for bevy::prelude::EntityCommands<'_> {}
}

impl NavCommands for EntityWorldMut<'_> {
    fn stop_now(&mut self) -> &mut Self {
        order::stop_now(self);
        self
    }

    fn stop_on_next_tile(&mut self) -> &mut Self {
        order::stop_on_next_tile(self);
        self
    }

    fn push(&mut self, velocity: Vec2) -> &mut Self {
        if !velocity.is_finite() {
            error!("{} is not pushed: the velocity {velocity} is not finite", self.id());
        } else if let Some(members) =
            self.get::<FormationMembers>().map(|members| members.collection().clone())
        {
            self.world_scope(|world| {
                for member in members {
                    world
                        .get_entity_mut(member)
                        .iter_mut()
                        .for_each(|member| Knockback::add(member, velocity));
                }
            });
        } else if self.contains::<FollowPath>() {
            Knockback::add(self, velocity);
        }
        self
    }

    fn face(&mut self, direction: Dir2) -> &mut Self {
        turn_to(self, direction);
        self
    }

    fn fall_in(&mut self) -> &mut Self {
        let Ok((&id, &InFormation(group))) = self.get_components::<(&NavId, &InFormation)>() else {
            return self;
        };
        let recall =
            |world: &mut World| world.get_mut::<Group>(group).is_some_and(|mut group| group.recall(id));
        if self.world_scope(recall) { self.stop_now() } else { self }
    }
}

impl NavCommands for EntityCommands<'_> {
    fn stop_now(&mut self) -> &mut Self {
        self.queue_silenced(|mut agent: EntityWorldMut| _ = agent.stop_now())
    }

    fn stop_on_next_tile(&mut self) -> &mut Self {
        self.queue_silenced(|mut agent: EntityWorldMut| _ = agent.stop_on_next_tile())
    }

    fn push(&mut self, velocity: Vec2) -> &mut Self {
        self.queue_silenced(move |mut agent: EntityWorldMut| _ = agent.push(velocity))
    }

    fn face(&mut self, direction: Dir2) -> &mut Self {
        self.queue_silenced(move |mut agent: EntityWorldMut| _ = agent.face(direction))
    }

    fn fall_in(&mut self) -> &mut Self {
        self.queue_silenced(|mut agent: EntityWorldMut| _ = agent.fall_in())
    }
}
