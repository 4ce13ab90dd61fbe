//! The `shadow` program.

fn main() -> std::process::ExitCode {
    git_shadow::main()
}
