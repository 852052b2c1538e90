//! Nobody moves itself into a wall or through a thin one, and a disc keeps its radius from both.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::Soak;
use super::agents::{Agent, Drive};
use super::bodies::ROUNDING;
use super::lattice::Spot;
use super::moves::Costs;
use super::outcomes::{Judgement, require};
use super::watching::GRAZING;

/// A move is followed in pieces of so many tiles, so that none skips a tile.
const PIECE: f32 = 0.2;
/// In tiles. A disc that is this much too near to a wall only touches it.
const SLACK: f32 = 0.01;
/// The manual lets a disc come this near to a wall between hexes.
const HEX_CLEARANCE: f32 = 0.28;

impl Costs<'_> {
    fn is_fenced(&self, corner: NavPos, side: NavDirection) -> bool {
        self.model
            .rectangle(corner, self.kind.body())
            .into_iter()
            .any(|tile| self.model.is_walled(tile, side))
    }

    /// The next place in a direction, unless walls keep the body from it.
    pub fn passage(&self, from: NavPos, way: NavDirection) -> Option<NavPos> {
        let to = self.model.next(from, way).filter(|&to| self.of_body(to).is_some())?;
        if self.model.is_side(way) {
            return (!self.is_fenced(from, way)).then_some(to);
        }
        let [left, right] = [1, 7].map(|turn| NavDirection::ALL[(way as usize + turn) % 8]);
        let is_open = |(first, second): (NavDirection, NavDirection)| {
            let fits = self.model.next(from, first).is_some_and(|beside| self.of_body(beside).is_some());
            (fits || self.kind.diagonals == Diagonals::Always)
                && !self.is_fenced(from, first)
                && !self.is_fenced(to, second.opposite())
        };
        (!self.model.lattice.is_hex() && [(left, right), (right, left)].into_iter().any(is_open))
            .then_some(to)
    }

    fn leads(&self, from: NavPos, to: NavPos) -> bool {
        let ways = NavDirection::ALL.into_iter().filter(|&way| self.model.next(from, way) == Some(to));
        from == to || ways.into_iter().any(|way| self.passage(from, way).is_some())
    }

    /// How far a spot on open ground is from the nearest wall, up to half a tile.
    fn clearance(&self, spot: Spot) -> f32 {
        let (model, mut least) = (self.model, 0.5_f32);
        let half_side = if model.lattice.is_hex() { 0.5 / 3.0_f32.sqrt() } else { 0.5 };
        for tile in model.tiles_at(spot, 0.5).into_iter().filter(|&tile| self.of_body(tile).is_some()) {
            let offset = model.lattice.flat(model.way(model.lattice.middle(tile), spot));
            for side in NavDirection::ALL {
                if model.is_side(side) && self.passage(tile, side).is_none() {
                    let normal = model.lattice.flat(IVec2::from(side.offset()).as_vec2());
                    let past_end = (normal.perp_dot(offset).abs() - half_side).max(0.0);
                    least = least.min(past_end.hypot(0.5 - normal.dot(offset)));
                }
            }
        }
        least
    }
}

impl Soak {
    /// Returns the tiles at the end of the move that the agent has come to fairly.
    pub fn judge_way(&self, agent: &Agent, from: Spot, to: Spot) -> Judgement<Vec<NavPos>> {
        let (model, costs) = (&self.model, self.model.for_agent(agent.entity, &agent.kind, &[]));
        let is_open = |tile: &NavPos| costs.of_body(*tile).is_some();
        let under = model.tiles_at(from, ROUNDING);
        let mut tiles = if agent.track.tiles.is_empty() {
            model.tiles_at(from, GRAZING)
        } else {
            agent.track.tiles.clone()
        };
        // One that was built upon, or put in a wall, may leave in any way. One that only cuts the corner of a wall is not in it.
        let is_walled_in =
            under.is_empty() || under.iter().any(|tile| !is_open(tile) && tiles.contains(tile));
        let path = self
            .game
            .get::<Path>(agent.entity)
            .filter(|_| agent.answered.is_none() && agent.kind.jump.is_some());
        let is_rescued = agent.answered.as_ref().is_some_and(|task| task.rescue.is_some())
            || path.is_some_and(|path| {
                costs.is_no_start(path.start()) && under.iter().all(|&tile| costs.of(tile).is_none())
            });
        // Nothing holds up one that has nowhere to land.
        let is_plunging = to.point.x == from.point.x
            && to.point.y < from.point.y
            && under.iter().any(|&tile| costs.is_no_start(tile));
        tiles.retain(is_open);
        if is_walled_in || agent.track.is_escaping || is_rescued || is_plunging || tiles.is_empty() {
            return Ok(Vec::new());
        }
        let way = model.way(from, to);
        let pieces = (way.length() / PIECE) as u32 + 1;
        for piece in 1..=pieces {
            let mut next = model.tiles_at(from.moved(way * piece as f32 / pieces as f32), GRAZING);
            let cannot_turn_back =
                |ends| agent.track.steps.iter().any(|step| step.ends == ends) && self.is_pressed(agent);
            next.retain(|&to| {
                tiles.iter().any(|&from| costs.leads(from, to) || cannot_turn_back([from, to]))
            });
            require(!next.is_empty(), || {
                format!("it has gone through a wall from {tiles:?}: {from:?} to {to:?}")
            })?;
            tiles = next;
        }
        if let Some(due) = self.clearance_due(agent).filter(|_| agent.drive == Drive::Follower) {
            let left = costs.clearance(to) + SLACK;
            require(left >= due || left >= costs.clearance(from), || {
                format!("its disc is {left} from a wall, not {due}: {from:?} to {to:?}")
            })?;
        }
        Ok(tiles)
    }

    /// How far the middle of a disc's bottom-left part would be from a wall that it touches.
    fn reach_of_disc(&self, agent: &Agent) -> Option<f32> {
        Some(self.game.get::<Steering>(agent.entity)?.radius() - (agent.kind.size - 1) as f32 / 2.0)
    }

    fn clearance_due(&self, agent: &Agent) -> Option<f32> {
        // A platformer is refused as a disc.
        let reach = self.reach_of_disc(agent).filter(|_| agent.kind.jump.is_none())?;
        Some(if self.model.lattice.is_hex() { reach.min(HEX_CLEARANCE) } else { reach })
    }

    /// In a crowd it may have no room to turn back from a step that is walled off.
    fn is_pressed(&self, agent: &Agent) -> bool {
        let is_behind = |other: &Agent| {
            other.is_in_crowd()
                && (other.last_move + 5 > self.frame || other.track.start != Some(self.spot_of(other)))
                && self.gap((agent, self.spot_of(agent)), (other, self.spot_of(other))) < 2.5
        };
        agent.is_in_crowd() && self.rivals(agent).any(is_behind)
    }
}
