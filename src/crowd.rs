//! Agents that keep off each other's tiles. The core's crowd decides; this copies in and out.

mod locomotion;
mod show;
mod stand_ins;

use std::borrow::Cow;

use bevy::ecs::entity::MapEntities;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use tilenav::Pos;
use tilenav::crowd::{AgentId, Crowd, CrowdSnapshot, Place};

use crate::follow::{Body, Locomotion, Pose, Roster, add_locomotion, change_way, copy_in};
use crate::id::NavId;
use crate::order::{NextStand, Order};
use crate::sources::Applied;
pub(crate) use stand_ins::StandIns;

use crate::schedule::{Stage, Step, keep_resource};
use crate::steering::has_discs;
use crate::{NavGrid, NavMotion, NavPos};

/// The [part](crate::TileNavPlugin::parts) that moves agents with [`AvoidOthers`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CrowdPlugin;

impl Plugin for CrowdPlugin {
    fn build(&self, app: &mut App) {
        add_locomotion::<NavCrowd>(app);
        keep_resource(app, renew);
        app.init_resource::<StandIns>()
            .register_type::<AvoidOthers>()
            .add_systems(Stage::Sync, follow_map.in_set(Step::Report))
            .add_systems(Stage::Want, stand_ins::stand_in_for_crowd.run_if(has_discs).in_set(Step::Watch))
            .add_systems(Stage::Move, copy_in::<NavCrowd>.in_set(Step::CopyIn));
    }
}

/// If the game has removed the crowd, all its agents join a new one.
fn renew(world: &mut World) {
    if !world.contains_resource::<NavCrowd>() {
        world.init_resource::<NavCrowd>();
        let mut agents = world
            .query_filtered::<(&mut Body, &mut Pose), (<NavCrowd as Locomotion>::Filter, Allow<Disabled>)>();
        for (mut body, mut pose) in agents.iter_mut(world) {
            body.forget_seat();
            pose.is_interrupted = true;
        }
    }
}

/// This agent shares no tile with another that has it, and their centres stay 0.7 of a tile apart.
///
/// It walks from tile to tile, and may leave its [`Path`](crate::Path) to get round others. While
/// idle it steps aside and returns. If another rests where its path ends, it takes another tile of its
/// goal, and if there is none, the nearest free one.
///
/// Without a [`FollowPath`](crate::FollowPath) it stays where the game puts it, and others go round.
///
/// # Cases
///
/// | Case | What happens |
/// |---|---|
/// | Two meet in a corridor | One uses a bay or backs out. Older orders go first |
/// | Several block each other, as in a maze or a dead end | They stand while their joint moves are searched, and then carry them out |
/// | A fast one comes up behind a slow one | It overtakes, if there is room and trailing would lose it more than three steps |
/// | A block is sent straight across open ground | It keeps its rows |
/// | One is idle | It steps aside and returns to its tile. If others keep it from that for some hundred steps, or one keeps pushing it off, it takes another |
/// | One has arrived | It steps aside and returns in the same way, but keeps trying until a joint search has failed. If it gives up outside its goal, it gets a second `Arrived`, which is partial |
/// | One is idle, and its `NavTeam` differs from the walker's | It holds its ground. An agent without a `NavTeam` is nobody's rival |
/// | Many press through a gap | They keep to straight steps there, and form lanes |
/// | Big units are in the press | The one that is nearer its goal goes first, and others are moved out of its way |
/// | One is idle with `HoldGround`, is paused, or has no `FollowPath` | Others go round it, however far that is |
/// | A group is sent to one tile | It spreads over the nearest free tiles, and each gets `Arrived` where it rests. If that tile comes free they stay, unless they track it or asked with `or_wait` |
/// | The group has big units | Those who come late rest behind the others and do not push in, so the group may have gaps |
/// | A group is sent to a goal of many tiles | Each takes a tile of the goal while one is free and can be reached. The rest stop nearby, and their `Arrived` is partial. If they track the goal or asked with `or_wait`, they move up when room comes free |
/// | A resting group gets the same order again | Nobody moves, and each gets `Arrived` again |
/// | Two track each other | One waits for the last few steps, and they rest side by side. So does a ring of up to eight, where its goals can all be met |
/// | One has a `max_total_cost` | It takes only detours that it can afford, and makes way for nobody until it has arrived |
/// | One steps aside or goes round another | It keeps to ground that it could plan over, takes no step that it cannot take back, and shuns ground that costs over three times its own until it has been held up for long |
/// | Its next tile is walled off in mid-step | It turns back, and so do those behind it. If a neighbour is past turning and would come too close, or over 200 follow, it finishes its step and counts as built upon |
/// | It is sent to a disc | It rests beside that one, with a partial `Arrived` |
/// | It keeps moving on the spot and gets no nearer | It is `Stuck` after ten times its patience |
/// | It is paused | It finishes its step, so that it holds one tile and not two |
/// | It is `velocity_only` | The wanted velocity keeps the distance, but the body is yours to move. The agent keeps its place for a body that lags, and arrives only when the body has |
/// | It waits in a queue that moves | It is not `Stuck` until it has waited 32 times its patience |
///
/// # Tactical rules
///
/// They hold for whatever the crowd does with an agent, as they do for its path.
///
/// | The mover has | In a crowd |
/// |---|---|
/// | `pass_only` | It never comes to rest on such a tile, unless it was put there or already rested there. One that is stopped on it goes on to the nearest tile where it may stay |
/// | `ends_move_on` | No detour, push or remedy takes it into a zone, unless its own path ends there. If that tile is taken, it rests nearby, outside any zone |
/// | | In a zone it holds its ground. A new order takes it out |
/// | `turn_cost` | It keeps to its path unless it is held up. Its `max_total_cost` pays for turns too, also for those of a detour and for the last one |
///
/// # Platformers
///
/// Platformers do not stack. One that jumps or falls holds its take-off and its landing until it is down, so it
/// leaps only when the landing is free.
///
/// | Case | What happens |
/// |---|---|
/// | Two meet on a floor | One jumps over the other. No jump passes through another's feet, so under a low ceiling, or with an `up` of 0, they need a side way or get `Stuck` |
/// | One is idle in the way | It makes way, but never by a leap after which it could not come back. If there is no other, the one behind it gets `Stuck` |
/// | One starts in the air | It falls once the floor below is free, and pushes aside whoever stands there |
///
/// Only the feet keep their distance: the rest of a tall body does not, and arcs may cross in the air.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[component(on_add = change_way, on_remove = change_way)]
#[require(NavMotion, Member)]
#[reflect(Component, Clone, Debug, Default, PartialEq)]
#[type_path = "bevy_tilenav"]
pub struct AvoidOthers;

/// Tells who is where, among agents with [`AvoidOthers`].
#[derive(Resource, Debug, Default, MapEntities)]
pub struct NavCrowd {
    crowd: Crowd,
    #[entities]
    roster: Roster<AgentId>,
    /// Whether part of the frame is still to be played, after an agent has reached a stop of its tour.
    is_paused: bool,
}

impl NavCrowd {
    /// The agent that covers a tile now.
    pub fn standing_on(&self, pos: impl Into<NavPos>) -> Option<Entity> {
        self.crowd.occupant(pos.into().core()).and_then(|id| self.entity(id))
    }

    /// The agent that has claimed a tile and is about to enter it.
    pub fn entering(&self, pos: impl Into<NavPos>) -> Option<Entity> {
        let pos = pos.into();
        self.crowd
            .holder(pos.core())
            .and_then(|id| self.entity(id))
            .filter(|&entity| self.standing_on(pos) != Some(entity))
    }

    pub(crate) fn near(&self, centre: Place, range: f32, found: &mut Vec<(f32, NavId)>) {
        self.crowd.near(centre, range, |id, distance| {
            found.extend(self.roster.owner(id.index()).map(|id| (distance, id)));
        });
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.roster.seats().is_empty()
    }

    fn entity(&self, id: AgentId) -> Option<Entity> {
        self.roster.owner(id.index()).map(|owner| owner.entity)
    }

    fn remove_gone(&mut self) {
        self.roster.take_gone().for_each(|id| self.crowd.remove(id));
    }
}

/// The crowd as a snapshot holds it.
pub(crate) struct SavedCrowd {
    crowd: CrowdSnapshot,
    roster: Roster<AgentId>,
}

impl NavCrowd {
    pub(crate) fn save(&mut self) -> SavedCrowd {
        SavedCrowd { crowd: self.crowd.snapshot(), roster: self.roster.clone() }
    }

    pub(crate) fn restore(&mut self, saved: &SavedCrowd) {
        self.crowd.restore(&saved.crowd);
        self.roster.clone_from(&saved.roster);
    }
}

/// What the crowd keeps on an entity.
#[derive(Component, Clone, Default)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Member {
    id: Option<AgentId>,
    /// Its tile and the end of its step when it was last shown, if it only has to be moved on until they change.
    step: Option<[Pos; 2]>,
    /// That of its mover, kept at hand.
    to_centre: Vec2,
    /// Whether it has joined on the tile where it is going to land, and has to stay there until then.
    is_parked: bool,
    physics: Option<Physics>,
    /// What it had paid of its cost limit when it was last sent.
    spent: f64,
}

/// A physics body, which follows the agent's place in the crowd as well as it can.
#[derive(Clone, Copy, Default)]
struct Physics {
    /// The place's tile and its count of links when it was last shown, to tell when it has jumped.
    last: Option<(Pos, u32)>,
    /// Whether it is not on its place, and whether it is so far off that the place has to wait for it.
    is_apart: bool,
    is_lagging: bool,
    /// Whether a wall lies between them, so that it has to join afresh where it is.
    is_barred: bool,
    /// The tile on which its place has come to rest. The agent arrives when the body is there too.
    arrival: Option<Pos>,
}

/// A physics body that is this many tiles from its place has been carried off.
fn leash(speed: f32, seconds: f32) -> f32 {
    1.5 + (2.0 * speed * seconds).max(0.0)
}

/// Agents that an edit turns round have to be planned for from where they now go.
fn follow_map(
    grid: Res<NavGrid>,
    mut crowd: ResMut<NavCrowd>,
    mut orders: Query<&mut Order>,
    marking: Query<(&Member, &Body, &Applied), (Changed<Applied>, <NavCrowd as Locomotion>::Filter)>,
) {
    if crowd.is_empty() || !grid.has_levels() {
        return;
    }
    crowd.remove_gone();
    let NavCrowd { crowd, roster, .. } = &mut *crowd;
    // An agent's own obstacle is no wall in its way.
    for (member, body, applied) in marking.iter().filter(|agent| agent.1.is_seated()) {
        let mover = Applied::mover_of(Some(applied), Cow::Borrowed(&body.mover), &grid);
        member.id.inspect(|&id| crowd.set_mover(&grid.map, id, mover.0.clone()));
    }
    if crowd.follow_map(&grid.map) {
        for &(id, owner) in roster.seats().iter().flatten() {
            let (Ok(mut order), Some(tile)) = (orders.get_mut(owner.entity), crowd.destination(id)) else {
                continue;
            };
            let next = order.next_stand().map(|next| NextStand { tile: NavPos::of(tile), ..next });
            order.bypass_change_detection().set_next_stand(next);
        }
    }
}
