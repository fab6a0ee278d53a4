//! `GROUP BY`: a row for each distinct value of some columns, with its count and aggregates.
//!
//! Each batch is added up on its own, and those totals are sorted by group and merged. So memory is a sort's, however
//! many groups there are. A record's key is its group and then 0, and its value the totals. For a distinct value the key
//! has the number of its aggregate in place of 0, and then the value.

use std::sync::Arc;

use arrow_array::ArrayRef;
use seqfile_core::class::{DataInput, DataOutput};
use seqfile_core::model::{Field, Fields, Type, Value};
use seqfile_core::stream::{Batch, Records, Source};
use seqfile_core::{Class, Record, Result, Schema};
use seqfile_table::array::{RowError, RowResult};
use seqfile_table::{Aggregate, Rows, Sides, Stream, Table, free_name};

use super::cell::{Column, Groups, read_ordered};
use super::total::{Measure, Total};
use super::{as_text, columns_of};
use crate::Sorter;
use crate::cursor::{Cursor, CursorSource};

const TOTALS: [u8; 4] = [0; 4];
/// A BytesWritable starts with its length.
const LENGTH_SIZE: usize = 4;

/// The columns that are read: those of the groups, and then one for each measure.
struct Layout {
    fields: Fields,
    measures: Vec<Measure>,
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

    let bytes = Schema::new(Class::named("BytesWritable"), Class::named("BytesWritable"));
    let for_batches = layout.clone();
    let totals = table.encode_with(Arc::new(bytes.clone()), move |batch, records| {
        let totals = for_batches.records(&batch.all_columns(&columns)?, batch.len())?;
        push_all(records, totals).map_err(|error| batch.refusal(error))
    });
    let sorted = Records::new(sorter.sort(totals)?);
    let for_merging = layout.clone();
    let merged = CursorSource::lazy(bytes, move || Merged::new(sorted, for_merging));
    let result = rows.fields().clone();
    let groups = rows.table_of_records(merged, move |record| layout.row(record, &result));
    Ok(Stream::from(groups).relabelled(schema).into_table())
}

fn push_all(batch: &mut Batch, records: Vec<(Vec<u8>, Vec<u8>)>) -> Result<()> {
    records.iter().try_for_each(|(key, value)| {
        batch.push_with(|out| {
            out.put_bytes(key)?;
            out.extend_from_slice(value);
            Ok(LENGTH_SIZE + key.len())
        })
    })
}

impl Layout {
    fn grouped(&self) -> &[Field] {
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

    /// The records for one batch.
    fn records(&self, arrays: &[ArrayRef], count: usize) -> RowResult<Vec<(Vec<u8>, Vec<u8>)>> {
        let columns = columns_of(arrays, &self.fields);
        let (grouped, measured) = columns.split_at(self.grouped().len());
        let groups = grouped.iter().try_fold(Groups::one(count), |groups, column| groups.parted_by(column));
        let groups = groups.map_err(RowError::at(0))?;
        let totals =
            self.measures.iter().zip(measured).map(|(measure, column)| measure.totals(column, &groups));
        let totals = totals.collect::<RowResult<Vec<_>>>()?;
        self.write(&groups, &totals, grouped, measured).map_err(RowError::at(0))
    }

    fn write(
        &self,
        groups: &Groups,
        totals: &[Vec<Total>],
        grouped: &[Column<'_>],
        measured: &[Column<'_>],
    ) -> Result<Vec<(Vec<u8>, Vec<u8>)>> {
        let key_of = |&row: &usize| {
            Ok(grouped.iter().map(|column| column.ordered(row)).collect::<Result<Vec<_>>>()?.concat())
        };
        let keys = groups.first_rows.iter().map(key_of).collect::<Result<Vec<_>>>()?;

        let mut records = Vec::new();
        for (group, size) in groups.sizes.iter().enumerate() {
            let mut value = size.to_be_bytes().to_vec();
            totals.iter().try_for_each(|totals| totals[group].write(&mut value))?;
            records.push(([&keys[group][..], &TOTALS].concat(), value));
        }
        let numbered = (1_u32..).zip(self.measures.iter().zip(measured));
        for (number, (_, column)) in
            numbered.filter(|(_, (measure, _))| measure.aggregate == Aggregate::CountDistinct)
        {
            for row in groups.parted_by(column)?.first_rows.into_iter().filter(|&row| !column.is_null(row)) {
                let group = &keys[groups.of_rows[row] as usize];
                records
                    .push(([&group[..], &number.to_be_bytes(), &column.ordered(row)?].concat(), Vec::new()));
            }
        }
        Ok(records)
    }

    /// The row of the `result` for a merged record.
    fn row(&self, record: Record<'_>, result: &[Field]) -> Result<Vec<Value<'static>>> {
        let (mut key, mut value) = (DataInput::new(record.key()), DataInput::new(record.value()));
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
                        measure.merge(total, Total::read(&mut value)?)?;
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

        self.value = count.to_be_bytes().into();
        totals.iter().try_for_each(|total| total.write(&mut self.value)).map(|()| true)
    }

    fn record(&self) -> (&[u8], &[u8]) {
        (&self.group, &self.value)
    }
}
