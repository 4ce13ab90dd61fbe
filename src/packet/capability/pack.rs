//! The pack-leaf law: of the Superpowers pack, only four whole leaves may be named, and only as
//! an adaptation that any host can follow. Every other leaf is refused, catalogued or not.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{Mounts, Resolution, State};
use crate::base::{fs, text};

pub const NAME: &str = "superpowers";
pub const VARIABLE: &str = "SHADOW_AMP_PACK_ROOT";

/// Each compatible leaf, and the words by which a tools line names its purpose.
const COMPATIBLE: [(&str, &[&str]); 4] = [
    ("verification-before-completion", &["verif"]),
    (
        "test-driven-development",
        &["tdd", "test driven", "test first", "tests first"],
    ),
    ("systematic-debugging", &["debug"]),
    (
        "receiving-code-review",
        &["review feedback", "review comment", "receiving code review", "feedback"],
    ),
];

const REFUSED: [&str; 10] = [
    "writing-plans",
    "executing-plans",
    "dispatching-parallel-agents",
    "subagent-driven-development",
    "using-superpowers",
    "brainstorming",
    "requesting-code-review",
    "using-git-worktrees",
    "finishing-a-development-branch",
    "writing-skills",
];

/// What a request asks of the pack.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ask {
    Root,
    Compatible(&'static str),
    Refused(String),
}

impl Ask {
    pub fn name(&self) -> &str {
        match self {
            Self::Root => NAME,
            Self::Compatible(leaf) => leaf,
            Self::Refused(leaf) => leaf,
        }
    }

    /// What stands for the invocation in a packet.
    pub fn projected(&self) -> String {
        match self {
            Self::Root => "Shadow Method".to_owned(),
            Self::Compatible(leaf) => format!("Shadow Method intent ({leaf})"),
            Self::Refused(leaf) => format!("Shadow Method fallback ({leaf} refused)"),
        }
    }
}

/// The leaf in `superpowers:<leaf>`.
pub fn qualified_leaf(name: &str) -> Option<&str> {
    name.split_once(':')
        .filter(|(pack, _)| pack.eq_ignore_ascii_case(NAME))
        .map(|(_, leaf)| leaf)
}

/// Whether the name is the pack's, whatever is installed.
pub fn is_catalogued(name: &str) -> bool {
    let mut names = COMPATIBLE.iter().map(|(leaf, _)| *leaf).chain(REFUSED).chain([NAME]);
    qualified_leaf(name).is_some() || names.any(|known| known.eq_ignore_ascii_case(name))
}

struct InstalledPack {
    root: PathBuf,
    /// Its version and where it was found.
    detail: String,
}

/// The copies of the pack on this computer.
pub struct Pack<'a> {
    mounts: &'a Mounts,
    copies: Vec<InstalledPack>,
    /// Why there may be less here than the user expects.
    trouble: Option<(State, String)>,
}

impl<'a> Pack<'a> {
    pub fn inspect(mounts: &'a Mounts) -> Self {
        let mut pack = Self {
            mounts,
            copies: Vec::new(),
            trouble: None,
        };
        if let Some(value) = &mounts.pack {
            if super::is_off(value) {
                pack.trouble = Some((State::Off, format!("{VARIABLE}=off")));
                return pack;
            }
            pack.add_configured(Path::new(value));
        }
        let cache = mounts
            .home
            .iter()
            .flat_map(|home| fs::entries(&home.join(".claude/plugins/cache")));
        let mut cached: Vec<_> = cache
            .flat_map(|market| fs::entries(&market.path().join(NAME)))
            .map(|copy| copy.path())
            .collect();
        cached.sort_by_cached_key(|root| (std::cmp::Reverse(version_order(root)), root.clone()));
        for root in cached {
            match Manifest::read(&root) {
                Ok(Some(manifest)) if manifest.name == NAME => pack.add(root, Some(&manifest), "Claude's plugin cache"),
                Ok(_) => {}
                Err(()) => pack.note(
                    State::Warning,
                    "a plugin.json in Claude's plugin cache cannot be read".to_owned(),
                ),
            }
        }
        pack
    }

    fn add_configured(&mut self, root: &Path) {
        match root.metadata() {
            _ if root.is_relative() => self.note(State::Warning, format!("{VARIABLE} is not an absolute path")),
            Ok(found) if found.is_dir() => {
                self.add(root.to_owned(), Manifest::read(root).ok().flatten().as_ref(), VARIABLE);
            }
            Err(error) if !fs::is_absent(&error) => self.note(State::Warning, format!("{VARIABLE}: {}", error.kind())),
            _ => self.note(State::Stale, format!("{VARIABLE} names no folder")),
        }
    }

    fn add(&mut self, root: PathBuf, manifest: Option<&Manifest>, place: &str) {
        let version = manifest.and_then(|manifest| manifest.version.as_str());
        let version = version
            .map(|version| format!(" {}", text::bounded(version, 32)))
            .unwrap_or_default();
        self.copies.push(InstalledPack {
            root,
            detail: format!("{NAME}{version} in {place}"),
        });
    }

    fn note(&mut self, state: State, detail: String) {
        self.trouble.get_or_insert((state, detail));
    }

    /// `None` if the name is not the pack's.
    pub fn ask(&self, name: &str) -> Option<Ask> {
        if name.eq_ignore_ascii_case(NAME) {
            return Some(Ask::Root);
        }
        let leaf = qualified_leaf(name).unwrap_or(name).to_lowercase();
        match COMPATIBLE.iter().find(|(known, _)| *known == leaf) {
            Some((leaf, _)) => Some(Ask::Compatible(leaf)),
            None => (is_catalogued(name) || self.copy_with(&leaf).is_some()).then_some(Ask::Refused(leaf)),
        }
    }

    fn copy_with(&self, leaf: &str) -> Option<&InstalledPack> {
        self.copies
            .iter()
            .find(|copy| copy.root.join("skills").join(leaf).join("SKILL.md").is_file())
    }

    /// The compatible leaves that are installed.
    pub fn leaves(&self) -> impl Iterator<Item = &'static str> {
        COMPATIBLE
            .iter()
            .map(|(leaf, _)| *leaf)
            .filter(|leaf| self.place_of(leaf).is_some())
    }

    /// Where a compatible leaf is installed: packed, or mounted as a skill.
    fn place_of(&self, leaf: &str) -> Option<String> {
        if matches!(self.trouble, Some((State::Off, _))) {
            return None;
        }
        self.copy_with(leaf)
            .map(|copy| copy.detail.clone())
            .or_else(|| self.mounts.skill(leaf).ok().flatten())
    }

    /// The pack as a whole, for `slots`.
    pub fn overview(&self) -> Resolution {
        match self.leaves().next().and_then(|leaf| self.place_of(leaf)) {
            Some(place) => Resolution::fallback(State::Present, place),
            None => self.missing("no compatible leaf is installed"),
        }
    }

    pub fn resolve(&self, ask: &Ask, line: &str) -> Resolution {
        let adapt = |leaf: &str| {
            let selected = format!("Shadow Method adapted discipline ({leaf})");
            self.place_of(leaf).map(|place| Resolution::present(selected, place))
        };
        match ask {
            Ask::Refused(_) => Resolution::fallback(
                State::Warning,
                "refused: planning, delegation and review dispatch stay with the board, the plan and the host",
            ),
            Ask::Compatible(leaf) => adapt(leaf).unwrap_or_else(|| self.missing("the leaf is not installed")),
            Ask::Root if self.leaves().next().is_none() => self.overview(),
            Ask::Root => {
                let wanted = purposes(line);
                wanted
                    .iter()
                    .copied()
                    .find_map(adapt)
                    .unwrap_or_else(|| match wanted.first() {
                        Some(leaf) => self.missing(&format!("{leaf} is not installed")),
                        None => Resolution::fallback(
                            State::Warning,
                            "the tools line names no purpose: TDD, debugging, review feedback or verification",
                        ),
                    })
            }
        }
    }

    fn missing(&self, what: &str) -> Resolution {
        let (state, detail) = self.trouble.clone().unwrap_or_else(|| (State::Absent, what.to_owned()));
        Resolution::fallback(state, detail)
    }
}

/// The compatible leaves whose purpose the line names, in the line's order.
fn purposes(line: &str) -> Vec<&'static str> {
    let line = line.to_lowercase().replace('-', " ");
    let starts_word = |at: &usize| !line[..*at].ends_with(char::is_alphanumeric);
    let first = |words: &[&str]| {
        words
            .iter()
            .filter_map(|word| line.match_indices(word).map(|(at, _)| at).find(starts_word))
            .min()
    };
    let mut named: Vec<_> = COMPATIBLE
        .iter()
        .filter_map(|(leaf, words)| Some((first(words)?, *leaf)))
        .collect();
    named.sort_unstable();
    named.into_iter().map(|(_, leaf)| leaf).collect()
}

/// The numbers in a folder's name, so that 10.0 comes after 9.0.
fn version_order(root: &Path) -> Vec<u64> {
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    name.split(|c: char| !c.is_ascii_digit())
        .filter_map(|number| number.parse().ok())
        .collect()
}

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    name: String,
    #[serde(default)]
    version: serde_json::Value,
}

impl Manifest {
    fn read(root: &Path) -> Result<Option<Self>, ()> {
        let path = root.join(".claude-plugin/plugin.json");
        // Opening a pipe would wait for ever.
        if !path.is_file() {
            return Ok(None);
        }
        let bytes = fs::read(&path, 1 << 20).map_err(drop)?.unwrap_or_default();
        serde_json::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes)).map_err(drop)
    }
}
