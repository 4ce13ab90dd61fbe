//! Puts our entries into a JSON settings file, and takes them out. Other entries and comments keep their bytes.
//!
//! An entry of ours that is already there is left as it is, so the user may adjust it.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::files::{Error, split_bom};

/// The MCP server's name in every program.
pub const SERVER: &str = "shadow";
const SERVERS: &str = "mcpServers";
const HOOKS: &str = "hooks";
const VERSION: &str = "version";
const PERMISSIONS: &str = "permissions";
const FOLDERS: &str = "additionalDirectories";

/// What we keep in one file.
#[derive(Clone, Debug)]
pub enum Entries {
    /// For each event's name, the item to add to its list. `version` is the file format's, where it needs one.
    Hooks {
        version: Option<u8>,
        items: Vec<(&'static str, Value)>,
        /// A folder outside the project, in which Claude Code may then work.
        folder: Option<&'static str>,
    },
    Server(Value),
}

impl Entries {
    pub fn put(&self, old: &[u8]) -> Result<Vec<u8>, Error> {
        let (bom, text) = split_bom(old)?;
        let file = parse(text)?;
        let top = file.object_value_or_create().ok_or_else(|| taken("top level"))?;
        match self {
            Self::Hooks { version, items, folder } => {
                if let Some(version) = version.filter(|_| top.get(VERSION).is_none()) {
                    top.append(VERSION, input(&version.into()));
                }
                let events = top.object_value_or_create(HOOKS).ok_or_else(|| taken(HOOKS))?;
                for (event, item) in items {
                    let list = events.array_value_or_create(event).ok_or_else(|| taken(event))?;
                    if !has_our_hook(&list) {
                        list.append(input(item));
                    }
                }
                if let Some(folder) = folder {
                    add_folder(&top, folder)?;
                }
            }
            Self::Server(server) => {
                let servers = top.object_value_or_create(SERVERS).ok_or_else(|| taken(SERVERS))?;
                match servers.get(SERVER) {
                    None => drop(servers.append(SERVER, input(server))),
                    Some(_) if has_our_server(&servers) => {}
                    Some(_) => return Err(taken(SERVER)),
                }
            }
        }
        Ok(format!("{bom}{file}").into_bytes())
    }

    /// Also takes out each list and object that this empties. `None` if nothing of the user's is left.
    pub fn remove(&self, old: &[u8]) -> Result<Option<Vec<u8>>, Error> {
        let (bom, text) = split_bom(old)?;
        let file = parse(text)?;
        let Some(top) = file.object_value() else {
            return Ok(Some(old.to_vec()));
        };
        let key = match self {
            Self::Hooks { .. } => HOOKS,
            Self::Server(_) => SERVERS,
        };
        let Some(section) = top.object_value(key) else {
            return Ok(Some(old.to_vec()));
        };
        match self {
            Self::Hooks { folder, .. } => {
                remove_hooks(&section);
                folder.and_then(|folder| remove_folder(&top, folder));
            }
            Self::Server(_) if has_our_server(&section) => remove_key(&section, SERVER),
            Self::Server(_) => {}
        }
        if file.to_string() == text {
            return Ok(Some(old.to_vec()));
        }
        if section.properties().is_empty() {
            remove_key(&top, key);
        }
        let rest = file.to_string();
        let bare: String = rest.split_whitespace().collect();
        let is_empty = ["{}", "{\"version\":1}"].contains(&bare.as_str());
        Ok((!is_empty).then(|| format!("{bom}{rest}").into_bytes()))
    }
}

/// JSON, with the comments and trailing commas that editors allow in settings.
fn parse(text: &str) -> Result<CstRootNode, Error> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    CstRootNode::parse(text, &options).map_err(|error| Error::Unparsed { why: error.to_string() })
}

fn taken(key: &str) -> Error {
    Error::Taken { key: key.to_owned() }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => CstInputValue::Bool(*value),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(key, value)| (key.clone(), input(value))).collect())
        }
    }
}

fn remove_key(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key) {
        property.remove();
    }
}

fn add_folder(top: &CstObject, folder: &str) -> Result<(), Error> {
    let permissions = top
        .object_value_or_create(PERMISSIONS)
        .ok_or_else(|| taken(PERMISSIONS))?;
    let list = permissions
        .array_value_or_create(FOLDERS)
        .ok_or_else(|| taken(FOLDERS))?;
    if find_text(&list, folder).is_none() {
        list.append(input(&folder.into()));
    }
    Ok(())
}

/// `None` if it is not there.
fn remove_folder(top: &CstObject, folder: &str) -> Option<()> {
    let permissions = top.object_value(PERMISSIONS)?;
    let list = permissions.array_value(FOLDERS)?;
    find_text(&list, folder)?.remove();
    if list.elements().is_empty() {
        remove_key(&permissions, FOLDERS);
    }
    if permissions.properties().is_empty() {
        remove_key(top, PERMISSIONS);
    }
    Some(())
}

fn find_text(list: &CstArray, text: &str) -> Option<CstNode> {
    let text_of = |item: &CstNode| item.as_string_lit()?.decoded_value().ok();
    list.elements()
        .into_iter()
        .find(|item| text_of(item).as_deref() == Some(text))
}

fn command_of(entry: &CstObject) -> Option<String> {
    entry.get("command")?.value()?.as_string_lit()?.decoded_value().ok()
}

fn has_our_server(servers: &CstObject) -> bool {
    let command = servers.object_value(SERVER).and_then(|server| command_of(&server));
    command.is_some_and(|command| command.ends_with("git-shadow"))
}

fn is_our_hook(item: &CstNode) -> bool {
    let command = item.as_object().and_then(|hook| command_of(&hook));
    command.is_some_and(|command| command.contains("git-shadow hook "))
}

/// In Claude Code and Codex, an event's item is a group with a list of its own.
fn group_of(item: &CstNode) -> Option<CstArray> {
    item.as_object()?.array_value(HOOKS)
}

fn has_our_hook(list: &CstArray) -> bool {
    let has_it = |item: &CstNode| is_our_hook(item) || group_of(item).is_some_and(|group| has_our_hook(&group));
    list.elements().iter().any(has_it)
}

fn remove_hooks(events: &CstObject) {
    for event in events.properties() {
        if let Some(list) = event.array_value().filter(has_our_hook) {
            remove_from(&list);
            if list.elements().is_empty() {
                event.remove();
            }
        }
    }
}

fn remove_from(list: &CstArray) {
    for item in list.elements() {
        if is_our_hook(&item) {
            item.remove();
        } else if let Some(group) = group_of(&item).filter(has_our_hook) {
            remove_from(&group);
            if group.elements().is_empty() {
                item.remove();
            }
        }
    }
}
