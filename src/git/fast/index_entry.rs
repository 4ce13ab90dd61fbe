//! Looks one path up in the index file, and stops there. gix decodes every entry, which is most of
//! what `amp` would cost in a large repository.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use crate::git::{Oid, Repo};

/// Times, device, inode, mode, owner and size.
const STAT_BYTES: usize = 40;
const EXTENDED: u16 = 0x4000;
const STAGE: u16 = 0x3000;
const INTENT_TO_ADD: u16 = 0x2000;

impl Repo {
    /// The blob that is plainly staged at `path`. `None` says only that the whole index must be asked:
    /// the entry may be absent, conflicted, in a shared index or under a sparse folder.
    pub(in crate::git) fn peek_index(&self, path: &str) -> Option<Oid> {
        let mut index = BufReader::new(File::open(self.gix.index_path()).ok()?);
        let (signature, version, count) = (next(&mut index)?, next(&mut index)?, next(&mut index)?);
        let version = Some(u32::from_be_bytes(version)).filter(|n| signature == *b"DIRC" && (2..=4).contains(n))?;
        let (mut head, mut name) = (vec![0; STAT_BYTES + self.gix.object_hash().len_in_bytes()], Vec::new());
        for _ in 0..u32::from_be_bytes(count) {
            index.read_exact(&mut head).ok()?;
            let flags = u16::from_be_bytes(next(&mut index)?);
            let more = if flags & EXTENDED == 0 {
                None
            } else {
                Some(u16::from_be_bytes(next(&mut index)?))
            };
            // Version 4 says how much to drop of the name before. From 128 on, that takes more bytes.
            let dropped = if version == 4 {
                next(&mut index).filter(|[n]| *n < 128)?[0].into()
            } else {
                name.len()
            };
            name.truncate(name.len().checked_sub(dropped)?);
            index.read_until(0, &mut name).ok()?;
            name.pop_if(|end| *end == 0)?;
            if name.as_slice() >= path.as_bytes() {
                let is_plain = name == path.as_bytes() && flags & STAGE == 0 && more.unwrap_or(0) & INTENT_TO_ADD == 0;
                return gix::ObjectId::try_from(&head[STAT_BYTES..])
                    .ok()
                    .filter(|_| is_plain)
                    .map(Oid);
            }
            let length = head.len() + 2 + more.map_or(0, |_| 2) + name.len() + 1;
            let padding = if version == 4 {
                0
            } else {
                length.next_multiple_of(8) - length
            };
            index.read_exact(&mut [0; 8][..padding]).ok()?;
        }
        None
    }
}

fn next<const N: usize>(from: &mut impl Read) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    from.read_exact(&mut bytes).ok().map(|()| bytes)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::git::Git;

    #[test]
    fn every_version_of_the_index_gives_what_git_lists() {
        for (format, version) in [
            ("sha1", "2"),
            ("sha1", "3"),
            ("sha1", "4"),
            ("sha256", "2"),
            ("sha256", "4"),
        ] {
            let dir = tempfile::tempdir().unwrap();
            let git = |args: &[&str]| {
                let git = Git::in_folder(&crate::base::context::Context::of_process(), dir.path(), args)
                    .env("GIT_CONFIG_GLOBAL", "/dev/null");
                git.env("GIT_CONFIG_NOSYSTEM", "1").run().unwrap()
            };
            git(&["init", "-q", &format!("--object-format={format}")]);
            // Every length of padding, and names that share their starts.
            let names: Vec<_> = (1..=9)
                .flat_map(|n| ["a".repeat(n), format!("é/{}/b", "c".repeat(n))])
                .collect();
            names
                .iter()
                .for_each(|name| crate::base::fs::replace(&dir.path().join(name), name.as_bytes()).unwrap());
            git(&["add", "."]);
            if version != "2" {
                std::fs::write(dir.path().join("ab"), "").unwrap();
                git(&["add", "--intent-to-add", "ab"]);
            }
            git(&["update-index", "--index-version", version]);
            let repo = Repo::at(&crate::base::context::Context::of_process(), dir.path()).unwrap();
            for name in &names {
                let listed = git(&["rev-parse", &format!(":{name}")]).parse().ok();
                assert_eq!(repo.peek_index(name), listed, "{name} in version {version} of {format}");
            }
            assert_eq!(["ab", "0", "b", "é", "ü"].map(|name| repo.peek_index(name)), [None; 5]);
        }
    }
}
