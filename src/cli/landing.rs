//! The arguments that say where proven work goes, and how a pull request is shown.

use crate::base::text;
use crate::land::target::PullRequest;

// For `run`. A doc comment here would replace that command's description.
#[derive(Clone, Debug, clap::Args)]
pub struct Landing {
    /// Prove this many rows at once, each on top of those before it [default: run.provers, else 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=64))]
    pub provers: Option<u16>,
    /// Land on the branch's upstream, sharing the plan with other machines
    #[arg(long, conflicts_with = "pr")]
    pub sync: bool,
    /// Open a pull request for each row [default: accept.mode]
    #[arg(long)]
    pub pr: bool,
}

/// One line for a request that is open, and all that is needed to open one that is not.
pub fn request_lines(request: &PullRequest) -> Vec<String> {
    let branch = text::clean(&request.branch);
    if request.opened {
        let url = request.url.iter().map(|url| format!(": {url}"));
        return vec![format!(
            "opened a pull request from {branch}{}",
            url.collect::<String>()
        )];
    }
    let words = [request.title.as_str(), ""].into_iter().chain(request.body.lines());
    let mut lines = vec![format!(
        "pushed {branch}; open a pull request from it, with these words:"
    )];
    lines.extend(words.map(|line| format!("  {}", text::clean(line)).trim_end().to_owned()));
    lines
}
