//! `run --examiner`, with scripts as the worker and the examiner.
//!
//! The project doubles a number. Its runner speaks TAP, and runs every script in `tests`.

use crate::agents::stand_in::StandIn;
use crate::support::{Dir, Run, eventually, plan_of};

const RUNNER: &str = r##"n=0; code=0
for test in tests/*.sh; do
    sh -n "$test" || exit 2
done
for test in tests/*.sh; do
    n=$((n + 1))
    if said=$(sh "$test" 2>&1); then echo "ok $n - $test"; else echo "not ok $n - $test"; echo "# $said"; code=1; fi
done
echo "1..$n"; exit $code
"##;
/// Right for small numbers only.
const SHALLOW: &str = "echo 'echo $(($1 * 2 % 100))' > double.sh";
const RIGHT: &str = "echo 'echo $(($1 * 2))' > double.sh";
const CATCH: &str =
    r#"echo 'test "$(sh double.sh 70)" = 140 || { echo seventy is wrong; exit 1; }' > tests/large_test.sh"#;
const PASSES: &str = r#"echo 'test "$(sh double.sh 3)" = 6' > tests/small_test.sh"#;
const RUN: &str = "run --engine claude --examiner breaker";

struct Scene {
    repo: Dir,
    worker: StandIn,
}

impl Scene {
    /// The worker's first try is shallow. `then` is each later one, and `examiner` each call of the examiner.
    fn new(then: &str, examiner: &str) -> Self {
        let repo = Dir::repo(plan_of([
            "- [pending] any number is doubled ~0000 | proof: cmd sh run-tests.sh | paths: double.sh",
            "  - even a large one",
        ]));
        repo.write("run-tests.sh", RUNNER);
        repo.write("double.sh", "echo 0\n");
        repo.write("tests/two_test.sh", "test \"$(sh double.sh 2)\" = 4\n");
        repo.write("shadow.yaml", "accept:\n  suite: sh run-tests.sh\n");
        repo.commit("Add the project");
        let body = format!("if once first; then {SHALLOW}; say 'Trust me.'; else {then}; fi");
        let worker = StandIn::new(&repo, "claude", &body);
        repo.git(&["config", "shadow.engine.breaker.command", "breaker"]);
        let scene = Self { repo, worker };
        scene.examine_with(examiner);
        scene
    }

    fn examine_with(&self, body: &str) {
        let root = self.repo.root();
        let script = format!(
            "cat >> '{0}/prompts'; git log >> '{0}/prompts'; echo >> '{0}/exams'\n{body}\necho Large numbers wrap.",
            root.text()
        );
        root.script("bin/breaker", &script);
    }

    fn exams(&self) -> usize {
        self.repo.root().read("exams").len()
    }

    fn receipt(&self) -> String {
        let plan = self.repo.read("PLAN.md");
        plan.lines()
            .find(|line| line.contains("PROOF"))
            .unwrap_or_default()
            .to_owned()
    }

    fn tests(&self) -> String {
        self.repo
            .git(&["ls-files", "tests"])
            .replace("tests/", "")
            .replace('\n', " ")
    }
}

#[test]
fn a_true_catch_is_mended_and_lands_with_its_test_and_no_other() {
    let scene = Scene::new(
        &format!("{RIGHT}; say Mended."),
        &format!("test -e tests/large_test.sh || {CATCH}; {PASSES}"),
    );
    scene.repo.shadow(RUN).ok();
    assert_eq!(
        (scene.exams(), scene.tests()),
        (2, "large_test.sh two_test.sh".to_owned())
    );
    let receipt = scene.receipt();
    assert!(
        receipt.contains("examined by breaker, 3 tests ran and 1 caught a fault (tests/large_test.sh)"),
        "{receipt}"
    );
    assert!(!receipt.contains("doubts"), "{receipt}");
    assert!(scene.worker.calls()[1].stdin.contains("tests/large_test.sh"));
    let prompts = scene.repo.root().read("prompts");
    assert!(prompts.contains("even a large one") && prompts.contains("+echo $(($1 * 2 % 100))"));
    assert!(!prompts.contains("Trust me"), "{prompts}");
    scene.repo.shadow("report").ok().prints("examined by breaker");
}

#[test]
fn a_catch_that_is_not_mended_waits_whatever_the_worker_does_to_the_test() {
    for then in [":", "rm tests/large_test.sh", "echo true > tests/large_test.sh"] {
        let scene = Scene::new(&format!("{then}; say Done."), CATCH);
        scene.repo.shadow(RUN).exits(1).prints("tests/large_test.sh");
        assert_eq!(scene.receipt(), "");
        let kept = scene.repo.git(&["show", "shadow-run/0000:tests/large_test.sh"]);
        assert!(kept.contains("140"), "{then}");
        // A later run holds the work to it too, with no examiner.
        scene.repo.shadow("run 0000 --engine claude").exits(1);
    }
}

#[test]
fn a_disputed_test_waits_for_a_person_who_sees_both_sides_and_can_overrule_it() {
    let dispute =
        r#"ending '{"status":"blocked","summary":"","question":"Two digits are all we show.","follow_ups":[]}'"#;
    let scene = Scene::new(dispute, CATCH);
    scene.repo.shadow(RUN).exits(1);
    let report = scene.repo.shadow("report").ok().prints("tests/large_test.sh");
    report
        .prints("the examiner: Large numbers wrap.")
        .prints("the worker: Two digits")
        .prints("seventy is wrong");
    scene.repo.shadow("diff 0000").ok().prints("140");
    scene.repo.shadow("approve 0000").ok();
    assert_eq!(scene.tests(), "two_test.sh");
    assert!(scene.receipt().contains("1 overruled"));
}

#[test]
fn nothing_but_a_new_test_that_fails_twice_stops_the_work() {
    let flaky = r#"echo '! mkdir "$(dirname "$(command -v breaker)")/../flaked"' > tests/flaky_test.sh"#;
    for examiner in [
        "echo This is plainly wrong.",
        "echo 'if then' > tests/broken_test.sh",
        flaky,
        "echo 'exit 1' > double.sh; echo 'exit 1' > tests/two_test.sh; echo 'exit 1' > run-tests.sh",
        "ln -s /etc/passwd tests/link_test.sh",
    ] {
        println!("{examiner}");
        let scene = Scene::new("exit 1", examiner);
        scene.repo.shadow(RUN).ok();
        assert_eq!((scene.exams(), scene.tests()), (1, "two_test.sh".to_owned()));
        assert!(scene.receipt().contains("0 caught") && scene.repo.read("double.sh").contains("% 100"));
        assert_eq!(scene.repo.root().has("flaked"), examiner == flaky);
    }
}

#[test]
fn a_test_that_hangs_or_does_not_load_hides_no_catch_beside_it() {
    let others = "echo 'sleep 600' > tests/hang_test.sh; echo 'if then' > tests/broken_test.sh";
    let examiner = format!("test -e tests/large_test.sh || {{ {CATCH}; {others}; }}");
    let scene = Scene::new(&format!("{RIGHT}; say Mended."), &examiner);
    scene
        .repo
        .write("shadow.yaml", "accept:\n  suite: sh run-tests.sh\n  timeout: 8s\n");
    scene.repo.commit("Wait less");
    scene.repo.shadow(RUN).ok();
    assert_eq!(scene.tests(), "large_test.sh two_test.sh");
}

#[test]
fn work_that_could_not_be_examined_waits_and_is_examined_by_the_next_run() {
    for (examiner, said) in [
        ("exit 3", "could not be examined"),
        ("echo 'usage limit reached' >&2; exit 1", "limit"),
    ] {
        let scene = Scene::new("exit 1", examiner);
        let first = scene.repo.shadow(RUN);
        assert!(first.code != Some(0) && (first.stdout + &first.stderr).contains(said));
        assert_eq!(scene.receipt(), "");
        scene.examine_with(PASSES);
        scene.repo.shadow(&format!("{RUN} 0000")).ok();
        assert!(scene.receipt().contains("1 test ran") && scene.worker.calls().len() == 1);
    }
}

#[test]
fn an_examination_holds_up_no_other_row_and_a_kill_during_it_skips_nothing() {
    let scene = Scene::new(&format!("{RIGHT}; say Mended."), "sleep 600");
    let repo = &scene.repo;
    repo.shadow("add 'it is described' --proof 'cmd test -f NOTES.md' --paths NOTES.md --commit")
        .ok();
    let body = format!(
        r#"if [ "$row" != 0000 ]; then touch NOTES.md; elif once first; then {SHALLOW}; else {RIGHT}; fi; say Done."#
    );
    StandIn::new(repo, "claude", &body);
    repo.kill_group_when(&format!("{RUN} --jobs 2"), || {
        eventually("the other row lands", || {
            repo.root().has("exams") && repo.has("NOTES.md")
        });
    });
    assert!(scene.receipt().contains("not examined, as it changes no code"));
    scene.examine_with(&format!("test -e tests/large_test.sh || {CATCH}"));
    repo.shadow(&format!("{RUN} --jobs 2")).ok();
    assert_eq!(scene.tests(), "large_test.sh two_test.sh");
}

#[test]
fn each_engine_is_examined_at_most_twice_and_the_examiner_is_paid_from_the_budget() {
    let endless = r#"echo 'test -e "mended-$(basename "$0")"' > "tests/n$(ls tests | wc -l | tr -d ' ')_test.sh""#;
    let scene = Scene::new(
        "for test in tests/n*; do touch \"mended-${test#tests/}\"; done; say Mended.",
        endless,
    );
    scene.repo.shadow("edit 0000 --paths '**' --commit").ok();
    scene.repo.shadow(RUN).exits(1);
    assert_eq!((scene.exams(), scene.worker.calls().len()), (2, 2));

    let scene = Scene::new("exit 1", ":");
    let body = format!(
        r#"if grep -q 'the examiner of' "$call/stdin"; then {CATCH}; say Caught. 0.5; else {SHALLOW}; say Done. 0.25; fi"#
    );
    let claude = StandIn::new(&scene.repo, "claude", &body);
    let ran = Run::of(&mut scene.repo.shadow_command("run --examiner claude --max-usd 0.7 --json")).json();
    assert_eq!((&ran["stopped"], &ran["cost_usd"]), (&"budget".into(), &0.75.into()));
    assert_eq!(claude.calls().len(), 2);
}

#[test]
fn check_gives_the_failing_tests_of_any_branch_as_a_patch() {
    let scene = Scene::new("exit 1", &format!("{CATCH}; {PASSES}"));
    let repo = &scene.repo;
    repo.git(&["switch", "-qc", "topic"]);
    repo.write("double.sh", "echo $(($1 * 2 % 100))\n");
    repo.commit("Double any number");
    let checked = repo
        .shadow("check --examiner breaker")
        .exits(1)
        .prints("seventy is wrong");
    assert!(repo.root().read("prompts").contains("  Double any number"));
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
    Run::fed(repo.command("git").arg("apply"), checked.stdout).ok();
    assert_eq!(repo.git(&["status", "--porcelain"]), "?? tests/large_test.sh");

    repo.write("double.sh", "echo $(($1 * 2))\n");
    repo.commit("Mend it");
    repo.shadow("check --examiner breaker --about 'twice as much'")
        .ok()
        .prints("1 test ran and 0 caught");
    assert!(repo.root().read("prompts").contains("  twice as much"));
    scene.examine_with("exit 3");
    assert_ne!(repo.shadow("check --examiner breaker").code, Some(0));
}

#[test]
fn a_grave_finding_that_outlasts_a_second_try_waits_for_a_person() {
    let repo = Dir::repo(plan_of([crate::support::row(0)]));
    let finding = r#"{"findings":[{"severity":"high","file":"0000.txt","line":1,"message":"It is empty."}]}"#;
    let body = format!(
        r#"if [ -n "$row" ] && grep -q 'Do the one task' "$call/stdin"; then touch 0000.txt; say Done.; else ending '{finding}'; fi"#
    );
    StandIn::new(&repo, "claude", &body);
    repo.shadow("run --review")
        .exits(1)
        .prints("to approve")
        .prints("It is empty.");
    assert!(!repo.has("0000.txt"));
    repo.shadow("approve 0000").ok();
}
