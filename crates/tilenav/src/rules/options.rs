//! The rules that few movers have. They lie apart, so that the others do not pay for them.

use std::sync::Arc;

use crate::limits::MAX_LEVEL_STEP;
use crate::{CostLayer, Feature, Jump, Mover, PathError, Pos, Terrain, cost};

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

/// How a mover gets from one [stacked](crate::Shape::stacked) level to another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Gait {
    /// Every open tile is a floor to it, and it takes [stairs, ladders and ramps](crate::Support).
    #[default]
    Walking,
    /// It takes those too, but stands only where something holds it up. It steps onto ledges and drops off them, by at
    /// most so many levels.
    #[expect(missing_docs, reason = "described above")]
    Stepping { up: u16, down: u16 },
    /// It goes from any open tile to those that touch it on the levels above and below.
    Flying,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Options {
    /// These three decide which steps exist, so they are part of what is indexed.
    climb: Option<[u16; 2]>,
    jump: Option<Jump>,
    gait: Gait,
    /// The rest only raise costs or take ways away.
    climb_costs: [f32; 2],
    turn_cost: f32,
    layers: Vec<(CostLayer, LayerRule)>,
    /// Searches take no notice of these. An agent waits before a tile of such a terrain, unless it is admitted there.
    pub gates: Vec<Terrain>,
    pub admitted: Option<Pos>,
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

    /// Sets how it gets from one stacked level to another.
    pub fn set_gait(&mut self, gait: Gait) {
        self.edit_options(|options| options.gait = gait);
    }

    /// How it gets from one stacked level to another.
    #[inline]
    pub fn gait(&self) -> Gait {
        self.options.as_ref().map_or(Gait::Walking, |options| options.gait)
    }

    pub(crate) fn needs_floor(&self) -> bool {
        matches!(self.gait(), Gait::Stepping { .. })
    }

    /// How many levels away a tile can change where it stands and steps.
    #[doc(hidden)]
    pub fn level_reach(&self) -> i32 {
        match self.gait() {
            Gait::Stepping { up, down } => i32::from(up.max(down).clamp(1, MAX_LEVEL_STEP)) + 1,
            Gait::Walking | Gait::Flying => 1,
        }
    }

    /// Has an agent of a crowd or a flock wait before each tile of these terrains, but for the step onto one tile.
    pub fn set_gates(&mut self, terrains: &[Terrain], admitted: Option<Pos>) {
        self.edit_options(|options| {
            options.gates = terrains.to_vec();
            options.admitted = admitted.filter(|_| !terrains.is_empty());
        });
    }

    /// Whether it has any [gates](Self::set_gates).
    #[inline]
    pub fn has_gates(&self) -> bool {
        self.options.as_ref().is_some_and(|options| !options.gates.is_empty())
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
                Feature::Flying => self.gait() == Gait::Flying,
                Feature::Stepping => self.needs_floor(),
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
            | Feature::Flying
            | Feature::Stepping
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
            *options =
                Options { climb: options.climb, jump: options.jump, gait: options.gait, ..Options::default() }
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
        if matches!(options.gait, Gait::Stepping { up, down } if up.max(down) > MAX_LEVEL_STEP) {
            return Err(PathError::InvalidLevelStep);
        }
        let others = [Feature::ClimbLimits, Feature::ClimbCosts, Feature::Flying, Feature::Stepping];
        others.into_iter().filter(|&other| self.has(other)).try_for_each(|other| self.check_with(other))
    }
}
