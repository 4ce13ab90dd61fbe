//! A proof's checkout. It moves from commit to commit, so that only the files that differ are written.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::submodules::empty_submodules;
use super::untracked::as_pattern;
use super::{CRYPT_KEYS, WorktreeList, add_submodules, with_safe_directory};
use crate::base::context::Context;
use crate::base::id::Nonce;
use crate::base::process::Group;
use crate::base::{fault, fs};
use crate::git::error::Doing;
use crate::git::{Git, Oid, Repo, Result};

const NAME_PREFIX: &str = "git-shadow-";
/// A second name for the index as we left it. A proof's git replaces the index, and leaves this one alone.
const OWN_INDEX: &str = "shadow-index";
/// What a move keeps of the worktree's git folder. The rest is state that a proof's git left.
const RECORD_PARTS: [&str; 7] = ["gitdir", "commondir", "HEAD", "refs", "reftable", CRYPT_KEYS, OWN_INDEX];
/// Whatever the user has set, git must notice every file that a proof touched.
const WATCHFUL: [&str; 10] = [
    "-c",
    "core.trustctime=true",
    "-c",
    "core.checkStat=default",
    "-c",
    "core.ignoreStat=false",
    "-c",
    "core.splitIndex=false",
    "-c",
    "core.untrackedCache=false",
];

/// Removed when dropped. One that a kill left behind is removed by the next [`Repo::sweep_checkouts`].
#[derive(Debug)]
pub struct Checkout {
    list: WorktreeList,
    /// The user's worktree, whose submodules are copied.
    source: PathBuf,
    root: PathBuf,
    needs_trust: bool,
    /// The commit that its files were last written for.
    written: Option<Oid>,
    is_reftable: bool,
    group: Option<Arc<Group>>,
    /// A locked file that holds `root`, and is named like it.
    token: Option<fs::Lock>,
}

impl Repo {
    /// A detached worktree at `commit`, with its submodules.
    pub fn checkout(&self, commit: Oid) -> Result<Checkout> {
        self.sweep_checkouts();
        let name = format!("{NAME_PREFIX}{:.12}", Nonce::random().to_string());
        let temp = self.context().temp_dir();
        let root = temp.canonicalize().writing(temp.display())?.join(&name);
        let token = self.sidecar("checkouts").join(&name);
        self.make_folder(&self.sidecar("checkouts")).writing(token.display())?;
        let mut checkout = self.checkout_at(root, fs::Lock::wait(self.context(), &token)?);
        checkout.written = Some(commit);
        let root = &checkout.root;
        std::fs::write(&token, root.as_os_str().as_encoded_bytes()).writing(token.display())?;
        checkout.make_root()?;
        fault::point("checkout-named");
        checkout.enlist(self, commit)?;
        fault::point("checkout-made");
        self.lend_keys(&checkout.record())?;
        // Without it each command gets a group of its own, which is only slower.
        checkout.group = Group::reusable().ok().map(Arc::new);
        checkout.write_files()?;
        add_submodules(&checkout.trusted(self.context()), self.root(), &checkout.root)?;
        Ok(checkout)
    }

    fn checkout_at(&self, root: PathBuf, token: fs::Lock) -> Checkout {
        Checkout {
            list: WorktreeList {
                context: self.wary_context(),
                ..self.worktree_list()
            },
            source: self.root().to_owned(),
            root,
            needs_trust: self.is_another_users(),
            written: None,
            is_reftable: self.is_reftable,
            group: None,
            token: Some(token),
        }
    }

    /// Removes the checkouts of processes that are gone.
    pub fn sweep_checkouts(&self) {
        for entry in fs::entries(&self.sidecar("checkouts")) {
            let Some(token) = fs::Lock::inherit(&entry.path()) else {
                continue;
            };
            let root = PathBuf::from(OsString::from_vec(std::fs::read(entry.path()).unwrap_or_default()));
            let name = entry.file_name();
            if root.file_name() == Some(&name) && name.as_encoded_bytes().starts_with(NAME_PREFIX.as_bytes()) {
                remove_namesakes(&root);
                drop(self.checkout_at(root, token));
            } else {
                let _ = token.remove();
            }
        }
    }
}

/// A command's own folder lies beside the checkout that it runs in, and is named `CHECKOUT.SOMETHING`.
fn remove_namesakes(root: &Path) {
    let beside = root
        .parent()
        .into_iter()
        .flat_map(fs::entries)
        .map(|entry| entry.path());
    for folder in beside.filter(|folder| folder != root && folder.with_extension("") == root) {
        let _ = fs::remove(&folder);
    }
}

impl Checkout {
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The process group for the commands that run here, one after another.
    pub fn group(&self) -> Option<Arc<Group>> {
        self.group.clone()
    }

    /// The context to run a command in here, so that its git accepts the folder. See [`Repo::trusting`].
    pub fn trusted(&self, context: &Context) -> Context {
        if self.needs_trust {
            with_safe_directory(context, &self.root)
        } else {
            context.clone()
        }
    }

    /// The files and folders that the commit lacks, ignored or not. `None` if one that it has was changed.
    pub fn additions(&self) -> Result<Option<Vec<String>>> {
        let status = self.git(&["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames"]);
        let listed = status.args([
            "--ignore-submodules=all",
            "--ignored=matching",
            "--untracked-files=normal",
        ]);
        let added = |item: String| {
            let path = item.strip_prefix("!! ").or(item.strip_prefix("?? "))?;
            Some(path.trim_end_matches('/').to_owned())
        };
        Ok(listed.items()?.into_iter().map(added).collect())
    }

    /// Makes the folder hold exactly `commit`, whatever has run in it. Ignored files stay only under `keep`, and any
    /// file under `installed`. The paths are from the root. After a failure the checkout is of no use.
    pub fn move_to(&mut self, repo: &Repo, commit: Oid, keep: &[String], installed: &[String]) -> Result<()> {
        let is_attributes = |file: &String| Path::new(file).ends_with(".gitattributes");
        if let Some(written) = self.written.replace(commit)
            && repo.changed_files(written, commit)?.iter().any(is_attributes)
        {
            // Git would leave files as the old filters and line endings made them. With no index it writes them all.
            fs::remove(&self.record().join(OWN_INDEX))?;
        }
        if self.move_over_files(commit, keep, installed).is_ok() {
            return Ok(());
        }
        // A proof can leave what git cannot remove, such as a folder that may not be written.
        fs::remove(&self.root)?;
        fs::remove(&self.record().join(OWN_INDEX))?;
        self.make_root()?;
        self.move_over_files(commit, keep, installed)
    }

    fn move_over_files(&self, commit: Oid, keep: &[String], installed: &[String]) -> Result<()> {
        let context = self.trusted(&self.list.context);
        self.reset_record()?;
        self.point_at(commit)?;
        self.write_files()?;
        empty_submodules(&context, &self.root, &self.record())?;
        // Twice `--force` also removes repositories that a proof made.
        let spare = |path: &String| format!("--exclude={}", as_pattern(path));
        let clean = || {
            self.git(&["clean", "--quiet", "--force", "--force", "-d"])
                .args(installed.iter().map(spare))
        };
        clean().arg("-x").args(keep.iter().map(spare)).run()?;
        if !keep.is_empty() {
            clean().run()?;
        }
        add_submodules(&context, &self.source, &self.root)
    }

    /// Writes git's record of the worktree, as gitrepository-layout(5) describes it. `git worktree add` would cost a
    /// tenth of an `accept`.
    fn enlist(&self, repo: &Repo, commit: Oid) -> Result<()> {
        let record = self.record();
        let write = |name: &str, line: &[u8]| std::fs::write(record.join(name), [line, b"\n"].concat()).writing(name);
        let _lock = self.list.lock()?;
        repo.make_folder(&record).writing(record.display())?;
        write("commondir", b"../..")?;
        if self.is_reftable {
            write("HEAD", b"ref: refs/heads/.invalid")?;
            std::fs::create_dir(record.join("reftable")).writing(record.display())?;
        }
        self.point_at(commit)?;
        super::link_to_record(&self.root, &record)?;
        // Git passes over a record until it has this file.
        write("gitdir", self.root.join(".git").as_os_str().as_encoded_bytes())
    }

    /// `git checkout` would lock the clone's packed refs, and a kill could leave that lock behind.
    fn point_at(&self, commit: Oid) -> Result<()> {
        if self.is_reftable {
            return self
                .git(&["update-ref", "--no-deref", "HEAD", &commit.to_string()])
                .run()
                .map(drop);
        }
        let (draft, head) = (self.record().join("HEAD.new"), self.record().join("HEAD"));
        std::fs::write(&draft, format!("{commit}\n"))
            .and_then(|()| std::fs::rename(&draft, &head))
            .writing(head.display())
    }

    /// Undoes what a proof's git did to the index, the `.git` file and the worktree's own state.
    fn reset_record(&self) -> Result<()> {
        let record = self.record();
        for entry in fs::entries(&record) {
            if !RECORD_PARTS.iter().any(|part| entry.file_name() == *part) {
                fs::remove(&entry.path())?;
            }
        }
        let own = record.join(OWN_INDEX);
        if own.exists() {
            std::fs::rename(&own, record.join("index")).writing(own.display())?;
        }
        super::link_to_record(&self.root, &record)
    }

    fn write_files(&self) -> Result<()> {
        self.git(&["read-tree", "--reset", "-u", "HEAD"]).run()?;
        // On a disk without hard links, the next move has no index to trust, and writes every file.
        let _ = std::fs::hard_link(self.record().join("index"), self.record().join(OWN_INDEX));
        Ok(())
    }

    fn make_root(&self) -> Result<()> {
        let made = std::fs::DirBuilder::new().mode(0o700).create(&self.root);
        made.writing(self.root.display())
    }

    fn record(&self) -> PathBuf {
        self.list.record(&self.root)
    }

    fn git(&self, args: &[&str]) -> Git {
        Git::in_checkout(&self.list.context, &self.root, &self.record())
            .in_group(self.group())
            .args(WATCHFUL)
            .args(args)
    }
}

impl Drop for Checkout {
    fn drop(&mut self) {
        if self.list.remove(&self.root).is_ok() {
            self.token.take().map(fs::Lock::remove);
        }
    }
}
