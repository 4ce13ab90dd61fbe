//! What changed between commits, and which commits speak of a row.

mod patch;

mod additions;

pub use additions::{Addition, Reach};

use super::error::Doing;
use super::{Git, Oid, Repo, Result};
use crate::base::time::Stamp;
use crate::git::scratch_index::ScratchIndex;
pub use patch::{Body, FilePatch};

/// A diff that the user's settings and helpers do not reshape.
pub(super) const DIFF: [&str; 7] = [
    "-c",
    "core.quotePath=false",
    "diff",
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--ignore-submodules=none",
];
const NAMES: [&str; 3] = ["--name-only", "--no-renames", "-z"];
const LOG: [&str; 3] = ["log", "-z", "--no-show-signature"];

/// A patch, and the files in it.
#[derive(Clone, Debug)]
pub struct Diff {
    pub files: Vec<String>,
    pub patch: String,
}

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: Oid,
    /// The first parent.
    pub parent: Option<Oid>,
    /// The other parents, which only a merge has.
    pub merged: Vec<Oid>,
    /// When it was committed. A rebase changes that.
    pub time: Stamp,
    /// When it was first written. A rebase keeps that.
    pub authored: Stamp,
    /// The committer's address.
    pub committer: String,
    pub message: String,
}

/// One line of HEAD's reflog.
#[derive(Clone, Debug)]
pub struct HeadMove {
    pub to: Oid,
    /// As in `commit (amend): its subject` or `pull: Fast-forward`.
    pub why: String,
}

impl Commit {
    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    pub fn parents(&self) -> impl Iterator<Item = Oid> {
        self.parent.into_iter().chain(self.merged.iter().copied())
    }
}

impl Git {
    pub(super) fn oid(self) -> Result<Oid> {
        self.run()?.parse().reading("an object id from git")
    }

    /// Output whose items end in NUL.
    pub(super) fn items(self) -> Result<Vec<String>> {
        Ok(self.run()?.split_terminator('\0').map(str::to_owned).collect())
    }
}

impl Repo {
    /// The commit that a user's words name.
    pub fn find_commit(&self, revision: &str) -> Result<Option<Oid>> {
        let found = self
            .git([
                "rev-parse",
                "-q",
                "--verify",
                "--end-of-options",
                &format!("{revision}^{{commit}}"),
            ])
            .ask()?;
        Ok(found.and_then(|id| id.parse().ok()))
    }

    pub fn head_contains(&self, commit: Oid) -> Result<bool> {
        let is_parent_of = |head| self.plain_commit(head).is_some_and(|head| head.parent == Some(commit));
        Ok((self.head()?.commit).is_some_and(|head| is_parent_of(head) || self.contains(head, commit)))
    }

    /// The newest commit that this clone can show to be in the history of both.
    pub fn merge_base(&self, one: Oid, other: Oid) -> Result<Option<Oid>> {
        let base = self.gix.merge_base(one.0, other.0).reading("the history")?;
        Ok(base.map(|id| Oid(id.detach())))
    }

    /// From a commit to another, or to the worktree with its untracked files. The real index is not touched.
    pub fn diff(&self, from: Oid, to: Option<Oid>, except: &str) -> Result<Diff> {
        let index = ScratchIndex::new(self)?;
        if to.is_none() {
            let real = self.git_dir().join("index");
            // With a newer date, git would trust entries that it must check again.
            let copied = std::fs::copy(&real, index.path()).and_then(|_| real.metadata()?.modified());
            copied
                .and_then(|time| std::fs::File::open(index.path())?.set_modified(time))
                .reading("the index")?;
            index.git(&["add", "--all", "--intent-to-add"]).run()?;
        }
        let diff = |form: &[&str]| {
            let ends = [from].into_iter().chain(to).map(|end| end.to_string());
            index
                .git(&DIFF)
                .args(form)
                .args(ends)
                .args(["--", ":/", &format!(":(top,literal,exclude){except}")])
        };
        Ok(Diff {
            files: diff(&NAMES).items()?,
            patch: diff(&["--src-prefix=a/", "--dst-prefix=b/"]).run()?,
        })
    }

    /// At most `most` commits from `tip` back along first parents, less those that `below` contains.
    pub fn line(&self, tip: Oid, below: Option<Oid>, most: usize) -> Result<Vec<Commit>> {
        let ends = [tip.to_string()]
            .into_iter()
            .chain(below.map(|below| format!("^{below}")));
        self.commits(
            ["--first-parent".to_owned(), format!("-{most}")]
                .into_iter()
                .chain(ends),
        )
    }

    /// At most `most` commits that `tip` contains and `below` does not, each before its parents.
    pub fn commits_between(&self, below: Option<Oid>, tip: Oid, most: usize) -> Result<Vec<Commit>> {
        if let Some(commits) = below.and_then(|below| self.straight_line(below, tip, most)) {
            return Ok(commits);
        }
        let args = ["--topo-order".to_owned(), format!("-{most}"), tip.to_string()];
        self.commits(args.into_iter().chain(below.map(|below| format!("^{below}"))))
    }

    /// The newest commits in the history of `tip` whose messages have this text, in either letter case.
    pub fn commits_saying_below(&self, tip: Oid, text: &str, most: usize) -> Result<Vec<Commit>> {
        self.commits([
            format!("-{most}"),
            "-F".into(),
            "-i".into(),
            format!("--grep={text}"),
            tip.to_string(),
        ])
    }

    /// The commits between `below` and `tip` that add `text` to a file or take it out, newest first.
    pub fn commits_changing_text(&self, below: Option<Oid>, tip: Oid, file: &str, text: &str) -> Result<Vec<Commit>> {
        let args = ["--full-history".to_owned(), format!("-S{text}"), tip.to_string()];
        let args = args.into_iter().chain(below.map(|below| format!("^{below}")));
        self.commits_in(args, &[file.to_owned()])
    }

    /// The newest commits in the history of `tip` that change one of `files`.
    pub fn commits_touching(&self, tip: Oid, files: &[String], most: usize) -> Result<Vec<Commit>> {
        self.commits_in([format!("-{most}"), "--no-merges".into(), tip.to_string()], files)
    }

    /// How a ref that exists has moved, newest first. Empty where git keeps no reflog.
    pub fn moves_of(&self, name: &str, most: usize) -> Result<Vec<HeadMove>> {
        if self.is_reftable {
            return self.moves_through_git(name, most);
        }
        let mut bytes = Vec::new();
        let log = self.gix.refs.reflog_iter(name, &mut bytes).reading(name)?;
        // Like git, this passes over a line that it cannot read.
        let lines: Vec<_> = log.into_iter().flatten().flatten().collect();
        let moves = lines.iter().rev().map(|line| HeadMove {
            to: Oid(line.new_oid()),
            why: line.message.to_string(),
        });
        Ok(moves.filter(|moved| !moved.to.0.is_null()).take(most).collect())
    }

    fn moves_through_git(&self, name: &str, most: usize) -> Result<Vec<HeadMove>> {
        let reflog = ["--walk-reflogs", "--format=%H %gs", &format!("-{most}"), name, "--"];
        let read = |item: &String| {
            let (to, why) = item.split_once(' ')?;
            Some(HeadMove {
                to: to.parse().ok()?,
                why: why.to_owned(),
            })
        };
        Ok(self.git(LOG).args(reflog).items()?.iter().filter_map(read).collect())
    }

    /// Whether this clone's history is cut off, as by `clone --depth`.
    pub fn has_cut_history(&self) -> bool {
        self.common_dir().join("shallow").exists()
    }

    fn commits(&self, args: impl IntoIterator<Item = String>) -> Result<Vec<Commit>> {
        self.commits_in(args, &[])
    }

    fn commits_in(&self, args: impl IntoIterator<Item = String>, files: &[String]) -> Result<Vec<Commit>> {
        let log = self
            .git(["-c", "log.follow=false"])
            .args(LOG)
            .arg("--format=%H %ct %at %P%n%ce%n%B")
            .args(args)
            .arg("--")
            .args(files.iter().map(|file| format!(":(top,literal){file}")))
            .items()?;
        Ok(log.iter().filter_map(|item| read_commit(item)).collect())
    }
}

fn read_commit(item: &str) -> Option<Commit> {
    let mut lines = item.splitn(3, '\n');
    let mut words = lines.next()?.split(' ');
    let id = words.next()?.parse().ok()?;
    let mut stamp = || Some(Stamp::from_unix(words.next()?.parse().unwrap_or_default()));
    let time = stamp()?;
    let authored = stamp()?;
    let mut parents = words.filter_map(|id| id.parse().ok());
    Some(Commit {
        id,
        parent: parents.next(),
        merged: parents.collect(),
        time,
        authored,
        committer: lines.next()?.to_owned(),
        message: lines.next().unwrap_or_default().trim().to_owned(),
    })
}
