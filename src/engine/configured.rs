//! An engine for work that the user describes in git config: the prompt goes on its stdin, the
//! worktree is its folder, and its exit code says whether it succeeded.

use std::path::{Path, PathBuf};

use super::fault::Fault;
use super::monitor::{CallMonitor, OnProgress, StreamEnd};
use super::{
    Answer, Backend, Confinement, Engine, Error, ErrorKind, Purpose, Request, Sandbox, StructuredOutput, environment,
};
use crate::base::context::Context;
use crate::base::error::{Code, with_causes};
use crate::base::process::{self, Child, Ended, Stream};
use crate::base::text;
use crate::git::Repo;

/// The end of its output is its answer.
const ANSWER_BYTES: usize = 16 << 10;

#[derive(Debug)]
pub struct Configured {
    context: Context,
    pub name: String,
    program: PathBuf,
    args: Vec<String>,
    /// Patterns of the variables that it gets beyond the basics.
    vars: Vec<String>,
    /// Where it keeps its own state.
    writable: Vec<PathBuf>,
    /// Where it keeps its settings and its login.
    readable: Vec<PathBuf>,
    git_dir: PathBuf,
}

impl Configured {
    /// Reads `shadow.engine.NAME.*`. `None` if the name has no command.
    pub fn read(repo: &Repo, name: &str) -> Result<Option<Self>, Error> {
        let key = |last: &str| format!("shadow.engine.{name}.{last}");
        let Some(command) = repo.config(&key("command")) else {
            return Ok(None);
        };
        let refuse = |last: &str, problem: &str| {
            let hint = format!("set it with `git config --global {} VALUE`", key(last));
            Error::new(ErrorKind::BadRequest, format!("{} {problem}", key(last)), hint).coded(Code::BadEngine)
        };
        let argv = shell_words::split(&command).map_err(|_| refuse("command", "has an unclosed quote"))?;
        let expand = |folder: &String| match folder.strip_prefix("~/") {
            Some(rest) => Some(repo.context().home()?.join(rest)),
            None => folder.starts_with('/').then(|| folder.into()),
        };
        let paths = |last: &str| {
            let paths: Option<Vec<_>> = repo.config_all(&key(last)).iter().map(expand).collect();
            paths.ok_or_else(|| refuse(last, "must start with `/` or `~/`"))
        };
        Ok(Some(Self {
            vars: repo.config_all(&key("env")),
            writable: paths("writable")?,
            readable: paths("readable")?,
            ..Self::new(repo, name, argv)?
        }))
    }

    fn new(repo: &Repo, name: &str, argv: Vec<String>) -> Result<Self, Error> {
        let context = repo.context();
        let mut words = argv.into_iter();
        let first = words.next().unwrap_or_default();
        let missing = |why: String| {
            Error::named(name, ErrorKind::Missing, &why).hinting(format!(
                "install it, or correct `shadow.engine.{name}.command` in your git config"
            ))
        };
        // A relative path would name a committed file, which an engine may have changed.
        if first.contains('/') && !first.starts_with('/') {
            return Err(missing(format!("{first} is not an absolute path")));
        }
        let program = process::find(context, &first).ok_or_else(|| missing(format!("{first:?} is not on PATH")))?;
        Ok(Self {
            context: context.clone(),
            name: name.to_owned(),
            program,
            args: words.collect(),
            vars: Vec::new(),
            writable: Vec::new(),
            readable: Vec::new(),
            git_dir: repo.common_dir().to_owned(),
        })
    }

    /// The error for a name that is neither built in nor configured.
    pub fn unknown(name: &str) -> Error {
        let built_in: Vec<_> = Engine::ALL
            .iter()
            .filter(|engine| engine.capabilities().runner)
            .collect();
        let message = format!(
            "{name:?} is not one of {}, and is not configured",
            text::list(&built_in, usize::MAX)
        );
        let hint = format!("make it an engine with `git config --global shadow.engine.{name}.command 'PROGRAM ARGS'`");
        Error::new(ErrorKind::BadRequest, message, hint).coded(Code::BadEngine)
    }

    /// Everything that can be known to fail before a call starts.
    pub fn check(&self, request: &Request) -> Result<(), Error> {
        request.check()?;
        if request.purpose != Purpose::Work {
            return Err(Error::named(
                &self.name,
                ErrorKind::Unfit,
                "a configured engine only does work",
            ));
        }
        if request.named_model().is_some() {
            let why = "a configured engine gets its model from its own command";
            return Err(Error::named(&self.name, ErrorKind::Unfit, why).hinting("leave out the model"));
        }
        if !request.unconfined {
            Backend::find(&self.context).map_err(|why| {
                Error::named(&self.name, ErrorKind::Sandbox, &why)
                    .hinting(Backend::INSTALL)
                    .unless_interrupted(&self.context)
            })?;
        }
        Ok(())
    }

    pub fn login(&self) -> String {
        format!("the program {}", self.program.display())
    }

    pub fn work(&self, request: &Request, on_progress: &mut OnProgress<'_>) -> Result<Answer, Error> {
        self.check(request)?;
        if self.context.is_cancelled() {
            return Err(Error::named(&self.name, ErrorKind::Interrupted, ""));
        }
        let dir = request.dir.clone().unwrap_or_default();
        let patterns: Vec<_> = self.vars.iter().flat_map(|list| list.split([',', ' '])).collect();
        let mut vars = environment::allowed(&self.context, &patterns);
        vars.extend(request.vars.iter().map(|(name, value)| (name.into(), value.clone())));
        let mut monitor = CallMonitor::new(request, &vars, Some(on_progress));
        let mut child = Child::new(&self.context, &self.program)
            .args(&self.args)
            .dir(&dir)
            .only_env(vars)
            .changing_env(request.for_commands.clone())
            .env("PWD", &dir)
            .stdin(request.stdin(Some(StructuredOutput::Prompted), ""))
            .timeout(request.timeout);
        let confinement = self.confinement(request);
        let mut sandbox = None;
        if !request.unconfined {
            // The network stays open, since the engine has to reach its provider.
            let made = Sandbox::new(&self.context, &confinement, &dir, &self.git_dir)?.with_network();
            let sandbox = sandbox.insert(made);
            // An argument may name the script that the program runs.
            let files = self
                .args
                .iter()
                .map(Path::new)
                .filter(|path| path.is_absolute() && path.is_file());
            files
                .chain([self.program.as_path()])
                .for_each(|file| sandbox.reveal_program(file));
            child = sandbox.wrap(child)?;
        }

        let mut stdout = StreamEnd::new(ANSWER_BYTES);
        let ended = child.stream(|stream, bytes| {
            if stream == Stream::Stdout {
                stdout.push(bytes);
                monitor.transcribe(bytes);
            }
            monitor.saw(stream, bytes)
        });
        let ended = ended.map_err(|error| Error::named(&self.name, ErrorKind::Missing, &with_causes(&error)))?;
        let verdict = match (monitor.cut_short(ended), ended) {
            (Some(fault), _) => Err(fault),
            (None, Ended::Code(code)) if code != 0 => Err(Fault::from_exit(code, &monitor.stderr.last_lines())),
            (None, _) => Ok(()),
        };
        let answer = Answer {
            text: stdout.text().trim().to_owned(),
            ..Answer::default()
        };
        let error_of = |kind, detail: &str| Error::named(&self.name, kind, detail);
        monitor.finish(&self.context, answer, verdict, error_of)
    }

    /// What proofs may reach, and the engine's own folders.
    fn confinement(&self, request: &Request) -> Confinement {
        let mut confinement = request.reach.clone();
        confinement.readable.extend_from_slice(&self.readable);
        confinement.writable.extend_from_slice(&self.writable);
        confinement
    }
}
