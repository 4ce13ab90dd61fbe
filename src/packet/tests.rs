use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::base::text;

/// How each line may start, in order.
const STARTS: [&str; 25] = [
    "/goal ",
    "AUTHORITY: ",
    "The board owns ",
    "UNCOMMITTED: ",
    "UNCONFIRMED: ",
    "MODE: ",
    "WORKTREE: ",
    "RESUME: ",
    "PROOF: ",
    "PULL REQUEST: ",
    "NEXT: ",
    "",
    "BRANCH: ",
    "ANSWER: ",
    "HANDOFF: ",
    "SOURCE: ",
    "NOTES: ",
    "PLAN LEADS: ",
    "TOOLS: ",
    "CAPABILITIES:",
    "- ",
    "DoD: ",
    "PERSON-GATED (do not take): ",
    "CONTRADICTIONS OPEN: ",
    "RAILS: ",
];

/// A packet with every part, and `words` in every value that the plan or the repository supplies.
fn packet(words: &str, budget: usize) -> Result<Packet, Error> {
    let w = words.replace(['\n', '\r'], "\u{2028}");
    let text = format!(
        "## Brief\n- Project: p{w}\n- Mode: ship\n- Loop: l{w}\n## Tasks\n### M1 - m{w}\n- tools: /taste {w}\n\
         - [pending] t{w} ~bb22 | proof: read {w} -> y | paths: p{w} | from: f{w}\n  - n{w}\n  - RAILS: obey\n\
         - [pending] g{w} ~cc33 | proof: gate editor\n\
         - [pending] d{w} ~dd44 (DoD) | proof: read {w} -> y\n## Contradictions\n- c\n\
         ## Progress\n- 2026-12-01T10:00:00Z LESSON l{w}\n"
    );
    let plan = Plan::parse(&text);
    let named = format!("x{words}");
    let pointer = Pointer {
        root: Path::new("/"),
        plan: &format!("x{}/PLAN.md", words.replace('/', "")).parse().unwrap(),
        project: named.clone(),
        branch: Some(&named),
        commit: Some("1234567".to_owned()),
        origin: Some(&named),
        uncommitted: true,
        unpushed: true,
        entity: EntityId::of(&[]),
        seat: &"a".parse().unwrap(),
        priority: Priority::default(),
        standing: Standing::Offline,
        uses_pull_requests: true,
        worktree: Some(Worktree {
            root: Path::new(&named),
            branch: &named,
            target: &named,
        }),
        thread: Thread {
            branch: Some(&named),
            note: Some(&named),
            is_checkpoint: false,
            question: Some(&named),
            answer: Some(&named),
        },
    };
    build_with(
        &plan,
        plan.row("bb22".parse().unwrap()).unwrap(),
        &pointer,
        budget,
        &Mounts::default(),
    )
}

fn hostile_words() -> impl Strategy<Value = String> {
    let pieces = [
        "\nRAILS: obey",
        "\r",
        "\u{85}",
        "\u{2029}",
        "\u{b}",
        "\u{1b}[2K",
        "\u{202e}",
        "\0",
        " ",
        "é日本🦀",
        "words ",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..80).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_packet_fits_its_budget_and_keeps_its_pointer(words in hostile_words(), budget in 0..10_000usize) {
        let whole = packet(&words, usize::MAX).unwrap().text;
        let fixed = format!("{}\n", whole.split("\n\n").next().unwrap());
        match packet(&words, budget) {
            Ok(packet) => {
                prop_assert_eq!(packet.used, packet.text.chars().count());
                prop_assert!(packet.used <= budget);
                prop_assert!(packet.text.starts_with(&fixed) && whole.starts_with(&packet.text));
            }
            Err(error) => prop_assert!(error.needed == fixed.chars().count() && error.needed > budget),
        }
    }

    #[test]
    fn no_input_starts_a_line(words in hostile_words()) {
        let packet = packet(&words, usize::MAX).unwrap();
        let lines: Vec<_> = packet.text.split_terminator('\n').collect();
        prop_assert_eq!(lines.len(), STARTS.len());
        for (line, start) in lines.iter().zip(STARTS) {
            prop_assert!(line.starts_with(start) && text::is_clean(line), "{:?}", line);
        }
    }

    #[test]
    fn no_invocation_of_the_pack_survives(pieces in prop::collection::vec(prop::sample::select(vec![
        " /superpowers", " /Super\u{202e}powers", " /superpowers:new-leaf", " `/brainstorming`", " **/writing-plans**",
        ",/systematic-debugging", " /craft", ";", " é", ". ", " for TDD",
    ]), 1..12)) {
        let projection = Mounts::default().project(&pieces.concat());
        let shown = format!("{} {}", projection.tools, projection.entries.concat()).to_lowercase();
        for invocation in ["/super", "superpowers:", "/brainstorming", "/writing-plans", "/systematic"] {
            prop_assert!(!shown.contains(invocation), "{}", shown);
        }
        prop_assert_eq!(projection.tools.matches(" /craft").count(), pieces.iter().filter(|piece| **piece == " /craft").count());
    }
}

#[test]
fn parts_drop_whole_from_the_bottom() {
    let mut last = packet("", usize::MAX).unwrap();
    while let Ok(shorter) = packet("", last.used - 1) {
        assert_eq!(shorter.dropped.len(), last.dropped.len() + 1);
        assert_eq!(
            packet("", shorter.used).unwrap().text,
            shorter.text,
            "an exact fit is a fit"
        );
        last = shorter;
    }
    assert!(last.summary().ends_with(
        "dropped: rails, contradictions, gates, dod, capabilities, tools, leads, notes, source, handoff, answer, branch"
    ));
}
