//! Opens a file in the user's browser.

use std::path::Path;
use std::time::Duration;

use crate::base::context::Context;
use crate::base::process::{self, Child};

/// A command that has not failed after this long is taken for a running browser.
const PATIENCE: Duration = Duration::from_secs(2);

/// Tries each command in `BROWSER`, then the desktop's own. Says whether one of them worked, and notes it if none did.
pub fn open(context: &Context, path: &Path) -> bool {
    let chosen = context.var("BROWSER").unwrap_or_default();
    let mut commands = chosen.split(':').chain(usual_commands(context).iter().copied());
    let is_open = commands.any(|command| start(context, command, &path.to_string_lossy()));
    if !is_open {
        context.note("no browser could be started; open the page yourself, or set BROWSER");
    }
    is_open
}

fn usual_commands(context: &Context) -> &'static [&'static str] {
    let has_display = context.var_os("DISPLAY").is_some() || context.var_os("WAYLAND_DISPLAY").is_some();
    if cfg!(target_os = "macos") {
        &["open"]
    } else if has_display {
        &["wslview", "xdg-open"]
    } else {
        &["wslview"]
    }
}

/// `%s` marks the page's place in the command. Without one, the page comes last.
fn start(context: &Context, command: &str, page: &str) -> bool {
    let words = match process::find(context, command) {
        Some(_) => vec![command.to_owned()],
        None => shell_words::split(command).unwrap_or_default(),
    };
    let Some((program, rest)) = words.split_first() else {
        return false;
    };
    let mut args: Vec<_> = rest.iter().map(|word| word.replace("%s", page)).collect();
    if args == rest {
        args.push(page.to_owned());
    }
    Child::new(context, program)
        .args(args)
        .detach(PATIENCE)
        .unwrap_or(false)
}
