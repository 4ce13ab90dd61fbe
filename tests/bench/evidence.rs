//! What `verify` and confinement add to the time of the proofs that it runs.

use crate::measure::{Table, medians, time};
use crate::support::{Dir, id, plan_of};

const ROWS: usize = 200;

pub fn evidence(table: &mut Table) {
    let rows = (0..ROWS).map(|n| {
        format!(
            "- [completed] task {n} is done ~{0} | proof: cmd test -f {0}.txt",
            id(n)
        )
    });
    let receipts = (0..ROWS).map(|n| {
        format!(
            "- 2026-12-01T10:00:00Z ~{0} PROOF test -f {0}.txt -> pass (accept)\n",
            id(n)
        )
    });
    let repo = Dir::repo(plan_of(rows) + &receipts.collect::<String>());
    for n in 0..ROWS {
        repo.write(&format!("{}.txt", id(n)), "");
    }
    repo.commit("Do the work");
    repo.shadow("verify").ok().prints("200 of 200 rows passed");

    // By its path, since the shell has a `test` of its own and a proof has no shell.
    let test = which::which("test").unwrap();
    let script = format!(
        "set -e; git worktree add -q --detach ../copy HEAD; cd ../copy
         for file in *.txt; do {} -f $file; done
         cd ../repo; git worktree remove --force ../copy",
        test.display()
    );
    let by_shell = |_| {
        let mut shell = repo.command("sh");
        shell.args(["-c", &script]);
        time(shell)
    };
    table.ratio(
        "`verify`, 200 instant proofs",
        "one checkout and a shell loop",
        medians(9, |_| time(repo.shadow_command("verify")), by_shell),
        1.5,
    );

    let confined = repo.clone_to("confined").with("SHADOW_WRITABLE", "");
    confined.write("shadow.yaml", "run:\n  sandbox-proofs: true\n");
    confined.commit("Confine the proofs");
    let plain = repo.clone_to("plain");
    let verify = |repo: &Dir| time(repo.shadow_command("verify"));
    let [with, without] = medians(3, |_| verify(&confined), |_| verify(&plain));
    let added = with.saturating_sub(without).as_secs_f64() * 1000.0 / ROWS as f64;
    table.figure("What confinement adds to a proof", added, Some(20.0), " ms");
}
