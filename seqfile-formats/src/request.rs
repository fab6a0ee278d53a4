//! What is asked of a format for one file.

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::Arc;

use seqfile_classes::calendar::Clock;
use seqfile_core::limits::{DEFAULT_MAX_HEADER_SIZE, DEFAULT_MAX_SIZE};
use seqfile_core::loss::Losses;
use seqfile_core::model::Field;
use seqfile_core::seq::{Layout, ReaderBuilder};
use seqfile_core::wording::worded;
use seqfile_core::{Class, Codec, Error, Registry, Result, Schema, Split};
use seqfile_table::scan::Scan;
use seqfile_table::written::TableFile;
use seqfile_table::{Projection, Sides, TableSchema};

use crate::csv::{CsvReadOptions, CsvWriteOptions};
use crate::lines::LineOptions;
use crate::orc::LiveRows;
use crate::spec::Spec;
use crate::{Encoding, Format, ParquetOptions, SeqOptions};

crate::options! {
    /// The options for reading that belong to one format each.
    FormatReadOptions
    nested {
        lines: LineOptions,
        csv: CsvReadOptions,
    }
    internal {}
}

crate::options! {
    /// The options for writing that belong to one format each.
    FormatWriteOptions
    nested {
        seq: SeqOptions,
        csv: CsvWriteOptions,
        parquet: ParquetOptions,
    }
    internal {}
}

/// How to read one file. Each format takes what applies to it.
#[derive(Debug, Clone)]
pub struct ReadRequest {
    /// Each format's own options.
    pub options: FormatReadOptions,
    /// What is said of the keys.
    pub key: Meaning,
    /// What is said of the values.
    pub value: Meaning,
    /// Whether a column is to become the key.
    pub has_key_column: bool,
    /// Whether the records are only counted.
    pub only_counts: bool,
    /// The columns and rows that are wanted.
    pub scan: Scan,
    /// Only what Hadoop gives for this byte range.
    pub split: Option<Split>,
    /// What the whole file is compressed with.
    pub codec: Option<Codec>,
    /// The character set of its text.
    pub encoding: Option<Encoding>,
    /// What stands between key and value, or between cells.
    pub separator: Option<Vec<u8>>,
    /// The text that stands for null.
    pub null: Option<Vec<u8>>,
    /// The byte that makes the next one text.
    pub escape: Option<u8>,
    /// The zone of a writer that did not note its own.
    pub timezone: Option<String>,
    /// The limit on one record, block or line.
    pub max_record_size: usize,
    /// The limit on a header or footer.
    pub max_header_size: usize,
    /// The classes and codecs to know.
    pub registry: Registry,
    /// How a SequenceFile is read.
    pub seq: ReaderBuilder,
    /// Where losses go.
    pub losses: Losses,
    /// Set if the file belongs to a table.
    pub table: Option<Arc<dyn InTable>>,
    /// Set if other files of its table may update or delete its rows.
    pub changes: Option<Arc<dyn Changes>>,
}

/// What options say of the keys, or of the values.
#[derive(Debug, Clone, Default)]
pub struct Meaning {
    /// Their layout.
    pub spec: Option<Spec>,
    /// The class that they are to have.
    pub class: Option<Class>,
}

impl Meaning {
    /// Whether nothing is said.
    pub fn is_as_stored(&self) -> bool {
        self.spec.is_none() && self.class.is_none()
    }
}

/// What a table says about one of its files.
pub trait InTable: Debug + Send + Sync {
    /// The class of its rows, if they are stored as `stored`.
    fn row_class(&self, stored: &Class) -> Class;

    /// What ends a record of text, if that is no line end.
    fn delimiter(&self) -> Option<&[u8]>;

    /// The Avro schema that the table has now.
    fn avro_schema(&self) -> Option<&str>;

    /// Set if the table is Iceberg or Delta, whose rules then say which of the file's columns is which.
    fn projection(&self) -> Option<Arc<Projection>>;

    /// What to ask of a file with columns of its own for `scan` of the table. They are `stored`, if that is known yet.
    fn scan_of_file(&self, scan: &Scan, format: Format, stored: Option<&[Field]>) -> Scan;
}

/// The updates and deletes that bear on one file.
pub trait Changes: Debug + Send + Sync {
    /// What decides which of its rows are still there.
    fn live_rows(&self) -> Result<LiveRows>;
}

impl Default for ReadRequest {
    fn default() -> Self {
        Self {
            options: FormatReadOptions::new(),
            key: Meaning::default(),
            value: Meaning::default(),
            has_key_column: false,
            only_counts: false,
            scan: Scan::default(),
            split: None,
            codec: None,
            encoding: None,
            separator: None,
            null: None,
            escape: None,
            timezone: None,
            max_record_size: DEFAULT_MAX_SIZE,
            max_header_size: DEFAULT_MAX_HEADER_SIZE,
            registry: crate::registry(),
            seq: ReaderBuilder::default(),
            losses: Losses::default(),
            table: None,
            changes: None,
        }
    }
}

impl ReadRequest {
    pub(crate) fn clock(&self) -> Result<Clock> {
        Clock::named(self.timezone.as_deref())
    }

    /// What is wanted of the columns that a file of `format` names itself.
    pub(crate) fn scan_of_file(&self, format: Format, stored: Option<&[Field]>) -> Scan {
        match &self.table {
            Some(table) => table.scan_of_file(&self.scan, format, stored),
            None => self.scan.clone(),
        }
    }

    /// For formats that have columns and no keys.
    pub(crate) fn refuse_key_spec(&self) -> Result<()> {
        match self.key.spec {
            Some(_) => Err(Error::usage(worded("{key_as} does not apply to rows"))
                .suggest("choose the key column with {key}")),
            None => Ok(()),
        }
    }
}

/// How to write one file. Each format takes what applies to it.
#[derive(Debug, Clone, Default)]
pub struct WriteRequest {
    /// Each format's own options.
    pub options: FormatWriteOptions,
    /// Which sides of each record it gets.
    pub sides: Sides,
    /// The layout of a format that is compressed inside.
    pub compression: Option<Layout>,
    /// The codec of such a format.
    pub codec: Option<Codec>,
    /// The level of that codec.
    pub level: Option<i32>,
    /// What compresses the file as a whole, at its level.
    pub outer_codec: Option<Codec>,
    /// What goes between key and value, or between cells.
    pub separator: Option<Vec<u8>>,
    /// The zone in which wall-clock timestamps become instants.
    pub timezone: Option<String>,
    /// Whether Hadoop's `.NAME.crc` goes beside a file that is appended to.
    pub crc: bool,
    /// Whether the user named the format, and so accepts how it works. Otherwise only an ending did.
    pub is_named: bool,
    /// The path, unless the file is one of many in a folder.
    pub path: Option<PathBuf>,
    /// About the size at which the file is to end.
    pub max_file_size: Option<u64>,
    /// The most plain bytes of rows that it may gather, where many files are open at once.
    pub max_gathered: Option<usize>,
    /// Set for one file of an Iceberg or Delta table.
    pub table_file: Option<TableFile>,
}

impl WriteRequest {
    /// `codec` at the level that was asked for.
    pub fn at_level(&self, codec: Codec) -> Result<Codec> {
        match self.level {
            Some(level) => codec.with_level(level),
            None => Ok(codec),
        }
    }

    /// How many plain bytes are added to a file of at most `max_size` at a time, and fill one of its blocks.
    pub fn piece_size(max_size: u64) -> usize {
        (max_size / 16).clamp(1, 1_000_000) as usize
    }

    /// The columns that a table's format gets of records of `schema`.
    pub(crate) fn columns(&self, schema: &Arc<Schema>) -> TableSchema {
        TableSchema::of_sides(schema, self.sides).warning_of_unknown_classes()
    }
}
