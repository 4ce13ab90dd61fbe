//! What examiners have found in a row's work so far. It lasts from run to run, until the work lands or is dropped.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Error, Records, Result, writer};
use crate::base::id::RowId;
use crate::base::{fs, text};
use crate::evidence::exam::{Catch, NewFile};
use crate::git::Oid;

const MOST_BYTES: u64 = 64 << 20;

/// What an examiner made of a row's work.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Examined {
    /// The engine, with its model if one was named.
    pub by: String,
    /// How many of its tests ran.
    pub tests: usize,
    /// Those that failed on the work. They land with it, once it is mended.
    pub caught: Vec<Catch>,
    /// How many more failed, and were taken out because a person approved the work.
    pub overruled: usize,
    /// What it said of its last catch.
    pub said: String,
    /// What its calls cost, if it said.
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ExamFile {
    pub examined: Examined,
    /// The files of the tests that caught something, as the examiner wrote them.
    pub files: Vec<NewFile>,
    /// The last work in which nothing was found.
    pub passed: Option<Oid>,
}

impl std::fmt::Display for Examined {
    /// For a receipt, so it quotes nothing that the examiner wrote but the names of files.
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (tests, caught) = (text::count(self.tests, "test"), self.caught.len());
        write!(f, "examined by {}, {tests} ran and {caught} caught a fault", self.by)?;
        let is_plain = |c: char| c.is_alphanumeric() || "/._-".contains(c);
        let mut files: Vec<String> = self
            .caught
            .iter()
            .map(|catch| catch.file.replace(|c| !is_plain(c), "_"))
            .collect();
        files.dedup();
        if !files.is_empty() {
            write!(f, " ({})", text::bounded(&text::list(&files, 3), 120))?;
        }
        if self.overruled > 0 {
            write!(f, ", {} overruled", self.overruled)?;
        }
        self.cost_usd.map_or(Ok(()), |cost| write!(f, ", for ${cost:.2}"))
    }
}

impl Records {
    fn exam_path(&self, row: RowId) -> PathBuf {
        self.folder.join(format!("exam-{}.json", row.bare()))
    }

    pub fn exam(&self, row: RowId) -> Result<Option<ExamFile>> {
        let path = self.exam_path(row);
        let Some(bytes) = fs::read(&path, MOST_BYTES)? else {
            return Ok(None);
        };
        serde_json::from_slice(&bytes).map_err(|error| Error::Damaged {
            path,
            why: error.to_string(),
        })
    }

    pub fn set_exam(&self, row: RowId, exam: &ExamFile) -> Result<()> {
        writer::make_private_folder(&self.folder)?;
        Ok(fs::replace_json(&self.exam_path(row), exam)?)
    }

    pub fn forget_exam(&self, row: RowId) -> Result<()> {
        Ok(fs::remove(&self.exam_path(row))?)
    }
}
