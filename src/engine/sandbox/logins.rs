//! Keeps logins from a confined command: where they are on disk, and how to take them out of settings.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex_lite::Regex;

use super::user_path;
use crate::base::context::Context;
use crate::base::secret;

/// Where programs keep credentials, from HOME.
const PLACES: &str = ".ssh .gnupg .aws .azure .kube .docker .config/gh .config/glab-cli .config/gcloud .netrc
    .git-credentials .config/git/credentials .npmrc .yarnrc.yml .pypirc .config/pypoetry/auth.toml .gem/credentials
    .m2/settings.xml .gradle/gradle.properties .pgpass .vault-token .terraform.d .password-store .local/share/keyrings
    .claude .claude.json .codex .cursor .config/cursor .pi .gemini .local/share/opencode .config/github-copilot";
/// A setting or a variable whose name has one of these may hold a login.
const WORDS: &str = "token passw passphrase secret _auth authident credential extraheader api_key apikey api-key \
                     access_key private_key";

/// Where the user's logins usually are.
pub fn places(context: &Context) -> Vec<PathBuf> {
    let usual = PLACES.split_whitespace().filter_map(|place| user_path(context, place));
    let cargo = users_cargo_home(context).into_iter();
    let cargo = cargo.flat_map(|folder| ["credentials", "credentials.toml"].map(|name| folder.join(name)));
    let moved = [
        "CLAUDE_CONFIG_DIR",
        "CODEX_HOME",
        "CURSOR_CONFIG_DIR",
        "PI_CODING_AGENT_DIR",
    ];
    let moved = moved.into_iter().filter_map(|name| context.var_os(name));
    usual.chain(cargo).chain(moved.map(PathBuf::from)).collect()
}

/// The user's own `CARGO_HOME`.
pub fn users_cargo_home(context: &Context) -> Option<PathBuf> {
    let named = context.var_os("CARGO_HOME").map(PathBuf::from);
    named.or_else(|| user_path(context, ".cargo"))
}

/// Settings without the lines that hold a login. A URL stays, less its user and password: without it a private
/// package's name would be looked up in the public registry.
pub fn taken_out(settings: &str) -> String {
    static USER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r#"(https?://)[^/\s"']*@"#).ok());
    let settings = match &*USER {
        _ if !settings.contains('@') => settings.into(),
        Some(user) => user.replace_all(settings, "$1"),
        None => return String::new(),
    };
    settings.split_inclusive('\n').filter(|line| !holds_one(line)).collect()
}

fn holds_one(line: &str) -> bool {
    let lower = line.trim_start().to_lowercase();
    let is_header = lower.starts_with('[') && !lower.contains('=');
    let is_named = !is_header && WORDS.split_whitespace().any(|word| lower.contains(word));
    is_named || secret::find(line).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_keep_their_registry_and_lose_their_login() {
        for (settings, kept) in [
            (
                "@acme:registry=https://npm.example/\n//npm.example/:_authToken=abc\nfund=false",
                "@acme:registry=https://npm.example/\nfund=false",
            ),
            (
                "[global]\r\nindex-url = https://__token__:p@ss@pypi.example/simple\r\n",
                "[global]\r\nindex-url = https://pypi.example/simple\r\n",
            ),
            ("[registries.tokens]\ntoken = \"abc\"\n", "[registries.tokens]\n"),
            ("npmAuthIdent: a:b\n<password>abc</password>\n", ""),
            (
                "[url \"ssh://git@example.com/\"]\n",
                "[url \"ssh://git@example.com/\"]\n",
            ),
        ] {
            assert_eq!(taken_out(settings), kept);
        }
    }
}
