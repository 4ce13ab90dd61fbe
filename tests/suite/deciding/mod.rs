//! What a person decides about work: `approve`, `redo`, `reject` and `run --hold`.

mod approve;
mod send_back;

use crate::support::Dir;

/// The kinds of what needs a person, with their rows.
fn needs(repo: &Dir) -> Vec<String> {
    let entity = repo.entity();
    let line = |item: &serde_json::Value| format!("{} {}", item["kind"], item["row"]).replace('"', "");
    entity["attention"].as_array().unwrap().iter().map(line).collect()
}

/// Kills the command at each step in turn, on a scene made afresh. The same command must then finish the job.
fn killed_at_each_step(scene: impl Fn() -> Dir, line: &str, check: impl Fn(&Dir)) {
    for step in 1.. {
        println!("killed at step {step}");
        let repo = scene();
        let first = repo.with("SHADOW_TEST_KILL", step.to_string()).shadow(line);
        repo.shadow(line).ok();
        assert_eq!(repo.claims(), [""; 0]);
        assert_eq!(repo.git(&["status", "--porcelain"]), "");
        check(&repo);
        if first.code.is_some() {
            return assert!(step > 3, "only {step} steps");
        }
    }
}
