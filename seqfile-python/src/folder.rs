//! The steps by which Spark publishes its parts, in any storage.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use seqfile_toolkit::locate;
use seqfile_toolkit::storage::{Destination, Location};

use crate::engine::run;
use crate::error::Outcome;
use crate::options::Options;

/// A folder of job output. Its methods take paths within it.
#[pyclass(frozen)]
pub struct Folder(Location);

#[pymethods]
impl Folder {
    #[new]
    fn new(path: PathBuf, options: &Bound<'_, PyDict>) -> Outcome<Self> {
        let remote = Options::parse(options, |options| options.remote(&[&path]))?;
        run(options.py(), || locate(&remote, &path)).map(Self)
    }

    /// Fails if the folder holds something that no job wrote.
    fn check_replaceable(&self, py: Python<'_>) -> Outcome<()> {
        run(py, || Destination::from(&self.0).replace(true).folder().map(drop))
    }

    fn names(&self, py: Python<'_>) -> Outcome<Vec<OsString>> {
        Ok(run(py, || self.0.list())?.iter().map(|entry| entry.name().into()).collect())
    }

    fn rename(&self, py: Python<'_>, old: PathBuf, new: PathBuf) -> Outcome<()> {
        run(py, || self.0.join(old).rename(&self.0.join(new)))
    }

    fn remove(&self, py: Python<'_>, name: PathBuf) -> Outcome<()> {
        run(py, || self.0.join(name).remove_all())
    }

    fn touch(&self, py: Python<'_>, name: PathBuf) -> Outcome<()> {
        run(py, || Destination::from(self.0.join(name)).replace(true).file()?.commit())
    }
}
