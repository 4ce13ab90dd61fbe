//! `demo`: the real commands on a sample plan, in a temporary folder sealed from the user's settings.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Serialize;
use snafu::{ResultExt, Snafu, ensure};

use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Exit, Result};
use crate::base::fs::{self, WriteSnafu};
use crate::base::hint::{Command, hint};
use crate::base::process::{Child, Ended};
use crate::base::text;

const PLAN: &str = include_str!("demo.md");
const STAND_IN: &str = include_str!("stand-in.sh");
const EXAMINER: &str = include_str!("examiner.sh");
const TEST_RUNNER: &str = include_str!("run-tests.sh");
const GIT_CONFIG: &str = "[user]\nname = Demo\nemail = demo@example.invalid\n[init]\ndefaultBranch = main\n";

enum Act {
    Say(&'static str),
    /// A command in a clone, and the exit code that the story needs from it.
    Show(&'static str, &'static str, Exit),
    /// The same, for one that only sets the scene.
    Prepare(&'static str, &'static str),
    Write(&'static str, &'static str),
    /// The same, for a script.
    Script(&'static str, &'static str),
}

const STORY: &[Act] = {
    use Act::{Prepare, Say, Script, Show, Write};
    use Exit::{Done, Refused};
    &[
        Prepare(".", "git init -q --bare origin.git"),
        Prepare(".", "git init -q laptop"),
        Write("laptop/PLAN.md", PLAN),
        Write("laptop/rank.txt", "results are sorted by name\n"),
        Script("laptop/check-typos.sh", "#!/bin/sh\ngit grep -q 'one typo' match.txt\n"),
        Prepare("laptop", "git add ."),
        Prepare("laptop", "git commit -q -m 'Plan the search'"),
        Prepare("laptop", "git remote add origin ../origin.git"),
        Prepare("laptop", "git push -q -u origin main"),
        Prepare(".", "git clone -q origin.git cloud"),
        Prepare("cloud", "git remote set-url origin ../origin.git"),
        Say("A repository has a PLAN.md. Each row is a task with a proof."),
        Show("laptop", "git grep -h -e '^###' -e proof: PLAN.md", Done),
        Show("laptop", "git shadow init", Done),
        Say("An agent claims the next ready row, and gets a packet that any agent can resume from."),
        Show("laptop", "git shadow throw --next --by claude", Done),
        Say("A second seat asks for the same row, and is refused."),
        Show("laptop", "git shadow throw aa11 --by codex", Refused),
        Say("So is a second clone that has fetched nothing: the remote decides."),
        Show("cloud", "git shadow throw aa11 --by cursor", Refused),
        Say("The owner says \"done\" too early. The proof runs on a clean checkout, and fails."),
        Show("laptop", "git shadow accept aa11 --by claude", Refused),
        Say("It does the work and commits it. Now the proof passes, and only that closes the row."),
        Write("laptop/rank.txt", "results are sorted newest first\n"),
        Show("laptop", "git commit -q -a -m 'Rank results by recency'", Done),
        Show("laptop", "git shadow accept aa11 --by claude", Done),
        Show("laptop", "git shadow status", Done),
        Say("`run` hands the other rows to headless agents. Here a stand-in plays the agent: a script, not a model."),
        Script("bin/stand-in", STAND_IN),
        Show("laptop", "git config shadow.engine.stand-in.command stand-in", Done),
        Say("It does one row, rewrites another's test to pass, which is refused, and asks about the third."),
        Show("laptop", "git shadow run --engine stand-in --unconfined", Refused),
        Say("The report starts with what needs you."),
        Show("laptop", "git shadow report", Done),
        Say("Work can look honest and still be shallow. An examiner is a second engine, which tries to break it."),
        Script("bin/examiner", EXAMINER),
        Prepare("laptop", "git config shadow.engine.examiner.command examiner"),
        Script("laptop/run-tests.sh", TEST_RUNNER),
        Write(
            "laptop/tests/full-pages.sh",
            "set -- 20; test \"$(. ./pages.sh)\" = 2\n",
        ),
        Prepare("laptop", "git add run-tests.sh tests"),
        Prepare("laptop", "git commit -q -m 'Test the count of pages'"),
        Prepare(
            "laptop",
            "git shadow add 'every result is on some page' --proof 'cmd ./run-tests.sh' --first --commit",
        ),
        Say("Its words stop nothing. Its test fails, so the work goes back, and lands mended, with that test."),
        Show(
            "laptop",
            "git shadow run --engine stand-in --examiner examiner --unconfined --max-tasks 1",
            Done,
        ),
        Show("laptop", "git grep -h '' HEAD -- pages.sh tests/last-page.sh", Done),
    ]
};

#[derive(Debug, Snafu)]
enum Error {
    #[snafu(display("the demo expected exit {} from `{command}`, which said:\n{said}", *expected as u8))]
    Surprise {
        command: &'static str,
        expected: Exit,
        said: String,
    },
    #[snafu(display("the demo was interrupted"))]
    Interrupted,
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::Surprise { .. } => {
                Code::DemoFailed.advise(hint![Command::new("doctor"), " checks this computer's git"])
            }
            Self::Interrupted => Code::Interrupted.advise(hint!["run ", Command::new("demo"), " again"]),
        }
    }
}

/// One thing that the demo shows.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Scene {
    /// A caption.
    Said {
        /// Its words.
        say: &'static str,
    },
    /// A command.
    Ran {
        /// The folder that it ran in.
        clone: &'static str,
        /// As it would be typed.
        command: &'static str,
        /// Its exit code.
        exit: u8,
        /// What it printed.
        stdout: String,
        /// Its notes and errors.
        stderr: String,
    },
}

/// A demo that has ended.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Played {
    /// What it showed, in order.
    pub scenes: Vec<Scene>,
    /// The folder, with `--keep`.
    pub kept: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// Whether the temporary folder stays.
    pub keep: bool,
}

/// Plays the story, handing over each scene as it happens. Gives the folder if it stays.
pub fn play(context: &Context, Request { keep }: Request, mut show: impl FnMut(Scene)) -> Result<Option<PathBuf>> {
    let made = tempfile::Builder::new()
        .prefix("shadow-demo-")
        .tempdir_in(context.temp_dir());
    let folder = made.context(WriteSnafu {
        path: context.temp_dir(),
    })?;
    let stage = Stage::set(
        context,
        &folder
            .path()
            .canonicalize()
            .context(WriteSnafu { path: folder.path() })?,
    )?;
    for act in STORY {
        match *act {
            Act::Say(say) => show(Scene::Said { say }),
            Act::Show(clone, command, exit) => show(stage.run(clone, command, exit)?),
            Act::Prepare(clone, command) => drop(stage.run(clone, command, Exit::Done)?),
            Act::Write(path, text) => fs::replace(&stage.folder.join(path), text.as_bytes())?,
            Act::Script(path, text) => fs::replace_executable(&stage.folder.join(path), text.as_bytes())?,
        }
    }
    Ok(keep.then(|| folder.keep()))
}

struct Stage {
    context: Context,
    folder: PathBuf,
    vars: Vec<(OsString, OsString)>,
}

impl Stage {
    fn set(context: &Context, folder: &Path) -> Result<Self> {
        let home = folder.join("home");
        let bin = folder.join("bin");
        fs::replace(&home.join(".gitconfig"), GIT_CONFIG.as_bytes())?;
        // `git shadow` and the hooks must find this very program, installed or not.
        let linked = std::fs::create_dir(&bin)
            .and_then(|()| std::os::unix::fs::symlink(std::env::current_exe()?, bin.join("git-shadow")));
        linked.context(WriteSnafu { path: &bin })?;
        let path = context.var_os("PATH").unwrap_or_else(|| "/usr/bin:/bin".into());
        let path = [bin.as_os_str(), &path].join(":".as_ref());

        let is_setting = |name: &str| {
            name != "GIT_EXEC_PATH" && ["GIT_", "SHADOW_", "XDG_"].iter().any(|start| name.starts_with(start))
        };
        let mut vars: Vec<_> = context
            .vars()
            .into_iter()
            .filter(|(name, _)| !is_setting(&name.to_string_lossy()))
            .collect();
        let sealed = [
            ("HOME", home.into()),
            ("PATH", path),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_ATTR_NOSYSTEM", "1".into()),
        ];
        vars.extend(sealed.map(|(name, value)| (name.into(), value)));
        Ok(Self {
            context: context.clone(),
            folder: folder.to_owned(),
            vars,
        })
    }

    fn run(&self, clone: &'static str, command: &'static str, expected: Exit) -> Result<Scene> {
        let words = shell_words::split(command).unwrap_or_default();
        let child = Child::new(&self.context, "git")
            .args(words.iter().skip(1))
            .dir(self.folder.join(clone));
        let output = child.only_env(self.vars.iter().cloned()).capture()?;
        ensure!(!self.context.is_cancelled(), InterruptedSnafu);
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| text::from_bytes(&bytes).into_owned());
        ensure!(
            output.ended == Ended::Code(expected as i32),
            SurpriseSnafu {
                command,
                expected,
                said: stdout + &stderr
            }
        );
        Ok(Scene::Ran {
            clone,
            command,
            exit: expected as u8,
            stdout,
            stderr,
        })
    }
}
