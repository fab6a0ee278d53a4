//! The front door: a path or URL and options become a source or a sink, in any format, as `seqtool` opens them.
//!
//! ```
//! use seqfile_toolkit::{Filter, ReadOptions, WriteOptions};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (input, output) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq"), folder.path().join("a.csv"));
//! let words = ReadOptions::new().open([input])?;
//! let short_words = Filter::new().regex(".{1,5}")?.apply(words);
//! let count = WriteOptions::new().write(short_words, output)?;
//! # assert!(count > 0);
//! # Ok::<(), seqfile_toolkit::Error>(())
//! ```
//!
//! An option that does not apply is refused. [`Query`] chooses rows and columns.
//!
//! [`to_arrow`] gives any input as Arrow's record batches, and [`from_arrow`] takes those to be written. With the feature
//! `serde`, which is on by default, `deserialize` gives its rows as your own structs.

mod arrow;
mod compare;
pub mod database;
mod job_output;
mod monitor;
pub mod options;
mod query;
mod read;
mod remote;
#[cfg(feature = "serde")]
mod structs;
mod write;

pub use arrow::{from_arrow, to_arrow, to_arrow_with_nanoseconds};
pub use compare::{Comparison, Operand};
pub use job_output::check_job_output;
pub use monitor::Monitor;
pub use query::{Filters, Query};
pub use read::{
    Advice, Dataset, Files, InputFile, Inputs, Lookup, OldBadRows, ReadOptions, Sizes, Stats, Survey,
};
pub use remote::{Remote, RemoteOptions, locate};
#[cfg(feature = "serde")]
pub use structs::{Structs, deserialize};
pub use write::{Action, Gone, InPlace, STANDARD_OUTPUT, Step, WriteOptions};

pub use seqfile_classes as classes;
pub use seqfile_connectors as connectors;
pub use seqfile_core::PerProcess;
pub use seqfile_core::{Class, Codec, Error, ErrorKind, Record, Registry, Result, Schema, Split};
pub use seqfile_core::{class, codec, limits, loss, model, seq, storage, stream, wording};
pub use seqfile_filters::Filter;
pub use seqfile_filters::sql::check_functions;
pub use seqfile_formats::{self as formats, Format};
pub use seqfile_join as join;
pub use seqfile_table::{self as table, ColumnNames, Stream, Table};

pub use {arrow_array, arrow_schema};

#[cfg(all(doctest, feature = "parquet", feature = "serde"))]
#[doc = include_str!("../README.md")]
struct Readme;
