//! SQL databases, HBase, HDFS and object stores as record sources, sinks and storage.

#[cfg(feature = "hbase")]
pub mod hbase;
