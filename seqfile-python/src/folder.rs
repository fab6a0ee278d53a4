//! The steps by which Spark publishes its parts, in any storage.

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use seqfile_toolkit::storage::{Destination, EntryKind, Location};
use seqfile_toolkit::{RemoteOptions, check_job_output, locate};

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
        let remote: RemoteOptions = Options::parse(options, Options::declared)?;
        run(options.py(), || locate(&remote.connect(&[&path])?, &path)).map(Self)
    }

    /// Fails if the folder holds something that no job wrote.
    fn check_replaceable(&self, py: Python<'_>) -> Outcome<()> {
        run(py, || Destination::from(&self.0).replace(true).check_folder(check_job_output).folder().map(drop))
    }

    /// The names in a subfolder, or else in the folder itself, each with whether it is a folder's.
    fn entries(&self, py: Python<'_>, name: Option<PathBuf>) -> Outcome<Vec<(OsString, bool)>> {
        let entries = run(py, || name.map_or_else(|| self.0.list(), |name| self.0.join(name).list()))?;
        Ok(entries.iter().map(|entry| (entry.name().into(), entry.kind() == EntryKind::Folder)).collect())
    }

    fn make(&self, py: Python<'_>, name: PathBuf) -> Outcome<()> {
        run(py, || self.0.join(name).make_folders())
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
