//! From a file's bytes to text.

use snafu::{Snafu, ensure};

use crate::base::error::{Advice, Advise, Code};

/// The largest plan that is read.
pub const MAX_BYTES: u64 = 16 << 20;

/// The most lines that a plan may have, blank ones aside. Each can cost far more memory than its bytes.
const MAX_LINES: usize = 300_000;

/// Each message goes on from the file's name: `PLAN.md: <message>`.
#[derive(Debug, Snafu)]
pub enum Error {
    #[snafu(display("the file is larger than 16 MiB"))]
    TooLarge,
    #[snafu(display("the file has more than 300,000 lines"))]
    TooManyLines,
    #[snafu(display("the file is saved as {encoding}, not UTF-8 (line 1)"))]
    Wide { encoding: &'static str },
    #[snafu(display("line {line} is not valid UTF-8"))]
    NotUtf8 { line: usize },
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        let convert = |from| format!("save it as UTF-8 in your editor, or convert it with `iconv -f {from} -t UTF-8`");
        match self {
            Self::TooLarge | Self::TooManyLines => Code::InputTooLarge.advise("split the file into several plans"),
            Self::Wide { encoding } => Code::Encoding.advise(convert(*encoding)),
            Self::NotUtf8 { .. } => Code::Encoding.advise(convert("WINDOWS-1252")),
        }
    }
}

/// The same bytes as text, a BOM included.
pub fn decode(bytes: Vec<u8>) -> Result<String, Error> {
    ensure!(bytes.len() as u64 <= MAX_BYTES, TooLargeSnafu);
    match bytes[..] {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => return WideSnafu { encoding: "UTF-32" }.fail(),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return WideSnafu { encoding: "UTF-16" }.fail(),
        // Without a BOM, these are valid UTF-8 in which no row would be found.
        [1..=255, 0, ..] => return WideSnafu { encoding: "UTF-16LE" }.fail(),
        [0, 1..=255, ..] => return WideSnafu { encoding: "UTF-16BE" }.fail(),
        _ => {}
    }
    ensure!(!has_too_many_lines(&bytes), TooManyLinesSnafu);
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        Error::NotUtf8 {
            line: memchr::memchr_iter(b'\n', valid).count() + 1,
        }
    })
}

pub fn has_too_many_lines(bytes: &[u8]) -> bool {
    let line_ends = || memchr::memchr2_iter(b'\n', b'\r', bytes);
    let ends_a_written_line = |at: &usize| *at > 0 && !matches!(bytes[at - 1], b'\n' | b'\r');
    bytes.len() > 2 * MAX_LINES && line_ends().filter(ends_a_written_line).nth(MAX_LINES).is_some()
}
