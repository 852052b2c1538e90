use tilenav::PathError;

use crate::{Expansion, TileState};
use crate::{Mover, NavGrid, NavPos, Path, PathRequest};

/// A search that you run one tile at a time, on the same loop as every other.
///
/// ```
/// # use bevy_tilenav::{SearchStepper, TileState, prelude::*};
/// let grid = NavGrid::from_text(GridLayout::default(), "S.#.G\n.....")?;
/// let request = PathRequest::to(NavPos::new(4, 1)).starting_at(NavPos::new(0, 1)).heuristic(Heuristic::OCTILE);
/// let mut search = SearchStepper::new(&grid, &Mover::default(), &request)?;
/// while let Some(step) = search.step(&grid) {
///     assert!(matches!(search.tile(&grid, step.closed), TileState::Closed(_)));
/// }
/// assert_eq!(search.answer().unwrap()?.expanded(), search.expanded());
/// # Ok::<(), bevy::prelude::BevyError>(())
/// ```
#[derive(Debug)]
pub struct SearchStepper {
    stepper: tilenav::Stepper,
    order: PathRequest,
}

impl SearchStepper {
    /// A search with only its start on the open list. The request must say where it starts.
    ///
    /// # Errors
    /// If there is no map or no start, or the goal names an entity.
    pub fn new(grid: &NavGrid, mover: &Mover, request: &PathRequest) -> Result<Self, PathError> {
        let mut order = request.clone();
        let (query, _) = order.query(&grid.surroundings(mover, request)?)?;
        Ok(Self { stepper: tilenav::Stepper::new(&grid.map, query), order })
    }

    /// Expands one tile. `None` once there is an [`answer`](Self::answer), as when the open list has
    /// run dry. The search starts again if an edit has spoiled it.
    pub fn step(&mut self, grid: &NavGrid) -> Option<Expansion> {
        self.stepper.step(&grid.map).map(|step| step.map(NavPos::of))
    }

    /// The state of a tile, with its G, H, F and parent once it has been reached.
    pub fn tile(&self, grid: &NavGrid, pos: impl Into<NavPos>) -> TileState {
        self.stepper.tile(&grid.map, pos.into().core()).map(NavPos::of)
    }

    /// How many tiles have been expanded.
    pub fn expanded(&self) -> u32 {
        self.stepper.expanded()
    }

    /// The path or the reason why there is none, once the search has ended.
    pub fn answer(&self) -> Option<Result<Path, PathError>> {
        Some(self.stepper.answer()?.clone().map(|path| Path::new(path, self.order.clone())))
    }
}
