//! Capabilities, slots and the pack-leaf law, through `amp` and `slots`.

use crate::support::{Dir, PLAN};

const FALLBACK: &str = "selected: native host + Shadow Method";
const CACHED: &str = "home/.claude/plugins/cache/market/superpowers";

fn with_tools(line: &str) -> Dir {
    let repo = Dir::repo(PLAN.replace("offline\n", &format!("offline\n- tools: {line}\n")));
    repo.shadow("throw bb22 --by a").ok();
    repo
}

/// The packet's line that starts so.
#[track_caller]
fn line(repo: &Dir, start: &str) -> String {
    let packet = repo.shadow("amp --by a --max-chars 9000").ok().stdout;
    packet
        .lines()
        .find(|line| line.starts_with(start))
        .unwrap_or_else(|| panic!("no {start:?} in\n{packet}"))
        .to_owned()
}

#[track_caller]
fn assert_entry(repo: &Dir, name: &str, parts: &[&str]) {
    let entry = line(repo, &format!("- {name} |"));
    assert!(parts.iter().all(|part| entry.contains(part)), "{entry}");
    assert!(entry.ends_with("| fallback: native host + Shadow Method"), "{entry}");
}

/// Puts a pack with these leaves on the computer, and returns its folder.
fn pack(repo: &Dir, folder: &str, leaves: &[&str]) -> Dir {
    let pack = repo.root().at(folder);
    for leaf in leaves {
        pack.write(&format!("skills/{leaf}/SKILL.md"), "# A leaf\n");
    }
    pack
}

fn cached(repo: &Dir, version: &str, leaves: &[&str]) {
    let manifest = format!(r#"{{"name": "superpowers", "version": "{version}"}}"#);
    pack(repo, &format!("{CACHED}/{version}"), leaves).write(".claude-plugin/plugin.json", manifest);
}

#[test]
fn a_request_resolves_to_a_skill_then_a_program_then_nothing() {
    let repo = with_tools("/craft for lists; see docs/craft and https://example.invalid/other");
    assert_entry(
        &repo,
        "craft",
        &["result: absent", FALLBACK, "reason: /craft for lists |"],
    );
    repo.root().script("bin/craft", "touch ran");
    assert_entry(
        &repo,
        "craft",
        &["result: present | selected: craft | detail: a program on PATH"],
    );
    repo.root().write("home/.cursor/skills/craft/SKILL.md", "");
    assert_entry(&repo, "craft", &["selected: /craft", "~/.cursor/skills/craft/SKILL.md"]);
    repo.write(".agents/skills/craft/SKILL.md", "");
    assert_entry(&repo, "craft", &["skill at .agents/skills/craft/SKILL.md"]);
    repo.shadow("amp --by a").ok().omits("- other");
    assert!(!repo.has("ran"));
}

#[test]
fn a_fault_is_a_warning_and_never_gates_the_packet() {
    let repo = with_tools("/craft; /superpowers for TDD");
    repo.write(".claude/skills/keep", "");
    std::os::unix::fs::symlink("craft", repo.path.join(".claude/skills/craft")).unwrap();
    repo.root()
        .write(&format!("{CACHED}/1/.claude-plugin/plugin.json"), "{ not json");
    assert_entry(&repo, "craft", &["result: warning", FALLBACK]);
    assert_entry(&repo, "superpowers", &["result: warning", FALLBACK, "plugin.json"]);
    assert_entry(
        &repo.with("SHADOW_AMP_PACK_ROOT", "relative"),
        "superpowers",
        &["result: warning", "not an absolute path"],
    );
}

#[test]
fn a_slot_is_bound_stale_or_off() {
    let repo = with_tools("taste for the copy; /memory; /craft");
    let notes = repo.root().write("home/notes.md", "");
    for (value, state) in [
        (notes.to_str().unwrap(), "present"),
        ("~/notes.md", "present"),
        ("/no/such", "stale"),
        ("off", "off"),
        (" ", "absent"),
    ] {
        let repo = repo
            .with("SHADOW_SLOT_TASTE", value)
            .with("SHADOW_SLOT_MEMORY", value)
            .with("SHADOW_SLOT_CRAFT", value);
        assert_entry(&repo, "taste", &[&format!("result: {state}")]);
        assert_entry(&repo, "memory", &[&format!("result: {state}"), "a lead to verify"]);
        assert_entry(&repo, "craft", &["result: absent"]);
        for dir in [&repo, &repo.root()] {
            let slots = dir.shadow("slots --json").ok().json()["slots"].clone();
            assert_eq!(
                slots
                    .as_array()
                    .unwrap()
                    .iter()
                    .map(|slot| &slot["result"])
                    .collect::<Vec<_>>(),
                [state; 2]
            );
        }
    }
}

#[test]
fn the_block_is_bounded_and_gives_the_true_total() {
    let repo = with_tools(&(0..30).map(|n| format!("/tool{n} /tool{n} | x ")).collect::<String>());
    assert_eq!(line(&repo, "- and"), "- and 22 more, not resolved");
    assert_eq!(line(&repo, "- tool0").matches(" | ").count(), 5);
}

#[test]
fn no_invocation_of_the_pack_is_repeated() {
    let repo = with_tools(
        "/craft stays; /superpowers, /superpowers:writing-plans, (/brainstorming), /systematic-debugging, /superpowers:new",
    );
    let expected = "TOOLS: /craft stays; Shadow Method, Shadow Method fallback (writing-plans refused), \
        (Shadow Method fallback (brainstorming refused)), Shadow Method intent (systematic-debugging), Shadow Method fallback (new refused)";
    for root in ["", "off"] {
        let repo = repo.with("SHADOW_AMP_PACK_ROOT", root);
        assert_eq!(line(&repo, "TOOLS:"), expected);
        repo.shadow("amp --by a")
            .ok()
            .omits("/superpowers")
            .omits("/brainstorming");
    }
}

#[test]
fn a_refused_leaf_is_refused_however_it_is_installed() {
    let refused = [
        "writing-plans",
        "executing-plans",
        "dispatching-parallel-agents",
        "subagent-driven-development",
        "using-superpowers",
        "brainstorming",
        "requesting-code-review",
        "uncatalogued",
    ];
    let repo = with_tools(&refused.map(|leaf| format!("/{leaf}")).join("; "));
    cached(&repo, "4.0.0", &refused);
    for leaf in refused {
        repo.write(&format!(".claude/skills/{leaf}/SKILL.md"), "");
        assert_entry(
            &repo,
            leaf,
            &[
                "result: warning",
                FALLBACK,
                &format!("reason: Shadow Method fallback ({leaf} refused)"),
            ],
        );
    }
}

#[test]
fn the_pack_yields_the_installed_leaf_whose_purpose_is_named_first() {
    let repo = with_tools("/superpowers for debugging, then TDD");
    repo.write(".claude/skills/superpowers/SKILL.md", "");
    cached(&repo, "9.0.0", &["brainstorming"]);
    repo.root().write(
        &format!("{CACHED}/9.0.0/skills/systematic-debugging/notes.md"),
        "not a whole leaf",
    );
    assert_entry(&repo, "superpowers", &["result: absent", FALLBACK]);
    cached(&repo, "9.0.0", &["verification-before-completion"]);
    assert_entry(&repo, "superpowers", &[FALLBACK]);
    cached(&repo, "9.0.0", &["test-driven-development"]);
    assert_entry(
        &repo,
        "superpowers",
        &["result: present | selected: Shadow Method adapted discipline (test-driven-development)"],
    );
    for version in ["9.0.0", "10.0.0"] {
        cached(&repo, version, &["systematic-debugging"]);
    }
    assert_entry(
        &repo,
        "superpowers",
        &["adapted discipline (systematic-debugging) | detail: superpowers 10.0.0 "],
    );
    repo.shadow("slots")
        .ok()
        .prints("systematic-debugging")
        .omits("brainstorming");
}

#[test]
fn another_plugin_in_the_packs_place_is_not_the_pack() {
    let repo = with_tools("/test-driven-development");
    let other = pack(&repo, &format!("{CACHED}/1"), &["test-driven-development"]);
    assert_entry(&repo, "test-driven-development", &["result: absent"]);
    other.write(".claude-plugin/plugin.json", r#"{"name": "other"}"#);
    assert_entry(&repo, "test-driven-development", &["result: absent"]);
}

#[test]
fn only_the_packs_own_variable_names_its_folder() {
    let repo = with_tools("/superpowers to verify");
    let folder = pack(&repo, "pack", &["verification-before-completion"]);
    for (value, state) in [(folder.text(), "present"), ("off", "off"), ("/no/such", "stale")] {
        let repo = repo.with("SHADOW_AMP_PACK_ROOT", value);
        assert_entry(&repo, "superpowers", &[&format!("result: {state}")]);
    }
    assert_entry(
        &repo.with("SHADOW_SLOT_SUPERPOWERS", folder.text()),
        "superpowers",
        &["result: absent"],
    );
    cached(&repo, "4.0.0", &["verification-before-completion"]);
    assert_entry(
        &repo.with("SHADOW_AMP_PACK_ROOT", "off"),
        "superpowers",
        &["result: off", FALLBACK],
    );
}
