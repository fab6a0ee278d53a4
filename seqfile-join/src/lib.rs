//! Sort, merge and composite join, in Hadoop's order for the key class, over sources that the caller opens.
//!
//! ```
//! use seqfile_core::{Reader, storage::Location, stream::Records};
//! use seqfile_join::{Expression, Operation, Sorter};
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq");
//! # let (left, right) = (path, path);
//! let sorter = Sorter::new().memory(64 << 20);
//! let sorted = |path| sorter.sort(Reader::builder().source(Location::from(path).open()?)?);
//! let tables = vec![Expression::Table(sorted(left)?), Expression::Table(sorted(right)?)];
//!
//! let mut joined = Records::new(sorter.join_sources(Expression::Join(Operation::Inner, tables))?);
//! while let Some(record) = joined.read()? {
//!     println!("{:?}", record.decode()?);
//! }
//! # Ok::<(), seqfile_core::Error>(())
//! ```
//!
//! What does not fit in memory goes to temporary files that have no name, so none outlives the process.
//!
//! [`diff`] compares two inputs in any order, without sorting them.

mod cursor;
pub mod diff;
mod feed;
mod join;
mod lazy;
mod merge;
mod ranges;
mod run;
mod sort;
mod spill;
mod summary;

use std::path::PathBuf;
use std::sync::Arc;

use seqfile_core::class::Order;
use seqfile_core::loss::LossKind;
use seqfile_core::stream::Source;
use seqfile_core::{Error, IntoOption, Result, Schema};
pub use seqfile_table::Aggregate;
use seqfile_table::{Stream, key};

pub use join::{Expression, Operation, Table, TableFormat};
pub use summary::{profile, profile_for_screen};

use lazy::lazy;
use merge::Merger;
use run::Scratch;

/// The files of one dataset, which are opened only when their turn comes.
pub trait Parts: Send + 'static {
    /// What the records are, unless all parts are files of no bytes.
    fn part_schema(&self) -> Option<&Arc<Schema>>;

    /// How many parts there are.
    fn part_count(&self) -> usize;

    /// The path or URL of a part, for messages.
    fn part_name(&self, index: usize) -> String;

    /// Opens a part, unless it is known to have no records. A join of several parts may open each twice.
    fn open_part(&mut self, index: usize) -> Result<Option<Box<dyn Source>>>;
}

/// The options for sorting, merging and joining. Each gives a source that does its work as it is read.
#[derive(Clone)]
#[must_use]
pub struct Sorter {
    memory: usize,
    temp_dir: Option<PathBuf>,
    order: Option<Order>,
    is_flat: bool,
}

impl Sorter {
    /// Uses 512 MiB, the system's folder for temporary files, and the order of the key class.
    pub fn new() -> Self {
        Self { memory: 512 << 20, temp_dir: None, order: None, is_flat: false }
    }

    /// How many bytes of records a sort holds before it spills them.
    pub fn memory(self, memory: usize) -> Self {
        Self { memory, ..self }
    }

    /// Where to spill.
    pub fn temp_dir(self, temp_dir: impl IntoOption<PathBuf>) -> Self {
        Self { temp_dir: temp_dir.into_option(), ..self }
    }

    /// An order in place of the key class's own.
    pub fn order(self, order: impl Into<Option<Order>>) -> Self {
        Self { order: order.into(), ..self }
    }

    /// Whether a join gives rows of the sources' own columns side by side, in place of tuples.
    pub fn flat(self, is_flat: bool) -> Self {
        Self { is_flat, ..self }
    }

    /// `GROUP BY`. The last columns of `table` are what `aggregates` work on, and the others make the groups. It gives a
    /// row for each group, in their order: its columns, its count, and the aggregates.
    ///
    /// JSON groups by what it holds. With `json_as_text` it is given as text, in which a string has no quotes.
    pub fn group(
        &self,
        table: seqfile_table::Table,
        aggregates: &[Aggregate],
        json_as_text: bool,
    ) -> Result<seqfile_table::Table> {
        summary::group(self, table, aggregates, json_as_text)
    }

    /// The records of `source` by key. Equal keys keep their order.
    pub fn sort(&self, source: impl Source + 'static) -> Result<Box<dyn Source>> {
        let schema = Arc::new(result_of(source.schema())?);
        let merger = Merger {
            schema: schema.clone(),
            order: self.order_of(source.schema())?,
            scratch: self.scratch(),
        };
        let source = key::restore_nulls(Box::new(source));
        let memory = self.memory;
        Ok(lazy(schema, move || sort::sort(source, merger, memory)))
    }

    /// The records of sorted parts by key, with ties going to the earlier part. Unsorted input is an error.
    pub fn merge(&self, parts: impl Parts) -> Result<Box<dyn Source>> {
        let schema = parts.part_schema().map_or_else(|| Ok(Schema::of::<(), ()>()), result_of)?;
        let merger =
            Merger { order: self.order_of(&schema)?, schema: Arc::new(schema), scratch: self.scratch() };
        Ok(lazy(merger.schema.clone(), move || merger.merge_parts(parts)))
    }

    /// CompositeInputFormat: joins the first parts of all tables, then the second parts, and so on.
    ///
    /// Unsorted input is an error, and so is a key that tables have in parts of different numbers.
    pub fn join(&self, expression: Expression<impl Parts>) -> Result<Stream> {
        join::join(expression, self.clone())
    }

    /// Like [`join`](Self::join) for tables that are each one sorted source.
    pub fn join_sources(&self, expression: Expression<Box<dyn Source>>) -> Result<Box<dyn Source>> {
        self.join(expression.try_map(&mut |source| Ok(join::OnePart::new(source)))?).map(Stream::into_records)
    }

    fn order_of(&self, schema: &Schema) -> Result<Order> {
        let order = self.order.as_ref().map_or_else(|| schema.key().order(), Ok);
        order.cloned().map_err(|error| error.suggest("or take plain byte order with {byte_order}"))
    }

    fn scratch(&self) -> Scratch {
        Scratch::new(self.temp_dir.clone().unwrap_or_else(std::env::temp_dir))
    }
}

impl Default for Sorter {
    fn default() -> Self {
        Self::new()
    }
}

/// `schema` with the null keys that a SequenceFile could not hold.
fn with_nulls(schema: &Arc<Schema>) -> Arc<Schema> {
    key::with_nulls(schema).map_or_else(|| schema.clone(), Arc::new)
}

/// What records of `schema` are once they are in order. Partition values belong to a file, so they do not survive a mix
/// of files.
fn result_of(schema: &Arc<Schema>) -> Result<Schema> {
    for (name, _) in schema.partition() {
        let error = Error::value(format!("the partition column {name} is left out of the result"));
        let error = error.suggest("rows keep it if {key} names their key");
        schema.losses().report_whole(LossKind::Partition, Some(name), error)?;
    }
    Ok(Schema::clone(&with_nulls(schema)).with_partition(Vec::new()))
}

seqfile_core::debug_by_name!(Sorter);
