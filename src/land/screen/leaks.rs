//! Finds the secrets that work would publish.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use crate::base::error::Result;
use crate::base::secret::{self, Values};
use crate::base::text;
use crate::git::history::{Addition, Reach};
use crate::git::{Oid, Repo};

/// The shortest line of a private key that can be told from other text.
const KEY_LINE: usize = 40;
/// How far below its first line a private key can reach.
const KEY_BYTES: usize = 16 << 10;

/// Where a secret is and what it is. It never holds the secret itself.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Leak {
    /// As in `.env.example:3`, or `the message of 1a2b3c4`.
    place: String,
    /// As in `a GitHub token`, or `a value from .env`.
    what: String,
}

impl fmt::Display for Leak {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} has {}", self.place, self.what)
    }
}

/// The secrets between two commits, by shape and among `known`. One that any file of `base` has is not new, as a
/// test's dummy key is not, so it is left out.
pub fn find_leaks(repo: &Repo, [base, tip]: [Oid; 2], reach: Reach, known: &Values) -> Result<Vec<Leak>> {
    let mut by_secret = BTreeMap::<String, Leak>::new();
    repo.read_additions([base, tip], reach, |addition, content| {
        let content = text::from_bytes(content);
        for (span, what) in known.find_all(&content).chain(shaped(&content)) {
            let leak = || Leak {
                place: place(addition, &content[..span.start]),
                what: what.to_owned(),
            };
            by_secret.entry(content[span.clone()].to_owned()).or_insert_with(leak);
        }
    })?;
    let secrets: Vec<_> = by_secret.keys().map(String::as_str).collect();
    let held = repo.texts_held(base, &secrets)?;
    let new = by_secret
        .iter()
        .filter(|(secret, _)| held.binary_search(&secret.as_str()).is_err());
    let mut leaks: Vec<_> = new.map(|(_, leak)| leak.clone()).collect();
    leaks.sort();
    leaks.dedup();
    Ok(leaks)
}

/// The vendors' keys in the text. A private key counts by the lines of its body, since code that reads keys has the
/// frame too, and all keys of one type begin alike.
fn shaped(content: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    secret::find_all(content).into_iter().flat_map(move |found| {
        let rest = &content[found.offset..];
        let parts = if rest.starts_with("-----BEGIN") {
            key_lines(rest)
        } else {
            vec![&rest[..secret::extent(rest)]]
        };
        // AWS's manuals end their keys so.
        let real = parts.into_iter().filter(|part| !part.ends_with("EXAMPLE"));
        real.map(move |part| (crate::plan::words::span(content, part), found.kind))
    })
}

fn key_lines(key: &str) -> Vec<&str> {
    let key = &key[..key.floor_char_boundary(KEY_BYTES)];
    let body = key.split("-----END").next().unwrap_or(key);
    // In a string, lines are joined by `\n`.
    let lines = body.split("\\n");
    let runs = lines.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c)));
    runs.filter(|run| run.len() >= KEY_LINE).collect()
}

fn place(addition: Addition<'_>, before: &str) -> String {
    let shown = |path| text::bounded(&crate::engine::redact(path), 200);
    match addition {
        Addition::Commit(id) => format!("the message of {}", id.short()),
        Addition::Folder(path) => format!("a file's name in {}/", shown(path)),
        Addition::File(path) => {
            let line = memchr::memchr_iter(b'\n', before.as_bytes()).count() + 1;
            format!("{}:{line}", shown(path))
        }
    }
}
