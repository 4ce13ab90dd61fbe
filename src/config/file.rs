//! From the file's bytes to settings, with each mistake named by its line.

use serde::Deserialize;
use snafu::ensure;

use super::{EncodingSnafu, Error, InvalidSnafu, RemotePrefix, Settings};
use crate::base::{text, yaml};

pub fn settings(bytes: &[u8]) -> Result<Settings, Error> {
    let text = tidy(bytes)?;
    match yaml::read::<Option<Settings>>(&text) {
        Ok(settings) => Ok(settings.unwrap_or_default()),
        Err(error) => Err(explain(&text, error)),
    }
}

pub fn remote_prefix(bytes: &[u8]) -> Option<RemotePrefix> {
    #[derive(Deserialize)]
    struct File {
        #[serde(rename = "remote-prefix")]
        prefix: String,
    }
    yaml::read::<File>(&tidy(bytes).ok()?).ok()?.prefix.parse().ok()
}

/// The text as YAML wants it: no BOM, and plain spaces where an editor put tabs or no-break spaces.
/// Bytes that are not UTF-8 do no harm in a comment, and are refused in a value.
fn tidy(bytes: &[u8]) -> Result<String, Error> {
    ensure!(!bytes.contains(&0), EncodingSnafu);
    ensure!(
        !bytes.trim_ascii_start().starts_with(b"```"),
        InvalidSnafu {
            line: None,
            problem: "take out the ``` lines of the Markdown fence"
        }
    );
    let text = text::from_bytes(bytes).replace("\r\n", "\n").replace('\u{a0}', " ");
    let lines = text.split(['\n', '\r']).map(|line| {
        let rest = line.trim_start_matches([' ', '\t']);
        let indent = line.strip_suffix(rest).unwrap_or_default().replace('\t', "  ");
        match rest.strip_prefix("-\t") {
            Some(item) => format!("{indent}- {item}\n"),
            None => format!("{indent}{rest}\n"),
        }
    });
    Ok(lines.collect())
}

/// Rewords serde's complaints about keys, which start with the section's name if there is one.
fn explain(file: &str, yaml::Error { message, mut line }: yaml::Error) -> Error {
    let mut problem = match message.rsplit_once(" at line ") {
        Some((problem, _)) if !message.contains(", while ") => problem.to_owned(),
        _ => message,
    };
    if let Some((place, rest)) = problem.split_once("unknown field `") {
        let typed = text::bounded(rest.split('`').next().unwrap_or_default(), 60);
        problem = format!(
            "{place}unknown key `{typed}`; {}",
            suggestion(place.trim_end_matches(": "), &typed)
        );
    } else if let Some((place, rest)) = problem.split_once("duplicate field `") {
        let key = rest.trim_end_matches('`');
        // The parser gives the line on which the section starts.
        let lines = (1..).zip(file.lines()).skip(line.unwrap_or(1).saturating_sub(1));
        let mut repeats = lines.filter(|(_, text)| text.trim_start().split(':').next() == Some(key));
        line = repeats.nth(1).map(|(number, _)| number).or(line);
        problem = format!("{place}`{key}` is set twice");
    }
    Error::Invalid { line, problem }
}

/// What to say about the unknown key `typed` in `section`, which is empty at the top of the file.
fn suggestion(section: &str, typed: &str) -> String {
    let typed = typed.to_lowercase();
    let mut known = vec![("", "version"), ("", "accept"), ("", "commit"), ("", "run")];
    known.extend(
        Settings::default()
            .entries()
            .iter()
            .map(|entry| entry.key.split_once('.').unwrap_or(("", entry.key))),
    );

    let without_section = typed.split_once(['.', '-', '_']).map_or("", |(_, key)| key);
    let is_misplaced = |(home, key): &&(&str, &str)| *home != section && [&*typed, without_section].contains(key);
    match known.iter().find(is_misplaced) {
        Some(("", key)) => return format!("`{key}` goes at the start of a line"),
        Some((home, key)) => return format!("`{key}` goes on an indented line under `{home}:`"),
        None => {}
    }

    let likeness = |key: &str| strsim::jaro_winkler(&typed, key) + f64::from(u8::from(key.contains(&typed)));
    let siblings = known.iter().filter(|(home, _)| *home == section).map(|(_, key)| *key);
    let nearest = siblings.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    format!("the nearest known key is `{}`", nearest.unwrap_or_default())
}
