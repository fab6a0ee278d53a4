//! HBase tables in and out, through the Thrift2 gateway.
//!
//! ```no_run
//! use seqfile_connectors::hbase::{Export, Gateway, Scan};
//!
//! let gateway = Gateway::parse("thrift://localhost:9090")?;
//! let rows = Scan::table("events").prefix("2024-").open(&gateway)?;
//! let copied = Export::table("archive").create(true).run(&gateway, rows)?;
//! # Ok::<(), seqfile_core::Error>(())
//! ```

mod client;
mod connection;
mod export;
mod failure;
mod from_bytes;
mod gateway;
mod increment;
mod layout;
mod ledger;
mod mapping;
mod numbered;
mod pages;
mod put;
mod read_ahead;
mod rows;
mod scan;
mod table;
mod to_bytes;
mod typed;

pub use export::Export;
pub use gateway::Gateway;
pub use scan::Scan;
pub use typed::to_rows;
