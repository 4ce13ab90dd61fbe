//! The lines at the foot of a terminal during a run: one for each job, and a total.
//!
//! The usual crate for progress bars needs the C maths library, and loading that would slow every command's start.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use console::Term;
use parking_lot::Mutex;

use crate::base::context::Context;
use crate::base::event::JobStep;
use crate::base::id::RowId;
use crate::base::text;
use crate::base::time::Stamp;

const SPINNER: [char; 8] = ['⠁', '⠂', '⠄', '⡀', '⢀', '⠠', '⠐', '⠈'];
const FRAME: Duration = Duration::from_millis(120);

/// It redraws itself, and is wiped when it is dropped.
pub struct Screen(Arc<Mutex<Picture>>);

struct Picture {
    context: Context,
    terminal: Term,
    began: Stamp,
    /// `None` for a job that is idle.
    jobs: Vec<Option<Job>>,
    landed: usize,
    spent: String,
    frame: usize,
    /// How many of our lines are on the terminal.
    drawn: usize,
    is_over: bool,
}

#[derive(Clone)]
struct Job {
    row: RowId,
    title: String,
    began: Stamp,
    doing: String,
    paused_until: Option<Stamp>,
}

impl Screen {
    pub fn new(context: &Context, jobs: usize) -> Self {
        let picture = Arc::new(Mutex::new(Picture {
            context: context.clone(),
            terminal: Term::buffered_stderr(),
            began: context.now(),
            jobs: vec![None; jobs],
            landed: 0,
            spent: String::new(),
            frame: 0,
            drawn: 0,
            is_over: false,
        }));
        let shared = Arc::clone(&picture);
        // Without this thread, the screen is still drawn after each line that is printed.
        let _ = std::thread::Builder::new().spawn(move || {
            while shared.lock().next_frame() {
                std::thread::sleep(FRAME);
            }
        });
        Self(picture)
    }

    pub fn show(&self, job: usize, row: RowId, step: &JobStep) {
        let picture = &mut *self.0.lock();
        let Some(slot) = picture.jobs.get_mut(job) else {
            return;
        };
        let (doing, paused_until) = match step {
            JobStep::Began { .. } => ("starting".to_owned(), None),
            JobStep::Working { engine, reason: None } => (format!("{engine} is working"), None),
            JobStep::Working { engine, .. } => (format!("{engine} tries again"), None),
            JobStep::Using(tool) => (format!("working: {tool}"), None),
            JobStep::Paused { until, why } => (text::bounded(why, 200), Some(*until)),
            JobStep::Examining => ("examining".to_owned(), None),
            JobStep::Reviewing => ("reviewing".to_owned(), None),
            JobStep::Waiting => ("waiting to land".to_owned(), None),
            JobStep::Proving => ("proving".to_owned(), None),
            JobStep::Landed | JobStep::Requested | JobStep::Asked(_) | JobStep::NotLanded(_) => {
                picture.landed += usize::from(matches!(step, JobStep::Landed | JobStep::Requested));
                *slot = None;
                return;
            }
        };
        let (title, began) = match (step, slot.take()) {
            (JobStep::Began { text, .. }, _) => (text::bounded(text, 200), picture.context.now()),
            (_, Some(job)) => (job.title, job.began),
            (_, None) => (String::new(), picture.context.now()),
        };
        *slot = Some(Job {
            row,
            title,
            began,
            doing,
            paused_until,
        });
    }

    pub fn set_spent(&self, spent: &str) {
        self.0.lock().spent = format!(", {spent}");
    }

    /// Lets `print` write lines that stay, above ours.
    pub fn above(&self, print: impl FnOnce()) {
        let mut picture = self.0.lock();
        let _ = picture.draw(&[]);
        print();
        picture.redraw();
    }
}

impl Drop for Screen {
    fn drop(&mut self) {
        let mut picture = self.0.lock();
        picture.is_over = true;
        let _ = picture.draw(&[]);
    }
}

impl Picture {
    /// Says whether more frames are wanted.
    fn next_frame(&mut self) -> bool {
        if !self.is_over {
            self.frame += 1;
            self.redraw();
        }
        !self.is_over
    }

    /// A run goes on when its terminal has gone.
    fn redraw(&mut self) {
        let now = self.context.now();
        let spinner = SPINNER[self.frame % SPINNER.len()];
        let line = |job: &Option<Job>| match job {
            Some(job) => format!("{spinner} {}", job.line(now)),
            None => format!("{:11}idle", ""),
        };
        let mut lines: Vec<_> = self.jobs.iter().map(line).collect();
        let elapsed = now.since(self.began).rough();
        lines.push(format!("{elapsed:>9}  {} landed{}", self.landed, self.spent));
        let _ = self.draw(&lines);
    }

    /// Replaces what was drawn. A line that wrapped or scrolled away could not be wiped, so they are cut to fit.
    fn draw(&mut self, lines: &[String]) -> io::Result<()> {
        let (height, width) = self.terminal.size();
        let [height, width] = [height, width].map(|size| usize::from(size).saturating_sub(1));
        self.terminal.clear_last_lines(std::mem::take(&mut self.drawn))?;
        for line in &lines[lines.len().saturating_sub(height)..] {
            self.terminal.write_line(&console::truncate_str(line, width, ""))?;
            self.drawn += 1;
        }
        self.terminal.flush()
    }
}

impl Job {
    fn line(&self, now: Stamp) -> String {
        let Self { row, title, doing, .. } = self;
        match self.paused_until {
            Some(until) => format!("{} left  {row}  {doing}", until.since(now)),
            None => {
                let (elapsed, doing) = (now.since(self.began).rough(), text::bounded(doing, 24));
                format!("{elapsed:>7}  {row}  {doing:24}  {title}")
            }
        }
    }
}
