//! The rules of movement written out plainly, sharing no code with the searches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use tilenav::{
    CostLayer, Diagonals, Direction, Goal, LayerRule, Leg, Link, Mover, Passage, Path, Pos, Shape, Terrain,
    Tile,
};

type HashMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;

#[derive(Clone, Default)]
pub struct Model {
    pub shapes: Vec<Shape>,
    pub tiles: HashMap<Pos, Tile>,
    /// A second layer, where there is one.
    pub upper: HashMap<Pos, Tile>,
    pub links: Vec<Link>,
    pub obstacles: Vec<Pos>,
    pub extras: Vec<(Pos, f32)>,
    pub layers: HashMap<(CostLayer, Pos), f32>,
}

fn rule(mover: &Mover, terrain: Terrain) -> Option<Passage> {
    let listed = mover.terrains().iter().find(|rule| rule.0 == terrain).map(|rule| rule.1);
    listed.or(mover.listed_only.then_some(Passage::Banned))
}

fn price(mover: &Mover, tile: &Tile) -> Option<f32> {
    match rule(mover, tile.terrain) {
        Some(Passage::Cost(cost)) if tile.cost.is_some() || tile.terrain != Terrain::GROUND => Some(cost),
        Some(Passage::Allowed) => tile.cost.or(Some(1.0)),
        None => tile.cost,
        _ => None,
    }
}

impl Model {
    pub fn shape(&self, pos: Pos) -> Shape {
        self.shapes[usize::from(pos.level.0)]
    }

    pub fn shift(&self, pos: Pos, offset: [i32; 2]) -> Pos {
        self.shape(pos).wrapped(self.shape(pos).lattice.shifted(pos, offset))
    }

    pub fn footprint(&self, mover: &Mover, pos: Pos) -> Vec<Pos> {
        let size = mover.size as i32;
        (0..size * size).map(|index| self.shift(pos, [index % size, index / size])).collect()
    }

    pub fn sides(&self, pos: Pos) -> Vec<Direction> {
        let is_hex = self.shape(pos).lattice.is_hex();
        let is_side = |[x, y]: [i32; 2]| x * y == 0 || is_hex && x * y < 0;
        Direction::ALL.into_iter().filter(|side| is_side(side.offset())).collect()
    }

    pub fn is_walled(&self, pos: Pos, side: Direction) -> bool {
        let has = |pos, side| {
            self.tiles
                .get(&pos)
                .is_some_and(|tile| tile.walls().chain(tile.fences()).any(|wall| wall == side))
        };
        has(pos, side) || has(self.shift(pos, side.offset()), side.opposite())
    }

    /// The values that the layers with one rule have on a tile.
    pub fn layer_values(&self, mover: &Mover, rule: LayerRule, pos: Pos) -> impl Iterator<Item = f32> {
        let layers = mover.layers().iter().filter(move |entry| entry.1 == rule);
        layers.filter_map(move |entry| self.layers.get(&(entry.0, pos)).copied())
    }

    /// What the tile itself costs.
    fn ground_cost(&self, mover: &Mover, pos: Pos) -> Option<f32> {
        let (tile, price) = (self.tiles.get(&pos)?, |tile: &Tile| price(mover, tile));
        Some(match self.upper.get(&pos) {
            // Of two layers with one terrain, a blocked one hides the other.
            Some(upper) if upper.terrain == tile.terrain && tile.cost.and(upper.cost).is_none() => {
                price(if tile.cost.is_none() { tile } else { upper })?
            }
            upper => price(tile)?.max(upper.map_or(Some(0.0), price)?),
        })
    }

    /// What the mover pays for the walls in its footprint, if there are any.
    fn wall_price(&self, mover: &Mover, pos: Pos) -> Option<f32> {
        let tiles = self.footprint(mover, pos).into_iter();
        let layers = tiles.flat_map(|pos| [self.tiles.get(&pos), self.upper.get(&pos)]).flatten();
        layers.filter(|tile| tile.cost.is_none()).filter_map(|tile| price(mover, tile)).reduce(f32::max)
    }

    /// Whether a diagonal step between two floor tiles would skip a wall beside it that costs more than one of them.
    fn skips_wall(&self, mover: &Mover, ends: [Pos; 2], beside: Pos) -> bool {
        let ground =
            |end| self.footprint(mover, end).into_iter().filter_map(|pos| self.ground_cost(mover, pos));
        self.wall_price(mover, beside).is_some_and(|wall| {
            ends.iter().all(|&end| self.wall_price(mover, end).is_none())
                && ends.iter().any(|&end| ground(end).all(|cost| cost < wall))
        })
    }

    pub fn tile_cost(&self, mover: &Mover, pos: Pos) -> Option<f64> {
        let own = self.ground_cost(mover, pos).filter(|_| !self.obstacles.contains(&pos))?;
        let extras = self.extras.iter().filter(|extra| extra.0 == pos).map(|extra| extra.1);
        let added: f32 = extras.chain(self.layer_values(mover, LayerRule::Cost, pos)).sum();
        added.is_finite().then_some(f64::from(own + added))
    }

    pub fn cost(&self, mover: &Mover, pos: Pos) -> Option<f64> {
        if mover.size == 1 {
            return self.tile_cost(mover, pos);
        }
        let size = mover.size as i32;
        (0..size * size).try_fold(0.0, |costliest: f64, index| {
            let (x, y) = (index % size, index / size);
            let tile = self.shift(pos, [x, y]);
            let is_split = x + 1 < size && self.is_walled(tile, Direction::East)
                || y + 1 < size && self.is_walled(tile, Direction::North);
            let is_legal = !is_split && !self.shape(pos).lattice.is_hex() && self.tiles.contains_key(&pos);
            self.tile_cost(mover, tile).filter(|_| is_legal).map(|cost| cost.max(costliest))
        })
    }

    pub fn step(&self, mover: &Mover, from: Pos, way: Direction) -> Option<(Pos, f64)> {
        let to = self.shift(from, way.offset());
        let is_afloat = |at| {
            self.footprint(mover, at)
                .iter()
                .any(|tile| self.tiles.get(tile).is_some_and(|tile| tile.exit_only))
        };
        let entry_cost = |at| self.cost(mover, at).filter(|_| !is_afloat(at) || is_afloat(from));
        let cost = entry_cost(to)?;
        let crosses =
            |at, side| self.footprint(mover, at).into_iter().all(|tile| !self.is_walled(tile, side));
        let mut covered = self.footprint(mover, from).into_iter().chain(self.footprint(mover, to));
        if covered.any(|tile| self.tiles[&tile].one_way.is_some_and(|heading| heading != way)) {
            return None;
        }
        let climbs = |at, way: Direction| {
            mover.climb().is_none_or(|[up, down]| {
                self.footprint(mover, at).into_iter().all(|tile| {
                    let rise = self.tiles[&self.shift(tile, way.offset())].height - self.tiles[&tile].height;
                    rise <= up as i16 && -rise <= down as i16
                })
            })
        };
        if !climbs(from, way) {
            return None;
        }
        if self.sides(from).contains(&way) {
            return crosses(from, way).then_some((to, cost * f64::from(mover.straight)));
        }
        let (left, right) = (Direction::ALL[(way as usize + 1) % 8], Direction::ALL[(way as usize + 7) % 8]);
        let round = |first: Direction, second| {
            let beside = self.shift(from, first.offset());
            let may_pass = mover.diagonals == Diagonals::Always
                || entry_cost(beside).is_some()
                    && climbs(from, first)
                    && climbs(beside, second)
                    && !self.skips_wall(mover, [from, to], beside);
            may_pass && crosses(from, first) && crosses(beside, second)
        };
        let is_allowed = match mover.diagonals {
            _ if self.shape(from).lattice.is_hex() => false,
            Diagonals::Never => false,
            Diagonals::Strict => round(left, right) && round(right, left),
            Diagonals::OneSide | Diagonals::Always => round(left, right) || round(right, left),
        };
        is_allowed.then_some((to, cost * f64::from(mover.diagonal)))
    }

    pub fn jumps(&self, mover: &Mover, from: Pos) -> impl Iterator<Item = (Pos, f64)> {
        let usable =
            self.links.iter().filter(move |link| link.from == from && self.cost(mover, link.to).is_some());
        usable.filter_map(|link| {
            let is_listed =
                mover.terrains().iter().any(|rule| rule.0 == link.terrain && rule.1 != Passage::Banned);
            (is_listed || !link.is_restricted).then_some(())?;
            let factor = match rule(mover, link.terrain).filter(|_| link.terrain != Terrain::GROUND) {
                Some(Passage::Cost(cost)) => cost,
                None | Some(Passage::Allowed) => 1.0,
                _ => return None,
            };
            Some((link.to, f64::from(link.cost * factor * mover.straight)))
        })
    }

    /// Plain Dijkstra.
    pub fn distances(&self, mover: &Mover, start: Pos) -> BTreeMap<Pos, f64> {
        let mut best = BTreeMap::new();
        let mut open: BinaryHeap<_> =
            self.cost(mover, start).map(|_| Reverse((0, start))).into_iter().collect();
        while let Some(Reverse((bits, pos))) = open.pop() {
            if best.contains_key(&pos) {
                continue;
            }
            best.insert(pos, f64::from_bits(bits));
            let is_onward = |way: &Direction| !best.contains_key(&self.shift(pos, way.offset()));
            let steps =
                Direction::ALL.into_iter().filter(is_onward).filter_map(|way| self.step(mover, pos, way));
            for (next, cost) in steps.chain(self.jumps(mover, pos)) {
                open.push(Reverse(((f64::from_bits(bits) + cost).to_bits(), next)));
            }
        }
        best
    }

    /// The cost of a grid path, which must be legal.
    pub fn walk(&self, mover: &Mover, path: &Path) -> f64 {
        let tiles: Vec<_> = path.onward(path.start()).collect();
        assert_eq!(tiles.last().map(|tile| tile.pos()), Some(path.end()));
        let cost = |pair: &[tilenav::Cursor]| {
            let (from, to) = (pair[0].pos(), pair[1].pos());
            match path.corners()[pair[1].corner()].leg {
                Leg::Walk(way) | Leg::Wrap(way) => {
                    self.step(mover, from, way).filter(|step| step.0 == to).map(|step| step.1)
                }
                Leg::Link => {
                    self.jumps(mover, from).filter(|jump| jump.0 == to).map(|jump| jump.1).reduce(f64::min)
                }
                _ => None,
            }
            .unwrap_or_else(|| panic!("{from} to {to} is not a legal move"))
        };
        tiles.windows(2).map(cost).sum()
    }

    pub fn range(&self, from: Pos, to: Pos) -> f64 {
        let shape = self.shape(from);
        let laps =
            |joined: bool, side: u32| if joined { vec![-(side as i32), 0, side as i32] } else { vec![0] };
        let mut best = f64::INFINITY;
        for x in laps(matches!(shape.wrap, tilenav::Wrap::X | tilenav::Wrap::Both), shape.width) {
            for y in laps(matches!(shape.wrap, tilenav::Wrap::Y | tilenav::Wrap::Both), shape.height) {
                let [a, b] = [from, Pos::new(to.x + x, to.y + y)].map(|pos| shape.lattice.coordinates(pos));
                let (x, y) = (f64::from(b[0] - a[0]), f64::from(b[1] - a[1]));
                let range =
                    if shape.lattice.is_hex() { x.abs().max(y.abs()).max((x + y).abs()) } else { x.hypot(y) };
                best = best.min(range);
            }
        }
        if from.level == to.level { best } else { f64::INFINITY }
    }

    pub fn satisfies(
        &self,
        mover: &Mover,
        goal: &Goal,
        pos: Pos,
        sees: impl Fn(Pos, Pos) -> bool + Copy,
    ) -> bool {
        match *goal {
            Goal::Tile(tile) => pos == tile,
            Goal::AnyOf(ref tiles) => tiles.contains(&pos),
            Goal::Within { centre, range } => self.range(pos, centre) <= f64::from(range),
            Goal::InSight { centre, range } => {
                self.range(pos, centre) <= f64::from(range) && sees(pos, centre)
            }
            Goal::Away { centre, range } => self.range(pos, centre) >= f64::from(range),
            Goal::Beside { corner, .. } => {
                let body = self.footprint(mover, pos);
                let touches = |side: &Direction| {
                    body.contains(&self.shift(corner, side.offset())) && !self.is_walled(corner, *side)
                };
                !body.contains(&corner) && self.sides(corner).iter().any(touches)
            }
            Goal::CheapestOf(ref goals) => goals.iter().any(|goal| self.satisfies(mover, goal, pos, sees)),
            _ => unreachable!("the tests make no other goal"),
        }
    }
}
