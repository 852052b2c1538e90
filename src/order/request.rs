use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use tilenav::limits::MAX_GOALS;
use tilenav::{Direction, Heuristic};

use super::{Order, Target, intake};
use crate::fields::reflect_fields;
use crate::sources::Round;
use crate::{Goal, NavPos};

/// Asks for a path. It stays on the entity until a [`Path`](crate::Path) or a
/// [`NoPath`](crate::NoPath) takes its place; meanwhile the old path is still walked.
///
/// Insert another to replace it, and remove it to cancel it. To stop an agent, use [`NavCommands`](crate::NavCommands).
///
/// An equal request is a repeat: its search goes on, a tour stays on its leg, and a cost limit is not renewed. That holds
/// while the order is under way, and after that for as long as the request comes in every frame. Otherwise it is a new order.
/// An order ends when it arrives or fails, or, with no [`FollowPath`](crate::FollowPath), when it is answered.
// It also travels with its answer, to be planned again. The fields that no builder sets say how far it has got by then.
#[derive(Component, Clone, Debug, PartialEq, TypePath, Serialize, Deserialize)]
#[component(on_add = intake::on_asking, on_insert = intake::on_request, on_remove = intake::on_asking, map_entities)]
#[require(Order)]
#[type_path = "bevy_tilenav"]
#[serde(default = "PathRequest::blank", rename = "Order")]
#[expect(clippy::struct_excessive_bools, reason = "independent options")]
pub struct PathRequest {
    pub(crate) goal: Goal,
    pub(crate) start: Option<NavPos>,
    pub(crate) heuristic: Option<Heuristic>,
    pub(crate) max_cost: Option<f32>,
    pub(crate) any_angle: bool,
    pub(crate) or_closest: bool,
    pub(crate) or_wait: bool,
    pub(crate) leave_walls: bool,
    pub(crate) tracking: bool,
    pub(crate) urgent: bool,
    pub(crate) claiming: bool,
    pub(crate) target: Option<Target>,
    /// All the goals of a tour, of which `goal` is the one at `leg`. Any other order may keep its one goal here, as it was asked.
    #[serde(with = "crate::grid::shared")]
    pub(crate) waypoints: Arc<[Goal]>,
    pub(crate) leg: u32,
    pub(crate) looping: bool,
    pub(crate) max_total_cost: Option<f32>,
    /// How much of that had been paid at the start of the path, or of the search.
    pub(crate) spent: f64,
    /// Whether the agent had moved by then, so that a tile that ends its move holds it.
    pub(crate) has_set_out: bool,
    pub(crate) shortcuts: bool,
    pub(crate) tolerance: f32,
    /// Where the goal was a point: how far that lies from the middle of its tile, in lattice coordinates.
    pub(crate) end_offset: [f32; 2],
    /// Where the goal is a disc, or a range round a point or a disc: where that was within its tile.
    pub(crate) round_target: Option<Round>,
    /// Whether it is the agent's part in the order of its group.
    pub(crate) for_group: bool,
    /// Whether its place in that group lies outside the group's goal.
    pub(crate) falls_short: bool,
    /// The way that the agent faces at the start of the path, or of the search.
    pub(crate) start_facing: Option<Direction>,
    pub(crate) end_facing: Option<Direction>,
}

reflect_fields!(PathRequest, WholePathRequest, [PartialEq], [], |it| {
    goal: Goal = it.goal,
    start: Option<NavPos> = it.start,
    max_cost: Option<f32> = it.max_cost,
    tolerance: f32 = it.tolerance,
    any_angle: bool = it.any_angle,
    or_closest: bool = it.or_closest,
    or_wait: bool = it.or_wait,
    tracking: bool = it.tracking,
    urgent: bool = it.urgent,
    claiming: bool = it.claiming,
});

impl PathRequest {
    /// The cheapest way from where the agent stands to a [`NavPos`], a `TilePos`, a world `Vec2` on
    /// its level, an `Entity` or a [`Goal`]. An entity's place is read once.
    pub fn to(goal: impl Into<Goal>) -> Self {
        Self { goal: goal.into(), ..Self::blank() }
    }

    /// Visits the goals in order, with a `Path` for each leg. Each but the last brings a
    /// [`TourStopReached`](crate::TourStopReached), and a leg that fails ends the tour.
    #[doc(alias = "waypoints")]
    pub fn through(goals: impl IntoIterator<Item = impl Into<Goal>>) -> Self {
        let goals: Arc<[Goal]> = goals.into_iter().take(MAX_GOALS + 1).map(Into::into).collect();
        let first = goals.first().cloned().unwrap_or_else(|| Goal::any_of([]));
        Self { waypoints: goals, ..Self::to(first) }
    }

    /// The goal, or the first one of a tour.
    pub fn goal(&self) -> &Goal {
        &self.goal
    }

    /// Goes from the last goal of [`through`](Self::through) back to the first, for ever.
    #[doc(alias = "patrol")]
    #[must_use]
    pub fn looping(self) -> Self {
        Self { looping: true, ..self }
    }

    /// Keeps following the entities that the goal names, until they are gone: a chase, or with
    /// [`Goal::away_from`] a flight. A far target has to move further before the agent plans again.
    #[doc(alias = "chase")]
    #[must_use]
    pub fn tracking(self) -> Self {
        Self { tracking: true, ..self }
    }

    /// Leaves out the members of a [`GoalSet`](crate::GoalSet) that other claiming orders hold, and holds the one that it chooses.
    ///
    /// The claim ends with the order, so a job that is worked on after arrival should leave its set. If all members are held,
    /// the request fails with [`PathError::AllClaimed`](crate::PathError::AllClaimed), or [waits](Self::or_wait) for one.
    #[doc(alias = "reserve")]
    #[must_use]
    pub fn claiming(self) -> Self {
        Self { claiming: true, ..self }
    }

    /// Starts at this tile, so that the entity needs no `Transform`. A follower that stands off the
    /// path is put at its start.
    #[must_use]
    pub fn starting_at(self, start: impl Into<NavPos>) -> Self {
        Self { start: Some(start.into()), ..self }
    }

    /// Says which way the agent faces, so that its first step pays for the [turn](crate::Mover::turn_cost). When it plans
    /// again, it faces the way that it last stepped.
    #[must_use]
    pub fn start_facing(self, facing: Direction) -> Self {
        Self { start_facing: Some(facing), ..self }
    }

    /// Has the agent face this way at the goal, or at the last one of a tour. The last [turn](crate::Mover::turn_cost) is
    /// paid for like any other, and [`NavMotion::heading`](crate::NavMotion::heading) shows it on arrival. A disc turns
    /// on the spot there, and a [group](crate::Formation) forms up facing this way.
    /// If a cost limit leaves too little for that turn, the closest path ends on the goal without it, and is partial.
    #[must_use]
    pub fn end_facing(self, facing: Direction) -> Self {
        Self { end_facing: Some(facing), ..self }
    }

    /// Lets the path cost up to this share more than the cheapest, so that it is found sooner: 0.05 allows 5%.
    /// The default is 0. It gains most where costs vary, and does nothing beside a [`heuristic`](Self::heuristic) or a cost limit.
    #[doc(alias = "suboptimal")]
    #[must_use]
    pub fn tolerance(self, share: f32) -> Self {
        Self { tolerance: share, ..self }
    }

    /// Runs textbook A\* with this estimate, in place of the fastest exact search. If edits keep spoiling it while it is
    /// paused, the exact search takes over.
    #[must_use]
    pub fn heuristic(self, heuristic: Heuristic) -> Self {
        Self { heuristic: Some(heuristic), ..self }
    }

    /// Pulls the path into straight legs at any angle. A leg touches no wall, fits the unit, and
    /// crosses only tiles of one cost.
    #[must_use]
    pub fn any_angle(self) -> Self {
        Self { any_angle: true, ..self }
    }

    /// If the goal cannot be reached, goes to the closest tile that can, and of those the cheapest.
    /// With a cost limit, it walks as much of that way as it can pay for, and a tour ends there. Such a path
    /// [is partial](crate::Path::is_partial).
    #[must_use]
    pub fn or_closest(self) -> Self {
        Self { or_closest: true, ..self }
    }

    /// After a failure or a partial path, tries again whenever the map or its goal set changes, until a route opens.
    /// A partial path also goes on when the way ahead of its end opens, as when a chunk streams in.
    #[must_use]
    pub fn or_wait(self) -> Self {
        Self { or_wait: true, ..self }
    }

    /// If the agent stands in a wall, it steps out by the nearest open tile.
    #[must_use]
    pub fn leaving_walls(self) -> Self {
        Self { leave_walls: true, ..self }
    }

    /// Fails if the path would cost more than this, or with [`or_closest`](Self::or_closest) cuts it short. When the
    /// agent plans again, it counts from where it is; [`max_total_cost`](Self::max_total_cost) does not.
    #[must_use]
    pub fn max_cost(self, cost: f32) -> Self {
        Self { max_cost: Some(cost), ..self }
    }

    /// Limits all that the agent walks for this order, as action points do. What it has walked counts
    /// when it plans again, and through all legs of a tour. It stands still while it waits for a new path.
    #[doc(alias = "action_points")]
    #[must_use]
    pub fn max_total_cost(self, cost: f32) -> Self {
        Self { max_total_cost: Some(cost), ..self }
    }

    /// Changes to a cheaper way that opens while the agent walks. That takes a search whenever the map changes.
    #[must_use]
    pub fn taking_shortcuts(self) -> Self {
        Self { shortcuts: true, ..self }
    }

    /// Goes before every request that is not urgent, as a player's click should.
    #[doc(alias = "priority")]
    #[must_use]
    pub fn urgent(self) -> Self {
        Self { urgent: true, ..self }
    }
}

/// What the options were set to.
impl PathRequest {
    /// The goals of a [tour](Self::through); empty for any other request.
    pub fn stops(&self) -> &[Goal] {
        &self.waypoints
    }

    /// The tile given to [`starting_at`](Self::starting_at).
    pub const fn start(&self) -> Option<NavPos> {
        self.start
    }

    /// The [`start_facing`](Self::start_facing), if it has one.
    pub const fn get_start_facing(&self) -> Option<Direction> {
        self.start_facing
    }

    /// The [`end_facing`](Self::end_facing), if it has one.
    pub const fn get_end_facing(&self) -> Option<Direction> {
        self.end_facing
    }

    /// The [`heuristic`](Self::heuristic), if one was named.
    pub const fn get_heuristic(&self) -> Option<Heuristic> {
        self.heuristic
    }

    /// The [`tolerance`](Self::tolerance).
    pub const fn get_tolerance(&self) -> f32 {
        self.tolerance
    }

    /// The [`max_cost`](Self::max_cost), if it has one.
    pub const fn get_max_cost(&self) -> Option<f32> {
        self.max_cost
    }

    /// The [`max_total_cost`](Self::max_total_cost), if it has one.
    pub const fn get_max_total_cost(&self) -> Option<f32> {
        self.max_total_cost
    }

    /// Whether it is [`looping`](Self::looping).
    pub const fn is_looping(&self) -> bool {
        self.looping
    }

    /// Whether it is [`tracking`](Self::tracking).
    pub const fn is_tracking(&self) -> bool {
        self.tracking
    }

    /// Whether it is [`claiming`](Self::claiming).
    pub const fn is_claiming(&self) -> bool {
        self.claiming
    }

    /// Whether it is [`any_angle`](Self::any_angle).
    pub const fn is_any_angle(&self) -> bool {
        self.any_angle
    }

    /// Whether it has [`or_closest`](Self::or_closest).
    pub const fn accepts_closest(&self) -> bool {
        self.or_closest
    }

    /// Whether it has [`or_wait`](Self::or_wait).
    pub const fn waits(&self) -> bool {
        self.or_wait
    }

    /// Whether it is [`leaving_walls`](Self::leaving_walls).
    pub const fn leaves_walls(&self) -> bool {
        self.leave_walls
    }

    /// Whether it is [`taking_shortcuts`](Self::taking_shortcuts).
    pub const fn takes_shortcuts(&self) -> bool {
        self.shortcuts
    }

    /// Whether it is [`urgent`](Self::urgent).
    pub const fn is_urgent(&self) -> bool {
        self.urgent
    }
}
