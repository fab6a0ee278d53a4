//! The warning of a writer that nobody finished.

use crate::Result;

/// Warns when it is dropped, if the last thing that the caller heard was that a record was written.
///
/// A writer that is used as a [`Sink`](crate::stream::Sink) notes nothing here, since a job that fails for any reason
/// drops its sinks on purpose, and reports the reason itself.
pub(super) struct Reminder {
    name: String,
    is_due: bool,
}

impl Reminder {
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), is_due: false }
    }

    /// Passes on the result of writing a record. A caller who gets an error needs no warning on top of it.
    #[inline]
    pub fn note(&mut self, written: Result<()>) -> Result<()> {
        self.is_due = written.is_ok();
        written
    }

    pub fn cancel(&mut self) {
        self.is_due = false;
    }
}

impl Drop for Reminder {
    fn drop(&mut self) {
        if self.is_due && !std::thread::panicking() {
            log::warn!("{}: the writer was dropped without `finish`, so its records are lost", self.name);
        }
    }
}
