//! Voxel worlds in which ten voxels change before each query, timed in the core.

use std::path::Path;

use bevy::prelude::*;
use bevy_northstar::prelude::{CardinalGrid3d, GridSettingsBuilder, Nav, OrdinalGrid3d, PathfindArgs};
use fastrand::Rng;
use tilenav::{Budget, Diagonals, Gait, Level, Map, Mover, Pos, Query, Search, Shape, Support, Tile};

use crate::Outcome;
use crate::edits::UPKEEP;
use crate::table::{Table, timed};

const SIZE: IVec3 = IVec3::new(256, 256, 32);
const FRAMES: usize = 60;
/// `bevy_northstar` takes seconds over the edits of one frame, so only so many are timed.
const REBUILDS: usize = 4;
/// Steps along one, two and three axes, to a part in 100,000.
const LENGTHS: [u32; 4] = [0, 100_000, 141_421, 173_205];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Voxel {
    Rock,
    Air,
    Stairs,
}

#[derive(Clone)]
struct Voxels(Vec<Voxel>);

/// Ten edits, and then a trip.
type Frame = (Vec<(IVec3, Voxel)>, [IVec3; 2]);

fn all_places() -> impl Iterator<Item = IVec3> {
    (0..SIZE.element_product())
        .map(|index| IVec3::new(index % SIZE.x, index / SIZE.x % SIZE.y, index / (SIZE.x * SIZE.y)))
}

fn index(place: IVec3) -> usize {
    ((place.z * SIZE.y + place.y) * SIZE.x + place.x) as usize
}

impl Voxels {
    /// Value noise, a little under half of which is air.
    fn caves() -> Self {
        let corner = |cell: IVec3| Rng::with_seed(index(cell) as u64 * 7919).f32();
        let noise = |point: Vec3| {
            let weighted = (0..8).map(|bits| IVec3::new(bits & 1, bits >> 1 & 1, bits >> 2)).map(|offset| {
                (1.0 - (point.fract() - offset.as_vec3()).abs()).element_product()
                    * corner(point.as_ivec3() + offset)
            });
            weighted.sum::<f32>()
        };
        let is_air = |place: IVec3| noise(place.as_vec3() / Vec3::new(11.0, 11.0, 6.0)) > 0.53;
        Self(all_places().map(|place| if is_air(place) { Voxel::Air } else { Voxel::Rock }).collect())
    }

    /// Houses of many heights between streets. Their storeys are one level high and hold rooms, and each has a stairwell.
    fn city(has_sky: bool) -> Self {
        let voxel = |place: IVec3| {
            let (inner, height) =
                (place.xy() % 32 - 5, 8 + Rng::with_seed(index(place.with_z(0) / 32) as u64).i32(0..24));
            let is_wall =
                |along: i32, across: i32| across % 9 == 0 && (along % 9 != 4 || across == 0 && place.z > 0);
            match () {
                () if inner.min_element() < 0 || place.z > height => {
                    [Voxel::Rock, Voxel::Air][usize::from(has_sky || place.z == 0)]
                }
                () if inner == IVec2::new(11, 11) => Voxel::Stairs,
                () if place.z % 2 == 1 || is_wall(inner.x, inner.y) || is_wall(inner.y, inner.x) => {
                    Voxel::Rock
                }
                () => Voxel::Air,
            }
        };
        Self(all_places().map(voxel).collect())
    }

    fn at(&self, place: IVec3) -> Voxel {
        if place.cmpge(IVec3::ZERO).all() && place.cmplt(SIZE).all() {
            self.0[index(place)]
        } else {
            Voxel::Rock
        }
    }

    /// The `pathfinding` crate's A*, with the tightest plain estimate.
    fn astar(&self, mover: &Mover, [start, goal]: [IVec3; 2]) -> Option<f64> {
        let (flies, has_diagonals) = (mover.gait() == Gait::Flying, mover.diagonals != Diagonals::Never);
        let cube = (0..27).map(|index| IVec3::new(index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1));
        let is_step = |step: &IVec3| {
            step.length_squared() == 1 || has_diagonals && (flies || step.z == 0) && *step != IVec3::ZERO
        };
        let bit = |step: IVec3| 1u32 << ((step.z + 1) * 9 + (step.y + 1) * 3 + step.x + 1);
        let crossed = |step: IVec3| {
            (1..8).fold(0, |bits, mask| bits | bit(step * IVec3::new(mask & 1, mask >> 1 & 1, mask >> 2)))
        };
        let steps: Vec<(IVec3, u32)> =
            cube.filter(is_step).map(|step| (step, crossed(step) & !bit(IVec3::ZERO))).collect();
        let successors = |node: &[u8; 3]| {
            let from = IVec3::from(node.map(i32::from));
            let is_open = |step: IVec3| match self.at(from + step) {
                Voxel::Rock => false,
                voxel => flies || step.z == 0 || voxel == Voxel::Stairs && self.at(from) == voxel,
            };
            let open = steps.iter().filter(|step| is_open(step.0)).fold(0, |bits, step| bits | bit(step.0));
            let legal = steps.iter().filter(move |step| step.1 & !open == 0);
            legal.map(move |(step, _)| {
                ((from + step).as_u8vec3().to_array(), LENGTHS[step.length_squared() as usize])
            })
        };
        let estimate = |node: &[u8; 3]| {
            let mut way = (goal - IVec3::from(node.map(i32::from))).abs().as_uvec3().to_array();
            way[..2 + usize::from(flies)].sort_unstable();
            match (has_diagonals, flies, way) {
                (false, ..) => LENGTHS[1] * way.iter().sum::<u32>(),
                (_, true, [a, b, c]) => LENGTHS[3] * a + LENGTHS[2] * (b - a) + LENGTHS[1] * (c - b),
                (_, false, [a, b, c]) => LENGTHS[2] * a + LENGTHS[1] * (b - a + c),
            }
        };
        let [start, goal] = [start, goal].map(|place| place.as_u8vec3().to_array());
        let found = pathfinding::prelude::astar(&start, successors, estimate, |node| *node == goal);
        found.map(|(_, cost)| f64::from(cost) / f64::from(LENGTHS[1]))
    }
}

fn pos(place: IVec3) -> Pos {
    Pos::new(place.x, place.y).on(Level(place.z as u16))
}

fn tile(voxel: Voxel) -> Tile {
    let mut tile = if voxel == Voxel::Rock { Tile::BLOCKED } else { Tile::OPEN };
    tile.support = (voxel == Voxel::Stairs).then_some(Support::Stairs);
    tile
}

fn map_of(voxels: &Voxels, mover: &Mover) -> Outcome<Map> {
    let mut map = Map::default();
    for level in 0..SIZE.z {
        map.set_level(Shape::new(SIZE.x as u32, SIZE.y as u32).at(pos(IVec3::Z * level)).stacked(true))?;
    }
    map.set_tiles(all_places().map(|place| (pos(place), tile(voxels.at(place)))))?;
    map.index_only([mover]);
    map.settle();
    Ok(map)
}

/// Half of the edits dig beside the air, and half fill it in. Each trip has a way.
fn frames(mut voxels: Voxels, mover: &Mover) -> Outcome<Vec<Frame>> {
    let (mut rng, mut map) = (Rng::with_seed(5), map_of(&voxels, mover)?);
    let mut find = |is_wanted: &dyn Fn(IVec3) -> bool| loop {
        let place = IVec3::from(SIZE.to_array().map(|side| rng.i32(0..side)));
        if is_wanted(place) {
            break place;
        }
    };
    let frame = |_| {
        let mut edits = Vec::new();
        for [old, new] in [[Voxel::Rock, Voxel::Air], [Voxel::Air, Voxel::Rock]].repeat(5) {
            let place = find(&|place| voxels.at(place) == old && voxels.at(place + IVec3::X) == new);
            voxels.0[index(place)] = new;
            map.set_tile(pos(place), tile(new))?;
            edits.push((place, new));
        }
        loop {
            let trip = [(); 2].map(|()| find(&|place| voxels.at(place) == Voxel::Air));
            if map.is_reachable(mover, pos(trip[0]), pos(trip[1])) {
                return Ok((edits, trip));
            }
        }
    };
    (0..FRAMES).map(frame).collect()
}

/// The time of `bevy_northstar`'s edits and of its queries.
macro_rules! northstar {
    ($grid:ty, $voxels:expr, $frames:expr) => {{
        let nav = |voxel| if voxel == Voxel::Rock { Nav::Impassable } else { Nav::Passable(1) };
        let settings = GridSettingsBuilder::new_3d(SIZE.x as u32, SIZE.y as u32, SIZE.z as u32)
            .chunk_size(16)
            .chunk_depth(8);
        let mut grid = <$grid>::new(&settings.build());
        all_places().for_each(|place| grid.set_nav(place.as_uvec3(), nav($voxels.at(place))));
        grid.build();
        let edit = |(edits, _): &Frame| {
            edits.iter().for_each(|&(place, voxel)| grid.set_nav(place.as_uvec3(), nav(voxel)));
            grid.build();
        };
        let editing = timed(|| $frames.iter().take(REBUILDS).for_each(edit)).1 * (FRAMES / REBUILDS) as f64;
        // Its default mode, which refines the path, runs out of memory on these worlds.
        let ask = |(_, [start, goal]): &Frame| {
            grid.pathfind(&mut PathfindArgs::new(start.as_uvec3(), goal.as_uvec3()).coarse())
        };
        [editing, timed(|| $frames.iter().map(ask).collect::<Vec<_>>()).1]
    }};
}

pub fn voxels(_: &Path) -> Outcome {
    let mut table = Table::new(&[
        "World and mover",
        "`pathfinding`, µs",
        "Ours, µs",
        "Of that, edits and upkeep",
        "Times faster",
        "Than northstar",
        "Than its queries alone",
    ]);
    for (name, mut voxels, gait, diagonals) in [
        ("Caves, 26 neighbours", Voxels::caves(), Gait::Flying, Diagonals::Strict),
        ("Caves, 6 neighbours", Voxels::caves(), Gait::Flying, Diagonals::Never),
        ("City, 26 neighbours", Voxels::city(true), Gait::Flying, Diagonals::Strict),
        ("City, 6 neighbours", Voxels::city(true), Gait::Flying, Diagonals::Never),
        ("City, on foot by stairs", Voxels::city(false), Gait::Walking, Diagonals::Strict),
    ] {
        let mut mover = Mover::DEFAULT;
        mover.diagonals = diagonals;
        mover.set_gait(gait);
        let (frames, mut map) = (frames(voxels.clone(), &mover)?, map_of(&voxels, &mover)?);
        let (mut ours, mut upkeep, mut searched, mut costs) = (0.0, 0.0, 0, Vec::new());
        for (edits, [start, goal]) in &frames {
            let (outcome, time) =
                timed(|| map.set_tiles(edits.iter().map(|&(place, voxel)| (pos(place), tile(voxel)))));
            upkeep += outcome.map(|()| time)? + timed(|| map.maintain(&mut Budget::new(UPKEEP), searched)).1;
            let (query, mut budget) =
                (Query::new(pos(*start), pos(*goal)).by(mover.clone()), Budget::unlimited());
            let (path, time) = timed(|| Search::new(query).run(&map, &mut budget));
            (ours, searched) = (ours + time, budget.spent());
            costs.push(f64::from(path.ok_or("no answer")??.cost()));
        }
        let [editing, asking] = match (gait, diagonals) {
            (Gait::Walking, _) => [f64::NAN; 2],
            (_, Diagonals::Never) => northstar!(CardinalGrid3d, voxels, frames),
            _ => northstar!(OrdinalGrid3d, voxels, frames),
        };
        let mut peer = 0.0;
        for ((edits, trip), cost) in frames.iter().zip(costs) {
            edits.iter().for_each(|&(place, voxel)| voxels.0[index(place)] = voxel);
            let (best, time) = timed(|| voxels.astar(&mover, *trip));
            if best.is_none_or(|best| (best - cost).abs() > 1e-4 * best) {
                return Err(format!("{name}: {trip:?} costs {cost}, not {best:?}").into());
            }
            peer += time;
        }
        let (all, each) = (ours + upkeep, FRAMES as f64);
        table.row(
            name,
            [peer / each, all / each, upkeep / each, peer / all, (editing + asking) / all, asking / ours],
        );
    }
    Ok(table)
}
