//! A stand-in for the user's Python environment, inside a checkout.
//!
//! It imports the user's packages from where they are, but takes installs itself, and what is installed there as
//! editable from the user's worktree comes here from the checkout.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use regex_lite::Regex;
use snafu::Snafu;

use crate::base::context::Context;
use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::process::{self, Child};
use crate::base::{fs, text};

/// The stand-in's folder, at the checkout's root.
pub const BORROWED: &str = ".shadow-venv";

/// With these Python runs nothing from the current folder or from any installed package.
const BARE: [&str; 2] = ["-I", "-S"];
const WHERE: &str =
    "import site, sys; print(sys.executable, site.getusersitepackages(), *site.getsitepackages(), sep='\\n')";
const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Debug, Snafu)]
#[snafu(display("cannot give the checkout a Python environment apart from that of {}: {why}", program.display()))]
struct NotLent {
    program: PathBuf,
    why: String,
}

impl Advise for NotLent {
    fn advice(&self) -> Advice {
        Code::SetupFailed.advise("put a Python first on PATH with which `python3 -m venv` works")
    }
}

/// The Python that the user's PATH finds.
pub struct UsersPython<'a> {
    context: &'a Context,
    /// The user's worktrees.
    worktrees: &'a [PathBuf],
    program: PathBuf,
    /// The folders of its installed packages.
    sites: Vec<PathBuf>,
}

impl<'a> UsersPython<'a> {
    pub fn find(context: &'a Context, worktrees: &'a [PathBuf]) -> Option<Self> {
        let found = process::find(context, "python3").or_else(|| process::find(context, "python"))?;
        // A version manager picks its Python by the folder.
        let folder = worktrees.first().map_or(context.folder(), PathBuf::as_path);
        let ask = Child::new(context, found).args(BARE).args(["-c", WHERE]);
        let answer = ask.dir(folder).timeout(PATIENCE).capture().ok()?.stdout;
        let answer = text::from_bytes(&answer);
        let mut lines = answer.lines().map(PathBuf::from);
        let program = lines.next()?;
        let prefix = program.parent()?.parent()?;
        let mut sites = Vec::new();
        let settings = read(&prefix.join("pyvenv.cfg"));
        if !settings.is_empty() {
            sites = sites_of(prefix);
        }
        if settings.is_empty() || settings.contains("include-system-site-packages = true") {
            sites.extend(lines.filter(|site| site.is_dir()));
        }
        Some(Self {
            context,
            worktrees,
            program,
            sites,
        })
    }

    /// Whether it lives in the user's worktree, or has a package installed from there.
    pub fn sees_worktree(&self) -> bool {
        let mut pointers = self.sites.iter().flat_map(|site| pointers(site));
        self.lives_in_worktree()
            || pointers.any(|file| named_worktree(&read(&file), self.worktrees).is_some())
            || !self.installed_sources().is_empty()
    }

    fn lives_in_worktree(&self) -> bool {
        let programs = self.program.parent().and_then(|folder| folder.canonicalize().ok());
        programs.is_some_and(|programs| self.worktrees.iter().any(|root| programs.starts_with(root)))
    }

    /// The folders of the user's worktree from which a package was installed, editable or not. They are from its root.
    fn installed_sources(&self) -> Vec<PathBuf> {
        let source = |record: PathBuf| {
            let origin: serde_json::Value = serde_json::from_str(&read(&record.join("direct_url.json"))).ok()?;
            let folder = Path::new(origin["url"].as_str()?.strip_prefix("file://")?);
            let inner = self.worktrees.iter().find_map(|root| folder.strip_prefix(root).ok())?;
            folder.is_dir().then(|| inner.to_owned())
        };
        self.records().filter_map(source).collect()
    }

    /// The folder in which each installed package describes itself.
    fn records(&self) -> impl Iterator<Item = PathBuf> {
        let entries = self.sites.iter().flat_map(|site| fs::entries(site));
        let is_record = |path: &PathBuf| path.extension().is_some_and(|it| it == "dist-info" || it == "egg-info");
        entries.map(|entry| entry.path()).filter(is_record)
    }

    /// Makes the stand-in in the checkout at `root`, and gives its folder.
    pub fn lend_to(&self, root: &Path) -> Result<PathBuf> {
        let folder = root.join(BORROWED);
        fs::remove(&folder)?;
        let failed = |why: String| NotLent {
            program: self.program.clone(),
            why: text::bounded(why.trim(), 300),
        };
        let program = self.program.canonicalize().map_err(|error| failed(error.to_string()))?;
        let make = Child::new(self.context, program)
            .args(BARE)
            .args(["-m", "venv", "--without-pip"]);
        let made = make.arg(&folder).timeout(PATIENCE).capture();
        let made = made.map_err(|error| failed(error.to_string()))?;
        let site = sites_of(&folder).pop().filter(|_| made.ended.is_success());
        let site = site.ok_or_else(|| failed(text::from_bytes(&made.stderr).into_owned()))?;
        let filled = self
            .lend_packages(root, &site)
            .and_then(|()| self.lend_programs(&folder.join("bin")));
        filled.map_err(|error| failed(error.to_string()))?;
        Ok(folder)
    }

    /// Python reads the `.pth` files of its own site, but not those of a folder that such a file names.
    fn lend_packages(&self, root: &Path, site: &Path) -> std::io::Result<()> {
        // The commit's sources come before a copy that was installed from the user's worktree.
        let sources = self.installed_sources().into_iter().map(|inner| root.join(inner));
        let sources = sources.map(|source| Some(source.join("src")).filter(|src| src.is_dir()).unwrap_or(source));
        let folders = sources.chain(self.sites.iter().cloned());
        let lines: String = folders.map(|folder| format!("{}\n", folder.display())).collect();
        std::fs::write(site.join("0-borrowed.pth"), lines)?;

        for file in self.sites.iter().rev().flat_map(|site| pointers(site)) {
            let mut pointer = read(&file);
            if let Some(mention) = mention_of(self.worktrees) {
                let own = |found: &regex_lite::Captures<'_>| format!("{}{}", root.display(), &found[2]);
                pointer = mention.replace_all(&pointer, own).into_owned();
            }
            std::fs::write(site.join(file.file_name().unwrap_or_default()), pointer)?;
        }
        Ok(())
    }

    /// A package's own programs start the user's Python by its path, so each is written again.
    fn lend_programs(&self, programs: &Path) -> std::io::Result<()> {
        let python = text::shell_word(&programs.join("python").to_string_lossy());
        for record in self.records() {
            for (name, module, function) in console_scripts(&read(&record.join("entry_points.txt"))) {
                let file = programs.join(name);
                if file.symlink_metadata().is_ok() {
                    continue;
                }
                let object = function.split('.').next().unwrap_or(function);
                // Both a shell and Python read this start, which allows any path for the interpreter.
                let start = format!("#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''");
                let call = format!("if __name__ == '__main__':\n    sys.exit({function}())");
                std::fs::write(
                    &file,
                    format!("{start}\nimport sys\nfrom {module} import {object}\n{call}\n"),
                )?;
                std::fs::set_permissions(&file, std::fs::Permissions::from_mode(0o755))?;
            }
        }
        // PATH loses a folder of the user's worktree, and would lose compiled programs such as uv with it.
        if let Some(users) = self.program.parent().filter(|_| self.lives_in_worktree()) {
            for entry in fs::entries(users).filter(|entry| !read(&entry.path()).starts_with("#!")) {
                let _ = symlink(entry.path(), programs.join(entry.file_name()));
            }
        }
        Ok(())
    }
}

/// The worktree from which an environment has a package installed as editable, unless that is the checkout at `root`.
pub fn editable_worktree(environment: &Path, worktrees: &[PathBuf], root: &Path) -> Option<PathBuf> {
    let mut files = sites_of(environment).into_iter().flat_map(|site| pointers(&site));
    files.find_map(|file| named_worktree(&read(&file).replace(&*root.to_string_lossy(), ""), worktrees))
}

/// The folders of an environment's installed packages.
pub fn sites_of(environment: &Path) -> Vec<PathBuf> {
    let versions = fs::entries(&environment.join("lib"));
    let sites = versions.map(|version| version.path().join("site-packages"));
    sites.filter(|site| site.is_dir()).collect()
}

/// The files with which an editable install leads Python to its sources.
fn pointers(site: &Path) -> Vec<PathBuf> {
    let is_pointer = |name: &str| name.ends_with(".pth") || (name.contains("editable") && name.ends_with(".py"));
    let files = fs::entries(site).filter(|entry| is_pointer(&entry.file_name().to_string_lossy()));
    files.map(|entry| entry.path()).collect()
}

/// Matches the path of a worktree, and then what follows it.
fn mention_of(worktrees: &[PathBuf]) -> Option<Regex> {
    let paths = worktrees.iter().map(|root| regex_lite::escape(&root.to_string_lossy()));
    let paths = paths.reduce(|all, path| format!("{all}|{path}"))?;
    Regex::new(&format!(r#"({paths})([/'"\r\n]|$)"#)).ok()
}

fn named_worktree(pointer: &str, worktrees: &[PathBuf]) -> Option<PathBuf> {
    Some(mention_of(worktrees)?.captures(pointer)?[1].into())
}

/// The name, module and function of each program in an `entry_points.txt`.
fn console_scripts(entry_points: &str) -> impl Iterator<Item = (&str, &str, &str)> {
    let lines = entry_points.lines().map(str::trim);
    let section = lines.skip_while(|line| *line != "[console_scripts]").skip(1);
    section.take_while(|line| !line.starts_with('[')).filter_map(|line| {
        let (name, place) = line.split_once('=').filter(|(name, _)| !name.contains('/'))?;
        let (module, function) = place.split('[').next()?.split_once(':')?;
        Some((name.trim(), module.trim(), function.trim()))
    })
}

/// Empty for a file that is absent, large or unreadable, which Python could not use as a pointer either.
fn read(file: &Path) -> String {
    fs::read_text(file, 1 << 20).unwrap_or_default()
}
