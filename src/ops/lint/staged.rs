//! Checks the plans that the next commit changes, as it would commit them.

use std::cell::LazyCell;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use super::{Checked, Linted, by_hand};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::{PlanPath, RowId};
use crate::base::text;
use crate::board::Board;
use crate::git::staged::{Change, Staged};
use crate::git::{Oid, Repo};
use crate::plan::{self, Code, Finding, Glob, Plan};
use crate::project::Project;
use crate::project::files::{about, decode, folder_of};

/// In a hook, a failure that is not about a plan's text is only a warning: a fault of ours must not stop a commit.
pub fn lint(context: &Context, paths: &[PathBuf]) -> Result<Linted> {
    let checked = check_changes(context, paths);
    // Git sets this for every hook that runs before a commit.
    if context.var_os("GIT_INDEX_FILE").is_none() {
        return checked;
    }
    let mut linted = checked.unwrap_or_else(|failure| Linted {
        plans: Vec::new(),
        failures: vec![failure],
    });
    for failure in linted
        .failures
        .extract_if(.., |failure| failure.cause::<plan::DecodeError>().is_none())
    {
        context.warn(format!("this commit's plans were not all checked: {failure}"));
    }
    Ok(linted)
}

/// With `paths` or `--plan`, only those files are checked, whatever they are called.
fn check_changes(context: &Context, paths: &[PathBuf]) -> Result<Linted> {
    let project = Project::open(context)?;
    let repo = &project.repo;
    let staged = Staged::of(repo)?;
    let changes = staged.changes()?;
    let mut linted = Linted::default();
    if changes.is_empty() {
        return Ok(linted);
    }
    let mut named = context
        .locator
        .plan
        .iter()
        .map(|_| project.plan.clone())
        .collect::<Vec<_>>();
    for (_, file) in super::named(context, paths)? {
        named.push(Project::path_in(repo, &file)?);
    }
    // The root's plan may be a link to a file of another name.
    let root = Project::path_in(repo, &repo.root().join(PlanPath::FILE_NAME)).unwrap_or_else(|_| PlanPath::root());
    let root_before = changes
        .iter()
        .find(|change| change.path == root.as_str())
        .and_then(|change| change.old);
    // Most commits change no Markdown, and so never read the root's plan for its globs.
    let globs = LazyCell::new(|| further_plans(repo, staged.file(root.as_str())));
    let globs_before = LazyCell::new(|| further_plans(repo, root_before));
    let is_plan = |path: &str, is_removed: bool| match &named[..] {
        [] if path.rsplit('/').next() == Some(PlanPath::FILE_NAME) || path == root.as_str() => true,
        [] if !is_text(path) => false,
        [] => globs
            .iter()
            .chain(is_removed.then(|| &*globs_before).into_iter().flatten())
            .any(|glob| glob.matches(path)),
        named => named.iter().any(|plan| plan.as_str() == path),
    };
    for change in &changes {
        let checked = match change.new {
            Some(blob) if is_plan(&change.path, false) => check_change(repo, &staged, change, blob),
            None if is_plan(&change.path, true) => moved(repo, &change.path, &changes),
            _ => continue,
        };
        if let Some(checked) = checked.transpose() {
            linted.push(checked);
        }
    }
    Ok(linted)
}

/// `None` for someone else's document, which is no plan in the commit and was none in HEAD.
fn check_change(repo: &Repo, staged: &Staged<'_>, change: &Change, blob: Oid) -> Result<Option<Checked>> {
    let Change { path, old, .. } = change;
    let old_bytes = old.map(|old| repo.blob(old, plan::MAX_BYTES)).transpose()?.flatten();
    let old_text = old_bytes.as_deref().map(text::from_bytes);
    let old = old_text.as_deref().map(Plan::parse).filter(|old| !old.is_foreign());
    let bytes = read_bytes(repo, path, blob)?;
    // UTF-16 has NUL bytes, and hides whatever rows it has from this test.
    if old.is_none() && !bytes.contains(&0) && Plan::parse(&text::from_bytes(&bytes)).is_foreign() {
        return Ok(None);
    }
    let text = decode(path, bytes)?;
    let mut checked = super::check(repo.context(), path.clone(), text, folder_of(&repo.root().join(path)));
    if let Some(old) = old {
        match by_hand::findings(repo, staged, &path.parse()?, &old, &Plan::parse(&checked.text)) {
            Ok(findings) => checked.findings.extend(findings),
            // The findings that the plan has are still worth having.
            Err(failure) => repo
                .context()
                .warn(format!("{path}'s new receipts were not checked: {failure}")),
        }
        checked.findings.sort_by_key(Finding::place);
    }
    Ok(Some(checked))
}

/// Whether a file of this name could be a plan.
fn is_text(path: &str) -> bool {
    let is_known = |end: &OsStr| {
        ["md", "markdown", "mdx", "txt", "plan"]
            .iter()
            .any(|known| end.eq_ignore_ascii_case(known))
    };
    Path::new(path).extension().is_none_or(is_known)
}

fn read(repo: &Repo, path: &str, blob: Oid) -> Result<String> {
    decode(path, read_bytes(repo, path, blob)?)
}

fn read_bytes(repo: &Repo, path: &str, blob: Oid) -> Result<Vec<u8>> {
    repo.blob(blob, plan::MAX_BYTES)?
        .ok_or_else(|| about(path, plan::DecodeError::TooLarge))
}

fn further_plans(repo: &Repo, root: Option<Oid>) -> Vec<Glob> {
    let text = root.and_then(|blob| read(repo, PlanPath::FILE_NAME, blob).ok());
    text.map(|text| Plan::brief_of(&text).plans()).unwrap_or_default()
}

/// A plan has moved if a row that is held or unlanded under its old path turns up in a file that the commit adds.
fn moved(repo: &Repo, from: &str, changes: &[Change]) -> Result<Option<Checked>> {
    let journals = Board::of(repo).journals(Some(from.parse::<PlanPath>()?.key()))?;
    for change in changes
        .iter()
        .filter(|change| !journals.is_empty() && change.old.is_none() && is_text(&change.path))
    {
        let Some(text) = change.new.and_then(|blob| read(repo, &change.path, blob).ok()) else {
            continue;
        };
        let plan = Plan::parse(&text);
        let stranded = journals.iter().filter_map(|journal| {
            let row = plan.row(journal.journal_id.row()?)?;
            let is_unlanded =
                journal.state.claim().is_some_and(|claim| claim.proven().is_some()) && !row.is_completed();
            (journal.state.held().is_some() || is_unlanded).then_some(row.id)
        });
        let stranded: Vec<RowId> = stranded.collect();
        if !stranded.is_empty() {
            let to = text::bounded(&change.path, 200);
            let rows = text::list(&stranded, 20);
            let message = format!("moving this plan to {to} would strand rows that are held or not landed: {rows}");
            let findings = vec![Finding::new(0, Code::PlanMoved, message)];
            return Ok(Some(Checked::new(from.to_owned(), String::new(), findings)));
        }
    }
    Ok(None)
}
