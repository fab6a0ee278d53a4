//! Where records come from.

use std::sync::Arc;

use crate::Error;

/// Where a batch's records come from, for messages and for filters that count.
#[derive(Debug, Clone, Default)]
pub struct Origin {
    name: Option<Arc<str>>,
    pub(super) start: Start,
    pub(super) first_record: u64,
}

/// Where a record is, from the [`Origin`] of its batch.
#[derive(Debug, Clone, Copy)]
pub struct Place {
    /// How many records of the batch came before it, dropped ones included.
    pub index: u32,
    /// How many bytes or lines further on it starts.
    pub distance: u32,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) enum Start {
    #[default]
    Unknown,
    Offset(u64),
    Line(u64),
}

impl Origin {
    /// Records from the input `name`, with `first_record` others before them in their file or split.
    pub fn new(name: impl Into<Arc<str>>, first_record: u64) -> Self {
        Self { name: Some(name.into()), start: Start::Unknown, first_record }
    }

    /// Records that come from no one input, such as those of a join, with `first_record` others before them.
    pub fn unnamed(first_record: u64) -> Self {
        Self { first_record, ..Self::default() }
    }

    /// Says how many records came before the batch.
    pub fn after(self, first_record: u64) -> Self {
        Self { first_record, ..self }
    }

    /// Says that the batch starts at this byte offset.
    pub fn at_offset(self, offset: u64) -> Self {
        Self { start: Start::Offset(offset), ..self }
    }

    /// Says that the batch starts at this line, counted from 1.
    pub fn at_line(self, line: u64) -> Self {
        Self { start: Start::Line(line), ..self }
    }

    /// The path or URL of the input.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// How many records came before the one at `place` in its file or split.
    pub fn number(&self, place: Place) -> u64 {
        self.first_record + u64::from(place.index)
    }

    /// Adds the input's name to `error`.
    pub fn locate_input(&self, error: Error) -> Error {
        Self { start: Start::Unknown, ..self.clone() }.locate(error, 0)
    }

    /// Adds to `error` the input's name, and the line or else the offset and the number of the record at `place`.
    #[cold]
    pub fn locate_record(&self, error: Error, place: Place) -> Error {
        let needs_number = error.path().is_none() && !matches!(self.start, Start::Line(_));
        let error = self.locate(error, place.distance.into());
        if needs_number { error.at_record(self.number(place) + 1) } else { error }
    }

    /// Adds the input's name, and the place that is `distance` bytes or lines into the batch.
    pub(super) fn locate(&self, error: Error, distance: u64) -> Error {
        // An error that names a file already is about that one.
        let Some(name) = self.name.as_ref().filter(|_| error.path().is_none()) else { return error };
        match self.start {
            Start::Unknown => error.in_file(name),
            Start::Offset(offset) => error.in_file(name).at_offset(offset + distance),
            Start::Line(line) => error.in_file(name).at_line(line + distance),
        }
    }
}
