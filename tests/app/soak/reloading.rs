//! Saves the whole game in mid-play, and goes on with it in another `App`.

use bevy::ecs::entity::{EntityHashMap, MapEntities};
use bevy::prelude::*;

use super::acts::Deed;
use super::orders::Target;
use super::outcomes::Verdict;
use super::{Notes, Soak};
use crate::saving::files::{load, save_entities};

impl Soak {
    pub fn save_and_load(&mut self) {
        let (agents, props) = (self.agents.iter(), self.props.iter());
        let saved = agents.map(|agent| agent.entity).chain(props.map(|prop| prop.entity));
        let text = save_entities(&self.game, &saved.chain([self.deck]).collect::<Vec<_>>());
        // As the manual says, the map is no part of the save, and the game makes it again.
        self.recording = None;
        self.game = self.setting.new_game();
        self.far_chunk = None;
        self.model.reaches_lower = None;
        self.lay_out_map();
        let mut twins = load(&mut self.game, &text);
        self.map_the_dead(&mut twins);
        let tilemaps = self.tilemaps;
        self.notes.map_entities(&mut twins);
        self.tilemaps = tilemaps;
        // How long an agent has been held up is not saved.
        self.agents.iter_mut().for_each(|agent| agent.held_frames = 0);
        self.count(Verdict::Loaded);
    }

    /// An order may name an entity that is gone, whose number means another one in the new world.
    fn map_the_dead(&mut self, twins: &mut EntityHashMap<Entity>) {
        let tasks = self.agents.iter().flat_map(|agent| agent.asked.iter().chain(&agent.answered));
        let targets: Vec<_> =
            tasks.flat_map(|task| &task.order.aims).flat_map(super::orders::Aim::entities).collect();
        for target in targets {
            twins.entry(target).or_insert_with(|| {
                let twin = self.spawn([]);
                self.act_on(twin, Deed::Despawn);
                twin
            });
        }
    }
}

impl MapEntities for Notes {
    fn map_entities<M: EntityMapper>(&mut self, mapper: &mut M) {
        let mut map = |entity: &mut Entity| *entity = mapper.get_mapped(*entity);
        for agent in &mut self.agents {
            map(&mut agent.entity);
            agent.track.clear_of.iter_mut().for_each(&mut map);
            let tasks = agent.asked.iter_mut().chain(&mut agent.answered);
            for member in tasks.flat_map(|task| &mut task.order.aims).flat_map(|aim| &mut aim.0) {
                if let Target::Entity(target) = &mut member.1 {
                    map(target);
                }
            }
        }
        self.props.iter_mut().for_each(|prop| map(&mut prop.entity));
        self.model.patches.iter_mut().for_each(|patch| map(&mut patch.owner));
        self.tilemaps.as_flattened_mut().iter_mut().chain([&mut self.deck]).for_each(&mut map);
        self.far_chunk.iter_mut().filter_map(|chunk| chunk.tilemap.as_mut()).for_each(&mut map);
    }
}
