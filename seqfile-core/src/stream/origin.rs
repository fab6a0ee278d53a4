//! Where records come from.

use std::sync::Arc;

use crate::Error;

/// Where a batch's records come from, for messages and for filters that count.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    name: Option<Arc<str>>,
    pub(super) place: Place,
    pub(super) first_record: u64,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) enum Place {
    #[default]
    Unknown,
    Offset(u64),
    Line(u64),
}

impl Origin {
    /// Records from the input `name`, with `first_record` others before them in their file or split.
    pub fn new(name: impl Into<Arc<str>>, first_record: u64) -> Self {
        Self { name: Some(name.into()), place: Place::Unknown, first_record }
    }

    /// Records that come from no one input, such as those of a join, with `first_record` others before them.
    pub fn unnamed(first_record: u64) -> Self {
        Self { first_record, ..Self::default() }
    }

    /// Says that the batch starts at this byte offset.
    pub fn at_offset(self, offset: u64) -> Self {
        Self { place: Place::Offset(offset), ..self }
    }

    /// Says that the batch starts at this line, counted from 1.
    pub fn at_line(self, line: u64) -> Self {
        Self { place: Place::Line(line), ..self }
    }

    /// The path or URL of the input.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The input alone.
    pub(super) fn without_place(&self) -> Self {
        Self { place: Place::Unknown, ..self.clone() }
    }

    /// Adds the input's name, and the place that is `distance` bytes or lines into the batch.
    pub(super) fn locate(&self, error: Error, distance: u64) -> Error {
        // An error that names a file already is about that one.
        let Some(name) = self.name.as_ref().filter(|_| error.path().is_none()) else { return error };
        match self.place {
            Place::Unknown => error.in_file(name),
            Place::Offset(offset) => error.in_file(name).at_offset(offset + distance),
            Place::Line(line) => error.in_file(name).at_line(line + distance),
        }
    }
}
