//! What claiming and accepting cost, alone and in a crowd.

use std::time::Instant;

use crate::measure::{Table, git, medians, time};
use crate::support::{Dir, Run, id, plan_of, row};

pub fn writes(table: &mut Table) {
    let repo = Dir::repo(plan_of((0..100).map(row)));
    let throw = |repo: &Dir, n: usize| time(repo.shadow_command(&format!("throw {} --by a", id(n))));
    let update = |n| {
        time(git(
            &repo,
            &[
                "-c",
                "core.fsync=all",
                "update-ref",
                &format!("refs/baseline/{n}"),
                "HEAD",
            ],
        ))
    };
    table.ratio(
        "local `throw`, synced to disk",
        "`git -c core.fsync=all update-ref`",
        medians(99, |n| throw(&repo, n), update),
        3.0,
    );

    let accept = |n| {
        repo.work(&format!("{}.txt", id(n)));
        time(repo.shadow_command(&format!("accept {} --by a", id(n))))
    };
    // In the same repository, these commits would be a part of each row's work.
    let twin = repo.clone_to("twin");
    let checkout = format!("{}/tmp/baseline", twin.root().text());
    let by_hand = |n: usize| {
        twin.work(&format!("{}.txt", id(n)));
        twin.write("PLAN.md", format!("{}{n}\n", twin.read("PLAN.md")));
        let steps: [&[&str]; 3] = [
            &["worktree", "add", "-q", "--detach", &checkout],
            &["worktree", "remove", &checkout],
            &["commit", "-q", "-m", "Change the plan", "PLAN.md"],
        ];
        steps.into_iter().map(|step| time(git(&twin, step))).sum()
    };
    let times = medians(40, accept, by_hand);
    table.ratio(
        "`accept`, instant proof",
        "`git worktree add`, `remove` and `git commit`",
        times,
        2.0,
    );

    let repo = Dir::repo(plan_of((0..100).map(row)));
    repo.add_remote();
    let tree = repo.git(&["mktree"]);
    let push = |n: usize| {
        let commit = repo.git(&["commit-tree", "-m", &n.to_string(), &tree]);
        time(git(
            &repo,
            &["push", "-q", "origin", &format!("{commit}:refs/baseline/{n}")],
        ))
    };
    table.ratio(
        "remote `throw`",
        "one `git push` to that remote",
        medians(60, |n| throw(&repo, n), push),
        2.0,
    );
}

/// Each seat runs `throw --next` `each` times over, all at once. Gives the claims a second.
fn rate(seats: &[Dir], each: usize) -> f64 {
    let started = Instant::now();
    std::thread::scope(|scope| {
        for (n, seat) in seats.iter().enumerate() {
            scope.spawn(move || (0..each).for_each(|_| drop(seat.shadow(&format!("throw --next --by seat-{n}")).ok())));
        }
    });
    (seats.len() * each) as f64 / started.elapsed().as_secs_f64()
}

fn clones(rows: usize, count: usize) -> Vec<Dir> {
    let remote = Dir::repo(plan_of((0..rows).map(row))).add_remote();
    (0..count).map(|n| remote.clone_to(&format!("clone-{n}"))).collect()
}

pub fn seats(table: &mut Table) {
    for count in [1, 4, 16, 64] {
        let (each, seats) = (
            128 / count,
            if count == 1 {
                "1 seat".to_owned()
            } else {
                format!("{count} seats")
            },
        );
        let repo = Dir::repo(plan_of((0..400).map(row)));
        table.figure(
            &format!("`throw --next`, {seats}, local"),
            rate(&vec![repo; count], each),
            None,
            " a second",
        );
        table.figure(
            &format!("`throw --next`, {seats}, a clone each"),
            rate(&clones(400, count), each),
            None,
            " a second",
        );
    }
    let mut pushes = 0;
    const ROUNDS: usize = 5;
    for _ in 0..ROUNDS {
        let clones = clones(100, 16);
        let trace = clones[0].root().path.join("trace");
        let throws = clones
            .iter()
            .map(|clone| clone.with("GIT_TRACE", &trace).shadow_command("throw --next --by a"));
        Run::race(throws).into_iter().for_each(|run| drop(run.ok()));
        pushes += std::fs::read_to_string(trace)
            .unwrap()
            .matches("built-in: git push")
            .count();
    }
    table.figure(
        "pushes a claim, 16 clones starting together on 100 rows",
        pushes as f64 / (16 * ROUNDS) as f64,
        Some(3.0),
        "",
    );
}
