//! Reads from a command's output whether a test runner ran any test.

use super::ran::Outcome;
use crate::base::process::Stream;
use crate::evidence::results::OutputReader;

pub struct TestCount(OutputReader);

impl Default for TestCount {
    fn default() -> Self {
        Self(OutputReader::new("/checkout".as_ref()))
    }
}

impl TestCount {
    pub fn read(&mut self, stream: Stream, bytes: &[u8]) {
        self.0.read(stream, bytes);
    }

    pub fn ran_no_test(self, outcome: &Outcome) -> bool {
        self.0.finish().ran_no_test(*outcome == Outcome::Passed)
    }
}
