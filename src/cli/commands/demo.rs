//! `demo`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::cli::ui::{BAD, BOLD, DIM, ID, Report, Ui};
use crate::ops::demo::{self, Played, Request, Scene};

#[derive(Debug, Args)]
pub struct Demo {
    /// Keep the temporary repositories, to try more commands in
    #[arg(long)]
    keep: bool,
}

impl Demo {
    pub fn run(&self, context: &Context, ui: &Ui) -> Result<Exit> {
        crate::cli::signals::cancel_on_signal(context);
        let mut scenes = Vec::new();
        let kept = demo::play(context, Request { keep: self.keep }, |scene| {
            if !ui.is_json() {
                ui.print(drawn(&scene, scenes.last(), ui));
            }
            scenes.push(scene);
        })?;
        ui.show(&Played { scenes, kept })
    }
}

fn drawn(scene: &Scene, previous: Option<&Scene>, ui: &Ui) -> String {
    match scene {
        Scene::Said { say } => {
            format!(
                "{}{}\n",
                if previous.is_none() { "" } else { "\n" },
                ui.paint(BOLD, format_args!("# {say}"))
            )
        }
        Scene::Ran {
            clone,
            command,
            exit,
            stdout,
            stderr,
        } => {
            let mut lines = vec![format!(
                "{} {}",
                ui.paint(DIM, format_args!("{clone}$")),
                ui.paint(ID, command)
            )];
            lines.extend(stderr.lines().map(|line| ui.paint(DIM, text::clean(line))));
            lines.extend(stdout.lines().map(|line| text::clean(line).into_owned()));
            lines.extend((*exit != 0).then(|| ui.paint(BAD, format_args!("(exit {exit})"))));
            lines.join("\n") + "\n"
        }
    }
}

impl Report for Played {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let place = match &self.kept {
            Some(folder) => format!("The clones are in {}.", text::clean(&folder.to_string_lossy())),
            None => "The temporary folder is gone.".to_owned(),
        };
        out.push(String::new());
        out.push(ui.paint(
            BOLD,
            format_args!(
                "# {place} Run `{} init` in a repository of yours to start.",
                ui.program()
            ),
        ));
    }
}
