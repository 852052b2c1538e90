use std::sync::Arc;

use crate::limits::{MAX_FOOTPRINT, MAX_GOALS, MAX_MEMBER_RANGE};
use crate::{PathError, Pos};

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
            Self::Within { range, .. } | Self::InSight { range, .. } | Self::Away { range, .. }
                if range.is_nan() || range < 0.0 =>
            {
                Err(PathError::InvalidRange(range))
            }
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
            _ => Ok(()),
        }
    }

    /// About how many tiles a member of [`Goal::CheapestOf`] lists.
    fn breadth(&self) -> Result<usize, PathError> {
        match *self {
            Self::Tile(_) => Ok(1),
            Self::AnyOf(ref tiles) => Ok(tiles.len()),
            Self::Beside { width, height, .. } => self.check().map(|()| 2 * (width + height) as usize),
            Self::Within { range, .. } | Self::InSight { range, .. } => match self.check() {
                Ok(()) if range > MAX_MEMBER_RANGE => Err(PathError::MemberTooWide),
                checked => checked.map(|()| (2 * range as usize + 1).pow(2)),
            },
            Self::Away { .. } | Self::CheapestOf(_) => Err(PathError::MemberTooWide),
        }
    }

    /// How many places the distance to the goal is measured from.
    pub(crate) fn places(&self) -> usize {
        match self {
            Self::AnyOf(tiles) => tiles.len(),
            Self::CheapestOf(goals) => goals.iter().map(Self::places).sum(),
            _ => 1,
        }
    }
}
