//! `run`.

use clap::Args;
use jiff::civil::Time;

use super::report::follow_up_commands;
use super::review;
use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::hint::{Command, hint};
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::base::time::{Span, Stamp};
use crate::cli::calls::{dollars, show, used};
use crate::cli::landing::Landing;
use crate::cli::progress::Live;
use crate::cli::ui::{BAD, DIM, GOOD, ID, Report, Ui, WARN};
use crate::engine::EngineChoice;
use crate::engine::calls::{Choices, ReportedFailure};
use crate::plan::Doubt;
use crate::run::{Preview, Ran, Request, Stop, Worked, preview, run};
use crate::run_log::{Outcome, PassedOver};

/// How many of the rows that were not taken get a line.
const MOST_PASSED_OVER: usize = 10;

#[derive(Debug, Args)]
pub struct Run {
    /// Take only these rows, even if earlier runs gave up on them
    #[arg(value_name = "ID")]
    rows: Vec<RowId>,
    /// Take only this milestone's rows
    #[arg(long, value_name = "M")]
    milestone: Option<String>,
    /// List what would be taken, and why the rest would not; claim nothing
    #[arg(long)]
    dry_run: bool,
    /// The run's name; its jobs take the seats NAME-1, NAME-2 and so on
    #[arg(
        long = "by",
        value_name = "NAME",
        env = "SHADOW_SEAT",
        hide_env_values = true,
        default_value = "run"
    )]
    name: Seat,
    /// claude, codex, cursor-agent, pi or one of your own, with :MODEL if you like; repeat it to name who tries next
    /// [default: the first that is fit and logged in]
    #[arg(long = "engine", value_name = "ENGINE")]
    engines: Vec<EngineChoice>,
    /// The model, for each engine that names none
    #[arg(long)]
    model: Option<String>,
    /// Work on this many rows at once
    #[arg(long, short, value_name = "N", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..=64))]
    jobs: u8,
    #[command(flatten)]
    landing: Landing,
    /// Take on at most this many rows
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_tasks: Option<u32>,
    /// A dollar limit for the whole run, for an engine that reports its cost
    #[arg(long, value_name = "N", value_parser = dollars)]
    max_usd: Option<f64>,
    /// At a usage limit, pause until it resets
    #[arg(long)]
    wait: bool,
    /// Start no row after this time of day, such as 07:00
    #[arg(long, value_name = "HH:MM", value_parser = time_of_day)]
    until: Option<Time>,
    /// Start no row after this long, such as 8h
    #[arg(long = "for", value_name = "TIME", conflicts_with = "until")]
    length: Option<Span>,
    /// Review each row's work, and hand grave findings back once, before the proof
    #[arg(long)]
    review: bool,
    /// Have this engine write tests to break each row's work; one that fails goes back to the worker [default: run.examiner]
    #[arg(long, value_name = "ENGINE")]
    examiner: Option<EngineChoice>,
    /// Prove each row and land none: all wait for `approve`
    #[arg(long, conflicts_with = "allow")]
    hold: bool,
    /// Prove and land the named rows' kept work in spite of this doubt, with no new call
    #[arg(
        long,
        value_name = "DOUBT",
        requires = "rows",
        conflicts_with = "milestone",
        value_delimiter = ','
    )]
    allow: Vec<Doubt>,
    /// End each call of the engine after this long [default: 30m]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Span>,
    /// End a call that prints nothing for this long, and try again
    #[arg(long, value_name = "TIME", default_value = "20m")]
    stall: Span,
    /// The length of each lease, which is renewed while the row is worked on
    #[arg(long, value_name = "TIME")]
    lease: Option<Span>,
    /// Allow the engine's web tools
    #[arg(long)]
    network: bool,
    /// Give your rights to set-ups, proofs and hooks, and to pi or an engine of your own
    #[arg(long)]
    unconfined: bool,
}

fn time_of_day(given: &str) -> Result<Time, &'static str> {
    Time::strptime("%H:%M", given.trim()).map_err(|_| "not a time of day such as 07:00 or 23:30")
}

/// The next time after `now` at which the clocks of `zone` show `time`.
fn next_time(now: Stamp, time: Time, zone: &jiff::tz::TimeZone) -> Option<Stamp> {
    let today = zone.to_datetime(jiff::Timestamp::from_second(now.unix()).ok()?).date();
    let on = |date: jiff::civil::Date| zone.to_timestamp(date.to_datetime(time)).ok();
    let times = [today, today.tomorrow().ok()?].into_iter().filter_map(on);
    times
        .map(|time| Stamp::from_unix(time.as_second()))
        .find(|time| *time > now)
}

impl Run {
    pub fn run(self, context: &Context, ui: &Ui) -> Result<Exit> {
        let is_dry = self.dry_run;
        let request = self.request(context.now());
        if is_dry {
            return ui.show(&preview(context, &request)?);
        }
        crate::cli::signals::cancel_on_signal(context);
        let ran = run(&context.with_sink(Live::new(context, ui, request.jobs)), &request)?;
        show(ui, &ran, ran.error.as_ref())
    }

    fn request(self, now: Stamp) -> Request {
        let until = self
            .until
            .and_then(|time| next_time(now, time, &jiff::tz::TimeZone::system()));
        let with_model = |engine: EngineChoice| engine.or_model(self.model.as_deref());
        Request {
            name: self.name,
            rows: self.rows,
            milestone: self.milestone,
            allow: self.allow,
            engines: self.engines.into_iter().map(with_model).collect(),
            choices: Choices {
                engine: None,
                model: self.model,
                timeout: self.timeout.map(Span::duration),
                max_usd: self.max_usd,
                network: self.network,
                unconfined: self.unconfined,
            },
            stall: self.stall.duration(),
            jobs: self.jobs.into(),
            max_tasks: self.max_tasks.map(|most| most as usize),
            review: self.review,
            wait: self.wait,
            deadline: until.or(self.length.map(|length| now.plus(length))),
            lease: self.lease,
            provers: self.landing.provers.map(usize::from),
            sync: self.landing.sync,
            pr: self.landing.pr,
            hold: self.hold,
            examiner: self.examiner,
            approval: None,
        }
    }
}

impl Report for Ran {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        let (done, others): (Vec<_>, Vec<_>) = self.rows.iter().partition(|row| row.end.outcome.is_success());
        for row in done.iter().chain(&others) {
            render_row(row, self.error.as_ref(), out, ui);
        }
        if self.stopped == Stop::NothingReady {
            render_passed_over(&self.passed_over, MOST_PASSED_OVER, out, ui);
        }
        out.extend(self.advice.iter().cloned());
        let time = Span::seconds(self.seconds.round() as u32).rough();
        let engines = if self.engines.is_empty() {
            "no engine".to_owned()
        } else {
            self.engines.join(", ")
        };
        let spent = ui.paint(DIM, format_args!("({engines}: {}, {time})", used(&self.usage)));
        let (count, target) = (text::count(self.rows.len(), "row"), text::clean(&self.target));
        out.push(if done.iter().any(|row| !row.landed) {
            format!("Sent {} of {count} in pull requests to {target} {spent}", done.len())
        } else {
            format!("Landed {} of {count} on {target} {spent}", done.len())
        });
        out.push(format!(
            "Stopped because {}: {}",
            self.stopped.words(),
            text::clean(&self.left)
        ));
        if !others.is_empty() {
            out.push(ui.word(&hint![Command::new("report"), " shows what needs you"]));
        }
    }

    fn exit(&self) -> Exit {
        self.exit
    }
}

/// `stopped_by` is the error that ended the run, if one did.
pub(super) fn render_row(row: &Worked, stopped_by: Option<&ReportedFailure>, out: &mut Vec<String>, ui: &Ui) {
    let end = &row.end;
    let label = match end.outcome {
        Outcome::Landed => ui.paint(GOOD, "landed    "),
        Outcome::Requested => ui.paint(GOOD, "requested "),
        Outcome::Held => ui.paint(WARN, "to approve"),
        Outcome::Asked => ui.paint(WARN, "asks      "),
        Outcome::Refused | Outcome::Failed | Outcome::Stopped => ui.paint(BAD, "not landed"),
    };
    out.push(format!(
        "{label} {} {}",
        ui.paint(ID, row.row),
        text::bounded(&row.text, 80)
    ));
    out.extend(
        row.findings
            .iter()
            .map(|finding| format!("  review: {}", review::line(finding, ui))),
    );
    let mut lines: Vec<_> = end.why.iter().flat_map(|why| why.lines()).map(str::to_owned).collect();
    if end.outcome.is_success() && !end.doubts.is_empty() {
        lines.push(format!("doubt: {}", text::list(&end.doubts, 7)));
    }
    lines.extend(end.examined.iter().map(ToString::to_string));
    if !end.ignored.is_empty() {
        lines.push(format!("ignored by git, so left out: {}", text::list(&end.ignored, 8)));
    }
    let kept = end.branch.iter().filter(|_| end.outcome != Outcome::Requested);
    lines.extend(kept.map(|branch| format!("kept: the branch {branch}")));
    lines.extend(
        end.ignored_kept_in
            .iter()
            .map(|folder| format!("kept: the ignored files, in {folder}")),
    );
    lines.extend(
        follow_up_commands(end, ui)
            .iter()
            .map(|command| format!("follow-up: {command}")),
    );
    // The run's own error is shown after the report, with its next step.
    let own = row
        .error
        .iter()
        .filter(|own| stopped_by.is_none_or(|run| run.code != own.code));
    lines.extend(own.map(|error| format!("next: {}", ui.word(&error.hint))));
    out.extend(lines.iter().map(|line| format!("  {}", text::clean(line))));
}

fn render_passed_over(rows: &[PassedOver], most: usize, out: &mut Vec<String>, ui: &Ui) {
    for passed in rows.iter().take(most) {
        let (label, row) = (ui.paint(DIM, "not taken "), ui.paint(ID, passed.row));
        out.push(format!("{label} {row} {}", text::bounded(&passed.text, 80)));
        out.push(format!("  {}", passed.why));
        out.extend(
            passed
                .next
                .iter()
                .map(|next| format!("  next: {}", text::clean(&ui.word(&next.as_str().into())))),
        );
    }
    if rows.len() > most {
        out.push(ui.word(&hint!["and more; ", Command::new("list"), " shows every row"]));
    }
}

impl Report for Preview {
    fn render(&self, out: &mut Vec<String>, ui: &Ui) {
        for row in &self.rows {
            let after = match row.after.as_slice() {
                [] => String::new(),
                needs => ui.paint(DIM, format_args!(" (after {})", text::list(needs, 3))),
            };
            let (label, id) = (ui.paint(GOOD, "would take"), ui.paint(ID, row.row));
            out.push(format!("{label} {id} {}{after}", text::bounded(&row.text, 80)));
        }
        render_passed_over(&self.passed_over, 100, out, ui);
        let (count, target) = (text::count(self.rows.len(), "row"), text::clean(&self.target));
        out.push(format!("A run would take {count} for {target}. Nothing was claimed."));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn until_means_the_next_such_time_on_the_local_clock() {
        // The clocks go forward in the night before 29 March 2026.
        let zone = jiff::tz::TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap();
        for (now, given, expected) in [
            ("2026-01-10T22:00:00Z", "07:00", "2026-01-11T06:00:00Z"),
            ("2026-01-10T22:00:00Z", "23:30", "2026-01-10T22:30:00Z"),
            ("2026-01-10T06:00:00Z", "7:00", "2026-01-11T06:00:00Z"),
            ("2026-03-28T22:00:00Z", "07:00", "2026-03-29T05:00:00Z"),
        ] {
            let next = next_time(now.parse().unwrap(), time_of_day(given).unwrap(), &zone);
            assert_eq!(next.unwrap().to_string(), expected);
        }
        for given in ["", "7", "25:00", "7am", "07:60"] {
            assert!(time_of_day(given).is_err(), "{given}");
        }
    }
}
