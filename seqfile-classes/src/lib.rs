//! What the bytes of a key or value mean.
//!
//! | to | see |
//! | --- | --- |
//! | decode the classes of Hive, HBase, Nutch and Mahout | [`registry`] |
//! | describe a layout that the header does not | [`spec`] |
//!
//! The feature `protobuf`, which is on by default, brings that SPEC.

#[doc(hidden)]
pub mod calendar;
mod encoding;
pub mod hbase;
#[doc(hidden)]
pub mod hive;
#[doc(hidden)]
pub mod jar;
#[doc(hidden)]
pub mod json;
#[doc(hidden)]
pub mod key;
mod known;
#[doc(hidden)]
pub mod payload;
#[doc(hidden)]
pub mod recognise;
pub mod spec;
pub mod thrift;

pub use encoding::Encoding;
pub use known::registry;
