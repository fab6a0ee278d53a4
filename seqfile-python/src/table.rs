//! Writing an Arrow table.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::thread::{self};

use arrow_array::{RecordBatchIterator, RecordBatchReader};
use arrow_schema::ArrowError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use seqfile_toolkit::formats::arrow::table_of_arrow;
use seqfile_toolkit::formats::{cast, registry};
use seqfile_toolkit::model::Type;
use seqfile_toolkit::options::Declared;
use seqfile_toolkit::table::key::rekey;
use seqfile_toolkit::{Error, ErrorKind, Result, Schema, Stream};

use crate::capsule;
use crate::engine::run;
use crate::error::Outcome;
use crate::options::Options;

/// How a table's rows become records.
struct Shape {
    key: Option<String>,
    classes: [Option<String>; 2],
    keeps_rows: bool,
    is_partitioned: bool,
}

/// Writes and publishes all rows of `table`, and gives their number.
#[pyfunction]
pub fn write_arrow(table: &Bound<'_, PyAny>, path: PathBuf, options: &Bound<'_, PyDict>) -> Outcome<u64> {
    let (writing, shape) = Options::parse(options, |options| {
        let classes = [options.text("key_class")?, options.text("value_class")?];
        let writing = options.writing(&path)?;
        let (key, keeps_rows) = (options.text("key")?, options.flag("rows")?);
        let shape = Shape { key, classes, keeps_rows, is_partitioned: writing.has("partition_by") };
        Ok((writing, shape))
    })?;
    let interruption = Arc::new(OnceLock::new());
    let batches = interruptible(capsule::take_stream(table)?, interruption.clone());
    let (source, is_guess) = shape.records(&path.to_string_lossy(), batches)?;

    let add_way_out = |error: Error| match error.kind() {
        ErrorKind::Value if is_guess => error.hint("to write rows, which may hold nulls, give rows=True"),
        _ => error,
    };
    let written = run(table.py(), || writing.write(source, path).map_err(add_way_out));
    interruption.get().map_or(written, |interruption| Err(interruption.clone_ref(table.py()).into()))
}

impl Shape {
    /// Also says whether the classes were our choice.
    fn records(self, name: &str, batches: impl RecordBatchReader + Send + 'static) -> Result<(Stream, bool)> {
        if self.keeps_rows && self.classes[1].is_some() {
            return Err(Error::usage("rows and value_class exclude each other"));
        }
        let rows = table_of_arrow(name, batches)?;
        let rows = Stream::from(match &self.key {
            Some(names) => rekey(rows, names)?,
            None => rows,
        });

        let guess = plain_classes(rows.schema())
            .filter(|_| !self.keeps_rows && !self.is_partitioned && self.key.is_none());
        let [key, value] = [0, 1].map(|side| {
            let name = self.classes[side].as_deref().or(guess.map(|names| names[side]));
            name.map(|name| registry().class(name))
        });
        Ok((cast(rows, key, value)?, guess.is_some() && self.classes[1].is_none()))
    }
}

/// The Writables that Spark would choose, if the rows are just a `key` and a `value` that have such.
fn plain_classes(rows: &Schema) -> Option<[&'static str; 2]> {
    let Type::Row(fields) = rows.value().data_type() else { return None };
    match &fields[..] {
        [key, value] if (key.name(), value.name()) == ("key", "value") => {
            Some([writable(key.data_type())?, writable(value.data_type())?])
        }
        _ => None,
    }
}

fn writable(data_type: &Type) -> Option<&'static str> {
    Some(match data_type {
        Type::Null => "NullWritable",
        Type::Bool => "BooleanWritable",
        Type::Int8 => "ByteWritable",
        Type::Int16 => "ShortWritable",
        Type::Int32 => "IntWritable",
        Type::Int64 => "LongWritable",
        Type::Float32 => "FloatWritable",
        Type::Float64 => "DoubleWritable",
        Type::String => "Text",
        Type::Bytes => "BytesWritable",
        _ => return None,
    })
}

/// `batches`, with an ear for Ctrl-C, which is left in `interruption`.
fn interruptible(
    batches: impl RecordBatchReader + Send + 'static,
    interruption: Arc<OnceLock<PyErr>>,
) -> impl RecordBatchReader + Send + 'static {
    let schema = batches.schema();
    let caller = thread::current().id();
    let listen = move |batch| {
        if thread::current().id() == caller
            && let Err(signal) = Python::attach(|py| py.check_signals())
        {
            interruption.get_or_init(|| signal);
            return Err(ArrowError::ExternalError(Box::new(Error::value("interrupted"))));
        }
        batch
    };
    RecordBatchIterator::new(batches.map(listen), schema)
}
