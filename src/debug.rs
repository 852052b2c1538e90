//! Draws what the pathfinder sees, with gizmos.

mod agents;
mod canvas;
mod tiles;

use bevy::prelude::*;

use crate::{Mover, NavCrowd, NavGrid, NavLevel};

/// Draws the parts that [`NavDebug`] switches on, for every 2D camera's view, or on the [ground](crate::NavPlane::XZ)
/// for every camera's.
#[derive(Clone, Copy, Debug, Default)]
pub struct NavDebugPlugin;

impl Plugin for NavDebugPlugin {
    fn build(&self, app: &mut App) {
        let stages = (
            tiles::draw_tiles,
            tiles::draw_links,
            tiles::draw_fields,
            agents::draw_paths,
            agents::draw_failures,
            agents::draw_claims.run_if(resource_exists::<NavCrowd>),
            agents::draw_discs,
        );
        let can_draw = resource_exists::<NavDebug>.and_then(resource_exists::<NavGrid>);
        app.init_resource::<NavDebug>()
            .add_systems(PostUpdate, stages.chain().run_if(can_draw).after(TransformSystems::Propagate));
    }
}

/// What [`NavDebugPlugin`] draws. With very many tiles in view it draws an even sample of them.
#[derive(Resource, Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(clippy::struct_excessive_bools, reason = "a switch for each part")]
pub struct NavDebug {
    /// Tiles on which the mover cannot stand, as red crosses; thin walls; one-way and exit-only tiles; platforms and ladders, in
    /// amber; and as amber lines, the sides that are too high for the mover to cross.
    pub blocked: bool,
    /// Tiles that do not cost 1: orange if costlier, green if cheaper, and larger the more they differ. Those that
    /// the mover may only pass are outlined in blue, and those that end its move in pink.
    pub costs: bool,
    /// Joined tiles, in a colour for each region. Off by default.
    pub regions: bool,
    /// Links, as violet arrows.
    pub links: bool,
    /// Paths with the arcs of their jumps, in white, or in yellow if partial.
    pub paths: bool,
    /// The end of each path, and the tiles that its goal names.
    pub goals: bool,
    /// The next step of each [`FlowField`](crate::FlowField) from every tile.
    pub fields: bool,
    /// The tiles that avoiding agents stand on and are about to enter, and each disc with its velocity.
    pub claims: bool,
    /// Why a request failed: the start's region in blue and the goal's in pink, or a cross on a blocked end.
    pub failures: bool,
    /// The level to show; `None` for all.
    pub level: Option<NavLevel>,
    /// Whose view of blocked tiles, costs and regions to show.
    pub mover: Mover,
}

impl NavDebug {
    /// Nothing switched on.
    pub fn none() -> Self {
        Self {
            blocked: false,
            costs: false,
            regions: false,
            links: false,
            paths: false,
            goals: false,
            fields: false,
            claims: false,
            failures: false,
            level: None,
            mover: Mover::default(),
        }
    }
}

impl Default for NavDebug {
    fn default() -> Self {
        Self {
            blocked: true,
            costs: true,
            links: true,
            paths: true,
            goals: true,
            fields: true,
            claims: true,
            failures: true,
            ..Self::none()
        }
    }
}
