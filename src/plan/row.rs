//! One row: `- [STATE] TEXT ~ID (DoD) | key: value | ...`.

use std::borrow::Cow;
use std::fmt;

use super::doubt::Doubt;
use super::glob::{self, Glob};
use super::markdown::Line;
use super::proof::{self, Class, Proof, Quoting};
use super::words;
use crate::base::id::{ProofHash, RowId};
use crate::base::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum State {
    Pending,
    InProgress,
    Blocked,
    Completed,
}

impl State {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::InProgress => "in_progress",
            Self::Blocked => "blocked",
            Self::Completed => "completed",
        }
    }

    /// The state that a word between brackets names.
    pub(super) fn named(word: &str) -> Option<Self> {
        let plain = [Self::Pending, Self::Completed, Self::Blocked];
        plain
            .into_iter()
            .find(|state| word == state.as_str() || word.eq_ignore_ascii_case(state.as_str()))
            .or_else(|| {
                let rest = words::after(word, "in")?.strip_prefix(|c| matches!(c, '_' | '-') || words::is_space(c))?;
                words::trim_start(rest)
                    .eq_ignore_ascii_case("progress")
                    .then_some(Self::InProgress)
            })
    }

    fn of_checkbox(mark: &str) -> Option<Self> {
        match mark {
            "" => Some(Self::Pending),
            "x" | "X" => Some(Self::Completed),
            _ => None,
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A task. Its text is the plan's own, so it is cleaned before it is printed.
#[derive(Clone, Debug)]
pub struct Row<'a> {
    pub id: RowId,
    pub state: State,
    /// From 1.
    pub line: usize,
    /// Whether this is its milestone's definition of done.
    pub is_dod: bool,
    pub(super) milestone: Option<u32>,
    /// The line, with its ending.
    pub whole: &'a str,
    /// What stands between the brackets.
    pub(super) mark: &'a str,
    pub(super) words: &'a str,
    /// From the first field's `|` to the end of the last field.
    pub(super) tail: &'a str,
    pub(super) proof: &'a str,
    pub(super) needs: &'a str,
}

impl<'a> Row<'a> {
    pub fn text(&self) -> Cow<'a, str> {
        words::spaced(self.words)
    }

    /// The proof with its class, as in `cmd cargo test`; empty if there is none.
    pub fn proof_text(&self) -> Cow<'a, str> {
        proof::normal(self.proof)
    }

    /// `None` when a blocking finding on this line says why there is no usable proof.
    pub fn proof(&self) -> Option<Proof> {
        proof::parse(self.proof)
    }

    pub fn is_gate(&self) -> bool {
        matches!(Class::split(self.proof), Some((Class::Gate, _)))
    }

    pub fn is_completed(&self) -> bool {
        self.state == State::Completed
    }

    /// The same however the file was saved or spaced.
    pub fn proof_hash(&self) -> ProofHash {
        ProofHash::of(&[self.proof_text().as_bytes()])
    }

    /// What a receipt says was checked: a `cmd`'s command, or any other proof up to its arrow.
    pub fn check(&self) -> String {
        let proof = self.proof_text();
        match Class::split(&proof) {
            Some((Class::Cmd, command)) => command.to_owned(),
            _ => proof::split_arrow(&proof).map_or(&*proof, |(what, _)| what).to_owned(),
        }
    }

    /// The ids in `needs`, as written.
    pub fn needs(&self) -> impl Iterator<Item = RowId> + use<'a> {
        list_words(self.needs).filter_map(words::id)
    }

    /// Empty when the row does not say what it may change.
    pub fn paths(&self) -> Vec<Glob> {
        self.field("paths")
            .map(|field| glob::list(&words::spaced(field.value)))
            .unwrap_or_default()
    }

    /// The doubts that the row expects, sorted. A word that names none allows nothing, and `lint` warns of it.
    pub fn allow(&self) -> Vec<Doubt> {
        let mut doubts: Vec<Doubt> = self.allow_words().filter_map(|word| word.parse().ok()).collect();
        doubts.sort_unstable();
        doubts.dedup();
        doubts
    }

    pub(super) fn allow_words(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        list_words(self.field("allow").map_or("", |field| field.value))
    }

    /// Changes when `paths` or `allow` does, but not when either is only reordered or respelled.
    pub fn scope_hash(&self) -> ProofHash {
        let mut paths = self.paths();
        paths.sort_unstable();
        paths.dedup();
        let paths = text::list(&paths, usize::MAX);
        let allow = text::list(&self.allow(), usize::MAX);
        ProofHash::of(&[paths.as_bytes(), allow.as_bytes()])
    }

    /// Whether the row stands for a task of another list or tracker.
    pub fn is_imported(&self) -> bool {
        self.field("import").is_some()
    }

    pub(super) fn fields(&self) -> Fields<'a> {
        Fields { rest: self.tail }
    }

    pub fn field(&self, key: &str) -> Option<Field<'a>> {
        self.fields().find(|field| field.is(key))
    }

    /// The HTML comment that ends the line, or nothing.
    pub(super) fn comment(&self) -> &'a str {
        words::trim(&self.whole[words::span(self.whole, self.tail).end..])
    }
}

/// The words of a list that commas or spaces separate.
pub fn list_words(list: &str) -> impl Iterator<Item = &str> {
    list.split(|c| c == ',' || words::is_space(c))
        .filter(|word| !word.is_empty())
}

#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub key: &'a str,
    pub value: &'a str,
    /// From the `|` to the end of the value.
    pub whole: &'a str,
}

impl Field<'_> {
    #[inline]
    pub fn is(&self, key: &str) -> bool {
        self.key == key || self.key.eq_ignore_ascii_case(key)
    }
}

fn is_known(key: &str) -> bool {
    ["proof", "needs", "paths"]
        .iter()
        .any(|known| key.eq_ignore_ascii_case(known))
}

/// The key and the rest, if the `|` at `at` starts a field. A known key does so however it is
/// spaced; `\|` never does.
fn field_at(text: &str, at: usize) -> Option<(&str, &str)> {
    let after_bar = &text[at + 1..];
    let is_escaped = text[..at].ends_with('\\');
    // Nearly every field is one of these, and rows are read by the thousand.
    if let Some((" proof: " | " needs: " | " paths: ", rest)) = after_bar.split_at_checked(8) {
        return (!is_escaped).then(|| (&after_bar[1..6], words::trim_start(rest)));
    }
    let start = words::trim_start(after_bar);
    let (key, after_key) = start.split_at(start.bytes().take_while(u8::is_ascii_alphabetic).count());
    let rest = words::trim_start(after_key)
        .strip_prefix(':')
        .filter(|_| !key.is_empty())?;
    let is_spaced = || {
        text[..at].chars().next_back().is_none_or(words::is_space)
            && after_bar.starts_with(words::is_space)
            && after_key.starts_with(':')
            && rest.chars().next().is_none_or(words::is_space)
    };
    (is_known(key) && !is_escaped || is_spaced()).then(|| (key, words::trim_start(rest)))
}

fn bars(text: &str) -> impl Iterator<Item = usize> {
    memchr::memchr_iter(b'|', text.as_bytes())
}

pub struct Fields<'a> {
    rest: &'a str,
}

impl<'a> Iterator for Fields<'a> {
    type Item = Field<'a>;

    fn next(&mut self) -> Option<Field<'a>> {
        let all = Some(self.rest).filter(|rest| !rest.is_empty())?;
        let (key, rest) = field_at(all, 0)?;
        let starts_field = |at: &usize| field_at(rest, *at).is_some();
        let mut end = bars(rest).find(starts_field);
        let may_be_quoted =
            end.is_some_and(|end| memchr::memchr3(b'\'', b'"', b'\\', &rest.as_bytes()[..end]).is_some());
        if may_be_quoted && key.eq_ignore_ascii_case("proof") && matches!(Class::split(rest), Some((Class::Cmd, _))) {
            let mut quoting = Quoting::default();
            let bare_bars = rest
                .bytes()
                .enumerate()
                .filter(|&(_, byte)| quoting.is_bare(byte) && byte == b'|');
            end = bare_bars.map(|(at, _)| at).find(starts_field);
        }
        let (value, rest) = rest.split_at(end.unwrap_or(rest.len()));
        self.rest = rest;
        Some(Field {
            key,
            value: words::trim_end(value),
            whole: words::trim_end(&all[..all.len() - rest.len()]),
        })
    }
}

/// Why a row-shaped line is not a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    NoProof,
    Start,
    State,
    /// The state is `cancelled`, which is a command here.
    Cancelled,
    NoId,
    NoText,
    RepeatedKey,
}

#[derive(Clone, Copy, Debug)]
pub struct Rejection {
    pub reason: Reason,
    pub id: Option<RowId>,
}

/// What comes before the fields.
struct Head<'a> {
    words: &'a str,
    id: RowId,
    is_dod: bool,
}

impl<'a> Head<'a> {
    fn read(head: &'a str) -> Option<Self> {
        let last = |text: &'a str| text.split_at_checked(text.len().checked_sub(5)?);
        let (before, end) = last(words::trim_end(head))?;
        let is_dod = end.eq_ignore_ascii_case("(DoD)");
        let (before, end) = if is_dod {
            last(words::trim_end(before))?
        } else {
            (before, end)
        };
        let id = words::id(end).filter(|_| before.chars().next_back().is_none_or(words::is_space))?;
        Some(Self {
            words: words::trim_end(before),
            id,
            is_dod,
        })
    }

    /// The head and the fields. A known key ends the head even with no id before it, so that a row
    /// which lost its id never takes the one in its `needs`.
    fn split(text: &'a str) -> (Option<Self>, &'a str) {
        for at in bars(text) {
            let Some((key, _)) = field_at(text, at) else { continue };
            let head = Self::read(&text[..at]);
            if head.is_some() || is_known(key) {
                return (head, &text[at..]);
            }
        }
        (Self::read(text), &text[text.len()..])
    }
}

fn without_comment(text: &str) -> &str {
    let start = text.strip_suffix("-->").and_then(|open| open.rfind("<!--"));
    start
        .map(|at| &text[..at])
        .filter(|rest| rest.ends_with(words::is_space))
        .map_or(text, words::trim_end)
}

fn has_proof(text: &str) -> bool {
    bars(text).any(|at| field_at(text, at).is_some_and(|(key, _)| key.eq_ignore_ascii_case("proof")))
}

/// Whether a field that has a meaning starts somewhere in the text, outside the code spans that it holds whole.
pub fn has_own_field(text: &str) -> bool {
    let is_own = |(key, _): (&str, &str)| is_known(key) || key.eq_ignore_ascii_case("allow");
    let has_field = |part: &str| bars(part).any(|at| field_at(part, at).is_some_and(is_own));
    if text.matches('`').count() % 2 == 1 {
        return has_field(text);
    }
    text.split('`').step_by(2).any(has_field)
}

/// Reads what follows a bullet. `None` when that is not row-shaped: prose, a link or a note.
pub fn parse<'a>(line: &Line<'a>, item: &'a str) -> Option<Result<Row<'a>, Rejection>> {
    let inside = item.strip_prefix('[')?;
    let (mark, rest) = inside.split_at(inside.bytes().position(|byte| byte == b']')?);
    let (word, rest) = (words::trim(mark), &rest[1..]);
    let named = State::named(word);
    if rest.starts_with('(') && named.is_none() && State::of_checkbox(word).is_none() {
        return None;
    }
    let (head, tail) = Head::split(without_comment(words::trim_start(rest)));
    let (mut proof, mut needs, mut paths, mut others, mut repeats) = (None, None, None, Vec::new(), false);
    for field in (Fields { rest: tail }) {
        match field {
            _ if field.is("proof") => repeats |= proof.replace(field.value).is_some(),
            _ if field.is("needs") => repeats |= needs.replace(field.value).is_some(),
            _ if field.is("paths") => repeats |= paths.replace(field.value).is_some(),
            _ => others.push(field.key.to_ascii_lowercase()),
        }
    }
    others.sort_unstable();
    repeats |= others.windows(2).any(|pair| pair[0] == pair[1]);

    if head.is_none() && proof.is_none() {
        let is_shaped =
            rest.chars().next().is_none_or(words::is_space) && (named.is_some() || !word.contains(words::is_space));
        let is_note = word.chars().count() <= 1 && line.indent() > 0;
        if !is_shaped || is_note {
            return None;
        }
    }
    let id = head.as_ref().map(|head| head.id);
    if id.is_some()
        && ["cancelled", "canceled"]
            .iter()
            .any(|state| word.eq_ignore_ascii_case(state))
    {
        let reason = Reason::Cancelled;
        return Some(Err(Rejection { reason, id }));
    }
    let reject = |reason| {
        Some(Err(Rejection {
            reason: if proof.is_some() { reason } else { Reason::NoProof },
            id,
        }))
    };
    let Some(state) = named.or(proof.and(State::of_checkbox(word))) else {
        let is_link = proof.is_none() && !rest.starts_with(words::is_space);
        return if is_link { None } else { reject(Reason::State) };
    };
    let Some(Head { words, id, is_dod }) = head else {
        return reject(Reason::NoId);
    };
    if words.is_empty() || repeats {
        return reject(if repeats { Reason::RepeatedKey } else { Reason::NoText });
    }
    let (proof, needs) = (proof.unwrap_or_default(), needs.unwrap_or_default());
    Some(Ok(Row {
        id,
        state,
        line: line.number,
        is_dod,
        milestone: None,
        whole: line.whole,
        mark,
        words,
        tail,
        proof,
        needs,
    }))
}

/// A line under Tasks that ends as a row does but has lost its bullet or a bracket.
pub fn damaged(line: &Line<'_>) -> Option<Rejection> {
    let (head, tail) = Head::split(line.body);
    let is_quoted = |head: &Head<'_>| line.body.starts_with('>') || head.words.matches('`').count() % 2 == 1;
    head.filter(|head| has_proof(tail) && !is_quoted(head))
        .map(|head| Rejection {
            reason: Reason::Start,
            id: Some(head.id),
        })
}
