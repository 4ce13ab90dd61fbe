//! Starts an engine for one request, and reads its stream to the end.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::adapter::{self, Adapter, Launch, Site};
use super::fault::Fault;
use super::home::Home;
use super::monitor::{CallMonitor, OnProgress};
use super::sandbox::{self, Access, Caches, Fence, Network, Rules, Sandbox};
use super::settings::{DeniedReads, UserSettings};
use super::stream::Parser;
use super::{Answer, Engine, Error, ErrorKind, Metering, Purpose, Request, Scratch, environment};
use crate::base::context::Context;
use crate::base::error::with_causes;
use crate::base::process::{self, Child, Ended, Stream, VariableChanges};
use crate::git::Repo;

/// How long an engine may stay after its last word.
const LINGER: Duration = Duration::from_secs(3);

/// The folders that exist for one call.
struct Folders<'a> {
    empty: &'a Path,
    /// The engine's own settings folder.
    home: &'a Path,
    /// What an evaluation may write besides its copy.
    writable: Vec<PathBuf>,
    fence: Fence,
}

/// How one call is started.
struct Invocation {
    launch: Launch,
    /// The whole command, which for an evaluation begins with our sandbox.
    argv: Vec<OsString>,
    dir: PathBuf,
}

/// An installed engine.
pub struct Runner {
    pub(super) context: Context,
    engine: Engine,
    program: PathBuf,
    pub(super) adapter: &'static dyn Adapter,
    /// codex's catalog of models, asked for once.
    catalog: OnceLock<Option<Value>>,
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner")
            .field("engine", &self.engine)
            .field("program", &self.program)
            .finish_non_exhaustive()
    }
}

impl Runner {
    /// Finds this engine's program, with no fallback to another engine. `SHADOW_CLAUDE_BIN`,
    /// `SHADOW_CODEX_BIN`, `SHADOW_CURSOR_BIN` and `SHADOW_PI_BIN` override PATH.
    pub fn new(engine: Engine) -> Result<Self, Error> {
        Self::find(&Context::of_process(), engine)
    }

    /// [`Runner::new`], with the context's variables and cancel token.
    pub(crate) fn find(context: &Context, engine: Engine) -> Result<Self, Error> {
        adapter::of(engine)?;
        let var = engine.program_var().unwrap_or_default();
        let named = context.var_os(var);
        let found = process::find(context, named.as_deref().unwrap_or(engine.name().as_ref()));
        let program = found.ok_or_else(|| {
            let why = match named {
                Some(_) => format!("{var} names no program"),
                None => "it is not on PATH".into(),
            };
            Error::of(engine, ErrorKind::Missing, &why)
        })?;
        Self::with_program(context, engine, context.absolute(program))
    }

    /// Uses the program at this path as the engine.
    pub fn at(engine: Engine, program: impl AsRef<Path>) -> Result<Self, Error> {
        let context = Context::of_process();
        Self::with_program(&context, engine, context.absolute(program))
    }

    /// The program need not exist, so this also serves to show how a missing one would be started.
    pub(crate) fn with_program(context: &Context, engine: Engine, program: PathBuf) -> Result<Self, Error> {
        Ok(Self {
            context: context.clone(),
            engine,
            program,
            adapter: adapter::of(engine)?,
            catalog: OnceLock::new(),
        })
    }

    /// Which engine this is.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// The program's path.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// Makes one call and waits for it. However it ends, the engine's process group ends with it,
    /// even if this process is killed.
    pub fn run(&self, request: &Request) -> Result<Answer, Error> {
        self.call(request, None)
    }

    /// The same engine, whose calls end when `context` is cancelled.
    pub(crate) fn within(&self, context: &Context) -> Self {
        Self {
            context: self.context.with_cancel(context.cancel_token().clone()),
            program: self.program.clone(),
            catalog: self.catalog.clone(),
            ..*self
        }
    }

    pub(crate) fn metering(&self) -> Metering {
        if self.engine.capabilities().dollar_limit {
            Metering::Limited
        } else {
            Metering::Reported
        }
    }

    /// Everything that can be known to fail before a call starts.
    pub(crate) fn check(&self, request: &Request) -> Result<(), Error> {
        self.checked_settings(request).map(drop)
    }

    /// The files that the user's or the project's rules keep from this engine in the request's folder.
    pub(crate) fn denied_reads(&self, request: &Request) -> Result<DeniedReads, Error> {
        Ok(self.settings(Some(request))?.denied_reads)
    }

    /// The usual credentials under HOME, less those that this engine logs in with.
    pub(crate) fn foreign_credentials(&self) -> Result<Vec<PathBuf>, Error> {
        let own = self.settings(None)?.credential_folders;
        let mut paths = sandbox::credentials(&self.context);
        let settings_folder = self.adapter.facts().settings_folder(&self.context).unwrap_or_default();
        paths.retain(|path| !own.iter().any(|folder| path.ends_with(folder)) && !settings_folder.starts_with(path));
        Ok(paths)
    }

    /// The command that [`Runner::run`] would start. Nothing is started or written.
    pub(crate) fn argv(&self, request: &Request) -> Result<Vec<OsString>, Error> {
        let scratch = Scratch::example(&self.context);
        let (dir, git_dir) = self.checkout_of(request);
        let folders = Folders {
            empty: &self.context.temp_dir().join("EMPTY"),
            home: &scratch.join("home"),
            writable: vec![scratch.clone()],
            fence: Fence::of(&sandbox::rules_for(&self.context, &request.reach, &dir, &git_dir)),
        };
        Ok(self.invocation(request, &self.settings(Some(request))?, folders)?.argv)
    }

    pub(super) fn call(&self, request: &Request, on_progress: Option<&mut OnProgress<'_>>) -> Result<Answer, Error> {
        let started = Instant::now();
        let settings = self.checked_settings(request)?;
        let empty = tempfile::Builder::new()
            .prefix("shadow-")
            .tempdir_in(self.context.temp_dir())
            .map_err(Error::setup)?;
        let home = self.own_home(request.purpose, &settings)?;
        let mut vars = self.vars(&settings, home.as_ref())?;
        vars.extend(request.vars.iter().map(|(name, value)| (name.into(), value.clone())));
        let (root, git_dir) = self.checkout_of(request);
        let mut sandbox = None;
        let mut fence = Fence::default();
        if request.purpose == Purpose::Work {
            let sandbox = sandbox.insert(Sandbox::new(&self.context, &request.reach, &root, &git_dir)?);
            // claude keeps the sockets of its own sandbox there.
            if self.engine != Engine::Claude {
                sandbox.hide_shared_folders();
            }
            sandbox.reveal_program(&self.program);
            let mut changes = VariableChanges::from([("PATH".into(), self.context.var_os("PATH"))]);
            changes.extend(request.for_commands.clone());
            let search_path = changes.get(OsStr::new("PATH")).cloned().flatten();
            fence = sandbox.fence(&search_path.unwrap_or_default())?;
            changes.append(&mut fence.variables);
            fence.variables = changes;
            vars.extend(environment::named_by_user(&self.context, &request.reach.variables));
        }
        let mut folders = Folders {
            empty: empty.path(),
            home: home.as_ref().map_or(empty.path(), |home| &home.path),
            writable: home.iter().flat_map(Home::writable).collect(),
            fence,
        };
        if let Some(home) = home.as_ref().filter(|_| request.purpose == Purpose::Evaluation) {
            vars.extend(["TMPDIR", "CLAUDE_CODE_TMPDIR"].map(|name| (name.into(), home.tmp.clone().into())));
            // The set-up has filled these.
            let caches = Caches::of(&self.context, &root, &git_dir);
            sandbox::make_folders(&caches.writable());
            folders.writable.extend(caches.writable());
            let places = caches.variables(&self.context, &request.reach).into_iter();
            vars.extend(places.map(|(name, folder)| (name.into(), folder.into())));
        }
        let Invocation { launch, argv, dir } = self.invocation(request, &settings, folders)?;
        for (name, text) in launch.files.iter().chain(&self.catalog_file(request, &settings)?) {
            match &home {
                Some(home) => home.write(name, text).map_err(Error::setup)?,
                None => std::fs::write(empty.path().join(name), text).map_err(Error::setup)?,
            }
        }
        vars.extend(launch.vars.into_iter().map(|(name, value)| (name.into(), value)));
        if self.context.is_cancelled() {
            return Err(Error::of(self.engine, ErrorKind::Interrupted, ""));
        }
        let monitor = CallMonitor::new(request, &vars, on_progress);
        let mut child = Child::new(&self.context, &argv[0])
            .args(&argv[1..])
            .dir(dir)
            .only_env(vars)
            .stdin(request.stdin(self.engine.capabilities().structured_output, &launch.preface))
            .timeout(request.timeout.saturating_sub(started.elapsed()));
        // These have no sandbox of their own, so their commands get what they get.
        if request.purpose == Purpose::Evaluation || self.engine == Engine::Pi {
            child = child.changing_env(request.for_commands.clone());
        }
        self.read(child, monitor)
    }

    /// The request's folder, and the git folder of the repository that it is a checkout or a copy of.
    fn checkout_of(&self, request: &Request) -> (PathBuf, PathBuf) {
        let Some(dir) = request.folder() else {
            return Default::default();
        };
        let repo = Repo::at(&self.context, request.origin.as_deref().unwrap_or(dir));
        let git_dir = repo.map_or_else(|_| dir.join(".git"), |repo| repo.common_dir().to_owned());
        (dir.to_owned(), git_dir)
    }

    /// What applies of the user's settings, and with a request also of its project's. They are read for each call.
    pub(super) fn settings(&self, request: Option<&Request>) -> Result<UserSettings, Error> {
        let folder = self.adapter.facts().settings_folder(&self.context);
        UserSettings::read(&self.context, self.engine, folder.as_deref(), request)
    }

    /// The engine's own settings folder, if it gets one for this purpose.
    pub(super) fn own_home(&self, purpose: Purpose, settings: &UserSettings) -> Result<Option<Home>, Error> {
        if !self.adapter.wants_own_home(purpose) {
            return Ok(None);
        }
        let home = Home::new(&self.context, self.adapter.facts()).map_err(Error::setup)?;
        for (name, text) in &settings.files {
            home.write(name, text).map_err(Error::setup)?;
        }
        Ok(Some(home))
    }

    /// The engine's environment, for a call and for a probe alike. Of two values for one name, the later stands.
    pub(super) fn vars(
        &self,
        settings: &UserSettings,
        home: Option<&Home>,
    ) -> Result<Vec<(OsString, OsString)>, Error> {
        let facts = self.adapter.facts();
        let mut patterns: Vec<_> = facts.vars.split_whitespace().chain([facts.home_var]).collect();
        patterns.extend(settings.passed_vars.iter().map(String::as_str));
        let mut vars = environment::allowed(&self.context, &patterns);
        vars.extend(settings.vars.iter().map(|(name, value)| (name.into(), value.into())));
        let Some(home) = home else { return Ok(vars) };
        vars.push((facts.home_var.into(), home.path.clone().into()));
        if !facts.unwanted_in_home.is_empty() {
            let folder = home.user_folder_without(self.context.home().as_deref(), facts.unwanted_in_home);
            vars.push(("HOME".into(), folder.map_err(Error::setup)?.into()));
        }
        Ok(vars)
    }

    fn checked_settings(&self, request: &Request) -> Result<UserSettings, Error> {
        request.check_for(self.engine)?;
        // Without it claude would answer, and be paid, with every one of its commands failed. A missing program it
        // reports by itself, and codex brings its own.
        let works_in_wrapper = request.purpose == Purpose::Work
            && matches!(self.engine, Engine::Claude | Engine::Codex)
            && sandbox::wrapper(&self.context).is_ok();
        if works_in_wrapper || request.purpose == Purpose::Evaluation {
            sandbox::working_wrapper(&self.context)
                .map_err(|why| Error::of(self.engine, ErrorKind::Sandbox, &why).unless_interrupted(&self.context))?;
        }
        let settings = self.settings(Some(request))?;
        self.catalog_file(request, &settings)?;
        Ok(settings)
    }

    fn invocation(
        &self,
        request: &Request,
        settings: &UserSettings,
        folders: Folders<'_>,
    ) -> Result<Invocation, Error> {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let empty = real(folders.empty);
        let dir = request.folder().map_or(empty.clone(), real);
        let site = Site {
            context: &self.context,
            settings,
            program: &self.program,
            real_program: &real(&self.program),
            dir: &dir,
            empty: &empty,
            home: folders.home,
            fence: &folders.fence,
        };
        let mut launch = self.adapter.launch(request, &site);
        let mut argv = Vec::new();
        if request.purpose == Purpose::Evaluation {
            let mut rules = Rules::new(Network::Open);
            rules.add(Access::Write, &folders.writable);
            rules.add(Access::Write, [&empty, &dir]);
            rules.add(Access::Hide, &request.hidden);
            rules.add(Access::Hide, settings.denied_reads.existing(&dir));
            let sandbox = sandbox::wrapper(&self.context);
            argv.push(
                sandbox
                    .map_err(|why| Error::of(self.engine, ErrorKind::Sandbox, &why))?
                    .into(),
            );
            argv.extend(sandbox::wrapper_args(&rules));
        }
        argv.push(self.program.clone().into());
        argv.append(&mut launch.args);
        let dir = launch.start_in.take().unwrap_or(dir);
        Ok(Invocation { launch, argv, dir })
    }

    /// The file without which codex would offer its editing tools to learning and review.
    fn catalog_file(
        &self,
        request: &Request,
        settings: &UserSettings,
    ) -> Result<Option<(&'static str, String)>, Error> {
        if self.engine != Engine::Codex || request.purpose.writes() {
            return Ok(None);
        }
        let ask = || serde_json::from_slice(&self.query(settings, adapter::CATALOG_QUERY).ok()??.stdout).ok();
        let bundled = self.catalog.get_or_init(ask).as_ref();
        let model = adapter::codex_model(request, settings);
        let why = "its tools cannot be turned off, because `codex debug models --bundled` gave no catalog";
        match bundled.and_then(|bundled| adapter::tool_free_catalog(bundled, model)) {
            Some(file) => Ok(Some(file)),
            None if self.context.is_cancelled() => Err(Error::of(self.engine, ErrorKind::Interrupted, "")),
            None => Err(Error::of(self.engine, ErrorKind::Unfit, why)),
        }
    }

    fn read(&self, child: Child, mut monitor: CallMonitor<'_, '_>) -> Result<Answer, Error> {
        let mut parser = Parser::new(self.engine)?;
        parser.reading.notes = monitor.keeps_transcript().then(String::new);
        let mut settled_at: Option<Instant> = None;
        let ended = child.stream(|stream, bytes| {
            if stream == Stream::Stdout {
                parser.feed(bytes);
            }
            let reading = &mut parser.reading;
            if let Some(notes) = &mut reading.notes {
                monitor.transcribe(std::mem::take(notes).as_bytes());
            }
            if let Some(tool) = &reading.activity {
                monitor.uses(tool);
            }
            let is_settled = reading.verdict.is_some() && !reading.is_busy;
            settled_at = is_settled.then(|| settled_at.unwrap_or_else(Instant::now));
            monitor.saw(stream, bytes)?;
            if settled_at.is_some_and(|since| since.elapsed() > LINGER) {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        });
        let ended = ended.map_err(|error| Error::of(self.engine, ErrorKind::Missing, &with_causes(&error)))?;
        let (answer, said) = parser.finish();

        let stderr = monitor.stderr.last_lines();
        let verdict = match (monitor.cut_short(ended), said, ended) {
            (Some(fault), ..) if matches!(fault.kind, ErrorKind::Interrupted | ErrorKind::Flooded) => Err(fault),
            (_, Some(Err(fault)), _) => Err(fault),
            // It had said its last word, and was only slow to exit.
            (_, Some(Ok(())), Ended::TimedOut | Ended::Stopped) if settled_at.is_some() => Ok(()),
            (Some(fault), ..) => Err(fault),
            (None, _, Ended::Code(code)) if code != 0 => Err(Fault::from_exit(code, &stderr)),
            (None, Some(Ok(())), _) => Ok(()),
            (None, None, _) => Err(Fault::new(ErrorKind::Incomplete, stderr)),
        };
        let error_of = |kind, detail: &str| Error::of(self.engine, kind, detail);
        monitor.finish(&self.context, answer, verdict, error_of)
    }
}
