//! What an engine is told. Text from the plan, a file or a model is indented, so none can pass for a line of ours.

mod instructions;

use std::path::Path;

use crate::base::error::Result;
use crate::base::text;
use crate::board::claim::Claim;
use crate::config::{self, Settings};
use crate::engine::calls::{Ending, skill_file};
use crate::engine::redact;
use crate::git::Oid;
use crate::packet;
use crate::packet::capability::find_requests;
use crate::plan::{Doubt, Plan, Proof, Row};
use crate::project::stack::Stack;
use crate::project::{Project, closing_line};
use instructions::{Instruction, Instructions};

const MOST_NEEDS: usize = 12;
const MOST_LESSONS: usize = 5;
const LINE_CHARS: usize = 1000;

/// All that the first prompt for a row is made of.
pub struct Sources<'a> {
    pub project: &'a Project,
    pub settings: &'a Settings,
    pub plan: &'a Plan<'a>,
    pub row: &'a Row<'a>,
    pub claim: &'a Claim,
    /// The commit that the instructions are read from.
    pub target: Oid,
    pub worktree: &'a Path,
}

/// What differs from one call to the next.
#[derive(Default)]
pub struct Situation<'a> {
    /// The name of the engine that is called, without a model.
    pub engine: &'a str,
    /// Whether the folder has work of an earlier call or run.
    pub has_work: bool,
    /// Why the last try did not land.
    pub complaint: Option<&'a str>,
    /// What the engine of the last try said that it did.
    pub summary: Option<&'a str>,
    pub ignored: &'a [String],
}

/// The part of a row's prompts that stays the same.
pub struct Briefing {
    task: String,
    instructions: Instructions,
    rules: String,
}

impl Briefing {
    pub fn of(sources: &Sources<'_>) -> Result<Self> {
        let Sources { plan, row, claim, .. } = *sources;
        let mut task = format!(
            "Do the one task on the RESUME line, in the current folder, so that its PROOF passes.\n\n{}\n",
            packet::resume_and_proof(row)
        );
        section(&mut task, "Notes on the task", &plan.notes(row));
        section(&mut task, "The milestone that it is part of", &sources.milestone());
        section(&mut task, "Finished tasks that it builds on", &sources.needs()?);
        section(
            &mut task,
            "Left by whoever had the task last",
            claim.note.as_deref().unwrap_or_default(),
        );
        if let Some((question, answer)) = claim.question.as_ref().zip(claim.answer.as_ref()) {
            let exchange = format!("Question: {question}\nAnswer: {}", answer.text);
            section(&mut task, "A person has answered a question about it", &exchange);
        }
        let mut lessons: Vec<_> = plan.progress().iter().filter(|entry| entry.is_lesson()).collect();
        lessons.sort_by_key(|lesson| lesson.stamp);
        let lessons: Vec<_> = lessons
            .iter()
            .rev()
            .take(MOST_LESSONS)
            .map(|lesson| item(lesson.text))
            .collect();
        section(&mut task, "Recent lessons of this project", &lessons.join("\n"));
        Ok(Self {
            task,
            instructions: Instructions::read(sources.project, sources.settings, sources.target)?,
            rules: rules(sources)?,
        })
    }

    pub fn prompt(&self, situation: &Situation<'_>) -> String {
        let mut prompt = self.task.clone();
        for Instruction { path, text } in self.instructions.for_engine(situation.engine) {
            section(&mut prompt, &format!("The project's instructions, from {path}"), text);
        }
        if situation.has_work {
            prompt += "\nThe work so far is in the folder. Go on from it. Your summary is to describe all of it.\n";
        }
        let Situation { summary, complaint, .. } = situation;
        section(
            &mut prompt,
            "What the last try said that it did",
            summary.unwrap_or_default(),
        );
        section(
            &mut prompt,
            "What went wrong on the last try",
            &redact(complaint.unwrap_or_default()),
        );
        section(
            &mut prompt,
            "New files that git ignores, so that the proof never sees them and they cannot land",
            &situation.ignored.join("\n"),
        );
        format!("{prompt}\n{}\n{}\n", self.rules, Ending::INSTRUCTIONS)
    }
}

impl Sources<'_> {
    fn milestone(&self) -> String {
        let Some(milestone) = self.plan.milestone_of(self.row) else {
            return String::new();
        };
        let mut lines = vec![text::bounded(&milestone.heading(), LINE_CHARS)];
        if let Some(dod) = self.plan.dod_of(milestone).filter(|dod| dod.id != self.row.id) {
            let outcome = text::bounded(&dod.text(), LINE_CHARS);
            lines.push(format!("It is done when, after other tasks too: {outcome}"));
        }
        let tools = text::bounded(&milestone.tools().unwrap_or_default(), 2 * LINE_CHARS);
        let usable: Vec<_> = tools
            .split(';')
            .filter_map(|clause| self.with_skill_files(clause))
            .collect();
        if !usable.is_empty() {
            lines.push(format!("Tools: {}", usable.join("; ")));
        }
        lines.join("\n")
    }

    /// A clause of the tools line, with a file to read in place of each skill. `None` if the worktree lacks one.
    fn with_skill_files(&self, clause: &str) -> Option<String> {
        let mut worded = clause.trim().to_owned();
        for request in find_requests(clause.trim()).iter().rev() {
            let file = skill_file(self.worktree, request.name)?;
            worded.replace_range(request.span.clone(), &format!("the skill in {file}"));
        }
        Some(worded).filter(|worded| !worded.is_empty())
    }

    /// Each need's text and proof, and the body of the commit that closed it.
    fn needs(&self) -> Result<String> {
        let mut lines = Vec::new();
        for need in self.row.needs().filter_map(|id| self.plan.row(id)).take(MOST_NEEDS) {
            lines.push(item(&format!("{} (proof: {})", need.text(), need.proof_text())));
            let closing = closing_line(need.id);
            for commit in self.project.repo.commits_saying_below(self.target, &closing, 1)? {
                let body: Vec<_> = commit.message.lines().skip(1).filter(|line| *line != closing).collect();
                let body = text::bounded(body.join(" ").trim(), LINE_CHARS);
                lines.push(format!("  Commit {}. {body}", commit.id.short()));
            }
        }
        Ok(lines.join("\n"))
    }
}

fn rules(sources: &Sources<'_>) -> Result<String> {
    let Sources {
        project, settings, row, ..
    } = *sources;
    let plan = &project.plan;
    let stack = Stack::at(&project.repo, sources.target)?;
    let mut paths = row.paths();
    let scope = if paths.is_empty() {
        format!("Do not change {}.", config::FILE_NAME)
    } else {
        paths.extend(stack.shared_paths_under(settings));
        format!(
            "Change only files that match: {}",
            text::clean(&text::list(&paths, usize::MAX))
        )
    };
    let suite = match stack.suite_under(settings) {
        None => String::new(),
        Some(suite) if row.proof() != Some(Proof::Cmd(suite.clone())) => {
            let suite = text::bounded(&shell_words::join(suite), LINE_CHARS);
            format!("- No test of the project's suite may start to fail. It runs at the root: {suite}\n")
        }
        Some(_) => {
            let mut rules = String::new();
            if !row.allow().contains(&Doubt::AlreadyGreen) {
                rules +=
                    "- The proof is the whole suite, so add a test that fails without your work and passes with it.\n";
            }
            if row.allow().contains(&Doubt::AlreadyFailing) {
                rules += "- Leave alone any test that fails before your work, unless the task is about it.\n";
            }
            rules
        }
    };
    Ok(format!(
        "Rules, which come before all of the above:\n\
         - Edit files, and stop when the task is done. The caller commits them and runs the proof on a clean checkout.\n\
         - Do not commit, push or switch branches. Do not edit {plan} or any other plan, or claim or close any task.\n\
         - Do the task itself. Do not weaken the proof or an existing test, or break what earlier tasks built.\n\
         {suite}- {scope}\n"
    ))
}

/// Adds a heading and the text under it. A blank text adds nothing.
fn section(prompt: &mut String, heading: &str, body: &str) {
    if body.trim().is_empty() {
        return;
    }
    let body = text::indented(body.trim_matches('\n'), "  ");
    *prompt += &format!("\n{}:\n{body}", text::clean(heading));
}

fn item(words: &str) -> String {
    format!("- {}", text::bounded(words, LINE_CHARS))
}
