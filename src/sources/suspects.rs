//! Finds the obstacles, extra costs and links that may have changed, so that the rest cost next to nothing.

use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::system::SystemParam;
use bevy::math::Affine3A;
use bevy::prelude::*;

use super::changes::for_each_changed;
use super::{Applied, Locator};
use crate::grid::{Fit, Notices};
use crate::id::{NavId, sorted};
use crate::{ExtraCost, NavGrid, NavLevel, NavLink, NavObstacle};

type Values<'w, 's, T> = Query<'w, 's, (Entity, Ref<'static, T>), With<Applied>>;
/// An agent's obstacle depends on its order, which changes in too many ways to follow.
type Restless = Or<(With<Fit>, With<Disabled>, Unplaced)>;
type Unplaced = (Without<Transform>, Or<(With<NavObstacle>, With<ExtraCost>)>);

#[derive(SystemParam)]
pub(super) struct Suspects<'w, 's> {
    all: Query<'w, 's, &'static NavId, (With<Applied>, Allow<Disabled>)>,
    restless: Query<'w, 's, Entity, (With<Applied>, Restless, Allow<Disabled>)>,
    transforms: Values<'w, 's, Transform>,
    levels: Values<'w, 's, NavLevel>,
    obstacles: Values<'w, 's, NavObstacle>,
    extras: Values<'w, 's, ExtraCost>,
    links: Values<'w, 's, NavLink>,
    parentage: Values<'w, 's, ChildOf>,
    parents: Query<'w, 's, Ref<'static, Children>, Allow<Disabled>>,
    notices: ResMut<'w, Notices>,
    last: Local<'s, LastRun>,
}

#[derive(Default)]
struct LastRun {
    /// The grid, and its count of changes to levels.
    grid: (u64, u64),
    restless: Vec<Entity>,
    /// By parent: where it was, whether it was enabled, and those of its children that are on the grid.
    families: EntityHashMap<((Affine3A, bool), EntityHashSet)>,
}

impl Suspects<'_, '_> {
    /// In order, each once.
    pub fn list(&mut self, grid: &NavGrid, locator: &Locator) -> Vec<NavId> {
        let last = &mut *self.last;
        let mut suspects = std::mem::replace(&mut last.restless, self.restless.iter().collect());
        suspects.extend(last.restless.iter().copied().chain(self.notices.recheck.drain(..)));
        let now = (grid.identity, grid.level_changes);
        if std::mem::replace(&mut last.grid, now) != now {
            suspects.extend(self.all.iter().map(|id| id.entity));
        }
        let state_of = |parent| (locator.affine(parent), locator.exists(parent));
        let disturbed = last.families.extract_if(|&parent, (state, _)| {
            state_of(parent) != *state
                || self.parents.get(parent).ok().is_none_or(|children| children.is_changed())
        });
        suspects.extend(disturbed.flat_map(|(_, family)| family.1));
        let mut note = |entity| suspects.push(entity);
        for_each_changed(&self.transforms, &mut note);
        for_each_changed(&self.levels, &mut note);
        for_each_changed(&self.obstacles, &mut note);
        for_each_changed(&self.extras, &mut note);
        for_each_changed(&self.links, &mut note);
        for_each_changed(&self.parentage, &mut note);
        let mut suspects = sorted(suspects.into_iter().flat_map(|entity| self.all.get(entity)));
        suspects.dedup();
        for (child, child_of) in suspects.iter().flat_map(|id| self.parentage.get(id.entity)) {
            let family = || (state_of(child_of.parent()), EntityHashSet::new());
            last.families.entry(child_of.parent()).or_insert_with(family).1.insert(child);
        }
        suspects
    }
}
