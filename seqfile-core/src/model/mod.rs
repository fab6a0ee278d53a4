//! The typed model: what a key or value means, whichever class holds it and whichever output takes it.

mod decimal;
#[cfg(feature = "serde")]
mod deserialize;
pub(crate) mod java;
mod json;
mod time;
mod types;
mod value;
mod widen;

pub use decimal::Decimal;
#[cfg(feature = "serde")]
pub use deserialize::ValueDeserializer;
pub use time::{Date, Time, Timestamp};
pub use types::{Field, Fields, Type};
pub use value::Value;
pub use widen::match_fields;
pub use {java::write_integer, json::write_string as write_json_string};
