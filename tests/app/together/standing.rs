use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

#[test]
fn an_edit_that_spoils_a_tracked_goal_sends_the_agent_on() {
    type Case = (&'static str, fn(Entity) -> Goal, NavPos, NavTile, NavPos);
    let cases: [Case; 2] = [
        (
            "...#... S.....T ...#... .......",
            |target| Goal::in_sight(target, 5.0),
            at(3, 2),
            NavTile::BLOCKED,
            at(3, 0),
        ),
        ("..... S...T", Goal::beside, at(4, 0), NavTile::OPEN.with_wall(NavDirection::West), at(4, 1)),
    ];
    for ((drawing, goal, edited, tile, end), manners) in
        cases.into_iter().flat_map(|case| MANNERS.map(|manners| (case, manners)))
    {
        for frames_before in [2, 40] {
            let mut game = Game::new(drawing);
            let place = centre(game.mark('T'));
            let request = PathRequest::to(goal(game.spawn(place))).tracking();
            let agent = game.walker('S', request);
            game.set_manners(agent, manners);
            game.run(frames_before);
            let arrivals = game.arrivals(agent).len();
            game.paint(edited, tile);
            game.run(80);
            assert_eq!(game.arrivals(agent)[arrivals..], [end], "{manners:?}, after {frames_before} frames");
        }
    }
}

#[test]
fn a_standing_order_holds_when_the_agent_is_teleported() {
    let orders: [(char, fn(Entity) -> PathRequest); 3] = [
        ('S', |target| PathRequest::to(target).tracking()),
        ('c', |target| PathRequest::to(target).or_wait()),
        ('c', |target| PathRequest::to(target).or_closest().or_wait()),
    ];
    for ((start, request), manners) in
        orders.into_iter().flat_map(|order| MANNERS.map(|manners| (order, manners)))
    {
        let mut game = Game::new("c.#S..T");
        let target = game.spawn(centre(at(6, 0)));
        let agent = game.walker(start, request(target));
        game.set_manners(agent, manners);
        game.run(40);
        game.edit(agent).insert(centre(at(3, 0)));
        game.run(40);
        assert_eq!((game.spot(agent), game.state(agent)), (at(6, 0), MotionState::Arrived), "{manners:?}");
    }
}

#[test]
fn an_order_in_the_frame_of_a_teleport_starts_from_the_new_place() {
    for manners in MANNERS {
        let mut game = Game::new("c.#S..T");
        let agent = game.walker('c', ());
        game.set_manners(agent, manners);
        game.run(3);
        game.edit(agent).insert((centre(at(3, 0)), PathRequest::to(at(6, 0))));
        game.update();
        assert_eq!(game.answer(agent).unwrap().map(|path| path.start()), Ok(at(3, 0)), "{manners:?}");
    }
}

#[test]
fn an_agent_does_not_pay_its_own_extra_cost() {
    for manners in MANNERS {
        let frames = [None, Some(ExtraCost::new(9.0, Footprint::radius(1.5)))].map(|aura| {
            let mut game = Game::new(".... .G#. ..#S ....");
            let agent = game.walker_to('S', 'G');
            game.set_manners(agent, manners);
            game.edit(agent).insert(FollowPath::new(4.0).slowed_by_cost());
            aura.map(|aura| game.edit(agent).insert(aura).id());
            game.run(8);
            let others_pay = game.grid().cost(&Mover::default(), game.spot(agent));
            assert_eq!(others_pay, Some(if aura.is_some() { 10.0 } else { 1.0 }));
            let frames = game.arrive(agent);
            assert_eq!(game.entered(agent).len(), 5);
            frames
        });
        // The two ways round are equally long, but a disc does not take their bends alike.
        assert!(
            frames[0].abs_diff(frames[1]) <= u32::from(manners == Manners::Steering),
            "{manners:?}: {frames:?}"
        );
    }
}
