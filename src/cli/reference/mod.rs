//! Tests that generate the manual's reference from the types, and fail when the saved copy differs.
//!
//! `TRYCMD=overwrite cargo test reference` saves what they generate.

mod json;
mod settings;
mod tables;

use std::path::Path;

use crate::base::context::Context;

const START: &str = "<!-- Generated from the types by `TRYCMD=overwrite cargo test reference`. -->\n";
const END: &str = "<!-- End of what is generated. -->\n";

fn read(name: &str) -> String {
    std::fs::read_to_string(path(name))
        .unwrap_or_default()
        .replace("\r\n", "\n")
}

fn path(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name)
}

#[track_caller]
fn assert_current(name: &str, generated: &str) {
    if Context::of_process().var("TRYCMD").as_deref() == Some("overwrite") {
        std::fs::write(path(name), generated).unwrap();
    }
    assert!(
        read(name) == generated,
        "docs/{name} is out of date; run: TRYCMD=overwrite cargo test reference"
    );
}

/// The page as it is saved, with each of its generated parts replaced in turn.
fn page_with(name: &str, parts: &[String]) -> String {
    let saved = read(name);
    let mut pieces = saved.split(START);
    let mut page = pieces.next().unwrap().to_owned();
    for part in parts {
        let (_, rest) = pieces
            .next()
            .and_then(|piece| piece.split_once(END))
            .expect("a marker is missing");
        page += &format!("{START}{part}{END}{rest}");
    }
    assert_eq!(pieces.next(), None);
    page
}
