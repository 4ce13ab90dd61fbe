//! The registry: what each provider's program can do.

use std::fmt;

use serde::Serialize;

use super::Purpose;

/// A provider's coding agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Engine {
    /// Anthropic's `claude`.
    Claude,
    /// OpenAI's `codex`.
    Codex,
    /// Cursor's `cursor-agent`.
    Cursor,
    /// The `pi` coding agent.
    Pi,
    /// Listed without a runner.
    Antigravity,
    /// Listed without a runner.
    OpenCode,
}

/// How an engine is asked for JSON. Either way, the answer is checked against the schema here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum StructuredOutput {
    /// The program takes a schema.
    Native,
    /// The schema goes in the prompt.
    Prompted,
}

/// One engine's entry in the registry.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Capabilities {
    /// This library can start it.
    pub runner: bool,
    /// It can run with no tools and none of the user's instructions, hooks or servers.
    pub tool_free: bool,
    /// Its tools can be allowed one by one.
    pub tool_policy: bool,
    /// It can keep its own reads and writes inside one folder.
    pub sandbox: bool,
    /// It has web tools.
    pub web: bool,
    /// It takes a dollar limit.
    pub dollar_limit: bool,
    /// How it is asked for JSON, if it can be.
    pub structured_output: Option<StructuredOutput>,
    /// The fast tier's model. With none, the fast tier uses the engine's default.
    pub fast_model: Option<&'static str>,
}

impl Engine {
    /// Every engine, in the order that detection tries them.
    pub const ALL: &[Self] = &[
        Self::Claude,
        Self::Codex,
        Self::Cursor,
        Self::Pi,
        Self::Antigravity,
        Self::OpenCode,
    ];

    /// The name on the command line, which is also the program's.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Cursor => "cursor-agent",
            Self::Pi => "pi",
            Self::Antigravity => "antigravity",
            Self::OpenCode => "opencode",
        }
    }

    /// What the engine can do.
    pub fn capabilities(self) -> Capabilities {
        let (native, prompted) = (Some(StructuredOutput::Native), Some(StructuredOutput::Prompted));
        let none = Capabilities::default();
        let plain = Capabilities {
            runner: true,
            tool_free: true,
            structured_output: prompted,
            ..none
        };
        let confined = Capabilities {
            sandbox: true,
            web: true,
            ..plain
        };
        match self {
            Self::Claude => Capabilities {
                tool_policy: true,
                dollar_limit: true,
                structured_output: native,
                fast_model: Some("haiku"),
                ..confined
            },
            Self::Codex => Capabilities {
                structured_output: native,
                fast_model: Some("gpt-6-luna"),
                ..confined
            },
            Self::Cursor => confined,
            Self::Pi => plain,
            Self::Antigravity => Capabilities {
                structured_output: native,
                ..none
            },
            Self::OpenCode => none,
        }
    }

    /// Whether the engine can meet the purpose's contract.
    pub fn supports(self, purpose: Purpose) -> bool {
        self.obstacle(purpose).is_none()
    }

    /// The variable that overrides PATH, for an engine that has a runner.
    pub(crate) fn program_var(self) -> Option<&'static str> {
        match self {
            Self::Claude => Some("SHADOW_CLAUDE_BIN"),
            Self::Codex => Some("SHADOW_CODEX_BIN"),
            Self::Cursor => Some("SHADOW_CURSOR_BIN"),
            Self::Pi => Some("SHADOW_PI_BIN"),
            Self::Antigravity | Self::OpenCode => None,
        }
    }

    pub(super) fn install_hint(self) -> String {
        let install = match self {
            Self::Claude => "run `npm install -g @anthropic-ai/claude-code`",
            Self::Codex => "run `npm install -g @openai/codex`",
            Self::Cursor => "install Cursor's command-line agent",
            Self::Pi => "run `npm install -g @earendil-works/pi-coding-agent`",
            Self::Antigravity | Self::OpenCode => "install it",
        };
        match self.program_var() {
            Some(var) => format!("{install}, or set {var} to the program's path"),
            None => install.to_owned(),
        }
    }

    pub(crate) fn login_hint(self) -> &'static str {
        match self {
            Self::Claude => "run `claude auth login` or set ANTHROPIC_API_KEY",
            Self::Codex => "run `codex login` or set CODEX_API_KEY",
            Self::Cursor => "run `cursor-agent login` or set CURSOR_API_KEY",
            Self::Pi => "start `pi` and use /login, or set your provider's API key",
            Self::Antigravity | Self::OpenCode => "log in",
        }
    }

    /// Why the engine cannot meet the purpose's contract.
    pub(super) fn obstacle(self, purpose: Purpose) -> Option<&'static str> {
        let can = self.capabilities();
        if !can.runner {
            return Some("it has no runner");
        }
        match purpose {
            Purpose::Learning => (!can.tool_free).then_some("it cannot run without tools"),
            Purpose::Review => (!can.sandbox).then_some("it cannot keep its reads inside the repository"),
            Purpose::Evaluation => (self == Self::Cursor).then_some("it is not known to run inside our sandbox"),
            Purpose::Work => (!can.sandbox).then_some("it has no sandbox"),
        }
    }
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl Serialize for Engine {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}
