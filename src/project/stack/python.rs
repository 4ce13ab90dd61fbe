//! uv, poetry and pip. Each installs into `.venv` beside the manifest, with pytest if there are tests.

use toml_edit::{DocumentMut, Item};

use super::files::{Folder, file_name, is_requirements, path_dependencies};
use super::{Command, Package, words};

/// The folder of a package's own environment.
pub const ENVIRONMENT: &str = ".venv";

const PYPROJECT: &str = "pyproject.toml";
const INPUTS: &str = "pyproject.toml setup.py setup.cfg uv.lock uv.toml poetry.lock poetry.toml .python-version \
    constraints.txt Cargo.toml Cargo.lock meson.build CMakeLists.txt";
/// Sources that an install compiles.
const COMPILED: [&str; 9] = [".c", ".cc", ".cpp", ".h", ".hpp", ".pxd", ".pyx", ".proto", ".rs"];

/// An extra, a dependency group or a requirements file: its name, and the text that lists its packages.
type Group = (String, String);

struct Python<'a> {
    folder: Folder<'a>,
    pyproject: DocumentMut,
}

pub fn detect(folder: &Folder<'_>, above: &[&Package]) -> Option<Package> {
    let python = Python {
        folder: *folder,
        pyproject: folder.toml(PYPROJECT),
    };
    let mut package = if folder.has("uv.lock") {
        python.uv()
    } else if folder.has("poetry.lock") {
        python.poetry()
    } else if !above.is_empty() || !folder.names().any(|name| name.ends_with(".py")) {
        return None;
    } else if python.get("tool.poetry").is_some() {
        python.poetry()
    } else {
        python.pip()?
    };
    let local = python.local_dependencies();
    let is_input = |name: &&str| {
        is_requirements(name)
            || INPUTS.split_whitespace().any(|input| input == file_name(name))
            || COMPILED.iter().any(|ending| name.ends_with(ending))
    };
    package.inputs = folder.names().filter(is_input).map(|name| folder.join(name)).collect();
    package.reads_sources = local.iter().any(|(_, is_editable)| !is_editable);
    package.installs = vec![folder.join(ENVIRONMENT)];
    let paths = local.into_iter().map(|(path, _)| path.to_owned());
    package.outside = paths.filter(|path| folder.is_left_by(path)).collect();
    Some(package)
}

impl Python<'_> {
    fn uv(&self) -> Package {
        let mut sync = words("uv sync --locked");
        if self.get("tool.uv.workspace").is_some() {
            sync.push("--all-packages".into());
        }
        let (extras, groups) = (self.extras(), self.groups("dependency-groups"));
        let chosen = for_tests([&extras[..], &groups].concat());
        for group in &chosen {
            match group.0.as_str() {
                name if extras.contains(group) => sync.extend(["--extra", name].map(str::to_owned)),
                "dev" => {}
                name => sync.extend(["--group", name].map(str::to_owned)),
            }
        }
        let mut setup = vec![sync];
        if self.lacks_pytest(&chosen) {
            setup.push(words("uv pip install pytest"));
        }
        Package {
            setup,
            suites: self.suites("uv run"),
            locks: vec![self.folder.join("uv.lock")],
            ..self.folder.package("uv", "uv.lock")
        }
    }

    fn poetry(&self) -> Package {
        let mut install = words("poetry install --no-interaction");
        let extras = [self.extras(), self.groups("tool.poetry.extras")].concat();
        let groups = [self.groups("tool.poetry.group"), self.groups("dependency-groups")].concat();
        let chosen = for_tests([&extras[..], &groups].concat());
        for group in &chosen {
            let name = group.0.as_str();
            if extras.contains(group) {
                install.extend(["--extras", name].map(str::to_owned));
            } else if self.get(&format!("tool.poetry.group.{name}.optional")).is_some() {
                install.extend(["--with", name].map(str::to_owned));
            }
        }
        let mut setup = vec![install];
        if self.lacks_pytest(&chosen) {
            setup.push(words("poetry run pip install pytest"));
        }
        let is_locked = self.folder.has("poetry.lock");
        let marker = if is_locked { "poetry.lock" } else { PYPROJECT };
        Package {
            setup,
            suites: self.suites("poetry run"),
            locks: vec![self.folder.join("poetry.lock")],
            ..self.folder.package("poetry", marker)
        }
    }

    fn pip(&self) -> Option<Package> {
        let mut install = words(".venv/bin/python -m pip install");
        let is_declared = self.get("project").or(self.get("build-system")).is_some();
        let manifest = Some(if is_declared { PYPROJECT } else { "setup.py" }).filter(|name| self.folder.has(name));
        let (main, others): (Vec<_>, Vec<_>) = self.requirements().partition(|(name, _)| name == "requirements.txt");
        let (extras, groups) = (self.extras(), self.groups("dependency-groups"));
        let chosen = for_tests([&extras[..], &groups, &others].concat());
        let files: Vec<_> = (main.iter().chain(chosen.iter().filter(|file| others.contains(file))))
            .map(|(name, _)| name.as_str())
            .collect();
        let marker = manifest.or(files.first().copied())?;

        if manifest.is_some() {
            let wanted = chosen.iter().filter(|extra| extras.contains(extra));
            let wanted: Vec<_> = wanted.map(|(name, _)| name.as_str()).collect();
            let project = format!(".[{}]", wanted.join(","));
            install.extend(["-e".to_owned(), project.replace("[]", "")]);
        }
        for file in &files {
            install.extend(["-r".to_owned(), (*file).to_owned()]);
        }
        // The pip that comes with Python may be too old to know groups.
        for (name, _) in chosen.iter().filter(|group| groups.contains(group)) {
            install.extend(self.members_of(name));
        }
        if self.lacks_pytest(&[main.clone(), chosen.clone()].concat()) {
            install.push("pytest".into());
        }
        Some(Package {
            setup: vec![words("python3 -m venv .venv"), install],
            suites: self.suites(""),
            ..self.folder.package("pip", marker)
        })
    }

    /// `run` is what goes before a command to run it in the environment. Without it, the environment is on PATH.
    fn suites(&self, run: &str) -> Vec<(String, Command)> {
        let line = if self.is_tested_by_django() {
            format!("{run} python manage.py test")
        } else if !self.has_tests() {
            return Vec::new();
        } else if run.is_empty() && !self.folder.path.is_empty() {
            // Another package's environment may come first on PATH.
            ".venv/bin/python -m pytest".to_owned()
        } else if run.is_empty() {
            "python -m pytest".to_owned()
        } else {
            format!("{run} pytest")
        };
        vec![(self.folder.path.to_owned(), words(&line))]
    }

    fn has_tests(&self) -> bool {
        let is_test = |name: &str| name.ends_with("_test.py") || (name.starts_with("test_") && name.ends_with(".py"));
        self.mentions("pytest") || self.folder.names().map(file_name).any(is_test)
    }

    fn is_tested_by_django(&self) -> bool {
        self.folder.has("manage.py") && !self.mentions("pytest")
    }

    fn mentions(&self, word: &str) -> bool {
        let manifests = [PYPROJECT, "setup.py", "setup.cfg"].map(|name| self.folder.text(name));
        manifests.iter().any(|text| text.contains(word)) || self.requirements().any(|(_, text)| text.contains(word))
    }

    /// Whether the suite needs pytest, and neither the usual dependencies nor these groups bring it.
    fn lacks_pytest(&self, chosen: &[Group]) -> bool {
        let usual = [
            "project.dependencies",
            "dependency-groups.dev",
            "tool.uv.dev-dependencies",
            "tool.poetry.dependencies",
            "tool.poetry.dev-dependencies",
        ];
        // pip installs no group unasked.
        let usual = usual
            .iter()
            .filter(|key| self.folder.has("uv.lock") || !key.contains("groups"));
        let mut lists = usual.filter_map(|key| self.get(key)).map(listed);
        let is_brought = lists.any(|list| list.contains("pytest")) || chosen.iter().any(has_pytest);
        !is_brought && self.has_tests() && !self.is_tested_by_django()
    }

    /// A dotted key of `pyproject.toml`.
    fn get(&self, key: &str) -> Option<&Item> {
        key.split('.')
            .try_fold(self.pyproject.as_item(), |item, name| item.get(name))
    }

    fn groups(&self, key: &str) -> Vec<Group> {
        let groups = self.get(key).and_then(Item::as_table_like).into_iter();
        let groups = groups.flat_map(|table| table.iter());
        groups.map(|(name, item)| (name.to_owned(), listed(item))).collect()
    }

    /// `setup.py` and `setup.cfg` are not parsed: an extra of a usual name is taken to be there if the name is.
    fn extras(&self) -> Vec<Group> {
        let mut extras = self.groups("project.optional-dependencies");
        for text in ["setup.py", "setup.cfg"].map(|name| self.folder.text(name)) {
            let after = text.split_once("extras_require").map_or("", |(_, after)| after);
            let is_key = |name: &&str| {
                ["\":", "':", " ="]
                    .iter()
                    .any(|end| after.contains(&format!("{name}{end}")))
            };
            let names = ["test", "tests", "testing", "dev"].into_iter().filter(is_key);
            extras.extend(names.map(|name| (name.to_owned(), String::new())));
        }
        extras
    }

    /// The requirements files that lie here, in `requirements`, or with the tests.
    fn requirements(&self) -> impl Iterator<Item = Group> {
        let is_near = |name: &str| {
            let folder = name.rsplit_once('/').map(|(folder, _)| folder);
            folder.is_none_or(|folder| ["requirements", "test", "tests"].contains(&folder))
        };
        let names = self
            .folder
            .names()
            .filter(move |name| is_requirements(name) && is_near(name));
        names.map(|name| (name.to_owned(), self.folder.text(name).to_owned()))
    }

    /// The requirements of a dependency group, and of the groups that it includes.
    fn members_of(&self, group: &str) -> Vec<String> {
        let mut groups = vec![group];
        let mut members = Vec::new();
        let mut next = 0;
        while let Some(name) = groups.get(next) {
            let entries = self.get("dependency-groups").and_then(|all| all.get(name)?.as_array());
            for entry in entries.into_iter().flatten() {
                let included = entry.as_inline_table().and_then(|it| it.get("include-group")?.as_str());
                groups.extend(included.filter(|included| !groups.contains(included)));
                members.extend(entry.as_str().filter(|it| !it.starts_with('-')).map(str::to_owned));
            }
            next += 1;
        }
        members
    }

    /// Each dependency that is a folder, and whether it is installed as editable. Otherwise it is copied.
    fn local_dependencies(&self) -> Vec<(&str, bool)> {
        let tables = ["tool.uv.sources", "tool.poetry"]
            .into_iter()
            .filter_map(|key| self.get(key));
        let mut local = Vec::new();
        for (path, table) in tables.flat_map(path_dependencies) {
            let is_set = |key: &&str| table.get(key).and_then(Item::as_bool) == Some(true);
            local.push((path, ["editable", "develop"].iter().any(is_set)));
        }
        for (name, _) in self.requirements() {
            for line in self.folder.text(&name).lines().map(str::trim) {
                let editable = line.strip_prefix("-e ").map(str::trim);
                if editable.unwrap_or(line).starts_with('.') {
                    local.push((editable.unwrap_or(line), editable.is_some()));
                }
            }
        }
        local
    }
}

/// The groups that tests need: those named for tests, and one that brings pytest if they do not. Failing both, `dev`.
fn for_tests(groups: Vec<Group>) -> Vec<Group> {
    let is_named = |group: &Group, words: &[&str]| {
        let name = group.0.replace("requirements", "").replace(".txt", "");
        words.contains(&name.trim_matches(['-', '_', '/', '.']))
    };
    let (mut chosen, others): (Vec<_>, Vec<_>) =
        (groups.into_iter()).partition(|group| is_named(group, &["test", "tests", "testing"]));
    if !chosen.iter().any(has_pytest) {
        let with_pytest = others.iter().filter(|group| has_pytest(group));
        chosen.extend(with_pytest.min_by_key(|group| !is_named(group, &["dev"])).cloned());
    }
    if chosen.is_empty() {
        chosen.extend(others.into_iter().filter(|group| is_named(group, &["dev"])));
    }
    chosen
}

fn has_pytest((_, packages): &Group) -> bool {
    let mut lines = packages.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.any(|line| line.contains("pytest"))
}

/// A list or table of packages as text, with the tables inside it.
fn listed(item: &Item) -> String {
    item.clone().into_value().map(|it| it.to_string()).unwrap_or_default()
}
