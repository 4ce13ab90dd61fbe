//! What one commit would bring to a repository that has another.

use gix::objs::Kind;

use crate::git::error::Doing;
use crate::git::{Oid, Repo, Result};

/// How much of the way from a base to a tip would be published.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Every commit, with what a later one took out again.
    History,
    /// The tip's files alone, as a squash has them.
    Files,
}

/// An object that the base lacks.
#[derive(Clone, Copy, Debug)]
pub enum Addition<'a> {
    Commit(Oid),
    /// Its content has the names of its files.
    Folder(&'a str),
    File(&'a str),
}

impl Repo {
    /// Gives each new object with its whole content. No diff is made, so no attribute or setting can hide a line.
    pub fn read_additions(
        &self,
        [base, tip]: [Oid; 2],
        reach: Reach,
        mut visit: impl FnMut(Addition<'_>, &[u8]),
    ) -> Result<()> {
        let [base, tip] = match reach {
            Reach::History => [base, tip],
            Reach::Files => [self.tree_of(base)?, self.tree_of(tip)?],
        };
        let ends = [tip.to_string(), format!("^{base}")];
        for line in self.git(["rev-list", "--objects"]).args(ends).run()?.lines() {
            let (id, path) = line.split_once(' ').unwrap_or((line, ""));
            let id: Oid = id.parse().reading("an object id from git")?;
            let object = self.gix.find_object(id.0).reading(id)?;
            let addition = match object.kind {
                Kind::Commit | Kind::Tag => Addition::Commit(id),
                Kind::Tree => Addition::Folder(path),
                Kind::Blob => Addition::File(path),
            };
            visit(addition, &object.data);
        }
        Ok(())
    }

    /// Those of these one-line texts that some file of the commit has. They are on no command line.
    pub fn texts_held<'a>(&self, commit: Oid, texts: &[&'a str]) -> Result<Vec<&'a str>> {
        if texts.is_empty() {
            return Ok(Vec::new());
        }
        let grep = ["grep", "--text", "--only-matching", "-h", "-F", "-f", "-"];
        let found = self
            .git(grep)
            .args(["--no-color", "--no-recurse-submodules", &commit.to_string()])
            .stdin(texts.join("\n"))
            .find()?
            .unwrap_or_default();
        Ok(texts.iter().copied().filter(|text| found.contains(text)).collect())
    }
}
