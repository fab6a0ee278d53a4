//! Columns from rows of LazyBinarySerDe, and from the cells of its columnar sibling.

use arrow_array::ArrayRef;
use seqfile_classes::hive::HiveBinary;
use seqfile_core::class::DataInput;
use seqfile_core::loss::Losses;
use seqfile_core::model::Type;

use super::cells::{fill, integer_range};
use super::hive_text::CELLS_AT_ONCE;
use super::{Undecoded, decode_columns};
use crate::array::{Builder, RowError, RowResult};

/// The days on which both of Hive's calendars agree, up to the year 9999.
const USUAL_DAYS: std::ops::Range<i64> = -141_427..2_932_897;

pub(super) fn decode(
    binary: &HiveBinary,
    batch: &Undecoded<'_>,
    places: &[usize],
    is_whole: bool,
) -> RowResult<Vec<ArrayRef>> {
    let fields = binary.fields();
    let class = batch.schema().value();
    let losses = batch.schema().losses();
    let step = (CELLS_AT_ONCE / fields.len()).max(16);
    decode_columns(&fields, places, batch.len(), |builders, is_careful| {
        let mut cells = Vec::new();
        let of_extras = if is_whole && !is_careful { losses } else { Losses::ignored() };
        for first in (0..batch.len()).step_by(step) {
            cells.clear();
            for row in first..batch.len().min(first + step) {
                let content = class.content(batch.get(row).value());
                content
                    .and_then(|content| binary.find_columns(content, of_extras, &mut cells))
                    .map_err(RowError::at(row))?;
            }
            for (builder, &place) in builders.iter_mut().zip(places) {
                let column = cells.chunks_exact(fields.len()).map(|row| row[place]);
                fill_binary(binary, place, builder, column, is_careful, losses)
                    .map_err(|RowError { row, error }| RowError { row: first + row, error })?;
            }
        }
        Ok(())
    })
}

/// Adds the cells of the column at `place`, each without a length in front, or `None` for null.
#[inline(always)]
pub fn fill_binary<'a>(
    binary: &HiveBinary,
    place: usize,
    builder: &mut Builder<'_>,
    cells: impl Iterator<Item = Option<&'a [u8]>>,
    is_careful: bool,
    losses: &Losses,
) -> RowResult<()> {
    let read = &|cell| binary.read_column(place, cell, losses);
    match *builder.data_type() {
        _ if is_careful || !binary.is_plain(place) => fill(builder, cells, read, |_, _| None),
        Type::String | Type::Bytes => fill(builder, cells, read, |builder, cell| {
            builder.push_bytes(cell);
            Some(())
        }),
        Type::Float64 => fill(builder, cells, read, |builder, cell| {
            cell.try_into().ok().map(|bits| builder.push_word(i64::from_be_bytes(bits)))
        }),
        Type::Date => fill(builder, cells, read, |builder, cell| {
            vlong(cell).filter(|days| USUAL_DAYS.contains(days)).map(|days| builder.push_word(days))
        }),
        ref integer @ (Type::Int32 | Type::Int64) => {
            let range = integer_range(integer);
            fill(builder, cells, read, |builder, cell| {
                vlong(cell).filter(|number| range.contains(number)).map(|number| builder.push_word(number))
            })
        }
        Type::Decimal { precision, scale } => {
            let bound = 10_i128.pow(precision.into());
            let powers = Vec::from_iter((0..=scale.min(18)).map(|exponent| 10_i64.pow(exponent.into())));
            fill(builder, cells, read, |builder, cell| {
                let [own_scale, length @ 1..=8, first, rest @ ..] = cell else { return None };
                let digits = rest
                    .iter()
                    .fold(i64::from(*first as i8), |number, &byte| number.wrapping_shl(8) | i64::from(byte));
                let number = i128::from(digits)
                    * i128::from(*powers.get(usize::from(scale.checked_sub(*own_scale)?))?);
                (usize::from(*length) == 1 + rest.len() && number.abs() < bound)
                    .then(|| builder.push_wide(number))
            })
        }
        _ => fill(builder, cells, read, |_, _| None),
    }
}

#[inline(always)]
fn vlong(cell: &[u8]) -> Option<i64> {
    DataInput::read_all(cell, DataInput::vlong).ok()
}
