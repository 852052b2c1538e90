use crate::PathError;
use crate::limits::{MAX_JUMP, MAX_UNIT_SIZE};

/// How a platformer jumps. Gravity pulls along -y.
///
/// It stands on open tiles over solid ones, and on platforms and ladders. A jump rises by up to `up` rows, crosses
/// in its top row, and comes down on the first floor below. It is offered only if the body fits all that way, and costs what
/// those tiles would cost to walk. One that does not rise pays for its take-off tile twice on top. A fall goes at most one
/// tile across.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Jump {
    up: u32,
    across: u32,
    body_height: u32,
    max_fall: Option<u32>,
}

impl Jump {
    /// Onto ledges up to `up` tiles higher, and over gaps up to `across` tiles wide.
    pub const fn new(up: u32, across: u32) -> Self {
        Self { up, across, body_height: 1, max_fall: None }
    }

    /// Makes the body so many tiles tall, if the mover's size is less. Its position is still that of its feet.
    #[must_use]
    pub const fn body_height(self, tiles: u32) -> Self {
        Self { body_height: tiles, ..self }
    }

    /// Never lands more than so many tiles below where it took off. By default it falls any distance.
    #[must_use]
    pub const fn max_fall(self, tiles: u32) -> Self {
        Self { max_fall: Some(tiles), ..self }
    }

    /// The highest ledge that it jumps onto.
    pub const fn up(self) -> u32 {
        self.up
    }

    /// The widest gap that it jumps over.
    pub const fn across(self) -> u32 {
        self.across
    }

    /// The [`body_height`](Self::body_height).
    pub const fn get_body_height(self) -> u32 {
        self.body_height
    }

    /// The [`max_fall`](Self::max_fall), if it has one.
    pub const fn get_max_fall(self) -> Option<u32> {
        self.max_fall
    }

    pub(super) fn check(self) -> Result<(), PathError> {
        let is_legal =
            self.up.max(self.across) <= MAX_JUMP && (1..=MAX_UNIT_SIZE).contains(&self.body_height);
        is_legal.then_some(()).ok_or(PathError::InvalidJump)
    }

    /// The most columns between take-off and landing.
    pub(crate) const fn span(self) -> i32 {
        self.across as i32 + 1
    }
}
