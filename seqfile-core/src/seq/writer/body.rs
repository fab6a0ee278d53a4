//! Sync markers, where Hadoop 3 puts them.

use std::io::Write;

use crate::Result;
use crate::seq::frame::{ESCAPE, Sync};
use crate::storage::Output;
use crate::stream::BATCH_SIZE;

/// The file's bytes in order, and the state that decides where markers go.
pub struct Body {
    pub output: Output,
    pub buffer: Vec<u8>,
    sync: Sync,
    interval: u64,
    marker_due: u64,
    pub last_marker_end: Option<u64>,
}

impl Body {
    pub fn new(output: Output, sync: Sync, interval: u64) -> Self {
        Self { output, buffer: Vec::new(), sync, interval, marker_due: interval, last_marker_end: None }
    }

    /// Continues a file, with a marker before the next record unless the file ends in one.
    pub fn resume(&mut self, ends_in_marker: bool) {
        // Hadoop would write the marker at once. With no record after it, a second append would make two in a row.
        self.marker_due = if ends_in_marker { self.position() + self.interval } else { 0 };
        self.last_marker_end = ends_in_marker.then(|| self.position());
    }

    #[inline]
    pub fn position(&self) -> u64 {
        self.output.position() + self.buffer.len() as u64
    }

    #[inline]
    pub fn put_marker_if_due(&mut self) {
        if self.position() >= self.marker_due && Some(self.position()) != self.last_marker_end {
            self.put_marker();
        }
    }

    pub fn put_marker(&mut self) {
        self.buffer.extend(ESCAPE);
        self.buffer.extend(self.sync);
        self.last_marker_end = Some(self.position());
        self.marker_due = self.position().saturating_add(self.interval);
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.len() < BATCH_SIZE / 4 {
            self.buffer.extend_from_slice(bytes);
            return Ok(());
        }
        self.flush()?;
        Ok(self.output.write_all(bytes)?)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.output.write_all(&self.buffer)?;
        self.buffer.clear();
        Ok(())
    }
}
