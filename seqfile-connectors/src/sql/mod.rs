//! SQL tables as sources and sinks: Hadoop's DBInputFormat, DataDrivenDBInputFormat and DBOutputFormat.
//!
//! ```no_run
//! use seqfile_connectors::sql::{Database, Export, Import};
//! use seqfile_core::stream::{self, Source};
//!
//! let shop = Database::parse("postgres://reader@localhost/shop")?;
//! let orders = Import::table("orders").split_by("id", 4).open(&shop)?;
//!
//! let copy = Database::parse("sqlite:copy.db")?;
//! Export::table("orders").create(true).run(&copy, orders)?;
//! # Ok::<(), seqfile_core::Error>(())
//! ```
//!
//! A script for the database's own client needs no connection:
//!
//! ```
//! # use seqfile_connectors::sql::{Database, Export};
//! # use seqfile_core::stream::{self, Source};
//! # use seqfile_core::{Reader, storage::Location};
//! # let folder = tempfile::tempdir()?;
//! # let (path, script) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq"), folder.path().join("a.sql"));
//! let words = Reader::builder().source(Location::from(path).open()?)?;
//! let export = Export::table("words").column_names(["word", "count"]).create(true);
//! export.script(&Database::parse("postgres://db/shop")?, words, &script)?;
//! assert!(std::fs::read_to_string(&script)?.contains(r#"CREATE TABLE "words""#));
//! # Ok::<(), seqfile_core::Error>(())
//! ```
//!
//! Each driver is a feature: `sqlite`, `mysql`, `postgres` and `odbc`. Scripts need only `sql`.

// Each driver uses only some of what they share.
#![cfg_attr(
    not(all(feature = "sqlite", feature = "mysql", feature = "postgres")),
    allow(dead_code, unused_imports, unused_variables)
)]

mod catalog;
mod database;
mod dialect;
mod driver;
mod export;
mod import;
mod literal;
mod packed;
mod server;
mod table;

pub use database::Database;
pub use dialect::Dialect;
pub use export::Export;
pub use import::Import;
