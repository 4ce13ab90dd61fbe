//! Writes the new tasks into the plan: their rows, milestones, receipts and Deferred items.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::known::Fate;
use super::list::{Order, Task};
use super::order::Ordered;
use super::{Request, lines};
use crate::base::id::RowId;
use crate::plan::edit::{self, Draft, NewRow};
use crate::plan::{Doubt, LONGEST_LINE, Milestone, Plan, Row, Section, State};

/// How the receipt of an imported task ends.
pub const UNPROVEN: &str = "(imported, not proven)";
/// How the `read` proof ends that a row gets when nobody has given it one.
pub const AS_DESCRIBED: &str = "-> it is done as described";
const OPTIONAL: &str = "Optional";

/// The proof of a task for which no command is known.
pub fn read_proof() -> String {
    format!("read the work for this task {AS_DESCRIBED}")
}

/// The milestone that a task belongs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Home {
    Outside,
    /// By its place in the list's headings.
    Heading(usize),
    Optional,
}

impl Home {
    fn of(task: &Task) -> Self {
        match task.heading {
            _ if task.is_optional => Self::Optional,
            Some(heading) => Self::Heading(heading),
            None => Self::Outside,
        }
    }
}

pub struct Writer<'w, 'a> {
    pub plan: &'w Plan<'a>,
    pub request: &'w Request<'w>,
    pub ordered: &'w Ordered,
    pub fates: &'w [Fate],
}

/// The new text, and a warning for each need that it lacks.
pub type Written = (String, Vec<String>);

impl<'w, 'a> Writer<'w, 'a> {
    /// `may_wait` says whether a row that is in the plan may be given needs on new rows.
    pub fn write(&self, may_wait: impl Fn(RowId) -> bool) -> Result<Written, edit::Error> {
        let mut draft = Draft::new(self.plan)?;
        let mut warnings = Vec::new();
        self.add_rows(&mut draft, &mut warnings)?;
        self.add_needs_of_old_rows(&mut draft, may_wait, &mut warnings);
        self.add_records(&mut draft);
        Ok((draft.finish()?, warnings))
    }

    fn add_rows(&self, draft: &mut Draft<'_, 'a>, warnings: &mut Vec<String>) -> Result<(), edit::Error> {
        let (plan, tasks) = (self.plan, &self.request.list.tasks);
        let is_new = |at: &usize| self.fates[*at].new_id().is_some();
        let mut homes: BTreeMap<Home, Vec<usize>> = BTreeMap::new();
        for (at, task) in tasks.iter().enumerate() {
            homes.entry(Home::of(task)).or_default().push(at);
        }
        let needed = (0..tasks.len()).filter(is_new).flat_map(|at| &self.ordered.needs[at]);
        let reached: HashSet<_> = plan
            .reached_from(needed.filter_map(|at| self.fates[*at].id()))
            .collect();
        let can_wait = |dod: &Row<'_>| !dod.is_completed() && !reached.contains(&dod.id);
        let standing: HashMap<_, _> = plan.milestones().iter().map(|each| (each.heading(), each)).collect();

        let mut loose = String::new();
        let mut milestones = String::new();
        for (home, members) in homes {
            let new: Vec<_> = members.iter().copied().filter(is_new).collect();
            let title = match home {
                _ if new.is_empty() => continue,
                Home::Outside => {
                    loose = self.rows(&new, None, warnings)?;
                    continue;
                }
                Home::Heading(at) => lines::heading(&self.request.list.headings[at]),
                Home::Optional => OPTIONAL.to_owned(),
            };
            let heading = self.heading(&title, |heading| standing.get(heading).copied());
            let old = self.milestone_with(&members, &title);
            let old = old.or(standing.get(heading.as_str()).copied());
            // A list that is in order asks for each phase to end before the next begins, and a DoD row is that end.
            let is_phase = self.request.order != Order::None && home != Home::Optional;
            if let Some(old) = old.filter(|old| plan.dod_of(old).map_or(!is_phase, can_wait)) {
                draft.add_to_milestone(old, &self.rows(&new, None, warnings)?, true);
                continue;
            }
            let is_open = |at: usize| tasks[at].state != State::Completed;
            let last = new.iter().max_by_key(|at| (is_open(**at), self.ordered.places[**at]));
            let dod = last.copied().filter(|_| is_phase && new.len() > 1);
            let more = if old.is_some() { " (continued)" } else { "" };
            milestones += &format!("\n### {heading}{more}\n{}", self.rows(&new, dod, warnings)?);
        }
        draft.add_to_tasks(&loose, &milestones);
        Ok(())
    }

    /// The title, with the feature's name where other lists may have the same title, or where one has.
    fn heading(&self, title: &str, standing: impl Fn(&str) -> Option<&'w Milestone<'a>>) -> String {
        let source = lines::source(self.request.name);
        let is_from_another_list =
            |row: &Row<'_>| row.is_imported() && row.field("from").is_none_or(|from| from.value != source);
        let is_taken = |heading: &str| {
            let rows = standing(heading).map(|milestone| self.plan.rows_of(milestone));
            !self.request.list.format.is_tracker() && rows.unwrap_or_default().iter().any(is_from_another_list)
        };
        let feature = self.request.list.feature.as_deref().map(lines::heading);
        let heading = match feature.filter(|feature| !title.contains(feature.as_str())) {
            Some(feature) if self.request.list.format.is_per_feature() || is_taken(title) => {
                format!("{title} ({feature})")
            }
            _ => title.to_owned(),
        };
        match is_taken(&heading) || heading.is_empty() {
            true => lines::heading(&format!("{title} ({})", self.request.name)),
            false => heading,
        }
    }

    /// The milestone of this title to which an earlier import brought one of these tasks.
    fn milestone_with(&self, tasks: &[usize], title: &str) -> Option<&'w Milestone<'a>> {
        let rows = tasks.iter().filter_map(|at| self.plan.row(self.fates[*at].id()?));
        let milestones = rows.filter_map(|row| self.plan.milestone_of(row));
        let milestones = milestones.filter(|milestone| milestone.heading().starts_with(title));
        milestones.max_by_key(|milestone| milestone.line)
    }

    /// The lines of these new tasks, which share a milestone.
    fn rows(&self, tasks: &[usize], dod: Option<usize>, warnings: &mut Vec<String>) -> Result<String, edit::Error> {
        let mut written = String::new();
        for &at in tasks {
            let task = &self.request.list.tasks[at];
            let Some(id) = self.fates[at].new_id() else { continue };
            let (text, whole_text) = lines::text(&task.text);
            let chosen = task.proof.as_deref().or(self.request.proof);
            let suite = (self.request.suite).filter(|_| chosen.is_none() && task.state != State::Completed);
            let row = NewRow {
                text,
                proof: chosen.or(suite).map_or_else(read_proof, str::to_owned),
                allow: Doubt::expected(self.request.are_chores, suite.is_some()),
                ..NewRow::default()
            };
            let mut row = row.spelling(id, dod == Some(at))?;
            row.state = task.state;
            let fields = [
                ("paths", lines::paths(&task.paths)),
                ("from", lines::source(self.file_of(task))),
                ("import", task.key.clone()),
            ];
            let others: usize = fields.iter().map(|(key, value)| key.len() + value.len() + 5).sum();
            // Only a completed task can need the DoD row, which comes after every open one.
            let mut needs: Vec<_> = self.ordered.needs[at]
                .iter()
                .copied()
                .filter(|need| Some(*need) != dod)
                .collect();
            let room = room_for_needs(row.line().chars().count() + others);
            if needs.len() > room {
                let is_sibling = |need: &usize| dod == Some(at) && tasks.binary_search(need).is_ok();
                needs.retain(|need| self.request.list.tasks[*need].state != State::Completed && !is_sibling(need));
            }
            if needs.len() > room {
                let total = needs.len();
                warnings.push(format!(
                    "{} waits for only {room} of {total} tasks, which fill its line",
                    task.name
                ));
                needs.drain(..total - room);
            }
            let needs: Vec<_> = needs.iter().filter_map(|need| self.fates[*need].id()).collect();
            row.set("needs", crate::base::text::list(&needs, usize::MAX));
            for (key, value) in fields {
                row.set(key, value);
            }
            written += &(row.checked_line()? + "\n");
            written.extend(whole_text.iter().chain(&task.notes).map(lines::note));
        }
        Ok(written)
    }

    fn add_needs_of_old_rows(
        &self,
        draft: &mut Draft<'_, 'a>,
        may_wait: impl Fn(RowId) -> bool,
        warnings: &mut Vec<String>,
    ) {
        for (fate, needs) in self.fates.iter().zip(&self.ordered.needs) {
            let Fate::InPlan(id) = *fate else { continue };
            let new: Vec<_> = needs.iter().filter_map(|need| self.fates[*need].new_id()).collect();
            let Some(row) = self.plan.row(id).filter(|row| !row.is_completed() && !new.is_empty()) else {
                continue;
            };
            if may_wait(id) && new.len() <= room_for_needs(row.whole.chars().count()) {
                draft.add_needs(row, &new);
            } else {
                let new = crate::base::text::list(&new, 8);
                warnings.push(format!("{id} was left as it is, though the list has it wait for {new}"));
            }
        }
    }

    /// A Deferred item for each blocked task, and a receipt for each completed one.
    fn add_records(&self, draft: &mut Draft<'_, 'a>) {
        let (now, format) = (self.request.now, self.request.list.format);
        let mut deferred = String::new();
        let mut receipts = String::new();
        for (task, fate) in self.request.list.tasks.iter().zip(self.fates) {
            let Some(id) = fate.new_id() else { continue };
            let file = lines::source(self.file_of(task));
            match task.state {
                State::Blocked => deferred += &format!("- {id} was on hold in {format} | wake: a person unblocks it\n"),
                State::Completed if format.is_tracker() => {
                    receipts += &format!("- {now} {id} PROOF its state in {file} -> done {UNPROVEN}\n");
                }
                State::Completed => receipts += &format!("- {now} {id} PROOF its box in {file} -> ticked {UNPROVEN}\n"),
                State::Pending | State::InProgress => {}
            }
        }
        draft.append(Section::Deferred, &deferred);
        draft.add_to_progress(now, &receipts);
    }

    fn file_of(&self, task: &'w Task) -> &'w str {
        task.file.as_deref().unwrap_or(self.request.name)
    }
}

/// How many ids fit on a line that has this many characters without them.
fn room_for_needs(length: usize) -> usize {
    LONGEST_LINE.saturating_sub(length + " | needs: ".len()) / "~ab12, ".len()
}
