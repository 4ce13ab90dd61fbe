use super::*;
use crate::base::error::Exit;
use crate::base::time::Span;

const FULL: &str = "\
# Réglages de l'équipe
version: 1
remote-prefix: refs/heads/shadow-board/
lease: 2h
adversarial-lenses:
  - sécurité
  - speed
accept:
  setup: sh -c 'npm ci && make'
  timeout: 90
  push: true
";

fn parse(text: &str) -> Settings {
    Settings::parse(text.as_bytes()).unwrap()
}

fn refusal(text: impl AsRef<[u8]>) -> String {
    let error = Settings::parse(text.as_ref()).unwrap_err();
    assert_eq!(error.advice().code.exit(), Exit::Usage);
    error.to_string()
}

#[test]
fn every_key_is_read() {
    let settings = parse(FULL);
    assert_eq!(settings.remote_prefix().unwrap().to_string(), "refs/heads/shadow-board");
    assert_eq!(settings.lease(), Span::seconds(7200));
    assert_eq!(settings.lenses(), ["sécurité", "speed"]);
    assert_eq!(settings.accept_setup().unwrap(), ["sh", "-c", "npm ci && make"]);
    assert_eq!(
        (settings.accept_timeout(), settings.accept_push()),
        (Span::seconds(90), true)
    );
    assert_eq!(
        parse("adversarial-lenses: sécurité, speed,").lenses(),
        settings.lenses()
    );
}

#[test]
fn a_file_that_sets_nothing_gives_the_defaults() {
    for text in ["", "\n", "\u{feff}", "# nothing\n", "---\n", "{}", "accept:\nlease:\n"] {
        assert_eq!(parse(text), Settings::default(), "{text:?}");
    }
    let settings = Settings::default();
    assert_eq!(
        (settings.lease().to_string(), settings.accept_timeout().to_string()),
        ("8h".into(), "15m".into())
    );
}

#[test]
fn how_the_file_was_saved_changes_nothing() {
    let saved = [
        FULL.replace('\n', "\r\n"),
        FULL.replace('\n', "\r"),
        FULL.replace('\n', " \t\n"),
        format!("\u{feff}{FULL}"),
        FULL.replace("  ", "\t").replace(": ", ":\t").replace("- ", "-\t"),
        FULL.replace(' ', "\u{a0}"),
        FULL.trim_end().to_owned(),
    ];
    for text in saved {
        assert_eq!(parse(&text), parse(FULL), "{text:?}");
    }
    assert_eq!(Settings::parse(b"# caf\xe9\nlease: 2h\n").unwrap(), parse("lease: 2h"));
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, expected) in [
        (
            "version: 1\nlaese: 2h\n",
            "line 2: unknown key `laese`; the nearest known key is `lease`",
        ),
        (
            "remote_prefix: x\n",
            "line 1: unknown key `remote_prefix`; the nearest known key is `remote-prefix`",
        ),
        ("lenses: x\n", "`adversarial-lenses`"),
        (
            "accept:\n  push: no\n  timout: 1\n",
            "line 3: accept: unknown key `timout`; the nearest known key is `timeout`",
        ),
        ("accept.push: true\n", "`push` goes on an indented line under `accept:`"),
        ("lease: 1h\nlease: 2h\n", "line 2: `lease` is set twice"),
        ("\nlease: 8\n", "line 2: lease: \"8\" is not a length of time"),
        ("version: 2\n", "reads version 1"),
        ("accept:\n  setup: npm ci&&make\n", "write: sh -c 'npm ci&&make'"),
        (
            "accept:\n  setup: |\n    npm ci\n    make\n",
            "write: sh -c 'npm ci && make'",
        ),
        (
            "accept:\n  suite: |\n    make\n\n    # unit tests\n    make test\n",
            "write: sh -c 'make && make test'",
        ),
        (
            "accept:\n  suite: |\n    # unit tests\n    make test\n",
            "write: sh -c 'make test'",
        ),
        (
            "accept:\n  suite: |\n    make # first\n    make test\n",
            "put it in a script",
        ),
        ("accept:\n  setup: echo 'a\n", "a quote is not closed"),
        ("accept:\n  push: maybe\n", "line 2: accept.push: \"maybe\" is neither"),
        ("```yaml\nlease: 2h\n```\n", "Markdown fence"),
        (
            "board: global\n",
            "line 1: board: \"global\" is not one of auto, shared",
        ),
        (
            "accept:\n  strict: very\n",
            "line 2: accept.strict: \"very\" is not one of true, cheats, false",
        ),
        (
            "accept:\n  copy: ../.env\n",
            "line 2: accept.copy: \"../.env\" is not a file or folder inside",
        ),
        (
            "accept:\n  copy: [/etc/passwd]\n",
            "line 2: accept.copy: \"/etc/passwd\" is not a file",
        ),
        ("accept:\n  keep: .git/objects\n", "line 2: accept.keep:"),
        (
            "accept:\n  mode: pr\n",
            "line 2: accept.mode: \"pr\" is not one of direct, pull-request",
        ),
        (
            "accept:\n  push: no\n  push: no\n",
            "line 3: accept: `push` is set twice",
        ),
        ("commit:\n  style: angular\n", "line 2: commit.style:"),
        (
            "commit:\n  template: OPS-12\n",
            "line 2: commit.template: \"OPS-12\" lacks {subject}",
        ),
        (
            "commit:\n  template: '{subject} {seat}'\n",
            "only have {subject} and {row}",
        ),
        ("run:\n  hosts: https://example.com/x\n", "line 2: run.hosts:"),
        ("run:\n  hosts: '*'\n", "is not a host's name"),
        ("run:\n  writable: ~/\n", "line 2: run.writable:"),
        ("run:\n  writable: /tmp/..\n", "is not a folder below"),
        (
            "run:\n  provers: 0\n",
            "line 2: run.provers: \"0\" is not a number from 1 to 64",
        ),
        (
            "run:\n  strict: true\n",
            "`strict` goes on an indented line under `accept:`",
        ),
        ("lease 2h\n", "expected `key: value` lines"),
    ] {
        assert!(refusal(text).contains(expected), "{text:?}: {}", refusal(text));
    }
    assert!(refusal(b"\xff\xfel\0e\0").contains("UTF-16"));
    assert!(refusal(b"adversarial-lenses: caf\xe9").contains("not UTF-8"));
}

#[test]
fn a_prefix_is_a_safe_place_of_its_own() {
    for text in ["refs/heads/b", "refs/board/*", "refs/tags/x.y/z"] {
        assert!(text.parse::<RemotePrefix>().is_ok(), "{text}");
    }
    let unsafe_ = [
        "refs",
        "refs/",
        "board",
        "refs/heads/",
        "refs/tags",
        "refs/remotes/x",
        "refs/a:b",
        "refs/*/a",
    ];
    for text in unsafe_
        .into_iter()
        .chain(["refs/a b", "refs/../a", "refs//a", "refs/a.lock", "refs/shadow/lost"])
    {
        assert!(text.parse::<RemotePrefix>().is_err(), "{text}");
    }
}

#[test]
fn another_copy_gives_its_prefix_whatever_else_it_says() {
    let prefix = Settings::remote_prefix_in(b"version: 9\r\nnew: [1]\r\nremote-prefix: refs/heads/b\r\n");
    assert_eq!(prefix.unwrap().to_string(), "refs/heads/b");
    assert_eq!(Settings::remote_prefix_in(b"remote-prefix: refs/heads"), None);
    assert_eq!(Settings::remote_prefix_in(b""), None);
}

#[test]
fn an_alias_bomb_is_never_expanded() {
    let level = |n: usize| format!("- &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(","));
    let bomb: String = std::iter::once("- &a0 x\n".to_owned())
        .chain((1..20).map(level))
        .collect();
    for key in ["bomb", "adversarial-lenses", "accept"] {
        assert!(refusal(format!("{key}:\n{bomb}")).contains(FILE_NAME));
    }
    assert!(Settings::remote_prefix_in(format!("bomb:\n{bomb}remote-prefix: refs/b\n").as_bytes()).is_some());
}

#[test]
fn config_lists_and_describes_every_key_of_the_schema() {
    let schema = Settings::schema();
    let mut keys = Vec::new();
    for (name, key) in schema["properties"].as_object().unwrap() {
        match key["properties"].as_object() {
            Some(section) => keys.extend(section.keys().map(|inner| format!("{name}.{inner}"))),
            None if name == "version" => {}
            None => keys.push(name.clone()),
        }
    }
    let entries = Settings::default().entries();
    let mut listed: Vec<_> = entries.iter().map(|entry| entry.key).collect();
    listed.sort_unstable();
    keys.sort();
    assert_eq!(listed, keys);
    assert!(entries.iter().all(|entry| !entry.about.is_empty()));
}

#[test]
fn no_spelling_makes_the_whole_home_folder_writable() {
    let settings = Settings::parse(b"run: {writable: [/home, /home/me, /home/me/.cache, ~/.npm]}").unwrap();
    let writable = settings.run_writable(Some("/home/me".as_ref()));
    assert_eq!(writable, ["/home/me/.cache", "/home/me/.npm"].map(std::path::Path::new));
}
