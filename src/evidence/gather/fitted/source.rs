//! Reads source code just well enough to part code from comments and literals.

/// What stands for a literal in [`Line::shape`].
pub const HOLE: char = '§';

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Comments start with `#`.
    Hash,
    /// Comments are as in C.
    Slashes,
    /// As in C, but a single quote may stand alone.
    Rust,
}

impl Syntax {
    pub fn of(file: &str) -> Option<Self> {
        match file.rsplit_once('.')?.1 {
            "py" | "rb" | "ex" | "exs" => Some(Self::Hash),
            "js" | "jsx" | "mjs" | "cjs" | "ts" | "tsx" | "mts" | "cts" | "go" | "java" | "kt" | "scala" | "cs"
            | "swift" | "php" | "dart" | "c" | "cc" | "cpp" => Some(Self::Slashes),
            "rs" => Some(Self::Rust),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Literal {
    /// As it is written, without its quotes.
    Text(String),
    /// Without separators.
    Number(String),
}

/// A line that has code.
#[derive(Default)]
pub struct Line {
    /// From 1.
    pub number: u32,
    pub text: String,
    /// Without its comment.
    pub code: String,
    /// The code with a [`HOLE`] for each literal.
    pub shape: String,
    pub literals: Vec<Literal>,
}

pub struct Source {
    pub file: String,
    pub lines: Vec<Line>,
}

impl Source {
    pub fn read(file: &str, text: &str) -> Self {
        let syntax = Syntax::of(file).unwrap_or(Syntax::Slashes);
        // What will end the comment or long string that is open.
        let mut closer = None;
        let mut lines = Vec::new();
        for (number, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
            let line = Line {
                number,
                ..Line::read(text, syntax, &mut closer)
            };
            if !line.shape.trim().is_empty() {
                lines.push(line);
            }
        }
        Self {
            file: file.to_owned(),
            lines,
        }
    }
}

impl Line {
    /// A longer line is data, or was made by a program.
    const MOST_BYTES: usize = 1000;

    fn read(text: &str, syntax: Syntax, closer: &mut Option<&'static str>) -> Self {
        let mut line = Self::default();
        if text.len() > Self::MOST_BYTES {
            return line;
        }
        line.text = text.to_owned();
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            if let Some(end) = *closer {
                let Some((_, after)) = rest.split_once(end) else { break };
                *closer = None;
                rest = after;
            } else if rest.starts_with(if syntax == Syntax::Hash { "#" } else { "//" }) {
                break;
            } else if let Some((start, end)) = long_opener(rest, syntax) {
                *closer = Some(end);
                rest = &rest[start.len()..];
            } else {
                let follows_word = line.shape.ends_with(|c: char| c.is_alphanumeric() || c == '_');
                let literal = quoted(rest, syntax).or_else(|| number(rest).filter(|_| !follows_word));
                let length = literal.as_ref().map_or(first.len_utf8(), |(_, length)| *length);
                line.code += &rest[..length];
                match literal {
                    Some((literal, _)) => line.add(literal),
                    None if first == HOLE => {}
                    None => line.shape.push(first),
                }
                rest = &rest[length..];
            }
        }
        line
    }

    fn add(&mut self, literal: Literal) {
        // A string's prefix, as in `r"..."`, is part of it.
        let stem = self.shape.trim_end_matches(['r', 'b', 'u', 'f']);
        if !stem.ends_with(|c: char| c.is_alphanumeric() || c == '_') {
            self.shape.truncate(stem.len());
        }
        self.shape.push(HOLE);
        self.literals.push(literal);
    }

    /// Each literal, with the shape before it and after it.
    pub fn holes(&self) -> impl Iterator<Item = (&str, &Literal, &str)> {
        let places = self.shape.match_indices(HOLE).zip(&self.literals);
        places.map(|((at, hole), literal)| (&self.shape[..at], literal, &self.shape[at + hole.len()..]))
    }
}

/// The start and the end of a comment or a string that may span lines.
fn long_opener(text: &str, syntax: Syntax) -> Option<(&'static str, &'static str)> {
    let known: &[_] = match syntax {
        Syntax::Hash => &[("\"\"\"", "\"\"\""), ("'''", "'''")],
        Syntax::Slashes if text.matches('`').count() == 1 => &[("/*", "*/"), ("`", "`")],
        Syntax::Slashes | Syntax::Rust => &[("/*", "*/")],
    };
    known.iter().copied().find(|(start, _)| text.starts_with(start))
}

/// A string that ends on its line, and its length in bytes.
fn quoted(text: &str, syntax: Syntax) -> Option<(Literal, usize)> {
    let quote = text.chars().next().filter(|first| "\"'`".contains(*first))?;
    let mut is_escaped = false;
    let length = text[1..].find(|c| {
        let is_end = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_end
    })?;
    let is_lifetime = syntax == Syntax::Rust && quote == '\'' && length > 2;
    (!is_lifetime).then(|| (Literal::Text(text[1..=length].to_owned()), length + 2))
}

fn number(text: &str) -> Option<(Literal, usize)> {
    if !text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let length = text.find(|c: char| !c.is_ascii_digit() && c != '_' && c != '.');
    let digits = text[..length.unwrap_or(text.len())].split("..").next()?;
    let digits = digits.trim_end_matches('.');
    Some((Literal::Number(digits.replace('_', "")), digits.len()))
}
