//! Finds the obstacles, extra costs and links that may have changed, so that the rest cost next to nothing.

use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::changes::for_each_changed;
use crate::components::{Applied, Recheck, RequestState};
use crate::{ExtraCost, NavGrid, NavLevel, NavLink, NavObstacle};

type Values<'w, 's, T> = Query<'w, 's, (Entity, Ref<'static, T>), With<Applied>>;
/// An agent's obstacle depends on its order, and a child's place on all its ancestors.
type Restless = Or<(With<RequestState>, With<ChildOf>, With<Disabled>, Unplaced)>;
type Unplaced = (Without<Transform>, Or<(With<NavObstacle>, With<ExtraCost>)>);

#[derive(SystemParam)]
pub(super) struct Suspects<'w, 's> {
    all: Query<'w, 's, Entity, (With<Applied>, Allow<Disabled>)>,
    restless: Query<'w, 's, Entity, (With<Applied>, Restless, Allow<Disabled>)>,
    transforms: Values<'w, 's, Transform>,
    levels: Values<'w, 's, NavLevel>,
    obstacles: Values<'w, 's, NavObstacle>,
    extras: Values<'w, 's, ExtraCost>,
    links: Values<'w, 's, NavLink>,
    recheck: ResMut<'w, Recheck>,
    /// The grid and its count of changes to levels, and those who were restless, in the last run.
    last: Local<'s, ((u64, u64), Vec<Entity>)>,
}

impl Suspects<'_, '_> {
    /// In order, each once.
    pub fn list(&mut self, grid: &NavGrid) -> Vec<Entity> {
        let now = ((grid.identity, grid.level_changes), self.restless.iter().collect::<Vec<_>>());
        let (last_grid, mut suspects) = std::mem::replace(&mut *self.last, now);
        suspects.extend(self.last.1.iter().copied().chain(self.recheck.0.drain(..)));
        if last_grid != self.last.0 {
            suspects.extend(&self.all);
        }
        let mut note = |entity| suspects.push(entity);
        for_each_changed(&self.transforms, &mut note);
        for_each_changed(&self.levels, &mut note);
        for_each_changed(&self.obstacles, &mut note);
        for_each_changed(&self.extras, &mut note);
        for_each_changed(&self.links, &mut note);
        suspects.sort_unstable();
        suspects.dedup();
        suspects
    }
}
