//! The records that some paths and options select, before any is read.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use seqfile_toolkit::stream::Source;
use seqfile_toolkit::{Files, Filter, Result, Split};

use crate::engine::run;
use crate::error::Outcome;
use crate::options::Options;

/// Listed files, which can be opened any number of times.
#[derive(Clone)]
pub struct Selection {
    pub files: Files,
    filter: Filter,
    pub nanoseconds: bool,
}

impl Selection {
    pub fn new(paths: Vec<PathBuf>, options: &Bound<'_, PyDict>) -> Outcome<Self> {
        let (reading, filter, nanoseconds) = Options::parse(options, |options| {
            Ok((options.reading(&paths)?, options.filter()?, options.flag("nanoseconds")?))
        })?;
        Ok(Self { files: run(options.py(), || reading.list(paths))?, filter, nanoseconds })
    }

    pub fn open(&self) -> Result<Box<dyn Source>> {
        Ok(self.filter.apply(self.files.clone().open()?))
    }
}

/// The path, start and length of each split of about `size` bytes. A file of no bytes has none.
#[pyfunction]
pub fn splits(
    paths: Vec<PathBuf>,
    size: u64,
    options: &Bound<'_, PyDict>,
) -> Outcome<Vec<(OsString, u64, u64)>> {
    let Selection { files, .. } = Selection::new(paths, options)?;
    let mut planned = Vec::new();

    for file in files.iter() {
        options.py().check_signals()?;
        // A small file is one split whatever its format, so it need not be opened.
        let splits = match file.size() {
            Some(0) => Vec::new(),
            Some(whole) if whole <= size => vec![Split::new(0, whole)],
            _ => run(options.py(), || files.splits(file, size))?.collect(),
        };
        planned.extend(splits.iter().map(|split| (file.path().into(), split.start(), split.length())));
    }
    Ok(planned)
}
