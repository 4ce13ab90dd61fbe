//! A copy of one commit that shares no history, refs or index with the repository, for a program that is not trusted.

use std::path::{Path, PathBuf};

use super::{add_submodules, ignored_links, tidy};
use crate::base::context::Context;
use crate::git::{Git, Oid, Repo, Result};

/// The git folder lies beside the files, so that writing to them cannot change what git runs.
#[derive(Debug)]
pub struct IsolatedCheckout {
    context: Context,
    root: PathBuf,
    git_dir: PathBuf,
    commit: Oid,
}

impl Repo {
    /// Fills the empty `folder` with `commit`, without its history.
    pub fn isolated_checkout(&self, commit: Oid, folder: &Path) -> Result<IsolatedCheckout> {
        let checkout = IsolatedCheckout {
            context: self.wary_context(),
            root: folder.join("work"),
            git_dir: folder.join("git"),
            commit,
        };
        let format = format!(
            "--object-format={}",
            self.git(["rev-parse", "--show-object-format"]).run()?
        );
        let init = Git::in_folder(
            &checkout.context,
            folder,
            ["init", "--quiet", "--template=", &format, "--separate-git-dir"],
        );
        init.arg(&checkout.git_dir).arg(&checkout.root).run()?;
        let fetch = [
            "-c",
            "protocol.version=2",
            "-c",
            "protocol.file.allow=always",
            "fetch",
            "--quiet",
            "--no-tags",
        ];
        let fetch = checkout
            .git(&fetch)
            .args(["--depth=1", "--no-auto-gc", "--no-recurse-submodules"]);
        fetch.arg(self.common_dir()).arg(commit.to_string()).run()?;
        self.lend_filters(&checkout)?;
        checkout
            .git(&["checkout", "--quiet", "--detach", &commit.to_string()])
            .run()?;
        add_submodules(&checkout.context, self.root(), &checkout.root)?;
        Ok(checkout)
    }

    /// A filter such as git-crypt or Git LFS is set up in the clone's config, and needs its keys or its objects.
    fn lend_filters(&self, checkout: &IsolatedCheckout) -> Result<()> {
        self.lend_keys(&checkout.git_dir)?;
        let filters = self.git(["config", "-z", "--get-regexp", r"^filter\."]).ask()?;
        for (key, value) in filters
            .iter()
            .flat_map(|all| all.split('\0'))
            .filter_map(|entry| entry.split_once('\n'))
        {
            checkout.git(&["config", "--", key, value]).run()?;
        }
        let objects = self
            .common_dir()
            .join(self.config("lfs.storage").as_deref().unwrap_or("lfs"));
        if objects.is_dir() {
            checkout.git(&["config", "lfs.storage"]).arg(objects).run()?;
        }
        Ok(())
    }
}

impl IsolatedCheckout {
    pub fn root(&self) -> &Path {
        &self.root
    }

    fn git(&self, args: &[&str]) -> Git {
        Git::in_checkout(&self.context, &self.root, &self.git_dir).args(args)
    }

    /// Takes out all that is neither committed nor ignored.
    pub fn tidy(&self) -> Result<()> {
        tidy(&self.context, &self.root, &self.git_dir)
    }

    /// The files that differ from the commit. Submodules are not entered: their settings can be written to.
    pub fn changed_files(&self) -> Result<Vec<String>> {
        let diff = [
            "diff",
            "--name-only",
            "--no-renames",
            "--no-ext-diff",
            "--ignore-submodules=all",
            "-z",
        ];
        let mut files = self.git(&diff).arg(self.commit.to_string()).items()?;
        files.extend(
            self.git(&["ls-files", "--others", "--exclude-standard", "-z"])
                .items()?,
        );
        let links = ignored_links(&self.context, &self.root, &self.git_dir)?;
        files.retain(|file| !links.contains(file));
        Ok(files)
    }
}
