//! Keeps our server's table as a marked block of Codex's `config.toml`, so that every other byte stays.

use std::path::Path;

use toml_edit::{DocumentMut, Item};

use super::files::{Error, split_bom};
use super::json::SERVER;
use crate::base::error::Result;
use crate::install::hooks::block::HASH;

const SERVERS: &str = "mcp_servers";

/// A table for our server that the user wrote outside the block is left as it is.
pub fn put(old: Option<&[u8]>, table: &str, path: &Path) -> Result<Vec<u8>> {
    let bytes = old.unwrap_or_default();
    let settings = parse(bytes)?;
    let server = settings.get(SERVERS).and_then(|servers| servers.get(SERVER));
    if let (Some(server), false) = (server, has_block(bytes, path)?) {
        let command = server.get("command").and_then(Item::as_str);
        if command.is_some_and(|command| command.ends_with("git-shadow")) {
            return Ok(bytes.to_vec());
        }
        return Err(taken(format!("{SERVERS}.{SERVER}")).into());
    }
    let new = HASH.put(old, table, path)?;
    // A table that was written inline cannot be added to further down.
    parse(&new).map_err(|_| taken(SERVERS.to_owned()))?;
    Ok(new)
}

/// Fails if the file does not parse, or if someone has put another table inside the block.
pub fn has_block(bytes: &[u8], path: &Path) -> Result<bool> {
    parse(bytes)?;
    let Some(span) = HASH.find(bytes, path)? else {
        return Ok(false);
    };
    let block = parse(&bytes[span])?;
    let servers = block.get(SERVERS).and_then(Item::as_table_like);
    let mut tables = block
        .iter()
        .chain(servers.into_iter().flat_map(|servers| servers.iter()));
    match tables.find(|(key, _)| ![SERVERS, SERVER].contains(key)) {
        Some((key, _)) => Err(Error::InOurBlock { key: key.to_owned() }.into()),
        None => Ok(true),
    }
}

fn parse(bytes: &[u8]) -> Result<DocumentMut, Error> {
    let (_, text) = split_bom(bytes)?;
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        Error::Unparsed {
            why: format!("{} on line {}", error.message(), before.split('\n').count()),
        }
    })
}

fn taken(key: String) -> Error {
    Error::Taken { key }
}
