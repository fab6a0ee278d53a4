//! Looking keys up in a MapFile.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use pyo3::prelude::*;
use pyo3::types::PyDict;
use seqfile_toolkit::{Error, Schema};

use crate::engine::{lock, run};
use crate::error::Outcome;
use crate::from_python::from_python;
use crate::options::Options;
use crate::to_python::ToPython;

/// What `seqtool.MapFile` is made of.
#[pyclass(frozen)]
pub struct Lookup {
    parts: Mutex<seqfile_toolkit::Lookup>,
    schema: Arc<Schema>,
    path: PathBuf,
    nanoseconds: bool,
}

#[pymethods]
impl Lookup {
    #[new]
    fn new(path: PathBuf, options: &Bound<'_, PyDict>) -> Outcome<Self> {
        // A look-up gives the stored bytes, which nothing converts.
        for name in ["key_class", "value_class", "encoding"] {
            if options.contains(name)? {
                return Err(Error::usage(format!("{name} does not apply to looking keys up")).into());
            }
        }
        let (reading, nanoseconds) = Options::parse(options, |options| {
            Ok((options.reading(&[&path])?, options.flag("nanoseconds")?))
        })?;

        let parts = run(options.py(), || reading.list([&path])?.lookup())?;
        Ok(Self { schema: parts.schema().clone(), parts: Mutex::new(parts), path, nanoseconds })
    }

    /// The value of the first record with this key, or else `missing`.
    fn get<'py>(&self, key: &Bound<'py, PyAny>, missing: Bound<'py, PyAny>) -> Outcome<Bound<'py, PyAny>> {
        let (py, mut serialized) = (key.py(), Vec::new());
        self.schema.key().encode(&from_python(key, &self.schema.key().data_type())?, &mut serialized)?;

        let Some(found) = run(py, || lock(&self.parts).get(&serialized))? else { return Ok(missing) };
        let value = self.schema.value().decode(&found).map_err(|error| error.in_file(self.path.display()))?;
        ToPython { py, nanoseconds: self.nanoseconds }.convert(&value)
    }
}
