//! What each setting's value may be. A refusal is the sentence that the user reads.

use std::path::{Component, Path};

use schemars::{Schema, json_schema};

use super::RemotePrefix;
use super::setting::{Setting, Typed};
use crate::base::text;
use crate::base::time::Span;
use crate::plan::{self, Glob};

/// Switches off a command or a list that would otherwise be detected.
const NONE: &str = "none";

impl Setting<Argv> {
    pub fn words(&self) -> Option<&[String]> {
        let Argv(words) = self.get()?;
        let is_off = matches!(words.as_slice(), [only] if only.eq_ignore_ascii_case(NONE));
        (!is_off).then_some(words)
    }
}

impl<T> Setting<List<T>> {
    pub fn items(&self) -> &[T] {
        self.get().map_or(&[], |List(items)| items)
    }
}

fn quoted(value: &str) -> String {
    format!("{:?}", text::bounded(value, 60))
}

fn text_or_list() -> Schema {
    json_schema!({ "type": ["string", "array"], "items": { "type": "string" } })
}

/// Types that parse and print themselves.
macro_rules! typed_by_parsing {
    ($($name:ty),+) => {$(
        impl Typed for $name {
            fn from_text(text: &str) -> Result<Self, String> {
                text.parse::<Self>().map_err(|error| error.to_string())
            }

            fn shown(&self) -> String {
                self.to_string()
            }
        }
    )+};
}
typed_by_parsing!(Span, RemotePrefix, Glob);

impl Typed for bool {
    fn from_text(text: &str) -> Result<Self, String> {
        match text.to_lowercase().as_str() {
            "true" | "yes" | "on" => Ok(true),
            "false" | "no" | "off" => Ok(false),
            _ => Err(format!("{} is neither true nor false", quoted(text))),
        }
    }

    fn shown(&self) -> String {
        self.to_string()
    }

    fn schema() -> Schema {
        json_schema!({ "type": "boolean" })
    }
}

/// Declares a setting that is one of a few words.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$attribute:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub enum $name {
            $($(#[$attribute])* $variant,)+
        }

        impl Typed for $name {
            fn from_text(text: &str) -> Result<Self, String> {
                match text.to_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => Err(format!("{} is not one of {}", quoted(text), [$($word),+].join(", "))),
                }
            }

            fn shown(&self) -> String {
                match self {
                    $(Self::$variant => $word.to_owned(),)+
                }
            }

            fn schema() -> Schema {
                json_schema!({ "enum": [$($word),+] })
            }
        }
    };
}

choice!(BoardUse {
    #[default]
    Auto = "auto",
    Shared = "shared",
});
choice!(AcceptMode {
    #[default]
    Direct = "direct",
    PullRequest = "pull-request",
});
choice!(CommitStyle {
    #[default]
    Plain = "plain",
    Conventional = "conventional",
});

/// Which doubts refuse a row, from the fewest to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Strictness {
    Off,
    /// All but those that a definition of done is expected to have.
    #[default]
    Cheats,
    All,
}

impl Typed for Strictness {
    fn from_text(text: &str) -> Result<Self, String> {
        match bool::from_text(text) {
            Ok(true) => Ok(Self::All),
            Ok(false) => Ok(Self::Off),
            Err(_) if text.eq_ignore_ascii_case("cheats") => Ok(Self::Cheats),
            Err(_) => Err(format!("{} is not one of true, cheats, false", quoted(text))),
        }
    }

    fn shown(&self) -> String {
        let word = match self {
            Self::Off => "false",
            Self::Cheats => "cheats",
            Self::All => "true",
        };
        word.to_owned()
    }

    fn schema() -> Schema {
        json_schema!({ "enum": [true, "cheats", false] })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version;

impl Typed for Version {
    fn from_text(text: &str) -> Result<Self, String> {
        match text {
            "1" | "1.0" => Ok(Self),
            _ => Err(format!(
                "this git shadow reads version 1, not {}; upgrade it",
                quoted(text)
            )),
        }
    }

    fn shown(&self) -> String {
        "1".to_owned()
    }

    fn schema() -> Schema {
        json_schema!({ "const": 1 })
    }
}

/// A length of time, or a bare number of seconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeout(pub Span);

impl Typed for Timeout {
    fn from_text(text: &str) -> Result<Self, String> {
        let unit = if text.bytes().all(|byte| byte.is_ascii_digit()) {
            "s"
        } else {
            ""
        };
        Span::from_text(&format!("{text}{unit}")).map(Self)
    }

    fn shown(&self) -> String {
        self.0.shown()
    }

    fn schema() -> Schema {
        json_schema!({ "type": ["string", "integer"] })
    }
}

/// From 1 to 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count(pub u8);

impl Typed for Count {
    fn from_text(text: &str) -> Result<Self, String> {
        match text.parse() {
            Ok(count @ 1..=64) => Ok(Self(count)),
            _ => Err(format!("{} is not a number from 1 to 64", quoted(text))),
        }
    }

    fn shown(&self) -> String {
        self.0.to_string()
    }

    fn schema() -> Schema {
        json_schema!({ "type": "integer", "minimum": 1, "maximum": 64 })
    }
}

/// A YAML list, or one line with commas between the items. Blanks and repeats are dropped.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct List<T>(pub Vec<T>);

impl<T: Typed + PartialEq> Typed for List<T> {
    fn from_text(text: &str) -> Result<Self, String> {
        if text.eq_ignore_ascii_case(NONE) {
            return Ok(Self(Vec::new()));
        }
        Self::from_list(text.lines().flat_map(plan::split_globs).map(str::to_owned).collect())
    }

    fn from_list(written: Vec<String>) -> Result<Self, String> {
        let mut items = Vec::new();
        for text in written.iter().map(|text| text.trim()).filter(|text| !text.is_empty()) {
            let item = T::from_text(text)?;
            if !items.contains(&item) {
                items.push(item);
            }
        }
        Ok(Self(items))
    }

    fn shown(&self) -> String {
        if self.0.is_empty() {
            return NONE.to_owned();
        }
        self.0.iter().map(T::shown).collect::<Vec<_>>().join(", ")
    }

    fn schema() -> Schema {
        text_or_list()
    }
}

impl Typed for String {
    fn from_text(text: &str) -> Result<Self, String> {
        Ok(text::clean(text).trim().to_owned())
    }

    fn shown(&self) -> String {
        self.clone()
    }
}

/// Never empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lenses(pub Vec<String>);

impl Typed for Lenses {
    fn from_text(text: &str) -> Result<Self, String> {
        Self::from_list(text.split([',', '\n']).map(str::to_owned).collect())
    }

    fn from_list(items: Vec<String>) -> Result<Self, String> {
        let List(mut lenses) = List::<String>::from_list(items)?;
        lenses.retain(|lens| !lens.is_empty());
        if lenses.is_empty() {
            return Err("name at least one lens, such as correctness".to_owned());
        }
        Ok(Self(lenses))
    }

    fn shown(&self) -> String {
        self.0.join(", ")
    }

    fn schema() -> Schema {
        text_or_list()
    }
}

/// A command line split as a shell would, or a list that is already its words. Never empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Argv(pub Vec<String>);

impl Typed for Argv {
    fn from_text(line: &str) -> Result<Self, String> {
        let words = shell_words::split(line).map_err(|_| "a quote is not closed".to_owned())?;
        if let Some(operator) = plan::unquoted_operator(line) {
            let steps = line.lines().map(str::trim);
            let steps: Vec<_> = steps
                .filter(|step| !step.is_empty() && !step.starts_with('#'))
                .collect();
            // On one line, a comment would swallow the commands after it.
            let fix = if steps.iter().any(|step| step.contains(" #")) {
                "put it in a script, and name that".to_owned()
            } else {
                format!("write: sh -c {}", text::shell_word(&steps.join(" && ")))
            };
            return Err(format!(
                "no shell reads this command, so {operator:?} would not work; {fix}"
            ));
        }
        Self::from_list(words)
    }

    fn from_list(words: Vec<String>) -> Result<Self, String> {
        if words.first().is_none_or(String::is_empty) {
            return Err("the command is empty".to_owned());
        }
        Ok(Self(words))
    }

    fn shown(&self) -> String {
        shell_words::join(&self.0)
    }

    fn schema() -> Schema {
        text_or_list()
    }
}

/// Declares a setting that is a string which `$check` accepts, and may tidy.
macro_rules! checked_text {
    ($(#[$doc:meta])* $name:ident, $check:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name(pub String);

        impl Typed for $name {
            fn from_text(text: &str) -> Result<Self, String> {
                if !text::is_clean(text) {
                    return Err(format!("{} must be one line of printable text", quoted(text)));
                }
                $check(text).map(Self).map_err(|why| format!("{} {why}", quoted(text)))
            }

            fn shown(&self) -> String {
                self.0.clone()
            }
        }
    };
}

checked_text!(
    /// A path inside the repository, from its root.
    InnerPath,
    inner_path
);
checked_text!(
    /// An absolute path, or one that starts with `~/`.
    CacheFolder,
    cache_folder
);
checked_text!(Host, host);
checked_text!(CommitTemplate, commit_template);

fn inner_path(text: &str) -> Result<String, &'static str> {
    let parts: Vec<_> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
    let leaves = parts
        .iter()
        .any(|part| *part == ".." || part.eq_ignore_ascii_case(".git"));
    if parts.is_empty() || leaves || text.starts_with('/') || text.starts_with("~/") {
        return Err("is not a file or folder inside the repository; give its path from the root, without `..`");
    }
    Ok(parts.join("/"))
}

/// The whole disk or the whole home folder would leave nothing of the sandbox.
fn cache_folder(text: &str) -> Result<String, &'static str> {
    let below = text
        .strip_prefix("~/")
        .or_else(|| text.strip_prefix('/'))
        .unwrap_or_default();
    let mut parts = Path::new(below).components().peekable();
    if parts.peek().is_none() || !parts.all(|part| matches!(part, Component::Normal(_))) {
        return Err("is not a folder below / or ~/, such as ~/.cache/pip");
    }
    Ok(text.to_owned())
}

fn host(text: &str) -> Result<String, &'static str> {
    let name = text.strip_prefix("*.").unwrap_or(text);
    let is_label = |label: &str| !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    if !name.split('.').all(is_label) {
        return Err("is not a host's name, such as packages.example.com; leave out the scheme, port and path");
    }
    Ok(text.to_ascii_lowercase())
}

fn commit_template(text: &str) -> Result<String, &'static str> {
    if !text.contains("{subject}") {
        return Err("lacks {subject}");
    }
    if text.replace("{subject}", "").replace("{row}", "").contains(['{', '}']) {
        return Err("may only have {subject} and {row} in braces");
    }
    Ok(text.to_owned())
}
