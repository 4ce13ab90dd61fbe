//! Finds dependencies that are stated in words, such as `depends on T003` or `T004 blocks T005-T007`.

/// Where the words stand, which decides how freely they are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// A task's own text.
    Title,
    /// A line below a task. It is mostly about other things, so a loose wording counts only at its start.
    Note,
    /// A line of a section about dependencies, which names both sides.
    Section,
}

/// The tasks from one label to another, in upper case. For a single task the two are the same.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Labels {
    pub first: String,
    pub last: String,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Statement {
    /// Whom a line of a section is about.
    pub subject: Vec<Labels>,
    /// Whether the subject waits for the object. Otherwise the object waits for the subject.
    pub subject_waits: bool,
    pub object: Vec<Labels>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Wording {
    /// It can mean nothing else, so even a bare number after it is a task.
    Sure,
    /// The same, but only as the first word of a note.
    Field,
    /// It has other meanings, as in "after 3 tries".
    Loose,
}

/// How sure the word is, and whether the subject waits.
fn keyword(word: &str) -> Option<(Wording, bool)> {
    Some(match word {
        "DEPENDS" | "DEPEND" | "DEPENDENT" | "DEPENDING" | "BLOCKED" => (Wording::Sure, true),
        "DEPENDENCIES" | "DEPENDENCY" | "DEPS" | "PREREQUISITE" | "PREREQUISITES" => (Wording::Field, true),
        "REQUIRES" | "REQUIRE" | "NEEDS" | "NEED" | "AFTER" | "FOLLOWS" => (Wording::Loose, true),
        "BLOCKS" | "BLOCK" | "BEFORE" | "UNBLOCKS" => (Wording::Loose, false),
        _ => return None,
    })
}

pub fn statements(text: &str, place: Place) -> Vec<Statement> {
    let spaced = spaced_out(text, place);
    let words: Vec<_> = spaced.split_whitespace().collect();
    let mut statements = Vec::new();
    let mut subject = Vec::new();
    let mut at = 0;
    while let Some(word) = words.get(at) {
        let Some((wording, subject_waits)) = keyword(word) else {
            let (labels, length) = labels_at(&words[at..], place == Place::Section && word.contains('.'));
            if !labels.is_empty() || *word == ";" {
                subject = labels;
            }
            at += length.max(1);
            continue;
        };
        let is_denied = (words[at.saturating_sub(2)..at].iter())
            .any(|word| matches!(*word, "NO" | "NOT" | "NEVER" | "WITHOUT" | "DOESN'T" | "DON'T"));
        let is_sure = wording == Wording::Sure || wording == Wording::Field && place == Place::Note && at == 0;
        let counts = !is_denied && (place != Place::Note || is_sure || at == 0);
        at += 1 + filler_at(&words[at + 1..], place);
        let (object, length) = labels_at(&words[at..], is_sure);
        at += length;
        if counts && !object.is_empty() {
            statements.push(Statement {
                // In `T1 before T2 before T3`, each object is the next subject.
                subject: std::mem::replace(&mut subject, object.clone()),
                subject_waits,
                object,
            });
        }
    }
    statements
}

/// Upper-case words with spaces between them. `,` and `)` are words, and so is `;`, which also stands for a full stop.
fn spaced_out(text: &str, place: Place) -> String {
    let mut spaced = text.to_ascii_uppercase() + " ";
    if place == Place::Section {
        spaced = spaced.replace("->", "→").replace('→', " BEFORE ");
    }
    spaced
        .replace(['*', '_', '`', '[', ']', '(', ':', '&'], " ")
        .replace(['–', '—'], "-")
        .replace(',', " , ")
        .replace(')', " ) ")
        .replace(". ", ";")
        .replace(';', " ; ")
}

/// How many words stand between a keyword and its labels.
fn filler_at(words: &[&str], place: Place) -> usize {
    // "A prerequisite for T005" and "a dependency of T005" point the other way.
    if matches!(words.first(), Some(&("FOR" | "OF"))) {
        return 0;
    }
    let is_filler = |word: &&&str| match **word {
        "ON" | "UPON" | "BY" | "THE" | "BOTH" | "COMPLETION" | "OF" | "REQUIRES" | "AFTER" => true,
        ";" | "," | "TASK" | "TASKS" | "PHASE" | "STORY" => false,
        // As in "tests (T004-T007) before implementation (T008-T014)".
        other => place == Place::Section && keyword(other).is_none() && !other.contains(|c: char| c.is_ascii_digit()),
    };
    words.iter().take(4).take_while(is_filler).count()
}

/// The labels that these words start with, and how many words they take. A bare number counts if `is_sure`, or
/// after the word "task".
fn labels_at(words: &[&str], is_sure: bool) -> (Vec<Labels>, usize) {
    let mut labels: Vec<Labels> = Vec::new();
    let mut length = 0;
    let mut are_named_tasks = false;
    let mut joins_range = false;
    for (at, word) in words.iter().enumerate() {
        let is_whole = words
            .get(at + 1)
            .is_none_or(|next| matches!(*next, "," | ")" | ";" | "AND" | "TO" | "THROUGH" | "-"));
        let is_label = |word: &str| {
            let number = word.strip_prefix(['T', '#']);
            let is_bare = number.is_none();
            is_number(number.unwrap_or(word))
                && (!is_bare || are_named_tasks || is_sure && (is_whole || word.contains('.')))
        };
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        match (*word, labels.last_mut()) {
            ("TASK" | "TASKS", _) if at - length < 3 => are_named_tasks = true,
            ("," | "AND", Some(_)) if at - length < 2 => {}
            ("TO" | "THROUGH" | "-", Some(_)) if at == length => joins_range = true,
            (_, range) if is_label(first) && is_label(last) => {
                match range.filter(|_| std::mem::take(&mut joins_range)) {
                    Some(range) => range.last = last.to_owned(),
                    None => labels.push(Labels {
                        first: first.to_owned(),
                        last: last.to_owned(),
                    }),
                }
                length = at + 1;
            }
            _ => break,
        }
    }
    (labels, length)
}

/// `3`, `3.1` or `003a`.
pub fn is_number(word: &str) -> bool {
    word.starts_with(char::is_numeric) && !word.contains(|c: char| !c.is_alphanumeric() && c != '.')
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each statement as `SUBJECT < OBJECT` if the subject waits, and otherwise with `>`.
    fn read(text: &str, place: Place) -> String {
        let side = |labels: &[Labels]| {
            let spell = |Labels { first, last }: &Labels| match first == last {
                true => first.clone(),
                false => format!("{first}..{last}"),
            };
            labels.iter().map(spell).collect::<Vec<_>>().join(" ")
        };
        let spell = |found: &Statement| {
            let subject = if place == Place::Section {
                &found.subject[..]
            } else {
                &[]
            };
            let arrow = if found.subject_waits { '<' } else { '>' };
            format!("{}{arrow}{}", side(subject), side(&found.object))
        };
        statements(text, place).iter().map(spell).collect::<Vec<_>>().join("; ")
    }

    #[test]
    fn the_usual_wordings_are_understood() {
        for (text, place, meaning) in [
            ("T4 Rank (depends on T1, T2 and T3) in a.rs", Place::Title, "<T1 T2 T3"),
            ("After t002, count the rows", Place::Title, "<T002"),
            ("Ship (requires T1–T3; blocks T9)", Place::Title, "<T1..T3; >T9"),
            ("Ship, blocked by tasks 2 through 4", Place::Title, "<2..4"),
            ("Ship (depends on 3) now", Place::Title, "<3"),
            ("**Dependencies**: Requires T001", Place::Note, "<T001"),
            ("_Depends on: 2.1, 2.2_", Place::Note, "<2.1 2.2"),
            ("Prerequisites: completion of Task 1.", Place::Note, "<1"),
            ("This is blocked by #12 and #13.", Place::Note, "<#12 #13"),
            ("T8 blocks T9, T15; T2 needs T1", Place::Section, "T8>T9 T15; T2<T1"),
            ("Tests (T4-T7) before the code (T8-T9)", Place::Section, "T4..T7>T8..T9"),
            ("T1 → T2 -> T3", Place::Section, "T1>T2; T2>T3"),
            ("2.1 depends on 1.3", Place::Section, "2.1<1.3"),
        ] {
            assert_eq!(read(text, place), meaning, "{text}");
        }
    }

    #[test]
    fn other_numbers_and_denials_are_no_dependencies() {
        for (text, place) in [
            ("Give up after 3", Place::Title),
            ("It depends on 2 services", Place::Title),
            ("Update dependencies (2)", Place::Title),
            ("Depends on Phase 1", Place::Note),
            ("_Requirements: 1.1, 2.3_", Place::Note),
            ("Remove this after Task 5", Place::Note),
            ("Prerequisite for T005", Place::Note),
            ("T2 does not depend on T1", Place::Section),
            ("Phase 2 depends on Phase 1", Place::Section),
        ] {
            assert_eq!(read(text, place), "", "{text}");
        }
    }
}
