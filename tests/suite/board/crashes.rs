//! Kills the real program at every fault point of every command that writes the board.

use crate::support::jobs::JOBS;

fn kill_everywhere(has_remote: bool) {
    std::thread::scope(|scope| {
        for job in JOBS.iter().filter(|job| has_remote || job.line != "sync") {
            scope.spawn(move || {
                for point in 1.. {
                    let repo = job.prepare(has_remote);
                    let run = repo.with("SHADOW_TEST_KILL", point.to_string()).shadow(job.line);
                    if run.code.is_some() {
                        run.ok();
                        return assert!(point > 2, "`{}` has too few fault points", job.line);
                    }
                    let finished = std::panic::catch_unwind(|| job.finish(&repo));
                    assert!(finished.is_ok(), "`{}` killed at point {point}", job.line);
                }
            });
        }
    });
}

#[test]
fn on_a_local_board() {
    kill_everywhere(false);
}

#[test]
fn with_a_remote() {
    kill_everywhere(true);
}
