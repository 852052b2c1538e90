//! The field of view against rays that are cast at the outlines of the walls.

use std::collections::BTreeSet;
use std::f64::consts::TAU;

use tilenav::{Direction, Lattice, Pos};

use crate::scene::{Mix, Scene};
use crate::seeds;

type Point = [f64; 2];

/// The corners of a tile, anticlockwise, in a plane in which it is regular.
fn outline(lattice: Lattice, pos: Pos) -> Vec<Point> {
    let ([x, y], sides) = (middle(lattice, pos), if lattice.is_hex() { 6 } else { 4 });
    let half = TAU / 2.0 / f64::from(sides);
    let corner = |index| f64::sin_cos(half * f64::from(2 * index + 1));
    (0..sides)
        .map(corner)
        .map(|(sin, cos)| [x + 0.5 * cos / half.cos(), y + 0.5 * sin / half.cos()])
        .collect()
}

fn middle(lattice: Lattice, pos: Pos) -> Point {
    let [x, y] = lattice.coordinates(pos).map(f64::from);
    if lattice.is_hex() { [x + 0.5 * y, 0.75_f64.sqrt() * y] } else { [x, y] }
}

/// How far a ray goes before it meets an outline.
fn distance_to(outline: &[Point], eye: Point, angle: f64) -> Option<f64> {
    let (cross, way) = (|a: Point, b: Point| a[0] * b[1] - a[1] * b[0], [angle.cos(), angle.sin()]);
    let hits = outline.iter().zip(outline.iter().cycle().skip(1)).filter_map(|(a, b)| {
        let (side, to_side) = ([b[0] - a[0], b[1] - a[1]], [a[0] - eye[0], a[1] - eye[1]]);
        let (distance, share) =
            (cross(to_side, side) / cross(way, side), cross(to_side, way) / cross(way, side));
        (distance > 0.0 && (0.0..=1.0).contains(&share)).then_some(distance)
    });
    hits.reduce(f64::min)
}

#[test]
fn field_of_view_lists_the_floor_in_sight_and_each_wall_whose_face_is_seen() {
    let [mut faces, mut nooks] = [0; 2];
    for seed in seeds(600) {
        let mut scene = Scene::new(seed, Mix::Costs, 4..14);
        let (eye, range) = (scene.place(), [2.5, 6.0, f32::INFINITY][seed as usize % 3]);
        let (shape, model) = (scene.model.shape(eye), &scene.model);
        let is_wall = |pos: Pos| pos != eye && model.tiles.get(&pos).is_some_and(|tile| tile.cost.is_none());
        // What lies round a sheared or a staggered map hides tiles too.
        let margin = (-1..=shape.height as i32).flat_map(|y| (-1..=shape.width as i32).map(move |x| (x, y)));
        let around = margin.map(|(x, y)| Pos::new(shape.corner.x + x, shape.corner.y + y));
        let walls: Vec<_> = around
            .filter(|&pos| is_wall(pos) || !shape.contains(pos))
            .map(|pos| (pos, outline(shape.lattice, pos)))
            .collect();
        let from = middle(shape.lattice, eye);
        let angles = walls.iter().flat_map(|wall| &wall.1).map(|[x, y]| (y - from[1]).atan2(x - from[0]));
        let first_hit = |angle| {
            let hits =
                walls.iter().filter_map(|(pos, outline)| Some((distance_to(outline, from, angle)?, *pos)));
            hits.min_by(|a, b| a.0.total_cmp(&b.0)).map(|hit| hit.1)
        };
        let hit: BTreeSet<Pos> =
            angles.flat_map(|angle| [angle - 1e-6, angle + 1e-6]).filter_map(first_hit).collect();
        let seen = scene.map.field_of_view(eye, range).unwrap();
        for pos in shape.tiles() {
            let is_in_view =
                if is_wall(pos) { hit.contains(&pos) } else { scene.map.line_of_sight(eye, pos) };
            let is_expected = is_in_view && model.range(eye, pos) <= range.into();
            let is_nook = || {
                let corners = Direction::ALL.map(Direction::offset).into_iter().filter(|[x, y]| x * y != 0);
                corners.map(|[x, y]| [[x, y], [x, 0], [0, y]].map(|by| model.shift(pos, by))).any(
                    |[floor, a, b]| {
                        !is_wall(floor) && [a, b].iter().all(|side| is_wall(*side) || !shape.contains(*side))
                    },
                )
            };
            if seen.contains(&pos) != is_expected {
                assert!(
                    !is_expected && is_wall(pos) && !shape.lattice.is_hex() && is_nook(),
                    "seed {seed}: {pos}"
                );
                nooks += 1;
            }
            faces += u32::from(is_expected && !scene.map.line_of_sight(eye, pos));
        }
    }
    assert!(faces > 100 && nooks > 20, "{faces} faces and {nooks} corners");
}
