//! The library as its users call it.

mod container;
mod extension;
mod salvage;
mod support;
