//! Globs over paths from the repository's root: whether one matches a file, and whether two can.
//!
//! `*`, `?` and `[a-z]` stay inside one name, `**` stands for any folders, and `{a,b}` for either.
//! A glob that ends in a plain name or a `/` also covers everything under it.

use std::borrow::Cow;
use std::cell::Cell;
use std::fmt;
use std::str::FromStr;

use snafu::{Snafu, ensure};

use super::words;
use crate::base::error::{Advice, Advise, Code};
use crate::base::id::serde_as_text;
use crate::base::text;

const LONGEST: usize = 512;
const MOST_CHOICES: usize = 32;
/// How many pairs of names or letters one test of overlap may compare. Past that, the globs overlap.
const MOST_STEPS: usize = 100_000;

#[derive(Debug, Snafu)]
#[snafu(display("{given:?} is not a glob: a glob is 1 to {LONGEST} printable characters"))]
pub struct Error {
    given: String,
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        Code::Usage.advise("give paths from the repository's root, such as 'src/rank/**'")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Glob(String);

serde_as_text!(Glob);

impl FromStr for Glob {
    type Err = Error;
    fn from_str(glob: &str) -> Result<Self, Error> {
        let fits = (1..=LONGEST).contains(&glob.chars().count());
        ensure!(
            fits && text::is_clean(glob),
            Snafu {
                given: text::bounded(glob, 60)
            }
        );
        Ok(Self(glob.to_owned()))
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// The globs of a comma-separated list. One that is no glob becomes `..`, which overlaps all and matches nothing.
pub fn list(globs: &str) -> Vec<Glob> {
    let parse = |glob: &str| without_escapes(glob).parse().unwrap_or_else(|_| Glob("..".to_owned()));
    split(globs)
        .map(|glob| words::trim(glob).trim_matches(['`', '"', ' ']))
        .filter(|glob| !glob.is_empty())
        .map(parse)
        .collect()
}

/// A formatter may write `src/\*\*` for `src/**`. A glob with no `/` has Windows separators instead.
fn without_escapes(glob: &str) -> Cow<'_, str> {
    if glob.contains('\\') && glob.contains('/') {
        return glob.replace("\\*", "*").replace("\\_", "_").into();
    }
    glob.into()
}

/// Splits at the commas outside braces.
pub fn split(text: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_usize;
    text.split(move |c| {
        depth = if c == '}' {
            depth.saturating_sub(1)
        } else {
            depth + usize::from(c == '{')
        };
        c == ',' && depth == 0
    })
}

impl Glob {
    /// Whether the glob covers this path, which has `/` separators.
    pub fn matches(&self, path: &str) -> bool {
        let names: Vec<_> = path.split('/').map(Token::One).collect();
        let matches = |glob: &String| meet(&segments(glob), &names, |glob, name| name_matches(glob, name));
        self.choices().is_some_and(|choices| choices.iter().any(matches))
    }

    /// Whether some file could match both. When that is unsure, they overlap; letter case makes no
    /// difference, as on some file systems.
    pub fn overlaps(&self, other: &Self) -> bool {
        if !self.stem().zip(other.stem()).all(|(a, b)| a == b) && self.is_understood() && other.is_understood() {
            return false;
        }
        // In a fixed order, the steps run out at the same point whichever glob asks.
        let (Some(ours), Some(theirs)) = (self.min(other).choices(), self.max(other).choices()) else {
            return true;
        };
        let steps = Cell::new(0);
        let is_too_long = |more: usize| {
            steps.set(steps.get() + more);
            steps.get() > MOST_STEPS
        };
        let names_meet = |a: &&str, b: &&str| match (is_plain(a), is_plain(b)) {
            (true, true) => a.eq_ignore_ascii_case(b),
            _ => is_too_long(a.len() * b.len()) || names_overlap(a, b),
        };
        let theirs: Vec<_> = theirs.iter().map(|glob| segments(glob)).collect();
        let mut ours = ours.iter().map(|glob| segments(glob));
        ours.any(|a| {
            theirs
                .iter()
                .any(|b| is_too_long(a.len() * b.len()) || meet(&a, b, names_meet))
        })
    }

    pub(super) fn stem(&self) -> impl Iterator<Item = u8> {
        stem(&self.0)
    }

    pub(super) fn is_understood(&self) -> bool {
        !self.0.contains('{') && !self.0.contains("..") || self.choices().is_some()
    }

    /// The glob with its braces multiplied out; `None` if it cannot be understood.
    fn choices(&self) -> Option<Vec<String>> {
        let (mut open, mut done) = (vec![self.0.replace('\\', "/")], Vec::new());
        while let Some(glob) = open.pop() {
            match glob.find('}').and_then(|end| Some((glob[..end].rfind('{')?, end))) {
                Some((start, end)) => {
                    let choices = glob[start + 1..end].split(',');
                    open.extend(choices.map(|choice| [&glob[..start], choice, &glob[end + 1..]].concat()));
                }
                None if glob.contains('{') || glob.split('/').any(|name| name == "..") => return None,
                None => done.push(glob),
            }
            if open.len() + done.len() > MOST_CHOICES {
                return None;
            }
        }
        Some(done)
    }
}

/// The lowercase bytes that every matching path starts with, if the glob is understood. A whole name ends in `/`.
pub fn stem(glob: &str) -> impl Iterator<Item = u8> {
    let (names, last) = match glob.bytes().position(is_special) {
        None => (glob, ""),
        Some(end) => glob[..end].rsplit_once(['/', '\\']).unwrap_or(("", &glob[..end])),
    };
    let names = names.split(['/', '\\']).filter(|name| !matches!(*name, "" | "."));
    // Braces could make a whole name of a dot, which stands for no folder.
    let last = if last == "." { "" } else { last };
    let bytes = names.flat_map(|name| name.bytes().chain([b'/'])).chain(last.bytes());
    bytes.map(|byte| byte.to_ascii_lowercase())
}

/// The globs of a list as slices of it, if [`list`] would take each as it stands and understand it.
pub fn simple_list(globs: &str) -> Option<impl Iterator<Item = &str>> {
    let is_simple = globs.len() <= LONGEST && words::is_plainly_spaced(globs);
    let is_simple = is_simple && memchr::memchr2(b'{', b'\\', globs.as_bytes()).is_none() && !globs.contains("..");
    is_simple.then(|| globs.split(',').map(|glob| glob.trim_matches(['`', '"', ' '])))
}

/// Whether the byte can match anything but itself in either letter case.
fn is_special(byte: u8) -> bool {
    matches!(byte, b'*' | b'?' | b'[' | b'{' | 0x80..)
}

fn is_plain(name: &str) -> bool {
    !name.bytes().any(is_special)
}

/// `Any` stands for any number of things, `One` for a single thing.
#[derive(Clone, Copy)]
enum Token<T> {
    Any,
    One(T),
}

/// Whether some sequence fits both patterns.
fn meet<A, B>(a: &[Token<A>], b: &[Token<B>], ones_meet: impl Fn(&A, &B) -> bool) -> bool {
    // `below[j]` says whether the rest of `a` meets `b[j..]`.
    let mut below = vec![false; b.len() + 1];
    let mut here = below.clone();
    for i in (0..=a.len()).rev() {
        for j in (0..=b.len()).rev() {
            here[j] = match (a.get(i), b.get(j)) {
                (None, None) => true,
                (Some(Token::Any), _) | (_, Some(Token::Any)) => below[j] || here.get(j + 1) == Some(&true),
                (Some(Token::One(x)), Some(Token::One(y))) => below[j + 1] && ones_meet(x, y),
                _ => false,
            };
        }
        std::mem::swap(&mut below, &mut here);
    }
    below[0]
}

fn segments(glob: &str) -> Vec<Token<&str>> {
    let names = glob.split('/').filter(|name| !matches!(*name, "" | "."));
    let mut tokens: Vec<_> = names
        .map(|name| if name == "**" { Token::Any } else { Token::One(name) })
        .collect();
    match tokens.last() {
        Some(Token::One(name)) if name.contains(['*', '?']) && !glob.ends_with('/') => {}
        // `src/**` is what is in `src`, not a file of that name.
        Some(Token::Any) => tokens.push(Token::One("*")),
        _ => tokens.push(Token::Any),
    }
    tokens
}

#[derive(Clone, Copy)]
enum Letter<'a> {
    Exact(char),
    Whichever,
    Class(&'a str),
}

fn letters(mut name: &str) -> Vec<Token<Letter<'_>>> {
    let mut tokens = Vec::new();
    while let Some(c) = name.chars().next() {
        name = &name[c.len_utf8()..];
        tokens.push(match (c, (c == '[').then(|| name.split_once(']')).flatten()) {
            (_, Some((class, rest))) => {
                name = rest;
                Token::One(Letter::Class(class))
            }
            ('*', _) => Token::Any,
            ('?', _) => Token::One(Letter::Whichever),
            _ => Token::One(Letter::Exact(c)),
        });
    }
    tokens
}

impl Letter<'_> {
    fn admits(self, c: char) -> bool {
        match self {
            Self::Exact(exact) => exact == c,
            Self::Whichever => true,
            Self::Class(class) => {
                let members: Vec<_> = class.strip_prefix(['!', '^']).unwrap_or(class).chars().collect();
                let in_range = members
                    .windows(3)
                    .any(|range| range[1] == '-' && (range[0]..=range[2]).contains(&c));
                (in_range || members.contains(&c)) != class.starts_with(['!', '^'])
            }
        }
    }
}

/// A name such as `[id]` also matches itself, since some frameworks name folders so.
fn name_matches(glob: &str, name: &str) -> bool {
    if is_plain(glob) {
        return glob == name;
    }
    glob == name
        || meet(
            &letters(glob),
            &name.chars().map(Token::One).collect::<Vec<_>>(),
            |letter, c| letter.admits(*c),
        )
}

fn names_overlap(a: &str, b: &str) -> bool {
    let letters_meet = |x: &Letter<'_>, y: &Letter<'_>| match (*x, *y) {
        (Letter::Exact(c), other) | (other, Letter::Exact(c)) => [c]
            .into_iter()
            .chain(c.to_lowercase())
            .chain(c.to_uppercase())
            .any(|c| other.admits(c)),
        _ => true,
    };
    name_matches(a, b) || name_matches(b, a) || meet(&letters(a), &letters(b), letters_meet)
}
