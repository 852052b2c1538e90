//! Runs a queue of searches in workers. The workers, and what each is given, depend only on counted
//! work, so the answers are the same on any number of threads.

use std::collections::VecDeque;

use bevy::ecs::entity::MapEntities;
use bevy::tasks::{ComputeTaskPool, TaskPool};
use tilenav::{Budget, Map, PathError, Search};

use super::agents::PlannerAgents;
use super::planner::{Answer, QueueEntry, SearchContext};
use super::sharing::Sharing;

const WORKERS: usize = 4;
/// The work of reading a request and handing out its answer.
pub(super) const HANDLING: u64 = 4000;
/// A worker with less than this is not worth a thread.
const WORTH_A_THREAD: u64 = 40_000;

#[derive(Clone, MapEntities)]
pub(super) struct Job {
    #[entities]
    pub context: SearchContext,
    pub search: Search,
    pub work: u64,
    /// Whether the agent has been moved since the search began, so that a failure may not be true of it.
    pub is_start_stale: bool,
    pub result: Option<Result<tilenav::Path, PathError>>,
}

impl Job {
    pub fn new(context: SearchContext, search: Search) -> Self {
        Self { context, search, work: 0, is_start_stale: false, result: None }
    }
}

#[derive(Clone, Default, MapEntities)]
struct Worker {
    /// Between rounds, at most one search that has paused.
    #[entities]
    jobs: Vec<Job>,
    spent: u64,
}

impl Worker {
    fn run(&mut self, map: &Map, sharing: Option<&Sharing>, allowance: u64) {
        let mut budget = Budget::new(allowance);
        for job in &mut self.jobs {
            let before = budget.spent();
            let shared = sharing.and_then(|sharing| sharing.path(map, job.search.query(), &mut budget));
            job.result = shared.map(Ok).or_else(|| job.search.run(map, &mut budget));
            budget.spend(if job.result.is_some() { HANDLING } else { 1 });
            job.work += budget.spent() - before;
            if job.result.is_none() || budget.is_spent() {
                break;
            }
        }
        self.spent = budget.spent();
    }
}

#[derive(Clone, Default, MapEntities)]
pub(super) struct Pool {
    #[entities]
    queue: VecDeque<QueueEntry>,
    #[entities]
    workers: [Worker; WORKERS],
    /// A running mean of the work of one search.
    typical: u64,
}

impl Pool {
    pub fn len(&self) -> usize {
        self.queue.len() + self.workers.iter().map(|worker| worker.jobs.len()).sum::<usize>()
    }

    pub fn enqueue(&mut self, entry: QueueEntry) {
        self.queue.push_back(entry);
    }

    pub fn put_back(&mut self, agents: &mut PlannerAgents, entries: &[QueueEntry]) {
        for &entry in entries.iter().rev() {
            agents.put_back(entry);
            self.queue.push_front(entry);
        }
    }

    /// Drops searches that nobody waits for. It also clears out cancelled entries, so that they
    /// do not pile up while there is no map.
    pub fn tidy(&mut self, agents: &mut PlannerAgents) {
        for index in 0..WORKERS {
            let paused = self.workers[index].jobs.pop();
            if let Some(mut job) = paused.filter(|job| agents.claim(job.context.entry).is_some()) {
                if agents.refresh(&mut job) {
                    self.workers[index].jobs.push(job);
                } else {
                    self.put_back(agents, &[job.context.entry]);
                }
            }
        }
        if agents.grid.status() == Err(PathError::NoMap) {
            self.queue.retain(|&entry| agents.claim(entry).is_some());
        }
    }

    /// Works until the queue is empty or the budget is spent, and returns what was spent.
    pub fn run(
        &mut self,
        agents: &mut PlannerAgents,
        mut sharing: Option<&mut Sharing>,
        budget: u64,
        answers: &mut Vec<Answer>,
    ) -> u64 {
        let mut spent = 0;
        while self.len() > 0 && spent < budget - budget / 16 {
            spent += self.deal(agents, sharing.as_deref_mut(), budget - spent, answers);
            let (map, shared) = (&agents.grid.map, sharing.as_deref());
            let busy = self.workers.iter().filter(|worker| !worker.jobs.is_empty()).count() as u64;
            let allowance = (budget.saturating_sub(spent) / busy.max(1)).max(budget / 64);
            let workers = self.workers.iter_mut().filter(|worker| !worker.jobs.is_empty());
            if busy > 1 && allowance >= WORTH_A_THREAD {
                ComputeTaskPool::get_or_init(TaskPool::default).scope(|scope| {
                    workers.for_each(|worker| scope.spawn(async move { worker.run(map, shared, allowance) }));
                });
            } else {
                workers.for_each(|worker| worker.run(map, shared, allowance));
            }
            spent += self.collect(agents, sharing.as_deref_mut(), answers);
        }
        spent
    }

    /// Gives each worker about as many searches as it can finish. Returns the work.
    fn deal(
        &mut self,
        agents: &mut PlannerAgents,
        mut sharing: Option<&mut Sharing>,
        budget: u64,
        answers: &mut Vec<Answer>,
    ) -> u64 {
        let each = (budget / WORKERS as u64 / self.typical.max(20_000)).clamp(1, 1024) as usize;
        let mut spent = 0;
        for turn in 0..each * WORKERS {
            let worker = turn % WORKERS;
            while self.workers[worker].jobs.len() <= turn / WORKERS && spent < budget {
                let Some(entry) = self.queue.pop_front() else { return spent };
                let answered = answers.len();
                let mut job = agents.prepare(entry, answers);
                let context =
                    job.as_ref().map(|job| &job.context).or(answers.get(answered).map(|it| &it.context));
                let reading = context.map_or(0, |context| context.terms.goal.work());
                spent += 200 + reading + HANDLING * (answers.len() - answered) as u64;
                // Each claim changes what the next may choose, so these searches cannot run side by side.
                if let Some(claimant) = job.as_mut().filter(|job| job.context.terms.claiming) {
                    let mut part = Budget::new(budget.saturating_sub(spent));
                    let result = claimant.search.run(&agents.grid.map, &mut part);
                    spent += part.spent() + HANDLING * u64::from(result.is_some());
                    if let Some((result, job)) = result.and_then(|result| Some((result, job.take()?))) {
                        match agents.conclude(job.context, result) {
                            Some(answer) => answers.push(answer),
                            None => self.put_back(agents, &[entry]),
                        }
                    }
                }
                let is_parked = |job: &Job| {
                    sharing.as_deref_mut().is_some_and(|sharing| sharing.parks(&agents.grid.map, job))
                };
                self.workers[worker].jobs.extend(job.filter(|job| !{ is_parked }(job)));
            }
        }
        spent
    }

    /// Takes the answers, and puts searches that never started back in the queue. Returns the work.
    fn collect(
        &mut self,
        agents: &mut PlannerAgents,
        mut sharing: Option<&mut Sharing>,
        answers: &mut Vec<Answer>,
    ) -> u64 {
        let (mut spent, mut unstarted) = (0, Vec::new());
        for worker in &mut self.workers {
            spent += std::mem::take(&mut worker.spent);
            for mut job in std::mem::take(&mut worker.jobs) {
                match job.result.take() {
                    Some(Err(_)) if job.is_start_stale && !job.context.entry.is_second_try => {
                        unstarted.push(QueueEntry { is_second_try: true, ..job.context.entry });
                    }
                    Some(result) => {
                        self.typical = (self.typical * 7 + job.work.min(1 << 24)) / 8;
                        if let Some(sharing) = &mut sharing {
                            sharing.tally(&agents.grid.map, &job, result.as_ref().ok());
                        }
                        let entry = job.context.entry;
                        match agents.conclude(job.context, result) {
                            Some(answer) => answers.push(answer),
                            None => unstarted.push(entry),
                        }
                    }
                    None if job.work > 0 => worker.jobs.push(job),
                    None => unstarted.push(job.context.entry),
                }
            }
        }
        unstarted.sort_unstable_by_key(|entry| entry.ticket);
        self.put_back(agents, &unstarted);
        spent
    }
}
