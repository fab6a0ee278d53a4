//! Mahout's MatrixWritable. A matrix that stores all its rows has no `row_indices`.

use seqfile_core::class::DataInput;
use seqfile_core::model::{Type, Value};
use seqfile_core::{Class, Error, Result};

use super::vector::{self, Vector};
use crate::known::{fields, row_class};

const DENSE: i32 = 1;
const LABELS: i32 = 4;
const SPARSE_ROWS: i32 = 8;

pub(super) fn class() -> Class {
    let labels = || Type::map(Type::String, Type::Int32);
    let matrix = fields([
        ("row_count", Type::Int32),
        ("column_count", Type::Int32),
        ("row_indices", Type::list(Type::Int32)),
        ("rows", Type::list(vector::data_type())),
        ("column_labels", labels()),
        ("row_labels", labels()),
    ]);
    row_class("org.apache.mahout.math.MatrixWritable", &matrix, read)
}

fn read<'a>(input: &mut DataInput<'a>) -> Result<Vec<Value<'a>>> {
    let flags = input.i32()?;
    let row_count = input.i32()?;
    let column_count = input.i32()?;
    let vector_flags = input.u8()?;
    if !(0..16).contains(&flags) {
        return Err(Error::corrupt(format!("the matrix has the unknown flags {flags:#x}")));
    }
    let read_row = |input: &mut DataInput<'a>| {
        Vector::read_contents(input, vector_flags, column_count.into())
            .map(|row| row.in_index_order().into_row())
    };

    let (indices, rows) = if flags & (DENSE | SPARSE_ROWS) == 0 {
        let mut rows = input.list(|input| Ok((input.i32()?, read_row(input)?)))?;
        rows.sort_by_key(|&(index, _)| index);
        let (indices, rows) = rows.into_iter().map(|(index, row)| (Value::Int(index.into()), row)).unzip();
        (Value::List(indices), rows)
    } else {
        // Dense rows of no columns take no bytes, and hold nothing.
        let count = if flags & DENSE != 0 && column_count == 0 { 0 } else { input.count(row_count)? };
        (Value::Null, (0..count).map(|_| read_row(input)).collect::<Result<_>>()?)
    };

    let mut read_labels = || match flags & LABELS {
        0 => Ok(Value::Null),
        _ => input
            .list(|input| Ok((Value::String(input.utf()?), Value::Int(input.i32()?.into()))))
            .map(Value::Map),
    };
    let [row_count, column_count] = [row_count, column_count].map(|count| Value::Int(count.into()));
    Ok(vec![row_count, column_count, indices, Value::List(rows), read_labels()?, read_labels()?])
}
