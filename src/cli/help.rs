//! The definition of the command line, as it is parsed and as help shows it.

use std::ffi::OsString;

use clap::CommandFactory;

/// Parses the arguments of the program that the user calls `program`.
pub fn parse(words: &[OsString], program: &'static str) -> Result<clap::ArgMatches, clap::Error> {
    super::Cli::command().bin_name(program).try_get_matches_from(words)
}
