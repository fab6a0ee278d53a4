//! Any input as the caller's own structs, through serde.

use std::vec;

use arrow_array::ArrayRef;
use seqfile_core::Result;
use seqfile_core::model::{Fields, Value};
use seqfile_table::array::{RowError, RowResult, View};
use seqfile_table::{Results, Stream};
use serde_core::de::DeserializeOwned;

/// The rows of any input as structs, whose fields take the columns of the same names. It needs the feature `serde`.
///
/// ```
/// use seqfile_toolkit::{ReadOptions, deserialize};
///
/// #[derive(serde::Deserialize)]
/// struct Word {
///     key: String,
///     value: u32,
/// }
///
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/words.seq");
/// for word in deserialize::<Word>(ReadOptions::new().open([path])?) {
///     let word = word?;
///     println!("{} {}", word.key, word.value);
/// }
/// # Ok::<(), seqfile_toolkit::Error>(())
/// ```
///
/// The columns are those of a conversion to Parquet, with the partition columns. All of them are decoded, so
/// [select](crate::Query::select) those of the struct if there are many more.
///
/// [`ValueDeserializer`](crate::model::ValueDeserializer) says which types take which values. A value that does not fit is an
/// error that names its file, record and column. With [`bad_rows`](crate::ReadOptions::bad_rows), its row is set aside
/// instead.
pub fn deserialize<T: DeserializeOwned + Send + 'static>(input: impl Into<Stream>) -> Structs<T> {
    let table = input.into().into_table();
    let schema = table.schema().clone();
    let batches = table.run(move |batch| {
        let columns = batch.all_columns(&schema)?;
        structs_of(&columns, schema.fields(), batch.len())
    });
    Structs { batches, current: Vec::new().into_iter() }
}

fn structs_of<T: DeserializeOwned>(columns: &[ArrayRef], fields: &Fields, count: usize) -> RowResult<Vec<T>> {
    let views = View::all(columns, fields);
    let make = |row| {
        let values = views.iter().map(|view| view.value(row)).collect();
        Value::Row(fields.clone(), values).deserialize().map_err(RowError::at(row))
    };
    (0..count).map(make).collect()
}

/// The iterator that [`deserialize`] gives. The structs are made ahead, on all cores. An error is the last item.
#[must_use = "an iterator reads nothing until it is used"]
pub struct Structs<T> {
    batches: Results<Vec<T>>,
    current: vec::IntoIter<T>,
}

impl<T: Send + 'static> Iterator for Structs<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        while self.current.as_slice().is_empty() {
            match self.batches.next()? {
                Ok(structs) => self.current = structs.into_iter(),
                Err(error) => return Some(Err(error)),
            }
        }
        self.current.next().map(Ok)
    }
}

seqfile_core::debug_by_name!(Structs<T>);
