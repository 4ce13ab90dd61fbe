//! Picks the secrets out of variables and private files. Most of an `.env` is ports, hosts and switches, and to mask
//! those would garble every prompt.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::Path;

use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use super::Values;
use crate::base::{fs, text};

/// A larger file is data, such as a database or a model.
const MOST_FILE_BYTES: u64 = 256 << 10;
/// How many entries of a folder are looked at, the nearest first.
const MOST_ENTRIES: usize = 200;

/// A name holds a secret if one of its words ends so.
const SECRET_ENDINGS: &str = "KEY KEYS TOKEN SECRET PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS";
/// The same for whole words.
const SECRET_WORDS: &str = "PASS PWD PW AUTH PAT SALT";
/// A name that ends in one of these says something about a secret, or has nothing to do with one.
const PLAIN_LAST_WORDS: &str = "ENV ENVIRONMENT HOST HOSTNAME PORT NAME USER USERNAME EMAIL ID REGION ZONE BUCKET \
    DOMAIN MODEL VERSION IMAGE LEVEL MODE TYPE METHOD PROVIDER DRIVER ALGORITHM HEADER PREFIX TTL DIR PATH FILE SOCK \
    COMMAND TZ TIMEZONE LOCALE DB DATABASE";
/// Passwords that every example has.
const WELL_KNOWN: &str = "password postgres changeme change-me change_me example localhost development undefined \
    disabled required minioadmin";

/// Which values of a source count as secrets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Suspicion {
    /// Those under a secret's name, and the passwords in URLs.
    Named,
    /// Also any that is not plainly something else. This is for a file that the user singled out as private.
    Any,
}

impl Values {
    pub fn of_variables(variables: impl IntoIterator<Item = (OsString, OsString)>) -> Self {
        let mut values = Self::default();
        for (name, value) in variables {
            if let (Some(name), Some(value)) = (name.to_str(), value.to_str()) {
                let source = format!("the value of ${}", text::bounded(name, 60));
                values.add(name, value, Suspicion::Named, &source);
            }
        }
        values
    }

    /// Adds the secrets of a file, or of a folder's files. What cannot be read cannot have been copied either.
    pub fn add_path(&mut self, root: &Path, path: &str) {
        let top = root.join(path);
        let mut waiting = VecDeque::from([top.clone()]);
        for _ in 0..MOST_ENTRIES {
            let Some(next) = waiting.pop_front() else { return };
            if next.is_dir() {
                waiting.extend(fs::entries(&next).take(MOST_ENTRIES).map(|entry| entry.path()));
            } else if next.is_file()
                && let Ok(Some(bytes)) = fs::read(&next, MOST_FILE_BYTES)
            {
                let suspicion = if next == top { Suspicion::Any } else { Suspicion::Named };
                self.add_file(&fs::shown(root, &next), &text::from_bytes(&bytes), suspicion);
            }
        }
    }

    fn add_file(&mut self, path: &str, content: &str, suspicion: Suspicion) {
        let source = format!("a value from {}", text::bounded(path, 200));
        let json = CstRootNode::parse(content, &Default::default()).ok();
        if let Some(json @ Value::Object(_)) = json.and_then(|root| root.to_serde_value()) {
            return self.add_json("", &json, suspicion, &source);
        }
        for line in content.split(['\r', '\n']) {
            // A line that was commented out often holds the other environment's key.
            let line = line.trim_start_matches(['#', ' ', '\t']).trim_end();
            match assignment(line) {
                Some((name, value)) => self.add(name, value, suspicion, &source),
                // A key file has nothing but the key.
                None if !line.contains(' ') => self.add(path, line.trim_matches('"'), suspicion, &source),
                None => {}
            }
        }
    }

    fn add_json(&mut self, name: &str, json: &Value, suspicion: Suspicion, source: &str) {
        match json {
            Value::String(value) => self.add(name, value, suspicion, source),
            Value::Array(items) => {
                for item in items {
                    self.add_json(name, item, suspicion, source);
                }
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    self.add_json(name, field, suspicion, source);
                }
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    /// A value of several lines, such as a private key, is known line by line.
    fn add(&mut self, name: &str, value: &str, suspicion: Suspicion, source: &str) {
        for line in value.replace("\\n", "\n").lines() {
            for secret in secrets_in(name, line.trim(), suspicion) {
                self.0.insert(secret.to_owned(), source.to_owned());
            }
        }
    }
}

/// The name and the value of `NAME=value`, `export NAME="value"` or `name: value`, without quotes or a comment.
fn assignment(line: &str) -> Option<(&str, &str)> {
    let separates = |&(at, mark): &(usize, &str)| mark == "=" || line[at + 1..].starts_with(char::is_whitespace);
    let (at, _) = line.match_indices(['=', ':']).find(separates)?;
    let name = line[..at].split_whitespace().next_back()?;
    let rest = line[at + 1..].trim();
    // Base64 ends in `=`.
    if rest.trim_matches('=').is_empty() && name.len() > 40 {
        return None;
    }
    let value = match rest.chars().next() {
        Some(quote @ ('"' | '\'' | '`')) => rest[1..].split(quote).next(),
        _ => rest.split(" #").next(),
    };
    Some((name, value?))
}

/// The parts of one value that are secret.
fn secrets_in<'a>(name: &str, value: &'a str, suspicion: Suspicion) -> Vec<&'a str> {
    let kind = Name::of(name);
    if let Some((_, address)) = value.split_once("://") {
        let login = address.rsplit_once('@').map_or("", |(login, _)| login);
        let password = login.split_once(':').map(|(_, password)| password);
        // A webhook's or a DSN's secret is a part of its address.
        let may_hide_one = suspicion == Suspicion::Any || kind == Name::Secret;
        let parts = address.split(|c: char| !c.is_ascii_alphanumeric());
        let tokens = parts.filter(|part| may_hide_one && part.len() >= 20 && has_letter_and_digit(part));
        return tokens.chain(password.filter(|word| could_be_secret(word))).collect();
    }
    let is_secret = match kind {
        Name::Secret => true,
        Name::Plain => false,
        Name::Other => suspicion == Suspicion::Any && value.len() >= 12 && !is_words_or_address(value),
    };
    if is_secret && could_be_secret(value) {
        vec![value]
    } else {
        Vec::new()
    }
}

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Name {
    Secret,
    Plain,
    Other,
}

impl Name {
    fn of(name: &str) -> Self {
        let name = name.to_ascii_uppercase();
        let words: Vec<_> = name
            .split(|c: char| !c.is_ascii_alphabetic())
            .filter(|word| !word.is_empty())
            .collect();
        let is_plain = name == "PWD"
            || name.starts_with("GIT_CONFIG_KEY_")
            || words.iter().any(|word| is_among(word, "PUBLIC PUBLISHABLE"))
            || words.last().is_some_and(|last| is_among(last, PLAIN_LAST_WORDS));
        let is_secret_word = |word: &&str| {
            is_among(word, SECRET_WORDS) || SECRET_ENDINGS.split(' ').any(|ending| word.ends_with(ending))
        };
        if is_plain {
            Self::Plain
        } else if words.iter().any(is_secret_word) {
            Self::Secret
        } else {
            Self::Other
        }
    }
}

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed.eq_ignore_ascii_case(word))
}

fn has_letter_and_digit(value: &str) -> bool {
    value.contains(char::is_alphabetic) && value.contains(char::is_numeric)
}

/// A phrase, a host's name or an e-mail address.
fn is_words_or_address(value: &str) -> bool {
    let ends_like_a_host = value
        .rsplit_once('.')
        .is_some_and(|(_, last)| last.len() <= 9 && last.chars().all(|c| c.is_ascii_lowercase()));
    value.contains(' ') || ends_like_a_host
}

/// False for what is too short to tell from other text, and for a path, a placeholder or the frame of a key.
fn could_be_secret(value: &str) -> bool {
    let least = if has_letter_and_digit(value) { 6 } else { 8 };
    let starts_with = |starts: &[&str]| starts.iter().any(|start| value.starts_with(start));
    // Base64 may start with a slash too, but has long stretches without one.
    let is_path = starts_with(&["/", "./", "../", "~/"])
        && value
            .split(['/', '-', '_', '.'])
            .all(|part| part.len() < 16 || !has_letter_and_digit(part));
    let is_placeholder = starts_with(&["${", "$(", "<", "your-", "your_", "YOUR_", "xxxx", "-----"]);
    value.len() >= least && !is_path && !is_placeholder && !is_among(value, WELL_KNOWN)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of_file(path: &str, content: &str) -> Vec<String> {
        let mut values = Values::default();
        values.add_file(path, content, Suspicion::Any);
        values.0.into_keys().collect()
    }

    #[test]
    fn each_way_to_write_a_secret_is_read() {
        for (line, secret) in [
            ("DB_PASSWORD=hunter2", "hunter2"),
            ("export PGPASSWORD=\"open sesame\" # staging", "open sesame"),
            ("PORT=25\rSMTP_PASS = 'swordfish'\r", "swordfish"),
            ("# OLD_TOKEN=swordfish # until May", "swordfish"),
            ("  apiKey: swordfish", "swordfish"),
            ("//registry.example/:_authToken=swordfish", "swordfish"),
            (r#"{"db":{"password":"swordfish","port":5432,}} // ours"#, "swordfish"),
            ("DATABASE_URL=postgres://app:sword@fish@db/main", "sword@fish"),
            (
                "HOOK=https://example.com/T1/a1B2c3D4e5F6g7H8i9J0",
                "a1B2c3D4e5F6g7H8i9J0",
            ),
            ("ACME=correct-horse-battery", "correct-horse-battery"),
            ("AWS_SECRET=/a1B2c3D4e5F6g7H8i9/J0", "/a1B2c3D4e5F6g7H8i9/J0"),
            (
                "-----BEGIN A KEY-----\nMIIa1B2c3D4e5F6\n-----END A KEY-----",
                "MIIa1B2c3D4e5F6",
            ),
        ] {
            assert_eq!(of_file("private", line), [secret], "{line}");
        }
        assert_eq!(of_file("config/master.key", "a1b2c3d4\n"), ["a1b2c3d4"]);
    }

    #[test]
    fn ordinary_settings_are_no_secrets() {
        let settings = "# The settings for this computer\nNODE_ENV=development\nPORT=3000\nAWS_REGION=ap-southeast-2\n\
            API_URL=http://localhost:3000/v1\nDATABASE_URL=postgres://postgres:postgres@db/app\nAPP_NAME=lantern-search\n\
            TOKEN_TTL=31536000\nMAX_TOKENS=10000000\nAPI_KEY=your-key-here\nSECRET=${OTHER_SECRET}\nEMPTY_KEY=\n\
            TLS_KEY=./certs/dev.key\nSUPPORT=help@example.com\nTITLE=\"Search, offline\"\nNEXT_PUBLIC_KEY=a1B2c3D4e5F6\n";
        assert_eq!(of_file(".env", settings), [""; 0]);
    }

    #[test]
    fn only_a_name_or_a_login_makes_a_variable_secret() {
        let variables = [
            ("PWD", "/srv/a1B2c3D4e5F6g7H8i9"),
            ("SSH_AUTH_SOCK", "/tmp/ssh-a1B2c3D4e5F6g7H8i9/agent"),
            ("GIT_CONFIG_KEY_0", "safe.directory"),
            ("GITHUB_SHA", "9fceb02d0ae598e95dc970b74767f19372d61af8"),
            ("HTTPS_PROXY", "http://me:swordfish@proxy:8080"),
            ("MYSQL_PWD", "hunter22"),
        ];
        let values = Values::of_variables(variables.map(|(name, value)| (name.into(), value.into())));
        assert_eq!(values.0.into_keys().collect::<Vec<_>>(), ["hunter22", "swordfish"]);
    }
}
