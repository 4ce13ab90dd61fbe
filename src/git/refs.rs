//! Reads refs so that a concurrent `git pack-refs` cannot hide one.
//!
//! gix's own listing can miss one, since it trusts a `packed-refs` that was loaded too early.
//! Packing writes `packed-refs` before it removes a loose file, so here the loose file is always read first.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::Path;

use super::error::Doing;
use super::{Oid, Repo, Result};
use crate::base::{fs, text};

/// Up to this many names are cheaper to try one by one than to find in a folder that may be huge.
const MOST_PROBES: usize = 256;
/// More names than this are cheaper to find in a folder that is known to be small.
const LEAST_LISTED: usize = 8;
const SMALL_FOLDER_BYTES: u64 = 4096;

impl Repo {
    /// What a ref holds. One that is not an object id reads as an id that no object has.
    pub fn read_ref(&self, name: &str) -> Result<Option<Oid>> {
        let (folder, leaf) = name.rsplit_once('/').unwrap_or(("", name));
        Ok(self.find_refs(folder, &[leaf])?.into_values().next())
    }

    /// Those of `names` that exist in `folder`.
    pub fn find_refs(&self, folder: &str, names: &[&str]) -> Result<BTreeMap<String, Oid>> {
        if self.is_reftable || names.len() > MOST_PROBES {
            let wanted: std::collections::HashSet<_> = names.iter().copied().collect();
            return self.list_some_refs(folder, &|name| wanted.contains(name));
        }
        let mut found = BTreeMap::new();
        let loose = self.common_dir().join(folder);
        match loose.metadata() {
            Ok(listing) if names.len() > LEAST_LISTED && listing.len() <= SMALL_FOLDER_BYTES => {
                self.walk_loose(&loose, "", &|name| names.contains(&name), &mut found)?;
            }
            Err(error) if fs::is_absent(&error) => {}
            _ => {
                for name in names {
                    found.extend(self.read_loose(&loose.join(name))?.map(|id| ((*name).to_owned(), id)));
                }
            }
        }
        if found.len() < names.len()
            && let Some(packed) = self.gix.refs.open_packed_buffer().reading("packed-refs")?
        {
            for &name in names {
                if !found.contains_key(name) {
                    let entry = packed
                        .try_find(format!("{folder}/{name}").as_str())
                        .reading("packed-refs")?;
                    found.extend(entry.map(|entry| (name.to_owned(), Oid(entry.target()))));
                }
            }
        }
        Ok(found)
    }

    /// Every ref below `folder`, by its name from there.
    pub fn list_refs(&self, folder: &str) -> Result<BTreeMap<String, Oid>> {
        self.list_some_refs(folder, &|_| true)
    }

    fn list_some_refs(&self, folder: &str, is_wanted: &dyn Fn(&str) -> bool) -> Result<BTreeMap<String, Oid>> {
        let prefix = format!("{folder}/");
        let mut found = BTreeMap::new();
        if self.is_reftable {
            let listing = self
                .git(["for-each-ref", "--format=%(objectname) %(refname)", &prefix])
                .run()?;
            for (id, name) in listing.lines().filter_map(|line| line.split_once(' ')) {
                let name = name.strip_prefix(&prefix).filter(|name| is_wanted(name));
                found.extend(name.map(|name| (name.to_owned(), self.id_or_null(id.as_bytes()))));
            }
            return Ok(found);
        }
        self.walk_loose(&self.common_dir().join(folder), "", is_wanted, &mut found)?;
        let mut all = Vec::new();
        if let Some(packed) = self.gix.refs.open_packed_buffer().reading("packed-refs")? {
            for entry in packed.iter_prefixed(prefix.as_str().into()).reading("packed-refs")? {
                let entry = entry.reading("packed-refs")?;
                let name = text::from_bytes(&entry.name.as_bstr()[prefix.len()..]);
                if is_wanted(&name) && !found.contains_key(&*name) {
                    all.push((name.into_owned(), Oid(entry.target())));
                }
            }
        }
        // A map is built much faster from a sorted list than entry by entry.
        Ok(all.into_iter().chain(found).collect())
    }

    fn walk_loose(
        &self,
        folder: &Path,
        above: &str,
        is_wanted: &dyn Fn(&str) -> bool,
        found: &mut BTreeMap<String, Oid>,
    ) -> Result<()> {
        let entries = match std::fs::read_dir(folder) {
            Err(error) if fs::is_absent(&error) => return Ok(()),
            entries => entries.reading(folder.display())?,
        };
        for entry in entries {
            let entry = match entry {
                Err(error) if fs::is_absent(&error) => continue,
                entry => entry.reading(folder.display())?,
            };
            let name = format!("{above}{}", entry.file_name().display());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.walk_loose(&entry.path(), &format!("{name}/"), is_wanted, found)?;
            } else if !name.ends_with(".lock") && is_wanted(&name) {
                found.extend(self.read_loose(&entry.path())?.map(|id| (name, id)));
            }
        }
        Ok(())
    }

    fn read_loose(&self, path: &Path) -> Result<Option<Oid>> {
        let mut bytes = [0; 80];
        match std::fs::File::open(path).and_then(|mut file| io::Read::read(&mut file, &mut bytes)) {
            Ok(length) => Ok(Some(self.id_or_null(&bytes[..length]))),
            Err(error) if fs::is_absent(&error) || error.kind() == ErrorKind::IsADirectory => Ok(None),
            Err(error) => Err(error).reading(path.display()),
        }
    }

    fn id_or_null(&self, hex: &[u8]) -> Oid {
        let hash = self.gix.object_hash();
        Oid(gix::ObjectId::from_hex(hex.trim_ascii())
            .ok()
            .filter(|id| id.kind() == hash)
            .unwrap_or(hash.null()))
    }

    /// Creates a folder and those above it, as `core.sharedRepository` asks.
    pub fn make_folder(&self, folder: &Path) -> io::Result<()> {
        if folder.is_dir() {
            return Ok(());
        }
        folder.parent().map_or(Ok(()), |above| self.make_folder(above))?;
        match std::fs::create_dir(folder) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            made => {
                made?;
                folder.parent().inspect(|above| fs::sync_folder(above));
                gix_fs::set_shared_repository_permissions(folder, self.sharing())
            }
        }
    }

    pub(super) fn sharing(&self) -> gix_fs::SharedPermissions {
        let key = &gix::config::tree::Core::SHARED_REPOSITORY;
        let value = self.config("core.sharedRepository");
        value
            .and_then(|value| key.try_into_shared_repository(Some(value.as_str())).ok())
            .unwrap_or_default()
    }
}
