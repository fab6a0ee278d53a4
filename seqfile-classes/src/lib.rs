//! What the bytes of a key or value mean.
//!
//! | to | see |
//! | --- | --- |
//! | decode the classes of Hive, HBase, Nutch and Mahout | [`registry`] |
//! | describe a layout that the header does not | [`spec`] |
//!
//! The feature `protobuf`, which is on by default, brings that SPEC.

pub mod calendar;
mod encoding;
pub mod hbase;
pub mod hive;
pub mod jar;
pub mod json;
pub mod key;
mod known;
pub mod payload;
pub mod recognise;
pub mod spec;
pub mod thrift;

pub use encoding::Encoding;
pub use known::registry;
