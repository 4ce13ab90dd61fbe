use super::*;

fn read(output: &str) -> TestResults {
    let mut reader = OutputReader::new(Path::new("/checkout"));
    for piece in output.as_bytes().chunks(7) {
        reader.read(Stream::Stdout, piece);
    }
    reader.finish()
}

fn listed(output: &str) -> String {
    let shown = |test: &Test| format!("{}: {:?}", test.name, test.status);
    read(output).iter().map(shown).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_pass_without_a_test_is_seen() {
    for output in [
        "test result: ok. 0 passed; 0 failed; 2 ignored; 0 measured; 5 filtered out; finished in 0.00s",
        "ok  \texample.com/a\t0.002s [no tests to run]\n?   \texample.com/b\t[no test files]\n",
        "\x1b[33m===== \x1b[1m2 skipped\x1b[0m, 1 warning in 0.01s =====\x1b[0m\n",
        "3 tests collected in 0.01s\n",
        "Ran 2 tests in 0.000s\n\nOK (skipped=2)\n",
        "No tests found, exiting with code 0\n",
        "Tests:       2 skipped, 2 total\n",
        "      Tests  1 skipped (1)\n",
        "# tests 1\n# pass 0\n# fail 0\n# skipped 1\n",
        "  0 passing (1ms)\n  1 pending\n",
        "[WARNING] Tests run: 2, Failures: 0, Errors: 0, Skipped: 2\n",
        "> Task :test NO-SOURCE\n",
        "web:test: Tests:       2 skipped, 2 total\n",
        "No projects matched the filters in \"/checkout\"\n",
        "TAP version 13\n\n1..0\n",
        "=== RUN   TestA\n--- SKIP: TestA (0.00s)\nPASS\nok  \ta\t0.1s\n",
        // These stop before their end.
        "running 2 tests\ntest a ... ok\n",
        "=== RUN   TestA\n--- PASS: TestA (0.00s)\nok  \ta\t0.1s\n",
        "1..2\nok 1 a\n",
        "1 example, 0 failures, 1 pending\n",
        "0 runs, 0 assertions, 0 failures, 0 errors, 0 skips\n",
    ] {
        assert!(read(output).ran_no_test(true), "{output}");
    }
}

#[test]
fn one_test_anywhere_or_no_summary_is_no_doubt() {
    for output in [
        "",
        "ok 1 file copied\n✔ built (12ms)\n",
        "0 errors, 2 warnings in 1.2s\n",
        "all good\n0 errors found\n0 files skipped\n",
        "test result: ok. 1 passed; 0 failed; 0 ignored\ntest result: ok. 0 passed; 0 failed; 0 ignored\n",
        "?   \texample.com/b\t[no test files]\nok  \texample.com/a\t(cached)\n",
        "1 passed, 9 skipped in 61.20s (0:01:01)\n",
        "Ran 3 tests in 0.000s\n\nOK (skipped=2)\n",
        "Tests:       2 skipped, 1 passed, 3 total\n",
        "ℹ pass 2\nℹ fail 0\n",
        "> Task :a:test NO-SOURCE\n> Task :b:test\n",
        "2 examples, 0 failures, 1 pending\n",
    ] {
        assert!(!read(output).ran_no_test(true), "{output}");
    }
}

#[test]
fn a_failure_is_put_down_to_a_missing_test_only_when_the_runner_says_so() {
    let ran_no_test = |output| read(output).ran_no_test(false);
    assert!(ran_no_test("ERROR: not found: a.py::test_b\nno tests ran in 0.01s\n"));
    assert!(ran_no_test("error: no test target named `b`\n"));
    assert!(ran_no_test(
        "AttributeError: type object 'T' has no attribute 'test_b'\nRan 1 test in 0.0s\n"
    ));
    assert!(ran_no_test("ERROR: not found: a.py::test_b\n1 warning in 0.01s\n"));
    assert!(ran_no_test("make: *** No rule to make target 'lint'.  Stop.\n"));
    assert!(!ran_no_test(
        "make: *** No rule to make target 'a.c', needed by 'lint'.  Stop.\n"
    ));
    assert!(!ran_no_test("1 error in 0.05s\n"));
    assert!(!ran_no_test(
        "test result: ok. 0 passed; 0 failed\nerror: test failed (signal: 6)\n"
    ));
}

#[test]
fn each_runners_tests_are_named() {
    for (output, expected) in [
        (
            "running 4 tests\ntest a - should panic ... ok\ntest b ... chatter\nFAILED\ntest c ... ignored, slow\n\
             test src/lib.rs - d (line 3) ... ok\ntest result: FAILED. 2 passed; 1 failed\n",
            "a: Passed, b: Failed, c: Skipped, src/lib.rs - d: Passed",
        ),
        (
            "error[E0425]: no `a`\nerror: could not compile `sums` (test \"a\") due to 1 previous error\n",
            "sums (test \"a\"): NotLoaded",
        ),
        (
            "  PASS [   0.004s] (1/2) sums a::b\n  FAIL [   0.004s] sums::t c\n  SKIP [         ] sums d\n",
            "a::b: Passed, c: Failed, d: Skipped",
        ),
        (
            "=== RUN   TestA\n=== RUN   TestA/x\n--- FAIL: TestA (0.00s)\n    --- FAIL: TestA/x (0.00s)\nFAIL\n\
             FAIL\tm/a\t0.1s\nFAIL\tm/b [build failed]\n=== RUN   TestC\n--- PASS: TestC (0.00s)\nPASS\nok  \tm/c\t0.1s\n",
            "m/a::TestA: Failed, m/a::TestA/x: Failed, m/b: NotLoaded, m/c::TestC: Passed",
        ),
        (
            "TAP version 13\n# Subtest: g\n    # Subtest: a\n    not ok 1 - a\n      ---\n      error: |-\n        ok 9 - no\n\
             \x20     ...\n    # Subtest: b\n    not ok 2 - b # TODO\n    1..2\nnot ok 1 - g\n# Subtest: c\nok 2 - c\n1..2\n",
            "c: Passed, g > a: Failed, g > b: Skipped",
        ),
        (
            "TAP version 13\n# a\nok 1 equal\nnot ok 2 equal\n# b\nok 3 equal\n1..3\n",
            "a: Failed, b: Passed",
        ),
        (
            "a:test: 1..1\r\nb:test: 1..1\r\nb:test: not ok 1 y\r\na:test: ok 1 x\r\n",
            "x: Passed, y: Failed",
        ),
        (
            "▶ g\n  ✖ a (1ms)\n  ﹣ b (0.1ms) # SKIP\n✖ g (2ms)\n✔ c (1ms)\nℹ duration_ms 9\n✖ failing tests:\n✖ a (1ms)\n",
            "c: Passed, g > a: Failed, g > b: Skipped",
        ),
        (
            "bun test v1.3.11\n(pass) g > a [0.1ms]\n(todo) b\n",
            "b: Skipped, g > a: Passed",
        ),
    ] {
        assert_eq!(listed(output), expected, "{output}");
    }
}

#[test]
fn a_failure_keeps_its_output_and_its_place() {
    let results = read(
        "running 1 test\ntest a ... FAILED\nfailures:\n---- a stdout ----\n\
         thread 'a' panicked at /checkout/tests/a.rs:7:5:\nleft: 1\nfailures:\n    a\ntest result: FAILED. 1 failed\n",
    );
    let test = results.get("a").unwrap();
    assert_eq!((test.file.as_deref(), test.line), (Some("tests/a.rs"), Some(7)));
    assert!(test.output.ends_with("left: 1\n"), "{test:?}");
}
