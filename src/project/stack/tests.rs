use super::*;

const TESTED: &str = r#"{"scripts": {"test": "vitest"}, "devDependencies": {"vitest": "4"}}"#;
const PROJECT: &str = "[project]\nname = 'a'\n";

/// Each file is `PATH` or `PATH=TEXT`.
fn stack(files: &[&str]) -> Stack {
    let split = |file: &&str| {
        let (path, text) = file.split_once('=').unwrap_or((file, ""));
        let text = text.replace("TESTED", TESTED).replace("PROJECT", PROJECT);
        (path.to_owned(), text)
    };
    detect(&Files(files.iter().map(split).collect()))
}

fn line(command: &Command) -> String {
    match command.as_slice() {
        [sh, _, script] if sh == "sh" => script.clone(),
        words => words.join(" "),
    }
}

const PIP: &str = "python3 -m venv .venv && .venv/bin/python -m pip install";

/// The files, the set-up, and the suites with `; ` between them.
#[rustfmt::skip]
const PROJECTS: &[(&[&str], &str, &str)] = &[
    (&["README.md", "Makefile", "test_a.py"], "", ""),
    // JavaScript
    (&["package.json=TESTED", "package-lock.json"], "npm ci", "npm test"),
    (&["package.json=TESTED", "npm-shrinkwrap.json"], "npm ci", "npm test"),
    (&["package.json=TESTED"], "npm install --no-package-lock", "npm test"),
    (&[r#"package.json={"scripts": {"test": "node --test"}}"#], "", "npm test"),
    (&[r#"package.json={"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#], "", ""),
    (&["package.json={ not json", "package-lock.json"], "npm ci", ""),
    (&["package.json=[]"], "", ""),
    (&["package.json=TESTED", "pnpm-lock.yaml", "package-lock.json"], "pnpm install --frozen-lockfile", "pnpm test"),
    (&["package.json=TESTED", "yarn.lock=# yarn lockfile v1"], "yarn install --frozen-lockfile", "yarn test"),
    (&["package.json=TESTED", "yarn.lock=#\r\n__metadata:\r\n"], "yarn install --immutable", "yarn test"),
    (&["package.json=TESTED", "bun.lockb"], "bun install --frozen-lockfile", "bun run test"),
    (&["package.json={}", "bun.lock", "src/a.test.ts"], "bun install --frozen-lockfile", "bun test"),
    (&[r#"package.json={"packageManager": "yarn@1.22.0"}"#, "yarn.lock", "pnpm-lock.yaml"], "yarn install --frozen-lockfile", ""),
    (&[r#"package.json={"workspaces": ["p/*"]}"#, "package-lock.json", "p/a/package.json=TESTED"], "npm ci", "npm test --workspaces --if-present"),
    (&[r#"package.json={"workspaces": ["p/*"]}"#, "package-lock.json", "p/a/package.json=TESTED", r#"p/b/package.json={"scripts": {"test": "no test specified"}}"#], "npm ci", "cd p/a && npm test"),
    (&["package.json={}", "pnpm-lock.yaml", "pnpm-workspace.yaml=packages: ['p/**']", "p/a/b/package.json=TESTED"], "pnpm install --frozen-lockfile", "pnpm --recursive --no-bail test"),
    (&[r#"package.json={"workspaces": {"packages": ["./p/*", "!p/c"]}}"#, "yarn.lock", "p/a/package.json=TESTED", "p/b/package.json={}", "p/c/package.json=TESTED"], "yarn install --frozen-lockfile", "cd p/a && yarn test"),
    // Python
    (&["pyproject.toml=PROJECT[dependency-groups]\ndev = ['pytest']", "uv.lock"], "uv sync --locked", "uv run pytest"),
    (&["pyproject.toml=PROJECT[dependency-groups]\ntest = ['pytest']\ndocs = ['sphinx']", "uv.lock"], "uv sync --locked --group test", "uv run pytest"),
    (&["pyproject.toml=PROJECT[project.optional-dependencies]\ndev = ['pytest']", "uv.lock"], "uv sync --locked --extra dev", "uv run pytest"),
    (&["pyproject.toml=[tool.uv.workspace]", "uv.lock", "p/a/pyproject.toml=PROJECT", "p/a/test_a.py"], "uv sync --locked --all-packages && uv pip install pytest", "uv run pytest"),
    (&["pyproject.toml=PROJECT", "uv.lock", "a.py"], "uv sync --locked", ""),
    (&["pyproject.toml=[tool.poetry.group.dev.dependencies]\npytest = '*'", "poetry.lock"], "poetry install --no-interaction", "poetry run pytest"),
    (&["pyproject.toml=[tool.poetry.group.test]\noptional = true\n[tool.poetry.group.test.dependencies]\npytest = '*'", "a.py"], "poetry install --no-interaction --with test", "poetry run pytest"),
    (&["pyproject.toml=PROJECT", "tests/test_a.py"], "PIP -e . pytest", "python -m pytest"),
    (&["pyproject.toml=PROJECT[project.optional-dependencies]\ntests = ['pytest']\ndev = ['ruff']", "a.py"], "PIP -e \".[tests]\"", "python -m pytest"),
    (&["pyproject.toml=PROJECT[dependency-groups]\ntest = ['pytest', '--pre', {include-group = 'b'}]\nb = ['six', {include-group = 'test'}]", "a.py"], "PIP -e . pytest six", "python -m pytest"),
    (&["setup.py=setup(extras_require={'test': ['mock']})", "a_test.py"], "PIP -e \".[test]\" pytest", "python -m pytest"),
    (&["requirements.txt", "requirements-dev.txt=pytest", "requirements-docs.txt", "a.py"], "PIP -r requirements.txt -r requirements-dev.txt", "python -m pytest"),
    (&["requirements/testing.txt=# not pytest\nmock", "test_a.py"], "PIP -r requirements/testing.txt pytest", "python -m pytest"),
    (&["requirements.txt=django", "manage.py"], "PIP -r requirements.txt", "python manage.py test"),
    (&["requirements.txt=mkdocs"], "", ""),
    (&["pyproject.toml=[tool.ruff]", "a.py"], "", ""),
    // Rust and Go
    (&["Cargo.toml", "Cargo.lock", "crates/a/Cargo.toml", "fuzz/Cargo.toml", "fuzz/Cargo.lock"], "cargo fetch --locked", "cargo test --workspace --no-fail-fast"),
    (&["Cargo.toml"], "cargo fetch", "cargo test --workspace --no-fail-fast"),
    (&["go.mod", "tools/go.mod", "tools/go.sum"], "go mod download", "go test ./..."),
    (&["go.mod", "vendor/modules.txt", "vendor/a/go.mod"], "", "go test ./..."),
    (&["go.work", "a/go.mod", "b/go.mod"], "(cd a && go mod download) && (cd b && go mod download)", "cd a && go test ./...; cd b && go test ./..."),
    // Several
    (&["go.mod", "my web/package.json=TESTED", "my web/package-lock.json"], "go mod download && (cd \"my web\" && npm ci)", "go test ./...; cd \"my web\" && npm test"),
    (&["api/requirements.txt", "api/test_a.py"], "cd api && PIP -r requirements.txt pytest", "cd api && .venv/bin/python -m pytest"),
    (&["Cargo.toml", "docs/package.json=TESTED", "scripts/requirements.txt", "scripts/a.py", ".github/a/package.json=TESTED"], "cargo fetch", "cargo test --workspace --no-fail-fast"),
];

#[test]
fn each_project_gets_its_set_up_and_suites() {
    for (files, setup, suites) in PROJECTS {
        let stack = stack(files);
        let found = stack.setup().as_ref().map(line).unwrap_or_default();
        assert_eq!(found, setup.replace("PIP", PIP), "{files:?}");
        let found: Vec<_> = stack.suites().iter().map(line).collect();
        assert_eq!(found.join("; "), *suites, "{files:?}");
    }
}

#[test]
fn a_workspace_names_its_lock_its_folders_and_its_inputs() {
    let stack = stack(&[
        r#"web/package.json={"workspaces": ["a"], "scripts": {"prepare": "husky || true"}}"#,
        "web/package-lock.json",
        "web/a/package.json=TESTED",
        "web/a/index.js",
        "web/patches/left-pad.patch",
        "Cargo.toml",
    ]);
    assert_eq!(
        stack.origin(),
        "cargo, from Cargo.toml; npm, from web/package-lock.json"
    );
    assert!(stack.locks().eq(["Cargo.lock", "web/package-lock.json"]));
    assert!(stack.installs().eq(["web/node_modules", "web/a/node_modules"]));
    assert!(stack.builds().eq(["target"]));
    let web = stack.packages().last().unwrap();
    assert!(!web.reads_sources);
    assert_eq!(
        web.inputs.join(" "),
        "web/a/package.json web/package-lock.json web/package.json web/patches/left-pad.patch"
    );
}

#[test]
fn an_install_that_builds_or_copies_sources_may_read_any_file() {
    for files in [
        &[r#"package.json={"scripts": {"prepare": "husky && tsc"}}"#][..],
        &["package.json={}", "binding.gyp"],
        &[r#"package.json={"dependencies": {"a": "file:a"}}"#, "yarn.lock"],
        &["requirements.txt=./lib", "a.py"],
        &["pyproject.toml=[tool.uv.sources]\na = {path = 'a'}", "uv.lock"],
    ] {
        assert!(stack(files).packages().next().unwrap().reads_sources, "{files:?}");
    }
}

#[test]
fn a_dependency_outside_the_repository_is_named() {
    for files in [
        &["Cargo.toml=[dependencies]\na.path = '../dep'\nb = {path = 'x/../b'}"][..],
        &[r#"package.json={"dependencies": {"a": "file:../dep", "b": "1"}}"#],
        &["go.mod=replace a => ../dep\nreplace b => ./b\nreplace c => d v1"],
        &["requirements.txt=-e ../dep\r\n-e .\r\n", "a.py"],
        &["pyproject.toml=[tool.poetry.dependencies]\na.path = '../dep'", "a.py"],
    ] {
        assert_eq!(stack(files).packages().next().unwrap().outside, ["../dep"], "{files:?}");
    }
    let inner = stack(&["a/go.mod=replace b => ../b"]);
    assert!(inner.packages().all(|package| package.outside.is_empty()));
}
