//! From the file's bytes to settings.
//!
//! Each key and value is checked inside its own visitor, because that is where the parser knows
//! the line. No value nests, so an alias has nothing to blow up.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use snafu::ensure;

use super::values::{self, Written};
use super::{EncodingSnafu, Error, InvalidSnafu, RemotePrefix, Settings};
use crate::{text, yaml};

/// Takes a key's value into the settings.
type Set = fn(&mut Settings, Written) -> Result<(), String>;

#[derive(Clone, Copy)]
enum Kind {
    Value(Set),
    Section(Keys),
}

type Keys = &'static [(&'static str, Kind)];

const TOP: Keys = &[
    ("version", Kind::Value(|_, value| values::version(value))),
    ("remote-prefix", Kind::Value(|to, value| value.one()?.parse().map(|prefix| to.remote_prefix = Some(prefix)))),
    ("lease", Kind::Value(|to, value| values::span(value).map(|lease| to.lease = Some(lease)))),
    ("adversarial-lenses", Kind::Value(|to, value| values::lenses(value).map(|lenses| to.lenses = Some(lenses)))),
    ("accept", Kind::Section(ACCEPT)),
];

const ACCEPT: Keys = &[
    ("setup", Kind::Value(|to, value| values::command(value).map(|words| to.accept_setup = Some(words)))),
    ("timeout", Kind::Value(|to, value| values::timeout(value).map(|limit| to.accept_timeout = Some(limit)))),
    ("push", Kind::Value(|to, value| values::switch(value).map(|push| to.accept_push = Some(push)))),
];

pub fn settings(bytes: &[u8]) -> Result<Settings, Error> {
    struct File(Settings);
    impl<'de> Deserialize<'de> for File {
        fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
            let mut settings = Settings::default();
            from.deserialize_any(Section { keys: TOP, to: &mut settings })?;
            Ok(Self(settings))
        }
    }
    yaml::read(&tidy(bytes)?).map(|File(settings)| settings).map_err(|yaml::Error { message, line }| {
        let problem = message.rsplit_once(" at line ").filter(|_| !message.contains(", while "));
        Error::Invalid { line, problem: problem.map_or(&*message, |(problem, _)| problem).to_owned() }
    })
}

pub fn remote_prefix(bytes: &[u8]) -> Option<RemotePrefix> {
    #[derive(Deserialize)]
    struct File {
        #[serde(rename = "remote-prefix")]
        prefix: String,
    }
    yaml::read::<File>(&tidy(bytes).ok()?).ok()?.prefix.parse().ok()
}

/// The text as YAML wants it: no BOM, and plain spaces where an editor put tabs or no-break spaces.
/// Bytes that are not UTF-8 do no harm in a comment, and are refused in a value.
fn tidy(bytes: &[u8]) -> Result<String, Error> {
    ensure!(!bytes.contains(&0), EncodingSnafu);
    ensure!(
        !bytes.trim_ascii_start().starts_with(b"```"),
        InvalidSnafu { line: None, problem: "take out the ``` lines of the Markdown fence" }
    );
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n").replace('\u{a0}', " ");
    let lines = text.trim_start_matches('\u{feff}').split(['\n', '\r']).map(|line| {
        let rest = line.trim_start_matches([' ', '\t']);
        let indent = line.strip_suffix(rest).unwrap_or_default().replace('\t', "  ");
        match rest.strip_prefix("-\t") {
            Some(item) => format!("{indent}- {item}\n"),
            None => format!("{indent}{rest}\n"),
        }
    });
    Ok(lines.collect())
}

struct Section<'a> {
    keys: Keys,
    to: &'a mut Settings,
}

impl<'de> DeserializeSeed<'de> for Section<'_> {
    type Value = ();
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Section<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`key: value` lines with the keys {}", names(self.keys))
    }

    fn visit_none<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut seen = Vec::new();
        while let Some(kind) = map.next_key_seed(Key { keys: self.keys, seen: &mut seen })? {
            match kind {
                Kind::Value(set) => map.next_value_seed(Value { set, to: self.to })?,
                Kind::Section(keys) => map.next_value_seed(Section { keys, to: self.to })?,
            }
        }
        Ok(())
    }
}

fn names(keys: Keys) -> String {
    keys.iter().map(|(name, _)| *name).collect::<Vec<_>>().join(", ")
}

struct Key<'a> {
    keys: Keys,
    seen: &'a mut Vec<&'static str>,
}

impl<'de> DeserializeSeed<'de> for Key<'_> {
    type Value = Kind;
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Kind, D::Error> {
        from.deserialize_str(self)
    }
}

impl Visitor<'_> for Key<'_> {
    type Value = Kind;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "one of the keys {}", names(self.keys))
    }

    fn visit_str<E: de::Error>(self, typed: &str) -> Result<Kind, E> {
        let Some(&(name, kind)) = self.keys.iter().find(|(name, _)| *name == typed) else {
            let typed = text::bounded(typed, 60);
            return Err(E::custom(format_args!("unknown key `{typed}`; {}", suggestion(&typed, self.keys))));
        };
        if self.seen.contains(&name) {
            return Err(E::custom(format_args!("`{name}` is set twice")));
        }
        self.seen.push(name);
        Ok(kind)
    }
}

fn suggestion(typed: &str, keys: Keys) -> String {
    let typed = typed.to_lowercase();
    let is_in = |keys: Keys, key: &str| keys.iter().any(|(name, _)| *name == key);
    let last = typed.rsplit(['.', '-', '_']).next().unwrap_or_default();
    if !is_in(keys, last) && is_in(ACCEPT, last) {
        return format!("`{last}` goes on an indented line under `accept:`");
    }
    if !is_in(keys, &typed) && is_in(TOP, &typed) {
        return format!("`{typed}` goes at the start of a line");
    }
    let likeness = |name: &str| strsim::jaro_winkler(&typed, name) + f64::from(u8::from(name.contains(&typed)));
    let nearest = keys.iter().map(|(name, _)| *name).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    format!("the nearest known key is `{}`", nearest.unwrap_or_default())
}

struct Value<'a> {
    set: Set,
    to: &'a mut Settings,
}

impl Value<'_> {
    fn take<E: de::Error>(self, value: Written) -> Result<(), E> {
        let words = match &value {
            Written::One(word) => std::slice::from_ref(word),
            Written::List(words) => words,
        };
        if words.iter().any(|word| word.contains(char::REPLACEMENT_CHARACTER)) {
            return Err(E::custom("this value is not UTF-8; save the file as UTF-8"));
        }
        (self.set)(self.to, value).map_err(E::custom)
    }
}

impl<'de> DeserializeSeed<'de> for Value<'_> {
    type Value = ();
    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<(), D::Error> {
        from.deserialize_any(self)
    }
}

/// Numbers and booleans are read as the text that they were.
macro_rules! visit_as_text {
    ($($method:ident($type:ty)),+) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<(), E> {
            self.take(Written::One(value.to_string()))
        }
    )+};
}

impl<'de> Visitor<'de> for Value<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value on the same line")
    }

    visit_as_text!(visit_str(&str), visit_bool(bool), visit_u64(u64), visit_i64(i64), visit_f64(f64));

    /// A key with no value keeps its default.
    fn visit_unit<E: de::Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let items = std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>()?;
        self.take(Written::List(items))
    }
}
