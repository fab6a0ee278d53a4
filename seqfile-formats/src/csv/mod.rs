//! CSV as RFC 4180 has it, in and out.

mod quotes;
mod read;
mod write;

pub use read::CsvReader;
pub use write::CsvWriter;
