//! `cargo bench` prints the table of docs/speed.md; `cargo bench -- NAME` prints the groups with NAME in their name.
//! It exits 1 if a bar is missed.
//! Every figure is of whole processes of the release build, and every ratio is taken within this one run.

mod agents;
mod evidence;
mod hooks;
mod import;
mod measure;
mod page;
mod paths;
mod projects;
mod queue;
mod reading;
mod rows;
mod secrets;
#[path = "../suite/agents/stand_in.rs"]
mod stand_in;
#[path = "../support/mod.rs"]
mod support;
mod writing;

use measure::Table;

type Group = (&'static str, fn(&mut Table));

const GROUPS: &[Group] = &[
    ("everyday", reading::everyday),
    ("large", reading::large),
    ("history", reading::history),
    ("computer", reading::computer),
    ("growth", reading::growth),
    ("writes", writing::writes),
    ("seats", writing::seats),
    ("agents", agents::agents),
    ("evidence", evidence::evidence),
    ("secrets", secrets::secrets),
    ("queue", queue::queue),
    ("checkouts", queue::warm_checkouts),
    ("projects", projects::projects),
    ("paths", paths::paths),
    ("rows", rows::rows),
    ("import", import::import),
    ("hooks", hooks::hooks),
    ("diff", page::diff),
    ("page", page::page),
];

fn main() -> std::process::ExitCode {
    // `cargo bench` passes this flag, and `cargo test --benches` does not.
    if !std::env::args().any(|word| word == "--bench") {
        println!("not measured: run `cargo bench`");
        return std::process::ExitCode::SUCCESS;
    }
    if cfg!(debug_assertions) {
        println!("This is a debug build, so only the bars that waiting decides mean anything.\n");
    }
    let mut table = Table::new(std::env::args().skip(1).find(|word| !word.starts_with('-')));
    for (name, group) in GROUPS {
        if table.wants(name) {
            group(&mut table);
        }
    }
    println!("\nbars missed: {}", table.missed);
    std::process::ExitCode::from(u8::from(table.missed > 0))
}
