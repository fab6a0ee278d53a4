//! Reads and writes Hadoop's SequenceFiles, byte for byte as Hadoop does, without a JVM.
//!
//! ```
//! use seqfile_core::{Reader, Writer};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("counts.seq");
//! let mut writer = Writer::create::<&str, i64>(&path)?;
//! writer.write(&"apple", &3_i64)?;
//! writer.finish()?;
//!
//! let mut reader = Reader::open(&path)?;
//! while let Some(record) = reader.read()? {
//!     let (word, count): (&str, i64) = record.get()?;
//!     assert_eq!((word, count), ("apple", 3));
//! }
//! # Ok::<(), seqfile_core::Error>(())
//! ```
//!
//! | to | see |
//! | --- | --- |
//! | iterate over owned keys and values | [`Reader::into_pairs`] |
//! | read keys and values into your own structs | `Reader::into_deserialize`, with the feature `serde` |
//! | read splits, append, look keys up in a MapFile, or salvage a damaged file | [`seq`] |
//! | add a Writable | [`class`] |
//! | add a codec | [`codec`] |
//! | work with values whose class is not known until run time | [`model`] |
//! | build a source, an operator or a sink | [`stream`] |
//! | read from or write to somewhere new | [`storage`] |
//!
//! Reading and writing use one pool of threads for the whole process, which grows to the number of cores.
//! [`stream::set_threads`] limits it. With 1, all work stays on the calling thread.
//!
//! Warnings go to the [`log`] crate. The features `zstd`, `libdeflate` and `liblz4`, all on by default, need a C compiler.

pub mod class;
pub mod codec;
pub mod cpu;
mod debug;
mod error;
mod fork;
pub mod limits;
pub mod loss;
pub mod model;
mod option;
pub mod seq;
pub mod storage;
pub mod stream;
mod vint;
pub mod wording;

pub use class::{Class, Registry, Writable};
pub use codec::Codec;
pub use error::{Error, ErrorKind, Result};
pub use fork::PerProcess;
pub use option::IntoOption;
pub use seq::{Compression, Reader, Writer};
pub use stream::{Record, Schema, Split};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
