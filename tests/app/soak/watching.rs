//! Reads where things are in the game, for the model.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::agents::{AURA, Agent, Drive, Trait};
use super::lattice::Spot;
use super::meddling::{Prop, Shape};
use super::model::{Link, Patch};
use super::orders::{Aim, Body, Relation, Sighting, Target};
use super::{DECK, Soak};
use crate::game::*;

/// An agent may be this many tiles deep in a wall whose corner it passes.
pub const GRAZING: f32 = 0.16;

impl Soak {
    /// A vector of the lattice in the world.
    fn vector(&self, way: [f32; 2]) -> Vec2 {
        self.to_world.transform_vector2(way.into())
    }

    /// Where the space of an entity's `Transform` lies in the world.
    pub fn origin_of(&self, entity: Entity) -> Vec2 {
        if self.game.get::<ChildOf>(entity).is_some() { DECK } else { Vec2::ZERO }
    }

    fn position(&self, entity: Entity) -> (NavLevel, Vec2) {
        let local = self.setting.plane.project(self.game.get::<Transform>(entity).unwrap().translation);
        (*self.game.get(entity).unwrap(), local + self.origin_of(entity))
    }

    pub fn spot_of(&self, agent: &Agent) -> Spot {
        let (level, world) = self.position(agent.entity);
        Spot { level, point: self.to_lattice.transform_point2(world) - (agent.kind.size - 1) as f32 / 2.0 }
    }

    /// Whether an agent on a tile is in a goal, by where its body is or was at the start of the frame if it is a disc.
    pub fn meets(&self, agent: &Agent, aim: &Aim, sighting: &Sighting, pos: NavPos) -> bool {
        let (grid, costs) = (self.game.grid(), self.model.for_agent(agent.entity, &agent.kind, &[]));
        let centres = [Some(self.spot_of(agent)), agent.track.start].into_iter().flatten();
        let mut centres = centres.map(|spot| spot.moved(Vec2::splat((agent.kind.size - 1) as f32 / 2.0)));
        // One that is crowded out of one member of a goal takes a tile of another.
        let may_go_by_tiles =
            !agent.has(Trait::Steers) || aim.0.len() > 1 && self.rivals(agent).next().is_some();
        may_go_by_tiles && aim.is_met(sighting, grid, &costs, pos)
            || agent.has(Trait::Steers)
                && centres.any(|centre| aim.is_met_by_disc(sighting, grid, &costs, pos, centre))
    }

    /// Whether one keeps clear of another, as far as their layers go.
    pub fn minds(&self, agent: &Agent, other: &Agent) -> bool {
        let layers = |agent: &Agent| self.game.get(agent.entity).map_or((1, 1), Steering::get_layers);
        layers(agent).1 & layers(other).0 != 0
    }

    pub fn is_paused(&self, entity: Entity) -> bool {
        self.game.get(entity).is_some_and(FollowPath::is_paused)
    }

    fn to_centre(&self, size: i32) -> Vec2 {
        self.vector([(size - 1) as f32 / 2.0; 2])
    }

    pub fn is_gone(&self, entity: Entity) -> bool {
        self.game.world().get_entity(entity).is_err() || self.game.get::<Disabled>(entity).is_some()
    }

    fn tile_near(&self, (level, point): (NavLevel, Vec2), offset: Vec2) -> Option<NavPos> {
        let side = self.model.side as f32 * TILE;
        let laps = if self.model.wraps(level) { &[0.0, -side, side][..] } else { &[0.0] };
        laps.iter().find_map(|&lap| self.game.grid().tile_on(level, point + offset + Vec2::X * lap))
    }

    pub fn tile_of(&self, agent: &Agent) -> Option<NavPos> {
        self.tile_near(self.position(agent.entity), -self.to_centre(agent.kind.size) * 0.996)
    }

    pub fn tiles_round(&self, agent: &Agent, reach: f32) -> Vec<Option<NavPos>> {
        let (position, point) = (self.position(agent.entity), self.spot_of(agent).point);
        if (point - point.round()).abs().element_sum() + 2.0 * reach < 0.49 {
            return vec![self.tile_near(position, -self.to_centre(agent.kind.size))];
        }
        let (axes, to_centre) =
            ([[reach, 0.0], [0.0, reach]].map(|axis| self.vector(axis)), self.to_centre(agent.kind.size));
        let offsets = [4, 0, 1, 2, 3, 5, 6, 7, 8]
            .map(|at| axes[0] * (at % 3 - 1) as f32 + axes[1] * (at / 3 - 1) as f32);
        // The tip of a hex lies between those.
        let tips = [1.0, -1.0].map(|way| (axes[1] - axes[0] / 2.0) * way);
        let mut tiles = Vec::new();
        for tile in offsets.into_iter().chain(tips).map(|offset| self.tile_near(position, offset - to_centre))
        {
            tiles.extend((!tiles.contains(&tile)).then_some(tile));
        }
        tiles
    }

    /// The tiles that an agent is on, or only just misses.
    pub fn tiles_of(&self, agent: &Agent) -> Vec<NavPos> {
        let mut tiles: Vec<_> = self.tiles_round(agent, GRAZING).into_iter().flatten().collect();
        if self.model.lattice.is_hex() {
            let missed = self.model.tiles_at(self.spot_of(agent), GRAZING);
            tiles.extend(missed.into_iter().filter(|tile| !tiles.contains(tile)).collect::<Vec<_>>());
        }
        tiles
    }

    /// Whether a drift cannot push a body into anything. The game has no collisions.
    pub fn is_in_the_open(&self, agent: &Agent) -> bool {
        let (costs, tiles) =
            (self.model.for_agent(agent.entity, &agent.kind, &[]), self.tiles_round(agent, 0.4));
        let is_free = |(own, other)| costs.of(own).is_some() && (own == other || costs.can_move(own, other));
        tiles.iter().all(|&tile| tiles[0].zip(tile).is_some_and(is_free))
    }

    fn disc(&self, middle: NavPos, radius: f32) -> Vec<NavPos> {
        self.model
            .around(middle, radius as i32)
            .filter(|&tile| self.model.range(middle, tile) <= radius)
            .collect()
    }

    fn body_of(&self, &Prop { middle, shape, .. }: &Prop) -> Body {
        match shape {
            Shape::Bench | Shape::TurnedBench => Body {
                tiles: (-1..=1)
                    .filter_map(|by| {
                        self.model.shift(middle, if shape == Shape::Bench { [by, 0] } else { [0, by] })
                    })
                    .collect(),
                middle,
                radius: None,
            },
            Shape::Rock => Body { tiles: self.disc(middle, 1.0), middle, radius: Some(1.0) },
            _ => Body { tiles: vec![middle], middle, radius: None },
        }
    }

    /// A platformer goes to the floor below a point or an entity. The core's own tests check which floor that is.
    fn grounded(&self, agent: &Agent, (relation, target): (Relation, Target), body: Body) -> Body {
        let needs_floor = agent.kind.jump.is_some()
            && matches!(
                relation,
                Relation::At | Relation::Beside | Relation::Within(_) | Relation::Between(..)
            )
            && !matches!(target, Target::Tile(_));
        let anchor = if body.radius.is_some() { body.middle } else { body.tiles[0] };
        let floor = needs_floor.then(|| self.game.grid().foothold(&agent.kind.mover(), anchor)).flatten();
        let Some(floor) = floor else { return body };
        let moved =
            |tile: NavPos| at(tile.x + floor.x - anchor.x, tile.y + floor.y - anchor.y).on(tile.level);
        Body { tiles: body.tiles.into_iter().map(moved).collect(), middle: moved(body.middle), ..body }
    }

    /// A platformer that is in range of an entity does not go to the floor below that.
    fn is_in_range_already(&self, agent: &Agent, member: (Relation, Target), body: &Body) -> bool {
        let holds = |tile| {
            let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
            Aim(vec![member]).is_met(&vec![Some(body.clone())], self.game.grid(), &costs, tile)
        };
        agent.kind.jump.is_some()
            && matches!(
                member,
                (Relation::Beside | Relation::Within(_) | Relation::Between(..), Target::Entity(_))
            )
            && agent.stands.iter().any(|stand| holds(stand.0))
    }

    /// Where the targets of a leg are. An agent on the border of two tiles may count as on either.
    pub fn sightings(&self, agent: &Agent, aim: &Aim) -> Vec<Sighting> {
        let plain = |tiles: Vec<NavPos>| Some(Body { middle: tiles[0], tiles, radius: None });
        let bodies = |target| match target {
            Target::Tile(pos) => vec![plain(vec![pos])],
            Target::Point(pos) => {
                let stands = agent.stands.iter().filter(|stand| stand.1 == self.frame);
                stands.map(|stand| plain(vec![pos.on(stand.0.level)])).collect()
            }
            Target::Entity(entity) if self.is_gone(entity) => vec![None],
            Target::Entity(entity) => match self.agents.iter().find(|other| other.entity == entity) {
                // Its floor is asked of the grid, which knows of this frame's edits only after it.
                Some(other) => {
                    let before = other.track.start.filter(|_| agent.kind.jump.is_some());
                    let before = before.into_iter().flat_map(|spot| self.model.tiles_at(spot, GRAZING));
                    let tiles = self.tiles_of(other).into_iter().chain(before);
                    let bodies = tiles.map(|tile| self.model.square(tile, other.kind.size));
                    bodies.filter(|tiles| !tiles.is_empty()).map(plain).collect()
                }
                None => {
                    vec![self.props.iter().find(|prop| prop.entity == entity).map(|prop| self.body_of(prop))]
                }
            },
        };
        aim.0.iter().fold(vec![vec![]], |sightings, member| {
            let with = |body: Option<Body>| {
                sightings.iter().map(move |known| [&known[..], std::slice::from_ref(&body)].concat())
            };
            let places = |body: Option<Body>| {
                let as_it_is = body.clone().filter(|body| self.is_in_range_already(agent, *member, body));
                as_it_is.into_iter().map(Some).chain([body.map(|body| self.grounded(agent, *member, body))])
            };
            bodies(member.1).into_iter().flat_map(places).flat_map(with).collect()
        })
    }

    /// A member of a goal that is gone is left out, even if its place was read before.
    pub fn without_the_gone(&self, aim: &Aim, sighting: &Sighting) -> Sighting {
        let is_gone =
            |target| aim.0.len() > 1 && matches!(target, Target::Entity(entity) if self.is_gone(entity));
        aim.0.iter().zip(sighting).map(|(member, body)| body.clone().filter(|_| !is_gone(member.1))).collect()
    }

    /// Whether an agent is on an order, so that its obstacle is lifted.
    fn is_busy(&self, agent: &Agent) -> bool {
        let has_arrived =
            agent.answered.as_ref().map_or(self.game.state(agent.entity) == MotionState::Arrived, |task| {
                task.has_arrived && !task.is_standing()
            });
        self.game.get::<PathRequest>(agent.entity).is_some()
            || self.game.get::<NoPath>(agent.entity).is_some_and(NoPath::is_waiting)
            || self.game.get::<Path>(agent.entity).is_some() && !has_arrived
    }

    /// Brings the model up to date with the obstacles, costs and links that the next frame will plan on.
    pub fn note_patches(&mut self) {
        let (mut patches, mut links) = (Vec::new(), Vec::new());
        for prop in &self.props {
            match prop.shape {
                Shape::Marker => {}
                Shape::Fire => patches.push(Patch {
                    owner: prop.entity,
                    tiles: self.disc(prop.middle, 1.0),
                    extra: Some(2.0),
                }),
                Shape::Link { to, is_two_way, only_for } => links.extend(
                    [(prop.middle, to), (to, prop.middle)]
                        .map(|(from, to)| Link { from, to, only_for })
                        .into_iter()
                        .take(1 + usize::from(is_two_way)),
                ),
                _ => patches.push(Patch { owner: prop.entity, tiles: self.body_of(prop).tiles, extra: None }),
            }
        }
        for agent in self.agents.iter().filter(|agent| !self.is_gone(agent.entity)) {
            let owner = agent.entity;
            if let Some(middle) =
                self.tile_near(self.position(owner), Vec2::ZERO).filter(|_| agent.has(Trait::HasAura))
            {
                patches.push(Patch { owner, tiles: self.disc(middle, AURA.1), extra: Some(AURA.0) });
            }
            if let Some(tile) =
                self.tile_of(agent).filter(|_| agent.has(Trait::IsObstacle) && !self.is_busy(agent))
            {
                patches.push(Patch { owner, tiles: self.model.square(tile, agent.kind.size), extra: None });
            }
        }
        self.model.patches = patches;
        self.model.links = links;
    }

    /// The earliest frame in which a search that an agent is still waiting for can have begun.
    fn oldest_search(&self, agent: &Agent) -> u32 {
        let asked = agent.asked.as_ref().filter(|_| self.setting.memory > 0 && !self.is_gone(agent.entity));
        self.frame.saturating_sub(self.setting.memory).min(asked.map_or(u32::MAX, |task| task.given))
    }

    /// The tiles from which a search for an agent may start: those under it, and where it is bound to go.
    fn note_stands(&mut self, index: usize) {
        let (agent, crowd) = (&self.agents[index], self.game.world().resource::<NavCrowd>());
        let mut tiles = self.tiles_of(agent);
        // A wall that it only grazes is no start, unless that was built on it.
        if tiles.len() > 1 {
            let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
            let is_outside =
                self.tiles_round(agent, 0.1).into_iter().flatten().any(|tile| costs.of_body(tile).is_some());
            tiles.retain(|&tile| {
                !is_outside
                    || costs.of_body(tile).is_some()
                    || agent.stands.iter().any(|stand| stand.0 == tile)
            });
        }
        if agent.has(Trait::Avoids) {
            let is_own = |&tile: &NavPos| {
                [crowd.entering(tile), crowd.standing_on(tile)].contains(&Some(agent.entity))
            };
            // A physics body may be well behind its place in the crowd.
            let steps = if matches!(agent.drive, Drive::Body(_)) { 4 } else { 2 };
            let near = tiles.first().into_iter().flat_map(|&own| self.model.around(own, steps));
            // The crowd does not tell the place of one that lies on another.
            let is_stacked = matches!(agent.drive, Drive::Body(_))
                && self
                    .rivals(agent)
                    .any(|other| self.gap((agent, self.spot_of(agent)), (other, self.spot_of(other))) < 1.5)
                && !self.model.tiles_on(self.spot_of(agent).level).any(|tile| is_own(&tile));
            let hidden: Vec<_> = tiles
                .first()
                .filter(|_| is_stacked)
                .into_iter()
                .flat_map(|&own| self.model.around(own, 2))
                .collect();
            let link_ends = self.model.links.iter().map(|link| link.to);
            tiles.extend(
                near.chain(link_ends)
                    .filter(|tile| is_own(tile) && !tiles.contains(tile))
                    .collect::<Vec<_>>(),
            );
            tiles.extend(hidden);
        }
        // One in the air plans from where it will land, which the model does not know.
        if self.game.get::<FollowPath>(agent.entity).is_some_and(FollowPath::is_airborne) {
            let (costs, spot) = (self.model.for_agent(agent.entity, &agent.kind, &[]), self.spot_of(agent));
            let is_below = |tile: &NavPos| {
                tile.y as f32 <= spot.point.y + 5.0 && (tile.x as f32 - spot.point.x).abs() < 6.0
            };
            tiles.extend(
                self.model.tiles_on(spot.level).filter(|tile| is_below(tile) && costs.of(*tile).is_some()),
            );
        }
        if agent.has(Trait::Leads) {
            tiles.extend(self.stands_of_group(agent));
        }
        // One that waits out the time of a link plans from its far end.
        if agent.has(Trait::Slowed) {
            let links = self.model.links.iter().chain(agent.track.links.iter().flatten());
            let entered = links.filter(|link| tiles.contains(&link.from));
            tiles.extend(entered.map(|link| link.to).collect::<Vec<_>>());
        }
        tiles.extend(agent.answered.iter().filter(|_| agent.is_in_crowd()).filter_map(|task| task.rescue));
        tiles.extend(agent.crossing.into_iter().flatten());
        let (frame, oldest, agent) = (self.frame, self.oldest_search(agent), &mut self.agents[index]);
        agent.stands.retain(|stand| stand.1 >= oldest && !tiles.contains(&stand.0));
        agent.stands.extend(tiles.into_iter().map(|tile| (tile, frame)));
    }

    pub fn note_sightings(&mut self, index: usize) {
        let agent = &self.agents[index];
        let now = [&agent.asked, &agent.answered].map(|task| {
            let legs = task.as_ref()?.order.aims.iter().enumerate();
            Some(
                legs.flat_map(|(leg, aim)| {
                    self.sightings(agent, aim).into_iter().map(move |seen| (leg, seen))
                })
                .collect::<Vec<_>>(),
            )
        });
        let (frame, oldest, agent) = (self.frame, self.oldest_search(agent), &mut self.agents[index]);
        for (task, now) in [&mut agent.asked, &mut agent.answered]
            .into_iter()
            .zip(now)
            .filter_map(|(task, now)| task.as_mut().zip(now))
        {
            task.seen.retain(|seen| seen.1 >= oldest && !now.contains(&seen.0));
            task.seen.extend(now.into_iter().map(|sighting| (sighting, frame)));
        }
    }

    /// Notes where agents and their targets are.
    pub fn look_round(&mut self) {
        for index in 0..self.agents.len() {
            self.note_stands(index);
            self.note_sightings(index);
        }
    }
}
