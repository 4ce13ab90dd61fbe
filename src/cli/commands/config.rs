//! `config`.

use clap::Args;
use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::cli::ui::{BOLD, DIM, Report, Ui};
use crate::ops::config::{self, Configuration, Setting};

#[derive(Debug, Args)]
pub struct Config {
    /// Also say where each value came from, and what it does
    #[arg(long)]
    explain: bool,
}

#[derive(Serialize)]
struct Listing {
    #[serde(flatten)]
    configuration: Configuration,
    #[serde(skip)]
    explain: bool,
}

impl Config {
    pub fn run(&self, context: &Context, ui: &Ui) -> Result<Exit> {
        ui.show(&Listing {
            configuration: config::config(context)?,
            explain: self.explain,
        })
    }
}

impl Report for Listing {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        for Setting {
            key,
            value,
            source,
            about,
        } in &self.configuration.settings
        {
            let line = |value: &str| format!("{} = {}", ui.paint(BOLD, key), text::clean(value));
            if self.explain {
                out.push(format!(
                    "{}  ({})",
                    line(value.as_deref().unwrap_or("unset")),
                    text::clean(source)
                ));
                out.push(ui.paint(DIM, format_args!("    {about}")));
            } else {
                out.extend(value.as_deref().map(line));
            }
        }
    }
}
