//! The id of a git object.

use std::fmt;
use std::str::FromStr;

use crate::base::id::serde_as_text;

/// SHA-1 or SHA-256, as the repository has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Oid(pub(super) gix::ObjectId);

serde_as_text!(Oid);

impl Oid {
    /// The first seven hex digits.
    pub fn short(&self) -> String {
        self.0.to_hex_with_len(7).to_string()
    }
}

impl FromStr for Oid {
    type Err = &'static str;
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        gix::ObjectId::from_hex(text.as_bytes())
            .map(Self)
            .map_err(|_| "not a full git object id")
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
