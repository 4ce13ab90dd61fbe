//! Tells from an engine's complaint what kind of failure it is, and when a limit ends.

use jiff::Timestamp;
use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;

use super::ErrorKind;
use crate::base::time::Stamp;

/// Phrases that tell a failure's kind when it has no HTTP status. The first match wins.
const PHRASES: [(ErrorKind, &[&str]); 4] = [
    (ErrorKind::Sandbox, &["sandbox required", "bwrap:", "sandbox-exec:"]),
    (
        ErrorKind::RateLimited,
        &[
            "rate limit",
            "usage limit",
            "quota exceeded",
            "quota exhausted",
            "current quota",
            "insufficient_quota",
            "exhausted your",
            "resource_exhausted",
            "credit balance",
            "out of credits",
            "spend cap",
        ],
    ),
    (
        ErrorKind::LoggedOut,
        &[
            "not logged in",
            "authenticat",
            "unauthorized",
            "api key",
            "/login",
            "sign in again",
        ],
    ),
    (
        ErrorKind::Unavailable,
        &[
            "connect",
            "high demand",
            "overloaded",
            "at capacity",
            "request timed out",
            "socket hang up",
        ],
    ),
];

/// A failure, in the engine's own words.
#[derive(Clone, Debug)]
pub struct Fault {
    pub kind: ErrorKind,
    pub detail: String,
    /// When a limit ends, if the engine gave that as a number.
    pub resets: Option<Stamp>,
}

pub type Verdict = Result<(), Fault>;

impl Fault {
    pub fn new(kind: ErrorKind, detail: impl Into<String>) -> Self {
        Self {
            kind,
            detail: detail.into(),
            resets: None,
        }
    }

    /// Classifies a complaint by its HTTP status, or failing that by its words.
    pub fn from_complaint(status: Option<u64>, message: &str) -> Self {
        let message = &message[..message.floor_char_boundary(16 << 10)];
        let lower = message.to_lowercase();
        let kind = match status.or_else(|| status_in(&lower)) {
            Some(401 | 403) => ErrorKind::LoggedOut,
            Some(402 | 429) => ErrorKind::RateLimited,
            Some(408 | 500..=599) => ErrorKind::Unavailable,
            _ => PHRASES
                .iter()
                .find(|(_, phrases)| phrases.iter().any(|phrase| lower.contains(phrase)))
                .map_or(ErrorKind::Failed, |(kind, _)| *kind),
        };
        Self::new(kind, message)
    }

    /// Classifies the end of a program that exited with an error. The names in a crash's trace say nothing of its
    /// provider, though they may be `quota.go` or `authenticate`.
    pub fn from_exit(code: i32, stderr: &str) -> Self {
        let message = format!("exit code {code}. {stderr}");
        let is_place = |word: &str| {
            let file = word.split([':', '"']).find(|part| !part.is_empty()).unwrap_or_default();
            let extension = file.rsplit_once('.').map(|(_, extension)| extension);
            word.contains("(0x")
                || matches!(
                    extension,
                    Some("go" | "rs" | "py" | "js" | "mjs" | "ts" | "rb" | "java")
                )
        };
        let all: Vec<_> = stderr.split_whitespace().collect();
        let mut words = Vec::new();
        for (at, word) in all.iter().enumerate() {
            let is_function = all
                .get(at + 1)
                .is_some_and(|next| next.starts_with('(') && is_place(next));
            if !is_place(word) && !is_function {
                words.push(*word);
            }
        }
        Self::new(Self::from_complaint(None, &words.join(" ")).kind, message)
    }

    /// When the limit ends. codex says so only in prose and in local time: "try again at 11:00 AM" for today,
    /// and "try again at Dec 29th, 2026 10:20 PM" for another day.
    pub fn resets_at(&self, now: Stamp, zone: &TimeZone) -> Option<Stamp> {
        if self.resets.is_some() {
            return self.resets;
        }
        let lower = self.detail.to_lowercase();
        let when = lower.split_once("try again at ")?.1.split('.').next()?;
        let local = match when.split_once(", ") {
            Some((day, rest)) => {
                let day = day.trim_end_matches(char::is_alphabetic);
                DateTime::strptime("%b %d %Y %I:%M %p", format!("{day} {rest}")).ok()?
            }
            None => {
                let today = zone.to_datetime(Timestamp::from_second(now.unix()).ok()?).date();
                today.to_datetime(Time::strptime("%I:%M %p", when).ok()?)
            }
        };
        // The seconds were cut off, so the limit may last to the end of that minute.
        Some(Stamp::from_unix(zone.to_timestamp(local).ok()?.as_second() + 60))
    }
}

/// The number that follows a label such as `status: `, or that the complaint starts with.
fn status_in(complaint: &str) -> Option<u64> {
    let labels = ["status: ", "status ", "api error: "];
    let after = labels.iter().find_map(|label| Some(complaint.split_once(label)?.1));
    let digits = after.unwrap_or(complaint).split(|c: char| !c.is_ascii_digit()).next()?;
    digits.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_and_passing_faults_are_told_by_their_words() {
        for (complaint, kind) in [
            (
                "Your workspace is out of credits. Add credits to continue.",
                ErrorKind::RateLimited,
            ),
            ("You hit your spend cap set in your workspace.", ErrorKind::RateLimited),
            ("Quota exceeded for this API key", ErrorKind::RateLimited),
            (
                "Selected model is at capacity. Please try a different model.",
                ErrorKind::Unavailable,
            ),
            ("unexpected status 529 <unknown status code>", ErrorKind::Unavailable),
            ("stream disconnected before completion", ErrorKind::Unavailable),
            ("Invalid API key", ErrorKind::LoggedOut),
            ("unexpected status 400 Bad Request", ErrorKind::Failed),
        ] {
            assert_eq!(Fault::from_complaint(None, complaint).kind, kind, "{complaint}");
        }
    }

    #[test]
    fn a_crash_is_not_read_by_the_names_in_its_trace() {
        for (stderr, kind) in [
            ("panic: quota.go:17", ErrorKind::Failed),
            (
                "panic: nil map\nmain.connect(0xc0)\n\t/src/authenticate.go:9",
                ErrorKind::Failed,
            ),
            (
                "TypeError: x is null\n    at connect (/app/net.js:3:1)",
                ErrorKind::Failed,
            ),
            (
                "Error: Quota exceeded\n    at send (/app/api.js:3:1)",
                ErrorKind::RateLimited,
            ),
        ] {
            assert_eq!(Fault::from_exit(2, stderr).kind, kind, "{stderr}");
        }
    }

    #[test]
    fn a_reset_in_prose_is_read_in_local_time() {
        let zone = TimeZone::fixed(jiff::tz::offset(-8));
        let now = "2026-12-27T02:00:00Z".parse().unwrap();
        for (ending, resets) in [
            ("or try again at 11:00 PM.", Some("2026-12-27T07:01:00Z")),
            ("Try again at 6:05 PM.", Some("2026-12-27T02:06:00Z")),
            ("or try again at Dec 29th, 2026 10:20 PM.", Some("2026-12-30T06:21:00Z")),
            ("or try again at Jan 1st, 2027 12:00 AM.", Some("2027-01-01T08:01:00Z")),
            ("or try again later.", None),
            ("or try again at 25:00 AM.", None),
        ] {
            let fault = Fault::from_complaint(None, &format!("You’ve hit your usage limit. {ending}"));
            let read = fault.resets_at(now, &zone).map(|stamp| stamp.to_string());
            assert_eq!(read.as_deref(), resets, "{ending}");
        }
    }
}
