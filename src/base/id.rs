//! Names that are checked once, at the door.

use std::fmt;
use std::str::FromStr;

use snafu::{Snafu, ensure};

use crate::base::text;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("{given:?} is not a row id: an id is four of 0-9 and a-z, such as ab12 or '~ab12'"))]
    Row { given: String },
    #[snafu(display("{given:?} is not a seat: a seat is 1 to 40 printable characters with no outer spaces"))]
    Seat { given: String },
    #[snafu(display("{given:?} is not a plan's path inside the repository"))]
    Path { given: String },
    #[snafu(display("{given:?} is not a priority: 1 is the highest and 5 the lowest"))]
    Priority { given: String },
    #[snafu(display("{given:?} is not {digits} hex digits"))]
    Hex { given: String, digits: usize },
}

fn given(text: &str) -> String {
    text::bounded(text, 60)
}

/// Serializes a type as its `Display` form, which is a string in JSON Schemas.
macro_rules! serialize_as_text {
    ($($name:ty),+) => {$(
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, to: S) -> std::result::Result<S::Ok, S::Error> {
                to.collect_str(self)
            }
        }

        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                <String as schemars::JsonSchema>::json_schema(generator)
            }
        }
    )+};
}
pub(crate) use serialize_as_text;

/// Serializes a type as its `Display` form, and deserializes it through `FromStr`.
macro_rules! serde_as_text {
    ($($name:ty),+) => {$(
        $crate::base::id::serialize_as_text!($name);

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(from: D) -> std::result::Result<Self, D::Error> {
                String::deserialize(from)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )+};
}
pub(crate) use serde_as_text;

serde_as_text!(RowId, Seat);

/// Bytes from the operating system's generator. `fastrand` alone is seeded by the clock.
fn random<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    if getrandom::fill(&mut bytes).is_err() {
        fastrand::Rng::with_seed(fastrand::u64(..) ^ u64::from(std::process::id())).fill(&mut bytes);
    }
    bytes
}

/// A random number below `bound`, or 0 when `bound` is 0.
pub fn random_below(bound: usize) -> usize {
    usize::from_le_bytes(random()) % bound.max(1)
}

/// A row's id. It prints as `~ab12`, and parses with or without the `~`, in either letter case.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RowId([u8; 4]);

impl RowId {
    /// The id spelled by exactly these four letters and digits.
    pub fn from_bare(text: &[u8]) -> Option<Self> {
        let bytes: [u8; 4] = text.try_into().ok()?;
        bytes
            .iter()
            .all(u8::is_ascii_alphanumeric)
            .then(|| Self(bytes.map(|b| b.to_ascii_lowercase())))
    }

    pub fn random() -> Self {
        const DIGITS: &[u8; 36] = b"0123456789abcdefghijklmnopqrstuvwxyz";
        Self([(); 4].map(|()| DIGITS[random_below(DIGITS.len())]))
    }

    /// The id without its `~`, as ref names and shell commands need it.
    pub fn bare(&self) -> &str {
        std::str::from_utf8(&self.0).unwrap_or_default()
    }
}

impl FromStr for RowId {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self, Error> {
        Self::from_bare(text.strip_prefix('~').unwrap_or(text).as_bytes())
            .ok_or_else(|| Error::Row { given: given(text) })
    }
}

impl fmt::Display for RowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "~{}", self.bare())
    }
}

impl fmt::Debug for RowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Who holds a claim: one agent conversation, or one person.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Seat(String);

impl Seat {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The seat as one word of a shell command.
    pub fn quoted(&self) -> String {
        text::shell_word(&self.0)
    }
}

impl FromStr for Seat {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self, Error> {
        let fits = (1..=40).contains(&text.chars().count());
        ensure!(
            fits && text.trim() == text && text::is_clean(text),
            SeatSnafu { given: given(text) }
        );
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A plan's path from the repository's root, with `/` separators and no `.` or `..`.
///
/// It prints without control characters. It is stored exactly, since its key follows from every byte.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(try_from = "String")]
#[schemars(inline)]
pub struct PlanPath(String);

impl PlanPath {
    pub const FILE_NAME: &str = "PLAN.md";

    /// The plan at the repository's root.
    pub fn root() -> Self {
        Self(Self::FILE_NAME.to_owned())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The folder that holds the plan; empty at the root.
    pub fn folder(&self) -> &str {
        self.0.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn key(&self) -> PlanKey {
        PlanKey::of(&[self.0.as_bytes()])
    }
}

impl FromStr for PlanPath {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self, Error> {
        let normal = text.split('/').all(|part| !matches!(part, "" | "." | ".."));
        ensure!(normal && text.len() <= 4096, PathSnafu { given: given(text) });
        Ok(Self(text.to_owned()))
    }
}

impl TryFrom<String> for PlanPath {
    type Error = Error;
    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl fmt::Display for PlanPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&text::clean(&self.0))
    }
}

/// 1 is the highest and 5 the lowest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(try_from = "u8")]
#[schemars(inline)]
pub struct Priority(u8);

impl Default for Priority {
    fn default() -> Self {
        Self(3)
    }
}

impl TryFrom<u8> for Priority {
    type Error = Error;
    fn try_from(value: u8) -> Result<Self, Error> {
        ensure!(
            (1..=5).contains(&value),
            PrioritySnafu {
                given: value.to_string()
            }
        );
        Ok(Self(value))
    }
}

impl FromStr for Priority {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self, Error> {
        text.parse::<u8>()
            .map_err(|_| Error::Priority { given: given(text) })?
            .try_into()
    }
}

impl fmt::Display for Priority {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Declares a name made of a fixed number of bytes and written in lowercase hex.
macro_rules! hex_id {
    ($(#[$doc:meta])* $name:ident, $bytes:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name([u8; $bytes]);

        impl FromStr for $name {
            type Err = Error;
            fn from_str(text: &str) -> Result<Self, Error> {
                from_hex(text).map(Self)
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.iter().try_for_each(|byte| write!(f, "{byte:02x}"))
            }
        }

        serde_as_text!($name);
    };
}

hex_id!(
    /// Names a plan on the board, whatever the clone calls its origin.
    PlanKey, 6
);
hex_id!(
    /// Names one plan in one repository on this computer.
    EntityId, 6
);
hex_id!(
    /// Tells a clone's own records from those written by another clock.
    CloneId, 6
);
hex_id!(
    /// Pins a proof as it was claimed.
    ProofHash, 32
);
hex_id!(
    /// Makes every record unique, so that two identical claims are never one commit.
    Nonce, 16
);

macro_rules! hashed {
    ($($name:ident),+) => {$(
        impl $name {
            /// The start of the BLAKE3 of `parts`, joined by NUL bytes.
            pub fn of(parts: &[&[u8]]) -> Self {
                let mut bytes = Self([0; _]);
                blake3::Hasher::new().update(&parts.join(&0)).finalize_xof().fill(&mut bytes.0);
                bytes
            }
        }
    )+};
}
hashed!(PlanKey, EntityId, CloneId, ProofHash);

impl Nonce {
    pub fn random() -> Self {
        Self(random())
    }

    /// Starts with the clock's microseconds, so that claims made in one second still have an order.
    pub fn ordered(now: std::time::SystemTime) -> Self {
        let mut bytes = random();
        let micros = now
            .duration_since(std::time::UNIX_EPOCH)
            .unwrap_or_default()
            .as_micros()
            .to_be_bytes();
        bytes[..7].copy_from_slice(&micros[9..]);
        Self(bytes)
    }
}

fn from_hex<const N: usize>(text: &str) -> Result<[u8; N], Error> {
    let is_hex = text.bytes().all(|b| matches!(b, b'0'..=b'9' | b'a'..=b'f'));
    ensure!(
        is_hex && text.len() == 2 * N,
        HexSnafu {
            given: given(text),
            digits: 2 * N
        }
    );
    Ok(std::array::from_fn(|i| {
        u8::from_str_radix(&text[2 * i..2 * i + 2], 16).unwrap_or_default()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_id_is_an_id() {
        for text in ["ab12", "~ab12", "~AB12"] {
            assert_eq!(text.parse::<RowId>().unwrap().to_string(), "~ab12");
        }
        for text in ["", "~", "ab1", "ab123", "~~ab12", "ab 1", "é12"] {
            assert!(text.parse::<RowId>().is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_seat_is_short_printable_and_trimmed() {
        assert!("é".repeat(40).parse::<Seat>().is_ok());
        for text in ["", " a", "a ", "a\nb", "a\tb", "a\u{202e}b", &"a".repeat(41)] {
            assert!(text.parse::<Seat>().is_err(), "{text:?}");
        }
    }

    #[test]
    fn a_plan_key_is_the_start_of_the_paths_blake3() {
        assert_eq!(
            PlanPath::root().key().to_string(),
            blake3::hash(b"PLAN.md").to_hex()[..12]
        );
    }
}
