use super::{PLAN, Plan, at, found, with};

#[track_caller]
fn check(cases: &[(&str, &str, &str)]) {
    for (old, new, expected) in cases {
        assert_eq!(found(&with(old, new)).join(", "), *expected, "{old:?} -> {new:?}");
    }
}

#[test]
fn the_sample_and_an_empty_plan_are_clean() {
    for text in [PLAN, &with(" (DoD)", ""), &crate::plan::empty("")] {
        assert_eq!(found(text), [""; 0]);
    }
}

#[test]
fn a_broken_row_is_never_skipped() {
    check(&[
        (" | proof: cmd make page", "", "9 PROOF-MISSING"),
        ("cmd make page", "", "9 PROOF-MISSING, 9 ROW-STYLE"),
        (
            "[pending] results page ~cc33 | proof: cmd make page",
            "[ ] results page",
            "9 PROOF-MISSING",
        ),
        (
            "[pending] results page ~cc33 | proof: cmd make page",
            "[todo] results page",
            "9 PROOF-MISSING",
        ),
        ("[pending] results", "[on hold] results", "9 ROW-SHAPE"),
        ("- [pending] results", "[pending] results", "9 ROW-SHAPE"),
        ("- [pending] results", "-[pending] results", "9 ROW-SHAPE"),
        ("- [pending] results", "1. [pending] results", "9 ROW-SHAPE"),
        ("[pending] results", "[pending results", "9 ROW-SHAPE"),
        ("[pending] results", "results", "9 ROW-SHAPE"),
        ("results page ~cc33", "~cc33", "9 ROW-SHAPE"),
        ("~cc33", "~cc3", "9 ROW-SHAPE"),
        (
            " ~cc33 | proof: cmd make page",
            " | proof: cmd make page | needs: ~aa11",
            "9 ROW-SHAPE",
        ),
        ("make page", "make page | proof: cmd make", "9 ROW-SHAPE"),
        ("make page", "make page | size: s | Size: m", "9 ROW-SHAPE"),
        ("## Tasks", "## Tasksets", "0 SECTION-MISSING, 7 ROWS-WITHOUT-TASKS"),
        ("~cc33", "~bb22", "9 ID-DUP"),
    ]);
}

#[test]
fn links_notes_and_examples_are_not_rows() {
    for line in [
        "- [design](docs/design.md) says why",
        "- [x](https://example.com)",
        "- [design][1] says why",
        "- [see the design] for why",
        "  - [ ] a note",
        "A row looks like `- [pending] text ~ab12 | proof: cmd true`.",
        "<!--\n- [pending] hidden\n-->",
        "~~~\n- [pending] hidden\n```\n~~~",
        "Heading\n=======",
    ] {
        assert_eq!(
            found(&with("\n## Progress", &format!("{line}\n\n## Progress"))),
            [""; 0],
            "{line}"
        );
    }
}

#[test]
fn proofs_are_judged_as_a_shell_would_split_them() {
    let proof = |new, expected| ("cmd make page", new, expected);
    check(&[
        proof("run make", "9 PROOF-CLASS"),
        proof("read the page", ""),
        proof("read it's <b> | c -> fine", ""),
        proof("cmd", "9 PROOF-UNPARSEABLE"),
        proof("cmd make 'page", "9 PROOF-UNPARSEABLE"),
        proof("cmd make a&&make b", "9 PROOF-SHELL-OPERATOR"),
        proof("cmd make a | grep b", "9 PROOF-SHELL-OPERATOR"),
        proof("cmd make $(x)", "9 PROOF-SHELL-OPERATOR"),
        proof(r#"cmd find . -exec grep "a|b" {} \;"#, ""),
        proof("cmd sh -c 'make | needs: x'", ""),
        proof("cmd true", "9 PROOF-TRIVIAL"),
        proof("cmd /bin/echo done", "9 PROOF-TRIVIAL"),
        proof("cmd sh -c 'exit 0'", "9 PROOF-TRIVIAL"),
        proof("cmd sh -c 'make || true'", "9 PROOF-TRIVIAL"),
        proof("cmd sh -c 'echo a && make'", ""),
        proof("cmd absent-tool", "9 PROOF-ARGV0"),
        proof("cmd python3 absent.py", "9 PROOF-SCRIPT"),
        proof("cmd python3 -m absent", ""),
    ]);
}

#[test]
fn needs_and_milestones_must_add_up() {
    check(&[
        ("needs: ~aa11", "needs: ~aa11 and more", "8 NEEDS-SHAPE"),
        ("needs: ~aa11", "needs: ~aa11 ~cc33", ""),
        ("needs: ~aa11", "needs: ~zz99", "8 NEEDS-DANGLE"),
        ("needs: ~aa11", "needs: ~bb22", "8 NEEDS-CYCLE"),
        ("needs: ~aa11", "needs: ~dd44", "8 NEEDS-CYCLE, 8 DOD-DEADLOCK"),
        ("make page", "make page | needs: ~dd44", "9 DOD-DEADLOCK"),
        ("~cc33", "~cc33 (DoD)", "7 DOD-COUNT"),
        (
            "[pending] search",
            "[completed] search",
            "10 DOD-EARLY, 10 COMPLETED-NO-PROOF",
        ),
    ]);
}

#[test]
fn progress_lines_have_their_shapes() {
    let line = |text: &str| {
        found(&format!(
            "{PLAN}- 2026-12-01T11:00:00Z {}\n",
            text.replace('\n', "\n- 2026-12-01T11:00:00Z ")
        ))
        .join(", ")
    };
    assert_eq!(line("~bb22 PROOF it passed"), "14 PROOF-RECEIPT-SHAPE");
    assert_eq!(line("~bb22 proof was flaky"), "");
    assert_eq!(line("SPIKE ~bb22 which? | ends: 2026-02-30"), "14 SPIKE-NO-END");
    assert_eq!(line("SPIKE ~bb22 which? | ends: 2026-12-02"), "");
    assert_eq!(
        line("SPIKE ~bb22 which? | ends: 2026-12-01"),
        "0 SHIP-OVER-OPEN-SPIKE, 14 SPIKE-EXPIRED-NO-DECISION"
    );
    assert_eq!(
        line("SPIKE ~bb22 which? | ends: 2026-12-01\nDECISION ~bb22 kill it"),
        ""
    );
    assert_eq!(
        line("SPIKE ~bb22 a | ends: 2027-01-01\nSPIKE ~bb22 b | ends: 2027-01-01"),
        "15 SPIKE-DUP"
    );
    assert_eq!(line("DECISION ~bb22 keep it"), "14 ORPHAN-DECISION");
    assert_eq!(found(&format!("{PLAN}- 2026-11-01T11:00:00Z late\n")), ["14 TS-ORDER"]);
}

#[test]
fn the_file_as_a_whole_is_judged() {
    check(&[
        ("Mode: ship", "Mode: fast", "3 MODE-ILLEGAL"),
        ("Mode: ship", "Mode: ship\n- Priority: high", "4 PRIORITY-RANGE"),
        (
            "## Progress",
            "## Deferred\n- later | wake:\n## Progress",
            "13 DEFER-NO-WAKE",
        ),
        (
            "## Progress",
            "## Deferred\n- later\n  - why\n  | wake: asked for\n## Progress",
            "",
        ),
        ("## Brief", "## Deferred\n## Brief", "0 SECTION-ORDER"),
        (
            "\n## Progress",
            "<<<<<<< ours\na\n=======\n>>>>>>> theirs\n## Progress",
            "11 CONFLICT-MARKER, 13 CONFLICT-MARKER, 14 CONFLICT-MARKER",
        ),
        ("## Tasks", "<!--\n## Tasks", "5 FENCE-UNCLOSED"),
        ("results page", &"é".repeat(2000), "9 READ-FIT"),
        ("results page", &"é".repeat(1900), ""),
    ]);
}

#[test]
fn no_finding_repeats_a_secret() {
    let key = format!("ghp_{}", "a1B2".repeat(9));
    let text = with("cmd make page", &format!("{key} x | needs: {key}"));
    assert_eq!(
        found(&text),
        ["9 PROOF-CLASS", "9 NEEDS-SHAPE", "9 PLAN-SECRET", "9 ROW-STYLE"]
    );
    assert!(!format!("{:?}", Plan::parse(&text).health(at(9))).contains("a1B2"));
}

#[test]
fn a_finding_stops_only_the_rows_that_it_concerns() {
    let stopped = |text: String| {
        let plan = Plan::parse(&text);
        let health = plan.health(at(9));
        let rows = plan.rows().iter().filter(|row| health.stops(row).is_some());
        rows.map(|row| row.id.to_string()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(stopped(with("Mode: ship", "Mode: fast")), "");
    assert_eq!(stopped(with("needs: ~aa11", "needs: ~zz99")), "~bb22");
    assert_eq!(stopped(with("needs: ~aa11", "needs: ~dd44")), "~bb22 ~dd44");
    assert_eq!(stopped(with("~cc33", "~bb22")), "~bb22 ~bb22");
    assert_eq!(stopped(with("[pending] results", "[doing] results")), "~dd44");
    assert_eq!(
        stopped(format!("{PLAN}- 2026-12-01T11:00:00Z ~cc33 PROOF done\n")),
        "~cc33"
    );
    assert_eq!(stopped(format!("{PLAN}```\n")), "~aa11 ~bb22 ~cc33 ~dd44");
}
