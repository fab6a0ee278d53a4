//! Records as Arrow batches, which other libraries pull.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, ThreadId};

use arrow_array::{RecordBatch, RecordBatchIterator};
use arrow_schema::{ArrowError, SchemaRef};
use pyo3::exceptions::PyKeyboardInterrupt;
use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyDict};
use seqfile_toolkit::formats::arrow::ArrowEncoder;
use seqfile_toolkit::model::{Fields, Type};
use seqfile_toolkit::table::{Results, TableSchema};
use seqfile_toolkit::{Error, InputFile, PerProcess, Query, Result, Split};

use crate::capsule;
use crate::engine::{Unshared, own, run};
use crate::error::{Failure, Outcome};
use crate::plan::PlannedSplit;
use crate::selection::Selection;

/// How many bytes of batches make a [`Chunk`], so that Python's share of the work is small.
const CHUNK_SIZE: usize = 4 << 20;

/// What `seqtool.ArrowStream` is made of.
#[pyclass(frozen)]
pub struct Dataset {
    shared: Arc<Shared>,
    schema: SchemaRef,
    fields: Fields,
}

struct Shared {
    selection: Selection,
    /// The one split to read of a table in a metastore or a lake, whose files cannot be named by their paths.
    only: Option<PlannedSplit>,
    dataset: PerProcess<seqfile_toolkit::Dataset>,
}

impl Shared {
    fn dataset(&self) -> Result<&seqfile_toolkit::Dataset> {
        let files = || match &self.only {
            None => self.selection.files(),
            Some((path, start, length, partition)) => self
                .selection
                .list(&Query::new().condition(partition.clone()))?
                .only_split(Path::new(path), Split::new(*start, *length))?
                .with_query(self.selection.query.clone()),
        };
        own(&self.dataset, || seqfile_toolkit::Dataset::new(files()?))
    }

    fn start(&self, request: &Query) -> Result<Batches> {
        let table = self.dataset()?.scan(request)?.into_table();
        let encoder = ArrowEncoder::new(table.schema().clone()).nanoseconds(self.selection.nanoseconds);
        Ok(Batches { schema: encoder.schema().clone(), reading: Unshared::new(encoder.batches(table)) })
    }
}

#[pymethods]
impl Dataset {
    #[new]
    #[pyo3(signature = (paths, options, only = None))]
    fn new(paths: Vec<PathBuf>, options: &Bound<'_, PyDict>, only: Option<PlannedSplit>) -> Outcome<Self> {
        let shared = Arc::new(Shared {
            selection: Selection::new(paths, options)?,
            only,
            dataset: PerProcess::empty(),
        });
        let columns = run(options.py(), || {
            Ok(TableSchema::new(shared.dataset()?.schema()).warning_of_unknown_classes())
        })?;
        let fields = columns.fields().clone();
        let schema = ArrowEncoder::new(columns).nanoseconds(shared.selection.nanoseconds).schema().clone();
        Ok(Self { shared, schema, fields })
    }

    fn schema<'py>(&self, py: Python<'py>) -> Outcome<Bound<'py, PyCapsule>> {
        capsule::of_schema(py, &self.schema)
    }

    /// The name and the Arrow type of each column.
    fn columns(&self) -> Vec<(String, String)> {
        self.schema
            .fields()
            .iter()
            .map(|field| (field.name().clone(), field.data_type().to_string()))
            .collect()
    }

    /// The columns that an engine compares as we do. To it JSON is text, and to us what the text holds.
    fn comparable(&self) -> HashMap<String, String> {
        let columns = self.columns().into_iter().zip(self.fields.iter());
        columns.filter(|(_, field)| *field.data_type() != Type::Any).map(|(column, _)| column).collect()
    }

    /// Whether it has files of an Iceberg or Delta table, which cannot be read by their own paths.
    fn is_in_lake(&self, py: Python<'_>) -> Outcome<bool> {
        run(py, || Ok(self.shared.dataset()?.files().iter().any(InputFile::is_in_lake)))
    }

    fn damaged_files(&self) -> Vec<String> {
        self.shared.selection.monitor().damaged_files()
    }

    /// All rows, by the C interface.
    fn stream<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyCapsule>> {
        let pull =
            Pull { shared: self.shared.clone(), caller: thread::current().id(), state: State::Unopened };
        capsule::of_stream(py, RecordBatchIterator::new(pull, self.schema.clone()))
    }

    /// The columns and rows that an engine asks for.
    #[pyo3(signature = (select = None, condition = None, limit = None))]
    fn scan(
        &self,
        py: Python<'_>,
        select: Option<String>,
        condition: Option<String>,
        limit: Option<u64>,
    ) -> Outcome<Scan> {
        let request = Query::new().select(select).condition(condition).limit(limit);
        run(py, || self.shared.start(&request)).map(Scan)
    }

    /// A chunk without rows.
    fn empty(&self) -> Chunk {
        Chunk { schema: self.schema.clone(), batches: vec![RecordBatch::new_empty(self.schema.clone())] }
    }
}

struct Batches {
    schema: SchemaRef,
    reading: Unshared<Results<RecordBatch>>,
}

impl Batches {
    /// The next batch that has rows. With `py`, Ctrl-C and warnings are passed on.
    fn next(&mut self, py: Option<Python<'_>>) -> Outcome<Option<RecordBatch>> {
        let batches = &mut *self.reading.lock()?;
        loop {
            let next = match py {
                Some(py) => {
                    py.check_signals()?;
                    run(py, || batches.next().transpose())?
                }
                None => batches.next().transpose()?,
            };
            if next.as_ref().is_none_or(|batch| batch.num_rows() > 0) {
                return Ok(next);
            }
        }
    }
}

/// An iterator of chunks. Unlike the C interface, it can raise our own exceptions.
#[pyclass]
pub struct Scan(Batches);

#[pymethods]
impl Scan {
    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__(&mut self, py: Python<'_>) -> Outcome<Option<Chunk>> {
        let (mut batches, mut size) = (Vec::new(), 0);
        while size < CHUNK_SIZE
            && let Some(batch) = self.0.next(Some(py))?
        {
            size += batch.get_array_memory_size().max(batch.num_rows());
            batches.push(batch);
        }
        Ok((!batches.is_empty()).then(|| Chunk { schema: self.0.schema.clone(), batches }))
    }
}

/// Some batches in memory.
#[pyclass(frozen)]
pub struct Chunk {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

#[pymethods]
impl Chunk {
    #[pyo3(signature = (requested_schema = None))]
    fn __arrow_c_stream__<'py>(
        &self,
        py: Python<'py>,
        requested_schema: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyCapsule>> {
        // The interface lets a producer leave any casting to the consumer.
        drop(requested_schema);
        capsule::of_stream(
            py,
            RecordBatchIterator::new(self.batches.clone().into_iter().map(Ok), self.schema.clone()),
        )
    }
}

/// One use of the C interface. It opens nothing until asked for a batch, as some consumers only look at the schema.
struct Pull {
    shared: Arc<Shared>,
    caller: ThreadId,
    state: State,
}

enum State {
    Unopened,
    Reading(Batches),
    Failed(String),
}

impl Pull {
    fn next_batch(&mut self) -> Outcome<Option<RecordBatch>> {
        match &mut self.state {
            State::Failed(message) => Err(Error::value(message).into()),
            State::Unopened => {
                self.state = State::Reading(self.shared.start(&Query::new())?);
                self.next_batch()
            }
            // On any other thread, to wait for the GIL might be to wait for the caller, who waits for us.
            State::Reading(batches) if thread::current().id() == self.caller => {
                Python::attach(|py| batches.next(Some(py)))
            }
            State::Reading(batches) => batches.next(None),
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
