//! A plan as a tree of things that can each be told apart: sections, milestones, rows, items and prose.

use std::collections::HashMap;
use std::ops::Range;

use crate::base::id::RowId;
use crate::base::time::Stamp;
use crate::plan::edit::POINTER;
use crate::plan::grammar::{Kind, Reader, Section, Setting};
use crate::plan::markdown::Line;
use crate::plan::progress::Meaning;
use crate::plan::{Row, split_label, words};

/// A row's id, and how many rows above have it too.
pub type RowKey = (RowId, usize);

/// What a node goes on being called when its text is edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    Section(Section),
    Heading,
    /// Its label, else its title.
    Milestone(&'a str),
    Setting(Setting),
    Tools,
    Row(RowKey),
    Entry(Stamp, Meaning),
    /// Up to its first `|`.
    Item(&'a str),
    Prose,
}

#[derive(Debug)]
pub struct Node<'a> {
    pub name: Name<'a>,
    /// The blank lines above it.
    pub lead: &'a str,
    /// Whole lines. A row's are the notes below it.
    pub text: &'a str,
    pub row: Option<Row<'a>>,
    pub children: Vec<Node<'a>>,
}

impl Node<'_> {
    pub fn is_heading(&self) -> bool {
        matches!(self.name, Name::Section(_) | Name::Heading | Name::Milestone(_))
    }
}

pub struct Tree<'a> {
    pub nodes: Vec<Node<'a>>,
    /// The blank lines that end the text.
    pub trail: &'a str,
    pub has_unclosed: bool,
}

impl<'a> Tree<'a> {
    pub fn of(text: &'a str) -> Self {
        let (mut reader, mut flat, mut rows) = (Reader::new(text), Vec::<Node<'a>>::new(), HashMap::new());
        let (mut end, mut was_hidden) = (words::span(text, crate::plan::markdown::split_bom(text).1).start, false);
        while let Some((line, kind)) = reader.next() {
            if matches!(kind, Kind::Blank) {
                continue;
            }
            let Range { start, end: line_end } = words::span(text, line.whole);
            let name = name(&line, &kind, reader.section(), &mut rows);
            let goes_on = |last: &&mut Node<'_>| match last.name {
                _ if name != Name::Prose || last.is_heading() => false,
                Name::Prose => true,
                _ => matches!(kind, Kind::Continuation) || line.indent() > 0 || line.is_hidden && was_hidden,
            };
            if let Some(last) = flat.last_mut().filter(goes_on) {
                last.text = &text[words::span(text, last.text).start..line_end];
            } else {
                let row = if let Kind::Row(row) = kind { Some(row) } else { None };
                let own = if row.is_some() {
                    line_end..line_end
                } else {
                    start..line_end
                };
                flat.push(Node {
                    name,
                    lead: &text[end..start],
                    text: &text[own],
                    row,
                    children: Vec::new(),
                });
            }
            (end, was_hidden) = (line_end, line.is_hidden);
        }
        let mut nodes: Vec<Node<'a>> = Vec::new();
        flat.into_iter().for_each(|node| place(&mut nodes, node));
        Self {
            nodes,
            trail: &text[end..],
            has_unclosed: reader.unclosed().is_some(),
        }
    }

    pub fn rows(&self) -> HashMap<RowKey, &Node<'a>> {
        let (mut rows, mut open) = (HashMap::new(), self.nodes.iter().collect::<Vec<_>>());
        while let Some(node) = open.pop() {
            open.extend(&node.children);
            if let Name::Row(key) = node.name {
                rows.insert(key, node);
            }
        }
        rows
    }
}

fn name<'a>(line: &Line<'a>, kind: &Kind<'a>, section: Option<Section>, rows: &mut HashMap<RowId, usize>) -> Name<'a> {
    let item = |text: &'a str| Name::Item(words::trim(text.split('|').next().unwrap_or(text)));
    match *kind {
        Kind::Heading(section, _) => section.map_or(Name::Heading, Name::Section),
        Kind::Milestone(title) => Name::Milestone(split_label(title).map_or(title, |(label, _)| label)),
        Kind::Setting(key, _) => Name::Setting(key),
        Kind::Tools(_) => Name::Tools,
        Kind::Row(ref row) => Name::Row((row.id, *rows.entry(row.id).and_modify(|above| *above += 1).or_default())),
        Kind::Entry(entry) => Name::Entry(entry.stamp, entry.meaning),
        Kind::Item(text) => item(text),
        Kind::Rejected(_) => item(line.body),
        Kind::Prose if !line.is_hidden && line.indent() == 0 => {
            let is_own = |text: &&str| section == Some(Section::Progress) || text.starts_with(POINTER);
            line.item().filter(is_own).map_or(Name::Prose, item)
        }
        _ => Name::Prose,
    }
}

/// Puts the node under the last heading that outranks it.
fn place<'a>(nodes: &mut Vec<Node<'a>>, node: Node<'a>) {
    let rank = |node: &Node<'_>| {
        usize::from(node.is_heading()) + usize::from(matches!(node.name, Name::Section(_) | Name::Heading))
    };
    match nodes.last_mut().filter(|last| rank(last) > rank(&node)) {
        Some(last) => place(&mut last.children, node),
        None => nodes.push(node),
    }
}
