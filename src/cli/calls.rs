//! The arguments and the wording that the commands which call a model share.

use std::io::{IsTerminal, Read};

use clap::Args;
use unicode_width::UnicodeWidthStr;

use super::ui::{DIM, Report, Ui};
use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::base::time::Span;
use crate::engine::Engine;
use crate::engine::calls::{Choices, Error, ReportedFailure, Usage};

#[derive(Debug, Args)]
pub struct Which {
    /// claude, codex, cursor-agent or pi [default: the first that is fit and logged in]
    #[arg(long)]
    engine: Option<Engine>,
    /// The model, as the engine names it
    #[arg(long)]
    model: Option<String>,
}

impl Which {
    pub fn choices(self, timeout: Option<Span>, max_usd: Option<f64>) -> Choices {
        Choices {
            engine: self.engine,
            model: self.model,
            timeout: timeout.map(Span::duration),
            max_usd,
            ..Choices::default()
        }
    }
}

pub fn dollars(given: &str) -> Result<f64, &'static str> {
    let amount = given.trim().trim_start_matches('$').parse().ok();
    amount
        .filter(|amount: &f64| amount.is_finite() && *amount > 0.0)
        .ok_or("not a positive number of dollars")
}

/// Reads a little more than `most`, so that the operation can refuse a text that is too long.
pub fn read_stdin(context: &Context, what: &'static str, most: usize) -> Result<String> {
    if std::io::stdin().is_terminal() {
        context.note(format!("type the {what}, then Ctrl-D"));
    }
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(most as u64 + 4).read_to_end(&mut bytes);
    read.map_err(|source| Error::Stdin { what, source })?;
    Ok(text::from_bytes(&bytes).into_owned())
}

/// Shows a report, then the failure in it, if any, as every error is shown.
pub fn show(ui: &Ui, report: &impl Report, trouble: Option<&ReportedFailure>) -> Result<Exit> {
    let exit = ui.show(report)?;
    let Some(ReportedFailure { message, hint, .. }) = trouble else {
        return Ok(exit);
    };
    let exit = if exit == Exit::Done { Exit::Refused } else { exit };
    ui.complain(message, hint);
    Ok(exit)
}

/// Columns under a heading. The last is not padded, so it may be long.
pub fn table<const N: usize>(
    out: &mut Vec<String>,
    ui: &Ui,
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) {
    let rows: Vec<_> = [heading.map(str::to_owned)]
        .into_iter()
        .chain(rows.map(|row| row.map(|cell| text::clean(&cell).into_owned())))
        .collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or_default());
    for (at, row) in rows.iter().enumerate() {
        let padded = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width() + 2)));
        let line = padded.collect::<String>().trim_end().to_owned();
        out.push(if at == 0 { ui.paint(DIM, line) } else { line });
    }
}

/// Small amounts keep their digits.
pub fn cost(usage: &Usage) -> Option<String> {
    usage.cost_usd.map(|cost| {
        if cost < 0.1 && cost > 0.0 {
            format!("${cost:.4}")
        } else {
            format!("${cost:.2}")
        }
    })
}

/// `3 calls, 3300 tokens, $0.0180`.
pub fn used(usage: &Usage) -> String {
    spent(
        usage.calls,
        usage.tokens.input.saturating_add(usage.tokens.output),
        usage.cost_usd,
    )
}

/// [`used`], from the figures of an event.
pub fn spent(calls: usize, tokens: u64, cost_usd: Option<f64>) -> String {
    let mut parts = vec![text::count(calls, "call")];
    if tokens > 0 {
        parts.push(format!("{tokens} tokens"));
    }
    parts.extend(cost(&Usage {
        cost_usd,
        ..Usage::default()
    }));
    parts.join(", ")
}
