//! What docs/architecture.md says of the source's shape is true.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

struct Source {
    /// From `src`, such as `git/refs.rs`.
    path: String,
    /// Without its tests and comments.
    code: String,
}

impl Source {
    /// The top-level module.
    fn top(&self) -> &str {
        self.path.split(['/', '.']).next().unwrap()
    }

    fn module(&self) -> Vec<&str> {
        self.path
            .trim_end_matches(".rs")
            .trim_end_matches("/mod")
            .split('/')
            .collect()
    }
}

fn files(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

fn sources() -> Vec<Source> {
    let src = Path::new(ROOT).join("src");
    let inline_tests = Regex::new(r"#\[cfg\(test\)\]\nmod \w+ \{").unwrap();
    let mut sources = Vec::new();
    for file in files(src.clone()) {
        let path = file.strip_prefix(&src).unwrap().to_str().unwrap().to_owned();
        let is_other =
            path.contains("tests") || ["lib.rs", "fuzz.rs", "build.rs"].contains(&&*path) || path.starts_with("bin/");
        if path.ends_with(".rs") && !is_other {
            let text = fs::read_to_string(&file).unwrap();
            let lines = inline_tests.split(&text).next().unwrap().lines();
            let code = lines
                .filter(|line| !line.trim_start().starts_with("//"))
                .collect::<Vec<_>>()
                .join("\n");
            sources.push(Source { path, code });
        }
    }
    assert!(sources.len() > 100);
    sources
}

#[test]
fn imports_point_down() {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let rows = page
        .lines()
        .skip_while(|line| !line.starts_with("| Folder | Job"))
        .take_while(|line| line.starts_with('|'));
    let modules: Vec<_> = rows
        .flat_map(|row| row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2))
        .collect();
    let paths = Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    let mut wrong = Vec::new();
    for source in sources() {
        let place = modules.iter().position(|module| *module == source.top());
        let above = &modules[..place.unwrap_or_else(|| panic!("{} is in no layer", source.top()))];
        let used = paths
            .find_iter(&source.code)
            .flat_map(|path| path.as_str().split([':', '{', '}', ',', ' ', '\n']));
        wrong.extend(
            used.filter(|used| above.contains(used))
                .map(|used| format!("{} imports {used}", source.path)),
        );
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn each_tool_and_each_part_of_the_surroundings_has_one_user() {
    let rules: [(&str, &[&str]); 11] = [
        (r"from_utf8_lossy|to_str_lossy", &["base/text.rs"]),
        (r"\bgix::", &["git/"]),
        (r"serde_yaml::", &["base/yaml.rs"]),
        (r"\b(rmcp|tokio)::", &["mcp/"]),
        (r"process::(\{[^}]*)?\bCommand\b", &["base/process/"]),
        (
            r"io::(stdin|stdout|stderr)\(\)|\be?print(ln)?!",
            &["cli/", "mcp/stdio.rs"],
        ),
        (r"signal_hook", &["cli/signals.rs"]),
        (
            r"SystemTime::now|UNIX_EPOCH\.elapsed|(Timestamp|Zoned)::now",
            &["base/context/clock.rs"],
        ),
        (
            r"env::(vars?(_os)?|temp_dir|home_dir)\b|which::which\(",
            &["base/context/variables.rs"],
        ),
        (r"env::(set_)?current_dir|path::absolute", &["base/context/mod.rs"]),
        // The front ends, the library's public entry points, a debug build's fault points, the reference's tests,
        // and the secrets to mask.
        (
            r"of_process\(",
            &[
                "base/context/",
                "cli/mod.rs",
                "mcp/mod.rs",
                "engine/",
                "base/fault.rs",
                "base/secret/values.rs",
                "cli/reference/",
            ],
        ),
    ];
    let sources = sources();
    let mut wrong = Vec::new();
    for (pattern, users) in rules {
        let tool = Regex::new(pattern).unwrap();
        let using: Vec<_> = sources.iter().filter(|source| tool.is_match(&source.code)).collect();
        assert!(!using.is_empty(), "nothing matches {pattern}");
        let others = using
            .iter()
            .filter(|source| !users.iter().any(|user| source.path.starts_with(user)));
        wrong.extend(others.map(|source| format!("{} has {pattern}", source.path)));
    }
    assert_eq!(wrong, [""; 0]);
}

/// For each module, the modules beside it that it, or a module inside it, names in a path.
fn imports_of_siblings(sources: &[Source]) -> BTreeMap<Vec<&str>, BTreeSet<Vec<&str>>> {
    let modules: BTreeSet<_> = sources.iter().map(Source::module).collect();
    let paths = Regex::new(r"\b(?:crate::|(?:super::)+)[\w#:]*(?:\{[^;]*\})?").unwrap();
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for source in sources {
        let from = source.module();
        for path in paths.find_iter(&source.code) {
            let (start, list) = path.as_str().split_once('{').unwrap_or((path.as_str(), ""));
            let mut target = from.clone();
            for part in start.split("::").filter(|part| !part.is_empty()) {
                match part {
                    "crate" => target.clear(),
                    "super" => drop(target.pop()),
                    name => target.push(name.trim_start_matches("r#")),
                }
            }
            for item in list.split(',') {
                let item = item.trim().split([':', '}']).next().unwrap();
                let to = [&target[..], &[item]].concat();
                let shared = from.iter().zip(&to).take_while(|(a, b)| a == b).count();
                if shared < from.len() && shared < to.len() && modules.contains(&to[..=shared]) {
                    imports
                        .entry(from[..=shared].to_vec())
                        .or_default()
                        .insert(to[..=shared].to_vec());
                }
            }
        }
    }
    imports
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let sources = sources();
    let mut imports = imports_of_siblings(&sources);
    assert!(imports[&vec!["git", "refs"]].contains(&vec!["git", "error"]));
    // A module that imports none of those that are left, or that none of them imports, is in no circle.
    loop {
        let left = imports.clone();
        imports.retain(|module, used| {
            used.iter().any(|other| left.contains_key(other)) && left.values().any(|used| used.contains(module))
        });
        if imports.len() == left.len() {
            break;
        }
    }
    let circle = imports.iter().map(|(module, used)| {
        let used = used
            .iter()
            .filter(|other| imports.contains_key(*other))
            .map(|other| other.join("::"));
        format!("{} imports {}", module.join("::"), used.collect::<Vec<_>>().join(", "))
    });
    assert_eq!(circle.collect::<Vec<_>>(), [""; 0]);
}
