//! Tables: rows as Arrow columns, a batch at a time.
//!
//! A [`Stream`] is records or a [`Table`]. There are two crossings: [`Table::decode`] gives the columns of any records,
//! and [`Table::encode`] makes records of any table.
//!
//! ```
//! use seqfile_core::{Reader, storage::Location};
//! use seqfile_table::Table;
//!
//! # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq");
//! let table = Table::decode(Reader::builder().source(Location::from(path).open()?)?);
//! let schema = table.schema().clone();
//! for columns in table.run(move |batch| batch.all_columns(&schema)) {
//!     assert_eq!(columns?.len(), 2);
//! }
//! # Ok::<(), seqfile_core::Error>(())
//! ```
//!
//! A format makes a table with [`Rows`], and takes one as a [`TableSink`].

pub mod array;
mod batch;
mod column_names;
pub mod decode;
pub mod encode;
pub mod json;
pub mod key;
mod packed;
mod rows;
mod run;
pub mod scan;
mod schema;
pub mod sink;
mod spares;
mod stream;
mod table;
mod table_field;
pub mod written;

pub use batch::{ColumnSource, TableBatch};
pub use column_names::ColumnNames;
pub use packed::is_table_row;
pub use rows::Rows;
pub use run::Results;
pub use schema::{Sides, TableSchema, find_column, free_name, is_tabular};
pub use sink::TableSink;
pub use stream::Stream;
pub use table::Table;
pub use table_field::{Projection, TableField};

/// What is worked out of a column's values in each group of rows. Nulls are passed over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Aggregate {
    /// `count(x)`
    Count,
    /// `count(DISTINCT x)`
    CountDistinct,
    /// `sum(x)`
    Sum,
    /// `avg(x)`
    Average,
    /// `min(x)`
    Least,
    /// `max(x)`
    Greatest,
}
