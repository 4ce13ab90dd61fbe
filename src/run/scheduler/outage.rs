//! Under `--wait`, a remote that does not answer is waited for, as a usage limit is.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::base::error::{Code, Failure};
use crate::base::time::Span;
use crate::run::Run;
use crate::run_log::Entry;

/// The waits double from this, in seconds, up to the longest.
const FIRST_WAIT: u32 = 2;
const LONGEST_WAIT: u32 = 300;
/// About eight hours for one job. A fault that outlasts them is not going to pass.
const MOST_WAITS: u32 = 100;

/// Counts the waits since a job last came to a proper end.
#[derive(Default)]
pub struct Outage(AtomicU32);

impl Outage {
    /// Waits a while if the remote is what failed and the run may wait. Says whether to try again.
    pub fn wait_out(&self, run: &Run<'_>, failure: &Failure) -> bool {
        if !run.request.wait || !matches!(failure.code, Code::RemoteUnknown | Code::PushPending) {
            return false;
        }
        // Jobs meet the same outage side by side.
        let waits = self.0.fetch_add(1, Ordering::Relaxed) / run.request.jobs as u32;
        let wait = Span::seconds((FIRST_WAIT << waits.min(8)).min(LONGEST_WAIT));
        let until = run.context.now().plus(wait);
        if waits >= MOST_WAITS || run.request.is_past_deadline(until) {
            return false;
        }
        let cause = failure.message.lines().next().unwrap_or_default();
        run.context.warn(format!("waiting for the remote: {cause}"));
        if let Some(recorder) = run.recorder.get() {
            let why = "the remote does not answer".to_owned();
            recorder.write(Entry::Paused { until, why });
        }
        run.context.sleep(wait.duration());
        true
    }

    pub fn end(&self) {
        self.0.store(0, Ordering::Relaxed);
    }
}
