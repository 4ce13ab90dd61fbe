//! What a heading says about the tasks below it.

use crate::import::dependencies::is_number;
use crate::plan::words;

/// The number in `Task 3: ...`, where `noun` is `Task`.
pub fn number_after<'a>(title: &'a str, noun: &str) -> Option<&'a str> {
    let rest = words::trim_start(words::after(title, noun)?);
    let end = rest.find(|c: char| !c.is_alphanumeric() && c != '.');
    Some(rest[..end.unwrap_or(rest.len())].trim_end_matches('.')).filter(|number| is_number(number))
}

/// `Phase 2`, also after an emoji or in bold.
pub fn is_phase(title: &str) -> bool {
    let title = start(title).trim_start_matches(|c: char| !c.is_alphanumeric());
    ["Phase", "Stage", "Step", "Chunk", "Wave"]
        .iter()
        .any(|noun| number_after(title, noun).is_some())
}

/// Its items are things to check about the list or the finished work, not things to do.
pub fn is_checklist(title: &str) -> bool {
    let nouns = [
        "checklist",
        "validation",
        "verification",
        "criteria",
        "acceptance",
        "done",
    ];
    !is_phase(title) && has_word(title, &nouns)
}

pub fn is_about_order(title: &str) -> bool {
    has_word(title, &["dependencies", "dependency", "order"])
}

pub fn is_about_steps(title: &str) -> bool {
    let nouns = ["steps", "tasks", "plan", "implementation", "changes", "approach"];
    is_phase(title) || has_word(title, &nouns)
}

fn has_word(title: &str, wanted: &[&str]) -> bool {
    let mut words = start(title).split(|c: char| !c.is_alphanumeric());
    words.any(|word| wanted.iter().any(|wanted| word.eq_ignore_ascii_case(wanted)))
}

/// A heading is asked about for each of its tasks, so the time for that must not grow with its length.
fn start(title: &str) -> &str {
    &title[..title.floor_char_boundary(200)]
}

/// What is left of `Tasks: Offline search` or `Offline search Implementation Plan`. `None` if nothing is.
pub fn feature_in(title: &str) -> Option<String> {
    let is_usual = |word: &&str| {
        let word = word.trim_matches(|c: char| !c.is_alphanumeric()).to_lowercase();
        ["", "tasks", "task", "list", "implementation", "plan", "todo", "for"].contains(&word.as_str())
    };
    let all: Vec<_> = title.split_whitespace().collect();
    let first = all.iter().position(|word| !is_usual(word))?;
    let last = all.iter().rposition(|word| !is_usual(word))?;
    Some(all[first..=last].join(" ").trim_end_matches(':').to_owned())
}

/// Without the `##` that may close it.
pub fn shown(title: &str) -> &str {
    let open = title.trim_end_matches('#');
    if open.ends_with(' ') { open.trim_end() } else { title }
}

/// A heading that says only `Tasks`, or nothing, makes no milestone.
pub fn says_nothing(title: &str) -> bool {
    title.is_empty() || title.trim_end_matches(':').eq_ignore_ascii_case("Tasks")
}
