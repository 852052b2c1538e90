//! A restored game replays bit for bit.

use std::time::Duration;

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use fastrand::Rng;

use crate::game::*;

const SIDE: i32 = 72;

/// A game of every way of moving, on a budget so small that searches and indexes take many frames.
#[derive(Deref, DerefMut)]
struct Battle {
    #[deref]
    game: Game,
    /// The agents, of which the first two are groups, then the obstacles.
    entities: Vec<Entity>,
}

const AGENTS: usize = 26;

/// Where everything is after a frame, and what was heard in it.
type Trace = Vec<(Vec<Option<([u32; 3], Option<MotionState>)>>, Vec<(Option<usize>, Heard)>)>;

fn any_tile(rng: &mut Rng) -> NavPos {
    at(rng.i32(0..SIDE), rng.i32(0..SIDE))
}

impl Battle {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let tile = |_| if rng.u8(..9) == 0 { NavTile::BLOCKED } else { NavTile::cost(rng.u8(1..4).into()) };
        let mut game = Game::from_fn(UVec2::splat(SIDE as u32), tile);
        let mut settings = game.world_mut().resource_mut::<NavSettings>();
        settings.plan_budget = Duration::from_micros(120);
        settings.index_budget = Duration::from_micros(40);
        let mut entities = vec![game.spawn(Formation::wedge(1.5)), game.spawn(Formation::line(1.0))];
        for number in 2..AGENTS {
            let start = at(30 + rng.i32(0..10), 30 + rng.i32(0..10));
            let agent = game.spawn((centre(start), FollowPath::new(6.0)));
            game.set_manners(agent, MANNERS[number % 3]);
            if number < 10 {
                game.edit(agent).insert(InFormation(entities[number % 2]));
            }
            entities.push(agent);
        }
        entities.extend((0..4).map(|_| game.spawn((NavObstacle::default(), centre(any_tile(&mut rng))))));
        let mut battle = Self { game, entities };
        (0..AGENTS).for_each(|number| battle.order(number, &mut rng));
        battle
    }

    fn order(&mut self, number: usize, rng: &mut Rng) {
        let (goal, other) = (any_tile(rng), self.entities[rng.usize(2..AGENTS)]);
        let request = match rng.u8(..4) {
            0 => PathRequest::to(Goal::within(other, 2.0)).tracking(),
            1 => PathRequest::through([at(33, 33), at(36, 35), goal]).looping(),
            _ => PathRequest::to(goal),
        };
        let agent = self.entities[number];
        if let Ok(mut agent) = self.world_mut().get_entity_mut(agent) {
            agent.insert(request.or_closest().leaving_walls());
        }
    }

    /// The inputs follow from the frame's number. Some come after the frame, and so before a snapshot.
    fn play(&mut self, frames: std::ops::Range<u64>) -> Trace {
        let play_frame = |frame| {
            let mut rng = Rng::with_seed(frame);
            let tile = [NavTile::BLOCKED, NavTile::OPEN][rng.usize(..2)];
            self.grid_mut().set_tile(at(rng.i32(25..45), rng.i32(25..45)), tile).unwrap();
            self.update();
            self.order(rng.usize(..AGENTS), &mut rng);
            let chosen = self.entities[rng.usize(2..AGENTS + 4)];
            if let Ok(mut chosen) = self.world_mut().get_entity_mut(chosen) {
                match rng.u8(..12) {
                    0 => chosen.despawn(),
                    1 => _ = chosen.insert(centre(any_tile(&mut rng))),
                    2 => _ = chosen.stop_on_next_tile(),
                    3 => _ = chosen.insert((four_way(), NavTeam(rng.u32(..2)))),
                    4 => _ = chosen.remove::<(Steering, InFormation)>(),
                    _ => {}
                }
            }
            let log = std::mem::take(&mut self.world_mut().resource_mut::<Log>().0);
            let number = |entity| self.entities.iter().position(|&known| known == entity);
            let look = |&entity| {
                let place = self.get::<Transform>(entity)?.translation.to_array().map(f32::to_bits);
                Some((place, self.get::<NavMotion>(entity).map(NavMotion::state)))
            };
            (
                self.entities.iter().map(look).collect(),
                log.into_iter().map(|it| (number(it.0), it.1)).collect(),
            )
        };
        frames.map(play_frame).collect()
    }

    /// Despawns everything, and brings back those that were alive as bare entities in the reverse order.
    fn respawn(&mut self, then: &[(Entity, bool)]) -> EntityHashMap<Entity> {
        self.entities.clone().into_iter().for_each(|entity| _ = self.world_mut().try_despawn(entity));
        let mut map = EntityHashMap::default();
        for (number, &(old, was_alive)) in then.iter().enumerate().rev() {
            self.entities[number] = if was_alive { self.spawn(()) } else { old };
            map.insert(old, self.entities[number]);
        }
        map
    }
}

#[test]
fn a_game_replays_after_its_entities_have_come_back_under_other_ids() {
    for (seed, before) in [(1, 0), (2, 7), (3, 40)] {
        let mut battle = Battle::new(seed);
        battle.play(0..before);
        let then: Vec<_> =
            battle.entities.iter().map(|&it| (it, battle.world().get_entity(it).is_ok())).collect();
        let snapshot = NavSnapshot::take(battle.world_mut());
        let original = battle.play(before..before + 40);
        for detour in [0, 9] {
            battle.play(500..500 + detour);
            let mut map = battle.respawn(&then);
            snapshot.clone().restore_mapped(battle.world_mut(), &mut map);
            let replay = battle.play(before..before + 40);
            let parting = original.iter().zip(&replay).position(|(a, b)| a != b);
            assert_eq!(
                parting.map(|frame| &replay[frame]),
                parting.map(|frame| &original[frame]),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn a_snapshot_that_is_restored_at_once_in_every_frame_changes_nothing() {
    let (mut plain, mut restored) = (Battle::new(4), Battle::new(4));
    for frame in 0..60 {
        NavSnapshot::take(restored.world_mut()).restore(restored.world_mut());
        assert_eq!(plain.play(frame..frame + 1), restored.play(frame..frame + 1), "frame {frame}");
    }
}

#[test]
fn tiles_that_the_game_puts_back_are_no_edit_and_one_that_was_pending_is_not_lost() {
    let mut game = Game::new("..... .###. S...G");
    let agent = game.walker_to('S', 'G');
    game.run(2);
    game.paint(at(0, 2), NavTile::cost(3.0));
    let snapshot = NavSnapshot::take(game.world_mut());
    game.update();
    game.paint(at(3, 0), NavTile::BLOCKED);
    game.run(2);
    game.paint(at(3, 0), NavTile::OPEN);
    snapshot.restore(game.world_mut());
    assert_eq!(game.grid().tile(at(0, 2)), Some(NavTile::OPEN));
    game.world_mut().resource_mut::<Log>().0.clear();
    game.world_mut().resource_mut::<Messages<NavTilesChanged>>().clear();
    game.update();
    let messages: Vec<_> = game.world_mut().resource_mut::<Messages<NavTilesChanged>>().drain().collect();
    assert_eq!(messages.iter().map(NavTilesChanged::tiles).collect::<Vec<_>>(), [Some(&[at(0, 2)][..])]);
    game.arrive(agent);
    assert_eq!(game.heard(agent), [Heard::Arrived(at(4, 0))]);
}

#[test]
fn entities_that_the_game_does_not_put_back_count_as_just_spawned_or_despawned() {
    for manners in MANNERS {
        let mut game = Game::new("T.......H S.......G");
        let (gone, barrel) =
            (game.walker('G', HoldGround), game.spawn((NavObstacle::default(), centre(at(4, 0)))));
        let bystander = game.spawn(centre(at(6, 1)));
        game.set_manners(gone, manners);
        game.run(2);
        let snapshot = NavSnapshot::take(game.world_mut());
        for entity in [gone, barrel] {
            game.edit(entity).despawn();
        }
        game.edit(bystander).insert((NavObstacle::default(), FollowPath::new(1.0)));
        let newcomer = game.walker_to('S', 'G');
        game.spawn((NavObstacle::default(), centre(at(2, 1))));
        game.set_manners(newcomer, manners);
        game.run(3);
        snapshot.restore(game.world_mut());
        game.arrive(newcomer);
        assert_eq!(game.heard(newcomer).last(), Some(&Heard::Arrived(at(8, 0))), "{manners:?}");
        let is_open = |tile| game.grid().cost(&Mover::default(), tile).is_some();
        assert_eq!([at(4, 0), at(6, 1), at(2, 1)].map(is_open), [true, true, false]);
        assert!(game.get::<FollowPath>(bystander).is_none() && game.get::<Transform>(bystander).is_some());
    }
}

#[test]
fn a_path_comes_back_though_its_agent_has_since_been_made_to_walk_and_stop() {
    let mut game = Game::new("S.......G");
    let agent = game.spawn((centre(at(0, 0)), PathRequest::to(at(8, 0))));
    game.update();
    let snapshot = NavSnapshot::take(game.world_mut());
    game.edit(agent).insert(FollowPath::new(1.0));
    game.run(2);
    game.world_mut().commands().entity(agent).stop_on_next_tile();
    game.run(2);
    snapshot.restore(game.world_mut());
    assert_eq!(game.get::<Path>(agent).map(Path::end), Some(at(8, 0)));
}

#[test]
fn each_keeps_its_own_push_in_whichever_order_they_were_pushed() {
    let mut game = Game::walled(20, 20, |_, _| false);
    let agents = [5, 15].map(|x| game.spawn((centre(at(x, 10)), FollowPath::new(4.0))));
    game.run(2);
    game.edit(agents[1]).push(Vec2::Y * 8.0);
    game.edit(agents[0]).push(Vec2::Y * -8.0);
    let snapshot = NavSnapshot::take(game.world_mut());
    let [first, second] = [(); 2].map(|()| {
        game.run(30);
        let ends = agents.map(|agent| game.position(agent));
        snapshot.restore(game.world_mut());
        ends
    });
    assert_eq!(first, second);
}
