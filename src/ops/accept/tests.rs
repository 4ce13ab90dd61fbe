use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::{Accept, accept};
use crate::base::context::{CancelToken, Context, Variables};
use crate::base::error::Code;
use crate::ops::throw::{Throw, Which, throw};

const ROWS: [&str; 3] = ["aaaa", "bbbb", "cccc"];
/// Says that it has begun, and passes once the test lets it.
const PROOF: &str = "sh -c 'touch $HOME/began-$SHADOW_ROW; until test -e $HOME/go; do sleep 0.02; done'";

/// A repository in `home`, whose seat `a` holds every row.
fn repository(home: &Path) -> Context {
    let root = home.join("repo");
    fs::create_dir(&root).unwrap();
    let context = Context::new(&root, Variables::default())
        .with_var("PATH", std::env::var_os("PATH").unwrap())
        .with_var("HOME", home)
        .with_var("TMPDIR", home)
        .with_var("GIT_CONFIG_NOSYSTEM", "1");
    let identity = "[user]\nname = Test\nemail = test@example.invalid\n";
    fs::write(home.join(".gitconfig"), identity).unwrap();
    let rows = ROWS.map(|id| format!("- [pending] task {id} is done ~{id} | proof: cmd {PROOF}\n"));
    let plan = format!("## Brief\n- Project: p\n- Mode: ship\n\n## Tasks\n{}", rows.concat());
    fs::write(root.join("PLAN.md"), plan).unwrap();
    fs::write(root.join("shadow.yaml"), "accept:\n  strict: false\n").unwrap();
    let mut git = Command::new("sh");
    git.args(["-ec", "git init -q -b main --template=; git add .; git commit -qm Plan"]);
    git.current_dir(&root).env_clear().envs(context.vars());
    assert!(git.status().unwrap().success());
    for row in ROWS {
        let request = Throw {
            which: Which::Row(row.parse().unwrap()),
            ..Throw::by("a".parse().unwrap())
        };
        throw(&context, request).unwrap();
    }
    context
}

#[test]
fn of_two_accepts_on_threads_one_is_cancelled_and_the_other_and_a_third_finish() {
    let folder = tempfile::tempdir().unwrap();
    let home = folder.path().canonicalize().unwrap();
    let context = repository(&home);
    let finish =
        |context: &Context, row: &str| accept(context, Accept::new(row.parse().unwrap(), "a".parse().unwrap()));
    let cancel = CancelToken::default();

    std::thread::scope(|scope| {
        let first = scope.spawn(|| finish(&context.with_cancel(cancel.clone()), "aaaa"));
        let second = scope.spawn(|| finish(&context, "bbbb"));
        let have_begun = || home.join("began-aaaa").exists() && home.join("began-bbbb").exists();
        while !have_begun() && !first.is_finished() && !second.is_finished() {
            std::thread::sleep(Duration::from_millis(10));
        }
        cancel.cancel();
        let cancelled = first.join().unwrap();
        let was_still_proving = !second.is_finished();
        fs::write(home.join("go"), "").unwrap();
        assert_eq!(cancelled.unwrap_err().code, Code::Interrupted);
        assert!(second.join().unwrap().unwrap().landed && was_still_proving);
    });
    assert!(finish(&context, "cccc").unwrap().landed);

    let plan = fs::read_to_string(home.join("repo/PLAN.md")).unwrap();
    let is_completed = |id| plan.contains(&format!("[completed] task {id}"));
    assert_eq!(ROWS.map(is_completed), [false, true, true]);
    assert!(finish(&context, "aaaa").unwrap().changed);
}
