//! Fits the parts of a packet into its budget.

use serde::Serialize;

/// A part that may be left out. They are printed in this order, and dropped in the reverse.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(into = "&str")]
pub enum Part {
    Branch,
    Answer,
    Handoff,
    Source,
    Notes,
    Leads,
    Tools,
    Capabilities,
    Dod,
    Gates,
    Contradictions,
    Rails,
}

impl From<Part> for &'static str {
    fn from(part: Part) -> Self {
        match part {
            Part::Branch => "branch",
            Part::Answer => "answer",
            Part::Handoff => "handoff",
            Part::Source => "source",
            Part::Notes => "notes",
            Part::Leads => "leads",
            Part::Tools => "tools",
            Part::Capabilities => "capabilities",
            Part::Dod => "dod",
            Part::Gates => "gates",
            Part::Contradictions => "contradictions",
            Part::Rails => "rails",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Packet {
    /// Whole lines, the last newline included.
    pub text: String,
    /// The characters in `text`.
    pub used: usize,
    pub budget: usize,
    /// In the order in which they were dropped.
    pub dropped: Vec<Part>,
}

impl Packet {
    /// The line that goes to stderr on every run.
    pub fn summary(&self) -> String {
        let count = format!("[amp] {}/{} chars", self.used, self.budget);
        if self.dropped.is_empty() {
            return count;
        }
        let dropped: Vec<&str> = self.dropped.iter().map(|&part| part.into()).collect();
        format!("{count}; dropped: {}", dropped.join(", "))
    }
}

/// The packet, or the size of the fixed lines when they alone are too long.
pub fn fit(fixed: &[String], optional: &[(Part, Vec<String>)], budget: usize) -> Result<Packet, usize> {
    let size = |lines: &[String]| lines.iter().map(|line| line.chars().count() + 1).sum::<usize>();
    let mut used = size(fixed);
    if used > budget {
        return Err(used);
    }
    let mut text = fixed.join("\n") + "\n";
    let mut dropped = Vec::new();
    let mut gap = "\n";
    for (part, lines) in optional.iter().filter(|(_, lines)| !lines.is_empty()) {
        let with_it = used + gap.len() + size(lines);
        if with_it > budget || !dropped.is_empty() {
            dropped.insert(0, *part);
            continue;
        }
        text += &format!("{gap}{}\n", lines.join("\n"));
        (used, gap) = (with_it, "");
    }
    Ok(Packet {
        text,
        used,
        budget,
        dropped,
    })
}
