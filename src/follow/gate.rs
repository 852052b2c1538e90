//! Has an agent wait for the game before a door, or before rock that it is to dig.

use serde::{Deserialize, Serialize};
use tilenav::{Cursor, Pos, Terrain};

use super::{Crossing, FollowerItem, Frame, Means};
use crate::NavPos;
use crate::order::OrderState;

/// The terrains that an agent waits before. It has a bit for each, so that a `FollowPath` can be a constant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Vec<Terrain>", into = "Vec<Terrain>")]
pub(crate) struct Gates([u64; 4]);

impl Gates {
    pub const NONE: Self = Self([0; 4]);
}

impl From<Vec<Terrain>> for Gates {
    fn from(terrains: Vec<Terrain>) -> Self {
        let mut gates = Self::NONE;
        for Terrain(number) in terrains {
            gates.0[usize::from(number / 64)] |= 1 << (number % 64);
        }
        gates
    }
}

impl From<Gates> for Vec<Terrain> {
    fn from(gates: Gates) -> Self {
        (0..=u8::MAX)
            .filter(|number| gates.0[usize::from(number / 64)] >> (number % 64) & 1 == 1)
            .map(Terrain)
            .collect()
    }
}

impl FollowerItem<'_, '_> {
    pub fn is_at_gate(&self) -> bool {
        self.body.crossing.is_some_and(Crossing::is_gate)
    }

    /// Hands the agent over to the game if a step leads onto a gate, and tells whether it does.
    #[inline]
    pub fn wait_at_gate(&mut self, frame: &mut Frame, from: Pos, to: Pos) -> bool {
        let Some((gate, terrain)) = frame.grid.map.gate(&self.body.mover.0, from, to) else { return false };
        if !self.is_crossing() && self.order.is_walking() {
            self.hand_over(frame, Crossing::new(from, to, Means::Gate(NavPos::of(gate), terrain)));
        }
        true
    }

    /// Tells whether a wait has ended. It does with the game's answer, and when the tile, the order or the agent's place changes.
    pub(super) fn has_left_gate(&mut self, frame: &mut Frame) -> bool {
        let given = self.follow.as_ref().and_then(|follow| follow.crossing);
        let Some(crossing @ Crossing { from, to, means: Means::Gate(gate, terrain), .. }) = given else {
            return false;
        };
        let is_shut =
            frame.grid.map.gate(&self.body.mover.0, from.core(), to.core()) == Some((gate.core(), terrain));
        let is_wanted = self.order.is_walking()
            && self.order.state() != OrderState::Stopping
            && self.leads_through(crossing);
        let is_there =
            self.footing(frame.grid).is_some_and(|place| frame.grid.range(NavPos::of(place.pos), from) < 1.5);
        let has_floor = frame.grid.map.floor_below(&self.body.mover.0, from.core()).is_none();
        if !crossing.finished && is_shut && is_wanted && is_there && has_floor {
            if self.body.crossing.is_some() {
                self.set_crossing(Some(crossing));
            } else {
                // It was saved here, so the game has to be asked again.
                self.hand_over(frame, crossing);
            }
            return false;
        }
        self.set_crossing(None);
        if crossing.aborted && is_wanted {
            self.order.refuse(gate, terrain);
            self.lose_way(frame);
        } else if crossing.finished && !crossing.aborted {
            self.body.admission = Some([from, to]);
        }
        true
    }

    /// Whether its path is the one that has brought it to a gate, or takes the same step.
    fn leads_through(&self, Crossing { from, to, .. }: Crossing) -> bool {
        self.path().is_some()
            || self.given_path.is_some_and(|path| {
                let onward = path
                    .core
                    .onward(path.core.start())
                    .map(Cursor::pos)
                    .skip_while(|&tile| tile != from.core());
                onward.skip(1).take(1).eq([to.core()])
            })
    }

    /// Its gates, and the one that it has been let through if it has yet to take that step.
    pub(super) fn gates(&mut self, frame: &Frame) -> Option<(Vec<Terrain>, Option<Pos>)> {
        let gates = self.follow.as_ref().map(|follow| follow.gates).filter(|&gates| gates != Gates::NONE)?;
        let tile =
            self.footing(frame.grid).filter(|_| self.order.is_walking()).map(|place| NavPos::of(place.pos));
        self.body.admission.take_if(|&mut [from, to]| {
            tile.is_none_or(|tile| tile == to || frame.grid.range(tile, from) >= 2.0)
        });
        self.pose.is_interrupted |= self.body.admission.is_some();
        Some((gates.into(), self.body.admission.map(|[_, to]| to.core())))
    }
}
