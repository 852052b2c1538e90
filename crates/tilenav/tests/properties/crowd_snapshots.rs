//! A crowd that is put back does what one does that never left.

use std::time::Duration;

use fastrand::Rng;
use tilenav::crowd::{AgentId, Crowd, CrowdSnapshot, Event, Place, Settings};
use tilenav::{CostLayer, LayerRule, Map, Mover, Pos, Query, Shape, Wrap};

use crate::scene::{Mix, Scene};
use crate::seeds;

/// The events of a frame, and where it leaves each agent, its home, and its way to go.
type Frame = (Vec<(AgentId, Event)>, Vec<(Option<Place>, Option<Pos>, f32)>);

/// All that a game would roll back, but for the map.
#[derive(Clone)]
struct Player {
    rng: Rng,
    units: Vec<(AgentId, Mover)>,
}

impl Player {
    /// Adds, removes or orders an agent, and lets a frame pass.
    fn play(&mut self, crowd: &mut Crowd, map: &Map, mover: &Mover, places: &[Pos]) -> Frame {
        let (pos, index) =
            (places[self.rng.usize(..places.len())], self.rng.usize(..self.units.len().max(1)));
        match (self.rng.u8(0..12), self.units.get(index).cloned()) {
            (0, Some(_)) => crowd.remove(self.units.swap_remove(index).0),
            (1..8, Some((id, mover))) => {
                match map.find_path(&Query::new(crowd.destination(id).unwrap(), pos).by(mover)) {
                    Ok(path) => crowd.send(map, id, &path),
                    Err(_) => crowd.halt(id),
                }
            }
            _ => {
                let mut mover = mover.clone();
                mover.size = self.rng.u32(1..=mover.size);
                let mut settings = Settings::new([2.0, 4.0, 7.0][index % 3]);
                settings.holds_ground = self.rng.u8(0..4) == 0;
                let id = crowd.add(map, mover.clone(), Place { pos, offset: [0.0; 2] }, settings);
                self.units.push((id, mover));
            }
        }
        // The events of the calls above are still to be taken when the next snapshot is.
        let events = crowd.events().collect();
        crowd.advance(map, Duration::from_micros(self.rng.u64(10_000..200_000)));
        let states =
            self.units.iter().map(|&(id, _)| (crowd.place(id), crowd.home(id), crowd.distance_left(id)));
        (events, states.collect())
    }
}

#[test]
fn a_restored_crowd_replays_bit_for_bit() {
    for seed in seeds(24) {
        let mut scene = Scene::new(seed, Mix::Everything, 8..20);
        if seed % 4 == 1 {
            scene.mover.add_layer(CostLayer(0), LayerRule::PassOnly);
            scene.mover.add_layer(CostLayer(1), LayerRule::EndsMove);
            scene.mover.set_turn_cost(0.5);
        }
        let (mut crowd, mut twin) = (Crowd::default(), Crowd::default());
        let mut player = Player { rng: Rng::with_seed(seed), units: Vec::new() };
        let mut saves: Vec<(CrowdSnapshot, Player)> = Vec::new();
        for round in 0..20 {
            // Between rounds the map may grow, shrink or be renumbered.
            if seed % 3 == 2 && scene.model.shapes[0].wrap == Wrap::None {
                scene.stream();
            }
            if round % 7 == 6 {
                let shape = scene.model.shapes[0];
                let tiles: Vec<_> =
                    shape.tiles().filter_map(|pos| Some((pos, scene.map.tile(pos)?))).collect();
                scene.map = Map::default();
                scene.model.shapes.iter().for_each(|&shape| scene.map.set_level(shape).unwrap());
                scene.map.set_tiles(tiles).unwrap();
            }
            let places: Vec<Pos> = (0..12).map(|_| scene.place()).collect();
            for layer in [0, 1].map(CostLayer) {
                let pos = scene.place();
                scene.map.set_layer_costs(layer, [(pos, 1.0)]).unwrap();
            }
            saves.push((crowd.snapshot(), player.clone()));

            // The twin goes astray from any earlier moment, or from this one, or begins anew.
            let (earlier, mut stray) =
                saves[scene.rng.usize(saves.len().saturating_sub(4)..saves.len())].clone();
            twin.restore(&earlier);
            stray.rng = scene.rng.fork();
            for _ in 0..scene.rng.u8(0..10) {
                stray.play(&mut twin, &scene.map, &scene.mover, &places);
            }
            if scene.rng.u8(0..5) == 0 {
                twin = Crowd::default();
            }

            twin.restore(&saves[round].0);
            let mut second = player.clone();
            for _ in 0..scene.rng.u8(1..24) {
                if scene.rng.u8(0..6) == 0 {
                    scene.edit();
                }
                let frame = player.play(&mut crowd, &scene.map, &scene.mover, &places);
                assert_eq!(second.play(&mut twin, &scene.map, &scene.mover, &places), frame, "seed {seed}");
            }
            for pos in scene.model.shapes.iter().flat_map(Shape::tiles) {
                assert_eq!(twin.holder(pos), crowd.holder(pos), "seed {seed}");
            }
        }
    }
}

#[test]
fn a_snapshot_can_be_shared_between_threads() {
    fn is_shareable<T: Clone + Send + Sync + std::fmt::Debug>(_: &T) {}
    is_shareable(&Crowd::default().snapshot());
}
