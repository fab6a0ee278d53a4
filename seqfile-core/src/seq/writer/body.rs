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
    /// How many bytes stay back until the end. With one, a pipe holds a torn record whenever the writer stops
    /// early, even by a kill, so its reader cannot take a part for the whole.
    withheld: usize,
}

impl Body {
    pub fn new(output: Output, sync: Sync, interval: u64) -> Self {
        let buffer = Vec::new();
        Self { output, buffer, sync, interval, marker_due: interval, last_marker_end: None, withheld: 1 }
    }

    /// Continues a file, with a marker before the next record unless the file ends in one.
    pub fn resume(&mut self, ends_in_marker: bool) {
        // Hadoop would write the marker at once. With no record after it, a second append would make two in a row.
        self.marker_due = if ends_in_marker { self.position() + self.interval } else { 0 };
        self.last_marker_end = ends_in_marker.then(|| self.position());
        // This is no pipe, and a kill should leave it readable.
        self.withheld = 0;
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

    /// Adds `records` of these `sizes`, with a marker wherever one is due.
    pub fn put_records(&mut self, mut records: &[u8], mut sizes: impl Iterator<Item = usize>) -> Result<()> {
        while let Some(mut size) = sizes.next() {
            self.put_marker_if_due();
            let room = self.marker_due.saturating_sub(self.position());
            while (size as u64) < room
                && let Some(more) = sizes.next()
            {
                size += more;
            }
            self.put(&records[..size])?;
            records = &records[size..];
        }
        Ok(())
    }

    pub fn put_marker(&mut self) {
        self.buffer.extend(ESCAPE);
        self.buffer.extend(self.sync);
        self.last_marker_end = Some(self.position());
        self.marker_due = self.position().saturating_add(self.interval);
    }

    pub fn put(&mut self, bytes: &[u8]) -> Result<()> {
        if bytes.len() < BATCH_SIZE / 8 {
            self.buffer.extend_from_slice(bytes);
            return if self.buffer.len() < BATCH_SIZE { Ok(()) } else { self.flush() };
        }

        let (start, rest) = bytes.split_at(self.withheld);
        let (middle, end) = rest.split_at(rest.len() - self.withheld);
        self.buffer.extend_from_slice(start);
        self.write_first(self.buffer.len())?;
        self.output.write_all(middle)?;
        self.buffer.extend_from_slice(end);
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        self.write_first(self.buffer.len().saturating_sub(self.withheld))
    }

    pub fn commit(mut self) -> Result<()> {
        self.write_first(self.buffer.len())?;
        self.output.commit()
    }

    fn write_first(&mut self, count: usize) -> Result<()> {
        self.output.write_all(&self.buffer[..count])?;
        self.buffer.drain(..count);
        Ok(())
    }
}
