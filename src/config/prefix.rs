//! Where a remote keeps its copy of the board.

use std::fmt;
use std::str::FromStr;

use crate::base::text;

/// Whole namespaces: a refspec on one of these would take every ref in it for a journal.
const NAMESPACES: [&str; 5] = ["refs/heads", "refs/tags", "refs/notes", "refs/pull", "refs/shadow"];
/// Git, or the local board, gives a meaning to everything below these.
const RESERVED: [&str; 7] = [
    "refs/remotes",
    "refs/replace",
    "refs/stash",
    "refs/shadow/remotes",
    "refs/shadow/attempts",
    "refs/shadow/lost",
    "refs/shadow/seen",
];

/// A ref prefix that is safe in a refspec and on a command line. It has no trailing slash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RemotePrefix(String);

impl Default for RemotePrefix {
    fn default() -> Self {
        Self("refs/shadow/board".to_owned())
    }
}

impl FromStr for RemotePrefix {
    type Err = String;
    fn from_str(given: &str) -> Result<Self, String> {
        let prefix = given.trim();
        let prefix = prefix.strip_suffix("/*").or(prefix.strip_suffix('/')).unwrap_or(prefix);
        let is_below = |top: &&str| {
            prefix
                .strip_prefix(top)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let problem = if !prefix.starts_with("refs/") {
            "does not start with refs/"
        } else if prefix.len() > 200 || !prefix.split('/').all(is_plain_part) {
            "is not a ref name made of letters, digits, `-`, `_` and `.`"
        } else if NAMESPACES.contains(&prefix) || RESERVED.iter().any(is_below) {
            "would mix the board with other refs"
        } else {
            return Ok(Self(prefix.to_owned()));
        };
        Err(format!(
            "{:?} {problem}; use a prefix such as refs/heads/shadow-board",
            text::bounded(given, 60)
        ))
    }
}

fn is_plain_part(part: &str) -> bool {
    part.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c))
        && part.split('.').all(|piece| !piece.is_empty())
        && !part.ends_with(".lock")
}

impl fmt::Display for RemotePrefix {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
