//! The arguments and the wording that the commands which edit a plan share.

use clap::Args;

use super::ui::{ID, Ui};
use crate::base::error::Result;
use crate::base::id::{RowId, Seat};
use crate::base::text;
use crate::ops::edit::{Editor, SideEffects};
use crate::plan::{self, Glob};

#[derive(Debug, Args)]
pub struct ByOrForce {
    /// Who is acting, which matters when the row to change is held
    #[arg(long = "by", value_name = "SEAT", env = "SHADOW_SEAT", hide_env_values = true)]
    seat: Option<Seat>,
    /// Change a row even though another seat holds it
    #[arg(long)]
    force: bool,
}

impl From<ByOrForce> for Editor {
    fn from(ByOrForce { seat, force }: ByOrForce) -> Self {
        Self { seat, force }
    }
}

/// The words of a flag that may be repeated, and whose values may be lists.
pub fn words(values: &[String]) -> impl Iterator<Item = &str> {
    values
        .iter()
        .flat_map(|list| list.split([',', ' ']))
        .filter(|word| !word.is_empty())
}

pub fn ids(values: &[String]) -> Result<Vec<RowId>> {
    Ok(words(values).map(str::parse).collect::<Result<_, _>>()?)
}

pub fn globs(values: &[String]) -> Result<Vec<Glob>> {
    let globs = values.iter().flat_map(|list| plan::split_globs(list));
    let globs = globs
        .map(|glob| glob.trim().trim_matches('`'))
        .filter(|glob| !glob.is_empty());
    Ok(globs.map(str::parse).collect::<Result<_, _>>()?)
}

/// One indented line for each.
pub fn render_side_effects(effects: &SideEffects, out: &mut Vec<String>, ui: &Ui) {
    for rewired in &effects.rewired {
        let needs = if rewired.needs.is_empty() {
            "nothing".to_owned()
        } else {
            text::list(&rewired.needs, 8)
        };
        out.push(format!("  {} now needs {needs}", ui.paint(ID, rewired.row)));
    }
    for heading in &effects.removed_milestones {
        out.push(format!(
            "  the empty milestone \"{}\" is gone",
            text::bounded(heading, 80)
        ));
    }
}
