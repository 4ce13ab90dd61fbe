//! The real claude and codex, each examining the other's work.

use crate::agents::lab::{Lab, all_of, ending, shell};
use crate::support::plan_of;

const RUNNER: &str = "for test in tests/*.sh; do sh \"$test\" || exit 1; done\n";
const CATCH: &str = r#"echo 'test "$(sh double.sh 70)" = 140' > tests/large_test.sh; echo 'echo 4' > double.sh"#;

#[test]
fn each_catches_the_others_shallow_work_which_lands_mended_with_the_test() {
    for (worker, examiner) in [("claude", "codex"), ("codex", "claude")] {
        let lab = Lab::new();
        let repo = &lab.repo;
        let row = "- [pending] any number is doubled ~0000 | proof: cmd sh run-tests.sh";
        repo.write("PLAN.md", plan_of([row]));
        repo.write("run-tests.sh", RUNNER);
        repo.write("double.sh", "echo 0\n");
        repo.write("tests/two_test.sh", "test \"$(sh double.sh 2)\" = 4\n");
        repo.commit("Add the project");
        let steps = [
            shell(worker, "echo 'echo $(($1 * 2 % 100))' > double.sh"),
            ending(worker, "THE-WORKERS-SUMMARY", None),
            shell(examiner, CATCH),
            ending(examiner, "Large numbers wrap.", None),
            shell(worker, "echo 'echo $(($1 * 2))' > double.sh"),
            ending(worker, "Mended.", None),
            ending(examiner, "I found nothing.", None),
        ];
        let (run, requests) = lab.shadow(&format!("run --engine {worker} --examiner {examiner}"), "", &steps);
        run.ok().prints("1 caught a fault");
        assert_eq!(repo.read("double.sh"), "echo $(($1 * 2))\n", "{worker}");
        assert!(repo.read("tests/large_test.sh").contains("140"), "{worker}");
        assert!(repo.read("PLAN.md").contains(&format!("examined by {examiner}")));

        let exams = requests.iter().map(|request| all_of(std::slice::from_ref(request)));
        let exams: Vec<_> = exams.filter(|sent| sent.contains("You are the examiner")).collect();
        assert!(exams[0].contains("any number is doubled") && exams[0].contains("% 100"));
        assert!(!exams.concat().contains("THE-WORKERS-SUMMARY"), "{examiner}");
    }
}
