//! The loop that all formats of cells share.

use arrow_array::ArrayRef;
use seqfile_core::Result;
use seqfile_core::cpu::with_best_instructions;
use seqfile_core::model::{Field, Value};
use seqfile_core::stream::Excerpt;

use crate::array::{Builder, RowError, RowResult};

/// The columns at `places`, which `fill` puts `count` values into.
///
/// Strings are first taken on trust, and checked all at once. If that fails, `fill` is asked to be careful, so that
/// the error has its row.
pub fn decode_columns(
    fields: &[Field],
    places: &[usize],
    count: usize,
    fill: impl Fn(&mut [Builder<'_>], bool) -> RowResult<()>,
) -> RowResult<Vec<ArrayRef>> {
    let attempt = |is_careful| {
        let mut builders: Vec<_> =
            places.iter().map(|&place| Builder::new(fields[place].data_type(), count)).collect();
        fill(&mut builders, is_careful)
            .map(|()| builders.into_iter().map(Builder::finish).collect::<Result<Vec<_>>>())
    };
    attempt(false)?.or_else(|_| attempt(true)?.map_err(RowError::at(0)))
}

/// Adds each cell, which is `None` for null. `quick` pushes those in the usual form, and `read` reads any other.
#[inline(always)]
pub(super) fn fill<'a>(
    builder: &mut Builder<'_>,
    cells: impl Iterator<Item = Option<Excerpt<'a>>>,
    read: &dyn Fn(&'a [u8]) -> Result<Value<'a>>,
    quick: impl Fn(&mut Builder<'_>, Excerpt<'a>) -> Option<()>,
) -> RowResult<()> {
    with_best_instructions(
        #[inline(always)]
        move || {
            for (row, cell) in cells.enumerate() {
                match cell {
                    Some(cell) if quick(builder, cell).is_some() => {}
                    Some(cell) => push_slowly(builder, cell.bytes(), read).map_err(RowError::at(row))?,
                    None => builder.push_null(),
                }
            }
            Ok(())
        },
    )
}

#[inline(never)]
fn push_slowly<'a>(
    builder: &mut Builder<'_>,
    bytes: &'a [u8],
    read: &dyn Fn(&'a [u8]) -> Result<Value<'a>>,
) -> Result<()> {
    builder.push(&read(bytes)?)
}

/// The range of an integer type.
pub(super) fn integer_range(data_type: &seqfile_core::model::Type) -> std::ops::RangeInclusive<i64> {
    use seqfile_core::model::Type::*;
    match data_type {
        Int8 => i8::MIN.into()..=i8::MAX.into(),
        Int16 => i16::MIN.into()..=i16::MAX.into(),
        Int32 => i32::MIN.into()..=i32::MAX.into(),
        _ => i64::MIN..=i64::MAX,
    }
}
