use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::limits::MAX_TILES;
use tilenav::{Direction, Field, PathError};

use crate::fields::reflect_fields;
use crate::grid::{recount_movers, shared};
use crate::id::NavId;
use crate::{Goal, Mover, NavPos};

/// The cost to a goal, and the next tile toward it, from everywhere.
///
/// Get one at once from [`NavGrid::flow_field`](crate::NavGrid::flow_field). As a component it is kept true under edits, and
/// follows a goal that names an entity. It is built within the [plan budget](crate::NavSettings::plan_budget), which
/// covers about 50,000 tiles a frame. Until it [is ready](Self::is_ready), a new field answers nothing, and one whose goal has
/// moved leads to where the goal was. After an edit, the tiles whose way changed are mended in that frame.
///
/// Agents need no field to share work: the planner builds its own when many ask for one goal.
#[derive(Component, Clone, Debug, TypePath, Serialize, Deserialize)]
#[component(on_remove = recount_movers)]
#[require(NavId)]
#[type_path = "bevy_tilenav"]
pub struct FlowField {
    #[entities]
    pub(crate) goal: Goal,
    pub(crate) mover: Mover,
    #[serde(default)]
    pub(crate) max_cost: Option<f32>,
    #[serde(default)]
    pub(crate) at_once: bool,
    #[serde(default)]
    pub(crate) source: Source,
    /// The complete field that answers. Clones share it until it is mended.
    #[serde(skip)]
    pub(crate) field: Option<Arc<Field>>,
    /// The one that is being built, and the work that it has taken so far.
    #[serde(skip)]
    pub(crate) successor: Option<(Arc<Field>, u64)>,
    #[serde(skip)]
    pub(crate) error: Option<PathError>,
}

/// What a field spreads from.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) enum Source {
    #[default]
    Goal,
    Seeds(#[serde(with = "shared")] Arc<[(NavPos, f32)]>),
    /// Its goal is a threat, which it flees with this boldness.
    Threat(f32),
}

/// A far exit wins over a near corner, though the way there passes the threat.
const BOLDNESS: f32 = 1.5;

reflect_fields!(FlowField, WholeFlowField, [], [], |it| {
    goal: Goal = it.goal,
    mover: Mover = it.mover,
    max_cost: Option<f32> = it.max_cost,
    at_once: bool = it.at_once,
});

impl FlowField {
    /// An empty field to spawn as a component, for `Sync` to fill.
    pub fn new(mover: Mover, goal: impl Into<Goal>) -> Self {
        Self {
            goal: goal.into(),
            mover,
            max_cost: None,
            at_once: false,
            source: Source::Goal,
            field: None,
            successor: None,
            error: None,
        }
    }

    /// A Dijkstra map to spawn as a component: a tile's [`cost`](Self::cost) is the least, over the seeds, of the seed's value plus
    /// the way there. Values may be negative. Seeds that are blocked or off the map are skipped while they are.
    #[doc(alias = "dijkstra_map")]
    pub fn from_seeds(mover: Mover, seeds: impl IntoIterator<Item = (NavPos, f32)>) -> Self {
        Self {
            source: Source::Seeds(seeds.into_iter().take(MAX_TILES as usize).collect()),
            ..Self::new(mover, Goal::any_of([]))
        }
    }

    /// A field that leads away from a threat, which may be a [`GoalSet`](crate::GoalSet).
    ///
    /// It runs past the threat to a far exit, and not into the nearest corner. A [`max_cost`](Self::max_cost) counts from the threat.
    #[doc(alias("flee", "safety_map"))]
    pub fn fleeing(mover: Mover, threat: impl Into<Goal>) -> Self {
        Self::new(mover, threat).boldness(BOLDNESS)
    }

    /// Makes it [flee](Self::fleeing) its goal, with each step of distance from that worth so many steps of running. The
    /// default is 1.5. The bolder it is, the nearer an exit is worth passing the threat for.
    #[must_use]
    pub fn boldness(self, boldness: f32) -> Self {
        Self { source: Source::Threat(boldness), field: None, successor: None, ..self }
    }

    /// Covers only the tiles whose way to the goal costs at most this. A small field keeps up with a goal that moves,
    /// however large the map is.
    #[doc(alias = "radius")]
    #[must_use]
    pub fn max_cost(self, cost: f32) -> Self {
        Self { max_cost: Some(cost), field: None, successor: None, ..self }
    }

    /// Has it built within one frame, however long that takes.
    #[must_use]
    pub fn at_once(self) -> Self {
        Self { at_once: true, ..self }
    }

    /// Whether it is complete, and leads to where its goal was at the last `Sync`.
    pub const fn is_ready(&self) -> bool {
        self.field.is_some() && self.successor.is_none()
    }

    /// The [`max_cost`](Self::max_cost), if it has one.
    pub const fn get_max_cost(&self) -> Option<f32> {
        self.max_cost
    }

    /// Whether it is built [`at_once`](Self::at_once).
    pub const fn is_at_once(&self) -> bool {
        self.at_once
    }

    /// What the way from a tile to the goal costs; `None` if there is none.
    pub fn cost(&self, from: impl Into<NavPos>) -> Option<f32> {
        self.field.as_ref()?.cost(from.into().core())
    }

    /// The next tile on the way; `None` at the goal, and where there is no way.
    pub fn next(&self, from: impl Into<NavPos>) -> Option<NavPos> {
        self.field.as_ref()?.next(from.into().core()).map(NavPos::of)
    }

    /// The [`cost`](Self::cost) for a mover that faces one way, and so pays for its first [turn](Mover::turn_cost).
    pub fn cost_facing(&self, from: impl Into<NavPos>, facing: Direction) -> Option<f32> {
        self.field.as_ref()?.cost_facing(from.into().core(), facing)
    }

    /// The [`next`](Self::next) tile for such a mover. It keeps to a cheapest way if it asks with the direction of its last step.
    pub fn next_facing(&self, from: impl Into<NavPos>, facing: Direction) -> Option<NavPos> {
        self.field.as_ref()?.next_facing(from.into().core(), facing).map(NavPos::of)
    }

    /// Where it leads.
    pub const fn goal(&self) -> &Goal {
        &self.goal
    }

    /// Whom it is for.
    pub const fn mover(&self) -> &Mover {
        &self.mover
    }

    /// Why the field is empty, if it could not be built.
    pub fn error(&self) -> Option<&PathError> {
        self.error.as_ref()
    }
}
