//! The settings in `shadow.yaml`, at the repository's root. Reading them runs nothing.

mod detected;
pub mod edit;
mod entries;
mod file;
mod keys;
mod prefix;
mod setting;
mod values;

use std::path::Path;

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};
use crate::base::hint::{Command, hint};
use crate::base::{fs, yaml};
pub use detected::Detectable;
pub use entries::Entry;
pub use keys::Settings;
pub use prefix::RemotePrefix;
pub use values::{AcceptMode, CommitStyle, Strictness};

pub const FILE_NAME: &str = "shadow.yaml";

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(transparent)]
    Read { source: fs::Error },
    #[snafu(display("{FILE_NAME} is UTF-16 or is not text"))]
    Encoding,
    #[snafu(display("{FILE_NAME}{}: {problem}", line.map(|line| format!(" line {line}")).unwrap_or_default()))]
    Invalid { line: Option<usize>, problem: String },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        match self {
            Self::Read { source } => source.advice(),
            Self::Encoding => Code::BadSettings.advise(format!("save {FILE_NAME} as UTF-8")),
            Self::Invalid { .. } => Code::BadSettings.advise(hint![
                "edit ",
                FILE_NAME,
                ", then check it with ",
                Command::new("config").flag("explain")
            ]),
        }
    }
}

impl Settings {
    /// Reads the file in `root`. Without one, every setting has its default.
    pub fn load(root: &Path) -> Result<Self, Error> {
        let bytes = fs::read(&root.join(FILE_NAME), yaml::MAX_BYTES as u64)?;
        bytes.map_or_else(|| Ok(Self::default()), |bytes| Self::parse(&bytes))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        file::settings(bytes)
    }

    /// The prefix that another copy of the file sets, whatever else that copy says: a newer release may have written it.
    pub fn remote_prefix_in(bytes: &[u8]) -> Option<RemotePrefix> {
        file::remote_prefix(bytes)
    }
}

#[cfg(test)]
mod tests;
