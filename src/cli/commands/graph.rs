//! `graph`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::cli::ui::{Report, Ui};
use crate::ops::graph::{self as ops, Drawn};
use crate::page::graph::{Format, Rows};

#[derive(Debug, Args)]
pub struct Graph {
    /// Mermaid for Markdown, or DOT for Graphviz
    #[arg(long, default_value = "mermaid")]
    format: Format,
    /// Leave out completed rows
    #[arg(long)]
    open: bool,
}

impl Graph {
    pub fn run(&self, context: &Context, ui: &Ui) -> Result<Exit> {
        let request = ops::Graph {
            format: self.format,
            rows: if self.open { Rows::Open } else { Rows::All },
        };
        ui.show(&ops::graph(context, request)?)
    }
}

impl Report for Drawn {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        out.push(self.graph.trim_end().to_owned());
    }
}
