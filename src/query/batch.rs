//! Many queries at once, spread over the compute task pool.

use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, ParallelSlice, TaskPool};
use tilenav::PathError;

use crate::{Mover, NavGrid, NavQuery, Path, PathRequest};

/// Searches differ much in length, so each thread gets several tasks.
const TASKS_A_THREAD: usize = 8;
/// Fewer searches than this are not worth a task.
const LEAST_IN_A_TASK: usize = 4;

fn in_parallel<T: Sync, A: Send + 'static>(
    questions: &[T],
    answer: impl Fn(&T) -> A + Send + Sync,
) -> Vec<A> {
    let pool = ComputeTaskPool::get_or_init(TaskPool::default);
    let size = questions.len().div_ceil(TASKS_A_THREAD * pool.thread_num().max(1)).max(LEAST_IN_A_TASK);
    if questions.len() <= size {
        return questions.iter().map(answer).collect();
    }
    let parts = questions.par_chunk_map(pool, size, |_, part| part.iter().map(&answer).collect::<Vec<A>>());
    parts.into_iter().flatten().collect()
}

impl NavGrid {
    /// [`solve`](Self::solve) for each request, on all threads of the compute task pool. The answers are in the
    /// order of the requests, and the same as they would be one by one.
    #[doc(alias = "batch")]
    pub fn solve_all(&self, mover: &Mover, requests: &[PathRequest]) -> Vec<Result<Path, PathError>> {
        in_parallel(requests, |request| self.solve(mover, request))
    }

    /// The same for [`path_cost`](Self::path_cost).
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_tilenav::prelude::*;
    /// let grid = NavGrid::from_text(GridLayout::default(), "..9..#.")?;
    /// let jobs = [0, 4, 6].map(|x| PathRequest::to(NavPos::new(x, 0)).starting_at(NavPos::new(1, 0)));
    /// assert_eq!(grid.path_costs(&Mover::default(), &jobs), [Ok(1.0), Ok(11.0), Err(PathError::Unreachable)]);
    /// # Ok::<(), BevyError>(())
    /// ```
    pub fn path_costs(&self, mover: &Mover, requests: &[PathRequest]) -> Vec<Result<f32, PathError>> {
        in_parallel(requests, |request| self.path_cost(mover, request))
    }
}

impl NavQuery<'_, '_> {
    /// [`solve`](Self::solve) for each entity and request, on all threads of the compute task pool. The answers
    /// are in the order of the requests.
    #[doc(alias = "batch")]
    pub fn solve_all(&self, requests: &[(Entity, PathRequest)]) -> Vec<Result<Path, PathError>> {
        in_parallel(requests, |(entity, request)| self.solve(*entity, request))
    }

    /// The same for [`path_cost`](Self::path_cost).
    pub fn path_costs(&self, requests: &[(Entity, PathRequest)]) -> Vec<Result<f32, PathError>> {
        in_parallel(requests, |(entity, request)| self.path_cost(*entity, request))
    }
}
