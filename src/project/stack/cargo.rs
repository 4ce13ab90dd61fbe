//! Cargo's packages and workspaces.

use super::files::{Folder, path_dependencies};
use super::{Package, words};

const MANIFEST: &str = "Cargo.toml";
const LOCK: &str = "Cargo.lock";
const INPUTS: [&str; 5] = [MANIFEST, LOCK, "config.toml", "rust-toolchain", "rust-toolchain.toml"];

pub fn detect(folder: &Folder<'_>, above: &[&Package]) -> Option<Package> {
    let is_member = !above.is_empty() && !folder.has(LOCK);
    if !folder.has(MANIFEST) || is_member {
        return None;
    }
    let fetch = if folder.has(LOCK) {
        "cargo fetch --locked"
    } else {
        "cargo fetch"
    };
    Some(Package {
        setup: vec![words(fetch)],
        suites: vec![(folder.path.to_owned(), words("cargo test --workspace --no-fail-fast"))],
        inputs: folder.find(|name| INPUTS.contains(&name)),
        locks: vec![folder.join(LOCK)],
        builds: vec![folder.join("target")],
        outside: outside(folder),
        ..folder.package("cargo", MANIFEST)
    })
}

fn outside(folder: &Folder<'_>) -> Vec<String> {
    let manifest = folder.toml(MANIFEST);
    let paths = path_dependencies(manifest.as_item()).into_iter().map(|(path, _)| path);
    paths
        .filter(|path| folder.is_left_by(path))
        .map(str::to_owned)
        .collect()
}
