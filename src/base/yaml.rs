//! The only user of `serde_yaml`, with the bounds that untrusted input needs.
//!
//! Aliases are expanded only into fields that the target type has, so a type without unbounded
//! nested collections cannot be blown up by them.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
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
        Self {
            message: crate::base::text::bounded(&error.to_string(), 400),
            line,
        }
    }
}

pub fn read<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    ensure!(
        text.len() <= MAX_BYTES,
        Snafu {
            message: "it is larger than 64 KiB",
            line: None
        }
    );
    let bytes = text.as_bytes();
    let brackets = memchr::memchr2_iter(b'[', b'{', bytes).count();
    let aliases = memchr::memchr_iter(b'*', bytes).count();
    let tame = brackets <= MAX_BRACKETS && (aliases <= MAX_ALIASES || !bytes.contains(&b'&') || !has_anchor(text));
    ensure!(
        tame,
        Snafu {
            message: "it has too many brackets or aliases",
            line: None
        }
    );
    Ok(serde_yaml::from_str(text)?)
}

/// [`read`] for a type with no untyped field. Text that is only plain `key: value` lines and lists of the same, as
/// most records are, skips the YAML scanner, which is otherwise half of what `status` costs.
pub fn read_typed<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    plain_lines(text)
        .and_then(|fields| T::deserialize(fields).ok())
        .map_or_else(|| read(text), Ok)
}

fn plain_lines(text: &str) -> Option<Value> {
    let text = text.strip_suffix('\n').filter(|_| text.len() <= MAX_BYTES)?;
    plain_fields(&text.split('\n').collect::<Vec<_>>(), true)
}

/// `may_nest` lets an item of a list have fields of its own.
fn plain_fields(lines: &[&str], may_nest: bool) -> Option<Value> {
    let mut lines = lines.iter().peekable();
    let mut fields = serde_json::Map::new();
    while let Some(line) = lines.next() {
        let (key, value) = match line.split_once(':')? {
            (key, "") => {
                let mut items = Vec::new();
                while let Some(first) = lines.next_if(|line| line.starts_with("- ")) {
                    let indented = std::iter::from_fn(|| lines.next_if(|line| line.starts_with("  ")));
                    let item: Vec<_> = [first].into_iter().chain(indented).map(|line| &line[2..]).collect();
                    items.push(match item[..] {
                        [only] => plain_value(only)?,
                        _ if may_nest => plain_fields(&item, false)?,
                        _ => return None,
                    });
                }
                (key, Some(items).filter(|items| !items.is_empty())?.into())
            }
            (key, value) => (key, plain_value(value.strip_prefix(' ')?)?),
        };
        let is_plain = key.len() < 32
            && key.starts_with(|c: char| c.is_ascii_lowercase())
            && key.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-');
        if !is_plain || fields.insert(key.to_owned(), value).is_some() {
            return None;
        }
    }
    Some(fields.into())
}

/// A value that YAML reads as it is written.
fn plain_value(value: &str) -> Option<Value> {
    let start = value.strip_prefix('~').unwrap_or(value);
    let is_plain = start.starts_with(|c: char| c.is_ascii_alphanumeric())
        && value
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b" ~._/:(),;@*+-".contains(&byte))
        && !(value.contains(": ") || value.ends_with([' ', ':']) || value.eq_ignore_ascii_case("null"));
    let number = value.parse::<u64>().ok().filter(|_| !value.starts_with('0'));
    is_plain.then(|| number.map_or_else(|| value.into(), Into::into))
}

/// Whether [`read_typed`] skips the scanner for this text.
#[cfg(test)]
pub fn is_read_the_short_way(text: &str) -> bool {
    plain_lines(text).is_some()
}

/// Whether some `&name` is also spelled `*name`.
fn has_anchor(text: &str) -> bool {
    let names = |mark: char| {
        let end = |c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
        text.split(mark)
            .skip(1)
            .filter_map(move |rest| rest.split(end).next())
            .filter(|name| !name.is_empty())
    };
    let anchors: std::collections::HashSet<_> = names('&').collect();
    names('*').any(|name| anchors.contains(name))
}

pub fn write<T: Serialize>(value: &T) -> Result<String, Error> {
    Ok(serde_yaml::to_string(value)?)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    #[derive(Debug, PartialEq, serde::Deserialize)]
    struct Typed {
        a: Option<String>,
        n: Option<u64>,
        #[serde(rename = "l-")]
        list: Option<Vec<String>>,
        maps: Option<Vec<Typed>>,
    }

    proptest! {
        #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_short_way_reads_what_the_scanner_reads(text in "([anx]: (null|true|[01]{1,2}|[~ a1:#,@.e-]{0,4})\n){1,3}") {
            prop_assert_eq!(super::read_typed::<Typed>(&text).ok(), super::read::<Typed>(&text).ok());
        }

        #[test]
        fn the_short_way_reads_lists_as_the_scanner_does(text in "((a|l-|-):( a)?\n(- (null|a[~ a1:#*;-]{0,3}|[1*-])\n){0,2}){1,2}") {
            prop_assert_eq!(super::read_typed::<Typed>(&text).ok(), super::read::<Typed>(&text).ok());
        }

        #[test]
        fn the_short_way_reads_lists_of_maps_as_the_scanner_does(text in "maps:\n(- a: a\n( {1,3}(n: 1|a: b|l-:|- b|b)\n){0,2}(  l-:\n  - c\n)?){1,2}(a: c\n)?") {
            prop_assert_eq!(super::read_typed::<Typed>(&text).ok(), super::read::<Typed>(&text).ok());
        }
    }
}
