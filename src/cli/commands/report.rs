//! `report`. It prints Markdown that also reads well in a terminal.

use clap::Args;

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::hint::Command;
use crate::base::id::RowId;
use crate::base::text;
use crate::base::time::Span;
use crate::cli::ui::{self, BOLD, Ui};
use crate::ops::report::{
    Need, RowReport, RowRequest, RunList, RunReport, Spending, list_runs, report_row, report_run,
};
use crate::run_log::{Action, Liveness, Outcome, RowEnd, RowHistory, RunHistory, Step};

#[derive(Debug, Args)]
pub struct Report {
    /// Show every try at this row, in place of the last run
    #[arg(value_name = "ID")]
    row: Option<RowId>,
    /// Also show what the engine said and did
    #[arg(long, requires = "row")]
    transcript: bool,
    /// List the runs on record, with their numbers
    #[arg(long, conflicts_with_all = ["row", "number"])]
    list: bool,
    /// Show the run with this number
    #[arg(long = "run", value_name = "N", conflicts_with = "row")]
    number: Option<u32>,
}

impl Report {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let transcript = self.transcript;
        match self.row {
            Some(row) => ui.show(&report_row(context, RowRequest { row, transcript })?),
            None if self.list => ui.show(&list_runs(context)?),
            None => ui.show(&report_run(context, self.number)?),
        }
    }
}

impl ui::Report for RunList {
    fn render(&self, out: &mut Vec<String>, _: &Ui) {
        for run in &self.runs {
            let cost = run.cost_usd.map(|cost| format!(" for {}", dollars(cost)));
            let end = match (&run.stopped, run.state) {
                (Some(stopped), _) => format!("stopped because {}", text::clean(stopped)),
                (None, Liveness::Running) => "still going".to_owned(),
                (None, _) => "killed".to_owned(),
            };
            out.push(format!(
                "{:>3}  {}  {}: finished {} of {}{}; {end}",
                run.number,
                run.started,
                run.name,
                run.finished,
                text::count(run.taken, "row"),
                cost.unwrap_or_default()
            ));
        }
        if self.runs.is_empty() {
            out.push("No run of this plan is on record in this clone.".to_owned());
        }
    }
}

impl ui::Report for RunReport {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let mut page = Page { out, ui };
        let run = &self.run;
        page.heading(1, &format!("{} on {}", name_of(run), run.setup.target));
        page.overview(self);
        page.list("Needs you", self.needs_person.iter().map(|need| need_item(need, ui)));
        let retried = self.retries.iter().flat_map(|retry| {
            let outcome = |row| literal(&format!("Run {}: {}", retry.number, outcome_of(retry, row)));
            retry.rows.iter().map(move |row| vec![title_of(row), outcome(row)])
        });
        page.list("Tried again since", retried);
        page.list("Landed", run.rows_with(Outcome::Landed).map(landed_item));
        page.list("In pull requests", run.rows_with(Outcome::Requested).map(landed_item));
        let is_told = |row: &&RowHistory| {
            row.end.as_ref().is_some_and(|end| end.outcome.is_success())
                || self.needs_person.iter().any(|need| need.row == Some(row.row))
        };
        let others = run.rows.iter().filter(|row| !is_told(row));
        let title = if run.state == Liveness::Running {
            "Under way"
        } else {
            "Not landed"
        };
        page.list(
            title,
            others.map(|row| vec![title_of(row), literal(&outcome_of(run, row))]),
        );
        let passed = run.end.iter().flat_map(|end| &end.passed_over);
        let passed = passed.filter(|passed| self.needs_person.iter().all(|need| need.row != Some(passed.row)));
        page.list(
            "Not taken",
            passed.map(|passed| vec![literal(&format!("{} {}: {}", passed.row, passed.text, passed.why))]),
        );
        page.follow_ups(run);
        page.costs(self);
    }
}

impl ui::Report for RowReport {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let mut page = Page { out, ui };
        let mut text = self
            .runs
            .iter()
            .flat_map(|each| &each.run.rows)
            .map(|row| row.text.as_str());
        page.heading(1, &format!("{} {}", self.row, text.next_back().unwrap_or_default()));
        for each in &self.runs {
            for row in &each.run.rows {
                page.heading(2, &format!("{}, {}", name_of(&each.run), row.started));
                for step in &row.steps {
                    page.paragraph(literal(&step_line(step, each.run.state)));
                    page.block(each.texts.get(&step.step).map_or("", String::as_str));
                }
                page.paragraph(literal(&outcome_of(&each.run, row)));
            }
        }
        page.paragraph(total_line(&self.total));
    }
}

struct Page<'a> {
    out: &'a mut Vec<String>,
    ui: &'a Ui,
}

impl Page<'_> {
    fn paragraph(&mut self, line: String) {
        if !self.out.is_empty() {
            self.out.push(String::new());
        }
        self.out.push(line);
    }

    fn heading(&mut self, level: usize, title: &str) {
        self.paragraph(self.ui.paint(BOLD, format!("{} {}", "#".repeat(level), literal(title))));
    }

    /// Indented, so that nothing in it can end the block.
    fn block(&mut self, lines: &str) {
        if !lines.trim().is_empty() {
            self.out.push(String::new());
            self.out
                .extend(lines.lines().map(|line| format!("    {}", text::clean(line))));
        }
    }

    /// Each item is its own line, then the lines under it. An empty list has no heading.
    fn list(&mut self, title: &str, items: impl Iterator<Item = Vec<String>>) {
        let items: Vec<_> = items.collect();
        if items.is_empty() {
            return;
        }
        self.heading(2, &format!("{title} ({})", items.len()));
        self.out.push(String::new());
        for (at, line) in items.iter().flat_map(|item| item.iter().enumerate()) {
            self.out.push(format!("{}- {line}", if at == 0 { "" } else { "  " }));
        }
    }

    /// The first column is aligned to the left, and the others to the right.
    fn table(&mut self, rows: &[[String; 4]]) {
        let widths = [0, 1, 2, 3].map(|column| rows.iter().map(|row| row[column].chars().count()).fold(3, usize::max));
        let [first, second, third, fourth] = widths;
        self.out.push(String::new());
        for (at, [a, b, c, d]) in rows.iter().enumerate() {
            self.out
                .push(format!("| {a:first$} | {b:>second$} | {c:>third$} | {d:>fourth$} |"));
            if at == 0 {
                let [a, b, c, d] = widths.map(|width| "-".repeat(width + 1));
                self.out.push(format!("|{a}-|{b}:|{c}:|{d}:|"));
            }
        }
    }

    fn overview(&mut self, report: &RunReport) {
        let run = &report.run;
        let length = run.last_event.since(run.started).rough();
        let state = match (&run.end, run.state) {
            (Some(end), _) => format!("It took {length}, and stopped because {}: {}.", end.stopped, end.left),
            (None, Liveness::Running) => format!("It is still going; its last event was at {}.", run.last_event),
            (None, _) => {
                let command = self.ui.command(&run.setup.command());
                format!("It was killed after {length}; `{command}` goes on with it.")
            }
        };
        let landed = run.rows_with(Outcome::Landed).count() + run.rows_with(Outcome::Requested).count();
        let taken = text::count(run.rows.len(), "row");
        let cost = known_cost(&report.total).map(|cost| format!(", for {cost}"));
        let cost = cost.unwrap_or_default();
        self.paragraph(format!("Finished {landed} of the {taken} that it took{cost}."));
        self.out.push(literal(&format!("It began at {}. {state}", run.started)));
        if run.restarts > 0 {
            self.out
                .push(format!("It went on after {}.", text::count(run.restarts, "kill")));
        }
        for pause in &run.pauses {
            let length = pause.until.since(pause.from).rough();
            self.out.push(literal(&format!(
                "It paused for {length} at {}: {}.",
                pause.from, pause.why
            )));
        }
        self.out
            .extend(run.end.iter().flat_map(|end| &end.advice).map(|advice| literal(advice)));
    }

    fn follow_ups(&mut self, run: &RunHistory) {
        let ends = run.rows.iter().filter_map(|row| row.end.as_ref());
        let commands: Vec<_> = ends.flat_map(|end| follow_up_commands(end, self.ui)).collect();
        if !commands.is_empty() {
            self.heading(2, &format!("Follow-ups that engines propose ({})", commands.len()));
            self.block(&commands.join("\n"));
        }
    }

    fn costs(&mut self, report: &RunReport) {
        self.heading(2, "Time and cost");
        let line = |name: String, time: String, spending: &Spending| {
            let cost = known_cost(spending).unwrap_or_else(|| "unknown".to_owned());
            [name, time, spending.calls.to_string(), cost]
        };
        let heading = |first: &str| [first, "Time", "Calls", "Cost"].map(str::to_owned);
        let mut rows = vec![heading("Row")];
        rows.extend(report.run.rows.iter().map(|row| {
            let time = row.ended.unwrap_or(report.run.last_event).since(row.started);
            line(row.row.to_string(), time.rough(), &Spending::of(&row.steps))
        }));
        self.table(&rows);
        let mut engines = vec![heading("Engine")];
        let by_engine = report.by_engine.iter();
        engines.extend(by_engine.map(|(name, spending)| line(literal(name), rough(spending.seconds), spending)));
        if engines.len() > 1 {
            self.table(&engines);
        }
        self.paragraph(total_line(&report.total));
    }
}

/// The default name would only repeat the word.
fn name_of(run: &RunHistory) -> String {
    match run.setup.name.as_str() {
        "run" => "Run".to_owned(),
        name => format!("Run {name}"),
    }
}

fn title_of(row: &RowHistory) -> String {
    literal(&format!("{} {}", row.row, row.text))
}

fn need_item(need: &Need, ui: &Ui) -> Vec<String> {
    let row = need.row.map(|row| format!("{row} ")).unwrap_or_default();
    let mut item = vec![
        literal(&format!("{row}{}", need.text)),
        format!("{}: {}", need.kind.label(), literal(&need.why)),
    ];
    item.extend(need.branch.iter().map(|branch| format!("Kept: `{branch}`")));
    item.push(format!("Next: {}", literal(&ui.word(&need.next))));
    item
}

fn landed_item(row: &RowHistory) -> Vec<String> {
    let mut item = vec![title_of(row)];
    let Some(end) = &row.end else { return item };
    if let Some(size) = end.size {
        let files = text::count(size.files, "file");
        item[0] += &format!(" ({files}, +{} -{})", size.added, size.removed);
    }
    let ignored = (!end.ignored.is_empty()).then(|| text::list(&end.ignored, 8));
    let request = end.why.as_ref().map(|_| end.cause().trim_end_matches(':').to_owned());
    let details = [
        ("Summary", &end.summary),
        ("Evidence", &end.evidence),
        ("Request", &request),
        ("Ignored by git, so left out", &ignored),
    ];
    for (label, detail) in details {
        item.extend(detail.iter().map(|detail| format!("{label}: {}", literal(detail))));
    }
    item
}

fn outcome_of(run: &RunHistory, row: &RowHistory) -> String {
    let Some(end) = &row.end else {
        return match (run.state, row.steps.last()) {
            (Liveness::Running, Some(step)) => step_line(step, run.state),
            (Liveness::Running, None) => "Starting.".to_owned(),
            _ => "Cut short when the run was killed.".to_owned(),
        };
    };
    let verb = match end.outcome {
        Outcome::Landed => "Landed",
        Outcome::Requested => "In a pull request",
        Outcome::Held => "Held for approval",
        Outcome::Asked => "Asked",
        Outcome::Refused => "Refused",
        Outcome::Failed => "Failed",
        Outcome::Stopped => "Stopped",
    };
    let kept = end.branch.as_ref().map(|branch| format!(" (kept on {branch})"));
    let why = end.evidence.clone().filter(|_| end.why.is_none());
    format!(
        "{verb}{}: {}",
        kept.unwrap_or_default(),
        why.unwrap_or_else(|| end.cause())
    )
}

fn step_line(step: &Step, state: Liveness) -> String {
    let what = match &step.action {
        Action::Work {
            engine, reason: None, ..
        } => format!("Work by {engine}"),
        Action::Work {
            engine,
            reason: Some(reason),
            ..
        } => format!("Work by {engine}, since {reason}"),
        Action::Examine { engine } => format!("Examination by {engine}"),
        Action::Review { engine } => format!("Review by {engine}"),
        Action::Proof { command } => format!("Proof by {command}"),
    };
    let Some(result) = &step.result else {
        let state = if state == Liveness::Running {
            "under way"
        } else {
            "cut short"
        };
        return format!("{what}: {state}, from {}.", step.started);
    };
    let cost = result.cost_usd.map(|cost| format!(", {}", dollars(cost)));
    let fallback = if step.action.engine().is_some() {
        "done"
    } else {
        "passed"
    };
    let said = result
        .problem
        .as_deref()
        .or(result.summary.as_deref())
        .unwrap_or(fallback);
    format!("{what} ({}{}): {said}", rough(result.seconds), cost.unwrap_or_default())
}

/// Each of a row's follow-ups, as the command that would add it.
pub(super) fn follow_up_commands(end: &RowEnd, ui: &Ui) -> Vec<String> {
    let command = |follow_up: &String| {
        // A leading dash would make the text a flag.
        let add = Command::new("add").word(follow_up.trim_start_matches(['-', ' ']));
        ui.command(&add.flag("proof").blank("cmd ..."))
    };
    end.follow_ups.iter().map(command).collect()
}

fn total_line(total: &Spending) -> String {
    let calls = text::count(total.calls, "call");
    match (known_cost(total), total.unpriced_calls) {
        (None, _) => format!("Total: {calls}, with no cost reported."),
        (Some(cost), 0) => format!("Total: {cost} in {calls}."),
        (Some(cost), unpriced) => format!("Total: {cost} in {calls}, of which {unpriced} reported no cost."),
    }
}

/// `None` if there were calls and none reported a cost, which is not to say that they were free.
fn known_cost(spending: &Spending) -> Option<String> {
    (spending.calls == 0 || spending.unpriced_calls < spending.calls).then(|| dollars(spending.cost_usd))
}

fn dollars(amount: f64) -> String {
    format!("${amount:.2}")
}

fn rough(seconds: f64) -> String {
    Span::seconds(seconds.round() as u32).rough()
}

/// One line that Markdown shows as it is. Plain code spans stay, since nothing in them is markup.
fn literal(words: &str) -> String {
    let words = text::clean(words);
    let has_plain_spans = words.matches('`').count().is_multiple_of(2) && !words.contains("``");
    let mut escaped = String::new();
    let mut is_in_span = false;
    for c in words.chars() {
        if c == '`' && has_plain_spans {
            is_in_span = !is_in_span;
        } else if !is_in_span && "\\`*[]<|".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use pulldown_cmark::{Event, Parser, Tag, TagEnd};

    use super::*;

    #[test]
    fn a_models_words_make_no_link_image_or_html() {
        for words in [
            "see ![x](http://a.example/b) <img src=x> <http://a.example>",
            "`a` [b](c) `",
            "``[a](b)` <b> `",
            "\\[a](b) \\`<i>\\`",
        ] {
            let line = literal(words);
            for event in Parser::new(&line) {
                let is_text = matches!(
                    event,
                    Event::Text(_) | Event::Code(_) | Event::Start(Tag::Paragraph) | Event::End(TagEnd::Paragraph)
                );
                assert!(is_text, "{line}: {event:?}");
            }
        }
        assert_eq!(literal("run `ls *.rs` | sort"), "run `ls *.rs` \\| sort");
    }
}
