//! `review`.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::base::time::Span;
use crate::cli::args::Row;
use crate::cli::calls::{Which, dollars, show, used};
use crate::cli::ui::{BAD, DIM, Report, Ui};
use crate::engine::calls::Choices;
use crate::engine::calls::review::{Finding, Severity};
use crate::ops::review::{ReviewRow, Reviewed, review};

#[derive(Debug, Args)]
pub struct Review {
    #[command(flatten)]
    row: Row,
    /// Review all that differs from this commit [default: the row's own changes]
    #[arg(long, value_name = "COMMIT")]
    base: Option<String>,
    #[command(flatten)]
    which: Which,
    /// Allow the engine's web tools
    #[arg(long)]
    network: bool,
    /// End each lens's call after this long [default: 15m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Span>,
    /// A dollar limit that the lenses share, for an engine that has one
    #[arg(long, value_name = "N", value_parser = dollars)]
    max_usd: Option<f64>,
}

impl Review {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let choices = Choices {
            network: self.network,
            ..self.which.choices(self.timeout, self.max_usd)
        };
        crate::cli::signals::cancel_on_signal(context);
        let request = ReviewRow {
            row: self.row.required()?,
            base: self.base,
            choices,
        };
        let reviewed = review(context, request)?;
        show(ui, &reviewed, reviewed.error.as_ref())
    }
}

pub fn line(finding: &Finding, ui: &Ui) -> String {
    if finding.severity == Severity::High {
        ui.paint(BAD, finding)
    } else {
        finding.to_string()
    }
}

impl Report for Reviewed {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let review = &self.review;
        if review.lenses.is_empty() {
            return;
        }
        out.extend(review.findings.iter().map(|finding| line(finding, ui)));
        let cut = if review.total > review.findings.len() {
            format!(", {} shown", review.findings.len())
        } else {
            String::new()
        };
        let (found, lenses) = (text::count(review.total, "finding"), text::list(&review.lenses, 8));
        out.push(format!(
            "{}: {found}{cut} for {lenses} {}",
            self.row,
            ui.paint(DIM, format_args!("({})", used(&review.usage)))
        ));
    }
}
