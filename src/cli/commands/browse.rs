//! `browse`.

use std::path::{Path, PathBuf};

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::cli::signals;
use crate::cli::ui::{Report, Ui};
use crate::ops::browse::{self as ops, Html, Written};
use crate::status::Reach;

#[derive(Debug, Args)]
pub struct Browse {
    /// Write it to this file, or with - to stdout, and do not open it
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Cover every project on this computer
    #[arg(long)]
    all: bool,
    /// Keep the page current until Ctrl-C
    #[arg(long)]
    watch: bool,
}

impl Browse {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let reach = if self.all { Reach::Computer } else { Reach::Here };
        if self.out.as_deref() == Some(Path::new("-")) {
            return ui.show(&ops::html(context, reach)?);
        }
        let request = ops::Browse { reach, out: self.out };
        if !self.watch {
            return ui.show(&ops::browse(context, request)?);
        }
        signals::cancel_on_signal(context);
        let (written, watcher) = ops::watch(context, request)?;
        ui.show(&written)?;
        context.note("keeping the page current; Ctrl-C stops");
        watcher.run(context)?;
        Ok(Exit::Done)
    }
}

impl Report for Written {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        let verb = match (self.opened, &self.url) {
            (true, _) => "Opened",
            (false, Some(_)) => "Serving",
            (false, None) => "Wrote",
        };
        out.push(format!(
            "{verb} {}",
            text::clean(self.url.as_ref().unwrap_or(&self.path))
        ));
    }
}

impl Report for Html {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        out.push(self.html.trim_end().to_owned());
    }
}
