//! The only user of `serde_yaml`, with the bounds that untrusted input needs.
//!
//! Aliases are expanded only into fields that the target type has, so a type without unbounded
//! nested collections cannot be blown up by them.

use serde::Serialize;
use serde::de::DeserializeOwned;
use snafu::{Snafu, ensure};

/// The most that is ever parsed.
pub const MAX_BYTES: usize = 64 * 1024;
/// The scanner's time is quadratic in the depth of brackets, and each alias can copy a long value.
const MAX_BRACKETS: usize = 2048;
const MAX_ALIASES: usize = 256;

#[derive(Debug, Snafu)]
#[snafu(display("{message}"))]
pub struct Error {
    pub message: String,
    /// Counted from 1, when the parser knows it.
    pub line: Option<usize>,
}

impl From<serde_yaml::Error> for Error {
    fn from(error: serde_yaml::Error) -> Self {
        let line = error.location().map(|at| at.line());
        Self { message: crate::text::bounded(&error.to_string(), 400), line }
    }
}

pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    ensure!(text.len() <= MAX_BYTES, Snafu { message: "it is larger than 64 KiB", line: None });
    let bytes = text.as_bytes();
    let brackets = memchr::memchr2_iter(b'[', b'{', bytes).count();
    let aliases = memchr::memchr_iter(b'*', bytes).count();
    let tame = brackets <= MAX_BRACKETS && (aliases <= MAX_ALIASES || !bytes.contains(&b'&') || !has_anchor(text));
    ensure!(tame, Snafu { message: "it has too many brackets or aliases", line: None });
    Ok(serde_yaml::from_str(text)?)
}

/// Whether some `&name` is also spelled `*name`.
fn has_anchor(text: &str) -> bool {
    let names = |mark: char| {
        let end = |c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        text.split(mark).skip(1).filter_map(move |rest| rest.split(end).next()).filter(|name| !name.is_empty())
    };
    let anchors: std::collections::HashSet<_> = names('&').collect();
    names('*').any(|name| anchors.contains(name))
}

pub fn write<T: Serialize>(value: &T) -> Result<String, Error> {
    Ok(serde_yaml::to_string(value)?)
}
