use std::time::Duration;

use tilenav::crowd::{AgentId, Crowd, Event, Place, Settings};
use tilenav::{Link, Map, Mover, Pos, Query, Shape, Tile};

use crate::scene::{Mix, Scene};
use crate::seeds;

struct Member {
    id: AgentId,
    mover: Mover,
    goal: Option<Pos>,
}

struct Soak {
    scene: Scene,
    crowd: Crowd,
    members: Vec<Member>,
    seed: u64,
}

impl Soak {
    fn new(seed: u64, mix: Mix) -> Self {
        Self { scene: Scene::new(seed, mix, 8..20), crowd: Crowd::default(), members: Vec::new(), seed }
    }

    /// Adds an agent, unless somebody is near the place that is drawn.
    fn spawn(&mut self, pos: Pos, mover: Mover, speed: f32) {
        let model = &self.scene.model;
        let body = model.footprint(&mover, pos);
        let is_in_the_way = |tile: Pos| body.iter().any(|&own| model.range(own, tile) < 1.5);
        let mut others = self.members.iter().flat_map(|other| {
            let ends = [self.crowd.place(other.id).unwrap().pos, self.crowd.destination(other.id).unwrap()];
            ends.into_iter().flat_map(|end| model.footprint(&other.mover, end))
        });
        if model.cost(&mover, pos).is_some() && !others.any(is_in_the_way) {
            let id = self.crowd.add(
                &self.scene.map,
                mover.clone(),
                Place { pos, offset: [0.0; 2] },
                Settings::new(speed),
            );
            self.members.push(Member { id, mover, goal: None });
        }
    }

    fn order(&mut self, index: usize, goal: Pos) {
        let member = &mut self.members[index];
        let query = Query::new(self.crowd.destination(member.id).unwrap(), goal).by(member.mover.clone());
        member.goal = self.scene.map.find_path(&query).ok().map(|path| {
            self.crowd.send(&self.scene.map, member.id, &path);
            goal
        });
        if member.goal.is_none() {
            self.crowd.halt(member.id);
        }
    }

    fn frame(&mut self) {
        self.crowd.advance(&self.scene.map, Duration::from_micros(self.scene.rng.u64(10_000..90_000)));
        let events: Vec<_> = self.crowd.events().collect();
        assert!(events.len() <= 8 * (self.members.len() + 1), "seed {}: agents race about", self.seed);
        for (id, event) in events {
            let Some(index) = self.members.iter().position(|member| member.id == id) else { continue };
            match (event, self.members[index].goal) {
                (Event::Arrived(_), _) => self.members[index].goal = None,
                (Event::Lost, Some(goal)) => self.order(index, goal),
                _ => {}
            }
        }
        self.assert_apart();
    }

    fn assert_apart(&self) {
        let model = &self.scene.model;
        let parts = self.members.iter().flat_map(|member| {
            let place = self.crowd.place(member.id).unwrap();
            model
                .footprint(&member.mover, place.pos)
                .into_iter()
                .map(move |tile| (member.id, tile, place.offset))
        });
        let parts: Vec<_> = parts.collect();
        for (index, &(id, tile, offset)) in parts.iter().enumerate() {
            let is_near = |other: Pos| {
                [(tile.x, other.x), (tile.y, other.y)].iter().all(|(a, b)| !(4..6).contains(&(a - b).abs()))
            };
            for &(_, other, other_offset) in
                parts[..index].iter().filter(|part| part.0 != id && is_near(part.1))
            {
                assert_ne!(tile, other, "seed {}: a tile is shared", self.seed);
                for [x, y] in (0..9)
                    .map(|index| [index % 3 - 1, index / 3 - 1])
                    .filter(|&step| model.shift(tile, step) == other)
                {
                    let gap =
                        [x as f32 + other_offset[0] - offset[0], y as f32 + other_offset[1] - offset[1]];
                    assert!(
                        model.shape(tile).lattice.length(gap) >= 0.7,
                        "seed {}: {tile} and {other}: {gap:?}",
                        self.seed
                    );
                }
            }
        }
    }

    fn assert_all_come_to_rest(&mut self) {
        let mut still_frames = 0;
        for _ in 0..6000 {
            self.frame();
            let is_still = self
                .members
                .iter()
                .all(|member| member.goal.is_none() && self.crowd.velocity(member.id) == [0.0; 2]);
            still_frames = if is_still { still_frames + 1 } else { 0 };
            if still_frames == 30 {
                return;
            }
        }
        let late: Vec<_> = self
            .members
            .iter()
            .filter_map(|member| Some((self.crowd.destination(member.id)?, member.goal?)))
            .collect();
        panic!("seed {}: not at rest; on their way: {late:?}", self.seed);
    }
}

#[test]
fn agents_keep_apart_whatever_happens() {
    for seed in seeds(60) {
        let mut soak = Soak::new(seed, Mix::Everything);
        let mut movers = [(); 3].map(|()| soak.scene.mover.clone());
        movers.iter_mut().zip(1..).for_each(|(mover, size)| mover.size = size);
        soak.scene.map.index_only(movers.iter().chain([&Mover::DEFAULT]));
        soak.scene.map.settle();
        for _ in 0..300 {
            let (pos, index) = (soak.scene.place(), soak.scene.rng.usize(..soak.members.len().max(1)));
            let mut mover = soak.scene.mover.clone();
            mover.size = soak.scene.rng.u32(1..=mover.size);
            match soak.scene.rng.u8(0..24) {
                // Moving joined edges would fold agents onto each other.
                0 if seed % 3 == 2 && soak.scene.model.shapes[0].wrap == tilenav::Wrap::None => {
                    soak.scene.stream();
                }
                0 => soak.scene.edit(),
                1 if !soak.members.is_empty() => soak.crowd.remove(soak.members.swap_remove(index).id),
                2..12 if !soak.members.is_empty() => soak.order(index, pos),
                _ => soak.spawn(pos, mover, [2.0, 4.0, 4.0, 7.0][index % 4]),
            }
            soak.frame();
        }
    }
}

#[test]
fn everyone_arrives_where_there_is_room_to_pass() {
    for seed in seeds(40) {
        let mut soak = Soak::new(seed, Mix::Costs);
        soak.scene.widen_passages();
        let mover = soak.scene.mover.clone();
        for round in 0..3 {
            for index in 0..25 {
                let pos = soak.scene.place();
                soak.spawn(pos, mover.clone(), if seed % 2 == 0 { 4.0 } else { [2.0, 4.0, 7.0][index % 3] });
            }
            let spot = soak.scene.place();
            for index in 0..soak.members.len() {
                let goal = if round == 1 { spot } else { soak.scene.place() };
                soak.order(index, goal);
            }
            soak.assert_all_come_to_rest();
        }
    }
}

#[test]
fn agents_put_on_one_tile_part() {
    for seed in seeds(20) {
        let mut soak = Soak::new(seed, Mix::Costs);
        soak.scene.widen_passages();
        let (pos, mover) = (soak.scene.place(), soak.scene.mover.clone());
        let room = soak.scene.model.distances(&mover, pos).len();
        for _ in 0..(room / 3).min(30) {
            let id = soak.crowd.add(
                &soak.scene.map,
                mover.clone(),
                Place { pos, offset: [0.0; 2] },
                Settings::new(4.0),
            );
            soak.members.push(Member { id, mover: mover.clone(), goal: None });
        }
        soak.crowd.advance(&soak.scene.map, Duration::from_secs(15));
        soak.crowd.events().for_each(drop);
        soak.assert_all_come_to_rest();
    }
}

#[test]
fn two_groups_cross_at_a_door_of_one_tile() {
    for seed in seeds(8) {
        let mut crowd = Crowd::default();
        let wall = |pos: Pos| if pos.x == 11 && pos.y != 6 { Tile::BLOCKED } else { Tile::OPEN };
        let mut map = Map::from_fn(Shape::new(24, 13), wall).unwrap();
        map.settle();
        let camps = [Pos::new(3, 4 + seed as i32 % 5), Pos::new(20, 6)];
        let mut orders = Vec::new();
        for index in 0..50 {
            let (camp, place) = (camps[index % 2], index as i32 / 2);
            let pos = Pos::new(camp.x + place % 5 - 2, camp.y + place / 5 - 2);
            let speed = if seed % 2 == 0 { 4.0 } else { [2.5, 3.5, 4.7][index % 3] };
            let id = crowd.add(&map, Mover::DEFAULT, Place { pos, offset: [0.0; 2] }, Settings::new(speed));
            orders.push((id, map.find_path(&Query::new(pos, camps[1 - index % 2])).unwrap()));
        }
        for (id, path) in &orders {
            crowd.send(&map, *id, path);
        }
        for _ in 0..900 {
            crowd.advance(&map, Duration::from_millis(100));
        }
        let arrivals = crowd.events().filter(|event| matches!(event.1, Event::Arrived(_)));
        assert_eq!(arrivals.count(), 50, "seed {seed}");
    }
}

#[test]
fn agent_that_is_held_up_beyond_a_cheap_link_waits_there() {
    let wall = |pos: Pos| if pos.x == 1 { Tile::BLOCKED } else { Tile::OPEN };
    let (mut map, mut crowd) = (Map::from_fn(Shape::new(6, 1), wall).unwrap(), Crowd::default());
    let [entrance, exit, guard, goal] = [0, 2, 3, 5].map(|x| Pos::new(x, 0));
    for (from, to) in [(entrance, exit), (exit, entrance)] {
        map.add_link(Link::new(from, to, 0.1)).unwrap();
    }
    let [id, _] = [(entrance, 4.0), (guard, 0.0)].map(|(pos, speed)| {
        crowd.add(&map, Mover::DEFAULT, Place { pos, offset: [0.0; 2] }, Settings::new(speed))
    });
    crowd.send(&map, id, &map.find_path(&Query::new(entrance, goal)).unwrap());
    crowd.advance(&map, Duration::from_secs(2));
    assert_eq!(crowd.events().collect::<Vec<_>>(), [(id, Event::Entered(exit))]);
}
