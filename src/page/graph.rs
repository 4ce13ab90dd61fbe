//! Rows and their needs, as Mermaid or Graphviz text. An arrow leads from a need to the row that has it.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::text;
use crate::plan::Row;
use crate::status::{RowStatus, Snapshot, shareable};

const MOST_TEXT_CHARS: usize = 48;

/// How a node is drawn. Its label names the status too, so colour is never the only sign.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Look {
    /// Its place among Mermaid's class definitions.
    order: u8,
    class: &'static str,
    fill: &'static str,
    outline: &'static str,
}

impl Look {
    fn of(status: RowStatus) -> Self {
        let (order, class, fill, outline) = match status {
            RowStatus::Held => (0, "held", "#e0e0ff", "#4f46e5"),
            RowStatus::Ready => (1, "ready", "#d9f5e6", "#0b7a4b"),
            RowStatus::Waiting | RowStatus::Crowded => (2, "waiting", "#ffffff", "#667085"),
            RowStatus::Gated | RowStatus::NeedsPerson => (3, "gated", "#fdeecf", "#9a5b00"),
            RowStatus::Blocked | RowStatus::Broken => (4, "blocked", "#fde0e0", "#c42b2b"),
            RowStatus::NotLanded => (5, "proven", "#d7f1f8", "#0a7189"),
            RowStatus::Completed => (6, "completed", "#eceef1", "#b4bac5"),
            RowStatus::Unknown => (7, "unknown", "#ffffff", "#c42b2b"),
        };
        Self {
            order,
            class,
            fill,
            outline,
        }
    }
}

/// The language that a graph is written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Mermaid,
    Dot,
}

/// Which rows a graph has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    All,
    Open,
}

type Node<'a> = (&'a Row<'a>, RowStatus);

pub fn draw(snapshot: &Snapshot<'_>, format: Format, rows: Rows) -> Result<String> {
    let mut drawn = HashSet::new();
    let wanted = snapshot
        .rows()?
        .filter(|(row, _)| rows == Rows::All || !row.is_completed());
    let nodes: Vec<Node<'_>> = wanted.filter(|(row, _)| drawn.insert(row.id)).collect();
    let mut lines = format.opening(&nodes);
    if !snapshot.health().is_clean() {
        let comment = format.pick("%%", "//");
        lines.push(format!(
            "  {comment} The plan does not read clean, so rows may be missing."
        ));
    }
    let milestones = snapshot.plan.milestones();
    let place_of_milestone = |(row, _): &Node<'_>| {
        let line = snapshot.plan.milestone_of(row)?.line;
        Some(milestones.partition_point(|earlier| earlier.line < line))
    };
    for group in nodes.chunk_by(|a, b| place_of_milestone(a) == place_of_milestone(b)) {
        let place = place_of_milestone(&group[0]);
        lines.extend(place.map(|at| format.group_opening(at, &shareable(&milestones[at].heading()))));
        let indent = if place.is_some() { "    " } else { "  " };
        lines.extend(
            group
                .iter()
                .map(|&node| format!("{indent}{}", format.node(snapshot, node))),
        );
        lines.extend(place.map(|_| format.pick("  end", "  }").to_owned()));
    }
    let arrow = format.pick("-->", "->");
    for (row, _) in &nodes {
        let needs: BTreeSet<_> = row.needs().filter(|need| drawn.contains(need)).collect();
        lines.extend(
            needs
                .iter()
                .map(|&need| format!("  {} {arrow} {}", name(need), name(row.id))),
        );
    }
    if format == Format::Dot {
        lines.push("}".to_owned());
    }
    Ok(lines.join("\n") + "\n")
}

/// A bare id could be a number, or a keyword such as `node` or `call`.
fn name(id: RowId) -> String {
    format!("r_{}", id.bare())
}

impl Format {
    fn pick<T>(self, mermaid: T, dot: T) -> T {
        match self {
            Self::Mermaid => mermaid,
            Self::Dot => dot,
        }
    }

    fn opening(self, nodes: &[Node<'_>]) -> Vec<String> {
        match self {
            Self::Mermaid => {
                let used: BTreeSet<_> = nodes.iter().map(|&(_, status)| Look::of(status)).collect();
                let define = |look: Look| {
                    format!(
                        "  classDef {} fill:{},stroke:{},color:#171a21",
                        look.class, look.fill, look.outline
                    )
                };
                let mut lines = vec!["flowchart LR".to_owned()];
                lines.extend(used.into_iter().map(define));
                lines
            }
            Self::Dot => vec![
                "digraph plan {".to_owned(),
                "  graph [rankdir=LR, fontname=Helvetica, style=rounded, color=\"#b4bac5\"]".to_owned(),
                "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica, fontsize=11]".to_owned(),
            ],
        }
    }

    fn group_opening(self, at: usize, title: &str) -> String {
        let title = self.escaped(&text::bounded(title, 2 * MOST_TEXT_CHARS));
        match self {
            Self::Mermaid => format!("  subgraph m{at}[\"{title}\"]"),
            Self::Dot => format!("  subgraph cluster_{at} {{\n    label=\"{title}\""),
        }
    }

    fn node(self, snapshot: &Snapshot<'_>, (row, status): Node<'_>) -> String {
        let state = match (status, snapshot.claim_on(row.id)) {
            (RowStatus::Held, Some(claim)) => format!("held by {}", claim.seat),
            (RowStatus::NotLanded, _) => "proven, not landed".to_owned(),
            _ => status.words().to_owned(),
        };
        let head = self.escaped(&format!("{}{} {state}", row.id, if row.is_dod { " (DoD)" } else { "" }));
        let text = self.escaped(&text::bounded(&shareable(&row.text()), MOST_TEXT_CHARS));
        let name = name(row.id);
        let Look {
            class, fill, outline, ..
        } = Look::of(status);
        match self {
            Self::Mermaid => format!("{name}[\"{head}<br>{text}\"]:::{class}"),
            Self::Dot => format!("{name} [label=\"{head}\\n{text}\", fillcolor=\"{fill}\", color=\"{outline}\"]"),
        }
    }

    /// For the inside of a quoted label.
    fn escaped(self, text: &str) -> String {
        let text = text::clean(text);
        let mut escaped = String::new();
        for (at, c) in text.char_indices() {
            // Mermaid gives most punctuation a meaning somewhere, so only what is known to be plain stays.
            let is_plain = !c.is_ascii_punctuation() || ",.-/()'?!".contains(c) || (at, c) == (0, '~');
            let _ = match (self, c) {
                // Even as entities, `$$`, `fa:fa-x` and `\n` are read as markup. A word joiner breaks them up.
                (Self::Mermaid, '$' | ':' | '\\') if text[at + 1..].starts_with(['$', 'f', 'n']) => {
                    write!(escaped, "#{};#8288;", u32::from(c))
                }
                (Self::Mermaid, _) if !is_plain => write!(escaped, "#{};", u32::from(c)),
                (Self::Dot, '"' | '\\') => write!(escaped, "\\{c}"),
                (Self::Dot, '&') => escaped.write_str("&amp;"),
                _ => escaped.write_char(c),
            };
        }
        escaped
    }
}
