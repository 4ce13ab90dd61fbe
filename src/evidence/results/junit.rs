//! Reads the JUnit XML files that a command wrote in its checkout, as Maven and Gradle do unasked.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use roxmltree::{Document, Node};

use super::{Status, Test, TestResults, without_root};
use crate::base::text;

/// How many entries of folders are looked at.
const MOST_ENTRIES: usize = 20_000;
/// Below this depth, only folders that are named for reports are searched.
const MOST_DEPTH: usize = 4;
const FILE_BYTES: u64 = 32 << 20;
const WITHOUT_REPORTS: [&str; 6] = ["node_modules", "src", "vendor", "debug", "release", "classes"];

pub fn add_reports(root: &Path, since: SystemTime, results: &mut TestResults) {
    for file in new_xml_files(root, since) {
        if let Ok(bytes) = fs::read(file) {
            let xml = without_root(&text::from_bytes(&bytes), root);
            tests_in(&xml).into_iter().for_each(|test| results.add(test));
        }
    }
}

fn new_xml_files(root: &Path, since: SystemTime) -> Vec<PathBuf> {
    let mut files = Vec::new();
    let mut folders = VecDeque::from([(root.to_owned(), 0)]);
    let mut entries_left = MOST_ENTRIES;
    while let Some((folder, depth)) = folders.pop_front() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten().take(entries_left) {
            entries_left -= 1;
            let name = entry.file_name();
            let name = name.to_string_lossy();
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                if name.contains("report") || name.contains("result") {
                    folders.push_front((entry.path(), 1));
                } else if depth < MOST_DEPTH && !name.starts_with('.') && !WITHOUT_REPORTS.contains(&&*name) {
                    folders.push_back((entry.path(), depth + 1));
                }
            } else if name.ends_with(".xml")
                && let Ok(file) = entry.metadata()
                && file.is_file()
                && file.len() <= FILE_BYTES
                && file.modified().is_ok_and(|modified| modified > since)
            {
                files.push(entry.path());
            }
        }
    }
    files
}

fn tests_in(xml: &str) -> Vec<Test> {
    let Ok(document) = Document::parse(xml) else {
        return Vec::new();
    };
    let cases = document.descendants().filter(|node| node.has_tag_name("testcase"));
    cases.filter_map(test_of).collect()
}

fn test_of(case: Node<'_, '_>) -> Option<Test> {
    let child = |tag: &str| case.children().find(|child| child.has_tag_name(tag));
    let failure = child("failure").or(child("error"));
    let status = match (failure, child("skipped")) {
        (Some(_), _) => Status::Failed,
        (None, Some(_)) => Status::Skipped,
        (None, None) => Status::Passed,
    };
    let name = case.attribute("name")?;
    let output = failure.and_then(|failure| failure.text().or(failure.attribute("message")));
    Some(Test {
        name: match case.attribute("classname") {
            Some(class) if !class.is_empty() => format!("{class} > {name}"),
            _ => name.to_owned(),
        },
        status,
        file: case.attribute("file").map(str::to_owned),
        line: case.attribute("line").and_then(|line| line.parse().ok()),
        output: output.unwrap_or_default().to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases_are_read_inside_and_outside_a_suite() {
        let xml = "\u{feff}<?xml version='1.0'?>\r\n<testsuites><testcase name='a'/><testsuite>\
                   <testcase classname='B' name='b'><failure message='m'>1 &lt; 2</failure></testcase>\
                   <testcase name='c'><skipped/></testcase><testcase/></testsuite></testsuites>";
        let shown = |test: &Test| format!("{} {:?} {}", test.name, test.status, test.output);
        let tests: Vec<_> = tests_in(xml).iter().map(shown).collect();
        assert_eq!(tests, ["a Passed ", "B > b Failed 1 < 2", "c Skipped "]);
        assert!(tests_in("<testsuite><testcase name='a'>").is_empty());
    }
}
