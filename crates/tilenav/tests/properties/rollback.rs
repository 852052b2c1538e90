//! A game that is rolled back at random goes on exactly as one that never is.

use std::fmt::Write;

use fastrand::Rng;
use tilenav::steer::Settings;
use tilenav::{
    Budget, CostLayer, Field, Jump, LayerRule, Map, MapSnapshot, Mover, Pos, Query, Search, Shape, Stepper,
    Tile, Wrap,
};

use crate::field_of_play::FieldOfPlay;
use crate::model::Model;
use crate::scene::{Mix, Scene};
use crate::seeds;

const FRAMES: u64 = 40;

struct Game {
    scene: Scene,
    movers: [Mover; 4],
    searches: Vec<Search>,
    field: Field,
}

struct Saved {
    map: MapSnapshot,
    model: Model,
    searches: Vec<Search>,
    field: Field,
}

impl Game {
    fn new(seed: u64) -> Self {
        let mix = [Mix::Plain, Mix::Costs, Mix::Everything, Mix::Sparse][seed as usize % 4];
        let mut scene = Scene::new(seed, mix, 70..110);
        let mut movers = [scene.mover.clone(), scene.mover.clone(), scene.mover.clone(), Mover::DEFAULT];
        movers[1].add_layer(CostLayer(0), LayerRule::Cost);
        movers[2].set_turn_cost(0.5);
        movers[3].set_jump(Jump::new(1, 2));
        scene.map.index_only(&movers);
        if seed.is_multiple_of(3) {
            scene.map.settle();
        }
        let field = Field::new(scene.place().into(), movers[1 + usize::from(seed.is_multiple_of(5))].clone());
        Self { scene, movers, searches: Vec::new(), field }
    }

    fn edit(&mut self) {
        let scene = &mut self.scene;
        match scene.rng.u8(..40) {
            0..10 => (0..4).for_each(|_| scene.edit()),
            10..12 => scene.stream(),
            12..16 => {
                let costs = [0.0, 2.0, f32::INFINITY].map(|cost| (scene.pos(), cost));
                scene.map.set_layer_costs(CostLayer(0), costs).unwrap();
            }
            16 => scene.map.index_only(&self.movers[..scene.rng.usize(..=4)]),
            // It renumbers the cells.
            17 if scene.rng.u8(..4) == 0 => {
                let shape = scene.model.shapes[0].wrap(if scene.rng.bool() { Wrap::X } else { Wrap::None });
                if scene.map.set_bounds(shape).is_ok() {
                    scene.model.shapes[0] = shape;
                }
            }
            _ => {}
        }
    }

    /// Plays the frame that a number stands for, and tells all that can be seen of it.
    fn play(&mut self, input: u64) -> String {
        self.scene.rng = Rng::with_seed(input);
        let before = self.scene.map.revision();
        self.edit();
        let Self { scene, movers, searches, field } = self;
        while searches.len() < 3 {
            let mover = movers[scene.rng.usize(..6) % 4].clone();
            searches.push(Search::new(Query::new(scene.place(), scene.goal()).by(mover)));
        }
        let mut seen = format!("{:?}", scene.map.changes_since(before));
        searches.retain_mut(|search| {
            let mut budget = Budget::new(1 << scene.rng.u32(10..16));
            let answer = search.run(&scene.map, &mut budget);
            writeln!(seen, "{answer:?} for {}", budget.spent()).unwrap();
            answer.is_none()
        });
        let [mut upkeep, mut filling] = [20, 21].map(|most| Budget::new(1 << scene.rng.u32(15..most)));
        scene.map.maintain(&mut upkeep, u64::MAX);
        let filled = field.update(&scene.map, &mut filling);
        writeln!(seen, "{upkeep:?} {} {filled:?} {filling:?}", scene.map.is_settled()).unwrap();
        for mover in &*movers {
            let (from, to) = (scene.place(), scene.place());
            let path = scene.map.find_path(&Query::new(from, to).by(mover.clone()));
            writeln!(seen, "{path:?} {:?} {:?}", scene.map.region(mover, from), field.next(from)).unwrap();
        }
        seen
    }

    fn save(&mut self) -> Saved {
        Saved {
            map: self.scene.map.snapshot(),
            model: self.scene.model.clone(),
            searches: self.searches.clone(),
            field: self.field.clone(),
        }
    }

    fn restore(&mut self, saved: &Saved) {
        self.scene.map.restore(&saved.map);
        self.scene.model.clone_from(&saved.model);
        self.searches.clone_from(&saved.searches);
        self.field.clone_from(&saved.field);
    }
}

#[test]
fn a_restored_game_replays_with_the_same_answers_for_the_same_work() {
    for seed in seeds(24) {
        let mut straight = Game::new(seed);
        let expected: Vec<String> = (0..FRAMES).map(|frame| straight.play(seed * FRAMES + frame)).collect();
        let (mut game, mut rng) = (Game::new(seed), Rng::with_seed(seed));
        let (mut history, mut frame) = (vec![(0, game.save(), game.scene.map.revision())], 0);
        while frame < FRAMES {
            assert_eq!(
                game.play(seed * FRAMES + frame),
                expected[frame as usize],
                "seed {seed}, frame {frame}"
            );
            frame += 1;
            if rng.u8(..3) > 0 {
                history.push((frame, game.save(), game.scene.map.revision()));
            }
            if rng.u8(..4) == 0 {
                for _ in 0..rng.u8(..3) {
                    game.play(rng.u64(..));
                    drop(rng.bool().then(|| game.save()));
                }
                match rng.u8(..12) {
                    0 => game.scene.map = Map::default(),
                    1 => std::mem::swap(&mut game.scene.map, &mut straight.scene.map),
                    _ => {}
                }
                let (number, saved, revision) =
                    &history[rng.usize(history.len().saturating_sub(4)..history.len())];
                game.restore(saved);
                assert_eq!(game.scene.map.revision(), *revision, "seed {seed}");
                frame = *number;
            }
        }
    }
}

#[test]
fn what_is_kept_from_an_abandoned_future_gives_true_answers() {
    for seed in seeds(40) {
        let mut game = Game::new(seed);
        let saved = game.save();
        (0..6).for_each(|_| game.scene.stream());
        game.play(seed);
        let (scene, mover) = (&mut game.scene, game.movers[0].clone());
        let query = Query::new(scene.place(), scene.place()).by(mover.clone());
        let mut search = Search::new(query.clone());
        search.run(&scene.map, &mut Budget::new(2000));
        let mut stepper = Stepper::new(&scene.map, query.clone());
        stepper.step(&scene.map);
        let mut field = Field::new(query.goal.clone(), mover);
        _ = field.update(&scene.map, &mut Budget::unlimited());

        game.restore(&saved);
        let scene = &mut game.scene;
        (0..seed % 12).for_each(|_| scene.stream());
        (0..seed % 7).for_each(|_| scene.edit());
        stepper.tile(&scene.map, query.start);
        while stepper.step(&scene.map).is_some() {}
        let answer =
            std::iter::repeat_with(|| search.run(&scene.map, &mut Budget::unlimited())).flatten().next();
        _ = field.update(&scene.map, &mut Budget::unlimited());
        let best = scene.map.find_cost(&query).ok();
        for cost in [answer.unwrap().ok().map(|path| path.cost()), field.cost(query.start)] {
            let are_close =
                cost.zip(best).is_none_or(|(cost, best)| crate::is_close(cost.into(), best.into()));
            assert!(cost.is_some() == best.is_some() && are_close, "seed {seed}: {cost:?} for {best:?}");
        }
    }
}

#[test]
fn a_reader_is_told_the_same_edits_however_often_the_map_was_restored() {
    let mut map = Map::from_fn(Shape::new(64, 64), |_| Tile::OPEN).unwrap();
    let (mut revisions, mut abandoned) = (Vec::new(), Vec::new());
    for number in 0..3000 {
        let (pos, saved) = (Pos::new(number % 64, number / 64), map.snapshot());
        revisions.push(map.revision());
        map.set_tile(pos, Tile::cost(2.0)).unwrap();
        abandoned.push(map.revision());
        map.restore(&saved);
        map.set_tile(pos, Tile::cost(3.0)).unwrap();
    }
    for (number, (&revision, &abandoned)) in revisions.iter().zip(&abandoned).enumerate() {
        assert_eq!(map.edits_since(revision).map(<[Pos]>::len), Some(3000 - number));
        assert_eq!(map.edits_since(abandoned), None);
    }
}

#[test]
fn snapshots_and_clones_of_a_search_cost_no_more_on_a_large_map() {
    let [small, large] = [256, 1024].map(|side| {
        let tile = |pos: Pos| Tile::cost(1.0 + ((pos.x * 7 + pos.y * 3) % 4) as f32);
        let mut map = Map::from_fn(Shape::new(side, side), tile).unwrap();
        map.settle();
        let first = map.snapshot();
        map.set_tile(Pos::new(100, 100), Tile::BLOCKED).unwrap();
        map.settle();
        let mut search = Search::new(Query::new(Pos::new(3, 3), Pos::new(250, 200)));
        assert!(search.run(&map, &mut Budget::new(10_000)).is_none());
        let counted = allocation_counter::measure(|| {
            drop((map.snapshot(), search.clone()));
            map.restore(&first);
        });
        counted.bytes_total
    });
    assert!(large < small + small / 4 && small < 256 * 1024, "{small} and {large} bytes");
}

#[test]
fn a_clone_of_a_flock_goes_on_as_the_flock_does() {
    let mut field = FieldOfPlay::new(31, 15, |x, y| x == 15 && !(6..=8).contains(&y));
    for number in 0..30 {
        let (x, y) = (2.0 + 1.5 * (number % 5) as f32, 3.0 + 1.5 * (number / 5) as f32);
        field.add_going([x, y], [x + 19.0, y], Settings::new(0.4, 4.0));
        field.add_going([x + 19.0, y], [x, y], Settings::new(0.4, 4.0));
    }
    for _ in 0..20 {
        let saved = field.flock.clone();
        let [first, second] = [None, Some(saved)].map(|saved| {
            if let Some(saved) = saved {
                field.flock = saved;
            }
            (0..40).for_each(|_| field.step());
            (0..60).map(|number| field.centre(number)).collect::<Vec<_>>()
        });
        assert_eq!(first, second);
    }
}
