//! Columns from rows of LazyBinarySerDe, and from the cells of its columnar sibling.

use arrow_array::ArrayRef;
use seqfile_classes::hive::HiveBinary;
use seqfile_core::class::DataInput;
use seqfile_core::loss::Losses;
use seqfile_core::model::Type;
use seqfile_core::stream::Excerpt;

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
                let column = cells.chunks_exact(fields.len()).map(|row| row[place].map(Excerpt::from));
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
    cells: impl Iterator<Item = Option<Excerpt<'a>>>,
    is_careful: bool,
    losses: &Losses,
) -> RowResult<()> {
    let read = &|cell| binary.read_column(place, cell, losses);
    match *builder.data_type() {
        _ if is_careful || !binary.is_plain(place) => fill(builder, cells, read, |_, _| None),
        Type::String | Type::Bytes => fill(
            builder,
            cells,
            read,
            #[inline(always)]
            |builder, cell| {
                builder.push_excerpt(cell);
                Some(())
            },
        ),
        Type::Float64 => fill(
            builder,
            cells,
            read,
            #[inline(always)]
            |builder, cell| {
                cell.bytes().try_into().ok().map(|bits| builder.push_word(i64::from_be_bytes(bits)))
            },
        ),
        Type::Date => fill(
            builder,
            cells,
            read,
            #[inline(always)]
            |builder, cell| {
                vlong(cell).filter(|days| USUAL_DAYS.contains(days)).map(|days| builder.push_word(days))
            },
        ),
        ref integer @ (Type::Int32 | Type::Int64) => {
            let range = integer_range(integer);
            fill(
                builder,
                cells,
                read,
                #[inline(always)]
                |builder, cell| {
                    vlong(cell)
                        .filter(|number| range.contains(number))
                        .map(|number| builder.push_word(number))
                },
            )
        }
        Type::Decimal { precision, scale } => {
            let bound = 10_i128.pow(precision.into());
            let powers = Vec::from_iter((0..=scale.min(18)).map(|exponent| 10_i64.pow(exponent.into())));
            fill(
                builder,
                cells,
                read,
                #[inline(always)]
                |builder, cell| {
                    let &[own_scale, length @ 1..=8, ..] = cell.bytes() else { return None };
                    let digits =
                        cell.part(2..cell.len()).filter(|digits| digits.len() == usize::from(length))?;
                    let digits = digits.word().swap_bytes() as i64 >> (64 - 8 * length);
                    let number = i128::from(digits)
                        * i128::from(*powers.get(usize::from(scale.checked_sub(own_scale)?))?);
                    (number.abs() < bound).then(|| builder.push_wide(number))
                },
            )
        }
        _ => fill(builder, cells, read, |_, _| None),
    }
}

#[inline(always)]
fn vlong(cell: Excerpt<'_>) -> Option<i64> {
    let word = cell.word();
    match cell.len() {
        // A positive number, after a byte that tells its size.
        length @ 2..=8 if word as u8 == 0x91 - length as u8 => {
            Some(((word >> 8).swap_bytes() >> (72 - 8 * length)) as i64)
        }
        _ => DataInput::read_all(cell.bytes(), DataInput::vlong).ok(),
    }
}
