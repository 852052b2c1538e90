//! Discs that head straight for their goals with `dodgy_2d`, and find their neighbours in a grid of squares.

use std::borrow::Cow;

use bevy::tasks::ComputeTaskPool;
use dodgy_2d::{Agent, AvoidanceOptions, Vec2};

/// Seconds. Ours look ahead for 1.2.
const HORIZON: f32 = 1.0;
/// Each disc minds the nearest few within this many tiles, as in RVO2. Ours look 4.5 tiles ahead.
const RANGE: f32 = 3.0;
const MOST_NEIGHBOURS: usize = 10;
const BATCH: usize = 512;

pub struct Orca {
    pub agents: Vec<Agent>,
    pub goals: Vec<Vec2>,
    speed: f32,
    columns: usize,
    squares: Vec<Vec<u32>>,
    velocities: Vec<Vec2>,
}

impl Orca {
    /// The ways lie in a square with this side, from (0, 0).
    pub fn new(ways: impl Iterator<Item = [[f32; 2]; 2]>, radius: f32, speed: f32, side: f32) -> Self {
        let agent =
            |position| Agent { position, velocity: Vec2::ZERO, radius, avoidance_responsibility: 1.0 };
        let (agents, goals) = ways.map(|[from, to]| (agent(from.into()), Vec2::from(to))).unzip();
        let columns = (side / RANGE) as usize + 3;
        Self {
            agents,
            goals,
            speed,
            columns,
            squares: vec![Vec::new(); columns * columns],
            velocities: Vec::new(),
        }
    }

    pub fn step(&mut self, seconds: f32) {
        let Self { agents, goals, speed, columns, squares, velocities } = self;
        let square = |agent: &Agent| {
            let [x, y] =
                agent.position.to_array().map(|axis| ((axis / RANGE) as usize).min(*columns - 3) + 1);
            y * *columns + x
        };
        squares.iter_mut().for_each(Vec::clear);
        (0..).zip(&*agents).for_each(|(number, agent)| squares[square(agent)].push(number));
        let options =
            AvoidanceOptions { obstacle_margin: 0.0, time_horizon: HORIZON, obstacle_time_horizon: HORIZON };
        let steer = |number: u32, near: &mut Vec<_>| {
            let (agent, goal) = (&agents[number as usize], &goals[number as usize]);
            let (own, distance) =
                (square(agent), |other: &Agent| other.position.distance_squared(agent.position));
            near.clear();
            for middle in [own - *columns, own, own + *columns] {
                let others =
                    squares[middle - 1..=middle + 1].iter().flatten().filter(|&&other| other != number);
                let others = others.map(|&other| &agents[other as usize]);
                near.extend(others.filter(|other| distance(other) < RANGE * RANGE).map(Cow::Borrowed));
            }
            if near.len() > MOST_NEIGHBOURS {
                near.select_nth_unstable_by(MOST_NEIGHBOURS, |a, b| distance(a).total_cmp(&distance(b)));
                near.truncate(MOST_NEIGHBOURS);
            }
            let wanted = ((*goal - agent.position) / seconds).clamp_length_max(*speed);
            agent.compute_avoiding_velocity(near, &[], wanted, *speed, seconds, &options)
        };
        velocities.resize(agents.len(), Vec2::ZERO);
        // On the threads that ours has.
        ComputeTaskPool::get().scope(|scope| {
            for (first, batch) in (0..).step_by(BATCH).zip(velocities.chunks_mut(BATCH)) {
                scope.spawn(async move {
                    let mut near = Vec::new();
                    (first..).zip(batch).for_each(|(number, velocity)| *velocity = steer(number, &mut near));
                });
            }
        });
        for (agent, &velocity) in agents.iter_mut().zip(&*velocities) {
            (agent.position, agent.velocity) = (agent.position + velocity * seconds, velocity);
        }
    }
}
