//! A marked block of ours inside a file of the user's. Adding and then removing it gives the same bytes back.

use std::ops::Range;
use std::path::{Path, PathBuf};

use snafu::Snafu;

use crate::base::error::{Advice, Advise, Code};
use crate::base::fs;
use crate::base::hint::then_again;

const BOM: &[u8] = "\u{feff}".as_bytes();

#[derive(Debug, Snafu)]
#[snafu(display("{} does not have one `{begin}` line followed by one `{end}` line", path.display()))]
pub struct Error {
    path: PathBuf,
    begin: &'static str,
    end: &'static str,
}

impl Advise for Error {
    fn advice(&self) -> Advice {
        Code::BrokenBlock.advise(then_again("mend the markers or delete the block by hand"))
    }
}

/// The lines that open and close a block.
#[derive(Clone, Copy, Debug)]
pub struct Markers {
    pub begin: &'static str,
    pub end: &'static str,
}

/// For files in which `#` starts a comment.
pub const HASH: Markers = Markers {
    begin: "# >>> git shadow >>>",
    end: "# <<< git shadow <<<",
};

impl Markers {
    /// The block's lines, markers included. Where it ends is never guessed.
    pub fn find(self, bytes: &[u8], path: &Path) -> Result<Option<Range<usize>>, Error> {
        let mut at = if bytes.starts_with(BOM) { BOM.len() } else { 0 };
        let (mut begins, mut ends) = (Vec::new(), Vec::new());
        for line in bytes[at..].split_inclusive(|&byte| byte == b'\n') {
            match line.trim_ascii_end() {
                marker if marker == self.begin.as_bytes() => begins.push(at),
                marker if marker == self.end.as_bytes() => ends.push(at + line.len()),
                _ => {}
            }
            at += line.len();
        }
        match (&begins[..], &ends[..]) {
            ([], []) => Ok(None),
            (&[begin], &[end]) if begin < end => Ok(Some(begin..end)),
            _ => Snafu {
                path,
                begin: self.begin,
                end: self.end,
            }
            .fail(),
        }
    }

    /// The file with `body` as its block: in place, else at the end after a blank line. `None` is no file.
    pub fn put(self, file: Option<&[u8]>, body: &str, path: &Path) -> Result<Vec<u8>, Error> {
        let bytes = file.unwrap_or_default();
        let newline = newline_of(bytes);
        let block = format!("{}\n{body}{}", self.begin, self.end).replace('\n', newline);
        let (span, before, after) = match self.find(bytes, path)? {
            Some(span) if bytes[span.clone()].ends_with(b"\n") => (span, 0, 1),
            Some(span) => (span, 0, 0),
            None if bytes.ends_with(b"\n") || bytes.is_empty() => (bytes.len()..bytes.len(), file.map_or(0, |_| 1), 1),
            // A file with no final newline keeps none, which is how removal knows.
            None => (bytes.len()..bytes.len(), 2, 0),
        };
        let block = format!("{}{block}{}", newline.repeat(before), newline.repeat(after));
        Ok(splice(bytes, span, block.as_bytes()))
    }

    /// Takes the block out of the file that holds `bytes`, and says whether it had one.
    pub fn remove_from_file(self, bytes: &[u8], path: &Path) -> crate::base::error::Result<bool> {
        match self.remove(bytes, path)? {
            Some(rest) if rest == bytes => return Ok(false),
            None if !path.is_symlink() => fs::remove(path)?,
            rest => fs::replace(path, &rest.unwrap_or_default())?,
        }
        Ok(true)
    }

    /// The file without its block. `None` if the block was all of it.
    fn remove(self, bytes: &[u8], path: &Path) -> Result<Option<Vec<u8>>, Error> {
        let Some(span) = self.find(bytes, path)? else {
            return Ok(Some(bytes.to_vec()));
        };
        if span.len() == bytes.len() {
            return Ok(None);
        }
        let newline = newline_of(bytes).as_bytes();
        let mut before = &bytes[..span.start];
        if let Some(rest) = before
            .strip_suffix(newline)
            .filter(|rest| rest.is_empty() || rest.ends_with(b"\n"))
        {
            before = if bytes[span.clone()].ends_with(b"\n") {
                rest
            } else {
                rest.strip_suffix(newline).unwrap_or(rest)
            };
        }
        Ok(Some([before, &bytes[span.end..]].concat()))
    }
}

pub fn splice(bytes: &[u8], span: Range<usize>, with: &[u8]) -> Vec<u8> {
    [&bytes[..span.start], with, &bytes[span.end..]].concat()
}

/// The ending of the file's first line.
fn newline_of(bytes: &[u8]) -> &'static str {
    if memchr::memchr(b'\n', bytes).is_some_and(|at| bytes[..at].ends_with(b"\r")) {
        "\r\n"
    } else {
        "\n"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_comes_and_goes_without_a_trace() {
        let files = [
            "",
            "\n",
            "a",
            "a\n",
            "a\n\n",
            "a\r\nb",
            "a\r\nb\r\n",
            "a\r\nb\n",
            "a\nb\r\n",
            "\u{feff}",
            "\u{feff}é\n",
        ];
        let path = Path::new("file");
        for file in files.map(|file| Some(file.as_bytes())).into_iter().chain([None]) {
            let once = HASH.put(file, "one\n", path).unwrap();
            assert_eq!(HASH.put(Some(&once), "one\n", path).unwrap(), once);
            let changed = HASH.put(Some(&once), "two\n", path).unwrap();
            assert_eq!(changed, HASH.put(file, "two\n", path).unwrap());
            assert_eq!(HASH.remove(&changed, path).unwrap().as_deref(), file);
        }
    }

    #[test]
    fn unpaired_markers_are_refused() {
        let Markers { begin, end } = HASH;
        for file in [
            format!("{begin}\nmine\n"),
            format!("{end}\n{begin}\n"),
            format!("{begin}\n{end}\n").repeat(2),
        ] {
            assert!(HASH.remove(file.as_bytes(), Path::new("file")).is_err(), "{file}");
        }
    }
}
