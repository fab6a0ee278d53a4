//! What a sink says of the file that it wrote, and what publishes such files.

use std::cmp::Ordering;
use std::sync::Arc;
use std::sync::mpsc::Sender;

use seqfile_core::Result;
use seqfile_core::model::Value;

use crate::TableField;

/// A file that is to be one of an Iceberg or Delta table.
#[derive(Debug, Clone)]
pub struct TableFile {
    /// The columns that it holds, in their order, as the table declares them.
    pub columns: Arc<[TableField]>,
    /// Its path and its partition. The sink fills in the rest.
    pub written: WrittenFile,
    /// Who is told of it once it is whole.
    pub report: Sender<WrittenFile>,
}

/// A finished file of a table.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct WrittenFile {
    /// Its path from the table's folder, with `/` between the names.
    pub path: String,
    /// How many rows it holds.
    pub rows: u64,
    /// How many bytes it takes.
    pub size: u64,
    /// What all its rows have in each partition column.
    pub partition: Vec<Value<'static>>,
    /// What is known of the columns that are not nested.
    pub columns: Vec<ColumnStatistics>,
}

/// What a file holds in one column.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ColumnStatistics {
    /// The column's name.
    pub name: String,
    /// How many values are null.
    pub nulls: u64,
    /// How many are NaN, if the column holds floats.
    pub nans: Option<u64>,
    /// No value is below the first or above the second. A column with a NaN has none, as engines order that differently.
    pub bounds: Option<(Value<'static>, Value<'static>)>,
}

/// Turns written files into an output that readers accept: a folder with `_SUCCESS`, or a snapshot of a table.
pub trait Commit {
    /// Publishes all of `files` in one step, or fails and publishes none.
    fn commit(self: Box<Self>, files: &[WrittenFile]) -> Result<()>;
}

/// Makes the least and the greatest of some values of one column take in another.
pub fn stretch(bounds: &mut Option<(Value<'static>, Value<'static>)>, value: &Value<'static>) {
    let (least, greatest) = bounds.get_or_insert_with(|| (value.clone(), value.clone()));
    if order(value, least).is_lt() {
        least.clone_from(value);
    }
    if order(value, greatest).is_gt() {
        greatest.clone_from(value);
    }
}

fn order(left: &Value<'_>, right: &Value<'_>) -> Ordering {
    match (left, right) {
        (Value::Bool(left), Value::Bool(right)) => left.cmp(right),
        (Value::Int(left), Value::Int(right)) => left.cmp(right),
        (Value::Float32(left), Value::Float32(right)) => left.total_cmp(right),
        (Value::Float64(left), Value::Float64(right)) => left.total_cmp(right),
        (Value::Decimal(left), Value::Decimal(right)) => left.unscaled().cmp(&right.unscaled()),
        (Value::String(left), Value::String(right)) => left.cmp(right),
        (Value::Bytes(left), Value::Bytes(right)) => left.cmp(right),
        (Value::Date(left), Value::Date(right)) => left.days().cmp(&right.days()),
        (Value::Time(left), Value::Time(right)) => left.nanos().cmp(&right.nanos()),
        (Value::Timestamp(left), Value::Timestamp(right)) | (Value::Instant(left), Value::Instant(right)) => {
            left.cmp(right)
        }
        _ => Ordering::Equal,
    }
}
