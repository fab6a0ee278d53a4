//! SQL databases, HBase, HDFS and object stores as record sources, sinks and storage.
