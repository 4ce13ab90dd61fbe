//! Files that hold a test runner's settings, or tests, among other things. Only those parts count as a test.

use std::ops::Range;
use std::path::Path;

use jsonc_parser::common::Ranged;
use regex_lite::Regex;
use serde_json::{Map, Value};
use toml_edit::{DocumentMut, Item, TableLike};

const PACKAGE_KEYS: [&str; 6] = ["jest", "mocha", "ava", "vitest", "tap", "jasmine"];
const CARGO_KEYS: [&[&str]; 6] = [
    &["test"],
    &["lib", "test"],
    &["lib", "doctest"],
    &["lib", "harness"],
    &["package", "autotests"],
    &["profile", "test"],
];
const PYPROJECT_KEYS: [&[&str]; 2] = [&["tool", "pytest"], &["tool", "tox"]];

const SETUP_CFG: [Passage; 1] = [Passage {
    pattern: r"(?m)^\[tool:pytest\].*\n?(?:(?:[^\[\n].*)?\n?)*",
    must_have: "",
    place: None,
}];
const CARGO_CONFIG: [Passage; 1] = [Passage {
    pattern: r"(?m)^\[target\b.*\n?(?:(?:[^\[\n].*)?\n?)*",
    must_have: "runner",
    place: None,
}];
const NPMRC: [Passage; 1] = [Passage {
    pattern: r"(?m)^(?:script-shell|node-options|if-present) *=.*",
    must_have: "",
    place: None,
}];
const GRADLE: [Passage; 1] = [Passage {
    pattern: r"(?m)^(?:test|tasks\.test|tasks\.named.*\btest\b.*|tasks\.withType.*\bTest\b.*) *\{(?:.*\}\n|(?s:.*?)^\}\n?)",
    must_have: "",
    place: None,
}];
const RUST_TESTS: [Passage; 1] = [Passage {
    pattern: r"(?m)^#\[cfg\(test\)\]\s+(?:#\[.*\s+)*(?:pub\S* )?mod \w+ \{\r?\n(?s:.*?)^\}(?:\s*\z|\r?\n\r?$)",
    must_have: "",
    place: None,
}];
const POM: [Passage; 2] = [
    Passage {
        pattern: r"(?s)<plugin>.*?</plugin>",
        must_have: "maven-surefire-plugin",
        place: Some("<plugins>"),
    },
    Passage {
        pattern: r"<(?:skipTests|maven\.test\.skip|maven\.test\.failure\.ignore)>[^<]*</[^>]*>",
        must_have: "",
        place: Some("<properties>"),
    },
];

/// A kind of passage that holds runner settings, in a format that we do not parse.
pub struct Passage {
    pattern: &'static str,
    must_have: &'static str,
    /// The text after which it belongs. `None` is the end of the file.
    place: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum Manifest {
    PackageJson,
    Toml(&'static [&'static [&'static str]]),
    Text(&'static [Passage]),
}

impl Manifest {
    pub fn named(file: &str) -> Option<Self> {
        Some(match file.rsplit('/').next()? {
            "package.json" => Self::PackageJson,
            "Cargo.toml" => Self::Toml(&CARGO_KEYS),
            "pyproject.toml" => Self::Toml(&PYPROJECT_KEYS),
            "setup.cfg" => Self::Text(&SETUP_CFG),
            ".npmrc" => Self::Text(&NPMRC),
            "config.toml" if Path::new(file).ends_with(".cargo/config.toml") => Self::Text(&CARGO_CONFIG),
            "build.gradle" | "build.gradle.kts" => Self::Text(&GRADLE),
            "pom.xml" => Self::Text(&POM),
            name if name.ends_with(".rs") => Self::Text(&RUST_TESTS),
            _ => return None,
        })
    }

    /// What stands for the file in a commit that lacks it, since a new file can switch old tests off too.
    /// `None` where a new file starts a new package, whose settings reach no old test.
    pub fn blank(file: &str) -> Option<&'static str> {
        match file.rsplit('/').next()? {
            "package.json" => Some("{}"),
            "pyproject.toml" | "setup.cfg" | ".npmrc" | "config.toml" => Some(""),
            _ => None,
        }
    }

    /// `body` with the runner settings of `donor`. `None` if they have the same ones, or one of them does not parse.
    /// `scripts` are the scripts of `package.json` that proofs run.
    pub fn graft(self, body: &str, donor: &str, scripts: &[String]) -> Option<String> {
        match self {
            Self::PackageJson => graft_package(body, donor, scripts),
            Self::Toml(keys) => graft_toml(body, donor, keys),
            Self::Text(passages) => graft_text(body, donor, passages),
        }
    }
}

/// A source file without the tests inside it, and those tests. The code's lines keep their numbers.
pub fn part_inline_tests(file: &str, text: &str) -> (String, String) {
    let mut code = text.to_owned();
    let mut tests = String::new();
    let found = file.ends_with(".rs").then(|| RUST_TESTS[0].find(text)).flatten();
    for range in found.into_iter().flatten().rev() {
        let module = &text[range.clone()];
        code.replace_range(range, &"\n".repeat(module.matches('\n').count()));
        tests.insert_str(0, module);
    }
    (code, tests)
}

/// The command of a script in `package.json`.
pub fn package_script(package: &str, name: &str) -> Option<String> {
    Some(read_package(package)?.get("scripts")?.get(name)?.as_str()?.to_owned())
}

fn read_package(text: &str) -> Option<Map<String, Value>> {
    serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()
}

fn graft_package(body: &str, donor: &str, run_by_proofs: &[String]) -> Option<String> {
    let is_runner_script = |name: &str| {
        let main = name.strip_prefix("pre").or(name.strip_prefix("post"));
        let is_run =
            |name: &str| name == "test" || name.starts_with("test:") || run_by_proofs.iter().any(|run| run == name);
        is_run(name) || main.is_some_and(is_run)
    };
    let scripts_of = |package: &Map<String, Value>| {
        package
            .get("scripts")
            .and_then(Value::as_object)
            .cloned()
            .unwrap_or_default()
    };
    let is_runner_key = |key: &str| PACKAGE_KEYS.contains(&key);
    let mut package = read_package(body)?;
    let donors_package = read_package(donor)?;
    let mut scripts = scripts_of(&package);
    let has_other_scripts = replace_keys(&mut scripts, &scripts_of(&donors_package), is_runner_script);
    let has_other_keys = replace_keys(&mut package, &donors_package, is_runner_key);
    if !has_other_scripts && !has_other_keys {
        return None;
    }
    let scripts = format!("\"scripts\": {}", Value::Object(scripts));
    let mut entries = written_entries(body, |key| key != "scripts" && !is_runner_key(key))?;
    entries.extend(written_entries(donor, is_runner_key)?);
    entries.push(&scripts);
    Some(format!("{{{}}}\n", entries.join(",\n")))
}

/// Some entries of a JSON object, as they are written. The order of keys has a meaning in `exports` and elsewhere.
fn written_entries(text: &str, is_wanted: impl Fn(&str) -> bool) -> Option<Vec<&str>> {
    let text = text.trim_start_matches('\u{feff}');
    let file = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default()).ok()?;
    let entries = file.value.as_ref()?.as_object()?.properties.iter();
    let wanted = entries.filter(|entry| is_wanted(entry.name.as_str()));
    wanted.map(|entry| text.get(entry.start()..entry.end())).collect()
}

/// Says whether that changed anything.
fn replace_keys(body: &mut Map<String, Value>, donor: &Map<String, Value>, is_taken: impl Fn(&str) -> bool) -> bool {
    let before = body.clone();
    body.retain(|key, _| !is_taken(key));
    body.extend(donor.clone().into_iter().filter(|(key, _)| is_taken(key)));
    *body != before
}

fn graft_toml(body: &str, donor: &str, keys: &[&[&str]]) -> Option<String> {
    let mut document: DocumentMut = body.parse().ok()?;
    let donor: DocumentMut = donor.parse().ok()?;
    let mut is_changed = false;
    for path in keys {
        let find = |document: &DocumentMut| {
            path.iter()
                .try_fold(document.as_item(), |item, key| item.get(key))
                .cloned()
        };
        let wanted = find(&donor);
        if wanted.as_ref().map(meaning) == find(&document).as_ref().map(meaning) {
            continue;
        }
        is_changed = true;
        let (key, parents) = path.split_last()?;
        let mut table: &mut dyn TableLike = document.as_table_mut();
        for parent in parents {
            table = table.entry(parent).or_insert(toml_edit::table()).as_table_like_mut()?;
        }
        table.remove(key);
        if let Some(wanted) = wanted.and_then(|item| item.into_value().ok()) {
            table.insert(key, Item::Value(wanted));
        }
    }
    is_changed.then(|| document.to_string())
}

/// An item without its layout and comments.
fn meaning(item: &Item) -> Value {
    match item.clone().into_value() {
        Ok(toml_edit::Value::InlineTable(table)) => {
            let entries = table
                .into_iter()
                .map(|(key, value)| (key.to_string(), meaning(&Item::Value(value))));
            Value::Object(entries.collect())
        }
        Ok(toml_edit::Value::Array(items)) => items.into_iter().map(|value| meaning(&Item::Value(value))).collect(),
        Ok(toml_edit::Value::String(text)) => text.into_value().into(),
        Ok(other) => other.decorated("", "").to_string().into(),
        Err(_) => Value::Null,
    }
}

fn graft_text(body: &str, donor: &str, passages: &[Passage]) -> Option<String> {
    // A passage may start the file, just after its byte-order mark.
    let body = body.trim_start_matches('\u{feff}');
    let donor = donor.trim_start_matches('\u{feff}');
    let mut grafted = body.to_owned();
    for passage in passages {
        if let Some(changed) = passage.graft(&grafted, donor) {
            grafted = changed;
        }
    }
    (grafted != body).then_some(grafted)
}

impl Passage {
    /// `None` if both have the same passages, or the body has no place for them.
    fn graft(&self, body: &str, donor: &str) -> Option<String> {
        let present = self.find(body)?;
        let wanted: Vec<_> = self.find(donor)?.into_iter().map(|at| donor[at].trim()).collect();
        let present_lines = present.iter().flat_map(|at| body[at.clone()].trim().lines());
        if present_lines.eq(wanted.iter().flat_map(|passage| passage.lines())) {
            return None;
        }
        // They go where the first of the present ones stands, if there is one.
        let mut copied = match (present.first(), self.place) {
            (Some(first), _) => first.start,
            (None, Some(place)) => body.find(place)? + place.len(),
            (None, None) => body.len(),
        };
        let mut grafted = format!("{}\n{}\n", &body[..copied], wanted.join("\n"));
        for old in present {
            grafted += &body[copied..old.start];
            copied = old.end;
        }
        Some(grafted + &body[copied..])
    }

    fn find(&self, text: &str) -> Option<Vec<Range<usize>>> {
        let pattern = Regex::new(self.pattern).ok()?;
        let found = pattern.find_iter(text);
        let relevant = found.filter(|found| found.as_str().contains(self.must_have));
        Some(relevant.map(|found| found.range()).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each file has one runner setting, `RUNNER`, and one other, `OTHER`.
    const FILES: [(&str, &str); 9] = [
        (
            "src/a.rs",
            "fn OTHER() {\n}\n\n#[cfg(test)]\nmod tests {\n    fn RUNNER() {\n    }\n}\n\nfn last() {\n}\n",
        ),
        (".npmrc", "\u{feff}script-shell=RUNNER\r\nregistry=OTHER\r\n"),
        (
            "a/.cargo/config.toml",
            "[target.a]\nlinker = 'OTHER'\n[target.b]\nrunner = 'RUNNER'\n",
        ),
        (
            "package.json",
            r#"{"version": "OTHER", "scripts": {"build": "OTHER", "test": "RUNNER"}}"#,
        ),
        (
            "Cargo.toml",
            "[package]\nname = \"OTHER\"\n\n[[test]]\nname = \"a\"\npath = \"RUNNER\"\n",
        ),
        (
            "pyproject.toml",
            "[tool.pytest.ini_options]\naddopts = \"RUNNER\"\n[tool.ruff]\nsrc = \"OTHER\"\n",
        ),
        (
            "setup.cfg",
            "[tool:pytest]\naddopts = RUNNER\n\n[metadata]\nname = OTHER\n",
        ),
        (
            "build.gradle",
            "test {\n  filter {\n    exclude 'RUNNER'\n  }\n}\nversion = 'OTHER'\n",
        ),
        (
            "pom.xml",
            "<plugins><plugin>OTHER</plugin><plugin>maven-surefire-plugin RUNNER</plugin></plugins>",
        ),
    ];

    #[test]
    fn only_the_runners_settings_move() {
        for (name, text) in FILES {
            let manifest = Manifest::named(name).unwrap();
            let with = |runner, other| text.replace("RUNNER", runner).replace("OTHER", other);
            assert_eq!(
                manifest.graft(&with("r1", "o1"), &with("r1", "o2"), &[]),
                None,
                "{name}"
            );
            let grafted = manifest.graft(&with("r1", "o1"), &with("r2", "o2"), &[]).unwrap();
            let has = ["r1", "r2", "o1", "o2"].map(|value| grafted.contains(value));
            assert_eq!(has, [false, true, true, false], "{grafted}");
            assert_eq!(manifest.graft(&grafted, &with("r2", "o2"), &[]), None, "{grafted}");
        }
    }

    #[test]
    fn a_package_keeps_the_order_of_its_keys() {
        let exports = r#""exports": {"import": "a", "default": "b"}"#;
        let donor = r#"{"jest": {"b": 1, "a": 2}}"#;
        let grafted = Manifest::PackageJson
            .graft(&format!("{{{exports}}}"), donor, &[])
            .unwrap();
        assert!(
            grafted.contains(exports) && grafted.contains(r#"{"b": 1, "a": 2}"#),
            "{grafted}"
        );
    }
}
