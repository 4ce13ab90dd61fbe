//! Which files are tests, as opposed to the work that they test.

use std::path::Path;

use super::rules::Rules;
use crate::base::fs::from_root;
use crate::plan::Glob;

const TEST_FOLDERS: [&str; 12] = [
    "__fixtures__",
    "test_data",
    "test-data",
    "test",
    "tests",
    "__tests__",
    "__mocks__",
    "__snapshots__",
    "spec",
    "testdata",
    "e2e",
    "testFixtures",
];

const TEST_NAME_STARTS: [(&str, &str); 2] = [("test_", ".py"), ("test_", ".rb")];
const TEST_NAME_ENDS: [&str; 13] = [
    "_test.go",
    "_test.py",
    "_test.rb",
    "_spec.rb",
    "_test.rs",
    "_tests.rs",
    "_test.js",
    "-test.js",
    "Test.java",
    "Tests.java",
    "IT.java",
    "Test.kt",
    ".snap",
];
const TEST_NAMES: [&str; 7] = [
    "tests.rs", "test.rs", "tests.py", "test.py", "test.js", "test.mjs", "test.cjs",
];
const SCRIPT_ENDINGS: [&str; 8] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

/// Files that hold nothing but a test runner's settings. A name that ends in a dot stands for every ending.
const RUNNER_SETTINGS: [&str; 16] = [
    "conftest.py",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "tox.ini",
    "noxfile.py",
    "nextest.toml",
    "jest.config.",
    "jest.setup.",
    "vitest.config.",
    "vitest.setup.",
    "playwright.config.",
    ".mocharc.",
    ".rspec",
    "testng.xml",
    "junit-platform.properties",
];

const SHELLS: [&str; 4] = ["sh", "bash", "dash", "zsh"];
const INTERPRETERS: [&str; 10] = [
    "python", "node", "tsx", "ts-node", "ruby", "perl", "php", "bats", "source", ".",
];
/// Programs that start the command that follows their own arguments.
const LAUNCHERS: [&str; 14] = [
    "env", "timeout", "nice", "time", "exec", "npx", "uv", "poetry", "pipenv", "bundle", "run", "!", "if", "then",
];
/// An interpreter's flags whose value is the next word.
const FLAGS_WITH_VALUE: [&str; 7] = ["-o", "-W", "-X", "-r", "--require", "--import", "--loader"];
/// With these an interpreter examines its file, or runs no file at all.
const FLAGS_WITHOUT_SCRIPT: [&str; 5] = ["--check", "-n", "-m", "-c", "-e"];
const PACKAGE_MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];

/// Where copies of the settings disagree, the later variant counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Work,
    Test,
    /// Even a new one changes what the old tests do.
    RunnerSettings,
}

/// What a proof's command line names.
#[derive(Debug, Default)]
pub struct Named {
    /// The files that it executes, from the root.
    pub scripts: Vec<String>,
    /// The scripts of `package.json` that it runs.
    pub package_scripts: Vec<String>,
    /// Every word, read as a path from the root.
    pub paths: Vec<String>,
}

impl Named {
    pub fn of(argv: &[String], folder: &str) -> Self {
        let mut named = Self::default();
        named.add_command(argv, folder);
        named
    }

    /// Whether it names this file, or a folder above it.
    pub fn has(&self, file: &str) -> bool {
        let mut paths = self.paths.iter().chain(&self.scripts);
        paths.any(|path| Path::new(file).starts_with(path))
    }

    /// Whether it names this very file.
    pub fn has_exactly(&self, file: &str) -> bool {
        self.paths.iter().chain(&self.scripts).any(|path| path == file)
    }

    /// Whether it executes this file, or a script in it.
    pub fn runs(&self, file: &str) -> bool {
        let is_package = Path::new(file).ends_with("package.json");
        self.scripts.iter().any(|script| script == file) || (is_package && !self.package_scripts.is_empty())
    }

    /// Adds what a line of shell names. Operators inside quotes also part commands here, which only finds more.
    pub fn add_line(&mut self, line: &str, folder: &str) {
        let mut folder = folder.to_owned();
        for command in line.split([';', '&', '|', '\n', '(', ')']) {
            let unquoted = |word: &str| word.trim_matches(['\'', '"']).to_owned();
            let words: Vec<_> = command.split_whitespace().map(unquoted).collect();
            match words.as_slice() {
                [verb, target] if verb == "cd" => folder = from_root(&folder, target).unwrap_or_default(),
                _ => self.add_command(&words, &folder),
            }
        }
    }

    fn add_command(&mut self, words: &[String], folder: &str) {
        // pytest names one test as `FILE::NAME`.
        let path = |word: &String| from_root(folder, word.split("::").next().unwrap_or_default());
        self.paths.extend(words.iter().filter_map(path));
        let is_prefix = |word: &&String| {
            LAUNCHERS.contains(&word.as_str())
                || word.contains('=')
                || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
        };
        let mut words = words.iter().skip_while(is_prefix);
        let Some(program) = words.next() else { return };
        if program.contains('/') {
            self.scripts.extend(from_root(folder, program));
        }
        let name = program.rsplit('/').next().unwrap_or_default();
        if SHELLS.contains(&name) {
            let (flags, operand) = first_operand(words);
            if flags.iter().any(|flag| !flag.starts_with("--") && flag.ends_with('c')) {
                self.add_line(operand.unwrap_or_default(), folder);
            } else if !flags.contains(&"-n") {
                self.scripts
                    .extend(operand.and_then(|script| from_root(folder, script)));
            }
        } else if INTERPRETERS.contains(&name) || name.starts_with("python3") {
            let (flags, operand) = first_operand(words);
            if !flags.iter().any(|flag| FLAGS_WITHOUT_SCRIPT.contains(flag)) {
                self.scripts
                    .extend(operand.and_then(|script| from_root(folder, script)));
            }
        } else if PACKAGE_MANAGERS.contains(&name) {
            let is_script = |word: &&String| !word.starts_with('-') && !["run", "run-script"].contains(&word.as_str());
            self.package_scripts.extend(words.find(is_script).cloned());
        } else if name == "make" || name == "just" {
            let files = ["Makefile", "makefile", "GNUmakefile", "justfile", "Justfile"];
            self.scripts
                .extend(files.iter().filter_map(|file| from_root(folder, file)));
        }
    }
}

/// An interpreter's own flags, and the word after them. Later flags are the script's.
fn first_operand<'w>(words: impl Iterator<Item = &'w String>) -> (Vec<&'w str>, Option<&'w str>) {
    let mut flags: Vec<&str> = Vec::new();
    let mut is_value = false;
    for word in words.map(String::as_str) {
        if word.starts_with('-') {
            flags.push(word);
        } else if !is_value && word != "pipefail" {
            return (flags, Some(word));
        }
        is_value = FLAGS_WITH_VALUE.contains(&word);
    }
    (flags, None)
}

/// Sorts the files of one row's work.
pub struct TestFiles<'a> {
    pub rules: &'a Rules,
    /// The row's own.
    pub paths: &'a [Glob],
    /// What the row's proof executes.
    pub scripts: &'a [String],
}

impl TestFiles<'_> {
    /// Whether the row's paths name this very file.
    pub fn is_named_by_paths(&self, file: &str) -> bool {
        let is_it = |glob: &Glob| glob.to_string().trim_start_matches("./") == file;
        self.paths.iter().any(is_it)
    }

    /// Whether the row's paths make the file its work. They do so for a test only if they are all tests.
    pub fn is_claimed_as_work(&self, file: &str) -> bool {
        let is_only_a_script = || {
            let by_name = TestFiles { scripts: &[], ..*self };
            by_name.roles(file).all(|role| role != Role::Test)
        };
        (self.is_named_by_paths(file) && is_only_a_script())
            || (self.has_only_test_paths() && self.paths.iter().any(|glob| glob.matches(file)))
    }

    /// Whether it is a test or a runner's settings, whatever the row's paths say.
    pub fn is_test(&self, file: &str) -> bool {
        let is_claimed_script = self.is_named_by_paths(file) && self.scripts.iter().any(|script| script == file);
        self.roles(file).any(|role| role != Role::Work) && !is_claimed_script
    }

    pub fn role(&self, file: &str) -> Role {
        if self.is_claimed_as_work(file) {
            return Role::Work;
        }
        self.roles(file).max().unwrap_or(Role::Work)
    }

    /// A glob is tried as if it were a path: `tests/**` lies in a test folder, and `**/*_test.go` has a test's name.
    fn has_only_test_paths(&self) -> bool {
        let is_test = |path: &str| self.roles(path).all(|role| role != Role::Work);
        self.paths
            .iter()
            .map(Glob::to_string)
            .all(|glob| is_test(&glob) || is_test(&format!("{}/*", glob.trim_end_matches('/'))))
    }

    /// What the file is under each copy of the settings.
    fn roles(&self, file: &str) -> impl Iterator<Item = Role> {
        let name = file.rsplit('/').next().unwrap_or_default();
        let is_settings = move |known: &&str| name == *known || (known.ends_with('.') && name.starts_with(known));
        let is_script = self.scripts.iter().any(|script| script == file);
        self.rules.test_globs().map(move |globs| match globs {
            None if RUNNER_SETTINGS.iter().any(is_settings) => Role::RunnerSettings,
            None if is_usual_test(file, name) => Role::Test,
            Some(globs) if globs.iter().any(|glob| glob.matches(file)) => Role::Test,
            _ if is_script => Role::Test,
            _ => Role::Work,
        })
    }
}

fn is_usual_test(file: &str, name: &str) -> bool {
    let mut endings = name.rsplit('.');
    let is_script_test = endings.next().is_some_and(|ending| SCRIPT_ENDINGS.contains(&ending))
        && endings.next().is_some_and(|kind| kind == "test" || kind == "spec")
        && endings.next().is_some();
    file.rsplit('/').skip(1).any(|folder| TEST_FOLDERS.contains(&folder))
        || is_script_test
        || TEST_NAMES.contains(&name)
        || TEST_NAME_ENDS.iter().any(|end| name.ends_with(end))
        || TEST_NAME_STARTS
            .iter()
            .any(|(start, end)| name.starts_with(start) && name.ends_with(end))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proofs_script_is_what_it_executes_and_not_what_it_looks_at() {
        for (proof, scripts) in [
            ("./check.sh src/a.rs", "app/check.sh"),
            ("sh -e ../ci/check.sh a.txt", "ci/check.sh"),
            ("env A=1 timeout 5 python3 -u check.py a.py", "app/check.py"),
            ("bash -ec 'test -f a && uv run python b.py | ./c'", "app/b.py app/c"),
            ("sh check.sh -c -n", "app/check.sh"),
            ("python3 -W error check.py -m fast", "app/check.py"),
            ("node --import tsx check.ts", "app/check.ts"),
            (
                "bash -eo pipefail -c 'cd web && ./check; cd .. && ./more'",
                "app/web/check app/more",
            ),
            ("sh -n a.sh", ""),
            ("grep -q done src/a.rs", ""),
            ("test -x ./a.sh", ""),
            ("node --check a.js", ""),
            ("python -m py_compile a.py", ""),
            ("/bin/true ../../a", ""),
        ] {
            let named = Named::of(&shell_words::split(proof).unwrap(), "app");
            assert_eq!(named.scripts.join(" "), scripts, "{proof}");
        }
    }

    #[test]
    fn the_usual_tests_of_each_language_are_known() {
        let is_test = |file: &str| is_usual_test(file, file.rsplit('/').next().unwrap());
        let tests = "tests/a.rs src/a/tests.rs a/test_b.py a/b.test.tsx a_test.go src/test/java/A.java spec/a_spec.rb";
        assert!(tests.split(' ').all(is_test));
        let code = "src/lib.rs contest/a.py latest.py src/spec.ts docs/tests.md attest.go src/Protest.java";
        assert!(!code.split(' ').any(is_test));
    }
}
