//! Links the programs so that they start sooner on Linux. docs/speed.md says how much that saves.

use std::env;
use std::path::Path;
use std::process::Command;

/// The first glibc whose loader reads packed relocations.
const PACKED_RELOCATIONS_SINCE: [u32; 2] = [2, 36];

fn main() {
    println!("cargo::rerun-if-changed=src/build.rs");
    // Both choices ask this computer what it has, so neither is made for another target or another linker.
    let target = env::var("TARGET").unwrap_or_default();
    let is_native = env::var("HOST").is_ok_and(|host| host == target) && env::var_os("RUSTC_LINKER").is_none();
    if !is_native || !target.ends_with("-linux-gnu") {
        return;
    }
    if glibc_version().is_some_and(|version| version[..] >= PACKED_RELOCATIONS_SINCE[..]) {
        println!("cargo::rustc-link-arg-bins=-Wl,-z,pack-relative-relocs");
    }
    // With the unwinder linked in, the loader has one shared library fewer to open.
    let is_static = env::var("CARGO_CFG_TARGET_FEATURE").is_ok_and(|features| features.contains("crt-static"));
    if !is_static && output_of("cc", "-print-file-name=libgcc_eh.a").is_some_and(|path| Path::new(&path).is_absolute())
    {
        println!("cargo::rustc-link-arg-bins=-Wl,--push-state,--whole-archive,-l:libgcc_eh.a,--pop-state");
    }
}

fn glibc_version() -> Option<Vec<u32>> {
    let answer = output_of("getconf", "GNU_LIBC_VERSION")?;
    let numbers = answer.strip_prefix("glibc ")?.split('.');
    numbers.map(|number| number.parse().ok()).collect()
}

fn output_of(program: &str, argument: &str) -> Option<String> {
    let output = Command::new(program).arg(argument).output().ok()?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}
