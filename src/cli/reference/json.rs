//! `docs/json.md`.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::Value;

use super::tables::{alternatives, description, table, type_of};
use super::{assert_current, page_with};
use crate::cli::help::GROUPS;
use crate::status::RowDetail;
use crate::{ops, run};

/// What they print is for another program, in that program's format.
const WITHOUT_JSON: [&str; 5] = ["completions", "man", "mcp", "hook", "merge-driver"];

type SchemaOf = fn(&mut SchemaGenerator) -> schemars::Schema;

fn report<T: JsonSchema>(commands: &'static str) -> (&'static str, SchemaOf) {
    (commands, T::json_schema)
}

/// Each report, with the commands that print it.
fn reports() -> Vec<(&'static str, SchemaOf)> {
    vec![
        report::<ops::demo::Played>("demo"),
        report::<ops::init::Setup>("init, hooks"),
        report::<ops::doctor::Diagnosis>("doctor"),
        report::<ops::draft::Drafted>("draft"),
        report::<ops::import::Imported>("import"),
        report::<ops::add::Added>("add"),
        report::<ops::edit::Edited>("edit"),
        report::<ops::list::Listed>("list"),
        report::<RowDetail>("show"),
        report::<ops::status::StatusReport>("status"),
        report::<ops::amp::Resume>("throw, amp"),
        report::<ops::accept::Accepted>("accept"),
        report::<ops::r#return::Released>("return"),
        report::<run::Ran>("run"),
        report::<run::Preview>("run --dry-run"),
        report::<ops::report::RunReport>("report"),
        report::<ops::report::RunList>("report --list"),
        report::<ops::report::RowReport>("report ID"),
        report::<ops::diff::Difference>("diff"),
        report::<ops::approve::Approved>("approve"),
        report::<ops::send_back::SentBack>("redo, reject"),
        report::<ops::stop::Stopped>("stop"),
        report::<ops::check::CheckedBranch>("check"),
        report::<ops::verify::Verified>("verify"),
        report::<ops::note::Noted>("note"),
        report::<ops::block::Blocked>("block"),
        report::<ops::unblock::Unblocked>("unblock"),
        report::<ops::reopen::Reopened>("reopen"),
        report::<ops::cancel::Cancelled>("cancel"),
        report::<ops::archive::Archived>("archive"),
        report::<ops::lint::Linted>("lint"),
        report::<ops::browse::Written>("browse"),
        report::<ops::browse::Html>("browse --out -"),
        report::<ops::graph::Drawn>("graph"),
        report::<ops::renew::Renewed>("renew"),
        report::<ops::land::Landed>("land"),
        report::<ops::land::LandRequested>("land --pr"),
        report::<ops::log::History>("log"),
        report::<ops::sync::SyncReport>("sync, fetch, push"),
        report::<ops::priority::Prioritized>("priority"),
        report::<ops::learn::Learned>("learn"),
        report::<ops::review::Reviewed>("review"),
        report::<ops::eval::Evaluated>("eval"),
        report::<ops::host::Engines<ops::host::Listed>>("host list"),
        report::<ops::host::Engines<ops::host::Probed>>("host probe"),
        report::<ops::host::Called>("host run"),
        report::<ops::host::DryRun>("host run --dry-run"),
        report::<ops::config::Configuration>("config"),
        report::<ops::goal::GoalReport>("goal"),
        report::<ops::slots::Slots>("slots"),
    ]
}

/// The fields in the order in which they are printed, and then those that may be left out.
fn fields(object: &Value) -> Vec<Vec<String>> {
    let required: Vec<_> = object["required"]
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    let mut fields: Vec<_> = object["properties"].as_object().into_iter().flatten().collect();
    fields.sort_by_key(|(name, _)| required.iter().position(|other| other == name).unwrap_or(usize::MAX));
    let row = |(name, field): (&String, &Value)| {
        let mark = if required.contains(&name.as_str()) { "" } else { "?" };
        vec![format!("`{name}`{mark}"), type_of(field), description(field)]
    };
    fields.into_iter().map(row).collect()
}

fn section(heading: &str, schema: &Value) -> String {
    let mut blocks = vec![format!("### {heading}\n"), description(schema) + "\n"];
    let mut fields_of_all = fields(schema);
    let mut values = Vec::new();
    for alternative in alternatives(schema).into_iter().flatten() {
        match fields(alternative) {
            fields if fields.is_empty() => values.push(vec![type_of(alternative), description(alternative)]),
            mut fields => {
                // An alternative's own comment explains the field that tells it from the others.
                fields
                    .iter_mut()
                    .filter(|row| row[2].is_empty())
                    .for_each(|row| row[2] = description(alternative));
                fields_of_all.extend(fields);
            }
        }
    }
    if !fields_of_all.is_empty() {
        blocks.push(table(&["Field", "Type", "Meaning"], fields_of_all));
    } else if !values.is_empty() {
        blocks.push(table(&["Value", "Meaning"], values));
    } else {
        blocks.push(format!("It is {}.\n", type_of(schema)));
    }
    blocks.retain(|block| block != "\n");
    blocks.join("\n")
}

#[test]
fn the_json_reference_is_current() {
    let mut generator = SchemaSettings::default().for_serialize().into_generator();
    let mut sections = vec!["## Commands\n".to_owned()];
    for (commands, schema) in reports() {
        sections.push(section(commands, schema(&mut generator).as_value()));
    }
    let is_numbered = |name: &&String| name.ends_with(|last: char| last.is_ascii_digit());
    let twin = generator.definitions().keys().find(is_numbered);
    assert_eq!(twin, None, "two types have one name; give one a `#[schemars(rename)]`");
    sections.push("## Types\n".to_owned());
    sections.extend(
        generator
            .definitions()
            .iter()
            .map(|(name, schema)| section(&format!("{name} type"), schema)),
    );
    assert_current("json.md", &page_with("json.md", &[sections.join("\n")]));
}

#[test]
fn every_command_has_its_report_listed() {
    let listed: Vec<_> = reports()
        .into_iter()
        .flat_map(|(commands, _)| commands.split([' ', ',']))
        .collect();
    let commands = GROUPS.iter().flat_map(|(_, entries)| *entries).map(|(name, _)| *name);
    let missing: Vec<_> = commands
        .filter(|name| !listed.contains(name) && !WITHOUT_JSON.contains(name))
        .collect();
    assert!(missing.is_empty(), "add {missing:?} to `reports`");
}
