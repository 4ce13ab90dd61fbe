//! One project for each tool: functions that multiply, and a test file for each. The tests find the code only once
//! the project is installed.

use super::sh;
use crate::support::Dir;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Uv,
    Poetry,
    Pip,
    Npm,
    Pnpm,
    Yarn,
    Bun,
    Cargo,
    Go,
}
use Tool::{Bun, Cargo, Go, Npm, Pip, Pnpm, Poetry, Uv, Yarn};

const PROJECT: &str = "[project]\nname = 'sums'\nversion = '1'\nrequires-python = '>=3.11'\n";

impl Tool {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Writes the manifests, the lock file, `double` and its test, and leaves nothing installed.
    pub fn start(self, repo: &Dir) {
        self.write_code(repo, &[("double", 2)]);
        self.write_test(repo, "double", 20);
        match self {
            Uv | Poetry | Pip => self.start_python(repo),
            Npm | Pnpm | Yarn | Bun => self.start_javascript(repo),
            Cargo => {
                let manifest = "[package]\nname = 'sums'\nedition = '2024'\n[lib]\ndoctest = false\ntest = false\n";
                repo.write("Cargo.toml", manifest);
                sh(repo, "cargo generate-lockfile");
            }
            Go => drop(repo.write("go.mod", "module sums\n\ngo 1.21\n")),
        }
    }

    fn start_python(self, repo: &Dir) {
        let (package, backend, lock) = match self {
            Uv => ("uv_build", "uv_build", "uv lock"),
            Poetry => ("poetry-core", "poetry.core.masonry.api", "poetry lock; rm -rf .venv"),
            _ => ("setuptools", "setuptools.build_meta", ""),
        };
        let build = format!("[build-system]\nrequires = ['{package}']\nbuild-backend = '{backend}'\n");
        repo.write(
            "pyproject.toml",
            format!("{PROJECT}{build}[dependency-groups]\ndev = ['pytest']\n"),
        );
        repo.write(".gitignore", "__pycache__\n*.egg-info\n");
        sh(repo, lock);
    }

    fn start_javascript(self, repo: &Dir) {
        let (version, workspaces) = match self {
            Pnpm => ("workspace:*", ""),
            _ => ("*", r#""workspaces": ["sums"],"#),
        };
        if self == Pnpm {
            repo.write("pnpm-workspace.yaml", "packages: [sums]\n");
        }
        let runner = if self == Bun { "bun test" } else { "node --test" };
        repo.write(
            "package.json",
            format!(
                r#"{{"private": true, "type": "module", {workspaces}
                "dependencies": {{"sums": "{version}"}}, "scripts": {{"test": "{runner}"}}}}"#
            ),
        );
        let member = r#"{"name": "sums", "version": "1.0.0", "type": "module", "main": "index.js"}"#;
        repo.write("sums/package.json", member);
        repo.write(".npmrc", "audit=false\nfund=false\nupdate-notifier=false\n");
        sh(
            repo,
            &format!("{} install; rm -rf node_modules sums/node_modules", self.name()),
        );
    }

    /// Each function has a name, and what it multiplies by.
    pub fn write_code(self, folder: &Dir, functions: &[(&str, u32)]) {
        let (path, start, template) = match self {
            Uv | Poetry | Pip => ("src/sums/__init__.py", "", "def NAME(x):\n    return x * FACTOR\n"),
            Npm | Pnpm | Yarn | Bun => ("sums/index.js", "", "export const NAME = x => x * FACTOR;\n"),
            Cargo => ("src/lib.rs", "", "pub fn NAME(x: u32) -> u32 { x * FACTOR }\n"),
            Go => (
                "sums.go",
                "package sums\n",
                "func NAME(x int) int { return x * FACTOR }\n",
            ),
        };
        let write =
            |(name, factor): &(&str, u32)| template.replace("NAME", name).replace("FACTOR", &factor.to_string());
        folder.write(
            path,
            format!("{start}{}", functions.iter().map(write).collect::<String>()),
        );
    }

    /// A test that the function gives `expected` for 10.
    pub fn write_test(self, folder: &Dir, name: &str, expected: u32) {
        let (path, text) = match self {
            Uv | Poetry | Pip => (
                "tests/test_NAME.py",
                "import sums\ndef test_NAME():\n    assert sums.NAME(10) == EXPECTED\n",
            ),
            Npm | Pnpm | Yarn => (
                "tests/NAME.test.js",
                "import test from 'node:test';\nimport assert from 'node:assert';\nimport * as sums from 'sums';\n\
                 test('NAME', () => assert.equal(sums.NAME(10), EXPECTED));\n",
            ),
            Bun => (
                "tests/NAME.test.js",
                "import {test, expect} from 'bun:test';\nimport * as sums from 'sums';\n\
                 test('NAME', () => expect(sums.NAME(10)).toBe(EXPECTED));\n",
            ),
            Cargo => (
                "tests/NAME.rs",
                "#[test]\nfn NAME() -> Result<(), u32> { match sums::NAME(10) { EXPECTED => Ok(()), got => Err(got) } }\n",
            ),
            Go => (
                "NAME_test.go",
                "package sums\nimport \"testing\"\nfunc Test_NAME(t *testing.T) { if NAME(10) != EXPECTED { t.Fail() } }\n",
            ),
        };
        let text = text.replace("NAME", name).replace("EXPECTED", &expected.to_string());
        folder.write(&path.replace("NAME", name), text);
    }
}
