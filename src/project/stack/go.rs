//! Go's modules. `./...` stops at the next `go.mod`, in a workspace too, so each module is a package of its own.

use super::files::Folder;
use super::{Package, words};

const MANIFEST: &str = "go.mod";

pub fn detect(folder: &Folder<'_>, above: &[&Package]) -> Option<Package> {
    // An inner module with no tests only pins tools, or keeps files out of the outer one.
    let is_aside = || !above.is_empty() && !folder.names().any(|name| name.ends_with("_test.go"));
    if !folder.has(MANIFEST) || is_aside() {
        return None;
    }
    let root = folder.other("");
    let mut locks = vec![folder.join("go.sum")];
    if root.has("go.work") {
        locks.push("go.work.sum".to_owned());
    }
    let mut setup = Vec::new();
    if !folder.has("vendor/modules.txt") {
        setup.push(words("go mod download"));
    }
    let replacements = folder.text(MANIFEST).lines().filter_map(|line| line.split_once("=>"));
    let replacements = replacements.filter_map(|(_, to)| to.split_whitespace().next());
    Some(Package {
        setup,
        suites: vec![(folder.path.to_owned(), words("go test ./..."))],
        inputs: root.find(|name| [MANIFEST, "go.sum", "go.work", "go.work.sum"].contains(&name)),
        locks,
        outside: replacements
            .filter(|path| folder.is_left_by(path))
            .map(str::to_owned)
            .collect(),
        ..folder.package("go", MANIFEST)
    })
}
