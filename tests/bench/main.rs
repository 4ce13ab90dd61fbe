//! `cargo bench` prints the table of docs/speed.md; `cargo bench -- NAME` prints the groups with NAME in their name.
//! Every figure is of whole processes of the release build, and every ratio is taken within this one run.

mod agents;
mod measure;
mod reading;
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
];

fn main() {
    if cfg!(debug_assertions) {
        return println!("not measured: the benchmark needs the release build of `cargo bench`");
    }
    let mut table = Table::new(std::env::args().skip(1).find(|word| !word.starts_with('-')));
    for (name, group) in GROUPS {
        if table.wants(name) {
            group(&mut table);
        }
    }
    println!("\nbars missed: {}", table.missed);
}
