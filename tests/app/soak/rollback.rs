//! Goes back some frames at random, plays them again from the same inputs, and compares.

use bevy::prelude::*;
use bevy_ecs_tilemap::prelude::*;
use bevy_tilenav::prelude::*;

use super::Soak;
use super::acts::{Act, Deed, Part};
use super::outcomes::{Outcomes, Verdict};
use crate::game::*;

/// All that has happened since a snapshot.
pub struct Recording {
    snapshot: NavSnapshot,
    frames_left: u32,
    steps: Vec<Step>,
    /// What puts the game's own state back, which the snapshot does not hold.
    undo: Vec<Act>,
}

enum Step {
    Act(Act),
    /// An update, the agents of that time, and what could be seen after it.
    Update(Vec<Entity>, Vec<String>),
}

impl Soak {
    /// It has a generator of its own, so that a seed plays the same game with and without it.
    pub fn maybe_take_snapshot(&mut self) {
        let mut rng = fastrand::Rng::with_seed(self.rng.get_seed() ^ u64::from(self.frame));
        if self.recording.is_none() && rng.u8(..16) == 0 {
            let snapshot = NavSnapshot::take(self.game.world_mut());
            self.recording =
                Some(Recording { snapshot, frames_left: rng.u32(1..8), steps: Vec::new(), undo: Vec::new() });
        }
    }

    /// The soak knows its entities by their ids, so it goes back before any comes or goes.
    pub fn record_act(&mut self, act: &Act) {
        let Some(mut recording) = self.recording.take() else { return };
        let Some(undo) = self.undo_of(act) else { return self.replay(recording) };
        recording.undo.extend(undo);
        recording.steps.push(Step::Act(act.clone()));
        self.recording = Some(recording);
    }

    pub fn record_update(&mut self) {
        if let Some(mut recording) = self.recording.take() {
            let agents: Vec<_> = self.agents.iter().map(|agent| agent.entity).collect();
            let seen = self.describe(&agents);
            recording.steps.push(Step::Update(agents, seen));
            recording.frames_left = recording.frames_left.saturating_sub(1);
            self.recording = Some(recording);
        }
    }

    pub fn roll_back_if_due(&mut self) {
        if let Some(recording) = self.recording.take_if(|recording| recording.frames_left == 0) {
            self.replay(recording);
        }
    }

    /// `None` if the act cannot be undone.
    fn undo_of(&self, act: &Act) -> Option<Vec<Act>> {
        let &Act::Entity(entity, ref deed) = act else { return Some(Vec::new()) };
        let undo = match deed {
            Deed::Spawn | Deed::Despawn => return None,
            Deed::Insert(Part::ChildOf(_)) | Deed::RemoveParent => self
                .game
                .get::<ChildOf>(entity)
                .map_or(Deed::RemoveParent, |parent| Deed::Insert(parent.clone().into())),
            _ if self.game.get::<NavMotion>(entity).is_some() => return Some(Vec::new()),
            Deed::Insert(Part::Transform(_)) | Deed::Push(_) => {
                Deed::Insert((*self.game.get::<Transform>(entity)?).into())
            }
            &Deed::Paint(pos, _) => Deed::Paint(pos, self.look_of(entity, pos)),
            _ => return None,
        };
        Some(vec![Act::Entity(entity, undo)])
    }

    fn look_of(&self, tilemap: Entity, pos: TilePos) -> Option<NavTile> {
        match self.game.get::<NavTileArray>(tilemap) {
            Some(array) => array.get(pos.into()),
            None => self.game.get::<NavTile>(self.game.get::<TileStorage>(tilemap)?.get(&pos)?).copied(),
        }
    }

    fn describe(&self, agents: &[Entity]) -> Vec<String> {
        let game = &self.game;
        let agents = agents.iter().map(|&entity| {
            let place = (game.get::<Transform>(entity), game.get::<NavLevel>(entity));
            let motion =
                game.get::<NavMotion>(entity).map(|it| (it.state(), it.velocity(), it.remaining_distance()));
            let path =
                game.get::<Path>(entity).map(|path| (path.waypoints().collect::<Vec<_>>(), path.expanded()));
            format!(
                "{entity}: {place:?} {motion:?} {path:?} {:?}",
                game.get::<NoPath>(entity).map(NoPath::error)
            )
        });
        agents
            .chain([format!("{:?} for {} ms", game.world().resource::<Log>().0, self.counted_work())])
            .collect()
    }

    fn replay(&mut self, Recording { snapshot, steps, undo, .. }: Recording) {
        undo.into_iter().rev().for_each(|act| act.apply(&mut self.game));
        snapshot.restore(self.game.world_mut());
        for (number, step) in steps.into_iter().enumerate() {
            match step {
                Step::Act(act) => act.apply(&mut self.game),
                Step::Update(agents, original) => {
                    self.game.update();
                    for (replayed, original) in self.describe(&agents).into_iter().zip(original) {
                        assert_eq!(
                            replayed, original,
                            "step {number} of a replay that ends in frame {}",
                            self.frame
                        );
                    }
                    self.game.world_mut().resource_mut::<Log>().0.clear();
                    self.game.insert_resource(Outcomes::default());
                    self.count(Verdict::Replayed);
                }
            }
        }
    }
}
