use crate::Pos;
use crate::store::{Cell, Layout};

/// Nanoseconds. Whole numbers keep agents of one speed exactly in step.
pub(super) type Time = u64;
pub(super) const SECOND: Time = 1_000_000_000;

/// A point on the map.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    /// The tile that holds it.
    pub pos: Pos,
    /// The way from that tile's centre, in lattice coordinates.
    pub offset: [f32; 2],
}

/// The way from one place of a level to another in lattice coordinates, across a joined edge if that is shorter.
pub fn way_between(level: &crate::Shape, from: Place, to: Place) -> [f32; 2] {
    let tiles = level.delta(level.wrapped(from.pos), level.wrapped(to.pos));
    [tiles.x as f32 + to.offset[0] - from.offset[0], tiles.y as f32 + to.offset[1] - from.offset[1]]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum MotionKind {
    Rest,
    /// To the centre of the tile that it was put on.
    Settle,
    Step,
    /// Back to the centre of the tile that it had not yet left.
    Retreat,
    /// Through a link, at the end. Until then both ends are held.
    Link,
    /// The same for a platformer's jump or fall, which ends when the game says so.
    Leap,
}

impl MotionKind {
    pub fn holds_both_ends(self) -> bool {
        matches!(self, Self::Link | Self::Leap)
    }
}

/// A promise to move in a straight line at an even pace, and to stay put before and after.
#[derive(Clone, Copy, Debug)]
pub(super) struct Motion {
    pub start: Time,
    pub end: Time,
    pub from: Pos,
    pub to: Pos,
    pub delta: [f32; 2],
    pub kind: MotionKind,
    /// Whether its link is a step between levels, which the game always plays.
    pub is_level_step: bool,
}

impl Motion {
    pub fn resting(pos: Pos) -> Self {
        Self {
            start: 0,
            end: 0,
            from: pos,
            to: pos,
            delta: [0.0; 2],
            kind: MotionKind::Rest,
            is_level_step: false,
        }
    }

    pub fn settling(Place { pos, offset }: Place, length: f32, now: Time, step_time: Time) -> Self {
        if !(1e-3..=1.0).contains(&length) {
            return Self::resting(pos);
        }
        let end = now + (step_time as f32 * length) as Time + 1;
        Self {
            start: now,
            end,
            delta: offset.map(|axis| -axis),
            kind: MotionKind::Settle,
            ..Self::resting(pos)
        }
    }

    /// The way back from where the step has got to.
    pub fn reversed(&self, now: Time) -> Self {
        let back = Self { from: self.to, kind: MotionKind::Retreat, ..Self::resting(self.from) };
        if now <= self.start {
            return Self { start: now, end: now, ..back };
        }
        let end = now + (now - self.start);
        Self {
            start: end.saturating_sub(self.end - self.start),
            end,
            delta: self.delta.map(|axis| -axis),
            ..back
        }
    }

    /// The cell that it holds besides the one on which it ends.
    pub fn entrance(&self, layout: &Layout) -> Option<Cell> {
        if self.kind.holds_both_ends() { layout.cell(self.from) } else { None }
    }

    /// The share of the way that is done.
    #[inline]
    pub fn share(&self, time: Time) -> f32 {
        if time >= self.end {
            1.0
        } else {
            time.saturating_sub(self.start) as f32 / (self.end - self.start) as f32
        }
    }

    #[inline]
    pub fn place(&self, time: Time) -> Place {
        let share = self.share(time);
        // Exactly on a border, rounding could put a leader and its follower on one tile.
        let (has_crossed, share) = match self.kind {
            MotionKind::Step if time < self.crossing() => (false, share.min(0.498)),
            MotionKind::Link | MotionKind::Leap => (time >= self.end, share),
            MotionKind::Retreat => (true, share.max(0.502)),
            MotionKind::Step | MotionKind::Rest | MotionKind::Settle => (true, share),
        };
        let (pos, share) = if has_crossed { (self.to, share - 1.0) } else { (self.from, share) };
        Place { pos, offset: self.delta.map(|axis| axis * share) }
    }

    #[inline]
    pub fn velocity(&self, time: Time) -> [f32; 2] {
        let rate = if (self.start..self.end).contains(&time) {
            SECOND as f32 / (self.end - self.start) as f32
        } else {
            0.0
        };
        self.delta.map(|axis| axis * rate)
    }

    /// When it is first shown on the next tile, just past the border.
    #[inline]
    pub fn crossing(&self) -> Time {
        self.start.midpoint(self.end) + (self.end - self.start) / 500
    }
}
