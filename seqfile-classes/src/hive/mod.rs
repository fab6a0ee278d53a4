//! Hive's rows and Writables.

mod binary;
mod convert;
mod dialect;
mod open_csv;
mod recognise;
mod scalar;
mod serde;
mod text;
mod times;
mod types;
pub(crate) mod writables;

use std::collections::HashSet;
use std::sync::Arc;

use seqfile_core::loss::{LossKind, Losses, Shown};
use seqfile_core::model::{Timestamp, Value};
use seqfile_core::{Error, Result};

pub use binary::HiveBinary;
pub use convert::{Conversion, Matching};
pub use dialect::Dialect;
pub(crate) use scalar::Scalars;
pub use serde::{Properties, SerDe};
pub use text::HiveText;
pub use times::HiveTimes;
pub use types::HiveType;
pub(crate) use types::Shape;

use crate::spec::{Descriptor, Layout, Parser, SpecKind, SpecOptions};

pub(crate) const TEXT: Descriptor = Descriptor {
    kind: SpecKind::Hive,
    usual_class: "Text",
    options: &[
        "field_delimiter",
        "collection_delimiter",
        "map_key_delimiter",
        "escape",
        "null",
        "encoding",
        "timezone",
    ],
    recognise: recognise::text_rows,
    ..Descriptor::new(
        "hive",
        "hive(id int, name string)",
        "a Hive row; for CSV and JSONL, the types of the columns",
        parse_text,
    )
};

pub(crate) const BINARY: Descriptor = Descriptor {
    kind: SpecKind::HiveBinary,
    options: &["timezone"],
    ..Descriptor::new(
        "hive-binary",
        "hive-binary(id int)",
        "a row of Hive's LazyBinarySerDe",
        |parser, options| {
            HiveBinary::new(HiveType::row(&parser.columns()?)?, options.clock()?).map(Layout::content)
        },
    )
};

fn parse_text(parser: &mut Parser<'_>, options: &SpecOptions) -> Result<Layout> {
    let row = HiveType::row(&parser.columns()?)?;
    let scalars = Scalars::new(None, options.clock()?.zone().cloned())?;
    let with_escape = |escape| {
        let dialect = Dialect::new(options.delimiters, escape, options.null.clone())?;
        Ok::<_, Error>(Arc::new(HiveText::new(row.clone(), dialect, scalars.clone())))
    };
    Ok(Layout::HiveRow {
        theirs: with_escape(options.escape)?,
        ours: with_escape(options.escape.or(Some(b'\\'))).ok(),
    })
}

/// A map as Hive reads it: the first of equal keys counts, and a null key does not.
pub(crate) fn map<'a>(
    pairs: Vec<(Value<'a>, Value<'a>)>,
    column: &str,
    losses: &Losses,
) -> Result<Value<'a>> {
    let mut kept = Vec::with_capacity(pairs.len());
    let mut seen = HashSet::new();
    for (key, value) in pairs {
        if key != Value::Null && seen.insert(plain(&key)) {
            kept.push((key, value));
        } else if value != Value::Null {
            let key = plain(&key);
            let value = plain(&value);
            let cause =
                format_args!("the map key {} of {} is null or stands twice", Shown(&key), Shown(&value));
            losses.report(LossKind::MapEntry, column, cause)?;
        }
    }
    Ok(Value::Map(kept))
}

fn plain(value: &Value<'_>) -> Vec<u8> {
    let mut text = Vec::new();
    value.write_plain(&mut text);
    text
}

/// Reports a field beyond the last of a row, at `place`, or else of a struct in `column`.
pub fn report_extra(field: &[u8], place: usize, column: Option<&str>, losses: &Losses) -> Result<()> {
    let cause = format_args!("{} is an extra field, which has no column", Shown(field));
    losses.report(LossKind::Extra, column.unwrap_or(&format!("_c{place}")), cause)
}

/// Appends a timestamp as Hive prints it: with a space, and without zeros at the end of its fraction.
fn write_timestamp(out: &mut Vec<u8>, moment: Timestamp) {
    moment.date().write(out);
    out.push(b' ');
    Value::Time(moment.time()).write_plain(out);
    if moment.time().nanos() % 1_000_000_000 != 0 {
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}
