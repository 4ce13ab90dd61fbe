//! What each agent program reads, in its own format.

use std::path::Path;

use serde_json::{Value, json};

use super::json::{Entries, SERVER};
use super::piece::{Content, Piece};
use super::{files, goal};
use crate::base::{process, text};
use crate::config::Settings;
use crate::git::Repo;
use crate::project::Project;
use crate::workspace::{self, seats::Agent};

/// Where seats' worktrees are, unless `XDG_STATE_HOME` is set. Claude Code leaves a folder that it may not work in after
/// each command, so its next one would run in the user's checkout.
const USUAL_SEATS_FOLDER: &str = "~/.local/state/shadow/seats";
const HOOK_SECONDS: u64 = 10;
/// One accept may run set-up and a proof on the work, on its base and on mixes of the two, and wait its turn to merge.
const RUNS_IN_AN_ACCEPT: u64 = 8;
const LEAST_RUN_SECONDS: u64 = 900;

/// The programs that are on PATH, or that the project has settings for.
pub fn found(project: &Project) -> Vec<Agent> {
    let is_found = |agent: &Agent| {
        let (programs, paths): (&[&str], &[&str]) = match agent {
            Agent::Claude => (&["claude"], &[".claude", "CLAUDE.md"]),
            Agent::Codex => (&["codex"], &[".codex"]),
            Agent::Cursor => (&["cursor", "cursor-agent"], &[".cursor"]),
        };
        paths.iter().any(|path| project.repo.root().join(path).exists())
            || programs
                .iter()
                .any(|program| process::find(project.context(), program).is_some())
    };
    Agent::ALL.into_iter().filter(is_found).collect()
}

/// The file that has the program's hooks, and the one that has its MCP servers.
pub fn settings_files(agent: Agent) -> [&'static str; 2] {
    match agent {
        Agent::Claude => [".claude/settings.json", ".mcp.json"],
        Agent::Codex => [".codex/hooks.json", ".codex/config.toml"],
        Agent::Cursor => [".cursor/hooks.json", ".cursor/mcp.json"],
    }
}

pub fn has_cursor_hooks(root: &Path) -> bool {
    let [hooks, _] = settings_files(Agent::Cursor);
    files::names_us(root, hooks)
}

pub fn pieces(agent: Agent, root: &Path, settings: &Settings) -> [Piece; 4] {
    let [hooks_path, server_path] = settings_files(agent);
    let (skill_path, hooks_name, server_name) = match agent {
        Agent::Claude => (".claude/skills/git-shadow/SKILL.md", "claude-hooks", "claude-mcp"),
        Agent::Codex => (".agents/skills/git-shadow/SKILL.md", "codex-hooks", "codex-mcp"),
        Agent::Cursor => (".agents/skills/git-shadow/SKILL.md", "cursor-hooks", "cursor-mcp"),
    };
    let piece = |name, path, content| Piece { name, path, content };
    [
        piece("goal", goal::file_for(agent, root), Content::Goal),
        piece("skill", skill_path, Content::Skill),
        piece(hooks_name, hooks_path, Content::Json(hooks(agent))),
        piece(server_name, server_path, server(agent, settings)),
    ]
}

/// Exit 2 would block the agent, and a teammate may have an older program or none. So the command cannot fail.
fn hook_command(agent: Agent, event: &str) -> String {
    format!("git-shadow hook {event} --agent {} 2>/dev/null || true", agent.name())
}

fn hooks(agent: Agent) -> Entries {
    let plain = |event| json!({ "command": hook_command(agent, event), "timeout": HOOK_SECONDS });
    let grouped = |event| {
        let mut hook = plain(event);
        hook["type"] = "command".into();
        json!({ "hooks": [hook] })
    };
    match agent {
        Agent::Claude | Agent::Codex => Entries::Hooks {
            version: None,
            items: vec![("SessionStart", grouped("start")), ("Stop", grouped("stop"))],
            folder: (agent == Agent::Claude).then_some(USUAL_SEATS_FOLDER),
        },
        Agent::Cursor => Entries::Hooks {
            version: Some(1),
            folder: None,
            items: vec![
                ("sessionStart", plain("start")),
                ("preCompact", plain("compact")),
                ("postToolUse", plain("tool")),
                ("stop", plain("stop")),
            ],
        },
    }
}

fn server(agent: Agent, settings: &Settings) -> Content {
    let in_json = |server: Value| Content::Json(Entries::Server(server));
    match agent {
        Agent::Claude => in_json(json!({ "command": "git-shadow", "args": ["mcp"] })),
        Agent::Cursor => in_json(json!({
            "type": "stdio",
            "command": "git-shadow",
            "args": ["mcp", "--repo", "${workspaceFolder}"],
        })),
        // Codex gives a server only the variables that are named, and a call only 60 seconds.
        Agent::Codex => Content::Toml(format!(
            "[mcp_servers.{SERVER}]\n\
             command = \"git-shadow\"\n\
             args = [\"mcp\"]\n\
             env_vars = [\"SHADOW_SEAT\", \"SSH_AUTH_SOCK\", \"XDG_CONFIG_HOME\", \"XDG_STATE_HOME\"]\n\
             tool_timeout_sec = {}\n",
            settings.accept_timeout().duration().as_secs().max(LEAST_RUN_SECONDS) * RUNS_IN_AN_ACCEPT
        )),
    }
}

/// A repository's files cannot grant these, and should not: the server commits, and runs outside the program's sandbox.
pub fn left_to_user(agent: Agent, repo: &Repo) -> Vec<String> {
    let seats = workspace::seats_folder(repo);
    // The programs pass over a folder that is not there. If it cannot be made, `throw --worktree` says so.
    let _ = std::fs::create_dir_all(&seats);
    let usual = repo
        .context()
        .home()
        .map(|home| home.join(USUAL_SEATS_FOLDER.trim_start_matches("~/")));
    let mut wishes = match agent {
        Agent::Claude => vec![
            format!("start it here, trust the folder, and approve the MCP server `{SERVER}`"),
            format!("it asks before each tool call, unless you pass `--allowedTools mcp__{SERVER}`"),
        ],
        Agent::Codex => vec![
            "start it here, trust the folder, and trust our two hooks in `/hooks`".to_owned(),
            format!(
                "its sandbox makes .git read-only; to let it commit, pass `--add-dir {}`",
                text::shell_word(&repo.common_dir().to_string_lossy())
            ),
            format!(
                "once trusted, it asks before a tool call that writes, unless you pass \
                 `-c mcp_servers.{SERVER}.default_tools_approval_mode=approve`"
            ),
        ],
        Agent::Cursor => vec![format!(
            "trust the workspace, and switch on the MCP server `{SERVER}`; this set-up follows Cursor's docs and is untested"
        )],
    };
    if agent == Agent::Codex || (agent == Agent::Claude && usual.as_ref() != Some(&seats)) {
        let folder = text::shell_word(&seats.to_string_lossy()).to_string();
        wishes.push(format!("to let it work in a row's worktree, pass `--add-dir {folder}`"));
    }
    wishes
}
