//! The board and its remote.

use super::check::{Check, MOST_LISTED};
use crate::base::error::Result;
use crate::base::hint::{Command, hint};
use crate::base::text;
use crate::board::claim::{Refusal, State};
use crate::board::{Board, Journal, Mode};
use crate::git::{self, Silence};
use crate::project::Project;
use crate::status::{ClaimKind, HeldClaim, Snapshot};

pub(super) fn remote(name: &'static str, project: &Project, mode: Mode) -> Result<Check> {
    let repo = &project.repo;
    let board = Board::of(repo);
    board.check_choice()?;
    let Some(remote) = board.remote() else {
        if project.settings()?.is_board_shared() {
            let detail = "none, though the board is shared, so claims made here stay unconfirmed";
            return Ok(Check::warning(
                name,
                detail,
                "if it can be reached, run `git remote add origin URL`",
            ));
        }
        return Ok(Check::ok(name, "none, so this clone decides its claims"));
    };
    let named = format!("{remote} ({})", repo.shown_url(remote));
    if mode == Mode::Offline {
        return Ok(Check::ok(name, format!("{named} decides claims; it was not asked")));
    }
    let silence = match repo.list_remote(remote, &[]) {
        Ok(_) => return Ok(Check::ok(name, format!("{named} answers, and decides claims"))),
        Err(git::Error::Silent { why, .. }) => why,
        Err(error) => return Err(error.into()),
    };
    let probe = format!("git ls-remote {}", text::shell_word(remote.as_str()));
    let fix = match silence {
        Silence::Hung => hint![format!(
            "try `{probe}`; if it is only slow, run `git config shadow.timeout 2m`"
        )],
        Silence::WantsCredentials(_) => {
            hint![format!(
                "set up a credential helper or an ssh key, so that `{probe}` asks nothing"
            )]
        }
        Silence::Dropped(_) | Silence::Unreachable(_) => {
            hint![
                format!("mend the URL or the network until `{probe}` works; meanwhile "),
                Command::new("throw").flag("offline"),
                " does"
            ]
        }
    };
    Ok(Check::problem(name, format!("{named} {silence}"), fix))
}

/// Claims that nothing here can finish, records that cannot be read, and writes that wait for the remote.
pub(super) fn journals(name: &'static str, project: &Project) -> Result<Vec<Check>> {
    let board = Board::of(&project.repo);
    let journals = board.live(None, |_| false)?;
    let mut orphans = Vec::new();
    for of_plan in journals.chunk_by(|a, b| a.journal_id.key == b.journal_id.key) {
        orphans.extend(Check::all("orphans", |name| orphans_of(name, project, of_plan)));
    }
    let mut records = Vec::new();
    let unconfirmed = journals
        .iter()
        .map(|journal| journal.unconfirmed.len() + journal.lost.len());
    let waiting = unconfirmed.sum::<usize>() + board.unsettled(None)?.len();
    if waiting > 0 {
        let detail = format!("the remote has not confirmed {}", text::count(waiting, "write"));
        records.push(Check::warning(name, detail, hint!["run ", Command::new("sync")]));
    }
    for journal in &journals {
        if let State::Unknown(why) = &journal.state {
            let unknown = Refusal::Unknown {
                slot: journal.journal_id.slot,
                why: why.clone(),
            };
            records.push(Check::failed(name, unknown.into()));
        }
    }
    let mut checks = bounded(orphans, Check::ok("orphans", "none"));
    checks.extend(bounded(
        records,
        Check::ok(name, "every record is readable and settled"),
    ));
    Ok(checks)
}

/// The claims of one plan whose rows it lacks here, but for those that are live on another branch.
fn orphans_of(name: &'static str, project: &Project, journals: &[Journal]) -> Result<Vec<Check>> {
    let Some(record) = journals.iter().find_map(|journal| journal.state.record()) else {
        return Ok(Vec::new());
    };
    let path = &record.mark.plan;
    let project = project.with_plan(path.clone());
    let text = project.try_read()?.unwrap_or_default();
    let snapshot = Snapshot::new(&project, &text);
    let claims = journals.iter().filter_map(|journal| snapshot.held_claim(journal));
    let orphans = claims.filter(|claim| claim.orphan && claim.kind == ClaimKind::Leftover);
    let finding = |HeldClaim { seat, row, .. }| {
        let hand_back = Command::new("return").row(row).by(&seat);
        let fix = hint![
            "if no other branch has the row, its owner runs ",
            hand_back.flag("plan").word(path.as_str())
        ];
        let detail = format!("{seat} holds {row}, which is not in {path} on this branch");
        Check::warning(name, detail, fix)
    };
    Ok(orphans.map(finding).collect())
}

/// The first few, with the true total; or `if_none`.
fn bounded(mut checks: Vec<Check>, if_none: Check) -> Vec<Check> {
    let rest = checks.split_off(checks.len().min(MOST_LISTED));
    checks.extend(rest.first().map(|next| Check {
        detail: format!("and {} more", rest.len()),
        fix: Some(hint![Command::new("status").flag("json"), " lists them all"]),
        ..*next
    }));
    if checks.is_empty() { vec![if_none] } else { checks }
}
