//! Random maps, kept as a `Map` and as a `Model` side by side.

use fastrand::Rng;
use tilenav::{
    Area, Budget, Diagonals, Effect, Goal, Lattice, Level, Link, Map, Mark, Mover, Passage, Pos, Shape,
    Terrain, Tile, Wrap,
};

use crate::model::Model;

/// One on a single tile, whatever the bounds and the lattice of its level come to be.
pub fn mark(pos: Pos, effect: Effect) -> Mark {
    Mark::new(Area::rect(pos, 1, 1), Shape::new(1, 1).at(pos), effect)
}

/// Which features a scene may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mix {
    /// Walls and floor on squares, where searches jump.
    Plain,
    /// Costs and every lattice too.
    Costs,
    /// Any mix of all features.
    Everything,
    /// The same on a map that is plain but for a few tiles, where searches jump between those.
    Sparse,
}

#[expect(clippy::struct_excessive_bools, reason = "independent features")]
pub struct Scene {
    pub map: Map,
    pub model: Model,
    pub mover: Mover,
    pub rng: Rng,
    walls: f32,
    is_sparse: bool,
    pub has_costs: bool,
    has_edges: bool,
    has_one_ways: bool,
    has_links: bool,
    has_overlays: bool,
    has_terrain: bool,
}

impl Scene {
    pub fn new(seed: u64, mix: Mix, sides: std::ops::Range<u32>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut maybe =
            || mix == Mix::Everything && rng.u8(0..3) == 0 || mix == Mix::Sparse && rng.u8(0..5) < 2;
        let [has_edges, has_one_ways, has_links, has_overlays, has_terrain, wraps, is_big] =
            [(); 7].map(|()| maybe());
        let (is_sparse, mut mover) = (mix == Mix::Sparse, Mover::DEFAULT);
        mover.diagonals =
            [Diagonals::Never, Diagonals::Strict, Diagonals::OneSide, Diagonals::Always][rng.usize(..4)];
        let steps = [
            (1.0, mover.diagonal),
            (1.0, mover.diagonal),
            (10.0, 14.0),
            (1.0, 2.0),
            (1.0, 1.0),
            (2.0, 1.5),
            (1.0, 3.0),
        ];
        (mover.straight, mover.diagonal) = steps[rng.usize(..steps.len())];
        mover.size = if is_big { rng.u32(2..4) } else { 1 };
        if has_terrain {
            mover.set_terrain(
                Terrain(1),
                [Passage::Banned, Passage::Allowed, Passage::Cost(0.5), Passage::Cost(3.0)][rng.usize(..4)],
            );
        }
        let mut scene = Self {
            map: Map::default(),
            model: Model::default(),
            walls: rng.f32() * if is_big { 0.06 } else { 0.35 },
            has_costs: mix > Mix::Plain && rng.u8(0..4) > 0,
            is_sparse,
            mover,
            rng,
            has_edges,
            has_one_ways,
            has_links,
            has_overlays,
            has_terrain,
        };
        for level in 0..if has_links { scene.rng.u16(1..4) } else { 1 } {
            scene.add_level(Level(level), &sides, wraps, mix > Mix::Plain && !is_big);
        }
        (0..4).for_each(|_| scene.add_link());
        if scene.rng.u8(0..8) > 0 {
            scene.map.index_only([&scene.mover, &Mover::DEFAULT]);
        }
        scene
    }

    fn add_level(&mut self, level: Level, sides: &std::ops::Range<u32>, wraps: bool, may_be_hex: bool) {
        use Lattice::{Hex, HexColumnEven, HexColumnOdd, HexRowEven, HexRowOdd, Sheared, Square};
        let lattices = [
            Square,
            Square,
            Square,
            Square,
            Sheared,
            Hex,
            HexRowOdd,
            HexRowEven,
            HexColumnOdd,
            HexColumnEven,
        ];
        let [width, height] = [(); 2]
            .map(|()| self.rng.u32(sides.clone()))
            .map(|side| if wraps { (side & !1).max(8) } else { side });
        let shape = Shape::new(width, height)
            .at(Pos::new(self.rng.i32(-40..40), self.rng.i32(-40..40)).on(level))
            .lattice(lattices[self.rng.usize(..if may_be_hex { 10 } else { 5 })])
            .wrap(if wraps { [Wrap::X, Wrap::Y, Wrap::Both][self.rng.usize(..3)] } else { Wrap::None });
        self.model.shapes.push(shape);
        self.map.set_level(shape).unwrap();
        // Patches of one tile kind leave even ground for pruning.
        let mut tiles: Vec<_> = shape.tiles().map(|pos| (pos, Tile::OPEN)).collect();
        for _ in 0..(width * height / 60).max(1) {
            let (centre, reach) =
                (tiles[self.rng.usize(..tiles.len())].0, [self.rng.i32(0..6), self.rng.i32(0..6)]);
            let tile = if self.rng.f32() < self.walls {
                Tile::BLOCKED
            } else if self.is_sparse {
                Tile::OPEN
            } else {
                self.floor()
            };
            let is_inside =
                |pos: Pos| (pos.x - centre.x).abs() <= reach[0] && (pos.y - centre.y).abs() <= reach[1];
            tiles.iter_mut().filter(|entry| is_inside(entry.0)).for_each(|entry| entry.1 = tile);
        }
        let noise = self.rng.f32().powi(2);
        for entry in &mut tiles {
            if self.rng.f32() < noise {
                let tile = self.tile(entry.0);
                let is_plain = self.is_sparse && self.rng.u8(0..30) > 0;
                entry.1 = if !is_plain {
                    tile
                } else if tile.cost.is_none() {
                    Tile::BLOCKED
                } else {
                    Tile::OPEN
                };
            }
        }
        self.model.tiles.extend(tiles.iter().copied());
        self.map.set_tiles(tiles).unwrap();
    }

    fn floor(&mut self) -> Tile {
        Tile::cost(if self.has_costs {
            [0.25, 0.7, 1.0, 1.0, 1.0, 2.0, 5.0][self.rng.usize(..7)]
        } else {
            1.0
        })
    }

    fn tile(&mut self, pos: Pos) -> Tile {
        let mut tile = if self.rng.f32() < self.walls { Tile::BLOCKED } else { self.floor() };
        let sides = self.model.sides(pos);
        if self.has_terrain && self.rng.u8(0..8) == 0 {
            tile.terrain = Terrain(1);
        }
        if self.has_one_ways && self.rng.u8(0..25) == 0 {
            tile.one_way = self.rng.choice(sides.clone());
        }
        if self.has_edges && self.rng.u8(0..10) == 0 {
            tile = [Tile::with_wall, Tile::with_fence][self.rng.usize(..2)](
                tile,
                sides[self.rng.usize(..sides.len())],
            );
        }
        tile
    }

    pub fn pos(&mut self) -> Pos {
        let shape = self.model.shapes[self.rng.usize(..self.model.shapes.len())];
        let (x, y) = (self.rng.i32(0..shape.width as i32), self.rng.i32(0..shape.height as i32));
        Pos::new(shape.corner.x + x, shape.corner.y + y).on(shape.level())
    }

    /// Mostly an open tile.
    pub fn place(&mut self) -> Pos {
        let tries = [(); 4].map(|()| self.pos());
        tries.into_iter().find(|&pos| self.model.cost(&self.mover, pos).is_some()).unwrap_or(tries[0])
    }

    pub fn goal(&mut self) -> Goal {
        let (centre, range) = (self.place(), [0.0, 1.5, 4.2, 17.0][self.rng.usize(..4)]);
        match self.rng.u8(0..9) {
            0 => Goal::AnyOf((0..self.rng.u8(1..6)).map(|_| self.pos()).collect()),
            1 => Goal::Within { centre, range },
            2 => Goal::InSight { centre, range },
            3 => Goal::Away { centre, range },
            4 => Goal::Beside { corner: centre, width: 1, height: 1 },
            5 => Goal::CheapestOf(
                [
                    Goal::Beside { corner: self.pos(), width: 1, height: 1 },
                    Goal::InSight { centre, range: range.min(5.0) },
                    Goal::Tile(self.pos()),
                ]
                .into(),
            ),
            _ => Goal::Tile(centre),
        }
    }

    fn add_link(&mut self) {
        let mut link = Link::new(self.place(), self.place(), [0.2, 1.0, 9.0][self.rng.usize(..3)]);
        link.terrain = Terrain((self.rng.u8(0..4) == 0).into());
        let mut back = link;
        (back.from, back.to) = (link.to, link.from);
        let count = if self.has_one_ways { self.rng.usize(1..3) } else { 2 };
        for link in [link, back].into_iter().take(count).filter(|link| self.has_links && link.from != link.to)
        {
            self.map.add_link(link).unwrap();
            self.model.links.push(link);
        }
    }

    pub fn edit(&mut self) {
        let pos = self.pos();
        match self.rng.u8(0..12) {
            0 => self.add_link(),
            1 => self.model.links.pop().into_iter().for_each(|link| self.map.remove_link(link)),
            2 if self.has_overlays => {
                self.model.obstacles.push(pos);
                self.map.update_marks(&[], &[mark(pos, Effect::Obstacle)]).unwrap();
            }
            3 => self
                .model
                .obstacles
                .pop()
                .into_iter()
                .for_each(|pos| self.map.update_marks(&[mark(pos, Effect::Obstacle)], &[]).unwrap()),
            4 if self.has_overlays => {
                self.model.extras.push((pos, 2.5));
                self.map.update_marks(&[], &[mark(pos, Effect::ExtraCost(2.5))]).unwrap();
            }
            5 => self.model.extras.pop().into_iter().for_each(|(pos, cost)| {
                self.map.update_marks(&[mark(pos, Effect::ExtraCost(cost))], &[]).unwrap();
            }),
            6..9 if self.has_terrain => {
                let mut upper = if self.rng.u8(0..6) == 0 { Tile::BLOCKED } else { self.floor() };
                upper.terrain = Terrain(self.rng.u8(0..3));
                self.model.upper.insert(pos, upper);
                self.map.set_tile(pos, self.model.tiles[&pos].stacked(upper)).unwrap();
            }
            _ => {
                let tile = if self.rng.u8(0..3) == 0 { Tile::BLOCKED } else { self.tile(pos) };
                self.model.upper.remove(&pos);
                self.model.tiles.insert(pos, tile);
                self.map.set_tile(pos, tile).unwrap();
            }
        }
    }

    /// Drops a large part of a level, fills one, or moves the level's bounds.
    pub fn stream(&mut self) {
        let (centre, side) = (self.pos(), self.rng.u32(8..70));
        let (old, is_aligned) = (self.model.shape(centre), self.rng.bool());
        let part = if is_aligned {
            Shape::new(32, 32).at(Pos { x: centre.x & !31, y: centre.y & !31, ..centre })
        } else {
            Shape::new(side, side).at(Pos {
                x: centre.x - side as i32 / 2,
                y: centre.y - side as i32 / 2,
                ..centre
            })
        };
        let (filled, is_dropped): (Vec<Pos>, bool) = if self.rng.u8(0..3) == 0 {
            let [x, y] = [(); 2].map(|()| 2 * self.rng.i32(-17..18));
            let new = old.at(Pos { x: old.corner.x + x, y: old.corner.y + y, ..old.corner });
            self.map.set_bounds(new).unwrap();
            self.model.shapes[usize::from(centre.level.0)] = new;
            self.model.tiles.retain(|&pos, _| pos.level != centre.level || new.contains(pos));
            (new.tiles().filter(|&pos| !old.contains(pos)).collect(), false)
        } else {
            (part.tiles().filter(|&pos| old.contains(pos)).collect(), self.rng.u8(0..5) < 2)
        };
        let mut tile = |pos| match self.tile(pos) {
            _ if is_dropped => Tile::BLOCKED,
            tile if tile.cost.is_some() && self.rng.u8(0..if self.is_sparse { 200 } else { 3 }) > 0 => {
                Tile::OPEN
            }
            tile => tile,
        };
        let tiles: Vec<(Pos, Tile)> = filled.into_iter().map(|pos| (pos, tile(pos))).collect();
        for (pos, _) in &tiles {
            self.model.upper.remove(pos);
        }
        self.model.tiles.extend(tiles.iter().copied());
        self.map.set_tiles(tiles).unwrap();
    }

    /// Makes the tiles of a small rectangle exit-only, or ordinary again.
    pub fn flood(&mut self) {
        let (corner, exit_only) = (self.pos(), self.rng.u8(0..4) > 0);
        for pos in Shape::new(self.rng.u32(1..7), self.rng.u32(1..7)).at(corner).tiles() {
            if let Some(tile) = self.model.tiles.get_mut(&pos) {
                tile.exit_only = exit_only;
                self.model.upper.remove(&pos);
                self.map.set_tile(pos, *tile).unwrap();
            }
        }
    }

    /// Opens every tile of each third row and column, so that no wall is longer than two tiles.
    pub fn widen_passages(&mut self) {
        for shape in self.model.shapes.clone() {
            let is_street =
                |value: i32, low: i32, count: u32| (value - low) % 3 == 0 || value - low + 1 == count as i32;
            for pos in shape.tiles() {
                if is_street(pos.x, shape.corner.x, shape.width)
                    || is_street(pos.y, shape.corner.y, shape.height)
                    || shape.lattice == Lattice::Sheared
                {
                    self.model.tiles.insert(pos, Tile::OPEN);
                    self.map.set_tile(pos, Tile::OPEN).unwrap();
                }
            }
        }
    }

    /// Leaves the indexes as they are, part built, or done.
    pub fn maintain(&mut self) {
        match self.rng.u8(0..4) {
            0 => {}
            1 => self.map.settle(),
            _ => self.map.maintain(&mut Budget::new(1 << self.rng.u32(10..23)), u64::MAX),
        }
    }

    pub fn churn(&mut self) {
        (0..self.rng.u8(0..6)).for_each(|_| self.edit());
        self.maintain();
    }

    /// The cost of the cheapest way to the goal, by brute force.
    pub fn best(&self, start: Pos, goal: &Goal) -> Option<f64> {
        let reached = self.model.distances(&self.mover, start).into_iter();
        reached.filter(|&(pos, _)| self.satisfies(goal, pos)).map(|(_, cost)| cost).reduce(f64::min)
    }

    pub fn satisfies(&self, goal: &Goal, pos: Pos) -> bool {
        self.model.satisfies(&self.mover, goal, pos, |a, b| self.map.line_of_sight(a, b))
    }
}
