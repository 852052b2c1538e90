//! The next tiles of a disc's way, and which of them it heads straight for.

use std::collections::VecDeque;
use std::sync::Arc;

use super::spot::Spot;
use super::{DiscRules, QuarryId, Range};
use crate::geometry::Vector;
use crate::{Cursor, Goal, Path, Pos, Shape, Wrap};

/// How many tiles of its way a disc looks ahead: freely, on a lane of a formation, and where it must keep to the tiles.
const FREELY: usize = 24;
const ON_LANE: usize = 4;
const CLOSELY: usize = 2;
/// A new look-ahead point leaves this much more than the clearance, for the turn. An old one needs only this share.
const TURNING_ROOM: f32 = 0.1;
const KEPT_SHARE: f32 = 0.3;
/// An end is no further than this from the middle of its tile, or it might be reached on the next one.
const INSIDE: f32 = 0.495;

/// What a disc is to do besides walking a path.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[expect(clippy::struct_excessive_bools, reason = "each can hold without the others")]
pub struct Order {
    /// The point to stop on, from the middle of the last tile, in lattice coordinates. Walls move it.
    pub end: [f32; 2],
    /// The same for each tile of the path, if it is a [lane](crate::formation::Lane).
    pub offsets: Option<Arc<[[f32; 2]]>>,
    /// Where else it may rest if the end is taken.
    pub goal: Option<Goal>,
    /// The goal that a partial path falls short of.
    pub missed_goal: Option<Goal>,
    /// Whether the end is a stop of a tour, at which it need not come to rest.
    pub is_stop: bool,
    /// Whether it must not cut across bends of the path.
    pub keeps_to_path: bool,
    /// Whether it is after someone, so that it stops at a disc that stands on the end and does not push that away.
    pub is_pursuit: bool,
    /// Whether a disc that has had to rest outside its goal reports being [lost](super::Event::Lost) once there is room.
    pub waits_for_room: bool,
    /// Where its centre has to be, in place of on the end of the path. That should be a place of the `goal`.
    pub range: Option<Range>,
    /// What the `goal` and the `range` move with. Many who are after the same share a field, and leave their paths.
    pub quarry: Option<QuarryId>,
    /// The way that it turns once it has arrived, in lattice coordinates.
    pub facing: Option<[f32; 2]>,
}

impl Order {
    pub(super) fn has_wide_goal(&self) -> bool {
        self.goal.as_ref().is_some_and(|goal| !matches!(goal, Goal::Tile(_)))
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Waypoint {
    pub pos: Pos,
    pub offset: Vector,
    /// `None` on a detour.
    pub cursor: Option<Cursor>,
    /// The tiles from here to the end.
    pub left: f32,
    pub cost: f32,
    /// Whether a link, a step between levels or a gate lies before it.
    pub is_beyond_link: bool,
}

#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each can hold without the others")]
pub(super) struct Route {
    /// `None` for the way back of a disc that has made room.
    pub path: Option<Path>,
    pub order: Order,
    /// The first tile of the path that is not in `ahead` yet, with its number and what is left after it.
    unread: Option<(Cursor, usize, f32)>,
    /// From the first that it has not passed.
    pub ahead: VecDeque<Waypoint>,
    /// The one among them that it heads straight for.
    pub lookahead: usize,
    /// The last tile of the path that it has passed.
    pub reached: Option<Cursor>,
    pub end: (Pos, Vector),
    /// Whether another path to the same end has come during a detour. The disc needs a new one after that.
    pub is_outdated: bool,
    /// Whether it has found no way to a free place in its goal.
    pub is_goal_full: bool,
    /// Whether others press on the disc, so that it does not insist on its lane.
    pub is_jostled: bool,
    /// Whether that point was far off and in plain sight. A wall that is built in between is noticed from next to it.
    pub saw_far: bool,
}

impl Route {
    /// Begins on the disc's own tile, if that is on the path.
    pub fn new(rules: &DiscRules, path: Path, order: Order, here: Pos, clearance: f32) -> Self {
        let end = Spot::at(rules, crate::crowd::Place { pos: path.end(), offset: order.end });
        let inside =
            end.walls.outline().iter().map(|side| side.normal.dot(end.offset)).fold(INSIDE, f32::max);
        let end = (end.pos, end.walls.push_out(end.offset * (INSIDE / inside), clearance));
        let mut route = Self { path: Some(path), order, ..Self::back_to(end) };
        route.restart(here);
        route
    }

    pub fn back_to(end: (Pos, Vector)) -> Self {
        let (order, ahead) = Default::default();
        Self {
            path: None,
            order,
            unread: None,
            ahead,
            lookahead: 0,
            reached: None,
            end,
            is_outdated: false,
            is_goal_full: false,
            is_jostled: false,
            saw_far: false,
        }
    }

    pub fn is_on_detour(&self) -> bool {
        self.ahead.front().is_some_and(|next| next.cursor.is_none())
    }

    /// The end of its path. A detour may end elsewhere.
    fn sent_to(&self) -> (Option<Pos>, [f32; 2]) {
        (self.path.as_ref().map(Path::end), self.order.end)
    }

    /// Whether both are for the same goal, and lead to the same point unless any in it, or on the way to it, will do.
    pub fn has_same_end_as(&self, other: &Self) -> bool {
        let [own, theirs] =
            [&self.order, &other.order].map(|order| (&order.goal, &order.missed_goal, order.is_stop));
        own == theirs
            && (self.sent_to() == other.sent_to()
                || self.order.has_wide_goal()
                || self.order.missed_goal.is_some())
    }

    /// Takes up the path at a tile. If that is not on it, it starts over and returns `false`.
    pub fn restart(&mut self, here: Pos) -> bool {
        let Some(path) = &self.path else { return false };
        let tiles = path.onward(path.start()).enumerate();
        let onward = tiles.clone().skip_while(|tile| self.reached.is_some_and(|reached| reached != tile.1));
        let found = onward.chain(tiles).find(|tile| tile.1.pos() == here);
        let (number, cursor) = found.unwrap_or((0, path.start()));
        self.unread = Some((cursor, number, path.length_after(cursor) as f32));
        self.reached = Some(cursor);
        self.lookahead = 0;
        self.ahead = VecDeque::new();
        found.is_some()
    }

    pub fn read_ahead(&mut self, rules: &DiscRules, clearance: f32) {
        let Some(path) = &self.path else { return };
        while self.ahead.len() < FREELY + 2
            && let Some((cursor, number, left)) = self.unread
        {
            let (corner, pos) = (path.corners()[cursor.corner()], cursor.pos());
            let next = path.after(cursor);
            self.unread = next.map(|next| (next, number + 1, left - path.step_length(cursor, next)));
            let given = self.order.offsets.as_ref().and_then(|offsets| offsets.get(number).copied());
            let offset = Vector::from_lattice(corner.lattice, given.unwrap_or_else(|| path.offset(cursor)));
            let offset = match next {
                None if pos == self.end.0 => self.end.1,
                Some(next) if offset != Vector::ZERO && !path.corners()[next.corner()].leg.leaves_plane() => {
                    Spot::new(rules, pos, offset).walls.push_out(offset.or_zero().at_most(0.7), clearance)
                }
                _ => Vector::ZERO,
            };
            let step = || rules.open_cell(self.ahead.back()?.pos).zip(rules.open_cell(pos));
            let is_gate =
                rules.mover.has_gates() && step().is_some_and(|(from, to)| rules.gate(from, to).is_some());
            self.ahead.push_back(Waypoint {
                pos,
                offset,
                cursor: Some(cursor),
                left: if next.is_some() { left.max(0.0) } else { 0.0 },
                cost: rules.open_cell(pos).map_or(0.0, |cell| rules.cost(cell)),
                is_beyond_link: (corner.leg.leaves_plane() || is_gate) && self.reached != Some(cursor),
            });
        }
    }

    /// From the first that it has not passed.
    pub fn next_tiles(&self) -> impl Iterator<Item = Pos> + Clone {
        let unread =
            self.path.as_ref().zip(self.unread).into_iter().flat_map(|(path, next)| path.onward(next.0));
        self.ahead.iter().map(|next| next.pos).chain(unread.map(Cursor::pos))
    }

    pub fn is_heading_for_end(&self) -> bool {
        self.unread.is_none() && self.lookahead + 1 >= self.ahead.len()
    }

    pub fn link_after_lookahead(&self) -> Option<Waypoint> {
        self.ahead.get(self.lookahead + 1).copied().filter(|next| next.is_beyond_link)
    }

    /// How many of the tiles ahead come before a link.
    pub fn walkable(&self) -> usize {
        self.ahead
            .iter()
            .skip(1)
            .position(|next| next.is_beyond_link)
            .map_or(self.ahead.len(), |last| last + 1)
    }

    pub fn pass(&mut self, count: usize) {
        for passed in self.ahead.drain(..count) {
            self.reached = passed.cursor.or(self.reached);
        }
        self.lookahead = self.lookahead.saturating_sub(count);
    }

    /// Puts tiles in the place of the first `count`. If `is_final`, the way ends with them.
    pub fn divert(&mut self, tiles: &[Pos], count: usize, is_final: bool) {
        if is_final {
            self.unread = None;
            self.ahead = VecDeque::new();
        }
        self.ahead.drain(..count.min(self.ahead.len()));
        let mut left = self.ahead.front().map_or(0.0, |next| next.left + 1.0);
        for &pos in tiles.iter().rev() {
            let offset = if self.ahead.is_empty() { self.end.1 } else { Vector::ZERO };
            self.ahead.push_front(Waypoint {
                pos,
                offset,
                cursor: None,
                left,
                cost: f32::MAX,
                is_beyond_link: false,
            });
            left += 1.0;
        }
        self.lookahead = 0;
    }

    /// The last tile ahead to which a straight line may stand in for the path, as it costs no more.
    fn furthest_lookahead(&self, level: &Shape) -> usize {
        let (first, walkable) = (self.ahead[0], self.walkable());
        let mut sight = match &self.order {
            _ if first.cursor.is_none() => CLOSELY,
            Order { offsets: Some(_), .. } if !self.is_jostled => ON_LANE,
            Order { keeps_to_path: true, .. } => CLOSELY,
            _ => FREELY,
        };
        if level.wrap != Wrap::None {
            // Further off, the way round the other side would be shorter.
            sight = sight.min(level.width.min(level.height) as usize / 3).max(CLOSELY);
        }
        let last = walkable.min(sight) - 1;
        (1..last).find(|&index| self.ahead[index + 1].cost != self.ahead[1].cost).unwrap_or(last)
    }

    /// Puts the look-ahead point as far on as it can see. Returns whether that is as far as it looks,
    /// or `None` if it sees none of its way.
    pub fn look_ahead(
        &mut self,
        rules: &DiscRules,
        level: &Shape,
        spot: &Spot,
        clearance: f32,
    ) -> Option<bool> {
        if let Some(own) = self
            .ahead
            .iter()
            .take(self.walkable().min(self.lookahead + 2))
            .position(|next| next.pos == spot.pos)
        {
            self.pass(own);
        }
        self.read_ahead(rules, clearance);
        let (first, walkable) =
            (*self.ahead.front().filter(|first| first.pos.level == spot.pos.level)?, self.walkable());
        let way = |index: usize| spot.way_to(level, self.ahead[index].pos, self.ahead[index].offset);
        let sees = |index, clearance, costliest| {
            way(index).length() < 2.0 * FREELY as f32 && spot.sees(rules, way(index), clearance, costliest)
        };
        let costliest = self.ahead.get(1).unwrap_or(&first).cost;
        let sees_well = |index| sees(index, (clearance + TURNING_ROOM).min(0.495), costliest);
        let furthest = self.furthest_lookahead(level);
        // From anywhere in a tile the next one can be reached, if only by sliding along a wall.
        let is_near = first.pos == spot.pos && (!self.order.keeps_to_path || way(0).length() < 0.45);
        let surest = usize::from(is_near).min(walkable - 1);
        // Far from walls, a point that was in sight is kept without a look until it is half as far.
        let keeps_lookahead =
            self.saw_far && spot.walls.is_empty() && (FREELY / 2..=furthest).contains(&self.lookahead);
        let mut lookahead = furthest;
        if spot.cell.is_none() {
            if way(0).length() >= 2.0 {
                return None;
            }
            // It does not go back when others push it off its line.
            lookahead = surest.max(self.lookahead.min(1));
        } else if keeps_lookahead {
            lookahead = self.lookahead;
        } else if !sees_well(furthest) {
            let kept = self.lookahead.clamp(surest, walkable - 1);
            let mut choices = (surest..=kept).rev().chain(kept + 1..=furthest);
            let is_sure = |index| first.pos == spot.pos && index == surest;
            lookahead =
                choices.find(|&index| is_sure(index) || sees(index, clearance * KEPT_SHARE, f32::MAX))?;
            let mut hidden = furthest;
            let mut trial = lookahead + 1;
            while lookahead + 1 < hidden {
                if sees_well(trial) {
                    lookahead = trial;
                } else {
                    hidden = trial;
                }
                trial = lookahead.midpoint(hidden);
            }
        }
        let to_lookahead = way(lookahead);
        let passed = (0..lookahead)
            .take_while(|&index| (way(index) - to_lookahead).length() > to_lookahead.length() + 0.2)
            .count();
        self.lookahead = lookahead;
        self.pass(passed);
        self.saw_far = (lookahead == furthest || keeps_lookahead) && self.lookahead > FREELY / 2;
        Some(self.saw_far || keeps_lookahead)
    }
}
