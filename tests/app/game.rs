//! A headless game with a hand-set clock.

use std::time::Duration;

use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

pub const TILE: f32 = 16.0;
pub const WATER: Terrain = Terrain(1);
pub const DOOR: Terrain = Terrain(2);

#[derive(Clone, Debug, PartialEq)]
pub enum Heard {
    Found,
    Failed(PathError),
    Arrived(NavPos),
    Entered(NavPos),
    Waypoint(usize),
    Link(NavPos, NavPos),
    Stuck,
    Unstuck,
}

/// Whether agents keep off each other.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Manners {
    Alone,
    Avoiding,
    Steering,
}

/// Those who walk from tile to tile at full speed, so that their times are exact.
pub const ON_TILES: [Manners; 2] = [Manners::Alone, Manners::Avoiding];
pub const MANNERS: [Manners; 3] = [Manners::Alone, Manners::Avoiding, Manners::Steering];

#[derive(Resource, Default)]
pub struct Log(pub Vec<(Entity, Heard)>);

#[derive(Deref, DerefMut)]
pub struct Game {
    #[deref]
    pub app: App,
    pub tilemap: Entity,
    marks: Vec<(char, NavPos)>,
}

pub fn at(x: i32, y: i32) -> NavPos {
    NavPos::new(x, y)
}

pub fn four_way() -> Mover {
    Mover::default().diagonals(Diagonals::Never)
}

pub fn centre(pos: NavPos) -> Transform {
    Transform::from_xyz(pos.x as f32 * TILE, pos.y as f32 * TILE, 1.0)
}

/// At a point that is given in tiles.
pub fn placed(x: f32, y: f32) -> Transform {
    Transform::from_xyz(x * TILE, y * TILE, 1.0)
}

#[track_caller]
pub fn assert_near(actual: f32, expected: f32) {
    assert!((actual - expected).abs() < 1e-3, "{actual} is not {expected}");
}

/// `#` is a wall, `~` water, `+` a door, `>` one-way, `r` a road, `-` a platform, `|` a ladder, `^` a hill of height 2,
/// `/` a slope of height 1, `_` no tile, and a digit a cost.
fn legend(symbol: char) -> Option<NavTile> {
    Some(match symbol {
        '#' => NavTile::BLOCKED,
        '~' => NavTile::BLOCKED.with_terrain(WATER).see_through(),
        '+' => NavTile::BLOCKED.with_terrain(DOOR),
        '>' => NavTile::OPEN.one_way(NavDirection::East),
        'r' => NavTile::cost(0.25),
        '-' => NavTile::PLATFORM,
        '|' => NavTile::LADDER,
        '/' => NavTile::OPEN.with_height(1),
        '^' => NavTile::OPEN.with_height(2),
        _ => NavTile::cost(symbol.to_digit(10)? as f32),
    })
}

pub fn tilemap_parts(size: TilemapSize) -> impl Bundle {
    let shape = (TilemapGridSize::new(TILE, TILE), TilemapTileSize::new(TILE, TILE), TilemapType::Square);
    (size, shape, TileStorage::empty(size), Transform::default())
}

impl Game {
    pub fn with_plugin(plugin: TileNavPlugin) -> Self {
        Self::in_app(App::new(), plugin)
    }

    pub fn in_app(mut app: App, plugin: TileNavPlugin) -> Self {
        app.add_plugins((MinimalPlugins, TransformPlugin, plugin)).init_resource::<Log>();
        macro_rules! log {
            ($($event:ident: $type:ty => $heard:expr),*) => {$(
                app.add_observer(|$event: On<$type>, mut log: ResMut<Log>| log.0.push(($event.entity, $heard)));
            )*};
        }
        log!(
            event: PathFound => Heard::Found,
            event: PathFailed => Heard::Failed(event.error.clone()),
            event: Arrived => Heard::Arrived(event.pos),
            event: TileEntered => Heard::Entered(event.pos),
            event: TourStopReached => Heard::Waypoint(event.index),
            event: LinkReached => Heard::Link(event.from, event.to),
            event: Stuck => Heard::Stuck,
            event: Unstuck => Heard::Unstuck
        );
        let mut game = Self { app, tilemap: Entity::PLACEHOLDER, marks: Vec::new() };
        game.set_frame_rate(20);
        // The clock's first tick has no length.
        game.update();
        game
    }

    pub fn empty() -> Self {
        Self::with_plugin(TileNavPlugin::default())
    }

    /// A game whose one tilemap has been spawned, but not yet seen by a frame.
    pub fn new(drawing: &str) -> Self {
        let mut game = Self::empty();
        game.tilemap = game.spawn_tilemap(drawing, NavTilemap::default());
        game
    }

    /// A game with a grid and no tilemap.
    pub fn from_fn(size: UVec2, tile: impl FnMut(NavPos) -> NavTile) -> Self {
        let mut game = Self::empty();
        game.insert_resource(NavGrid::from_fn(GridLayout::new(Vec2::splat(TILE)), size, tile).unwrap());
        game
    }

    /// A grid with no tilemap, of floor and walls.
    pub fn walled(width: u32, height: u32, is_wall: impl Fn(i32, i32) -> bool) -> Self {
        let tile = |pos: NavPos| if is_wall(pos.x, pos.y) { NavTile::BLOCKED } else { NavTile::OPEN };
        Self::from_fn(UVec2::new(width, height), tile)
    }

    pub fn set_frame_rate(&mut self, frames: u32) {
        self.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs(1) / frames));
    }

    pub fn spawn_tilemap(&mut self, drawing: &str, extras: impl Bundle) -> Entity {
        let rows: Vec<&str> = drawing.split_whitespace().rev().collect();
        let size = TilemapSize::new(rows[0].len() as u32, rows.len() as u32);
        let tilemap = self.world_mut().spawn(tilemap_parts(size)).insert(extras).id();
        for (row, y) in rows.iter().zip(0..) {
            for (symbol, x) in row.chars().zip(0..).filter(|entry| entry.0 != '_') {
                let tile = self.spawn_tile(tilemap, TilePos::new(x, y));
                legend(symbol).map(|look| self.edit(tile).insert(look).id());
                self.marks.push((symbol, TilePos::new(x, y).into()));
            }
        }
        tilemap
    }

    pub fn spawn_tile(&mut self, tilemap: Entity, position: TilePos) -> Entity {
        let tile = self.spawn(TileBundle { position, tilemap_id: TilemapId(tilemap), ..default() });
        self.world_mut().get_mut::<TileStorage>(tilemap).unwrap().checked_set(&position, tile);
        tile
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn edit(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    pub fn mark(&self, symbol: char) -> NavPos {
        self.marks.iter().find(|mark| mark.0 == symbol).unwrap().1
    }

    pub fn tile(&self, pos: NavPos) -> Entity {
        self.get::<TileStorage>(self.tilemap).unwrap().get(&pos.tile_pos().unwrap()).unwrap()
    }

    pub fn paint(&mut self, pos: NavPos, look: NavTile) {
        let tile = self.tile(pos);
        self.edit(tile).insert(look);
    }

    pub fn get<T: Component>(&self, entity: Entity) -> Option<&T> {
        self.world().get(entity)
    }

    pub fn grid(&self) -> &NavGrid {
        self.world().resource()
    }

    pub fn grid_mut(&mut self) -> Mut<'_, NavGrid> {
        self.world_mut().resource_mut()
    }

    pub fn answer(&self, agent: Entity) -> Option<Result<Path, PathError>> {
        let failure = self.get::<NoPath>(agent).map(|failure| Err(failure.error().clone()));
        self.get::<Path>(agent)
            .cloned()
            .map(Ok)
            .or(failure)
            .filter(|_| self.get::<PathRequest>(agent).is_none())
    }

    /// Runs one frame, in which the request must be answered.
    #[track_caller]
    pub fn ask(&mut self, mover: Mover, request: PathRequest) -> Result<Path, PathError> {
        let agent = self.spawn((mover, request));
        self.update();
        let answer = self.answer(agent).expect("an answer within the frame");
        self.edit(agent).despawn();
        answer
    }

    /// From `S` to `G`.
    #[track_caller]
    pub fn solve(&mut self, mover: Mover) -> Result<Path, PathError> {
        let request = self.request();
        self.ask(mover, request)
    }

    pub fn request(&self) -> PathRequest {
        PathRequest::to(self.mark('G')).starting_at(self.mark('S'))
    }

    #[track_caller]
    pub fn cost(&mut self) -> Option<f32> {
        self.solve(four_way()).ok().map(|path| path.cost())
    }

    /// A four-way agent that walks four tiles a second, which is five frames a tile.
    pub fn walker(&mut self, from: char, extras: impl Bundle) -> Entity {
        let start = centre(self.mark(from));
        self.world_mut().spawn((start, four_way(), FollowPath::new(4.0))).insert(extras).id()
    }

    pub fn walker_to(&mut self, from: char, to: char) -> Entity {
        let request = PathRequest::to(self.mark(to));
        self.walker(from, request)
    }

    pub fn set_manners(&mut self, agent: Entity, manners: Manners) {
        match manners {
            Manners::Alone => {}
            Manners::Avoiding => _ = self.edit(agent).insert(AvoidOthers),
            Manners::Steering => _ = self.edit(agent).insert(Steering::new(0.35)),
        }
    }

    /// In tiles.
    pub fn position(&self, agent: Entity) -> Vec2 {
        self.get::<Transform>(agent).unwrap().translation.truncate() / TILE
    }

    pub fn state(&self, agent: Entity) -> MotionState {
        self.get::<NavMotion>(agent).unwrap().state()
    }

    pub fn follow(&mut self, agent: Entity) -> Mut<'_, FollowPath> {
        self.world_mut().get_mut(agent).unwrap()
    }

    pub fn run(&mut self, frames: u32) {
        (0..frames).for_each(|_| self.update());
    }

    /// Returns the number of frames that it took.
    #[track_caller]
    pub fn run_until(&mut self, mut is_done: impl FnMut(&Self) -> bool) -> u32 {
        let frames = (1..=5000).find(|_| {
            self.update();
            is_done(self)
        });
        frames.expect("the condition within 5,000 frames")
    }

    #[track_caller]
    pub fn arrive(&mut self, agent: Entity) -> u32 {
        self.run_until(|game| {
            game.state(agent) == MotionState::Arrived && game.get::<PathRequest>(agent).is_none()
        })
    }

    fn all_heard(&self, agent: Entity) -> impl Iterator<Item = Heard> {
        self.world()
            .resource::<Log>()
            .0
            .iter()
            .filter(move |entry| entry.0 == agent)
            .map(|entry| entry.1.clone())
    }

    /// Every event but those of entered tiles.
    pub fn heard(&self, agent: Entity) -> Vec<Heard> {
        self.all_heard(agent).filter(|heard| !matches!(heard, Heard::Entered(_))).collect()
    }

    pub fn arrivals(&self, agent: Entity) -> Vec<NavPos> {
        let arrival = |heard| if let Heard::Arrived(pos) = heard { Some(pos) } else { None };
        self.heard(agent).into_iter().filter_map(arrival).collect()
    }

    pub fn entered(&self, agent: Entity) -> Vec<NavPos> {
        self.all_heard(agent)
            .filter_map(|heard| if let Heard::Entered(pos) = heard { Some(pos) } else { None })
            .collect()
    }
}
