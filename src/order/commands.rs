use bevy::prelude::*;

use super::Order;
use crate::{NoPath, Path, PathRequest};

/// Stops an agent: `commands.entity(agent).stop_now()`.
///
/// Both commands end its order, also one that tours, tracks or waits, and neither brings an
/// [`Arrived`](crate::Arrived). An agent that the game is taking through a link stays there until
/// [`finish_link`](crate::FollowPath::finish_link) or [`abort_link`](crate::FollowPath::abort_link). Given to a
/// [group](crate::Formation), either lets each member stop on its next tile.
pub trait NavCommands: sealed::Sealed {
    /// Stops it where it is, which may be between two tiles. An agent that
    /// [avoids others](crate::AvoidOthers) finishes its step first, and one with [`Steering`](crate::Steering) brakes.
    fn stop_now(&mut self) -> &mut Self;

    /// Lets it walk to the middle of the tile that it is heading for, and removes its [`Path`] there. If it may
    /// [only pass](crate::Mover::pass_only) that tile, it goes on to the next on which it may stay.
    /// An agent with [`Steering`](crate::Steering) keeps to no tiles, and only brakes.
    fn stop_on_next_tile(&mut self) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy::prelude::EntityWorldMut<'_> {}
    impl Sealed for bevy::prelude::EntityCommands<'_> {}
}

impl NavCommands for EntityWorldMut<'_> {
    fn stop_now(&mut self) -> &mut Self {
        if let Some(mut order) = self.get_mut::<Order>() {
            order.stop();
        }
        self.remove::<(PathRequest, Path, NoPath)>()
    }

    fn stop_on_next_tile(&mut self) -> &mut Self {
        if let Ok((mut order, mut path)) = self.get_components_mut::<(&mut Order, &mut Path)>()
            && order.is_on(&path)
            && order.stop()
        {
            path.bypass_change_detection().is_stopping = true;
            return self.remove::<(PathRequest, NoPath)>();
        }
        self.stop_now()
    }
}

impl NavCommands for EntityCommands<'_> {
    fn stop_now(&mut self) -> &mut Self {
        self.queue_silenced(|mut agent: EntityWorldMut| _ = agent.stop_now())
    }

    fn stop_on_next_tile(&mut self) -> &mut Self {
        self.queue_silenced(|mut agent: EntityWorldMut| _ = agent.stop_on_next_tile())
    }
}
