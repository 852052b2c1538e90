//! Agents, drawn at random, and what the model remembers of each.

use bevy::prelude::*;
use bevy_tilenav::prelude::*;
use fastrand::Rng;

use super::acts::Part;
use super::bodies::Track;
use super::model::{Kind, Rule};
use super::orders::{Order, Sighting, pick};
use crate::game::{DOOR, WATER};

pub const MUD: Terrain = Terrain(3);
pub const THREAT: CostLayer = CostLayer(0);
pub const ALLIES: CostLayer = CostLayer(1);
pub const ZONES: CostLayer = CostLayer(2);
pub const AURA: (f32, f32) = (3.0, 1.5);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Drive {
    /// It has no follower, and stands where the game puts it.
    Nobody,
    Follower,
    /// The game moves it by its velocity, and by a drift in tiles a second.
    Body(Vec2),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trait {
    Avoids,
    HoldsGround,
    Slowed,
    WaitsAtLinks,
    WaitsAtJumps,
    HasAura,
    IsObstacle,
    Steers,
    /// It is a child of the deck.
    HasParent,
    /// It is a group, which has no body of its own.
    Leads,
    /// It is in that group, which gives it all its orders.
    Marches,
}

#[derive(Clone, Debug)]
pub struct Agent {
    pub entity: Entity,
    pub kind: Kind,
    pub drive: Drive,
    pub traits: Vec<Trait>,
    pub is_held: bool,
    /// For how many frames in a row it has claimed to be walking while its body was held.
    pub held_frames: u32,
    /// The last order, and the one for which its path or its failure is.
    pub asked: Option<Task>,
    pub answered: Option<Task>,
    /// The tiles that it was on or about to enter, each with the last frame when it was.
    pub stands: Vec<(NavPos, u32)>,
    /// Its tile in the last frame, unless the game has moved it since.
    pub stood: Option<NavPos>,
    pub last_move: u32,
    /// The ends of the link or the jump that the game is taking it through.
    pub crossing: Option<[NavPos; 2]>,
    pub track: Track,
}

/// An order, and how far it has got.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each can hold without the others")]
pub struct Task {
    pub order: Order,
    pub given: u32,
    pub leg: usize,
    /// Where the targets of each leg have lately been, with the last frame when they were.
    pub seen: Vec<((usize, Sighting), u32)>,
    /// Where they may have been when the present path was planned.
    pub pinned: Vec<Sighting>,
    pub answers: u32,
    pub last_arrival: Option<u32>,
    pub has_arrived: bool,
    pub is_partial: bool,
    pub is_crowded_out: bool,
    /// Whether its path may end where its move does, and its tour with that.
    pub may_be_cut: bool,
    /// For a group: whether a member has done its part, and so may have been taken away.
    pub has_member_arrived: bool,
    /// Where its path starts, if it has one.
    pub start: Option<NavPos>,
    /// Whether the agent had the same order before, so that it may count as a repeat.
    pub is_given_again: bool,
    /// Whether the game has ceased to repeat it.
    pub has_lapsed: bool,
    /// The floor to which `leaving_walls` is taking a platformer. That is the nearest one, whatever lies between.
    pub rescue: Option<NavPos>,
    /// The last tile that it entered, and the least that it can have paid to get there.
    pub walked: Option<(NavPos, f32)>,
    pub steps: Vec<[NavPos; 2]>,
}

impl Task {
    pub fn new(order: Order, frame: u32) -> Self {
        Self {
            order,
            given: frame,
            leg: 0,
            seen: vec![],
            pinned: vec![],
            answers: 0,
            last_arrival: None,
            has_arrived: false,
            is_partial: false,
            is_crowded_out: false,
            may_be_cut: false,
            has_member_arrived: false,
            start: None,
            is_given_again: false,
            has_lapsed: false,
            rescue: None,
            walked: None,
            steps: vec![],
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    FromAbove,
    /// The map has platforms and ladders, and many of its agents are platformers.
    FromTheSide,
}

impl Kind {
    pub fn draw(rng: &mut Rng, may_be_big: bool, view: View) -> Self {
        let rules = [
            vec![],
            vec![(WATER, Rule::Price(0.5)), (DOOR, Rule::Price(2.0))],
            vec![(DOOR, Rule::Ban), (MUD, Rule::Price(1.5))],
            vec![(Terrain::GROUND, Rule::Allow), (WATER, Rule::Allow), (MUD, Rule::Allow)],
        ];
        let jump = Jump::new(rng.u32(1..5), rng.u32(..4)).body_height(pick(rng, &[1, 1, 2]));
        let jump = (rng.u8(..30) < if view == View::FromTheSide { 20 } else { 1 }).then_some(jump);
        // These rule much else out, so they are rare, and mostly come together.
        let is_tactical = rng.u8(..5) == 0;
        let is_odd = jump.is_none() || rng.u8(..10) == 0;
        Self {
            diagonals: pick(
                rng,
                &[Diagonals::Never, Diagonals::Strict, Diagonals::OneSide, Diagonals::Always],
            ),
            size: if may_be_big && rng.u8(..7) == 0 { 2 } else { 1 },
            rules: pick(rng, &rules),
            climb: pick(rng, &[None, None, Some((1, 1)), Some((1, 2))]).filter(|_| is_odd),
            fears_threat: rng.u8(..3) == 0,
            passes_allies: is_tactical && rng.bool(),
            is_held_by_zones: is_tactical && rng.bool(),
            turn_cost: if is_tactical && is_odd && rng.bool() { 0.4 } else { 0.0 },
            jump,
        }
    }

    /// A disc that fits this kind, which from now on cuts no corners.
    pub fn make_disc(&mut self, rng: &mut Rng) -> Steering {
        if self.diagonals != Diagonals::Never {
            self.diagonals = Diagonals::Strict;
        }
        let steering = Steering::new(self.size as f32 / 2.0 - 0.1 - 0.2 * rng.f32());
        let (is_in, avoids) = if rng.u8(..6) == 0 { pick(rng, &[(2, 2), (2, 2), (1, 0)]) } else { (1, 1) };
        let steering = steering.priority((rng.u8(..5) == 0).into()).layers(is_in, avoids);
        if rng.bool() { steering.facing(Dir2::Y).turn_rate(6.0).acceleration(15.0) } else { steering }
    }

    pub fn obstacle(&self) -> NavObstacle {
        NavObstacle::new(Footprint::rect(self.size as u32, self.size as u32))
    }

    pub fn mover(&self) -> Mover {
        let mut plain = Mover::default().diagonals(self.diagonals).size(self.size as u32);
        if let Some((up, down)) = self.climb {
            plain = plain.climb(up, down);
        }
        if self.fears_threat {
            plain = plain.cost_layer(THREAT);
        }
        if self.passes_allies {
            plain = plain.pass_only(ALLIES);
        }
        if self.is_held_by_zones {
            plain = plain.ends_move_on(ZONES);
        }
        if self.turn_cost > 0.0 {
            plain = plain.turn_cost(self.turn_cost);
        }
        if let Some(jump) = self.jump {
            plain = plain.platformer(jump);
        }
        self.rules.iter().fold(plain, |mover, &(terrain, rule)| match rule {
            Rule::Price(price) => mover.terrain_cost(terrain, price),
            Rule::Ban => mover.ban(terrain),
            Rule::Allow => mover.only_on([terrain]),
        })
    }
}

impl Agent {
    pub fn draw(rng: &mut Rng, may_be_big: bool, view: View, usual: Option<Trait>) -> (Self, Vec<Part>) {
        use Trait::*;
        let (mut kind, drift) = (Kind::draw(rng, may_be_big, view), Vec2::from_angle(rng.f32() * 7.0) * 0.6);
        let drives = [Drive::Follower, Drive::Body(Vec2::ZERO), Drive::Body(drift), Drive::Nobody];
        let drive = drives[pick(rng, &[0, 0, 0, 0, 0, 0, 1, 1, 2, 3])];
        let chances = [
            (Avoids, 2),
            (HoldsGround, 5),
            (Slowed, 4),
            (WaitsAtLinks, 3),
            (WaitsAtJumps, 4),
            (HasAura, 6),
            (IsObstacle, 6),
            (Steers, 3),
        ];
        let mut traits: Vec<_> =
            chances.into_iter().filter(|chance| rng.u8(..chance.1) == 0).map(|chance| chance.0).collect();
        if let Some(usual) = usual.filter(|_| rng.u8(..5) > 0) {
            traits.retain(|&other| other != Avoids && other != Steers);
            traits.push(usual);
        }
        traits.retain(|&other| other != IsObstacle || drive != Drive::Nobody);
        traits.retain(|&other| other != Steers || kind.jump.is_none() || rng.u8(..6) == 0);
        let mut follow = FollowPath::new(4.0 + rng.f32() * 8.0);
        follow = if matches!(drive, Drive::Body(_)) { follow.velocity_only() } else { follow };
        let mut parts: Vec<Part> = vec![kind.mover().into()];
        if rng.u8(..3) == 0 {
            parts.push(NavTeam(rng.u32(..2)).into());
        }
        for feature in &traits {
            match feature {
                Steers => parts.push(kind.make_disc(rng).into()),
                Leads | Marches | HasParent => {}
                Avoids => parts.push(AvoidOthers.into()),
                HoldsGround => parts.push(HoldGround.into()),
                Slowed => follow = follow.slowed_by_cost(),
                WaitsAtLinks => follow = follow.waiting_at_links(),
                WaitsAtJumps => follow = follow.waiting_at_jumps(),
                HasAura => parts.push(ExtraCost::new(AURA.0, Footprint::radius(AURA.1)).into()),
                IsObstacle => parts.push(kind.obstacle().into()),
            }
        }
        if drive != Drive::Nobody {
            parts.push(follow.into());
        }
        (Self::new(kind, drive, traits), parts)
    }

    pub fn draw_group(rng: &mut Rng) -> (Self, Vec<Part>) {
        let formations = [
            Formation::block(2, 1.0),
            Formation::line(1.5),
            Formation::wedge(1.2),
            Formation::as_they_stand(),
        ];
        let kind = Kind::draw(rng, false, View::FromAbove);
        let parts = vec![pick(rng, &formations).into(), kind.mover().into()];
        (Self::new(kind, Drive::Nobody, vec![Trait::Leads]), parts)
    }

    fn new(kind: Kind, drive: Drive, traits: Vec<Trait>) -> Self {
        Self {
            entity: Entity::PLACEHOLDER,
            kind,
            drive,
            traits,
            is_held: false,
            held_frames: 0,
            asked: None,
            answered: None,
            stands: vec![],
            stood: None,
            last_move: 0,
            crossing: None,
            track: Track::default(),
        }
    }

    /// Whether others can be in its way.
    pub fn minds_others(&self) -> bool {
        self.has(Trait::Avoids) || self.has(Trait::Steers)
    }

    /// Whether it walks from tile to tile in the crowd.
    pub fn is_in_crowd(&self) -> bool {
        self.has(Trait::Avoids) && !self.has(Trait::Steers)
    }

    /// Returns whether it has the trait now.
    pub fn toggle(&mut self, feature: Trait) -> bool {
        let had = self.has(feature);
        self.traits.retain(|&other| other != feature);
        self.traits.extend((!had).then_some(feature));
        !had
    }

    pub fn has(&self, feature: Trait) -> bool {
        self.traits.contains(&feature)
    }
}
