//! The page of `browse`: one file that holds its data, its style and its script.
//!
//! | File | Job |
//! |---|---|
//! | `entity` | Gathers what the page shows of one plan, from its snapshot |
//! | `timeline` | Sets out a run's steps by job and time |
//! | `work` | Sets out a row's diff, with the verdict's doubts beside its lines |
//! | `act`, `next` | What can be decided on a served page; the commands that any page offers |
//! | `script/` | Draws that data in the browser. `types.js` declares its shape |

mod act;
mod entity;
pub mod graph;
mod next;
mod timeline;
mod work;

use std::collections::BTreeMap;

use clap::ValueEnum;
use serde::Serialize;

use crate::base::time::Stamp;
use crate::plan::Doubt;
use crate::status::{Concern, RowStatus, meaning_of};
pub use act::{Act, ActState, Decision};
pub use entity::Entity;
pub use next::{Aim, Next};
pub use work::Work;

const STYLE: &str = include_str!("page.css");
/// The files share one scope. Only `main.js` does anything as it loads.
const SCRIPT: &str = concat!(
    "\"use strict\";\n",
    include_str!("script/dom.js"),
    include_str!("script/format.js"),
    include_str!("script/state.js"),
    include_str!("script/search.js"),
    include_str!("script/parts.js"),
    include_str!("script/attention.js"),
    include_str!("script/rows.js"),
    include_str!("script/row.js"),
    include_str!("script/work.js"),
    include_str!("script/diff.js"),
    include_str!("script/decide.js"),
    include_str!("script/run.js"),
    include_str!("script/dependencies.js"),
    include_str!("script/side.js"),
    include_str!("script/board.js"),
    include_str!("script/live.js"),
    include_str!("script/main.js"),
);

/// Every version of the page has had these near its start.
const SIGNATURE: [&str; 2] = [
    r#"content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:;"#,
    " · git shadow</title>",
];

/// What the page shows. Two pages are equal when a reader would see no difference.
#[derive(Debug, PartialEq, Eq)]
pub struct Page {
    title: String,
    /// As JSON.
    data: String,
    /// As JSON. Each row's work is JSON in a string, so that only what is looked at has to be parsed.
    work: String,
}

/// Whether more is to come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Updates {
    /// The page requests nothing.
    None,
    /// Its file is being rewritten, so it reads that again.
    File,
    /// It came from our server, so it asks that again.
    Server,
}

/// How far a page can be trusted to be current.
#[derive(Clone, Debug, Serialize)]
pub struct Freshness {
    /// When its data was last read.
    pub read: Stamp,
    pub updates: Updates,
    /// Why a watcher cannot read the plan at present.
    pub problem: Option<String>,
    /// The decisions that its server has been sent, the oldest first.
    pub acts: Vec<Act>,
}

#[derive(Serialize)]
struct Data<'a> {
    entities: &'a [Entity],
    problems: &'a [String],
    statuses: BTreeMap<RowStatus, &'static str>,
    concerns: BTreeMap<Concern, &'static str>,
    doubts: BTreeMap<Doubt, &'static str>,
}

impl Page {
    /// `problems` has a line for each project that cannot be read. `work` is JSON, by `ENTITY ROW`.
    pub fn new(entities: &[Entity], problems: &[String], work: &BTreeMap<String, &str>) -> Self {
        let concerns = Concern::value_variants().iter();
        let statuses = RowStatus::value_variants().iter();
        let data = Data {
            entities,
            problems,
            statuses: statuses.map(|&status| (status, status.words())).collect(),
            concerns: concerns.map(|&kind| (kind, kind.label())).collect(),
            doubts: Doubt::ALL.map(|doubt| (doubt, meaning_of(doubt))).into(),
        };
        let title = match entities {
            [only] => &only.project,
            _ => "This computer",
        };
        Self {
            title: title.replace('&', "&amp;").replace('<', "&lt;"),
            data: embedded(&data),
            work: embedded(work),
        }
    }

    pub fn html(&self, freshness: &Freshness) -> String {
        let requests = match freshness.updates {
            Updates::None => "",
            Updates::File => "; connect-src 'self'; frame-src file:",
            Updates::Server => "; connect-src 'self'",
        };
        format!(
            include_str!("page.html"),
            requests = requests,
            title = self.title,
            style = STYLE,
            data = self.data,
            work = self.work,
            freshness = embedded(freshness),
            script = SCRIPT
        )
    }
}

/// Whether a file that starts so is a page that this program wrote, in any version.
pub fn is_ours(start: &str) -> bool {
    start.starts_with("<!doctype html>") && SIGNATURE.iter().all(|mark| start.contains(mark))
}

/// JSON with no `<` or `&` in it, so that all of it stays text. A browser reads that faster than it reads a script.
fn embedded(value: &impl Serialize) -> String {
    let json = serde_json::to_string(value).unwrap_or_default();
    json.replace('<', "\\u003c").replace('&', "\\u0026")
}
