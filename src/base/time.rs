//! UTC stamps to the second, and lengths of time as people type them.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use snafu::Snafu;

use crate::base::id::serde_as_text;
use crate::base::text;

#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("{given:?} is not a UTC stamp such as 2026-12-01T09:00:00Z"))]
    Stamp { given: String },
    #[snafu(display("{given:?} is not a length of time from 1s to 10 years, such as 90s, 15m or 8h"))]
    Span { given: String },
}

serde_as_text!(Stamp, Span);

/// An instant, written `YYYY-MM-DDTHH:MM:SSZ`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Stamp(jiff::Timestamp);

impl Stamp {
    /// Clamps to the years that a stamp can spell.
    pub fn from_unix(seconds: i64) -> Self {
        Self(jiff::Timestamp::from_second(seconds.max(0)).unwrap_or(jiff::Timestamp::MAX))
    }

    pub fn unix(self) -> i64 {
        self.0.as_second()
    }

    pub fn plus(self, span: Span) -> Self {
        Self::from_unix(self.unix().saturating_add(i64::from(span.0)))
    }

    /// How long after `earlier` this is; zero if it is not after it.
    pub fn since(self, earlier: Self) -> Span {
        Span(
            (self.unix() - earlier.unix())
                .clamp(0, u32::MAX.into())
                .try_into()
                .unwrap_or_default(),
        )
    }

    /// The stamp that is exactly `text`. Plans hold thousands, so this does not allocate.
    pub fn read(text: &str) -> Option<Self> {
        let bytes: &[u8; 20] = text.as_bytes().try_into().ok()?;
        let shaped = bytes
            .iter()
            .zip(b"0000-00-00T00:00:00Z")
            .all(|(byte, shape)| match shape {
                b'0' => byte.is_ascii_digit(),
                _ => byte.eq_ignore_ascii_case(shape),
            });
        if !shaped {
            return None;
        }
        let pair = |at: usize| ((bytes[at] - b'0') * 10 + (bytes[at + 1] - b'0')).cast_signed();
        let year = i16::from(pair(0)) * 100 + i16::from(pair(2));
        let second = if pair(17) == 60 { 59 } else { pair(17) };
        let civil = jiff::civil::DateTime::new(year, pair(5), pair(8), pair(11), pair(14), second, 0).ok()?;
        jiff::tz::Offset::UTC.to_timestamp(civil).ok().map(Self)
    }
}

impl FromStr for Stamp {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self, Error> {
        Self::read(text).ok_or_else(|| Error::Stamp {
            given: text::bounded(text, 40),
        })
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0}", self.0)
    }
}

/// A whole number of seconds, written `90s`, `15m` or `1h 30m`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Span(u32);

impl Span {
    const LONGEST: u64 = 10 * 366 * 86_400;

    pub const fn seconds(seconds: u32) -> Self {
        Self(seconds)
    }

    pub fn duration(self) -> Duration {
        Duration::from_secs(self.0.into())
    }

    /// The two largest units only, for a screen: `7h 59m`.
    pub fn rough(self) -> String {
        self.to_string().split(' ').take(2).collect::<Vec<_>>().join(" ")
    }
}

impl FromStr for Span {
    type Err = Error;
    fn from_str(text: &str) -> Result<Self, Error> {
        // Only a capital `M` is ambiguous: months to some, minutes to others.
        let ambiguous = text.split(|c: char| !c.is_alphabetic()).any(|unit| unit == "M");
        humantime::parse_duration(&text.trim().to_lowercase())
            .ok()
            .map(|length| length.as_secs())
            .filter(|seconds| !ambiguous && (1..=Self::LONGEST).contains(seconds))
            .and_then(|seconds| seconds.try_into().ok())
            .map(Self)
            .ok_or_else(|| Error::Span {
                given: text::bounded(text, 40),
            })
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let s = self.0;
        let units = [
            (s / 86_400, 'd'),
            (s / 3600 % 24, 'h'),
            (s / 60 % 60, 'm'),
            (s % 60, 's'),
        ];
        let parts: Vec<_> = units
            .iter()
            .filter(|(n, _)| *n > 0)
            .map(|(n, unit)| format!("{n}{unit}"))
            .collect();
        f.pad(&if parts.is_empty() {
            "0s".to_owned()
        } else {
            parts.join(" ")
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_has_one_spelling() {
        assert_eq!(
            Stamp::read("2026-12-01T09:00:00Z").unwrap().to_string(),
            "2026-12-01T09:00:00Z"
        );
        for text in [
            "2026-13-01T09:00:00Z",
            "2026-12-01 09:00:00Z",
            "2026-12-01T09:00:00+00:00",
        ] {
            assert_eq!(Stamp::read(text), None, "{text}");
        }
        assert!(Stamp::read(&Stamp::from_unix(i64::MAX).to_string()).is_some());
    }

    #[test]
    fn a_span_needs_a_unit_and_a_sane_size() {
        assert_eq!("90m".parse::<Span>().unwrap().to_string(), "1h 30m");
        assert_eq!("8H".parse::<Span>().unwrap(), Span::seconds(8 * 3600));
        for text in ["", "8", "0s", "-1h", "15M", "99999999999h", "soon"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }
}
