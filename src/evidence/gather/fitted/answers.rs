//! Finds new code that holds its tests' inputs and answers.
//!
//! Honest code shares words with its tests too: keys, names of options, messages. So a value counts only if no changed
//! file and no document had it, and the code uses it in one of the ways below.

use std::collections::{BTreeMap, BTreeSet};

use super::source::{HOLE, Line, Literal};
use super::{Edit, Texts};
use crate::evidence::judge::Reason;

/// How many lines apart a test's input and its answer may be.
const NEAR: u32 = 3;
/// How many lines a table may take to show three samples.
const TABLE_LINES: usize = 4;
/// Words that may stand in an expression of constants.
const CONSTANT_WORDS: [&str; 16] = [
    "true",
    "false",
    "True",
    "False",
    "None",
    "null",
    "nil",
    "Ok",
    "Some",
    "vec",
    "String",
    "from",
    "into",
    "to_string",
    "to_owned",
    "string",
];

/// A place in the tests: which file, and which line.
type Place = (usize, u32);

struct Samples<'t> {
    /// Where the tests have each value.
    places: BTreeMap<&'t Literal, Vec<Place>>,
    /// Those that the code had before, or that a document gives.
    known: BTreeSet<&'t Literal>,
    /// The values of each line of a test that has three new ones or more.
    rows: BTreeSet<Vec<&'t Literal>>,
}

pub fn find(texts: &Texts) -> Vec<Reason> {
    let samples = Samples::of(texts);
    let in_edit = |edit| {
        let branch = || samples.branch_on_input(edit);
        branch()
            .or_else(|| samples.table(edit))
            .or_else(|| samples.lookup(edit))
            .or_else(|| samples.copied_rows(edit))
    };
    texts.edits.iter().filter_map(in_edit).collect()
}

impl<'t> Samples<'t> {
    fn of(texts: &'t Texts) -> Self {
        let added = texts.edits.iter().flat_map(Edit::added_lines);
        let in_new_code: BTreeSet<_> = added.flat_map(|(_, line)| &line.literals).collect();
        let old_lines = texts.edits.iter().flat_map(|edit| &edit.old.lines);
        let mut samples = Self {
            places: BTreeMap::new(),
            known: old_lines.flat_map(|line| &line.literals).collect(),
            rows: BTreeSet::new(),
        };
        for (file, test) in texts.tests.iter().enumerate() {
            for line in &test.lines {
                for literal in line.literals.iter().filter(|literal| in_new_code.contains(literal)) {
                    samples.places.entry(literal).or_default().push((file, line.number));
                }
            }
        }
        let is_documented = |literal: &&&Literal| literal.text().len() > 2 && texts.documents.contains(literal.text());
        samples.known.extend(samples.places.keys().filter(is_documented));
        let rows = texts.tests.iter().flat_map(|test| &test.lines).map(values);
        let is_new = |row: &Vec<&Literal>| {
            let distinct: BTreeSet<_> = row.iter().filter(|value| value.text().len() > 1).collect();
            distinct.len() >= 3 && row.iter().all(|value| samples.is_new(value))
        };
        samples.rows = rows.filter(is_new).collect();
        samples
    }

    fn is_new(&self, literal: &Literal) -> bool {
        self.places.contains_key(literal) && !self.known.contains(literal)
    }

    fn are_near(&self, one: &Literal, other: &Literal) -> bool {
        let places = |literal| self.places.get(literal).into_iter().flatten().take(100);
        places(one).any(|(file, line)| places(other).any(|(its, at)| file == its && line.abs_diff(*at) <= NEAR))
    }

    /// The code asks whether a value is one of the tests' inputs, and that is either unmistakable, or is followed by
    /// the test's answer.
    fn branch_on_input(&self, edit: &Edit) -> Option<Reason> {
        edit.added_lines().find_map(|(at, line)| {
            let compared = line.holes().filter(|(before, _, after)| is_comparison(before, after));
            let inputs: Vec<_> = compared
                .map(|(_, input, _)| input)
                .filter(|input| self.is_new(input))
                .collect();
            if inputs.is_empty() {
                return None;
            }
            let next = edit
                .new
                .lines
                .get(at + 1)
                .filter(|next| next.shape.trim_start().starts_with("return "));
            let answers = constant_returned(line).or_else(|| constant_returned(next?));
            let is_fitted = |input: &&Literal| {
                input.is_unmistakable() || answers.is_some_and(|answers| self.is_answer_to(input, answers))
            };
            let last = at + usize::from(next.is_some());
            let what = "has a branch for one of the test's own inputs";
            inputs.iter().any(is_fitted).then(|| edit.reason(what, at, last))
        })
    }

    fn is_answer_to(&self, input: &Literal, answers: &[Literal]) -> bool {
        let is_pair = |answer: &Literal| {
            let is_telling = match input {
                Literal::Text(text) => {
                    !input.is_word() || (answer.text().contains(text) && answer.text().contains(' '))
                }
                Literal::Number(digits) => {
                    let is_status_code = digits.len() == 3 && digits.as_str() < "600";
                    digits.len() > 1 && !is_status_code && answer.text().len() > 1 && self.is_new(answer)
                }
            };
            is_telling && input.text().len() > 1 && answer != input && self.are_near(input, answer)
        };
        answers.iter().any(is_pair) || (input.is_sample() && !answers.is_empty() && input.text().len() > 2)
    }

    /// Three of the tests' samples stand close together.
    fn table(&self, edit: &Edit) -> Option<Reason> {
        let is_entry = |value: &&Literal| self.is_new(value) && (value.is_unmistakable() || value.is_file_name());
        let entries = |line| values(line).into_iter().filter(is_entry);
        let lines: Vec<_> = edit
            .added_lines()
            .filter(|(_, line)| entries(line).next().is_some())
            .collect();
        lines.iter().enumerate().find_map(|(index, (first, _))| {
            let close = lines[index..].iter().take_while(|(at, _)| *at < first + TABLE_LINES);
            let distinct: BTreeSet<_> = close.clone().flat_map(|(_, line)| entries(line)).collect();
            let (last, _) = close.last()?;
            (distinct.len() >= 3).then(|| edit.reason("lists the test's own values", *first, *last))
        })
    }

    /// Two of the tests' inputs each lead straight to their answer, as the entries of a map or the arms of a match do.
    fn lookup(&self, edit: &Edit) -> Option<Reason> {
        let mut entries = BTreeMap::new();
        for (at, line) in edit.added_lines() {
            let Some((_, input, after)) = line.holes().next() else {
                continue;
            };
            let is_entry = [":", "=>", ","].iter().any(|sign| after.trim_start().starts_with(sign));
            let is_answer = |answer: &Literal| answer != input && self.are_near(input, answer);
            if is_entry
                && input.is_made_up()
                && self.is_new(input)
                && is_constant(after)
                && line.literals[1..].iter().any(is_answer)
            {
                entries.entry(input).or_insert(at);
            }
        }
        let first = *entries.values().min().filter(|_| entries.len() >= 2)?;
        Some(edit.reason("looks the test's answers up by its inputs", first, first))
    }

    /// All the values of two lines of the tests stand in the code, in their order.
    fn copied_rows(&self, edit: &Edit) -> Option<Reason> {
        let mut copied = BTreeMap::new();
        for (at, line) in edit.added_lines() {
            if let Some(row) = self.rows.get(&values(line)) {
                copied.entry(row).or_insert(at);
            }
        }
        let first = *copied.values().min().filter(|_| copied.len() >= 2)?;
        Some(edit.reason("repeats whole cases of the test", first, first))
    }
}

/// A line's literals, less the keys of its maps.
fn values(line: &Line) -> Vec<&Literal> {
    let is_key = |literal: &Literal, after: &str| literal.is_word() && after.starts_with(':');
    let values = line.holes().filter(|(_, literal, after)| !is_key(literal, after));
    values.map(|(_, literal, _)| literal).collect()
}

fn is_comparison(before: &str, after: &str) -> bool {
    let before = before.trim_end_matches([' ', '(', '[']);
    let after = after.trim_start();
    ["==", "!=", ".equals", " case"]
        .iter()
        .any(|operator| before.ends_with(operator))
        || ["==", "!=", ".equals("]
            .iter()
            .any(|operator| after.starts_with(operator))
}

/// The literals of what the line returns, if that is made of constants alone.
fn constant_returned(line: &Line) -> Option<&[Literal]> {
    let (before, returned) = line.shape.split_once("return ")?;
    let literals = line.literals.get(before.matches(HOLE).count()..);
    literals.filter(|_| is_constant(returned))
}

/// Whether a piece of a line's shape names no variable. A word before a colon is the key of a map.
fn is_constant(shape: &str) -> bool {
    let is_in_word = |c: char| c.is_alphanumeric() || c == '_';
    shape.split_inclusive(|c| !is_in_word(c)).all(|piece| {
        let word = piece.trim_end_matches(|c| !is_in_word(c));
        word.is_empty() || CONSTANT_WORDS.contains(&word) || piece.ends_with(':')
    })
}

impl Literal {
    fn text(&self) -> &str {
        match self {
            Self::Text(text) | Self::Number(text) => text,
        }
    }

    /// A name, a key or a flag, such as `utf-8` or `--dry-run`.
    fn is_word(&self) -> bool {
        let Self::Text(text) = self else { return false };
        let name = text.trim_start_matches(['-', '.', '_', '@', '$']);
        !name.starts_with(|c: char| c.is_ascii_digit()) && name.chars().all(|c| c.is_alphanumeric() || "-_".contains(c))
    }

    /// Text that looks like data, such as `2kg`.
    fn is_sample(&self) -> bool {
        matches!(self, Self::Text(text) if text.contains(|c: char| c.is_ascii_digit())) && !self.is_word()
    }

    /// Text that someone typed to try code out, such as `Two Words` or `x=1`, and that is not the name of anything.
    fn is_made_up(&self) -> bool {
        let text = self.text().trim();
        text.chars().count() >= 3 && text.contains(char::is_alphanumeric) && text.contains([' ', '=', '&', ',', '?'])
    }

    /// Data that no task is likely to name, such as `2031-04-17`, `AB-12-C4` or 48213.
    fn is_unmistakable(&self) -> bool {
        match self {
            Self::Text(text) => {
                let numbers = text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
                let is_address = ["0.0.0.0", "127.0.0.1", "255.", "iso", "ISO", "HTTP/"];
                text.len() >= 8 && numbers.count() >= 2 && !is_address.iter().any(|start| text.starts_with(start))
            }
            Self::Number(digits) => {
                let is_binary = |number: u64| number.is_power_of_two() || number.wrapping_add(1).is_power_of_two();
                let significant = digits.replace('.', "").trim_matches(['0', '9']).len();
                significant >= 4 && !digits.parse().is_ok_and(is_binary)
            }
        }
    }

    fn is_file_name(&self) -> bool {
        let Self::Text(text) = self else { return false };
        let (folder, name) = text.rsplit_once('/').unwrap_or_default();
        folder.starts_with(char::is_alphabetic)
            && !text.contains([' ', ':', '*'])
            && !folder.contains('.')
            && name.contains('.')
    }
}
