//! Shares the work of a frame between threads, in pieces that do not depend on their number.

use std::sync::Mutex;

use super::contacts::Contact;
use super::disc::Disc;
use super::{DiscId, Event};
use crate::geometry::Vector;

/// So many discs with consecutive numbers are one piece of work.
pub(super) const BATCH: usize = 512;

/// Calls a worker on any number of threads at once, and waits for them all. Each takes work until none is left.
pub type Threads<'a> = &'a dyn Fn(&(dyn Fn() + Sync));

/// Does all the work on the thread that asks for it.
pub const ONE_THREAD: Threads = &|worker| worker();

/// What the discs of a batch share.
#[derive(Clone, Debug, Default)]
pub(super) struct Batch {
    pub events: Vec<(DiscId, Event)>,
    /// The work that their searches may still do.
    pub search_budget: i64,
    /// Those who have a contact in this frame, with the velocities that they would take without.
    pub crowded: Vec<(DiscId, Vector)>,
    pub contacts: Vec<Contact>,
}

/// Each batch with its discs.
pub(super) fn deal<'a>(
    batches: &'a mut [Batch],
    slots: &'a mut [Option<Disc>],
) -> impl ExactSizeIterator<Item = (&'a mut Batch, impl Iterator<Item = (DiscId, &'a mut Option<Disc>)> + Send)>
+ DoubleEndedIterator
+ Send {
    let numbered =
        |(index, slots): (usize, &'a mut [Option<Disc>])| ((index * BATCH) as u32..).map(DiscId).zip(slots);
    batches.iter_mut().zip(slots.chunks_mut(BATCH).enumerate().map(numbered))
}

pub(super) fn run<T>(
    threads: Threads,
    jobs: impl ExactSizeIterator<Item = T> + DoubleEndedIterator + Send,
    work: impl Fn(T) + Sync,
) {
    // To wake a thread takes as long as a batch does.
    let threads = if jobs.len() > 2 { threads } else { ONE_THREAD };
    let jobs = Mutex::new(jobs);
    let caller = std::thread::current().id();
    threads(&|| {
        // The caller works from one end and all others from the other, so that a batch mostly stays in one cache.
        let is_caller = std::thread::current().id() == caller;
        let next = || if is_caller { jobs.lock().ok()?.next() } else { jobs.lock().ok()?.next_back() };
        std::iter::from_fn(next).for_each(&work);
    });
}
