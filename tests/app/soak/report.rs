//! Describes the game, for the message of a failure.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::Soak;
use crate::game::*;

impl Soak {
    /// A line for each agent.
    pub fn roll_call(&self) -> String {
        let lines = self.agents.iter().map(|agent| {
            let (entity, spot) = (agent.entity, self.spot_of(agent));
            let path = self.game.get(entity).map(|path: &Path| {
                (path.waypoints().map(|pos| [pos.x, pos.y]).collect::<Vec<_>>(), path.is_partial())
            });
            let answer = path.ok_or(self.game.get(entity).map(NoPath::error));
            let state = self.game.get(entity).map(NavMotion::state);
            format!(
                "{} {entity} {:.3}/{} {state:?} {answer:?} {:?}\n",
                self.frame, spot.point, spot.level.0, agent.traits
            )
        });
        lines.collect()
    }

    /// The ground round an agent as it finds it, for the message of a failure.
    pub fn drawing(&self, index: usize) -> String {
        let agent = &self.agents[index];
        let (costs, level) = (
            self.model.for_agent(agent.entity, &agent.kind, &[]),
            *self.game.get::<NavLevel>(agent.entity).unwrap(),
        );
        let symbol = |pos: NavPos| {
            let look = self.model.looks(pos)[0];
            let has_edge = look.is_some_and(|look| look.wall.or(look.fence).or(look.one_way).is_some());
            let other = self.agents.iter().position(|other| self.tile_of(other) == Some(pos));
            let mark = other.map_or(if has_edge { '|' } else { ' ' }, |other| {
                if other == index {
                    '@'
                } else if self.agents[other].minds_others() {
                    'A'
                } else {
                    'a'
                }
            });
            format!(
                "{:>4}{mark}",
                costs
                    .of(pos)
                    .map_or(if costs.of_body(pos).is_some() { "." } else { "#" }.into(), |cost| cost
                        .to_string())
            )
        };
        let own = self.tile_of(agent).unwrap_or_default();
        let [columns, rows] = [own.x, own.y].map(|axis| {
            let first = (axis - 5).clamp(0, self.model.side - 10);
            first..first + 10
        });
        let rows = rows.rev().map(|y| {
            format!("{y:>2}{}\n", columns.clone().map(|x| symbol(at(x, y).on(level))).collect::<String>())
        });
        format!(
            "{}columns {columns:?}, {:?}, round: {}, links: {:?}",
            rows.collect::<String>(),
            self.model.lattice,
            self.model.is_round,
            self.model.links
        )
    }
}
