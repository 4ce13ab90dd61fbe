//! `browse`: writes the board as a web page, opens it, and keeps it current.
//!
//! | File | Job |
//! |---|---|
//! | `page`, `works` | Read the plans, and the rows' work, into a page |
//! | `watch` | Keeps it current, in a file or through `server` |
//! | `acts` | Carries out what a person decides on a served page |

mod acts;
mod browser;
mod error;
mod page;
mod server;
mod watch;
mod works;

use std::path::PathBuf;

use serde::Serialize;

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::fs;
use crate::page::Updates;
use crate::status::Reach;
use page::Reading;
pub use watch::Watcher;

#[derive(Clone, Debug)]
pub struct Browse {
    pub reach: Reach,
    /// The file to write. With none, the page goes to the state folder and is opened.
    pub out: Option<PathBuf>,
}

/// Where the page is.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Written {
    /// The file that was written. Where there is a `url`, the file only leads there.
    pub path: String,
    /// Whether a browser was started on it.
    pub opened: bool,
    /// The page's address on this computer, under `--watch` without `--out`.
    pub url: Option<String>,
}

/// The page itself, under `--out -`.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Html {
    /// The whole file.
    pub html: String,
}

pub fn html(context: &Context, reach: Reach) -> Result<Html> {
    let html = Reading::new(context, reach, Updates::None)?.html();
    Ok(Html { html })
}

pub fn browse(context: &Context, request: Browse) -> Result<Written> {
    let reading = Reading::new(context, request.reach, Updates::None)?;
    let path = match &request.out {
        Some(out) => {
            reading.save_as(context, out)?;
            out.clone()
        }
        None => {
            let path = reading.usual_path(context, "html")?;
            fs::replace(&path, reading.html().as_bytes())?;
            path
        }
    };
    Ok(Written {
        opened: request.out.is_none() && browser::open(context, &path),
        path: path.to_string_lossy().into_owned(),
        url: None,
    })
}

/// Like [`browse`], but the page stays current for as long as the watcher runs.
pub fn watch(context: &Context, request: Browse) -> Result<(Written, Watcher)> {
    let watcher = match &request.out {
        Some(out) => Watcher::of_file(context, request.reach, out)?,
        None => Watcher::serving(context, request.reach)?,
    };
    let written = Written {
        opened: request.out.is_none() && browser::open(context, watcher.path()),
        path: watcher.path().to_string_lossy().into_owned(),
        url: watcher.url(),
    };
    Ok((written, watcher))
}
