//! Turns an agent's path into an order for the crowd.

use tilenav::crowd::{AgentId, Crowd, Errand, Place};

use super::enlist::AgentItem;
use crate::components::Progress;
use crate::{NavGrid, NavPos, Path};

impl AgentItem<'_, '_> {
    pub(super) fn take_order(&mut self, grid: &NavGrid, crowd: &mut Crowd, id: AgentId) {
        let path = self.path.filter(|_| self.follow.is_some());
        if let Some(path) = path {
            self.request_state.adopt(path);
        }
        let is_new = path.is_some() && self.request_state.cursor.is_none();
        if std::mem::replace(&mut self.member.path_id, path.map(|path| path.id)) == self.member.path_id
            && !is_new
        {
            return;
        }
        self.member.body.iter_mut().for_each(|body| body.arrival = None);
        match path.filter(|_| !self.request_state.is_finished) {
            Some(path) => self.set_out(grid, crowd, id, path),
            None => crowd.halt(id),
        }
    }

    fn set_out(&mut self, grid: &NavGrid, crowd: &mut Crowd, mut id: AgentId, path: &Path) {
        let (start, stand) = (path.core.start(), crowd.destination(id).map(NavPos::of));
        let reached = self.request_state.cursor.replace(start);
        let on_path = path.core.onward(start).find(|tile| Some(NavPos::of(tile.pos())) == stand);
        let next = on_path.filter(|_| crowd.place(id).is_some_and(|place| place.offset != [0.0; 2]));
        let next = next.or_else(|| path.core.after(on_path.unwrap_or(start))).or(on_path).unwrap_or(start);
        let speed = self.motion.progress.speed;
        self.motion.progress =
            Progress { next: Some((path.id, next)), stride_factor: 1.0, speed, ..Progress::default() };
        if reached.is_none()
            && path.is_loaded
            && stand == path.rested_on.or(Some(path.end()))
            && crowd.velocity(id) == [0.0; 2]
        {
            self.request_state.is_finished = true;
            return;
        }
        if reached.is_none() && path.order.start.is_some() && !path.is_loaded && on_path.is_none() {
            let conduct = self.conduct();
            crowd.remove(id);
            // The number that was just freed is the next one given out.
            id = crowd.add(
                &grid.map,
                self.member.mover.0.clone(),
                Place { pos: start.pos(), offset: [0.0; 2] },
                conduct,
            );
            self.member.body.iter_mut().for_each(|body| body.last = Some((start.pos(), u32::MAX)));
        }
        let mut errand = Errand::default();
        errand.goal = self.goal(grid, path);
        errand.allowance = path.order.max_total_cost.map(|total| {
            let spent = || path.cost_up_to(grid, &self.member.mover.0, reached, stand);
            self.request_state.allowance.unwrap_or_else(|| (total - spent()).max(0.0))
        });
        errand.waits_for_room = !path.order.has_next() && path.order.is_standing(path.is_partial());
        errand.is_stop = path.order.has_next() && self.member.body.is_none();
        errand.keeps_to_path = path.is_picked;
        crowd.send_on(&grid.map, id, &path.core, errand);
    }

    /// `None` for a way to one tile that the game has chosen, which replaces any other way there.
    fn goal(&self, grid: &NavGrid, path: &Path) -> Option<tilenav::Goal> {
        let goal = path.resolved(grid, &self.member.mover)?.into_owned().goal;
        (self.request_state.planned_path == Some(path.id) || !matches!(goal, tilenav::Goal::Tile(_)))
            .then_some(goal)
    }
}
