//! What a new user meets.

use crate::support::{Dir, PLAN, plan_of, row};

/// A project that has never had a plan.
fn project() -> Dir {
    let repo = Dir::repo(PLAN);
    repo.git(&["mv", "PLAN.md", "README.md"]);
    repo.commit("Begin");
    repo
}

fn ready(repo: &Dir) -> usize {
    let listed = repo.shadow("list --state ready --json").ok().json();
    listed["rows"].as_array().unwrap().len()
}

#[test]
fn add_starts_a_plan_and_gives_a_task_the_suite() {
    let repo = project();
    repo.shadow("add 'typos are forgiven' --commit")
        .ok()
        .says("a new PLAN.md")
        .says("no test suite was found");
    repo.write("shadow.yaml", "accept:\n  suite: make test\n");
    repo.shadow("add 'hits are ranked'").ok().says("make test");
    repo.write("TODO.md", "- [x] Pick a name\n- [ ] Page the hits\n");
    repo.shadow("import TODO.md").ok();
    let plan = repo.read("PLAN.md");
    assert_eq!(plan.matches("| proof: cmd make test").count(), 2, "{plan}");
    assert_eq!(ready(&repo), 3);
    assert_eq!(repo.git(&["show", "HEAD:PLAN.md"]).matches("[pending]").count(), 1);
    repo.shadow("add x --proof ''").exits(2);
}

#[test]
fn no_row_is_written_or_made_to_wait_unasked() {
    let repo = project();
    repo.shadow("init").ok();
    assert_eq!(ready(&repo), 0);
    repo.shadow("add one --milestone 'M1 - search works'").ok();
    repo.shadow("add two --milestone M1").ok();
    repo.shadow("add three").ok().says("M1 - search works");
    repo.write("TODO.md", "## Launch\n- [ ] Write the guide\n- [ ] Announce it\n");
    repo.shadow("import TODO.md").ok();
    assert_eq!(ready(&repo), 5);
    assert!(!repo.read("PLAN.md").contains("(DoD)"));
    repo.shadow("lint").ok().prints("clean");
    repo.shadow("claim --next --by me").ok().prints("RESUME:").omits("Loop");
}

#[test]
fn a_row_that_is_put_first_is_taken_first_with_what_it_waits_for() {
    let repo = Dir::repo(plan_of([row(0), row(1), row(2), format!("{} | needs: ~0002", row(3))]));
    repo.shadow("edit 0001 --first").ok();
    repo.shadow("edit 0003 --first").ok();
    repo.shadow("edit 0003 --first").ok().prints("already so");
    for (seat, row) in [("a", "~0002"), ("b", "~0001"), ("c", "~0000")] {
        assert_eq!(
            repo.shadow(&format!("throw --next --by {seat} --json")).ok().json()["row"],
            row
        );
    }
}

#[test]
fn only_a_person_marks_a_chore() {
    let repo = Dir::repo(PLAN);
    repo.write("TODO.md", "- [ ] Upgrade the linter\n");
    let lines = [
        "add tidy --chore",
        "import TODO.md --chore",
        "edit bb22 --chore",
        "edit cc33 --allow already-green",
    ];
    for variable in ["CLAUDE_CODE_SESSION_ID", "CLAUDECODE", "CODEX_THREAD_ID", "SHADOW_ROW"] {
        for line in lines {
            repo.with(variable, "1")
                .shadow(line)
                .exits(1)
                .says("only a person")
                .omits(variable);
        }
    }
    assert_eq!(repo.read("PLAN.md"), PLAN);
    for line in lines {
        repo.shadow(line).ok();
    }
    assert_eq!(repo.read("PLAN.md").matches("| allow: already-green").count(), 4);
    repo.with("CODEX_THREAD_ID", "1").shadow("edit bb22 --allow ''").ok();
}

#[test]
fn init_names_the_agents_files_that_would_not_work() {
    let repo = project();
    repo.write(".gitignore", ".claude/\n");
    let commented = "{\n  // ours\n  \"model\": \"opus\"\n}\n";
    repo.write(".claude/settings.json", commented);
    let said = repo
        .shadow("init --agents claude")
        .ok()
        .prints(".claude/settings.json is left alone: it has a comment")
        .prints("git ignores .claude/skills/git-shadow/SKILL.md");
    assert_eq!(repo.read(".claude/settings.json"), commented);
    let command = said.stdout.split('`').find(|part| part.starts_with("git add")).unwrap();
    repo.git(&command.split(' ').skip(1).collect::<Vec<_>>());
    repo.shadow("init --agents claude").ok().omits("git ignores");
}

#[test]
fn a_need_on_a_label_that_two_tasks_have_gets_a_warning() {
    let repo = project();
    repo.write(
        "tasks.md",
        "- [ ] T001 Index\n- [ ] T001 Rank\n- [ ] T002 Page (depends on T001)\n",
    );
    repo.shadow("import tasks.md")
        .ok()
        .says("names T001, which several tasks have");
}

#[test]
fn the_bare_command_gives_the_one_next_step() {
    let repo = project();
    repo.shadow("")
        .ok()
        .prints("has no plan yet")
        .prints("`git shadow add TASK --commit`");
    repo.write("TODO.md", "- [ ] Page the hits\n");
    repo.shadow("").ok().prints("`git shadow import TODO.md --commit`");
    repo.shadow("import TODO.md --proof 'cmd false'").ok();
    repo.shadow("").ok().prints("1 ready").prints("Next: commit PLAN.md");
    repo.commit("Plan");
    repo.shadow("").ok().prints("Next: `git shadow run`");
    repo.with("CODEX_THREAD_ID", "1")
        .shadow("")
        .ok()
        .prints("Next: `git shadow throw --next");
    repo.shadow("add 'it reads well' --proof 'gate editor'").ok();
    repo.shadow("")
        .ok()
        .prints("1 thing for you")
        .prints("Next: `git shadow status`");
}
