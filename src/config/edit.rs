//! Sets `accept.strict` in `shadow.yaml`, and leaves the file's other bytes alone.
//!
//! The edit is made by lines, and kept only if the file then reads as the same settings with that one changed.

use super::setting::Typed;
use super::{Settings, Strictness};

const SECTION: &str = "accept:";
const KEY: &str = "strict:";
/// Ends a line that may be taken out again with the agents' set-up.
const FOR_AGENTS: &str = " # from git shadow init --agents";

/// Who wants the setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wish {
    /// `init --strict`.
    Strict,
    /// `init --agents`.
    Agents,
}

impl Wish {
    pub fn strictness(self) -> Strictness {
        match self {
            Self::Strict => Strictness::All,
            Self::Agents => Strictness::Cheats,
        }
    }

    pub fn value(self) -> String {
        self.strictness().shown()
    }
}

/// The file with the setting. `None` if its layout is beyond an edit by lines, as `accept: { push: true }` is.
pub fn with_strictness(old: &[u8], wish: Wish) -> Option<Vec<u8>> {
    let newline = if old.contains(&b'\r') { "\r\n" } else { "\n" };
    let mark = if wish == Wish::Agents { FOR_AGENTS } else { "" };
    let setting = format!("{KEY} {}{mark}", wish.value());
    let mut lines = Lines::of(old);
    match (lines.section(), lines.key()) {
        (_, Some(at)) => {
            let line = &lines.0[at];
            let comment = line.windows(2).position(|pair| pair == b" #");
            let kept = comment
                .filter(|_| !is_for_agents(line))
                .unwrap_or(line.trim_ascii_end().len());
            lines.0[at] = [indent(line), setting.as_bytes(), &line[kept..]].concat();
        }
        (Some(section), None) => {
            let first = lines.children(section).next();
            let indent = first.map_or(&b"  "[..], |at| indent(&lines.0[at]));
            let line = [indent, setting.as_bytes(), newline.as_bytes()].concat();
            lines.insert(section + 1, line, newline);
        }
        (None, None) => {
            let section = format!("{SECTION}{newline}  {setting}{newline}");
            lines.insert(lines.0.len(), section.into_bytes(), newline);
        }
    }
    let new = lines.0.concat();
    let mut changed = Settings::parse(&new).ok()?;
    let before = Settings::parse(old).ok()?;
    let is_set = changed.accept_strict() == wish.strictness();
    changed.accept.strict = before.accept.strict.clone();
    (is_set && changed == before).then_some(new)
}

/// The file without the line that [`Wish::Agents`] wrote, or the section that this empties. `None` if it has no such line.
pub fn without_agents_strictness(old: &[u8]) -> Option<Vec<u8>> {
    let mut lines = Lines::of(old);
    let section = lines.section()?;
    let at = lines.key().filter(|&at| is_for_agents(&lines.0[at]))?;
    lines.0.remove(at);
    if lines.children(section).next().is_none() && lines.0[section].trim_ascii() == SECTION.as_bytes() {
        lines.0.remove(section);
    }
    Some(lines.0.concat())
}

/// Each with its line end.
struct Lines(Vec<Vec<u8>>);

impl Lines {
    fn of(bytes: &[u8]) -> Self {
        Self(
            bytes
                .split_inclusive(|&byte| byte == b'\n')
                .map(<[u8]>::to_vec)
                .collect(),
        )
    }

    fn section(&self) -> Option<usize> {
        self.0
            .iter()
            .position(|line| crate::base::text::from_bytes(line).starts_with(SECTION))
    }

    /// The indented lines under a section, without blank lines and comments.
    fn children(&self, section: usize) -> impl Iterator<Item = usize> {
        let has_content = |&at: &usize| !matches!(self.0[at].trim_ascii().first(), None | Some(b'#'));
        let below = (section + 1..self.0.len()).filter(has_content);
        below.take_while(|&at| !indent(&self.0[at]).is_empty())
    }

    fn key(&self) -> Option<usize> {
        self.children(self.section()?)
            .find(|&at| self.0[at].trim_ascii().starts_with(KEY.as_bytes()))
    }

    fn insert(&mut self, at: usize, line: Vec<u8>, newline: &str) {
        if let Some(unended) = self.0[..at].last_mut().filter(|last| !last.ends_with(b"\n")) {
            unended.extend(newline.as_bytes());
        }
        self.0.insert(at, line);
    }
}

fn indent(line: &[u8]) -> &[u8] {
    &line[..line.len() - line.trim_ascii_start().len()]
}

fn is_for_agents(line: &[u8]) -> bool {
    line.trim_ascii() == format!("{KEY} {}{FOR_AGENTS}", Wish::Agents.value()).as_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_one_line_changes() {
        for (old, new) in [
            ("", "accept:\n  strict: true\n"),
            ("lease: 2h", "lease: 2h\naccept:\n  strict: true\n"),
            (
                "\u{feff}accept: # ours\r\n    push: true\r\n",
                "\u{feff}accept: # ours\r\n    strict: true\r\n    push: true\r\n",
            ),
            (
                "accept:\n# why\n\tpush: true\nlease: 2h\n",
                "accept:\n\tstrict: true\n# why\n\tpush: true\nlease: 2h\n",
            ),
            (
                "accept:\n  strict: false # for now\n",
                "accept:\n  strict: true # for now\n",
            ),
            (
                "accept:\n  strict: cheats # from git shadow init --agents\n",
                "accept:\n  strict: true\n",
            ),
        ] {
            assert_eq!(
                with_strictness(old.as_bytes(), Wish::Strict).as_deref(),
                Some(new.as_bytes()),
                "{old}"
            );
        }
    }

    #[test]
    fn another_layout_is_left_to_the_user() {
        for old in [
            "accept: { push: true }\n",
            "{ lease: 2h }\n",
            "accept:\n  suite: >\n    make\n    strict: no\n",
        ] {
            assert_eq!(with_strictness(old.as_bytes(), Wish::Strict), None, "{old}");
        }
    }

    #[test]
    fn the_agents_line_comes_and_goes_without_a_trace() {
        for old in ["", "# ours\r\nlease: 2h\r\n", "accept:\n  push: true\nlease: 2h\n"] {
            let new = with_strictness(old.as_bytes(), Wish::Agents).unwrap();
            assert_eq!(without_agents_strictness(&new).as_deref(), Some(old.as_bytes()));
        }
        assert_eq!(without_agents_strictness(b"accept:\n  strict: cheats\n"), None);
    }
}
