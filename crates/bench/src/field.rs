//! A map as a plain array, from which each contender builds its own.

use std::path::Path;

use bevy::prelude::*;
use bevy_ecs_tilemap::map::TilemapType;
use bevy_tilenav::prelude::*;
use tilenav::text::moving_ai::{self, Problem};

use crate::{Outcome, terrain};

pub const TEN_MAPS: [&str; 10] = [
    "den520d",
    "brc202d",
    "w_woundedcoast",
    "AR0011SR",
    "BigGameHunters",
    "16room_000",
    "random512-20-0",
    "maze512-4-0",
    "TheFrozenSea",
    "Berlin_0_1024",
];

pub type Pair = [NavPos; 2];

#[derive(Clone)]
pub struct Field {
    pub size: IVec2,
    /// Twice each tile's cost, or 0 for a wall.
    pub halves: Vec<u8>,
    pub problems: Vec<Problem>,
}

pub fn nav(pos: tilenav::Pos) -> NavPos {
    NavPos::new(pos.x, pos.y)
}

impl Field {
    /// Swamp costs 2 and water 5, where a map has them.
    pub fn load(map: &Path, scenario: Option<&Path>) -> Outcome<Self> {
        let read = |path: &Path| {
            std::fs::read_to_string(path).map_err(|error| format!("{}: {error}", path.display()))
        };
        let map = moving_ai::map(&read(map)?)?;
        let shape = map.levels().next().ok_or("the map has no level")?;
        let half = |tile: tilenav::Tile| match tile.terrain {
            moving_ai::SWAMP => 4,
            moving_ai::WATER => 10,
            _ => 2 * u8::from(tile.cost.is_some()),
        };
        let problems = scenario
            .map(|path| Outcome::Ok(moving_ai::scenario(&read(path)?, shape)?))
            .transpose()?
            .unwrap_or_default();
        let halves = shape.tiles().filter_map(|pos| map.tile(pos)).map(half).collect();
        Ok(Self { size: UVec2::new(shape.width, shape.height).as_ivec2(), halves, problems })
    }

    pub fn single(maps: &Path, name: &str) -> Outcome<Self> {
        Self::load(
            &maps.join(format!("single/{name}.map")),
            Some(&maps.join(format!("single/{name}.map.scen"))),
        )
    }

    /// The maps on which varied costs are measured.
    pub fn all_varied(maps: &Path) -> impl Iterator<Item = Outcome<(&'static str, Self)>> {
        let patched = TEN_MAPS.into_iter().map(|name| Ok((name, Self::single(maps, name)?.with_costs())));
        let with_terrain = |name| Ok((name, Self::load(&maps.join(format!("terrain/{name}.map")), None)?));
        let generators: [(_, terrain::Generator); 2] =
            [("overworld", terrain::overworld), ("colony", terrain::colony)];
        let generated = generators.into_iter().map(|(name, generate)| {
            Ok((name, Self { size: IVec2::splat(1024), halves: generate(1024), problems: Vec::new() }))
        });
        patched.chain(["dragonfire", "losttemple"].into_iter().map(with_terrain)).chain(generated)
    }

    /// Random blocks of up to 16 tiles across that cover about a fifth of the map.
    pub fn town(side: i32) -> Self {
        let mut field =
            Self { size: IVec2::splat(side), halves: vec![2; (side * side) as usize], problems: Vec::new() };
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..side * side / 350 {
            field.fill(
                IVec2::new(rng.i32(0..side), rng.i32(0..side)),
                IVec2::new(rng.i32(2..=16), rng.i32(2..=16)),
                0,
            );
        }
        field
    }

    /// Patches of cost 2 and 5 on about a third of the floor, and a road of 0.5 every 64 tiles or so.
    pub fn with_costs(mut self) -> Self {
        let (mut rng, size) = (fastrand::Rng::with_seed(2), self.size);
        for patch in 0..size.element_product() / 800 {
            let corner = IVec2::new(rng.i32(0..size.x), rng.i32(0..size.y));
            self.fill(corner, IVec2::new(rng.i32(4..32), rng.i32(4..32)), [4, 10][patch as usize % 2]);
        }
        for _ in 0..(size.x + size.y) / 128 {
            self.fill(IVec2::new(0, rng.i32(0..size.y)), IVec2::new(size.x, 2), 1);
            self.fill(IVec2::new(rng.i32(0..size.x), 0), IVec2::new(2, size.y), 1);
        }
        self
    }

    /// Changes the open tiles of a rectangle.
    fn fill(&mut self, corner: IVec2, size: IVec2, halves: u8) {
        let end = (corner + size).min(self.size);
        for y in corner.y..end.y {
            let row = &mut self.halves[(y * self.size.x) as usize..][corner.x as usize..end.x as usize];
            row.iter_mut().filter(|tile| **tile > 0).for_each(|tile| *tile = halves);
        }
    }

    #[inline]
    pub fn half(&self, x: i32, y: i32) -> u8 {
        if (0..self.size.x).contains(&x) && (0..self.size.y).contains(&y) {
            self.halves[(y * self.size.x + x) as usize]
        } else {
            0
        }
    }

    #[inline]
    pub fn halves(&self) -> impl Fn((i16, i16)) -> u8 + Copy {
        |(x, y)| self.half(x.into(), y.into())
    }

    pub fn cheapest(&self) -> u8 {
        self.halves.iter().copied().filter(|&halves| halves > 0).min().unwrap_or(2)
    }

    pub fn tile(halves: u8) -> NavTile {
        if halves == 0 { NavTile::BLOCKED } else { NavTile::cost(f32::from(halves) / 2.0) }
    }

    pub fn set(&mut self, pos: NavPos, halves: u8) {
        self.halves[(pos.y * self.size.x + pos.x) as usize] = halves;
    }

    pub fn grid(&self, map_type: TilemapType) -> Outcome<NavGrid> {
        let tile = |pos: NavPos| Self::tile(self.half(pos.x, pos.y));
        Ok(NavGrid::from_fn(GridLayout::default().map_type(map_type), self.size.as_uvec2(), tile)?)
    }

    pub fn core_map(&self) -> Outcome<tilenav::Map> {
        let shape = tilenav::Shape::new(self.size.x as u32, self.size.y as u32);
        Ok(tilenav::Map::from_fn(shape, |pos| Self::core_tile(self.half(pos.x, pos.y)))?)
    }

    pub fn core_tile(halves: u8) -> tilenav::Tile {
        if halves == 0 { tilenav::Tile::BLOCKED } else { tilenav::Tile::cost(f32::from(halves) / 2.0) }
    }

    pub fn random_tile(&self, rng: &mut fastrand::Rng) -> NavPos {
        let draw = || NavPos::new(rng.i32(0..self.size.x), rng.i32(0..self.size.y));
        std::iter::repeat_with(draw).find(|pos| self.half(pos.x, pos.y) > 0).unwrap_or_default()
    }

    /// The same open tiles every time, without end.
    pub fn random_tiles(&self) -> impl Iterator<Item = NavPos> {
        let mut rng = fastrand::Rng::with_seed(5);
        std::iter::repeat_with(move || self.random_tile(&mut rng))
    }

    /// Evenly spaced problems of the scenario, or else random pairs of open tiles. Each `phase` gives other ones.
    pub fn pairs(&self, count: usize, phase: usize) -> Vec<Pair> {
        let mut rng = fastrand::Rng::with_seed(phase as u64);
        let pair = |index: usize| match self.problems.len() {
            0 => [(); 2].map(|()| self.random_tile(&mut rng)),
            all => [self.problems[(index * all / count + phase) % all]]
                .map(|problem| [nav(problem.start), nav(problem.goal)])[0],
        };
        (0..count).map(pair).collect()
    }
}
