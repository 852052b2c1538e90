//! How fast each member walks, so that the formation holds.

/// One that is ahead slows to no less than this share of the pace, so that the group never waits for ever.
const SLOWEST: f32 = 0.25;
/// The same in a tile crowd, and the tiles by which one may be ahead there before it slows at all.
const SLOWEST_IN_CROWD: f32 = 0.75;
const CROWD_SLACK: f32 = 1.0;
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
    /// Whether it is in a tile crowd. There a slow step blocks two tiles for long, so it is held back less.
    pub claims_tiles: bool,
}

/// The progress of a group, and for each member the share of the group's pace at which it should walk.
pub fn pace_shares(standings: &[Standing]) -> (f32, impl Iterator<Item = f32>) {
    let mut progress: Vec<f32> = standings.iter().map(|standing| standing.progress).collect();
    progress.sort_by(f32::total_cmp);
    let middle = progress.get(progress.len() / 2).copied().unwrap_or(0.0);
    let last = progress.into_iter().find(|&progress| progress >= middle - STRAGGLING).unwrap_or(middle);
    let mark = middle.min(last + CLOSE_BEHIND);
    let share = move |standing: &Standing| {
        let lead = standing.progress - mark;
        let (lead, slowest) = match standing {
            Standing { is_narrow: true, .. } => (lead, 1.0),
            Standing { claims_tiles: true, .. } => (lead - lead.clamp(0.0, CROWD_SLACK), SLOWEST_IN_CROWD),
            _ => (lead, SLOWEST),
        };
        (((1.0 - lead / GIVE) / NOTCH).round() * NOTCH).clamp(slowest, FASTEST)
    };
    (middle, standings.iter().map(share))
}
