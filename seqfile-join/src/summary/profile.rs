//! A row for each column of a table, which says what its values are like.

use seqfile_core::Result;
use seqfile_core::class::DataInput;
use seqfile_core::loss::LossCount;
use seqfile_core::model::{Field, Type, Value};
use seqfile_core::stream::{Ordered, Origin};
use seqfile_table::array::RowError;
use seqfile_table::{Rows, Table};
use twox_hash::XxHash3_64;

use super::cell::read_ordered;
use super::sketch::Sketch;
use super::{as_text, columns_of};

const BATCHES_AT_ONCE: usize = 4;
const SHOWN_VALUES: usize = 3;
const BARS: [char; 9] = [' ', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// The profile of `table`, which is read once, when the profile is.
pub fn profile(table: Table) -> Result<Table> {
    let fields = [
        text("column"),
        text("type"),
        number("nulls"),
        number("losses"),
        number("distinct"),
        text("min"),
        text("max"),
        text("commonest"),
        number("rows"),
        Field::new("is_exact", Type::Bool),
    ];
    later(fields.into(), || Ok(summaries(table)?.into_iter().map(Summary::into_row).collect()))
}

/// Like [`profile`], in few enough columns for a screen, and with histograms. It reads `table` at once.
pub fn profile_for_screen(table: Table) -> Result<Table> {
    let summaries = summaries(table)?;
    let has_losses = summaries.iter().any(|summary| summary.losses > 0);
    let mut fields = vec![text("column"), text("type"), number("nulls")];
    fields.extend(has_losses.then(|| number("losses")));
    fields.extend(["distinct", "min", "max", "values"].map(text));
    later(fields, move || {
        Ok(summaries.into_iter().map(|summary| summary.into_screen_row(has_losses)).collect())
    })
}

fn text(name: &str) -> Field {
    Field::new(name, Type::String)
}

fn number(name: &str) -> Field {
    Field::new(name, Type::Int64)
}

type Row = Vec<Value<'static>>;

/// Rows that are made at the first read, so that a bad output is refused before the long work.
fn later(fields: Vec<Field>, make: impl FnOnce() -> Result<Vec<Row>> + Send + 'static) -> Result<Table> {
    let rows = Rows::new(fields.into())?;
    let schema = rows.schema().clone();
    let batch = move || {
        let mut made = make()?;
        rows.batch_of_values(Origin::unnamed(0), made.len(), |row| Ok(std::mem::take(&mut made[row])))
    };
    Ok(Table::new(&schema, std::iter::once_with(batch)))
}

fn summaries(table: Table) -> Result<Vec<Summary>> {
    let columns = table.schema().clone().warning_of_unknown_classes();
    let sketches = sketch_all(table)?;
    let losses = columns.records().losses().counts();
    columns
        .fields()
        .iter()
        .zip(sketches)
        .map(|(field, sketch)| Summary::new(field, sketch, &losses))
        .collect()
}

fn sketch_all(table: Table) -> Result<Vec<Sketch>> {
    let schema = table.schema().clone();
    let mut sketches: Vec<_> = schema.fields().iter().map(|_| Sketch::default()).collect();
    let mut of_batches = table.run(move |batch| {
        let arrays = batch.all_columns(&schema)?;
        let file = batch.origin().name().unwrap_or_default().as_bytes();
        let seed = XxHash3_64::oneshot_with_seed(if batch.is_empty() { 0 } else { batch.number(0) }, file);
        let columns = columns_of(&arrays, schema.fields());
        let sketches = columns.iter().map(|column| Sketch::of(column, batch.len(), seed));
        sketches.collect::<Result<Vec<_>>>().map_err(RowError::at(0))
    });
    // Each column's sketch takes in some batches at a time, in their order, while the next ones are made.
    let mut merging = Ordered::new();
    loop {
        let step = of_batches.by_ref().take(BATCHES_AT_ONCE).collect::<Result<Vec<_>>>()?;
        sketches.extend(std::iter::from_fn(|| merging.take()));
        if step.is_empty() {
            return Ok(sketches);
        }
        let mut step = Vec::from_iter(step.into_iter().map(Vec::into_iter));
        for mut sketch in sketches.drain(..) {
            let more = Vec::from_iter(step.iter_mut().filter_map(Iterator::next));
            merging.submit(0, move || {
                more.into_iter().for_each(|more| sketch.merge(more));
                sketch
            });
        }
    }
}

/// What is said of one column.
struct Summary {
    field: Field,
    sketch: Sketch,
    losses: u64,
    range: [Value<'static>; 2],
    commonest: String,
}

impl Summary {
    fn new(field: &Field, sketch: Sketch, losses: &[LossCount]) -> Result<Self> {
        let data_type = field.data_type();
        let spelled = |bytes: &[u8]| match bytes {
            [] => Ok(string("…")),
            _ => read_ordered(data_type, &mut DataInput::new(bytes)).map(as_text),
        };
        let range = match sketch.range.as_ref().filter(|_| !data_type.is_nested() || *data_type == Type::Any)
        {
            Some((least, greatest)) => [spelled(least)?, spelled(greatest)?],
            None => [Value::Null, Value::Null],
        };
        let mut commonest = Vec::new();
        for (count, bytes) in sketch.commonest().into_iter().take(SHOWN_VALUES) {
            if let Value::String(value) = spelled(bytes)? {
                commonest
                    .push(format!("{value} ({count}{})", if sketch.has_dropped_counts { "+" } else { "" }));
            }
        }
        let own = losses.iter().filter(|loss| loss.column.as_deref() == Some(field.name()));
        let losses = own.map(|loss| loss.count).sum();
        Ok(Self { field: field.clone(), sketch, losses, range, commonest: commonest.join(", ") })
    }

    fn start_of_row(&self) -> Row {
        vec![string(self.field.name()), string(self.field.data_type()), count(self.sketch.nulls)]
    }

    fn into_row(self) -> Row {
        let (mut row, (distinct, is_exact)) = (self.start_of_row(), self.sketch.distinct());
        row.extend([count(self.losses), count(distinct)]);
        row.extend(self.range);
        row.push(if self.commonest.is_empty() { Value::Null } else { string(self.commonest) });
        row.extend([count(self.sketch.nulls + self.sketch.values), Value::Bool(is_exact)]);
        row
    }

    fn into_screen_row(self, has_losses: bool) -> Row {
        let (mut row, (distinct, is_exact)) = (self.start_of_row(), self.sketch.distinct());
        row.extend(has_losses.then(|| count(self.losses)));
        row.push(string(format_args!("{}{distinct}", if is_exact { "" } else { "~" })));
        row.extend(self.range);
        row.push(string(histogram(&self.sketch) + &self.commonest));
        row
    }
}

fn string(text: impl ToString) -> Value<'static> {
    Value::String(text.to_string().into())
}

fn count(count: u64) -> Value<'static> {
    Value::Int(count as i64)
}

fn histogram(sketch: &Sketch) -> String {
    let Some(bins) = sketch.histogram::<8>() else { return String::new() };
    let tallest = bins.into_iter().max().unwrap_or(1);
    bins.iter().map(|count| BARS[(count * 8).div_ceil(tallest)]).chain([' ']).collect()
}
