//! What holds of our readers for any input. The property test and the fuzzer both call these.

use super::commits::closed_by;
use super::manifest::Manifest;
use super::receipt::{Receipt, ReceiptNote};
use super::test_files::Named;
use crate::base::process::Stream;
use crate::evidence::results::OutputReader;

const MANIFESTS: [&str; 8] = [
    "package.json",
    "Cargo.toml",
    "pyproject.toml",
    "setup.cfg",
    ".npmrc",
    ".cargo/config.toml",
    "build.gradle",
    "pom.xml",
];

/// Gives the two texts to every reader.
pub fn reading(one: &str, other: &str) {
    runner_output(one.as_bytes());
    manifests(one, other);
    receipt(one);
    proof_line(one);
    assert!(closed_by(one).len() <= one.matches('~').count());
}

/// The answer does not depend on how the output was cut into pieces.
fn runner_output(output: &[u8]) {
    let results = |piece_bytes: usize| {
        let mut reader = OutputReader::new("/checkout".as_ref());
        for piece in output.chunks(piece_bytes) {
            reader.read(Stream::Stdout, piece);
        }
        format!("{:?}", reader.finish())
    };
    assert_eq!(results(3), results(usize::MAX));
}

/// A file has its own settings already. In a format that we parse, a graft leaves nothing more to graft.
fn manifests(body: &str, donor: &str) {
    for manifest in MANIFESTS.into_iter().filter_map(Manifest::named) {
        assert_eq!(manifest.graft(body, body, &[]), None);
        let grafted = manifest.graft(body, donor, &[]);
        if let Some(grafted) = grafted.filter(|_| !matches!(manifest, Manifest::Text(_))) {
            assert_eq!(manifest.graft(&grafted, donor, &[]), None);
        }
    }
}

/// A note is added once, and no observation is read as evidence.
fn receipt(text: &str) {
    assert!(text.starts_with(Receipt::read(text).check));
    let noted = Receipt::with_note(text, ReceiptNote::UncommittedSetup);
    assert_eq!(Receipt::with_note(&noted, ReceiptNote::UncommittedSetup), noted);
    let evidence = Receipt::evidence_in(&format!("pass (accept, 1a2b3c4, a) observed: {text}"));
    assert!(evidence.doubts.is_empty() && !evidence.failed_without_work);
}

/// No path leaves the repository.
fn proof_line(line: &str) {
    let named = Named::of(&["sh", "-c", line].map(str::to_owned), "app");
    for path in named.paths.iter().chain(&named.scripts) {
        assert!(path.split('/').all(|name| !["", ".", ".."].contains(&name)), "{path}");
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    const PIECES: &str = "\n¦\r\n¦ ¦é¦\u{feff}¦\x1b[¦;¦, ¦(¦)¦{¦}¦0¦4294967295¦ passed¦ skipped¦ in 0.1s¦test result: ¦\
        TAP version 13\n¦ok 1 a¦1..¦  ---\n¦# Subtest: ¦=== RUN ¦--- FAIL: ¦running 1 test\n¦test a ... ¦▶ ¦\
        Tests run: ¦Skipped: ¦# pass ¦ok\t¦ -> ¦pass (accept¦; doubts: ¦no-tests¦ observed: ¦Closes ~ab12¦cd ¦../¦./a¦\
        sh -c ¦[[test]]\n¦[lib]\n¦test = 1\n¦lib = 1\n¦[tool.pytest]\n¦[tool:pytest]\n¦[target.a]\nrunner = 'b'\n¦\
        test {\n¦<plugins>¦<plugin>maven-surefire-plugin</plugin>¦{\"scripts\": {\"test\": \"a\"}}¦{\"jest\": 1}";

    fn text() -> impl Strategy<Value = String> {
        let piece = proptest::sample::select(PIECES.split('¦').collect::<Vec<_>>());
        proptest::collection::vec(piece, 0..6).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_laws_hold(one in text(), other in text()) {
            super::reading(&one, &other);
        }
    }
}
