//! Agents that walk from tile to tile without minding each other.

mod cruise;
mod locate;
mod physics;
mod rejoin;
mod step;
mod stride;
mod walker;

use bevy::prelude::*;
use stride::Phase;
pub(crate) use stride::{Aim, Stride};
use tilenav::crowd::Place;
use walker::Walker;

use crate::follow::{Agents, FollowerItem, Frame, Locomotion, Parts, Shift, add_locomotion, copy_in};
use crate::id::NavId;
use crate::schedule::{Stage, Step};
use crate::{AvoidOthers, FollowPath, NavPos, Path, Steering};

pub(crate) struct WalkingPlugin;

impl Plugin for WalkingPlugin {
    fn build(&self, app: &mut App) {
        // Bevy refuses this once an agent has been spawned.
        if app.try_register_required_components::<FollowPath, Stride>().is_err() {
            app.add_systems(Stage::Sync, add_strides);
        }
        add_locomotion::<Walkers>(app);
        app.add_systems(Stage::Move, (copy_in::<Walkers>, cruise::cruise).chain().in_set(Step::CopyIn));
    }
}

fn add_strides(mut commands: Commands, agents: Query<Entity, (With<FollowPath>, Without<Stride>)>) {
    for agent in &agents {
        commands.entity(agent).try_insert(Stride::default());
    }
}

/// Each walker keeps its own state, so this holds nothing between frames.
#[derive(Resource, Default)]
struct Walkers {
    /// Those who have more to do in this frame than to go straight on.
    busy: Vec<Entity>,
}

impl Locomotion for Walkers {
    type Filter = (With<FollowPath>, Without<AvoidOthers>, Without<Steering>);
    type Parts = (&'static mut Stride, &'static mut Aim);

    const STOPS_ALONG_PATH: bool = true;

    fn join(&mut self, _: &mut Frame, _: &mut FollowerItem, (_, aim): &mut Parts<Self>, _: Place) -> usize {
        **aim = Aim::default();
        0
    }

    fn leave(&mut self, _: usize) {}

    fn put(
        &mut self,
        frame: &mut Frame,
        agent: &mut FollowerItem,
        (_, aim): &mut Parts<Self>,
        place: Place,
        shift: Shift,
    ) -> bool {
        if shift == Shift::Landed && frame.grid.map.cost(&agent.body.mover.0, place.pos).is_some() {
            aim.enter(frame, *agent.id, NavPos::of(place.pos));
        }
        true
    }

    fn configure(&mut self, _: &mut Frame, _: &mut FollowerItem, (stride, _): &mut Parts<Self>) {
        stride.phase = Phase::Interrupted;
    }

    fn head_for(
        &mut self,
        _: &mut Frame,
        _: &mut FollowerItem,
        (_, aim): &mut Parts<Self>,
        path: Option<&Path>,
    ) {
        // An order that fails does not stop it half way out of a wall.
        let way_out = aim.way_out.filter(|_| path.is_none());
        **aim = Aim { entered: path.and(aim.entered), way_out, ..default() };
    }

    fn step_out(&mut self, _: &mut Frame, (_, aim): &mut Parts<Self>, way_out: &tilenav::Path) {
        aim.way_out = Some(way_out.end());
    }

    fn advance(&mut self, frame: &mut Frame, agents: &mut Agents<Self>) {
        for entity in self.busy.drain(..) {
            if let Ok((mut agent, (stride, aim))) = agents.get_mut(entity) {
                if stride.phase != Phase::Interrupted {
                    agent.body.seconds = frame.seconds;
                }
                Walker::new(frame, agent, stride.into_inner(), aim.into_inner()).run();
            }
        }
    }

    fn resume(&mut self, frame: &mut Frame, agents: &mut Agents<Self>, resumed: &[NavId]) {
        self.busy.extend(resumed.iter().map(|id| id.entity));
        self.advance(frame, agents);
    }
}
