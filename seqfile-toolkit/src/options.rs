//! The declarations of options, from which the command line, Python and DuckDB build their flags and keywords.

use seqfile_core::wording::Setting;
pub use seqfile_formats::options::{Declaration, Declared, Given, Kind, seconds, size, unescape};
pub(crate) use seqfile_formats::options::{OptionValue, Slot, refuse_any};

use crate::{Filters, Query, ReadOptions, RemoteOptions, WriteOptions};

/// All options that bear on reading.
pub fn for_reading() -> Vec<&'static Declaration> {
    [ReadOptions::declared(), Query::declared(), Filters::declared(), RemoteOptions::declared()].concat()
}

/// All options that bear on writing.
pub fn for_writing() -> Vec<&'static Declaration> {
    [WriteOptions::declared(), RemoteOptions::declared()].concat()
}

/// The option that messages name by this setting, unless only one command has it.
pub fn declaration_of(setting: &Setting) -> Option<&'static Declaration> {
    for_reading().into_iter().chain(for_writing()).find(|option| option.name == setting.option())
}
