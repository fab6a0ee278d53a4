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
//! let mut table = Export::table("orders").create(true).open(&copy, orders.schema())?;
//! stream::copy(orders, &mut *table)?;
//! table.finish()?;
//! # Ok::<(), seqfile_core::Error>(())
//! ```
//!
//! Each driver is a feature: `sqlite`, `mysql`, `postgres` and `odbc`. Scripts need only `sql`.

// Each driver uses only some of what they share.
#![cfg_attr(
    not(all(feature = "sqlite", feature = "mysql", feature = "postgres")),
    allow(dead_code, unused_imports, unused_variables)
)]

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
