//! The file formats. Each is one module with its [`Descriptor`] and its options, and one line in the list of [`Format`].
//!
//! ```
//! use seqfile_core::storage::Input;
//! use seqfile_formats::{Format, ReadRequest};
//!
//! let input = Input::from_bytes("towns.csv", "town,people\nGraz,300000\n");
//! assert_eq!(Format::Csv.open(&ReadRequest::default(), input)?.count()?, 1);
//! # Ok::<(), seqfile_core::Error>(())
//! ```
//!
//! `seqfile-toolkit` does the same from paths and URLs. [`registry`] knows the classes of Hive, HBase, Nutch and Mahout,
//! and [`spec`] describes a layout that a header does not.
//!
//! The features `archives` (zip and tar), `parquet` and `protobuf` are on by default, and `arrow` is not.

mod archive;
#[cfg(feature = "arrow")]
pub mod arrow;
#[cfg(all(feature = "parquet", not(feature = "arrow")))]
#[allow(dead_code, unused_imports, reason = "Parquet uses only some of it")]
mod arrow;
pub mod avro;
mod cast;
pub mod csv;
pub mod days;
mod encoded;
pub mod format;
pub mod lines;
pub mod options;
pub mod orc;
#[cfg(feature = "parquet")]
pub mod parquet;
mod parquet_formats;
mod print;
pub mod rcfile;
mod request;
mod screen;
mod seq;

pub use cast::{cast, columns_as_pairs};
pub use format::{Descriptor, Format};
pub use parquet_formats::ParquetOptions;
pub use request::{
    Changes, FormatReadOptions, FormatWriteOptions, InTable, Meaning, ReadRequest, WriteRequest,
};
pub use seq::SeqOptions;
pub use seqfile_classes::{Encoding, hbase, registry, spec};

/// Logs a warning the first time that `$once`, a [`std::sync::Once`], comes here.
macro_rules! warn_once {
    ($once:expr, $($message:tt)*) => {
        $once.call_once(|| log::warn!($($message)*))
    };
}
use warn_once;
