//! Finds the members who cannot go where their group is sent, so that the rest are planned for without them.

use tilenav::{Feature, Query};

use super::members::Members;
use crate::id::NavId;
use crate::order::GoalContext;
use crate::sources::{Applied, Locator};
use crate::{Mover, NavGrid, NavPos, PathRequest};

/// It is enough to know that there is a way.
const ROUGHLY: f32 = 0.3;

/// Members who move alike and have a way to the first of them.
struct Bunch {
    mover: Mover,
    tile: NavPos,
    members: Vec<NavId>,
}

pub(super) struct Muster<'a> {
    pub grid: &'a NavGrid,
    pub locator: &'a Locator<'a, 'a>,
    pub terms: &'a PathRequest,
    /// Where the group's path ends, if that is known to be in its goal.
    pub end: Option<NavPos>,
    /// Those for whom that path was not planned. A point lies on the level of whoever sets out, so it tells nothing of them.
    pub left_out: &'a [NavId],
}

impl Muster<'_> {
    /// In order. There are none if nobody could go, so that the group is told why.
    pub fn stragglers(&self, ranks: &[NavId], members: &Members) -> Vec<NavId> {
        let (mut bunches, mut stragglers) = (Vec::<Bunch>::new(), Vec::new());
        for &id in ranks {
            let Ok(member) = members.get(id.entity) else { continue };
            let mover = Applied::mover_of(member.applied, self.locator.mover(id.entity), self.grid);
            let stand = member.order.stand(self.grid, self.locator, id.entity, member.asked.path);
            let is_in_air = |tile: NavPos| self.grid.map.landing(&mover.0, tile.core()).map(NavPos::of);
            let tile = stand
                .filter(|&tile| self.can_march(id, &mover, tile))
                .map(|tile| is_in_air(tile).unwrap_or(tile));
            let Some(tile) = tile.filter(|&tile| self.grid.cost(&mover, tile).is_some()) else {
                // One that is built upon in the march steps out by itself.
                let may_leave =
                    self.terms.leave_walls || member.asked.is_for_group() && member.order.is_walking();
                stragglers.extend((tile.is_none() || !may_leave).then_some(id));
                continue;
            };
            let is_own = |bunch: &&mut Bunch| {
                bunch.mover.0.has_same_rules(&mover.0) && self.grid.is_reachable(&mover, tile, bunch.tile)
            };
            match bunches.iter_mut().find(is_own) {
                Some(bunch) => bunch.members.push(id),
                None => bunches.push(Bunch { mover: mover.into_owned(), tile, members: vec![id] }),
            }
        }
        if bunches.len() > 1 {
            let mut are_able: Vec<bool> = bunches.iter().map(|bunch| self.can_get_there(bunch)).collect();
            if !are_able.contains(&true)
                && let Some(main) = bunches.iter().rev().max_by_key(|bunch| bunch.members.len())
            {
                let joins = |a: &Bunch, b: &Bunch| self.grid.is_reachable(&a.mover, a.tile, b.tile);
                are_able = bunches.iter().map(|bunch| joins(bunch, main) || joins(main, bunch)).collect();
            }
            stragglers.extend(bunches.iter().zip(are_able).filter(|it| !it.1).flat_map(|it| &it.0.members));
        }
        stragglers.sort_unstable();
        if stragglers.len() == ranks.len() { Vec::new() } else { stragglers }
    }

    fn can_march(&self, member: NavId, mover: &Mover, tile: NavPos) -> bool {
        self.grid.tile(tile).is_some()
            && (!self.terms.any_angle || mover.0.check_with(Feature::AnyAngle).is_ok())
            && self.locator.check_fit(self.grid, member.entity).is_ok()
            && self.grid.map.check_mover(&mover.0, tile.level.core()).is_ok()
    }

    fn can_get_there(&self, &Bunch { ref mover, tile: start, ref members }: &Bunch) -> bool {
        let has_way = || {
            let context = GoalContext::new(self.grid, Some(self.locator), mover, start);
            let mut query =
                Query::new(start.core(), self.terms.goal.resolve(&context).ok()?.goal).by(mover.0.clone());
            query.tolerance = ROUGHLY;
            self.grid.map.find_cost(&query).ok()
        };
        let was_planned_for = !self.left_out.contains(&members[0]);
        was_planned_for && self.end.is_some_and(|end| self.grid.is_reachable(mover, start, end))
            || has_way().is_some()
    }
}
