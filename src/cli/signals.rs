//! The only place that installs signal handlers.

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::base::context::Context;

/// From now on Ctrl-C, SIGTERM and SIGHUP cancel the operation, so that it can clean up, instead of ending us.
pub fn cancel_on_signal(context: &Context) {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Without the handler the signal kills us, and each process group's guard still ends its group.
        let _ = signal_hook::flag::register(signal, context.cancel_token().flag());
    }
}
