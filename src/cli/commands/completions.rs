//! `completions`: one script that serves `git shadow`, `git-shadow` and `shadow`.

use clap::{Args, Command, ValueEnum};

use crate::base::context::Context;
use crate::base::error::{Exit, Result};
use crate::base::text;
use crate::cli::help;
use crate::cli::ui::Ui;

/// Git's own completion calls `_git_shadow` with all its words, so they are cut to start at `shadow`.
const BASH: &str = r#"
_git_shadow() {
    local at=${__git_cmd_idx:-0}
    local COMP_WORDS=(shadow "${COMP_WORDS[@]:at+1}") COMP_CWORD=$((COMP_CWORD - at))
    _shadow shadow "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD-1]}"
}
complete -F _git_shadow -o bashdefault -o default git-shadow
"#;
/// zsh's own completion for git calls `_git-shadow`. The one that comes with git calls `_git_shadow`, in ksh's
/// emulation and with all of git's words. It finds that function only if this script has been sourced.
const ZSH: &str = r#"_git_shadow() {
    emulate -L zsh
    eval "$_comp_setup"
    local at=${words[(i)shadow]}
    (( at > $#words )) && at=1
    shift $(( at - 1 )) words
    (( CURRENT -= at - 1 ))
    _git-shadow && _ret=0
}

if [ "$funcstack[1]" = _git-shadow ]; then
    _git-shadow "$@"
else
    compdef _git-shadow git-shadow shadow
fi
"#;

/// Not every release of fish hands `git shadow` over to `git-shadow` by itself.
const FISH: &str = r#"complete -c shadow --wraps git-shadow
complete -c git -f -n "__fish_git_using_command shadow" -a "(__fish_git_complete_custom_command shadow)"
"#;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

#[derive(Debug, Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn run(&self, _: &Context, ui: &Ui) -> Result<Exit> {
        let generate = |shell: clap_complete::Shell, name: &'static str| {
            let whole = help::definition(name);
            let listed = whole
                .get_subcommands()
                .filter(|command| !command.is_hide_set())
                .cloned();
            let mut root = Command::new(name).args(whole.get_arguments()).subcommands(listed);
            root = root
                .disable_help_flag(true)
                .disable_help_subcommand(true)
                .version(env!("CARGO_PKG_VERSION"))
                .disable_version_flag(true);
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut root, name, &mut script);
            text::from_bytes(&script).into_owned()
        };
        ui.print(match self.shell {
            // The generator for bash cannot take a name with a dash.
            Shell::Bash => generate(clap_complete::Shell::Bash, "shadow") + BASH,
            Shell::Zsh => zsh(&generate(clap_complete::Shell::Zsh, "git-shadow")),
            Shell::Fish => generate(clap_complete::Shell::Fish, "git-shadow") + FISH,
        });
        Ok(Exit::Done)
    }
}

/// The generated script, with our own first line and ending.
fn zsh(generated: &str) -> String {
    let functions = generated
        .rsplit_once("if [ \"$funcstack[1]\"")
        .map_or(generated, |(functions, _)| functions);
    functions.replacen("#compdef git-shadow", "#compdef git-shadow shadow", 1) + ZSH
}
