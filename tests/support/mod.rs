//! A sealed computer for tests and benchmarks: its own HOME, git config and PATH.
#![allow(dead_code, reason = "each test program uses a part of this")]

pub mod jobs;
pub mod journals;
pub mod team;

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_git-shadow");

/// Two rows are ready, `~bb22` and `~cc33`.
pub const PLAN: &str = "\
# Lantern

## Brief
- Project: lantern
- Mode: ship
- Priority: 2

## Tasks
### M1 - search works offline
- [completed] the index builds from disk ~aa11 | proof: cmd test -d .
- [pending] queries rank by recency ~bb22 | proof: cmd test -f rank.txt | needs: ~aa11
- [pending] results page in ten at a time ~cc33 | proof: cmd test -f page.txt
- [pending] search answers with no network ~dd44 (DoD) | proof: cmd test -f offline.txt | needs: ~bb22, ~cc33

## Progress
- 2026-12-01T10:00:00Z ~aa11 PROOF test -d . -> pass (accept)
";

/// A clean plan that has these row lines, outside any milestone.
pub fn plan_of(rows: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let rows: String = rows.into_iter().map(|row| format!("{}\n", row.as_ref())).collect();
    format!("## Brief\n- Project: lantern\n- Mode: ship\n\n## Tasks\n{rows}\n## Progress\n")
}

/// The id of row `n`, without its `~`: `0000`, `0001`, and so on in base 36.
pub fn id(n: usize) -> String {
    (0..4)
        .rev()
        .map(|place| char::from_digit((n / 36usize.pow(place) % 36) as u32, 36).unwrap())
        .collect()
}

/// Row `n`, pending, which is proven by the file `<id>.txt`.
pub fn row(n: usize) -> String {
    format!(
        "- [pending] task number {n} is done ~{0} | proof: cmd test -f {0}.txt",
        id(n)
    )
}

/// `usual`, or `long` when `SHADOW_TEST_LONG` is set.
pub fn rounds(usual: usize, long: usize) -> usize {
    if std::env::var_os("SHADOW_TEST_LONG").is_some() {
        long
    } else {
        usual
    }
}

/// Waits for something that another process is about to do.
#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let happened = (0..3000).any(|_| {
        let now = is_so();
        std::thread::sleep(Duration::from_millis(if now { 0 } else { 20 }));
        now
    });
    assert!(happened, "never happened: {what}");
}

/// Whether the process exists and is not just waiting to be reaped.
pub fn is_running(pid: &str) -> bool {
    let pid = pid.trim();
    let state = match fs::read_to_string(format!("/proc/{pid}/stat")) {
        Ok(stat) => stat.rsplit(") ").next().unwrap().to_owned(),
        Err(_) if cfg!(target_os = "linux") => String::new(),
        Err(_) => Run::of(Command::new("ps").args(["-o", "stat=", "-p", pid])).stdout,
    };
    !matches!(state.trim().chars().next(), None | Some('Z'))
}

/// The agent programs. The machine's own must never be found by a test.
const AGENTS: [&str; 7] = ["claude", "codex", "cursor-agent", "agent", "pi", "gemini", "opencode"];

/// One folder of links to the system's tools, less any agent program and any installed copy of ours.
fn system_tools() -> &'static Path {
    static TOOLS: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| {
        let tools = Path::new(env!("CARGO_TARGET_TMPDIR")).join("system-tools");
        fs::create_dir_all(&tools).unwrap();
        for tool in ["/usr/bin", "/bin"]
            .into_iter()
            .flat_map(fs::read_dir)
            .flatten()
            .flatten()
        {
            let name = tool.file_name();
            if !AGENTS
                .iter()
                .chain(&["shadow", "git-shadow"])
                .any(|hidden| name == *hidden)
            {
                let _ = symlink(tool.path(), tools.join(name));
            }
        }
        tools
    });
    &TOOLS
}

/// A folder on a sealed computer. Commands run in it; the computer goes with its last folder.
#[derive(Clone)]
pub struct Dir {
    computer: Arc<tempfile::TempDir>,
    pub path: PathBuf,
    vars: Vec<(OsString, OsString)>,
}

impl Dir {
    /// A new computer, with `home`, `tmp` and `bin` (first on PATH) in this folder.
    pub fn computer() -> Self {
        // A shell's background job ignores SIGINT, and so would our program. With a handler here, it starts afresh.
        static HEED_INTERRUPTS: std::sync::Once = std::sync::Once::new();
        HEED_INTERRUPTS.call_once(|| {
            let always = Arc::new(true.into());
            signal_hook::flag::register_conditional_default(signal_hook::consts::SIGINT, always).unwrap();
        });
        let computer = Arc::new(tempfile::Builder::new().prefix("shadow-test-").tempdir().unwrap());
        let root = computer.path().canonicalize().unwrap();
        let dir = Self {
            computer,
            path: root.clone(),
            vars: Vec::new(),
        };
        dir.write(
            "home/.gitconfig",
            "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
        );
        for folder in ["bin", "tmp"] {
            fs::create_dir(root.join(folder)).unwrap();
        }
        symlink(PROGRAM, root.join("bin/git-shadow")).unwrap();
        symlink(env!("CARGO_BIN_EXE_shadow"), root.join("bin/shadow")).unwrap();
        let git = std::env::var_os("SHADOW_TEST_GIT").map_or_else(|| which::which("git").unwrap(), PathBuf::from);
        symlink(git, root.join("bin/git")).unwrap();
        dir.with("HOME", root.join("home"))
            .with("TMPDIR", root.join("tmp"))
            .with(
                "PATH",
                std::env::join_paths([&root.join("bin"), system_tools()]).unwrap(),
            )
            .with("GIT_CONFIG_NOSYSTEM", "1")
            .with("GIT_CEILING_DIRECTORIES", root.parent().unwrap())
            .with("LC_ALL", "C")
            // Confined commands leave their marks in these. A test of what confinement hides sets it to nothing.
            .with(
                "SHADOW_WRITABLE",
                std::env::join_paths([&root, &root.join("home")]).unwrap(),
            )
    }

    /// A repository on a new computer, with this PLAN.md committed on `main`.
    pub fn repo(plan: impl AsRef<[u8]>) -> Self {
        Self::computer().new_repo("repo", &[], plan)
    }

    /// Another repository on this computer. `flags` go to `git init`.
    pub fn new_repo(&self, name: &str, flags: &[&str], plan: impl AsRef<[u8]>) -> Self {
        self.root()
            .git(&[&["init", "-q", "--template="], flags, &[name]].concat());
        let repo = self.root().at(name);
        repo.write("PLAN.md", plan);
        repo.commit("Add the plan");
        repo
    }

    /// [`Dir::repo`] with its refs in a reftable. A git that has none is announced as a skip.
    pub fn reftable_repo(plan: impl AsRef<[u8]>) -> Option<Self> {
        let (computer, format) = (Self::computer(), "--ref-format=reftable");
        if computer.try_git(&["init", "-q", format, "probe"]).code == Some(0) {
            return Some(computer.new_repo("repo", &[format], plan));
        }
        // Straight to stderr, which the test runner does not capture.
        std::io::stderr()
            .write_all(b"SKIPPED reftable: it needs git 2.45\n")
            .unwrap();
        None
    }

    /// Makes a bare `origin` on disk for this repository, and pushes `main` to it.
    pub fn add_remote(&self) -> Self {
        let remote = self.root().at("remote.git");
        let format = format!("--object-format={}", self.git(&["rev-parse", "--show-object-format"]));
        self.root()
            .git(&["init", "-q", "--bare", "--template=", &format, "remote.git"]);
        self.git(&["remote", "add", "origin", remote.text()]);
        self.git(&["push", "-q", "-u", "origin", "main"]);
        remote
    }

    /// Clones this repository to a new folder on this computer.
    pub fn clone_to(&self, name: &str) -> Self {
        self.root()
            .git(&["clone", "-q", "--template=", "--no-local", self.text(), name]);
        self.root().at(name)
    }

    /// The folder that holds the whole computer.
    pub fn root(&self) -> Self {
        self.at(self.computer.path().canonicalize().unwrap())
    }

    pub fn at(&self, path: impl AsRef<Path>) -> Self {
        Self {
            path: self.path.join(path),
            ..self.clone()
        }
    }

    /// The same folder, with one more variable for its commands.
    pub fn with(&self, name: &str, value: impl AsRef<std::ffi::OsStr>) -> Self {
        let mut dir = self.clone();
        dir.vars.push((name.into(), value.as_ref().to_owned()));
        dir
    }

    pub fn vars(&self) -> &[(OsString, OsString)] {
        &self.vars
    }

    /// The folder's path.
    pub fn text(&self) -> &str {
        self.path.to_str().unwrap()
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        // Never write through a link: `bin` links to real programs.
        if path.is_symlink() {
            fs::remove_file(&path).unwrap();
        }
        fs::write(&path, bytes).unwrap();
        path
    }

    /// Writes an executable `sh` script.
    pub fn script(&self, path: &str, body: &str) -> PathBuf {
        // A child writes it: a file that we had open while another test forked could not be run.
        let path = self.write(path, "");
        fs::remove_file(&path).unwrap();
        Run::fed(
            self.command("sh").args(["-c", "cat > \"$0\""]).arg(&path),
            format!("#!/bin/sh\n{body}\n"),
        )
        .ok();
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path.join(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
    }

    pub fn has(&self, path: &str) -> bool {
        self.path.join(path).symlink_metadata().is_ok()
    }

    /// Any program, sealed and in this folder.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.path)
            .env_clear()
            .envs(self.vars.iter().cloned());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    /// Our program with `line` split as a shell would, not yet started.
    pub fn shadow_command(&self, line: &str) -> Command {
        let mut command = self.command(PROGRAM);
        command.args(shell_words::split(line).unwrap());
        command
    }

    /// Runs our program: `dir.shadow("throw bb22 --by a").ok()`.
    pub fn shadow(&self, line: &str) -> Run {
        Run::of(&mut self.shadow_command(line))
    }

    /// Starts our program in a process group of its own, and kills the group once `wait` returns.
    pub fn kill_group_when(&self, line: &str, wait: impl FnOnce()) {
        let child = self.shadow_command(line).process_group(0).spawn().unwrap();
        wait();
        kill_process_group(Pid::from_child(&child), Signal::KILL).unwrap();
        Run::wait(child);
    }

    pub fn try_git(&self, args: &[&str]) -> Run {
        Run::of(self.command("git").args(args))
    }

    /// Runs git, which must succeed, and gives its trimmed stdout.
    #[track_caller]
    pub fn git(&self, args: &[&str]) -> String {
        self.try_git(args).ok().stdout.trim_end().to_owned()
    }

    /// Commits everything.
    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "-m", message]);
    }

    #[track_caller]
    pub fn fsck(&self) {
        self.git(&["fsck", "--strict", "--no-dangling"]);
    }
}

/// A finished process. Each check returns it, so checks chain.
#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Self::wait(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }

    /// Runs it with `input` on stdin.
    pub fn fed(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref().to_vec());
        std::thread::spawn(move || stdin.write_all(&input));
        Self::wait(child)
    }

    pub fn wait(child: std::process::Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        let run = Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        };
        // A sample project's own Rust tests fail by a panic.
        let is_our_panic = |line: &str| line.contains("panicked at") && !line.contains("thread 'tests::");
        assert!(!run.stderr.lines().any(is_our_panic), "{}", run.stderr);
        run
    }

    /// Starts them all, then waits for them all.
    pub fn race(commands: impl IntoIterator<Item = Command>) -> Vec<Self> {
        let children: Vec<_> = commands
            .into_iter()
            .map(|mut command| command.spawn().unwrap())
            .collect();
        children.into_iter().map(Self::wait).collect()
    }

    #[track_caller]
    fn check(self, holds: bool, what: std::fmt::Arguments<'_>) -> Self {
        assert!(
            holds,
            "expected {what}\nexit: {:?}\n--- stdout\n{}--- stderr\n{}",
            self.code, self.stdout, self.stderr
        );
        self
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let holds = self.code == Some(code);
        self.check(holds, format_args!("exit {code}"))
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        self.exits(0)
    }

    /// Stdout has this text.
    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        let holds = self.stdout.contains(text);
        self.check(holds, format_args!("{text:?} on stdout"))
    }

    /// Stderr has this text.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let holds = self.stderr.contains(text);
        self.check(holds, format_args!("{text:?} on stderr"))
    }

    /// Neither stream has this text.
    #[track_caller]
    pub fn omits(self, text: &str) -> Self {
        let holds = !self.stdout.contains(text) && !self.stderr.contains(text);
        self.check(holds, format_args!("no {text:?}"))
    }

    #[track_caller]
    pub fn prints_nothing(self) -> Self {
        let holds = self.stdout.is_empty();
        self.check(holds, format_args!("nothing on stdout"))
    }

    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }
}

/// Where `.ci/run` installs the programs that the second suite needs.
pub fn tools() -> PathBuf {
    let var = |name| std::env::var_os(name).map(PathBuf::from);
    let cache = || var("XDG_CACHE_HOME").unwrap_or_else(|| var("HOME").unwrap().join(".cache"));
    var("SHADOW_TEST_TOOLS").unwrap_or_else(|| cache().join("git-shadow-tools"))
}
