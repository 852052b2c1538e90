use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::limits::{MAX_FOOTPRINT, MAX_GOALS, MAX_MEMBER_RANGE, MAX_RANGE_ON_FOOT};
use crate::{Area, PathError, Pos, SetGoal};

/// Where a path may end. Members that are blocked or out of reach are skipped.
///
/// Ranges are inclusive and run between tile centres: a straight line on squares, a count of steps
/// on hexes. A big unit is measured from its bottom-left tile.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Goal {
    /// One tile.
    Tile(Pos),
    /// The cheapest of these tiles to reach.
    AnyOf(Arc<[Pos]>),
    /// A tile within `range` of `centre`, through walls too.
    Within { centre: Pos, range: f32 },
    /// A tile within `range` of `centre` from which it can be seen.
    InSight { centre: Pos, range: f32 },
    /// A place that shares a side, with no thin wall on it, with the rectangle that starts at `corner`.
    Beside { corner: Pos, width: u32, height: u32 },
    /// A tile at least `range` from `centre`, or on another level.
    Away { centre: Pos, range: f32 },
    /// The cheapest of these goals to reach. None may be `Away`, `CheapestOf` or of a range over
    /// [`MAX_MEMBER_RANGE`].
    CheapestOf(Arc<[Goal]>),
    /// A place in some `relation` to a target that covers an `area`. Range, sight and the closest tile
    /// count to any tile of the area.
    Around { area: Area, relation: Relation },
    /// The cheapest member of a set to reach, or a flight from all of them.
    Set(Arc<SetGoal>),
}

/// How the end of a path relates to the target of a [`Goal::Around`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Relation {
    /// The mover covers the tile in the target's middle.
    At,
    /// Some tile of the target is within this range, through walls too.
    Within(f32),
    /// Some tile of the target is within this range and can be seen.
    InSight(f32),
    /// Every tile of the target is at least this far away, or on another level.
    Away(f32),
    /// The nearest tile of the target is from `min` to `max` away. If it `needs_sight`, one within `max` can be seen.
    #[expect(missing_docs, reason = "described above")]
    Between { min: f32, max: f32, needs_sight: bool },
    /// The way from the target costs from `min` to `max` straight steps, by the mover's rules but for its size and its cost layers.
    /// With an infinite `max` it is a flight, and a tile that the target has no way to counts too.
    #[expect(missing_docs, reason = "described above")]
    OnFoot { min: f32, max: f32 },
}

/// Where a path is to end, whatever its target is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Approach {
    /// Sharing a side with the target. For a round one, that is a range of its radius plus one.
    Beside,
    /// In this relation to it.
    Related(Relation),
}

impl Approach {
    /// The goal of a mover of some size that approaches an area so.
    pub fn goal(self, area: Area, size: u32) -> Goal {
        let (corner, (_, high)) = (area.anchor(), area.bounds());
        match (self, area.radius()) {
            (Self::Beside, Some(radius)) => Goal::Within { centre: corner, range: radius + 1.0 },
            (Self::Beside, None) => {
                Goal::Beside { corner, width: (high.x + 1) as u32, height: (high.y + 1) as u32 }
            }
            (Self::Related(Relation::At), _) if area == corner.into() && size == 1 => Goal::Tile(corner),
            (Self::Related(relation), _) => Goal::Around { area, relation },
        }
    }
}

impl From<Pos> for Goal {
    fn from(pos: Pos) -> Self {
        Self::Tile(pos)
    }
}

impl Goal {
    /// Checks what can be checked without a map.
    ///
    /// # Errors
    /// If the goal is empty, has too many members, or its range is negative or NaN.
    pub fn check(&self) -> Result<(), PathError> {
        match *self {
            Self::AnyOf(ref tiles) if tiles.is_empty() => Err(PathError::EmptyGoal),
            Self::AnyOf(ref tiles) if tiles.len() > MAX_GOALS => Err(PathError::TooManyGoals),
            Self::Beside { width, height, .. } if width.min(height) == 0 => Err(PathError::EmptyGoal),
            Self::Beside { width, height, .. } if width.max(height) > MAX_FOOTPRINT => {
                Err(PathError::TooManyGoals)
            }
            Self::Around { area, .. } if !area.is_valid() => Err(PathError::TooManyGoals),
            Self::Around {
                relation: Relation::Between { min, max, .. } | Relation::OnFoot { min, max },
                ..
            } if !(0.0..=max).contains(&min) => {
                Err(PathError::InvalidRange(if max >= 0.0 { min } else { max }))
            }
            Self::Around { relation: Relation::OnFoot { min, max }, .. } => {
                let range = if max.is_finite() { max } else { min };
                if range > MAX_RANGE_ON_FOOT { Err(PathError::RangeTooLong(range)) } else { Ok(()) }
            }
            Self::Set(ref goal) => goal.check(),
            Self::CheapestOf(ref goals) => {
                let tiles = goals
                    .iter()
                    .try_fold(0, |sum, goal| goal.breadth().map(|tiles| tiles.saturating_add(sum)))?;
                match tiles {
                    0 => Err(PathError::EmptyGoal),
                    1..=MAX_GOALS if goals.len() <= MAX_GOALS => Ok(()),
                    _ => Err(PathError::TooManyGoals),
                }
            }
            _ => match self.around() {
                Some((_, Relation::Within(range) | Relation::InSight(range) | Relation::Away(range)))
                    if range.is_nan() || range < 0.0 =>
                {
                    Err(PathError::InvalidRange(range))
                }
                _ => Ok(()),
            },
        }
    }

    /// The target and the relation to it, for the goals that are given by range or sight. It leaves out any [minimum](Self::minimum).
    #[inline]
    pub(crate) fn around(&self) -> Option<(Area, Relation)> {
        match *self {
            Self::Within { centre, range } => Some((centre.into(), Relation::Within(range))),
            Self::InSight { centre, range } => Some((centre.into(), Relation::InSight(range))),
            Self::Away { centre, range } => Some((centre.into(), Relation::Away(range))),
            Self::Around { area, relation: Relation::Between { max, needs_sight, .. } } => {
                Some((area, if needs_sight { Relation::InSight(max) } else { Relation::Within(max) }))
            }
            Self::Around { area, relation } => Some((area, relation)),
            Self::Tile(_) | Self::AnyOf(_) | Self::Beside { .. } | Self::CheapestOf(_) | Self::Set(_) => None,
        }
    }

    /// The range below which a place does not count.
    #[inline]
    pub(crate) const fn minimum(&self) -> f32 {
        if let Self::Around { relation: Relation::Between { min, .. }, .. } = *self { min } else { 0.0 }
    }

    /// The same goal round a target that has gone to another tile; `None` if it has members, or is a flight.
    pub(crate) fn moved_to(&self, anchor: Pos) -> Option<Self> {
        Some(match *self {
            _ if self.is_flight() => return None,
            Self::Tile(_) => Self::Tile(anchor),
            Self::Within { range, .. } => Self::Within { centre: anchor, range },
            Self::InSight { range, .. } => Self::InSight { centre: anchor, range },
            Self::Beside { width, height, .. } => Self::Beside { corner: anchor, width, height },
            Self::Around { area, relation } => Self::Around { area: area.moved_to(anchor), relation },
            Self::AnyOf(_) | Self::Away { .. } | Self::CheapestOf(_) | Self::Set(_) => return None,
        })
    }

    /// The one area to which the closest tile is measured, unless the goal has members.
    pub(crate) fn area(&self) -> Option<Area> {
        match *self {
            Self::Tile(pos) => Some(pos.into()),
            Self::Beside { corner, width, height } => Some(Area::rect(corner, width, height)),
            _ => self.around().map(|(area, _)| area),
        }
    }

    /// Whether those who are sent here can only stand round each other.
    pub(crate) fn is_one_place(&self) -> bool {
        matches!(self, Self::Tile(_) | Self::Around { relation: Relation::At, .. })
    }

    /// Equal goals hash alike.
    pub(crate) fn hash_into(&self, hasher: &mut impl Hasher) {
        std::mem::discriminant(self).hash(hasher);
        self.area().inspect(|area| area.hash_into(hasher));
        match (self, self.around()) {
            (Self::AnyOf(tiles), _) => tiles.hash(hasher),
            (Self::CheapestOf(goals), _) => goals.iter().for_each(|goal| goal.hash_into(hasher)),
            (_, Some((_, Relation::OnFoot { min, max }))) => (min.to_bits(), max.to_bits()).hash(hasher),
            (
                _,
                Some((
                    _,
                    relation @ (Relation::Within(range) | Relation::InSight(range) | Relation::Away(range)),
                )),
            ) => {
                (std::mem::discriminant(&relation), range.to_bits(), self.minimum().to_bits()).hash(hasher);
            }
            _ => {}
        }
    }

    /// Whether it leads away from its target.
    pub fn is_flight(&self) -> bool {
        match self {
            Self::Set(goal) => goal.for_tile().is_flight(),
            _ => matches!(
                self.around(),
                Some((_, Relation::Away(_) | Relation::OnFoot { max: f32::INFINITY, .. }))
            ),
        }
    }

    /// Whether an edit far from the tiles of the goal can change which they are.
    pub(crate) fn depends_on_surroundings(&self) -> bool {
        match self {
            Self::CheapestOf(goals) => goals.iter().any(Self::depends_on_surroundings),
            Self::Set(goal) => goal.for_tile().depends_on_surroundings(),
            _ => matches!(self.around(), Some((_, Relation::InSight(_) | Relation::OnFoot { .. }))),
        }
    }

    /// About how many tiles a member of [`Goal::CheapestOf`] lists.
    #[inline]
    pub(super) fn breadth(&self) -> Result<usize, PathError> {
        match *self {
            Self::Tile(_) => Ok(1),
            Self::Beside { width: 1, height: 1, .. } => Ok(4),
            _ => self.breadth_in_general(),
        }
    }

    fn breadth_in_general(&self) -> Result<usize, PathError> {
        match (self, self.around()) {
            (Self::AnyOf(tiles), _) => Ok(tiles.len()),
            (Self::Beside { width, height, .. }, _) => self.check().map(|()| 2 * (width + height) as usize),
            _ if self.is_flight() || matches!(self, Self::CheapestOf(_)) => Err(PathError::MemberTooWide),
            (Self::Set(goal), _) => goal.for_tile().breadth().map(|_| goal.free()),
            (
                _,
                Some((
                    area,
                    Relation::Within(range) | Relation::InSight(range) | Relation::OnFoot { max: range, .. },
                )),
            ) => match self.check() {
                Ok(()) if range > MAX_MEMBER_RANGE => Err(PathError::MemberTooWide),
                checked => checked.map(|()| tiles_round(area, range)),
            },
            _ => self.check().map(|()| 1),
        }
    }
}

/// The number of tiles in the box that holds all within a short range of an area.
pub(super) fn tiles_round(area: Area, range: f32) -> usize {
    let ((low, high), margin) = (area.bounds(), 2 * range as usize + 1);
    ((high.x - low.x) as usize + margin) * ((high.y - low.y) as usize + margin)
}
