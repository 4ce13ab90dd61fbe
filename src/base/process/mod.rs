//! The only spawner: deadlines, bounded output, and no process left behind.

mod group;
mod spawn;
mod watch;

pub use group::{Group, children_of, family};

use std::ffi::{OsStr, OsString};
use std::io;
use std::ops::ControlFlow;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::{Duration, Instant};

use snafu::{ResultExt, Snafu};

use crate::base::context::{CancelToken, Context};
use crate::base::error::{Advice, Advise, Code};
use crate::base::fs;

/// What [`Child::capture`] keeps of each stream.
const CAPTURE_BYTES: usize = 64 << 20;

#[derive(Debug, Snafu)]
#[snafu(display("cannot run {}", program.display()))]
pub struct Error {
    pub program: OsString,
    pub source: io::Error,
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        Code::CannotRun.advise(format!(
            "check that {} is installed and on PATH",
            self.program.display()
        ))
    }
}

/// Which processes end with the child.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The child gets a process group, which always ends with it, even if we are killed.
    Group,
    /// The same, but for a program that takes lock files: even SIGTERM can catch it between making one and noting
    /// that it has. If we are interrupted or killed it has two seconds to finish. What it leaves after a normal
    /// exit stays: a credential cache, say.
    Lenient,
    /// The child stays in our group, so it can prompt on the terminal and finish if we are killed.
    /// If we are interrupted it has five seconds, since it may be waiting for something that never comes.
    Shared,
    /// The child gets a group of its own with no guard, so neither Ctrl-C nor our death cuts it short.
    Apart,
}

impl Scope {
    /// Whether the child ends even when we are killed.
    fn is_guarded(self) -> bool {
        matches!(self, Self::Group | Self::Lenient)
    }

    /// How long the child may go on after an interrupt or, if it is guarded, our death.
    fn respite(self) -> Duration {
        Duration::from_secs(match self {
            Self::Group | Self::Apart => 0,
            Self::Lenient => 2,
            Self::Shared => 5,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Stdout,
    Stderr,
}

/// How a child ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ended {
    Code(i32),
    Signal(i32),
    /// We ended it at its deadline.
    TimedOut,
    /// We ended it, or did not start it, because the operation was cancelled.
    Interrupted,
    /// We ended it because the reader of its output asked us to.
    Stopped,
}

impl Ended {
    pub fn is_success(self) -> bool {
        self == Self::Code(0)
    }
}

#[derive(Debug)]
pub struct Output {
    pub ended: Ended,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
}

/// Variables to set, and with `None` to remove.
pub type VariableChanges = std::collections::BTreeMap<OsString, Option<OsString>>;

#[derive(Debug)]
enum Input {
    Closed,
    Bytes(Vec<u8>),
    Lock(std::fs::File),
}

/// A program to run. Its stdin is closed unless [`Child::stdin`] gives it something to read.
#[derive(Debug)]
pub struct Child {
    context: Context,
    command: Command,
    is_env_inherited: bool,
    stdin: Input,
    timeout: Option<Duration>,
    scope: Scope,
    group: Option<Arc<Group>>,
    restriction: Option<spawn::Restriction>,
}

impl Child {
    /// The child gets the context's variables, and ends when the context is cancelled.
    pub fn new(context: &Context, program: impl AsRef<OsStr>) -> Self {
        let mut command = Command::new(program);
        if !context.variables().is_inherited {
            command.env_clear();
        }
        command.envs(&context.variables().added);
        Self {
            context: context.clone(),
            command,
            is_env_inherited: context.variables().is_inherited,
            stdin: Input::Closed,
            timeout: None,
            scope: Scope::Group,
            group: None,
            restriction: None,
        }
    }

    pub fn arg(self, arg: impl AsRef<OsStr>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// The name by which the program sees that it was started.
    pub fn named(mut self, name: &str) -> Self {
        self.command.arg0(name);
        self
    }

    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.command.current_dir(dir);
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn without_env(mut self, names: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for name in names {
            self.command.env_remove(name);
        }
        self
    }

    /// Replaces the whole environment.
    pub fn only_env(mut self, vars: impl IntoIterator<Item = (impl AsRef<OsStr>, impl AsRef<OsStr>)>) -> Self {
        self.command.env_clear().envs(vars);
        self.is_env_inherited = false;
        self
    }

    /// Replaces the inherited variables with these. Those that were set or removed for this child stay so.
    pub fn inheriting(self, vars: Vec<(OsString, OsString)>) -> Self {
        let own = self.command.get_envs();
        let own = own
            .map(|(name, value)| (name.to_owned(), value.map(OsStr::to_owned)))
            .collect();
        self.only_env(vars).changing_env(own)
    }

    pub fn changing_env(mut self, changes: VariableChanges) -> Self {
        for (name, value) in changes {
            match value {
                Some(value) => self.command.env(name, value),
                None => self.command.env_remove(name),
            };
        }
        self
    }

    /// The variables that were set for this child.
    pub fn variables(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.command.get_envs().filter_map(|(name, value)| Some((name, value?)))
    }

    pub fn program(&self) -> &OsStr {
        self.command.get_program()
    }

    /// Starts the child from a thread of its own, which first gives up rights with `restrict`.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only Landlock needs it"))]
    pub fn restricted(self, restrict: impl FnOnce() -> io::Result<()> + Send + 'static) -> Self {
        Self {
            restriction: Some(spawn::Restriction(Box::new(restrict))),
            ..self
        }
    }

    /// The same child, started by another program that is given `args` and then the child's own words.
    pub fn behind(self, program: impl AsRef<OsStr>, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        let inner = &self.command;
        let mut command = Command::new(program);
        command.args(args).arg(inner.get_program()).args(inner.get_args());
        if let Some(dir) = inner.get_current_dir() {
            command.current_dir(dir);
        }
        if !self.is_env_inherited {
            command.env_clear();
        }
        for (name, value) in inner.get_envs() {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        Self { command, ..self }
    }

    /// Written to the child's stdin, which is then closed.
    pub fn stdin(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self {
            stdin: Input::Bytes(bytes.into()),
            ..self
        }
    }

    /// If we die, the lock stays held until the child has ended too, so the next holder never works beside it.
    /// The child has it as its stdin, which git passes on to no hook or daemon.
    pub fn keeping(self, lock: &fs::Lock) -> Self {
        Self {
            stdin: lock.share().map_or(Input::Closed, Input::Lock),
            ..self
        }
    }

    /// After this long the child gets SIGTERM, and SIGKILL two seconds later.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self {
            timeout: Some(timeout),
            ..self
        }
    }

    pub fn scope(self, scope: Scope) -> Self {
        Self { scope, ..self }
    }

    /// For a child that may be part of the clean-up after an interrupt. One that has come already does not end it.
    pub fn despite_earlier_interrupt(mut self) -> Self {
        if self.context.is_cancelled() {
            self.context = self.context.with_cancel(CancelToken::default());
        }
        self
    }

    /// Runs the child in a [`Group::reusable`] in which no other child is running, or else in a group of its own.
    pub fn in_group(self, group: Option<Arc<Group>>) -> Self {
        Self {
            group,
            ..self.scope(Scope::Group)
        }
    }

    /// Runs the child, handing its output to `read` as it arrives. While the child is silent, `read`
    /// gets an empty chunk some twenty times a second, so it can stop the child or do timed work.
    pub fn stream(mut self, mut read: impl FnMut(Stream, &[u8]) -> ControlFlow<()>) -> Result<Ended, Error> {
        if self.scope == Scope::Group && self.context.is_cancelled() {
            return Ok(Ended::Interrupted);
        }
        let program = self.command.get_program().to_owned();
        let deadline = self.timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        self.context.trace(|| format!("starting {}", self.line()));
        let started = Instant::now();
        let cancel = self.context.cancel_token();
        let (stdin, bytes) = match self.stdin {
            Input::Closed => (Stdio::null(), None),
            Input::Bytes(bytes) => (Stdio::piped(), Some(bytes)),
            Input::Lock(file) => (file.into(), None),
        };
        self.command.stdin(stdin);
        let group = self.group.as_deref();
        let start = (self.command, self.restriction);
        let ended = watch::run(start, bytes, self.scope, group, deadline, cancel, &mut read);
        self.context
            .trace(|| format!("{} ended after {:.1?}: {ended:?}", program.display(), started.elapsed()));
        ended.context(Snafu { program })
    }

    /// The command for a trace. A word that may hold a credential is left out.
    fn line(&self) -> String {
        let shown = |word: &OsStr| {
            let word = word.to_string_lossy();
            let has_password = word.contains("://") && word.contains('@');
            if has_password || crate::base::secret::find(&word).is_some() {
                return "[withheld]".to_owned();
            }
            crate::base::text::shell_word(&crate::base::text::bounded(&word, 200))
        };
        let words = std::iter::once(self.command.get_program()).chain(self.command.get_args());
        words.map(shown).collect::<Vec<_>>().join(" ")
    }

    /// Runs the child and keeps its output. One that floods is stopped.
    pub fn capture(self) -> Result<Output, Error> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let ended = self.stream(|stream, bytes| {
            let kept = if stream == Stream::Stdout {
                &mut stdout
            } else {
                &mut stderr
            };
            if kept.len() > CAPTURE_BYTES {
                return ControlFlow::Break(());
            }
            kept.extend_from_slice(bytes);
            ControlFlow::Continue(())
        })?;
        Ok(Output { ended, stdout, stderr })
    }

    /// Starts a program that is meant to outlive us and our Ctrl-C, such as a browser.
    /// Says whether it got going: false if it failed within `patience`.
    pub fn detach(mut self, patience: Duration) -> Result<bool, Error> {
        let program = self.command.get_program().to_owned();
        self.command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0);
        let mut child = spawn::child(&mut self.command).context(Snafu { program })?;
        let (sender, ended) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait()));
        Ok(!matches!(ended.recv_timeout(patience), Ok(Ok(status)) if !status.success()))
    }

    /// Becomes the program, which keeps our id, stdin and output. It returns only if the program cannot start.
    pub fn replace_this_process(mut self) -> Error {
        self.context.trace(|| format!("becoming {}", self.line()));
        Error {
            program: self.command.get_program().to_owned(),
            source: self.command.exec(),
        }
    }
}

/// Whether our process group has the terminal, so that a child which stays in it could prompt there.
pub fn is_in_foreground() -> bool {
    let terminal = std::fs::File::open("/dev/tty");
    terminal.is_ok_and(|terminal| rustix::termios::tcgetpgrp(terminal) == Ok(rustix::process::getpgrp()))
}

/// Where PATH finds a program.
pub fn find(context: &Context, program: impl AsRef<OsStr>) -> Option<PathBuf> {
    which::which_in(program, context.raw_var("PATH"), context.folder()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sh(script: &str) -> Child {
        Child::new(&Context::of_process(), "sh").args(["-c", script])
    }

    fn assert_ends(pid: &[u8]) {
        let pid = crate::base::text::from_bytes(pid).trim().to_owned();
        let is_over = || {
            let state = sh(&format!("ps -o stat= -p {pid} || sed 's/.*) //' /proc/{pid}/stat"))
                .capture()
                .unwrap()
                .stdout;
            matches!(state.trim_ascii().first(), None | Some(b'Z'))
        };
        let ended = (0..200).any(|_| {
            std::thread::sleep(Duration::from_millis(10));
            is_over()
        });
        assert!(ended, "process {pid} is still running");
    }

    #[test]
    fn stdin_is_fed_and_both_streams_are_kept() {
        let output = sh("cat; echo oops >&2; exit 3")
            .stdin(vec![b'x'; 300_000])
            .capture()
            .unwrap();
        assert_eq!(
            (output.ended, output.stdout.len(), &*output.stderr),
            (Ended::Code(3), 300_000, &b"oops\n"[..])
        );
    }

    #[test]
    fn a_wrapped_child_keeps_its_folder_variables_and_stdin() {
        let child = sh(r#"echo "$PWD $OWN $ADDED ${HOME-none}"; cat"#)
            .dir("/")
            .only_env([("OWN", "a"), ("PATH", "/usr/bin:/bin")])
            .stdin("fed");
        let output = child.behind("env", ["ADDED=b"]).capture().unwrap();
        assert_eq!(output.stdout, b"/ a b none\nfed");
    }

    #[test]
    fn an_interrupt_while_a_child_starts_ends_it() {
        let child = sh("sleep 600").timeout(Duration::from_secs(20));
        let cancel = child.context.cancel_token().clone();
        let child = child.restricted(move || {
            cancel.cancel();
            Ok(())
        });
        assert_eq!(child.capture().unwrap().ended, Ended::Interrupted);
    }

    #[test]
    fn after_an_interrupt_only_the_clean_up_runs() {
        let after_interrupt = || {
            let child = sh("echo began; sleep 0.2; echo ended");
            child.context.cancel_token().cancel();
            child
        };
        let work = after_interrupt().capture().unwrap();
        assert_eq!((work.ended, &*work.stdout), (Ended::Interrupted, &b""[..]));
        let clean_up = after_interrupt().despite_earlier_interrupt().capture().unwrap();
        assert_eq!(
            (clean_up.ended, &*clean_up.stdout),
            (Ended::Code(0), &b"began\nended\n"[..])
        );
    }

    #[test]
    fn a_stopped_child_has_not_ended() {
        let script = "(while kill -CONT $$; do sleep 0.2; done) & kill -STOP $$; echo resumed";
        let output = sh(script).capture().unwrap();
        assert_eq!((output.ended, &*output.stdout), (Ended::Code(0), &b"resumed\n"[..]));
    }

    #[test]
    fn a_child_left_behind_is_ended_and_not_waited_for() {
        let output = sh("sleep 600 & echo $!").capture().unwrap();
        assert_eq!(output.ended, Ended::Code(0));
        assert_ends(&output.stdout);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_deadline_also_ends_the_children_of_a_child_in_our_own_group() {
        let output = sh("sleep 600 & echo $!; wait")
            .scope(Scope::Shared)
            .timeout(Duration::from_secs(1))
            .capture()
            .unwrap();
        assert_ends(&output.stdout);
    }

    #[test]
    fn a_child_that_ignores_sigterm_is_killed_and_its_output_kept() {
        let output = sh("trap '' TERM; sleep 600 & echo $!; wait")
            .timeout(Duration::from_secs(1))
            .capture()
            .unwrap();
        assert_eq!(output.ended, Ended::TimedOut);
        assert_ends(&output.stdout);
    }
}
