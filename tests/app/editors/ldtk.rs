use bevy::prelude::*;
use bevy_ecs_ldtk::prelude::*;
use bevy_tilenav::prelude::*;

use super::Studio;
use crate::game::{Game, Heard, at, four_way};

pub fn keep_rules() -> NavLdtk {
    NavLdtk::default()
        .tiles(LdtkMatch::tag("Mud"), NavTile::cost(4.0))
        .tiles(LdtkMatch::value_name("wall"), NavTile::BLOCKED)
        .tiles(LdtkMatch::layer("Collisions").and(LdtkMatch::value(2)), NavTile::cost(9.0))
        .obstacles("Crate")
        .links("Portal", "exit")
}

fn bounds(game: &Game) -> Option<IRect> {
    game.grid().levels().next().map(|level| level.1)
}

impl Studio {
    pub(super) fn spawn_ldtk(&mut self, file: &str, rules: NavLdtk) -> Entity {
        let project = LdtkWorldBundle { ldtk_handle: self.load(file).into(), ..default() };
        self.insert_resource(LevelSelection::index(0));
        self.spawn((project, rules))
    }

    pub(super) fn lay_out_levels(&mut self, load_level_neighbors: bool) {
        let level_spawn_behavior = LevelSpawnBehavior::UseWorldTranslation { load_level_neighbors };
        self.insert_resource(LdtkSettings { level_spawn_behavior, ..default() });
    }
}

#[test]
fn version_1_project_opens_whole() {
    let mut studio = Studio::new();
    studio.lay_out_levels(true);
    let project = studio.spawn_ldtk("keep.ldtk", keep_rules());
    let through_portal = studio.first_answer(PathRequest::to(at(26, -11)).starting_at(at(1, -3)));
    assert_eq!(through_portal.unwrap().cost(), 3.0);

    let costs = [[1, 1], [0, 0], [6, 2], [18, 2], [26, 2]].map(|[x, y]| studio.cost_of(project, x, y));
    assert_eq!(costs, [Some(1.0), None, None, Some(9.0), Some(4.0)]);
    assert_eq!(
        studio.grid().to_world(studio.cell(project, 16, 1)).unwrap().truncate(),
        Vec2::new(528.0, -48.0)
    );
}

#[test]
fn levels_stream_in_and_out() {
    let mut studio = Studio::new();
    studio.lay_out_levels(false);
    studio.spawn_ldtk("keep.ldtk", keep_rules());
    studio.wait_until(|game| bounds(game) == Some(IRect::new(0, -16, 14, -1)));
    studio.insert_resource(LevelSelection::index(1));
    studio.wait_until(|game| bounds(game) == Some(IRect::new(15, -16, 29, -1)));
    studio.lay_out_levels(true);
    studio.insert_resource(LevelSelection::index(0));
    studio.wait_until(|game| bounds(game) == Some(IRect::new(0, -16, 29, -1)));
}

#[test]
fn a_level_at_the_origin_takes_the_place_of_the_last() {
    let mut studio = Studio::new();
    let project = studio.spawn_ldtk("keep.ldtk", keep_rules());
    studio.wait_until(|game| bounds(game).is_some());
    assert_eq!((studio.cell(project, 0, 15), studio.cost_of(project, 3, 2)), (at(0, 0), Some(1.0)));
    assert_eq!(studio.grid().to_world(at(0, 0)).unwrap().truncate(), Vec2::splat(16.0));

    studio.insert_resource(LevelSelection::index(1));
    let answer = studio.first_answer(PathRequest::to(at(3, 13)).starting_at(at(2, 13)).or_wait());
    assert!(answer.is_ok());
    studio.wait_until(|game| game.grid().cost(&Mover::default(), at(3, 13)) == Some(9.0));
    assert_eq!(studio.cost_of(project, 6, 2), Some(1.0), "the crate has gone with its level");
}

#[test]
fn saving_the_file_sends_agents_a_new_way() {
    let mut studio = Studio::new();
    studio.spawn_ldtk("keep.ldtk", keep_rules());
    let agent = studio.spawn((
        Transform::from_xyz(48.0, 464.0, 0.0),
        four_way(),
        FollowPath::new(1e-4),
        PathRequest::to(at(3, 14)),
    ));
    studio.wait_until(|game| game.get::<Path>(agent).is_some_and(|path| path.cost() == 2.0));

    let top = format!(r#""intGridCsv":[{}0,"#, "1,".repeat(16));
    studio.resave("keep.ldtk", &format!("{top}0,"), &format!("{top}1,"));
    studio.wait_until(|game| game.get::<Path>(agent).is_some_and(|path| path.cost() == 4.0));
    studio.follow(agent).set_speed(4.0);
    studio.arrive(agent);
    assert_eq!(studio.heard(agent), [Heard::Found, Heard::Found, Heard::Arrived(at(3, 14))]);
}

#[test]
fn a_project_that_cannot_load_fails_waiting_requests() {
    for text in [None, Some("{")] {
        let mut studio = Studio::new();
        text.inspect(|text| studio.write("bad.ldtk", text));
        studio.spawn_ldtk("bad.ldtk", NavLdtk::default());
        let cause = studio.failure();
        assert!(cause.contains("bad.ldtk"), "{cause}");
    }
}
