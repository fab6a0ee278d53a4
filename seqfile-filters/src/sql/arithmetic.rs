//! The operators and functions on numbers.

use std::sync::Arc;

use arrow_array::{ArrayRef, Decimal128Array, Int64Array};
use arrow_buffer::NullBuffer;
use seqfile_core::model::{Decimal, Type, Value};
use seqfile_core::{Error, Result};
use seqfile_table::array::{Values, View, arrow_type};

use super::bind::{Node, Operation};
use super::functions::{number, text_of};
use super::{cast, compare};

/// Integers are worked out in 64 bits and decimals in 38 digits, and both exactly. A quotient is a double.
pub fn operator(sign: &str, operands: Vec<Node>) -> Result<Node> {
    let operands = operands.into_iter().map(number).collect::<Result<Vec<_>>>()?;
    let left = &operands[0].data_type;
    let right = &operands[1].data_type;
    let sign = sign.chars().next().unwrap_or('+');
    let scales = left
        .digits()
        .zip(right.digits())
        .map(|((_, left), (_, right))| if sign == '*' { left + right } else { left.max(right) });
    let result = match scales.filter(|&scale| sign != '/' && scale <= 30) {
        Some(_) if left.is_integer() && right.is_integer() => Type::Int64,
        Some(scale) => Type::Decimal { precision: Decimal::MAX_PRECISION, scale },
        None => Type::Float64,
    };

    let is_exact = matches!(sign, '+' | '-' | '*') && result != Type::Float64;
    let mut node = Node::apply(operands, result.clone(), false, move |values| {
        let is_by_zero = matches!(sign, '/' | '%')
            && compare::compare(&values[1], &Value::Int(0)).is_some_and(|order| order.is_eq());
        let worked = if result == Type::Float64 {
            in_doubles(sign, &values[0], &values[1])
        } else {
            exactly(sign, &values[0], &values[1], &result)
        };
        worked.filter(|_| !is_by_zero).ok_or_else(|| {
            let [left, right] =
                [&values[0], &values[1]].map(|value| cast::cast(value, &Type::String).unwrap_or(Value::Null));
            let cause = if is_by_zero { "divides by zero".into() } else { format!("overflows {result}") };
            Error::value(format!("{} {sign} {} {cause}", text_of(&left), text_of(&right)))
        })
    })?;
    if let (true, Operation::Apply { function, .. }) = (is_exact, &node.operation) {
        node.operation = Operation::Exact { sign, function: function.clone() };
    }
    Ok(node)
}

/// Exact numbers of one scale, each of which fits 64 bits.
pub struct Short {
    unscaled: Vec<i64>,
    scale: u8,
}

impl Short {
    pub fn repeated(value: &Value<'_>, count: usize) -> Option<Self> {
        let number = cast::exact(value)?;
        Some(Self { unscaled: vec![number.unscaled().try_into().ok()?; count], scale: number.scale() })
    }

    pub fn of_column(view: &View<'_>) -> Option<Self> {
        let (unscaled, scale) = match view.values {
            Values::Int32(numbers) => (numbers.iter().map(|&number| number.into()).collect(), 0),
            Values::Int64(numbers) => (numbers.to_vec(), 0),
            Values::Decimal(numbers, scale) => (shortened(numbers)?, scale),
            _ => return None,
        };
        Some(Self { unscaled, scale })
    }

    /// A whole column of [`Operation::Exact`] at once, unless a row might overflow.
    pub fn combine(
        &self,
        sign: char,
        other: &Self,
        result: &Type,
        nulls: Option<NullBuffer>,
    ) -> Option<ArrayRef> {
        let (_, scale) = result.digits()?;
        let pairs = self
            .unscaled
            .iter()
            .zip(&other.unscaled)
            .map(|(&left, &right)| (i128::from(left), i128::from(right)));
        // No product of two such numbers has more than 38 digits.
        let worked: Vec<i128> = if sign == '*' {
            (self.scale + other.scale == scale).then(|| pairs.map(|(left, right)| left * right).collect())?
        } else {
            let unit = |side: &Self| 10_i64.checked_pow(scale.checked_sub(side.scale)?.into());
            let left_unit = unit(self)?;
            let right_unit = if sign == '-' { -unit(other)? } else { unit(other)? };
            pairs.map(|(left, right)| left * i128::from(left_unit) + right * i128::from(right_unit)).collect()
        };
        Some(match result {
            Type::Int64 => Arc::new(Int64Array::new(shortened(&worked)?.into(), nulls)),
            _ => Arc::new(Decimal128Array::new(worked.into(), nulls).with_data_type(arrow_type(result))),
        })
    }
}

fn shortened(numbers: &[i128]) -> Option<Vec<i64>> {
    let all_fit = numbers.iter().fold(true, |fit, &number| fit & (i128::from(number as i64) == number));
    all_fit.then(|| numbers.iter().map(|&number| number as i64).collect())
}

fn in_doubles(sign: char, left: &Value<'_>, right: &Value<'_>) -> Option<Value<'static>> {
    let left = cast::double(left)?;
    let right = cast::double(right)?;
    let worked = match sign {
        '+' => left + right,
        '-' => left - right,
        '*' => left * right,
        '/' => left / right,
        _ => left % right,
    };
    (worked.is_finite() || !left.is_finite() || !right.is_finite()).then_some(Value::Float64(worked))
}

fn exactly(sign: char, left: &Value<'_>, right: &Value<'_>, result: &Type) -> Option<Value<'static>> {
    let (left, right, (_, scale)) = (cast::exact(left)?, cast::exact(right)?, result.digits()?);
    let aligned = |number: Decimal| {
        number.unscaled().checked_mul(10_i128.pow(scale.checked_sub(number.scale())?.into()))
    };
    let (unscaled, scale) = match sign {
        '+' => (aligned(left)?.checked_add(aligned(right)?)?, scale),
        '-' => (aligned(left)?.checked_sub(aligned(right)?)?, scale),
        '*' => (left.unscaled().checked_mul(right.unscaled())?, left.scale() + right.scale()),
        _ => (aligned(left)?.checked_rem(aligned(right)?)?, scale),
    };
    if result.is_integer() {
        unscaled.try_into().ok().map(Value::Int)
    } else {
        Decimal::new(unscaled, scale.into()).ok().map(Value::Decimal)
    }
}

/// `abs`, or a sign in front of a number.
pub fn with_sign(name: &str, mut operands: Vec<Node>) -> Result<Node> {
    let operand = number(operands.remove(0))?;
    let name = name.to_owned();
    let result = if operand.data_type.is_integer() { Type::Int64 } else { operand.data_type.clone() };
    Node::apply(vec![operand], result, false, move |values| {
        let flips = |is_negative: bool| name == "-" || name == "abs" && is_negative;
        Ok(match values[0] {
            Value::Int(number) if flips(number < 0) => Value::Int(
                number
                    .checked_neg()
                    .ok_or_else(|| Error::value(format!("{name}({number}) overflows bigint")))?,
            ),
            Value::Decimal(number) if flips(number.unscaled() < 0) => {
                Value::Decimal(Decimal::new(-number.unscaled(), number.scale().into())?)
            }
            Value::Float32(number) if flips(number.is_sign_negative()) => Value::Float32(-number),
            Value::Float64(number) if flips(number.is_sign_negative()) => Value::Float64(-number),
            ref same => same.clone().into_owned(),
        })
    })
}

pub fn round(mut operands: Vec<Node>) -> Result<Node> {
    let places = match operands.get(1).map(Node::value) {
        None => 0,
        Some(Some(&Value::Int(places @ 0..=18))) => places as u8,
        Some(_) => return Err(Error::usage("round takes a number of places from 0 to 18")),
    };
    let operand = number(operands.swap_remove(0))?;
    match operand.data_type {
        Type::Decimal { scale, .. } => operand
            .cast(&Type::Decimal { precision: Decimal::MAX_PRECISION, scale: scale.min(places) }, false),
        Type::Float32 | Type::Float64 => Node::apply(vec![operand], Type::Float64, false, move |values| {
            let rounded =
                cast::cast(&values[0], &Type::Decimal { precision: Decimal::MAX_PRECISION, scale: places });
            cast::cast(rounded.as_ref().unwrap_or(&values[0]), &Type::Float64)
        }),
        _ => Ok(operand),
    }
}
