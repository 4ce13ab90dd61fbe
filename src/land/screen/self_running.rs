//! Knows the files that run by themselves once they have landed: with a person's rights when they commit, enter the
//! folder or start an agent, or with a server's secrets.

use std::path::PathBuf;

use crate::config::Settings;
use crate::git::Repo;
use crate::plan::Glob;

/// Files and folders, in lower case, at any depth. A `*` at the end stands for any ending.
const PLACES: [&str; 4] = [
    // Git's hooks and their managers.
    ".githooks .git-hooks .husky .huskyrc* .pre-commit-config.y* prek.toml lefthook.* lefthook-local.* .lefthook* \
     .lintstagedrc* lint-staged.config.* .simple-git-hooks.* .overcommit.yml",
    // Agents' settings, hooks, skills and servers.
    ".claude .codex .cursor .gemini .pi .opencode opencode.json* .agents/skills .mcp.json .github/hooks",
    // Shells and editors.
    ".envrc* mise.toml .mise.toml .vscode/tasks.json .vscode/settings.json .vscode/mcp.json .devcontainer*",
    // CI.
    ".github/workflows .github/actions .gitea/workflows .forgejo/workflows .gitlab-ci.yml .gitlab/ci .circleci \
     .buildkite .woodpecker* .drone.yml .travis.yml jenkinsfile azure-pipelines.y* bitbucket-pipelines.yml",
];
/// Prose in an agent's folder, which is only read.
const ONLY_READ: &str = ".claude/claude.md .claude/rules .cursor/rules";

/// The further places that this clone's git config and the settings name, from the root.
pub fn places_in_config(repo: &Repo, settings: &Settings) -> Vec<String> {
    let words = settings.run_pr_command().into_iter().flatten();
    let opening_requests = words.flat_map(|word| repo.files_named_in(word)).map(str::to_owned);
    let in_git = hooks_folder(repo).into_iter().chain(repo.config_scripts());
    in_git.chain(opening_requests).collect()
}

/// The folder that `core.hooksPath` names, if it is in the worktree.
fn hooks_folder(repo: &Repo) -> Option<String> {
    let root = repo.main_root();
    let folder = root.join(repo.hooks_path()?);
    // This drops each `.` and a last slash.
    let folder: PathBuf = folder.canonicalize().unwrap_or(folder).components().collect();
    Some(folder.strip_prefix(root).ok()?.to_str()?.to_owned())
}

/// Whether a change to this file must wait for a person: it runs by itself, and none of the row's `paths` names it.
///
/// A glob names it only if it spells the place out: `.github/**` does, and `**` does not.
pub fn runs_unasked(file: &str, in_config: &[String], paths: &[Glob]) -> bool {
    let Some(place) = place_of(file, in_config) else {
        return false;
    };
    let name = place.split('/').next().unwrap_or_default().trim_end_matches('*');
    let names_it = |glob: &Glob| glob.matches(file) && glob.to_string().to_lowercase().contains(name);
    !paths.iter().any(names_it)
}

/// Letter case makes no difference, as on some file systems.
fn place_of(file: &str, in_config: &[String]) -> Option<String> {
    let file = format!("/{}/", file.to_lowercase());
    let is_in = |place: &&str| match place.strip_suffix('*') {
        Some(start) => file.contains(&format!("/{start}")),
        None => file.contains(&format!("/{place}/")),
    };
    let mut in_config = in_config.iter().map(|place| place.to_lowercase());
    if let Some(place) = in_config.find(|place| file.starts_with(&format!("/{place}/"))) {
        return Some(place);
    }
    if ONLY_READ.split(' ').any(|place| is_in(&place)) {
        return None;
    }
    let mut places = PLACES.iter().flat_map(|places| places.split(' '));
    places.find(is_in).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn waits(file: &str, paths: &str) -> bool {
        runs_unasked(file, &["scripts/hooks".to_owned()], &crate::plan::list_globs(paths))
    }

    #[test]
    fn a_file_that_runs_by_itself_waits_unless_it_is_named() {
        for (file, glob) in [
            (".github/workflows/test.yml", ".github/**"),
            (".husky/pre-commit", ".husky/*"),
            (".husky", ".husky"),
            ("scripts/hooks/pre-push", "scripts/hooks/**"),
            (".Claude/settings.json", ".Claude/settings.json"),
            ("web/.envrc", "**/.envrc"),
            (".mcp.json", "src/**, .mcp.json"),
            (".pre-commit-config.yaml", ".pre-commit-config.yaml"),
            ("Jenkinsfile", "Jenkinsfile"),
        ] {
            assert!(waits(file, "") && waits(file, "**") && waits(file, "src/**"), "{file}");
            assert!(!waits(file, glob), "{file}");
        }
    }

    #[test]
    fn other_files_do_not() {
        for file in [
            "src/hooks/use-search.ts",
            "scripts/hooks.md",
            ".github/CODEOWNERS",
            ".claude/CLAUDE.md",
            ".cursor/rules/style.mdc",
            "docs/my.envrc",
            ".pip/pip.conf",
        ] {
            assert!(!waits(file, ""), "{file}");
        }
    }
}
