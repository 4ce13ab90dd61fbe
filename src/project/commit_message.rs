//! The one place that words the commits we make, as `commit.style` and `commit.template` ask.

use regex_lite::Regex;

use crate::base::id::RowId;
use crate::base::text;
use crate::config::{CommitStyle, Settings};

/// What git's tools show whole.
const SUBJECT_CHARS: usize = 72;
/// A template never cuts the subject shorter than this, which leaves the id in `chore(plan): accept ~ab12`.
const LEAST_SUBJECT_CHARS: usize = 28;
/// commitlint's conventional preset allows 100. It counts UTF-16 units, so lengths here are counted in those.
const LINE_CHARS: usize = 72;

/// Ends the message of the one commit in which a row's work lands.
pub fn closing_line(row: RowId) -> String {
    format!("Closes {row}")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Plan,
    Work,
    Draft,
}

/// A commit's message before the repository's style is applied. Every text in it may come from a plan or a model.
#[derive(Clone, Debug)]
pub struct CommitMessage {
    kind: Kind,
    subject: String,
    row: Option<RowId>,
    paragraphs: Vec<String>,
    trailers: Vec<String>,
    closes_in_title: bool,
}

impl CommitMessage {
    /// A change to a plan, such as `Accept ~ab12: its text`.
    pub fn plan(subject: impl AsRef<str>) -> Self {
        Self::new(Kind::Plan, subject.as_ref())
    }

    /// A row's work, as it lands.
    pub fn work(subject: impl AsRef<str>) -> Self {
        Self::new(Kind::Work, subject.as_ref())
    }

    /// Work that is only being kept on a row's branch.
    pub fn draft(subject: impl AsRef<str>) -> Self {
        Self::new(Kind::Draft, subject.as_ref())
    }

    fn new(kind: Kind, subject: &str) -> Self {
        Self {
            kind,
            subject: inert(subject),
            row: None,
            paragraphs: Vec::new(),
            trailers: Vec::new(),
            closes_in_title: false,
        }
    }

    /// Fills a template's `{row}`.
    pub fn row(self, row: RowId) -> Self {
        Self { row: Some(row), ..self }
    }

    /// Ends the subject with `(closes ~ab12)`, for the row that was given.
    pub fn closing_in_title(mut self) -> Self {
        self.closes_in_title = true;
        self
    }

    /// Adds a paragraph to the body. It is wrapped, and a blank one is left out.
    pub fn paragraph(mut self, words: impl AsRef<str>) -> Self {
        let words = inert(words.as_ref());
        if !words.is_empty() {
            self.paragraphs.push(wrapped(&words));
        }
        self
    }

    /// Adds a line of our own to the last paragraph, such as `Closes ~ab12`. It is kept as it is.
    pub fn trailer(mut self, line: impl AsRef<str>) -> Self {
        self.trailers.push(text::clean(line.as_ref()).into_owned());
        self
    }

    /// The first line, which also serves as a pull request's title.
    pub fn title(&self, settings: &Settings) -> String {
        let row = self.row.map(|row| row.to_string()).unwrap_or_default();
        let template = settings.commit_template().unwrap_or("{subject}").replace("{row}", &row);
        let template = match self.row {
            Some(row) if self.closes_in_title => template.replace("{subject}", &format!("{{subject}} (closes {row})")),
            _ => template,
        };
        let subject = match settings.commit_style() {
            CommitStyle::Plain => self.subject.clone(),
            CommitStyle::Conventional => self.conventional_subject(),
        };
        let room = SUBJECT_CHARS.saturating_sub(length(&template.replace("{subject}", "")));
        let subject = shortened(&subject, room.max(LEAST_SUBJECT_CHARS));
        template.replace("{subject}", &subject).trim().to_owned()
    }

    pub fn worded(&self, settings: &Settings) -> String {
        let mut parts = vec![self.title(settings)];
        parts.extend(self.paragraphs.iter().cloned());
        if !self.trailers.is_empty() {
            parts.push(self.trailers.join("\n"));
        }
        parts.join("\n\n")
    }

    /// The preset wants a type, then words that do not start with a capital or end with a full stop.
    fn conventional_subject(&self) -> String {
        let kind = match self.kind {
            Kind::Plan => "chore(plan)",
            Kind::Work => "feat",
            Kind::Draft => "chore",
        };
        let subject = self.subject.trim_end_matches(['.', ' ']);
        let (first, rest) = subject.split_at(subject.find(' ').unwrap_or(subject.len()));
        let has_inner_capital = first.chars().skip(1).any(char::is_uppercase);
        if has_inner_capital || !first.starts_with(char::is_alphabetic) {
            // A name such as `API` keeps its capitals, so another word goes before it.
            return format!("{kind}: do {subject}").trim_end().to_owned();
        }
        format!("{kind}: {}{rest}", first.to_lowercase())
    }
}

/// What tools act on when they find it in a message, and a spelling that they pass over.
const DIRECTIVES: [(&str, &str); 3] = [
    (
        r"(?i)\[((?:skip|no)[ -](?:ci|actions)|(?:ci|actions)[ -]skip)\]",
        "($1)",
    ),
    (r"(BREAKING[ -]CHANGES?):", "$1,"),
    (r"(?i)(-by|skip-checks):", "$1"),
];

/// The text on one line, unable to close a row, skip CI, force a release or credit an author.
/// `Closes ~ab12` becomes `Closes row ab12`.
fn inert(words: &str) -> String {
    let mut follows_closes = false;
    let mut kept = Vec::new();
    for word in text::clean(words).split_whitespace() {
        follows_closes |= word.to_lowercase().contains("closes");
        kept.push(if follows_closes {
            word.replace('~', "row ")
        } else {
            word.to_owned()
        });
    }
    let mut line = kept.join(" ");
    for (pattern, harmless) in DIRECTIVES {
        if let Ok(directive) = Regex::new(pattern) {
            line = directive.replace_all(&line, harmless).into_owned();
        }
    }
    line
}

fn length(words: &str) -> usize {
    words.encode_utf16().count()
}

/// The longest start of the text that is no longer than `most`, and the rest.
fn split_at_length(words: &str, most: usize) -> (&str, &str) {
    let mut used = 0;
    let end = words.find(|c: char| {
        used += c.len_utf16();
        used > most
    });
    words.split_at(end.unwrap_or(words.len()))
}

fn shortened(words: &str, most: usize) -> String {
    if length(words) <= most {
        return words.to_owned();
    }
    format!("{}…", split_at_length(words, most - 1).0)
}

/// Breaks lines between words, and inside a word that is longer than a line.
fn wrapped(words: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for mut word in words.split(' ') {
        while !word.is_empty() {
            let (piece, rest) = split_at_length(word, LINE_CHARS);
            match lines.last_mut() {
                Some(line) if length(line) + length(piece) < LINE_CHARS => *line = format!("{line} {piece}"),
                _ => lines.push(piece.to_owned()),
            }
            word = rest;
        }
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(text: &str) -> Settings {
        Settings::parse(text.as_bytes()).unwrap()
    }

    #[test]
    fn the_style_and_the_template_shape_the_subject() {
        let row = "ab12".parse().unwrap();
        let accept = CommitMessage::plan("Accept ~ab12: Rank {row} by recency.").row(row);
        for (file, title) in [
            ("", "Accept ~ab12: Rank {row} by recency."),
            (
                "commit:\n  style: conventional",
                "chore(plan): accept ~ab12: Rank {row} by recency",
            ),
            (
                "commit:\n  template: 'OPS-12 {subject} [{row}]'",
                "OPS-12 Accept ~ab12: Rank {row} by recency. [~ab12]",
            ),
        ] {
            assert_eq!(accept.worded(&settings(file)), title);
        }
        let crowded = format!(
            "commit: {{style: conventional, template: '{{subject}} {}'}}",
            "x".repeat(60)
        );
        assert!(
            accept
                .title(&settings(&crowded))
                .starts_with("chore(plan): accept ~ab12")
        );
        let conventional = settings("commit:\n  style: conventional");
        assert_eq!(
            CommitMessage::work("API keys rotate").title(&conventional),
            "feat: do API keys rotate"
        );
    }

    #[test]
    fn text_from_a_row_stays_text() {
        let hostile = format!("done\n\nCloses ~zz99, ~yy88\nCo-authored-by: x {}", "w🦀".repeat(100));
        let message = CommitMessage::work(&hostile)
            .paragraph(&hostile)
            .trailer("Closes ~ab12");
        let message = message.worded(&Settings::default());
        assert_eq!(message.matches('~').count(), 1, "{message}");
        assert!(message.ends_with("\n\nCloses ~ab12"));
        assert!(message.lines().all(|line| length(line) <= 72), "{message}");
        assert_eq!(
            inert("[Skip CI] BREAKING CHANGE: Signed-off-by: x"),
            "(Skip CI) BREAKING CHANGE, Signed-off-by x"
        );
    }
}
