use std::f32::consts::SQRT_2;
use std::sync::Arc;

use super::options::Options;
use crate::cost::{self, Cost};
use crate::limits::{MAX_STEP_RATIO, MAX_UNIT_SIZE};
use crate::{Area, Mark, PathError, Terrain, Tile};

/// When a diagonal step is allowed. Ignored on hexes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum Diagonals {
    /// Four directions only.
    Never,
    /// When both tiles beside the step are open, so that no corner is cut. Between two floor tiles, a wall that the mover
    /// can pay its way through counts as open only if it costs no more than either.
    #[default]
    Strict,
    /// When at least one tile beside the step is open in that sense.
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
    /// It can be entered at the tile's own cost, or at 1 where the tile is blocked for others.
    Allowed,
}

/// Where one agent sees the map differently from others that move by the same rules.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Exceptions {
    pub ignored: Vec<Mark>,
    /// Tiles that are nearer to an area than its range count as blocked.
    pub shunned: Vec<(Area, f32)>,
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
    pub(crate) exceptions: Option<Arc<Exceptions>>,
    pub(super) options: Option<Arc<Options>>,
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
        exceptions: None,
        options: None,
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

    /// Leaves out marks that are on the map, such as the agent's own obstacle, in place of any named before.
    pub fn ignore(&mut self, marks: impl IntoIterator<Item = Mark>) {
        let ignored: Vec<Mark> = marks.into_iter().filter(|mark| mark.area.is_valid()).collect();
        let shunned = self.exceptions.as_ref().map_or_else(Vec::new, |exceptions| exceptions.shunned.clone());
        let has_any = !ignored.is_empty() || !shunned.is_empty();
        self.exceptions = has_any.then(|| Arc::new(Exceptions { ignored, shunned }));
    }

    /// Keeps off the tiles that are less than `range` from an area.
    pub fn shun(&mut self, area: Area, range: f32) {
        if area.is_valid() && range > 0.0 {
            Arc::make_mut(self.exceptions.get_or_insert_default()).shunned.push((area, range));
        }
    }

    /// Whether it [ignores](Self::ignore) or [shuns](Self::shun) anything.
    #[doc(hidden)]
    pub const fn has_exceptions(&self) -> bool {
        self.exceptions.is_some()
    }

    pub(crate) fn shuns_any(&self) -> bool {
        self.exceptions.as_ref().is_some_and(|exceptions| !exceptions.shunned.is_empty())
    }

    /// Whether the two are equal, but for what they [ignore](Self::ignore) and [shun](Self::shun).
    #[inline]
    #[doc(hidden)]
    pub fn has_same_rules(&self, other: &Self) -> bool {
        self.shares_indexes_with(other) && self.options == other.options
    }

    #[inline]
    pub(crate) fn shares_indexes_with(&self, other: &Self) -> bool {
        let rules =
            |mover: &Self| (mover.diagonals, mover.straight, mover.diagonal, mover.size, mover.listed_only);
        rules(self) == rules(other)
            && self.terrains() == other.terrains()
            && (!self.has_options() && !other.has_options()
                || (self.climb(), self.jump(), self.gait()) == (other.climb(), other.jump(), other.gait()))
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
        self.check_options()
    }

    pub(crate) fn terrain_costs(&self) -> impl Iterator<Item = f32> {
        self.terrains().iter().filter_map(|rule| match rule.1 {
            Passage::Cost(cost) => Some(cost),
            Passage::Allowed => Some(1.0),
            Passage::Banned => None,
        })
    }

    /// Whether it can take every step that another can, on any map, and for no more.
    pub(crate) fn is_no_costlier_than(&self, other: &Self) -> bool {
        let steps = |mover: &Self| {
            (mover.diagonals, mover.diagonal_length(), mover.size, mover.listed_only, mover.gait())
        };
        let mut terrains = self.terrains().iter().chain(other.terrains()).map(|rule| rule.0);
        // What one platformer passes through may be another's floor.
        steps(self) == steps(other)
            && !self.may_skirt_more_walls_than(other)
            && self.jump().or(other.jump()).is_none()
            && (self.climb().is_none() || self.climb() == other.climb())
            && terrains.all(|terrain| match (self.passage(terrain), other.passage(terrain)) {
                (Some(Passage::Cost(own)), Some(Passage::Cost(theirs))) => own <= theirs,
                (own, theirs) => own == theirs || theirs == Some(Passage::Banned),
            })
    }

    /// Whether the corner of a wall can bar a diagonal step.
    pub(super) fn minds_corners(&self) -> bool {
        matches!(self.diagonals, Diagonals::Strict | Diagonals::OneSide)
    }

    /// Whether some floor is so cheap for it that it must go round the corner of a wall, which the other may cut.
    fn may_skirt_more_walls_than(&self, other: &Self) -> bool {
        let terrains = || self.terrains().iter().map(|rule| rule.0);
        let skirts = |mover: &Self, wall, floor| {
            Some(mover.cost_of(None, wall)? > mover.cost_of(Some(f32::INFINITY), floor)?)
        };
        let differ = |wall, floor| {
            (skirts(self, wall, floor), skirts(other, wall, floor)) == (Some(true), Some(false))
        };
        self.minds_corners() && terrains().any(|wall| terrains().any(|floor| differ(wall, floor)))
    }

    /// Whether plain ground costs it what it costs the default mover.
    #[inline]
    pub(super) fn has_plain_ground(&self) -> bool {
        !self.listed_only && self.terrains().first().is_none_or(|rule| rule.0 != Terrain::GROUND)
    }

    /// Whether nothing else counts on such ground either.
    #[inline]
    pub(super) fn pays_own_costs(&self) -> bool {
        self.has_plain_ground()
            && self.size == 1
            && self.exceptions.is_none()
            && (self.options.is_none() || self.jump().is_none() && !self.pays_layers() && !self.needs_floor())
    }

    pub(super) fn passage(&self, terrain: Terrain) -> Option<Passage> {
        self.terrains().iter().find(|rule| rule.0 == terrain).map(|rule| rule.1)
    }

    /// What a tile or a link of this cost and terrain costs this mover; `None` if it cannot be entered.
    #[inline]
    pub(crate) fn cost_of(&self, own: Option<f32>, terrain: Terrain) -> Option<f32> {
        if terrain == Terrain::GROUND {
            own?;
        }
        match self.passage(terrain) {
            Some(Passage::Cost(cost)) => Some(cost),
            Some(Passage::Allowed) => own.or(Some(1.0)),
            None if !self.listed_only => own,
            None | Some(Passage::Banned) => None,
        }
    }

    /// The costliest of several layers, if none stops this mover.
    pub(crate) fn cost_of_layers(&self, mut layers: impl Iterator<Item = Tile>) -> Option<f32> {
        layers.try_fold(0.0, |costliest: f32, Tile { cost, terrain, .. }| {
            // One that keeps to roads is not stopped by the plain ground under them.
            let is_underlay = terrain == Terrain::GROUND && self.passage(terrain).is_none();
            Some(costliest.max(if is_underlay { cost } else { self.cost_of(cost, terrain) }?))
        })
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
        cost::report(cost, self.straight)
    }

    /// Converts a cost in the mover's own unit to fixed point.
    #[inline]
    pub(crate) fn fixed(&self, cost: f32) -> Cost {
        // Costs are not negative, and `round` would be a call.
        ((f64::from(cost) * (cost::STRAIGHT as f64 / f64::from(self.straight)) + 0.5) as i64 as Cost)
            .min(cost::OVERFLOW)
    }

    /// Converts an inclusive limit to fixed point, with slack for the rounding of both.
    pub(crate) fn limit(&self, cost: f32) -> Result<Cost, PathError> {
        if cost.is_nan() || cost < 0.0 {
            return Err(PathError::InvalidCostLimit(cost));
        }
        Ok((f64::from(cost) / f64::from(self.straight) * cost::STRAIGHT as f64 * 1.000_01) as Cost)
    }
}
