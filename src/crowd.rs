//! Agents that keep off each other's tiles. The core's crowd decides; this copies in and out.

mod locomotion;
mod show;
mod stand_ins;

use bevy::ecs::entity::MapEntities;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use tilenav::Pos;
use tilenav::crowd::{AgentId, Crowd, CrowdSnapshot, Place};

use crate::follow::{Body, Locomotion, Pose, Roster, add_locomotion, change_way, copy_in};
use crate::id::NavId;
use crate::order::{NextStand, Order};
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
    /// Where its place has come to rest. The agent arrives when the body is there too.
    arrival: Option<Pos>,
}

/// A physics body that is this many tiles from its place has been carried off.
fn leash(speed: f32, seconds: f32) -> f32 {
    1.5 + (2.0 * speed * seconds).max(0.0)
}

/// Agents that an edit turns round have to be planned for from where they now go.
fn follow_map(grid: Res<NavGrid>, mut crowd: ResMut<NavCrowd>, mut orders: Query<&mut Order>) {
    if crowd.is_empty() || !grid.has_levels() {
        return;
    }
    crowd.remove_gone();
    let NavCrowd { crowd, roster, .. } = &mut *crowd;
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
