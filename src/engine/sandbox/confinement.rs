//! Whether commands are confined, and what the user has opened to them.

use std::path::PathBuf;

use crate::base::context::Context;
use crate::config::Settings;

/// Names more writable folders on one computer, separated as in PATH.
const WRITABLE_VAR: &str = "SHADOW_WRITABLE";

/// What a confined command may reach beyond its checkout, its toolchains and its caches.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Confinement {
    pub readable: Vec<PathBuf>,
    pub writable: Vec<PathBuf>,
    /// Hidden besides the home folder and the repository's other checkouts.
    pub hidden: Vec<PathBuf>,
    /// Patterns of the variables that it gets although they may hold a secret.
    pub variables: Vec<String>,
    /// For all but a set-up, which may always download.
    pub network: Network,
    /// Hides only the logins in the home folder, and leaves tools to the user's caches, which they cannot write.
    pub shows_home: bool,
    /// For a command that runs in the user's own checkout.
    pub protects_checkout: bool,
}

/// From the least to the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Network {
    /// As `Loopback`, but where a command cannot have a loopback of its own, it gets no network at all.
    Closed,
    #[default]
    Loopback,
    Open,
}

impl Confinement {
    /// How commands run under several copies of the settings. `None` means with the user's rights.
    ///
    /// Work may change one copy, so any copy can ask for confinement, and only what all that ask for it open is open.
    /// A copy that says nothing asks for it if the context [is confining](Context::confining).
    pub fn of<'a>(
        context: &Context,
        in_use: &Settings,
        others: impl IntoIterator<Item = &'a Settings>,
    ) -> Option<Self> {
        let asks = |settings: &Settings| settings.run_sandbox_proofs().unwrap_or(context.is_confining());
        let mut is_asked = asks(in_use);
        let mut confinement = Self::opened_by(context, in_use);
        for settings in others.into_iter().filter(|settings| asks(settings)) {
            is_asked = true;
            confinement.narrow_to(&Self::opened_by(context, settings));
        }
        is_asked.then_some(confinement)
    }

    /// For commands that are confined whatever `run.sandbox-proofs` says.
    pub fn opened_by(context: &Context, settings: &Settings) -> Self {
        let home = context.home();
        let mut writable = settings.run_writable(home.as_deref());
        if let Some(list) = context.var_os(WRITABLE_VAR) {
            writable.extend(std::env::split_paths(&list).filter(|path| path.is_absolute()));
        }
        Self {
            readable: settings.run_readable(home.as_deref()),
            writable,
            variables: settings.run_env().to_vec(),
            network: if settings.run_proof_network() {
                Network::Open
            } else {
                Network::Loopback
            },
            ..Self::default()
        }
    }

    /// For an engine's work. After a set-up that had the user's rights, what it installed is in their home folder.
    pub fn of_engine(context: &Context, settings: &Settings) -> Self {
        Self::of(context, settings, []).unwrap_or_else(|| Self {
            shows_home: true,
            ..Self::opened_by(context, settings)
        })
    }

    fn narrow_to(&mut self, other: &Self) {
        self.readable.retain(|path| other.readable.contains(path));
        self.writable.retain(|path| other.writable.contains(path));
        self.variables.retain(|name| other.variables.contains(name));
        self.network = self.network.min(other.network);
    }

    /// The paths that the user opened.
    pub(super) fn named(&self) -> impl Iterator<Item = &PathBuf> {
        self.readable.iter().chain(&self.writable)
    }
}
