//! Discs arrive, come to rest, and keep clear of walls and of each other.

use std::f32::consts::TAU;

use fastrand::Rng;
use tilenav::steer::{Event, Settings};
use tilenav::{CostLayer, LayerRule, Mover, Pos, Query, Shape, Tile};

use crate::field_of_play::{FieldOfPlay, distance};
use crate::seeds;

#[track_caller]
fn assert_kept_clear(field: &FieldOfPlay) {
    assert!(field.nearest >= 0.9, "two discs were {} of their radii apart", field.nearest);
    assert!(field.nearest_wall >= 0.98, "a disc was {} of its radius from a wall", field.nearest_wall);
}

#[test]
fn discs_swap_sides_of_a_circle_without_touching() {
    let mut field = FieldOfPlay::new(70, 70, |_, _| false);
    for number in 0..200 {
        let (sine, cosine) = (TAU * number as f32 / 200.0).sin_cos();
        let [from, to] = [32.0, -32.0].map(|radius| [34.5 + radius * cosine, 34.5 + radius * sine]);
        field.add_going(from, to, Settings::new(0.4, 4.0));
    }
    assert!(field.comes_to_rest(60.0));
    assert_kept_clear(&field);
    let players = field.players.iter().enumerate();
    assert!(
        players.clone().all(|(number, player)| distance(field.centre(number), player.goal.unwrap()) < 0.1)
    );
    let mean = players.map(|player| player.1.arrived_at.unwrap()).sum::<f32>() / 200.0;
    assert!(mean < 1.6 * 64.0 / 4.0, "{mean} seconds");
}

#[test]
fn two_throngs_cross_through_one_door() {
    let mut field = FieldOfPlay::new(61, 31, |x, y| x == 30 && !(14..=16).contains(&y));
    for number in 0..100 {
        let (x, y) = (5.0 + 1.5 * (number % 10) as f32, 8.0 + 1.5 * (number / 10) as f32);
        field.add_going([x, y], [x + 36.5, y], Settings::new(0.4, 4.0));
        field.add_going([x + 36.5, y], [x, y], Settings::new(0.4, 4.0));
    }
    assert!(field.comes_to_rest(120.0), "{} are on their way", field.on_their_way());
    assert_kept_clear(&field);
    let misses: Vec<f32> =
        (0..200).map(|number| distance(field.centre(number), field.players[number].goal.unwrap())).collect();
    assert!(
        misses.iter().all(|&miss| miss < 0.5),
        "{:?}",
        misses.iter().filter(|&&miss| miss >= 0.5).collect::<Vec<_>>()
    );
}

#[test]
fn on_cluttered_maps_discs_of_any_build_keep_clear_and_either_arrive_or_say_that_they_are_stuck() {
    let mut jams = 0;
    for seed in seeds(60) {
        let mut rng = Rng::with_seed(seed);
        let mut field = FieldOfPlay::new(20, 20, |_, _| rng.u8(..100) < 12);
        field.frame = [1.0 / 20.0, 1.0 / 60.0][rng.usize(..2)];
        let mut taken: Vec<[Pos; 2]> = Vec::new();
        while taken.len() < 16 {
            let ends = [(); 2].map(|()| Pos::new(rng.i32(0..20), rng.i32(0..20)));
            if field.map.is_reachable(&Mover::DEFAULT, ends[0], ends[1])
                && taken.iter().all(|other| other[0] != ends[0] && other[1] != ends[1])
            {
                let mut settings = Settings::new(0.2 + 0.28 * rng.f32(), 2.0 + 4.0 * rng.f32());
                (settings.acceleration, settings.turn_rate) =
                    (4.0 + 30.0 * rng.f32(), 3.0 + 10.0 * rng.f32());
                let [from, to] = ends.map(|pos| [pos.x as f32, pos.y as f32]);
                field.add_going(from, to, settings);
                taken.push(ends);
            }
        }
        if !field.comes_to_rest(60.0) {
            assert!(field.events.contains(&Event::Stuck), "seed {seed}");
            jams += 1;
        }
        assert_kept_clear(&field);
    }
    assert!(jams * 30 <= seeds(60).end, "{jams} jams");
}

#[test]
fn a_lone_disc_finds_its_way_among_cliffs_and_tiles_that_a_layer_blocks() {
    let mut arrivals = 0;
    for seed in seeds(150) {
        let (mut rng, mut field, mut mover) =
            (Rng::with_seed(seed), FieldOfPlay::new(14, 14, |_, _| false), Mover::DEFAULT);
        mover.set_climb(1, 1 + rng.u16(..2));
        mover.add_layer(CostLayer(0), LayerRule::Cost);
        for pos in Shape::new(14, 14).tiles() {
            let mut tile = Tile::OPEN;
            (tile.height, tile.exit_only) = ([0, 0, 0, 1, 1, 2, 3][rng.usize(..7)], rng.u8(..20) == 0);
            field.map.set_tile(pos, tile).unwrap();
            field
                .map
                .set_layer_costs(CostLayer(0), (rng.u8(..15) == 0).then_some((pos, f32::INFINITY)))
                .unwrap();
        }
        let ends = [(); 2].map(|()| Pos::new(rng.i32(0..14), rng.i32(0..14)));
        if field.map.find_path(&Query::new(ends[0], ends[1]).by(mover.clone())).is_ok() {
            let [from, to] = ends.map(|pos| [pos.x as f32, pos.y as f32]);
            let number = field.add(from, Settings::new(0.2 + 0.25 * rng.f32(), 4.0));
            field.flock.set_mover(&field.map, field.players[number].id, &mover);
            field.players[number].mover = mover;
            field.send(number, to);
            assert!(
                field.comes_to_rest(30.0) && distance(field.centre(number), to) < 0.1,
                "seed {seed}: {:?}",
                field.events
            );
            arrivals += 1;
        }
    }
    assert!(arrivals > 50, "only {arrivals} had a way");
}
