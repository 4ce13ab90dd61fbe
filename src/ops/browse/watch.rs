//! Keeps a page current until the operation is cancelled.

use std::fs::OpenOptions;
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::json;
use snafu::ResultExt;

use super::acts::{Acts, Target};
use super::error::ListenSnafu;
use super::page::Reading;
use super::server::{Asked, Server};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::fs;
use crate::ops::sync::{Direction, sync};
use crate::page::Updates;
use crate::project::Project;
use crate::status::{Location, Reach, shareable};

/// The time between two fetches of each board, while a page may be open.
const FETCH_PAUSE: Duration = Duration::from_secs(30);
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
        let reading = Mutex::new(self.reading);
        let is_looked_at = AtomicBool::new(true);
        std::thread::scope(|scope| {
            // A watcher that fails ends its fetches too.
            let fetching = context.cancel_token().child();
            let quiet = Context::new(context.folder(), context.variables().clone()).with_cancel(fetching.clone());
            let (reading, is_looked_at) = (&reading, &is_looked_at);
            scope.spawn(move || keep_boards_fetched(&quiet, reading, is_looked_at));
            let watched = match &self.server {
                Some(server) => serve(context, server, reading, &self.path, is_looked_at),
                None => keep_file_current(context, reading, &self.path, is_looked_at),
            };
            fetching.cancel();
            watched
        })
    }
}

fn serve(
    context: &Context,
    server: &Server,
    reading: &Mutex<Reading>,
    redirect: &Path,
    is_looked_at: &AtomicBool,
) -> Result<()> {
    let acts = Acts::default();
    let answer = |answered: Result<serde_json::Value>| {
        let problem = |failure: crate::base::error::Failure| json!({ "problem": shareable(&failure.message) });
        answered.unwrap_or_else(problem).to_string()
    };
    server.serve(context.cancel_token(), &|asked| match asked {
        Asked::Page => {
            is_looked_at.store(true, Ordering::Relaxed);
            // Whoever can read the token can approve work, so it stays on disk no longer than it must.
            let _ = fs::remove(redirect);
            // An act that is listed as done must show in the board, so the acts are read first.
            let known = acts.all();
            let mut reading = reading.lock();
            reading.refresh(context);
            reading.show_acts(known);
            reading.html()
        }
        Asked::Work(name) => {
            let named = Target::named(&reading.lock(), name);
            let work = named.and_then(|(target, row)| target.work_of(context, row));
            answer(work.map(|work| json!({ "work": work })))
        }
        Asked::Decision(body) => answer(acts.begin(context, &mut reading.lock(), body).map(|()| json!({}))),
    });
    acts.wait();
    Ok(fs::remove(redirect)?)
}

fn keep_file_current(
    context: &Context,
    reading: &Mutex<Reading>,
    path: &Path,
    is_looked_at: &AtomicBool,
) -> Result<()> {
    let mut saved = Instant::now();
    loop {
        context.sleep(PAUSE);
        is_looked_at.store(true, Ordering::Relaxed);
        let mut reading = reading.lock();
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

/// A fetch that fails leaves the board as it was, and the page says how old that is.
fn keep_boards_fetched(context: &Context, reading: &Mutex<Reading>, is_looked_at: &AtomicBool) {
    while !context.is_cancelled() {
        if !is_looked_at.swap(false, Ordering::Relaxed) {
            context.sleep(PAUSE);
            continue;
        }
        let entities = reading
            .lock()
            .entities()
            .iter()
            .map(|entity| entity.location.clone())
            .collect();
        let mut locations: Vec<Location> = entities;
        locations.sort_by(|a, b| a.root.cmp(&b.root));
        locations.dedup_by(|a, b| a.root == b.root);
        for Location { root, plan, .. } in locations {
            let project = Project::at(context, Path::new(&root), plan).ok();
            if let Some(project) = project.filter(|project| project.repo.board_remote().remote().is_some()) {
                let _ = sync(&project, Direction::Fetch);
            }
        }
        context.sleep(FETCH_PAUSE);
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
