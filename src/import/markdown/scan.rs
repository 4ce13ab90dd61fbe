//! One pass over an outline, which gathers each task with the lines that belong to it.

use super::headings;
use crate::import::dependencies::is_number;
use crate::import::list::{Note, Task};
use crate::import::outline::{Checkbox, Kind, Line};
use crate::plan::State;
use crate::plan::words;

/// What makes a task.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// A checkbox, or a heading such as `Task 1`.
    Checkbox,
    /// A heading such as `Step 1`.
    StepHeading,
    /// A heading such as `1. Add the table` or `T001 Add the table`.
    NumberedHeading,
    /// An item of a numbered list that is in no other list.
    NumberedItem,
}

#[derive(Debug)]
pub struct Found {
    pub task: Task,
    /// The words that its key is made of.
    pub key_words: String,
    /// `T003`, `3` or `3.1`, in upper case.
    pub label: Option<String>,
    pub is_heading: bool,
    pub line: usize,
}

/// The lines from one heading to the next.
#[derive(Debug, Default)]
pub struct Section<'a> {
    /// The headings above it, outermost first, without the list's title.
    pub headings: Vec<&'a Line>,
    /// The heading that the keys of its tasks are made of.
    pub key_heading: Option<&'a str>,
    /// The lines that belong to no task.
    pub prose: Vec<&'a str>,
}

#[derive(Debug, Default)]
pub struct Scan<'a> {
    /// The list's only `#` heading.
    pub title: Option<&'a Line>,
    pub sections: Vec<Section<'a>>,
    pub found: Vec<Found>,
}

impl<'a> Scan<'a> {
    /// `file` is named where a task's code is.
    pub fn of(lines: &'a [Line], shape: Shape, file: &'a str) -> Self {
        let mut titles = lines.iter().filter(|line| line.kind == Kind::Heading { level: 1 });
        let mut scanner = Scanner {
            scan: Self {
                title: titles.next().filter(|_| titles.next().is_none()),
                sections: vec![Section::default()],
                found: Vec::new(),
            },
            shape,
            file,
            headings: Vec::new(),
            key_headings: Vec::new(),
            open_items: Vec::new(),
            task_level: None,
            has_steps: false,
            wrap: Wrap::Ended,
        };
        for line in lines {
            match line.kind {
                Kind::Heading { level } => scanner.heading(line, level),
                _ if scanner.task_level.is_some() => scanner.line_below_heading(line),
                _ => scanner.line(line),
            }
        }
        scanner.scan
    }
}

/// What a wrapped line would be more of.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wrap {
    Text,
    /// A line such as `proof: ...` has ended the text, but the key takes in every wrapped line.
    KeyOnly,
    Ended,
}

struct Scanner<'a> {
    scan: Scan<'a>,
    shape: Shape,
    file: &'a str,
    /// The level and line of each heading above this line.
    headings: Vec<(usize, &'a Line)>,
    /// The same, as keys see them: a heading with no letter or digit is passed over.
    key_headings: Vec<(usize, &'a str)>,
    /// The depth and place of each task that this line may belong to.
    open_items: Vec<(usize, usize)>,
    /// The level of the heading that is the last task, while this line is under it.
    task_level: Option<usize>,
    /// Whether that task has had a checkbox.
    has_steps: bool,
    wrap: Wrap,
}

impl<'a> Scanner<'a> {
    fn heading(&mut self, line: &'a Line, level: usize) {
        let title = line.text.as_str();
        self.open_items.clear();
        self.wrap = Wrap::Ended;
        let label = match self.shape {
            Shape::Checkbox => headings::number_after(title, "Task"),
            Shape::StepHeading => headings::number_after(title, "Step"),
            Shape::NumberedHeading => label(title).filter(|label| is_sure_label(title, label)),
            Shape::NumberedItem => None,
        };
        let is_inside_task = self.task_level.is_some_and(|task| level > task);
        if is_inside_task && (label.is_none() || self.shape == Shape::NumberedHeading) {
            return self.note_on_last(Note::line(0, title));
        }
        let is_milestone = label.is_none() && !headings::says_nothing(title);
        self.headings.retain(|(above, _)| *above < level);
        self.headings.extend(is_milestone.then_some((level, line)));
        if title.contains(char::is_alphanumeric) {
            self.key_headings.retain(|(above, _)| *above < level);
            self.key_headings.extend(is_milestone.then_some((level, title)));
        }
        self.start_section();
        self.task_level = label.map(|_| level);
        if let Some(label) = label {
            self.has_steps = false;
            let found = self.push(line, headings::shown(title), State::Pending);
            found.key_words = title.to_owned();
            found.label = Some(label.to_ascii_uppercase());
            found.is_heading = true;
        }
    }

    fn start_section(&mut self) {
        let title = self.scan.title.map(|title| title.number);
        let headings = self.headings.iter().map(|(_, line)| *line);
        let is_below_title = title.is_some() && matches!(self.key_headings[..], [(1, _), _, ..]);
        let key_heading = self.key_headings.get(usize::from(is_below_title));
        self.scan.sections.push(Section {
            headings: headings.filter(|line| Some(line.number) != title).collect(),
            key_heading: key_heading.map(|(_, title)| *title),
            prose: Vec::new(),
        });
    }

    /// A task that is a heading is completed when every step is ticked, and in progress when some are.
    fn line_below_heading(&mut self, line: &Line) {
        let step = Checkbox::read(&line.text).filter(|_| matches!(line.kind, Kind::Item { .. }));
        if let (Some(step), Some(Found { task, .. })) = (step, self.scan.found.last_mut()) {
            let agrees = !self.has_steps || task.state == step.state;
            task.state = if agrees { step.state } else { State::InProgress };
            self.has_steps = true;
        }
        self.note_on_last(self.note(line, 0));
    }

    fn line(&mut self, line: &'a Line) {
        if line.kind != Kind::Wrapped {
            self.wrap = Wrap::Ended;
        }
        if let Some(last) = self.scan.found.last_mut().filter(|_| self.wrap != Wrap::Ended) {
            last.key_words.extend([" ", &line.text]);
            if self.wrap == Wrap::Text && field(&line.text).is_none() {
                return last.task.text.extend([" ", &line.text]);
            }
            self.wrap = Wrap::KeyOnly;
        }
        let is_item = matches!(line.kind, Kind::Item { .. });
        let is_over = |(depth, _): &mut (usize, usize)| *depth > line.depth || is_item && *depth == line.depth;
        while self.open_items.pop_if(is_over).is_some() {}
        let above = self.open_items.last().copied();
        if self.start_task(line, above.map(|(_, at)| at)) {
            self.open_items.push((line.depth, self.scan.found.len() - 1));
            self.wrap = Wrap::Text;
        } else if let Some((depth, at)) = above {
            let note = self.note(line, depth);
            self.scan.found[at].task.notes.push(note);
        } else if let Some(section) = self.scan.sections.last_mut()
            && !matches!(line.kind, Kind::Code { .. })
        {
            section.prose.push(&line.text);
        }
    }

    /// Says whether the line is a task.
    fn start_task(&mut self, line: &Line, parent: Option<usize>) -> bool {
        match (self.shape, line.kind, Checkbox::read(&line.text)) {
            (Shape::Checkbox, Kind::Item { .. }, Some(checkbox)) => {
                let found = self.push(line, checkbox.text, checkbox.state);
                found.task.parent = parent;
                found.task.is_optional = checkbox.is_starred;
                if checkbox.is_starred
                    && line
                        .text
                        .split_once(']')
                        .is_some_and(|(_, rest)| rest.starts_with('\\'))
                {
                    found.key_words.insert_str(0, "\\* ");
                }
                true
            }
            (Shape::NumberedItem, Kind::Item { is_numbered: true }, _) if line.depth == 1 => {
                self.push(line, &line.text, State::Pending);
                true
            }
            _ => false,
        }
    }

    /// The line as a note of a task at this depth. Code stays in the list, which is in reach of whoever does the task.
    fn note(&self, line: &Line, task_depth: usize) -> Note {
        let depth = line.depth.saturating_sub(task_depth + 1);
        match line.kind {
            Kind::Code { last_line } => {
                let place = format!("(code: see {}, lines {}-{last_line})", self.file, line.number);
                Note::line(depth, place)
            }
            _ => Note::line(depth, &line.text),
        }
    }

    fn note_on_last(&mut self, note: Note) {
        if let Some(last) = self.scan.found.last_mut() {
            last.task.notes.push(note);
        }
    }

    fn push(&mut self, line: &Line, text: &str, state: State) -> &mut Found {
        let mut task = Task::new(text, state);
        task.section = self.scan.sections.len() - 1;
        self.scan.found.push_mut(Found {
            task,
            key_words: text.to_owned(),
            label: label(text).map(str::to_ascii_uppercase),
            is_heading: false,
            line: line.number,
        })
    }
}

/// The `T003`, `3` or `3.1` that starts a task.
fn label(text: &str) -> Option<&str> {
    let word = words::first(text).0.trim_matches(['*', '[', ']', ':']);
    let word = word.trim_end_matches('.');
    is_number(word.strip_prefix(['T', 't']).unwrap_or(word)).then_some(word)
}

/// Whether the label is more than a count, as in `3 eggs`.
pub fn is_sure_label(text: &str, label: &str) -> bool {
    label.starts_with(['T', 't']) || words::first(text).0.contains('.')
}

/// The lower-case key and the value of a line such as `proof: cmd make` or `**Depends on:** T001`.
pub fn field(line: &str) -> Option<(String, &str)> {
    let (key, value) = line.split_once(':')?;
    let bare_key = key.trim_matches(['*', '_', ' ']).to_ascii_lowercase();
    let is_known = ["proof", "paths", "depends on", "dependencies", "blocked by"].contains(&bare_key.as_str());
    // Emphasis that opens before the key closes before the colon, after it, or at the end of the line.
    let opening = &key[..key.len() - key.trim_start_matches(['*', '_']).len()];
    let value = match key.ends_with(opening) {
        true => value,
        false => value.strip_prefix(opening).or(value.strip_suffix(opening))?,
    };
    is_known.then(|| (bare_key, value.trim()))
}
