//! Exit-only tiles, which are the water of Moving AI maps.

use tilenav::text::moving_ai;
use tilenav::{Budget, Field, Mover, PathError, Pos, Query, Shape};

use crate::scene::{Mix, Scene};
use crate::{is_close, seeds};

#[test]
fn water_is_crossed_and_left_but_not_entered_or_cut_from_land() {
    let map = moving_ai::map("type octile\nheight 2\nwidth 4\nmap\n....\n.WWW\n").unwrap();
    let cost = |[a, b, c, d]: [i32; 4]| map.find_cost(&Query::new(Pos::new(a, b), Pos::new(c, d)));
    assert_eq!(cost([3, 0, 1, 0]), Ok(2.0));
    assert_eq!(cost([3, 0, 0, 0]), Ok(3.0));
    assert_eq!(cost([0, 0, 1, 0]), Err(PathError::Unreachable));
    assert_eq!(cost([0, 0, 1, 1]), Ok(2.0));
}

#[test]
fn a_length_of_zero_between_different_tiles_means_no_path() {
    let text = "version 1\n0 a.map 3 2 0 0 1 1 0\n0 a.map 3 2 1 1 1 1 0.00\n";
    let problems = moving_ai::scenario(text, Shape::new(3, 2)).unwrap();
    assert_eq!([problems[0].length, problems[1].length], [None, Some(0.0)]);
    assert!(problems[0].accepts(None) && !problems[0].accepts(Some(0.0)));
}

#[test]
fn searches_regions_and_fields_agree_with_the_model_as_water_comes_and_goes() {
    for seed in seeds(160) {
        let mix = [Mix::Plain, Mix::Sparse, Mix::Costs, Mix::Everything][seed as usize % 4];
        // The large ones have landmarks.
        let mut scene = Scene::new(seed, mix, if seed % 16 < 3 { 80..90 } else { 8..36 });
        let (mover, target): (Mover, _) = (scene.mover.clone(), scene.place());
        let mut field = Field::new(target.into(), mover.clone());
        scene.map.settle();
        for _ in 0..3 {
            (0..4).for_each(|_| scene.flood());
            scene.churn();
            let start = scene.place();
            let distances = scene.model.distances(&mover, start);
            for goal in [(); 6].map(|()| scene.place()) {
                let path = scene.map.find_path(&Query::new(start, goal).by(mover.clone())).ok();
                let best = distances.get(&goal);
                assert_eq!(path.is_some(), best.is_some(), "seed {seed}");
                assert_eq!(scene.map.is_reachable(&mover, start, goal), best.is_some(), "seed {seed}");
                if let Some((path, &best)) = path.zip(best) {
                    assert!(is_close(scene.model.walk(&mover, &path), best), "seed {seed}");
                }
            }
            if field.update(&scene.map, &mut Budget::unlimited()).is_ok() {
                let (found, best) = (field.cost(start), distances.get(&target));
                assert_eq!(found.is_some(), best.is_some(), "seed {seed}");
                assert!(
                    found.zip(best).is_none_or(|(found, &best)| is_close(found.into(), best)),
                    "seed {seed}"
                );
            }
        }
    }
}
