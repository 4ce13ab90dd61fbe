//! What changed in each file between two commits, for a person to read.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use crate::base::text;
use crate::git::error::Doing;
use crate::git::scratch_index::ScratchIndex;
use crate::git::{Error, Oid, Repo, Result};

/// A larger file is not compared.
const MOST_FILE_BYTES: u64 = 1 << 20;

/// One changed file.
#[derive(Clone, Debug)]
pub struct FilePatch {
    pub path: String,
    /// Its earlier path, if it was renamed.
    pub old_path: Option<String>,
    /// In octal, as git writes them. A side that lacks the file has none.
    pub modes: [Option<String>; 2],
    pub body: Body,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Body {
    /// Its hunks in the unified format. It has none if only its name or mode changed.
    Hunks(String),
    Binary,
    TooLarge,
}

impl Repo {
    /// Becomes the user's own `git diff`, with their pager and colours. It returns only if git cannot start.
    pub fn become_diff(&self, ends: [Oid; 2], options: &[String], paths: &[String], except: &str) -> Error {
        let git = self.git(["diff"]).args(ends.map(|end| end.to_string())).args(options);
        git.arg("--")
            .args(paths)
            .arg(format!(":(top,literal,exclude){except}"))
            .replace_this_process()
    }

    /// A tree of the files in `folder`, which has `tip` checked out. With no folder, it is `tip` itself.
    ///
    /// Neither the folder's index nor its `.git` is used, since whoever works there may be writing to them.
    pub fn with_uncommitted(&self, tip: Oid, folder: Option<&Path>) -> Result<Oid> {
        let Some(folder) = folder else { return Ok(tip) };
        let wary = self.within(&self.wary_context());
        let index = ScratchIndex::new(&wary)?;
        let git = |args: &[&str]| {
            index
                .git(&["-c", "core.fsmonitor=false"])
                .on_files(folder, self.git_dir())
                .args(args)
        };
        git(&["read-tree", &tip.to_string()]).run()?;
        let listed = git(&["ls-files", "-z", "--modified", "--others", "--exclude-standard"]).bytes()?;
        // What a sparse checkout leaves out has not been deleted.
        let is_sparse = self.config_flag("core.sparseCheckout");
        let is_shown = |path: &&[u8]| {
            let file = folder.join(OsStr::from_bytes(path.strip_suffix(b"\0").unwrap_or(path)));
            file.symlink_metadata().map_or(!is_sparse, |found| !found.is_dir())
        };
        let paths: Vec<_> = listed.split_inclusive(|&byte| byte == 0).filter(is_shown).collect();
        let update = git(&["update-index", "--add", "--remove", "--replace", "-z", "--stdin"]);
        update.stdin(paths.concat()).run()?;
        git(&["write-tree"]).oid()
    }

    /// No setting or helper of the user's reshapes these.
    pub fn file_patches(&self, from: Oid, to: Oid) -> Result<Vec<FilePatch>> {
        let output = self
            .git(["-c", &format!("core.bigFileThreshold={MOST_FILE_BYTES}")])
            .args(["-c", "diff.suppressBlankEmpty=false"])
            .args(["diff-tree", "-r", "-z", "--patch-with-raw", "--find-renames"])
            .args(["--no-ext-diff", "--no-textconv", "--ignore-submodules=none"])
            .args([from.to_string(), to.to_string()])
            .bytes()?;
        let output = text::from_bytes(&output);
        let (listing, patch) = output.split_once("\0\0").unwrap_or_default();
        let mut sections = sections_of(patch).into_iter();
        let mut items = listing.split_terminator('\0');
        let mut files = Vec::new();
        while let Some(summary) = items.next() {
            let file = self.read_file_patch(summary, &mut items, &mut sections);
            files.push(file.ok_or("it is not a diff").reading("git's answer")?);
        }
        Ok(files)
    }

    /// `summary` is `:MODE MODE ID ID STATUS`. The file's one or two paths come next among the `items`.
    fn read_file_patch<'t>(
        &self,
        summary: &str,
        items: &mut impl Iterator<Item = &'t str>,
        sections: &mut impl Iterator<Item = Section>,
    ) -> Option<FilePatch> {
        let words: Vec<_> = summary.strip_prefix(':')?.split(' ').collect();
        let [old_mode, new_mode, old_id, new_id, status] = words[..] else {
            return None;
        };
        let old_path = if status.starts_with('R') { items.next() } else { None };
        let mut section = sections.next()?;
        // A file that becomes a link, or the like, is shown as deleted and then added.
        if status == "T" {
            let added = sections.next()?;
            section.hunks += &added.hunks;
            section.is_binary |= added.is_binary;
        }
        let is_large = |id: &str| {
            let header = id.parse().ok().and_then(|id: Oid| self.gix.try_find_header(id.0).ok()?);
            header.is_some_and(|header| header.size() > MOST_FILE_BYTES)
        };
        Some(FilePatch {
            path: items.next()?.to_owned(),
            old_path: old_path.map(str::to_owned),
            modes: [old_mode, new_mode].map(|mode| (mode != "000000").then(|| mode.to_owned())),
            body: match section.is_binary {
                false => Body::Hunks(section.hunks),
                true if is_large(old_id) || is_large(new_id) => Body::TooLarge,
                true => Body::Binary,
            },
        })
    }
}

/// What a patch says of one file.
#[derive(Default)]
struct Section {
    hunks: String,
    is_binary: bool,
}

/// Every line of a file's own has a sign before it, so none can pass for a heading.
fn sections_of(patch: &str) -> Vec<Section> {
    let mut sections: Vec<Section> = Vec::new();
    for line in patch.split_inclusive('\n') {
        match sections.last_mut() {
            _ if line.starts_with("diff --git ") => sections.push(Section::default()),
            Some(last) if line.starts_with("@@ ") || !last.hunks.is_empty() => last.hunks += line,
            Some(last) => last.is_binary |= line.starts_with("Binary files "),
            None => {}
        }
    }
    sections
}
