//! The order of two values, and of whole columns.

use std::cmp::Ordering;

use arrow_buffer::BooleanBuffer;
use seqfile_core::model::{Decimal, Type, Value};
use seqfile_table::array::{Values, View};

use super::cast;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Comparison {
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub fn of_sign(sign: &str) -> Option<Self> {
        Some(match sign {
            "=" | "==" => Self::Equal,
            "<>" | "!=" => Self::Unequal,
            "<" => Self::Less,
            "<=" => Self::AtMost,
            ">" => Self::Greater,
            ">=" => Self::AtLeast,
            _ => return None,
        })
    }

    #[inline(always)]
    pub fn holds(self, order: Ordering) -> bool {
        // One bit for each of less, equal and greater, so that a loop over a column has no branch.
        let accepted: u8 = [0b010, 0b101, 0b001, 0b011, 0b100, 0b110][self as usize];
        accepted >> (order as i8 + 1) & 1 == 1
    }

    /// The comparison that says the same with its sides swapped.
    pub fn swapped(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::AtMost => Self::AtLeast,
            Self::Greater => Self::Less,
            Self::AtLeast => Self::AtMost,
            same => same,
        }
    }
}

/// Whether values of the two types have an order between them.
pub fn are_comparable(left: &Type, right: &Type) -> bool {
    let is_moment = |data_type: &Type| matches!(data_type, Type::Date | Type::Timestamp | Type::Instant);
    match (left, right) {
        (Type::Null, _) | (_, Type::Null) => true,
        _ => {
            is_number(left) && is_number(right)
                || is_moment(left) && is_moment(right)
                || left == right && !left.is_nested()
        }
    }
}

pub fn is_number(data_type: &Type) -> bool {
    data_type.digits().is_some() || matches!(data_type, Type::Float32 | Type::Float64)
}

/// The order of two values that are not null. A string is read as the other's type, and JSON as what it holds.
pub fn compare(left: &Value<'_>, right: &Value<'_>) -> Option<Ordering> {
    use Value::*;
    Some(match (left, right) {
        (Int(left), Int(right)) => left.cmp(right),
        (String(left), String(right)) => left.cmp(right),
        (Bytes(left), Bytes(right)) => left.cmp(right),
        (Bool(left), Bool(right)) => left.cmp(right),
        (Time(left), Time(right)) => left.cmp(right),
        (Json(text), _) => compare(&cast::json_scalar(text)?, right)?,
        (_, Json(text)) => compare(left, &cast::json_scalar(text)?)?,
        (String(text), _) => compare(&cast::like(text, right)?, right)?,
        (_, String(_)) => compare(right, left)?.reverse(),
        (Date(_) | Timestamp(_) | Instant(_), _) => cast::moment(left)?.cmp(&cast::moment(right)?),
        (Int(whole), Float32(_) | Float64(_)) => {
            // A double cannot tell large neighbours apart, but where it is that large it is whole itself.
            let other = cast::double(right)?;
            floats(*whole as f64, other).then_with(|| i128::from(*whole).cmp(&(other as i128)))
        }
        (Float32(_) | Float64(_), Int(_)) => compare(right, left)?.reverse(),
        (Float32(_) | Float64(_), _) | (_, Float32(_) | Float64(_)) => {
            floats(cast::double(left)?, cast::double(right)?)
        }
        _ => {
            let left = cast::exact(left)?;
            let right = cast::exact(right)?;
            Threshold::new(right, left.scale()).order_of(left.unscaled())
        }
    })
}

/// The two zeros are equal. So are all NaNs, which are above every number.
#[inline(always)]
fn floats(left: f64, right: f64) -> Ordering {
    left.partial_cmp(&right).unwrap_or_else(|| left.is_nan().cmp(&right.is_nan()))
}

/// A number as seen from another scale, in which it may lie between two others.
#[derive(Clone, Copy)]
struct Threshold {
    floor: i128,
    has_fraction: bool,
}

impl Threshold {
    fn new(number: Decimal, scale: u8) -> Self {
        match scale.checked_sub(number.scale()) {
            Some(more) => Self {
                floor: number.unscaled().saturating_mul(10_i128.pow(more.into())),
                has_fraction: false,
            },
            None => {
                let unit = 10_i128.pow((number.scale() - scale).into());
                Self {
                    floor: number.unscaled().div_euclid(unit),
                    has_fraction: number.unscaled() % unit != 0,
                }
            }
        }
    }

    #[inline(always)]
    fn order_of(self, unscaled: i128) -> Ordering {
        unscaled.cmp(&self.floor).then(if self.has_fraction { Ordering::Less } else { Ordering::Equal })
    }
}

/// Compares a whole column with a constant, if there is a loop for their types. The bits of null rows mean nothing.
pub fn with_constant(
    column: &View<'_>,
    count: usize,
    comparison: Comparison,
    constant: &Value<'_>,
) -> Option<BooleanBuffer> {
    fn each<T: Copy>(values: &[T], comparison: Comparison, order: impl Fn(T) -> Ordering) -> BooleanBuffer {
        bits(values, |value| comparison.holds(order(value)))
    }
    fn exact<T: Copy + Into<i128>>(
        values: &[T],
        scale: u8,
        comparison: Comparison,
        constant: &Value<'_>,
    ) -> Option<BooleanBuffer> {
        let threshold = Threshold::new(cast::exact(constant)?, scale);
        let floor = threshold.floor;
        let [below, at, above] = [Ordering::Less, threshold.order_of(floor), Ordering::Greater]
            .map(|order| comparison.holds(order));
        // Choosing inside the loop would compile to a branch that cannot be predicted.
        Some(match (below, at, above) {
            (true, false, false) => bits(values, |value| value.into() < floor),
            (true, true, false) => bits(values, |value| value.into() <= floor),
            (false, true, false) => bits(values, |value| value.into() == floor),
            (true, false, true) => bits(values, |value| value.into() != floor),
            (false, true, true) => bits(values, |value| value.into() >= floor),
            (false, false, true) => bits(values, |value| value.into() > floor),
            (true, true, true) => BooleanBuffer::new_set(values.len()),
            (false, false, false) => BooleanBuffer::new_unset(values.len()),
        })
    }

    match (&column.values, constant) {
        (Values::Int32(numbers), _) => exact(numbers, 0, comparison, constant),
        (Values::Int64(numbers), _) => exact(numbers, 0, comparison, constant),
        (Values::Decimal(numbers, scale), _) => exact(numbers, *scale, comparison, constant),
        (Values::Float64(numbers), Value::Float64(other)) => {
            Some(each(numbers, comparison, |number| floats(number, *other)))
        }
        (Values::Date(days), Value::Date(other)) => {
            exact(days, 0, comparison, &Value::Int(other.days().into()))
        }
        (Values::Timestamp(moments) | Values::Instant(moments), _) => cast::moment(constant)
            .map(|other| other.nanos())
            .map(|other| each(moments, comparison, |nanos| nanos.cmp(&other))),
        (Values::String(texts), Value::String(other)) => {
            Some(BooleanBuffer::collect_bool(count, |row| comparison.holds(texts.value(row).cmp(other))))
        }
        _ => None,
    }
}

/// One bit for each value. Eight at a time have fixed shifts and no bounds checks, unlike in Arrow's own loop.
#[inline(always)]
fn bits<T: Copy>(values: &[T], test: impl Fn(T) -> bool) -> BooleanBuffer {
    let byte = |values: &[T]| values.iter().rfold(0, |byte, &value| byte << 1 | u8::from(test(value)));
    let (eights, rest) = values.as_chunks::<8>();
    let bytes: Vec<u8> = eights.iter().map(|eight| byte(eight)).chain([byte(rest)]).collect();
    BooleanBuffer::new(bytes.into(), 0, values.len())
}

#[cfg(test)]
mod tests {
    use arrow_array::Int32Array;

    use super::*;

    #[test]
    fn a_column_compares_as_its_values_do() {
        let array = Int32Array::from_iter_values((-3..4).cycle().take(75));
        let column = View::new(&array, &Type::Int32);
        for comparison in ["=", "<>", "<", "<=", ">", ">="].into_iter().filter_map(Comparison::of_sign) {
            for constant in
                (-40..=40).step_by(5).map(|tenths| Value::Decimal(Decimal::new(tenths, 1).unwrap()))
            {
                let holds = |row| comparison.holds(compare(&column.value(row), &constant).unwrap());
                let expected = BooleanBuffer::collect_bool(array.len(), holds);
                assert_eq!(with_constant(&column, array.len(), comparison, &constant), Some(expected));
            }
        }
    }
}
