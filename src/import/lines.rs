//! Spells a task's text and notes so that they stay text, and no line is too long for `lint`.

use super::list::Note;
use crate::base::text;
use crate::plan::{Glob, code_span, edit, words};

/// In characters, as are the next. A longer text is cut, and goes into the notes whole.
const LONGEST_TEXT: usize = 400;
const LONGEST_NOTE: usize = 900;
const LONGEST_NAME: usize = 200;
const DEEPEST_NOTE: usize = 4;

pub fn heading(title: &str) -> String {
    edit::without_fields(&words::spaced(&text::bounded(&words::spaced(title), LONGEST_NAME)))
}

/// The value of a row's `from` field.
pub fn source(file: &str) -> String {
    code_span::protected(&heading(file)).into_owned()
}

/// A glob with a space is a code span, which tells `lint` that no comma was forgotten.
pub fn paths(paths: &[Glob]) -> String {
    let spell = |glob: String| match glob.contains(' ') {
        true => format!("`{}`", words::spaced(&glob)),
        false => code_span::protected(&glob).into_owned(),
    };
    let globs: Vec<_> = paths.iter().map(Glob::to_string).map(spell).collect();
    globs.join(", ")
}

/// The row's text, and a note with the whole of it if it had to be cut.
pub fn text(whole: &str) -> (String, Option<Note>) {
    let is_long = whole.chars().nth(LONGEST_TEXT).is_some();
    (
        text::bounded(whole, LONGEST_TEXT),
        is_long.then(|| Note::line(0, whole)),
    )
}

/// Whole lines, each with its `\n`.
pub fn note(note: &Note) -> String {
    match note {
        Note::Line { depth, text } => {
            let text = words::spaced(&text::clean(text)).into_owned();
            let pieces = pieces(&text).filter(|piece| piece.contains(|c| !matches!(c, '-' | '*' | ' ')));
            pieces
                .map(|piece| edit::note_line(DEEPEST_NOTE.min(*depth), piece))
                .collect()
        }
        Note::Code(code) => {
            let lines: Vec<_> = code.lines().map(|line| line.replace('\t', "    ")).collect();
            let lines: Vec<_> = lines.iter().map(|line| text::clean(line)).collect();
            let ticks = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len);
            let fence = "`".repeat(ticks.max().unwrap_or_default().clamp(2, LONGEST_NOTE) + 1);
            let mut block = format!("    {fence}\n");
            for line in &lines {
                block.extend(pieces(line).map(|piece| format!("    {}\n", piece.trim_end())));
                block.extend(line.is_empty().then_some('\n'));
            }
            block + &format!("    {fence}\n")
        }
    }
}

/// The text in pieces of a note's length, cut at a space where there is one.
fn pieces(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = match rest.char_indices().nth(LONGEST_NOTE) {
            Some((most, _)) => rest[..most].rfind(' ').map_or(most, |space| space + 1),
            None => rest.len(),
        };
        let (piece, after) = rest.split_at(end);
        rest = after;
        (!piece.is_empty()).then_some(piece)
    })
}
