//! codex's `config.toml` and `rules/`.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item};

use super::picked::{Login, Sources, UserSettings, host_of, read_text};
use crate::base::fs;
use crate::engine::Error;

/// The keys that choose the provider, the login and the model.
const CARRIED: &[&str] = &[
    "model",
    "model_provider",
    "model_reasoning_effort",
    "model_context_window",
    "oss_provider",
    "openai_base_url",
    "chatgpt_base_url",
    "forced_login_method",
    "forced_chatgpt_workspace_id",
    "model_providers",
];

pub fn read(sources: &Sources<'_>) -> Result<UserSettings, Error> {
    let mut settings = UserSettings::default();
    let user = match sources.folder {
        Some(folder) => read_toml(&folder.join("config.toml"))?,
        None => DocumentMut::new(),
    };
    let config = carried(&user, sources);
    settings.model = string(config.get("model")).map(str::to_owned);
    choose_login(&mut settings, sources, &config);
    settings.files.push(("config.toml", config.to_string()));

    add_denied_reads(&mut settings, sources, &user);
    let mut folders: Vec<PathBuf> = sources.folder.map(Path::to_owned).into_iter().collect();
    for project in &sources.projects {
        let folder = project.join(".codex");
        add_denied_reads(&mut settings, sources, &read_toml(&folder.join("config.toml"))?);
        folders.push(folder);
    }
    for entry in folders.iter().flat_map(|folder| fs::entries(&folder.join("rules"))) {
        if entry.path().extension().is_some_and(|extension| extension == "rules") {
            settings
                .deny_rules
                .extend(without_permissions(&read_text(&entry.path())?));
        }
    }
    if !settings.deny_rules.is_empty() {
        settings
            .files
            .push(("rules/default.rules", settings.deny_rules.join("\n")));
    }
    Ok(settings)
}

fn read_toml(file: &Path) -> Result<DocumentMut, Error> {
    let text = read_text(file)?;
    text.parse().map_err(|error: toml_edit::TomlError| {
        // The error's own display quotes the line, which may hold a key.
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        Error::settings(file, format!("line {line}: {}", error.message()))
    })
}

fn string(item: Option<&Item>) -> Option<&str> {
    item?.as_str()
}

/// The entries of a table, whichever way it is written.
fn entries(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    table
        .and_then(Item::as_table_like)
        .into_iter()
        .flat_map(|table| table.iter())
}

/// The config for a call. The profile that the user's file selects goes over its top level.
fn carried(user: &DocumentMut, sources: &Sources<'_>) -> DocumentMut {
    let profile = string(user.get("profile")).and_then(|name| user.get("profiles")?.get(name));
    let mut config = DocumentMut::new();
    if let Some(url) = sources.context.var("OPENAI_BASE_URL") {
        config["openai_base_url"] = toml_edit::value(url);
    }
    for &key in CARRIED {
        let item = profile.and_then(|profile| profile.get(key)).or(user.get(key));
        if let Some(Ok(value)) = item.cloned().map(Item::into_value) {
            config[key] = toml_edit::value(value.decorated(" ", ""));
        }
    }
    config
}

fn choose_login(settings: &mut UserSettings, sources: &Sources<'_>, config: &DocumentMut) {
    let is_set = |name: &str| sources.context.var_os(name).is_some();
    if is_set("CODEX_API_KEY") {
        settings.login = Login::key_in("CODEX_API_KEY");
    }
    let Some(name) = string(config.get("model_provider")).filter(|name| *name != "openai") else {
        settings.endpoint = Some(string(config.get("openai_base_url")).map_or("OpenAI".into(), host_of));
        return;
    };
    let provider = config.get("model_providers").and_then(|all| all.get(name));
    let field = |key: &str| provider?.get(key);
    settings.has_own_provider = true;
    settings.endpoint = Some(string(field("base_url")).map_or(name.to_owned(), host_of));
    let header_vars = entries(field("env_http_headers")).filter_map(|(_, var)| var.as_str());
    settings.passed_vars = header_vars.chain(string(field("env_key"))).map(str::to_owned).collect();
    if name == "amazon-bedrock" {
        settings.passed_vars.push("AWS_*".into());
        settings.credential_folders.push(".aws");
    }
    match string(field("env_key")) {
        Some(key) if is_set(key) => settings.login = Login::key_in(key),
        Some(key) => settings.login = Login::MissingKey(key.to_owned()),
        None if field("requires_openai_auth").and_then(Item::as_bool) == Some(true) => {}
        None => settings.login = Login::Given(format!("the login of its provider {name}")),
    }
}

/// Adds what the file's default permission profile, and those that it extends, forbid to read.
fn add_denied_reads(settings: &mut UserSettings, sources: &Sources<'_>, file: &DocumentMut) {
    let named = |name: Option<&Item>| file.get("permissions")?.get(string(name)?);
    let profiles = std::iter::successors(named(file.get("default_permissions")), |last| {
        named(last.get("extends"))
    });
    let is_denied = |access: &Item| matches!(access.as_str(), Some("deny" | "none"));
    // The bound ends a circle of profiles.
    for (place, access) in profiles.take(16).flat_map(|profile| entries(profile.get("filesystem"))) {
        let (folders, start) = match place {
            ":workspace_roots" | ":project_roots" => (sources.projects.clone(), ""),
            _ if place.starts_with("~/") => (Vec::from_iter(sources.context.home()), &place[2..]),
            _ if place.starts_with('/') => (vec!["/".into()], &place[1..]),
            _ => continue,
        };
        let inner = entries(Some(access)).filter(|(_, access)| is_denied(access));
        let mut globs: Vec<_> = inner.map(|(glob, _)| Path::new(start).join(glob)).collect();
        if is_denied(access) && !start.is_empty() {
            globs.push(start.into());
        }
        for folder in &folders {
            for glob in &globs {
                settings.denied_reads.add(folder, &glob.to_string_lossy());
            }
        }
    }
}

/// A rules file that forbids what this one forbids and allows nothing, since an allowed command leaves the sandbox.
/// The file is a Starlark program, so it runs whole, inside a `prefix_rule` of ours that drops the other decisions.
fn without_permissions(rules: &str) -> Option<String> {
    const FILTER: &str = "def only_forbidding(pattern, decision = \"allow\", **rest):\n    \
                          if decision == \"forbidden\":\n        \
                          prefix_rule(pattern = pattern, decision = decision, **rest)\n\
                          def ignored(*args, **rest):\n    pass\n";
    let filtered = rules
        .replace("prefix_rule", "only_forbidding")
        .replace("network_rule", "ignored");
    rules.contains("forbidden").then(|| format!("{FILTER}{filtered}\n"))
}
