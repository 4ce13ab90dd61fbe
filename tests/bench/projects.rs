//! What proving a row costs on a project with real dependencies, beside a developer's own run of the suite.

#[path = "../outside/tools/computer.rs"]
mod computer;

use std::time::Duration;

use crate::measure::{Table, time};
use crate::stand_in::StandIn;
use crate::support::Dir;

const MODULES: usize = 20;
const ROWS: usize = 5;

struct Project {
    name: &'static str,
    /// Writes the manifests, and installs.
    start: &'static str,
    suite: &'static str,
    /// Adds the module and the test numbered `$n`.
    edit: &'static str,
}

const PROJECTS: [Project; 2] = [
    Project {
        name: "Cargo",
        start: "cargo init -q --lib --name sums --vcs none; echo target > .gitignore; : > src/lib.rs
            cargo add -q serde_json regex-lite",
        suite: "cargo test",
        edit: r##"echo "pub mod m$n;" >> src/lib.rs; mkdir -p tests/all; echo "mod t$n;" >> tests/all/main.rs
            echo 'pub fn show(x: u32) -> String { serde_json::json!([x]).to_string() }' > src/m$n.rs
            echo "#[test] fn shows() { assert_eq!(sums::m$n::show(1), \"[1]\"); }" > tests/all/t$n.rs"##,
    },
    Project {
        name: "npm",
        start: r#"echo '{"type": "module", "scripts": {"test": "vitest run"}}' > package.json; mkdir src tests
            echo node_modules > .gitignore; npm install --silent --no-audit --save-dev vitest@3 typescript@5"#,
        suite: "npm test",
        edit: r#"echo 'export const show = (x: number): string => JSON.stringify([x]);' > src/m$n.ts
            echo "import {test, expect} from 'vitest'; import {show} from '../src/m$n';
                  test('shows', () => expect(show(1)).toBe('[1]'));" > tests/t$n.test.ts"#,
    },
];

pub fn projects(table: &mut Table) {
    for project in PROJECTS {
        let repo = computer::repository();
        computer::sh(&repo, project.start);
        (0..MODULES).for_each(|n| project.edit(&repo, n));
        let tasks = (MODULES..MODULES + ROWS).map(|n| format!("- [ ] add module {n}\n"));
        repo.write("TODO.md", tasks.collect::<String>());
        repo.commit("Start the project");
        let developer = repo.clone_to("developer");
        let times = [project.proving(&repo), project.developers_wait(&developer)];
        let work = format!("`run`, all between two calls, {}", project.name);
        table.ratio(&work, "the suite after the same edit, warm", times, 4.0);
    }
}

impl Project {
    fn edit(&self, repo: &Dir, n: usize) {
        computer::sh(repo, &format!("n={n}; {}", self.edit));
    }

    /// From one row's call to the next one's.
    fn proving(&self, repo: &Dir) -> Duration {
        let number = r#"n=$(sed -n 's/^RESUME: .* add module \([0-9]*\).*/\1/p' "$call/stdin")"#;
        let engine = StandIn::new(repo, "claude", &format!("{number}; {}; say Done.", self.edit));
        repo.shadow("import TODO.md --commit").ok();
        repo.shadow("run").ok().prints(&format!("Landed {ROWS} of {ROWS}"));
        let started = |call: &crate::stand_in::Call| call.folder.join("stdin").metadata().unwrap().modified().unwrap();
        let starts: Vec<_> = engine.calls().iter().map(started).collect();
        later_median(starts.windows(2).map(|pair| pair[1].duration_since(pair[0]).unwrap()))
    }

    fn developers_wait(&self, repo: &Dir) -> Duration {
        computer::sh(repo, "test ! -f package.json || npm ci --silent --no-audit");
        later_median((MODULES..MODULES + ROWS - 1).map(|n| {
            self.edit(repo, n);
            let mut suite = repo.command("sh");
            suite.args(["-c", self.suite]);
            time(suite)
        }))
    }
}

/// The first is cold, and is left out.
fn later_median(times: impl Iterator<Item = Duration>) -> Duration {
    let mut times: Vec<_> = times.collect::<Vec<_>>().split_off(1);
    times.sort();
    times[times.len() / 2]
}
