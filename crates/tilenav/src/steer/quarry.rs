//! What discs are after, and the flow fields that lead hordes there (Emerson 2013).

use super::disc::{Disc, Guide};
use super::{Flock, Target};
use crate::geometry::Vector;
use crate::limits::MAX_DISC_STEP;
use crate::{Budget, Feature, Field, Goal, Map, Mover, Pos};

/// So many discs with one quarry and one mover get a field, which is cheaper than their searches from then on.
const FEWEST: u32 = 100;
/// A field reaches so many steps for the root of each member, so that it has some hundred tiles for each.
const EXTENT: f32 = 13.0;
/// Seconds from the start of one field to that of the next, at the least.
const RENEWED_AFTER: f32 = 0.2;
/// The work on fields in a frame: for each member, and at the least.
const WORK_EACH: u64 = 30;
const LEAST_WORK: u64 = 250_000;
/// Seconds over which a quarry's velocity is smoothed, and the speed below which it counts as still.
const SMOOTHING: f32 = 0.1;
const STILL: f32 = 0.2;

/// The number of something that moves, and that discs are [sent after](super::Order::quarry).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QuarryId(u32);

#[derive(Clone, Debug)]
pub(super) struct Quarry {
    /// `None` while it is gone.
    pub target: Option<Target>,
    pub velocity: Vector,
    smoothed: Vector,
    pursuers: u32,
    pub hordes: Vec<Horde>,
}

/// Those after a quarry who move alike and have the same goal.
#[derive(Clone, Debug)]
pub(super) struct Horde {
    mover: Mover,
    /// As it would be round the tile (0, 0).
    goal: Goal,
    members: u32,
    /// The last complete field, and the one that is being built or will be next.
    pub field: Option<Field>,
    next: Option<Field>,
    is_building: bool,
    age: f32,
}

/// Whom a disc is after, and with which of its hordes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Chase {
    pub quarry: QuarryId,
    pub horde: Option<u16>,
}

impl QuarryId {
    /// A small number, for tables of your own.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

impl Horde {
    fn lead(&mut self, map: &Map, target: Option<Target>, seconds: f32, budget: &mut Budget) {
        // One that hovers round the threshold does not lose its field each time.
        let is_worth_it = self.members >= if self.field.is_some() { FEWEST / 2 } else { FEWEST };
        let goal = target.filter(|_| is_worth_it).and_then(|it| self.goal.moved_to(it.area.anchor()));
        let Some(goal) = goal else {
            self.field = None;
            self.next = None;
            self.is_building = false;
            return;
        };
        self.age += seconds;
        let is_current =
            self.field.as_ref().is_some_and(|field| *field.goal() == goal && field.is_current(map));
        if !self.is_building && !is_current && self.age >= RENEWED_AFTER {
            let ground = map.graph(&self.mover).map_or(1.0, |graph| graph.cheapest().max(1.0));
            let mut next = self.next.take().unwrap_or_else(|| Field::new(goal.clone(), self.mover.clone()));
            next.set_goal(goal);
            self.next =
                Some(next.max_cost(EXTENT * (self.members as f32).sqrt() * ground * self.mover.straight));
            self.is_building = true;
            self.age = 0.0;
        }
        let Some(next) = self.next.as_mut().filter(|_| self.is_building && !budget.is_spent()) else {
            return;
        };
        if next.update(map, budget).is_err() {
            self.field = None;
            self.is_building = false;
        } else if next.is_current(map) {
            std::mem::swap(&mut self.field, &mut self.next);
            self.is_building = false;
        }
    }
}

impl Flock {
    /// Adds something for discs to be sent after. [Tell](Self::move_quarry) where it is in every frame.
    pub fn add_quarry(&mut self) -> QuarryId {
        let (velocity, smoothed, hordes) = Default::default();
        QuarryId(self.quarries.insert(Quarry { target: None, velocity, smoothed, pursuers: 0, hordes }) as u32)
    }

    /// Tells where a quarry has got to in so many seconds, or that it is gone.
    pub fn move_quarry(&mut self, map: &Map, id: QuarryId, target: Option<Target>, seconds: f32) {
        let Some(quarry) = self.quarries.get_mut(id.index()) else { return };
        let way = std::mem::replace(&mut quarry.target, target).zip(target).and_then(|(old, new)| {
            let level = map
                .level(new.area.anchor().level)
                .filter(|level| level.level() == old.area.anchor().level)?;
            let [from, to] = [old, new].map(|it| it.middle(level.lattice));
            Some(Vector::from_point(level.lattice, level.delta(from.0, to.0)) + to.1 - from.1)
        });
        if seconds > 0.0 {
            let velocity =
                way.filter(|way| way.length() <= MAX_DISC_STEP).unwrap_or_default() * seconds.recip();
            quarry.smoothed += (velocity - quarry.smoothed).or_zero() * (seconds / SMOOTHING).min(1.0);
            quarry.velocity = if quarry.smoothed.length() > STILL { quarry.smoothed } else { Vector::ZERO };
        }
    }

    /// Removes a quarry unless some disc is after it, and tells whether it has. Its number is given out again.
    pub fn release_quarry(&mut self, id: QuarryId) -> bool {
        let is_free = self.quarries.get(id.index()).is_none_or(|quarry| quarry.pursuers == 0);
        if is_free {
            self.quarries.try_remove(id.index());
        }
        is_free
    }

    pub(super) fn lead_hordes(&mut self, map: &Map, seconds: f32) {
        let hordes = self.quarries.iter().flat_map(|(_, quarry)| &quarry.hordes);
        let work: u64 = hordes.map(|horde| WORK_EACH * u64::from(horde.members)).sum();
        let mut budget = Budget::new(work.max(LEAST_WORK));
        let mut hordes: Vec<_> = (self.quarries.iter_mut())
            .flat_map(|(_, Quarry { target, hordes, .. })| hordes.iter_mut().map(|horde| (*target, horde)))
            .filter(|(_, horde)| horde.members >= FEWEST || horde.field.is_some() || horde.next.is_some())
            .collect();
        // The one that has waited longest goes first.
        hordes.sort_by(|a, b| b.1.age.total_cmp(&a.1.age));
        for (target, horde) in hordes {
            horde.lead(map, target, seconds, &mut budget);
        }
    }
}

impl Disc {
    /// Ends its chase, and begins one after a quarry. With a goal it may join a horde.
    pub(super) fn set_chase(
        &mut self,
        quarries: &mut slab::Slab<Quarry>,
        new: Option<QuarryId>,
        goal: Option<&Goal>,
    ) {
        let old = self.chase.take();
        if let Some((chase, quarry)) =
            old.and_then(|chase| Some((chase, quarries.get_mut(chase.quarry.index())?)))
        {
            quarry.pursuers -= 1;
            chase.horde.inspect(|&index| quarry.hordes[usize::from(index)].members -= 1);
        }
        if let Some((id, quarry)) = new.and_then(|id| Some((id, quarries.get_mut(id.index())?))) {
            quarry.pursuers += 1;
            self.chase =
                Some(Chase { quarry: id, horde: goal.and_then(|goal| quarry.enlist(&self.mover, goal)) });
        }
        if self.chase != old || old.is_none_or(|old| old.horde.is_none()) {
            self.guide = Guide::Path;
        }
    }
}

impl Quarry {
    /// The horde that one more belongs to now.
    fn enlist(&mut self, mover: &Mover, goal: &Goal) -> Option<u16> {
        // A field knows neither which way each faces, nor where it may stay or must.
        let is_personal =
            [Feature::TurnCost, Feature::PassOnlyTiles, Feature::MoveEndingTiles].map(|it| mover.has(it));
        let goal =
            goal.moved_to(Pos::default()).filter(|_| !mover.has_exceptions() && is_personal == [false; 3])?;
        let index =
            self.hordes.iter().position(|horde| horde.mover == *mover && horde.goal == goal).unwrap_or_else(
                || {
                    let index =
                        self.hordes.iter().position(|horde| horde.members == 0).unwrap_or(self.hordes.len());
                    let horde = Horde {
                        mover: mover.clone(),
                        goal,
                        members: 0,
                        field: None,
                        next: None,
                        is_building: false,
                        age: RENEWED_AFTER,
                    };
                    if index < self.hordes.len() {
                        self.hordes[index] = horde;
                    } else {
                        self.hordes.push(horde);
                    }
                    index
                },
            );
        let number = u16::try_from(index).ok()?;
        self.hordes[index].members += 1;
        Some(number)
    }
}
