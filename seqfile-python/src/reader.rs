//! Records, one at a time.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyString};
use seqfile_toolkit::loss::LossKind;
use seqfile_toolkit::model::{Type, Value};
use seqfile_toolkit::stream::{Batch, Pipeline, Source};
use seqfile_toolkit::table::{Sides, TableSchema};
use seqfile_toolkit::{Class, Error, Record, Result, seq};

use crate::engine::{Unshared, refill, run};
use crate::error::Outcome;
use crate::selection::Selection;
use crate::to_python::ToPython;

type Pair<'py> = (Bound<'py, PyAny>, Bound<'py, PyAny>);

/// An iterator of `(key, value)`, and a context manager that closes its input. Make one with `seqtool.open`.
#[pyclass(module = "seqtool")]
pub struct Reader {
    selection: Selection,
    is_sequence_file: bool,
    /// Whether the values are left undecoded, as `None`.
    only_keys: bool,
    /// `None` once it is closed.
    cursor: Option<Cursor>,
}

struct Cursor {
    pipeline: Unshared<Pipeline>,
    /// The mutex only lets Python move the reader between threads.
    batch: Mutex<Batch>,
    next: usize,
    /// Whether the batch's keys, and its values, are plain Text.
    are_strings: [bool; 2],
    /// Set if the values are rows that partition columns are added to.
    columns: Option<TableSchema>,
}

/// Opens the first file.
#[pyfunction]
pub fn open(paths: Vec<PathBuf>, options: &Bound<'_, PyDict>, only_keys: bool) -> Outcome<Reader> {
    let selection = Selection::new(paths, options)?;
    let pipeline = Pipeline::new(run(options.py(), || read(&selection, only_keys))?);
    let is_sequence_file = pipeline.schema().compression().is_some();
    let cursor = Cursor {
        pipeline: Unshared::new(pipeline),
        batch: Batch::new().into(),
        next: 0,
        are_strings: [false; 2],
        columns: None,
    };
    Ok(Reader { selection, is_sequence_file, only_keys, cursor: Some(cursor) })
}

fn read(selection: &Selection, only_keys: bool) -> Result<Box<dyn Source>> {
    let source = selection.files()?.read()?;
    let schema = source.schema();
    for (name, _) in schema.partition().iter().filter(|_| !only_keys && !is_row(schema.value())) {
        let error = Error::value(format!("a pair has no place for the partition column {name}"))
            .hint("read_arrow keeps it");
        schema.losses().report_whole(LossKind::Partition, Some(name), error)?;
    }
    Ok(source.into_records())
}

#[pymethods]
impl Reader {
    /// The header of the first file, or `None` if that is a pipe or not a SequenceFile.
    #[getter]
    fn header(&self, py: Python<'_>) -> Outcome<Option<Header>> {
        run(py, || {
            let files = self.selection.files()?;
            match files.iter().find(|file| file.size() != Some(0)) {
                Some(file) if self.is_sequence_file && file.size().is_some() => {
                    Ok(files.header(file)?.as_ref().map(Header::from))
                }
                _ => Ok(None),
            }
        })
    }

    /// The files that `keep_going` has moved on from so far.
    #[getter]
    fn damaged_files(&self) -> Vec<String> {
        self.selection.monitor().damaged_files()
    }

    /// Closes the input. Closing it again does nothing.
    fn close(&mut self, py: Python<'_>) -> Outcome<()> {
        let cursor = self.cursor.take();
        run(py, || {
            drop(cursor);
            Ok(())
        })
    }

    fn __iter__(this: Py<Self>) -> Py<Self> {
        this
    }

    fn __next__<'py>(&mut self, py: Python<'py>) -> Outcome<Option<Pair<'py>>> {
        let Cursor { pipeline, batch, next, are_strings, columns } =
            self.cursor.as_mut().ok_or_else(|| Error::usage("the reader is closed"))?;
        let batch = batch.get_mut().unwrap_or_else(PoisonError::into_inner);

        while *next >= batch.len() {
            batch.truncate(0);
            *next = 0;
            if !refill(py, &mut *pipeline.lock()?, batch)? {
                return Ok(None);
            }
            *are_strings = [batch.schema().key(), batch.schema().value()].map(is_string);
            *columns = (!batch.schema().partition().is_empty() && is_row(batch.schema().value()))
                .then(|| TableSchema::of_sides(batch.schema(), Sides::Values));
        }

        let index = std::mem::replace(next, *next + 1);
        let to_python = ToPython { py, nanoseconds: self.selection.nanoseconds };
        let pair = pair(batch.get(index), *are_strings, columns.as_ref(), self.only_keys, to_python);
        pair.map(Some).map_err(|failure| failure.map_engine(|error| batch.locate(index, error)))
    }

    fn __enter__(this: Py<Self>) -> Py<Self> {
        this
    }

    #[pyo3(signature = (*_exception))]
    fn __exit__(&mut self, py: Python<'_>, _exception: &Bound<'_, PyAny>) -> Outcome<()> {
        self.close(py)
    }
}

#[inline]
fn pair<'py>(
    record: Record<'_>,
    are_strings: [bool; 2],
    columns: Option<&TableSchema>,
    only_keys: bool,
    to_python: ToPython<'py>,
) -> Outcome<Pair<'py>> {
    let side = |class: &Class, bytes, is_string| {
        // Python checks UTF-8 itself, so we look at the text only to explain a failure.
        if is_string && let Ok(text) = PyString::from_bytes(to_python.py, class.content(bytes)?) {
            return Ok(text.into_any());
        }
        to_python.convert(&class.decode(bytes)?)
    };
    let schema = record.schema();
    let key = side(schema.key(), record.key(), are_strings[0])?;
    if only_keys {
        return Ok((key, to_python.py.None().into_bound(to_python.py)));
    }
    if let Some(columns) = columns {
        return Ok((key, to_python.convert(&Value::Row(columns.fields().clone(), columns.row(record)?))?));
    }
    Ok((key, side(schema.value(), record.value(), are_strings[1])?))
}

fn is_row(class: &Class) -> bool {
    matches!(class.data_type(), Type::Row(_))
}

fn is_string(class: &Class) -> bool {
    class.is_text() && class.data_type() == Type::String
}

/// What the start of a SequenceFile says about the rest.
#[pyclass(module = "seqtool", frozen, get_all)]
pub struct Header {
    /// The version of the format, from 0 to 6.
    version: u8,
    /// The Java class of the keys.
    key_class: String,
    /// The Java class of the values.
    value_class: String,
    /// `"none"`, `"record"` or `"block"`.
    compression: String,
    /// The Java class of the codec, if anything is compressed.
    codec: Option<String>,
    /// What the writer noted.
    metadata: BTreeMap<String, String>,
    /// The bytes of the sync marker; version 1 has none.
    sync: Option<[u8; 16]>,
}

#[pymethods]
impl Header {
    fn __repr__(this: &Bound<'_, Self>) -> PyResult<String> {
        let names = ["version", "key_class", "value_class", "compression", "codec", "metadata", "sync"];
        let fields = names.map(|name| Ok(format!("{name}={}", this.getattr(name)?.repr()?)));
        Ok(format!("Header({})", fields.into_iter().collect::<PyResult<Vec<_>>>()?.join(", ")))
    }
}

impl From<&seq::Header> for Header {
    fn from(header: &seq::Header) -> Self {
        Self {
            version: header.version(),
            key_class: header.key_class().into(),
            value_class: header.value_class().into(),
            compression: header.layout().to_string(),
            codec: header.codec_class().map(String::from),
            metadata: header.metadata().iter().map(|(key, value)| (key.into(), value.into())).collect(),
            sync: header.sync(),
        }
    }
}
