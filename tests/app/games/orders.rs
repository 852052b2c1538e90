//! An outcome is true, and a standing order goes on when room comes free.

use super::*;

fn left(game: &Game, agent: Entity) -> f32 {
    game.get::<NavMotion>(agent).unwrap().remaining_distance()
}

#[test]
fn creep_whose_order_has_no_path_is_infinitely_far() {
    for manners in MANNERS {
        let mut game = drawn("S..........G ############ W#..........");
        let request = PathRequest::to(game.mark('G'));
        let [leader, walled_in] = [at(0, 2), at(0, 0)].map(|tile| game.unit(manners, tile, request.clone()));
        let idle = game.unit(manners, at(5, 0), ());
        game.play(1);
        let newcomer = game.unit(manners, at(0, 2), request.clone());
        assert!(left(&game, leader) < 8.0);
        assert_eq!(
            [walled_in, newcomer, idle].map(|it| left(&game, it)),
            [f32::INFINITY, f32::INFINITY, 0.0]
        );
        game.update();
        assert!((10.0..11.1).contains(&left(&game, newcomer)), "{manners:?}");
        game.paint(at(10, 2), NavTile::BLOCKED);
        game.run(2);
        assert_eq!(left(&game, leader), f32::INFINITY, "{manners:?}");
        game.edit(leader).stop_now();
        game.edit(walled_in).remove::<NoPath>();
        game.update();
        assert_eq!([leader, walled_in].map(|it| left(&game, it)), [0.0; 2], "{manners:?}");
    }
}

#[test]
fn dead_end_in_a_streamed_world_is_not_paced_for_ever() {
    let is_wall = |pos: NavPos| {
        (12..=56).contains(&pos.x) && [4, 12].contains(&pos.y) || pos.x == 56 && (4..=12).contains(&pos.y)
    };
    for manners in MANNERS {
        let (mut game, layout) = (Game::empty(), GridLayout::new(Vec2::splat(TILE)));
        game.set_frame_rate(8);
        let agent = game.unit(manners, at(0, 8), PathRequest::to(at(128, 8)).or_closest().or_wait());
        let mut loaded = Vec::<IVec2>::new();
        let mut trail = Vec::new();
        for _ in 0..8 * 90 {
            let here = (game.position(agent).round() / 16.0).floor().as_ivec2();
            for far in loaded.extract_if(.., |chunk| (*chunk - here).abs().max_element() > 2) {
                game.grid_mut().remove_chunk(at(16 * far.x, 16 * far.y));
            }
            for near in (0..9).map(|index| here + IVec2::new(index % 3 - 1, index / 3 - 1)) {
                if !loaded.contains(&near) {
                    let tile = |pos| if is_wall(pos) { NavTile::BLOCKED } else { NavTile::OPEN };
                    game.grid_mut().insert_chunk(layout, 16 * near, UVec2::splat(16), tile).unwrap();
                    loaded.push(near);
                }
            }
            game.update();
            trail.push(game.position(agent));
        }
        assert_eq!(length_of(&trail[8 * 80..]), 0.0, "{manners:?} is at {}", game.position(agent));
    }
}

#[test]
fn standing_order_moves_up_when_room_comes_free() {
    for manners in SOLID {
        for (range, tracks) in [(0.0, true), (1.5, true), (0.0, false), (1.5, false)] {
            let mut game = open(21, 21);
            game.set_frame_rate(32);
            game.log_arrivals();
            let target = game.spawn(centre(at(15, 10)));
            let request =
                PathRequest::to(if range == 0.0 { target.into() } else { Goal::within(target, range) });
            let request = if tracks { request.tracking() } else { request.or_wait() };
            let mut agents: Vec<_> =
                (0..24).map(|it| game.unit(manners, at(1 + it % 3, 6 + it / 3), request.clone())).collect();
            game.run(15 * 32);
            let is_in =
                |game: &Game, agent| game.position(agent).round().distance(Vec2::new(15.0, 10.0)) <= range;
            let front: Vec<_> = agents.extract_if(.., |agent| is_in(&game, *agent)).collect();
            for &agent in &front {
                game.edit(agent).despawn();
            }
            // With `or_wait` alone, the order of one that has been in the goal is over.
            let waiting =
                agents.iter().filter(|&&it| tracks || game.were_partial(it).last() == Some(&true)).count();
            game.run(10 * 32);
            let inside: Vec<_> = agents.iter().filter(|&&agent| is_in(&game, agent)).collect();
            let context = format!("{manners:?}, {range}, {tracks}: {} after {}", inside.len(), front.len());
            assert!(
                !inside.is_empty()
                    && 4 * inside.len() >= 3 * front.len().min(if range == 0.0 { 1 } else { waiting }),
                "{context}"
            );
            assert!(
                inside.iter().any(|&&agent| game.were_partial(agent).last() == Some(&false)),
                "{context}"
            );
            let resting = game.position(agents[0]);
            game.run(32);
            assert_eq!(game.position(agents[0]), resting, "{context}");
        }
    }
}

#[test]
fn one_that_rests_outside_its_goal_has_reached_no_member() {
    for manners in SOLID {
        let mut game = open(12, 5);
        game.log_arrivals();
        game.unit(manners, at(9, 2), HoldGround);
        let agent = game.unit(manners, at(0, 2), PathRequest::to(Goal::any_of([at(9, 2)])));
        game.arrive(agent);
        assert_eq!(
            (game.were_partial(agent), game.get::<Path>(agent).unwrap().goal_index()),
            (vec![true], None)
        );
    }
}

#[test]
fn one_that_is_pushed_off_its_goal_for_good_takes_back_its_arrival() {
    let mut game = drawn(".....");
    game.set_frame_rate(16);
    game.log_arrivals();
    let goals = [at(3, 0), at(2, 0)];
    let agents = [0, 1].map(|x| game.unit(Manners::Avoiding, at(x, 0), PathRequest::to(goals[x as usize])));
    game.run(60 * 16);
    for (agent, goal) in agents.into_iter().zip(goals) {
        assert_eq!(game.were_partial(agent).last(), Some(&(game.tile_of(agent) != goal)));
        assert_eq!(length_of(&game.watch(agent, 32)), 0.0);
    }
}
