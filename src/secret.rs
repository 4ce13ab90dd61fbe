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
    /// What is searched for.
    start: &'static str,
    /// One of these follows it.
    then: &'static [&'static str],
    /// Whether the rest of the text begins as this credential does.
    body: fn(&[u8]) -> bool,
    kind: &'static str,
}

const SHAPES: [Shape; 14] = [
    Shape {
        start: "sk-",
        then: &["ant-", "proj-", "svcacct-", "admin-", "or-"],
        body: token::<16>,
        kind: "an API key",
    },
    Shape { start: "sk-", then: &[""], body: dashed_key, kind: "an API key" },
    Shape { start: "sk_", then: &["live_", "test_"], body: word::<16>, kind: "a Stripe key" },
    Shape { start: "rk_live_", then: &[""], body: word::<16>, kind: "a Stripe key" },
    Shape { start: "gh", then: &["p_", "o_", "u_", "s_", "r_"], body: word::<20>, kind: "a GitHub token" },
    Shape { start: "github_pat_", then: &[""], body: token::<20>, kind: "a GitHub token" },
    Shape { start: "glpat-", then: &[""], body: token::<20>, kind: "a GitLab token" },
    Shape { start: "xox", then: &["a-", "b-", "p-", "r-", "s-"], body: token::<10>, kind: "a Slack token" },
    Shape { start: "A", then: &["KIA", "SIA"], body: aws_key, kind: "an AWS access key" },
    Shape { start: "AIza", then: &[""], body: token::<30>, kind: "a Google API key" },
    Shape { start: "npm_", then: &[""], body: word::<30>, kind: "an npm token" },
    Shape { start: "hf_", then: &[""], body: word::<30>, kind: "a Hugging Face token" },
    Shape { start: "Bearer ", then: &[""], body: bearer, kind: "a Bearer token" },
    Shape { start: "-----BEGIN ", then: &[""], body: private_key, kind: "a private key" },
];

/// The first credential in the text.
pub fn find(text: &str) -> Option<Secret> {
    find_all(text).into_iter().next()
}

/// Every credential in the text, in order. The time is linear, since no shape looks far ahead.
pub fn find_all(text: &str) -> Vec<Secret> {
    let bytes = text.as_bytes();
    let mut found = Vec::new();
    for shape in &SHAPES {
        for offset in memmem::find_iter(bytes, shape.start) {
            let (before, rest) = (&bytes[..offset], &bytes[offset + shape.start.len()..]);
            let starts_a_word = !before.last().is_some_and(u8::is_ascii_alphanumeric);
            if starts_a_word && shape.then.iter().any(|then| rest.strip_prefix(then.as_bytes()).is_some_and(shape.body))
            {
                found.push(Secret { offset, kind: shape.kind });
            }
        }
    }
    found.sort_by_key(|secret| secret.offset);
    found.dedup_by_key(|secret| secret.offset);
    found
}

/// The leading bytes that are letters, digits or among `also`, as far as any shape needs to look.
fn run<'a>(bytes: &'a [u8], also: &[u8]) -> &'a [u8] {
    &bytes[..bytes.iter().take(64).take_while(|b| b.is_ascii_alphanumeric() || also.contains(b)).count()]
}

fn word<const LEAST: usize>(bytes: &[u8]) -> bool {
    run(bytes, b"").len() >= LEAST
}

fn token<const LEAST: usize>(bytes: &[u8]) -> bool {
    run(bytes, b"-_").len() >= LEAST
}

/// `sk-learn-pipeline-for-2026` is a name: a key has a long unbroken stretch.
fn dashed_key(bytes: &[u8]) -> bool {
    run(bytes, b"-_").split(|b| b"-_".contains(b)).any(|stretch| stretch.len() >= 20)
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
        for start in ["sk-", "sk-ant-api03-", "sk_live_", "ghp_", "github_pat_", "glpat-", "xoxb-", "AIza", "Bearer "] {
            assert_eq!(find(&format!("key={start}{body}")).map(|secret| secret.offset), Some(4), "{start}");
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
