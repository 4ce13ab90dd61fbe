//! The smallest pieces of the grammar: spaces, words and ids, as people type them.

use std::borrow::Cow;

use crate::base::id::RowId;

/// Any Unicode space, no-break and zero-width ones included.
pub fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}')
}

pub fn trim(text: &str) -> &str {
    trim_end(trim_start(text))
}

/// One plain space at most is by far the usual case, so these two see to it before decoding anything.
#[inline]
pub fn trim_start(text: &str) -> &str {
    let text = text.strip_prefix(' ').unwrap_or(text);
    if text.as_bytes().first().is_some_and(u8::is_ascii_graphic) {
        text
    } else {
        text.trim_start_matches(is_space)
    }
}

#[inline]
pub fn trim_end(text: &str) -> &str {
    let text = text.strip_suffix(' ').unwrap_or(text);
    if text.as_bytes().last().is_some_and(u8::is_ascii_graphic) {
        text
    } else {
        text.trim_end_matches(is_space)
    }
}

/// The first word of trimmed text, and what follows its spaces.
pub fn first(text: &str) -> (&str, &str) {
    let plain = text.bytes().take_while(u8::is_ascii_graphic).count();
    let (word, rest) = text.split_at(text[plain..].find(is_space).map_or(text.len(), |at| plain + at));
    (word, trim_start(rest))
}

/// What follows `prefix`, which may be in any letter case.
#[inline]
pub fn after<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

/// The value of `key: value`.
pub fn value_of<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    trim_start(after(text, key)?).strip_prefix(':').map(trim)
}

/// The value of the last `| key: value` in free text.
pub fn last_field<'a>(text: &'a str, key: &str) -> Option<&'a str> {
    text.rsplit('|')
        .take(text.matches('|').count())
        .find_map(|part| value_of(trim_start(part), key))
}

/// Whether the text is printable ASCII with one space between its words.
pub fn is_plainly_spaced(text: &str) -> bool {
    // Folds never stop early, which lets the compiler test many bytes at once.
    let bytes = text.as_bytes();
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    let is_odd = pairs.fold(false, |found, (&a, &b)| {
        found | (a == b' ') & (b == b' ') | !(b' '..=b'~').contains(&a)
    });
    !is_odd && !text.starts_with(' ') && bytes.last().is_some_and(u8::is_ascii_graphic)
}

/// The text with one plain space between its words.
pub fn spaced(text: &str) -> Cow<'_, str> {
    if is_plainly_spaced(text) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(
        text.split(is_space)
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" "),
    )
}

/// The id that is exactly this word.
#[inline]
pub fn id(word: &str) -> Option<RowId> {
    RowId::from_bare(word.strip_prefix('~')?.as_bytes())
}

/// Every id that free text mentions.
pub fn ids(text: &str) -> impl Iterator<Item = RowId> {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'~', bytes)
        .filter(|at| !bytes.get(at + 5).is_some_and(u8::is_ascii_alphanumeric))
        .filter_map(|at| RowId::from_bare(bytes.get(at + 1..at + 5)?))
}

/// Where `part`, a slice of `whole`, lies in it.
pub fn span(whole: &str, part: &str) -> std::ops::Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}
