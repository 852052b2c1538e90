//! A best-first search through the positions of a problem, which can pause.
//!
//! As in Okumura 2023, chains of pushes lead from one joint position to the next, and none is visited
//! twice. A move counts as worse the more often it has been made, which leads out of dead ends of the
//! estimate (Rosa and Lipovetzky 2024).

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::board::Board;
use super::estimate::Estimate;
use super::{Fingerprints, Move, Problem, Spot, fingerprint};
use crate::Budget;

use crate::random::Random;
use crate::search::Outcome;

/// What a move counts for each time that it has been made since the last best position.
const REPEAT_PENALTY: i32 = 4;

#[derive(Clone, Debug)]
struct Node {
    /// The number of the visit that found it.
    parent: u32,
    moves: Range<u32>,
    /// The estimate, less that of the start.
    score: i32,
}

#[derive(Clone, Debug, Default)]
struct Tree {
    nodes: Vec<Node>,
    moves: Vec<Move>,
    open: BinaryHeap<(Reverse<i32>, u32)>,
    /// The nodes that have been visited, and the spots of all pieces in each.
    visits: Vec<u32>,
    places: Vec<Spot>,
    seen: Fingerprints,
    /// By piece and spot: how many visits have moved it there.
    repeats: Vec<i32>,
    best: i32,
}

#[derive(Clone, Debug)]
pub(super) struct Greedy {
    board: Board,
    tree: Tree,
}

impl Greedy {
    pub fn new(problem: &Problem, random: Random) -> Self {
        let mut tree = Tree { repeats: vec![0; problem.pieces.len() * problem.spots], ..Tree::default() };
        tree.nodes.push(Node { parent: 0, moves: 0..0, score: 0 });
        tree.open.push((Reverse(0), 0));
        Self { board: Board::new(problem, random), tree }
    }

    pub fn run(&mut self, problem: &Problem, estimate: &Estimate, budget: &mut Budget) -> Outcome<Vec<Move>> {
        while !budget.is_spent() {
            let Some((key, node)) = self.tree.open.pop() else { return Outcome::Exhausted };
            if self.visit(problem, estimate, key.0, node, budget) {
                return Outcome::Found(self.moves_to(node));
            }
        }
        Outcome::Paused
    }

    /// Tells whether the node solves the problem, and else opens those that follow it.
    fn visit(
        &mut self,
        problem: &Problem,
        estimate: &Estimate,
        key: i32,
        node: u32,
        budget: &mut Budget,
    ) -> bool {
        let Self { board, tree } = self;
        let (count, &Node { parent, score, .. }) = (problem.pieces.len(), &tree.nodes[node as usize]);
        budget.spend(150 + 4 * count as u64);
        let penalised = score + tree.penalty_of(problem, node);
        if penalised > key {
            tree.open.push((Reverse(penalised), node));
            return false;
        }
        let mut places = match tree.places.chunks(count).nth(parent as usize) {
            Some(places) => places.to_vec(),
            None => problem.pieces.iter().map(|piece| piece.start).collect(),
        };
        tree.moves_of(node).iter().for_each(|step| places[usize::from(step.piece)] = step.to);
        if problem.is_solved_by(&places) {
            return true;
        }
        if !tree.seen.insert(fingerprint(places.iter().copied())) {
            return false;
        }
        if score < tree.best {
            tree.best = score;
            tree.repeats.fill(0);
        }
        for index in tree.nodes[node as usize].moves.clone() {
            let step = tree.moves[index as usize];
            tree.repeats[usize::from(step.piece) * problem.spots + usize::from(step.to)] += 1;
        }
        let parent = tree.visits.len() as u32;
        tree.visits.push(node);
        tree.places.extend(&places);
        board.set_up(problem, &places);
        for piece in 0..count {
            for &to in problem.exits(piece, places[piece]) {
                if !board.push(problem, estimate, piece, to) {
                    continue;
                }
                let mut score = score;
                for step in &board.moves {
                    let share = |spot| estimate.share(&places, step.piece.into(), spot);
                    score += share(step.to) - share(step.from);
                    places[usize::from(step.piece)] = step.to;
                }
                board.moves.iter().for_each(|step| places[usize::from(step.piece)] = step.from);
                budget.spend((30 + 3 * count * board.moves.len()) as u64);
                let (first, child) = (tree.moves.len() as u32, tree.nodes.len() as u32);
                tree.moves.extend(&board.moves);
                tree.nodes.push(Node { parent, moves: first..tree.moves.len() as u32, score });
                tree.open.push((Reverse(score + tree.penalty_of(problem, child)), child));
                board.undo(problem, 0);
            }
        }
        budget.spend(5 * std::mem::take(&mut board.work));
        false
    }

    fn moves_to(&self, node: u32) -> Vec<Move> {
        let tree = &self.tree;
        let parent = |&node: &u32| (node > 0).then(|| tree.visits[tree.nodes[node as usize].parent as usize]);
        let line: Vec<u32> = std::iter::successors(Some(node), parent).collect();
        line.into_iter().rev().flat_map(|node| tree.moves_of(node)).copied().collect()
    }
}

impl Tree {
    fn moves_of(&self, node: u32) -> &[Move] {
        let Range { start, end } = self.nodes[node as usize].moves;
        &self.moves[start as usize..end as usize]
    }

    fn penalty_of(&self, problem: &Problem, node: u32) -> i32 {
        let repeats =
            |step: &Move| self.repeats[usize::from(step.piece) * problem.spots + usize::from(step.to)];
        REPEAT_PENALTY * self.moves_of(node).iter().map(repeats).min().unwrap_or(0)
    }
}
