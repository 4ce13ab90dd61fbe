//! How an engine says that its work has ended: done, or blocked on a question for a person.

use serde_json::{Value, json};

use crate::engine::{self, Answer, Request, Schema, sanitized_line};

const SUMMARY_CHARS: usize = 1000;
const QUESTION_CHARS: usize = 500;
const FOLLOW_UP_CHARS: usize = 200;
const MOST_FOLLOW_UPS: usize = 10;

/// An engine's last words. Each text is one bounded, redacted line, and is still a model's: treat it as data.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Ending {
    /// What the engine did. It may be empty.
    pub summary: String,
    /// What a blocked engine needs to know. With none, the engine takes the task for finished.
    pub question: Option<String>,
    /// Other tasks that the engine proposes.
    pub follow_ups: Vec<String>,
}

impl Ending {
    /// For the prompt of a request that [`Ending::ask`] has made.
    pub const INSTRUCTIONS: &str = "\
End with these four fields:
- status: \"done\" if you did the task. \"blocked\" if it cannot be done honestly without a person's decision, or without \
something that you cannot get. Saying so is better than a guess, and better than a way round the proof.
- summary: what you changed and why, in at most three sentences.
- question: when blocked, the one question that a person must answer. Otherwise null.
- follow_ups: other work that you saw a need for and left alone, each as a one-line task. Usually empty.";

    /// The same request, asking for an ending.
    pub fn ask(request: Request) -> Result<Request, engine::Error> {
        let schema = Schema::strict_object(json!({
            "status": { "type": "string", "enum": ["done", "blocked"] },
            "summary": { "type": "string" },
            "question": { "type": ["string", "null"] },
            "follow_ups": { "type": "array", "items": { "type": "string" } },
        }));
        Ok(request.schema_or_prose(Schema::new(schema)?))
    }

    /// An answer in prose counts as done, and is its own summary.
    pub fn of(answer: &Answer) -> Self {
        let loose = || Schema::json_in(&answer.text).filter(|value| value["status"].is_string());
        match answer.structured.clone().or_else(loose) {
            Some(fields) => Self::of_fields(&fields),
            None => Self {
                summary: sanitized_line(&answer.text, SUMMARY_CHARS),
                ..Self::default()
            },
        }
    }

    /// An engine that only reads the schema in its prompt may leave out a field, or give it another type. Each is
    /// read on its own, so that no such slip turns `blocked` into `done`.
    fn of_fields(fields: &Value) -> Self {
        let line = |field: &Value, most| Some(sanitized_line(field.as_str()?, most)).filter(|line| !line.is_empty());
        let status = fields["status"].as_str().unwrap_or_default();
        let question = status.trim().eq_ignore_ascii_case("blocked").then(|| {
            line(&fields["question"], QUESTION_CHARS)
                .or_else(|| line(&fields["summary"], QUESTION_CHARS))
                .unwrap_or_else(|| "The engine is blocked, and did not say why.".to_owned())
        });
        let follow_ups = fields["follow_ups"].as_array().into_iter().flatten();
        Self {
            summary: line(&fields["summary"], SUMMARY_CHARS).unwrap_or_default(),
            question,
            follow_ups: follow_ups
                .take(MOST_FOLLOW_UPS)
                .filter_map(|task| line(task, FOLLOW_UP_CHARS))
                .collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ending(text: &str) -> Ending {
        Ending::of(&Answer {
            text: text.to_owned(),
            ..Answer::default()
        })
    }

    #[test]
    fn prose_is_done_and_is_its_own_summary() {
        let read = ending("I added it.\n\nIt is blocked no more.");
        assert_eq!(read.question, None);
        assert_eq!(read.summary, "I added it. It is blocked no more.");
    }

    #[test]
    fn exactly_a_blocked_ending_has_a_question() {
        for (said, question) in [
            (json!({"status": "blocked", "question": "Which?"}), Some("Which?")),
            (
                json!({"status": "blocked", "summary": "No key.", "question": " "}),
                Some("No key."),
            ),
            (
                json!({"status": "blocked"}),
                Some("The engine is blocked, and did not say why."),
            ),
            (
                json!({"status": "Blocked", "summary": null, "question": "Which?", "follow_ups": "none"}),
                Some("Which?"),
            ),
            (json!({"status": "done", "question": "Anything else?"}), None),
        ] {
            assert_eq!(ending(&format!("Working.\n{said}")).question.as_deref(), question);
        }
    }

    #[test]
    fn every_text_is_one_bounded_line_without_secrets() {
        let text = format!("a\n\u{1b}[2J\u{202e}ghp_{} {}", "a1B2".repeat(9), "long ".repeat(400));
        let read = ending(
            &json!({"status": "blocked", "summary": text, "question": text, "follow_ups": vec![&text; 50]}).to_string(),
        );
        assert_eq!(read.follow_ups.len(), MOST_FOLLOW_UPS);
        for (line, most) in [
            (&read.summary, SUMMARY_CHARS),
            (read.question.as_ref().unwrap(), QUESTION_CHARS),
            (&read.follow_ups[0], FOLLOW_UP_CHARS),
        ] {
            assert!(
                line.starts_with("a [redacted] long") && line.chars().count() == most,
                "{line}"
            );
        }
    }
}
