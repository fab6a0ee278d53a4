//! Writing an Arrow table.

use std::path::PathBuf;

use arrow_array::RecordBatchReader;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use seqfile_toolkit::formats::arrow::arrow_source;
use seqfile_toolkit::formats::{cast, registry};
use seqfile_toolkit::model::Type;
use seqfile_toolkit::stream::{Batch, Pipeline, Source, Staged};
use seqfile_toolkit::{Error, ErrorKind, Result, Schema, WriteOptions};

use crate::capsule;
use crate::engine::{refill, run};
use crate::error::Outcome;
use crate::options::Options;

/// How a table's rows become records.
struct Shape {
    key: Option<String>,
    classes: [Option<String>; 2],
    keeps_rows: bool,
}

/// Writes and publishes all rows of `table`, and gives their number.
#[pyfunction]
pub fn write_arrow(table: &Bound<'_, PyAny>, path: PathBuf, options: &Bound<'_, PyDict>) -> Outcome<u64> {
    let (writing, shape) = Options::parse(options, |options| {
        let classes = [options.text("key_class")?, options.text("value_class")?];
        Ok((
            options.writing(&path)?,
            Shape { key: options.text("key")?, classes, keeps_rows: options.flag("rows")? },
        ))
    })?;
    let (source, is_guess) = shape.records(&path.to_string_lossy(), capsule::take_stream(table)?)?;

    let add_way_out = |error: Error| match error.kind() {
        ErrorKind::Value if is_guess => error.hint("to write rows, which may hold nulls, give rows=True"),
        _ => error,
    };
    copy(table.py(), source, &writing, path).map_err(|failure| failure.map_engine(add_way_out))
}

impl Shape {
    /// Also says whether the classes were our choice.
    fn records(
        self,
        name: &str,
        batches: impl RecordBatchReader + Send + 'static,
    ) -> Result<(Box<dyn Source>, bool)> {
        if self.keeps_rows && self.classes[1].is_some() {
            return Err(Error::usage("rows and value_class exclude each other"));
        }
        let rows = arrow_source(name, batches, self.key.as_deref())?;

        let guess = plain_classes(rows.schema()).filter(|_| !self.keeps_rows && self.key.is_none());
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

/// What `WriteOptions::write` does, with an ear for Ctrl-C.
fn copy(py: Python<'_>, source: impl Source, writing: &WriteOptions, path: PathBuf) -> Outcome<u64> {
    let schema = source.schema().clone();
    let mut sink = run(py, || writing.create(path, &schema))?;
    let encoder = sink.encoder();
    let encode = move |batch: &mut Batch| encoder.as_ref().map_or(Ok(()), |encoder| encoder.run(batch));

    let (mut pipeline, mut batch, mut count) = (Pipeline::new(Staged::new(source, encode)), Batch::new(), 0);
    while refill(py, &mut pipeline, &mut batch)? {
        count += batch.len() as u64;
        run(py, || sink.append_encoded(&mut batch))?;
    }
    run(py, || sink.finish()).map(|()| count)
}
