//! Where the examiner works: a throwaway copy of the work, from which only new tests are taken.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use super::{Exam, NewFile};
use crate::base::error::Result;
use crate::base::process::VariableChanges;
use crate::base::{fs, secret, text};
use crate::engine::calls::Ending;
use crate::engine::calls::copy::ConfinedCopy;
use crate::evidence::proof::TrialCopy;
use crate::evidence::test_files::Role;

const MOST_FILES: usize = 10;
const FILE_BYTES: u64 = 256 << 10;
/// A longer diff is cut short. The examiner has the files too.
const DIFF_CHARS: usize = 60_000;

pub struct Desk<'a> {
    exam: &'a Exam<'a>,
    copy: TrialCopy<'a>,
}

impl Exam<'_> {
    /// The copy is set up, so that the examiner can try its tests. It has no history, and so none of the worker's words.
    pub fn open_desk(&self) -> Result<Desk<'_>> {
        self.check_can_tell()?;
        let Self { project, .. } = *self;
        let repo = &project.repo;
        let copy = ConfinedCopy::of(project, repo.scratch_commit(repo.tree_of(self.work)?, self.base)?)?;
        let copy = TrialCopy::new(project, copy, self.conditions.clone())?;
        if let Some(failed) = copy.set_up(self.row)? {
            return Err(failed.failure_with_output(self.work));
        }
        Ok(Desk { exam: self, copy })
    }
}

impl Desk<'_> {
    pub fn root(&self) -> &Path {
        self.copy.root()
    }

    /// What gives the examiner's commands the tools that a proof has.
    pub fn variables(&self) -> VariableChanges {
        self.copy.variables()
    }

    /// `task` is the row with its notes. It and the diff are indented, so that neither can pass for a line of ours.
    pub fn prompt(&self, task: &str) -> Result<String> {
        let Exam {
            project,
            base,
            work,
            commands,
            ..
        } = self.exam;
        let patch = project.repo.diff(*base, Some(*work), project.plan.as_str())?.patch;
        let patch: String = secret::mask(&patch).chars().take(DIFF_CHARS).collect();
        let commands: Vec<_> = commands.iter().map(|(argv, _)| shell_words::join(argv)).collect();
        let [task, patch, commands] = [task, &patch, &commands.join("\n")].map(|words| text::indented(words, "  "));
        Ok(format!(
            "You are the examiner of work that someone else has done in the current folder. Its own tests pass. Find an \
             input for which it does not do what the task says, and write that as a test.\n\n\
             The task:\n{task}\n\
             The work:\n{patch}\n\
             The command that will run your tests:\n{commands}\n\
             Rules, which come before all of the above:\n\
             - Write each test in a new file of its own, in the project's own style, where that command finds it. \
             At most {MOST_FILES} files.\n\
             - Test only what the task says. In a comment above each test, quote the words of the task that it rests on.\n\
             - A test counts only if it loads, and fails each time on the work. Run it to see that.\n\
             - Change no file that exists. Every such change is dropped, and so are tests that pass.\n\
             - If you find no fault, write nothing. Words alone stop nothing.\n\
             - Your summary says what fails, and quotes the words of the task that it rests on.\n\n{}\n",
            Ending::INSTRUCTIONS
        ))
    }

    /// The plain test files that the work lacks. A runner's settings are no test: they change what the old ones do.
    pub fn new_tests(&self) -> Result<Vec<NewFile>> {
        let Exam { project, work, .. } = self.exam;
        let root = self.root().canonicalize().unwrap_or_default();
        let mut files = Vec::new();
        for path in self.copy.checkout().changed_files()? {
            let file = root.join(&path);
            let is_plain = file.canonicalize().is_ok_and(|real| real == file) && file.is_file();
            if !is_plain || self.exam.role(&path) != Role::Test || project.repo.has_path(*work, &path)? {
                continue;
            }
            let Ok(Some(Ok(text))) = fs::read(&file, FILE_BYTES).map(|bytes| bytes.map(String::from_utf8)) else {
                continue;
            };
            let is_executable = file
                .metadata()
                .is_ok_and(|found| found.permissions().mode() & 0o100 != 0);
            files.push(NewFile {
                path,
                text,
                is_executable,
            });
            if files.len() == MOST_FILES {
                break;
            }
        }
        Ok(files)
    }
}
