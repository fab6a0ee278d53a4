//! A SequenceFile as a source, whose batches are left for the pipeline to decompress.

use std::sync::Arc;

use super::cutter::{Cutter, State};
use super::frame::Framing;
use super::{Compression, Header, ReaderBuilder, unpack};
use crate::Result;
use crate::storage::Input;
use crate::stream::ahead::{CutAhead, end_of_window};
use crate::stream::{BATCH_SIZE, Batch, Origin, Schema, Source, Split};

/// The first read after opening or seeking is small, for callers that want only a few records.
const FIRST_READ_SIZE: usize = 16 << 10;

/// A SequenceFile as a [`Source`]. Make one with [`ReaderBuilder::source`].
pub struct SeqSource {
    cutter: Cutter,
    /// Set once batches of records have grown to their full size.
    ahead: Option<CutAhead<State>>,
    header: Header,
    header_size: u64,
    schema: Arc<Schema>,
    compression: Compression,
    records: u64,
    blocks: u64,
    read_size: usize,
}

impl SeqSource {
    pub(super) fn new(mut input: Input, options: &ReaderBuilder) -> Result<Self> {
        let header = options.header(&mut input)?;
        let (schema, compression) =
            header.resolve(&options.registry).map_err(|error| error.in_file(input.name()))?;
        let framing = Framing::new(&header, &schema, options.max_record_size);
        let mut source = Self {
            header_size: input.position(),
            cutter: Cutter::new(
                input,
                framing,
                options.is_strict,
                options.split.map_or(u64::MAX, Split::end),
            ),
            ahead: None,
            schema: Arc::new(schema),
            records: 0,
            blocks: 0,
            read_size: FIRST_READ_SIZE,
            header,
            compression,
        };
        options.split.map_or(Ok(()), |split| source.narrow_to(split))?;
        Ok(source)
    }

    /// The file's header.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// How many blocks were cut so far.
    pub fn blocks(&self) -> u64 {
        self.blocks
    }

    /// Says what the records are, in place of what the header says. The bytes are not changed.
    pub fn with_schema(self, schema: Schema) -> Self {
        Self { schema: Arc::new(schema), ..self }
    }

    /// A split has the records whose nearest marker before them, or else the header's end, is in it.
    fn narrow_to(&mut self, split: Split) -> Result<()> {
        if split.start() > self.header_size {
            self.seek_to_marker(split.start())?;
        }
        self.cutter.state.is_done |= self.position() >= split.end();

        // Only a read at the end shows that a sidecar has sums for more.
        if Some(self.position()) == self.cutter.input.size() {
            self.cutter.input.peek(1)?;
        }
        Ok(())
    }

    /// The offset of the next frame. At the end of a split, that is the marker at which the next split starts.
    pub fn position(&self) -> u64 {
        self.cutter.input.position()
    }

    pub(super) fn follows_marker(&self) -> bool {
        self.cutter.state.follows_marker
    }

    pub(super) fn seek(&mut self, position: u64) -> Result<()> {
        self.cutter.state = State::default();
        (self.ahead, self.records, self.read_size) = (None, 0, FIRST_READ_SIZE);
        self.cutter.input.seek_to(position.max(self.header_size))
    }

    /// Moves to the first marker at or after `position`.
    pub(super) fn seek_to_marker(&mut self, position: u64) -> Result<()> {
        self.seek(position)?;
        if position > self.header_size { self.cutter.seek_to_marker() } else { Ok(()) }
    }

    fn cut_records(&mut self, batch: &mut Batch) -> Result<()> {
        let position = self.position();
        if self.read_size < BATCH_SIZE {
            self.read_size *= 2;
            return self.cutter.cut_records(batch, position + self.read_size as u64 / 2);
        }
        let Cutter { framing, stop, .. } = self.cutter;
        let schema = &self.schema;
        let ahead = self.ahead.get_or_insert_with(|| {
            let name = Origin::new(self.cutter.input.name(), 0);
            let schema = schema.clone();
            CutAhead::new(stop, move |file, window, batch| {
                batch.begin(&schema, name.clone().at_offset(window.start));
                Cutter::cut_window(file, framing, stop, window, batch)
            })
        });
        let Some(state) = ahead.take(&mut self.cutter.input, batch)? else {
            return self.cutter.cut_records(batch, end_of_window(position));
        };
        self.cutter.state = state;
        batch.set_origin(batch.origin().clone().after(self.records));
        batch.set_schema(schema);
        Ok(())
    }
}

impl Source for SeqSource {
    fn schema(&self) -> &Arc<Schema> {
        &self.schema
    }

    fn read(&mut self, batch: &mut Batch) -> Result<bool> {
        if self.cutter.state.is_done {
            return Ok(false);
        }
        let origin = Origin::new(self.cutter.input.name(), self.records).at_offset(self.position());
        batch.begin(&self.schema, origin);

        let cut = match &self.compression {
            Compression::Block(codec) => self.cutter.cut_block(batch, codec).map(|count| {
                self.blocks += u64::from(count.is_some());
                count.unwrap_or(0)
            }),
            _ => self.cut_records(batch).map(|()| batch.len()),
        };
        if let Compression::Record(codec) = &self.compression {
            unpack::defer_values(batch, codec.clone(), self.cutter.framing.limit);
        }

        batch.end_offset = Some(self.position());
        match cut {
            Ok(0) if self.cutter.state.is_done => return Ok(false),
            Ok(count) => self.records += count as u64,
            Err(error) => batch.fail(error),
        }
        Ok(true)
    }
}

crate::debug_by_name!(SeqSource);
