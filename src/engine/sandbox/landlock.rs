//! Linux's Landlock, which needs no namespace. It can only allow, so to hide a folder is to allow all around it.

use std::io;
use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated,
    RulesetCreatedAttr, RulesetError, RulesetStatus, Scope, path_beneath_rules,
};

use super::rules::parts_without;
use super::{Access, Network, Rules};
use crate::base::process::Child;

/// That of Linux 6.2. Before it, any file could be truncated.
const OLDEST: ABI = ABI::V3;
const NEWEST: ABI = ABI::V10;
const DEVICES: [&str; 8] = [
    "/dev/null",
    "/dev/zero",
    "/dev/full",
    "/dev/random",
    "/dev/urandom",
    "/dev/ptmx",
    "/dev/pts",
    "/dev/shm",
];

pub fn is_available() -> bool {
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let handled = required.handle_access(AccessFs::from_all(OLDEST));
    handled.and_then(Ruleset::create).is_ok()
}

/// The same child, which can touch only what the rules allow.
pub fn restrict(rules: &Rules, child: Child) -> io::Result<Child> {
    let ruleset = ruleset(rules).map_err(io::Error::other)?;
    Ok(child.restricted(move || match ruleset.restrict_self() {
        Ok(status) if status.ruleset != RulesetStatus::NotEnforced => Ok(()),
        Ok(_) => Err(io::Error::other("Landlock is not enforced")),
        Err(error) => Err(io::Error::other(error)),
    }))
}

fn ruleset(rules: &Rules) -> Result<RulesetCreated, RulesetError> {
    let mut hidden = vec![Path::new("/dev")];
    let mut open = vec![Path::new("/")];
    let mut writable = Vec::from(DEVICES.map(Path::new));
    for (path, access) in rules.effective() {
        match access {
            Access::Private | Access::Hide => hidden.push(path),
            Access::Reveal | Access::ReadOnly => open.push(path),
            Access::Write => writable.push(path),
        }
    }
    let readable = open.into_iter().flat_map(|path| parts_without(path, &hidden));

    let everything = AccessFs::from_all(NEWEST);
    let reading = AccessFs::from_read(NEWEST) | AccessFs::ResolveUnix;
    let mut ruleset = Ruleset::default()
        .handle_access(everything)?
        .scope(Scope::from_all(NEWEST))?;
    // It tells ports apart but not hosts, so it cannot leave a command its loopback alone.
    if rules.network == Network::Closed {
        ruleset = ruleset.handle_access(AccessNet::from_all(NEWEST))?;
    }
    ruleset
        .create()?
        // Tools list each folder above their own, and a right to a folder holds for all below it.
        .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
        .add_rules(path_beneath_rules(readable, reading))?
        .add_rules(path_beneath_rules(writable, everything))
}
