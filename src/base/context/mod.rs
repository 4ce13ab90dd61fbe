//! All that an operation knows of its surroundings.
//!
//! A front end makes a [`Context`] and passes it to an operation. Nothing else reads the clock, the environment or
//! the working folder, so one process can run several operations at once, each with its own cancel token and sink.
//! The exception is redaction, which hides this process's home folder and every secret that it has met.

mod cancel;
mod clock;
mod locator;
mod variables;

use std::ffi::OsString;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::base::event::{Discard, Event, Sink};
use crate::base::hint::Hint;
use crate::base::time::Stamp;
pub use cancel::CancelToken;
pub use clock::Clock;
pub use locator::Locator;
pub use variables::Variables;

/// Cheap to clone. An open repository keeps the context that it was opened with.
#[derive(Clone)]
pub struct Context {
    pub locator: Locator,
    folder: Arc<Path>,
    variables: Arc<Variables>,
    clock: Clock,
    cancel: CancelToken,
    can_prompt: bool,
    serves_agent: bool,
    is_confining: bool,
    is_tracing: bool,
    sink: Arc<dyn Sink>,
}

impl Context {
    /// This process's folder, variables and clock. Nobody can be prompted, and events are dropped.
    pub fn of_process() -> Self {
        let folder = std::env::current_dir().unwrap_or_else(|_| ".".into());
        Self::new(
            &folder,
            Variables {
                is_inherited: true,
                ..Variables::default()
            },
        )
    }

    /// A debug build pins the clock when the variables have `SHADOW_TEST_NOW`.
    pub fn new(folder: &Path, variables: Variables) -> Self {
        let mut context = Self {
            locator: Locator::default(),
            folder: folder.into(),
            variables: Arc::new(variables),
            clock: Clock::System,
            cancel: CancelToken::default(),
            can_prompt: false,
            serves_agent: false,
            is_confining: false,
            is_tracing: false,
            sink: Arc::new(Discard),
        };
        context.is_tracing = context
            .var("SHADOW_LOG")
            .is_some_and(|level| level.eq_ignore_ascii_case("debug"));
        if cfg!(debug_assertions)
            && let Some(pinned) = context.var("SHADOW_TEST_NOW").as_deref().and_then(Stamp::read)
        {
            context.clock = Clock::pinned(pinned);
        }
        context
    }

    pub fn with_locator(&self, locator: Locator) -> Self {
        Self {
            locator,
            ..self.clone()
        }
    }

    pub fn with_folder(&self, folder: &Path) -> Self {
        Self {
            folder: folder.into(),
            ..self.clone()
        }
    }

    pub fn with_var(&self, name: &str, value: impl Into<OsString>) -> Self {
        let mut context = self.clone();
        Arc::make_mut(&mut context.variables)
            .added
            .insert(name.into(), value.into());
        context
    }

    pub fn with_cancel(&self, cancel: CancelToken) -> Self {
        Self { cancel, ..self.clone() }
    }

    pub fn with_sink(&self, sink: impl Sink + 'static) -> Self {
        Self {
            sink: Arc::new(sink),
            ..self.clone()
        }
    }

    /// The same context, with a person at the terminal whom git may ask for a password.
    pub fn with_prompts(&self) -> Self {
        Self {
            can_prompt: true,
            ..self.clone()
        }
    }

    /// The same context, for a front end that only agents call.
    pub fn serving_agent(&self) -> Self {
        Self {
            serves_agent: true,
            ..self.clone()
        }
    }

    pub fn serves_agent(&self) -> bool {
        self.serves_agent
    }

    /// The same context, for an operation that runs files which an engine may have written. Its set-ups, proofs and
    /// hooks are confined, unless the settings say otherwise.
    pub fn confining(&self) -> Self {
        Self {
            is_confining: true,
            ..self.clone()
        }
    }

    /// A front end for agents always is, since it may have rights that the agent's own sandbox withholds.
    pub fn is_confining(&self) -> bool {
        self.is_confining || self.serves_agent
    }

    /// The folder that the operation was started in.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// A path that the user typed, read from [`Context::folder`].
    pub fn absolute(&self, path: impl AsRef<Path>) -> PathBuf {
        self.folder.join(path)
    }

    pub fn can_prompt(&self) -> bool {
        self.can_prompt
    }

    pub fn cancel_token(&self) -> &CancelToken {
        &self.cancel
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancel.is_cancelled()
    }

    pub fn emit(&self, event: impl Into<Event>) {
        self.sink.receive(&event.into());
    }

    /// Says something worth knowing.
    pub fn note(&self, text: impl Into<Hint>) {
        self.emit(Event::Note(text.into()));
    }

    /// Says that something is wrong, though the operation goes on.
    pub fn warn(&self, text: impl Into<Hint>) {
        self.emit(Event::Warning(text.into()));
    }

    /// Says what is being done, if `SHADOW_LOG=debug` asks for that.
    pub fn trace(&self, text: impl FnOnce() -> String) {
        if self.is_tracing {
            self.emit(Event::Debug(text()));
        }
    }
}

/// A sink that wraps another passes events on to the outer context.
impl Sink for Context {
    fn receive(&self, event: &Event) {
        self.sink.receive(event);
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("folder", &self.folder)
            .finish_non_exhaustive()
    }
}
