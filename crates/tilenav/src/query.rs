//! The questions that a map answers.

mod connection;
mod field;
mod flight;
mod goal;
mod goal_set;
mod goal_test;
mod nearby;
mod nearest;
mod on_foot;
mod path_costs;
mod path_parts;
mod random_tile;
mod range_rim;
mod reach;
mod remoteness;
mod resumable;
mod route;
mod sight;
mod stepper;
pub(crate) mod target;
mod what_if;

pub use field::Field;
pub use flight::Flight;
pub use goal::{Approach, Goal, Relation};
pub use goal_set::{Claims, GoalSet, Member, MemberId, SetGoal};
pub(crate) use goal_test::GoalTest;
pub use reach::{Reach, ReachQuery};
pub use resumable::Search;
pub use stepper::{Expansion, Scores, Stepper, TileState};

use crate::search::{Place, Slot};
use crate::{Direction, Heuristic, Mover, Pos};

/// Where a way has been found to, in a tree or among blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum End {
    Node(Slot),
    Place(Place),
}

/// A request for a path.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(clippy::struct_excessive_bools, reason = "independent options")]
pub struct Query {
    /// Where the path begins.
    pub start: Pos,
    /// Where it may end.
    pub goal: Goal,
    /// Who takes it.
    pub mover: Mover,
    /// Runs textbook A\* with this estimate, in place of the fastest exact search.
    pub heuristic: Option<Heuristic>,
    /// Whether the path is pulled into straight legs at any angle.
    pub any_angle: bool,
    /// Whether a goal that cannot be reached gives a partial path to the closest tile. A way that costs more than `max_cost`
    /// is then cut short.
    pub or_closest: bool,
    /// Whether a blocked start is left by the nearest open tile.
    pub leave_walls: bool,
    /// The most that the path may cost, inclusive.
    pub max_cost: Option<f32>,
    /// The share by which the path may cost more than the cheapest, so that it is found sooner.
    pub tolerance: f32,
    /// The way that the mover faces at first. Without one, its first step needs no [turn](Mover::set_turn_cost).
    pub start_facing: Option<Direction>,
    /// The way that it has to face at the goal. The last turn is paid for like any other.
    pub end_facing: Option<Direction>,
    /// Whether the mover is only passing the start, and so cannot stay there if that tile is [pass-only](crate::LayerRule::PassOnly).
    pub is_passing_start: bool,
    /// Whether the mover has come to the start in this move, and so cannot go on if that tile [ends it](crate::LayerRule::EndsMove).
    pub has_set_out: bool,
}

impl Query {
    /// The cheapest path for the default mover.
    pub fn new(start: Pos, goal: impl Into<Goal>) -> Self {
        Self {
            start,
            goal: goal.into(),
            mover: Mover::DEFAULT,
            heuristic: None,
            any_angle: false,
            or_closest: false,
            leave_walls: false,
            max_cost: None,
            tolerance: 0.0,
            start_facing: None,
            end_facing: None,
            is_passing_start: false,
            has_set_out: false,
        }
    }

    /// Sets who takes the path.
    #[must_use]
    pub fn by(self, mover: Mover) -> Self {
        Self { mover, ..self }
    }
}
