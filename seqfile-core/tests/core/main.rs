//! The library as its users call it.

mod batches;
mod container;
mod extension;
mod salvage;
#[cfg(feature = "serde")]
mod structs;
mod support;
mod typed;
