//! How fast each member walks, so that the formation holds.

/// One that is ahead slows to no less than this share of the pace, so that the group never waits for ever.
const SLOWEST: f32 = 0.25;
/// One that is behind catches up at no more than this share, if it can.
const FASTEST: f32 = 1.5;
/// The share changes by 1 over so many tiles.
const GIVE: f32 = 2.0;
/// The group goes on when the last is within so many tiles, and does not wait for one who is so many behind most.
const CLOSE_BEHIND: f32 = 0.5;
const STRAGGLING: f32 = 24.0;
/// Shares are multiples of this, so that they seldom change.
const NOTCH: f32 = 0.125;

/// How far a member has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// The tiles that the middle of the formation would have walked, if the member were in its slot.
    pub progress: f32,
    /// Whether it is where the group has to file through, so that it must not hold up those behind.
    pub is_narrow: bool,
}

/// The progress of a group, and for each member the share of the group's pace at which it should walk.
pub fn pace_shares(standings: &[Standing]) -> (f32, impl Iterator<Item = f32>) {
    let mut progress: Vec<f32> = standings.iter().map(|standing| standing.progress).collect();
    progress.sort_by(f32::total_cmp);
    let middle = progress.get(progress.len() / 2).copied().unwrap_or(0.0);
    let last = progress.into_iter().find(|&progress| progress >= middle - STRAGGLING).unwrap_or(middle);
    let mark = middle.min(last + CLOSE_BEHIND);
    let share = move |standing: &Standing| {
        let share = ((1.0 + (mark - standing.progress) / GIVE) / NOTCH).round() * NOTCH;
        share.clamp(if standing.is_narrow { 1.0 } else { SLOWEST }, FASTEST)
    };
    (middle, standings.iter().map(share))
}
