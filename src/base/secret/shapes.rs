//! Spots credentials by their published shapes. Hashes, paths and random-looking text are never one.

use memchr::memmem;

/// Where a credential starts, and what it is. It never holds the credential itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Secret {
    pub offset: usize,
    /// With its article: `a GitHub token`.
    pub kind: &'static str,
}

struct Shape {
    /// The text is searched for this, so a single letter would be slow.
    start: &'static str,
    /// One of these follows it.
    then: &'static [&'static str],
    /// Whether the rest of the text begins as this credential does.
    body: fn(&[u8]) -> bool,
    kind: &'static str,
}

const fn shape(start: &'static str, then: &'static [&str], body: fn(&[u8]) -> bool, kind: &'static str) -> Shape {
    Shape {
        start,
        then,
        body,
        kind,
    }
}

const SHAPES: [Shape; 15] = [
    shape("sk_", &["live_", "test_"], word::<16>, "a Stripe key"),
    shape("rk_", &["live_", "test_"], word::<16>, "a Stripe key"),
    shape("gh", &["p_", "o_", "u_", "s_", "r_"], word::<20>, "a GitHub token"),
    shape("github_pat_", &[""], token::<20>, "a GitHub token"),
    shape("npm_", &[""], word::<30>, "an npm token"),
    shape("hf_", &[""], word::<30>, "a Hugging Face token"),
    shape("AKIA", &[""], aws_key, "an AWS access key"),
    shape("ASIA", &[""], aws_key, "an AWS access key"),
    shape("AIza", &[""], token::<30>, "a Google API key"),
    shape("Bearer ", &[""], bearer, "a Bearer token"),
    shape("-----BEGIN ", &[""], private_key, "a private key"),
    shape(
        "sk-",
        &["ant-", "proj-", "svcacct-", "admin-", "or-"],
        token::<16>,
        "an API key",
    ),
    shape("sk-", &[""], dashed_key, "an API key"),
    shape("glpat-", &[""], token::<20>, "a GitLab token"),
    shape("xox", &["a-", "b-", "p-", "r-", "s-"], token::<10>, "a Slack token"),
];

impl Shape {
    /// Whether the text has this credential at `offset`, where it has its start.
    fn is_at(&self, bytes: &[u8], offset: usize) -> bool {
        let rest = &bytes[offset + self.start.len()..];
        let has_body = |then: &&str| rest.strip_prefix(then.as_bytes()).is_some_and(self.body);
        !bytes[..offset].last().is_some_and(u8::is_ascii_alphanumeric) && self.then.iter().any(has_body)
    }
}

/// The first credential in the text.
pub fn find(text: &str) -> Option<Secret> {
    find_all(text).into_iter().next()
}

/// Every credential in the text, in order. The time is linear, since no shape looks far ahead.
pub fn find_all(text: &str) -> Vec<Secret> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    for shape in &SHAPES {
        let offsets = memmem::find_iter(bytes, shape.start).filter(|&offset| shape.is_at(bytes, offset));
        found.extend(offsets.map(|offset| Secret {
            offset,
            kind: shape.kind,
        }));
    }
    found.sort_by_key(|secret| secret.offset);
    found.dedup_by_key(|secret| secret.offset);
    found
}

/// The length of the credential that `text` starts with.
pub fn extent(text: &str) -> usize {
    if text.starts_with("-----BEGIN") {
        // A key that was cut off runs to the first blank line.
        let end = text
            .find("-----END")
            .map(|at| text[at + 8..].find("-----").map_or(at + 8, |dashes| at + 13 + dashes));
        return end.or_else(|| text.find("\n\n")).unwrap_or(text.len());
    }
    let label = if text.starts_with("Bearer ") {
        "Bearer ".len()
    } else {
        0
    };
    let is_part = |c: char| c.is_ascii_alphanumeric() || "-_.~+/=".contains(c);
    text[label..]
        .find(|c| !is_part(c))
        .map_or(text.len(), |length| label + length)
}

/// The leading bytes that are letters, digits or among `also`, as far as any shape needs to look.
fn run<'a>(bytes: &'a [u8], also: &[u8]) -> &'a [u8] {
    &bytes[..bytes
        .iter()
        .take(64)
        .take_while(|b| b.is_ascii_alphanumeric() || also.contains(b))
        .count()]
}

fn word<const LEAST: usize>(bytes: &[u8]) -> bool {
    run(bytes, b"").len() >= LEAST
}

fn token<const LEAST: usize>(bytes: &[u8]) -> bool {
    run(bytes, b"-_").len() >= LEAST
}

/// `sk-learn-pipeline-for-2026` is a name: a key has a long unbroken stretch.
fn dashed_key(bytes: &[u8]) -> bool {
    run(bytes, b"-_")
        .split(|b| b"-_".contains(b))
        .any(|stretch| stretch.len() >= 20)
}

fn aws_key(bytes: &[u8]) -> bool {
    let key = run(bytes, b"");
    key.len() == 16 && !key.iter().any(u8::is_ascii_lowercase)
}

/// `Bearer authentication-middleware` and `Bearer YOUR_ACCESS_TOKEN_HERE` are prose.
fn bearer(bytes: &[u8]) -> bool {
    let value = run(bytes, b"-._~+/=");
    let is_words = value.split(|b| !b.is_ascii_alphanumeric()).all(|part| part.len() < 20)
        && !value.iter().any(u8::is_ascii_digit);
    value.len() >= 20 && !is_words
}

fn private_key(bytes: &[u8]) -> bool {
    memmem::find(run(bytes, b" "), b"PRIVATE KEY").is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_vendors_shape_is_found() {
        let body = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
        for start in [
            "sk-",
            "sk-ant-api03-",
            "sk_live_",
            "rk_test_",
            "npm_",
            "hf_",
            "ghs_",
            "ghp_",
            "github_pat_",
            "glpat-",
            "xoxb-",
            "AIza",
            "Bearer ",
        ] {
            let found = find_all(&format!("key={start}{body}"));
            assert_eq!(Vec::from_iter(found.iter().map(|secret| secret.offset)), [4], "{start}");
        }
        assert!(find(&format!("AKIA{}", "ABCD2345".repeat(2))).is_some());
        assert!(find(&format!("-----BEGIN OPENSSH {} KEY-----", "PRIVATE")).is_some());
    }

    #[test]
    fn names_hashes_and_prose_are_not_secrets() {
        for text in [
            "task-runner-with-a-very-long-name-indeed",
            "risk-abcdefghijklmnopqrstuvwxyz",
            "sk-learn-pipeline-for-the-2026-release",
            "4f49331f3d7d6685df21780b6e9c294f590db16333f8f90c7cb13bfb45e74c63",
            "send a Bearer token, as in Bearer YOUR_ACCESS_TOKEN_HERE",
            "-----BEGIN PUBLIC KEY-----",
            "ASIA and ghp_ and npm_config_cache",
        ] {
            assert_eq!(find(text), None, "{text}");
        }
    }
}
