//! Hooks that are not ours to write: a manager generates them, or other repositories share them.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::{Hook, MOST_BYTES};
use crate::base::error::Result;
use crate::base::{fs, text};

/// Lefthook takes the first file that exists, trying each stem with one extension before the next extension.
const LEFTHOOK_STEMS: [&str; 3] = ["lefthook", ".lefthook", ".config/lefthook"];
const LEFTHOOK_EXTENSIONS: [&str; 5] = ["yml", "yaml", "json", "jsonc", "toml"];
const FRAMEWORK_FILE: &str = ".pre-commit-config.yaml";
/// Prek takes the first that exists.
const PREK_FILES: [&str; 3] = ["prek.toml", FRAMEWORK_FILE, ".pre-commit-config.yml"];

#[derive(Clone, Debug)]
enum Kind {
    Husky,
    /// With the files in use: the team's, then a person's own. There is at least one.
    Lefthook(Vec<PathBuf>),
    Framework,
    Prek(PathBuf),
    /// `core.hooksPath` names the folder.
    Folder,
    /// The hooks folder is a symbolic link.
    Link,
}

#[derive(Clone, Debug)]
pub struct Manager {
    kind: Kind,
    root: PathBuf,
    /// Where git looks for hooks in this worktree.
    folder: PathBuf,
    /// Whether that is outside the clone's own folder.
    pub is_elsewhere: bool,
}

impl Manager {
    /// `own` is the clone's own hooks folder, and `configured` is `core.hooksPath`.
    pub fn detect(root: &Path, own: &Path, configured: Option<&Path>) -> Result<Option<Self>> {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let configured = configured
            .map(|path| root.join(path))
            .filter(|path| real(path) != real(own));
        let husky = root.join(".husky");
        let kind = match &configured {
            Some(folder) if folder.starts_with(&husky) => Some(Kind::Husky),
            Some(_) => Some(Kind::Folder),
            None if husky.is_dir() => Some(Kind::Husky),
            None => Self::generator(root, own)?.or(own.is_symlink().then_some(Kind::Link)),
        };
        Ok(kind.map(|kind| Self {
            kind,
            root: root.to_owned(),
            is_elsewhere: configured.is_some() || own.is_symlink(),
            folder: configured.unwrap_or_else(|| real(own)),
        }))
    }

    /// The manager that writes its hooks into the clone's own folder.
    fn generator(root: &Path, own: &Path) -> Result<Option<Kind>> {
        let mut hooks = String::new();
        for hook in Hook::ALL {
            hooks += &code_of(&own.join(hook.name()))?;
        }
        let mut lefthook = lefthook_files(root);
        if lefthook.is_empty() && hooks.contains("call_lefthook") {
            lefthook.push(root.join("lefthook.yml"));
        }
        if !lefthook.is_empty() {
            return Ok(Some(Kind::Lefthook(lefthook)));
        }
        let file = PREK_FILES.into_iter().find(|file| root.join(file).is_file());
        let prek = Kind::Prek(root.join(file.unwrap_or(FRAMEWORK_FILE)));
        Ok(match file {
            _ if hooks.contains("$PREK") => Some(prek),
            _ if hooks.contains("hook-impl") => Some(Kind::Framework),
            Some(FRAMEWORK_FILE) => Some(Kind::Framework),
            Some(_) => Some(prek),
            None => None,
        })
    }

    /// Why we do not write the hooks.
    pub fn reason(&self) -> &'static str {
        match self.kind {
            Kind::Husky => "husky manages the hooks",
            Kind::Lefthook(_) => "lefthook manages the hooks",
            Kind::Framework => "the pre-commit framework manages the hooks",
            Kind::Prek(_) => "prek manages the hooks",
            Kind::Folder => "core.hooksPath is set",
            Kind::Link => "the hooks folder is a link",
        }
    }

    /// The file that the user adds our line to.
    pub fn file(&self, hook: Hook) -> PathBuf {
        match &self.kind {
            Kind::Husky => self.root.join(".husky").join(hook.name()),
            Kind::Lefthook(files) => files.first().cloned().unwrap_or_default(),
            Kind::Framework => self.root.join(FRAMEWORK_FILE),
            Kind::Prek(file) => file.clone(),
            Kind::Folder | Kind::Link => self.folder.join(hook.name()),
        }
    }

    /// Where the user has added it.
    pub fn file_that_calls_us(&self, hook: Hook) -> Result<Option<PathBuf>> {
        let files = match &self.kind {
            Kind::Lefthook(files) => files.clone(),
            _ => vec![self.file(hook)],
        };
        for file in files {
            if calls_us(&file, hook)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    }

    /// The command that makes git run the manager's hook in this worktree, unless it does so already.
    pub fn missing_install(&self, hook: Hook) -> Result<Option<String>> {
        let name = hook.name();
        let path = self.folder.join(name);
        let is_generated = |words| code_of(&path).map(|code| code.contains(words));
        Ok(match self.kind {
            Kind::Husky if !self.is_elsewhere || !path.is_file() => Some("npx husky".to_owned()),
            Kind::Lefthook(_) if !is_generated("lefthook")? => Some("lefthook install".to_owned()),
            Kind::Framework if !is_generated("hook-impl")? => Some(format!("pre-commit install -t {name}")),
            Kind::Prek(_) if !is_generated("hook-impl")? => Some(format!("prek install -t {name}")),
            _ => missing_mode(&path),
        })
    }

    /// What to add to [`Manager::file`].
    pub fn lines(&self, hook: Hook) -> String {
        let file = self.file(hook);
        let extension = file.extension().and_then(|extension| extension.to_str());
        match self.kind {
            Kind::Lefthook(_) => lefthook_lines(hook, extension),
            Kind::Framework | Kind::Prek(_) => framework_lines(hook, extension),
            Kind::Husky | Kind::Folder | Kind::Link => hook.shell_line(),
        }
    }
}

fn lefthook_files(root: &Path) -> Vec<PathBuf> {
    let first = |suffix: &str| {
        let with = |extension| LEFTHOOK_STEMS.map(|stem| root.join(format!("{stem}{suffix}.{extension}")));
        LEFTHOOK_EXTENSIONS
            .into_iter()
            .flat_map(with)
            .find(|file| file.is_file())
    };
    ["", "-local"].into_iter().filter_map(first).collect()
}

fn lefthook_lines(hook: Hook, extension: Option<&str>) -> String {
    let name = hook.name();
    let run = hook.command("{1}");
    match extension {
        Some("toml") => format!("[{name}.commands.shadow]\nrun = \"{run}\""),
        Some("json" | "jsonc") => format!(r#""{name}": {{"commands": {{"shadow": {{"run": "{run}"}}}}}}"#),
        _ => format!("{name}:\n  commands:\n    shadow:\n      run: {run}"),
    }
}

/// `verbose` shows the warning of a hook that passes.
fn framework_lines(hook: Hook, extension: Option<&str>) -> String {
    let stage = hook.name();
    let entry = format!("sh -c '{}'", hook.command("\"$PRE_COMMIT_REMOTE_NAME\""));
    let verb = match hook {
        Hook::PreCommit => "lint",
        Hook::PrePush => "push",
    };
    if extension == Some("toml") {
        let entry = entry.replace('"', "\\\"");
        return format!(
            "[[repos]]\nrepo = \"local\"\n[[repos.hooks]]\nid = \"shadow-{verb}\"\nname = \"git shadow {verb}\"\n\
             entry = \"{entry}\"\nlanguage = \"system\"\npass_filenames = false\nalways_run = true\nverbose = true\n\
             stages = [\"{stage}\"]"
        );
    }
    format!(
        "- repo: local\n  hooks:\n    - id: shadow-{verb}\n      name: git shadow {verb}\n      entry: {entry}\n      \
         language: system\n      pass_filenames: false\n      always_run: true\n      verbose: true\n      \
         stages: [{stage}]"
    )
}

/// The command that lets git run the file, unless it can.
pub fn missing_mode(path: &Path) -> Option<String> {
    (!is_executable(path)).then(|| format!("chmod +x {}", text::shell_word(&path.to_string_lossy())))
}

pub fn is_executable(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.permissions().mode() & 0o100 != 0)
}

/// Whether the file has the hook's command, as a user would add it.
pub fn calls_us(path: &Path, hook: Hook) -> Result<bool> {
    let code = code_of(path)?;
    Ok(match hook {
        Hook::PreCommit => code.contains("shadow lint") || code.contains("shadow-lint"),
        Hook::PrePush => code.contains("shadow push --from-hook"),
    })
}

/// The lines that are not comments. Anything but a script or a settings file has none.
fn code_of(path: &Path) -> Result<String> {
    let bytes = match path.is_file().then(|| fs::read(path, MOST_BYTES)) {
        None | Some(Err(fs::Error::TooLarge { .. })) => Vec::new(),
        Some(read) => read?.unwrap_or_default(),
    };
    let is_comment = |line: &str| ["#", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
    let text = text::from_bytes(&bytes);
    Ok(text.split_inclusive('\n').filter(|line| !is_comment(line)).collect())
}
