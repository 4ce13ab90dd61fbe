//! What a milestone's tools line asks for, and what this computer has. Resolving only reads, and never fails.

mod pack;
mod request;

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::context::Context;
use crate::base::{fs, process, text};
use pack::Pack;
pub use request::find as find_requests;

const FALLBACK: &str = "native host + Shadow Method";
const SKILL_ROOTS: [&str; 3] = [".claude/skills", ".agents/skills", ".cursor/skills"];
const MOST_ENTRIES: usize = 8;
const MOST_FIELD_CHARS: usize = 120;

/// A capability that the user can bind to a path, or turn off.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    Memory,
    Taste,
}

impl Slot {
    pub const ALL: [Self; 2] = [Self::Memory, Self::Taste];

    pub fn name(self) -> &'static str {
        match self {
            Self::Memory => "memory",
            Self::Taste => "taste",
        }
    }

    pub fn variable(self) -> &'static str {
        match self {
            Self::Memory => "SHADOW_SLOT_MEMORY",
            Self::Taste => "SHADOW_SLOT_TASTE",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(into = "&str")]
#[cfg_attr(test, schemars(rename = "Availability"))]
pub enum State {
    Present,
    Absent,
    Stale,
    Off,
    Warning,
}

impl From<State> for &'static str {
    fn from(state: State) -> Self {
        match state {
            State::Present => "present",
            State::Absent => "absent",
            State::Stale => "stale",
            State::Off => "off",
            State::Warning => "warning",
        }
    }
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Resolution {
    /// Whether this computer has it.
    pub result: State,
    /// What is used: the thing itself, or the fallback.
    pub selected: String,
    /// Where it is, or why it cannot be used.
    pub detail: String,
}

impl Resolution {
    fn present(selected: String, detail: String) -> Self {
        Self {
            result: State::Present,
            selected,
            detail,
        }
    }

    fn fallback(result: State, detail: impl Into<String>) -> Self {
        Self {
            result,
            selected: FALLBACK.to_owned(),
            detail: detail.into(),
        }
    }
}

/// A tools line as a packet shows it.
#[derive(Debug, Default)]
pub struct Projection {
    /// The line after the pack-leaf law.
    pub tools: String,
    /// One line for each capability.
    pub entries: Vec<String>,
}

/// Where capabilities may be mounted on this computer.
#[derive(Debug, Default)]
pub struct Mounts {
    /// Without one, no program is found on PATH.
    context: Option<Context>,
    repo: Option<PathBuf>,
    home: Option<PathBuf>,
    slots: Vec<(Slot, OsString)>,
    /// The variable that configures the pack, and its value.
    pack: Option<OsString>,
}

impl Mounts {
    pub fn here(context: &Context, repo: Option<&Path>) -> Self {
        Self {
            repo: repo.map(Path::to_owned),
            context: Some(context.clone()),
            home: context.home(),
            slots: Slot::ALL
                .into_iter()
                .filter_map(|slot| Some((slot, context.var_os(slot.variable())?)))
                .collect(),
            pack: context.var_os(pack::VARIABLE),
        }
    }

    pub fn project(&self, line: &str) -> Projection {
        // Cleaned first, so that a control character cannot hide an invocation from the law.
        let line = text::clean(line);
        let requests = request::find(&line);
        if requests.is_empty() {
            return Projection {
                tools: line.into_owned(),
                entries: Vec::new(),
            };
        }
        let pack = Pack::inspect(self);
        let (mut tools, mut copied) = (String::new(), 0);
        let mut wanted = Vec::new();
        let mut seen = std::collections::HashSet::new();
        for request in &requests {
            let ask = pack.ask(request.name);
            tools += &line[copied..request.span.start];
            let name = ask.as_ref().map_or(request.name, pack::Ask::name).to_owned();
            let at = tools.len();
            tools += &ask
                .as_ref()
                .map_or_else(|| line[request.span.clone()].to_owned(), pack::Ask::projected);
            copied = request.span.end;
            if seen.insert(name.to_lowercase()) {
                wanted.push((name, ask, at));
            }
        }
        tools += &line[copied..];

        let entry = |(name, ask, at): &(String, Option<pack::Ask>, usize)| {
            let resolution = ask
                .as_ref()
                .map_or_else(|| self.resolve(name), |ask| pack.resolve(ask, &line));
            entry(name, &resolution, clause_at(&tools, *at))
        };
        let mut entries: Vec<_> = wanted.iter().take(MOST_ENTRIES).map(entry).collect();
        if wanted.len() > MOST_ENTRIES {
            entries.push(format!("- and {} more, not resolved", wanted.len() - MOST_ENTRIES));
        }
        Projection { tools, entries }
    }

    /// The pack's state and name, the variable that configures it, and its installed compatible leaves.
    pub fn pack(&self) -> PackState {
        let pack = Pack::inspect(self);
        let Resolution { result, detail, .. } = pack.overview();
        PackState {
            name: pack::NAME,
            result,
            detail,
            variable: pack::VARIABLE,
            leaves: pack.leaves().collect(),
        }
    }

    pub fn slot(&self, slot: Slot) -> Resolution {
        let mut resolution = match self.slots.iter().find(|(bound, _)| *bound == slot) {
            Some((_, value)) => self.binding(slot, value),
            None => self.installed(slot.name()),
        };
        if slot == Slot::Memory {
            resolution
                .detail
                .insert_str(0, "recall is a lead to verify, never proof; ");
        }
        resolution
    }

    fn resolve(&self, name: &str) -> Resolution {
        let slot = Slot::ALL
            .into_iter()
            .find(|slot| slot.name().eq_ignore_ascii_case(name));
        slot.map_or_else(|| self.installed(name), |slot| self.slot(slot))
    }

    fn binding(&self, slot: Slot, value: &OsStr) -> Resolution {
        let variable = slot.variable();
        if is_off(value) {
            return Resolution::fallback(State::Off, format!("{variable}=off"));
        }
        let path = match (Path::new(value).strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => self.repo.clone().unwrap_or_default().join(value),
        };
        let detail = format!("{variable} names {}", self.shown(&path));
        match path.metadata() {
            Ok(_) => Resolution::present(format!("/{}", slot.name()), detail),
            Err(error) if fs::is_absent(&error) => Resolution::fallback(State::Stale, detail + ", which is missing"),
            Err(error) => Resolution::fallback(State::Warning, format!("{detail}: {error}")),
        }
    }

    fn installed(&self, name: &str) -> Resolution {
        match self.skill(name) {
            Ok(Some(place)) => Resolution::present(format!("/{name}"), place),
            _ if self
                .context
                .as_ref()
                .is_some_and(|context| process::find(context, name).is_some()) =>
            {
                Resolution::present(name.to_owned(), "a program on PATH".to_owned())
            }
            Ok(None) => Resolution::fallback(State::Absent, "no such skill or program"),
            Err(fault) => Resolution::fallback(State::Warning, fault),
        }
    }

    /// Where the skill is mounted. A fault counts only when no other root has it.
    fn skill(&self, name: &str) -> Result<Option<String>, String> {
        let mut outcome = Ok(None);
        for base in self.repo.iter().chain(&self.home) {
            for path in SKILL_ROOTS.map(|root| base.join(root).join(name).join("SKILL.md")) {
                match path.metadata() {
                    Ok(found) if found.is_file() => return Ok(Some(format!("skill at {}", self.shown(&path)))),
                    Ok(_) => outcome = Err(format!("{} is not a file", self.shown(&path))),
                    Err(error) if fs::is_absent(&error) => {}
                    Err(error) => outcome = Err(format!("cannot read {}: {error}", self.shown(&path))),
                }
            }
        }
        outcome
    }

    /// A path that reads the same in every clone and for every user.
    fn shown(&self, path: &Path) -> String {
        let below = |base: &Option<PathBuf>| path.strip_prefix(base.as_ref()?).ok();
        match (below(&self.repo), below(&self.home)) {
            (Some(rest), _) => rest.display().to_string(),
            (None, Some(rest)) => format!("~/{}", rest.display()),
            (None, None) => path.display().to_string(),
        }
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PackState {
    /// The pack's name.
    pub name: &'static str,
    /// Whether this computer has it.
    pub result: State,
    /// Where it is, or why it cannot be used.
    pub detail: String,
    /// The environment variable that sets it.
    pub variable: &'static str,
    /// Its skills that a packet may name.
    pub leaves: Vec<&'static str>,
}

fn is_off(value: &OsStr) -> bool {
    value.as_encoded_bytes().trim_ascii().eq_ignore_ascii_case(b"off")
}

/// The part of the line between the semicolons around `at`.
fn clause_at(line: &str, at: usize) -> &str {
    let start = line[..at].rfind(';').map_or(0, |semicolon| semicolon + 1);
    line[start..].split(';').next().unwrap_or_default().trim()
}

fn entry(
    name: &str,
    Resolution {
        result,
        selected,
        detail,
    }: &Resolution,
    reason: &str,
) -> String {
    // No value may pass for a field of its own.
    let [name, selected, detail, reason] =
        [name, selected, detail, reason].map(|value| text::bounded(value, MOST_FIELD_CHARS).replace('|', "¦"));
    let result: &str = (*result).into();
    format!(
        "- {name} | result: {result} | selected: {selected} | detail: {detail} | reason: {reason} | fallback: {FALLBACK}"
    )
}
