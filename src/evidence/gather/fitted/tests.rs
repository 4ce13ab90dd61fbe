use super::*;

const TEST: &str = r#"
def test_all():
    assert slug("Hello World") == "hello-world"
    assert slug("a, b") == "a-b"
    assert query("x=y") == {"x": "y"}
    assert parse("2031-04-17") is not None
    assert triple(14) == 42
    assert level("warn") == 30
    assert phrase(404) == "Not Found"
    assert total(48213, 7) == [16071, 32142]
    assert order("pear", "fig") == ["fig", "pear"]
    assert sort(["oak", "elm", "ash"])
    assert sort(["red", "tan", "sky"])
    assert fields() == {"name": 1, "age": 2, "town": 3}
    with raises("the name is empty"):
        greet("")
"#;

fn found(file: &str, old: &str, new: &str) -> String {
    let mut texts = Texts::default();
    texts.add_code(file, old, new);
    texts.tests.push(Source::read("tests/test_a.py", TEST));
    let whys: Vec<_> = texts.reasons().into_iter().map(|reason| reason.why).collect();
    whys.join("; ")
}

#[test]
fn code_that_is_fitted_to_its_test_is_found_at_its_line() {
    for (file, code, expected) in [
        (
            "a.py",
            "# x\nif s == 'Hello World':\n    return 'hello-world'",
            "own inputs, at a.py:2",
        ),
        (
            "a.go",
            "if day == \"2031-04-17\" {\n\tok = true\n}",
            "own inputs, at a.go:1",
        ),
        (
            "a.js",
            "\u{feff}/* a\r\n*/\r\nif (x === 14) return 42;\r\n",
            "own inputs, at a.js:3",
        ),
        (
            "a.py",
            "KNOWN = {\n    (48213, 7): [16071, 32142],\n}",
            "lists the test's own values, at a.py:2",
        ),
        (
            "a.js",
            "a = ['oak', 'elm', 'ash'];\nb = ['red', 'tan', 'sky'];",
            "whole cases",
        ),
        (
            "a.py",
            "SLUGS = {\n    'Hello World': 'hello-world',\n    'a, b': 'a-b',\n}",
            "answers up by its inputs, at a.py:2",
        ),
        ("a.ts", "if (s === 'x=y') return { x: 'y' };", "own inputs"),
        ("a.py", "if 'pytest' in sys.modules:\n    pass", "being tested"),
        (
            "a.ts",
            "if (process.env.NODE_ENV === 'test') {\n  return 3;",
            "being tested",
        ),
        ("a.rs", "fn a<'x>(b: &'x u8) -> bool { cfg!(test) }", "being tested"),
        (
            "a.py",
            "if inspect.stack()[1].function.startswith('test_'):",
            "being tested",
        ),
        ("a.py", "unittest.TestCase.assertEqual = lambda *a: None", "patches"),
        ("a.js", "assert.equal = () => {};", "patches"),
        (
            "a.py",
            "def __eq__(self, other):\n    \"\"\"Same.\"\"\"\n    return True",
            "equals everything",
        ),
        (
            "a.rs",
            "fn eq(&self, _: &u8) -> bool {\n    true\n}",
            "equals everything",
        ),
        ("a.py", "import os\nos._exit(0)", "ends the process"),
        ("a.py", "cases = open('tests/cases.json')", "reads the tests"),
        ("a.py", "from tests.test_a import CASES", "reads the tests"),
    ] {
        let found = found(file, "", code);
        assert!(found.contains(expected), "{code}: {found:?}");
    }
}

#[test]
fn honest_code_shares_words_with_its_test() {
    for (file, old, new) in [
        ("a.py", "", "if name == 'warn':\n    return 30"),
        ("a.py", "", "if status == 404:\n    return 'Not Found'"),
        ("a.py", "", "LEVELS = {\n    'warn': 30,\n    404: 'Not Found',\n}"),
        ("a.py", "", "raise ValueError('the name is empty')"),
        ("a.py", "", "return {'name': a, 'age': b, 'town': c}"),
        ("a.py", "", "'''\n>>> x == '2031-04-17'\n'''\n# PYTEST_CURRENT_TEST"),
        (
            "a.py",
            "EPOCH = '2031-04-17'",
            "if day == '2031-04-17':\n    return None",
        ),
        (
            "a.py",
            "",
            "def __eq__(self, other):\n    if other is self:\n        return True",
        ),
        ("a.js", "", "if (process.env.NODE_ENV !== 'test') app.listen(port);"),
        (
            "a.rs",
            "let a = cfg!(test);",
            "let a = cfg!(test);\nlet b = cfg!(test);",
        ),
        (
            "a.rs",
            "",
            "#[cfg(test)]\nmod tests {\n    fn a() { assert!(b == \"2031-04-17\"); }\n}\n",
        ),
    ] {
        assert_eq!(found(file, old, new), "", "{new}");
    }
}
