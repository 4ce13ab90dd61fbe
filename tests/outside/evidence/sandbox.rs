//! `run.sandbox-proofs`, with the real sandbox.

use crate::stand_in::StandIn;
use crate::support::{Dir, plan_of};

const CONFINED: &str = "accept:\n  setup: sh reach.sh\nrun:\n  sandbox-proofs: true\n  writable: [~/cache]\n";

/// The proof and the set-up each try to write the places that [`reached`] looks at.
fn project(settings: &str) -> Dir {
    let proof = "sh -c 'sh reach.sh && git log -1 && test -f done'";
    let repo = Dir::repo(plan_of([format!("- [pending] it is done ~aaaa | proof: cmd {proof}")]));
    repo.root().write("home/cache/old", "");
    let root = repo.text();
    repo.write(
        "reach.sh",
        format!("touch $HOME/cache/new $HOME/new {root}/new {root}/.git/new; echo $API_TOKEN >> $HOME/cache/seen; touch here"),
    );
    repo.write(".gitignore", "new\nhere\n");
    repo.write("shadow.yaml", settings);
    repo.commit("Start the project");
    repo.with("API_TOKEN", "dummy").with("SHADOW_WRITABLE", "")
}

fn reached(repo: &Dir) -> Vec<&'static str> {
    let places = ["home/cache/new", "home/new", "repo/new", "repo/.git/new"];
    places.into_iter().filter(|place| repo.root().has(place)).collect()
}

#[test]
fn set_up_and_proofs_write_only_their_checkout_and_the_listed_caches() {
    let repo = project(CONFINED);
    StandIn::new(&repo, "claude", "touch done; say Done.");
    repo.shadow("run --engine claude").ok().omits("unconfined");
    repo.shadow("verify").ok();
    assert_eq!(reached(&repo), ["home/cache/new"]);
    assert_eq!(repo.root().read("home/cache/seen").trim(), "");

    let repo = project("accept:\n  setup: sh reach.sh\n");
    StandIn::new(&repo, "claude", "touch done; say Done.");
    repo.shadow("run --engine claude --unconfined").ok().says("unconfined");
    assert_eq!(reached(&repo).len(), 4);
}

#[test]
fn the_work_can_neither_leave_the_sandbox_nor_widen_it() {
    for settings in ["version: 1\n", &CONFINED.replace("[~/cache]", "[~/cache, ~/more]")] {
        let repo = project(CONFINED);
        repo.shadow("throw aaaa --by a").ok();
        repo.root().write("home/more/old", "");
        repo.write("shadow.yaml", settings);
        repo.write("reach.sh", "touch $HOME/more/new $HOME/new; true");
        repo.write("done", "");
        repo.commit("Do it");
        repo.shadow("accept aaaa --by a").ok();
        assert!(!repo.root().has("home/more/new") && !repo.root().has("home/new"));
    }
}
