//! What is kept of one stream of an engine's words: its start and its end, redacted, in bounded memory.

use memchr::memmem;

use super::redact::sanitize;
use crate::base::text;

const HEAD_BYTES: usize = 256 << 10;
const TAIL_BYTES: usize = 128 << 10;
const KEY_START: &[u8] = b"-----BEGIN";
const KEY_END: &[u8] = b"-----END";

/// The start is given out as it arrives, so a kill loses none of it. The end is given out last.
#[derive(Default)]
pub struct Transcript {
    /// How many bytes have arrived.
    total: usize,
    /// How many of them have been given out.
    given: usize,
    /// The newest of the others.
    held: Vec<u8>,
}

impl Transcript {
    /// Takes more bytes, and gives the whole lines that can be stored now.
    pub fn push(&mut self, bytes: &[u8]) -> Option<String> {
        self.total = self.total.saturating_add(bytes.len());
        self.held.extend_from_slice(bytes);
        if self.total > HEAD_BYTES {
            if self.held.len() > 2 * TAIL_BYTES {
                self.held.drain(..self.held.len() - TAIL_BYTES);
            }
            return None;
        }
        memchr::memchr(b'\n', bytes)?;
        let end = memchr::memrchr(b'\n', &self.held)? + 1;
        // A private key has many lines, and is only recognised whole.
        let last_key = memmem::rfind(&self.held[..end], KEY_START).map(|at| &self.held[at..end]);
        if last_key.is_some_and(|key| memmem::find(key, KEY_END).or(memmem::find(key, b"\n\n")).is_none()) {
            return None;
        }
        let lines: Vec<_> = self.held.drain(..end).collect();
        self.given += end;
        Some(stored(&lines))
    }

    /// The rest, with a line in place of what was left out.
    pub fn finish(self) -> Option<String> {
        if self.given + self.held.len() == self.total {
            return (!self.held.is_empty()).then(|| stored(&self.held));
        }
        let tail = after_cut(&self.held);
        let left_out = self.total - self.given - tail.len();
        Some(format!("[{left_out} bytes left out]\n{}", stored(tail)))
    }
}

fn stored(lines: &[u8]) -> String {
    let mut lines = sanitize(&text::from_bytes(lines));
    if !lines.is_empty() && !lines.ends_with('\n') {
        lines.push('\n');
    }
    lines
}

/// Skips the line that a cut fell in, and the rest of a private key that it fell in.
pub fn after_cut(bytes: &[u8]) -> &[u8] {
    let is_orphan = |&end: &usize| memmem::find(&bytes[..end], KEY_START).is_none();
    let bytes = &bytes[memmem::find(bytes, KEY_END).filter(is_orphan).unwrap_or_default()..];
    memchr::memchr(b'\n', bytes).map_or(&[], |end| &bytes[end + 1..])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::secret::{self, Values};

    fn stored(text: &str, chunk: usize) -> String {
        secret::remember(Values::of_variables([("MY_KEY".into(), "plain-words".into())]));
        let mut transcript = Transcript::default();
        let mut kept = String::new();
        for bytes in text.as_bytes().chunks(chunk) {
            kept.extend(transcript.push(bytes));
            assert!(transcript.held.len() <= 2 * TAIL_BYTES);
        }
        kept.extend(transcript.finish());
        kept
    }

    fn private_key() -> String {
        format!(
            "-----BEGIN {0}-----\nMIIbody\nMIIbody\n-----END {0}-----\n",
            "PRIVATE KEY"
        )
    }

    #[test]
    fn a_secret_is_masked_however_the_chunks_fall() {
        let text = format!("a ghp_{}\n{}é plain-words", "a1B2".repeat(9), private_key());
        for chunk in [1, 7, 50, 1000] {
            assert_eq!(stored(&text, chunk), "a [redacted]\n[redacted]\n\n\n\né [redacted]\n");
        }
    }

    #[test]
    fn a_flood_keeps_its_start_and_its_end() {
        let flood = "x".repeat(4 << 20);
        let kept = stored(&format!("first\n{flood}\nlast\n"), 60_000);
        assert_eq!(kept, format!("first\n[{} bytes left out]\nlast\n", flood.len() + 1));
    }

    #[test]
    fn a_cut_inside_a_private_key_leaves_none_of_it() {
        let text = format!("{}after\n", private_key());
        assert_eq!(after_cut(&text.as_bytes()[5..]), b"after\n");
    }
}
