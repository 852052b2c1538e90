//! The game that `every_feature.scn.ron` was saved from. Each scene has the next level, so none may be added or moved.

use std::time::Duration;

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use crate::game::*;
use crate::saving::files::{named, new_game};

const LANE: &str = "............";
const FIELD: &str = "................ ................ ................ ................ ................ \
                     ................ ................";
const GAP: &str = "...... ...... #....#";
const THREAT: CostLayer = CostLayer(0);
const ALLIES: CostLayer = CostLayer(1);
const ZONES: CostLayer = CostLayer(2);

pub struct Stage {
    pub game: Game,
    pub maps: Vec<(&'static str, NavTilemap, TilemapType)>,
    /// Where each agent comes to rest if the game does nothing more, in tiles.
    pub ends: Vec<(String, Vec2)>,
    level: NavLevel,
}

impl Stage {
    pub fn in_mid_move() -> Self {
        let mut stage = Self { game: new_game(), maps: vec![], ends: vec![], level: NavLevel(0) };
        stage.settings();
        stage.those_who_wait();
        for manners in MANNERS {
            stage.group(&format!("resting {manners:?}"), manners, Formation::line(2.0));
            stage.at_a_link(manners);
        }
        stage.game.run(120);
        let formations = [Formation::block(3, 2.0), Formation::as_they_stand(), Formation::line(2.0)];
        for (manners, formation) in MANNERS.into_iter().zip(formations) {
            stage.group(&format!("marching {manners:?}"), manners, formation);
            stage.tours(manners);
        }
        stage.discs();
        stage.tactics();
        stage.platformers();
        stage.goals();
        stage.odd_ways();
        stage.last_orders();
        stage
    }

    fn scene(&mut self, drawing: &'static str) {
        self.scene_with(drawing, NavTilemap::default(), TilemapType::Square);
    }

    fn scene_with(&mut self, drawing: &'static str, rules: NavTilemap, map_type: TilemapType) {
        self.level = NavLevel(self.maps.len() as u16);
        let rules = rules.level(self.level);
        self.game.spawn_tilemap(drawing, (rules.clone(), map_type));
        self.maps.push((drawing, rules, map_type));
    }

    fn at(&self, x: i32, y: i32) -> NavPos {
        at(x, y).on(self.level)
    }

    fn to(&self, x: i32, y: i32) -> PathRequest {
        PathRequest::to(self.at(x, y))
    }

    fn thing(&mut self, name: &str, [x, y]: [f32; 2], parts: impl Bundle) -> Entity {
        let thing = self.game.spawn((Name::new(name.to_owned()), placed(x, y), self.level));
        self.game.edit(thing).insert(parts).id()
    }

    fn agent(&mut self, name: &str, start: [f32; 2], end: [f32; 2], parts: impl Bundle) -> Entity {
        self.ends.push((name.to_owned(), end.into()));
        let agent = self.thing(name, start, FollowPath::new(4.0));
        self.game.edit(agent).insert(parts).id()
    }

    fn settings(&mut self) {
        let tiles = [
            ("fence", NavTile::cost(2.5).with_fence(NavDirection::East).with_wall(NavDirection::South)),
            ("pond", NavTile::OPEN.with_terrain(WATER).exit_only()),
            ("ladder", NavTile::LADDER.with_height(-3)),
            ("platform", NavTile::PLATFORM.with_height(7)),
        ];
        for (name, tile) in tiles {
            self.game.spawn((Name::new(name), tile));
        }
        let walls = NavTilemap::default().all(NavTile::BLOCKED.see_through()).obstacles_only().still();
        let rules = NavTiled::default()
            .everywhere(NavTile::cost(2.0))
            .tiles(TiledMatch::collision(0.5).and(TiledMatch::name("Rock")), NavTile::BLOCKED)
            .level(NavLevel(3))
            .ground_offset(Vec2::new(1.0, -8.0))
            .ignore_layer_offsets()
            .allow_missing_names();
        let ldtk = NavLdtk::default()
            .everywhere(NavTile::BLOCKED)
            .tiles(LdtkMatch::value_group("Floors").and(LdtkMatch::custom_data("thin")), NavTile::PLATFORM)
            .tiles(LdtkMatch::entity("Ladder"), NavTile::LADDER)
            .level(NavLevel(4))
            .allow_missing_names();
        self.game.spawn((Name::new("walls"), walls.level(NavLevel(999))));
        self.game.spawn((Name::new("editors"), rules, ldtk));
        let mover = Mover::default().diagonals(Diagonals::OneSide).step_costs(2.0, 3.0).size(3);
        self.game.spawn((Name::new("barge"), mover.only_on([WATER]).ban(DOOR)));

        self.scene(LANE);
        let field = FlowField::new(four_way(), self.at(0, 0)).max_cost(6.0).at_once();
        self.thing("field", [0.0, 0.0], field);
        self.thing("smoke", [2.0, 0.0], ExtraCost::new(1.5, Footprint::rect(1, 1)));
        self.thing("well", [10.0, 0.0], NavObstacle::new(Footprint::radius(1.0)).see_through());
    }

    fn those_who_wait(&mut self) {
        self.scene(LANE);
        self.thing("gate", [5.0, 0.0], NavObstacle::default());
        self.agent("waiter", [0.0, 0.0], [0.0, 0.0], self.to(9, 0).or_wait());
        self.agent("quitter", [1.0, 0.0], [1.0, 0.0], self.to(9, 0));
        self.agent("knocker", [2.0, 0.0], [4.0, 0.0], self.to(8, 0).or_closest().or_wait());

        self.scene(GAP);
        let follow = FollowPath::new(4.0).waiting_at_jumps();
        let mover = Mover::platformer(Jump::new(1, 4));
        self.agent("leaper", [0.0, 1.0], [0.0, 1.0], (follow, mover, self.to(5, 1)));

        self.scene(FIELD);
        let order = PathRequest::to(Vec2::new(4.3, 2.8) * TILE);
        self.agent("parked", [1.0, 1.0], [4.3, 2.8], (Steering::new(0.25), HoldGround, order));
    }

    fn at_a_link(&mut self, manners: Manners) {
        self.scene("..#...");
        let link = NavLink::two_way(self.at(1, 0), self.at(3, 0)).cost(2.0).with_terrain(WATER);
        self.thing(&format!("ferry {manners:?}"), [0.0, 0.0], link);
        let parts = (FollowPath::new(4.0).waiting_at_links(), self.to(5, 0));
        let agent = self.thing(&format!("passenger {manners:?}"), [0.0, 0.0], parts);
        self.game.set_manners(agent, manners);
    }

    fn group(&mut self, name: &str, manners: Manners, formation: Formation) {
        self.scene(FIELD);
        let group = self.thing(name, [1.0, 3.0], (formation, self.to(13, 3)));
        for y in [1.0, 3.0, 5.0] {
            let member = self.agent(&format!("{name} {y}"), [1.0, y], [13.0, y], InFormation(group));
            self.game.set_manners(member, manners);
        }
    }

    fn tours(&mut self, manners: Manners) {
        // Its last leg is planned after the load, with what is left of the limit.
        self.scene(LANE);
        let tour = PathRequest::through([1, 3, 11].map(|x| self.at(x, 0))).max_total_cost(6.0).or_closest();
        let spender = self.agent(&format!("spender {manners:?}"), [0.0, 0.0], [6.0, 0.0], tour);
        self.game.set_manners(spender, manners);

        self.scene(FIELD);
        let tour = PathRequest::through([self.at(2, 1), self.at(8, 1), self.at(5, 5)]).looping();
        let patrol = self.thing(&format!("patrol {manners:?}"), [1.0, 1.0], (FollowPath::new(4.0), tour));
        self.game.set_manners(patrol, manners);
    }

    fn discs(&mut self) {
        self.scene(FIELD);
        let steering = Steering::new(0.3).acceleration(12.0).turn_rate(6.0).facing(Dir2::Y);
        let order = PathRequest::to(Vec2::new(14.3, 1.2) * TILE);
        self.agent("lancer", [1.0, 1.0], [14.3, 1.2], (steering, NavTeam(1), order));
        self.agent("sentry", [6.0, 1.0], [6.0, 1.0], (Steering::new(0.4), NavTeam(2)));
        self.agent("tank", [1.5, 4.5], [12.5, 4.5], (Steering::new(0.9), self.to(12, 4)));
        self.thing("player", [15.0, 6.0], Steering::new(0.4));

        self.scene(FIELD);
        let parts = (Formation::wedge(1.5), FollowPath::new(3.0), Mover::default(), self.to(13, 1));
        let group = self.thing("party", [1.0, 2.0], parts);
        self.agent("guard", [1.0, 1.0], [13.0, 1.0], (Steering::new(0.3), InFormation(group)));
        self.agent("scout", [1.0, 3.0], [0.0, 6.0], (Steering::new(0.3), InFormation(group)));
    }

    fn tactics(&mut self) {
        self.scene("./^/.. ..^...");
        let mover = four_way().climb(1, 2).climb_costs(0.5, 0.25);
        self.agent("climber", [0.0, 0.0], [5.0, 0.0], (mover, self.to(5, 0)));

        self.scene(FIELD);
        let order = self.to(5, 3).start_facing(NavDirection::North).end_facing(NavDirection::West);
        self.agent("knight", [0.0, 0.0], [5.0, 3.0], (four_way().turn_cost(0.5), order));

        self.scene("............ ............");
        for (layer, x, cost) in [(THREAT, 4, f32::INFINITY), (ALLIES, 7, 1.0)] {
            let costs = LayerCosts::new(layer, 2, [0.0, cost]).at(self.at(x - 1, 0));
            self.thing(&format!("layer {}", layer.0), [0.0, 0.0], costs);
        }
        self.thing("zone", [0.0, 0.0], LayerCosts::new(ZONES, 1, [1.0, 1.0]).at(self.at(5, 0)));
        // The second legs are planned after the load, by the loaded layers.
        let [wary, friend, pinned] =
            [6, 7, 9].map(|x| PathRequest::through([self.at(3, 0), self.at(x, 0)]).or_closest());
        self.agent("wary", [0.0, 0.0], [6.0, 0.0], (four_way().cost_layer(THREAT), wary));
        self.agent("friend", [0.0, 0.0], [6.0, 0.0], (four_way().pass_only(ALLIES), friend));
        self.agent("pinned", [0.0, 0.0], [5.0, 0.0], (four_way().ends_move_on(ZONES), pinned));
    }

    fn platformers(&mut self) {
        self.scene(GAP);
        let mover = Mover::platformer(Jump::new(1, 4).max_fall(3));
        self.agent("jumper", [0.0, 1.0], [5.0, 1.0], (mover, self.to(5, 1)));

        self.scene(".... .... |--. |... |... |... ####");
        let mover = Mover::platformer(Jump::new(0, 0).body_height(2));
        self.agent("roofer", [0.0, 1.0], [2.0, 5.0], (mover.clone(), self.to(2, 5)));
        self.agent("faller", [3.0, 5.0], [3.0, 1.0], mover);
    }

    fn goals(&mut self) {
        self.scene(LANE);
        let wolf = self.thing("wolf", [0.0, 0.0], ());
        let retreat = PathRequest::to(Goal::retreat_from(wolf, 6.0, 2.0)).tracking();
        self.agent("deer", [2.0, 0.0], [6.0, 0.0], retreat);
        self.agent("hare", [1.0, 0.0], [7.0, 0.0], PathRequest::to(Goal::away_from(wolf, 7.0)).urgent());
        let order = PathRequest::to(Goal::in_sight(wolf, 4.0)).tolerance(0.05).taking_shortcuts();
        self.agent("archer", [11.0, 0.0], [4.0, 0.0], order);
        let order = PathRequest::to(Goal::within(self.at(0, 0), 3.0)).max_cost(9.0);
        self.agent("herald", [11.0, 0.0], [3.0, 0.0], order);

        self.scene(LANE);
        let piles = [("near pile", 0.0), ("far pile", 11.0)].map(|(name, x)| self.thing(name, [x, 0.0], ()));
        let order = PathRequest::to(Goal::cheapest_of(piles.map(Goal::beside)));
        self.agent("hauler", [5.0, 0.0], [1.0, 0.0], order);
    }

    fn odd_ways(&mut self) {
        self.scene("....#...");
        self.thing("hatch", [0.0, 0.0], NavLink::one_way(self.at(3, 0), self.at(5, 0)).only_for(DOOR));
        let mover = four_way().terrain_cost(DOOR, 1.0);
        self.agent("keyholder", [0.0, 0.0], [7.0, 0.0], (mover, self.to(7, 0)));
        let tour = PathRequest::through([self.at(2, 0), self.at(7, 0)]);
        self.agent("stranger", [0.0, 0.0], [2.0, 0.0], tour);

        self.scene("###...");
        self.agent("buried", [0.0, 0.0], [5.0, 0.0], self.to(5, 0).leaving_walls());

        self.scene_with(LANE, NavTilemap::default().wrap(Wrap::X), TilemapType::Square);
        self.agent("sailor", [2.0, 0.0], [9.0, 0.0], self.to(9, 0));

        self.scene_with(LANE, NavTilemap::default(), TilemapType::Hexagon(HexCoordSystem::RowOdd));
        self.agent("bee", [0.0, 0.0], [6.0, 0.0], self.to(6, 0));

        self.scene(FIELD);
        let deck = self.thing("deck", [2.0, 1.0], ());
        self.agent("child", [0.0, 0.0], [7.0, 4.0], (ChildOf(deck), self.to(9, 5).any_angle()));
    }

    /// Plays the last frames, and gives the orders that the save is to catch.
    fn last_orders(&mut self) {
        self.scene(LANE);
        let stopper = self.agent("stopper", [0.0, 0.0], [2.0, 0.0], self.to(9, 0));
        let follow = FollowPath::new(4.0).slowed_by_cost().stuck_after(Duration::from_millis(1500));
        let dawdler = self.agent("dawdler", [0.0, 0.0], [1.0, 0.0], (follow, self.to(9, 0)));
        self.thing("body", [0.0, 0.0], (FollowPath::new(4.0).velocity_only(), self.to(9, 0)));
        self.game.run(5);
        self.game.follow(dawdler).set_paused(true);
        let scout = named(&mut self.game, "scout");
        let level = *self.game.get::<NavLevel>(scout).unwrap();
        self.game.edit(scout).insert(PathRequest::through([at(5, 6).on(level), at(0, 6).on(level)]));
        self.game.run(3);
        self.game.edit(stopper).stop_on_next_tile();
        self.game.update();

        let order = self.to(8, 0).starting_at(self.at(3, 0)).start_facing(NavDirection::East);
        let order = order.end_facing(NavDirection::North).tolerance(0.1).max_cost(20.0).max_total_cost(30.0);
        let order = order.or_closest().or_wait().leaving_walls().taking_shortcuts();
        self.agent("newcomer", [3.0, 0.0], [8.0, 0.0], order);
    }
}
