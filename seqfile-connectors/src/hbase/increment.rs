//! Increments: one record a call, in order, and never twice.
//!
//! That is slower than puts, but after any failure the records fall into those applied, at most one that is in
//! doubt, and the rest.

use seqfile_classes::thrift::Item;
use seqfile_core::model::{Type, Value};
use seqfile_core::stream::{Pipeline, Source};
use seqfile_core::{Error, Result};
use seqfile_formats::hbase::CellType;

use super::export::Target;
use super::ledger::Ledger;
use super::mapping::{Change, Mapping, Row};

pub fn run(
    target: &mut Target,
    mapping: &Mapping,
    source: impl Source,
    ledger: Ledger,
    skip: u64,
) -> Result<u64> {
    let outcome = apply_all(target, mapping, source, skip, &ledger);
    ledger.close(outcome).map(|applied| applied - skip)
}

fn apply_all(
    target: &mut Target,
    mapping: &Mapping,
    source: impl Source,
    skip: u64,
    ledger: &Ledger,
) -> Result<()> {
    let schema = source.schema().clone();
    let mut pipeline = Pipeline::new(source);
    let mut seen = 0;
    while let Some(batch) = pipeline.next_batch()? {
        batch.expect_schema(&schema)?;
        batch.try_for_each(|record| {
            seen += 1;
            if seen <= skip { Ok(()) } else { mapping.with_row(record, |row| apply(target, row, ledger)) }
        })?;
    }

    if seen < skip {
        let records = if seen == 1 { "record" } else { "records" };
        return Err(Error::value(format!("the input has {seen} {records}, fewer than are to be skipped")));
    }
    Ok(())
}

fn apply(target: &mut Target, mut row: Row<'_>, ledger: &Ledger) -> Result<()> {
    row.changes.retain(|change| change.value != Value::Null);
    if row.changes.iter().any(|change| change.kind != CellType::Put) {
        return Err(Error::value("a delete marker cannot be added to a counter"));
    }
    // The versions of a counter stand newest first, and the newest includes the others.
    row.changes.dedup_by_key(|change| (change.family, change.qualifier));

    let columns = row.changes.iter().map(column_increment).collect::<Result<Vec<_>>>()?;
    row.changes.iter().try_for_each(|change| target.need_family(change.family))?;

    if !columns.is_empty() {
        let increment = Item::of_fields([
            (1, Item::of_bytes(&row.key[..])),
            (2, Item::List(columns)),
            (7, Item::Bool(false)),
        ]);
        let arguments = Item::of_fields([(1, target.table.name()), (2, increment)]);

        ledger.sending(&row.key)?;
        if let Err(failure) = target.client.call_once("increment", &arguments) {
            if failure.had_no_effect() {
                ledger.settle(false)?;
            }
            let row = format_args!("row '{}'", row.key.escape_ascii());
            return Err(target.client.gateway().error(failure).context(row));
        }
    }
    ledger.settle(true)
}

fn column_increment(change: &Change<'_>) -> Result<Item> {
    let amount = amount(&change.value).map_err(|error| {
        error.context(format_args!(
            "column {}:{}",
            change.family.escape_ascii(),
            change.qualifier.escape_ascii()
        ))
    })?;
    Ok(Item::of_fields([
        (1, Item::of_bytes(change.family)),
        (2, Item::of_bytes(change.qualifier)),
        (3, Item::i64(amount)),
    ]))
}

fn amount(value: &Value<'_>) -> Result<i64> {
    match value {
        Value::Int(amount) => Ok(*amount),
        Value::Decimal(number) => amount(&Value::parse(&number.rescale(19, 0)?.to_string(), &Type::Int64)?),
        Value::String(digits) => amount(&Value::parse(digits, &Type::Int64)?),
        Value::Bytes(bytes) => match bytes[..].try_into() {
            Ok(counter) => Ok(i64::from_be_bytes(counter)),
            Err(_) => Err(Error::value(format!("a counter has 8 bytes, not {}", bytes.len()))),
        },
        _ => Err(value.mismatch("a counter")),
    }
}
