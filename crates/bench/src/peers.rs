use bevy::prelude::*;
use bevy_northstar::filter::NoCornerCutting;
use bevy_northstar::prelude::{GridSettingsBuilder, Nav, OrdinalGrid, PathfindArgs};
use bevy_tilenav::NavPos;

use crate::field::{Field, Pair};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Moves {
    Eight,
    Four,
    /// In axial coordinates.
    Hex,
}

/// 577/408 is √2 to 2 parts in a million, and sums still fit in 32 bits.
pub const STRAIGHT: u32 = 408;
pub const DIAGONAL: u32 = 577;

pub fn successors(
    field: &Field,
    moves: Moves,
    (x, y): (i16, i16),
) -> impl Iterator<Item = ((i16, i16), u32)> + use<'_> {
    const STEPS: [(i16, i16); 8] = [(1, 0), (0, 1), (-1, 0), (0, -1), (1, -1), (-1, 1), (1, 1), (-1, -1)];
    let half = move |x: i16, y: i16| u32::from(field.half(x.into(), y.into()));
    let count = match moves {
        Moves::Four => 4,
        Moves::Hex => 6,
        Moves::Eight => 8,
    };
    STEPS[..count].iter().filter_map(move |&(dx, dy)| {
        let (cost, is_diagonal) = (half(x + dx, y + dy), moves == Moves::Eight && dx != 0 && dy != 0);
        let is_legal = cost > 0 && (!is_diagonal || half(x + dx, y) > 0 && half(x, y + dy) > 0);
        is_legal.then_some(((x + dx, y + dy), cost * if is_diagonal { DIAGONAL } else { STRAIGHT }))
    })
}

fn node(pos: NavPos) -> (i16, i16) {
    (pos.x as i16, pos.y as i16)
}

/// The `pathfinding` crate's A*, with whole costs, four-byte nodes, successors that allocate nothing,
/// and the tightest plain estimate. `cheapest` is the lowest tile cost, in halves.
pub fn astar(field: &Field, moves: Moves, cheapest: u8, [start, goal]: Pair) -> Option<f64> {
    let estimate = |&(x, y): &(i16, i16)| {
        let (dx, dy) = (goal.x - i32::from(x), goal.y - i32::from(y));
        let (long, short) =
            (dx.unsigned_abs().max(dy.unsigned_abs()), dx.unsigned_abs().min(dy.unsigned_abs()));
        u32::from(cheapest)
            * match moves {
                Moves::Eight => STRAIGHT * (long - short) + DIAGONAL * short,
                Moves::Four => STRAIGHT * (long + short),
                Moves::Hex => STRAIGHT * long.max((dx + dy).unsigned_abs()),
            }
    };
    let found = pathfinding::prelude::astar(
        &node(start),
        |&at| successors(field, moves, at),
        estimate,
        |&at| at == node(goal),
    );
    found
        .filter(|_| field.half(start.x, start.y) > 0)
        .map(|(_, cost)| f64::from(cost) / f64::from(2 * STRAIGHT))
}

/// `bevy_northstar` in its default mode, with chunks of 16 and no corner cutting.
pub struct Northstar(OrdinalGrid);

fn cell(pos: NavPos) -> UVec3 {
    UVec3::new(pos.x as u32, pos.y as u32, 0)
}

impl Northstar {
    /// It takes whole costs, so varied ones are given in halves.
    pub fn new(field: &Field) -> Self {
        let unit = if field.halves.iter().all(|&halves| halves == 0 || halves == 2) { 2 } else { 1 };
        let size = field.size.as_uvec2().map(|side| side.next_multiple_of(16));
        let settings = GridSettingsBuilder::new_2d(size.x, size.y)
            .chunk_size(16)
            .default_impassable()
            .add_neighbor_filter(NoCornerCutting);
        let mut grid = OrdinalGrid::new(&settings.build());
        for pos in (0..field.size.y).flat_map(|y| (0..field.size.x).map(move |x| NavPos::new(x, y))) {
            if field.half(pos.x, pos.y) > 0 {
                grid.set_nav(cell(pos), Nav::Passable(u32::from(field.half(pos.x, pos.y)) / unit));
            }
        }
        grid.build();
        Self(grid)
    }

    pub fn find(&self, [start, goal]: Pair) -> Option<bevy_northstar::prelude::Path> {
        self.0.pathfind(&mut PathfindArgs::new(cell(start), cell(goal)))
    }

    pub fn edit(&mut self, pos: NavPos, is_open: bool) {
        self.0.set_nav(cell(pos), if is_open { Nav::Passable(1) } else { Nav::Impassable });
        self.0.build();
    }

    /// With diagonals at √2. Its paths leave out the start.
    pub fn cost(field: &Field, path: &bevy_northstar::prelude::Path, start: NavPos) -> f64 {
        let tiles: Vec<UVec3> = [cell(start)].into_iter().chain(path.clone()).collect();
        let half = |tile: UVec3| f64::from(field.half(tile.x as i32, tile.y as i32));
        tiles
            .windows(2)
            .map(|step| step[0].as_dvec3().distance(step[1].as_dvec3()) * half(step[1]) / 2.0)
            .sum()
    }
}
