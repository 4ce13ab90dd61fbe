//! Git's merge driver for plans.

use std::path::{Path, PathBuf};

use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::hint::{Command, hint};
use crate::base::{fs, text};
use crate::git::Git;
use crate::plan::{self, Plan};
use crate::project::files::{folder_of, read};

#[derive(Debug)]
pub struct Merge {
    /// The base, ours and theirs. The result replaces ours.
    pub files: [PathBuf; 3],
    /// The length of conflict markers.
    pub marker: usize,
    /// The plan's path, for messages.
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merged {
    Clean,
    Conflicted,
}

impl Merged {
    fn clean_if(is_clean: bool) -> Self {
        if is_clean { Self::Clean } else { Self::Conflicted }
    }
}

pub fn merge(context: &Context, Merge { files, marker, name }: Merge) -> Result<Merged> {
    let name = text::bounded(&name, 200);
    let files = files.map(|file| context.absolute(file));
    let files = files.each_ref().map(PathBuf::as_path);
    let [Ok(base), Ok(ours), Ok(theirs)] = files.map(read) else {
        context.warn(format!(
            "a version of {name} does not read as a plan, so it is merged as plain text"
        ));
        return merge_as_text(context, files, marker);
    };
    let merged = plan::merge([&base, &ours, &theirs], marker);
    fs::replace(files[1], merged.text.as_bytes())?;
    if merged.conflicts == 0 {
        warn_of_disagreement(
            &Plan::parse(&merged.text),
            [Plan::parse(&ours), Plan::parse(&theirs)],
            &name,
            context,
        );
    }
    Ok(Merged::clean_if(merged.conflicts == 0))
}

/// Edits that merge cleanly can still be at odds.
fn warn_of_disagreement(merged: &Plan<'_>, sides: [Plan<'_>; 2], name: &str, context: &Context) {
    let findings = |plan: &Plan<'_>| plan.health(context.now()).findings.len();
    let after = findings(merged);
    if after > 0 && sides.iter().all(|side| findings(side) < after) {
        context.warn(hint![
            format!("{name} merged, but its two sides disagree: run "),
            Command::new("lint")
        ]);
    }
}

fn merge_as_text(context: &Context, files: [&Path; 3], marker: usize) -> Result<Merged> {
    let [base, ours, theirs] = files;
    let flags = [
        "merge-file",
        &format!("--marker-size={marker}"),
        "-L",
        "ours",
        "-L",
        "base",
        "-L",
        "theirs",
        "--",
    ];
    let output = Git::in_folder(context, folder_of(ours), flags)
        .args([ours, base, theirs])
        .output()?;
    if !output.stderr.is_empty() {
        // Git could not merge at all; the reason why we could not read the file says more.
        files.into_iter().try_for_each(|file| read(file).map(drop))?;
    }
    Ok(Merged::clean_if(output.ended.is_success()))
}
