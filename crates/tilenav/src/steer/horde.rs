//! A disc that follows the field of its horde. It needs a path again only for the last few steps.

use super::Event;
use super::disc::{Activity, Guide, Lookahead, LookaheadKind};
use super::quarry::Quarry;
use super::want::Controller;
use crate::geometry::Vector;
use crate::{Field, Pos};

/// It takes to the field from further than so many steps, and leaves it from nearer than so many.
const JOINS_FROM: f32 = 4.5;
const LEAVES_AT: f32 = 2.5;
/// It looks so many tiles along the field, and again after so many seconds.
const AHEAD: usize = 6;
const LOOKS_EVERY: f32 = 0.25;
/// Seconds that it is held up by one who rests before it does too, at first and after it has moved up.
const RESTS_AFTER: f32 = 1.2;
const RESTS_AGAIN_AFTER: f32 = 0.5;

impl<'a> Controller<'a> {
    #[inline]
    pub(super) fn quarry(&self) -> Option<&'a Quarry> {
        self.quarries.get(self.disc.chase?.quarry.index())
    }

    #[inline]
    pub(super) fn field(&self) -> Option<&'a Field> {
        self.quarry()?.hordes.get(usize::from(self.disc.chase?.horde?))?.field.as_ref()
    }

    /// Takes to the field if that is worth it, and tells whether it has.
    #[inline]
    pub(super) fn join_horde(&mut self) -> bool {
        let is_free = || self.disc.route.as_ref().is_some_and(|route| !route.is_on_detour());
        let may_join = self.field().is_some()
            && self.disc.activity == Activity::Walking
            && !self.disc.touch.fixed
            && is_free();
        let lookahead = may_join.then(|| self.read_field()).flatten();
        let Some(lookahead) =
            lookahead.filter(|it| it.left + (it.point - self.disc.spot.offset).length() > JOINS_FROM)
        else {
            return false;
        };
        self.disc.lookahead = lookahead;
        self.disc.guide = Guide::Field;
        self.disc.is_redirected = true;
        self.report(Event::JoinedHorde);
        true
    }

    pub(super) fn leave_horde(&mut self) {
        if std::mem::replace(&mut self.disc.guide, Guide::FieldForNow) == Guide::Field {
            self.report(Event::LeftHorde);
        }
    }

    /// The point to head for; `None` if the field has no next step that can be walked.
    fn read_field(&mut self) -> Option<Lookahead> {
        let (field, map, spot) = (self.field()?, self.map, self.disc.spot);
        let (level, here) = (map.level(spot.pos.level)?, field.cost(spot.pos)?);
        let is_step =
            |from: Pos, to: &Pos| to.level == from.level && level.delta(from, *to).square_steps() <= 1;
        let onward = std::iter::successors(Some(spot.pos), move |&tile| {
            field.next(tile).filter(|next| is_step(tile, next))
        });
        self.disc.keep_to(map, onward.clone());
        let (disc, rules) = (&*self.disc, self.disc.rules(map));
        let ground = rules.cost(spot.cell?);
        let (step, clearance) = (ground * disc.mover.straight, disc.clearance());
        let aim = |way: Vector, cost: f32| {
            let lasts = LOOKS_EVERY.min(0.5 * way.length() / disc.max_speed);
            Lookahead {
                point: spot.offset + way,
                left: cost / step,
                speed: disc.max_speed,
                kind: LookaheadKind::OnTheWay,
                lasts,
            }
        };
        // The field has eight directions. Where it falls as fast along the straight line, that is the way.
        let middle = self
            .quarry()?
            .target
            .map(|target| target.middle(spot.lattice))
            .filter(|it| it.0.level == spot.pos.level);
        if let Some((anchor, offset)) = middle {
            let way = disc.way_from_centre(&level, anchor, offset).at_most((here / step).min(AHEAD as f32));
            let tiles = spot.tiles_to(way);
            let there = field.cost(level.wrapped(spot.lattice.shifted(spot.pos, [tiles.x, tiles.y])));
            let length = Vector::from_point(spot.lattice, tiles).length();
            if let Some(there) = there.filter(|there| length > 1.5 && there + 0.98 * step * length <= here)
                && spot.sees(&rules, way, clearance, ground)
            {
                return Some(aim(way, there));
            }
        }
        let (mut tiles, mut count) = ([spot.pos; AHEAD], 0);
        tiles.iter_mut().zip(onward.skip(1)).for_each(|(slot, tile)| (*slot, count) = (tile, count + 1));
        let way_to = |tile: Pos| spot.way_to(&level, tile, Vector::ZERO);
        let costliest = rules.open_cell(tiles[0]).map_or(ground, |cell| rules.cost(cell).max(ground));
        let mut trials =
            [count, count / 2].into_iter().filter(|&steps| steps > 1).map(|steps| tiles[steps - 1]);
        let tile = trials
            .find(|&tile| spot.sees(&rules, way_to(tile), clearance, costliest))
            .or_else(|| (count > 0 && map.can_walk(&disc.mover, spot.pos, tiles[0])).then_some(tiles[0]))?;
        Some(aim(way_to(tile), field.cost(tile)?))
    }

    /// Tells whether it has something to head for.
    fn look_along_field(&mut self) -> bool {
        let left = |it: &Lookahead, offset: Vector| it.left + (it.point - offset).length();
        let (lookahead, offset) = (self.read_field(), self.disc.spot.offset);
        if lookahead.is_none_or(|it| left(&it, offset) < LEAVES_AT) {
            self.leave_horde();
        }
        let lookahead =
            lookahead.unwrap_or(Lookahead { point: offset, lasts: LOOKS_EVERY, ..Lookahead::default() });
        // Only its own steps count as progress, and not those of its quarry.
        self.disc.least_left += left(&lookahead, offset) - self.disc.left;
        self.disc.left = left(&lookahead, offset);
        self.disc.lookahead = lookahead;
        lookahead.point != offset
    }

    /// The velocity that it wants.
    #[inline]
    pub(super) fn run_with_horde(&mut self) -> Vector {
        self.disc.lookahead.lasts -= self.seconds;
        if self.disc.lookahead.lasts <= 0.0 && self.look_along_field() && self.disc.is_idle() {
            self.disc.lookahead.lasts = LOOKS_EVERY;
            if self.disc.guide == Guide::Field
                && self.has_room_ahead(self.disc.lookahead.point - self.disc.spot.offset)
            {
                self.disc.activity = Activity::Walking;
                self.disc.vigil = None;
                self.disc.forget_progress();
                self.report(Event::SetOut);
            }
        }
        if self.disc.activity != Activity::Walking {
            return Vector::ZERO;
        }
        let way = self.disc.lookahead.point - self.disc.spot.offset;
        let (distance, disc) = (way.length(), &*self.disc);
        let patience = if disc.moves_up.is_none() { RESTS_AFTER } else { RESTS_AGAIN_AFTER };
        let is_settling = disc.touch.settled && disc.stalled_for > patience && disc.guide == Guide::Field;
        if is_settling && self.quarry().is_some_and(|quarry| quarry.velocity == Vector::ZERO) {
            self.keep_vigil(self.field().map(|field| field.goal().clone()), self.disc.left);
            self.arrive(self.disc.here(), self.disc.spot.pos);
            self.disc.home = None;
            return Vector::ZERO;
        }
        if disc.moves_up.is_some() && self.quarry().is_some_and(|quarry| quarry.velocity != Vector::ZERO) {
            self.disc.moves_up = None;
        }
        self.note_progress(distance + self.disc.lookahead.left, way);
        way * (self.disc.max_speed / distance.max(1e-9)).min(self.seconds.max(1e-6).recip())
    }
}
