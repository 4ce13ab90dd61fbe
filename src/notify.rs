//! How work in progress speaks to the user without knowing about the terminal.

/// Receives commentary. Results are returned as reports instead.
pub trait Notify: Sync {
    /// Something worth knowing.
    fn note(&self, text: &str);
    /// Something wrong that does not stop the command.
    fn warn(&self, text: &str);
    /// A child process's own output, as it arrives.
    fn relay(&self, bytes: &[u8]);
}
