//! cursor-agent's deny rules, and the variables that pi's models name.

use std::path::PathBuf;

use super::picked::{Login, Sources, UserSettings, read_json, read_text, strings};
use crate::engine::Error;

pub fn cursor(sources: &Sources<'_>) -> Result<UserSettings, Error> {
    let mut settings = UserSettings::default();
    if sources.context.var_os("CURSOR_API_KEY").is_some() {
        settings.login = Login::key_in("CURSOR_API_KEY");
    }
    let user = sources.folder.map(|folder| folder.join("cli-config.json"));
    let projects = sources.projects.iter().map(|project| project.join(".cursor/cli.json"));
    for file in user.into_iter().chain(projects) {
        let rules = read_json(&file)?;
        settings
            .deny_rules
            .extend(strings(&rules["permissions"]["deny"]).map(str::to_owned));
    }
    let paths = settings.deny_rules.iter();
    for path in paths.filter_map(|rule| rule.strip_prefix("Read(")?.strip_suffix(')')) {
        let folders = if path.starts_with('/') {
            &[PathBuf::from("/")][..]
        } else {
            &sources.projects
        };
        for folder in folders {
            settings.denied_reads.add(folder, path.trim_start_matches('/'));
        }
    }
    Ok(settings)
}

/// pi reads its own settings. Its `models.json` may take a key from `$NAME` or `${NAME}`.
pub fn pi(sources: &Sources<'_>) -> Result<UserSettings, Error> {
    let mut settings = UserSettings::default();
    let Some(folder) = sources.folder else {
        return Ok(settings);
    };
    for after in read_text(&folder.join("models.json"))?.split('$').skip(1) {
        let name = after
            .trim_start_matches('{')
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .next();
        settings.passed_vars.extend(name.map(str::to_owned));
    }
    Ok(settings)
}
