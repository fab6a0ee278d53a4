//! Hive's tables.
//!
//! | for | see |
//! | --- | --- |
//! | a table's definition | [`table`], from its [`ddl`] or its [`metastore`] |
//! | which files count | [`folders`], and [`acid`] for updates and deletes |
//! | how a file becomes the table's rows | [`rows`] |
//! | the `CREATE TABLE` of a copy | [`create`] |
//!
//! To read a table, give its address or its DDL to `seqfile-toolkit`, which puts these together.

pub mod acid;
mod avro;
pub mod create;
pub mod ddl;
pub mod folders;
pub mod metastore;
pub mod rows;
mod spark;
pub mod table;
