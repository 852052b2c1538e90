//! A flock on a map of squares, which is measured in every frame.

use tilenav::crowd::Place;
use tilenav::steer::{DiscId, Event, Flock, ONE_THREAD, Order, Settings};
use tilenav::{Map, Mover, Pos, Query, Shape, Tile};

pub type Point = [f32; 2];

pub struct Player {
    pub id: DiscId,
    pub settings: Settings,
    pub mover: Mover,
    pub goal: Option<Point>,
    pub arrived_at: Option<f32>,
    pub trail: Vec<Point>,
}

pub struct FieldOfPlay {
    pub map: Map,
    pub flock: Flock,
    pub players: Vec<Player>,
    pub frame: f32,
    pub time: f32,
    /// The least distance of two discs as a share of their summed radii, and of a disc from a wall as a share of its own.
    pub nearest: f32,
    pub nearest_wall: f32,
    pub events: Vec<Event>,
}

pub fn distance(a: Point, b: Point) -> f32 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn place_of(centre: Point, mover: &Mover) -> Place {
    let [x, y] = centre.map(|axis| axis - (mover.size - 1) as f32 / 2.0);
    Place { pos: Pos::new(x.round() as i32, y.round() as i32), offset: [x - x.round(), y - y.round()] }
}

impl FieldOfPlay {
    pub fn new(width: u32, height: u32, mut is_wall: impl FnMut(i32, i32) -> bool) -> Self {
        let tile = |pos: Pos| if is_wall(pos.x, pos.y) { Tile::BLOCKED } else { Tile::OPEN };
        let mut map = Map::from_fn(Shape::new(width, height), tile).unwrap();
        map.settle();
        let (flock, players, events) = Default::default();
        Self { map, flock, players, frame: 1.0 / 60.0, time: 0.0, nearest: 9.0, nearest_wall: 9.0, events }
    }

    pub fn add(&mut self, centre: Point, settings: Settings) -> usize {
        let mut mover = Mover::DEFAULT;
        mover.size = (2.0 * settings.radius).ceil() as u32;
        let id = self.flock.add(&self.map, mover.clone(), place_of(centre, &mover), settings);
        self.players.push(Player { id, settings, mover, goal: None, arrived_at: None, trail: vec![centre] });
        self.players.len() - 1
    }

    pub fn add_going(&mut self, from: Point, to: Point, settings: Settings) -> usize {
        let number = self.add(from, settings);
        self.send(number, to);
        number
    }

    pub fn send(&mut self, number: usize, goal: Point) {
        let player = &mut self.players[number];
        let (start, end) = (self.flock.place(player.id).unwrap().pos, place_of(goal, &player.mover));
        let mut order = Order::default();
        order.end = end.offset;
        let path = self.map.find_path(&Query::new(start, end.pos).by(player.mover.clone())).unwrap();
        self.flock.send(&self.map, player.id, &path, order);
        (player.goal, player.arrived_at) = (Some(goal), None);
    }

    pub fn centre(&self, number: usize) -> Point {
        *self.players[number].trail.last().unwrap()
    }

    pub fn step(&mut self) {
        let Self { map, flock, players, frame, .. } = self;
        flock.want(map, *frame, ONE_THREAD);
        flock.avoid(map, *frame, ONE_THREAD);
        for player in players {
            let Place { pos, offset } = flock.place(player.id).unwrap();
            let to_centre = (player.mover.size - 1) as f32 / 2.0;
            player.trail.push([pos.x as f32 + offset[0] + to_centre, pos.y as f32 + offset[1] + to_centre]);
        }
        self.time += self.frame;
        for (id, event) in self.flock.events().collect::<Vec<_>>() {
            self.events.push(event);
            match (event, self.players[id.index()].goal) {
                (Event::Arrived(_), _) => self.players[id.index()].arrived_at = Some(self.time),
                (Event::Lost, Some(goal)) => self.send(id.index(), goal),
                _ => {}
            }
        }
        self.measure();
    }

    fn measure(&mut self) {
        let mut discs: Vec<(Point, f32)> = self
            .players
            .iter()
            .map(|player| (*player.trail.last().unwrap(), player.settings.radius))
            .collect();
        discs.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        let widest = discs.iter().map(|disc| disc.1).fold(0.0, f32::max);
        for (index, &(centre, radius)) in discs.iter().enumerate() {
            for other in
                discs[index + 1..].iter().take_while(|other| other.0[0] < centre[0] + radius + widest)
            {
                self.nearest = self.nearest.min(distance(centre, other.0) / (radius + other.1));
            }
            let span = |axis: f32| (axis - radius).round() as i32..=(axis + radius).round() as i32;
            for pos in span(centre[0]).flat_map(|x| span(centre[1]).map(move |y| Pos::new(x, y))) {
                if self.map.cost(&Mover::DEFAULT, pos).is_none() {
                    let gap = |own: f32, wall: i32| ((own - wall as f32).abs() - 0.5).max(0.0);
                    let gap = gap(centre[0], pos.x).hypot(gap(centre[1], pos.y));
                    self.nearest_wall = self.nearest_wall.min(gap / radius);
                }
            }
        }
    }

    pub fn on_their_way(&self) -> usize {
        self.players.iter().filter(|player| player.goal.is_some() && player.arrived_at.is_none()).count()
    }

    /// Plays until all have arrived and nobody has moved at all for three seconds, and tells whether that came in time.
    pub fn comes_to_rest(&mut self, limit: f32) -> bool {
        let (mut moved_at, limit) = (self.time, self.time + limit);
        while self.time < moved_at + 3.0 && moved_at < limit {
            self.step();
            let has_moved = |player: &Player| player.trail.last_chunk().is_some_and(|[a, b]| a != b);
            if self.on_their_way() > 0 || self.players.iter().any(has_moved) {
                moved_at = self.time;
            }
        }
        moved_at < limit
    }
}
