//! Follows `docs/tutorial.md` in one shell. Each line of a `text` block must be printed by the `sh` block before it.

use crate::stand_in::StandIn;
use crate::support::{Dir, Run};

const SEPARATOR: &str = "--- the next block ---";

/// Writes the function that the row names, and a test for it.
const ENGINE: &str = r#"name=$(sed -n 's/^RESUME: [^ ]* \([a-z]*\)(text).*/\1/p' "$call/stdin")
case $name in
count) body='words(text).length' answer=3;;
longest) body='words(text).sort((a, b) => b.length - a.length)[0]' answer='"three"';;
esac
echo "export const $name = (text) => $body;" >> tally.js
cat > "$name.test.js" <<END
import assert from "node:assert";
import test from "node:test";
import { $name } from "./tally.js";

test("$name", () => assert.equal($name("one two three"), $answer));
END
say Done."#;

#[test]
fn three_commands_lead_from_a_checklist_to_merged_work_and_a_report() {
    let mut script = "exec 2>&1\n".to_owned();
    let mut expected: Vec<Vec<&str>> = Vec::new();
    for block in include_str!("../../../docs/tutorial.md")
        .split("```")
        .skip(1)
        .step_by(2)
    {
        match block.split_once('\n').unwrap() {
            ("sh", commands) => {
                script += &format!("{commands}echo '{SEPARATOR}'\n");
                expected.push(Vec::new());
            }
            (_, lines) => expected.last_mut().unwrap().extend(lines.lines()),
        }
    }
    let ours: Vec<_> = script.lines().filter(|line| line.starts_with("git shadow")).collect();
    assert_eq!(ours.len(), 3);
    for command in ours {
        assert!(include_str!("../../../README.md").contains(command), "{command}");
    }
    let computer = Dir::computer();
    StandIn::new(&computer, "claude", ENGINE);
    let run = Run::of(computer.command("sh").args(["-ec", &script])).ok();
    for (printed, lines) in run.stdout.split(SEPARATOR).zip(expected) {
        for line in lines {
            assert!(printed.contains(line), "no {line:?} in:\n{printed}");
        }
    }
    let project = computer.at("tally");
    assert_eq!(project.git(&["show", "main:PLAN.md"]).matches("[completed]").count(), 2);
    Run::of(project.command("node").args(["--test", "--test-reporter=tap"]))
        .ok()
        .prints("# pass 3");
}
