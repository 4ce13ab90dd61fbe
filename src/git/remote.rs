//! Which remote holds the board, and how it is named to people.

use std::fmt;

use gix::bstr::ByteSlice;
use gix::url::Scheme;

use super::Repo;
use super::program::without_secrets;
use crate::base::text;

/// A remote's name in git config.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Remote(pub(super) String);

impl Remote {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&text::bounded(&self.0, 100))
    }
}

/// Who decides claims in this clone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RemoteChoice {
    /// There is no remote, or `shadow.remote` is `none`.
    Local,
    Remote(Remote),
    /// `shadow.remote` names a remote that does not exist.
    Missing(String),
    /// There are several, none is `origin`, and `shadow.remote` does not choose.
    Unclear(Vec<Remote>),
}

impl RemoteChoice {
    pub fn remote(&self) -> Option<&Remote> {
        match self {
            Self::Remote(remote) => Some(remote),
            Self::Local | Self::Missing(_) | Self::Unclear(_) => None,
        }
    }
}

impl Repo {
    /// The remotes that have a URL.
    pub fn remotes(&self) -> Vec<Remote> {
        let names = self.gix.remote_names();
        let remotes = names
            .iter()
            .filter_map(|name| name.to_str().ok())
            .map(|name| Remote(name.to_owned()));
        remotes.filter(|remote| self.url(remote).is_some()).collect()
    }

    /// `shadow.remote`, else `origin`, else the only remote. It never depends on the branch.
    pub fn board_remote(&self) -> RemoteChoice {
        let remotes = self.remotes();
        let named = |name: &str| {
            remotes
                .iter()
                .find(|remote| remote.0 == name)
                .cloned()
                .map(RemoteChoice::Remote)
        };
        match self.config("shadow.remote").filter(|name| !name.is_empty()) {
            Some(name) if name.eq_ignore_ascii_case("none") => RemoteChoice::Local,
            Some(name) => named(&name).unwrap_or(RemoteChoice::Missing(name)),
            None => named("origin").unwrap_or_else(|| match remotes.as_slice() {
                [] => RemoteChoice::Local,
                [only] => RemoteChoice::Remote(only.clone()),
                _ => RemoteChoice::Unclear(remotes.clone()),
            }),
        }
    }

    fn url(&self, remote: &Remote) -> Option<String> {
        let first = |key| {
            self.config_all(&format!("remote.{}.{key}", remote.0))
                .into_iter()
                .next()
        };
        first("url").or_else(|| first("pushurl"))
    }

    /// A remote's URL without user, password or query, on one line.
    pub fn shown_url(&self, remote: &Remote) -> String {
        text::bounded(&public(&self.url(remote).unwrap_or_default()), 200)
    }

    /// The remote that says which project this is: `origin`, else the board's, else any.
    pub fn origin(&self) -> Option<Remote> {
        let remotes = self.remotes();
        let origin = remotes.iter().find(|remote| remote.0 == "origin").cloned();
        origin
            .or_else(|| self.board_remote().remote().cloned())
            .or_else(|| remotes.into_iter().next())
    }

    /// What all clones of one origin have in common, however they spell it; else this clone's git folder.
    pub fn identity(&self) -> String {
        let Some(url) = self.origin().and_then(|origin| self.url(&origin)) else {
            return self.common_dir().to_string_lossy().into_owned();
        };
        let url = public(&url);
        host_and_path(&url).unwrap_or_else(|| {
            let path = self.main_root().join(url.strip_prefix("file://").unwrap_or(&url));
            let path = path
                .canonicalize()
                .or_else(|_| path.with_added_extension("git").canonicalize())
                .unwrap_or(path);
            without_suffix(&path.to_string_lossy()).to_owned()
        })
    }
}

/// The URL without what may be secret. The user of `git@host:path` goes as well.
fn public(url: &str) -> String {
    without_secrets(url).unwrap_or_else(|| {
        let before_path = url.split('/').next().unwrap_or_default();
        match before_path.rfind('@').filter(|&at| before_path[at..].contains(':')) {
            Some(at) => url[at + 1..].to_owned(),
            None => url.to_owned(),
        }
    })
}

/// `host/path` for a URL of another machine. The port is left out, since ssh and HTTP differ in it.
///
/// Entity ids are hashes of this, so its spelling must never change.
fn host_and_path(url: &str) -> Option<String> {
    let url = gix::url::parse(url).ok()?;
    let path = text::from_bytes(url.original_path());
    let (host, path) = match &url.scheme {
        Scheme::File => return None,
        Scheme::Helper(_) if path.contains("://") => return host_and_path(&path),
        Scheme::Helper(_) | Scheme::Ext => (url.scheme.as_str(), format!(":{path}")),
        _ => (url.host().unwrap_or_default(), path.trim_start_matches('/').to_owned()),
    };
    Some(format!("{}/{}", host.to_lowercase(), without_suffix(&path)))
}

fn without_suffix(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    path.strip_suffix(".git").unwrap_or(path).trim_end_matches('/')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_origin_are_one_identity() {
        for url in [
            "https://example.com/team/app",
            "https://me:pw@Example.com:443/team/app.git/",
            "git@example.com:team/app.git",
            "ssh://git@example.com:2222/team/app.git",
        ] {
            assert_eq!(host_and_path(&public(url)).unwrap(), "example.com/team/app", "{url}");
        }
        // As the first release spelled them.
        for (url, identity) in [
            ("https://example.com/my%20team/App", "example.com/my%20team/App"),
            ("ssh://example.com/my%20team/app", "example.com/my%20team/app"),
            ("https://example.com", "example.com/"),
            ("ssh://[::1]:22/~me/app.git", "[::1]/~me/app"),
            ("git+ssh://example.com/app", "example.com/app"),
            ("Alias:/srv/app.git", "alias/srv/app"),
            ("hg::https://example.com/app", "example.com/app"),
            ("codecommit::us-east-1://app", "app/"),
            ("keybase://team/acme/app", "team/acme/app"),
            ("gcrypt::/srv/app.git", "gcrypt/:/srv/app"),
        ] {
            assert_eq!(host_and_path(&public(url)).as_deref(), Some(identity), "{url}");
        }
        for path in ["/srv/a:b.git", "../app", "file:///srv/app"] {
            assert_eq!(host_and_path(&public(path)), None, "{path}");
        }
    }
}
