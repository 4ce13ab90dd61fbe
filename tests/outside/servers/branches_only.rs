//! A server whose hook takes only branches, and refuses deletes and forced updates.

use crate::support::team::Team;
use crate::support::{Dir, PLAN};

const HOOK: &str = r#"while read old new ref; do
    case $ref in refs/heads/*) ;; *) echo "only branches are taken" >&2; exit 1; esac
    case $new in *[!0]*) ;; *) echo "no deletes" >&2; exit 1; esac
    case $old in *[!0]*) git merge-base --is-ancestor $old $new || { echo "no forced updates" >&2; exit 1; }; esac
done"#;

fn serve(repo: Dir) -> Team {
    repo.git(&["init", "-q", "--bare", "../remote.git"]);
    repo.root().script("remote.git/hooks/pre-receive", HOOK);
    let url = format!("file://{}/remote.git", repo.root().text());
    Team::at(repo, &url)
}

#[test]
fn every_case_holds_with_a_remote_prefix() {
    let remotes = std::cell::RefCell::new(Vec::new());
    super::every_case(&|plan| {
        let repo = Dir::repo(plan);
        repo.write("shadow.yaml", "remote-prefix: refs/heads/shadow-board\n");
        repo.commit("Keep the board in branches");
        let team = serve(repo);
        remotes.borrow_mut().push(team.remote());
        team
    });
    remotes.borrow().iter().for_each(Dir::fsck);
}

#[test]
fn without_one_the_refusal_offers_it() {
    serve(Dir::repo(PLAN))
        .first
        .shadow("throw bb22 --by a")
        .exits(1)
        .says("only branches are taken")
        .says("remote-prefix");
}
