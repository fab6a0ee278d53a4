//! RCFile, to read: the SequenceFile's columnar sibling. Only the columns that are asked for are decompressed.

mod group;
mod header;
#[cfg(test)]
mod tests;

use std::io::Read;
use std::sync::Arc;

use seqfile_classes::hive::{HiveBinary, HiveText};
use seqfile_core::loss::Losses;
use seqfile_core::model::{Field, Fields, Type};
use seqfile_core::storage::Input;
use seqfile_core::stream::Origin;
use seqfile_core::{Class, Codec, Error, ErrorKind, Registry, Result, Split, limits};
use seqfile_table::scan::Scan;
use seqfile_table::{Rows, Stream, Table, TableBatch};

pub use header::{Header, is_start};

use group::{Group, Key, Slice};

use crate::ReadRequest;
use crate::format::{Descriptor, Gives, Holds, Open};

const MARKER_SIZE: usize = 20;
/// A row group of more cells is delivered as several batches, since empty cells take room in memory but none in the file.
const MAX_BATCH_CELLS: usize = 1 << 20;

pub(crate) const RC_FILE: Descriptor = Descriptor {
    is_start,
    gives: Gives::Described,
    is_table: true,
    is_hadoops: true,
    has_sync_markers: true,
    needs_bytes: true,
    read_options: &["max_record_size", "max_header_size"],
    open: Some(Open::File(open)),
    ..Descriptor::new("rcfile", &["rc"], Holds::Records)
};

fn open(request: &ReadRequest, input: Input) -> Result<Stream> {
    request.refuse_key_spec()?;
    let cells = Class::named("BytesWritable");
    let row_class = match &request.table {
        Some(table) => Some(table.row_class(&cells)),
        None => request.value.spec.as_ref().map(|spec| spec.apply(&cells)).transpose()?,
    };
    if row_class.is_none() && !request.only_counts {
        let error = Error::value("an RCFile does not say what its cells mean");
        return Err(error.suggest(
            "give the table's CREATE TABLE with {ddl}, or see the raw cells with {value_as=bytes}",
        ));
    }
    let reader = RcReader {
        row_class: row_class.filter(|class| class.data_type() != Type::Bytes),
        split: request.split,
        scan: request.scan.clone(),
        registry: request.registry.clone(),
        max_group_size: request.max_record_size,
        max_header_size: request.max_header_size,
        losses: request.losses.clone(),
    };
    reader.source(input).map(Stream::from)
}

/// The options for reading an RCFile.
#[derive(Debug, Clone)]
pub struct RcReader {
    /// A class whose serialization is Hive's text or binary row. Without one, each cell is given as its bytes.
    pub row_class: Option<Class>,
    /// Only the row groups that Hadoop gives for this byte range.
    pub split: Option<Split>,
    /// The columns that are wanted.
    pub scan: Scan,
    /// The codecs to know.
    pub registry: Registry,
    /// The most bytes that a row group may have.
    pub max_group_size: usize,
    /// The most bytes that the header may have.
    pub max_header_size: usize,
    /// Where values go that their types cannot hold.
    pub losses: Losses,
}

impl RcReader {
    /// Reads the header of `input`, and gives its rows.
    pub fn source(&self, input: Input) -> Result<Table> {
        let name = input.name().to_owned();
        self.open(input).map_err(|error| error.in_file(name))
    }

    fn open(&self, mut input: Input) -> Result<Table> {
        let header = Header::read(&mut input, self.max_header_size)?;
        let fields: Fields = match &self.row_class {
            Some(class) => class
                .serialization()
                .map(HiveText::fields)
                .or(class.serialization().map(HiveBinary::fields))
                .ok_or_else(|| {
                    Error::usage("the cells of an RCFile are Hive's")
                        .suggest("describe them with {ddl}, or with hive(…) or hive-binary(…) in {value_as}")
                })?,
            None => (0..header.width).map(|place| Field::new(format!("_c{place}"), Type::Bytes)).collect(),
        };
        let layout = Layout {
            codec: header.codec.as_deref().map(|name| self.registry.codec(name)).transpose()?,
            row_class: self.row_class.clone(),
            limit: self.max_group_size.min(limits::FORMAT_MAX_SIZE),
            wanted: fields.iter().map(|field| self.scan.wants(field)).collect(),
            is_whole: self.scan.columns.is_none(),
            losses: self.losses.clone(),
            rows: Rows::new(fields)?,
        };

        let mut source = RcSource {
            input,
            header,
            layout: Arc::new(layout),
            stop: u64::MAX,
            count: 0,
            current: None,
            next_row: 0,
        };
        self.split.map_or(Ok(()), |split| source.narrow_to(split))?;
        Ok(source.layout.rows.clone().table(move || source.read()))
    }
}

/// What all row groups of a file share.
struct Layout {
    rows: Rows,
    row_class: Option<Class>,
    codec: Option<Codec>,
    limit: usize,
    wanted: Vec<bool>,
    /// Whether columns that the table lacks are a loss.
    is_whole: bool,
    losses: Losses,
}

impl Layout {
    fn batch_rows(&self) -> usize {
        MAX_BATCH_CELLS.div_ceil(self.wanted.len().max(16))
    }

    fn decompress(&self, stored: &[u8], plain_size: usize) -> Result<Vec<u8>> {
        if plain_size > self.limit {
            return Err(limits::too_large("the row group", self.limit));
        }
        let plain = match &self.codec {
            Some(codec) => {
                codec.decompress(stored, plain_size).map_err(|error| Error::corrupt(error.bare_message()))?
            }
            None => stored.to_vec(),
        };
        if plain.len() == plain_size { Ok(plain) } else { Err(damaged("its sizes do not match its data")) }
    }
}

fn damaged(cause: &str) -> Error {
    Error::corrupt(format!("the row group is damaged: {cause}"))
}

struct RcSource {
    input: Input,
    header: Header,
    layout: Arc<Layout>,
    /// Reading ends at the first marker that starts here or later.
    stop: u64,
    count: u64,
    /// The row group that is being delivered, and its offset.
    current: Option<(Arc<Group>, u64)>,
    next_row: usize,
}

impl RcSource {
    /// A split has the groups whose nearest marker before them, or else the header's end, is in it.
    fn narrow_to(&mut self, split: Split) -> Result<()> {
        self.stop = split.end();
        if split.start() > self.input.position() {
            self.input.seek_to(split.start())?;
            let marker = self.marker();
            while self.input.position() < self.stop {
                let start = self.input.position();
                let window = self.input.peek(64 << 10)?;
                let found = memchr::memmem::find(window, &marker);
                let step = found.unwrap_or(window.len().saturating_sub(MARKER_SIZE - 1));
                match (found, step) {
                    (None, 0) => self.stop = 0,
                    _ => self.input.seek_to(start + step as u64)?,
                }
                if found.is_some() {
                    break;
                }
            }
        }
        if self.input.position() >= self.stop {
            self.stop = 0;
        }
        Ok(())
    }

    fn marker(&self) -> Vec<u8> {
        [&[0xff; 4][..], &self.header.sync].concat()
    }

    /// Memory grows only as the bytes arrive.
    fn take(&mut self, count: usize) -> Result<Vec<u8>> {
        let left = self.input.size().map_or(0, |size| size - self.input.position());
        let mut bytes = Vec::with_capacity(count.min(left as usize));
        if self.input.by_ref().take(count as u64).read_to_end(&mut bytes)? < count {
            return Err(Error::new(ErrorKind::Truncated, "the file is truncated inside a row group"));
        }
        Ok(bytes)
    }

    /// Passes over a column. Its last byte is read, since a seek does not notice the file's end.
    fn skip(&mut self, count: usize) -> Result<Vec<u8>> {
        self.input.seek_to(self.input.position() + count.saturating_sub(1) as u64)?;
        self.take(count.min(1)).map(|_| Vec::new())
    }

    fn read_group(&mut self) -> Result<Option<Group>> {
        while self.stop > 0 && self.input.peek(4)? == [0xff; 4] {
            if self.input.position() >= self.stop {
                return Ok(None);
            }
            if self.take(MARKER_SIZE)? != self.marker() {
                return Err(damaged("its sync marker is wrong"));
            }
        }
        if self.stop == 0 || self.input.peek(1)?.is_empty() {
            return Ok(None);
        }

        let layout = self.layout.clone();
        let sizes = group::Sizes::parse(&self.take(group::Sizes::SIZE)?)?;
        if sizes.total.max(sizes.stored_key) > layout.limit {
            return Err(limits::too_large("the row group", layout.limit));
        }
        let key = Key::parse(
            layout.decompress(&self.take(sizes.stored_key)?, sizes.plain_key)?,
            self.header.width,
        )?;
        key.check(&sizes, layout.limit)?;
        let column = |(place, size)| {
            if layout.wanted.get(place).copied().unwrap_or(layout.is_whole) || layout.losses.sets_aside() {
                self.take(size)
            } else {
                self.skip(size)
            }
        };
        let stored = key.stored_sizes().enumerate().map(column).collect::<Result<_>>()?;
        Ok(Some(Group::new(layout, key, stored)))
    }

    fn read(&mut self) -> Result<Option<TableBatch>> {
        let (group, offset) = loop {
            if let Some(current) = self.current.take().filter(|(group, _)| self.next_row < group.row_count())
            {
                break self.current.insert(current).clone();
            }
            let offset = self.input.position();
            let group =
                self.read_group().map_err(|error| error.in_file(self.input.name()).at_offset(offset))?;
            let Some(group) = group else { return Ok(None) };
            (self.current, self.next_row) = (Some((Arc::new(group), offset)), 0);
        };
        let count = self.layout.batch_rows().min(group.row_count() - self.next_row);
        let origin = Origin::new(self.input.name(), self.count).at_offset(offset);
        let slice = Slice { group, first_row: self.next_row };
        self.next_row += count;
        self.count += count as u64;
        Ok(Some(TableBatch::of_columns(&self.layout.rows, origin, count, slice)))
    }
}
