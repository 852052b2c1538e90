//! Groups that march on one order.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;

const SPACING: f32 = 2.0;

#[derive(Deref, DerefMut)]
struct Army {
    #[deref]
    game: Game,
    group: Entity,
    members: Vec<Entity>,
}

fn open(_: i32, _: i32) -> bool {
    false
}

fn door(x: i32, y: i32) -> bool {
    x == 25 && !(14..=16).contains(&y)
}

impl Army {
    /// Nine who stand in three ranks round (6, 15).
    fn new(manners: Manners, formation: Formation, is_wall: fn(i32, i32) -> bool) -> Self {
        let mut game = Game::walled(60, 31, is_wall);
        let group = game.spawn(formation);
        let mut army = Self { game, group, members: Vec::new() };
        (0..9).for_each(|number| _ = army.enlist(manners, at(4 + 2 * (number % 3), 13 + 2 * (number / 3))));
        army
    }

    fn block(manners: Manners, is_wall: fn(i32, i32) -> bool) -> Self {
        Self::new(manners, Formation::block(3, SPACING), is_wall)
    }

    fn enlist(&mut self, manners: Manners, tile: NavPos) -> Entity {
        let member = self.game.spawn((centre(tile), FollowPath::new(4.0), InFormation(self.group)));
        self.game.set_manners(member, manners);
        self.members.push(member);
        member
    }

    fn order(&mut self, request: PathRequest) {
        self.game.edit(self.group).insert(request);
    }

    fn places(&self) -> Vec<Vec2> {
        self.members.iter().map(|&member| self.position(member)).collect()
    }

    fn extent(&self) -> Rect {
        self.places().into_iter().fold(Rect::EMPTY, |rect, place| rect.union_point(place))
    }

    /// Returns the number of frames that it took.
    #[track_caller]
    fn march(&mut self, mut watch: impl FnMut(&Self)) -> u32 {
        let frames = (1..2000).find(|_| {
            self.update();
            watch(self);
            self.state(self.group) == MotionState::Arrived && self.get::<PathRequest>(self.group).is_none()
        });
        frames.unwrap_or_else(|| panic!("the group has not arrived: {:?}", self.places()))
    }

    #[track_caller]
    fn assert_on(&mut self, slots: impl IntoIterator<Item = (f32, f32)>) {
        self.run(60);
        let (places, slots) = (self.places(), slots.into_iter().map(Vec2::from).collect::<Vec<_>>());
        assert_eq!(places.len(), slots.len());
        assert!(
            slots.iter().all(|&slot| places.iter().any(|place| place.distance(slot) < 0.07)),
            "{places:?}"
        );
    }

    #[track_caller]
    fn assert_in_block(&mut self, x: f32, y: f32) {
        self.assert_on(
            [-SPACING, 0.0, SPACING]
                .into_iter()
                .flat_map(|dx| [-SPACING, 0.0, SPACING].map(|dy| (x + dx, y + dy))),
        );
    }
}

#[test]
fn one_search_moves_a_block_at_the_pace_of_its_slowest() {
    for manners in MANNERS {
        let mut army = Army::block(manners, open);
        let (slowest, start) = (army.members[3], army.places());
        army.follow(slowest).set_speed(2.0);
        army.order(PathRequest::to(at(46, 15)));
        let frames = army.march(|army| {
            let size = army.extent().size();
            assert!(size.x < 5.6 && (size.y - 4.0).abs() < 0.3, "{manners:?} covers {size}");
        });
        assert!((400..430).contains(&frames), "{manners:?} took {frames} frames");
        for (&member, start) in army.members.iter().zip(start) {
            assert!(army.position(member).distance(start + Vec2::X * 40.0) < 0.01);
            assert!(matches!(army.heard(member)[..], [Heard::Arrived(_)]));
        }
        assert_eq!(army.heard(army.group), [Heard::Found, Heard::Arrived(at(46, 15))]);
        assert!(army.position(army.group).distance(Vec2::new(46.0, 15.0)) < 0.2);
    }
}

#[test]
fn a_block_narrows_at_a_door_and_forms_again_behind_it() {
    for manners in MANNERS {
        let mut army = Army::block(manners, door);
        army.order(PathRequest::to(at(54, 15)));
        let frames = army.march(|army| {
            let extent = army.extent();
            assert!(
                extent.min.x < 38.0 || extent.width() < 5.6 && extent.height() > 3.9,
                "{manners:?} covers {extent:?}"
            );
        });
        assert!(frames < 300, "{manners:?} took {frames} frames");
        army.assert_in_block(54.0, 15.0);
    }
}

#[test]
fn each_formation_has_its_shape() {
    let line = (-4..=4).map(|y| (30.0, 15.0 + 2.0 * y as f32)).collect();
    let wedge = vec![(33.0, 15.0), (30.0, 13.5), (30.0, 16.5)];
    for (formation, slots) in [(Formation::line(2.0), line), (Formation::wedge(3.0), wedge)] {
        let mut army = Army::new(Manners::Steering, formation, open);
        army.members.split_off(slots.len()).into_iter().for_each(|member| army.edit(member).despawn());
        let middle = slots.iter().map(|&slot| Vec2::from(slot)).sum::<Vec2>() / slots.len() as f32;
        army.members
            .clone()
            .into_iter()
            .zip(0..)
            .for_each(|(member, x)| _ = army.edit(member).insert(centre(at(2 + x, 15))));
        army.order(PathRequest::to(middle * TILE));
        army.march(|_| {});
        army.assert_on(slots);
    }
    for manners in MANNERS {
        let mut army = Army::new(manners, Formation::as_they_stand(), open);
        let start = army.places();
        army.order(PathRequest::to(at(40, 24)));
        army.march(|_| {});
        army.assert_on(start.into_iter().map(|place| (place.x + 34.0, place.y + 9.0)));
    }
}

#[test]
fn members_that_do_not_avoid_each_other_take_their_slots_without_meeting() {
    for goal in [at(6, 27), at(30, 15), at(6, 3)] {
        let mut army = Army::new(Manners::Alone, Formation::block(5, SPACING), open);
        army.order(PathRequest::to(goal));
        army.march(|army| {
            let places = army.places();
            let apart = |(index, place): (usize, &Vec2)| {
                places[..index].iter().all(|other| other.distance(*place) > 0.6)
            };
            assert!(places.iter().enumerate().all(apart), "{goal}: {places:?}");
        });
    }
}

#[test]
fn members_may_join_leave_and_die_on_the_way() {
    for manners in MANNERS {
        let mut army = Army::block(manners, open);
        army.order(PathRequest::to(at(52, 15)));
        army.run(60);
        let (dead, deserter) = (army.members.remove(0), army.members.remove(7));
        army.edit(dead).despawn();
        army.edit(deserter).remove::<InFormation>();
        army.run(20);
        army.enlist(manners, at(12, 28));
        army.enlist(manners, at(18, 3));
        army.march(|_| {});
        assert!(army.position(deserter).x < 22.0 && army.state(deserter) == MotionState::Idle);
        // The newcomers have drawn the group a little off its line.
        assert!(
            army.extent().center().distance(Vec2::new(52.0, 15.0)) < 0.3
                && army.extent().size().max_element() < 4.5
        );
    }
}

#[test]
fn a_member_with_an_order_of_its_own_falls_in_with_a_different_one() {
    for manners in MANNERS {
        let mut army = Army::block(manners, open);
        let scout = army.members[8];
        army.order(PathRequest::to(at(30, 15)));
        army.run(20);
        army.edit(scout).insert(PathRequest::to(at(10, 28)));
        army.march(|_| {});
        assert!(army.position(scout).distance(Vec2::new(10.0, 28.0)) < 0.01);
        army.order(PathRequest::to(at(30, 15)));
        army.run(20);
        assert!(army.position(scout).distance(Vec2::new(10.0, 28.0)) < 0.01);
        army.order(PathRequest::to(at(31, 15)));
        army.march(|_| {});
        assert!(army.extent().size().max_element() < 6.0, "{manners:?}: {:?}", army.places());
    }
}

#[test]
fn attackers_spread_round_their_target() {
    for manners in MANNERS {
        let mut army = Army::block(manners, open);
        let keep = army.spawn((centre(at(30, 15)), NavObstacle::new(Footprint::rect(3, 3))));
        army.order(PathRequest::to(Goal::beside(keep)));
        army.march(|_| {});
        army.run(60);
        let mut tiles: Vec<_> = army
            .places()
            .into_iter()
            .map(|place| (place.round().as_ivec2() - IVec2::new(30, 15)).to_array())
            .collect();
        tiles.sort_unstable();
        tiles.dedup();
        assert_eq!(tiles.len(), 9, "{manners:?}");
        assert!(
            tiles.iter().all(|tile| matches!(tile.map(i32::abs), [2, 0 | 1] | [0 | 1, 2])),
            "{manners:?}: {tiles:?}"
        );
    }
}

#[test]
fn a_group_that_tracks_a_target_surrounds_it_wherever_it_goes() {
    for manners in MANNERS {
        let mut army = Army::block(manners, open);
        let prey = army.spawn((centre(at(20, 25)), FollowPath::new(2.0), PathRequest::to(at(40, 8))));
        army.order(PathRequest::to(prey).tracking());
        army.run(500);
        assert_eq!(army.state(army.group), MotionState::Arrived);
        let ranges: Vec<f32> =
            army.places().iter().map(|place| place.distance(Vec2::new(40.0, 8.0))).collect();
        assert!(ranges.iter().all(|range| (0.9..2.3).contains(range)), "{manners:?}: {ranges:?}");
    }
}

#[test]
fn an_order_in_every_frame_is_the_same_order() {
    for manners in MANNERS {
        let [once, always] = [1, 400].map(|orders| {
            let mut army = Army::block(manners, door);
            let mut trail = Vec::new();
            for frame in 0..400 {
                if frame < orders {
                    army.order(PathRequest::to(at(54, 15)));
                }
                army.update();
                trail.push(army.places());
            }
            trail
        });
        assert!(once == always, "{manners:?}");
    }
}

#[test]
fn a_group_goes_round_a_wall_that_is_built_on_its_way() {
    for manners in MANNERS {
        let mut army = Army::block(manners, open);
        army.order(PathRequest::to(at(54, 15)));
        army.run(20);
        (0..24).for_each(|y| army.grid_mut().set_tile(at(25, y), NavTile::BLOCKED).unwrap());
        army.march(|_| {});
        assert!(
            army.extent().center().distance(Vec2::new(54.0, 15.0)) < 0.3
                && army.extent().size().max_element() < 5.8
        );
    }
}

#[test]
fn a_group_takes_a_link_to_another_level() {
    for manners in MANNERS {
        let (mut army, upstairs) = (Army::block(manners, open), NavLevel(1));
        let layout = GridLayout::new(Vec2::splat(TILE)).level(upstairs);
        army.grid_mut().insert_level(layout, UVec2::splat(40), |_| NavTile::OPEN).unwrap();
        army.spawn(NavLink::two_way(at(20, 15), at(5, 20).on(upstairs)));
        army.order(PathRequest::to(at(30, 20).on(upstairs)));
        army.march(|_| {});
        army.assert_in_block(30.0, 20.0);
        assert!(army.members.iter().chain([&army.group]).all(|&it| army.get(it) == Some(&upstairs)));
    }
}

#[test]
fn a_group_tours_pauses_and_stops() {
    for manners in MANNERS {
        let mut army = Army::block(manners, open);
        let group = army.group;
        army.edit(group).insert(FollowPath::new(3.0));
        army.order(PathRequest::through([at(16, 15), at(50, 15)]));
        army.run_until(|game| game.position(group).x > 22.0);
        assert_eq!(army.heard(group), [Heard::Found, Heard::Waypoint(0), Heard::Found]);
        let is_still = |army: &mut Army| {
            army.run(10);
            let places = army.places();
            army.run(10);
            army.places() == places
        };
        for is_paused in [true, false] {
            army.follow(group).set_paused(is_paused);
            assert_eq!(
                (is_still(&mut army), army.state(group) == MotionState::Paused),
                (is_paused, is_paused)
            );
        }
        army.edit(group).stop_now();
        assert!(is_still(&mut army));
        assert!(army.members.iter().chain([&group]).all(|&it| army.state(it) == MotionState::Idle));
    }
}

#[test]
fn members_stop_when_their_group_has_no_way_or_is_gone() {
    for is_gone in [false, true] {
        let mut army = Army::block(Manners::Steering, open);
        army.order(PathRequest::to(at(54, 15)));
        army.run(20);
        let group = army.group;
        if is_gone {
            army.edit(group).despawn();
        } else {
            army.order(PathRequest::to(at(99, 99)));
        }
        army.run(40);
        assert!(army.extent().max.x < 13.0);
        assert!(army.members.iter().all(|&member| army.get::<Path>(member).is_none()));
    }
}

#[test]
fn a_group_plans_for_its_widest_member_and_ends_on_open_ground() {
    let mut army =
        Army::block(Manners::Steering, |x, y| x == 25 && y != 15 && !(2..6).contains(&y) || x > 41);
    let tank = army.members[4];
    army.edit(tank).insert(Steering::new(0.9));
    army.order(PathRequest::to(at(40, 15)));
    army.march(|army| {
        assert!(army.places().iter().all(|place| (place.x - 25.0).abs() > 0.5 || place.y < 6.0));
    });
    for place in army.places() {
        assert!(place.x < 41.2 && place.distance(Vec2::new(40.5, 15.5)) < 6.0, "{place}");
    }
}

#[test]
fn an_illegal_formation_or_an_empty_group_still_gets_an_answer() {
    for formation in
        [Formation::block(0, 1.0), Formation::line(f32::NAN), Formation::wedge(-1.0), Formation::line(1e9)]
    {
        let mut army = Army::new(Manners::Avoiding, formation, open);
        army.order(PathRequest::to(at(30, 15)));
        army.march(|_| {});
    }
    let mut game = Game::walled(9, 9, open);
    let group = game.spawn((Formation::line(1.0), PathRequest::to(at(5, 5))));
    game.run(5);
    assert_eq!((game.heard(group), game.state(group)), (vec![Heard::Found], MotionState::Idle));
}

#[test]
fn members_that_are_obstacles_at_rest_are_not_in_the_way_of_their_group() {
    for manners in MANNERS {
        let mut army = Army::block(manners, open);
        army.members
            .clone()
            .into_iter()
            .for_each(|member| _ = army.edit(member).insert(NavObstacle::default()));
        army.run(2);
        for x in [8, 30] {
            army.order(PathRequest::to(at(x, 15)));
            army.march(|_| {});
            army.assert_in_block(x as f32, 15.0);
            assert_eq!(army.grid().cost(&Mover::default(), at(x, 15)), None);
        }
    }
}

#[test]
fn two_groups_of_discs_that_meet_in_a_door_soon_pass_and_form_again() {
    let mut army = Army::block(Manners::Steering, door);
    let (own, rivals) = (army.group, army.spawn((Formation::wedge(1.2), PathRequest::to(at(6, 15)))));
    army.group = rivals;
    (0..15).for_each(|number| _ = army.enlist(Manners::Steering, at(43 + number % 3, 13 + number / 3)));
    army.members.truncate(9);
    army.group = own;
    army.order(PathRequest::to(at(44, 15)));
    let frames =
        army.run_until(|game| [own, rivals].map(|group| game.state(group)) == [MotionState::Arrived; 2]);
    // Alone, each would take 190.
    assert!(frames < 290, "{frames} frames");
    army.assert_in_block(44.0, 15.0);
}

#[test]
fn every_member_sets_out_although_the_goal_moves_in_every_frame() {
    let mut army = Army::block(Manners::Alone, open);
    army.world_mut().resource_mut::<NavSettings>().plan_budget = std::time::Duration::from_micros(80);
    for frame in 0..100 {
        army.order(PathRequest::to(Vec2::new(50.0, 15.0 + 0.01 * frame as f32) * TILE));
        army.update();
    }
    assert!(army.extent().min.x > 12.0, "{:?}", army.places());
}

#[test]
fn a_group_arrives_although_each_member_is_despawned_on_its_arrival() {
    let mut army = Army::block(Manners::Steering, door);
    army.add_observer(|event: On<Arrived>, members: Query<&InFormation>, mut commands: Commands| {
        members.get(event.entity).into_iter().for_each(|_| commands.entity(event.entity).despawn());
    });
    army.order(PathRequest::to(at(30, 15)));
    army.run(300);
    assert_eq!(army.heard(army.group).last(), Some(&Heard::Arrived(at(30, 15))));
}

#[test]
fn a_formation_and_an_order_in_every_frame_leave_a_member_its_own_order() {
    let mut army = Army::block(Manners::Steering, open);
    let (group, scout) = (army.group, army.members[8]);
    for frame in 0..250 {
        army.edit(group).insert((Formation::block(3, SPACING), PathRequest::to(at(30, 15))));
        if frame == 20 {
            army.edit(scout).insert(PathRequest::to(at(10, 28)));
        }
        army.update();
    }
    assert_eq!(army.state(group), MotionState::Arrived);
    assert!(army.position(scout).distance(Vec2::new(10.0, 28.0)) < 0.01);
}

#[test]
fn a_member_that_is_carried_off_keeps_neither_the_pace_nor_the_order() {
    let mut army = Army::block(Manners::Alone, open);
    let (group, member) = (army.group, army.members[0]);
    army.edit(group).insert((FollowPath::new(0.5), PathRequest::to(at(30, 15))));
    army.run(5);
    army.edit(member).remove::<(FollowPath, InFormation)>();
    army.run(2);
    assert_eq!(army.get::<Path>(member), None);
    army.edit(member).insert((FollowPath::new(4.0), PathRequest::to(at(4, 5))));
    assert!(army.arrive(member) < 45);
}

#[test]
fn a_group_that_was_disabled_marches_on_and_its_banner_goes_with_it() {
    use bevy::ecs::entity_disabling::Disabled;
    let mut army = Army::block(Manners::Alone, open);
    let (group, world) = (army.group, army.spawn(Transform::default()));
    army.spawn((Transform::default(), ChildOf(group)));
    army.members.clone().into_iter().for_each(|member| _ = army.edit(member).insert(ChildOf(world)));
    army.order(PathRequest::to(at(30, 15)));
    army.run(20);
    army.edit(group).insert(Disabled);
    army.run(20);
    army.edit(group).remove::<Disabled>();
    army.march(|_| {});
    assert!(army.position(group).distance(Vec2::new(30.0, 15.0)) < 0.2);
}
