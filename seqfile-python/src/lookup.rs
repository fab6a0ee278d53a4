//! Looking keys up in a MapFile.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use seqfile_toolkit::stream::{Batch, Need, Pipeline};
use seqfile_toolkit::{PerProcess, Result, Schema};

use crate::engine::{lock, own, refill, run};
use crate::error::Outcome;
use crate::from_python::from_python;
use crate::selection::Selection;
use crate::to_python::ToPython;

/// What `seqtool.MapFile` is made of.
#[pyclass(frozen)]
pub struct Lookup {
    selection: Selection,
    /// A forked child opens the files again, or it would move its parent's place in them.
    parts: PerProcess<Mutex<seqfile_toolkit::Lookup>>,
    schema: Arc<Schema>,
    path: PathBuf,
}

#[pymethods]
impl Lookup {
    #[new]
    fn new(path: PathBuf, options: &Bound<'_, PyDict>) -> Outcome<Self> {
        let selection = Selection::whole(vec![path.clone()], options)?;
        let parts = run(options.py(), || open(&selection))?;
        Ok(Self { selection, schema: parts.schema().clone(), parts: PerProcess::new(parts.into()), path })
    }

    /// The value of the first record with this key, or else `missing`.
    fn get<'py>(&self, key: &Bound<'py, PyAny>, missing: Bound<'py, PyAny>) -> Outcome<Bound<'py, PyAny>> {
        let (py, mut serialized) = (key.py(), Vec::new());
        self.schema.key().encode(&from_python(key, &self.schema.key().data_type())?, &mut serialized)?;

        let find = || lock(own(&self.parts, || open(&self.selection).map(Mutex::new))?).get(&serialized);
        let Some(found) = run(py, find)? else { return Ok(missing) };
        let value = self.schema.value().decode(&found).map_err(|error| error.in_file(self.path.display()))?;
        ToPython { py, nanoseconds: self.selection.nanoseconds }.convert(&value)
    }

    /// The number of records, for which all are read.
    fn count(&self, py: Python<'_>) -> Outcome<u64> {
        let source = run(py, || self.selection.files()?.read())?;
        let (mut pipeline, mut batch, mut count) =
            (Pipeline::new(source.into_records_for(Need::Count)).with_need(Need::Count), Batch::new(), 0);
        while refill(py, &mut pipeline, &mut batch)? {
            count += batch.len() as u64;
        }
        Ok(count)
    }
}

fn open(selection: &Selection) -> Result<seqfile_toolkit::Lookup> {
    let files = selection.files()?;
    files.check_stored_form()?;
    files.lookup()
}
