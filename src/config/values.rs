//! What each setting's value may be. A refusal is the sentence that the user reads.

use crate::time::Span;
use crate::{plan, text};

/// A value as it was written: one scalar, or a list of them.
pub enum Written {
    One(String),
    List(Vec<String>),
}

impl Written {
    pub fn one(self) -> Result<String, String> {
        match self {
            Self::One(value) => Ok(value.trim().to_owned()),
            Self::List(_) => Err("this takes one value, not a list".to_owned()),
        }
    }
}

pub fn version(value: Written) -> Result<(), String> {
    match value.one()?.as_str() {
        "1" | "1.0" => Ok(()),
        other => Err(format!("this git shadow reads version 1, not {:?}; upgrade it", text::bounded(other, 20))),
    }
}

pub fn span(value: Written) -> Result<Span, String> {
    value.one()?.parse().map_err(|error: crate::time::Error| error.to_string())
}

/// A [`span`], or a bare number of seconds.
pub fn timeout(value: Written) -> Result<Span, String> {
    let value = value.one()?;
    span(Written::One(if value.bytes().all(|byte| byte.is_ascii_digit()) { value + "s" } else { value }))
}

pub fn switch(value: Written) -> Result<bool, String> {
    match value.one()?.to_lowercase().as_str() {
        "true" | "yes" | "on" => Ok(true),
        "false" | "no" | "off" => Ok(false),
        other => Err(format!("{:?} is neither true nor false", text::bounded(other, 20))),
    }
}

pub fn lenses(value: Written) -> Result<Vec<String>, String> {
    let items = match value {
        Written::One(line) => line.split([',', '\n']).map(str::to_owned).collect(),
        Written::List(items) => items,
    };
    let mut lenses = Vec::new();
    for lens in items.iter().map(|item| text::clean(item).trim().to_owned()) {
        if !lens.is_empty() && !lenses.contains(&lens) {
            lenses.push(lens);
        }
    }
    if lenses.is_empty() { Err("name at least one lens, such as correctness".to_owned()) } else { Ok(lenses) }
}

/// A command line split as a shell would, or a list that is already its words.
pub fn command(value: Written) -> Result<Vec<String>, String> {
    let words = match value {
        Written::List(words) => words,
        Written::One(line) => {
            let line = line.trim();
            let words = shell_words::split(line).map_err(|_| "a quote is not closed".to_owned())?;
            if let Some(operator) = plan::unquoted_operator(line) {
                let script = text::shell_word(&line.replace('\n', " && "));
                return Err(format!(
                    "no shell reads this command, so {operator:?} would not work; write: sh -c {script}"
                ));
            }
            words
        }
    };
    if words.first().is_none_or(String::is_empty) { Err("the command is empty".to_owned()) } else { Ok(words) }
}
