//! What only a person may do.

use serde_json::json;

use crate::mcp::client::Client;
use crate::support::{Dir, plan_of, row};

#[test]
fn no_agent_signs_a_gate_allows_a_doubt_or_chooses_what_is_judged() {
    let plan = plan_of([
        "- [pending] it reads well ~gate | proof: gate editor".to_owned(),
        row(0),
    ]);
    let repo = Dir::repo(&plan);
    repo.shadow("throw 0000 --by a").ok();
    repo.write("0000.txt", "");
    repo.commit("Work");
    let lines = [
        "accept gate --by editor --observed fine",
        "accept 0000 --by a --base HEAD~2 --dry-run",
        "accept 0000 --by a --proof-changed --dry-run",
        "accept 0000 --by a --allow tests-changed",
    ];

    let signing = json!({"row": "gate", "seat": "editor", "observed": "fine"});
    assert_eq!(Client::start(&repo).refused("accept", signing)["code"], "needs-person");
    for variable in [
        "CLAUDE_CODE_SESSION_ID",
        "CODEX_THREAD_ID",
        "CURSOR_AGENT",
        "SHADOW_ROW",
    ] {
        for line in lines {
            repo.with(variable, "1").shadow(line).exits(1).says("only a person");
        }
    }
    assert_eq!(repo.read("PLAN.md"), plan);
    for line in lines {
        repo.shadow(line).ok();
    }
}
