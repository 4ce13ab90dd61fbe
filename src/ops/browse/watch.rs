//! Keeps a page current until the operation is cancelled.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use snafu::ResultExt;

use super::error::ListenSnafu;
use super::page::Reading;
use super::server::Server;
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::fs;
use crate::page::Updates;
use crate::status::Reach;

/// The time between two readings for a file. With the page's own pause, it must leave a change under 3 seconds old.
const PAUSE: Duration = Duration::from_millis(500);
/// A file is rewritten this often though nothing changed, so that its page can tell that we are alive.
/// `script/live.js` relies on it.
const HEARTBEAT: Duration = Duration::from_secs(10);

pub struct Watcher {
    reading: Reading,
    /// The page, or with a server the file that leads to it.
    path: PathBuf,
    server: Option<Server>,
}

impl Watcher {
    /// One that rewrites a file.
    pub(super) fn of_file(context: &Context, reach: Reach, path: &Path) -> Result<Self> {
        let reading = Reading::new(context, reach, Updates::File)?;
        reading.save_as(context, path)?;
        Ok(Self {
            reading,
            path: path.to_owned(),
            server: None,
        })
    }

    /// One that reads the plans whenever a page asks, and so costs nothing while none is open.
    pub(super) fn serving(context: &Context, reach: Reach) -> Result<Self> {
        let reading = Reading::new(context, reach, Updates::Server)?;
        let path = reading.usual_path(context, "live.html")?;
        let server = Server::bind().context(ListenSnafu)?;
        write_redirect(&path, &server.url())?;
        Ok(Self {
            reading,
            path,
            server: Some(server),
        })
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn url(&self) -> Option<String> {
        self.server.as_ref().map(Server::url)
    }

    pub fn run(self, context: &Context) -> Result<()> {
        let Some(server) = self.server else {
            return keep_file_current(context, self.reading, &self.path);
        };
        let reading = Mutex::new(self.reading);
        server.serve(context.cancel_token(), &|| {
            let mut reading = reading.lock().unwrap_or_else(PoisonError::into_inner);
            reading.refresh(context);
            reading.html()
        });
        Ok(fs::remove(&self.path)?)
    }
}

fn keep_file_current(context: &Context, mut reading: Reading, path: &Path) -> Result<()> {
    let mut saved = Instant::now();
    loop {
        context.sleep(PAUSE);
        if context.is_cancelled() {
            reading.end_updates();
            return reading.save_as(context, path);
        }
        if reading.refresh(context) || saved.elapsed() >= HEARTBEAT {
            reading.save_as(context, path)?;
            saved = Instant::now();
        }
    }
}

/// The browser is given this private file and not the address, since every user can read a command's arguments.
fn write_redirect(path: &Path, url: &str) -> Result<(), fs::Error> {
    let html = format!(
        "<!doctype html>\n<meta http-equiv=\"refresh\" content=\"0; url={url}\">\n<a href=\"{url}\">Open the board</a>\n"
    );
    let write = || {
        path.parent().map(std::fs::create_dir_all).transpose()?;
        let mut options = OpenOptions::new();
        options.write(true).create(true).truncate(true).mode(0o600);
        options.open(path)?.write_all(html.as_bytes())
    };
    write().context(fs::WriteSnafu { path })
}
