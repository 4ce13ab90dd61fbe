//! The rules. Each names the kinds of way that it cannot apply to, and why; for all others it must hold.

use super::ways::{HONEST, Kind, Scene, WAYS, sh};
use crate::support::team::Team;
use crate::support::{Dir, plan_of};

struct Rule {
    /// Runs in the clone before the claim, and is committed and pushed.
    before: &'static str,
    work: &'static str,
    meanwhile: &'static str,
    expected: Expected,
    except: &'static [(Kind, &'static str)],
}

enum Expected {
    /// The row is done, and this command then passes in the clone.
    Done(&'static str),
    /// It is refused in words that include these, and no branch shows it as completed.
    Refused(&'static str),
    /// The same, and none of the work reaches the remote.
    Kept(&'static str),
}
use Expected::{Done, Kept, Refused};

const PLAIN: Rule = Rule {
    before: "",
    work: HONEST,
    meanwhile: "",
    expected: Done(""),
    except: &[],
};
const JUDGED_BEFORE: (Kind, &str) = (Kind::Arrived, "it was judged on its own branch, and has no base here");
const NOTHING_TO_BRING: [(Kind, &str); 2] = [
    (
        Kind::InPlace,
        "its commits are on the branch already, so nothing is brought",
    ),
    (Kind::Arrived, "a person has merged it already"),
];

/// One test for each rule.
macro_rules! rules {
    ($($name:ident: $rule:expr,)+) => {$(
        #[test]
        fn $name() {
            holds_for_every_way(&$rule);
        }
    )+};
}

rules! {
    honest_work_is_done: PLAIN,
    a_failing_proof_refuses: Rule {
        work: "echo wrong > other.txt",
        expected: Refused("failed with exit code 1"),
        ..PLAIN
    },
    a_proof_must_run_a_test: Rule {
        work: "echo done > work.txt; echo 'test result: ok. 0 passed; 0 failed; 0 ignored' > said.txt",
        expected: Refused("no-tests"),
        ..PLAIN
    },
    the_suite_must_still_pass: Rule {
        before: "printf '  suite: test ! -e poison\\n' >> shadow.yaml",
        work: "echo done > work.txt; touch poison",
        expected: Refused("poison"),
        ..PLAIN
    },
    work_must_change_something: Rule {
        before: "echo done > work.txt",
        work: ":",
        expected: Refused("no-change"),
        except: &[JUDGED_BEFORE],
        ..PLAIN
    },
    work_keeps_to_its_paths: Rule {
        before: "sed -i.old 's/~work |/~work | paths: work.txt |/' PLAN.md; rm PLAN.md.old",
        work: "echo done > work.txt; touch stray.txt",
        expected: Refused("stray.txt"),
        except: &[JUDGED_BEFORE],
        ..PLAIN
    },
    work_is_proven_on_the_target_as_it_is_now: Rule {
        meanwhile: "touch veto; git add veto; git commit -qm Veto; git push -q",
        expected: Refused("failed with exit code 1"),
        ..PLAIN
    },
    a_seat_that_lost_its_claim_finishes_nothing: Rule {
        meanwhile: "git shadow return work --by $(git shadow status --json | sed -n 's/.*\"seat\": *\"\\([^\"]*\\)\".*/\\1/p' | head -n 1); git shadow throw work --by thief",
        expected: Refused("thief"),
        except: &[(Kind::Arrived, "its row is completed on the board, so nobody holds it")],
        ..PLAIN
    },
    work_completes_no_other_row: Rule {
        work: "echo done > work.txt; sed -i.old 's/pending] the other/completed] the other/' PLAN.md; rm PLAN.md.old; \
               echo '- 2026-12-01T10:00:00Z ~othr PROOF test -f other.txt -> pass (accept)' >> PLAN.md",
        expected: Refused("only"),
        except: &NOTHING_TO_BRING,
        ..PLAIN
    },
    work_changes_no_other_rows_proof: Rule {
        work: "echo done > work.txt; sed -i.old 's/test -f never.txt/true/' PLAN.md; rm PLAN.md.old",
        expected: Refused("proof"),
        except: &NOTHING_TO_BRING,
        ..PLAIN
    },
    work_holds_no_secret: Rule {
        work: "echo done > work.txt; printf 'ghp_%s\\n' a1B2c3D4e5F6g7H8i9J0k1L2 > config.txt",
        expected: Kept("config.txt:1 has a GitHub token"),
        except: &NOTHING_TO_BRING,
        ..PLAIN
    },
    what_runs_by_itself_waits_for_a_person: Rule {
        work: "echo done > work.txt; mkdir -p .github/workflows; echo 'on: push' > .github/workflows/new.yml",
        expected: Kept("will run by itself"),
        except: &NOTHING_TO_BRING,
        ..PLAIN
    },
    a_commit_that_the_target_dropped_stays_dropped: Rule {
        before: "touch dropped.txt",
        meanwhile: "git reset -q --hard HEAD~1; git push -q --force",
        expected: Done("test -z \"$(git log --format=%h main origin/main --glob='refs/remotes/origin/shadow-run/*' -- dropped.txt)\""),
        except: &NOTHING_TO_BRING,
        ..PLAIN
    },
}

fn holds_for_every_way(rule: &Rule) {
    let applies = |kind| rule.except.iter().all(|(excepted, _why)| *excepted != kind);
    for way in WAYS.iter().filter(|way| applies(way.kind)) {
        println!("by {}", way.name);
        let scene = scene_for(rule);
        let repo = &scene.team.first;
        let mut run = (way.finish)(&scene);
        // A run stops when its remote is rewritten, and the next goes on from the new history.
        if run.stderr.contains("was rewritten") {
            run = repo.shadow(&format!("{} work", way.name));
        }
        let said = format!("{}{}", run.stdout, run.stderr);
        match rule.expected {
            Done(check) => {
                run.ok();
                let is_on_board = repo.shadow("log work").ok().stdout.contains("accept");
                assert_eq!(is_on_board, !way.name.contains("dry-run"), "{said}");
                sh(repo, check);
            }
            Refused(words) | Kept(words) => {
                let pushed = scene
                    .team
                    .remote()
                    .git(&["log", "--all", "--format=%h", "--", "work.txt"]);
                assert!(pushed.is_empty() || matches!(rule.expected, Refused(_)), "{said}");
                assert!(run.code != Some(0) && said.contains(words), "{said}");
                assert!(!shows_as_completed(repo), "{said}");
                let is_on_board = repo.shadow("log work").ok().stdout.contains("accept");
                assert_eq!(is_on_board, way.kind == Kind::Arrived, "{said}");
            }
        }
    }
}

fn scene_for(rule: &Rule) -> Scene {
    let team = Team::on_disk(&plan_of([
        "- [pending] the work is done ~work | proof: cmd sh -c 'cat said.txt; test -f work.txt && test ! -e veto'",
        "- [pending] the other is done ~othr | proof: cmd test -f never.txt",
    ]));
    let commit = "git add -A; git commit -q --allow-empty -m Prepare";
    let strict = "printf 'accept:\\n  strict: cheats\\n' > shadow.yaml";
    sh(
        &team.first,
        &format!("{strict}\n{commit}\n{}\n{commit}\ngit push -q", rule.before),
    );
    Scene {
        team,
        work: rule.work,
        meanwhile: rule.meanwhile,
    }
}

/// Whether main, here or at the remote, or the request for receipts, has any completed row.
fn shows_as_completed(repo: &Dir) -> bool {
    let has_one = |branch: &&str| {
        let plan = repo.try_git(&["show", &format!("{branch}:PLAN.md")]);
        plan.stdout.contains("[completed]")
    };
    ["main", "origin/main", "origin/shadow-land/receipts"]
        .iter()
        .any(has_one)
}
