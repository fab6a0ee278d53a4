//! The records of an Export as rows of typed columns.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use seqfile_core::class::DataInput;
use seqfile_core::model::Value;
use seqfile_core::stream::{Batch, Source, Staged};
use seqfile_core::{Error, ErrorKind, Record, Result, Schema};
use seqfile_formats::hbase::{self, Cell, CellType};
use seqfile_table::{Rows, Table};

use super::from_bytes::printable;
use super::layout::{self, Column, Place};

/// Turns the records of HBase's Export, from a [`Scan`](super::Scan) or a file, into rows under their numbers.
///
/// `layout` lists the columns, each as `[NAME=]FAMILY:QUALIFIER [TYPE]`, such as
/// `id=:key bigint, info:name string`. The row key is `:key`. `FAMILY:*` gathers a family's cells in a map, and `*`
/// all cells. A type is one of Hive's, in the bytes of `Bytes.toBytes`; `text(TYPE)` for the same as text; or by
/// default `printable`, which is what `Bytes.toStringBinary` gives. A column holds the newest version of its cell
/// that is not deleted, or else null.
pub fn to_rows(source: impl Source + 'static, layout: &str) -> Result<Table> {
    let columns = layout::parse(layout)?;
    let rows = Rows::new(columns.iter().map(|column| column.field.clone()).collect())?;
    check_is_export(source.schema())?;

    let are_missed = columns.iter().map(|_| true.into()).collect();
    let typed = Typed { columns, are_missed, has_rows: false.into() };
    let checked = Staged::new(source, |batch: &mut Batch| match batch.is_empty() {
        true => Ok(()),
        false => check_is_export(batch.schema()).inspect_err(|_| batch.truncate(0)),
    });
    Ok(rows.table_of_records(checked, move |record| typed.read(record)))
}

fn check_is_export(schema: &Schema) -> Result<()> {
    match schema.value().name() {
        hbase::RESULT_CLASS => Ok(()),
        other => Err(Error::new(
            ErrorKind::Mismatch,
            format!("the values are {other}, not those of an HBase Export"),
        )),
    }
}

struct Typed {
    columns: Vec<Column>,
    /// For each column, whether no row has had a cell for it.
    are_missed: Vec<AtomicBool>,
    has_rows: AtomicBool,
}

impl Typed {
    fn read(&self, record: Record<'_>) -> Result<Vec<Value<'static>>> {
        let key = DataInput::read_all(record.key(), |input| input.bytes())?;
        let cells = visible(hbase::decode_result(record.value())?);
        let row = self
            .row(key, &cells)
            .map_err(|error| error.context(format_args!("row '{:.100}'", printable(key))))?;
        self.has_rows.store(true, Relaxed);
        Ok(row.into_iter().map(Value::into_owned).collect())
    }

    fn row<'a>(&self, key: &'a [u8], cells: &'a [Cell]) -> Result<Vec<Value<'a>>> {
        let read = |(column, is_missed): (&Column, &AtomicBool)| {
            let value = value(column, key, cells)
                .map_err(|error| error.context(format_args!("column {}", column.field.name())))?;
            if value != Value::Null && is_missed.load(Relaxed) {
                is_missed.store(false, Relaxed);
            }
            Ok(value)
        };
        self.columns.iter().zip(&self.are_missed).map(read).collect()
    }
}

/// HBase has no list of qualifiers, so a misspelt one shows only at the end.
impl Drop for Typed {
    fn drop(&mut self) {
        for (column, is_missed) in self.columns.iter().zip(&self.are_missed) {
            if self.has_rows.load(Relaxed) && is_missed.load(Relaxed) {
                log::warn!("no row that was read has a cell for the column {}", column.field.name());
            }
        }
    }
}

fn value<'a>(column: &Column, key: &'a [u8], cells: &'a [Cell]) -> Result<Value<'a>> {
    let entry = |name: String, cell: &'a Cell| {
        let value = column.form.read(cell.value()).map_err(|error| error.context(&name))?;
        Ok((Value::String(name.into()), value))
    };
    let entries: Vec<_> = match &column.place {
        Place::Key => return column.form.read(key),
        Place::Cell { family, qualifier } => {
            let found = cells.binary_search_by_key(&(&family[..], &qualifier[..]), address);
            return found.map_or(Ok(Value::Null), |index| column.form.read(cells[index].value()));
        }
        Place::Family(family) => {
            let members = cells.iter().filter(|cell| cell.family() == family);
            members.map(|cell| entry(printable(cell.qualifier()), cell)).collect::<Result<_>>()?
        }
        Place::Row => {
            let name = |cell: &Cell| format!("{}:{}", printable(cell.family()), printable(cell.qualifier()));
            cells.iter().map(|cell| entry(name(cell), cell)).collect::<Result<_>>()?
        }
    };
    Ok(if entries.is_empty() { Value::Null } else { Value::Map(entries) })
}

fn address(cell: &Cell) -> (&[u8], &[u8]) {
    (cell.family(), cell.qualifier())
}

/// What a Get would give: of each column the newest version that no marker hides, in the order of their addresses.
fn visible(cells: Vec<Cell>) -> Vec<Cell> {
    let (mut puts, mut markers): (Vec<_>, Vec<_>) =
        cells.into_iter().partition(|cell| cell.cell_type() == CellType::Put);
    markers.sort_by(|left, right| address(left).cmp(&address(right)));
    // A family's markers have no qualifier.
    let at = |wanted: (&[u8], &[u8])| {
        let start = markers.partition_point(|marker| address(marker) < wanted);
        &markers[start..markers.partition_point(|marker| address(marker) <= wanted)]
    };
    puts.retain(|put| {
        !at(address(put)).iter().chain(at((put.family(), b""))).any(|marker| hides(marker, put))
    });

    puts.sort_by(|left, right| {
        (address(left), Reverse(left.timestamp())).cmp(&(address(right), Reverse(right.timestamp())))
    });
    puts.dedup_by(|older, newer| address(older) == address(newer));
    puts
}

fn hides(marker: &Cell, put: &Cell) -> bool {
    let is_same_column = marker.qualifier() == put.qualifier();
    let age = marker.timestamp().cmp(&put.timestamp());
    match marker.cell_type() {
        CellType::Delete => is_same_column && age.is_eq(),
        CellType::DeleteColumn => is_same_column && age.is_ge(),
        CellType::DeleteFamilyVersion => age.is_eq(),
        _ => age.is_ge(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_version_that_is_not_deleted_counts() {
        let cell =
            |qualifier: &str, time| Cell::new(b"r".into(), b"f".into(), qualifier.into(), time, Vec::new());
        let times = |marker: Option<Cell>| {
            let cells = [cell("b", 2), cell("a", 1), cell("a", 3), cell("a", 2)].into_iter().chain(marker);
            visible(cells.collect()).iter().map(Cell::timestamp).collect::<Vec<_>>()
        };

        assert_eq!(times(None), [3, 2]);
        assert_eq!(times(Some(cell("a", 3).with_type(CellType::Delete))), [2, 2]);
        assert_eq!(times(Some(cell("a", 3).with_type(CellType::DeleteColumn))), [2]);
        assert_eq!(times(Some(cell("", 3).with_type(CellType::DeleteColumn))), [3, 2]);
        assert_eq!(times(Some(cell("", 3).with_type(CellType::DeleteFamilyVersion))), [2, 2]);
        assert_eq!(times(Some(cell("", 2).with_type(CellType::DeleteFamily))), [3]);
    }
}
