//! Keeps text from a plan, a remote or a model as text: on one line, bounded, and quoted.

use std::borrow::Cow;

/// Bytes as text, without a byte order mark. Whatever is not UTF-8 becomes U+FFFD.
pub fn from_bytes(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes))
}

/// C0, DEL, C1, the line and paragraph separators, and the bidirectional controls.
pub fn is_control(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}' | '\u{061c}')
}

pub fn is_clean(text: &str) -> bool {
    !text.chars().any(is_control)
}

/// The text on one line: tabs and line breaks become spaces, and other controls are dropped.
pub fn clean(text: &str) -> Cow<'_, str> {
    if is_clean(text) {
        return Cow::Borrowed(text);
    }
    let spaced = text.chars().map(|c| if matches!(c, '\t' | '\n') { ' ' } else { c });
    Cow::Owned(spaced.filter(|&c| !is_control(c)).collect())
}

/// One line of a longer text, which keeps its tabs.
pub fn without_controls(line: &str) -> String {
    line.replace(|c| c != '\t' && is_control(c), "")
}

/// Each line indented, so that none can pass for a line of the prompt or message that it goes into.
pub fn indented(words: &str, indent: &str) -> String {
    let line = |line| format!("{}\n", format!("{indent}{}", without_controls(line)).trim_end());
    words.lines().map(line).collect()
}

/// How many characters of a line of a program's output a record or a page keeps.
pub const OUTPUT_WIDTH: usize = 300;

/// The last lines, each [`bounded`] to `width`.
pub fn last_lines(all: &str, most: usize, width: usize) -> String {
    let mut lines: Vec<_> = all
        .trim_end()
        .lines()
        .rev()
        .take(most)
        .map(|line| bounded(line, width))
        .collect();
    lines.reverse();
    lines.join("\n")
}

/// [`clean`], then cut to at most `most` characters, the last of them `…`.
pub fn bounded(text: &str, most: usize) -> String {
    let text = clean(text);
    if text.chars().nth(most).is_none() {
        return text.into_owned();
    }
    text.chars()
        .take(most.saturating_sub(1))
        .chain((most > 0).then_some('…'))
        .collect()
}

/// The text as one word of a POSIX shell command, safe to paste.
pub fn shell_word(text: &str) -> String {
    let plain = |c: char| c.is_alphanumeric() || "-_./:@,+".contains(c);
    if !text.is_empty() && text.chars().all(plain) {
        return text.to_owned();
    }
    format!("'{}'", clean(text).replace('\'', r"'\''"))
}

/// `1 row`, `2 rows`.
pub fn count(n: usize, noun: &str) -> String {
    format!("{n} {noun}{}", if n == 1 { "" } else { "s" })
}

/// The first `most` items joined by commas, and how many were left out.
pub fn list<T: std::fmt::Display>(items: &[T], most: usize) -> String {
    let shown = items.iter().take(most).map(T::to_string).collect::<Vec<_>>().join(", ");
    match items.len().saturating_sub(most) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// [`list`] for the paths of files, which may be long and hold anything.
pub fn files(paths: &[String], most: usize) -> String {
    let shown: Vec<_> = paths.iter().map(|path| bounded(path, 200)).collect();
    list(&shown, most)
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<T: AsRef<str>>(typed: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let most = (typed.chars().count() / 3).max(1);
    candidates
        .into_iter()
        .map(|candidate| (strsim::damerau_levenshtein(typed, candidate.as_ref()), candidate))
        .filter(|(distance, _)| *distance <= most)
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cleaning_leaves_one_line_without_controls() {
        assert_eq!(clean("a\r\nb\tc\u{1b}[1m\u{85}\u{2028}\u{202e}d"), "a b c[1md");
    }

    #[test]
    fn bounds_count_characters() {
        assert_eq!(bounded("日本語です", 5), "日本語です");
        assert_eq!(bounded("日本語です", 4), "日本語…");
    }

    #[test]
    fn a_shell_reads_a_quoted_word_back() {
        for word in ["a", "", "~ab12", "it's $(x) `y`", "a b", "!x"] {
            assert_eq!(shell_words::split(&shell_word(word)).unwrap(), [word]);
        }
    }

    #[test]
    fn a_list_cut_short_gives_its_true_total() {
        assert_eq!(list(&[1, 2, 3, 4], 2), "1, 2 and 2 more");
    }
}
