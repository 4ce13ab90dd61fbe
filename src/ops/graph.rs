//! Draws the rows and their needs.

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::hint::{Command, hint};
use crate::page::graph::{Format, Rows, draw};
use crate::project::Project;
use crate::status::Snapshot;

/// Mermaid's defaults for `maxTextSize` and `maxEdges`. Past either it draws an error, and a diagram cannot raise them.
const MERMAID_MOST_CHARS: usize = 50_000;
const MERMAID_MOST_EDGES: usize = 500;

#[derive(Clone, Debug)]
pub struct Graph {
    pub format: Format,
    pub rows: Rows,
}

/// The rows and their needs, as text for a program that draws graphs.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Drawn {
    /// The language of `graph`.
    pub format: Format,
    /// The graph.
    pub graph: String,
}

pub fn graph(context: &Context, Graph { format, rows }: Graph) -> Result<Drawn> {
    let project = Project::open(context)?;
    let text = project.read()?;
    let snapshot = Snapshot::new(&project, &text);
    snapshot.warn_if_unclean(context);
    let graph = draw(&snapshot, format, rows)?;
    if format == Format::Mermaid
        && let Some(excess) = too_large_for_mermaid(&graph)
    {
        let dot = Command::new("graph").flag("format").word("dot");
        let fewer = if rows == Rows::All {
            "leave out completed rows with `--open`, or "
        } else {
            ""
        };
        context.warn(hint![
            format!("Mermaid will not draw this graph: {excess}; {fewer}use "),
            dot
        ]);
    }
    Ok(Drawn { format, graph })
}

fn too_large_for_mermaid(graph: &str) -> Option<String> {
    // JavaScript measures a text in UTF-16 units. A label cannot hold an arrow, since its `>` is escaped.
    let sizes = [
        (graph.encode_utf16().count(), MERMAID_MOST_CHARS, "characters"),
        (graph.matches(" --> ").count(), MERMAID_MOST_EDGES, "arrows"),
    ];
    let (size, most, unit) = sizes.into_iter().find(|(size, most, _)| size > most)?;
    Some(format!("it has {size} {unit}, and the limit is {most}"))
}
