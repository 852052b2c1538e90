//! A voxel world with jobs, doors and digging, in which the game edits, teleports, saves and rolls back meanwhile.

use std::collections::BTreeSet;

use bevy::prelude::*;
use bevy_tilenav::Support;
use bevy_tilenav::prelude::*;
use fastrand::Rng;

use crate::game::*;
use crate::saving::files::{load, new_game, save_entities};

const SIZE: UVec3 = UVec3::new(12, 8, 4);
const ROCK: Terrain = Terrain(3);
const SPEED: f32 = 4.0;

struct Fortress {
    game: Game,
    rng: Rng,
    jobs: Entity,
    agents: Vec<Entity>,
    stopped: Vec<Entity>,
}

/// The gates that agents have been told of and the game has yet to answer for.
#[derive(Resource, Clone, Default)]
struct Knocks(Vec<GateReached>);

fn world(tile: impl FnMut(UVec3) -> NavTile) -> Game {
    let mut game = new_game();
    game.insert_resource(NavGrid::from_voxels(GridLayout::new(Vec2::splat(TILE)), SIZE, tile).unwrap());
    game.init_resource::<Knocks>();
    game.add_observer(|reached: On<GateReached>, mut knocks: ResMut<Knocks>| knocks.0.push(*reached));
    game.add_observer(|arrived: On<Arrived>, mut commands: Commands, nav: NavQuery, paths: Query<&Path>| {
        if let (Ok(Some(job)), false) = (paths.get(arrived.entity).map(Path::target), arrived.is_partial) {
            let tile = nav.tile(job).unwrap();
            let range = (tile.x - arrived.pos.x).abs().max((tile.y - arrived.pos.y).abs());
            assert!(tile.level == arrived.pos.level && range <= 1, "{tile} was done from {}", arrived.pos);
            commands.entity(job).despawn();
        }
    });
    game
}

fn any_tile(rng: &mut Rng) -> NavTile {
    let rock = NavTile::BLOCKED.with_terrain(ROCK);
    let kinds = [
        NavTile::BLOCKED,
        rock,
        rock,
        rock.with_support(Support::Stairs),
        NavTile::BLOCKED.with_terrain(DOOR),
    ];
    let ways = [NavTile::STAIRS, NavTile::STAIRS, NavTile::LADDER, NavTile::RAMP, NavTile::cost(3.0)];
    kinds.into_iter().chain(ways).nth(rng.usize(..22)).unwrap_or(NavTile::OPEN)
}

fn body(pos: NavPos) -> impl Bundle {
    (centre(pos), pos.level)
}

impl Fortress {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut game = world(|_| any_tile(&mut rng));
        let mut fortress =
            Self { jobs: game.spawn(GoalSet), game, rng, agents: Vec::new(), stopped: Vec::new() };
        for _ in 0..6 {
            let digger = Mover::default().terrain_cost(ROCK, 4.0).terrain_cost(DOOR, 2.0);
            let mover = [digger.clone().flying(), digger.clone().stepping(1, 2), digger]
                [fortress.rng.usize(..3)]
            .clone();
            let follow = FollowPath::new(SPEED).waiting_before([ROCK, DOOR]);
            let parts = (body(fortress.any_pos()), mover, follow, fortress.order());
            let agent = fortress.game.spawn(parts);
            fortress.game.set_manners(agent, MANNERS[fortress.rng.usize(..3)]);
            fortress.agents.push(agent);
        }
        fortress
    }

    fn order(&self) -> PathRequest {
        PathRequest::to(Goal::beside(self.jobs)).claiming().tracking().leaving_walls()
    }

    fn any_pos(&mut self) -> NavPos {
        at(self.rng.i32(0..SIZE.x as i32), self.rng.i32(0..SIZE.y as i32))
            .on(NavLevel(self.rng.u16(..SIZE.z as u16)))
    }

    fn open_jobs(&mut self) -> Vec<Entity> {
        let mut jobs = self.game.world_mut().query::<(Entity, &InGoalSet)>();
        jobs.iter(self.game.world()).map(|job| job.0).collect()
    }

    fn places(&self) -> Vec<(Vec2, NavLevel)> {
        self.agents.iter().map(|&agent| (self.game.position(agent), *self.game.get(agent).unwrap())).collect()
    }

    fn meddle(&mut self) {
        let (pos, agent, jobs) = (self.any_pos(), self.agents[self.rng.usize(..6)], self.open_jobs());
        let (tile, order, game) = (any_tile(&mut self.rng), self.order(), &mut self.game);
        match self.rng.u8(..120) {
            0..20 => game.grid_mut().set_tile(pos, tile).unwrap(),
            20..28 => _ = game.spawn((InGoalSet(self.jobs), body(pos))),
            28 | 29 if let Some(job) = self.rng.choice(&jobs).copied() => {
                _ = game.edit(job).insert(body(pos));
            }
            30 => _ = game.edit(agent).insert(body(pos)),
            31..40 => _ = game.edit(agent).insert(order),
            40 => _ = game.edit(agent).stop_now(),
            41 => self.stopped.push(game.edit(agent).stop_on_next_tile().id()),
            42 => _ = game.edit(agent).push(Vec2::from_angle(self.rng.f32() * 6.3) * 6.0),
            43 => game.follow(agent).refuse_gate(),
            44 => self.roll_back(),
            45 => self.reload(),
            _ => {}
        }
    }

    fn roll_back(&mut self) {
        // The game would have to bring back the jobs that are done meanwhile.
        let (snapshot, jobs) = (NavSnapshot::take(self.game.world_mut()), self.open_jobs());
        let knocks = self.game.world().resource::<Knocks>().clone();
        self.game.run(4);
        if self.open_jobs().len() == jobs.len() {
            let first = self.places();
            snapshot.restore(self.game.world_mut());
            self.game.insert_resource(knocks).update();
            self.game.run(3);
            assert_eq!(self.places(), first);
        }
    }

    fn reload(&mut self) {
        let entities = [vec![self.jobs], self.agents.clone(), self.open_jobs()].concat();
        let saved = save_entities(&self.game, &entities);
        let tile = |voxel: UVec3| {
            self.game.grid().tile(at(voxel.x as i32, voxel.y as i32).on(NavLevel(voxel.z as u16)))
        };
        self.game = world(|voxel| tile(voxel).unwrap());
        let twins = load(&mut self.game, &saved);
        self.jobs = twins[&self.jobs];
        self.agents.iter_mut().chain(&mut self.stopped).for_each(|agent| *agent = twins[agent]);
    }

    fn answer_knocks(&mut self) {
        let mut knocks = self.game.world_mut().resource_mut::<Knocks>();
        for knock in knocks.0.extract_if(.., |_| self.rng.bool()).collect::<Vec<_>>() {
            match self.game.grid().tile(knock.gate).map(|tile| (tile.terrain(), tile.support())) {
                Some((ROCK, support)) => {
                    self.game
                        .grid_mut()
                        .set_tile(knock.gate, support.map_or(NavTile::OPEN, |_| NavTile::STAIRS))
                        .unwrap();
                }
                _ => self.game.follow(knock.entity).pass_gate(),
            }
        }
    }

    fn play_frame(&mut self) {
        self.answer_knocks();
        let before = self.places();
        self.game.update();
        self.stopped.retain(|&agent| self.game.get::<Path>(agent).is_some());
        self.check_spacing(&before);
        let mut claims = BTreeSet::new();
        for ((&agent, (from, _)), (to, level)) in self.agents.iter().zip(before).zip(self.places()) {
            let tile = at(to.x.round() as i32, to.y.round() as i32).on(level);
            assert!(
                from.distance(to) < 1.5 && self.game.grid().tile(tile).is_some(),
                "{from} to {to} on {level:?}"
            );
            let is_told = self.game.world().resource::<Knocks>().0.iter().any(|knock| knock.entity == agent);
            assert!(is_told || self.game.state(agent) != MotionState::AtGate, "one waits untold at {tile}");
            // One that has been told to stop on its next tile has let go of its job.
            let path = self.game.get::<Path>(agent).filter(|_| !self.stopped.contains(&agent));
            assert!(path.and_then(Path::target).is_none_or(|job| claims.insert(job)), "two hold a job");
        }
    }

    /// Avoiders that were apart on one level do not come to share a tile there, as at a gate.
    fn check_spacing(&self, before: &[(Vec2, NavLevel)]) {
        let avoids = |index: &usize| self.game.get::<AvoidOthers>(self.agents[*index]).is_some();
        let (after, avoiders) = (self.places(), (0..self.agents.len()).filter(avoids));
        // One that climbs a ramp is shown on the level that it leaves for half of the way.
        let crowd = self.game.world().resource::<NavCrowd>();
        let is_between_levels = |index: usize| {
            let (agent, (place, level)) = (self.agents[index], after[index]);
            let offsets = (0..27).map(|tile| IVec3::new(tile % 3, tile / 3 % 3, tile / 9) - 1);
            offsets.filter(|offset| offset.z != 0).any(|offset| {
                let IVec2 { x, y } = place.round().as_ivec2() + offset.xy();
                let tile = at(x, y).on(NavLevel(level.0.wrapping_add_signed(offset.z as i16)));
                [crowd.entering(tile), crowd.standing_on(tile)].contains(&Some(agent))
            })
        };
        for (a, b) in avoiders.clone().flat_map(|a| avoiders.clone().map(move |b| (a, b))) {
            let gap = |places: &[(Vec2, NavLevel)]| places[a].0.distance(places[b].0);
            let is_level = [before[b], after[a], after[b]].iter().all(|place| place.1 == before[a].1)
                && !is_between_levels(a)
                && !is_between_levels(b);
            assert!(
                !is_level || gap(before) < 0.7 || gap(&after) > 0.69,
                "{:?} is on {:?}",
                after[a],
                after[b]
            );
        }
    }

    /// Whatever job is left is one that nobody can get to.
    fn check_rest(&mut self) {
        for job in self.open_jobs() {
            let tile = self.game.position(job);
            let tile = at(tile.x as i32, tile.y as i32).on(*self.game.get(job).unwrap());
            for (&agent, (place, level)) in self.agents.iter().zip(self.places()) {
                let request = PathRequest::to(Goal::beside(tile))
                    .starting_at(at(place.x.round() as i32, place.y.round() as i32).on(level));
                let is_in_reach = self.game.grid().solve(self.game.get(agent).unwrap(), &request).is_ok();
                let report = |agent| {
                    (self.game.state(agent), self.game.answer(agent).map(|it| it.map(|path| path.end())))
                };
                let all: Vec<_> = self.agents.iter().map(|&agent| report(agent)).zip(self.places()).collect();
                assert!(!is_in_reach, "{tile} is left undone: {all:?}");
            }
        }
    }
}

#[test]
fn every_job_in_reach_is_done() {
    let number = |name| std::env::var(name).ok().map(|value: String| value.parse().expect("a number"));
    let first: u64 = number("SOAK_SEED").unwrap_or(0);
    for seed in first..first + number("SEEDS").unwrap_or(1) * 8 {
        println!("seed {seed}");
        let mut fortress = Fortress::new(seed);
        for _ in 0..400 {
            fortress.meddle();
            fortress.play_frame();
        }
        fortress.agents.clone().into_iter().for_each(|agent| _ = fortress.game.edit(agent).stop_now());
        fortress.play_frame();
        for agent in fortress.agents.clone() {
            let order = fortress.order();
            fortress.game.edit(agent).insert(order);
        }
        (0..1000).for_each(|_| fortress.play_frame());
        fortress.check_rest();
    }
}
