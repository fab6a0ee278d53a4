//! `GROUP BY`: a row for each distinct value of some columns, with its count and aggregates.
//!
//! The [`Subtotals`] are sorted by group and merged. So memory is bounded, however many groups there are.

use std::sync::Arc;

use seqfile_core::class::DataInput;
use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_core::stream::Records;
use seqfile_core::{Class, Record, Result, Schema};
use seqfile_table::{Aggregate, Rows, Sides, Stream, Table, free_name};

use super::as_text;
use super::cell::read_ordered;
use super::subtotals::Subtotals;
use super::total::{Measure, Total};
use crate::Sorter;
use crate::cursor::{Cursor, CursorSource};
use crate::lazy::lazy;

const TOTALS: [u8; 4] = [0; 4];
/// A BytesWritable starts with its length.
const LENGTH_SIZE: usize = 4;

/// The columns that are read: those of the groups, and then one for each measure.
pub struct Layout {
    pub fields: Fields,
    pub measures: Vec<Measure>,
}

pub fn group(sorter: &Sorter, table: Table, aggregates: &[Aggregate], json_as_text: bool) -> Result<Table> {
    let columns = table.schema().sides(Sides::Values);
    let measured = &columns.fields()[columns.fields().len() - aggregates.len()..];
    let measures = aggregates
        .iter()
        .zip(measured)
        .map(|(&aggregate, field)| Measure { aggregate, field: field.clone() });
    let layout = Arc::new(Layout { fields: columns.fields().clone(), measures: measures.collect() });
    let rows = Rows::new(layout.result(json_as_text)?)?;
    let schema = Schema::clone(rows.schema()).with_losses(columns.records().losses());

    let bytes = Arc::new(Schema::new(Class::named("BytesWritable"), Class::named("BytesWritable")));
    let subtotals = Subtotals::new(table, columns, layout.clone(), sorter.memory / 2);
    let sorted = Records::new(sorter.clone().memory(sorter.memory / 2).sort(subtotals)?);
    let for_merging = layout.clone();
    let merged = lazy(bytes.clone(), move || Ok(CursorSource::new(bytes, Merged::new(sorted, for_merging)?)));
    let result = rows.fields().clone();
    let groups = rows.table_of_records(merged, move |record| layout.row(record, &result));
    Ok(Stream::from(groups).relabelled(schema).into_table())
}

impl Layout {
    pub fn grouped(&self) -> &[Field] {
        &self.fields[..self.fields.len() - self.measures.len()]
    }

    fn result(&self, json_as_text: bool) -> Result<Fields> {
        let mut fields = self.grouped().to_vec();
        fields.push(Field::new(free_name("count", &self.fields), Type::Int64));
        fields.extend(self.measures.iter().map(Measure::result).collect::<Result<Vec<_>>>()?);
        let retyped = |field: Field| match field.data_type() {
            Type::Any if json_as_text => Field::new(field.name(), Type::String),
            _ => field,
        };
        Ok(fields.into_iter().map(retyped).collect())
    }

    /// The row of the `result` for a merged record.
    fn row(&self, record: Record<'_>, result: &[Field]) -> Result<Vec<Value<'static>>> {
        let mut key = DataInput::new(record.key());
        let mut value = DataInput::new(record.value());
        let mut row = self
            .grouped()
            .iter()
            .map(|field| read_ordered(field.data_type(), &mut key))
            .collect::<Result<Vec<_>>>()?;
        row.push(Value::Int(value.i64()?));
        for measure in &self.measures {
            row.push(measure.value(&Total::read(&mut value)?)?);
        }
        let fitted = row.into_iter().zip(result).map(|(value, field)| match field.data_type() {
            Type::String => as_text(value),
            other => value.widen(other),
        });
        Ok(fitted.collect())
    }
}

/// The sorted records, with those of each group merged into one.
struct Merged {
    sorted: Records,
    layout: Arc<Layout>,
    /// Without columns to group by there is one row, even of no rows.
    owes_row: bool,
    group: Vec<u8>,
    value: Vec<u8>,
}

impl Merged {
    fn new(mut sorted: Records, layout: Arc<Layout>) -> Result<Self> {
        sorted.read()?;
        Ok(Self {
            sorted,
            owes_row: layout.grouped().is_empty(),
            layout,
            group: Vec::new(),
            value: Vec::new(),
        })
    }
}

impl Cursor for Merged {
    fn advance(&mut self) -> Result<bool> {
        match (self.sorted.current(), std::mem::take(&mut self.owes_row)) {
            (Some(first), _) => {
                first.key()[LENGTH_SIZE..first.key().len() - TOTALS.len()].clone_into(&mut self.group)
            }
            (None, true) => {}
            (None, false) => return Ok(false),
        }

        let (mut count, mut totals, mut last) =
            (0, vec![Total::default(); self.layout.measures.len()], Vec::new());
        while let Some(record) = self.sorted.current()
            && let Some(rest) = record.key()[LENGTH_SIZE..].strip_prefix(&self.group[..])
        {
            match DataInput::new(rest).i32()? as usize {
                0 => {
                    let mut value = DataInput::new(record.value());
                    count += value.i64()?;
                    for (measure, total) in self.layout.measures.iter().zip(&mut totals) {
                        measure.merge(total, &Total::read(&mut value)?)?;
                    }
                }
                number if rest != last => {
                    totals[number - 1].count += 1;
                    rest.clone_into(&mut last);
                }
                _ => {}
            }
            self.sorted.read()?;
        }

        count.to_be_bytes()[..].clone_into(&mut self.value);
        totals.iter().try_for_each(|total| total.write(&mut self.value)).map(|()| true)
    }

    fn record(&self) -> (&[u8], &[u8]) {
        (&self.group, &self.value)
    }
}
