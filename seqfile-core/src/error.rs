//! The one error type of all the seqfile crates.

use std::{fmt, io};

use crate::wording::{self, Setting};

/// The result of anything that can fail with an [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of thing went wrong.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A file, pipe or server failed.
    Io,
    /// The input ends too early.
    Truncated,
    /// The input breaks the rules of its format.
    Corrupt,
    /// The input disagrees with its `.crc` sidecar.
    Checksum,
    /// The input needs a version, codec, class or feature that is not available.
    Unsupported,
    /// Something is larger, or nested more deeply, than the limit allows.
    Limit,
    /// A value cannot be converted or stored without changing it.
    Value,
    /// Keys are out of order.
    Unsorted,
    /// Inputs or outputs that must agree do not.
    Mismatch,
    /// The output exists and may not be replaced.
    Exists,
    /// An option, pattern or expression is wrong.
    Usage,
}

/// A failure, with as much as is known of where it happened.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    /// How many bytes at the end of the message are hints.
    hints_size: usize,
    path: Option<String>,
    offset: Option<u64>,
    line: Option<u64>,
    record: Option<u64>,
    column: Option<String>,
    cause: Option<io::Error>,
    ways_out: Vec<Setting>,
}

impl Error {
    /// Makes an error that has no place yet.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Details {
            kind,
            message,
            path: None,
            offset: None,
            line: None,
            record: None,
            column: None,
            cause: None,
            hints_size: 0,
            ways_out: Vec::new(),
        }))
    }

    /// Makes an error of the kind [`ErrorKind::Corrupt`].
    pub fn corrupt(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Corrupt, message)
    }

    /// Makes an error of the kind [`ErrorKind::Value`].
    pub fn value(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Value, message)
    }

    /// Makes an error of the kind [`ErrorKind::Usage`].
    pub fn usage(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// Makes an error of the kind [`ErrorKind::Unsupported`].
    pub fn unsupported(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    /// What kind of thing went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The message without its ways out.
    pub fn bare_message(&self) -> &str {
        &self.0.message[..self.0.message.len() - self.0.hints_size]
    }

    /// The same failure as another kind.
    pub fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    /// The path or URL of the file.
    pub fn path(&self) -> Option<&str> {
        self.0.path.as_deref()
    }

    /// The byte offset in the file: of the record, or of the block that holds it.
    pub fn offset(&self) -> Option<u64> {
        self.0.offset
    }

    /// The line of a text file, from 1.
    pub fn line(&self) -> Option<u64> {
        self.0.line
    }

    /// The number of the record in its file or split, from 1.
    pub fn record(&self) -> Option<u64> {
        self.0.record
    }

    /// The column that it is about.
    pub fn column(&self) -> Option<&str> {
        self.0.column.as_deref()
    }

    /// The system's own name for the failure, if it came from the system.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.cause.as_ref().map(io::Error::kind)
    }

    /// The options that would avoid it, which the message names too.
    pub fn ways_out(&self) -> &[Setting] {
        &self.0.ways_out
    }

    /// Names the file, unless one is named already.
    pub fn in_file(mut self, path: impl fmt::Display) -> Self {
        self.0.path.get_or_insert_with(|| path.to_string());
        self
    }

    /// Sets the byte offset, unless one is set already.
    pub fn at_offset(mut self, offset: u64) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// Sets the line, unless one is set already.
    pub fn at_line(mut self, line: u64) -> Self {
        self.0.line.get_or_insert(line);
        self
    }

    /// Sets the record's number, unless one is set already.
    pub fn at_record(mut self, record: u64) -> Self {
        self.0.record.get_or_insert(record);
        self
    }

    /// Names the column in front of the message, unless one is named already.
    pub fn in_column(mut self, name: &str) -> Self {
        if self.0.column.is_some() {
            return self;
        }
        self.0.column = Some(name.into());
        self.context(format_args!("column {name}"))
    }

    /// Puts what was being handled, such as a field's name, in front of the message.
    pub fn context(mut self, context: impl fmt::Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Puts the way out after the message.
    pub fn hint(mut self, hint: impl fmt::Display) -> Self {
        let hint = format!("; {hint}");
        self.0.message.push_str(&hint);
        self.0.hints_size += hint.len();
        self
    }

    /// Like [`hint`](Self::hint), for a way out that names options, as `{option}` or `{option=value}`.
    pub fn suggest(mut self, template: &str) -> Self {
        let (hint, settings) = wording::expand(template);
        self.0.ways_out.extend(settings);
        self.hint(hint)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(path) = self.path() {
            write!(f, "{path}: ")?;
        }

        let places = [("line", self.line()), ("record", self.record()), ("byte offset", self.offset())];
        let places: Vec<_> =
            places.iter().filter_map(|(name, at)| at.map(|at| format!("{name} {at}"))).collect();
        if !places.is_empty() {
            write!(f, "{}: ", places.join(", "))?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        // The message holds the cause's own text already.
        self.0.cause.as_ref()?.source()
    }
}

impl From<io::Error> for Error {
    /// An error of ours that travelled through `Read` or `Write` comes back as it was.
    fn from(error: io::Error) -> Self {
        error.downcast::<Self>().unwrap_or_else(|cause| {
            let kind = match cause.kind() {
                io::ErrorKind::UnexpectedEof => ErrorKind::Truncated,
                io::ErrorKind::InvalidData => ErrorKind::Corrupt,
                _ => ErrorKind::Io,
            };
            let mut error = Self::new(kind, &cause);
            error.0.cause = Some(cause);
            error
        })
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::new(error.io_kind().unwrap_or(io::ErrorKind::Other), error)
    }
}
