//! Whether tiles are joined, without the way between them.

use super::{nearby, target};
use crate::grid::Cell;
use crate::random::Random;
use crate::search::{Backward, Blind, Forward, Node, Rules, Scratch, Successors};
use crate::view::{Ground, Regions};
use crate::{Budget, Goal, Map, Mover, Pos, Query, Region};

/// How often a random tile is drawn before the reachable ones are listed instead.
const DRAWS: usize = 64;

impl Map {
    /// The region of an open tile. `None` also while the mover has no finished index.
    pub fn region(&self, mover: &Mover, pos: Pos) -> Option<Region> {
        let ground = self.ground(mover).ok()?;
        ground.region(ground.layout().cell(pos)?)
    }

    /// Whether a path exists. It takes constant time for a mover in use on a two-way map.
    pub fn is_reachable(&self, mover: &Mover, from: Pos, to: Pos) -> bool {
        match self.region(mover, from) {
            Some(region) if self.grid.is_two_way() => self.region(mover, to) == Some(region),
            _ => self.find_path(&Query::new(from, to).by(mover.clone())).is_ok(),
        }
    }

    /// Whether one step leads from a tile to another that is closer to the goal.
    pub fn can_come_closer(&self, mover: &Mover, from: Pos, goal: &Goal) -> bool {
        let Ok(ground) = goal.check().and_then(|()| self.ground(mover)) else { return false };
        let Some(cell) = ground.open_cell(from) else { return false };
        let (remoteness, mut is_closer) = (|cell| target::remoteness(&ground, goal, cell), false);
        Forward::all(&ground)
            .expand(Node::root(cell), |edge| is_closer |= remoteness(edge.to) < remoteness(cell));
        is_closer
    }

    /// A tile that the mover can reach, at most `range` from `from`. All are equally likely, and the
    /// same seed gives the same tile. An infinite range takes in every level.
    pub fn random_reachable(&self, mover: &Mover, from: Pos, range: f32, seed: u64) -> Option<Pos> {
        let ground = self.ground(mover).ok().filter(|_| range >= 0.0)?;
        let (start, layout, mut random) = (ground.open_cell(from)?, ground.layout(), Random(seed));
        let (block, area) = (layout.block(start), Goal::Within { centre: from, range });
        let is_near = |cell| range.is_infinite() || target::accepts(&ground, &area, &[], cell);
        if let Some(region) = ground.region(start).filter(|_| self.grid.is_two_way()) {
            let axes = nearby::square(block, from, (range * 1.5).min(1e9) as i64);
            for _ in 0..DRAWS {
                let cell = if range.is_infinite() {
                    Cell(random.below(layout.len() as u32))
                } else {
                    let [x, y] = axes.clone().map(|axis| {
                        *axis.start() as i32 + random.below((axis.end() - axis.start() + 1) as u32) as i32
                    });
                    block.cell(block.shape.wrapped(Pos { x, y, ..from }))?
                };
                if ground.region(cell) == Some(region) && is_near(cell) {
                    return Some(layout.pos(cell));
                }
            }
        }
        self.spares.with(|Scratch { tree, members, .. }| {
            tree.reset_for_flood(&ground);
            tree.plant(start, 0, 0);
            tree.grow(&Forward::all(&ground), &Blind, |_, _| false, Rules::ONCE, &mut Budget::unlimited());
            members.clear();
            members.extend(tree.nodes.iter().map(|node| node.cell()).filter(|&cell| is_near(cell)));
            members.get(random.below(members.len() as u32) as usize).map(|&cell| layout.pos(cell))
        })
    }

    /// Whether any of the starts would have no way to the goal if `walls` were blocked. Nothing changes.
    pub fn would_cut(&self, mover: &Mover, walls: &[Pos], starts: &[Pos], goal: &Goal) -> bool {
        let Ok(real) = self.ground(mover) else { return !starts.is_empty() };
        let mut cells: Vec<Cell> = walls.iter().filter_map(|&pos| real.layout().cell(pos)).collect();
        cells.sort_unstable();
        let supposed = real.supposing(&cells);
        let Some(starts) = starts.iter().map(|&pos| supposed.open_cell(pos)).collect::<Option<Vec<Cell>>>()
        else {
            return true;
        };
        self.spares.with(|Scratch { tree, members, .. }| {
            if target::list_all(&supposed, goal, members).is_err() {
                return !starts.is_empty();
            }
            if let Some(view) = real.view.filter(|_| self.grid.is_two_way()) {
                let regions = relabelled(view.regions.clone(), &supposed, walls);
                let mut joined: Vec<_> =
                    members.iter().map(|&cell| regions.of(real.layout(), cell)).collect();
                joined.sort_unstable();
                return starts
                    .iter()
                    .any(|&cell| joined.binary_search(&regions.of(real.layout(), cell)).is_err());
            }
            tree.reset_for_flood(&supposed);
            for &cell in &*members {
                tree.plant(cell, 0, 0);
            }
            starts.iter().any(|&start| {
                while tree.slot(start).is_none() {
                    let outcome = tree.grow(
                        &Backward(&supposed),
                        &Blind,
                        |_, _| false,
                        Rules::ONCE,
                        &mut Budget::new(20_000),
                    );
                    if outcome == crate::search::Outcome::Exhausted {
                        break;
                    }
                }
                tree.slot(start).is_none()
            })
        })
    }
}

fn relabelled(mut regions: Regions, supposed: &Ground, walls: &[Pos]) -> Regions {
    for &wall in walls {
        supposed.near_edit(wall, |cell| regions.touch(supposed.layout(), cell));
    }
    regions.work(supposed, &mut Budget::unlimited());
    regions
}
