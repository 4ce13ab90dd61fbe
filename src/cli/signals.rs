//! The only place that installs signal handlers.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::base::context::Context;
use crate::base::process::{Child, Scope};
use crate::base::text;

/// Prints the name of each signal that it was not started ignoring, since a shell cannot trap such a one.
const PROBE: &str = "for name in INT TERM HUP; do trap \"echo $name\" $name; kill -s $name $$; done; :";

/// From now on Ctrl-C, SIGTERM and SIGHUP cancel the operation, so that it can clean up, instead of ending us.
/// One that was ignored when we started, as under `nohup`, stays ignored.
pub fn cancel_on_signal(context: &Context) {
    // Asking the system itself takes unsafe code, and a child inherits what we ignore.
    let probe = Child::new(context, "/bin/sh").args(["-c", PROBE]).scope(Scope::Shared);
    let answer = probe.capture().ok().filter(|output| output.ended.is_success());
    let heeded = answer.map(|output| text::from_bytes(&output.stdout).into_owned());
    for (signal, name) in [(SIGINT, "INT"), (SIGTERM, "TERM"), (SIGHUP, "HUP")] {
        if heeded.as_ref().is_none_or(|heeded| heeded.contains(name)) {
            // Without the handler the signal kills us, and each process group's guard still ends its group.
            let _ = signal_hook::flag::register(signal, context.cancel_token().flag());
        }
    }
}
