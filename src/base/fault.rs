//! Places where a test build can be killed. A release build has none of this.

/// Dies by SIGKILL if `SHADOW_TEST_KILL` is this point's name, or its number among the points passed.
/// Panics if it is `panic at NAME`.
#[cfg(debug_assertions)]
pub fn point(name: &str) {
    use rustix::process::{Signal, getpid, kill_process};
    use std::sync::atomic::{AtomicUsize, Ordering};

    static PASSED: AtomicUsize = AtomicUsize::new(0);
    let number = PASSED.fetch_add(1, Ordering::Relaxed) + 1;
    let Some(at) = crate::base::context::Context::of_process().var("SHADOW_TEST_KILL") else {
        return;
    };
    assert!(at.strip_prefix("panic at ") != Some(name), "a test asked for a panic");
    if at == name || at.parse() == Ok(number) {
        let _ = kill_process(getpid(), Signal::KILL);
    }
}

#[cfg(not(debug_assertions))]
pub fn point(_name: &str) {}
