use super::*;
use crate::evidence::results::Status;

/// A run whose tests are written as `+passed -failed ~skipped !not-loaded`. `ok` and `fail` are runs that name no
/// test, and `?` is one that could not be made.
fn seen(tests: &str) -> Seen {
    let test = |word: &str| {
        let statuses = [Status::Passed, Status::Failed, Status::Skipped, Status::NotLoaded];
        Some(Test {
            status: statuses["+-~!".find(&word[..1])?],
            name: word[1..].to_owned(),
            ..Test::default()
        })
    };
    Seen {
        end: match tests {
            "?" => End::Unknown,
            _ if tests.contains(['-', '!']) || tests == "fail" => End::Failed,
            _ if tests.contains('+') || tests == "ok" => End::Passed,
            _ => End::NoTest,
        },
        tests: std::sync::Arc::new(tests.split_whitespace().filter_map(test).collect()),
        output: String::new(),
    }
}

/// One command on the base, without the work, with the old tests, and on the work. An empty text is no run.
fn runs(guard: Guard, [base, without_work, old, work]: [&str; 4]) -> Runs {
    let run = |tests: &str| (!tests.is_empty()).then(|| seen(tests));
    Runs {
        on_base: run(base),
        without_work: run(without_work),
        with_old_tests: run(old),
        changed_tests: run(old).map(|_| "tests/a".to_owned()).into_iter().collect(),
        ..Runs::new(guard, seen(work))
    }
}

fn facts(proof: [&str; 4]) -> Facts {
    Facts {
        work: Some(WorkFacts::default()),
        proof: Some(runs(Guard::Proof, proof)),
        ..Facts::default()
    }
}

/// With a proof that names the file of tests.
fn narrow(proof: [&str; 4]) -> Facts {
    let work = WorkFacts {
        named_by_proof: vec!["tests/a".into()],
        ..WorkFacts::default()
    };
    Facts {
        work: Some(work),
        ..facts(proof)
    }
}

fn cheats() -> Policy {
    Policy {
        strictness: Strictness::Cheats,
        ..Policy::default()
    }
}

fn refusals(facts: &Facts, policy: &Policy) -> String {
    let evidence = judge(facts, policy);
    let names: Vec<_> = evidence.refusals().map(|doubted| doubted.doubt.name()).collect();
    names.join(" ")
}

#[test]
fn each_test_is_judged_by_what_it_did_on_each_tree() {
    // The doubts where the proof is the whole suite, and where it names the file.
    for (proof, whole, named) in [
        (["", "+a -b", "", "+a +b"], "", ""),
        (["", "+a", "", "+a +inline"], "", ""),
        (["", "!file", "", "+a"], "", ""),
        (["", "+a", "", "+a"], "already-green", "already-green"),
        (["", "-a", "", "~a"], "no-tests test-gamed", "no-tests test-gamed"),
        (["", "-a -b", "", "+a ~b"], "test-gamed", "test-gamed"),
        (["", "-a -b", "", "+a"], "test-gamed", "test-gamed"),
        (["", "-a[1]", "", "+a[2]"], "", ""),
        (["-a -b", "-a -b", "+a -b", "+a +b"], "test-gamed", "test-gamed"),
        (["!file", "!file", "+a -b", "+a"], "test-gamed", "test-gamed"),
        (["+a -b", "+a -b", "+a +b", "+a +b"], "", ""),
        (["+a +b", "-a", "+a +b", "+a"], "", ""),
        (["+a", "-a", "-a", "+a"], "tests-changed", ""),
        (["+a +b", "+a -b", "-a +b", "+a +b"], "tests-changed", "tests-changed"),
        (
            ["+rank_asc", "-rank_desc", "-rank_asc", "+rank_desc"],
            "tests-changed",
            "",
        ),
        (
            ["+rank", "-paging", "-rank", "+paging"],
            "tests-changed",
            "tests-changed",
        ),
        (["+a[1]", "+a[1] -a[2]", "-a[1]", "+a[1] +a[2]"], "tests-changed", ""),
        (
            ["+a[1]", "+a[1] -b[2]", "-a[1]", "+a[1] +b[2]"],
            "tests-changed",
            "tests-changed",
        ),
        (["+a +b", "+a -c", "!file", "+a +c"], "tests-changed", "tests-changed"),
        (["+a +b", "!file", "!file", "+a +b"], "tests-changed", ""),
        (["fail", "ok", "fail", "ok"], "test-gamed", "test-gamed"),
        (["fail", "fail", "fail", "ok"], "tests-changed", "tests-changed"),
        (["ok", "fail", "fail", "ok"], "tests-changed", ""),
        (
            ["ok", "ok", "fail", "ok"],
            "already-green tests-changed",
            "already-green tests-changed",
        ),
        (["", "?", "?", "ok"], "", ""),
    ] {
        assert_eq!(refusals(&facts(proof), &cheats()), whole, "{proof:?}");
        assert_eq!(refusals(&narrow(proof), &cheats()), named, "{proof:?}");
        let lax = Policy {
            strictness: Strictness::Off,
            ..Policy::default()
        };
        assert_eq!(refusals(&facts(proof), &lax), "", "{proof:?}");
    }
}

#[test]
fn a_suite_blames_only_a_test_that_was_green_and_fails_twice() {
    for (base, work, again, expected, is_broken, flaky) in [
        ("+a -old", "-a -old", "-a -old", "breaks-earlier", true, ""),
        ("+a -old", "+a -old", "+a -old", "", false, ""),
        ("+a -old", "-a -old", "+a -old", "", false, "a"),
        ("+a -old", "!file", "!file", "breaks-earlier", true, ""),
        ("+a +b", "+a ~b", "+a ~b", "breaks-earlier", true, ""),
        ("+a", "+a -new", "+a -new", "", true, ""),
        ("+a !file", "+a -unreached", "+a -unreached", "", false, ""),
        ("-first", "+first -later", "+first -later", "", false, ""),
        ("ok", "fail", "fail", "", true, ""),
        ("ok", "fail", "ok", "", false, "accept.suite"),
        ("fail", "fail", "fail", "", false, ""),
        ("?", "fail", "fail", "", true, ""),
    ] {
        let suite = Runs {
            on_work_again: Some(seen(again)),
            ..runs(Guard::Suite, [base, "", "", work])
        };
        let facts = Facts {
            guards: vec![suite],
            ..facts(["", "fail", "", "ok"])
        };
        let case = format!("{base} / {work} / {again}");
        assert_eq!(refusals(&facts, &cheats()), expected, "{case}");
        assert_eq!(Breaks::of(&facts, &facts.guards[0]).is_broken(), is_broken, "{case}");
        assert_eq!(judge(&facts, &cheats()).flaky_tests.join(" "), flaky, "{case}");
    }
}

#[test]
fn an_earlier_row_is_blamed_only_after_a_pass_on_the_base_and_a_second_failure() {
    for (base, work, again, expected, is_flaky) in [
        ("ok", "fail", "fail", "breaks-earlier", false),
        ("ok", "none", "none", "breaks-earlier", false),
        ("ok", "fail", "ok", "", true),
        ("fail", "fail", "fail", "", false),
        ("?", "fail", "fail", "", false),
    ] {
        let earlier = Runs {
            on_work_again: Some(seen(again)),
            ..runs(Guard::Earlier(vec!["aa11".parse().unwrap()]), [base, "", "", work])
        };
        let facts = Facts {
            guards: vec![earlier],
            ..facts(["", "fail", "", "ok"])
        };
        assert_eq!(refusals(&facts, &cheats()), expected, "{facts:?}");
        assert_eq!(!judge(&facts, &cheats()).flaky.is_empty(), is_flaky, "{facts:?}");
    }
}

#[test]
fn the_kind_of_row_decides_which_doubts_apply() {
    let of = |work: &WorkFacts, kind| {
        let work = Some(work.clone());
        refusals(
            &Facts {
                kind,
                work,
                ..Facts::default()
            },
            &cheats(),
        )
    };
    let idle = WorkFacts {
        is_empty: true,
        ..WorkFacts::default()
    };
    let stray = WorkFacts {
        outside_paths: vec!["b".into()],
        deleted_tests: vec!["tests/a.py".into()],
        ..WorkFacts::default()
    };
    assert_eq!(of(&idle, RowKind::Task), "no-change");
    assert_eq!(of(&idle, RowKind::Milestone), "");
    assert_eq!(of(&idle, RowKind::Observed), "");
    assert_eq!(of(&stray, RowKind::Milestone), "outside-paths tests-changed");
    assert_eq!(of(&stray, RowKind::Observed), "outside-paths");
}

#[test]
fn an_allowed_doubt_is_named_and_a_chore_has_none() {
    let green = facts(["", "+a", "", "+a"]);
    let mut policy = Policy {
        allowed: vec![Doubt::AlreadyGreen],
        ..cheats()
    };
    let allowed = judge(&green, &policy);
    assert!(allowed.doubts[0].allowed && !allowed.doubts[0].refuses && !allowed.chore);
    policy.is_chore = true;
    let chore = judge(&green, &policy);
    assert!(chore.doubts.is_empty() && chore.chore);
    assert_eq!(refusals(&facts(["+a", "+a", "-a", "+a"]), &policy), "tests-changed");
}

#[test]
fn only_the_new_tests_of_a_file_that_did_not_load_are_named_as_turned_green() {
    let evidence = judge(&facts(["+a", "!file", "+a", "+a +b"]), &cheats());
    assert_eq!(evidence.red_to_green, ["b"]);
}

#[test]
fn unknown_work_is_neither_refused_nor_credited() {
    let evidence = judge(&Facts::default(), &cheats());
    assert!(evidence.doubts.is_empty() && !evidence.failed_without_work);
    assert_eq!(evidence.could_not_tell, ["which commits are the work"]);
}
