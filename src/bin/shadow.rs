//! `shadow` is a short name for `git-shadow`, and only starts it. It does not link the library, which would double
//! the slowest step of a build.

use std::env;
use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

/// Installed beside this program.
const PROGRAM: &str = "git-shadow";

fn main() -> ExitCode {
    let this = env::current_exe().and_then(|path| path.canonicalize());
    let program = this.map_or(PROGRAM.into(), |this| this.with_file_name(PROGRAM));
    // Hints spell their commands with the name that the program was started by.
    let error = Command::new(&program)
        .arg0("shadow")
        .args(env::args_os().skip(1))
        .exec();
    let _ = writeln!(
        io::stderr(),
        "error: cannot start {}: {error}\nhint: install the package again: {PROGRAM} belongs beside this program",
        program.display()
    );
    ExitCode::from(2)
}
