//! Short searches of a disc's own: round those who will not move, back to its path or its place, and to a free place.

use super::DiscRules;
use super::body::{Body, Role};
use super::disc::Disc;
use super::neighbours::Neighbours;
use crate::cost::{self, Cost};
use crate::geometry::Vector;
use crate::index::Graph;
use crate::map::Scratch;
use crate::query::{GoalTest, target};
use crate::queue::QueueOrder;
use crate::rules::Arrival;
use crate::search::{
    CombinedEstimate, Edge, Estimate, Forward, Node, Outcome, RunOptions, SearchTree, Successors,
    ZeroEstimate,
};
use crate::store::Cell;
use crate::{Budget, Goal, Map, Pos};

/// The work of one search, and what it costs to look for discs on one step.
const MOST_WORK: u64 = 1_000_000;
const LOOK: u64 = 40;
/// Of a goal with up to so many tiles, those that are taken are left out at the start.
const MOST_SIFTED: usize = 1000;
/// A limit in steps that leaves it to the work to end a search.
pub(super) const ANY_LENGTH: f32 = 1e4;

/// Whom a search goes round.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Avoiding {
    Nobody,
    /// Those who will not move, unless it overlaps them already.
    Strangers,
    Immovable,
    Settled,
    AllWhoRest,
    All,
}

pub(super) struct Detour<'a> {
    pub map: &'a Map,
    pub rules: &'a DiscRules<'a>,
    pub neighbours: &'a Neighbours,
    pub disc: &'a Disc,
    pub body: Body,
    pub avoiding: Avoiding,
    /// Only for its goal does it take a link, or a drop to a place of its own choice. There may be no way back.
    pub is_for_goal: bool,
}

impl Successors for Detour<'_> {
    fn expand(&self, node: Node, mut offer: impl FnMut(Edge)) -> u64 {
        let (layout, mut looks) = (self.rules.layout(), 0);
        let is_start = Some(node.cell()) == self.disc.spot.cell;
        let work = Forward::all(self.rules).expand(node, |edge| {
            let step = match edge.arrival {
                _ if self.rules.forbids(node.cell(), edge.to) => return,
                Arrival::Step(direction) => Vector::from_point(self.disc.spot.lattice, direction.delta()),
                Arrival::Link if self.is_for_goal => Vector::ZERO,
                _ => return,
            };
            let halfway = (if is_start { self.disc.spot.offset - step } else { -step }) * 0.5;
            let is_taken = |offset| self.is_taken((layout.pos(edge.to), offset));
            looks += 2;
            if !is_taken(Vector::ZERO) && !is_taken(halfway) {
                offer(edge);
            }
        });
        work + LOOK * looks
    }
}

impl Detour<'_> {
    pub fn is_taken(&self, point: (Pos, Vector)) -> bool {
        let body = Body { level: point.0.level, ..self.body };
        self.neighbours.overlaps(&body, self.disc.centre_at(point), |other| {
            let resists = other.resists(&self.body);
            match self.avoiding {
                Avoiding::Nobody => false,
                Avoiding::Strangers => resists && !self.body.lies_on(other),
                Avoiding::Immovable => resists,
                Avoiding::Settled => resists || other.role == Role::Settled,
                Avoiding::AllWhoRest => resists || matches!(other.role, Role::Settled | Role::Idle),
                Avoiding::All => true,
            }
        })
    }

    /// Where many wait for room, their searches have to be short. One that is alone takes any way.
    pub fn limit_in_gathering(&self, limit: f32) -> f32 {
        if self.disc.touch.same_destination { limit } else { ANY_LENGTH }
    }

    pub fn would_lie_on_another(&self, pos: Pos) -> bool {
        let body = Body { centre: self.disc.centre_at((pos, Vector::ZERO)), ..self.body };
        self.neighbours.overlaps(&body, body.centre, |other| body.lies_on(other))
    }

    /// The tiles from the disc's own to another, if that takes no more than `limit` steps of its ground.
    pub fn to_tile(&self, pos: Pos, limit: f32, search_budget: &mut i64) -> Option<Vec<Pos>> {
        // It may only be passing there.
        let graph = self.rules.standing_on(self.rules.layout().cell(pos)?);
        self.search(&graph, &Goal::Tile(pos), limit, search_budget)
    }

    pub fn to_goal(&self, goal: &Goal, limit: f32, search_budget: &mut i64) -> Option<Vec<Pos>> {
        Self { is_for_goal: true, ..*self }.search(self.rules, goal, limit, search_budget)
    }

    fn search(&self, graph: &Graph, goal: &Goal, limit: f32, search_budget: &mut i64) -> Option<Vec<Pos>> {
        let mut end_test = GoalTest::default();
        let tiles = self.map.scratch_pool.with(|Scratch { tree, members, .. }| {
            let mut extent = target::resolve(graph, goal, members).ok()?;
            *search_budget -= 20 * members.len().min(10_000) as i64;
            // A place that is taken would draw the search, which might then not get to one that is far off.
            if (2..=MOST_SIFTED).contains(&members.len()) {
                *search_budget -= (LOOK * members.len() as u64) as i64;
                members.retain(|&cell| !self.is_taken((graph.layout().pos(cell), Vector::ZERO)));
                members.first()?;
                extent = graph.layout().extent_of(members);
            }
            let is_end = |cell| target::accepts(graph, goal, members, &mut end_test, cell);
            self.run(tree, &CombinedEstimate::new(graph, extent, members), is_end, limit, search_budget)
        });
        *search_budget -= end_test.take_work() as i64;
        tiles
    }

    /// The tiles to the nearest one that passes a test, and on which the disc may rest.
    pub fn to_nearest(
        &self,
        accepts: impl Fn(Pos, Cell) -> bool,
        limit: f32,
        search_budget: &mut i64,
    ) -> Option<Vec<Pos>> {
        let is_end = |cell| {
            let pos = self.rules.layout().pos(cell);
            accepts(pos, cell) && self.disc.may_rest_on(self.map, pos)
        };
        let detour = Detour { rules: &self.rules.for_search(self.is_for_goal), ..*self };
        self.map
            .scratch_pool
            .with(|scratch| detour.run(&mut scratch.tree, &ZeroEstimate, is_end, limit, search_budget))
    }

    fn run(
        &self,
        tree: &mut SearchTree,
        estimate: &impl Estimate,
        mut is_end: impl FnMut(Cell) -> bool,
        limit: f32,
        search_budget: &mut i64,
    ) -> Option<Vec<Pos>> {
        let (graph, start, mut budget) = (self.rules, self.disc.spot.cell?, Budget::new(MOST_WORK));
        let is_end = |_, node: Node| {
            is_end(node.cell())
                && (node.cell() != start || !self.is_taken((self.disc.spot.pos, Vector::ZERO)))
        };
        let limit = cost::step(cost::STRAIGHT as f32 * limit, graph.cost(start).max(1.0)).min(Cost::MAX / 4);
        let bucket = cost::step(cost::STRAIGHT as f32, graph.cheapest()) / 8;
        tree.reset(graph.layout().len(), bucket, QueueOrder::Exact);
        tree.add_start(start, 0, 0);
        let outcome = tree.run(self, estimate, is_end, RunOptions { limit, ..RunOptions::ONCE }, &mut budget);
        *search_budget -= budget.spent() as i64;
        let Outcome::Found(end) = outcome else { return None };
        let mut tiles: Vec<Pos> = tree.ancestors(end).map(|node| graph.layout().pos(node.cell())).collect();
        tiles.reverse();
        Some(tiles)
    }
}
