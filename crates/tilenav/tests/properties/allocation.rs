use tilenav::Query;

use crate::scene::{Mix, Scene};

#[test]
fn warm_search_allocates_only_its_result() {
    for (seed, mix) in (0..12).zip([Mix::Plain, Mix::Costs].into_iter().cycle()) {
        let mut scene = Scene::new(seed, mix, 70..90);
        scene.map.settle();
        let mut query = Query::new(scene.place(), scene.place()).by(scene.mover.clone());
        query.any_angle = seed % 3 == 0;
        let results = u64::from(scene.map.find_path(&query).is_ok());
        let counted = allocation_counter::measure(|| drop(scene.map.find_path(&query)));
        assert_eq!(counted.count_total, results, "seed {seed}");
    }
}
