//! Tells a game who is near a point.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::steering::Discs;
use crate::{NavCrowd, NavGrid, NavLevel};

/// Finds the agents near a point, from the tables that they keep anyway to avoid each other. So it knows those with
/// [`Steering`](crate::Steering) or [`AvoidOthers`](crate::AvoidOthers), as [`NavSystems::Move`](crate::NavSystems::Move) last left them.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_tilenav::prelude::*;
/// fn explode(In(centre): In<Vec2>, mut commands: Commands, neighbors: NavNeighbors, places: Query<&Transform>) -> Result {
///     for (victim, tiles) in neighbors.within(centre, 3.0) {
///         let away = (places.get(victim)?.translation.truncate() - centre).normalize_or_zero();
///         commands.entity(victim).push(away * 4.0 * (4.0 - tiles));
///     }
///     Ok(())
/// }
/// ```
#[derive(SystemParam)]
pub struct NavNeighbors<'w> {
    grid: Res<'w, NavGrid>,
    discs: Option<Res<'w, Discs>>,
    crowd: Option<Res<'w, NavCrowd>>,
}

impl NavNeighbors<'_> {
    /// The agents within so many tiles of a world point on level 0, through walls too, each with its distance and the nearest
    /// first. The distance is to the rim of a disc, and to the middle of any other agent.
    #[doc(alias = "nearby")]
    pub fn within(&self, point: Vec2, tiles: f32) -> impl ExactSizeIterator<Item = (Entity, f32)> + use<> {
        self.within_on(NavLevel(0), point, tiles)
    }

    /// The same on any level. There are none for a level that does not exist, or a range that is negative or not a number.
    pub fn within_on(
        &self,
        level: NavLevel,
        point: Vec2,
        tiles: f32,
    ) -> impl ExactSizeIterator<Item = (Entity, f32)> + use<> {
        let mut found = Vec::new();
        if let Some(centre) =
            self.grid.placement(level).and_then(|it| it.locate(point, Vec2::ZERO)).filter(|_| tiles >= 0.0)
        {
            self.discs.iter().for_each(|discs| discs.near(&self.grid, centre, tiles, &mut found));
            self.crowd.iter().for_each(|crowd| crowd.near(centre, tiles, &mut found));
        }
        found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        // On a level that wraps, a wide range meets an agent from both sides.
        found.dedup();
        found.into_iter().map(|(distance, id)| (id.entity, distance))
    }
}
