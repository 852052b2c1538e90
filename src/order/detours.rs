/// Agents that carry extra costs can turn each other round for ever. After so many longer ways in a
/// row that brought it no nearer, one keeps to the way that it is on.
const MOST_DETOURS: u32 = 3;

/// The longer ways that an agent has taken by choice, since it was last nearer to its goal than ever.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Detours {
    count: u32,
    shortest: Option<f64>,
}

impl Detours {
    /// Tells whether the agent may change from a way of one length to another.
    pub fn allow(&mut self, old: f64, new: f64) -> bool {
        if self.shortest.is_none_or(|shortest| old < shortest - 0.5) {
            *self = Self { count: 0, shortest: Some(old) };
        }
        let is_longer = new > old + 0.5;
        self.count += u32::from(is_longer);
        !is_longer || self.count <= MOST_DETOURS
    }
}
