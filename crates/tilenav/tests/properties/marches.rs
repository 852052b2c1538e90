//! The lanes of a formation are legal, lead to places of their own, and are not much longer than the group's path.

use fastrand::Rng;
use tilenav::formation::{Figure, March, Marcher, Order};
use tilenav::{Budget, Diagonals, Goal, Lattice, Map, Pos, Query, Shape, Tile, Wrap};

use crate::seeds;

#[test]
fn every_member_gets_a_legal_lane_to_a_tile_of_its_own() {
    let (mut lanes, mut groups) = (0, 0);
    for seed in seeds(300) {
        let mut rng = Rng::with_seed(seed);
        let lattice = [Lattice::Square, Lattice::HexRowOdd, Lattice::Sheared][rng.usize(..3)];
        let wrap = if lattice != Lattice::Sheared && rng.bool() { Wrap::X } else { Wrap::None };
        let clutter = rng.u8(..20);
        let tile = |_| if rng.u8(..100) < clutter { Tile::BLOCKED } else { Tile::OPEN };
        let map = Map::from_fn(Shape::new(40, 40).lattice(lattice).wrap(wrap), tile).unwrap();
        let figure =
            [Figure::Block(rng.u32(..6)), Figure::Line, Figure::Wedge, Figure::AsTheyStand][rng.usize(..4)];
        let mut order = Order::new(figure, 2.5 * rng.f32());
        order.mover.diagonals = [Diagonals::Never, Diagonals::Strict][rng.usize(..2)];
        let [start, end] = [(); 2].map(|()| Pos::new(rng.i32(0..40), rng.i32(0..40)));
        order.spread_over = rng.bool().then_some(Goal::Within { centre: end, range: 3.0 });
        let Ok(path) = map.find_path(&Query::new(start, end).by(order.mover.clone())) else { continue };
        let stands: Vec<Pos> =
            map.reach(&order.mover, start, 3.0).unwrap().iter().map(|tile| tile.0).take(12).collect();
        let marcher = |&pos: &Pos| {
            let [from, to] = [start, pos].map(|pos| tilenav::crowd::Place { pos, offset: [0.0; 2] });
            let mut marcher =
                Marcher::new(tilenav::crowd::way_between(&map.level(pos.level).unwrap(), from, to));
            marcher.mover = order.mover.clone();
            marcher
        };
        let march = March::new(&map, &path, &order, &stands.iter().map(marcher).collect::<Vec<_>>());
        let mut ends = Vec::new();
        for (member, &stand) in stands.iter().enumerate() {
            let end = march.end_of(member).unwrap().pos;
            assert!(!ends.contains(&end), "seed {seed}: two end on {end}");
            ends.push(end);
            let Some(lane) = march.lane(&map, member, &order.mover, stand, &mut Budget::unlimited()) else {
                let own = map.find_path(&Query::new(stand, end).by(order.mover.clone())).unwrap();
                assert!(
                    own.length_after(own.start()) < path.length_after(path.start()),
                    "seed {seed}: no lane, and no shorter way of its own"
                );
                continue;
            };
            assert_eq!((lane.path.start().pos(), lane.path.end()), (stand, end), "seed {seed}");
            assert_eq!(map.costs_along(&order.mover, &lane.path).len(), lane.offsets.len(), "seed {seed}");
            assert!(
                lane.path.cost() < 1.6 * path.cost() + 45.0,
                "seed {seed}: {} for {}",
                lane.path.cost(),
                path.cost()
            );
            lanes += 1;
        }
        groups += 1;
    }
    assert!(groups > 150 && lanes > 1500);
}
