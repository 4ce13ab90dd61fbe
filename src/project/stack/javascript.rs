//! npm, pnpm, yarn and bun, with their workspaces.

use serde::Deserialize;
use serde_json::Value;

use super::files::{Folder, file_name};
use super::{Command, Package, words};
use crate::base::yaml;
use crate::plan::Glob;

const MANIFEST: &str = "package.json";
const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";

struct Manager {
    name: &'static str,
    /// The first is the one that it writes.
    locks: &'static [&'static str],
    /// Installs what the lock file says, and fails if that is behind the manifest.
    frozen: &'static str,
    /// For a project that commits no lock file.
    unlocked: &'static str,
    test: &'static str,
    /// Tests each member of a workspace that has tests, and goes on after a failure.
    test_members: Option<&'static str>,
}

/// Where several lock files are committed, the first of these wins, since npm's is most often the stray one.
const MANAGERS: [Manager; 4] = [
    Manager {
        name: "pnpm",
        locks: &["pnpm-lock.yaml"],
        frozen: "pnpm install --frozen-lockfile",
        unlocked: "pnpm install --no-frozen-lockfile",
        test: "pnpm test",
        test_members: Some("pnpm --recursive --no-bail test"),
    },
    Manager {
        name: "bun",
        locks: &["bun.lock", "bun.lockb"],
        frozen: "bun install --frozen-lockfile",
        unlocked: "bun install --no-save",
        test: "bun run test",
        test_members: None,
    },
    Manager {
        name: "yarn",
        locks: &["yarn.lock"],
        frozen: "yarn install --frozen-lockfile",
        unlocked: "yarn install",
        test: "yarn test",
        test_members: None,
    },
    Manager {
        name: "npm",
        locks: &["package-lock.json", "npm-shrinkwrap.json"],
        frozen: "npm ci",
        unlocked: "npm install --no-package-lock",
        test: "npm test",
        test_members: Some("npm test --workspaces --if-present"),
    },
];

/// What an install reads beside manifests and lock files.
const SETTINGS: &str = ".npmrc .yarnrc .yarnrc.yml .pnpmfile.cjs bunfig.toml pnpm-workspace.yaml .nvmrc .node-version";
const INPUT_ENDINGS: [&str; 3] = [".patch", ".prisma", ".tgz"];
const DEPENDENCIES: [&str; 4] = [
    "dependencies",
    "devDependencies",
    "optionalDependencies",
    "peerDependencies",
];
/// The scripts that an install runs.
const INSTALL_SCRIPTS: [&str; 5] = ["preinstall", "install", "postinstall", "prepare", "prepublish"];
/// Programs of such scripts that build nothing from the sources.
const NO_BUILD: &str = "husky is-ci lefthook only-allow patch-package simple-git-hooks true";

/// A `package.json`, and its folder.
struct Manifest<'a> {
    folder: Folder<'a>,
    json: Value,
}

pub fn detect(folder: &Folder<'_>, above: &[&Package]) -> Option<Package> {
    if !folder.has(MANIFEST) {
        return None;
    }
    let root = Manifest::of(*folder);
    let manager = root.manager();
    let lock = manager.locks.iter().find(|lock| folder.has(lock));
    let is_member = |outer: &&Package| outer.installs.contains(&folder.join("node_modules"));
    if above.iter().any(is_member) || (lock.is_none() && !above.is_empty()) {
        return None;
    }
    let members = root.members();
    let all = || [&root].into_iter().chain(&members);
    let is_modern_yarn = folder.has(".yarnrc.yml") || folder.text("yarn.lock").contains("\n__metadata:");
    let setup = match lock {
        Some(_) if manager.name == "yarn" && is_modern_yarn => vec![words("yarn install --immutable")],
        Some(_) => vec![words(manager.frozen)],
        None if members.is_empty() && root.dependencies().next().is_none() => Vec::new(),
        None => vec![words(manager.unlocked)],
    };
    let is_input = |name: &str| {
        name == MANIFEST
            || manager.locks.contains(&name)
            || SETTINGS.split(' ').any(|settings| settings == name)
            || INPUT_ENDINGS.iter().any(|ending| name.ends_with(ending))
    };
    let reads_sources = all().any(|manifest| manifest.builds_on_install() || manifest.copies_folders(manager));
    Some(Package {
        setup,
        suites: suites(manager, &root, &members),
        inputs: folder.find(is_input),
        reads_sources,
        locks: vec![folder.join(lock.unwrap_or(&manager.locks[0]))],
        installs: all().map(|manifest| manifest.folder.join("node_modules")).collect(),
        outside: all().flat_map(Manifest::outside).collect(),
        ..folder.package(manager.name, lock.unwrap_or(&MANIFEST))
    })
}

fn suites(manager: &Manager, root: &Manifest<'_>, members: &[Manifest<'_>]) -> Vec<(String, Command)> {
    let at = |manifest: &Manifest<'_>, line| (manifest.folder.path.to_owned(), words(line));
    if root.has_test_script() {
        return vec![at(root, manager.test)];
    }
    let tested: Vec<_> = members.iter().filter(|member| member.has_test_script()).collect();
    if tested.is_empty() {
        let is_test = |name: &str| file_name(name).contains(".test.") || file_name(name).contains(".spec.");
        let has_bun_tests = manager.name == "bun" && root.folder.names().any(is_test);
        return Vec::from_iter(has_bun_tests.then(|| at(root, "bun test")));
    }
    // One command for all would also run the script that `npm init` writes, which fails.
    let has_placeholder = members.iter().filter(|member| member.script("test").is_some()).count() > tested.len();
    match manager.test_members {
        Some(line) if !has_placeholder => vec![at(root, line)],
        _ => tested.into_iter().map(|member| at(member, manager.test)).collect(),
    }
}

impl<'a> Manifest<'a> {
    fn of(folder: Folder<'a>) -> Self {
        let json = serde_json::from_str(folder.text(MANIFEST)).unwrap_or_default();
        Self { folder, json }
    }

    fn manager(&self) -> &'static Manager {
        let [pnpm, .., npm] = &MANAGERS;
        let named = self.json["packageManager"].as_str().unwrap_or_default();
        let is_named = |manager: &&Manager| named.split('@').next() == Some(manager.name);
        let is_locked = |manager: &&Manager| manager.locks.iter().any(|lock| self.folder.has(lock));
        let found = MANAGERS.iter().find(is_named).or(MANAGERS.iter().find(is_locked));
        found.unwrap_or(if self.folder.has(PNPM_WORKSPACE) { pnpm } else { npm })
    }

    /// The other packages of its workspace.
    fn members(&self) -> Vec<Self> {
        #[derive(Default, Deserialize)]
        struct Workspace {
            packages: Vec<String>,
        }
        let listed = &self.json["workspaces"];
        let mut patterns = Vec::<String>::deserialize(listed).unwrap_or_default();
        patterns.extend(Workspace::deserialize(listed).unwrap_or_default().packages);
        let pnpms: Workspace = yaml::read(self.folder.text(PNPM_WORKSPACE)).unwrap_or_default();
        patterns.extend(pnpms.packages);

        let names = |pattern: &str, member: &Folder<'_>| {
            let pattern = pattern.trim_start_matches("./").trim_end_matches('/');
            let glob = self.folder.join(&format!("{pattern}/{MANIFEST}")).parse::<Glob>();
            glob.is_ok_and(|glob| glob.matches(&member.join(MANIFEST)))
        };
        let is_member = |member: &Folder<'_>| {
            let mut left_out = patterns.iter().filter_map(|pattern| pattern.strip_prefix('!'));
            member.path != self.folder.path
                && patterns.iter().any(|pattern| names(pattern, member))
                && !left_out.any(|pattern| names(pattern, member))
        };
        let holders = self.folder.holders(MANIFEST).into_iter();
        holders.filter(is_member).map(Self::of).collect()
    }

    fn script(&self, name: &str) -> Option<&str> {
        self.json["scripts"][name].as_str()
    }

    fn has_test_script(&self) -> bool {
        self.script("test")
            .is_some_and(|script| !script.trim().is_empty() && !script.contains("no test specified"))
    }

    /// The version or place of each.
    fn dependencies(&self) -> impl Iterator<Item = &str> {
        let tables = DEPENDENCIES.iter().filter_map(|kind| self.json[kind].as_object());
        tables.flat_map(|table| table.values()).filter_map(Value::as_str)
    }

    fn builds_on_install(&self) -> bool {
        let builds_nothing = |step: &str| {
            let mut programs = step.split_whitespace().filter(|word| !["npx", "-y"].contains(word));
            programs
                .next()
                .is_none_or(|program| NO_BUILD.split(' ').any(|known| known == program))
        };
        let scripts = INSTALL_SCRIPTS.iter().filter_map(|name| self.script(name));
        let mut steps = scripts.flat_map(|script| script.split(['&', '|', ';']));
        self.folder.has("binding.gyp") || !steps.all(builds_nothing)
    }

    /// Whether an install copies a folder of the project into `node_modules`. npm links it instead.
    fn copies_folders(&self, manager: &Manager) -> bool {
        let is_folder = |place: &str| place.starts_with("file:") && !place.ends_with(".tgz");
        let is_injected = self.json.get("dependenciesMeta").is_some()
            || self.folder.text(PNPM_WORKSPACE).contains("injectWorkspacePackages");
        manager.name != "npm" && (is_injected || self.dependencies().any(is_folder))
    }

    fn outside(&self) -> Vec<String> {
        let paths = self.dependencies().map(|place| match place.split_once(':') {
            Some(("file" | "link" | "portal", path)) => path,
            _ => place,
        });
        paths
            .filter(|path| self.folder.is_left_by(path))
            .map(str::to_owned)
            .collect()
    }
}
