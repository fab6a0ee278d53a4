//! Records as an Arrow stream, which other libraries pull.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread::{self, ThreadId};

use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::ArrowError;
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};
use seqfile_toolkit::formats::arrow::ArrowEncoder;
use seqfile_toolkit::formats::columns::Columns;
use seqfile_toolkit::stream::{Batch, Pipeline, Source, Staged};
use seqfile_toolkit::{Error, Format, Result};

use crate::capsule;
use crate::engine::{lock, refill, run};
use crate::error::{Failure, Outcome};
use crate::selection::Selection;

/// A table for pyarrow, pandas, Polars or DuckDB. Each use reads the files anew. Make one with `read_arrow`.
#[pyclass(module = "seqtool", frozen)]
pub struct ArrowStream(Arc<Table>);

struct Table {
    selection: Selection,
    encoder: ArrowEncoder,
    /// The source that gave the schema, until the first use reads it.
    unread: Mutex<Option<Box<dyn Source>>>,
}

type Encoding = Pipeline<Staged<Box<dyn Source>>>;

/// Opens the first file, for its schema.
#[pyfunction]
pub fn read_arrow(paths: Vec<PathBuf>, options: &Bound<'_, PyDict>) -> Outcome<ArrowStream> {
    let selection = Selection::new(paths, options)?;
    run(options.py(), || {
        let source = selection.open()?;
        let encoder = ArrowEncoder::new(Columns::new(source.schema())).nanoseconds(selection.nanoseconds);
        Ok(ArrowStream(Arc::new(Table { selection, encoder, unread: Mutex::new(Some(source)) })))
    })
}

#[pymethods]
impl ArrowStream {
    fn __arrow_c_schema__<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyCapsule>> {
        capsule::of_schema(py, self.0.encoder.schema())
    }

    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer leave any casting to the consumer.
        drop(requested_schema);

        let pull = Pull { table: self.0.clone(), caller: thread::current().id(), state: State::Unopened };
        capsule::of_stream(py, RecordBatchIterator::new(pull, self.0.encoder.schema().clone()))
    }

    fn __repr__(&self) -> String {
        let fields = self.0.encoder.schema().fields().iter();
        let columns: Vec<_> =
            fields.map(|field| format!("{}: {}", field.name(), field.data_type())).collect();
        format!("ArrowStream({})", columns.join(", "))
    }
}

impl Table {
    fn start(&self) -> Result<Encoding> {
        let files = &self.selection.files;
        let pipe = files.iter().find(|file| file.size().is_none() && files.formats() != [Format::Dir]);
        let unread = lock(&self.unread).take();

        let source = match (unread, pipe) {
            (Some(source), _) => source,
            (None, Some(pipe)) => return Err(Error::usage("a pipe can be read only once").in_file(pipe)),
            (None, None) => self.selection.open()?,
        };
        Ok(Pipeline::new(Staged::new(source, self.encoder.clone())))
    }
}

/// One use of the table. It opens nothing until asked for a batch, as some consumers only look at the schema.
struct Pull {
    table: Arc<Table>,
    caller: ThreadId,
    state: State,
}

enum State {
    Unopened,
    Reading(Box<(Encoding, Batch)>),
    Failed(String),
}

impl Pull {
    fn next_batch(&mut self) -> Outcome<Option<RecordBatch>> {
        loop {
            let (pipeline, batch) = match &mut self.state {
                State::Reading(reading) => &mut **reading,
                State::Failed(message) => return Err(Error::value(message).into()),
                State::Unopened => {
                    self.state = State::Reading(Box::new((self.table.start()?, Batch::new())));
                    continue;
                }
            };

            // On any other thread, to wait for the GIL might be to wait for the caller, who waits for us.
            let is_filled = match thread::current().id() == self.caller {
                true => Python::attach(|py| refill(py, pipeline, batch))?,
                false => pipeline.read(batch)?,
            };
            match is_filled {
                true if batch.is_empty() => {}
                true => return Ok(batch.detach()),
                false => return Ok(None),
            }
        }
    }
}

impl Iterator for Pull {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        let outcome = self.next_batch().map_err(|failure| {
            let message = describe(failure);
            self.state = State::Failed(message.clone());
            ArrowError::ExternalError(message.into())
        });
        outcome.transpose()
    }
}

/// Only a C string reaches the consumer. So Ctrl-C is pressed once more, for Python to see when it runs again.
fn describe(failure: Failure) -> String {
    let message = match failure {
        Failure::Engine(error) => error.to_string(),
        Failure::Python(error) => Python::attach(|py| {
            let message = error.to_string();
            if error.is_instance_of::<PyKeyboardInterrupt>(py) {
                drop(py.import("_thread").and_then(|module| module.call_method0("interrupt_main")));
            }
            message
        }),
    };
    message.replace('\0', "\\0")
}
