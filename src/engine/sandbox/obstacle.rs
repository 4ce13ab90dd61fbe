//! Tells from a failed command's output whether confinement stood in its way.

use std::path::Path;

use super::{Network, Sandbox, home, logins, user_path};
use crate::base::text;

const NO_NETWORK: [&str; 10] = [
    "network is unreachable",
    "could not resolve",
    "couldn't resolve",
    "name resolution",
    "dns error",
    "eai_again",
    "enotfound",
    "enetunreach",
    "connection refused",
    "econnrefused",
];
const NO_LOGIN: [&str; 5] = ["e401", "e403", "unauthorized", "403 forbidden", "no token found"];
const NO_WRITE: [&str; 4] = [
    "read-only file system",
    "erofs",
    "permission denied",
    "operation not permitted",
];

const FOR_A_PERSON: &str = "if it needs that, a person can commit";

/// The text, for an engine, which must not be offered a way round its confinement.
pub fn without_remedies(text: &str) -> String {
    let cut = |line: &str| match line.split_once(FOR_A_PERSON) {
        Some((obstacle, _)) => format!("{obstacle}the work has to do without\n"),
        None => line.to_owned(),
    };
    text.split_inclusive('\n').map(cut).collect()
}

/// Something that a command seems to have needed, and could not reach.
struct Obstacle {
    /// It follows "it ran confined, and".
    what: String,
    /// The line of shadow.yaml that opens just that.
    setting: String,
}

impl Sandbox<'_> {
    /// A sentence on what the command lacked. Only a person is told the setting.
    pub fn obstacle(&self, output: &str) -> Option<String> {
        let Obstacle { what, setting } = self.find_obstacle(output)?;
        let remedy = if self.context.serves_agent() {
            "if it needs that, tell the user".to_owned()
        } else {
            format!("{FOR_A_PERSON} `{setting}` in shadow.yaml")
        };
        Some(crate::engine::sanitized_line(
            &format!("it ran confined, and {what}; {remedy}"),
            600,
        ))
    }

    fn find_obstacle(&self, output: &str) -> Option<Obstacle> {
        let lower = output.to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let obstacle = |what: String, setting: String| Some(Obstacle { what, setting });
        if let Some(name) = self.withheld_variable(output) {
            return obstacle(format!("did not get {name}"), format!("run.env: [{name}]"));
        }
        if let Some(path) = self.hidden_path(output) {
            return obstacle(format!("could not see {path}"), format!("run.readable: [{path}]"));
        }
        if says(&NO_LOGIN)
            && let Some(place) = self.withheld_login()
        {
            return obstacle(
                format!("did not get the login in ~/{place}"),
                format!("run.readable: [~/{place}]"),
            );
        }
        if self.rules.network != Network::Open && says(&NO_NETWORK) {
            let what = "could reach neither the network nor this computer's servers";
            return obstacle(what.into(), "run.proof-network: true".into());
        }
        let refusal = output
            .lines()
            .find(|line| NO_WRITE.iter().any(|phrase| line.to_lowercase().contains(phrase)))?;
        let path = paths_in(refusal).filter(|path| !path.starts_with(self.root)).last()?;
        let folder = self.shown(path.parent()?);
        if path.starts_with(self.git_dir) {
            return obstacle(
                "could not write the git folder".into(),
                "run.sandbox-proofs: false".into(),
            );
        }
        obstacle(
            format!("could not write in {folder}"),
            format!("run.writable: [{folder}]"),
        )
    }

    /// A variable that the user has set, that the command did not get, and that its output names.
    fn withheld_variable(&self, output: &str) -> Option<String> {
        let words = output.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let mut names = words.filter(|word| word.contains('_') && word.len() > 3);
        let is_withheld =
            |name: &&str| self.context.var_os(name).is_some() && !self.given.iter().any(|given| given == *name);
        names.find(is_withheld).map(str::to_owned)
    }

    /// A path in the output that the user has, and that the command could not see.
    fn hidden_path(&self, output: &str) -> Option<String> {
        let users = self.context.home()?;
        let as_users = |path: &Path| match path.strip_prefix(&self.home) {
            Ok(place) => users.join(place),
            Err(_) => path.to_owned(),
        };
        // The folders above the checkout are there, though they look empty.
        let is_hidden = |path: &std::path::PathBuf| {
            !self.root.starts_with(path)
                && *path != users
                && path.canonicalize().is_ok_and(|real| self.rules.hides(&real))
        };
        paths_in(output)
            .map(as_users)
            .find(is_hidden)
            .map(|path| self.shown(&path))
    }

    fn withheld_login(&self) -> Option<&'static str> {
        let mut places = home::PACKAGE_SETTINGS
            .split_whitespace()
            .chain([".cargo/credentials.toml", ".netrc"]);
        places.find(|place| {
            let settings = user_path(self.context, place).map_or_else(String::new, |path| home::read(&path));
            logins::taken_out(&settings) != settings
        })
    }

    fn shown(&self, path: &Path) -> String {
        let place = self
            .context
            .home()
            .and_then(|home| Some(path.strip_prefix(home).ok()?.to_owned()));
        let shown = place.map_or_else(|| path.display().to_string(), |place| format!("~/{}", place.display()));
        text::bounded(&shown, 200)
    }
}

fn paths_in(output: &str) -> impl Iterator<Item = &Path> {
    let words = output.split(|c: char| c.is_whitespace() || "'\"`‘’:,()[]".contains(c));
    words.filter(|word| word.starts_with('/')).map(Path::new)
}
