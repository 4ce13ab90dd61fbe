//! claude's `settings.json`.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::picked::{Login, Sources, UserSettings, host_of, read_json, strings};
use crate::engine::Error;

/// The keys that choose the login and the model.
const CARRIED: &[&str] = &[
    "apiKeyHelper",
    "awsAuthRefresh",
    "awsCredentialExport",
    "gcpAuthRefresh",
    "forceLoginMethod",
    "forceLoginOrgUUID",
    "model",
    "modelOverrides",
];
/// The lists in `sandbox` that only forbid, each with its section.
const SANDBOX_DENIALS: [(&str, &str); 3] = [
    ("filesystem", "denyRead"),
    ("filesystem", "denyWrite"),
    ("network", "deniedDomains"),
];
const PROJECT_FILES: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];

/// A cloud provider that a variable switches claude to.
struct Cloud {
    switch: &'static str,
    name: &'static str,
    base_url: &'static str,
    /// The variables and the folder that hold its credentials.
    vars: &'static str,
    folder: &'static str,
}

const AWS_VARS: &str = "AWS_*";
const GOOGLE_VARS: &str =
    "GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_* GCLOUD_PROJECT CLOUDSDK_* CLOUD_ML_REGION VERTEX_REGION_*";

const CLOUDS: [Cloud; 6] = [
    Cloud {
        switch: "CLAUDE_CODE_USE_BEDROCK",
        name: "Amazon Bedrock",
        base_url: "ANTHROPIC_BEDROCK_BASE_URL",
        vars: AWS_VARS,
        folder: ".aws",
    },
    Cloud {
        switch: "CLAUDE_CODE_USE_MANTLE",
        name: "Amazon Bedrock Mantle",
        base_url: "ANTHROPIC_BEDROCK_MANTLE_BASE_URL",
        vars: AWS_VARS,
        folder: ".aws",
    },
    Cloud {
        switch: "CLAUDE_CODE_USE_ANTHROPIC_AWS",
        name: "Claude Platform on AWS",
        base_url: "ANTHROPIC_AWS_BASE_URL",
        vars: AWS_VARS,
        folder: ".aws",
    },
    Cloud {
        switch: "CLAUDE_CODE_USE_VERTEX",
        name: "Google Vertex AI",
        base_url: "ANTHROPIC_VERTEX_BASE_URL",
        vars: GOOGLE_VARS,
        folder: ".config/gcloud",
    },
    Cloud {
        switch: "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD",
        name: "Claude Platform on Google Cloud",
        base_url: "ANTHROPIC_GOOGLE_CLOUD_BASE_URL",
        vars: GOOGLE_VARS,
        folder: ".config/gcloud",
    },
    Cloud {
        switch: "CLAUDE_CODE_USE_FOUNDRY",
        name: "Microsoft Foundry",
        base_url: "ANTHROPIC_FOUNDRY_BASE_URL",
        vars: "AZURE_*",
        folder: ".azure",
    },
];

pub fn read(sources: &Sources<'_>) -> Result<UserSettings, Error> {
    let mut settings = UserSettings::default();
    if let Some(folder) = sources.folder {
        let user = read_json(&folder.join("settings.json"))?;
        for &key in CARRIED.iter().filter(|&&key| !user[key].is_null()) {
            settings.carried.insert(key.to_owned(), user[key].clone());
        }
        // They go in the environment, since any user of the machine can read a command line.
        for (name, value) in user["env"].as_object().into_iter().flatten() {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            settings.vars.push((name.clone(), value));
        }
        add_denials(&mut settings, sources, &user, &[folder.to_owned()]);
    }
    for project in &sources.projects {
        for file in PROJECT_FILES {
            add_denials(
                &mut settings,
                sources,
                &read_json(&project.join(file))?,
                &sources.projects,
            );
        }
    }
    settings.deny_rules.sort();
    settings.deny_rules.dedup();
    choose_login(&mut settings, sources);
    Ok(settings)
}

/// Follows claude's own order: a cloud, a bearer token, an API key, a key helper, a subscription.
fn choose_login(settings: &mut UserSettings, sources: &Sources<'_>) {
    let var = |name: &str| match settings.vars.iter().find(|(defined, _)| defined == name) {
        Some((_, value)) => Some(value.clone()).filter(|value| !value.is_empty()),
        None => sources.context.var(name),
    };
    let is_on = |value: String| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str());
    if let Some(cloud) = CLOUDS.iter().find(|cloud| var(cloud.switch).is_some_and(is_on)) {
        settings.endpoint = var(cloud.base_url).map(|url| host_of(&url));
        settings.login = Login::Given(format!("your {} account", cloud.name));
        settings.passed_vars = cloud.vars.split_whitespace().map(str::to_owned).collect();
        settings.credential_folders.push(cloud.folder);
        return;
    }
    let key = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"];
    settings.login = if let Some(name) = key.into_iter().find(|name| var(name).is_some()) {
        Login::key_in(name)
    } else if settings.carried.contains_key("apiKeyHelper") {
        Login::Given("the key from apiKeyHelper".into())
    } else if var("CLAUDE_CODE_OAUTH_TOKEN").is_some() {
        Login::Given("the subscription in CLAUDE_CODE_OAUTH_TOKEN".into())
    } else {
        Login::Stored
    };
    settings.endpoint = Some(var("ANTHROPIC_BASE_URL").map_or("api.anthropic.com".into(), |url| host_of(&url)));
}

/// Adds one file's rules. In them, a path with one leading slash starts from each of `anchors`.
fn add_denials(settings: &mut UserSettings, sources: &Sources<'_>, file: &Value, anchors: &[PathBuf]) {
    // Nobody is there to be asked.
    for rule in strings(&file["permissions"]["deny"]).chain(strings(&file["permissions"]["ask"])) {
        settings.deny_rules.push(rule.to_owned());
        let Some((tool @ ("Read" | "Edit" | "Write"), path)) =
            rule.strip_suffix(')').and_then(|rule| rule.split_once('('))
        else {
            continue;
        };
        // The engine works in one checkout and can name files in the others, so the rule is repeated for each.
        for (folder, glob) in places(path, sources, anchors) {
            let absolute = Path::new(&escaped(&folder)).join(&glob);
            settings.deny_rules.push(format!("{tool}(/{})", absolute.display()));
            if tool == "Read" {
                settings.denied_reads.add(&folder, &glob);
            }
        }
    }
    for (section, list) in SANDBOX_DENIALS {
        for entry in strings(&file["sandbox"][section][list]) {
            let carried = &mut settings.carried.entry("sandbox").or_insert(json!({}))[section][list];
            let mut entries: Vec<_> = strings(carried).map(str::to_owned).collect();
            if section == "network" || entry.starts_with(['/', '~']) {
                entries.push(entry.to_owned());
            } else {
                entries.extend(
                    anchors
                        .iter()
                        .map(|anchor| anchor.join(entry.trim_start_matches("./")).display().to_string()),
                );
            }
            *carried = json!(entries);
        }
    }
}

/// The folders and globs that a rule's path stands for.
///
/// | Path | From |
/// |---|---|
/// | `//etc/key` | the root of the disk |
/// | `~/key` | HOME |
/// | `/key` | the anchors |
/// | `./dir/key`, `dir/key` | the project |
/// | `./key`, `key` | any folder of the project |
fn places(path: &str, sources: &Sources<'_>, anchors: &[PathBuf]) -> Vec<(PathBuf, String)> {
    let below =
        |folders: &[PathBuf], glob: &str| folders.iter().map(|folder| (folder.clone(), glob.to_owned())).collect();
    if let Some(glob) = path.strip_prefix("//") {
        return below(&["/".into()], glob);
    }
    if let Some(glob) = path.strip_prefix("~/") {
        return below(sources.context.home().as_slice(), glob);
    }
    if let Some(glob) = path.strip_prefix('/') {
        return below(anchors, glob);
    }
    match path.trim_start_matches("./") {
        glob if glob.trim_end_matches('/').contains('/') => below(&sources.projects, glob),
        name => below(&sources.projects, &format!("**/{name}")),
    }
}

/// A folder's path with its wildcard characters made literal.
fn escaped(folder: &Path) -> String {
    let mut escaped = String::new();
    for c in folder.to_string_lossy().chars() {
        if "[]*?\\".contains(c) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
