//! OpenAI's `codex`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Adapter, Facts, Launch, Site, items, text, tokens};
use crate::engine::fault::Fault;
use crate::engine::reading::Reading;
use crate::engine::settings::UserSettings;
use crate::engine::{Engine, ErrorKind, Purpose, Request};

/// Prints the catalog of models, without the network.
pub const CATALOG_QUERY: &[&str] = &["debug", "models", "--bundled"];
const CATALOG_FILE: &str = "models.json";
const SCHEMA_FILE: &str = "schema.json";

const SETTINGS: &str = r#"approval_policy="never" project_doc_max_bytes=0 skills.include_instructions=false
    agents.enabled=false tools.experimental_request_user_input.enabled=false analytics.enabled=false
    check_for_update_on_startup=false allow_login_shell=false"#;
const FEATURES_OFF: &str = "hooks memories apps plugins browser_use computer_use image_generation view_image goals
    sleep_tool shell_snapshot unbounded_connection_retries";

pub struct Codex;

impl Adapter for Codex {
    fn facts(&self) -> &'static Facts {
        &Facts {
            login_query: &["login", "status"],
            vars: "CODEX_API_KEY CODEX_CA_CERTIFICATE",
            home_var: "CODEX_HOME",
            home_folder: ".codex",
            // `$name` in a prompt pulls in that skill from there.
            unwanted_in_home: &[".agents", ".codex"],
            login_file: Some("auth.json"),
            settings_files: &[],
        }
    }

    /// No flag keeps the user's AGENTS.md out.
    fn wants_own_home(&self, _: Purpose) -> bool {
        true
    }

    fn launch(&self, request: &Request, site: &Site<'_>) -> Launch {
        let mut launch = Launch::default();
        // Its settings folder holds only what we copied from the user's.
        launch.words("exec - --json --skip-git-repo-check --ephemeral");
        let mut settings = common_settings(request, site);
        match request.purpose {
            Purpose::Learning => {
                launch.words("--sandbox read-only --disable shell_tool");
            }
            Purpose::Review => {
                settings.extend(review_profile(site));
                // An empty start keeps the project's skills out.
                launch.start_in = Some(site.empty.into());
                launch.preface = format!(" The files are in {}.", quoted(site.dir));
            }
            // Its own sandbox does not start inside ours, which confines the whole program.
            Purpose::Evaluation => {
                launch.words("--sandbox danger-full-access");
            }
            Purpose::Work => settings.extend(work_profile(request, site)),
        }
        if !request.purpose.writes() {
            settings.push(format!("model_catalog_json={}", quoted(&site.home.join(CATALOG_FILE))));
        }
        if request.fast {
            settings.push(r#"model_reasoning_effort="low""#.into());
        }
        for setting in settings {
            launch.option("-c", setting);
        }
        if let Some(model) = model(request, site.settings) {
            launch.option("-m", model);
        }
        if let Some(schema) = &request.schema {
            launch.option("--output-schema", site.home.join(SCHEMA_FILE));
            launch.files.push((SCHEMA_FILE, schema.text()));
        }
        launch
    }

    /// Its releases word the sentence differently, so only the noun is looked for.
    fn name_login(&self, output: &str) -> &'static str {
        if output.contains("API key") {
            "the API key that `codex login` stored"
        } else if output.contains("ChatGPT") {
            "your ChatGPT subscription"
        } else {
            "its own login"
        }
    }

    /// `error` events and items also occur in runs that recover.
    fn events(&self) -> &'static [&'static str] {
        &[
            "item.started",
            "item.completed",
            "turn.started",
            "turn.completed",
            "turn.failed",
        ]
    }

    fn read(&self, kind: &str, event: &Value, reading: &mut Reading) {
        let item = &event["item"];
        match (kind, text(&item["type"])) {
            ("item.completed", "agent_message") => reading.say(text(&item["text"])),
            ("item.started", "command_execution") => reading.use_tool("shell", || text(&item["command"]).to_owned()),
            ("item.started", "file_change") => reading.use_tool("edit", || {
                let paths: Vec<_> = items(&item["changes"]).map(|change| text(&change["path"])).collect();
                paths.join("\n")
            }),
            // With a broken sandbox every tool fails, and the turn still completes.
            ("item.completed", tool @ ("command_execution" | "file_change")) => {
                let output = text(&item["aggregated_output"]);
                reading.note_result(output);
                match text(&item["status"]) {
                    "completed" => reading.outlook = Some(Ok(())),
                    "declined" => reading.deny(tool),
                    _ if output.starts_with("bwrap: ") || output.starts_with("sandbox-exec: ") => {
                        reading
                            .outlook
                            .get_or_insert_with(|| Err(Fault::new(ErrorKind::Sandbox, output)));
                    }
                    _ => {}
                }
            }
            ("turn.started", _) => reading.verdict = None,
            ("turn.completed", _) => {
                reading
                    .answer
                    .tokens
                    .add(tokens(&event["usage"], &["input_tokens"], "output_tokens"));
                let unread = Err(Fault::new(ErrorKind::Incomplete, "its last message could not be read"));
                reading.verdict = Some(if reading.is_answer_stale {
                    unread
                } else {
                    reading.outlook.take().unwrap_or(Ok(()))
                });
            }
            ("turn.failed", _) => {
                reading.verdict = Some(Err(Fault::from_complaint(None, text(&event["error"]["message"]))))
            }
            _ => {}
        }
    }
}

/// The model of a call. Another provider need not have the fast tier's, so there the user's own stands.
pub fn model<'a>(request: &'a Request, settings: &'a UserSettings) -> Option<&'a str> {
    let own = settings.model.as_deref();
    match request.named_model() {
        None if settings.has_own_provider && own.is_some() => own,
        _ => request.model_for(Engine::Codex).or(own),
    }
}

fn common_settings(request: &Request, site: &Site<'_>) -> Vec<String> {
    let mut settings: Vec<_> = SETTINGS.split_whitespace().map(str::to_owned).collect();
    for feature in FEATURES_OFF.split_whitespace() {
        settings.push(format!("features.{feature}=false"));
    }
    let web_search = if request.network { "live" } else { "disabled" };
    settings.push(format!("web_search={}", json!(web_search)));

    // The environment is already an allow-list. The excludes take the keys out of it.
    let real_home = site.context.home().filter(|_| request.purpose.writes());
    let home = real_home.as_deref().unwrap_or(site.empty).to_string_lossy();
    let mut set = BTreeMap::from([("HOME".to_owned(), home.into_owned())]);
    let mut excluded = site.settings.passed_vars.clone();
    for (name, value) in &site.fence.variables {
        let name = name.to_string_lossy().into_owned();
        match value {
            Some(value) => drop(set.insert(name, value.to_string_lossy().into_owned())),
            None => excluded.push(name),
        }
    }
    let set: toml_edit::InlineTable = set.into_iter().collect();
    let excluded = json!(excluded);
    settings.push(format!(
        r#"shell_environment_policy={{inherit="all",ignore_default_excludes=false,exclude={excluded},set={set}}}"#
    ));
    settings
}

/// Plain `read-only` reads the whole disk.
fn review_profile(site: &Site<'_>) -> Vec<String> {
    let mut access = BTreeMap::from([(":root".to_owned(), "deny"), (":minimal".to_owned(), "read")]);
    for folder in [site.dir.to_owned(), site.empty.to_owned(), installation(site)] {
        access.insert(folder.to_string_lossy().into_owned(), "read");
    }
    let denied = site.settings.denied_reads.patterns_touching(site.dir);
    access.extend(denied.map(|pattern| (pattern, "deny")));
    let filesystem = table(access);
    vec![
        r#"default_permissions="review""#.into(),
        format!(r#"permissions.review={{extends=":read-only",filesystem={filesystem},network={{enabled=false}}}}"#),
    ]
}

/// codex's own `:workspace` would open all of the temporary folder, where proofs have their checkouts.
fn work_profile(request: &Request, site: &Site<'_>) -> Vec<String> {
    let mut fence = site.fence.clone();
    // It starts its commands through helpers in these.
    fence.readable.extend([site.home.to_owned(), installation(site)]);
    let fence = fence.as_allow_list();
    let lists = [
        (fence.readable, "read"),
        (fence.hidden, "deny"),
        (fence.read_only, "read"),
        (fence.writable, "write"),
    ];
    let mut access = BTreeMap::from([(":root".to_owned(), "deny"), (":minimal".to_owned(), "read")]);
    for (paths, kind) in lists {
        access.extend(paths.iter().map(|path| (path.to_string_lossy().into_owned(), kind)));
    }
    access.extend(site.settings.denied_reads.patterns().map(|pattern| (pattern, "deny")));
    let filesystem = table(access);
    // A disabled network has no loopback either, which tests need. The proxy keeps an enabled one to these hosts.
    let domains = table(request.hosts.iter().map(|host| (host.clone(), "allow")).collect());
    let network = format!("{{enabled=true,allow_local_binding=true,domains={domains}}}");
    vec![
        r#"default_permissions="work""#.into(),
        "features.network_proxy=true".into(),
        format!(r#"permissions.work={{extends=":read-only",filesystem={filesystem},network={network}}}"#),
    ]
}

/// An inline TOML table of strings.
fn table(entries: BTreeMap<String, &str>) -> toml_edit::InlineTable {
    entries.into_iter().collect()
}

/// No flag removes every tool: some come with the model's entry in the catalog. This gives the file
/// that has every entry without them, and an entry for `model` even if codex does not know it.
pub fn tool_free_catalog(bundled: &Value, model: Option<&str>) -> Option<(&'static str, String)> {
    let mut entries: Vec<_> = bundled["models"]
        .as_array()?
        .iter()
        .filter_map(Value::as_object)
        .cloned()
        .collect();
    let mut stand_in = entries.first()?.clone();
    if let Some(model) = model.filter(|model| entries.iter().all(|entry| entry.get("slug") != Some(&json!(model)))) {
        stand_in.insert("slug".into(), json!(model));
        entries.push(stand_in);
    }
    for entry in &mut entries {
        for key in ["tool_mode", "apply_patch_tool_type", "multi_agent_version"] {
            entry.insert(key.into(), Value::Null);
        }
        entry.insert("experimental_supported_tools".into(), json!([]));
        entry.insert("supports_search_tool".into(), json!(false));
    }
    Some((CATALOG_FILE, json!({ "models": entries }).to_string()))
}

/// A path as a TOML string, whose escapes are JSON's.
fn quoted(path: &Path) -> Value {
    json!(path.to_string_lossy())
}

/// What codex must read to start a command: its npm packages, what its version manager installed, or else itself.
fn installation(site: &Site<'_>) -> PathBuf {
    let packages = site
        .real_program
        .ancestors()
        .filter(|folder| folder.ends_with("@openai"));
    let shims = site.program.parent().filter(|folder| folder.ends_with("shims"));
    match (packages.last(), shims) {
        (Some(packages), _) => packages.to_owned(),
        (None, Some(shims)) => shims.with_file_name("installs"),
        (None, None) => site.real_program.to_owned(),
    }
}
