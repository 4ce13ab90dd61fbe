//! With no settings, a checklist becomes merged work in a small project of each tool that is detected.

mod computer;
mod environments;
mod projects;

use crate::stand_in::StandIn;
use computer::{repository, sh};
use projects::Tool;

/// The engine does the first task well. For the second it also breaks `double`, which another file tests.
fn drains_a_checklist(tool: Tool) {
    let repo = repository();
    tool.start(&repo);
    repo.write("TODO.md", "- [ ] add triple\n- [ ] add quadruple\n");
    repo.commit("Start the project");
    let works = repo.root().at("works");
    tool.write_code(&works.at("triple"), &[("double", 2), ("triple", 3)]);
    tool.write_test(&works.at("triple"), "triple", 30);
    tool.write_code(
        &works.at("quadruple"),
        &[("double", 0), ("triple", 3), ("quadruple", 4)],
    );
    tool.write_test(&works.at("quadruple"), "quadruple", 40);
    let task = r#"$(sed -n 's/^RESUME: .* add \([a-z]*\).*/\1/p' "$call/stdin")"#;
    StandIn::new(
        &repo,
        "claude",
        &format!("cp -R {}/{task}/. .; say Done.", works.text()),
    );

    repo.shadow("import TODO.md --commit").ok();
    let run = repo.shadow("run").exits(1).prints("Landed 1 of 2");
    let run = run.says(&format!("{}, from ", tool.name()));
    run.omits("before any work");
    let plan = repo.read("PLAN.md");
    assert!(plan.contains("[completed] add triple") && plan.contains("[pending] add quadruple"));
    let landed = repo.git(&["diff", "--name-only", "HEAD~2"]);
    assert_eq!(landed.lines().count(), 3, "{landed}");
    assert_eq!(repo.git(&["status", "-s", "--ignored"]), "");
}

macro_rules! each_drains_a_checklist {
    ($($test:ident: $tool:ident),+) => {$(
        #[test]
        fn $test() {
            drains_a_checklist(Tool::$tool);
        }
    )+};
}
each_drains_a_checklist!(uv: Uv, poetry: Poetry, pip: Pip, npm: Npm, pnpm: Pnpm, yarn: Yarn, bun: Bun, cargo: Cargo, go: Go);
