//! `status`: one screen that says what to do next.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::hint::{Command, Hint, hint};
use crate::base::id::Seat;
use crate::base::text;
use crate::base::time::Stamp;
use crate::cli::rows::{self, line};
use crate::cli::ui::{BAD, BOLD, DIM, Report, Ui, WARN};
use crate::ops::status::{self as ops, EntityStatus, StatusReport};
use crate::project::Lost;
use crate::status::{Concern, HeldClaim, Reach, RowStatus};

/// The rows that one plan may list, so that with its headings it fits 24 lines.
const ROWS: usize = 12;
/// With more entities than this, each gets one line and its claims.
const MOST_IN_FULL: usize = 3;
const MOST_CLAIMS_IN_BRIEF: usize = 3;
const MOST_UNREADABLE: usize = 3;

#[derive(Debug, Args)]
pub struct Status {
    /// Show every project on this computer
    #[arg(long, conflicts_with_all = ["repo", "entity", "plan"])]
    all: bool,
    /// Find the repositories below this folder, show them, and remember them for --all
    #[arg(long, value_name = "DIR", conflicts_with_all = ["repo", "entity", "plan"])]
    root: Option<PathBuf>,
    /// Show only this seat's claims, and its next command
    #[arg(long, value_name = "SEAT", env = "SHADOW_SEAT", hide_env_values = true)]
    by: Option<Seat>,
    /// Show only the claims, all of them
    #[arg(long)]
    in_flight: bool,
    /// Ask the remote first
    #[arg(long)]
    fetch: bool,
}

impl Status {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let reach = match self.root {
            Some(root) => Reach::Below(context.absolute(root)),
            None if self.all => Reach::Computer,
            None => Reach::Here,
        };
        let request = ops::Status {
            reach,
            seat: self.by,
            fetch: self.fetch,
            in_flight: self.in_flight,
            is_for_person: true,
        };
        ui.show(&Screen {
            status: ops::status(context, request)?,
            in_flight: self.in_flight,
            now: context.now(),
        })
    }
}

#[derive(Serialize)]
struct Screen {
    #[serde(flatten)]
    status: StatusReport,
    #[serde(skip)]
    in_flight: bool,
    #[serde(skip)]
    now: Stamp,
}

impl Report for Screen {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let entities = &self.status.entities;
        for entity in entities {
            if entities.len() > MOST_IN_FULL {
                self.brief(entity, out, ui);
            } else {
                out.push(self.heading(entity, ui));
                self.sections(entity, out, ui);
                self.summary(entity, out, ui);
                out.extend((entities.len() > 1).then(String::new));
            }
        }
        let unreadable = &self.status.unreadable;
        for Lost { root, problem } in unreadable.iter().take(MOST_UNREADABLE) {
            let problem = ui.spell(&text::bounded(problem, 300));
            out.push(format!(
                "{} {}: {problem}",
                ui.paint(BAD, "unreadable"),
                text::clean(root)
            ));
        }
        if let Some(more @ 1..) = unreadable.len().checked_sub(MOST_UNREADABLE) {
            out.push(format!("  and {more} more, of {}; --json lists all", unreadable.len()));
        }
        if entities.is_empty() && self.in_flight {
            out.push("Nothing is held.".to_owned());
        } else if entities.is_empty() {
            out.push("No plan is known on this computer.".to_owned());
        }
        if let hidden @ 1.. = entities.iter().map(|entity| entity.hidden).sum() {
            out.push(format!("Not shown: {} of other seats", text::count(hidden, "claim")));
        }
        out.push(format!("{} {}", ui.paint(BOLD, "Next:"), ui.word(&self.status.next)));
    }

    fn exit(&self) -> Exit {
        self.status.exit
    }
}

impl Screen {
    fn heading(&self, entity: &EntityStatus, ui: &Ui) -> String {
        let location = &entity.location;
        let board = entity.remote.as_ref().map_or("local".to_owned(), ToString::to_string);
        let plan = if self.status.is_wide {
            format!("{}/{}", text::clean(&location.root), location.plan)
        } else {
            location.plan.to_string()
        };
        let facts = format!(
            "{plan}, priority {}, board: {board}, entity {}",
            entity.priority, location.id
        );
        format!("{}  {}", ui.paint(BOLD, &entity.project), ui.paint(DIM, facts))
    }

    /// The lists of rows, each cut to its share of the screen.
    fn sections(&self, entity: &EntityStatus, out: &mut Vec<String>, ui: &Ui) {
        let sizes = [
            entity.claims.len(),
            entity.not_landed.len(),
            entity.unknown.len(),
            entity.ready.len(),
        ];
        let shown = if self.in_flight {
            [sizes[0], 0, 0, 0]
        } else {
            share(sizes, ROWS / self.status.entities.len())
        };
        let mut section = |at: usize, title: &str, flag: &str, lines: &mut dyn Iterator<Item = String>| {
            let title = ui.paint(BOLD, title);
            match (shown[at], sizes[at]) {
                (0, _) => {}
                (shown, size) if shown < size => out.push(format!("{title} ({shown} of {size}; {flag} lists all)")),
                (_, size) => out.push(format!("{title} ({size})")),
            }
            out.extend(lines.take(shown[at]));
        };
        let mut unlanded = entity.not_landed.iter().map(|done| {
            line(
                done.row,
                &format!("by {} on {}  ", done.seat, done.proven),
                &done.text,
                ui,
            )
        });
        let mut unknown = entity
            .unknown
            .iter()
            .map(|unknown| line(unknown.row, "", &unknown.reason, ui));
        let titled = entity.ready.iter().zip(&entity.titles);
        let mut ready = titled.map(|(&row, title)| line(row, "", title, ui));
        section(
            0,
            "Held",
            "--in-flight",
            &mut self.claims(entity, shown[0], ui).into_iter(),
        );
        section(1, "Proven, not landed", "--json", &mut unlanded);
        section(2, "Unknown", "--json", &mut unknown);
        section(3, "Ready", "--json", &mut ready);
    }

    fn summary(&self, entity: &EntityStatus, out: &mut Vec<String>, ui: &Ui) {
        if entity.unconfirmed > 0 {
            let writes = text::count(entity.unconfirmed, "write");
            let sync = hint![format!("{writes} unconfirmed: run "), Command::new("sync")];
            out.push(ui.paint(WARN, self.word(entity, sync, ui)));
        }
        out.extend(self.needs_person(entity, ui));
        if entity.location.present && !entity.foreign {
            out.push(format!("Rows: {}", entity.counts));
        }
        let weak = [(entity.doubted, "with doubts"), (entity.unproven, "never proven")];
        let weak = weak.iter().filter(|(count, _)| *count > 0);
        let weak: Vec<_> = weak.map(|(count, words)| format!("{count} {words}")).collect();
        if !weak.is_empty() {
            out.push(format!("Completed rows: {}", weak.join(", ")));
        }
        out.push(format!("Plan health: {}", health(entity, ui)));
    }

    /// One line for all that needs a person.
    fn needs_person(&self, entity: &EntityStatus, ui: &Ui) -> Option<String> {
        let first = entity.attention.first()?;
        let counted = entity.attention.chunk_by(|a, b| a.kind == b.kind).map(|same| {
            let count = text::count(same.len(), same[0].kind.noun());
            let rows: Vec<_> = same.iter().filter_map(|attention| attention.row).collect();
            if rows.is_empty() {
                count
            } else {
                format!("{count} ({})", text::list(&rows, 2))
            }
        });
        let see = match (first.kind, first.row) {
            (Concern::Regressed | Concern::Approval | Concern::Refused | Concern::Failed, _) => Command::new("report"),
            (Concern::Leftover, Some(row)) => Command::new("log").row(row),
            (_, Some(row)) => Command::new("show").row(row),
            (_, None) => Command::new("lint"),
        };
        let words = hint![counted.collect::<Vec<_>>().join(", "), "; see ", see];
        Some(format!(
            "{} {}",
            ui.paint(WARN, "Needs a person:"),
            self.word(entity, words, ui)
        ))
    }

    fn brief(&self, entity: &EntityStatus, out: &mut Vec<String>, ui: &Ui) {
        let rows = if entity.clean && !entity.foreign {
            let done = entity.counts.count(RowStatus::Completed);
            format!("{done} of {} completed", entity.counts.total())
        } else {
            format!("Plan health: {}", health(entity, ui))
        };
        let ready = entity.ready.len();
        let best = entity.ready.first().map(|row| format!(" ({row})")).unwrap_or_default();
        out.push(format!("{}  {ready} ready{best}, {rows}", self.heading(entity, ui)));
        let held = entity.claims.len();
        let shown = if self.in_flight {
            held
        } else {
            held.min(MOST_CLAIMS_IN_BRIEF)
        };
        out.extend(self.claims(entity, shown, ui));
        out.extend((shown < held).then(|| format!("  and {} more, of {held}", held - shown)));
        out.extend(self.needs_person(entity, ui).map(|line| format!("  {line}")));
    }

    fn claims(&self, entity: &EntityStatus, most: usize, ui: &Ui) -> Vec<String> {
        let shown = &entity.claims[..most];
        let width = shown
            .iter()
            .map(|claim| claim.seat.as_str().width())
            .max()
            .unwrap_or_default();
        let are_all_here = entity.claims.iter().all(|claim| claim.here);
        let claim_line = |claim: &HeldClaim| {
            let seat = rows::padded(claim.seat.as_str(), width);
            let Some(text) = claim.text.as_deref().filter(|_| claim.is_workable()) else {
                let how = entity.returns.iter().find(|(row, _)| *row == claim.row);
                let how = how.map(|(_, hint)| format!(": {}", self.word(entity, hint.clone(), ui)));
                let facts = format!(
                    "{seat}  {}{}{}",
                    claim.why_idle(),
                    rows::warnings(claim),
                    how.unwrap_or_default()
                );
                return line(claim.row, &facts, "", ui);
            };
            let mut facts = format!("{seat}  {}", rows::lease(claim, self.now));
            if let Some(branch) = claim.branch.as_ref().filter(|_| claim.branch != entity.own_branch) {
                facts += &format!(", on {}", text::bounded(branch, 60));
            }
            if claim.here && !are_all_here {
                facts += ", claimed here";
            }
            line(claim.row, &(facts + "  "), text, ui)
        };
        shown.iter().map(claim_line).collect()
    }

    fn word(&self, entity: &EntityStatus, hint: Hint, ui: &Ui) -> String {
        ui.word(&entity.aimed(hint, self.status.is_wide))
    }
}

fn health(entity: &EntityStatus, ui: &Ui) -> String {
    if !entity.location.present {
        ui.paint(WARN, "this branch has no such plan")
    } else if entity.foreign {
        ui.paint(
            WARN,
            format_args!(
                "{} is someone else's document, with no row of ours",
                entity.location.plan
            ),
        )
    } else if entity.clean {
        entity.health.clone()
    } else {
        ui.paint(BAD, format_args!("the plan {}", entity.health))
    }
}

/// Deals out `room` lines among the sections in turn, at least one to each that has any.
fn share(sizes: [usize; 4], room: usize) -> [usize; 4] {
    let mut shown = [0; 4];
    for round in 0..room {
        for at in 0..4 {
            if shown[at] < sizes[at] && (round == 0 || shown.iter().sum::<usize>() < room) {
                shown[at] += 1;
            }
        }
    }
    shown
}
