//! Every feature at once, under random edits, spawns, teleports and reloads. A model of the world that
//! shares no code with the planner judges every outcome, and every move of every frame.

mod acts;
mod agents;
mod answers;
mod bodies;
mod changes;
mod fortress;
mod gravity;
mod groups;
mod lattice;
mod meddling;
mod model;
mod moves;
mod orders;
mod outcomes;
mod painting;
mod refusals;
mod reloading;
mod report;
mod rest;
mod rollback;
mod spacing;
mod streaming;
mod walls;
mod watching;

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use agents::{Agent, Trait, View};
use bevy::diagnostic::{Diagnostic, DiagnosticsStore};
use bevy::ecs::entity_disabling::Disabled;
use bevy::math::Affine2;
use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::diagnostics::NavDiagnosticsPlugin;
use bevy_tilenav::prelude::*;
use fastrand::Rng;
use lattice::Lattice;
use meddling::Prop;
use model::Model;
use orders::pick;
use outcomes::Verdict;
use streaming::FarChunk;

use crate::game::*;
use crate::saving::files::new_game_with;

const FRAME_RATE: u32 = 20;
const SEEDS: u64 = 18;
/// Where the parent of some agents is.
const DECK: Vec2 = Vec2::new(3.0 * TILE, -2.0 * TILE);

#[derive(Deref, DerefMut)]
struct Soak {
    game: Game,
    recording: Option<rollback::Recording>,
    #[deref]
    notes: Notes,
}

/// All that the soak knows beside the game. From the same notes and world, it does the same again.
#[derive(Clone)]
struct Notes {
    setting: Setting,
    rng: Rng,
    model: Model,
    /// From lattice coordinates, and back.
    to_world: Affine2,
    to_lattice: Affine2,
    /// The floor and the upper layer of each level.
    tilemaps: [[Entity; 2]; 2],
    far_chunk: Option<FarChunk>,
    deck: Entity,
    agents: Vec<Agent>,
    props: Vec<Prop>,
    /// A tile that many orders name.
    popular: NavPos,
    frame: u32,
    verdicts: BTreeMap<Verdict, u32>,
}

/// What stays the same throughout a game.
#[derive(Clone, Copy)]
#[expect(clippy::struct_excessive_bools, reason = "each can hold without the others")]
struct Setting {
    map_type: TilemapType,
    plane: NavPlane,
    view: View,
    /// Whether the map has only floor and walls, which is what the fastest searches need.
    is_plain: bool,
    has_chunked_floor: bool,
    may_load: bool,
    is_traced: bool,
    /// How most agents mind each other, if they are alike in that. Only then do they press.
    usual: Option<Trait>,
    plan_budget: Duration,
    /// How many frames a search can take, and so how old its start and its targets can be.
    memory: u32,
}

impl Setting {
    fn new_game(self) -> Game {
        let mut game = new_game_with(TileNavPlugin::default().plane(self.plane));
        game.register_type::<Disabled>();
        game.set_frame_rate(FRAME_RATE);
        game.world_mut().resource_mut::<NavSettings>().plan_budget = self.plan_budget;
        game.add_plugins(NavDiagnosticsPlugin);
        outcomes::listen(&mut game);
        game
    }
}

/// The grid is kept in chunks of 32×32. The largest map also has landmarks, but is too slow for the default run.
fn side_of_map(seed: u64) -> i32 {
    match seed % 35 {
        34 => 72,
        number if number % 7 == 6 => 40,
        _ => 10,
    }
}

impl Soak {
    fn new(seed: u64) -> Self {
        let (mut rng, side) = (Rng::with_seed(seed), side_of_map(seed));
        let (map_type, lattice) = match seed % 6 {
            1 => (TilemapType::Hexagon(HexCoordSystem::RowOdd), Lattice::HexRowOdd),
            3 => (TilemapType::Isometric(IsoCoordSystem::Staggered), Lattice::Sheared),
            _ => (TilemapType::Square, Lattice::Square),
        };
        let budgets = if side > 10 { &[(2000, 12)][..] } else { &[(15, 80), (60, 24), (2000, 0), (2000, 0)] };
        let (microseconds, memory) = pick(&mut rng, budgets);
        let setting = Setting {
            map_type,
            plane: if seed % 4 == 1 { NavPlane::XZ } else { NavPlane::XY },
            view: if seed % 6 == 2 { View::FromTheSide } else { View::FromAbove },
            is_plain: rng.u8(..4) == 0,
            has_chunked_floor: rng.bool(),
            may_load: true,
            is_traced: self::setting("SOAK_SEED").is_some() && self::setting("SOAK_MINUTES").is_none(),
            usual: [None, Some(Trait::Steers), None, Some(Trait::Avoids), None][(seed % 5) as usize],
            plan_budget: Duration::from_micros(microseconds),
            memory,
        };
        let is_round = lattice != Lattice::Sheared && setting.view == View::FromAbove && rng.u8(..3) == 0;
        let notes = Notes {
            setting,
            model: Model::new(lattice, side, is_round),
            to_world: Affine2::IDENTITY,
            to_lattice: Affine2::IDENTITY,
            tilemaps: [[Entity::PLACEHOLDER; 2]; 2],
            far_chunk: None,
            deck: Entity::PLACEHOLDER,
            agents: Vec::new(),
            props: Vec::new(),
            popular: orders::any_tile(&mut rng, side),
            rng,
            frame: 0,
            verdicts: BTreeMap::new(),
        };
        let mut soak = Self { game: setting.new_game(), recording: None, notes };
        (0..2).for_each(|level| soak.draw_level(NavLevel(level)));
        soak.lay_out_map();
        let [origin, north_east, north] = [[0, 0], [1, 1], [0, 1]]
            .map(|point| setting.plane.project(soak.game.grid().to_world(lattice.tile(point)).unwrap()));
        soak.to_world = Affine2::from_cols(north_east - north, north - origin, origin);
        soak.to_lattice = soak.to_world.inverse();
        soak.deck = soak.spawn([Transform::from_translation(setting.plane.lift(DECK, 0.0)).into()]);
        (0..3).for_each(|_| soak.spawn_prop());
        (0..6).for_each(|_| soak.spawn_agent());
        soak
    }

    fn play_frame(&mut self) {
        self.respawn_the_fallen();
        self.repeat_orders();
        self.note_patches();
        self.note_starts();
        self.look_round();
        self.maybe_take_snapshot();
        self.game.update();
        self.record_update();
        self.look_round();
        if self.setting.is_traced {
            print!("{}", self.roll_call());
        }
        self.judge_frame();
        self.judge_work();
        self.roll_back_if_due();
        self.maybe_take_snapshot();
        self.frame += 1;
    }

    /// In milliseconds, of the last frame.
    fn counted_work(&self) -> f64 {
        let diagnostics = self.game.world().resource::<DiagnosticsStore>();
        diagnostics.get(&NavDiagnosticsPlugin::COUNTED_WORK).and_then(Diagnostic::value).unwrap()
    }

    /// A worker finishes the piece of work that it is on, which is more than the smallest budgets here.
    fn judge_work(&self) {
        let work = self.counted_work();
        let budget = self.setting.plan_budget.max(Duration::from_micros(200)).as_secs_f64() * 1e3;
        assert!(work <= 2.0 * budget, "frame {}: {work} ms of work for a budget of {budget}", self.frame);
    }

    /// Constant edits make agents plan again all the time, which hides those who should have done so for
    /// another reason. So a busy spell is followed by single events in a quiet world.
    fn play(&mut self) {
        self.run(150);
        self.come_to_rest();
        self.order_everyone();
        (0..2).for_each(|_| self.play_frame());
        self.despawn_chosen_members();
        self.change_some_in_their_sleep();
        self.come_to_rest();
        self.teleport_everyone();
        if self.rng.bool() {
            (0..self.rng.u32(..8)).for_each(|_| self.play_frame());
            self.save_and_load();
        }
        self.come_to_rest();
        if self.setting.usual.is_some() {
            self.press();
            self.come_to_rest();
        }
    }

    /// Agents who have their own orders seldom touch, so these start in a heap and are all sent to and fro.
    fn press(&mut self) {
        let heap = self.any_tile().on(NavLevel(0));
        let mut tiles: Vec<_> = self.model.around(heap, 2).collect();
        for index in 0..self.agents.len() {
            self.rng.shuffle(&mut tiles);
            self.teleport_to_one_of(index, &tiles);
        }
        for _ in 0..3 {
            let tile = self.any_tile().on(NavLevel(0));
            self.send_everyone_to(tile);
            for frame in 0..20 {
                if frame % 10 == 5 {
                    self.build_in_the_way();
                }
                self.take_through_links(false);
                self.play_frame();
            }
        }
    }

    fn change_some_in_their_sleep(&mut self) {
        let sleepers = self.notes.rng.choose_multiple(0..self.notes.agents.len(), 3);
        for &index in &sleepers {
            self.disable(index);
        }
        for _ in 0..2 {
            self.play_frame();
            for &index in &sleepers {
                self.change_while_disabled(index);
            }
        }
        self.play_frame();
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

/// `SOAK_MINUTES=30` in the environment goes on with further seeds for that long, from `SOAK_SEED` if that is set.
/// `SOAK_SEED=7` alone plays only that one, and prints every agent in every frame.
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
        Verdict::FairMove,
        Verdict::Apart,
        Verdict::Replayed,
        Verdict::ChangedWhileDisabled,
    ] {
        assert!(count(verdict) > 50, "too few outcomes were judged {verdict:?}");
    }
    assert!(count(Verdict::Loaded) > 10, "too few games were loaded");
    // Neither a crowd's joint search nor a disc's giving way is complete, so a few jams on these cluttered maps are expected.
    assert!(count(Verdict::Jammed) * 20 < count(Verdict::AtRest), "too many agents stay stuck");
}

/// Each has shown a fault that the first seeds do not come across.
#[test]
fn seeds_that_have_found_faults_pass() {
    for seed in [
        5903, 6599, 7009, 7061, 7368, 7476, 7516, 7634, 7743, 7799, 7803, 7809, 7821, 8052, 8398, 8918, 8940,
        9069, 9158, 9221, 9227, 9280, 9341, 9349, 9369, 9524, 9728, 10040, 10071, 10154, 10431, 10458, 10473,
        10692, 10711, 10792, 10881, 11008, 11288, 11334, 11561, 11581, 11715, 11735, 12093, 12184, 12226,
        12308, 12461, 12593, 12678, 12768, 12772, 13511,
    ] {
        println!("seed {seed}");
        Soak::new(seed).play();
    }
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "reads the memory of the whole process, so it must run alone"]
fn memory_stays_flat() {
    // The slope of memory against archetypes in a long game. It rises with the number of component types.
    const KILOBYTES_AN_ARCHETYPE: i64 = 20;
    let (mut soak, end) =
        (Soak::new(0), Instant::now() + Duration::from_mins(setting("SOAK_MINUTES").unwrap_or(0)));
    // A new `App` would drop whatever the old one has leaked.
    soak.setting.may_load = false;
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
