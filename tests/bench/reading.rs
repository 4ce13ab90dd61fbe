//! What the commands that only read cost.

use std::fmt::Write;

use crate::measure::{Table, git, medians, peak_memory, time};
use crate::support::journals::copy_journal;
use crate::support::{Dir, Run, id, plan_of, row};

pub const REV_PARSE: &str = "`git rev-parse HEAD`";

/// `rows` rows in milestones of ten. Each but the first of a milestone needs `needs` rows, and every other
/// milestone is completed.
pub fn realistic(rows: usize, needs: usize) -> String {
    let (mut tasks, mut progress) = (Vec::new(), String::new());
    for n in 0..rows {
        let (milestone, is_done) = (n / 10, n / 10 % 2 == 1);
        if n % 10 == 0 {
            tasks.push(format!("### M{milestone} - part {milestone} of the product works"));
        }
        let mut line = if n % 10 == 9 {
            row(n).replacen(" | ", " (DoD) | ", 1)
        } else {
            row(n)
        };
        if n % 10 > 5 {
            let earlier = (0..needs).map(|back| format!("~{}", id((n - 1).saturating_sub(back * 20).max(n % 20 - 1))));
            line += &format!(" | needs: {}", earlier.collect::<Vec<_>>().join(", "));
        }
        if is_done {
            line = line.replace("[pending]", "[completed]");
            writeln!(
                progress,
                "- 2026-12-01T10:00:00Z ~{0} PROOF test -f {0}.txt -> pass (accept)",
                id(n)
            )
            .unwrap();
        }
        tasks.push(line);
    }
    plan_of(tasks) + &progress
}

pub fn claimed(plan: &str) -> Dir {
    let repo = Dir::repo(plan);
    repo.shadow("throw 0000 --by a").ok();
    repo
}

pub fn against_rev_parse(table: &mut Table, repo: &Dir, work: &str, line: &str, most: f64) {
    let times = medians(
        200,
        |_| time(repo.shadow_command(line)),
        |_| time(git(repo, &["rev-parse", "HEAD"])),
    );
    table.ratio(work, REV_PARSE, times, most);
}

pub fn everyday(table: &mut Table) {
    let repo = claimed(&realistic(100, 1));
    against_rev_parse(table, &repo, "`amp`, 100 rows", "amp --by a", 2.0);
    table.figure(
        "`amp`, 100 rows, memory",
        peak_memory(&repo, &repo.shadow_command("amp --by a")),
        Some(16.0),
        " MiB",
    );
    against_rev_parse(table, &repo, "`lint PLAN.md`", "lint PLAN.md", 1.5);
    against_rev_parse(table, &repo, "`lint --staged`, no plan change", "lint --staged", 2.0);
    for seat in 1..20 {
        repo.shadow(&format!("throw --next --by seat-{seat}")).ok();
    }
    against_rev_parse(table, &repo, "`status`, 100 rows, 20 held", "status", 2.5);
}

pub fn large(table: &mut Table) {
    let repo = claimed(&realistic(10_000, 1));
    against_rev_parse(table, &repo, "`amp`, 10,000 rows", "amp --by a", 10.0);
    table.figure(
        "`amp`, 10,000 rows, memory",
        peak_memory(&repo, &repo.shadow_command("amp --by a")),
        Some(32.0),
        " MiB",
    );

    let repo = claimed(&realistic(5000, 1));
    let browse = format!("browse --out {}/page.html", repo.root().text());
    let times = medians(
        20,
        |_| time(repo.shadow_command(&browse)),
        |_| time(repo.shadow_command("lint PLAN.md")),
    );
    table.ratio("`browse`, 5,000 rows", "`lint` on that plan", times, 10.0);

    let repo = claimed(&realistic(100, 1));
    for n in 0..100_000 {
        // These sort before PLAN.md, so the whole index lies in the way of its entry.
        repo.write(&format!("App/part-{:03}/file-{n}.txt", n / 200), "");
    }
    repo.commit("Add many files");
    let status = ["status", "--", "PLAN.md"];
    let times = medians(
        30,
        |_| time(repo.shadow_command("amp --by a")),
        |_| time(git(&repo, &status)),
    );
    table.ratio(
        "`amp`, 100,000 files in the index",
        "`git status -- PLAN.md`",
        times,
        0.5,
    );
}

/// Leaves every object loose, as the commands themselves would have.
fn unpack(repo: &Dir) {
    for pack in std::fs::read_dir(repo.path.join(".git/objects/pack"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect::<Vec<_>>()
        .iter()
        .filter(|path| path.extension().unwrap() == "pack")
    {
        let bytes = std::fs::read(pack).unwrap();
        std::fs::remove_dir_all(pack.parent().unwrap()).unwrap();
        Run::fed(&mut git(repo, &["unpack-objects", "-q"]), bytes).ok();
    }
}

pub fn history(table: &mut Table) {
    let (fresh, old) = (claimed(&realistic(100, 1)), claimed(&realistic(100, 1)));
    old.shadow("throw 0001 --by b").ok();
    old.write("0001.txt", "");
    old.commit("Do a task");
    old.shadow("accept 0001 --by b").ok();
    copy_journal(&old, "0001", (1000..11_000).map(id), 1);
    unpack(&old);
    for kept in ["loose", "packed"] {
        let times = medians(
            200,
            |_| time(old.shadow_command("amp --by a")),
            |_| time(fresh.shadow_command("amp --by a")),
        );
        table.ratio(
            &format!("`amp` after 10,000 finished claims, {kept}"),
            "itself with none",
            times,
            1.5,
        );
        let list = ["for-each-ref", "--format=%(subject)", "refs/shadow/board"];
        let times = medians(15, |_| time(old.shadow_command("status")), |_| time(git(&old, &list)));
        table.ratio(
            &format!("`status` after the same, {kept}"),
            "`git for-each-ref --format='%(subject)'`",
            times,
            1.0,
        );
        old.git(&["gc", "-q"]);
    }
}

pub fn computer(table: &mut Table) {
    let computer = Dir::computer();
    let repos: Vec<_> = (0..50)
        .map(|n| computer.new_repo(&format!("repo-{n}"), &[], realistic(100, 1)))
        .collect();
    for repo in &repos {
        repo.shadow("throw 0000 --by a").ok();
    }
    assert_eq!(
        computer.shadow("status --all --json").ok().json()["entities"]
            .as_array()
            .unwrap()
            .len(),
        50
    );
    let each = |_| repos.iter().map(|repo| time(git(repo, &["rev-parse", "HEAD"]))).sum();
    let times = medians(30, |_| time(computer.shadow_command("status --all")), each);
    table.ratio(
        "`status --all`, 50 repositories",
        "50 × `git rev-parse HEAD`",
        times,
        1.0,
    );
}

/// The reading command that grows most, in time and in memory, when one thing is ten times larger.
pub fn growth(table: &mut Table) {
    let with_journal = |length: usize| {
        let repo = claimed(&realistic(1000, 1));
        repo.shadow("throw 0001 --by b").ok();
        repo.shadow("return 0001 --by b").ok();
        copy_journal(&repo, "0001", [id(1)].into_iter(), length / 2);
        repo
    };
    let pairs = [
        (
            "10,000 rows",
            "1,000",
            [10_000, 1000].map(|rows| claimed(&realistic(rows, 1))),
        ),
        (
            "50 needs a row",
            "5",
            [50, 5].map(|needs| claimed(&realistic(2000, needs))),
        ),
        ("a journal of 10,000", "1,000", [10_000, 1000].map(with_journal)),
    ];
    for (larger, usual, [large, small]) in &pairs {
        let page = format!("browse --out {}/page.html", small.root().text());
        let lines = ["amp --by a", "status", "lint", "log", "graph", "slots", "config", &page];
        let measured = lines.map(|line| {
            let times = medians(
                15,
                |_| time(large.shadow_command(line)),
                |_| time(small.shadow_command(line)),
            );
            (
                line.split(' ').next().unwrap(),
                times,
                [large, small].map(|repo| peak_memory(repo, &repo.shadow_command(line))),
            )
        });
        let (verb, times, _) = measured
            .iter()
            .max_by(|a, b| {
                a.1[0]
                    .div_duration_f64(a.1[1])
                    .total_cmp(&b.1[0].div_duration_f64(b.1[1]))
            })
            .unwrap();
        table.ratio(
            &format!("{larger}, the worst time (`{verb}`)"),
            &format!("itself with {usual}"),
            *times,
            12.0,
        );
        let (verb, _, [more, less]) = measured
            .iter()
            .max_by(|a, b| (a.2[0] / a.2[1]).total_cmp(&(b.2[0] / b.2[1])))
            .unwrap();
        let cells = [
            format!("{larger}, the worst memory (`{verb}`)"),
            format!("itself with {usual}"),
            format!("{more:.1} MiB"),
            format!("{less:.1} MiB"),
        ];
        table.row(cells.each_ref().map(String::as_str), more / less, Some(12.0), "×");
    }
}
