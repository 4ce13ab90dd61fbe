//! Opens a pull request with `run.pr-command`.

use std::ffi::OsStr;

use serde::Serialize;

use super::Error;
use crate::base::error::{Result, with_causes};
use crate::base::process::{Child, Ended};
use crate::base::{fault, fs, text};
use crate::config::Settings;
use crate::engine::redact;
use crate::git::LOCATION_VARS;
use crate::project::Project;

/// A branch that is pushed, and the request to merge it.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PullRequest {
    /// The branch at the remote.
    pub branch: String,
    /// Its title.
    pub title: String,
    /// Its description.
    pub body: String,
    /// Whether `run.pr-command` opened it, or found it open. If not, that is left to you.
    pub opened: bool,
    /// The last address that the command printed.
    pub url: Option<String>,
}

impl PullRequest {
    pub fn new(branch: String, title: String, body: String) -> Self {
        Self {
            branch,
            title,
            body,
            opened: false,
            url: None,
        }
    }

    /// Runs the command, if the settings have one.
    pub fn open(self, project: &Project, settings: &Settings) -> Result<Self> {
        let Some([program, args @ ..]) = settings.run_pr_command() else {
            return Ok(self);
        };
        let failed = |how: String| Error::RequestFailed {
            branch: self.branch.clone(),
            how,
        };
        let root = project.repo.root();
        let body = project.repo.sidecar("requests").join(format!("{}.md", self.branch));
        fs::replace(&body, self.body.as_bytes())?;
        // A title comes from a plan, and must not be read as an option.
        let title = self.title.trim_start_matches(['-', ' ']);
        let filled = args.iter().map(|arg| match arg.as_str() {
            "{branch}" => OsStr::new(&self.branch),
            "{title}" => OsStr::new(title),
            "{body}" => body.as_os_str(),
            other => OsStr::new(other),
        });
        let program = if program.contains('/') {
            root.join(program)
        } else {
            program.into()
        };
        let child = Child::new(project.context(), program)
            .args(filled)
            .dir(root)
            .without_env(LOCATION_VARS)
            // The branch is pushed by now.
            .despite_earlier_interrupt();
        let output = child.timeout(project.repo.network_timeout().duration() * 4).capture();
        fault::point("request-opened");
        fs::remove(&body)?;
        let output = output.map_err(|error| failed(format!("did not start: {}", with_causes(&error))))?;
        let said = redact(&text::from_bytes(
            &[output.stderr, b"\n".to_vec(), output.stdout].concat(),
        ));
        let last_words = || text::bounded(said.trim(), 600);
        match output.ended {
            Ended::Code(0) => {}
            // So say gh, glab and Gitea, when a kill hid that the first try worked.
            Ended::Code(_) if said.contains("already exists") => {}
            Ended::Code(code) => return Err(failed(format!("exited {code}: {}", last_words())).into()),
            Ended::TimedOut => return Err(failed("timed out".into()).into()),
            _ => return Err(failed("was stopped".into()).into()),
        }
        let url = said
            .split_whitespace()
            .rfind(|word| word.starts_with("https://") || word.starts_with("http://"));
        Ok(Self {
            opened: true,
            url: url.map(|url| text::bounded(url, 300)),
            ..self
        })
    }
}
