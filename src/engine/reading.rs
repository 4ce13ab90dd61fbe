//! What an engine's stream has said so far. Adapters write it, and the parser reads it.

use super::Answer;
use super::fault::Verdict;
use super::redact::start_of;
use crate::base::text;
use crate::base::time::Stamp;

const MOST_DENIED: usize = 32;
/// What a transcript keeps of one message, and of one tool's arguments or result.
const MESSAGE_BYTES: usize = 8 << 10;
const TOOL_BYTES: usize = 2 << 10;

#[derive(Clone, Debug, Default)]
pub struct Reading {
    pub answer: Answer,
    /// Set once the engine has said its last word.
    pub verdict: Option<Verdict>,
    /// What the verdict would be if the engine stopped now.
    pub outlook: Option<Verdict>,
    /// The engine has background tasks, so a verdict may not be its last.
    pub is_busy: bool,
    /// A line that could not be read came after the answer, and may have been a later one.
    pub is_answer_stale: bool,
    /// The tool that the model used last.
    pub activity: Option<String>,
    /// When the usage limit that has been reached ends.
    pub limit_resets: Option<Stamp>,
    /// New lines for the transcript, not yet redacted. `None` if no transcript is kept.
    pub notes: Option<String>,
}

impl Reading {
    pub fn keeps_notes(&self) -> bool {
        self.notes.is_some()
    }

    pub fn say(&mut self, said: &str) {
        // A result repeats the last message.
        if said != self.answer.text {
            self.note("", said, MESSAGE_BYTES);
            said.clone_into(&mut self.answer.text);
        }
        self.is_answer_stale = false;
    }

    pub fn use_tool(&mut self, tool: &str, arguments: impl FnOnce() -> String) {
        let tool = start_of(tool, 64);
        if self.keeps_notes() {
            self.note("> ", &format!("{tool} {}", arguments()), TOOL_BYTES);
        }
        self.activity = Some(tool.to_owned());
    }

    /// Notes what a tool gave back.
    pub fn note_result(&mut self, result: &str) {
        self.note("< ", result, TOOL_BYTES);
    }

    pub fn deny(&mut self, tool: &str) {
        let tool = text::bounded(tool, 64);
        let denied = &mut self.answer.denied;
        if denied.len() < MOST_DENIED && !denied.contains(&tool) {
            denied.push(tool);
        }
    }

    fn note(&mut self, mark: &str, words: &str, most: usize) {
        let words = words.trim();
        let Some(notes) = self.notes.as_mut().filter(|_| !words.is_empty()) else {
            return;
        };
        let kept = start_of(words, most);
        notes.extend([mark, kept]);
        if kept.len() < words.len() {
            // The blank line ends a private key that was cut, as far as redaction goes.
            *notes += &format!("\n\n[{} more bytes]", words.len() - kept.len());
        }
        notes.push('\n');
    }
}
