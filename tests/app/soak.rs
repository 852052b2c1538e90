//! Every feature at once, under random edits, spawns, teleports and reloads. A model of the world that
//! shares no code with the planner judges every outcome.

mod agents;
mod answers;
mod gravity;
mod groups;
mod meddling;
mod model;
mod moves;
mod orders;
mod outcomes;
mod refusals;
mod rest;
mod streaming;
mod watching;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use agents::{Agent, View};
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;
use fastrand::Rng;
use meddling::Prop;
use model::Model;
use orders::pick;
use outcomes::Verdict;
use streaming::FarChunk;
use tilenav::Lattice;

use crate::game::*;

const FRAME_RATE: u32 = 20;
const SEEDS: u64 = 18;

struct Soak {
    game: Game,
    rng: Rng,
    model: Model,
    map_type: TilemapType,
    plane: NavPlane,
    view: View,
    /// Whether the map has only floor and walls, which is what the fastest searches need.
    is_plain: bool,
    /// The floor and the upper layer of each level.
    tilemaps: [[Entity; 2]; 2],
    has_chunked_floor: bool,
    far_chunk: Option<FarChunk>,
    agents: Vec<Agent>,
    props: Vec<Prop>,
    /// A tile that many orders name.
    popular: NavPos,
    /// The ends of the links that the game is taking agents through.
    crossings: BTreeMap<Entity, [NavPos; 2]>,
    frame: u32,
    /// How many frames a search can take, and so how old its start and its targets can be.
    memory: u32,
    verdicts: BTreeMap<Verdict, u32>,
}

impl Soak {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (map_type, lattice) = match seed % 6 {
            1 => (TilemapType::Hexagon(HexCoordSystem::RowOdd), Lattice::HexRowOdd),
            3 => (TilemapType::Isometric(IsoCoordSystem::Staggered), Lattice::Sheared),
            _ => (TilemapType::Square, Lattice::Square),
        };
        let plane = if seed % 4 == 1 { NavPlane::XZ } else { NavPlane::XY };
        let view = if seed % 6 == 2 { View::FromTheSide } else { View::FromAbove };
        let (mut game, (microseconds, memory)) = (
            Game::with_plugin(TileNavPlugin::default().plane(plane)),
            pick(&mut rng, &[(15, 80), (60, 24), (2000, 0), (2000, 0)]),
        );
        game.set_frame_rate(FRAME_RATE);
        game.world_mut().resource_mut::<NavSettings>().plan_budget = Duration::from_micros(microseconds);
        outcomes::listen(&mut game);
        let mut soak = Self {
            game,
            model: Model::new(
                lattice,
                lattice != Lattice::Sheared && view == View::FromAbove && rng.u8(..3) == 0,
            ),
            map_type,
            plane,
            view,
            is_plain: rng.u8(..4) == 0,
            tilemaps: [[Entity::PLACEHOLDER; 2]; 2],
            has_chunked_floor: rng.bool(),
            far_chunk: None,
            agents: Vec::new(),
            props: Vec::new(),
            popular: orders::any_tile(&mut rng),
            crossings: BTreeMap::new(),
            rng,
            frame: 0,
            memory,
            verdicts: BTreeMap::new(),
        };
        (0..2).for_each(|level| soak.load_level(level));
        soak.game.update();
        (0..3).for_each(|_| soak.spawn_prop());
        (0..6).for_each(|_| soak.spawn_agent());
        soak
    }

    fn play_frame(&mut self) {
        self.repeat_orders();
        self.note_patches();
        self.look_round();
        self.game.update();
        self.look_round();
        self.judge_frame();
        self.frame += 1;
    }

    /// Constant edits make agents plan again all the time, which hides those who should have done so for
    /// another reason. So a busy spell is followed by single events in a quiet world.
    fn play(&mut self) {
        self.run(150);
        self.come_to_rest();
        self.order_everyone();
        (0..2).for_each(|_| self.play_frame());
        self.despawn_chosen_members();
        self.come_to_rest();
        self.teleport_everyone();
        self.come_to_rest();
    }

    fn run(&mut self, frames: u32) {
        for _ in 0..frames {
            self.take_through_links(true);
            for _ in 0..self.rng.u8(0..3) {
                self.meddle();
            }
            self.play_frame();
        }
    }
}

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

/// `SOAK_MINUTES=30` in the environment goes on with further seeds for that long, and `SOAK_SEED=7` plays only that one.
#[test]
fn every_outcome_is_true_and_everyone_comes_to_rest() {
    let (first, end) =
        (setting("SOAK_SEED"), Instant::now() + Duration::from_mins(setting("SOAK_MINUTES").unwrap_or(0)));
    let seeds = first.map_or(0..SEEDS, |first| first..first + 1);
    let mut verdicts = BTreeMap::<Verdict, u32>::new();
    for seed in (seeds.start..).take_while(|seed| seeds.contains(seed) || Instant::now() < end) {
        println!("seed {seed}");
        let mut soak = Soak::new(seed);
        soak.play();
        soak.verdicts.iter().for_each(|(&verdict, count)| *verdicts.entry(verdict).or_default() += count);
    }
    println!("{verdicts:?}");
    // One seed alone is too few to count on.
    if first.is_some() {
        return;
    }
    let count = |verdict| verdicts.get(&verdict).copied().unwrap_or(0);
    for verdict in [
        Verdict::Cheapest,
        Verdict::Closest,
        Verdict::NoWay,
        Verdict::Refused,
        Verdict::InGoal,
        Verdict::AtRest,
    ] {
        assert!(count(verdict) > 50, "too few outcomes were judged {verdict:?}");
    }
    // Neither a crowd's joint search nor a disc's giving way is complete, so a few jams on these cluttered maps are expected.
    assert!(count(Verdict::Jammed) * 20 < count(Verdict::AtRest), "too many agents stay stuck");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "reads the memory of the whole process, so it must run alone"]
fn memory_stays_flat() {
    // The slope of memory against archetypes in a long game. It rises with the number of component types.
    const KILOBYTES_AN_ARCHETYPE: i64 = 17;
    let (mut soak, end) =
        (Soak::new(0), Instant::now() + Duration::from_mins(setting("SOAK_MINUTES").unwrap_or(0)));
    let mut kilobytes_after = |frames| {
        soak.run(frames);
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let resident = status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:")?.trim().strip_suffix(" kB")?.parse::<i64>().ok());
        // Bevy keeps a table for each set of components that it has seen, and random agents keep finding new sets.
        resident.unwrap() - KILOBYTES_AN_ARCHETYPE * soak.game.world().archetypes().len() as i64
    };
    let warm = kilobytes_after(2000);
    for round in (0..).take_while(|&round| round < 2 || Instant::now() < end) {
        let now = kilobytes_after(3000);
        println!("round {round}: {now} kB, from {warm} kB");
        assert!(now < warm + 1024);
    }
}
