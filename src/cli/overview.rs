//! The program with no command.

use super::ui::{BOLD, DIM, Ui};
use crate::base::context::Context;
use crate::base::error::{Code, Exit};
use crate::ops::status::overview::{Overview, overview};

/// `None` outside a repository, where the help is all that there is to say.
pub fn show(context: &Context, ui: &Ui) -> Option<Exit> {
    let Overview { standing, next } = match overview(context) {
        Ok(overview) => overview,
        Err(failure) if failure.code == Code::NoRepository => return None,
        Err(failure) => return Some(ui.fail(&failure)),
    };
    let more = ui.paint(DIM, format_args!("`{} -h` lists the commands.", ui.program()));
    ui.print(format!(
        "{standing}\n{} {}\n{more}\n",
        ui.paint(BOLD, "Next:"),
        ui.word(&next)
    ));
    Some(Exit::Done)
}
