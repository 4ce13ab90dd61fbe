//! The project's instructions for agents, as the target has them.

use std::collections::HashSet;

use pulldown_cmark::{Event, Parser, Tag, TagEnd, TextMergeStream};

use crate::base::error::Result;
use crate::base::{fs, text};
use crate::config::Settings;
use crate::git::Oid;
use crate::install::agents;
use crate::project::Project;

const MOST_BYTES: u64 = 256 << 10;
/// Claude Code follows imports this far.
const MOST_HOPS: usize = 5;
const MOST_FILES: usize = 100;
const AGENTS: &str = "AGENTS.md";
const CLAUDES: [&str; 2] = ["CLAUDE.md", ".claude/CLAUDE.md"];
const CLAUDE_RULES: &str = ".claude/rules/";

/// One file's part of a prompt.
pub struct Instruction {
    pub path: String,
    pub text: String,
}

/// What each kind of engine would read if a person started it in the repository.
pub struct Instructions {
    for_claude: Vec<Instruction>,
    for_others: Vec<Instruction>,
}

impl Instructions {
    /// The files that `run.instructions` names. Or else an engine's own files, and failing those the other kind's.
    pub fn read(project: &Project, settings: &Settings, target: Oid) -> Result<Self> {
        let files = Files { project, target };
        if let Some(named) = settings.run_instructions() {
            for path in &named {
                if files.committed(path)?.is_none() {
                    let warning = format!("run.instructions names {path}, which is not committed or is over 256 KiB");
                    project.context().warn(warning);
                }
            }
            return Ok(Self {
                for_claude: files.with_imports(&named)?,
                for_others: files.with_imports(&named)?,
            });
        }
        let rules = project
            .repo
            .tracked(|path| path.starts_with(CLAUDE_RULES) && path.ends_with(".md"))?;
        let rules: Vec<_> = rules.iter().map(String::as_str).collect();
        let says_something = |paths: &[&str]| files.with_imports(paths).map(|found| !found.is_empty());
        let claudes_own: &[&str] = if says_something(&CLAUDES)? { &CLAUDES } else { &[AGENTS] };
        let claudes = [claudes_own, &rules].concat();
        let others: &[&str] = if says_something(&[AGENTS])? {
            &[AGENTS]
        } else {
            &claudes
        };
        Ok(Self {
            for_claude: files.with_imports(&claudes)?,
            for_others: files.with_imports(others)?,
        })
    }

    /// `engine` is its name, without a model.
    pub fn for_engine(&self, engine: &str) -> &[Instruction] {
        if engine == crate::engine::Engine::Claude.name() {
            &self.for_claude
        } else {
            &self.for_others
        }
    }
}

struct Files<'a> {
    project: &'a Project,
    target: Oid,
}

impl Files<'_> {
    /// Those of the files that say anything, each once, and each followed by what it imports.
    fn with_imports(&self, paths: &[&str]) -> Result<Vec<Instruction>> {
        let mut found = Vec::new();
        let mut seen = HashSet::new();
        let mut waiting: Vec<_> = paths.iter().rev().map(|&path| (path.to_owned(), 0)).collect();
        while let Some((path, hops)) = waiting.pop()
            && found.len() < MOST_FILES
        {
            let Some(bytes) = self.committed(&path)?.filter(|bytes| seen.insert(blake3::hash(bytes))) else {
                continue;
            };
            let text = agents::without_our_block(&text::from_bytes(&bytes));
            if hops < MOST_HOPS {
                let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
                let imports = imports_in(&text).into_iter().rev();
                waiting.extend(imports.filter_map(|import| Some((fs::from_root(folder, &import)?, hops + 1))));
            }
            if !text.trim().is_empty() {
                found.push(Instruction { path, text });
            }
        }
        Ok(found)
    }

    /// One of these files is often a link to another.
    fn committed(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let repo = &self.project.repo;
        let real = repo.root().join(path).canonicalize().ok();
        let inner = real
            .as_ref()
            .and_then(|real| real.strip_prefix(repo.root()).ok()?.to_str());
        Ok(repo.file_at(self.target, inner.unwrap_or(path), MOST_BYTES)?)
    }
}

/// Each word that starts with `@` and is not in code, without that sign.
fn imports_in(markdown: &str) -> Vec<String> {
    let mut imports = Vec::new();
    let mut is_in_code = false;
    for event in TextMergeStream::new(Parser::new(markdown)) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_in_code = true,
            Event::End(TagEnd::CodeBlock) => is_in_code = false,
            Event::Text(text) if !is_in_code => {
                let paths = text.split_whitespace().filter_map(|word| word.strip_prefix('@'));
                imports.extend(paths.map(|path| path.trim_end_matches(['.', ',', ';', ':', ')']).to_owned()));
            }
            _ => {}
        }
    }
    imports
}
