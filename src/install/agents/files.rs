//! The agents' files. A repository must not choose, with a link, which of the user's other files is written.

use std::path::{Component, Path, PathBuf};

use snafu::{Snafu, ensure};

use crate::base::error::{Advice, Advise, Code, Result};
use crate::base::hint::then_again;
use crate::base::{fs, text};

const MOST_BYTES: u64 = 16 << 20;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("{} is UTF-16 or is not text", path.display()))]
    NotText { path: PathBuf },
    #[snafu(display("{} is a link to {}, outside the repository", path.display(), target.display()))]
    Outside { path: PathBuf, target: PathBuf },
    #[snafu(display("it does not parse: {}", text::bounded(why, 200)))]
    Unparsed { why: String },
    #[snafu(display("it has a comment or a trailing comma, so its program skips the whole file"))]
    NotPlainJson,
    #[snafu(display("its `{key}` is not what we would write, or add to"))]
    Taken { key: String },
    #[snafu(display("its `{}` stands between our two marker lines", text::bounded(key, 60)))]
    InOurBlock { key: String },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::NotText { .. } => Code::UnreadableFile.advise("save it as UTF-8"),
            Self::Outside { target, .. } => Code::Outside.advise(format!(
                "if that is the file to change, name it: {}",
                text::shell_word(&target.to_string_lossy())
            )),
            Self::Unparsed { .. } | Self::NotPlainJson | Self::Taken { .. } | Self::InOurBlock { .. } => {
                Code::BadSettings.advise(then_again("mend the file"))
            }
        }
    }
}

/// What the path leads to, though its last parts may not exist yet.
pub fn inside(root: &Path, path: PathBuf) -> Result<PathBuf, Error> {
    let existing = path.ancestors().find(|part| part.symlink_metadata().is_ok());
    let existing = existing.unwrap_or(root);
    let dangling = |_| existing.read_link().map(|to| existing.with_file_name("").join(to));
    let mut target = existing.canonicalize().or_else(dangling).unwrap_or(existing.to_owned());
    target.extend(path.components().skip(existing.components().count()));
    let climbs = target.components().any(|part| part == Component::ParentDir);
    ensure!(
        target.starts_with(root) && !target.starts_with(root.join(".git")) && !climbs && !target.is_symlink(),
        OutsideSnafu { path, target }
    );
    Ok(target)
}

pub fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    let bytes = fs::read(path, MOST_BYTES)?;
    ensure!(
        !bytes.as_ref().is_some_and(|bytes| bytes.contains(&0)),
        NotTextSnafu { path }
    );
    Ok(bytes)
}

/// The byte order mark, which may be empty, and the text after it.
pub fn split_bom(bytes: &[u8]) -> Result<(&str, &str), Error> {
    let text = str::from_utf8(bytes).map_err(|error| Error::Unparsed { why: error.to_string() })?;
    Ok(text.split_at(text.len() - text.trim_start_matches('\u{feff}').len()))
}

/// Whether a settings file starts our program. It holds for one that no longer parses, too.
pub fn names_us(root: &Path, path: &str) -> bool {
    let bytes = read(&root.join(path)).ok().flatten().unwrap_or_default();
    let text = text::from_bytes(&bytes);
    ["git-shadow hook ", "\"git-shadow\""]
        .iter()
        .any(|words| text.contains(words))
}

/// Removes the file, and the folders that this leaves empty.
pub fn remove(root: &Path, path: &Path) -> Result<()> {
    fs::remove(path)?;
    for folder in path.ancestors().skip(1).take_while(|folder| *folder != root) {
        if std::fs::remove_dir(folder).is_err() {
            break;
        }
    }
    Ok(())
}
