//! HBase tables, through the Thrift2 gateway.
