//! Those who mind each other overlap no more than the manual says.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;

use super::Soak;
use super::agents::{Agent, Drive, Trait};
use super::bodies::ROUNDING;
use super::lattice::Spot;
use super::outcomes::{Judgement, Verdict, require};

/// The least distance in a crowd, in tiles, and between discs as a share of their summed radii.
const IN_CROWD: f32 = 0.7;
const BETWEEN_DISCS: f32 = 0.9;
/// No step that has begun leads further than this.
const LONGEST_STEP: f32 = 1.42;

impl Soak {
    /// The game has put an agent among the others, and perhaps on a tile that one is about to enter.
    pub fn note_newcomer(&mut self, index: usize) {
        let entity = self.agents[index].entity;
        self.agents[index].track.clear_of.clear();
        self.agents.iter_mut().for_each(|other| other.track.clear_of.retain(|&known| known != entity));
    }

    /// Between the nearest middles of the tiles that two cover.
    pub fn gap(&self, (a, at_a): (&Agent, Spot), (b, at_b): (&Agent, Spot)) -> f32 {
        let way = self.model.way(at_a, at_b);
        let spanned = way.clamp(Vec2::splat((1 - b.kind.size) as f32), Vec2::splat((a.kind.size - 1) as f32));
        self.model.distance(at_a.moved(spanned), at_b)
    }

    /// Their distance as a share of their summed radii, if both are discs.
    fn share_of_radii(&self, a: (&Agent, Spot), b: (&Agent, Spot)) -> Option<f32> {
        let radius = |agent: &Agent| self.game.get(agent.entity).map(Steering::radius);
        let centre =
            |(agent, spot): (&Agent, Spot)| spot.moved(Vec2::splat((agent.kind.size - 1) as f32 / 2.0));
        Some(self.model.distance(centre(a), centre(b)) / (radius(a.0)? + radius(b.0)?))
    }

    /// Physics bodies are the game's to keep apart, and one that is in the air cannot swerve.
    fn keeps_distance(&self, agent: &Agent) -> bool {
        agent.minds_others()
            && !matches!(agent.drive, Drive::Body(_))
            && !self.is_gone(agent.entity)
            && !agent.track.was_airborne
            && !self.is_airborne(agent)
    }

    pub fn judge_spacing(&mut self) {
        let (mut present, count) = (Vec::new(), self.agents.len());
        for index in 0..count {
            if self.keeps_distance(&self.agents[index]) {
                present.push(index);
            } else {
                self.note_newcomer(index);
            }
        }
        for (number, &first) in present.iter().enumerate() {
            for &second in &present[..number] {
                let judgement = if self.agents[first].is_in_crowd() {
                    self.judge_gap_in_crowd(first, second)
                } else {
                    self.judge_gap_of_discs(&self.agents[first], &self.agents[second])
                };
                self.record(first, judgement);
            }
        }
    }

    fn judge_gap_in_crowd(&mut self, first: usize, second: usize) -> Judgement<Option<Verdict>> {
        let (a, b) = (&self.agents[first], &self.agents[second]);
        if !b.is_in_crowd() {
            return Ok(None);
        }
        let (at_a, at_b, other) = (self.spot_of(a), self.spot_of(b), b.entity);
        let gap = self.gap((a, at_a), (b, at_b));
        if !a.track.clear_of.contains(&other) && !b.track.clear_of.contains(&a.entity) {
            let rests = |agent: &Agent, spot: Spot| {
                agent.track.start == Some(spot) && spot.point.distance(spot.point.round()) < ROUNDING
            };
            if gap > LONGEST_STEP || gap > 1.0 - ROUNDING && rests(a, at_a) && rests(b, at_b) {
                self.agents[first].track.clear_of.push(other);
            }
            return Ok(None);
        } else if gap > LONGEST_STEP {
            return Ok(None);
        }
        // One that only the game moves holds the middle of its tile, wherever on that it has been put. On a border it may be either.
        let held = |agent: &Agent, spot| match agent.drive {
            Drive::Nobody => self
                .model
                .tiles_at(spot, ROUNDING)
                .into_iter()
                .map(|it| self.model.lattice.middle(it))
                .collect(),
            _ => vec![spot],
        };
        let gaps = held(a, at_a)
            .into_iter()
            .flat_map(|at_a| held(b, at_b).into_iter().map(move |at_b| (at_a, at_b)))
            .map(|(at_a, at_b)| self.gap((a, at_a), (b, at_b)));
        let gap = gaps.reduce(f32::max).unwrap_or(gap);
        require(gap >= IN_CROWD - ROUNDING, || format!("it is {gap} from {other} of its crowd"))?;
        let covered = |agent: &Agent, spot| match self.model.tiles_at(spot, ROUNDING)[..] {
            [tile] => self.model.square(tile, agent.kind.size),
            _ => Vec::new(),
        };
        let shares = covered(a, at_a).iter().any(|tile| covered(b, at_b).contains(tile));
        require(!shares, || format!("it shares a tile with {other}")).map(|()| Some(Verdict::Apart))
    }

    fn judge_gap_of_discs(&self, a: &Agent, b: &Agent) -> Judgement<Option<Verdict>> {
        let Some(share) =
            self.share_of_radii((a, self.spot_of(a)), (b, self.spot_of(b))).filter(|&share| share < 1.5)
        else {
            return Ok(None);
        };
        // Those that were put on each other, or come out of a link together, need a moment to part.
        let before = self.share_of_radii((a, a.track.start.unwrap()), (b, b.track.start.unwrap())).unwrap();
        let is_thrown = a.track.pushed_for.max(b.track.pushed_for) > 0;
        if before < BETWEEN_DISCS
            || is_thrown
            || !self.minds(a, b)
            || !self.minds(b, a)
            || self.has_taken_link(a)
            || self.has_taken_link(b)
        {
            return Ok(None);
        }
        require(share >= BETWEEN_DISCS - ROUNDING, || {
            format!("its disc is {share} of the radii from {}", b.entity)
        })?;
        Ok(Some(Verdict::Apart))
    }

    fn overlaps(&self, agent: &Agent, spot: Spot, other: &Agent) -> bool {
        let (a, b) = ((agent, spot), (other, self.spot_of(other)));
        // One that the game has put between tiles holds only one of them.
        let is_near = |tile| self.gap(a, (other, self.model.lattice.middle(tile))) < IN_CROWD;
        let shares_tiles = || self.model.tiles_at(b.1, ROUNDING).into_iter().all(is_near);
        let is_too_near = || self.gap(a, b) < IN_CROWD && (other.drive != Drive::Nobody || shares_tiles());
        self.share_of_radii(a, b).map_or_else(is_too_near, |share| share < BETWEEN_DISCS)
    }

    /// One that was put on another has parted from it by the time that all rest, unless it has no room.
    pub fn judge_parting(&self, agent: &Agent) -> Judgement<()> {
        let is_alike =
            |other: &&Agent| self.keeps_distance(other) && other.is_in_crowd() == agent.is_in_crowd();
        let mut others = self.rivals(agent).filter(is_alike);
        let Some(other) = others.find(|other| self.overlaps(agent, self.spot_of(agent), other)) else {
            return Ok(());
        };
        let costs = self.model.for_agent(agent.entity, &agent.kind, &[]);
        let Some(tile) = self.tile_of(agent).filter(|&tile| costs.of(tile).is_some()) else { return Ok(()) };
        let is_free = |next| {
            let (from, to) = (self.spot_of(agent), self.model.lattice.middle(next));
            let bars_way = |other: &Agent| {
                let is_fixed = other.drive == Drive::Nobody || other.has(Trait::HoldsGround);
                let halfway = from.moved(self.model.way(from, to) / 2.0);
                agent.has(Trait::Steers)
                    && is_fixed
                    && !self.overlaps(agent, from, other)
                    && self.overlaps(agent, halfway, other)
            };
            !self.rivals(agent).any(|other| self.overlaps(agent, to, other) || bars_way(other))
        };
        let steps = NavDirection::ALL.into_iter().filter_map(|way| Some(costs.step(tile, way)?.0));
        // It takes no step that it cannot take back, and none into a zone.
        let has_room = steps
            .filter(|&next| costs.can_move(next, tile) && !costs.is_in_zone(next))
            .filter(|next| agent.kind.jump.is_none() || next.y == tile.y && costs.of(*next).is_some())
            .any(is_free);
        let is_legal = [agent, other].iter().all(|it| self.refusals_of_body(it, tile).is_empty());
        let can_move = agent.drive == Drive::Follower && is_legal;
        require(!(can_move && has_room), || {
            format!("it rests on top of {}, with room beside it", other.entity)
        })
    }
}
