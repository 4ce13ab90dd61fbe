//! Lists as other tools write them, read in place from the folder that `SHADOW_TEST_PLAN_LISTS` names.
//! Each check here is the result that the folder's `INDEX.tsv` gives in words.

use std::path::PathBuf;

use serde_json::Value;

use crate::support::{Dir, PLAN};

fn folder() -> PathBuf {
    let folder = std::env::var_os("SHADOW_TEST_PLAN_LISTS");
    PathBuf::from(folder.expect("SHADOW_TEST_PLAN_LISTS names the folder that holds INDEX.tsv"))
}

fn text_of(name: &str) -> String {
    std::fs::read_to_string(folder().join(name)).unwrap()
}

/// The rows that one import added, as `list` gives them.
struct Imported {
    repo: Dir,
    rows: Vec<Value>,
    warnings: String,
}

impl Imported {
    /// The last of these files, imported after the others into a new plan.
    fn after(names: &[&str]) -> Self {
        let repo = Dir::repo(PLAN);
        repo.git(&["rm", "-q", "PLAN.md"]);
        let mut report = Value::Null;
        for name in names {
            repo.write(name, text_of(name));
            report = repo.shadow(&format!("import {name} --commit --json")).ok().json();
            assert_eq!(repo.shadow("lint").ok().stdout, "PLAN.md: clean\n", "{name}");
            repo.shadow(&format!("import {name}")).ok().prints("Imported 0 tasks");
        }
        let mut rows = repo.shadow("list --json").ok().json()["rows"]
            .as_array()
            .unwrap()
            .clone();
        rows.retain(|row| row["source"] == *names.last().unwrap());
        assert_eq!(rows.len(), report["rows"].as_array().unwrap().len());
        Self {
            repo,
            rows,
            warnings: report["warnings"].to_string(),
        }
    }

    #[track_caller]
    fn row(&self, start: &str) -> &Value {
        let starts_so = |row: &&Value| format!("{} ", row["text"].as_str().unwrap()).starts_with(&format!("{start} "));
        self.rows
            .iter()
            .find(starts_so)
            .unwrap_or_else(|| panic!("no row {start}"))
    }

    #[track_caller]
    fn text(&self, start: &str, field: &str) -> &str {
        self.row(start)[field].as_str().unwrap()
    }

    fn all(&self, field: &str) -> Vec<&str> {
        self.rows.iter().filter_map(|row| row[field].as_str()).collect()
    }

    fn milestones(&self) -> Vec<&str> {
        let mut milestones = self.all("milestone");
        milestones.dedup();
        milestones
    }

    #[track_caller]
    fn needs(&self, row: &str, need: &str) -> bool {
        self.row(row)["needs"]
            .as_array()
            .unwrap()
            .contains(&self.row(need)["row"])
    }

    /// Whether the first cannot be ready before the second is completed, directly or not.
    #[track_caller]
    fn waits(&self, row: &str, other: &str) -> bool {
        let mut reached = vec![self.row(row)];
        while let Some(row) = reached.pop() {
            let direct = row["waits_for"].as_array().unwrap();
            if direct.contains(&self.row(other)["row"]) {
                return true;
            }
            reached.extend(self.rows.iter().filter(|row| direct.contains(&row["row"])));
        }
        false
    }
}

fn check(name: &str) {
    let one = || Imported::after(&[name]);
    match name {
        "spec-kit.md" => {
            let list = one();
            assert_eq!(
                list.all("state"),
                ["completed", "completed", "pending", "pending", "pending"]
            );
            assert!(list.milestones().len() == 2 && list.needs("T004", "T003"));
            assert!(list.text("T005", "text").ends_with("~50MB"));
        }
        "kiro.md" => {
            let list = one();
            let states = ["1.", "2.1", "3.2", "2.2", "3.1", "3."].map(|row| list.text(row, "state"));
            assert_eq!(
                states,
                [
                    "completed",
                    "completed",
                    "completed",
                    "pending",
                    "pending",
                    "in_progress"
                ]
            );
            // 2.2 is optional, so 2 needs only 2.1.
            assert!(list.needs("2.", "2.1") && list.waits("3.", "3.1"));
        }
        "superpowers.md" => {
            let list = one();
            assert_eq!(list.all("state"), ["completed", "pending"]);
            assert!(list.text("Task 2:", "notes").contains("Step 1: Write the template"));
            let plan = list.repo.read("PLAN.md");
            assert!(!plan.contains("not a task") && !plan.contains("nor is this") && !plan.contains("proof: cmd"));
        }
        "phases.md" => {
            let list = one();
            assert_eq!(list.all("status"), ["ready", "waiting", "waiting", "waiting"]);
            assert!(list.waits("T003", "T001") && list.waits("T003", "T002") && list.waits("T004", "T003"));
        }
        "sequence.md" => {
            let list = one();
            assert!(list.waits("T002", "T001") && !list.waits("T003", "T002") && !list.waits("T002", "T003"));
            assert!(list.waits("T004", "T002") && list.waits("T004", "T003"));
        }
        "depends-words.md" => {
            let list = one();
            for (row, need) in [("T002", "T001"), ("T004", "T001"), ("T003", "T002"), ("T005", "T004")] {
                assert!(list.needs(row, need), "{row} {need}");
            }
        }
        "task-code.md" => {
            let list = one();
            assert!(list.waits("Task 2:", "Task 1:"));
            assert_eq!(list.milestones(), ["Garden Implementation Plan"]);
            let id = list.text("Task 1:", "row");
            let shown = list.repo.shadow(&format!("show '{id}'")).ok();
            shown
                .prints("task-code.md, lines 14-16")
                .prints("task-code.md, lines 22-24");
            let packet = list.repo.shadow(&format!("throw '{id}' --by a")).ok();
            packet.prints("SOURCE: imported from task-code.md");
        }
        "feature-a.md" | "feature-b.md" | "feature-c.md" => {
            let names = ["feature-a.md", "feature-b.md", "feature-c.md"];
            let at = names.iter().position(|other| *other == name).unwrap();
            let list = Imported::after(&names[..=at]);
            assert_eq!(list.all("state"), [if at == 0 { "completed" } else { "pending" }; 2]);
            assert!(matches!(list.milestones()[..], [only] if only.contains(["Watering", "Photos", "Sharing"][at])));
        }
        "ticked-parent.md" => assert_eq!(one().row("1.")["dod"], true),
        "optional.md" => {
            let list = one();
            for row in ["1.2", "1.3"] {
                assert!(!list.waits("1.", row) && !list.waits("2.", row));
                assert!(list.text(row, "text").ends_with("(optional)"));
            }
        }
        "nested-phases.md" => assert_eq!(one().milestones(), ["Phase 1: Storage", "Phase 2: Alerts"]),
        "self-check.md" => {
            let list = one();
            assert!(list.rows.len() == 1 && list.warnings.contains("left out the checklist"));
        }
        "bullet-fence.md" => assert_eq!(one().rows.len(), 2),
        "indented-code.md" => assert_eq!(one().all("text"), ["Make the table"]),
        "own-PLAN.md" => someone_elses_plan(&text_of(name)),
        "beads.jsonl" | "taskmaster.json" => {
            let list = one();
            assert_eq!(list.all("state"), ["completed", "pending"]);
            assert!(list.needs("Fill", "Make"));
        }
        "backlog-task.md" => {
            let list = one();
            assert_eq!(
                [list.all("text"), list.all("state")],
                [["Fill the table"], ["completed"]]
            );
            assert!(list.text("Fill", "notes").contains("Ten plants are listed"));
            assert!(list.warnings.contains("task-1, which is not there"));
        }
        _ => panic!("nothing checks {name}"),
    }
}

fn someone_elses_plan(text: &str) {
    let repo = Dir::repo(text);
    repo.shadow("init").ok().prints("import");
    repo.write("PLAN.md", format!("{text}- [ ] One more\n"));
    repo.write("docs/PLAN.md", text);
    repo.commit("Plan more");
    repo.git(&["mv", "PLAN.md", "TODO.md"]);
    repo.shadow("import TODO.md --commit").ok();
    let committed = repo.git(&["show", "HEAD:PLAN.md"]);
    assert_eq!(committed.matches("| from: TODO.md").count(), 3);
    assert!(!committed.contains("- [ ]") && !committed.contains("# Garden app"));
    assert_eq!(committed, repo.read("PLAN.md").trim_end());
}

#[test]
fn each_gives_the_result_in_its_index() {
    let index = text_of("INDEX.tsv");
    let names: Vec<_> = index
        .lines()
        .skip(1)
        .map(|line| line.split('\t').next().unwrap())
        .collect();
    assert!(!names.is_empty());
    for name in names {
        println!("{name}");
        check(name);
    }
}
