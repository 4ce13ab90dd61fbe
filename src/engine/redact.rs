//! Takes credentials and home folders out of text that is about to leave the machine.

use std::ops::Range;
use std::sync::LazyLock;

use regex_lite::Regex;

use crate::base::context::Context;
use crate::base::secret::{self, MASK};
use crate::base::text;

/// What [`secret`] leaves out because it would be too eager for a linter. The last group that matched is masked.
static LOOSE: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    const NAME: &str = r"(?:secret|token|passw(?:or)?d|passphrase|(?:api|access|private|secret)[_-]?key|credentials?)";
    let patterns = [
        r"\b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)".to_owned(),
        r"://([^\s/:@]*:[^\s/]+|[\w-]{20,})@".to_owned(),
        r#"(?i)authorization["']?\s*[:=]\s*["']?(?:basic|bearer|token) +([\w.~+/=-]{8,})"#.to_owned(),
        // A quoted value, or a bare one that cannot be a name or a call in code.
        format!(r#"(?i){NAME}["']?[ \t]*(?::|=|:=|=>)[ \t]*(?:"([^"\n]{{6,}})"|'([^'\n]{{6,}})')"#),
        format!(
            r"(?im){NAME}(?:=|[ \t]*[:=][ \t]*)([\w+/=!@#%^*~-]*\d[\w+/=!@#%^*~.-]{{5,}}|[\w+/=!@#%^*~-]{{5,}}\d[\w+/=!@#%^*~.-]*)(?:[\s&]|$)"
        ),
        r"(?:SECRET|TOKEN|PASSWORD|PASSWD|_KEY)=([^\s$\x22']{6,})".to_owned(),
    ];
    patterns.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect()
});

/// Masks vendors' keys, private keys, JSON web tokens, authorization headers, passwords in URLs and
/// values assigned to a secret's name, and shortens home folders to `~`. Lines keep their numbers.
///
/// A secret that looks like any other word is masked only if it is known by value, as those in this process's
/// variables are.
///
/// ```
/// let text = git_shadow::host::redact("DB_PASSWORD=hunter22 in /home/me/app");
/// assert_eq!(text, "DB_PASSWORD=[redacted] in ~/app");
/// ```
pub fn redact(text: &str) -> String {
    let text = &secret::mask(text);
    let mut spans: Vec<_> = Vec::new();
    // In JSON, the letter of an escape would seem to be the start of a key's word.
    let unescaped = text.replace("\\n", "  ").replace("\\t", "  ");
    for found in secret::find_all(&unescaped) {
        if spans.last().is_none_or(|last: &Range<usize>| last.end <= found.offset) {
            spans.push(found.offset..found.offset + secret::extent(&text[found.offset..]));
        }
    }
    let matches = LOOSE.iter().flat_map(|pattern| pattern.captures_iter(text));
    spans.extend(matches.filter_map(|groups| Some(groups.iter().flatten().last()?.range())));
    spans.sort_by_key(|span| span.start);

    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for span in spans {
        if span.start >= done {
            masked += &text[done..span.start];
            masked += MASK;
        }
        masked.extend(text[done.max(span.start)..done.max(span.end)].matches('\n'));
        done = done.max(span.end);
    }
    masked += &text[done..];
    without_homes(
        &masked,
        Context::of_process().home().as_deref().and_then(|home| home.to_str()),
    )
}

/// An engine's words, fit to be stored and shown: without colours or controls, and redacted. Lines stay lines.
pub(crate) fn sanitize(said: &str) -> String {
    let mut plain = String::with_capacity(said.len());
    for (at, part) in said.split("\u{1b}[").enumerate() {
        let after_code = part.trim_start_matches(|c: char| c.is_ascii_digit() || ";?".contains(c));
        let part = match after_code.strip_prefix(|c: char| c.is_ascii_alphabetic()) {
            Some(rest) if at > 0 => rest,
            _ => part,
        };
        plain.extend(part.chars().filter(|&c| c == '\n' || c == '\t' || !text::is_control(c)));
    }
    redact(&plain)
}

/// [`sanitize`], on one line of at most `most` characters.
pub(crate) fn sanitized_line(said: &str, most: usize) -> String {
    // The cut falls between words, and well past what is kept, so it leaves no half of a secret.
    let start = start_of(said.trim(), most * 8);
    let words = sanitize(start).split_whitespace().collect::<Vec<_>>().join(" ");
    text::bounded(&words, most)
}

/// At most `most` bytes of the text, without the word that the limit would cut.
pub(super) fn start_of(text: &str, most: usize) -> &str {
    if text.len() <= most {
        return text;
    }
    text[..text.floor_char_boundary(most)].trim_end_matches(|c: char| c.is_ascii_graphic())
}

fn without_homes(text: &str, own: Option<&str>) -> String {
    let is_name = |c: char| c.is_alphanumeric() || "-_.".contains(c);
    let own = own
        .map(|home| home.trim_end_matches('/'))
        .filter(|home| home.starts_with('/'));
    let home_at = |path: &str| {
        let after_own = own
            .and_then(|own| path.strip_prefix(own))
            .filter(|after| !after.trim_start_matches('.').starts_with(is_name));
        let after_any = || {
            let user = path.strip_prefix("/home/").or_else(|| path.strip_prefix("/Users/"))?;
            user.starts_with(is_name)
                .then(|| user.trim_start_matches(is_name).len())
        };
        Some(path.len() - after_own.map(str::len).or_else(after_any)?)
    };
    let (mut short, mut done) = (String::with_capacity(text.len()), 0);
    for (at, _) in text.match_indices('/') {
        // `src/home/page.rs` is nobody's home.
        if at >= done
            && !text[..at].ends_with(is_name)
            && let Some(length) = home_at(&text[at..])
        {
            short += &text[done..at];
            short.push('~');
            done = at + length;
        }
    }
    short + &text[done..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_secret_is_masked() {
        assert_eq!(LOOSE.len(), 6);
        let body = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
        for (text, masked) in [
            (format!("use sk-ant-{body}, then"), "use [redacted], then"),
            (format!("(ghp_{body})"), "([redacted])"),
            (format!("Authorization: Bearer {body}"), "Authorization: [redacted]"),
            (
                "authorization: Basic dXNlcjpwYXNz".into(),
                "authorization: Basic [redacted]",
            ),
            (format!("eyJ{body}.{body}.{body} x"), "[redacted] x"),
            ("postgres://app:p@ss@db/main".into(), "postgres://[redacted]@db/main"),
            (
                r#"{"client_secret": "open sesame"}"#.into(),
                r#"{"client_secret": "[redacted]"}"#,
            ),
            ("password: hunter22\nnext".into(), "password: [redacted]\nnext"),
            (
                "export AWS_SECRET_ACCESS_KEY=abc/defGHI x".into(),
                "export AWS_SECRET_ACCESS_KEY=[redacted] x",
            ),
            (
                format!(
                    "a\n-----BEGIN RSA {0}-----\n+{body}\n+-----END RSA {0}-----\nb",
                    "PRIVATE KEY"
                ),
                "a\n[redacted]\n\n\nb",
            ),
        ] {
            assert_eq!(redact(&text), masked);
        }
    }

    #[test]
    fn a_colour_or_an_escape_does_not_hide_a_key() {
        let key = format!("ghp_{}", "a1B2".repeat(9));
        assert_eq!(
            sanitize(&format!(
                "\u{1b}[1;31m{key}\u{1b}[0m\r\n\"a\\n{key}\" gh\u{7}{}",
                &key[2..]
            )),
            "[redacted]\n\"a\\n[redacted]\" [redacted]"
        );
        assert_eq!(sanitized_line(&format!(" one\n two {key}"), 12), "one two [re…");
    }

    #[test]
    fn code_and_commit_ids_stay() {
        for text in [
            "let token = lexer.next_token();",
            "fn check(password: &str, api_key: Option<String>, token: u64)",
            "commit 9fceb02d0ae598e95dc970b74767f19372d61af8 by task-runner",
            "https://example.com:8443/a@b",
            "TOKEN=$OTHER_TOKEN",
        ] {
            assert_eq!(redact(text), text);
        }
    }

    #[test]
    fn only_whole_home_folders_are_shortened() {
        let text = "/srv/me/a /srv/me. /srv/media /home/one/b '/Users/two' src/home/page.rs file:///home/x/y";
        assert_eq!(
            without_homes(text, Some("/srv/me/")),
            "~/a ~. /srv/media ~/b '~' src/home/page.rs file://~/y"
        );
        assert_eq!(without_homes("/a/b", Some("/")), "/a/b");
    }
}
