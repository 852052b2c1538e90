//! The pairs of features that a request is refused for, as the manual lists them.

use bevy_tilenav::Feature;
use bevy_tilenav::prelude::*;

use super::Soak;
use super::agents::{Agent, Trait};
use super::lattice::Lattice;
use super::model::Kind;
use super::orders::{Flag, Order};

fn rivals(own: Feature) -> &'static [Feature] {
    use Feature::*;
    match own {
        Platformer => &[ClimbLimits, Steering, Hexes, StaggeredTiles, Wrap, GroundPlane],
        TurnCost => &[AnyAngle],
        _ => &[],
    }
}

fn chosen<const N: usize>(features: [(bool, Feature); N]) -> impl Iterator<Item = Feature> {
    features.into_iter().filter(|feature| feature.0).map(|feature| feature.1)
}

impl Kind {
    fn features(&self) -> impl Iterator<Item = Feature> {
        chosen([
            (self.jump.is_some(), Feature::Platformer),
            (self.turn_cost > 0.0, Feature::TurnCost),
            (self.climb.is_some(), Feature::ClimbLimits),
            (self.passes_allies, Feature::PassOnlyTiles),
            (self.is_held_by_zones, Feature::MoveEndingTiles),
        ])
    }

    pub fn works_with(&self, other: Feature) -> bool {
        self.features().all(|own| !rivals(own).contains(&other))
    }
}

impl Soak {
    pub fn refusals<'a>(
        &self,
        agent: &'a Agent,
        members: impl Iterator<Item = &'a Agent>,
        order: &Order,
        place: NavPos,
    ) -> Vec<PathError> {
        let (model, steers) = (&self.model, agent.has(Trait::Steers));
        let setting = [
            (order.has(Flag::AnyAngle), Feature::AnyAngle),
            (agent.has(Trait::Leads), Feature::Formation),
            (steers, Feature::Steering),
            (agent.has(Trait::Avoids) && !steers, Feature::AvoidOthers),
            (model.lattice.is_hex(), Feature::Hexes),
            (model.lattice == Lattice::Sheared, Feature::StaggeredTiles),
            (model.wraps(place.level), Feature::Wrap),
            (self.setting.plane == NavPlane::XZ, Feature::GroundPlane),
        ];
        let mut refusals = Vec::new();
        for Agent { kind, .. } in members.chain([agent]) {
            for own in kind.features() {
                let others =
                    chosen(setting).chain(kind.features()).filter(|other| rivals(own).contains(other));
                refusals.extend(others.map(|other| PathError::Incompatible(own, other)));
            }
        }
        refusals
    }
}
