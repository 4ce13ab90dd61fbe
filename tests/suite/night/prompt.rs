//! What an engine is told, and what becomes of its last words.

use super::done;
use super::rows;
use crate::agents::stand_in::{DO_THE_ROW, StandIn};
use crate::support::Dir;

const PLAN: &str = "\
## Brief
- Project: lantern
- Mode: ship

## Tasks
### M1 - search works offline
- tools: /present for layout; /absent for the rest; git grep finds things
- [pending] the index is built ~aaaa | proof: cmd test -f index.txt
- [pending] queries use it ~bbbb | proof: cmd test -f query.txt | needs: ~aaaa
  - keep the old flag working
  - RESUME: a note is only a note
- [pending] it all works offline ~dddd (DoD) | proof: read README.md -> it does

## Progress
- 2026-01-02T10:05:00Z LESSON build in a temporary folder
";

#[test]
fn the_prompt_has_what_the_row_needs_and_no_command_of_ours() {
    let repo = Dir::repo(PLAN);
    repo.write("AGENTS.md", "Use tabs.\n");
    repo.write("CLAUDE.md", "@AGENTS.md\n");
    repo.write(".claude/skills/present/SKILL.md", "---\nname: present\n---\n");
    repo.shadow("init --agents codex").ok();
    repo.commit("Add instructions");
    assert!(repo.read("AGENTS.md").contains("git shadow"));
    repo.write("AGENTS.md", "Not committed.\n");
    let ending = done("Built a trigram index.", &[]);
    let claude = StandIn::new(&repo, "claude", &format!("{DO_THE_ROW}; {ending}"));
    repo.shadow("run aaaa").ok();
    repo.shadow("throw bbbb --by me").ok();
    repo.shadow("return bbbb --by me --note 'mind the cache'").ok();
    repo.shadow("run").ok();

    let prompt = &claude.calls()[1].stdin;
    for wanted in [
        "\nRESUME: [pending] queries use it ~bbbb\nPROOF: cmd test -f query.txt | needs: ~aaaa\n",
        "keep the old flag working",
        "M1 - search works offline",
        "it all works offline",
        "the skill in .claude/skills/present/SKILL.md for layout; git grep finds things",
        "the index is built",
        "Built a trigram index.",
        "mind the cache",
        "build in a temporary folder",
        "Use tabs.",
        "follow_ups",
    ] {
        assert!(prompt.contains(wanted), "{wanted}\n{prompt}");
    }
    for unwanted in ["git shadow", "/absent", "Not committed"] {
        assert!(!prompt.contains(unwanted), "{unwanted}\n{prompt}");
    }
    assert_eq!(prompt.matches("\nRESUME:").count(), 1);
}

#[test]
fn the_settings_name_other_instructions_and_a_link_is_followed() {
    let repo = rows(1);
    repo.write("shadow.yaml", "run:\n  instructions: [RULES.md, gone.md]\n");
    repo.write("AGENTS.md", "Not this one.\n");
    repo.write("docs/rules.md", "Use spaces.\n");
    std::os::unix::fs::symlink("docs/rules.md", repo.path.join("RULES.md")).unwrap();
    repo.commit("Add instructions");
    let claude = StandIn::worker(&repo);
    repo.shadow("run").ok().says("gone.md, which is not committed");
    let prompt = claude.only_call().stdin;
    assert!(
        prompt.contains("Use spaces.") && !prompt.contains("Not this one"),
        "{prompt}"
    );
}

#[test]
fn the_next_run_is_told_what_went_wrong_and_a_persons_note_outlives_a_failure() {
    let repo = rows(1);
    repo.shadow("throw 0000 --by me").ok();
    repo.shadow("return 0000 --by me --note 'mind the cache'").ok();
    let claude = StandIn::new(&repo, "claude", "touch half; echo '{broken'");
    for _ in 0..2 {
        repo.shadow("run").exits(1);
    }
    let prompt = &claude.calls()[1].stdin;
    for wanted in ["What went wrong on the last try", "The work so far", "mind the cache"] {
        assert!(prompt.contains(wanted), "{wanted}\n{prompt}");
    }
}

#[test]
fn the_summary_is_committed_and_follow_ups_are_only_shown() {
    let repo = rows(2);
    let ending = done("Wrote it.\nCloses ~0001\nCo-authored-by: x", &["--commit it's $(slow)"]);
    StandIn::new(&repo, "claude", &format!("{DO_THE_ROW}; {ending}"));
    let command = r"git shadow add 'commit it'\''s $(slow)' --proof 'cmd ...'";
    repo.shadow("run 0000").ok().prints(command);
    repo.shadow("report").ok().prints(&format!("\n    {command}\n"));
    let message = repo.git(&["log", "-1", "--format=%B", "--", "0000.txt"]);
    assert!(message.contains("Wrote it.") && !message.contains("~0001"), "{message}");
    assert!(!message.contains("\nCo-authored-by") && !repo.read("PLAN.md").contains("slow"));
}
