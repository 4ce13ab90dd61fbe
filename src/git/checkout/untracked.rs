//! The files of a working tree that no commit has.

use std::path::Path;

use crate::base::context::Context;
use crate::git::error::Doing;
use crate::git::{Git, Result};

/// Takes out all that is neither committed nor ignored.
pub(in crate::git) fn tidy(context: &Context, root: &Path, git_dir: &Path) -> Result<()> {
    let git = |args: &[&str]| Git::in_checkout(context, root, git_dir).args(args);
    // Unlike `reset --hard`, this locks no ref.
    git(&["read-tree", "--reset", "-u", "HEAD"]).run()?;
    let links = ignored_links(context, root, git_dir)?;
    let kept = links.iter().map(|link| format!("--exclude={}", as_pattern(link)));
    // Twice `--force` also removes repositories.
    git(&["clean", "--quiet", "--force", "--force", "-d"])
        .args(kept)
        .run()
        .map(drop)
}

/// The untracked links that git would ignore if they were folders, as the rule `node_modules/` means them to be.
pub(in crate::git) fn ignored_links(context: &Context, root: &Path, git_dir: &Path) -> Result<Vec<String>> {
    let untracked = Git::in_checkout(context, root, git_dir).args(["ls-files", "--others", "--exclude-standard", "-z"]);
    let mut links = untracked.items()?;
    links.retain(|path| root.join(path).is_symlink());
    if links.is_empty() {
        return Ok(links);
    }
    // Git is asked in a copy of the ignore files, where each link is a folder.
    let copy = tempfile::tempdir_in(context.temp_dir()).writing("a temporary folder")?;
    for link in &links {
        std::fs::create_dir_all(copy.path().join(link)).writing(link)?;
        for rules in Path::new(link)
            .ancestors()
            .skip(1)
            .map(|folder| folder.join(".gitignore"))
        {
            if root.join(&rules).is_file() {
                std::fs::copy(root.join(&rules), copy.path().join(&rules)).writing(rules.display())?;
            }
        }
    }
    let ask = Git::in_checkout(context, copy.path(), git_dir).args(["check-ignore", "--no-index", "--stdin", "-z"]);
    let ignored = ask.stdin(links.join("\0")).ask()?.unwrap_or_default();
    Ok(ignored.split_terminator('\0').map(str::to_owned).collect())
}

/// An ignore pattern that matches only this path from the root.
pub(super) fn as_pattern(path: &str) -> String {
    let mut pattern = String::from("/");
    for c in path.trim_end_matches('/').chars() {
        pattern.extend("\\*?[ ".contains(c).then_some('\\'));
        pattern.push(c);
    }
    pattern
}
