use std::f32::consts::SQRT_2;
use std::sync::Arc;

use crate::cost::{self, Cost};
use crate::limits::{MAX_STEP_RATIO, MAX_UNIT_SIZE};
use crate::{PathError, Terrain, Tile};

/// When a diagonal step is allowed. Ignored on hexes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Diagonals {
    /// Four directions only.
    Never,
    /// When both tiles beside the step are open, so that no corner is cut.
    #[default]
    Strict,
    /// When at least one tile beside the step is open.
    OneSide,
    /// Also between two walls.
    Always,
}

/// What one terrain means to one mover.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Passage {
    /// It costs this much, in place of the tile's own cost.
    Cost(f32),
    /// It cannot be entered.
    Banned,
}

/// The rules by which an agent moves. They are checked when a search starts.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Mover {
    /// When a diagonal step is allowed.
    pub diagonals: Diagonals,
    /// What a straight step onto a tile of cost 1 costs.
    pub straight: f32,
    /// What a diagonal step onto a tile of cost 1 costs.
    pub diagonal: f32,
    /// Tiles along a side of the footprint.
    pub size: u32,
    /// Whether terrain with no rule of its own is banned.
    pub listed_only: bool,
    terrains: Option<Arc<[(Terrain, Passage)]>>,
}

impl Default for Mover {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Mover {
    /// One tile, eight directions with strict corners, steps of 1 and √2.
    pub const DEFAULT: Self = Self {
        diagonals: Diagonals::Strict,
        straight: 1.0,
        diagonal: SQRT_2,
        size: 1,
        listed_only: false,
        terrains: None,
    };

    /// Sets the rule for a terrain.
    pub fn set_terrain(&mut self, terrain: Terrain, passage: Passage) {
        let mut rules: Vec<_> = self.terrains().iter().copied().filter(|rule| rule.0 != terrain).collect();
        rules.push((terrain, passage));
        rules.sort_by_key(|rule| rule.0);
        self.terrains = Some(rules.into());
    }

    /// The terrain rules, in order of terrain.
    pub fn terrains(&self) -> &[(Terrain, Passage)] {
        self.terrains.as_deref().unwrap_or_default()
    }

    /// Checks the rules against the [`limits`](crate::limits).
    ///
    /// # Errors
    /// Names the first value that is outside them.
    pub fn check(&self) -> Result<(), PathError> {
        let mut costs = [self.straight, self.diagonal].into_iter().chain(self.terrain_costs());
        if let Some(illegal) = costs.find(|&cost| !cost::is_legal(cost)) {
            return Err(PathError::InvalidCost(illegal));
        }
        let ratio = self.diagonal / self.straight;
        if !(MAX_STEP_RATIO.recip()..=MAX_STEP_RATIO).contains(&ratio) {
            return Err(PathError::InvalidStepRatio(ratio));
        }
        if !(1..=MAX_UNIT_SIZE).contains(&self.size) {
            return Err(PathError::InvalidSize(self.size));
        }
        Ok(())
    }

    pub(crate) fn terrain_costs(&self) -> impl Iterator<Item = f32> {
        self.terrains().iter().filter_map(|rule| match rule.1 {
            Passage::Cost(cost) => Some(cost),
            Passage::Banned => None,
        })
    }

    /// What the tile costs this mover; `None` if it cannot be entered.
    pub(crate) fn cost_of(&self, tile: Tile) -> Option<f32> {
        if tile.terrain == Terrain::GROUND {
            tile.cost?;
        }
        self.cost_on(tile.terrain, |rule| rule.or(tile.cost))
    }

    /// Applies a ban, or else `price` to the terrain's cost, if it has one.
    pub(crate) fn cost_on(
        &self,
        terrain: Terrain,
        price: impl FnOnce(Option<f32>) -> Option<f32>,
    ) -> Option<f32> {
        match self.terrains().iter().find(|rule| rule.0 == terrain) {
            Some((_, Passage::Cost(cost))) => price(Some(*cost)),
            None if !self.listed_only => price(None),
            _ => None,
        }
    }

    pub(crate) fn diagonal_length(&self) -> Cost {
        let ratio = self.diagonal / self.straight;
        if (ratio - SQRT_2).abs() < 1e-6 {
            cost::ROOT_TWO
        } else {
            // Rounding off the noise of f32 keeps ratios such as 14/10 exact.
            ((f64::from(ratio) * cost::STRAIGHT as f64 / 8.0).round() * 8.0) as Cost
        }
    }

    /// Converts a fixed-point cost to the mover's own unit.
    pub(crate) fn report(&self, cost: Cost) -> f32 {
        (cost as f64 / cost::STRAIGHT as f64 * f64::from(self.straight)) as f32
    }

    /// Converts an inclusive limit to fixed point, with slack for the rounding of both.
    pub(crate) fn limit(&self, cost: f32) -> Result<Cost, PathError> {
        if cost.is_nan() || cost < 0.0 {
            return Err(PathError::InvalidCostLimit(cost));
        }
        Ok((f64::from(cost) / f64::from(self.straight) * cost::STRAIGHT as f64 * 1.000_01) as Cost)
    }
}
