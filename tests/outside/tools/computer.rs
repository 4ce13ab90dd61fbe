//! A sealed computer that has the package managers.

use std::path::Path;

use crate::support::{Dir, Run, tools};

/// How this computer reaches its package registries.
const REGISTRY_SETTINGS: [&str; 4] = ["SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "PIP_CERT"];

/// A repository with no plan, on a computer that has the package managers.
pub fn repository() -> Dir {
    let computer = Dir::computer();
    let installed = tools().join("projects/bin");
    assert!(installed.join("uv").exists(), "run .ci/install-projects");
    // Their own folder may hold an agent program too.
    for name in ["node", "npm"] {
        std::os::unix::fs::symlink(which::which(name).unwrap(), computer.path.join("bin").join(name)).unwrap();
    }
    let python = installed.join("../python/bin/python3").canonicalize().unwrap();
    let (_, path) = computer.vars().iter().find(|(name, _)| name == "PATH").unwrap();
    let mut folders: Vec<_> = std::env::split_paths(path).collect();
    let programs = [&python, Path::new(env!("CARGO"))].map(|program| program.parent().unwrap().to_owned());
    folders.splice(1..1, [installed].into_iter().chain(programs));
    let mut repo = computer.at("repo").with("PATH", std::env::join_paths(folders).unwrap());
    for name in REGISTRY_SETTINGS {
        repo = std::env::var_os(name).map_or(repo.clone(), |value| repo.with(name, value));
    }
    computer.git(&["init", "-q", "--template=", "repo"]);
    repo
}

#[track_caller]
pub fn sh(dir: &Dir, line: &str) -> Run {
    Run::of(dir.command("sh").args(["-ec", line])).ok()
}
