//! The workflows that the manual shows.

use crate::support::{Dir, Run, tools};

#[test]
fn the_documented_workflows_pass_actionlint() {
    let page = include_str!("../../../docs/accept.md");
    let blocks = page
        .split("```yaml\n")
        .skip(1)
        .filter_map(|block| block.split("```").next());
    let workflows: Vec<_> = blocks.filter(|block| block.contains("\njobs:")).collect();
    assert_eq!(workflows.len(), 2);
    let computer = Dir::computer();
    let lint = |text: &str| {
        Run::fed(
            computer.command(tools().join("actionlint/bin/actionlint")).arg("-"),
            text,
        )
    };
    for workflow in workflows {
        lint(workflow).ok();
        lint(&workflow.replace("runs-on:", "runs-at:")).exits(1);
    }
}
