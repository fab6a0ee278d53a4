//! Tables as the Arrow record batches of other programs, and back. Parquet and Python both go through here.
//!
//! The types are those of arrow-rs 60, whose crates are re-exported.

mod encoder;
mod fit;
pub(crate) mod source;
mod zone;

pub use encoder::ArrowEncoder;
#[cfg(feature = "parquet")]
pub(crate) use encoder::record_batch;
pub use source::table_of_arrow;
pub use {arrow_array, arrow_schema};
