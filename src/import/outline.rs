//! Another tool's Markdown as a flat run of lines. pulldown-cmark says what each is, and each keeps its own spelling.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, OffsetIter, Parser, Tag, TagEnd};

use crate::base::text;
use crate::plan::{State, words};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Heading {
        level: usize,
    },
    /// The first line of a list item, without its bullet.
    Item {
        is_numbered: bool,
    },
    /// An indented line that goes on with the line above.
    Wrapped,
    Text,
    /// A whole block of code.
    Code {
        last_line: usize,
    },
}

#[derive(Debug)]
pub struct Line {
    /// From 1.
    pub number: usize,
    /// Greater for a line in a more deeply nested list, and 0 outside lists.
    pub depth: usize,
    pub kind: Kind,
    pub text: String,
}

#[derive(Debug, Default)]
pub struct Outline {
    pub lines: Vec<Line>,
    /// The line of a fence or a comment that hides the rest.
    pub unclosed: Option<usize>,
    /// The lines inside code or comments that look like tasks.
    pub hidden_checkboxes: Vec<usize>,
}

/// `[x] text`.
#[derive(Clone, Copy, Debug)]
pub struct Checkbox<'a> {
    pub state: State,
    /// Kiro writes `[ ]*`, which a formatter turns into `[ ]\*`.
    pub is_starred: bool,
    pub text: &'a str,
}

impl<'a> Checkbox<'a> {
    pub fn read(item: &'a str) -> Option<Self> {
        let (mark, rest) = item.strip_prefix('[')?.split_once(']')?;
        let state = match words::trim(mark) {
            "x" | "X" | "✓" | "✔" => State::Completed,
            "-" | "~" | "/" => State::InProgress,
            "" | "?" | "!" | ">" => State::Pending,
            _ => return None,
        };
        let after_star = rest.strip_prefix('*').or(rest.strip_prefix("\\*"));
        let after_star = after_star.filter(|text| text.starts_with(words::is_space));
        let text = after_star.unwrap_or(rest);
        let has_words = text.contains(|c| !words::is_space(c) && !text::is_control(c));
        (has_words && !rest.starts_with(['(', ':'])).then(|| Self {
            state,
            is_starred: after_star.is_some(),
            text: words::trim(text),
        })
    }
}

impl Outline {
    /// `markdown` has been through [`tidied`].
    pub fn read(markdown: &str) -> Self {
        let mut reader = Reader {
            markdown,
            line_ends: memchr::memchr_iter(b'\n', markdown.as_bytes()).collect(),
            outline: Self::default(),
            lists: Vec::new(),
            is_at_bullet: false,
            prose: None,
        };
        let mut events = Parser::new(markdown).into_offset_iter();
        while let Some((event, span)) = events.next() {
            reader.take(event, span, &mut events);
        }
        reader.end_prose();
        reader.outline
    }
}

/// The same lines as Markdown reads them best: with no colour codes, odd spaces or common margin, and with every
/// checkbox after a `- `.
pub fn tidied(markdown: &str) -> String {
    let plain = without_colours(markdown.trim_start_matches('\u{feff}')).replace("\r\n", "\n");
    let plain: String = plain
        .chars()
        .map(|c| match c {
            '\r' => '\n',
            '\n' | '\t' => c,
            _ if words::is_space(c) => ' ',
            _ => c,
        })
        .collect();
    let written = plain.lines().filter(|line| !line.trim().is_empty());
    let margin = written.map(indent).min().unwrap_or_default();
    let mut tidied = String::with_capacity(plain.len());
    for line in plain.lines() {
        let line = line.get(margin..).unwrap_or_default().trim_end();
        let body = without_quote_marks(line);
        match after_any_bullet(body).filter(|item| Checkbox::read(item).is_some()) {
            Some(item) => tidied.extend([&line[..line.len() - body.len()], "- ", item]),
            None => tidied.push_str(line),
        }
        tidied.push('\n');
    }
    tidied
}

/// The YAML between two `---` lines at the top, and the text with blank lines in its place.
pub fn split_front_matter(markdown: &str) -> (Option<&str>, String) {
    let split = markdown.trim_start().strip_prefix("---\n");
    let split = split.and_then(|rest| rest.split_once("\n---\n"));
    match split.filter(|(matter, _)| !matter.lines().any(is_checkbox)) {
        Some((matter, body)) => {
            let lines = markdown[..markdown.len() - body.len()].lines().count();
            (Some(matter), "\n".repeat(lines) + body)
        }
        None => (None, markdown.to_owned()),
    }
}

/// A list that was copied from a terminal may have colour codes around its lines.
pub fn without_colours(text: &str) -> String {
    let mut parts = text.split("\u{1b}[");
    let first = parts.next();
    let rest = parts.map(|part| {
        part.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';')
            .strip_prefix('m')
            .unwrap_or(part)
    });
    first.into_iter().chain(rest).collect()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t']).len()
}

fn without_quote_marks(line: &str) -> &str {
    line.trim_start_matches([' ', '\t', '>'])
}

/// What follows a bullet or a number, with or without a space. With neither, it is the whole line.
fn after_any_bullet(body: &str) -> Option<&str> {
    let after_digits = body.trim_start_matches(|c: char| c.is_ascii_digit());
    let rest = if after_digits.len() < body.len() {
        after_digits.strip_prefix(['.', ')'])?
    } else {
        body.strip_prefix(['-', '*', '+', '•', '–', '—']).unwrap_or(body)
    };
    Some(rest.trim_start())
}

fn is_checkbox(line: &str) -> bool {
    without_quote_marks(line)
        .strip_prefix("- ")
        .is_some_and(|item| Checkbox::read(item).is_some())
}

struct Reader<'a> {
    markdown: &'a str,
    line_ends: Vec<usize>,
    outline: Outline,
    /// For each open list, whether it is numbered.
    lists: Vec<bool>,
    /// Whether an item has begun that has no line yet.
    is_at_bullet: bool,
    /// The text that has been seen since a block last began or ended.
    prose: Option<Range<usize>>,
}

impl<'a> Reader<'a> {
    fn take(&mut self, event: Event<'a>, span: Range<usize>, events: &mut OffsetIter<'a>) {
        match event {
            Event::Start(Tag::Heading { level, .. }) => {
                content(events, TagEnd::Heading(level));
                self.end_prose();
                self.heading(level as usize, span);
            }
            Event::Start(Tag::CodeBlock(kind)) => {
                let code = content(events, TagEnd::CodeBlock);
                self.end_prose();
                self.code(&kind, code, span);
            }
            Event::Start(Tag::HtmlBlock) => {
                content(events, TagEnd::HtmlBlock);
                self.end_prose();
                self.html(span);
            }
            Event::Start(Tag::List(first_number)) => {
                self.end_prose();
                self.end_bare_bullet(span.start);
                self.lists.push(first_number.is_some());
            }
            Event::End(TagEnd::List(_)) => drop(self.lists.pop()),
            Event::Start(Tag::Item) => self.is_at_bullet = true,
            Event::End(TagEnd::Item) => {
                self.end_prose();
                self.is_at_bullet = false;
            }
            Event::Start(Tag::Paragraph | Tag::BlockQuote(_))
            | Event::End(TagEnd::Paragraph | TagEnd::BlockQuote(_))
            | Event::Rule => self.end_prose(),
            _ => {
                // The span of an escaped character leaves out its backslash.
                let start = span.start - usize::from(self.markdown[..span.start].ends_with('\\'));
                let prose = self.prose.get_or_insert(start..span.end);
                prose.end = prose.end.max(span.end);
            }
        }
    }

    fn heading(&mut self, level: usize, span: Range<usize>) {
        let source = self.markdown[span.clone()].trim_end();
        // An underlined heading takes in the whole paragraph above its line, though only one line was meant.
        let above_line = source.rsplit_once('\n').map(|(above, _)| above);
        let title = match above_line {
            Some(above) => above.rsplit('\n').next().unwrap_or(above),
            None => source.trim_start_matches('#'),
        };
        if !self.lists.is_empty() || is_checkbox(title) {
            return self.text(span.start..span.start + above_line.unwrap_or(source).len());
        }
        let start = words::span(self.markdown, title).start;
        if above_line.is_some() {
            self.text(span.start..start);
        }
        self.push(self.line_at(start), 0, Kind::Heading { level }, title.trim());
    }

    fn code(&mut self, kind: &CodeBlockKind<'_>, code: String, span: Range<usize>) {
        let source = self.markdown[span.clone()].trim_end();
        // Indented tasks are an example only where a sentence introduces them.
        let follows_prose = (self.outline.lines.last()).is_some_and(|last| last.depth == 0 && last.kind == Kind::Text);
        if kind.is_indented() && !follows_prose && code.lines().next().is_some_and(is_checkbox) {
            let line_start = self.markdown[..span.start].trim_end_matches([' ', '\t']).len();
            return self.text(line_start..span.end);
        }
        let is_closed = kind.is_indented() || source.lines().count() > code.trim_end().lines().count() + 1;
        self.hide(span.clone(), is_closed);
        self.end_bare_bullet(span.start);
        let last_line = self.line_at(span.start + source.len());
        let first_line = self.line_at(span.start);
        self.push(first_line, self.lists.len(), Kind::Code { last_line }, code.trim_end());
    }

    fn html(&mut self, span: Range<usize>) {
        let source = &self.markdown[span.clone()];
        if source.trim_start().starts_with("<!--") {
            self.end_bare_bullet(span.start);
            self.hide(span, source.contains("-->"));
        } else {
            self.text(span);
        }
    }

    fn hide(&mut self, span: Range<usize>, is_closed: bool) {
        let first = self.line_at(span.start);
        if !is_closed && self.markdown[span.end..].trim_start().is_empty() {
            self.outline.unclosed = Some(first);
        }
        let numbered = self.markdown[span].lines().zip(first..);
        let checkboxes = numbered.filter(|(line, _)| is_checkbox(line));
        self.outline.hidden_checkboxes.extend(checkboxes.map(|(_, at)| at));
    }

    fn end_prose(&mut self) {
        if let Some(span) = self.prose.take() {
            self.text(span);
        }
    }

    /// A checkbox that Markdown takes for more of a paragraph, as it does one that is indented too far, starts an item.
    fn text(&mut self, span: Range<usize>) {
        let mut depth = self.lists.len();
        let mut margin = None;
        let first = self.line_at(span.start);
        for (line, number) in self.markdown[span].lines().zip(first..) {
            let body = without_quote_marks(line);
            let columns = line[..line.len() - body.len()].replace('\t', "    ").len();
            let item = body
                .strip_prefix("- ")
                .filter(|_| margin.is_some() || is_checkbox(line));
            if body.is_empty() {
                continue;
            }
            if std::mem::take(&mut self.is_at_bullet) {
                let is_numbered = self.lists.last() == Some(&true);
                self.push(number, depth, Kind::Item { is_numbered }, body);
            } else if let Some(item) = item {
                depth = self.lists.len() + 1 + columns.saturating_sub(*margin.get_or_insert(columns)) / 2;
                self.push(number, depth, Kind::Item { is_numbered: false }, item);
            } else if number > first && line.starts_with([' ', '\t']) {
                self.push(number, depth, Kind::Wrapped, body);
            } else {
                self.push(number, depth, Kind::Text, body);
            }
        }
    }

    /// An item that starts with no words still ends the item above it.
    fn end_bare_bullet(&mut self, at: usize) {
        if std::mem::take(&mut self.is_at_bullet) {
            let kind = Kind::Item { is_numbered: false };
            self.push(self.line_at(at), self.lists.len(), kind, "");
        }
    }

    fn push(&mut self, number: usize, depth: usize, kind: Kind, text: &str) {
        self.outline.lines.push(Line {
            number,
            depth,
            kind,
            text: text.to_owned(),
        });
    }

    fn line_at(&self, offset: usize) -> usize {
        self.line_ends.partition_point(|end| *end < offset) + 1
    }
}

/// Takes the events up to the end of a block, and gives their text.
fn content(events: &mut OffsetIter<'_>, end: TagEnd) -> String {
    let mut content = String::new();
    for (event, _) in events {
        match event {
            Event::End(ended) if ended == end => break,
            Event::Text(text) => content.push_str(&text),
            _ => {}
        }
    }
    content
}
