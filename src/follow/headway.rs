//! Watches a body that the game moves, which may drift, lag or be held.

use std::time::Duration;

use bevy::prelude::*;
use tilenav::Shape;
use tilenav::crowd::{Place, way_between};

use super::{FollowerItem, Frame};

/// A body within this many tiles of a tile's middle is on that tile, whichever shape it has.
pub(crate) const ON_TILE: f32 = 0.45;
/// A body may pass the middle of a tile on its way at this distance.
pub(crate) const PASSING: f32 = 0.15;
/// One that is on a tile and has come no nearer to its middle for so many seconds has reached it.
const SETTLING: f32 = 0.2;
/// Headway is this many tiles, or this share of what the body was asked to walk if that is less.
const ENOUGH_TILES: f32 = 0.25;
const ENOUGH_SHARE: f32 = 0.1;

#[derive(Clone, Debug, Default)]
pub(super) struct Headway {
    /// Where the body was in the last frame, and one tile in the wanted direction, in lattice coordinates.
    last: Option<(Place, Vec2)>,
    /// The tiles gained since it last made headway, and the seconds that it has tried.
    gained: f32,
    seconds: f32,
    pub is_stuck: bool,
    approach: Option<Approach>,
}

#[derive(Clone, Copy, Debug)]
struct Approach {
    target: Vec2,
    nearest: f32,
    seconds: f32,
}

impl Headway {
    /// Notes a frame in which the body should have moved for some `seconds`.
    fn track(&mut self, level: &Shape, now: (Place, Vec2), pace: f32, seconds: f32, patience: Duration) {
        let last = self.last.replace(now).filter(|last| last.0.pos.level == now.0.pos.level);
        let Some((last, tile)) = last else { return };
        let gain = Vec2::from(way_between(level, last, now.0)).dot(tile) / tile.length_squared();
        // What a body lost by being thrown back does not have to be made up first.
        self.gained = (self.gained + if gain.is_finite() { gain } else { 0.0 }).max(-2.0 * ENOUGH_TILES);
        self.seconds += seconds;
        let patience = patience.as_secs_f32().max(SETTLING);
        if self.gained >= ENOUGH_TILES.min(ENOUGH_SHARE * pace * patience) {
            self.gained = 0.0;
            self.seconds = 0.0;
        }
        self.is_stuck = self.seconds >= patience;
    }

    /// Whether a body that is `left` tiles from its target has come as near as it can.
    fn has_settled(&mut self, target: Vec2, left: f32, pace: f32, seconds: f32) -> bool {
        let nearer = (ENOUGH_SHARE * pace * SETTLING).min(0.01);
        let known = self.approach.filter(|known| known.target == target && left > known.nearest - nearer);
        let approach = known.map_or(Approach { target, nearest: left, seconds: 0.0 }, |known| Approach {
            seconds: known.seconds + seconds,
            ..known
        });
        self.approach = (left <= ON_TILE).then_some(approach);
        self.approach.is_some_and(|approach| approach.seconds >= SETTLING)
    }
}

impl FollowerItem<'_, '_> {
    /// Notes that its physics body should have moved along a velocity, at a pace for some `seconds`.
    pub fn watch_body(&mut self, frame: &mut Frame, velocity: Vec2, pace: f32, seconds: f32) {
        let (grid, Some(patience)) = (frame.grid, self.follow.as_ref().map(|follow| follow.patience)) else {
            return;
        };
        if let Some((body, placement)) = self.place(grid).zip(grid.placement(*self.level))
            && let Some(level) = grid.map.level(body.pos.level)
        {
            let tile = placement.lattice_vector(velocity) / placement.tiles(velocity);
            self.body.headway.get_or_insert_default().track(&level, (body, tile), pace, seconds, patience);
        }
        self.publish(frame);
    }

    /// Whether its physics body did not move at all when it last should have.
    pub fn is_body_held(&self) -> bool {
        self.body.headway.as_ref().is_some_and(|headway| headway.seconds >= SETTLING && headway.gained == 0.0)
    }

    /// Whether its physics body, which is `left` tiles from a target, has come as near as it can.
    pub fn has_settled(&mut self, target: Vec2, left: f32, pace: f32) -> bool {
        let body = &mut *self.body;
        body.headway.get_or_insert_default().has_settled(target, left, pace, body.seconds)
    }
}
