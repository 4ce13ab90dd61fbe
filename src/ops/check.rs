//! Gives the verdict on the current branch, with no plan and no claim.

use std::path::PathBuf;

mod examine;

use serde::Serialize;
use snafu::Snafu;

use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::id::PlanPath;
use crate::base::time::Span;
use crate::base::{fs, text};
use crate::config::Strictness;
use crate::engine::EngineChoice;
use crate::evidence::proof::{Provers, Ran};
use crate::evidence::{Evidence, Inquiry, Policy, RowKind, Rules, Subject, WorkBase};
use crate::git::{Oid, Repo};
use crate::plan::Doubt;
use crate::project::Project;
use crate::run_log::Examined;
use examine::Examiner;

/// What commands find in `SHADOW_ROW`.
const NO_ROW: &str = "0000";

#[derive(Clone, Debug, Default)]
pub struct CheckBranch {
    /// The work starts where HEAD left this. `None` is the default branch.
    pub base: Option<String>,
    /// `None` is the suite.
    pub proof: Option<String>,
    /// The work need not turn a test green.
    pub chore: bool,
    pub allow: Vec<Doubt>,
    pub examiner: Option<EngineChoice>,
    /// The task, for the examiner. `None` is what the commits say.
    pub about: Option<String>,
    /// `None` leaves it to the settings.
    pub timeout: Option<Span>,
}

/// The verdict on a branch.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CheckedBranch {
    /// Whether nothing stops the work.
    pub passes: bool,
    /// Where the work starts.
    pub base: Oid,
    /// The commit that was checked.
    pub commit: Oid,
    /// What the proof did on it.
    pub proof: Option<Ran>,
    /// The set-up, proof or suite whose failure stops the work.
    pub failed: Option<Ran>,
    #[serde(flatten)]
    pub evidence: Evidence,
    /// What the examiner made of the work.
    pub examined: Option<Examined>,
    /// The examiner's failing tests, for `git apply`.
    pub patch: Option<String>,
}

#[derive(Debug, Snafu)]
enum Error {
    #[snafu(display("there is no commit to check"))]
    NoCommit,
    #[snafu(display("{given:?} names no commit"))]
    NoSuchBase { given: String },
    #[snafu(display("HEAD has no commit that {base} lacks, so there is no work to check"))]
    NoWork { base: String },
    #[snafu(display("HEAD shares no commit with {base} in this clone"))]
    Unrelated { base: String, is_shallow: bool },
    #[snafu(display("no test suite was found in this project"))]
    NoSuite,
    #[snafu(display("the proof is not a command: {why}"))]
    BadProof { why: String },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NoCommit => Code::Usage.advise("commit the work, then run the same command again"),
            Self::Unrelated { is_shallow: true, .. } => {
                Code::Shallow.advise("run `git fetch --unshallow`, then the same command again")
            }
            Self::NoSuchBase { .. } | Self::NoWork { .. } | Self::Unrelated { .. } => {
                Code::Usage.advise("name the commit before the work, as in `--base HEAD~1`")
            }
            Self::NoSuite | Self::BadProof { .. } => {
                Code::Usage.advise("name the command that runs the tests, as in `--proof 'make test'`")
            }
        }
    }
}

pub fn check(context: &Context, request: &CheckBranch) -> Result<CheckedBranch> {
    let project = &Project {
        plan: PlanPath::root(),
        ..Project::open(context)?
    };
    let repo = &project.repo;
    let commit = repo.head()?.commit.ok_or(Error::NoCommit)?;
    let base = base_of(repo, commit, request.base.as_deref())?;
    let rules = Rules::new(repo, &project.settings()?, [base, commit])?;
    let mut allowed = request.allow.clone();
    let command = match &request.proof {
        Some(line) => words_of(line)?,
        None => {
            allowed.push(Doubt::AlreadyFailing);
            rules.suite().ok_or(Error::NoSuite)?
        }
    };
    let examiner = request
        .examiner
        .as_ref()
        .map(|choice| Examiner::find(project, choice))
        .transpose()?;
    let uncommitted = repo.uncommitted_files()?;
    if !uncommitted.is_empty() {
        context.warn(format!(
            "not committed, and so not checked: {}",
            text::files(&uncommitted, 5)
        ));
    }
    let _tidy = Tidy::of(repo);
    let provers = Provers::new(project, 1)?;
    let inquiry = Inquiry {
        project,
        provers: &provers,
        subject: &Subject {
            row: NO_ROW.parse()?,
            kind: RowKind::Task,
            command: Some(command.clone()),
            paths: Vec::new(),
            shares_proof: false,
        },
        rules: &rules,
        conditions: &rules.conditions(context).with_timeout(request.timeout),
        timeout: request.timeout,
        base: Some(WorkBase::at(base)),
        before: Some(base),
        work: provers.tree(project, commit)?,
        weighs: true,
    };
    let weighed = inquiry.conduct(&Policy {
        strictness: Strictness::Cheats,
        allowed,
        is_chore: request.chore,
    })?;
    let mut checked = CheckedBranch {
        passes: weighed.passes(),
        failed: weighed.failed_run().cloned(),
        base,
        commit,
        proof: weighed.ran,
        evidence: weighed.evidence,
        examined: None,
        patch: None,
    };
    if let Some(examiner) = examiner.filter(|_| checked.passes) {
        examiner.examine(request, command, &mut checked)?;
    }
    Ok(checked)
}

/// When it is dropped, this takes the checkouts' lock files out of a repository that had no folder of ours.
struct Tidy(Option<PathBuf>);

impl Tidy {
    fn of(repo: &Repo) -> Self {
        Self(Some(repo.sidecar("")).filter(|folder| !folder.exists()))
    }
}

impl Drop for Tidy {
    fn drop(&mut self) {
        // What another command has put there or holds meanwhile stays.
        for folder in self.0.iter().flat_map(|ours| [ours.join("jobs"), ours.clone()]) {
            let files = fs::entries(&folder).map(|entry| entry.path());
            for file in files.filter(|file| file.extension() == Some("lock".as_ref())) {
                if let Ok(Some(lock)) = fs::Lock::try_take(&file) {
                    let _ = lock.remove();
                }
            }
            let _ = std::fs::remove_dir(folder);
        }
    }
}

/// The newest commit at which `head` left the given commit, or else the default branch, here or on the remote.
fn base_of(repo: &Repo, head: Oid, given: Option<&str>) -> Result<Oid> {
    let mut tips = Vec::new();
    let name = match given {
        Some(given) => {
            let given = text::bounded(given, 200);
            tips.extend(repo.find_commit(&given)?);
            if tips.is_empty() {
                return Err(Error::NoSuchBase { given }.into());
            }
            given
        }
        None => {
            tips = default_tips(repo)?;
            "the default branch".to_owned()
        }
    };
    let mut forks = Vec::new();
    for tip in tips {
        forks.extend(repo.merge_base(head, tip)?);
    }
    if forks.is_empty() {
        let is_shallow = repo.has_cut_history();
        return Err(Error::Unrelated { base: name, is_shallow }.into());
    }
    let below = forks.into_iter().filter(|fork| *fork != head);
    let newest = below.reduce(|one, other| if repo.contains(one, other) { one } else { other });
    Ok(newest.ok_or(Error::NoWork { base: name })?)
}

fn default_tips(repo: &Repo) -> Result<Vec<Oid>> {
    let mut tips = Vec::new();
    for branch in repo.trunk_names()? {
        tips.extend(repo.find_commit(&format!("refs/heads/{branch}"))?);
        for remote in repo.remotes() {
            tips.extend(repo.find_commit(&format!("refs/remotes/{}/{branch}", remote.as_str()))?);
        }
        if !tips.is_empty() {
            break;
        }
    }
    Ok(tips)
}

/// A plan's `cmd` may stand before it. A line with a shell's operators is given to `sh`.
fn words_of(line: &str) -> Result<Vec<String>, Error> {
    let line = line.strip_prefix("cmd ").unwrap_or(line);
    let words = shell_words::split(line).map_err(|error| Error::BadProof { why: error.to_string() })?;
    let is_operator = |word: &String| ["&&", "||", "|", ";", ">", "2>&1"].contains(&word.as_str());
    match words.first() {
        None => Err(Error::BadProof {
            why: "it is empty".into(),
        }),
        Some(first) if first.contains('=') || words.iter().any(is_operator) => {
            Ok(["sh", "-c", line].map(str::to_owned).into())
        }
        Some(_) => Ok(words),
    }
}
