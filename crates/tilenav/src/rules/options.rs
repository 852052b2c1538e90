//! The rules that few movers have. They lie apart, so that the others do not pay for them.

use std::sync::Arc;

use crate::{CostLayer, Feature, Jump, Mover, PathError, cost};

/// What a [`CostLayer`] means to one mover.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum LayerRule {
    /// Its values add to the costs of the tiles. An infinite one blocks its tile.
    Cost,
    /// Tiles whose value is not 0 can be passed, but no path ends there unless it starts there too.
    PassOnly,
    /// Tiles whose value is not 0 can be entered, but no path goes on from there unless it starts there.
    EndsMove,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Options {
    /// These two decide which steps exist, so they are part of what is indexed.
    climb: Option<[u16; 2]>,
    jump: Option<Jump>,
    /// The rest only raise costs or take ways away.
    climb_costs: [f32; 2],
    turn_cost: f32,
    layers: Vec<(CostLayer, LayerRule)>,
}

impl Mover {
    fn edit_options(&mut self, edit: impl FnOnce(&mut Options)) {
        edit(Arc::make_mut(self.options.get_or_insert_default()));
        self.options.take_if(|options| **options == Options::default());
    }

    /// Lets a step rise or drop by at most so much. Without this, heights bar no step.
    pub fn set_climb(&mut self, up: u16, down: u16) {
        self.edit_options(|options| options.climb = Some([up, down]));
    }

    /// How far a step may rise and drop, if there is a limit.
    #[inline]
    pub fn climb(&self) -> Option<[u16; 2]> {
        self.options.as_ref()?.climb
    }

    /// Adds to a step's cost for each unit of height that it rises or drops.
    pub fn set_climb_costs(&mut self, up: f32, down: f32) {
        self.edit_options(|options| options.climb_costs = [up, down]);
    }

    /// What a unit of height costs, up and down.
    #[inline]
    pub fn climb_costs(&self) -> [f32; 2] {
        self.options.as_ref().map_or([0.0; 2], |options| options.climb_costs)
    }

    /// Adds to a path's cost for each 45° that it turns, or 60° on hexes. A link leaves it facing any way,
    /// and so does a jump or a fall.
    pub fn set_turn_cost(&mut self, cost: f32) {
        self.edit_options(|options| options.turn_cost = cost);
    }

    /// What the smallest turn costs.
    #[inline]
    pub fn turn_cost(&self) -> f32 {
        self.options.as_ref().map_or(0.0, |options| options.turn_cost)
    }

    /// Makes it a platformer, which takes no diagonal steps.
    pub fn set_jump(&mut self, jump: Jump) {
        self.edit_options(|options| options.jump = Some(jump));
    }

    /// How it jumps, if it is a platformer.
    #[inline]
    pub fn jump(&self) -> Option<Jump> {
        self.options.as_ref()?.jump
    }

    /// Has it heed a layer. One layer may count in several ways.
    pub fn add_layer(&mut self, layer: CostLayer, rule: LayerRule) {
        self.edit_options(|Options { layers, .. }| {
            if let Err(place) = layers.binary_search(&(layer, rule)) {
                layers.insert(place, (layer, rule));
            }
        });
    }

    /// The layers that it heeds, in order.
    #[inline]
    pub fn layers(&self) -> &[(CostLayer, LayerRule)] {
        self.options.as_ref().map_or(&[], |options| &options.layers)
    }

    /// Whether it has one of the features that are part of a mover.
    #[inline]
    pub fn has(&self, feature: Feature) -> bool {
        self.options.is_some()
            && match feature {
                Feature::Platformer => self.jump().is_some(),
                Feature::TurnCost => self.turn_cost() != 0.0,
                Feature::ClimbLimits => self.climb().is_some(),
                Feature::ClimbCosts => self.climb_costs() != [0.0; 2],
                Feature::PassOnlyTiles => self.layers_with(LayerRule::PassOnly).next().is_some(),
                Feature::MoveEndingTiles => self.layers_with(LayerRule::EndsMove).next().is_some(),
                _ => false,
            }
    }

    /// Checks that the mover works together with another feature.
    ///
    /// # Errors
    /// [`PathError::Incompatible`], with the mover's own feature first.
    #[inline]
    pub fn check_with(&self, other: Feature) -> Result<(), PathError> {
        use Feature::{ClimbCosts, Platformer, TurnCost};
        let rivals: &[Feature] = match other {
            Feature::AnyAngle => &[TurnCost],
            Feature::Steering
            | Feature::Hexes
            | Feature::StaggeredTiles
            | Feature::Wrap
            | Feature::GroundPlane
            | Feature::ClimbLimits
            | ClimbCosts => &[Platformer],
            _ => &[],
        };
        rivals
            .iter()
            .find(|&&own| self.has(own))
            .map_or(Ok(()), |&own| Err(PathError::Incompatible(own, other)))
    }

    #[inline]
    pub(crate) fn has_options(&self) -> bool {
        self.options.is_some()
    }

    #[inline]
    pub(crate) fn layers_with(&self, rule: LayerRule) -> impl Iterator<Item = CostLayer> {
        self.layers().iter().filter(move |entry| entry.1 == rule).map(|entry| entry.0)
    }

    #[inline]
    pub(crate) fn pays_layers(&self) -> bool {
        self.layers_with(LayerRule::Cost).next().is_some()
    }

    /// The mover whose indexes serve this one.
    pub(crate) fn indexed_part(&self) -> Self {
        let mut mover = self.clone();
        mover.exceptions = None;
        mover.edit_options(|options| {
            *options = Options { climb: options.climb, jump: options.jump, ..Options::default() }
        });
        mover
    }

    pub(super) fn check_options(&self) -> Result<(), PathError> {
        let Some(options) = &self.options else { return Ok(()) };
        let mut added = options.climb_costs.into_iter().chain([options.turn_cost]);
        if let Some(illegal) = added.find(|&cost| !cost::may_be_added(cost)) {
            return Err(PathError::InvalidAddedCost(illegal));
        }
        options.jump.map_or(Ok(()), Jump::check)?;
        let others = [Feature::ClimbLimits, Feature::ClimbCosts];
        others.into_iter().filter(|&other| self.has(other)).try_for_each(|other| self.check_with(other))
    }
}
