//! File formats other than the SequenceFile, each a source or a sink.
//!
//! | to | see |
//! | --- | --- |
//! | read text, key/value, hex or JSONL files | [`lines`] |
//! | print records, or write such files | [`print`](mod@print) |
//! | show rows to a person | [`screen`] |
//! | read or write tables | [`csv`], [`avro`], [`orc`], `parquet`, `arrow` |
//! | pack or unpack files | [`archive`] |
//! | decode Hive, HBase, Nutch and Mahout classes | [`registry`] |
//! | describe a layout that the header does not | [`spec`] |
//!
//! The features `archives` (zip and tar), `parquet` and `protobuf` are on by default, and `arrow` is not.

pub mod archive;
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
pub mod lines;
pub mod orc;
#[cfg(feature = "parquet")]
pub mod parquet;
pub mod print;
#[doc(hidden)]
pub mod rcfile;
pub mod screen;

pub use cast::cast;
#[doc(hidden)]
pub use cast::columns_as_pairs;
pub use seqfile_classes::{Encoding, hbase, registry, spec};

/// Logs a warning the first time that `$once`, a [`std::sync::Once`], comes here.
macro_rules! warn_once {
    ($once:expr, $($message:tt)*) => {
        $once.call_once(|| log::warn!($($message)*))
    };
}
use warn_once;
