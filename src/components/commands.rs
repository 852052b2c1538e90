use bevy::prelude::*;

use crate::components::{RequestState, Stride};
use crate::{AvoidOthers, FollowPath, Formation, NoPath, Path, PathRequest, Steering};

/// Stops an agent: `commands.entity(agent).stop_now()`.
///
/// Both commands end its order, also one that tours, tracks or waits, and neither brings an
/// [`Arrived`](crate::Arrived). An agent that the game is taking through a link stays there until
/// [`FollowPath::finish_link`] or [`FollowPath::abort_link`]. Given to a [group](Formation), either lets each
/// member stop on its next tile.
pub trait NavCommands: sealed::Sealed {
    /// Stops it where it is, which may be between two tiles. An agent that
    /// [avoids others](AvoidOthers) finishes its step first, and one with [`Steering`] brakes.
    fn stop_now(&mut self) -> &mut Self;

    /// Lets it walk to the middle of the tile that it is heading for, and removes its [`Path`] there.
    /// An agent with [`Steering`] keeps to no tiles, and only brakes.
    fn stop_on_next_tile(&mut self) -> &mut Self;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for bevy::prelude::EntityWorldMut<'_> {}
    impl Sealed for bevy::prelude::EntityCommands<'_> {}
}

impl NavCommands for EntityWorldMut<'_> {
    fn stop_now(&mut self) -> &mut Self {
        if let Some(mut request_state) = self.get_mut::<RequestState>() {
            request_state.forget_order();
        }
        self.remove::<(PathRequest, Path, NoPath)>()
    }

    fn stop_on_next_tile(&mut self) -> &mut Self {
        let walks_alone = self.contains::<FollowPath>()
            && !self.contains::<AvoidOthers>()
            && !self.contains::<Steering>()
            && !self.contains::<Formation>();
        match self.get_components_mut::<(&mut RequestState, &mut Stride, &mut Path)>() {
            Ok((mut request_state, mut stride, mut path))
                if walks_alone && !request_state.has_finished(&path) =>
            {
                path.bypass_change_detection().is_stopping = true;
                request_state.adopt(&path);
                request_state.forget_order();
                request_state.stops_on_next_tile = true;
                stride.interrupt();
                self.remove::<(PathRequest, NoPath)>()
            }
            _ => self.stop_now(),
        }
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
