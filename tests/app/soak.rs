//! Every feature at once, under random edits, spawns, despawns and reloads.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use fastrand::Rng;

use crate::game::*;

const SIDE: i32 = 14;

/// The last request of an agent, while it has had no answer.
#[derive(Component)]
struct Asked(PathRequest);

/// Where an agent's middle was after the last frame, and what it was doing.
#[derive(Component)]
struct Stood(NavPos, MotionState);

/// Agents whose request was answered in this frame.
#[derive(Resource, Default)]
struct Answered(Vec<Entity>);

struct Soak {
    game: Game,
    rng: Rng,
    map_type: TilemapType,
    tilemaps: Vec<Entity>,
    agents: Vec<Entity>,
    props: Vec<Entity>,
    checked: u32,
}

impl Soak {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let map_type =
            [TilemapType::Square, TilemapType::Square, TilemapType::Hexagon(HexCoordSystem::RowOdd)]
                [seed as usize % 3];
        let mut game = Game::empty();
        game.world_mut().resource_mut::<NavSettings>().plan_budget =
            Duration::from_micros([15, 60, 2000][rng.usize(..3)]);
        game.init_resource::<Answered>()
            .add_systems(Update, check_answers.after(NavSystems::Plan).before(NavSystems::Move));
        let mut soak = Self {
            game,
            rng,
            map_type,
            tilemaps: Vec::new(),
            agents: Vec::new(),
            props: Vec::new(),
            checked: 0,
        };
        soak.tilemaps = (0..2).map(|level| soak.spawn_level(level)).collect();
        soak.game.update();
        soak
    }

    fn spawn_level(&mut self, level: u16) -> Entity {
        let mut row = || {
            (0..SIDE)
                .map(|_| {
                    self.rng.choice("....................###~~23r>+_".chars().collect::<Vec<_>>()).unwrap()
                })
                .collect::<String>()
        };
        let drawing = (0..SIDE).map(|_| row()).collect::<Vec<_>>().join(" ");
        let config =
            NavTilemap::default().level(NavLevel(level)).wrap([Wrap::X, Wrap::None][usize::from(level)]);
        self.game.spawn_tilemap(&drawing, (config, self.map_type))
    }

    fn pos(&mut self) -> NavPos {
        at(self.rng.i32(0..SIDE), self.rng.i32(0..SIDE)).on(NavLevel(self.rng.u16(0..2)))
    }

    fn place(&mut self) -> (Transform, NavLevel) {
        let pos = self.pos();
        (Transform::from_translation(self.game.grid().to_world(pos).unwrap()), pos.level)
    }

    fn order(&mut self, agent: Entity) {
        let (pos, other, target) = (self.pos(), self.pos(), self.agents[self.rng.usize(..self.agents.len())]);
        let goals = [
            pos.into(),
            pos.into(),
            Goal::any_of([pos, other]),
            Goal::within(pos, 2.5),
            Goal::in_sight(pos, 4.0),
            Goal::beside(pos),
            Goal::cheapest_of([Goal::beside(pos), Goal::within(other, 1.5)]),
        ];
        let request = PathRequest::to(goals[self.rng.usize(..goals.len())].clone());
        let request = match self.rng.u8(0..10) {
            0 => PathRequest::to(Goal::beside(target)).tracking(),
            1 => PathRequest::to(Goal::away_from(target, 5.0)).tracking().or_closest(),
            2 => PathRequest::through([pos, other]).looping().or_wait(),
            3 => request.any_angle(),
            4 => request.or_closest().or_wait(),
            5 => request.urgent().max_cost(12.0),
            _ => request,
        };
        let request = if self.rng.bool() { request.leaving_walls() } else { request };
        self.game.edit(agent).insert((request.clone(), Asked(request)));
    }

    fn spawn_agent(&mut self) {
        let size = if self.map_type == TilemapType::Square { 2 } else { 1 };
        let movers = [
            Mover::default(),
            four_way(),
            Mover::default().terrain_cost(WATER, 0.5).terrain_cost(DOOR, 2.0),
            four_way().size(size),
        ];
        let (place, follow) = (self.place(), FollowPath::new(self.rng.f32() * 8.0 + 1.0));
        let follow = [follow.clone().slowed_by_cost(), follow.clone().waiting_at_links(), follow]
            [self.rng.usize(..3)]
        .clone();
        let agent = self.game.spawn((place, follow, movers[self.rng.usize(..4)].clone()));
        if self.rng.bool() {
            self.game.edit(agent).insert(AvoidOthers);
        }
        self.agents.push(agent);
        self.order(agent);
    }

    fn reload_level(&mut self) {
        let level = self.rng.u16(0..2);
        let old = self.tilemaps[usize::from(level)];
        for entity in self
            .game
            .get::<TileStorage>(old)
            .unwrap()
            .iter()
            .flatten()
            .copied()
            .chain([old])
            .collect::<Vec<_>>()
        {
            self.game.edit(entity).despawn();
        }
        self.tilemaps[usize::from(level)] = self.spawn_level(level);
    }

    fn enable_all(&mut self) {
        for &agent in &self.agents {
            self.game.edit(agent).remove::<Disabled>();
        }
    }

    fn meddle(&mut self) {
        let (agent, pos, other) = (self.rng.choice(&self.agents).copied(), self.pos(), self.pos());
        let place = self.place();
        match (self.rng.u8(0..26), agent) {
            (0..4, _) if self.agents.len() < 24 => self.spawn_agent(),
            (4, Some(agent)) => {
                self.agents.retain(|&other| other != agent);
                self.game.edit(agent).despawn();
            }
            (5..10, Some(agent)) => self.order(agent),
            (10, Some(agent)) => _ = self.game.edit(agent).insert(place).remove::<Stood>(),
            (11, Some(agent)) => _ = self.game.edit(agent).remove::<(PathRequest, Path, NoPath, Asked)>(),
            (12..15, Some(agent)) => self.game.follow(agent).finish_link(),
            (15, _) => self.props.push(self.game.spawn((place, NavObstacle::default()))),
            (16, _) => self.props.push(self.game.spawn((place, ExtraCost::new(2.0, Footprint::radius(1.5))))),
            (17, _) => self.props.push(self.game.spawn(NavLink::two_way(pos, other))),
            (18, _) if self.rng.u8(0..12) == 0 => self.reload_level(),
            (19, Some(agent)) => _ = self.game.edit(agent).insert(Disabled).remove::<Stood>(),
            (20, _) => self.enable_all(),
            _ => {
                let storage = self.game.get::<TileStorage>(self.tilemaps[usize::from(pos.level.0)]).unwrap();
                let look = [
                    NavTile::BLOCKED,
                    NavTile::OPEN,
                    NavTile::OPEN,
                    NavTile::cost(4.0),
                    NavTile::OPEN.with_wall(NavDirection::North),
                ];
                if let Some(tile) = storage.get(&pos.tile_pos().unwrap()) {
                    self.game.edit(tile).insert(look[self.rng.usize(..look.len())]);
                }
            }
        }
        if self.props.len() > 12 {
            let prop = self.props.swap_remove(self.rng.usize(..12));
            self.game.edit(prop).despawn();
        }
    }

    fn frame(&mut self) {
        self.game.update();
        let mut answers: BTreeMap<Entity, u32> = BTreeMap::new();
        for (agent, heard) in std::mem::take(&mut self.game.world_mut().resource_mut::<Log>().0) {
            *answers.entry(agent).or_default() += u32::from(matches!(heard, Heard::Found | Heard::Failed(_)));
        }
        assert!(answers.values().all(|&count| count <= 1), "two answers in one frame");
        for agent in std::mem::take(&mut self.game.world_mut().resource_mut::<Answered>().0) {
            assert_eq!(answers.get(&agent), Some(&1), "a request went without an answer");
            self.checked += 1;
        }
        for agent in self.agents.clone() {
            self.assert_out_of_walls(agent);
        }
    }

    /// A wall may be built on an agent, but it must not walk into one.
    fn assert_out_of_walls(&mut self, agent: Entity) {
        let (game, mover) = (&self.game, self.game.get::<Mover>(agent).unwrap());
        let corner = if *mover == four_way().size(2) { Vec2::splat(0.499) } else { Vec2::ZERO };
        let Some(tile) =
            game.grid().tile_on(*game.get(agent).unwrap(), (game.position(agent) - corner) * TILE)
        else {
            return;
        };
        if let Some(&Stood(before, state)) =
            game.get(agent).filter(|_| game.grid().cost(mover, tile).is_none())
        {
            // The far end of a link is promised once the game has taken over.
            let has_jumped = state == MotionState::AtLink
                || before.level != tile.level
                || (before.x - tile.x).abs().max((before.y - tile.y).abs()) > 1;
            assert!(
                game.grid().cost(mover, before).is_none() || has_jumped,
                "{agent} walked from {before} into {tile}; avoids others: {}",
                game.get::<AvoidOthers>(agent).is_some(),
            );
        }
        let state = game.state(agent);
        self.game.edit(agent).insert(Stood(tile, state));
    }

    fn run(&mut self, frames: u32) {
        for _ in 0..frames {
            for _ in 0..self.rng.u8(0..3) {
                self.meddle();
            }
            self.frame();
        }
    }

    fn assert_all_are_answered(&mut self) {
        self.enable_all();
        let is_answered = (0..2000).any(|_| {
            self.frame();
            self.agents.iter().all(|&agent| self.game.get::<Asked>(agent).is_none())
        });
        assert!(is_answered);
    }
}

/// Holds each fresh answer to Dijkstra's search on the same map.
fn check_answers(
    mut commands: Commands,
    grid: Res<NavGrid>,
    mut answered: ResMut<Answered>,
    agents: Query<(Entity, &Asked, &Mover, Option<&Path>, Has<NoPath>), Without<PathRequest>>,
) {
    for (agent, Asked(request), mover, path, has_failed) in &agents {
        assert_ne!(path.is_some(), has_failed, "one answer, of one kind");
        let dijkstra = |path: &Path| {
            grid.solve(mover, &request.clone().starting_at(path.start()).heuristic(Heuristic::NONE))
        };
        if let Some((path, best)) = path
            .map(|path| (path, dijkstra(path)))
            .filter(|pair| pair.1 != Err(PathError::EntityNeedsNavQuery))
        {
            let is_pulled = *request == request.clone().any_angle();
            assert!(
                is_pulled || (path.cost() - best.as_ref().unwrap().cost()).abs() <= 1e-4 * path.cost(),
                "{path:?} and {best:?}"
            );
        }
        answered.0.push(agent);
        commands.entity(agent).remove::<Asked>();
    }
}

#[test]
fn every_request_gets_one_right_answer_and_nobody_walks_into_a_wall() {
    // `SOAK_MINUTES=30` in the environment goes on with further seeds for that long.
    let minutes =
        std::env::var("SOAK_MINUTES").map_or(0, |minutes| minutes.parse().expect("SOAK_MINUTES is a number"));
    let end = Instant::now() + Duration::from_mins(minutes);
    for seed in (0..).take_while(|&seed| seed < 6 || Instant::now() < end) {
        println!("seed {seed}");
        let mut soak = Soak::new(seed);
        soak.run(500);
        soak.assert_all_are_answered();
        assert!(soak.checked > 50);
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "reads the memory of the whole process, so it must run alone"]
fn memory_stays_flat() {
    let minutes =
        std::env::var("SOAK_MINUTES").map_or(0, |minutes| minutes.parse().expect("SOAK_MINUTES is a number"));
    let (mut soak, end) = (Soak::new(0), Instant::now() + Duration::from_mins(minutes));
    let mut kilobytes_after = |frames| {
        soak.run(frames);
        soak.game.forget_marks();
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok())
            .unwrap()
    };
    let warm = kilobytes_after(4000);
    for round in (0..).take_while(|&round| round < 2 || Instant::now() < end) {
        let now = kilobytes_after(4000);
        println!("round {round}: {now} kB, from {warm} kB");
        assert!(now < warm + 2048);
    }
}
