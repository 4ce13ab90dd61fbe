//! Small commits from the packs, keeping the bases of their deltas.
//!
//! A pack stores most records as deltas on a few others. gix inflates such a base again for each delta.

use std::collections::HashMap;
use std::path::Path;

use gix::objs::Kind;
use gix::odb::pack::Bundle;
use gix::odb::pack::cache::Never;
use gix::odb::pack::data::{Entry, File, Offset, decode::entry::ResolvedBase, entry::Header};
use gix::zlib::Inflate;

use crate::git::Oid;

/// The largest commit that counts as small.
pub(super) const SMALL_BYTES: usize = 2048;
/// Room for a small commit, its base and its delta.
const MOST_ALLOCATED: usize = 8 * SMALL_BYTES;
/// Git's chains of deltas have up to 50 links, unless it is told otherwise.
const MOST_LINKS: usize = 64;
/// For each pack.
const MOST_BASES: usize = 1024;

/// The packs that were there when it was opened.
pub(super) struct Packs(Vec<Pack>);

struct Pack {
    bundle: Bundle,
    bases: Bases,
}

type Bases = HashMap<Offset, Vec<u8>>;

impl Packs {
    /// A pack that cannot be opened is left out.
    pub fn open(objects: &Path, hash: gix::hash::Kind) -> Self {
        let files = std::fs::read_dir(objects.join("pack")).into_iter().flatten().flatten();
        let indexes = files
            .map(|file| file.path())
            .filter(|path| path.extension().is_some_and(|ending| ending == "idx"));
        let open = |index| {
            let Bundle { pack, index } = Bundle::at(index, hash).ok()?;
            let pack = pack.with_alloc_limit_bytes(Some(MOST_ALLOCATED));
            Some(Pack {
                bundle: Bundle { pack, index },
                bases: Bases::new(),
            })
        };
        Self(indexes.filter_map(open).collect())
    }

    pub fn commit(&mut self, id: Oid, inflate: &mut Inflate) -> Option<Vec<u8>> {
        self.0.iter_mut().find_map(|Pack { bundle, bases }| {
            let offset = bundle.index.pack_offset_at_index(bundle.index.lookup(id.0)?);
            commit_at(&bundle.pack, offset, bases, inflate, MOST_LINKS)
        })
    }
}

fn commit_at(pack: &File, offset: Offset, bases: &mut Bases, inflate: &mut Inflate, links: usize) -> Option<Vec<u8>> {
    let entry = pack.entry(offset).ok()?;
    let (header, base) = match entry.header {
        Header::Commit => (Header::Commit, &[][..]),
        Header::OfsDelta { base_distance } => {
            let at = entry.checked_base_pack_offset(base_distance)?;
            if !bases.contains_key(&at) {
                let base = commit_at(pack, at, bases, inflate, links.checked_sub(1)?)?;
                if bases.len() >= MOST_BASES {
                    bases.clear();
                }
                bases.insert(at, base);
            }
            // gix takes a base from its caller only for a delta that names the base by id.
            let base_id = pack.object_hash().null();
            (Header::RefDelta { base_id }, bases.get(&at)?.as_slice())
        }
        _ => return None,
    };
    let give_base = |_: &gix::oid, bytes: &mut Vec<u8>| {
        base.clone_into(bytes);
        let (kind, end) = (Kind::Commit, base.len());
        Ok(Some(ResolvedBase::OutOfPack { kind, end }))
    };
    let mut bytes = Vec::new();
    pack.decode_entry(Entry { header, ..entry }, &mut bytes, inflate, &give_base, &mut Never)
        .ok()?;
    (bytes.len() <= SMALL_BYTES).then_some(bytes)
}

#[cfg(test)]
mod tests {
    use std::fmt::Write;

    use super::*;
    use crate::base::context::Context;
    use crate::git::Git;

    #[test]
    fn each_small_commit_reads_as_git_gives_it_and_nothing_else_is_read() {
        for (format, hash) in [("sha1", gix::hash::Kind::Sha1), ("sha256", gix::hash::Kind::Sha256)] {
            let dir = tempfile::tempdir().unwrap();
            let git = |args: &[&str]| {
                Git::in_folder(&Context::of_process(), dir.path(), args)
                    .env("GIT_CONFIG_GLOBAL", "/dev/null")
                    .env("GIT_CONFIG_NOSYSTEM", "1")
            };
            git(&["init", "-q", &format!("--object-format={format}")])
                .run()
                .unwrap();
            // Each message is most like the one before, which gives long chains. The last ones are not small.
            let (mut stream, mut message) = (String::new(), String::new());
            for n in 0..60 {
                message += &blake3::hash(&[n]).to_hex()[..40];
                message.replace_range(usize::from(n) * 20..usize::from(n) * 20 + 20, &"-".repeat(20));
                let head = "commit refs/heads/many\ncommitter t <t@t> 0 +0000";
                writeln!(stream, "{head}\ndata {}\n{message}", message.len()).unwrap();
            }
            git(&["fast-import", "--quiet"]).stdin(stream).run().unwrap();
            git(&["repack", "-adfq"]).run().unwrap();

            let (mut packs, mut inflate) = (Packs::open(&dir.path().join(".git/objects"), hash), Inflate::default());
            let columns = "--batch-check=%(objectname) %(objecttype) %(deltabase)";
            let listing = git(&["cat-file", "--batch-all-objects", columns]).run().unwrap();
            let objects: HashMap<_, _> = listing.lines().filter_map(|line| line.split_once(' ')).collect();
            let stored = |id: &str| git(&["cat-file", "commit", id]).bytes().unwrap();
            let base_of = |id: &str| {
                objects
                    .get_key_value(objects[id].strip_prefix("commit ")?)
                    .map(|(id, _)| *id)
            };
            let mut longest = 0;
            for (&id, about) in &objects {
                let chain: Vec<_> = std::iter::successors(Some(id), |id| base_of(id)).collect();
                let is_small = about.starts_with("commit") && chain.iter().all(|id| stored(id).len() <= SMALL_BYTES);
                let read = packs.commit(id.parse().unwrap(), &mut inflate);
                assert_eq!(read, is_small.then(|| stored(id)), "{id} in {format}");
                longest = longest.max(read.map_or(0, |_| chain.len()));
            }
            assert!(longest > 2, "no delta on a delta was read");
        }
    }
}
