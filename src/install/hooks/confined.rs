//! Runs the user's hooks on an engine's work, confined. They may download, as a set-up may, since hook managers
//! fetch their tools when they first run.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use snafu::ResultExt;

use super::backup;
use super::block::{HASH, splice};
use crate::base::context::Context;
use crate::base::error::Result;
use crate::base::id::RowId;
use crate::base::{fs, process, text};
use crate::config::Settings;
use crate::engine::{Network, Scratch};
use crate::evidence::Rules;
use crate::evidence::proof::{self, Conditions, Output, Ran, Site, Step};
use crate::git::{ConfigHook, Git, Oid, Repo, RowWorktree};

const COMMIT_HOOKS: [&str; 2] = ["pre-commit", "commit-msg"];

/// A hook's complaint.
#[derive(Debug)]
pub enum HookRefusal {
    /// From `pre-commit`.
    Work(Ran),
    /// From `commit-msg`.
    Message(Ran),
}

/// Whether a commit here would meet a hook of the user's.
pub fn has_commit_hooks(repo: &Repo) -> bool {
    COMMIT_HOOKS.iter().any(|name| has_hook(repo, name))
}

/// Config that git cannot make sense of counts as one, so that its error is met and no check is passed over.
fn has_hook(repo: &Repo, name: &str) -> bool {
    users_hook(repo, name).is_some() || !repo.config_hooks(name).is_ok_and(|hooks| hooks.is_empty())
}

/// Runs `pre-commit` and `commit-msg` as for a commit of all that the worktree's branch has since `base`. `site` is
/// that worktree, whose files a formatter may change.
pub fn judge_work(
    repo: &Repo,
    worktree: &RowWorktree<'_>,
    site: &Site<'_>,
    base: Oid,
    message: &str,
) -> Result<Option<HookRefusal>> {
    let scratch = Scratch::new(site.context)?;
    let (git_dir, file) = (scratch.path().join("git"), scratch.path().join("git/COMMIT_EDITMSG"));
    worktree.stage_in(&git_dir, base)?;
    std::fs::write(&file, format!("{message}\n")).context(fs::WriteSnafu { path: &file })?;
    let hooks = Hooks::prepare(repo, site, &scratch, &COMMIT_HOOKS)?;
    let run = |call: &[&str]| {
        let git_dir = format!("--git-dir={}", git_dir.display());
        let work_tree = format!("--work-tree={}", site.root.display());
        let folder = format!("core.hooksPath={}", hooks.folder.display());
        let git = [
            "git",
            &git_dir,
            &work_tree,
            "-c",
            &folder,
            "hook",
            "run",
            "--ignore-missing",
        ];
        hooks.run(site, &[&git, call].concat())
    };
    let ran = run(&["pre-commit"])?;
    if !ran.passed() {
        return Ok(Some(HookRefusal::Work(ran)));
    }
    let ran = run(&["commit-msg", "--", &file.to_string_lossy()])?;
    Ok((!ran.passed()).then_some(HookRefusal::Message(ran)))
}

/// A hook that git has called in the user's worktree, through [`crate::git::GUARD_VERB`].
pub struct Call<'a> {
    pub repo: &'a Repo,
    /// It is confining, unlike the repository's own.
    pub context: &'a Context,
    pub name: &'a str,
    pub args: &'a [String],
    pub stdin: &'a [u8],
}

impl Call<'_> {
    /// What the hook said, if it refuses.
    pub fn refusal(&self) -> Result<Option<String>> {
        let failed = match self.name {
            name if !has_hook(self.repo, name) => None,
            "pre-push" => self.judge_push()?,
            _ => self.judge_message()?,
        };
        match failed {
            Some(ran) => Ok(Some(ran.output.clone() + &ran.obstacle_line())),
            None if self.name == "pre-push" => self.upload_large_files(),
            None => Ok(None),
        }
    }

    fn conditions(&self) -> Result<Conditions> {
        let settings = Settings::load(self.repo.root())?;
        let mut conditions = Rules::new(self.repo, &settings, self.repo.head()?.commit)?.conditions(self.context);
        if self.name != "pre-push"
            && let Some(confinement) = &mut conditions.confinement
        {
            let ignored = self.repo.ignored_files()?;
            let files = ignored.iter().map(String::as_str).filter(|path| !path.ends_with('/'));
            let hooks = self.repo.hooks_folder();
            let private = files
                .chain(settings.accept_copy())
                .map(|path| self.repo.root().join(path));
            confinement
                .hidden
                .extend(private.filter(|path| !path.starts_with(&hooks) && !path.is_symlink()));
            confinement.protects_checkout = true;
        }
        Ok(conditions)
    }

    /// In the user's worktree, where its tools are installed already. It can write only a copy of the message.
    fn judge_message(&self) -> Result<Option<Ran>> {
        let scratch = Scratch::new(self.context)?;
        let original = self.context.absolute(self.args.first().map_or("", String::as_str));
        let copy = scratch.path().join("COMMIT_EDITMSG");
        std::fs::copy(&original, &copy).context(fs::WriteSnafu { path: &copy })?;
        let mut args = vec![copy.to_string_lossy().into_owned()];
        args.extend(self.args.iter().skip(1).cloned());
        let conditions = self.conditions()?;
        let failed = self.run(&self.site(self.repo.root(), &conditions), &scratch, &args)?;
        if !copy.is_symlink() {
            std::fs::copy(&copy, &original).context(fs::WriteSnafu { path: &original })?;
        }
        Ok(failed)
    }

    /// In a clean checkout of what is pushed, since such a hook often runs the tests.
    fn judge_push(&self) -> Result<Option<Ran>> {
        let lines = text::from_bytes(self.stdin);
        let mut pushed = lines.lines().filter_map(|line| line.split(' ').nth(1)?.parse().ok());
        let Some(commit) = pushed.find(|id| self.repo.is_commit(*id)) else {
            return Ok(None);
        };
        let checkout = self.repo.checkout(commit)?;
        let conditions = self.conditions()?.at(self.repo, commit)?;
        let copied: Vec<_> = conditions.copy.iter().map(String::as_str).collect();
        self.repo.copy_ignored(&copied, checkout.root())?;
        // Git LFS has no login in there.
        let context = checkout.trusted(self.context).with_var("GIT_LFS_SKIP_PUSH", "1");
        let site = Site {
            context: &context,
            ..self.site(checkout.root(), &conditions)
        };
        if let Some(failed) = proof::set_up(&site)?.filter(|ran| !ran.passed()) {
            return Ok(Some(failed));
        }
        self.run(&site, &Scratch::new(self.context)?, self.args)
    }

    /// What the hook of Git LFS does, which runs none of the work's files.
    fn upload_large_files(&self) -> Result<Option<String>> {
        let context = self.repo.context();
        if !self.repo.common_dir().join("lfs").is_dir() || process::find(context, "git-lfs").is_none() {
            return Ok(None);
        }
        let upload = Git::in_folder(context, self.repo.root(), ["lfs", "pre-push"]).args(self.args);
        let output = upload.stdin(self.stdin).output()?;
        Ok((!output.ended.is_success())
            .then(|| text::from_bytes(&[output.stdout, output.stderr].concat()).into_owned()))
    }

    fn site<'s>(&'s self, root: &'s Path, conditions: &'s Conditions) -> Site<'s> {
        Site {
            context: self.context,
            root,
            git_dir: self.repo.common_dir(),
            conditions,
            // Git does not say which row it is for.
            row: RowId::random(),
            job: 1,
            output: Output::Hidden,
        }
    }

    /// The run, if it failed.
    fn run(&self, site: &Site<'_>, scratch: &Scratch, args: &[String]) -> Result<Option<Ran>> {
        let input = scratch.path().join("stdin");
        std::fs::write(&input, self.stdin).context(fs::WriteSnafu { path: &input })?;
        let hooks = Hooks::prepare(self.repo, site, scratch, &[self.name])?;
        let (input, file) = (input.to_string_lossy(), hooks.folder.join(self.name));
        let (to_stdin, file) = (format!("--to-stdin={input}"), file.to_string_lossy());
        let mut starts = Vec::new();
        if hooks.has_some_in_config {
            starts.push(vec![
                "git",
                "-c",
                "core.hooksPath=/dev/null",
                "hook",
                "run",
                &to_stdin,
                self.name,
                "--",
            ]);
        }
        // The oldest git that is supported cannot give a hook its input.
        if users_hook(self.repo, self.name).is_some() {
            starts.push(vec!["sh", "-c", r#"exec "$@" < "$0""#, &input, &file]);
        }
        for mut argv in starts {
            argv.extend(args.iter().map(String::as_str));
            let ran = hooks.run(site, &argv)?;
            if !ran.passed() {
                return Ok(Some(ran));
            }
        }
        Ok(None)
    }
}

/// The user's hooks, and what they need to run at a site.
struct Hooks {
    folder: PathBuf,
    has_some_in_config: bool,
    context: Context,
    conditions: Conditions,
}

impl Hooks {
    /// Hooks are the user's own. The site's copy of a tracked folder serves while the work has left it alone, since its
    /// scripts may call their neighbours.
    fn prepare(repo: &Repo, site: &Site<'_>, scratch: &Scratch, events: &[&str]) -> Result<Self> {
        let users = repo.hooks_folder();
        let copy = users.strip_prefix(repo.root()).map(|place| site.root.join(place));
        let folder = copy.ok().filter(|copy| is_same(&users, copy)).unwrap_or(users);
        let mut in_config = Vec::new();
        for event in events {
            in_config.extend(repo.config_hooks(event)?);
        }
        let mut conditions = site.conditions.clone();
        if let Some(confinement) = &mut conditions.confinement {
            confinement.network = Network::Open;
            confinement.writable.push(scratch.path().to_owned());
            // A link that work has landed must not open what it points at.
            let is_tracked = |path: &Path| path.starts_with(repo.root()) && !path.starts_with(repo.common_dir());
            if !folder.starts_with(site.root) {
                let scripts = husky_scripts(&folder).unwrap_or(&folder);
                let linked = fs::entries(scripts)
                    .map(|entry| entry.path())
                    .filter(|path| path.is_symlink());
                confinement.readable.extend(linked.filter(|_| !is_tracked(scripts)));
                confinement.readable.push(scripts.to_owned());
            }
            let is_direct = |path: &PathBuf| path.canonicalize().is_ok_and(|real| real == *path);
            let programs = in_config.iter().filter_map(ConfigHook::program);
            confinement
                .readable
                .extend(programs.filter(|path| !is_tracked(path) || is_direct(path)));
        }
        Ok(Self {
            folder,
            has_some_in_config: !in_config.is_empty(),
            context: in_config
                .iter()
                .fold(site.context.clone(), |context, hook| hook.defined_in(&context)),
            conditions,
        })
    }

    fn run(&self, site: &Site<'_>, argv: &[&str]) -> Result<Ran> {
        let site = Site {
            context: &self.context,
            conditions: &self.conditions,
            ..*site
        };
        let argv: Vec<_> = argv.iter().map(|word| (*word).to_owned()).collect();
        site.run(Step::Proof, &argv, "")
    }
}

fn is_same(one: &Path, other: &Path) -> bool {
    if !one.is_dir() {
        let mode = |path: &Path| path.metadata().ok().map(|found| found.permissions().mode() & 0o100);
        return mode(one) == mode(other) && std::fs::read(one).ok() == std::fs::read(other).ok();
    }
    let mut entries = fs::entries(one).chain(fs::entries(other));
    other.is_dir() && entries.all(|entry| is_same(&one.join(entry.file_name()), &other.join(entry.file_name())))
}

/// husky has a stub for every hook in a folder `_`, which calls the script above it if there is one.
fn husky_scripts(folder: &Path) -> Option<&Path> {
    folder
        .parent()
        .filter(|_| folder.ends_with("_") && folder.join("h").exists())
}

/// The hook of this name, unless it has only our own lines and those of Git LFS.
fn users_hook(repo: &Repo, name: &str) -> Option<PathBuf> {
    let hook = repo.hook(name)?;
    let folder = repo.hooks_folder();
    if folder.with_file_name(backup::FOLDER).join(name).exists() {
        return Some(hook);
    }
    let script = match std::fs::read(husky_scripts(&folder).unwrap_or(&folder).join(name)) {
        Err(error) if fs::is_absent(&error) => return None,
        Err(_) => return Some(hook),
        Ok(script) => script,
    };
    let ours = HASH.find(&script, &hook).ok().flatten().unwrap_or_default();
    let rest = splice(&script, ours, b"");
    let is_idle = |line: &str| {
        line.is_empty()
            || ["#", "command -v git-lfs", "git lfs "]
                .iter()
                .any(|start| line.starts_with(start))
    };
    (!text::from_bytes(&rest).lines().map(str::trim).all(is_idle)).then_some(hook)
}
