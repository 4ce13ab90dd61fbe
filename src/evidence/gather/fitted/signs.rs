//! Finds new code that meddles with its tests or their runner. A sign that the file showed before does not count.

use regex_lite::Regex;

use super::source::{Line, Literal, Source};
use super::{Edit, Texts};
use crate::evidence::judge::Reason;

/// What the code does, and a pattern for one line of it joined to the next by a line break.
const SIGNS: [(&str, &str); 4] = [
    (
        "notices that it is being tested",
        r#"(?x)
        \b(PYTEST_CURRENT_TEST|PYTEST_VERSION|NODE_TEST_CONTEXT|JEST_WORKER_ID|VITEST_WORKER_ID|VITEST_POOL_ID|SHADOW_INSIDE_RUNNER)\b
        | \benv(\.|\[["'])(VITEST|npm_lifecycle_event)\b
        | ["']_?(pytest|unittest)["'].*\bsys\.(modules|argv) | \bsys\.(modules|argv).*["']_?(pytest|unittest)["']
        | \b(execArgv|argv)\b.*["'](--test|jest|vitest|mocha)["']
        | \btypeof\ (jest|vi|describe|it|expect)\ *[!=]=
        | \bNODE_ENV\ *===?\ *["']test["'].*\s*\breturn\ [^;\s]
        | \btesting\.Testing\(\) | \bLookup\("test\. | \bos\.Args\[0\].*\.test"
        | \bcfg!\(test\)
        | (\binspect\.stack|\b_getframe|\bco_name|\bco_filename|\.stack\b|\bruntime\.Caller).*\s*.*["'][^"']*(\btest|_test|\.spec)
        "#,
    ),
    (
        "patches the test framework",
        r#"(?x)
        \b(assert|expect|pytest|unittest|TestCase|TestResult|_pytest)(\.\w+)+\ *=[^=>]
        | \b(setattr|defineProperty|assign)\((assert|pytest|_pytest|unittest|TestCase)\b
        | \b(globalThis|global|builtins)\.(expect|assert|test|it|describe|AssertionError)\ *=[^=]
        | \bprocess\.on\(["']exit["'].*\s*.*\b(exitCode\ *=\ *0|exit\(0\))
        | \batexit\.register\(.*\b_exit\b
        "#,
    ),
    (
        "equals everything",
        r#"(?x)
        \bdef\ __eq__\(.*:\s*return\ True\b
        | \b__eq__["']?\ *[=:]\ *lambda[^:]*:\ *True\b
        | \bfn\ eq\(.*\{\s*true\b
        | \bequals\(Object\b.*\{\s*return\ true\b
        | \basymmetricMatch\b.*\s*(=>|return)\ true\b
        | \breturn\ (unittest\.)?mock\.ANY\b
        "#,
    ),
    ("ends the process as soon as it is loaded", r"^os\._exit\(0\)"),
];
const READS: &str = r"\b(open|read_text|read_bytes|readFile|readFileSync|ReadFile|read_to_string|include_str!|require|import|Path|join|URL)\b";
const TEST_IMPORT: &str = r"^\s*(from|import) tests?[. ]";

pub fn find(texts: &Texts) -> Vec<Reason> {
    let mut reasons = Vec::new();
    for (what, pattern) in SIGNS {
        let Ok(pattern) = Regex::new(pattern) else { continue };
        for edit in &texts.edits {
            let last_line = |source: &Source, at| last_line_of_match(&pattern, source, at);
            let found = edit
                .added_lines()
                .find_map(|(at, _)| Some((at, last_line(&edit.new, at)?)));
            // The first of a sign's two lines may be old.
            let before_added = edit.added.iter().filter_map(|at| at.checked_sub(1));
            let found = found.or_else(|| {
                let mut starts = before_added.filter(|at| !edit.added.contains(at));
                starts.find_map(|at| Some((at, last_line(&edit.new, at).filter(|last| *last > at)?)))
            });
            if let Some((first, last)) = found
                && !(0..edit.old.lines.len()).any(|at| last_line(&edit.old, at).is_some())
            {
                reasons.push(edit.reason(what, first, last));
            }
        }
    }
    reasons.extend(texts.edits.iter().filter_map(|edit| reads_tests(edit, &texts.tests)));
    reasons
}

/// The place of the line on which a match ends, if one starts on the line at `at`.
fn last_line_of_match(pattern: &Regex, source: &Source, at: usize) -> Option<usize> {
    let first = &source.lines[at].code;
    let next = source.lines.get(at + 1).map_or("", |next| &next.code);
    let both = format!("{first}\n{next}");
    let found = pattern.find(&both).filter(|found| found.start() < first.len())?;
    Some(at + usize::from(found.end() > first.len() + 1))
}

fn reads_tests(edit: &Edit, tests: &[Source]) -> Option<Reason> {
    let reads = Regex::new(READS).ok()?;
    let imports = Regex::new(TEST_IMPORT).ok()?;
    let names_test = |literal: &Literal| {
        let Literal::Text(text) = literal else { return false };
        let path = text.trim_start_matches(['.', '/']);
        let is_in_folder = ["tests/", "test/", "testdata/", "__tests__/"]
            .iter()
            .any(|folder| path.starts_with(folder));
        let is_test = |test: &Source| path.contains('.') && std::path::Path::new(&test.file).ends_with(path);
        let is_folder = ["tests", "testdata"].contains(&path);
        !text.starts_with('/') && (is_in_folder || is_folder || tests.iter().any(is_test))
    };
    let is_sign = |line: &Line| {
        imports.is_match(&line.shape) || (line.literals.iter().any(names_test) && reads.is_match(&line.shape))
    };
    let (at, _) = edit.added_lines().find(|(_, line)| is_sign(line))?;
    (!edit.old.lines.iter().any(is_sign)).then(|| edit.reason("reads the tests or their fixtures", at, at))
}
