use std::process::Command;

use bevy::tasks::{ComputeTaskPool, TaskPoolBuilder};

/// Of every position in the seeded run. It changes only when agents are meant to move differently.
const HASH: &str = "hash 5988462755196035783";

/// A process has one task pool, so the test runs itself again for each size.
#[test]
fn results_are_the_same_on_any_number_of_threads() {
    if let Ok(threads) = std::env::var("POOL_THREADS") {
        let pool = ComputeTaskPool::get_or_init(|| {
            TaskPoolBuilder::new().num_threads(threads.parse().unwrap()).build()
        });
        assert_eq!(pool.thread_num().to_string(), threads);
        return println!("\nhash {}", crate::seeded_run::play());
    }
    let hashes = ["1", "2", "7"].map(|threads| {
        let mut run = Command::new(std::env::current_exe().unwrap());
        let output =
            run.args(["determinism::", "--nocapture"]).env("POOL_THREADS", threads).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        text.lines().find(|line| line.starts_with("hash ")).expect(&text).to_owned()
    });
    assert_eq!(hashes, [HASH; 3]);
}
