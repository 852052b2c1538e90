//! Many targets that are kept once, for any number of searches.

use std::hash::{BuildHasher, Hasher};
use std::sync::Arc;

use super::target;
use crate::geometry::{Extent, Point};
use crate::index::Graph;
use crate::store::{Cell, FixedMap, LevelLayout};
use crate::{Approach, Area, Goal, Lattice, Level, Map, Mover, Path, PathError, Pos, Relation};

/// Members are filed by squares of 8×8 lattice points.
pub(super) const SQUARE_BITS: i32 = 3;

/// Tells a member from the others. Of several that are as good, the lowest is chosen.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MemberId(pub u64);

/// One target of a [`GoalSet`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    id: MemberId,
    area: Area,
    /// The lattice box round it.
    extent: Extent,
}

impl Member {
    /// A member that covers a valid area, whose anchor lies on the near side of any joined edge.
    pub fn new(id: MemberId, area: Area, lattice: Lattice) -> Self {
        let (low, high) = area.bounds();
        Self {
            id,
            area,
            extent: Extent::at(area.anchor().level, lattice.point(area.anchor())).widened(low * -1, high),
        }
    }

    /// Which one it is.
    pub const fn id(&self) -> MemberId {
        self.id
    }

    /// What it covers.
    pub const fn area(&self) -> Area {
        self.area
    }

    pub(super) const fn extent(&self) -> Extent {
        self.extent
    }

    fn digest(&self) -> u64 {
        let mut hasher = foldhash::quality::FixedState::default().build_hasher();
        hasher.write_u64(self.id.0);
        self.area.hash_into(&mut hasher);
        hasher.finish()
    }
}

fn square_of(point: Point) -> Point {
    Point { x: point.x >> SQUARE_BITS, y: point.y >> SQUARE_BITS }
}

fn squares_under(extent: Extent) -> impl Iterator<Item = (Level, Point)> {
    Point::span(square_of(extent.low), square_of(extent.high)).map(move |square| (extent.level, square))
}

/// Targets by where they are. To add or remove one takes the same work however many there are.
#[derive(Clone, Debug, Default)]
pub struct GoalSet {
    /// Each is listed in every square that it reaches into.
    squares: FixedMap<(Level, Point), Arc<Vec<Member>>>,
    len: usize,
    digest: u64,
}

impl GoalSet {
    /// Adds a member whose id is not in the set.
    pub fn insert(&mut self, member: Member) {
        for square in squares_under(member.extent) {
            Arc::make_mut(self.squares.entry(square).or_default()).push(member);
        }
        self.len += 1;
        self.digest ^= member.digest();
    }

    /// Takes back an [`insert`](Self::insert).
    pub fn remove(&mut self, member: &Member) {
        for square in squares_under(member.extent) {
            let Some(members) = self.squares.get_mut(&square) else { return };
            let Some(place) = members.iter().rposition(|other| other == member) else { return };
            Arc::make_mut(members).swap_remove(place);
            if members.is_empty() {
                self.squares.remove(&square);
            }
        }
        self.len -= 1;
        self.digest ^= member.digest();
    }

    /// Whether it has no members.
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// A number that follows from its members and their places, and changes when any of those does.
    pub const fn digest(&self) -> u64 {
        self.digest
    }

    /// Each member once, in an order on which nothing may depend.
    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.squares.iter().flat_map(|(&(_, square), members)| {
            members.iter().filter(move |member| square_of(member.extent.low) == square)
        })
    }

    /// Calls `visit` at least once with each member that reaches into a box, and with the box as that member sees it.
    pub(super) fn visit_near(
        &self,
        level: LevelLayout,
        near: Extent,
        mut visit: impl FnMut(&Member, Extent),
    ) {
        let corner = level.lattice().pos(near.low, near.level);
        for low in level.shape.images(corner) {
            let near = Extent { low, high: near.high + (low - near.low), ..near };
            let mut meet = |members: &Arc<Vec<Member>>| {
                members
                    .iter()
                    .filter(|member| member.extent.meets(near))
                    .for_each(|member| visit(member, near));
            };
            if near.area() >> (2 * SQUARE_BITS) > self.squares.len() as u64 {
                self.squares.values().for_each(meet);
            } else {
                squares_under(near).filter_map(|square| self.squares.get(&square)).for_each(&mut meet);
            }
        }
    }
}

/// The members of one set that orders have claimed.
pub type Claims = std::collections::HashSet<MemberId, foldhash::fast::FixedState>;

/// What a [`Goal::Set`] asks for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SetGoal {
    /// The targets.
    pub set: Arc<GoalSet>,
    /// Where to end. A range may be at most [`MAX_MEMBER_RANGE`](crate::limits::MAX_MEMBER_RANGE), unless it is fled from.
    pub approach: Approach,
    /// Members of the set that do not count, unless it is a flight.
    pub claimed: Option<Arc<Claims>>,
    /// The one among those that does, and that wins a tie.
    pub own: Option<MemberId>,
    /// A member of the set that never counts, because it is the one who asks.
    pub asker: Option<MemberId>,
}

impl PartialEq for SetGoal {
    fn eq(&self, other: &Self) -> bool {
        let terms = |goal: &Self| (goal.set.digest, goal.set.len, goal.approach, goal.own, goal.asker);
        terms(self) == terms(other) && self.claimed == other.claimed
    }
}

impl SetGoal {
    /// With nothing claimed.
    pub const fn new(set: Arc<GoalSet>, approach: Approach) -> Self {
        Self { set, approach, claimed: None, own: None, asker: None }
    }

    /// Each member but the asker, in an order on which nothing may depend.
    pub fn others(&self) -> impl Iterator<Item = &Member> {
        self.set.members().filter(|member| Some(member.id) != self.asker)
    }

    /// The goal that a member of one tile would be.
    pub(super) fn for_tile(&self) -> Goal {
        self.approach.goal(Pos::default().into(), 1)
    }

    pub(super) fn check(&self) -> Result<(), PathError> {
        match self.for_tile() {
            flight if flight.is_flight() => flight.check(),
            goal if let Err(error) = goal.breadth() => Err(error),
            _ if self.set.len <= self.asker.into_iter().len() => Err(PathError::EmptyGoal),
            _ if self.free() == 0 => Err(PathError::AllClaimed),
            _ => Ok(()),
        }
    }

    /// How many members count.
    pub(super) fn free(&self) -> usize {
        let taken = |claimed: &Arc<Claims>| {
            claimed.len() - usize::from(self.own.is_some_and(|own| claimed.contains(&own)))
        };
        let is_asker_free = self.asker.is_some_and(|asker| self.is_unclaimed(asker));
        self.set.len.saturating_sub(self.claimed.as_ref().map_or(0, taken) + usize::from(is_asker_free))
    }

    pub(super) fn is_free(&self, member: &Member) -> bool {
        self.asker != Some(member.id) && self.is_unclaimed(member.id)
    }

    fn is_unclaimed(&self, member: MemberId) -> bool {
        self.own == Some(member) || self.claimed.as_ref().is_none_or(|claimed| !claimed.contains(&member))
    }

    /// The goal of each member that counts.
    pub(super) fn goals(&self, size: u32) -> impl Iterator<Item = Goal> {
        self.set
            .members()
            .filter(|member| self.is_free(member))
            .map(move |member| self.approach.goal(member.area, size))
    }

    /// A place of a member's goal lies no more steps from it than this, as the crow flies. `None` if it is measured on foot.
    pub(super) fn margin(&self, size: u32) -> Option<i32> {
        match self.for_tile().around() {
            Some((_, Relation::OnFoot { .. })) => None,
            Some((_, Relation::Within(range) | Relation::InSight(range) | Relation::Away(range))) => {
                Some((range * 1.001).min(1e7) as i32)
            }
            _ => Some(size as i32 - i32::from(self.approach != Approach::Beside)),
        }
    }

    /// The members that count, and whose goal holds on an open cell. The best comes first.
    pub(super) fn met_on(&self, graph: &Graph, cell: Cell) -> Vec<Member> {
        let (level, size, mut met) = (graph.layout().level_of(cell), graph.mover.size, Vec::new());
        let mut consider = |member: &Member| {
            if self.is_free(member) && target::is_met(graph, &self.approach.goal(member.area, size), cell) {
                met.push(*member);
            }
        };
        match self.margin(size) {
            Some(margin) => {
                let near = Extent::at(level.shape.level(), level.point(cell)).grown(margin, margin);
                self.set.visit_near(level, near, |member, _| consider(member));
            }
            None => self.set.members().for_each(consider),
        }
        met.sort_unstable_by_key(|member| (Some(member.id) != self.own, member.id));
        met.dedup();
        met
    }
}

impl Map {
    /// The member of a set that a path leads to, with the goal in which that member stands for the set. `None` if it leads to none.
    pub fn chosen_member(&self, mover: &Mover, goal: &Goal, path: &Path) -> Option<(Member, Goal)> {
        match goal {
            Goal::Set(set) if !goal.is_flight() && !path.is_partial() => {
                let graph = self.graph(mover).ok()?;
                let member = *set.met_on(&graph, graph.layout().cell(path.end())?).first()?;
                Some((member, set.approach.goal(member.area, mover.size)))
            }
            Goal::CheapestOf(goals) => {
                let index = path.goal_index()?;
                let ((member, narrowed), mut goals) =
                    (self.chosen_member(mover, goals.get(index)?, path)?, goals.to_vec());
                goals[index] = narrowed;
                Some((member, Goal::CheapestOf(goals.into())))
            }
            _ => None,
        }
    }
}
