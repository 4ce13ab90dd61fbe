//! The packet's wording.

use std::fmt::Write;

use super::capability::Mounts;
use super::{Part, Pointer, Standing, Worktree};
use crate::base::hint::Command;
use crate::base::text::{self, bounded, clean};
use crate::plan::{Milestone, Plan, Proof, Row};

const MOST_REF_CHARS: usize = 200;
const MOST_BRIEF_CHARS: usize = 64;
// Parts drop from the bottom, so one long part near the top would push out all that follow it.
const MOST_HANDOFF_CHARS: usize = 1000;
const MOST_QUESTION_CHARS: usize = 300;
const MOST_ANSWER_CHARS: usize = 600;
const MOST_NOTES_CHARS: usize = 600;
const MOST_LEAD_CHARS: usize = 300;
const MOST_DOD_CHARS: usize = 300;
const MOST_GATE_CHARS: usize = 120;
const MOST_GATES_WITH_TEXT: usize = 5;
const MOST_GATE_IDS: usize = 12;

const UNCOMMITTED: &str = "UNCOMMITTED: the ref above serves different content from the plan that was read. \
    Commit and push the plan before handing this goal to a seat.";
const OFFLINE: &str = "UNCONFIRMED: the remote has not confirmed this claim, and another seat may win it. \
    Run `git shadow sync` before relying on it.";
const NO_REMOTE: &str = "UNCONFIRMED: this project's board is shared, but this checkout has no remote to ask, \
    so another seat may hold this row. Say so when you report your work.";
const RAILS: &str = "RAILS: Work only on rows that you hold, and within their paths. Only accept completes a row: \
    never flip one by hand or weaken its proof. Using a capability is not proof. Save your progress with \
    `git shadow renew --note`. To stop early, run `git shadow return` with a --note. Record lessons with \
    `git shadow note --lesson`. Words: a row is one task, and its proof is what must pass; a seat is your name; \
    the board is the list of claims; an entity is one plan; your ref is your branch and commit; the DoD row \
    (definition of done) proves a milestone.";

pub struct Lines<'a> {
    plan: &'a Plan<'a>,
    pub row: &'a Row<'a>,
    pointer: &'a Pointer<'a>,
    milestone: Option<&'a Milestone<'a>>,
}

/// A piece of the plan that the packet must hold whole.
pub struct PlanPart {
    pub name: &'static str,
    /// In characters.
    pub size: usize,
    pub line: usize,
}

/// The `RESUME:` and `PROOF:` lines.
pub fn resume_and_proof(row: &Row<'_>) -> String {
    format!(
        "RESUME: {}\nPROOF: {}{}",
        headline(row, usize::MAX),
        clean(&row.proof_text()),
        fields(row)
    )
}

impl<'a> Lines<'a> {
    pub fn new(plan: &'a Plan<'a>, row: &'a Row<'a>, pointer: &'a Pointer<'a>) -> Self {
        Self {
            plan,
            row,
            pointer,
            milestone: plan.milestone_of(row),
        }
    }

    /// The lines that never drop.
    pub fn fixed(&self) -> Vec<String> {
        let pointer = self.pointer;
        let Pointer {
            entity, seat, priority, ..
        } = pointer;
        let project = bounded(&pointer.project, MOST_BRIEF_CHARS);
        let outcome = self.milestone.map_or_else(|| self.row.text(), Milestone::outcome);
        let brief = self.plan.brief();
        let mode = brief.mode().map_or("not set", |mode| mode.as_str());
        let loop_field = match brief.loop_command() {
            Some(command) => format!(" | Loop: {}", bounded(&command, MOST_BRIEF_CHARS)),
            None => String::new(),
        };
        let unconfirmed = match pointer.standing {
            Standing::Confirmed => None,
            Standing::Offline => Some(OFFLINE),
            Standing::NoRemote => Some(NO_REMOTE),
        };
        let lines = [
            Some(format!("/goal {project} — {}", bounded(&outcome, MOST_REF_CHARS))),
            Some(self.authority()),
            Some(format!(
                "The board owns priority, claims, owners and resume; the plan owns task detail and proof; this block \
                 owns neither. Entity {entity}, seat {seat}. First move: fetch, read that section, state your ref."
            )),
            pointer.uncommitted.then(|| UNCOMMITTED.to_owned()),
            unconfirmed.map(str::to_owned),
            Some(format!("MODE: {mode} | Priority: {priority}{loop_field}")),
            pointer.worktree.map(worktree),
            Some(resume_and_proof(self.row)),
            pointer.uses_pull_requests.then(|| pull_request(self.row)),
            Some(self.next()),
        ];
        lines.into_iter().flatten().collect()
    }

    fn authority(&self) -> String {
        let pointer = self.pointer;
        let branch = bounded(pointer.branch.unwrap_or("HEAD"), MOST_REF_CHARS);
        let commit = pointer.commit.as_deref().unwrap_or("unborn");
        let origin = bounded(pointer.origin.unwrap_or("this repository"), MOST_REF_CHARS);
        let uncommitted = if pointer.uncommitted { " +UNCOMMITTED" } else { "" };
        let unpushed = if pointer.unpushed { " +UNPUSHED" } else { "" };
        let section = match self.milestone {
            Some(milestone) => format!("### {}", clean(&milestone.heading())),
            None => "## Tasks".to_owned(),
        };
        format!(
            "AUTHORITY: {} @ {branch}@{commit}{uncommitted}{unpushed} in {origin} — section \"{section}\"",
            pointer.plan
        )
    }

    /// The command, aimed at this plan from anywhere in the repository.
    fn on_plan(&self, command: Command) -> Command {
        command.in_plan(self.pointer.plan)
    }

    fn next(&self) -> String {
        let pointer = self.pointer;
        let mut accept = self.on_plan(Command::new("accept").row(self.row.id).by(pointer.seat));
        let mut throw = self.on_plan(Command::throw_next(pointer.seat));
        if !matches!(self.row.proof(), Some(Proof::Cmd { .. })) {
            accept = accept.flag("observed").blank("WHAT YOU SAW");
        }
        if pointer.uses_pull_requests {
            accept = accept.flag("board-only");
        } else if pointer.worktree.is_some() {
            accept = accept.flag("merge");
        }
        if pointer.worktree.is_some() {
            throw = throw.flag("worktree");
        }
        format!(
            "NEXT: commit the work and run `{accept}`, then `{throw}`. This row is a start, not the scope: \
             go on while rows are ready, and fan out path-disjoint claims when useful."
        )
    }

    /// What the plan could best shorten. Of equal parts it is the first.
    pub fn largest_part(&self) -> PlanPart {
        let part = |name, text: &str, line| PlanPart {
            name,
            size: clean(text).chars().count(),
            line,
        };
        let row = self.row;
        let mut others = vec![
            part("the row's proof", &row.proof_text(), row.line),
            part("the row's needs and paths", &fields(row), row.line),
        ];
        if let Some(milestone) = self.milestone {
            others.push(part("the milestone's heading", &milestone.heading(), milestone.line));
        }
        let mut largest = part("the row's text", &row.text(), row.line);
        for other in others {
            if other.size > largest.size {
                largest = other;
            }
        }
        largest
    }

    /// From the top down. A part with nothing to say has no lines.
    pub fn optional(&self, mounts: &Mounts) -> [(Part, Vec<String>); 12] {
        let tools = self.milestone.and_then(Milestone::tools);
        let mut tools = tools.map(|tools| mounts.project(&tools)).unwrap_or_default();
        if !tools.entries.is_empty() {
            tools.entries.insert(0, "CAPABILITIES:".to_owned());
        }
        let thread = self.pointer.thread;
        let note_label = if thread.is_checkpoint { "CHECKPOINT" } else { "HANDOFF" };
        let note = thread.note.map(|note| bounded(note, MOST_HANDOFF_CHARS));
        let source = self.plan.source_of(self.row);
        let source = source.map(|file| format!("imported from {}", bounded(&file, MOST_REF_CHARS)));
        let contradictions = self.plan.contradictions().len();
        let contradictions = (contradictions > 0).then(|| contradictions.to_string());
        [
            (Part::Branch, labelled("BRANCH", thread.branch.map(earlier_branch))),
            (Part::Answer, labelled("ANSWER", self.answer())),
            (Part::Handoff, labelled(note_label, note)),
            (Part::Source, labelled("SOURCE", source)),
            (Part::Notes, labelled("NOTES", self.notes())),
            (Part::Leads, labelled("PLAN LEADS", Some(self.leads()))),
            (Part::Tools, labelled("TOOLS", Some(tools.tools))),
            (Part::Capabilities, tools.entries),
            (Part::Dod, labelled("DoD", self.dod())),
            (Part::Gates, labelled("PERSON-GATED (do not take)", Some(self.gates()))),
            (Part::Contradictions, labelled("CONTRADICTIONS OPEN", contradictions)),
            (Part::Rails, vec![RAILS.to_owned()]),
        ]
    }

    fn answer(&self) -> Option<String> {
        let thread = self.pointer.thread;
        Some(format!(
            "to \"{}\" a person answered: {}",
            bounded(thread.question?, MOST_QUESTION_CHARS),
            bounded(thread.answer?, MOST_ANSWER_CHARS)
        ))
    }

    fn notes(&self) -> Option<String> {
        let notes = self.plan.notes(self.row);
        let lines: Vec<_> = notes.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        let show = self.on_plan(Command::new("show").row(self.row.id));
        let shown = bounded(&lines.join(" "), MOST_NOTES_CHARS);
        (!lines.is_empty()).then(|| format!("{shown} | in full: `{show}`"))
    }

    fn leads(&self) -> String {
        let leads = [
            ("LESSON", self.plan.newest_lesson()),
            ("DECISION", self.plan.newest_decision()),
        ];
        let leads = leads
            .into_iter()
            .filter_map(|(kind, lead)| Some(format!("{kind} {}", bounded(&lead?, MOST_LEAD_CHARS))));
        leads.collect::<Vec<_>>().join(" | ")
    }

    fn dod(&self) -> Option<String> {
        let dod = self.plan.dod_of(self.milestone?)?;
        Some(format!(
            "{} | proof: {}",
            headline(dod, MOST_DOD_CHARS),
            bounded(&dod.proof_text(), MOST_DOD_CHARS)
        ))
    }

    /// This milestone's first gates with their text, then all the others by id.
    fn gates(&self) -> String {
        let place = |milestone: Option<&Milestone<'_>>| milestone.map(|milestone| milestone.line);
        let rows = self.plan.rows().iter();
        let open = rows.filter(|row| !row.is_completed() && row.is_gate());
        let (mut near, mut far): (Vec<_>, Vec<_>) =
            open.partition(|row| place(self.plan.milestone_of(row)) == place(self.milestone));
        far.splice(..0, near.split_off(near.len().min(MOST_GATES_WITH_TEXT)));
        let mut named: Vec<_> = near
            .iter()
            .map(|row| format!("{} {}", bounded(&row.text(), MOST_GATE_CHARS), row.id))
            .collect();
        if !far.is_empty() {
            let ids: Vec<_> = far.iter().map(|row| row.id).collect();
            let also = if near.is_empty() { "" } else { "also " };
            named.push(format!("{also}{}", text::list(&ids, MOST_GATE_IDS)));
        }
        named.join("; ")
    }
}

/// One line, or none if there is nothing to say.
fn labelled(label: &str, value: Option<String>) -> Vec<String> {
    match value {
        Some(value) if !value.trim().is_empty() => vec![format!("{label}: {value}")],
        _ => Vec::new(),
    }
}

fn worktree(Worktree { root, branch, target }: Worktree<'_>) -> String {
    format!(
        "WORKTREE: do this row's work in its own folder: `cd {}`. It is on the branch {}, which is for {}.",
        text::shell_word(&root.to_string_lossy()),
        bounded(branch, MOST_REF_CHARS),
        bounded(target, MOST_REF_CHARS)
    )
}

fn pull_request(row: &Row<'_>) -> String {
    format!(
        "PULL REQUEST: this project lands work only through pull requests. Work on a branch, and put the line \
         \"Closes {}\" in a commit message. After accept, push the branch and open a request; do not merge it yourself.",
        row.id
    )
}

fn earlier_branch(branch: &str) -> String {
    format!(
        "the work so far is on {}, which is not checked out here. Go on from it; if it was never pushed, it is only in \
         the clone that made it.",
        bounded(branch, MOST_REF_CHARS)
    )
}

fn headline(row: &Row<'_>, most: usize) -> String {
    format!("[{}] {} {}", row.state.as_str(), bounded(&row.text(), most), row.id)
}

/// What follows the proof on its line.
fn fields(row: &Row<'_>) -> String {
    let needs: Vec<_> = row.needs().map(|id| id.to_string()).collect();
    let paths: Vec<_> = row.paths().iter().map(ToString::to_string).collect();
    let allow: Vec<_> = row.allow().iter().map(ToString::to_string).collect();
    let mut fields = String::new();
    for (key, values) in [("needs", needs), ("paths", paths), ("allow", allow)] {
        if !values.is_empty() {
            let _ = write!(fields, " | {key}: {}", clean(&values.join(", ")));
        }
    }
    fields
}
