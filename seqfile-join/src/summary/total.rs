//! One aggregate of one group, as far as it has got.

use seqfile_classes::json;
use seqfile_core::class::{DataInput, DataOutput};
use seqfile_core::model::{Decimal, Field, Type, Value};
use seqfile_core::{Error, Result};
use seqfile_table::Aggregate;
use seqfile_table::array::{RowError, RowResult, Values};

use super::cell::{Cell, Column, Groups, read_ordered};

/// An aggregate of a column.
pub struct Measure {
    pub aggregate: Aggregate,
    pub field: Field,
}

#[derive(Clone, Default)]
pub struct Total {
    /// How many values went into it.
    pub count: i64,
    sum: Option<Sum>,
    /// The least or greatest value, as bytes that sort.
    extreme: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Sum {
    /// The digits, and how many of them follow the point.
    Exact(i128, u8),
    Float(f64),
}

impl Measure {
    /// The column that it gives.
    pub fn result(&self) -> Result<Field> {
        let name = self.field.name();
        let data_type = self.field.data_type();
        let result = match (self.aggregate, data_type) {
            (Aggregate::Count | Aggregate::CountDistinct, _) => Type::Int64,
            (Aggregate::Least | Aggregate::Greatest, _) | (Aggregate::Sum, Type::Any) => data_type.clone(),
            (_, Type::Float32 | Type::Float64 | Type::Any | Type::Null) => Type::Float64,
            (Aggregate::Average, _) if data_type.digits().is_some() => Type::Float64,
            (_, Type::Int8 | Type::Int16 | Type::Int32) => Type::Int64,
            _ if let Some((_, scale)) = data_type.digits() => {
                Type::Decimal { precision: Decimal::MAX_PRECISION, scale }
            }
            _ => {
                return Err(
                    Error::usage(format!("{name} needs numbers, not {data_type}")).hint("CAST converts them")
                );
            }
        };
        Ok(Field::new(name, result))
    }

    /// The total of each group in one batch. Distinct values are counted later.
    pub fn totals(&self, column: &Column<'_>, groups: &Groups) -> RowResult<Vec<Total>> {
        let counts = match self.aggregate {
            Aggregate::CountDistinct => vec![0; groups.sizes.len()],
            _ => groups.counts_of_values(column),
        };
        let mut totals: Vec<_> =
            counts.into_iter().map(|count| Total { count, ..Total::default() }).collect();
        match self.aggregate {
            Aggregate::Count | Aggregate::CountDistinct => Ok(()),
            Aggregate::Sum | Aggregate::Average => add_sums(column, groups, &mut totals),
            Aggregate::Least | Aggregate::Greatest => self.find_extremes(column, groups, &mut totals),
        }
        .map_err(RowError::in_column(self.field.name()))?;
        Ok(totals)
    }

    fn beats<T: Ord>(&self, new: &T, old: &T) -> bool {
        if self.aggregate == Aggregate::Least { new < old } else { new > old }
    }

    fn find_extremes(&self, column: &Column<'_>, groups: &Groups, totals: &mut [Total]) -> RowResult<()> {
        let mut best: Vec<Option<(Cell<'_>, usize)>> = vec![None; totals.len()];
        for (row, &group) in groups.of_rows.iter().enumerate() {
            let cell = column.cell(row).map_err(RowError::at(row))?;
            let best = &mut best[group as usize];
            if cell != Cell::Null && best.as_ref().is_none_or(|(old, _)| self.beats(&cell, old)) {
                *best = Some((cell, row));
            }
        }
        for (total, best) in totals.iter_mut().zip(best) {
            if let Some((_, row)) = best {
                total.extreme = column.ordered(row).map_err(RowError::at(row))?;
            }
        }
        Ok(())
    }

    pub fn merge(&self, total: &mut Total, more: &Total) -> Result<()> {
        if more.count > 0 && (total.count == 0 || self.beats(&more.extreme, &total.extreme)) {
            total.extreme.clone_from(&more.extreme);
        }
        total.count += more.count;
        more.sum.map_or(Ok(()), |sum| total.add(sum)).map_err(|error| error.in_column(self.field.name()))
    }

    pub fn value(&self, total: &Total) -> Result<Value<'static>> {
        Ok(match (self.aggregate, total.sum) {
            (Aggregate::Count | Aggregate::CountDistinct, _) => Value::Int(total.count),
            _ if total.count == 0 => Value::Null,
            (_, None) => read_ordered(self.field.data_type(), &mut DataInput::new(&total.extreme))?,
            (Aggregate::Average, Some(sum)) => Value::Float64(sum.double() / total.count as f64),
            (_, Some(Sum::Float(sum))) => Value::Float64(sum),
            (_, Some(Sum::Exact(sum, 0))) if let Ok(sum) = sum.try_into() => Value::Int(sum),
            (_, Some(Sum::Exact(sum, scale))) => Value::Decimal(
                Decimal::new(sum, scale.into()).map_err(|_| overflow().in_column(self.field.name()))?,
            ),
        })
    }
}

fn add_sums(column: &Column<'_>, groups: &Groups, totals: &mut [Total]) -> RowResult<()> {
    let may_have_nulls = column.may_have_nulls();
    let rows = groups
        .of_rows
        .iter()
        .map(|&group| group as usize)
        .enumerate()
        .filter(|(row, _)| !(may_have_nulls && column.is_null(*row)));
    match column.view.values {
        Values::Int32(numbers) => add_exactly(numbers, 0, rows, totals),
        Values::Int64(numbers) => add_exactly(numbers, 0, rows, totals),
        Values::Decimal(numbers, scale) => add_exactly(numbers, scale, rows, totals),
        _ => rows.into_iter().try_for_each(|(row, group)| {
            Sum::of(&column.view.value(row))
                .and_then(|number| totals[group].add(number))
                .map_err(RowError::at(row))
        }),
    }
}

fn add_exactly<T: Copy + Into<i128>>(
    numbers: &[T],
    scale: u8,
    rows: impl Iterator<Item = (usize, usize)>,
    totals: &mut [Total],
) -> RowResult<()> {
    let mut sums = vec![0_i128; totals.len()];
    for (row, group) in rows {
        sums[group] =
            sums[group].checked_add(numbers[row].into()).ok_or_else(|| RowError::at(row)(overflow()))?;
    }
    totals.iter_mut().zip(sums).for_each(|(total, sum)| total.sum = Some(Sum::Exact(sum, scale)));
    Ok(())
}

fn overflow() -> Error {
    Error::value("the sum has more than 38 digits").hint("CAST the values AS double")
}

impl Sum {
    fn of(value: &Value<'_>) -> Result<Self> {
        match value {
            Value::Int(number) => Ok(Self::Exact((*number).into(), 0)),
            Value::Float32(number) => Ok(Self::Float((*number).into())),
            Value::Float64(number) => Ok(Self::Float(*number)),
            Value::Json(text) => Self::of_json(text),
            other => Err(other.mismatch(&Type::Float64)),
        }
    }

    /// As in a condition, a number is exact unless it has an exponent, and may stand in a string.
    fn of_json(json: &str) -> Result<Self> {
        let text = if json.starts_with('"') { json::string(json)? } else { json.into() };
        match (text.trim().parse::<Decimal>(), text.trim().parse::<f64>()) {
            (Ok(exact), _) if !text.contains(['e', 'E']) => Ok(Self::Exact(exact.unscaled(), exact.scale())),
            (_, Ok(float)) if float.is_finite() => Ok(Self::Float(float)),
            _ => {
                Err(Error::value(format!("{json:.60} is not a number"))
                    .hint("TRY_CAST passes over such values"))
            }
        }
    }

    fn double(self) -> f64 {
        match self {
            Self::Exact(digits, scale) => digits as f64 / 10_f64.powi(scale.into()),
            Self::Float(sum) => sum,
        }
    }

    fn plus(self, other: Self) -> Option<Self> {
        let (Self::Exact(left, left_scale), Self::Exact(right, right_scale)) = (self, other) else {
            return Some(Self::Float(self.double() + other.double()));
        };
        let scale = left_scale.max(right_scale);
        let aligned = |digits: i128, own: u8| digits.checked_mul(10_i128.pow((scale - own).into()));
        Some(Self::Exact(aligned(left, left_scale)?.checked_add(aligned(right, right_scale)?)?, scale))
    }
}

impl Total {
    pub fn memory(&self) -> usize {
        size_of::<Self>() + self.extreme.len()
    }

    fn add(&mut self, number: Sum) -> Result<()> {
        self.sum = Some(self.sum.map_or(Some(number), |sum| sum.plus(number)).ok_or_else(overflow)?);
        Ok(())
    }

    pub fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        out.extend(self.count.to_be_bytes());
        match self.sum {
            None => {
                out.push(EXTREME);
                return out.put_bytes(&self.extreme);
            }
            Some(Sum::Float(sum)) => out.extend([FLOAT].into_iter().chain(sum.to_be_bytes())),
            Some(Sum::Exact(sum, scale)) => out.extend([scale].into_iter().chain(sum.to_be_bytes())),
        }
        Ok(())
    }

    pub fn read(input: &mut DataInput<'_>) -> Result<Self> {
        let count = input.i64()?;
        let sum = match input.u8()? {
            EXTREME => return Ok(Self { count, sum: None, extreme: input.bytes()?.into() }),
            FLOAT => Sum::Float(f64::from_bits(input.i64()? as u64)),
            scale => Sum::Exact(i128::from(input.i64()?) << 64 | i128::from(input.i64()? as u64), scale),
        };
        Ok(Self { count, sum: Some(sum), extreme: Vec::new() })
    }
}

/// What stands in a written total where an exact sum has its scale.
const EXTREME: u8 = 255;
const FLOAT: u8 = 254;
