//! The pairs of features that a request is refused for, as the manual lists them.

use bevy_tilenav::Feature;
use bevy_tilenav::prelude::*;

use super::Soak;
use super::agents::{Agent, Trait};
use super::lattice::Lattice;
use super::orders::{Flag, Order};

impl Soak {
    pub fn refusals(&self, agent: &Agent, order: &Order, place: NavPos) -> Vec<PathError> {
        let mut refusals = self.refusals_of_body(agent, place);
        if order.has(Flag::AnyAngle) && agent.kind.turn_cost > 0.0 {
            refusals.push(PathError::Incompatible(Feature::TurnCost, Feature::AnyAngle));
        }
        refusals
    }

    /// Those that hold for any order.
    pub fn refusals_of_body(&self, agent: &Agent, place: NavPos) -> Vec<PathError> {
        let features = [
            (agent.kind.climb.is_some(), Feature::ClimbLimits),
            (agent.has(Trait::Steers), Feature::Steering),
            (self.model.lattice.is_hex(), Feature::Hexes),
            (self.model.lattice == Lattice::Sheared, Feature::StaggeredTiles),
            (self.model.wraps(place.level), Feature::Wrap),
            (self.setting.plane == NavPlane::XZ, Feature::GroundPlane),
        ];
        let rivals = features.into_iter().filter(|feature| feature.0 && agent.kind.jump.is_some());
        rivals.map(|feature| PathError::Incompatible(Feature::Platformer, feature.1)).collect()
    }
}
